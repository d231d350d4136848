//! The table of directives, and those about symbols and source lines.

use std::rc::Rc;

use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, Span};

use super::cursor::{Cursor, is_name_char};
use super::expression::Expression;
use super::symbol::Meaning;
use super::value::Value;
use super::{Assembler, Result};
use crate::object::Binding;

type Handler = fn(&mut Assembler, Span, &mut Cursor) -> Result;

/// The directives that emit something. They are skipped in a section that is not loaded.
const EMITTING: &[(&[&str], Handler)] = &[
    (&[".long", ".word", ".int", ".4byte"], |a, _, c| a.integers(4, c)),
    (&[".byte"], |a, _, c| a.integers(1, c)),
    (&[".short", ".hword", ".half", ".2byte"], |a, _, c| a.integers(2, c)),
    (&[".quad", ".8byte"], |a, _, c| a.integers(8, c)),
    (&[".octa"], |a, s, c| a.quadwords(s, c)),
    (&[".float", ".single"], |a, _, c| a.floats(false, c)),
    (&[".double"], |a, _, c| a.floats(true, c)),
    (&[".ascii"], |a, s, c| a.strings(false, s, c)),
    (&[".asciz", ".string"], |a, s, c| a.strings(true, s, c)),
    (&[".space", ".skip", ".zero"], |a, s, c| a.space(s, c)),
    (&[".fill"], |a, s, c| a.fill(s, c)),
    (&[".incbin"], |a, _, c| a.include_bytes(c)),
    (&[".align", ".p2align"], |a, s, c| a.align(false, 1, s, c)),
    (&[".p2alignw"], |a, s, c| a.align(false, 2, s, c)),
    (&[".p2alignl"], |a, s, c| a.align(false, 4, s, c)),
    (&[".balign"], |a, s, c| a.align(true, 1, s, c)),
    (&[".balignw"], |a, s, c| a.align(true, 2, s, c)),
    (&[".balignl"], |a, s, c| a.align(true, 4, s, c)),
    (&[".org"], |a, _, c| a.origin(c)),
    (&[".uleb128", ".sleb128"], |_, s, _| {
        Err(unsupported(s, "LEB128 outside a debugging section"))
    }),
];

const OTHERS: &[(&[&str], Handler)] = &[
    (&[".loc"], |a, _, c| a.location(c)),
    (&[".file"], |a, _, c| a.file(c)),
    (&[".set", ".equ"], |a, _, c| a.set(c, true)),
    (&[".equiv"], |a, _, c| a.set(c, false)),
    (&[".eqv"], |a, _, c| a.formula(c)),
    (&[".global", ".globl"], |a, _, c| a.bind(Binding::Global, c)),
    (&[".weak"], |a, _, c| a.bind(Binding::Weak, c)),
    (&[".local"], |a, _, c| a.bind(Binding::Local, c)),
    (&[".comm"], |a, _, c| a.common(false, c)),
    (&[".lcomm"], |a, _, c| a.common(true, c)),
    (&[".size"], |a, _, c| a.size(c)),
    (&[".text"], |a, _, c| a.standard_section(".text", c)),
    (&[".rodata"], |a, _, c| a.standard_section(".rodata", c)),
    (&[".data"], |a, _, c| a.standard_section(".data", c)),
    (&[".bss"], |a, _, c| a.standard_section(".bss", c)),
    (&[".section"], |a, s, c| a.section(s, c)),
    (&[".pushsection"], |a, s, c| a.push_section(s, c)),
    (&[".popsection"], |a, s, _| a.pop_section(s)),
    (&[".previous"], |a, _, _| a.previous_section()),
    (&[".include"], |a, _, c| a.include(c)),
    (&[".macro"], |a, s, c| a.define_macro(s, c)),
    (&[".purgem"], |a, _, c| a.purge_macro(c)),
    (&[".exitm"], |a, s, _| a.exit_macro(s)),
    (&[".rept"], |a, s, c| a.repeat(s, c)),
    (&[".irp"], |a, s, c| a.iterate(s, c, false)),
    (&[".irpc"], |a, s, c| a.iterate(s, c, true)),
    (&[".endm"], |_, s, _| Err(Diagnostic::error(s, "`.endm` without `.macro`"))),
    (&[".endr"], |_, s, _| Err(Diagnostic::error(s, "`.endr` without `.rept` or `.irp`"))),
    (&[".error", ".err"], |_, s, c| Err(Diagnostic::error(s, message(c)?))),
    (&[".warning", ".print"], |a, s, c| message(c).map(|it| a.warn(Diagnostic::warning(s, it)))),
    (&[".ident"], |a, _, c| a.identify(c)),
    (&[".end"], |a, _, _| a.end()),
    (&[".altmacro"], |_, s, _| Err(unsupported(s, "the alternate macro syntax"))),
    (&[".type", ".extern", ".hidden", ".protected", ".internal"], ignore),
    (&[".func", ".endfunc", ".list", ".nolist", ".title", ".brinfo", ".noaltmacro"], ignore),
];

