//! `asm` statements, with GCC's operands and constraints.

use spu_codegen::ir::AsmInput;
use spu_source::Span;

use super::Parser;
use super::register::register_number;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::{Punct, TokenKind};
use crate::tree::{Asm, AsmOperand, AsmPart, ExprRef, Register, StmtKind};
use crate::types::Type;

/// As in GCC.
const MOST_OPERANDS: usize = 30;

/// The operands so far.
#[derive(Default)]
struct Operands<'a> {
    outputs: Vec<ExprRef<'a>>,
    inputs: Vec<AsmOperand<'a>>,
    /// In the order written: each one's name, and what stands for it in the template.
    written: Vec<(Option<Name<'a>>, Vec<AsmPart<'a>>)>,
    /// The moves into named registers before the template, and out of them after it.
    before: Vec<AsmPart<'a>>,
    after: Vec<AsmPart<'a>>,
    clobbers: Vec<u8>,
}

impl<'a> Operands<'a> {
    /// The operand that `text` starts by naming, as `3` or `[name]`, and the text after that.
    fn find<'t>(&self, text: &'t str) -> Option<(&[AsmPart<'a>], &'t str)> {
        let (index, rest) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((name, rest)) => {
                (self.written.iter().position(|w| w.0.is_some_and(|own| own.text() == name))?, rest)
            }
            None => {
                let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
                (text[..text.len() - rest.len()].parse().ok()?, rest)
            }
        };
        Some((&self.written.get(index)?.1, rest))
    }

    fn input(&mut self, how: AsmInput, value: ExprRef<'a>) -> AsmPart<'a> {
        self.inputs.push((how, value));
        AsmPart::Input(self.inputs.len() - 1)
    }

    fn template(&self, mut text: &'a str, at: Span) -> Result<Vec<AsmPart<'a>>> {
        let mut parts = self.before.clone();
        while let Some((before, after)) = text.split_once('%') {
            parts.push(AsmPart::Text(before));
            let (replacement, rest) = match after.split_at_checked(1) {
                Some(("%", rest)) => (&[AsmPart::Text("%")][..], rest),
                Some(("=", rest)) => (&[AsmPart::Unique][..], rest),
                // The last letter of a load or store, as in `lq%p1 %0, %1`.
                Some(("p", operand)) if let Some((_, rest)) = self.find(operand) => {
                    (&[AsmPart::Text("d")][..], rest)
                }
                // The last letter of an instruction with an immediate, as in `a%i2 %0, %1, %2`.
                Some(("i", operand)) if let Some((found, rest)) = self.find(operand) => {
                    let is_constant = matches!(*found, [AsmPart::Input(index)]
                        if matches!(self.inputs[index].0, AsmInput::Immediate));
                    (&[AsmPart::Text("i")][..usize::from(is_constant)], rest)
                }
                Some(("n", operand)) if let Some((found, rest)) = self.find(operand) => {
                    parts.extend([&[AsmPart::Text("-(")], found].concat());
                    (&[AsmPart::Text(")")][..], rest)
                }
                _ => match self.find(after.strip_prefix(['a', 'c']).unwrap_or(after)) {
                    Some(found) => found,
                    None => {
                        return fail(
                            at,
                            format!("`%{}` names no operand", after.chars().next().unwrap_or(' ')),
                        );
                    }
                },
            };
            parts.extend(replacement);
            text = rest;
        }
        parts.push(AsmPart::Text(text));
        parts.extend(&self.after);
        Ok(parts)
    }
}

impl<'a> Parser<'a, '_> {
    /// asm-statement = "asm" ("volatile" | "inline")* "(" string (":" operands (":" operands (":" clobbers)?)?)? ")"
    pub(super) fn asm_statement(&mut self) -> Result<StmtKind<'a>> {
        let keyword = self.advance().at;
        while self.eat(Keyword::Volatile) || self.eat(Keyword::Inline) {}
        if self.at(Keyword::Goto) {
            return Err(unsupported(keyword, "`asm goto`"));
        }
        self.expect(Punct::OpenParen)?;
        let at = self.peek().at;
        let text: &str = self.arena.alloc_str(&self.text()?);
        let is_extended = self.at(Punct::Colon);
        let mut operands = Operands::default();
        for is_output in [true, false] {
            if self.eat(Punct::Colon) && !self.at(Punct::Colon) && !self.at(Punct::CloseParen) {
                self.separated(|p| p.asm_operand(is_output, &mut operands))?;
            }
        }
        if self.eat(Punct::Colon) && self.peek().kind == TokenKind::String {
            operands.clobbers.extend(self.separated(Self::clobber)?.into_iter().flatten());
        }
        self.expect(Punct::CloseParen)?;
        let template =
            if is_extended { operands.template(text, at)? } else { vec![AsmPart::Text(text)] };
        operands.clobbers.sort_unstable();
        operands.clobbers.dedup();
        Ok(StmtKind::Asm(self.arena.alloc(Asm {
            template: self.arena.alloc_slice_copy(&template),
            outputs: self.arena.alloc_slice_copy(&operands.outputs),
            inputs: self.arena.alloc_slice_copy(&operands.inputs),
            clobbers: self.arena.alloc_slice_copy(&operands.clobbers),
        })))
    }

    /// operand = ("[" name "]")? string "(" expression ")"
    fn asm_operand(&mut self, is_output: bool, operands: &mut Operands<'a>) -> Result<()> {
        let mut name = None;
        if self.eat(Punct::OpenBracket) {
            name = Some(self.identifier()?.0);
            self.expect(Punct::CloseBracket)?;
        }
        let (at, constraint) = (self.peek().at, self.text()?);
        let mut e = self.parenthesised(Self::expression)?;
        if constraint.contains('r') {
            e = self.check.record_as_quadword(e);
        }
        if operands.written.len() == MOST_OPERANDS {
            return fail(at, format!("an `asm` can have at most {MOST_OPERANDS} operands"));
        } else if is_output != constraint.contains(['=', '+']) {
            return fail(
                at,
                "an output's constraint starts with `=` or `+`, and an input's does not",
            );
        }
        let fits_register = e.ty.is_scalar()
            || e.ty.is_quadword()
            || !is_output && (e.ty.is_array() || e.ty.is_function());
        let in_register = constraint.contains(['r', 'g', 'X', 'p']) && fits_register;
        let register = match operands.find(&constraint) {
            Some((&[AsmPart::Text(name)], "")) => {
                register_number(name).map(|number| Register { number, holds_value: false })
            }
            _ => e.register().filter(|_| in_register),
        };
        let parts = if let Some(register) = register.filter(|_| fits_register) {
            vec![self.named_register_operand(register, e, &constraint, operands)?]
        } else if !in_register && constraint.contains(['m', 'o', 'g', 'X']) {
            let address = self.check.address(e, e.at)?;
            vec![
                AsmPart::Text("0("),
                operands.input(AsmInput::Register, address),
                AsmPart::Text(")"),
            ]
        } else if !fits_register {
            return Err(unsupported(e.at, format!("`{}` as an `asm` operand in a register", e.ty)));
        } else if is_output && in_register {
            self.check.require_modifiable(e)?;
            let index = operands.outputs.len();
            operands.outputs.push(e);
            if constraint.contains('+') {
                operands.input(AsmInput::Tied(index), e);
            }
            vec![AsmPart::Output(index)]
        } else {
            let mut value = self.check.value(e)?;
            let allows_immediate = constraint.contains(|c| "insaABcCdDIJKLMNOPUWY".contains(c));
            let how = match operands.find(constraint.trim_start_matches('%')) {
                Some((&[AsmPart::Output(index)], "")) => {
                    let output = operands.outputs[index].ty;
                    if value.ty.is_integer() && output.is_integer() {
                        value = self.check.convert(value, output);
                    }
                    AsmInput::Tied(index)
                }
                _ if in_register && !(allows_immediate && value.integer().is_some()) => {
                    AsmInput::Register
                }
                _ if allows_immediate && !is_output => {
                    value = self.check.cast(value, Type::INT, value.at)?;
                    AsmInput::Immediate
                }
                _ => return Err(unsupported(at, format!("the constraint `{constraint}`"))),
            };
            vec![operands.input(how, value)]
        };
        operands.written.push((name, parts));
        Ok(())
    }

    /// An operand that must be in a certain register. It is moved there and back, unless it lives there.
    fn named_register_operand(
        &mut self,
        register: Register,
        e: ExprRef<'a>,
        constraint: &str,
        operands: &mut Operands<'a>,
    ) -> Result<AsmPart<'a>> {
        use AsmPart::{Output, Text};
        let name = Text(self.arena.alloc_str(&format!("${}", register.number)));
        if register.holds_value {
            return Ok(name);
        }
        operands.clobbers.push(register.number);
        if !constraint.contains('=') {
            let input = operands.input(AsmInput::Register, self.check.value(e)?);
            operands.before.extend([Text("lr\t"), name, Text(","), input, Text("\n\t")]);
        }
        if constraint.contains(['=', '+']) {
            self.check.require_modifiable(e)?;
            let output = Output(operands.outputs.len());
            operands.outputs.push(e);
            operands.after.extend([Text("\n\tlr\t"), output, Text(","), name]);
        }
        Ok(name)
    }

    /// The register that a clobber names. Every `asm` is taken to touch memory anyway, and to leave
    /// the stack pointer as it was.
    fn clobber(&mut self) -> Result<Option<u8>> {
        let (at, text) = (self.peek().at, self.text()?);
        match register_number(&text) {
            Some(number) => Ok(Some(number).filter(|&number| number != 1)),
            None if matches!(&*text, "memory" | "cc" | "hbr") => Ok(None),
            None => fail(at, format!("an `asm` cannot clobber `{text}`")),
        }
    }
}
