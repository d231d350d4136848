//! The FPSCR after chains of floating-point instructions, each run from a clear one.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use spu_isa::{Class, Opcode, Quad};
use spu_jobs::Engine;
use spu_jobs::sim::run_program;

use crate::generator::{computing_opcodes, edge_quad, random_instruction};
use crate::{assemble, eager, has_jit};

const CASES: usize = 512;

/// Singles with exponents about `exponent`, so close to each other that sums nearly cancel.
fn near(random: &mut Rng, exponent: u32) -> Quad {
    Quad::from_words([(); 4].map(|()| {
        let sign = u32::from(random.bool()) << 31;
        sign | ((exponent + random.u32(..2)) << 23) | random.u32(..4)
    }))
}

/// The first cases raise nothing, so that the code is compiled in its short form before it meets any.
fn operands(random: &mut Rng, case: usize, exponent: u32) -> [Quad; 4] {
    let odd_one = random.usize(..4);
    std::array::from_fn(|index| match 4 * case / CASES {
        0 => near(random, 127),
        1 => near(random, exponent),
        2 if index != odd_one => near(random, 127),
        _ => edge_quad(random, false),
    })
}

/// Of doubles: the ends of their range, and of what is compiled.
const EDGE_EXPONENTS: [u64; 15] =
    [0, 1, 127, 128, 699, 700, 896, 897, 1149, 1150, 1349, 1350, 2039, 2040, 2047];

/// Doubles whose sums cancel, and whose sums and products lie at or beside a tie.
fn double(random: &mut Rng, has_edges: bool) -> u64 {
    let bit = |random: &mut Rng| 1 << random.u32(..52);
    let fraction = match random.u8(..6) {
        0 => 0,
        1 => random.u64(..) << random.u32(..52),
        2 => bit(random) | bit(random),
        3 => !(bit(random) - 1) ^ random.u64(..2),
        4 => !random.u64(..4),
        _ => random.u64(..),
    };
    let exponent = match random.u8(..64) {
        0..3 if has_edges => random.choice(EDGE_EXPONENTS).unwrap(),
        0..4 => return u64::from(random.bool()) << 63,
        4..16 => random.choice([917, 969, 970, 971, 1075, 1076, 1077]).unwrap(),
        16..32 => random.u64(960..1090),
        _ => random.u64(1022..1025),
    };
    u64::from(random.bool()) << 63 | exponent << 52 | fraction & ((1 << 52) - 1)
}

/// For each case it leaves `$13` and the FPSCR in main memory.
fn program(
    random: &mut Rng,
    opcodes: &[Opcode],
    length: Range<usize>,
    modes: u32,
    mut operands: impl FnMut(&mut Rng, usize) -> [Quad; 4],
) -> String {
    let (mut chain, mut cases) = (String::new(), String::new());
    if random.u8(..4) == 0 {
        let (register, constant) = (random.u8(10..14), random.u16(..0x8000));
        writeln!(chain, "ilhu ${register}, {constant}").unwrap();
    }
    for _ in 0..random.usize(length) {
        let opcode = opcodes[random.usize(..opcodes.len())];
        let registers = [(); 4].map(|()| random.u8(10..14));
        let word = random_instruction(random, opcode, registers).encode();
        if random.u8(..8) == 0 {
            let [to, from, ..] = registers;
            writeln!(chain, "rotqbyi ${to}, ${from}, {}", 2 * random.u8(..8)).unwrap();
        }
        writeln!(chain, ".long {word:#x} /* {} */", opcode.mnemonic()).unwrap();
    }
    for quad in (0..CASES).flat_map(|case| operands(random, case)) {
        writeln!(cases, ".octa {:#x}", quad.to_u128()).unwrap();
    }
    format!(
        ".global _start
         _start: ila $20, cases; ila $21, results; ila $22, {CASES}; il $23, {modes}; shlqbyi $23, $23, 12
         next: fscrwr $23; br chain
         chain: lqd $10, 0($20); lqd $11, 16($20); lqd $12, 32($20); lqd $13, 48($20)
         {chain} stqd $13, 0($21); fscrrd $14; stqd $14, 16($21); br step
         step: ai $20, $20, 64; ai $21, $21, 32; ai $22, $22, -1; brnz $22, next
         rotqbyi $4, $4, 4; ila $6, results; il $7, 16384; il $8, 0x20
         wrch $MFC_LSA, $6; wrch $MFC_EAL, $4; wrch $MFC_Size, $7; wrch $MFC_Cmd, $8; stop 0x2000
         .data; .align 4; results: .space 16384; cases: {cases}"
    )
}

