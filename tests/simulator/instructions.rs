//! The instructions that compute no register, which the conformance rows leave out.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spu_isa::image::{Image, Segment};
use spu_isa::{Instruction, Opcode};
use spu_jobs::CycleClass;
use spu_jobs::sim::run_program;

use crate::{faulted, one_spu, passes, run_assembly, run_c};

/// `expect $r, n` halts unless the preferred word of `$r` is `n`.
const EXPECT: &str = r".macro expect r, n; ilhu $79, (\n)@h; iohl $79, (\n)@l; ceq $79, $79, \r; heqi $79, 0; .endm; ";

fn check(text: &str) {
    passes(run_assembly(&format!("{EXPECT}{text}\n stop 0x2000")));
}

#[test]
fn loads_and_stores_ignore_low_bits_and_wrap() {
    check(
        "_start: il $10, 77; ila $11, 0x1007; stqd $10, 32($11); lqa $12, 0x1020; expect $12, 77
         ilhu $13, 0x8004; iohl $13, 0x1000; il $14, 0x2f; lqx $12, $13, $14; expect $12, 77
         il $13, -16; il $10, 5; stqx $10, $13, $15; lqa $12, 0x3fff0; expect $12, 5
         stqr $10, slot; lqr $12, slot + 12; expect $12, 5; br 1f
         .align 4; slot: .space 16; 1:",
    );
}

#[test]
fn branches_test_the_right_bits_and_link() {
    check(
        "_start: ilhu $10, 1; brz $10, bad; brhnz $10, bad; brnz $11, bad
         ila $12, bad; biz $10, $12; bihnz $10, $12; binz $11, $12
         brhz $10, 1f; br bad; 1: ila $12, 2f + 3; bihz $10, $12; br bad
         2: brasl $13, 3f; here: br bad; 3: expect $13, here; rotqbyi $13, $13, 4; expect $13, 0
         ila $13, 4f; bisl $13, $13; there: br bad; 4: expect $13, there
         ila $13, 5f; wrch $SPU_WrSRR0, $13; iret; bad: stop 0x2001
         5: il $13, 9; mfspr $13, $sp5; expect $13, 0; ila $14, bad; bisled $13, $14; after: expect $13, after",
    );
}

#[test]
fn halts_compare_with_and_without_sign() {
    check(
        "_start: il $10, -1; il $11, 1; heq $10, $11; hgt $10, $11; hlgt $11, $10; heqi $10, 1; hgti $10, -1; hlgti $11, -1",
    );
    for halt in [
        "heq $10, $10",
        "hgt $11, $10",
        "hlgt $10, $11",
        "heqi $10, -1",
        "hgti $11, -1",
        "hlgti $10, 1",
    ] {
        let text = format!("_start: il $10, -1; il $11, 1\n{halt} # FAULT\nstop 0x2000");
        faulted(run_assembly(&text), &text, "halt");
    }
}

#[test]
fn what_the_cell_lacks_is_invalid() {
    for line in [
        "dfceq $3, $4, $5",
        "dftsv $3, $4, 1",
        "rdch $3, $MFC_Cmd",
        "wrch $SPU_RdDec, $3",
        "rdch $3, $ch40",
    ] {
        let text = format!("_start: nop\n{line} # FAULT");
        faulted(run_assembly(&text), &text, "invalid-instruction");
    }
    let fault = run_assembly("_start: nop; .word 0xa0000000").result.unwrap_err();
    assert_eq!((fault.kind.name(), fault.place.pc), ("invalid-instruction", 4));
}

#[test]
fn stops_exit_or_fault() {
    assert_eq!(run_assembly("_start: stop 0x2007").result, Ok(7));
    assert_eq!(
        run_assembly("_start: stop 0x100; il $3, 9; wrch $SPU_WrOutMbox, $3; stop 0x102").result,
        Ok(9)
    );
    let text = "_start: nop\nstop 0x1234 # FAULT";
    assert!(faulted(run_assembly(text), text, "halt").cause.contains("0x1234"));
}

