//! What the JIT promises besides agreement, each on a program made to show it.

use std::path::Path;

use spu_jobs::sim::run_program;
use spu_jobs::{Build, Config, Engine};

use crate::{agree, assemble, common, eager, has_jit};

fn usual() -> Config {
    eager().engine(Engine::Jit)
}

#[test]
fn compiled_c_runs_mostly_as_compiled_code() {
    for name in ["flock", "route", "script", "shots"].into_iter().filter(|_| has_jit()) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/kernels/{name}.c"));
        let program = Build::new().file(path).program().unwrap();
        let seen = agree(program.image(), &eager(), &[], name);
        assert!(seen.ending == "Ok(0)" && seen.compiled_share() > 0.9, "{name}");
    }
}

/// Runs `body` 200,000 times, and leaves `$10` in memory.
fn looped(body: &str, data: &str) -> String {
    format!(
        ".global _start
         _start: ila $20, 200000
         top: {body}
         ai $20, $20, -1; brnz $20, top
         end: nop; nop; nop; nop
         stqa $10, result; rotqbyi $4, $4, 4; ila $6, result; il $7, 16; il $8, 0x20
         wrch $MFC_LSA, $6; wrch $MFC_EAL, $4; wrch $MFC_Size, $7; wrch $MFC_Cmd, $8; stop 0x2000
         .data; .align 4; result: .space 16; {data}"
    )
}

#[test]
fn spus_share_their_code() {
    if has_jit() {
        let image = assemble(&looped("a $10, $10, $20", ""));
        // With a slow bus no SPU can reach another soon, so each runs a while at a time.
        let mut config = usual();
        let dma = &mut config.machine.dma;
        (dma.local_store_latency, dma.put_latency) = (900.0, 900.0);
        config.machine.atomic.own_line_unconditional = 900;
        let [one, six] =
            [1, 6].map(|spus| agree(&image, &config.clone().spus(spus), &[0; 16], "a loop"));
        assert!(six.compiled_share() > 0.8, "{}", six.compiled_share());
        assert!(six.engine.regions <= 2 * one.engine.regions, "{:?}", six.engine);
    }
}

/// Copies a routine to each of 40 addresses in turn, and calls it there.
const WANDERER: &str = "
    .global _start
_start: ila $30, 0x10000; il $31, 40
again:  ila $32, routine
    .irp offset, 0, 16, 32, 48, 64
    lqd $33, \\offset($32); stqd $33, \\offset($30)
    .endr
    sync; bisl $2, $30
    ai $30, $30, 384; ai $31, $31, -1; brnz $31, again
    stqa $10, 0x8000; rotqbyi $4, $4, 4; ila $6, 0x8000; il $7, 16; il $8, 0x20
    wrch $MFC_LSA, $6; wrch $MFC_EAL, $4; wrch $MFC_Size, $7; wrch $MFC_Cmd, $8; stop 0x2000
    .align 7
routine: ila $20, 30000
top: hbrr back, top; brsl $0, leaf; a $10, $10, $0; ai $20, $20, -1
back: brnz $20, top; bi $2
leaf: hbr return, $0; lqr $11, constant; a $10, $10, $11; stqr $10, constant
return: bi $0
    .align 6
constant: .long 1, 2, 3, 4";

#[test]
fn code_is_shared_between_load_addresses() {
    for profile in [false, true].into_iter().filter(|_| has_jit()) {
        let mut image = assemble(WANDERER);
        image.debug.lines.clear();
        let seen = agree(&image, &usual().profile(profile), &[0; 16], "a routine that moves");
        assert!(seen.ending == "Ok(0)" && seen.compiled_share() > 0.8, "{}", seen.compiled_share());
        assert!(seen.engine.regions <= 3, "{} regions", seen.engine.regions);
    }
}

#[test]
fn a_hot_loop_that_is_overwritten_runs_as_it_now_is() {
    let body = "ceqi $11, $20, 500; brz $11, site; lqa $11, other; stqa $11, site; sync
                .align 4; site: ai $10, $10, 1; nop; nop; nop";
    let image = assemble(&looped(body, "other: ai $10, $10, 100; nop; nop; nop"));
    if has_jit() {
        assert!(agree(&image, &usual(), &[0; 16], "a patch").compiled_share() > 0.5);
    }
}

/// The pipeline meets the loop's last block in many states, as the wait for `$13` is over or not.
#[test]
fn a_block_is_compiled_once_for_all_states_of_the_pipeline() {
    let step =
        |bit: u32| format!("andi $11, $20, {bit}; brz $11, 1f; dfm ${}, $12, $12; 1:", 30 + bit);
    let body = [1, 2, 4, 8].map(step).join("\n") + &"ai $10, $10, 1;".repeat(100);
    if has_jit() {
        let seen = agree(&assemble(&looped(&body, "")), &usual(), &[0; 16], "many states");
        assert!(seen.compiled_share() > 0.9, "{}", seen.compiled_share());
        assert!(seen.engine.instructions_compiled < 500, "{:?}", seen.engine);
    }
}

