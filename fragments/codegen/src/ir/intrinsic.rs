//! How the specific intrinsics, `si_` and a mnemonic, take the operands of their instructions.

use std::ops::RangeInclusive;

use spu_isa::{Class, LOCAL_STORE_SIZE, Opcode, Operand};

use super::{Asm, AsmInput, AsmPiece, Scalar};

/// The instruction with this mnemonic, if it has an intrinsic.
pub fn find(mnemonic: &str) -> Option<Opcode> {
    Opcode::from_mnemonic(mnemonic)
        .filter(|opcode| !opcode.is_branch() && opcode.class() != Class::Hint)
}

/// Whether an operand is a register, and not an immediate.
pub fn is_register(operand: Operand) -> bool {
    matches!(operand, Operand::Rt | Operand::Ra | Operand::Rb | Operand::Rc)
}

/// What each argument is: the operands in assembly order, without a mere destination.
pub fn parameters(opcode: Opcode) -> Vec<Operand> {
    let mut parameters = Vec::new();
    for &operand in opcode.operands() {
        match operand {
            Operand::Rt if !opcode.reads_rt() => {}
            Operand::QuadOffset | Operand::ByteOffset => parameters.extend([Operand::Ra, operand]),
            _ => parameters.push(operand),
        }
    }
    if opcode.reads_rt() && opcode.writes_rt() && opcode != Opcode::Iohl {
        parameters.rotate_left(1);
    }
    parameters
}

/// The values that a program may give an immediate.
pub fn range(operand: Operand) -> RangeInclusive<i128> {
    let local_store = i128::from(LOCAL_STORE_SIZE);
    match operand {
        Operand::S7 | Operand::ByteOffset => -64..=127,
        Operand::S10 => -512..=511,
        Operand::S16 => -32768..=32767,
        Operand::U16 => -32768..=65535,
        Operand::U18 => 0..=local_store - 1,
        Operand::QuadOffset => -8192..=8191,
        Operand::Address | Operand::Label => -local_store / 2..=local_store - 1,
        Operand::StopCode => 0..=0x3FFF,
        _ => 0..=127,
    }
}

/// A value in [`range`] as the instruction's field holds it.
pub fn field(opcode: Opcode, operand: Operand, value: i32) -> i32 {
    match operand {
        Operand::S7 | Operand::ByteOffset => value << 25 >> 25,
        Operand::S10 if opcode.mnemonic().ends_with("bi") => (value as i8).into(),
        Operand::U16 => value & 0xFFFF,
        Operand::QuadOffset => value & !15,
        Operand::Address | Operand::Label => value & (LOCAL_STORE_SIZE as i32 - 1),
        _ => value,
    }
}

/// The instruction that does the same with a register in place of the immediate, and the elements of that.
pub fn register_form(opcode: Opcode) -> Option<(Opcode, Scalar)> {
    let is_simple =
        matches!(opcode.operands(), [Operand::Rt, Operand::Ra, Operand::S7 | Operand::S10]);
    let stem = opcode.mnemonic().strip_suffix('i').filter(|_| is_simple)?;
    let lane = match stem.trim_end_matches('m').chars().last()? {
        'b' => Scalar::I8,
        'h' => Scalar::I16,
        _ => Scalar::I32,
    };
    // `andbi` and its like have one such form for all widths.
    let twin = Opcode::from_mnemonic(stem).or(Opcode::from_mnemonic(&stem[..stem.len() - 1]))?;
    Some((twin, lane))
}

/// The instruction as an `asm` statement, whose immediate need only be constant after inlining. Its inputs
/// are the immediate, and then the registers among its [`parameters`].
pub fn deferred(opcode: Opcode) -> Asm {
    let registers: Vec<_> = parameters(opcode).into_iter().filter(|&it| is_register(it)).collect();
    let how = |&operand| match operand {
        Operand::Rt if opcode.writes_rt() => AsmInput::Tied(0),
        _ => AsmInput::Register,
    };
    let inputs = [AsmInput::Immediate].into_iter().chain(registers.iter().map(how)).collect();
    let input = |operand| {
        AsmPiece::Input(registers.iter().position(|&it| it == operand).map_or(0, |it| it + 1))
    };
    let text = |text: &str| AsmPiece::Text(text.into());
    let mut pieces = vec![text(opcode.mnemonic())];
    for (index, &operand) in opcode.operands().iter().enumerate() {
        pieces.push(text(if index == 0 { " " } else { ", " }));
        match operand {
            Operand::Rt if opcode.writes_rt() => pieces.push(AsmPiece::Output(0)),
            Operand::Rt if !opcode.reads_rt() => pieces.push(text("$0")),
            Operand::Channel => pieces.extend([text("$ch"), input(operand)]),
            Operand::QuadOffset | Operand::ByteOffset => {
                pieces.extend([input(operand), text("("), input(Operand::Ra), text(")")]);
            }
            _ => pieces.push(input(operand)),
        }
    }
    Asm { pieces, outputs: opcode.writes_rt().into(), inputs, clobbers: Vec::new() }
}
