//! The sections being filled, and the directives that choose among them.

use rustc_hash::FxHashMap;
use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, Span};

use super::cursor::Cursor;
use super::data::LARGEST;
use super::value::{Base, Value};
use super::{Assembler, Result};
use crate::object::{Relocation, Section, SectionKind, Target};

/// How many bytes of code and data one file may make, zero-filled sections apart.
const MAX_STORED: u64 = 16 << 20;
/// The largest zero-filled section.
const MAX_ZEROS: u64 = 1 << 30;

struct Open {
    section: Section,
    /// False for notes and debugging sections, whose contents are ignored.
    loaded: bool,
    /// Whether `.struct` began it, so that its labels are plain numbers and it takes no room.
    absolute: bool,
    /// The name that the source gave, if this is a numbered subsection of that.
    parent: Option<String>,
    /// What the last `.loc` in this section said, if there was one.
    stated_line: Option<Option<SourceLine>>,
}

pub(super) struct Sections {
    all: Vec<Open>,
    by_name: FxHashMap<String, usize>,
    current: usize,
    previous: usize,
    /// `current` and `previous` at each `.pushsection`.
    stack: Vec<(usize, usize)>,
    /// A `.loc` that no code has followed yet.
    next_line: Option<Option<SourceLine>>,
    stored: u64,
    retain_all: bool,
}

impl Sections {
    /// Starts in `.text`. With `retain_all`, the linker keeps even what nothing refers to.
    pub fn new(retain_all: bool) -> Self {
        let mut sections = Sections {
            all: Vec::new(),
            by_name: FxHashMap::default(),
            current: 0,
            previous: 0,
            stack: Vec::new(),
            next_line: None,
            stored: 0,
            retain_all,
        };
        sections.switch(".text", Some(SectionKind::Code));
        sections
    }

    fn add(&mut self, name: &str, kind: Option<SectionKind>) -> usize {
        let section = Section {
            retained: self.retain_all && kind.is_some(),
            ..Section::new(name, kind.unwrap_or(SectionKind::ReadOnly))
        };
        let loaded = kind.is_some();
        self.all.push(Open { section, loaded, absolute: false, parent: None, stated_line: None });
        self.all.len() - 1
    }

    fn switch(&mut self, name: &str, kind: Option<SectionKind>) {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| self.add(name, kind));
        self.by_name.insert(name.to_owned(), index);
        (self.previous, self.current) = (self.current, index);
    }

    /// A subsection is a section of its own, whose name ends in its number.
    fn switch_to_subsection(&mut self, name: &str, number: i64, kind: Option<SectionKind>) {
        if number == 0 {
            return self.switch(name, kind);
        }
        self.switch(&format!("{name}.{number}"), kind);
        self.all[self.current].parent = Some(name.to_owned());
    }

    /// Makes a zero-filled section for one object, and gives its address.
    pub fn add_common(&mut self, name: &str, size: u32, alignment: u32, local: bool) -> Value {
        let index = self.add(&Section::name_for_common(name), Some(SectionKind::Zeros));
        let section = &mut self.all[index].section;
        (section.size, section.alignment) = (size, alignment);
        // Another file's definition may take the place of a global one.
        section.retained &= local;
        Value { base: Base::Address(Target::Section(index)), offset: 0 }
    }

    pub fn current(&mut self) -> &mut Section {
        &mut self.all[self.current].section
    }

    pub fn is_loaded(&self) -> bool {
        self.all[self.current].loaded
    }

    /// The current section's index, and the offset reached in it.
    pub fn position(&self) -> (usize, u32) {
        (self.current, self.all[self.current].section.size)
    }

    /// The value of `.`.
    pub fn here(&self) -> Value {
        let (section, offset) = self.position();
        if self.all[section].absolute {
            return Value::number(offset.into());
        }
        Value { base: Base::Address(Target::Section(section)), offset: offset.into() }
    }

    pub fn state_line(&mut self, line: Option<SourceLine>) {
        self.next_line = Some(line);
    }

    /// The line that `.loc` gave for what comes next; `None` if there was no `.loc`.
    pub fn stated_line(&self) -> Option<Option<SourceLine>> {
        self.next_line.as_ref().or(self.all[self.current].stated_line.as_ref()).cloned()
    }

    /// Grows the current section by `length` bytes, which `fill` appends.
    pub fn grow(
        &mut self,
        length: u64,
        span: Span,
        line: Option<SourceLine>,
        fill: impl FnOnce(&mut Vec<u8>),
    ) -> Result {
        let Open { section, stated_line, .. } = &mut self.all[self.current];
        let start = section.size;
        let end = u64::from(start) + length;
        if end > MAX_ZEROS
            || section.kind != SectionKind::Zeros && self.stored + length > MAX_STORED
        {
            let message = format!("this makes `{}` far larger than a local store", section.name);
            return Err(Diagnostic::error(span, message));
        }
        section.size = end as u32;
        if section.kind == SectionKind::Zeros {
            return Ok(());
        }
        self.stored += length;
        fill(&mut section.bytes);
        if section.kind == SectionKind::Code && length > 0 {
            if let Some(next) = self.next_line.take() {
                *stated_line = Some(next);
            }
            match (section.lines.last_mut(), line) {
                (Some((range, last)), Some(line)) if range.end == start && *last == line => {
                    range.end = section.size;
                }
                (_, line) => section.lines.extend(line.map(|line| (start..end as u32, line))),
            }
        }
        Ok(())
    }

    /// Flips the given bits of what was emitted earlier.
    pub fn flip(&mut self, section: usize, offset: u32, bits: &[u8]) {
        let bytes = &mut self.all[section].section.bytes[offset as usize..];
        bytes.iter_mut().zip(bits).for_each(|(byte, bits)| *byte ^= bits);
    }

    pub fn size_of(&self, section: usize) -> u32 {
        self.all[section].section.size
    }

    pub fn relocate(&mut self, section: usize, relocation: Relocation) {
        self.all[section].section.relocations.push(relocation);
    }

    pub fn finish(self) -> Vec<Section> {
        let finish = |open: Open| match open.absolute {
            true => Section::new(&open.section.name, SectionKind::Zeros),
            false => open.section,
        };
        self.all.into_iter().map(finish).collect()
    }
}