/// Gives every flag that some case has raised.
fn compare(programs: u64, program: impl Fn(&mut Rng) -> String) -> u128 {
    let mut raised = 0;
    for seed in crate::random::seeds(programs) {
        let image = assemble(&program(&mut Rng::with_seed(seed)));
        let [compiled, interpreted] = [Engine::EagerJit, Engine::Interpreter]
            .map(|engine| run_program(&image, eager().engine(engine), &[0; 32 * CASES]).output);
        for (case, (ours, theirs)) in compiled.chunks(32).zip(interpreted.chunks(32)).enumerate() {
            assert_eq!(ours, theirs, "seed {seed}, case {case}");
            raised |= u128::from_be_bytes(ours[16..].try_into().unwrap());
        }
    }
    raised
}

#[test]
fn compiled_floats_raise_the_flags_that_the_interpreter_does() {
    if !has_jit() {
        return;
    }
    let mut opcodes = computing_opcodes();
    opcodes.retain(|it| it.class() == Class::Single);
    opcodes = opcodes.repeat(3);
    opcodes.extend([Opcode::Frest, Opcode::Frsqest, Opcode::Fi, Opcode::Csflt, Opcode::Cuflt]);
    let raised = compare(200, |random| {
        // The edges of the range, and where products and products of products reach them.
        let exponent = random.choice([0, 1, 22, 63, 75, 86, 87, 95, 159, 190, 253]).unwrap();
        program(random, &opcodes, 1..6, 0, |random, case| operands(random, case, exponent))
    });
    assert_eq!(raised, 0x7_0000_0007_0000_0007_0000_0F07, "the cases reach every flag");
}

/// No operand or result is too large for the host here, so these never take the long way.
#[test]
fn sums_of_tiny_numbers_raise_them_too() {
    if !has_jit() {
        return;
    }
    let raised = compare(20, |random| {
        program(random, &[Opcode::Fa, Opcode::Fs], 1..4, 0, |random, _| {
            [(); 4].map(|()| {
                let exponent = random.choice([0, 1, 1, 2, 24, 127]).unwrap();
                near(random, exponent)
            })
        })
    });
    assert_eq!(raised & 0x3_0000_0003_0000_0003_0000_0003, 0x3_0000_0003_0000_0003_0000_0003);
}

/// These are checked by the host's own flags, and each operand and result is no longer guarded.
#[test]
fn long_runs_of_arithmetic_raise_them_too() {
    if !has_jit() {
        return;
    }
    let mut opcodes = computing_opcodes();
    opcodes.retain(|it| it.class() == Class::Single);
    opcodes = opcodes.repeat(4);
    opcodes.extend([Opcode::Fcgt, Opcode::Fi]);
    let raised = compare(200, |random| {
        let exponent = random.choice([88, 100, 112, 120, 134, 142, 159, 190, 253]).unwrap();
        // The first case that goes out of range brings the guards back, so any kind may come first.
        let skipped = random.usize(CASES / 4..CASES * 3 / 4);
        program(random, &opcodes, 7..14, 0, |random, case| match case {
            0..4 => operands(random, 0, exponent),
            _ => operands(random, (case + skipped) % CASES, exponent),
        })
    });
    assert_eq!(raised, 0x7_0000_0007_0000_0007_0000_0007, "the cases reach every flag");
}

#[test]
fn compiled_doubles_round_and_raise_flags_as_the_interpreter_does() {
    if !has_jit() {
        return;
    }
    use Opcode::*;
    let opcodes = [Dfa, Dfs, Dfm, Dfma, Dfms, Dfnms, Dfnma, Frds, Fesd];
    let raised = compare(300, |random| {
        let modes = if random.u8(..16) == 0 { random.u32(..16) << 8 } else { 0 };
        // Once an instruction has met an edge, it is left to the interpreter.
        program(random, &opcodes, 1..6, modes, |random, case| {
            let mut half = || u128::from(double(random, case >= CASES * 3 / 4));
            [(); 4].map(|()| Quad::from_u128(half() << 64 | half()))
        })
    });
    assert_eq!(raised, 0xF00_0000_3F00_0000_3F00_0000_0000, "the cases reach every flag and mode");
}
