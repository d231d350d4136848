//! Reads the text of a module, as LLVM prints it: each definition starts a line, and so does each instruction.
//!
//! Most of a module is debug information and inline functions that nothing needs. So its lines are only
//! indexed by name at first, and each is parsed when it is asked for.

mod attributes;
mod global;
mod instruction;
mod metadata;
mod operand;
mod parser;
mod tokens;
mod types;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use attributes::Attributes;
pub use global::{Block, Body, Global, GlobalKind, Header};
pub use instruction::{Argument, CASTS, Call, Callee, Instruction, Operation};
pub use metadata::{Meta, Node};
pub use operand::{Operand, Typed};
pub use tokens::unescape;
pub use types::Type;

use crate::Result;

/// How a global starts that matters only if it is used.
#[rustfmt::skip]
const OPTIONAL: [&str; 8] = [
    "declare", "external", "extern_weak", "private", "internal", "linkonce", "linkonce_odr",
    "available_externally",
];

#[derive(Default)]
pub struct Module<'a> {
    /// The names of the definitions that are wanted even if nothing here uses them, in order.
    pub exports: Vec<&'a str>,
    /// The first line of each global, and the lines of a function's body.
    globals: FxHashMap<&'a str, (&'a str, Vec<&'a str>)>,
    /// The lines of `module asm`.
    pub assembly: Vec<String>,
    attribute_groups: FxHashMap<&'a str, &'a str>,
    type_texts: FxHashMap<&'a str, &'a str>,
    node_texts: FxHashMap<u32, &'a str>,
    types: RefCell<FxHashMap<&'a str, Type>>,
    nodes: RefCell<FxHashMap<u32, Rc<Node<'a>>>>,
}

impl<'a> Module<'a> {
    pub fn index(text: &'a str) -> Result<Module<'a>> {
        let mut module = Module::default();
        let mut layout = "";
        let mut lines = text.lines().map(str::trim);
        while let Some(line) = lines.next() {
            let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
            match first {
                "" | "source_filename" | "uselistorder" => {}
                _ if first.starts_with([';', '$', '^']) => {}
                "target" => layout = rest.strip_prefix("datalayout = \"").unwrap_or(layout),
                "module" => module.assembly.push(text_of(rest.trim_start_matches("asm "))),
                "attributes" => module.attribute_groups.extend(rest.split_once(" = ")),
                "declare" => module.add_global(line, Vec::new())?,
                "define" => {
                    module.add_global(line, lines.by_ref().take_while(|&it| it != "}").collect())?
                }
                _ if first.starts_with('@') => module.add_global(line, Vec::new())?,
                _ if let Some(number) = first.strip_prefix('!') => {
                    let text = rest.trim_start_matches("= ");
                    module.node_texts.extend(number.parse().ok().map(|number| (number, text)));
                }
                _ if let Some((name, body)) = line.split_once(" = type ") => {
                    module.type_texts.insert(name.trim_start_matches('%').trim_matches('"'), body);
                }
                _ => return Err(format!("this is not LLVM IR: `{}`", parser::shortened(line))),
            }
        }
        if !(layout.starts_with("E-") && layout.contains("-p:32:32")) {
            return Err("the LLVM IR must be for 32-bit big-endian PowerPC".into());
        }
        Ok(module)
    }

    fn add_global(&mut self, line: &'a str, body: Vec<&'a str>) -> Result<()> {
        let name = tokens::Tokens::new(line).find_map(|token| match token {
            tokens::Token::Global(name) => Some(name),
            _ => None,
        });
        let name = name.ok_or_else(|| format!("`{}` has no name", parser::shortened(line)))?;
        let is_optional =
            |token| matches!(token, tokens::Token::Word(word) if OPTIONAL.contains(&word));
        if !tokens::Tokens::new(line).take(3).any(is_optional) {
            self.exports.push(name);
        }
        self.globals.insert(name, (line, body));
        Ok(())
    }

    /// The names of the globals that start like this, in order.
    pub fn names_like(&self, start: &str) -> Vec<&'a str> {
        let mut names: Vec<_> =
            self.globals.keys().copied().filter(|it| it.starts_with(start)).collect();
        names.sort_unstable();
        names
    }

    pub fn has_global(&self, name: &str) -> bool {
        self.globals.contains_key(name)
    }
}

/// What a string or a name says.
pub fn text_of(escaped: &str) -> String {
    String::from_utf8_lossy(&unescape(escaped.trim_matches('"'))).into_owned()
}