/// What a section holds, going by its name. `None` is a section that is not loaded.
fn kind_by_name(name: &str) -> Option<SectionKind> {
    let is = |family: &str| {
        name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if let Some(kind) = SectionKind::ALL.into_iter().find(|kind| is(kind.name())) {
        Some(kind)
    } else if is(".init") || is(".fini") || is(".interrupt") {
        Some(SectionKind::Code)
    } else if [".debug", ".note", ".comment", ".stab", ".eh_frame", ".gnu.attributes"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        None
    } else {
        Some(SectionKind::Data)
    }
}

impl Assembler<'_> {
    /// `.text [subsection]`, and likewise `.data`, `.rodata` and `.bss`.
    pub(super) fn standard_section(&mut self, name: &str, cursor: &mut Cursor) -> Result {
        let number = if cursor.at_end() { 0 } else { self.constant(cursor)? };
        self.sections.switch_to_subsection(name, number, kind_by_name(name));
        Ok(())
    }

    /// `.subsection number`
    pub(super) fn subsection(&mut self, cursor: &mut Cursor) -> Result {
        let number = self.constant(cursor)?;
        let Open { section, loaded, parent, .. } = &self.sections.all[self.sections.current];
        let name = parent.as_ref().unwrap_or(&section.name).clone();
        self.sections.switch_to_subsection(&name, number, loaded.then_some(section.kind));
        Ok(())
    }

    /// `.struct offset`
    pub(super) fn absolute_section(&mut self, cursor: &mut Cursor) -> Result {
        let offset =
            if cursor.at_end() { 0 } else { self.constant_in(cursor, "the offset", 0, LARGEST)? };
        self.sections.switch(".bss.struct.", Some(SectionKind::Zeros));
        let open = &mut self.sections.all[self.sections.current];
        (open.absolute, open.section.size) = (true, offset as u32);
        Ok(())
    }

    /// `.section name [, subsection] [, "flags" [, @type ...]]`
    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Result {
        let name = match cursor.peek() {
            Some('"') => cursor.text_string()?,
            _ => cursor.take_while(|c| c != ',' && !c.is_whitespace()).to_owned(),
        };
        if name.is_empty() {
            return Err(cursor.expected("the section's name"));
        }
        let mut has_more = cursor.eat(",");
        let mut subsection = 0;
        if has_more && cursor.peek().is_some_and(|next| next.is_ascii_digit()) {
            subsection = self.constant(cursor)?;
            has_more = cursor.eat(",");
        }
        let flags = if has_more { cursor.text_string()? } else { String::new() };
        let zeros = cursor.take_rest().contains("nobits");
        let name = if subsection == 0 { name } else { format!("{name}.{subsection}") };
        self.enter_section(&name, &flags, zeros);
        Ok(())
    }

    pub(super) fn enter_section(&mut self, name: &str, flags: &str, zeros: bool) {
        let kind = kind_by_name(name).map(|by_name| match by_name {
            _ if zeros => SectionKind::Zeros,
            _ if flags.contains('x') => SectionKind::Code,
            SectionKind::Zeros => SectionKind::Zeros,
            _ if flags.contains('w') => SectionKind::Data,
            SectionKind::Data if flags.contains('a') && !name.starts_with(".data") => {
                SectionKind::ReadOnly
            }
            _ => by_name,
        });
        self.sections.switch(name, kind);
        self.sections.current().retained |= flags.contains('R');
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor) -> Result {
        self.sections.stack.push((self.sections.current, self.sections.previous));
        self.section(cursor)
    }

    pub(super) fn pop_section(&mut self, span: Span) -> Result {
        let error = || Diagnostic::error(span, "`.popsection` without `.pushsection`");
        let sections = &mut self.sections;
        (sections.current, sections.previous) = sections.stack.pop().ok_or_else(error)?;
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result {
        std::mem::swap(&mut self.sections.current, &mut self.sections.previous);
        Ok(())
    }
}
