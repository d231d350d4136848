//! `asm` statements.

use spu_codegen::ir::{Asm, AsmInput, AsmPiece};

use super::function::Function;
use super::value::{Held, leaves};
use crate::syntax::{Argument, Type, text_of};
use crate::{Result, unsupported};

/// As in GCC.
const MOST_OPERANDS: usize = 30;

fn text(text: &str) -> AsmPiece {
    AsmPiece::Text(text.into())
}

/// Adds the pieces of a template, given those that stand for each operand.
fn add_template(asm: &mut Asm, mut template: &str, operands: &[Vec<AsmPiece>]) -> Result<()> {
    while let Some((before, after)) = template.split_once('$') {
        asm.pieces.push(text(before));
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (inside, rest) = match after.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some(braced) => braced,
            None => after.split_at_checked(digits.max(1)).unwrap_or((after, "")),
        };
        template = rest;
        let (number, modifier) = inside.split_once(':').unwrap_or((inside, ""));
        let operand = number.parse().ok().and_then(|number: usize| operands.get(number));
        let is_immediate = matches!(operand.map(|it| &it[..]),
            Some(&[AsmPiece::Input(index)]) if asm.inputs[index] == AsmInput::Immediate);
        match (number, modifier, operand) {
            ("$", ..) => asm.pieces.push(text("$")),
            ("|", ..) => asm.pieces.push(text("|")),
            ("", "uid", _) => asm.pieces.push(AsmPiece::Unique),
            (_, "" | "a" | "c", Some(operand)) => asm.pieces.extend_from_slice(operand),
            (_, "n", Some(operand)) => {
                asm.pieces.extend([&[text("-(")], &operand[..], &[text(")")]].concat())
            }
            // The last letter of a load or a store, and that of an instruction with an immediate.
            (_, "p", Some(_)) => asm.pieces.push(text("d")),
            (_, "i", Some(_)) => asm.pieces.extend(is_immediate.then(|| text("i"))),
            _ => return unsupported(format_args!("the operand `%{modifier}{number}` of an `asm`")),
        }
    }
    asm.pieces.push(text(template));
    Ok(())
}

impl<'a> Function<'a, '_, '_> {
    pub fn assembly(
        &mut self,
        template: &str,
        constraints: &str,
        arguments: &[Argument<'a>],
        result: &Type,
    ) -> Result<Held> {
        let (mut asm, mut operands, mut inputs) = (Asm::default(), Vec::new(), Vec::new());
        let mut arguments = arguments.iter();
        for constraint in constraints.split(',').filter(|it| !it.is_empty()) {
            if let Some(clobber) = constraint.strip_prefix('~') {
                // Every `asm` is taken to touch memory anyway, and to leave the stack pointer as it was.
                let register = clobber.trim_matches(['{', '}', 'r']).parse().ok();
                asm.clobbers.extend(register.filter(|&it: &u8| it != 1 && it < 128));
                continue;
            } else if constraint.contains('{') {
                return unsupported("an `asm` operand in a named register");
            } else if operands.len() == MOST_OPERANDS {
                return Err(format!("an `asm` can have at most {MOST_OPERANDS} operands"));
            } else if constraint.starts_with('=') && !constraint.contains('*') {
                operands.push(vec![AsmPiece::Output(asm.outputs.into())]);
                asm.outputs += 1;
                continue;
            }
            let value = &arguments.next().ok_or("an `asm` lacks an operand")?.value;
            let allows_immediate = constraint.contains(|c| "insIJKLMNOP".contains(c));
            let how = match constraint.trim_start_matches('%').parse::<u8>() {
                Ok(output) => match operands.get(usize::from(output)).map(|it| &it[..]) {
                    Some(&[AsmPiece::Output(output)]) => AsmInput::Tied(output),
                    _ => return unsupported("an `asm` operand that is tied to one in memory"),
                },
                _ if allows_immediate && (value.bits().is_some() || !constraint.contains('r')) => {
                    AsmInput::Immediate
                }
                _ if constraint.contains('*') && !constraint.contains(['m', 'o', 'X']) => {
                    return unsupported("a struct as an `asm` operand in a register");
                }
                _ => AsmInput::Register,
            };
            let input = AsmPiece::Input(inputs.len());
            operands.push(if constraint.contains('*') {
                vec![text("0("), input, text(")")]
            } else {
                vec![input]
            });
            inputs.push(if how == AsmInput::Immediate {
                self.index(value)?
            } else {
                self.one(value)?
            });
            asm.inputs.push(how);
        }
        if leaves(result)?.len() != usize::from(asm.outputs) {
            return unsupported(format_args!("a `{result}` as the output of an `asm`"));
        }
        asm.clobbers.sort_unstable();
        asm.clobbers.dedup();
        add_template(&mut asm, &text_of(template), &operands)?;
        let outputs = self.builder.asm(asm, &inputs);
        self.narrowed(result, outputs)
    }
}
