//! Turns an instruction word back into assembly.

use spu_isa::{Instruction, LOCAL_STORE_SIZE, Opcode, Operand, channel};

/// Assembly that gives `word` again, wherever it is placed. A word that no instruction's text gives
/// is written as `.long`.
///
/// ```
/// assert_eq!(spu_fragments::disassemble(0x3400_8083), "lqd      $3, 32($sp)");
/// ```
pub fn disassemble(word: u32) -> String {
    match Instruction::decode(word) {
        Some(instruction) if is_writable(&instruction) && instruction.encode() == word => {
            text(&instruction)
        }
        Some(instruction) => format!(".long    {word:#010x}  # {}", text(&instruction)),
        None => format!(".long    {word:#010x}"),
    }
}

/// The address that the instruction at `address` names: where it branches, loads or stores.
pub fn target(instruction: &Instruction, address: u32) -> Option<u32> {
    let base = instruction.opcode.operands().iter().find_map(|operand| match operand {
        Operand::Label => Some(address),
        Operand::Address => Some(0),
        _ => None,
    })?;
    Some(base.wrapping_add_signed(instruction.imm) % LOCAL_STORE_SIZE)
}

/// Whether the assembler's syntax can say all that the instruction's fields hold.
fn is_writable(it: &Instruction) -> bool {
    use Opcode::*;
    match it.opcode {
        Hbr if it.is_prefetch() => it.ra == 0 && it.hinted == 0,
        Cflts | Cfltu | Csflt | Cuflt => (0..=127).contains(&it.imm),
        Andbi | Orbi | Xorbi | Ceqbi | Cgtbi | Clgtbi => (-128..=255).contains(&it.imm),
        _ => it.features != Instruction::DISABLE_INTERRUPTS | Instruction::ENABLE_INTERRUPTS,
    }
}

fn text(it: &Instruction) -> String {
    let suffix = match it.features {
        Instruction::VARIANT if it.is_prefetch() => return "hbrp".into(),
        Instruction::VARIANT => "c",
        Instruction::DISABLE_INTERRUPTS => "d",
        Instruction::ENABLE_INTERRUPTS => "e",
        _ => "",
    };
    let (mnemonic, operands) = match it.opcode {
        Opcode::Ori if it.imm == 0 => ("lr", &[Operand::Rt, Operand::Ra][..]),
        Opcode::Nop if it.rt == 0 => ("nop", &[][..]),
        opcode => (opcode.mnemonic(), opcode.operands()),
    };
    let operands: Vec<_> = operands.iter().map(|&operand| operand_text(it, operand)).collect();
    format!("{:8} {}", format!("{mnemonic}{suffix}"), operands.join(", ")).trim_end().to_owned()
}

fn operand_text(it: &Instruction, operand: Operand) -> String {
    let register = |number: u8| match number {
        0 => "$lr".to_owned(),
        1 => "$sp".to_owned(),
        _ => format!("${number}"),
    };
    let relative = |distance: i32| format!(".{distance:+}");
    match operand {
        Operand::Rt => register(it.rt),
        Operand::Ra => register(it.ra),
        Operand::Rb => register(it.rb),
        Operand::Rc => register(it.rc),
        Operand::QuadOffset | Operand::ByteOffset => format!("{}({})", it.imm, register(it.ra)),
        Operand::Label => relative(it.imm),
        Operand::HintedBranch => relative(it.hinted.into()),
        Operand::Address | Operand::U16 | Operand::U18 | Operand::StopCode if it.imm > 9 => {
            format!("{:#x}", it.imm)
        }
        Operand::Channel => match channel::describe(it.imm as u8) {
            Some((name, _)) => format!("${name}"),
            None => format!("$ch{}", it.imm),
        },
        Operand::Spr => format!("$sp{}", it.imm),
        _ => it.imm.to_string(),
    }
}
