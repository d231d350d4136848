//! Single instructions as compiled code: the hardware's results, and the interpreter's.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use spu_isa::{Instruction, Opcode, Quad, evaluate};
use spu_jobs::Simulator;
use spu_jobs::sim::Launch;

use crate::generator::{computing_opcodes, edge_quad, random_instruction};
use crate::rows::{instruction, quad};
use crate::{assemble, common, eager, has_jit};

/// Their results leave in one transfer.
const CASES_PER_PROGRAM: usize = 1024;

#[derive(Clone)]
struct Case {
    /// It reads `$10` to `$13`, and writes `$13`.
    code: String,
    operands: [u128; 4],
    result: u128,
}

impl Case {
    fn has_extreme_floats(&self) -> bool {
        let mut words =
            self.operands.iter().chain([&self.result]).flat_map(|&it| Quad::from_u128(it).words());
        words.any(|word| word << 1 >= f32::MAX.to_bits() << 1)
    }
}

/// Each instruction is a routine, which is called with the operands of each of its cases.
fn program(cases: &[Case]) -> String {
    let (mut routines, mut code, mut data) = (BTreeMap::new(), String::new(), String::new());
    for case in cases {
        let next = routines.len();
        let routine = routines.entry(&case.code).or_insert_with(|| {
            writeln!(code, "routine{next}: {}; sync; br done", case.code).unwrap();
            next
        });
        let [a, b, c, t] = case.operands;
        writeln!(data, ".octa {a:#x}, {b:#x}, {c:#x}, {t:#x}; .long routine{routine}, 0, 0, 0")
            .unwrap();
    }
    format!(
        ".global _start
         _start: ila $20, cases; ila $21, results; ila $22, {}
         next: lqd $10, 0($20); lqd $11, 16($20); lqd $12, 32($20); lqd $13, 48($20); lqd $14, 64($20)
         sync; bi $14
         done: stqd $13, 0($21); ai $20, $20, 80; ai $21, $21, 16; ai $22, $22, -1; brnz $22, next
         rotqbyi $4, $4, 4; ila $6, results; il $7, 16384; il $8, 0x20
         wrch $MFC_LSA, $6; wrch $MFC_EAL, $4; wrch $MFC_Size, $7; wrch $MFC_Cmd, $8; stop 0x2000
         {code} .data; .align 4; cases: {data} results: .space 16384",
        cases.len()
    )
}

/// An instruction's cases run with the extreme floats last. Those send it to the interpreter until it
/// is compiled again in its longer form, so then all of them run once more.
fn check(mut cases: Vec<Case>) {
    cases.sort_by_key(|case| (case.code.clone(), case.has_extreme_floats()));
    let twice = cases.chunk_by(|a, b| a.code == b.code).flat_map(|cases| [cases, cases].concat());
    let (mut wrong, mut interpreted) = (Vec::new(), 0);
    let all: Vec<Case> = twice.collect();
    for cases in all.chunks(CASES_PER_PROGRAM) {
        let (image, mut simulator) = (assemble(&program(cases)), Simulator::new(eager()).unwrap());
        let mut buffer = simulator.memory().alloc::<u8>("results", 16384).unwrap();
        assert_eq!(
            simulator.run(Launch::new(&image).input(&mut buffer), &mut Vec::new()).unwrap(),
            0
        );
        for (index, Case { code, operands, result }) in cases.iter().enumerate() {
            let mut bytes = [0; 16];
            buffer.read_bytes(16 * index, &mut bytes);
            let got = u128::from_be_bytes(bytes);
            if got != *result {
                wrong.push(format!("{code} of {operands:032x?}: {got:032x}, not {result:032x}"));
            }
        }
        interpreted +=
            simulator.stats().total().instructions - simulator.engine_report().instructions_run;
    }
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
    // The interpreter has each case's two syncs, and a branch or so.
    assert!(interpreted < 4 * all.len() as u64, "{interpreted} interpreted in {} cases", all.len());
}

#[test]
fn every_row_from_hardware_gives_its_result() {
    let Some(rows) = common::shared_table("conformance/instructions.tsv").filter(|_| has_jit())
    else {
        return;
    };
    // Doubles round as the FPSCR says, and a program that has that is another test's.
    let plain = rows.iter().filter(|row| quad(&row[7]) == 0 && !row[0].starts_with("fscr"));
    let case = |row: &Vec<String>| Case {
        code: instruction(&row[0], &row[1]),
        operands: [2, 3, 4, 5].map(|column| quad(&row[column])),
        result: quad(&row[6]),
    };
    let cases: Vec<Case> = plain.map(case).collect();
    assert!(cases.len() > 15_000, "{} rows", cases.len());
    check(cases);
}

#[test]
fn every_instruction_computes_what_the_interpreter_does() {
    if !has_jit() {
        return;
    }
    let (mut random, mut cases) = (Rng::with_seed(1), Vec::new());
    for opcode in computing_opcodes() {
        let is_float = opcode.mnemonic().starts_with('f') || opcode.mnemonic().contains("flt");
        let forms: Vec<Instruction> =
            (0..4).map(|_| random_instruction(&mut random, opcode, [10, 11, 12, 13])).collect();
        for index in 0..if is_float || opcode == Opcode::Shufb { 600 } else { 48 } {
            let (form, tame) = (forms[index % forms.len()], random.bool());
            let operands @ [a, b, c, t] = [(); 4].map(|()| edge_quad(&mut random, tame));
            cases.push(Case {
                code: format!(".long {:#x} /* {} */", form.encode(), opcode.mnemonic()),
                operands: operands.map(Quad::to_u128),
                result: evaluate(&form, a, b, c, t).unwrap().to_u128(),
            });
        }
    }
    check(cases);
}
