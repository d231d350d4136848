//! Parses expressions.

use std::rc::Rc;

use spu_isa::channel;
use spu_source::{Diagnostic, Span};

use super::cursor::{Cursor, is_name_char, lowercase};
use super::value::{Bank, Base, Operator, Value};
use super::{Assembler, Result};

/// How deeply brackets and prefix operators may nest.
const MAX_DEPTH: usize = 100;
/// How long `.eqv` symbols may make an expression, since each can double it.
const MAX_EXPANDED_TERMS: usize = 1000;

/// An expression in postfix order.
pub(super) struct Expression {
    pub terms: Vec<Term>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Term {
    Value(Value),
    /// An index into the symbol table.
    Symbol(usize),
    Operator(Operator),
    /// The `$` of `$name` or `$(expression)`.
    AsRegister,
}

impl Assembler<'_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor) -> Result<Expression> {
        let start = cursor.position();
        let mut terms = Vec::new();
        self.binary(cursor, 0, &mut terms, 0)?;
        Ok(Expression { terms, span: cursor.span_from(start) })
    }

    /// binary = operand { operator operand }, for operators that bind tighter than `above`
    fn binary(
        &mut self,
        cursor: &mut Cursor,
        above: u8,
        terms: &mut Vec<Term>,
        depth: usize,
    ) -> Result {
        self.operand(cursor, terms, depth)?;
        while let Some((operator, length)) = Operator::starting(cursor.rest())
            && operator.precedence() > above
        {
            cursor.take(length);
            self.binary(cursor, operator.precedence(), terms, depth)?;
            terms.push(Term::Operator(operator));
        }
        Ok(())
    }

    /// operand = ("-" | "+" | "~" | "!" | "$") operand | "(" binary ")" | "[" binary "]" | atom
    fn operand(&mut self, cursor: &mut Cursor, terms: &mut Vec<Term>, depth: usize) -> Result {
        let start = cursor.position();
        if depth > MAX_DEPTH {
            let message = format!("this expression nests more than {MAX_DEPTH} deep");
            return Err(Diagnostic::error(cursor.span_from(start), message));
        }
        let prefix = match cursor.peek() {
            Some('-') => Some((0, Operator::Subtract)),
            Some('+') => Some((0, Operator::Add)),
            Some('~') => Some((-1, Operator::Xor)),
            Some('!') => Some((0, Operator::Equal)),
            _ => None,
        };
        if let Some((left, operator)) = prefix {
            cursor.take(1);
            terms.push(Term::Value(Value::number(left)));
            self.operand(cursor, terms, depth + 1)?;
            terms.push(Term::Operator(operator));
            if operator == Operator::Equal {
                terms.extend([Term::Value(Value::number(1)), Term::Operator(Operator::And)]);
            }
        } else if cursor.eat("(") {
            self.binary(cursor, 0, terms, depth + 1)?;
            cursor.expect(")")?;
        } else if cursor.eat("[") {
            self.binary(cursor, 0, terms, depth + 1)?;
            cursor.expect("]")?;
        } else if self.names_register_indirectly(cursor) {
            cursor.take(1);
            self.operand(cursor, terms, depth + 1)?;
            terms.push(Term::AsRegister);
        } else if let Some(formula) = self.formula_at(cursor) {
            let span = cursor.span_from(start);
            if terms.len() > MAX_EXPANDED_TERMS {
                let message =
                    format!("`.eqv` expands this to more than {MAX_EXPANDED_TERMS} terms");
                return Err(Diagnostic::error(span, message));
            }
            self.binary(&mut Cursor::new(&formula, span, false), 0, terms, depth + 1)?;
        } else {
            terms.push(self.atom(cursor)?);
        }
        Ok(())
    }

    /// Takes the next word if `.eqv` has defined it, and gives its text.
    fn formula_at(&self, cursor: &mut Cursor) -> Option<Rc<str>> {
        if self.formulas.is_empty() {
            return None;
        }
        let mut ahead = cursor.clone();
        let formula = self.formulas.get(ahead.take_while(is_name_char))?;
        *cursor = ahead;
        Some(formula.clone())
    }

    fn names_register_indirectly(&self, cursor: &Cursor) -> bool {
        let mut ahead = cursor.clone();
        let Some(name) = ahead.take_while(is_name_char).strip_prefix('$') else { return false };
        match name {
            "" => ahead.peek().is_some_and(|next| next == '(' || is_name_char(next)),
            _ => named_register(name).is_none() && self.symbols.is_defined(name),
        }
    }

    /// atom = number | character | "." | register | name | digits ("b" | "f")
    fn atom(&mut self, cursor: &mut Cursor) -> Result<Term> {
        if cursor.peek() == Some('\'') {
            return Ok(Term::Value(Value::number(cursor.character()?.into())));
        }
        let start = cursor.position();
        let word = cursor.take_while(is_name_char);
        let span = cursor.span_from(start);
        if word.is_empty() {
            Err(cursor.expected("an operand"))
        } else if word == "." || word == "$" {
            Ok(Term::Value(self.sections.here()))
        } else if let Some(name) = word.strip_prefix('$').filter(|_| !self.symbols.is_defined(word))
        {
            named_register(name).map(Term::Value).ok_or_else(|| self.unknown_register(name, span))
        } else if !word.starts_with(|c: char| c.is_ascii_digit()) {
            Ok(self.symbols.refer(word, span))
        } else if let Some(number) = word.strip_suffix(['b', 'f']).and_then(|it| it.parse().ok()) {
            self.symbols.refer_to_numeric_label(number, word.ends_with('f'), span)
        } else {
            let number = integer(word).and_then(|number| u64::try_from(number).ok());
            let error = || Diagnostic::error(span, format!("`{word}` is not a 64-bit integer"));
            Ok(Term::Value(Value::number(number.ok_or_else(error)? as i64)))
        }
    }

    fn unknown_register(&self, name: &str, span: Span) -> Diagnostic {
        let known = channel::ALL.iter().map(|channel| channel.1).chain(self.symbols.names());
        Diagnostic::error(span, format!("there is no register or channel `${name}`"))
            .suggest(name, known)
    }
}

/// The register or channel with this name, which is written after `$` and in any case.
pub(super) fn named_register(name: &str) -> Option<Value> {
    let name = &*lowercase(name);
    let numbered = |prefix: &str, bank| Some((bank, name.strip_prefix(prefix)?.parse().ok()?));
    let named_channel = || {
        let channel = channel::ALL.iter().find(|channel| channel.1.eq_ignore_ascii_case(name))?;
        Some((Bank::Channel, channel.0.into()))
    };
    let (bank, offset) = match name {
        "lr" | "rp" => (Bank::General, 0),
        "sp" => (Bank::General, 1),
        "fp" => (Bank::General, 127),
        _ => numbered("", Bank::General)
            .or_else(|| numbered("ch", Bank::Channel))
            .or_else(|| numbered("sp", Bank::Special))
            .or_else(named_channel)?,
    };
    Some(Value { base: Base::Register(bank), offset })
}

/// A decimal, `0x`, `0b` or octal number. C's suffixes are allowed, for the sake of shared headers.
pub(super) fn integer(word: &str) -> Option<u128> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u128::from_str_radix(digits, radix).ok()
}
