//! Global variables, aliases and functions.

use rustc_hash::FxHashMap;

use super::parser::Parser;
use super::tokens::Token;
use super::{Attributes, Instruction, Module, Type, Typed};
use crate::{Result, unsupported};

pub struct Global<'a> {
    pub attributes: Attributes<'a>,
    pub kind: GlobalKind<'a>,
}

pub enum GlobalKind<'a> {
    /// Its type, and its first value if it is defined here.
    Variable(Type, Option<Typed<'a>>),
    Alias(Typed<'a>),
    /// Its header, and whether it is defined here.
    Function(Header<'a>, bool),
}

pub struct Header<'a> {
    pub result: Type,
    /// Each with its name, if it has one.
    pub parameters: Vec<(Type, Attributes<'a>, &'a str)>,
}

pub struct Block<'a> {
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
}

pub struct Body<'a> {
    /// From the entry, which has an empty label if it was given none.
    pub blocks: Vec<Block<'a>>,
    /// How often each local name is written.
    pub mentions: FxHashMap<&'a str, u32>,
}

impl<'a> Module<'a> {
    /// A global, without a function's body.
    pub fn global(&self, name: &str) -> Result<Global<'a>> {
        let (line, _) =
            self.globals.get(name).ok_or_else(|| format!("`@{name}` is not declared"))?;
        let (mut parser, mut attributes) = (Parser::new(self, line), Attributes::default());
        let is_function = !line.starts_with('@');
        if !is_function {
            parser.advance();
        }
        parser.leading_attributes(&mut attributes)?;
        let ty = parser.ty()?;
        let kind = if is_function {
            GlobalKind::Function(parser.header(ty)?, attributes.has("define"))
        } else if attributes.has("ifunc") {
            return unsupported("`ifunc`");
        } else if attributes.has("alias") {
            parser.expect(',')?;
            let ty = if parser.at_type() { parser.ty()? } else { Type::Pointer };
            GlobalKind::Alias(parser.operand_of(ty)?)
        } else if attributes.has("external") || attributes.has("extern_weak") {
            GlobalKind::Variable(ty, None)
        } else {
            GlobalKind::Variable(ty.clone(), Some(parser.operand_of(ty)?))
        };
        parser.trailing_attributes(&mut attributes)?;
        Ok(Global { attributes, kind })
    }

    /// The global that this one is another name for.
    pub fn alias_target(&self, name: &str) -> Option<&'a str> {
        self.globals.get(name).filter(|it| it.0.contains(" alias "))?;
        let GlobalKind::Alias(target) = self.global(name).ok()?.kind else { return None };
        target.operand.global()
    }

    pub fn is_defined_function(&self, name: &str) -> bool {
        self.globals.get(name).is_some_and(|it| !it.1.is_empty())
    }

    pub fn body(&self, name: &str) -> Body<'a> {
        let mut mentions = FxHashMap::default();
        let mut blocks = vec![Block { label: "", instructions: Vec::new() }];
        let mut lines = self.globals.get(name).into_iter().flat_map(|it| &it.1);
        while let Some(line) = lines.next() {
            let mut parser = Parser::new(self, line);
            match (parser.peek(), parser.ahead(1)) {
                (Token::End | Token::Word("uselistorder"), _) => {}
                (Token::Word(label) | Token::Text(label), Token::Punct(':')) => {
                    blocks.pop_if(|last| last.label.is_empty() && last.instructions.is_empty());
                    blocks.push(Block { label, instructions: Vec::new() });
                }
                _ => {
                    // The cases of a `switch`, and the targets of an `invoke`, have lines of their own.
                    let mut is_open = line.ends_with('[');
                    let continues = |next: &&str| next.starts_with("to label ");
                    while (is_open || lines.clone().next().is_some_and(continues))
                        && let Some(next) = lines.next()
                    {
                        parser.append(next);
                        is_open &= !next.starts_with(']');
                    }
                    parser.locals().for_each(|name| *mentions.entry(name).or_default() += 1);
                    let last = blocks.len() - 1;
                    blocks[last].instructions.push(parser.instruction());
                }
            }
        }
        Body { blocks, mentions }
    }
}

impl<'a> Parser<'a, '_> {
    fn header(&mut self, result: Type) -> Result<Header<'a>> {
        self.advance();
        self.expect('(')?;
        let parameters = self.list(')', |this| {
            if this.eat_word("...") {
                return Ok(None);
            }
            let (ty, attributes) = (this.ty()?, this.parameter_attributes()?);
            let name = if let Token::Local(_) = this.peek() { this.local()? } else { "" };
            Ok(Some((ty, attributes, name)))
        })?;
        Ok(Header { result, parameters: parameters.into_iter().flatten().collect() })
    }
}
