//! How the C runtime spells BIC's types and commands.

use crate::command::{Opcode, Signature};
use crate::value::Type;

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Int => "INT",
        Type::Float => "FLOAT",
        Type::Buffer => "BUFFER",
    }
}

/// The command's name, then the initial of each operand's type: `rpgb_bi`.
pub fn function_name(opcode: Opcode, signature: &Signature) -> String {
    let initials: String =
        signature.inputs.iter().map(|&ty| type_name(ty)[..1].to_lowercase()).collect();
    format!("{}_{initials}", opcode.name())
}

pub fn string_literal(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(spell).collect::<String>())
}