fn ignore(_: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result {
    cursor.take_rest();
    Ok(())
}

fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("{what} is not supported"))
}

fn message(cursor: &mut Cursor) -> Result<String> {
    if cursor.at_end() { Ok("the source asks for this".to_owned()) } else { cursor.text_string() }
}

impl Assembler<'_> {
    pub(super) fn directive(&mut self, name: &str, span: Span, cursor: &mut Cursor) -> Result {
        let find = |table: &[(&[&str], Handler)]| {
            table.iter().find(|(names, _)| names.contains(&name)).map(|&(_, handler)| handler)
        };
        if let Some(handler) = find(OTHERS) {
            handler(self, span, cursor)
        } else if let Some(handler) = find(EMITTING) {
            (if self.sections.is_loaded() { handler } else { ignore })(self, span, cursor)
        } else if name.starts_with(".cfi_") {
            ignore(self, span, cursor)
        } else {
            let known = EMITTING.iter().chain(OTHERS).flat_map(|(names, _)| names.iter().copied());
            Err(Diagnostic::error(span, format!("unknown directive `{name}`"))
                .suggest(name, known.chain([".else", ".elseif", ".endif"])))
        }
    }

    pub(super) fn label(&mut self, name: &str, span: Span) -> Result {
        let here = Meaning::Known(self.sections.here());
        if let Ok(number) = name.parse() {
            let name = self.symbols.next_numeric_label(number);
            return self.symbols.define(&name, here, false, span, None);
        }
        if !name.chars().all(is_name_char) || name.chars().next().is_none_or(char::is_numeric) {
            return Err(Diagnostic::error(span, format!("`{name}` cannot be a label")));
        }
        self.symbols.define(name, here, false, span, self.own_line(span))
    }

    /// `.ident "text", ...`
    fn identify(&mut self, cursor: &mut Cursor) -> Result {
        loop {
            self.idents.insert(cursor.text_string()?);
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// `.set name, expression`
    fn set(&mut self, cursor: &mut Cursor, variable: bool) -> Result {
        let (name, span) = cursor.name()?;
        cursor.expect(",")?;
        self.assign(name, span, cursor, variable)
    }

    /// `.eqv name, expression`, whose expression is read again wherever the name is used later.
    fn formula(&mut self, cursor: &mut Cursor) -> Result {
        let (name, span) = cursor.name()?;
        cursor.expect(",")?;
        let text = cursor.rest();
        self.assign(name, span, cursor, false)?;
        self.formulas.insert(name.to_owned(), text.into());
        Ok(())
    }

    pub(super) fn assign(
        &mut self,
        name: &str,
        span: Span,
        cursor: &mut Cursor,
        variable: bool,
    ) -> Result {
        if name == "." {
            return self.origin(cursor);
        }
        let expression = self.expression(cursor)?;
        self.define_as(name, span, expression, variable)
    }

    pub(super) fn define_as(
        &mut self,
        name: &str,
        span: Span,
        expression: Expression,
        variable: bool,
    ) -> Result {
        let meaning = match self.symbols.evaluate(&expression)? {
            Some(value) => Meaning::Known(self.symbols.locate(value)),
            None => Meaning::Pending(Rc::new(expression)),
        };
        self.symbols.define(name, meaning, variable, span, self.own_line(span))
    }

    /// Defines those of the build's definitions that are integers. The rest are meant for C.
    pub(super) fn predefine(&mut self, definitions: &[(String, String)]) {
        for (name, text) in definitions {
            let cursor = &mut Cursor::new(text, Span::default(), false);
            if let Some(number) = self.constant(cursor).ok().filter(|_| cursor.at_end()) {
                let meaning = Meaning::Known(Value::number(number));
                let defined = self.symbols.define(name, meaning, true, Span::default(), None);
                debug_assert!(defined.is_ok(), "so far there are only variables");
            }
        }
    }

    /// `.global name, ...`, and likewise `.weak` and `.local`.
    fn bind(&mut self, binding: Binding, cursor: &mut Cursor) -> Result {
        self.each(cursor, |this, cursor| {
            let (name, span) = cursor.name()?;
            this.symbols.bind(name, binding, span);
            Ok(())
        })
    }

    /// `.comm name, size [, alignment]`, or `.lcomm` if `local`.
    fn common(&mut self, local: bool, cursor: &mut Cursor) -> Result {
        let (name, span) = cursor.name()?;
        cursor.expect(",")?;
        let size = self.constant_in(cursor, "the size", 0, i32::MAX.into())? as u32;
        let alignment = if cursor.eat(",") { self.alignment_in_bytes(cursor)? } else { 1 };
        let entry = self.symbols.entry(name, span);
        let local = local || entry.binding == Some(Binding::Local);
        entry.size = size;
        if !local {
            entry.binding = Some(Binding::Common);
        }
        let address = self.sections.add_common(name, size, alignment, local);
        self.symbols.define(name, Meaning::Known(address), false, span, self.own_line(span))
    }

    /// `.size name, expression`
    fn size(&mut self, cursor: &mut Cursor) -> Result {
        let (name, span) = cursor.name()?;
        cursor.expect(",")?;
        let expression = self.expression(cursor)?;
        self.set_size(name, span, &expression)
    }

    /// A size is only a hint, so one that is not known yet is dropped.
    pub(super) fn set_size(&mut self, name: &str, span: Span, expression: &Expression) -> Result {
        if let Some(size) = self.symbols.evaluate(expression)? {
            self.symbols.entry(name, span).size = size.constant(span)?.try_into().unwrap_or(0);
        }
        Ok(())
    }

    /// `.file [number] ["directory"] "name" ...`
    fn file(&mut self, cursor: &mut Cursor) -> Result {
        if cursor.peek() != Some('"') {
            let number = self.constant(cursor)?;
            let mut name = cursor.text_string()?;
            if cursor.peek() == Some('"') {
                name = cursor.text_string()?;
            }
            self.files.insert(number, name.into());
        }
        cursor.take_rest();
        Ok(())
    }

    /// `.loc file line ...`. Line 0 is no line.
    fn location(&mut self, cursor: &mut Cursor) -> Result {
        let start = cursor.position();
        let number = self.constant(cursor)?;
        let span = cursor.span_from(start);
        let line = self.constant_in(cursor, "the line", 0, i32::MAX.into())? as u32;
        cursor.take_rest();
        self.state_line(number, line, span)
    }

    pub(super) fn state_line(&mut self, number: i64, line: u32, span: Span) -> Result {
        let file = self.files.get(&number).cloned();
        if file.is_none() && line > 0 {
            return Err(Diagnostic::error(span, format!("there is no `.file {number}`")));
        }
        self.sections.state_line(file.filter(|_| line > 0).map(|file| SourceLine { file, line }));
        Ok(())
    }

    fn end(&mut self) -> Result {
        self.conditionals.clear();
        self.reader.end();
        Ok(())
    }
}
