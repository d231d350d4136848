//! Operands: names and constants.

use super::instruction::{BINARY, CASTS};
use super::parser::Parser;
use super::tokens::{Token, unescape};
use super::{Meta, Operation, Type};
use crate::Result;

#[derive(Clone, Debug)]
pub enum Operand<'a> {
    Local(&'a str),
    Global(&'a str),
    /// The bits of an integer or of a floating-point number.
    Bits(u128),
    /// All zeros, of any type.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    Bytes(Vec<u8>),
    /// The elements or fields.
    Parts(Vec<Typed<'a>>),
    /// One element for all.
    Splat(Box<Typed<'a>>),
    Expression(Box<Operation<'a>>),
    /// The address of a block of a function.
    Label(&'a str, &'a str),
    Metadata(Meta<'a>),
}

#[derive(Clone, Debug)]
pub struct Typed<'a> {
    pub ty: Type,
    pub operand: Operand<'a>,
}

impl<'a> Typed<'a> {
    /// The bits of a constant number.
    pub fn bits(&self) -> Option<u128> {
        match self.operand {
            Operand::Bits(bits) => Some(bits),
            Operand::Zero => Some(0),
            _ => None,
        }
    }

    pub fn local(&self) -> Option<&'a str> {
        match self.operand {
            Operand::Local(name) => Some(name),
            _ => None,
        }
    }
}

const CONSTANTS: [&str; 12] = [
    "true",
    "false",
    "null",
    "none",
    "zeroinitializer",
    "undef",
    "poison",
    "c",
    "splat",
    "blockaddress",
    "dso_local_equivalent",
    "no_cfi",
];

fn starts_expression(word: &str) -> bool {
    let others = ["getelementptr", "icmp", "fcmp", "select", "fneg"];
    others.contains(&word) || BINARY.contains(&word) || CASTS.contains(&word)
}

fn number(word: &str, ty: &Type) -> Option<u128> {
    if let Type::Int(bits) = ty {
        let value = word.parse::<i128>().map(|it| it as u128).or(word.parse()).ok()?;
        return Some(value & u128::MAX >> (128 - bits));
    }
    // A `float` is written as the `double` that equals it.
    let double = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => word.parse::<f64>().ok()?.to_bits(),
    };
    Some(match (ty, f64::from_bits(double)) {
        (Type::Float, nan) if nan.is_nan() => {
            (double >> 32 & 0xFF80_0000 | double >> 29 & 0x7F_FFFF).into()
        }
        (Type::Float, value) => (value as f32).to_bits().into(),
        _ => double.into(),
    })
}

/// The words of an integer that no register holds.
fn words<'a>(number: &str, ty: &Type) -> Option<Vec<Typed<'a>>> {
    let mut words = vec![0u32; ty.count() as usize];
    let mut scale_and_add = |factor: u64, mut carry: u64, flip: u32| {
        for word in words.iter_mut().rev() {
            carry += u64::from(*word ^ flip) * factor;
            (*word, carry) = (carry as u32, carry >> 32);
        }
    };
    for digit in number.trim_start_matches('-').chars() {
        scale_and_add(10, digit.to_digit(10)?.into(), 0);
    }
    if number.starts_with('-') {
        scale_and_add(1, 1, u32::MAX);
    }
    let typed = |(index, word): (u32, u32)| {
        Some(Typed { ty: ty.part(index).ok()?.1.clone(), operand: Operand::Bits(word.into()) })
    };
    (0..).zip(words).map(typed).collect()
}

impl<'a> Parser<'a, '_> {
    pub fn at_operand(&self) -> bool {
        match self.peek() {
            Token::Word(word) => {
                word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                    || CONSTANTS.contains(&word)
                    || starts_expression(word)
            }
            Token::Text(_) | Token::Punct('=') => false,
            _ => true,
        }
    }

    pub fn typed(&mut self) -> Result<Typed<'a>> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub fn operand_of(&mut self, ty: Type) -> Result<Typed<'a>> {
        Ok(Typed { operand: self.nested(|this| this.operand(&ty))?, ty })
    }

    fn operand(&mut self, ty: &Type) -> Result<Operand<'a>> {
        Ok(match self.advance() {
            Token::Local(name) => Operand::Local(name),
            Token::Global(name) => Operand::Global(name),
            Token::Word("true") => Operand::Bits(1),
            Token::Word("false" | "null" | "none" | "zeroinitializer") => Operand::Zero,
            Token::Word("undef" | "poison") => Operand::Undefined,
            Token::Word("dso_local_equivalent" | "no_cfi") => {
                self.operand_of(Type::Pointer)?.operand
            }
            Token::Word("c") => Operand::Bytes(unescape(self.text()?)),
            Token::Word("splat") => {
                self.expect('(')?;
                let element = self.typed()?;
                self.expect(')')?;
                Operand::Splat(element.into())
            }
            Token::Word("blockaddress") => {
                self.expect('(')?;
                let Token::Global(function) = self.advance() else {
                    return self.fail("a function");
                };
                self.expect(',')?;
                let block = self.local()?;
                self.expect(')')?;
                Operand::Label(function, block)
            }
            Token::Word(word) if starts_expression(word) => {
                Operand::Expression(self.constant_expression(word)?.into())
            }
            Token::Word(_) if matches!(ty, Type::Other(_)) => {
                return crate::unsupported(format_args!("the type `{ty}`"));
            }
            Token::Word(word) if let Some(words) = ty.wide_bits().and_then(|_| words(word, ty)) => {
                Operand::Parts(words)
            }
            Token::Word(word) if let Some(bits) = number(word, ty) => Operand::Bits(bits),
            Token::Punct('<') if self.eat('{') => {
                let fields = self.list('}', Self::typed)?;
                self.expect('>')?;
                Operand::Parts(fields)
            }
            Token::Punct('<') => Operand::Parts(self.list('>', Self::typed)?),
            Token::Punct('[') => Operand::Parts(self.list(']', Self::typed)?),
            Token::Punct('{') => Operand::Parts(self.list('}', Self::typed)?),
            _ => return self.fail("a value"),
        })
    }

    fn constant_expression(&mut self, name: &'a str) -> Result<Operation<'a>> {
        let mut predicate = "";
        while let Token::Word(word) = self.peek() {
            predicate = word;
            self.advance();
            if word == "inrange" {
                self.skip();
            }
        }
        self.expect('(')?;
        let operation = match name {
            "getelementptr" => self.element_pointer()?,
            _ if CASTS.contains(&name) => self.cast(name)?,
            "icmp" | "fcmp" => Operation::Compare { predicate, operands: self.operands()? },
            _ => Operation::Plain { name, operands: self.operands()? },
        };
        self.expect(')')?;
        Ok(operation)
    }

    /// Typed operands with commas between them, as far as they go.
    pub fn operands(&mut self) -> Result<Vec<Typed<'a>>> {
        let mut operands = Vec::new();
        loop {
            operands.push(self.typed()?);
            let end = self.position;
            let has_comma = self.eat(',');
            self.eat_word("inrange");
            if !has_comma || !self.at_type() {
                self.position = end;
                return Ok(operands);
            }
        }
    }
}
