//! Metadata, as nodes of named fields. What cannot be read counts as absent, since no code depends on it.

use std::rc::Rc;

use super::parser::Parser;
use super::tokens::Token;
use super::{Module, Typed, text_of};
use crate::Result;

#[derive(Clone, Debug)]
pub enum Meta<'a> {
    Null,
    /// `!12`
    Numbered(u32),
    Node(Rc<Node<'a>>),
    /// A number, a keyword or a string.
    Word(&'a str),
    Value(Rc<Typed<'a>>),
}

#[derive(Debug, Default)]
pub struct Node<'a> {
    /// `None` if it is written where it is used.
    pub number: Option<u32>,
    /// Such as `DILocation`. It is empty for a tuple, as are the names of its fields.
    pub kind: &'a str,
    /// Each of a field's flags is a field by itself.
    fields: Vec<(&'a str, Meta<'a>)>,
}

impl<'a> Node<'a> {
    pub fn field(&self, name: &str) -> &Meta<'a> {
        self.fields.iter().find(|field| field.0 == name).map_or(&Meta::Null, |field| &field.1)
    }

    pub fn items(&self) -> impl Iterator<Item = &Meta<'a>> {
        self.fields.iter().map(|field| &field.1)
    }

    /// A field as it is written, or nothing.
    pub fn word(&self, name: &str) -> &'a str {
        if let Meta::Word(word) = self.field(name) { word } else { "" }
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(text_of(self.word(name))).filter(|text| !text.is_empty())
    }

    /// A field that is a number, or else 0.
    pub fn number(&self, name: &str) -> u32 {
        self.word(name).parse().unwrap_or(0)
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.items().any(|item| matches!(item, Meta::Word(word) if *word == flag))
    }

    /// The constants of a tuple.
    pub fn constants(&self) -> impl Iterator<Item = u128> {
        self.items()
            .filter_map(|item| if let Meta::Value(value) = item { value.bits() } else { None })
    }
}

impl<'a> Module<'a> {
    pub fn node(&self, meta: &Meta<'a>) -> Option<Rc<Node<'a>>> {
        let number = match meta {
            Meta::Node(node) => return Some(node.clone()),
            Meta::Numbered(number) => *number,
            _ => return None,
        };
        if let Some(node) = self.nodes.borrow().get(&number) {
            return Some(node.clone());
        }
        let mut parser = Parser::new(self, self.node_texts.get(&number)?);
        parser.eat_word("distinct");
        let node = Rc::new(Node { number: Some(number), ..parser.node().ok()? });
        self.nodes.borrow_mut().insert(number, node.clone());
        Some(node)
    }

    /// The node that a field names.
    pub fn child(&self, node: &Node<'a>, field: &str) -> Option<Rc<Node<'a>>> {
        self.node(node.field(field))
    }

    /// The nodes of the tuple that a field names.
    pub fn children(&self, node: &Node<'a>, field: &str) -> Vec<Rc<Node<'a>>> {
        let tuple = self.child(node, field).unwrap_or_default();
        tuple.items().filter_map(|item| self.node(item)).collect()
    }

    /// The nodes that start with this text, in order.
    pub fn nodes_like(&self, start: &str) -> Vec<Rc<Node<'a>>> {
        let is_like = |text: &str| text.trim_start_matches("distinct ").starts_with(start);
        let mut numbers: Vec<_> = self.node_texts.iter().filter(|it| is_like(it.1)).collect();
        numbers.sort_unstable();
        numbers.into_iter().filter_map(|it| self.node(&Meta::Numbered(*it.0))).collect()
    }
}

impl<'a> Parser<'a, '_> {
    pub fn meta(&mut self) -> Result<Meta<'a>> {
        let meta = match (self.peek(), self.ahead(1)) {
            _ if self.at_type() => return Ok(Meta::Value(self.typed()?.into())),
            (Token::Meta(name), _) if let Ok(number) = name.parse() => Meta::Numbered(number),
            (Token::Meta(""), Token::Text(text)) => {
                self.advance();
                Meta::Word(text)
            }
            (Token::Meta(_), _) => return Ok(Meta::Node(self.node()?.into())),
            (Token::Word("null"), _) => Meta::Null,
            (Token::Word(word) | Token::Text(word), _) => Meta::Word(word),
            _ => return self.fail("metadata"),
        };
        self.advance();
        Ok(meta)
    }

    fn node(&mut self) -> Result<Node<'a>> {
        let Token::Meta(kind) = self.advance() else { return self.fail("metadata") };
        let (open, close) = if kind.is_empty() { ('{', '}') } else { ('(', ')') };
        self.expect(open)?;
        let mut fields = Vec::new();
        self.list(close, |this| {
            let mut name = "";
            if this.ahead(1) == Token::Punct(':') {
                name = this.word()?;
                this.advance();
            }
            fields.push((name, this.meta()?));
            while this.eat('|') {
                fields.push((name, this.meta()?));
            }
            Ok(())
        })?;
        Ok(Node { number: None, kind, fields })
    }
}
