//! Types, and how they lie in memory.

use std::fmt;
use std::rc::Rc;

use super::parser::Parser;
use super::tokens::Token;
use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// Of so many bits.
    Int(u32),
    Float,
    Double,
    Pointer,
    Vector(u32, Rc<Type>),
    Array(u32, Rc<Type>),
    Struct(Rc<Struct>),
    /// One that no value of ours can have, by its name.
    Other(Rc<str>),
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    /// Empty for a literal type.
    pub name: String,
    /// Each with its offset.
    pub fields: Vec<(u32, Type)>,
    size: u32,
    align: u32,
}

const OTHER_NAMES: [&str; 9] =
    ["half", "bfloat", "fp128", "ppc_fp128", "x86_fp80", "metadata", "label", "token", "opaque"];

/// The most bits of an integer.
const WIDEST: u32 = 4096;

fn padded(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

impl Type {
    pub const BOOL: Type = Type::Int(1);

    fn of_word(word: &str) -> Option<Type> {
        Some(match word {
            "void" => Type::Void,
            "float" => Type::Float,
            "double" => Type::Double,
            "ptr" => Type::Pointer,
            _ if OTHER_NAMES.contains(&word) => Type::Other(word.into()),
            _ => match word.strip_prefix('i')?.parse().ok()? {
                bits @ 1..=128 => Type::Int(bits),
                bits @ 129..=WIDEST => Type::wide(word, bits),
                _ => Type::Other(word.into()),
            },
        })
    }

    /// An integer that no register holds, as a struct of its words.
    fn wide(name: &str, bits: u32) -> Type {
        let (top, bytes) = ((bits - 1) % 32 + 1, bits.div_ceil(8));
        let words = (top.div_ceil(8)..bytes).step_by(4).map(|offset| (offset, Type::Int(32)));
        let fields = [(0, Type::Int(top))].into_iter().chain(words).collect();
        Type::Struct(Rc::new(Struct {
            name: name.into(),
            fields,
            size: padded(bytes, 8),
            align: 8,
        }))
    }

    /// The bits of such an integer.
    pub fn wide_bits(&self) -> Option<u32> {
        let Type::Struct(it) = self else { return None };
        let bits = it.name.strip_prefix('i')?.parse().ok()?;
        (bits > 128 && it.fields.iter().map(|field| field.1.bits()).sum::<u32>() == bits)
            .then_some(bits)
    }

    pub fn record(name: &str, types: Vec<Type>, is_packed: bool) -> Type {
        let (mut size, mut align) = (0, 1);
        let place = |ty: Type| {
            let own = if is_packed { 1 } else { ty.align() };
            let offset = padded(size, own);
            (size, align) = (offset.saturating_add(ty.size()), align.max(own));
            (offset, ty)
        };
        let fields = types.into_iter().map(place).collect();
        Type::Struct(Rc::new(Struct {
            name: name.into(),
            fields,
            size: padded(size, align),
            align,
        }))
    }

    /// How many bits a scalar or a vector has.
    pub fn bits(&self) -> u32 {
        match self {
            Type::Int(bits) => *bits,
            Type::Float | Type::Pointer => 32,
            Type::Double => 64,
            Type::Vector(count, lane) => count.saturating_mul(lane.bits()),
            _ => 0,
        }
    }

    /// The distance between two of it in an array. It stops at the greatest number.
    pub fn size(&self) -> u32 {
        match self {
            Type::Array(count, element) => count.saturating_mul(element.size()),
            Type::Struct(it) => it.size,
            _ => padded(self.bits().div_ceil(8), self.align()),
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            Type::Array(_, element) => element.align(),
            Type::Struct(it) => it.align,
            Type::Vector(..) => self.bits().div_ceil(8).next_power_of_two(),
            _ => self.bits().div_ceil(8).next_power_of_two().min(8),
        }
    }

    /// How many elements or fields it has.
    pub fn count(&self) -> u32 {
        match self {
            Type::Vector(count, _) | Type::Array(count, _) => *count,
            Type::Struct(it) => it.fields.len() as u32,
            _ => 0,
        }
    }

    /// The offset and type of an element or a field.
    pub fn part(&self, index: u32) -> Result<(u32, &Type)> {
        match self {
            Type::Vector(_, element) | Type::Array(_, element) => {
                Ok((index.wrapping_mul(element.size()), element))
            }
            Type::Struct(it) if let Some((offset, ty)) = it.fields.get(index as usize) => {
                Ok((*offset, ty))
            }
            _ => Err(format!("the type `{self}` has no part {index}")),
        }
    }

    /// The type of a vector's elements, or a scalar's own.
    pub fn lane(&self) -> &Type {
        match self {
            Type::Vector(_, lane) => lane,
            _ => self,
        }
    }

    /// The same shape with other elements.
    pub fn with_lane(&self, lane: Type) -> Type {
        match self {
            Type::Vector(count, _) => Type::Vector(*count, Rc::new(lane)),
            _ => lane,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Pointer => f.write_str("ptr"),
            Type::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Type::Array(count, element) => write!(f, "[{count} x {element}]"),
            Type::Struct(it) if it.name.is_empty() => f.write_str("{ ... }"),
            Type::Struct(it) => f.write_str(&it.name),
            Type::Other(name) => f.write_str(name),
        }
    }
}

impl Parser<'_, '_> {
    pub fn at_type(&self) -> bool {
        match self.peek() {
            Token::Word(word) => Type::of_word(word).is_some(),
            Token::Local(_) | Token::Punct('[' | '{' | '<') => true,
            _ => false,
        }
    }

    /// A type. That of a function is given as its result.
    pub fn ty(&mut self) -> Result<Type> {
        // Before LLVM 15 a pointer names what it points to. That is not read, since it may lead in circles.
        let start = self.position;
        self.skip();
        let mut is_pointer = false;
        while let Token::Punct('(' | '*') | Token::Word("addrspace") = self.peek() {
            is_pointer |= self.peek() == Token::Punct('*');
            self.skip();
        }
        if is_pointer {
            return Ok(Type::Pointer);
        }
        let end = std::mem::replace(&mut self.position, start);
        let ty = self.nested(|this| this.plain_type(""))?;
        self.position = end;
        Ok(ty)
    }

    fn plain_type(&mut self, name: &str) -> Result<Type> {
        match self.advance() {
            Token::Word(word) if let Some(ty) = Type::of_word(word) => Ok(ty),
            Token::Punct('{') => Ok(Type::record(name, self.list('}', Self::ty)?, false)),
            Token::Punct('<') if self.eat('{') => {
                Ok(Type::record(name, self.list('}', Self::ty)?, true))
            }
            Token::Punct(open @ ('<' | '[')) => {
                let count = self.number()?;
                self.word()?;
                let element = Rc::new(self.ty()?);
                Ok(if open == '<' {
                    Type::Vector(count, element)
                } else {
                    Type::Array(count, element)
                })
            }
            Token::Local(name) => {
                if let Some(ty) = self.module.types.borrow().get(name) {
                    return Ok(ty.clone());
                }
                let Some(text) = self.module.type_texts.get(name) else {
                    return self.fail(&format!("a definition of `%{name}`"));
                };
                let mut parser = Parser::new(self.module, text);
                // Each struct within a struct has taken two levels.
                parser.depth = self.depth - 1;
                let ty = parser.plain_type(name)?;
                self.module.types.borrow_mut().insert(name, ty.clone());
                Ok(ty)
            }
            _ => self.fail("a type"),
        }
    }
}
