//! Each `si_` intrinsic that only computes gives what its instruction does. `cases/machine.c` has
//! the others.

use spu_fragments::Build;
use spu_isa::{Class, Instruction, Opcode, Operand, Quad, evaluate};

use crate::{assert_none, failures, own_folder};

/// The values of `ra`, `rb`, `rc` and `rt`: all different, and ordinary as floats and doubles.
const REGISTERS: [[u32; 4]; 4] = [
    [0x4049_0FDB, 0xC0A0_0013, 0x3F81_7F02, 0x4120_8007],
    [0x4000_0013, 0x40C1_FFFD, 0x3F81_7F02, 0xBF00_FFE5],
    [0x4110_1F03, 0xC001_1280, 0x3E1A_0B15, 0x41E0_C007],
    [0x3FF0_0001, 0x4021_0000, 0xC033_0001, 0x3D00_1235],
];

fn literal(words: [u32; 4]) -> String {
    format!("{:#x}, {:#x}, {:#x}, {:#x}", words[0], words[1], words[2], words[3])
}

/// A check of one intrinsic, unless it does more than compute.
fn check(opcode: Opcode) -> Option<String> {
    let (mut instruction, mut arguments) = (Instruction::new(opcode), Vec::new());
    for operand in opcode.operands() {
        match operand {
            Operand::Rt => {}
            Operand::Ra => arguments.push("r[0]".to_owned()),
            Operand::Rb => arguments.push("r[1]".to_owned()),
            Operand::Rc => arguments.push("r[2]".to_owned()),
            _ => {
                instruction.imm = if matches!(operand, Operand::S7 | Operand::S10 | Operand::S16) {
                    -29
                } else {
                    13
                };
                arguments.extend((*operand == Operand::ByteOffset).then(|| "r[0]".to_owned()));
                arguments.push(instruction.imm.to_string());
            }
        }
    }
    if opcode.reads_rt() {
        arguments
            .insert(if opcode == Opcode::Iohl { 0 } else { arguments.len() }, "r[3]".to_owned());
    }
    let [ra, rb, rc, rt] = REGISTERS.map(Quad::from_words);
    let result =
        evaluate(&instruction, ra, rb, rc, rt).filter(|_| opcode.class() != Class::Absent)?;
    let call = format!("si_{}({})", opcode.mnemonic(), arguments.join(", "));
    Some(format!("VECTOR((vec_uint4){call}, vec_uint4, {});\n", literal(result.words())))
}

#[test]
fn each_gives_the_result_of_its_instruction() {
    let checks: Vec<_> = Opcode::ALL.iter().filter_map(|&opcode| check(opcode)).collect();
    assert!(checks.len() > 140, "only {} instructions compute", checks.len());
    let values =
        REGISTERS.map(|words| format!("(qword)(vec_uint4){{ {} }}", literal(words))).join(", ");
    // The optimiser folds the `const` ones, and must leave the `volatile` ones to the SPU.
    for qualifier in ["const", "volatile"] {
        let body = checks.concat();
        let source = format!(
            "#include \"vector.h\"\nstatic {qualifier} qword r[] = {{ {values} }};\nint main(void) {{\n{body}}}"
        );
        assert_none(failures(qualifier, || {
            Build::new().include_dir(own_folder("cases")).source("si.c", &source)
        }));
    }
}
