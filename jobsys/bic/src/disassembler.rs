//! Programs back to source text.

use std::collections::BTreeSet;
use std::fmt;

use crate::command::{Command, Operand};
use crate::program::Program;

pub struct Listing<'a>(pub &'a Program);

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = self.0;
        let commands = program.commands();
        let name = program.name().escape_debug();
        let size = program.code().len();
        writeln!(f, "; {name}: {} commands in {size} bytes", commands.len())?;
        let targets: BTreeSet<_> = commands.iter().filter_map(Command::target).collect();
        for index in 0..=commands.len() {
            let location = program.location_of(index);
            if targets.contains(&index) {
                writeln!(f, ".at{location}")?;
            }
            if let Some(line) = program.lines().get(index) {
                writeln!(f, "    {:<28} ; byte {location}, line {line}", spell(program, index))?;
            }
        }
        Ok(())
    }
}

/// One command as source text.
fn spell(program: &Program, index: usize) -> String {
    let Command { opcode, registers, literal, .. } = program.commands()[index];
    let operands = opcode.operands().iter().enumerate().map(|(position, operand)| match operand {
        Operand::Register | Operand::Port => format!(" {}", registers[position]),
        Operand::Count => format!(" {}", (literal >> (16 * position)) as u16),
        Operand::Integer => format!(" {}", literal.cast_signed()),
        Operand::Float => format!(" {:?}", f64::from_bits(literal)),
        Operand::Label => format!(" .at{}", program.location_of(literal as usize)),
        Operand::Text => format!(" \"{}\"", program.text(index).escape_ascii()),
    });
    opcode.name().to_owned() + &operands.collect::<String>()
}