#[test]
fn overwritten_code_runs_as_the_new_code() {
    // The first store changes a block that has run, and the second the block that is running.
    check(
        "_start: brsl $lr, old; expect $3, 1; lqr $10, new; stqr $10, old; sync; brsl $lr, old; expect $3, 2
         lqr $10, three; stqr $10, patched; .align 4; patched: il $3, 0; nop; nop; nop; expect $3, 3; stop 0x2000
         .align 4; old: il $3, 1; bi $lr; .align 4; new: il $3, 2; bi $lr; .align 4; three: il $3, 3; nop; nop; nop",
    );
    passes(run_c(
        "int (*code)(void) = (int (*)(void))a;
         for (int n = 1; n < 4; n++) {
             b[0] = 0x40800003 | n << 7, b[1] = 0x35000000; /* il $3, n; bi $lr */
             dma(put, b, ea, 16, 0); dma(getf, a, ea, 16, 0); wait(0); spu_sync();
             assert(code() == n);
         }",
        one_spu(),
    ));
}

#[test]
fn each_stall_lands_in_its_class() {
    for (body, class, cycles) in [
        ("fa $3, $3, $3; fa $3, $3, $3", CycleClass::Dependency, 5),
        ("mpy $3, $4, $4; fa $5, $6, $6", CycleClass::Dependency, 1),
        ("dfa $3, $4, $4; nop", CycleClass::Double, 6),
        ("br 1f; 1:", CycleClass::Branch, 17),
        (".rept 100; lqa $3, 0; .endr", CycleClass::Fetch, 14),
        ("rchcnt $3, $ch29; rchcnt $4, $ch29", CycleClass::Channel, 18),
        // A hint for the wrong target costs its stall and then the miss.
        (
            "ila $9, 0x100; ila $8, 2f; nop; hbr 1f, $9; .rept 9; nop; .endr; 1: bi $8; 2:",
            CycleClass::Branch,
            8 + 17,
        ),
    ] {
        let run = passes(run_assembly(&format!("_start: {body}; stop 0x2000")));
        assert_eq!(run.stats.total().cycles[class], cycles, "{body}");
    }
}

/// Mostly real instructions, with few enough registers and channels that they meet.
fn instruction_word() -> impl Strategy<Value = u32> {
    let real =
        (proptest::sample::select(Opcode::ALL), [0..6u8, 0..6, 0..6, 0..6], -8..32i32, 0..8u8)
            .prop_map(|(opcode, [rt, ra, rb, rc], imm, features)| {
                Instruction { opcode, rt, ra, rb, rc, imm, hinted: 8, features }.encode()
            });
    let constants = proptest::sample::select(
        &[0, 1, 2, 16, 0x20, 0x24, 0x40, 0x42, 0x44, 0xB0, 0xB4, 0xB8, 0xC0, 0xD0, 0x1_0000][..],
    );
    let constant = (0..6u8, constants)
        .prop_map(|(rt, imm)| Instruction { rt, imm, ..Instruction::new(Opcode::Ila) }.encode());
    let channel = (0..6u8, 16..28i32).prop_map(|(rt, imm)| {
        let opcode = if matches!(imm, 24 | 25 | 27) { Opcode::Rdch } else { Opcode::Wrch };
        Instruction { rt, imm, ..Instruction::new(opcode) }.encode()
    });
    prop_oneof![6 => real, 6 => constant, 8 => channel, 1 => any::<u32>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_words_end_the_same_way_twice(words in proptest::collection::vec(instruction_word(), 1..60), check: bool) {
        let bytes = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        let image = Image { segments: vec![Segment { bytes, ..Segment::default() }], ..Image::default() };
        let [first, second] = [(); 2].map(|()| run_program(&image, one_spu().spus(2).check(check).max_cycles(20_000), &[1; 256]));
        prop_assert!(first.stats.spus.iter().all(|spu| spu.cycles.total() == first.stats.cycles));
        prop_assert_eq!((first.result, first.output, first.stats), (second.result, second.output, second.stats));
    }
}
