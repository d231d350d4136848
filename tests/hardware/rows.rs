//! The columns of `conformance/instructions.tsv`.

use spu_isa::{Opcode, Operand};

pub fn quad(text: &str) -> u128 {
    if text == "-" { 0 } else { u128::from_str_radix(text, 16).unwrap() }
}

/// With `$10` to `$13` for `ra`, `rb`, `rc` and `rt`.
pub fn instruction(mnemonic: &str, imm: &str) -> String {
    let operand = |operand: &Operand| match operand {
        Operand::Rt => "$13".into(),
        Operand::Ra => "$10".into(),
        Operand::Rb => "$11".into(),
        Operand::Rc => "$12".into(),
        Operand::ByteOffset => format!("{imm}($10)"),
        _ => imm.to_owned(),
    };
    let operands: Vec<String> =
        Opcode::from_mnemonic(mnemonic).unwrap().operands().iter().map(operand).collect();
    format!("{mnemonic} {}", operands.join(","))
}
