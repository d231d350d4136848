//! The expressions of `#if` and `#elif`, which are computed in 64 bits.

use spu_source::{Diagnostic, Span};

use super::Preprocessor;
use crate::fold;
use crate::limits;
use crate::literal::{self, Number};
use crate::report::{Result, fail};
use crate::token::{Punct, Token, TokenKind};
use crate::types::Int;

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn condition(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Result<bool> {
        self.in_condition = true;
        let tokens = self.expand_all(operands.to_vec());
        self.in_condition = false;
        let line = word.at.to(operands.last().unwrap_or(&word).at);
        let mut reader = Reader { tokens: &tokens?, line, depth: 0 };
        let value = reader.conditional(true)?;
        if reader.tokens.is_empty() {
            Ok(value.bits != 0)
        } else {
            Err(reader.expected("an operator"))
        }
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    int: Int,
}

impl Value {
    fn new(bits: u64, signed: bool) -> Value {
        Value { bits, int: Int::of_size(8, signed) }
    }

    fn truth(holds: bool) -> Value {
        Value::new(holds.into(), true)
    }
}

/// Methods take `live`, which is false in an operand that is not evaluated.
struct Reader<'a, 't> {
    tokens: &'t [Token<'a>],
    line: Span,
    depth: u32,
}

impl Reader<'_, '_> {
    fn expected(&self, what: &str) -> Diagnostic {
        let at = self.tokens.first().map_or(self.line, |token| token.at);
        Diagnostic::error(at, format!("expected {what} in this condition"))
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.is(punct));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", punct.spelling())))
        }
    }

    fn nested(&mut self, rule: fn(&mut Self, bool) -> Result<Value>, live: bool) -> Result<Value> {
        if self.depth == limits::NESTING {
            return fail(
                self.line,
                format!("this condition nests more than {} deep", limits::NESTING),
            );
        }
        self.depth += 1;
        let value = rule(self, live);
        self.depth -= 1;
        value
    }

    /// conditional = binary ("?" conditional ":" conditional)?
    fn conditional(&mut self, live: bool) -> Result<Value> {
        let condition = self.binary(1, live)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let then = self.nested(Self::conditional, live && holds)?;
        self.expect(Punct::Colon)?;
        let otherwise = self.nested(Self::conditional, live && !holds)?;
        Ok(Value { int: then.int.common(otherwise.int), ..if holds { then } else { otherwise } })
    }

    /// binary = unary (operator unary)*, of operators that bind at least as tightly as `least`
    fn binary(&mut self, least: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while let Some(&token) = self.tokens.first()
            && let Some(punct) = token.punct()
            && let Some(precedence) = punct.precedence().filter(|&precedence| precedence >= least)
        {
            self.eat(punct);
            let decided = punct == if left.bits == 0 { Punct::AmpAmp } else { Punct::BarBar };
            let right = self.binary(precedence + 1, live && !decided)?;
            let common = left.int.common(right.int);
            left = if let Some(comparison) = punct.comparison() {
                Value::truth(
                    comparison.holds(common.value(left.bits).cmp(&common.value(right.bits))),
                )
            } else if let Some(op) = punct.binary_op() {
                let int = if op.is_shift() { left.int } else { common };
                match fold::integer(op, int, left.bits, right.bits) {
                    None if live => return fail(token.at, "division by zero in this condition"),
                    bits => Value { bits: bits.unwrap_or(0), int },
                }
            } else {
                Value::truth(if decided { left.bits != 0 } else { right.bits != 0 })
            };
        }
        Ok(left)
    }

    /// unary = ("+" | "-" | "~" | "!") unary | "(" conditional ")" | number | character | name
    fn unary(&mut self, live: bool) -> Result<Value> {
        let Some((&token, rest)) = self.tokens.split_first() else {
            return Err(self.expected("a value"));
        };
        self.tokens = rest;
        match token.kind {
            TokenKind::Name if self.eat(Punct::OpenParen) => {
                fail(token.at, format!("`{}` is not a macro with parameters", token.text()))
            }
            TokenKind::Name => Ok(Value::truth(false)),
            TokenKind::Character => Ok(Value::new(literal::character(token)?.0, true)),
            TokenKind::Number => match literal::number(token)? {
                Number::Int(bits, _) => {
                    Ok(Value::new(bits, bits as i64 >= 0 && !token.text().contains(['u', 'U'])))
                }
                Number::Float(..) => fail(token.at, "a condition cannot use floating constants"),
            },
            TokenKind::Punct(Punct::OpenParen) => {
                let value = self.nested(Self::conditional, live)?;
                self.expect(Punct::CloseParen).map(|()| value)
            }
            TokenKind::Punct(punct @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let value = self.nested(Self::unary, live)?;
                Ok(match punct {
                    Punct::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Punct::Tilde => Value { bits: !value.bits, ..value },
                    Punct::Bang => Value::truth(value.bits == 0),
                    _ => value,
                })
            }
            _ => fail(token.at, "expected a value in this condition"),
        }
    }
}
