//! Takes a code generator's items. Each calls what its text would reach after parsing.

use spu_isa::{Instruction, Operand};
use spu_source::{SourceFile, Span};

use super::cursor::is_name_char;
use super::data::LARGEST_POWER;
use super::expression::{Expression, Term};
use super::fixup::{Field, Part};
use super::macros::REPETITIONS;
use super::statement::{Statement, split};
use super::value::{Operator, Value, check_range};
use super::{Assembler, Result};
use crate::item::{Address, Item, section_flags, spelling};
use crate::object::Binding;

impl Assembler<'_> {
    pub(super) fn take_items(&mut self, items: &[Item]) {
        // An item has no text, so it takes the default span, which must lie in some file.
        self.map.add(self.source.clone());
        let mut items = items.iter();
        while !self.diagnostics.is_full()
            && !self.reader.has_ended()
            && let Some(item) = items.next()
        {
            let result = if self.needs_parsing(item) {
                self.read_as_text(item, &mut items)
            } else if self.is_skipping() {
                Ok(())
            } else {
                self.item(item)
            };
            if let Err(error) = result {
                self.report(error, self.sections.stated_line().flatten());
            }
        }
    }

    /// Whether the user's own assembly has a say in what an item means. That is so for inline
    /// assembly, for an instruction that it has made a macro of, and for a name that the parser would not
    /// take for a plain symbol: `$3`, `1f`, or one that `.eqv` has defined.
    fn needs_parsing(&self, item: &Item) -> bool {
        let is_odd = |name: &str| {
            !name.chars().all(is_name_char)
                || !name.starts_with(|c: char| !c.is_ascii_digit() && c != '$')
                || name == "."
                || self.formulas.contains_key(name)
        };
        match item {
            Item::Text(_) => true,
            Item::Instruction { instruction, address, .. } => {
                self.macros.contains_key(spelling(instruction, address.is_some()).0)
                    || address.as_ref().is_some_and(|address| is_odd(&address.symbol))
            }
            Item::Pointer(address) => is_odd(&address.symbol),
            Item::Alias { name, target } => is_odd(name) || is_odd(target),
            Item::Section { name, .. }
            | Item::Global(name)
            | Item::Weak(name)
            | Item::Label(name)
            | Item::Common { name, .. }
            | Item::Size { name, .. } => is_odd(name),
            _ => false,
        }
    }

    /// Assembles an item's text. If that opens a `.macro` or a repetition, the body is text too, up
    /// to the item that closes it.
    fn read_as_text(&mut self, first: &Item, rest: &mut std::slice::Iter<'_, Item>) -> Result {
        let mut statements = self.statements_of_item(first)?;
        let mut open_blocks = blocks_opened(&statements);
        while open_blocks > 0
            && let Some(item) = rest.next()
        {
            let more = self.statements_of_item(item)?;
            open_blocks += blocks_opened(&more);
            statements.extend(more);
        }
        self.reader.start(statements);
        self.run();
        Ok(())
    }

    fn statements_of_item(&mut self, item: &Item) -> Result<Vec<Statement>> {
        let text = item.to_string();
        let file = SourceFile::new(&format!("{} (assembly)", self.source.name()), &text);
        split(file.text(), self.map.add(file.clone()))
    }

    fn item(&mut self, item: &Item) -> Result {
        match item {
            Item::File { number, name } => {
                self.files.insert((*number).into(), name.as_str().into());
                Ok(())
            }
            Item::Line { file, line } => self.state_line((*file).into(), *line, Span::default()),
            Item::Section { name, kind, retained } => {
                self.enter_section(name, &section_flags(*kind, *retained), false);
                Ok(())
            }
            Item::Common { name, size, alignment } => {
                self.define_common(name, *size, *alignment, false, Span::default())
            }
            Item::Global(name) => {
                self.symbols.bind(name, Binding::Global, Span::default());
                Ok(())
            }
            Item::Weak(name) => {
                self.symbols.bind(name, Binding::Weak, Span::default());
                Ok(())
            }
            Item::Type { .. } => Ok(()),
            Item::Label(name) => self.label(name, Span::default()),
            Item::Alias { name, target } => {
                let target = self.address(target, 0);
                self.define_as(name, Span::default(), target, true)
            }
            Item::Size { name, bytes } => {
                let terms = match bytes {
                    Some(bytes) => vec![Term::Value(Value::number((*bytes).into()))],
                    None => vec![
                        Term::Value(self.sections.here()),
                        self.symbols.refer(name, Span::default()),
                        Term::Operator(Operator::Subtract),
                    ],
                };
                self.set_size(name, Span::default(), &Expression { terms, span: Span::default() })
            }
            Item::Instruction { instruction, address, hinted } => {
                self.generated_instruction(instruction, address.as_ref(), hinted.as_deref())
            }
            Item::Text(_) => unreachable!("inline assembly needs parsing"),
            // Like the directives that emit something, the rest are skipped in such a section.
            _ if !self.sections.is_loaded() => Ok(()),
            Item::Align(power) => {
                let power = check_range(
                    (*power).into(),
                    "the power of two",
                    0..=LARGEST_POWER,
                    Span::default(),
                )?;
                self.pad_to(1 << power, Span::default())
            }
            Item::Bytes(bytes) => self.emit(bytes, 1, Span::default()),
            Item::Zeros(count) => self.emit(&[0], (*count).into(), Span::default()),
            Item::Quadword(bits) => self.emit(&bits.to_be_bytes(), 1, Span::default()),
            Item::Pointer(Address { symbol, offset }) => {
                let address = self.address(symbol, *offset);
                self.integer(4, address)
            }
        }
    }

    fn generated_instruction(
        &mut self,
        instruction: &Instruction,
        address: Option<&Address>,
        hinted: Option<&str>,
    ) -> Result {
        let (section, offset) = self.place_for_instruction(Span::default())?;
        let blank = Instruction { imm: 0, hinted: 0, features: 0, ..*instruction };
        self.emit(&blank.encode().to_be_bytes(), 1, Span::default())?;
        for &operand in instruction.opcode.operands() {
            let field = Field::Operand(instruction.opcode, operand, Part::Whole);
            let value = match (operand, address, hinted) {
                (Operand::Rt | Operand::Ra | Operand::Rb | Operand::Rc, ..) => continue,
                (Operand::HintedBranch, _, None) => continue,
                (Operand::HintedBranch, _, Some(label)) => self.address(label, 0),
                (_, Some(address), _) => self.address(&address.symbol, address.offset),
                (_, None, _) => {
                    self.write(section, offset, field, instruction.imm.into(), Span::default())?;
                    continue;
                }
            };
            self.fill_in((section, offset), field, value)?;
        }
        Ok(())
    }

    /// `symbol + offset`
    fn address(&mut self, symbol: &str, offset: i32) -> Expression {
        let mut terms = vec![self.symbols.refer(symbol, Span::default())];
        if offset != 0 {
            terms.push(Term::Value(Value::number(offset.into())));
            terms.push(Term::Operator(Operator::Add));
        }
        Expression { terms, span: Span::default() }
    }
}

/// How many more bodies of macros and repetitions the statements open than they close.
fn blocks_opened(statements: &[Statement]) -> isize {
    let count = |directives: &[&str]| {
        let found = statements.iter().filter(|statement| statement.is_one_of(directives));
        found.count() as isize
    };
    count(&[".macro"]) + count(REPETITIONS) - count(&[".endm", ".endr"])
}
