//! The table of directives, and those about symbols and source lines.

use std::rc::Rc;

use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, Span};

use super::conditional::CONDITIONALS;
use super::cursor::{Cursor, is_name_char};
use super::data::LARGEST;
use super::expression::Expression;
use super::symbol::Meaning;
use super::value::Value;
use super::{Assembler, Result};
use crate::object::Binding;

type Handler = fn(&mut Assembler, Span, &mut Cursor) -> Result;

/// The directives that emit something. They are skipped in a section that is not loaded.
const EMITTING: &[(&[&str], Handler)] = &[
    (&[".long", ".word", ".int", ".4byte", ".dc.l", ".dc.a"], |a, _, c| a.integers(4, c)),
    (&[".byte", ".dc.b"], |a, _, c| a.integers(1, c)),
    (&[".short", ".hword", ".half", ".2byte", ".dc", ".dc.w"], |a, _, c| a.integers(2, c)),
    (&[".quad", ".8byte"], |a, _, c| a.integers(8, c)),
    (&[".octa"], |a, s, c| a.quadwords(s, c)),
    (&[".float", ".single", ".ffloat", ".dc.s"], |a, _, c| a.floats(false, c)),
    (&[".double", ".dfloat", ".dc.d"], |a, _, c| a.floats(true, c)),
    (&[".ascii"], |a, s, c| a.strings(false, 1, s, c)),
    (&[".asciz", ".string", ".string8"], |a, s, c| a.strings(true, 1, s, c)),
    (&[".string16"], |a, s, c| a.strings(true, 2, s, c)),
    (&[".string32"], |a, s, c| a.strings(true, 4, s, c)),
    (&[".string64"], |a, s, c| a.strings(true, 8, s, c)),
    (&[".ds.b", ".dcb.b"], |a, s, c| a.block(1, s, c)),
    (&[".ds", ".ds.w", ".dcb", ".dcb.w"], |a, s, c| a.block(2, s, c)),
    (&[".ds.l", ".ds.s", ".dcb.l"], |a, s, c| a.block(4, s, c)),
    (&[".ds.d"], |a, s, c| a.block(8, s, c)),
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
    (&[".uleb128"], |a, s, c| a.leb128(false, s, c)),
    (&[".sleb128"], |a, s, c| a.leb128(true, s, c)),
    (&[".reloc"], |_, s, c| explicit_relocation(s, c)),
];

const OTHERS: &[(&[&str], Handler)] = &[
    (&[".loc"], |a, _, c| a.location(c)),
    (&[".file"], |a, _, c| a.file(c)),
    (&[".set", ".equ", ".def"], |a, _, c| a.set(c, true)),
    (&[".equiv"], |a, _, c| a.set(c, false)),
    (&[".eqv"], |a, _, c| a.formula(c)),
    (&[".global", ".globl", ".xdef"], |a, _, c| a.bind(Binding::Global, c)),
    (&[".weakref"], |a, _, c| a.weak_reference(c)),
    (&[".weak"], |a, _, c| a.bind(Binding::Weak, c)),
    (&[".local"], |a, _, c| a.bind(Binding::Local, c)),
    (&[".comm", ".common"], |a, _, c| a.common(false, c)),
    (&[".lcomm"], |a, _, c| a.common(true, c)),
    (&[".size"], |a, _, c| a.size(c)),
    (&[".text"], |a, _, c| a.standard_section(".text", c)),
    (&[".rodata"], |a, _, c| a.standard_section(".rodata", c)),
    (&[".data"], |a, _, c| a.standard_section(".data", c)),
    // With a name and a size, as GNU as has it on the SPU, `.bss` is `.lcomm`.
    (&[".bss"], |a, _, c| {
        if c.rest().contains(',') { a.common(true, c) } else { a.standard_section(".bss", c) }
    }),
    (&[".section", ".sect"], |a, _, c| a.section(c)),
    (&[".subsection"], |a, _, c| a.subsection(c)),
    (&[".struct", ".offset"], |a, _, c| a.absolute_section(c)),
    (&[".pushsection"], |a, _, c| a.push_section(c)),
    (&[".popsection"], |a, s, _| a.pop_section(s)),
    (&[".previous"], |a, _, _| a.previous_section()),
    (&[".include"], |a, _, c| a.include(c)),
    (&[".macro"], |a, s, c| a.define_macro(s, c)),
    (&[".purgem"], |a, _, c| a.purge_macro(c)),
    (&[".exitm", ".mexit"], |a, s, _| a.exit_macro(s)),
    (&[".rept", ".rep"], |a, s, c| a.repeat(s, c)),
    (&[".irp", ".irep"], |a, s, c| a.iterate(s, c, false)),
    (&[".irpc", ".irepc"], |a, s, c| a.iterate(s, c, true)),
    (&[".endm"], |_, s, _| Err(Diagnostic::error(s, "`.endm` without `.macro`"))),
    (&[".endr"], |_, s, _| Err(Diagnostic::error(s, "`.endr` without `.rept` or `.irp`"))),
    (&[".error", ".err", ".abort"], |_, s, c| Err(Diagnostic::error(s, message(c)?))),
    (&[".fail"], |a, s, c| a.fail(s, c)),
    (&[".warning", ".print"], |a, s, c| message(c).map(|it| a.warn(Diagnostic::warning(s, it)))),
    (&[".ident"], |a, _, c| a.identify(c)),
    (&[".end"], |a, _, _| a.end()),
    (&[".altmacro"], |a, _, _| a.use_alternate_macros(true)),
    (&[".noaltmacro"], |a, _, _| a.use_alternate_macros(false)),
    // What a linker of shared libraries or of overlays would want to know.
    (&[".type", ".extern", ".xref", ".hidden", ".protected", ".internal", ".symver"], ignore),
    (&[".brinfo", ".gnu_attribute", ".version", ".vtable_entry", ".vtable_inherit"], ignore),
    // Listings, and other forms of debugging data.
    (&[".list", ".nolist", ".title", ".sbttl", ".eject", ".psize"], ignore),
    (&[".func", ".endfunc", ".stabs", ".stabn", ".stabd", ".line", ".loc_mark_labels"], ignore),
];

