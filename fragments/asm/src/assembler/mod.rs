//! The assembler, for GNU syntax.
//!
//! Every instruction is one word, so a label's offset is known when the label is met and one pass
//! is enough. An operand that names something later waits as a [`Fixup`] until the end, when it
//! becomes a number or a relocation. Only a size that names something later takes more: see [`guess`].

mod alternate;
mod conditional;
mod cursor;
mod data;
mod directive;
mod expression;
mod fixup;
mod generated;
mod guess;
mod instruction;
mod macros;
mod reader;
mod section;
mod statement;
mod symbol;
mod value;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, Diagnostics, Loader, SourceFile, SourceMap, Span};

use self::conditional::Conditional;
use self::cursor::Cursor;
use self::fixup::Fixup;
use self::guess::Guesses;
use self::macros::Macro;
use self::reader::Reader;
use self::section::Sections;
use self::statement::Statement;
use self::symbol::SymbolTable;
use crate::item::Item;
use crate::object::Object;
use crate::place::point_at;

type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

/// What to assemble.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// The file itself, with these symbols defined first.
    Plain(&'a [(String, String)]),
    /// What a C preprocessor made of the file, with its line markers, and such symbols.
    Preprocessed(&'a str, &'a [(String, String)]),
    /// What a compiler made of the file.
    Compiled(&'a [Item]),
}

/// Assembles one file. `None` means that there are errors in `diagnostics`.
pub fn assemble(
    source: &SourceFile,
    input: Input,
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Option<Object> {
    let mut guesses = Guesses::default();
    let (object, found) = loop {
        match pass(source, input, loader, guesses) {
            ControlFlow::Continue(better) => guesses = better,
            ControlFlow::Break(result) => break result,
        }
    };
    let failed = found.has_errors();
    diagnostics.append(found);
    (!failed).then_some(object)
}

type Outcome = ControlFlow<(Object, Diagnostics), Guesses>;

fn pass(source: &SourceFile, input: Input, loader: &mut Loader, guesses: Guesses) -> Outcome {
    let compiled = matches!(input, Input::Compiled(_));
    let mut assembler = Assembler {
        source,
        compiled,
        loader,
        diagnostics: Diagnostics::new(),
        map: SourceMap::new(),
        reader: Reader::default(),
        conditionals: Vec::new(),
        macros: FxHashMap::default(),
        macro_calls: 0,
        alternate_macros: false,
        symbols: SymbolTable::default(),
        formulas: FxHashMap::default(),
        sections: Sections::new(!compiled && !source.is_system()),
        fixups: Vec::new(),
        guesses,
        files: FxHashMap::default(),
        idents: BTreeSet::new(),
    };
    match input {
        Input::Plain(definitions) => assembler.read_plain(definitions),
        Input::Preprocessed(text, definitions) => assembler.read_preprocessed(text, definitions),
        Input::Compiled(items) => assembler.take_items(items),
    }
    assembler.finish()
}

struct Assembler<'a> {
    source: &'a SourceFile,
    compiled: bool,
    loader: &'a mut Loader,
    diagnostics: Diagnostics,
    map: SourceMap,
    reader: Reader,
    conditionals: Vec<Conditional>,
    /// By lower-case name.
    macros: FxHashMap<String, Rc<Macro>>,
    macro_calls: usize,
    /// Whether `.altmacro` is in force.
    alternate_macros: bool,
    symbols: SymbolTable,
    /// The text of each symbol that `.eqv` has defined.
    formulas: FxHashMap<String, Rc<str>>,
    sections: Sections,
    fixups: Vec<Fixup>,
    guesses: Guesses,
    /// The numbered `.file` names.
    files: FxHashMap<i64, Arc<str>>,
    idents: BTreeSet<String>,
}

impl Assembler<'_> {
    fn run(&mut self) {
        while !self.diagnostics.is_full()
            && let Some(statement) = self.reader.next()
        {
            if let Err(error) = self.statement(&statement) {
                self.report(error, self.sections.stated_line().flatten());
            }
        }
    }

    /// statement = label | name ("=" | "==") expression | directive | macro call | instruction
    fn statement(&mut self, statement: &Statement) -> Result {
        let cursor = &mut statement.cursor();
        let span = statement.span;
        if let Some(label) = statement.label() {
            return if self.is_skipping() { Ok(()) } else { self.label(label, span) };
        }
        let (word, word_span) = match cursor.name() {
            Err(_) if self.is_skipping() => return Ok(()),
            Err(_) => return Err(cursor.expected("an instruction, a directive or a label")),
            Ok(found) => found,
        };
        let mut lower = cursor::lowercase(word);
        if self.is_undotted_directive(&lower, cursor) {
            lower = format!(".{lower}").into();
        }
        let lower = &*lower;
        if let Some(result) = self.conditional(lower, word_span, cursor) {
            return result;
        }
        if self.is_skipping() {
            return Ok(());
        }
        if cursor.eat("==") {
            self.define_formula(word, word_span, cursor)?;
        } else if cursor.eat("=") {
            self.assign(word, word_span, cursor, true)?;
        } else if let Some(called) = self.macros.get(lower).cloned() {
            self.call_macro(&called, span, cursor)?;
        } else if lower.starts_with('.') {
            self.directive(lower, word_span, cursor)?;
        } else {
            self.instruction(lower, word_span, cursor)?;
        }
        cursor.expect_end()
    }

    /// On the SPU, GNU as lets a directive go without its dot, as in `global main`.
    fn is_undotted_directive(&self, word: &str, cursor: &Cursor) -> bool {
        !word.starts_with('.')
            && !instruction::is_mnemonic(word)
            && !self.macros.contains_key(word)
            && cursor.peek() != Some('=')
            && directive::is_directive(&format!(".{word}"))
    }

    /// The line that code from this place is credited to.
    fn line(&self, span: Span) -> Option<SourceLine> {
        self.sections.stated_line().unwrap_or_else(|| self.own_line(span))
    }

    fn own_line(&self, span: Span) -> Option<SourceLine> {
        let (file, line) = self.map.user_line(span).filter(|_| !self.compiled)?;
        Some(SourceLine { file: file.clone(), line })
    }

    /// The user never sees a compiler's output, so an error in it, which mostly comes from inline
    /// assembly, moves to the source `line`.
    fn report(&mut self, mut diagnostic: Diagnostic, line: Option<SourceLine>) {
        if let Some(span) = diagnostic.span().filter(|_| self.compiled) {
            let place = point_at(&mut self.map, self.loader, self.source, line.as_ref(), "asm");
            diagnostic = Diagnostic::error(place, diagnostic.message());
            if span != Span::default() {
                diagnostic = diagnostic.note_at(span, "in this line of the generated assembly");
            }
        }
        self.diagnostics.push(&self.map, diagnostic);
    }

    fn warn(&mut self, warning: Diagnostic) {
        if !self.compiled {
            self.diagnostics.push(&self.map, warning);
        }
    }

    fn finish(mut self) -> Outcome {
        // After a limit was hit, the rest would only be complaints about what was never read.
        if !self.reader.was_abandoned() {
            if let Some(open) = self.conditionals.pop() {
                self.report(Diagnostic::error(open.span, "this conditional has no `.endif`"), None);
            }
            for error in self.symbols.settle() {
                self.report(error, None);
            }
            match self.better_guesses() {
                Ok(Some(better)) => return ControlFlow::Continue(better),
                Ok(None) => self.resolve_fixups(),
                Err(error) => self.report(error, None),
            }
        }
        let object = Object {
            source: self.source.clone(),
            sections: self.sections.finish(),
            symbols: self.symbols.finish(),
            declarations: None,
            idents: self.idents,
            checks: Default::default(),
            checksums: Vec::new(),
        };
        ControlFlow::Break((object, self.diagnostics))
    }

    /// Parses an expression whose value must be known now.
    fn constant(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let expression = self.expression(cursor)?;
        self.symbols.evaluate_now(&expression)?.constant(expression.span)
    }

    /// Parses a constant that must lie in a range.
    fn constant_in(&mut self, cursor: &mut Cursor, what: &str, low: i64, high: i64) -> Result<i64> {
        let start = cursor.position();
        let value = self.constant(cursor)?;
        value::check_range(value, what, low..=high, cursor.span_from(start))
    }
}
