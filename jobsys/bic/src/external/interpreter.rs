//! The tables and the program image that `c/interpreter.h` works from.

use super::spelling::function_name;
use crate::command::{Form, Opcode, Operand, Signature};
use crate::program::Program;

/// The C function `run`, for any program.
pub fn source() -> String {
    let each = |row: fn(Opcode) -> String| Opcode::ALL.iter().copied().map(row).collect::<String>();
    let constants = each(|opcode| format!("    OP_{},\n", opcode.name()));
    let functions = each(function);
    let cases = each(cases);
    format!(
        "enum {{\n{constants}}};\n\
         #define FUNCTIONS \\\n{functions}\n\
         #define CALLS \\\n{cases}\n\
         #include <bic/interpreter.h>\n"
    )
}

/// The command's row in the table `functions`.
fn function(opcode: Opcode) -> String {
    let size = 1 + opcode.operands().iter().map(|&operand| fixed_size(operand)).sum::<usize>();
    let is_branch = u8::from(matches!(opcode.form(), Form::Branch));
    let signatures = opcode.signatures();
    let pair = [signatures[0], signatures[signatures.len() - 1]];
    let inputs = pair.map(|signature| {
        signature.inputs.iter().rev().fold(0, |types, &ty| types << 4 | ty as u32)
    });
    let outputs = pair.map(|signature| signature.output.map_or(0, |ty| ty as u8));
    let count = pair[0].inputs.len();
    format!(
        "    {{{{{:#x}, {:#x}}}, {{{}, {}}}, {count}, {size}, {is_branch}}}, \\\n",
        inputs[0], inputs[1], outputs[0], outputs[1]
    )
}

fn fixed_size(operand: Operand) -> usize {
    match operand {
        Operand::Register | Operand::Port => 1,
        Operand::Count | Operand::Label | Operand::Text => 2,
        Operand::Integer | Operand::Float => 8,
    }
}

/// The command's cases in the function `apply`.
fn cases(opcode: Opcode) -> String {
    if let Form::Special(_) = opcode.form() {
        return String::new();
    }
    let case = |(choice, signature): (usize, &Signature)| {
        let arguments: Vec<_> =
            (0..signature.inputs.len()).map(|index| format!("OPERAND({index})")).collect();
        let function = function_name(opcode, signature);
        format!(
            "    case {}: return {function}({}); \\\n",
            2 * opcode as usize + choice,
            arguments.join(", ")
        )
    };
    opcode.signatures().iter().enumerate().map(case).collect()
}

/// The code, then a bit for each location that says whether a jump may go there.
pub fn image(program: &Program) -> Vec<u8> {
    let code = program.code();
    let mut starts = vec![0; code.len() / 8 + 1];
    for location in (0..=program.commands().len()).map(|index| program.location_of(index)) {
        starts[location / 8] |= 1 << (location % 8);
    }
    let mut image = [code, &starts].concat();
    image.resize(image.len().next_multiple_of(16), 0);
    image
}