pub(super) fn is_directive(name: &str) -> bool {
    CONDITIONALS.contains(&name) || find(OTHERS, name).or(find(EMITTING, name)).is_some()
}

fn find(table: &[(&[&str], Handler)], name: &str) -> Option<Handler> {
    table.iter().find(|(names, _)| names.contains(&name)).map(|&(_, handler)| handler)
}

fn ignore(_: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result {
    cursor.take_rest();
    Ok(())
}

/// `.reloc place, type, symbol`. The one that GCC writes marks the addition of a load offset, which
/// is right as it stands.
fn explicit_relocation(span: Span, cursor: &mut Cursor) -> Result {
    match cursor.take_rest().split(',').nth(1).unwrap_or_default().trim() {
        kind if kind.ends_with("SPU_ADD_PIC") || kind.ends_with("_NONE") => Ok(()),
        kind => Err(Diagnostic::error(span, format!("`.reloc` of `{kind}` is not supported"))),
    }
}

fn message(cursor: &mut Cursor) -> Result<String> {
    if cursor.at_end() { Ok("the source asks for this".to_owned()) } else { cursor.text_string() }
}

impl Assembler<'_> {
    pub(super) fn directive(&mut self, name: &str, span: Span, cursor: &mut Cursor) -> Result {
        if let Some(handler) = find(OTHERS, name) {
            handler(self, span, cursor)
        } else if let Some(handler) = find(EMITTING, name) {
            (if self.sections.is_loaded() { handler } else { ignore })(self, span, cursor)
        } else if name.starts_with(".cfi_") {
            ignore(self, span, cursor)
        } else {
            let known = EMITTING.iter().chain(OTHERS).flat_map(|(names, _)| names.iter().copied());
            Err(Diagnostic::error(span, format!("unknown directive `{name}`"))
                .suggest(name, known.chain(CONDITIONALS.iter().copied())))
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
        self.define_formula(name, span, cursor)
    }

    pub(super) fn define_formula(&mut self, name: &str, span: Span, cursor: &mut Cursor) -> Result {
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

    /// `.weakref alias, target`
    fn weak_reference(&mut self, cursor: &mut Cursor) -> Result {
        let (alias, span) = cursor.name()?;
        cursor.expect(",")?;
        let (target, target_span) = cursor.name()?;
        self.symbols.entry(target, target_span).is_weak_if_undefined = true;
        let terms = vec![self.symbols.refer(target, target_span)];
        self.define_as(alias, span, Expression { terms, span }, true)
    }

    /// `.fail number`, which from 500 up only warns.
    fn fail(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        let number = self.constant(cursor)?;
        let message = format!("`.fail {number}` was reached");
        if number < 500 {
            return Err(Diagnostic::error(span, message));
        }
        self.warn(Diagnostic::warning(span, message));
        Ok(())
    }

    /// `.comm name, size [, alignment]`, or `.lcomm` if `local`.
    fn common(&mut self, local: bool, cursor: &mut Cursor) -> Result {
        let (name, span) = cursor.name()?;
        cursor.expect(",")?;
        let size = self.constant_in(cursor, "the size", 0, LARGEST)? as u32;
        let natural = size.next_power_of_two().min(16);
        let alignment = if cursor.eat(",") { self.alignment_in_bytes(cursor)? } else { natural };
        self.define_common(name, size, alignment, local, span)
    }

    pub(super) fn define_common(
        &mut self,
        name: &str,
        size: u32,
        alignment: u32,
        local: bool,
        span: Span,
    ) -> Result {
        let entry = self.symbols.entry(name, span);
        if entry.binding == Some(Binding::Common) && entry.size == size {
            return Ok(());
        }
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

    fn use_alternate_macros(&mut self, is_on: bool) -> Result {
        self.alternate_macros = is_on;
        Ok(())
    }

    fn end(&mut self) -> Result {
        self.conditionals.clear();
        self.reader.end();
        Ok(())
    }
}
