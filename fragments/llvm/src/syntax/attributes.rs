//! The words that qualify a global, a parameter, a call or an instruction.

use super::parser::Parser;
use super::tokens::{Token, Tokens};
use super::{Meta, Type};
use crate::Result;

#[derive(Clone, Debug, Default)]
pub struct Attributes<'a> {
    /// All of them, with those of their groups.
    words: Vec<&'a str>,
    pub align: Option<u32>,
    pub section: Option<&'a str>,
    /// What `byval` or `sret` names.
    pub pointee: Option<Type>,
    /// The metadata, such as `!dbg`.
    attached: Vec<(&'a str, Meta<'a>)>,
}

impl<'a> Attributes<'a> {
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn all_attached(&self, name: &'static str) -> impl Iterator<Item = &Meta<'a>> {
        self.attached.iter().filter(move |it| it.0 == name).map(|it| &it.1)
    }

    pub fn attached(&self, name: &str) -> &Meta<'a> {
        self.attached.iter().find(|it| it.0 == name).map_or(&Meta::Null, |it| &it.1)
    }
}

impl<'a> Parser<'a, '_> {
    /// Those before a type.
    pub fn leading_attributes(&mut self, all: &mut Attributes<'a>) -> Result<()> {
        while !self.at_type() && self.attribute(all)? {}
        Ok(())
    }

    /// Those between a type and a value, or the end of a parameter.
    pub fn parameter_attributes(&mut self) -> Result<Attributes<'a>> {
        let mut all = Attributes::default();
        while !self.at_operand() && self.attribute(&mut all)? {}
        Ok(all)
    }

    /// Those up to the end of the line.
    pub fn trailing_attributes(&mut self, all: &mut Attributes<'a>) -> Result<()> {
        while self.peek() != Token::End {
            if !self.attribute(all)? {
                self.skip();
            }
        }
        Ok(())
    }

    fn attribute(&mut self, all: &mut Attributes<'a>) -> Result<bool> {
        match self.peek() {
            Token::Word(word) => {
                self.advance();
                all.words.push(word);
                self.attribute_value(word, all)?;
            }
            Token::Text(_) | Token::Punct('=') => self.skip(),
            Token::Meta(name) if name.starts_with(char::is_lowercase) => {
                self.advance();
                all.attached.push((name, self.meta()?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn attribute_value(&mut self, word: &str, all: &mut Attributes<'a>) -> Result<()> {
        match word {
            "align" => all.align = Some(self.number()?).filter(|it| it.is_power_of_two()),
            "section" => all.section = Some(self.text()?),
            "byval" | "sret" => {
                self.expect('(')?;
                all.pointee = Some(self.ty()?);
                self.expect(')')?;
            }
            _ if word.starts_with('#') => {
                let group = Tokens::new(self.module.attribute_groups.get(word).unwrap_or(&""));
                all.words.extend(group.filter_map(|token| match token {
                    Token::Word(word) => Some(word),
                    _ => None,
                }));
            }
            _ if self.peek() == Token::Punct('(') => self.skip(),
            _ => {}
        }
        Ok(())
    }
}