#[test]
fn compiled_code_goes_on_after_an_instruction_that_it_leaves_to_the_interpreter() {
    let work = "ai $10, $10, 1; xor $10, $10, $20;".repeat(10);
    let body = format!(
        "ila $14, after; {work} hbr leap, $14; fscrrd $11; {work} fscrwr $20; fscrrd $12
         a $10, $10, $12; leap: bi $14; after:"
    );
    if has_jit() {
        let seen = agree(&assemble(&looped(&body, "")), &usual(), &[0; 16], "the FPSCR");
        assert!(seen.compiled_share() > 0.85, "{}", seen.compiled_share());
    }
}

const CONTROLS: &str = "early: .long 0x04050607, 0x08090a0b, 0x0c0d0e0f, 0x00010203
                        late: .long 0x04050607, 0x08090a0b, 0x0c0d0e0f, 0x00011280";

#[test]
fn a_shuffle_whose_control_changes_after_it_was_compiled_follows_that() {
    let body = "ila $11, 100000; clgt $11, $20, $11; lqa $12, early; lqa $13, late; selb $12, $13, $12, $11
                shufb $10, $10, $20, $12; ai $10, $10, 3";
    if has_jit() {
        let seen = agree(&assemble(&looped(body, CONTROLS)), &usual(), &[0; 16], "a shuffle");
        assert!(seen.compiled_share() > 0.9, "{}", seen.compiled_share());
    }
}

/// The loop is longer than one region can be.
#[test]
fn a_region_that_is_full_is_replaced_when_a_control_changes() {
    let work = "shufb $10, $10, $20, $12;".to_owned() + &"ai $10, $10, 3;".repeat(99);
    let body = format!(
        "ila $11, 4000; clgt $11, $20, $11; lqa $12, early; lqa $13, late; selb $12, $13, $12, $11; {}",
        work.repeat(80)
    );
    let source = looped(&body, CONTROLS).replace("200000", "7000");
    if has_jit() {
        let seen = agree(&assemble(&source), &usual(), &[0; 16], "many shuffles");
        assert!(seen.compiled_share() > 0.6, "{}", seen.compiled_share());
    }
}

/// Each new target makes a visit with a way for each of the 256 that were compiled.
#[test]
fn a_hint_with_ever_new_targets_costs_what_it_does_in_the_interpreter() {
    let body = "ila $11, 60000; clgt $11, $20, $11; andi $12, $20, 255; selb $12, $20, $12, $11
                shli $12, $12, 2; hbr end, $12; ai $10, $10, 1";
    if has_jit() {
        let seen = agree(&assemble(&looped(body, "")), &usual(), &[0; 16], "a wandering hint");
        assert!(seen.compiled_share() > 0.1, "{}", seen.compiled_share());
    }
}

/// The handler has no lines, and the interrupts come as a read of the decrementer is answered.
#[test]
fn the_profile_gives_an_interrupt_to_the_line_that_it_came_at() {
    let mut image = assemble(
        "rdch $20, $SPU_RdEventStat; wrch $SPU_WrEventAck, $20; wrch $SPU_WrDec, $11; irete
         .global _start
         _start: il $10, 0x20; il $11, 7; wrch $SPU_WrEventMask, $10; wrch $SPU_WrDec, $11
         ila $13, top; il $14, 3000; bie $13
         top: rdch $15, $SPU_RdDec
         ai $14, $14, -1; brnz $14, top; stop 0x2000",
    );
    image.debug.lines.retain(|(addresses, _)| addresses.start >= 16);
    if has_jit() {
        let seen = agree(&image, &eager(), &[], "interrupts");
        assert_eq!(seen.ending, "Ok(0)");
        assert!(seen.stats.total().instructions > 9400, "the handler has run often");
    }
}

/// The last round alone underflows.
const UNDERFLOWS: &str = "ceqi $11, $20, 1; ilhu $12, 0x1000; and $11, $11, $12; fm $13, $11, $11";

#[test]
fn a_read_of_the_fpscr_gets_every_flag_wherever_its_code_comes_from() {
    let made_at_run_time =
        "ilhu $11, 0x7300; iohl $11, 10; stqa $11, end; sync; .align 4; end: nop";
    for read in ["end: fscrrd $10", made_at_run_time].into_iter().filter(|_| has_jit()) {
        let image = assemble(&looped(UNDERFLOWS, "").replace("end: nop", read));
        assert!(agree(&image, &usual(), &[0; 16], read).compiled_share() > 0.5);
        let flags = run_program(&image, usual(), &[0; 16]).output;
        assert_eq!(flags, [0, 0, 0, 3].repeat(4), "each lane has underflowed");
    }
}

#[test]
fn the_command_takes_either_engine_and_writes_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    let [default, interpreter] = [&[][..], &["--engine", "interp"]].map(|engine| {
        let args = [
            "demo",
            "truck",
            "--frames",
            "40",
            "--stats",
            "s",
            "--trace",
            "t",
            "--host-trace",
            "h",
        ];
        let output = common::spu(folder.path(), &[&args, engine].concat());
        assert_eq!(output.status, 0, "{}", output.stderr);
        ["s", "t", "h"].map(|file| std::fs::read_to_string(folder.path().join(file)).unwrap())
    });
    assert!(default[..2] == interpreter[..2]);
    let compiles = |files: &[String; 3]| files[2].contains("\"compile\"");
    assert_eq!((compiles(&default), compiles(&interpreter)), (has_jit(), false));
}
