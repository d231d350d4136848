//! Tells a fragment that was built for other declarations than Rust's.
//!
//! Each generated header states what it declares in `.ident` directives, which take no local store and
//! end up in the fragment's file. A file without any is held to the structs in its DWARF.

use std::fmt;

use spu_data::{Kind, Member, Type};
use spu_fragments::{Fragment, FragmentExt, MemberLayout, StructLayout};

use crate::error::Result;
use crate::header;
use crate::slot::Slot;
use crate::update_type::UpdateType;

const PREFIX: &str = "spu-jobs ";

/// One declaration, as far as compiled code depends on it. Fragment files keep its text.
#[derive(Clone)]
pub(crate) struct Outline {
    /// Such as "type `Truck`".
    subject: String,
    parts: Vec<Part>,
    /// Code that knows nothing of a new part is still right.
    may_grow: bool,
}

#[derive(Clone)]
struct Part {
    /// Such as "field `speed`".
    name: String,
    /// Such as "`float` at byte 16".
    meaning: String,
}

impl Part {
    fn field(name: &str, type_name: &str, offset: u64) -> Part {
        // DWARF has `int` for the lanes of a `vector signed int`.
        let type_name = type_name.replace("vector int", "vector signed int");
        Part { name: format!("field `{name}`"), meaning: format!("`{type_name}` at byte {offset}") }
    }

    fn size(bytes: u64) -> Part {
        Part { name: "the size".into(), meaning: format!("{bytes} bytes") }
    }
}

impl Outline {
    pub fn of_type(ty: &Type) -> Outline {
        let field = |it: &Member| Part::field(it.name, it.ty.name(), it.offset as u64);
        let mut parts: Vec<Part> = ty.fields().iter().map(field).collect();
        if let Kind::Enum { variants, .. } = ty.kind() {
            parts.extend(variants.iter().map(|variant| Part {
                name: format!("variant `{}`", variant.name),
                meaning: variant.value.to_string(),
            }));
        }
        parts.push(Part::size(ty.size() as u64));
        Outline { subject: format!("type `{}`", ty.name()), parts, may_grow: false }
    }

    /// An SPU API's function table, from the C declaration of each entry.
    pub fn of_api(name: &str, entries: impl Iterator<Item = String>) -> Outline {
        let part =
            |(index, entry)| Part { name: format!("entry {index}"), meaning: format!("`{entry}`") };
        let parts = entries.enumerate().map(part).collect();
        Outline { subject: format!("SPU API `{name}`"), parts, may_grow: true }
    }

    /// The common blocks and streams, which code knows by their numbers.
    pub fn of_slots(update: &UpdateType) -> Outline {
        let part = |kind: &str, (index, slot): (usize, &Slot)| Part {
            name: format!("{kind} {index}"),
            meaning: format!("`{}` of `{}`", slot.name, slot.type_name()),
        };
        let commons = update.commons.iter().enumerate().map(|it| part("common block", it));
        let streams = update.streams.iter().map(|(slot, _)| slot);
        let parts = commons.chain(streams.enumerate().map(|it| part("stream", it))).collect();
        Outline { subject: "declaration".into(), parts, may_grow: false }
    }

    fn parse(text: &str) -> Option<Outline> {
        let (subject, parts) = text.strip_prefix(PREFIX)?.split_once(": ")?;
        let part = |text: &str| {
            let (name, meaning) = text.split_once(" = ")?;
            Some(Part { name: name.into(), meaning: meaning.into() })
        };
        let parts = parts.split("; ").map(part).collect::<Option<_>>()?;
        Some(Outline { subject: subject.into(), parts, may_grow: false })
    }

    /// A line of assembly that leaves it in the file.
    pub fn assembly(&self) -> String {
        format!(".ident \"{self}\"\n")
    }

    /// The same in C.
    pub fn c(&self) -> String {
        format!("__asm__(\".ident \\\"{self}\\\"\");\n")
    }

    fn find(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }

    /// The first way in which it differs from what a fragment was built for.
    fn change_since(&self, old: &Outline) -> Option<String> {
        let changed = old.parts.iter().find_map(|Part { name, meaning }| match self.find(name) {
            Some(now) if now.meaning == *meaning => None,
            Some(now) => Some(format!("{name} was {meaning}, and is now {}", now.meaning)),
            None => Some(format!("{name} was {meaning}, and is gone")),
        });
        let added = self.parts.iter().find(|part| !self.may_grow && old.find(&part.name).is_none());
        let added = added.map(|Part { name, meaning }| format!("{name}, {meaning}, is new"));
        match (changed, added) {
            (Some(changed), Some(added)) => Some(format!("{added}; {changed}")),
            (changed, added) => changed.or(added),
        }
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.subject)?;
        for (index, Part { name, meaning }) in self.parts.iter().enumerate() {
            write!(f, "{} {name} = {meaning}", if index == 0 { ":" } else { ";" })?;
        }
        Ok(())
    }
}

/// Refuses a fragment that was built for other types, streams or APIs than `update` has.
pub(crate) fn check(update: &UpdateType, fragment: &Fragment) -> Result<()> {
    let types = header::declarations(update).types();
    let types = types.map_err(|error| update.error(error.to_string()))?;
    let mut present = header::outlines(update, &types);
    // An API's type may be the namesake of one of the update's, in a fragment that never calls it.
    for outline in update.apis.iter().flat_map(|library| &library.outlines) {
        if present.iter().all(|it| it.subject != outline.subject) {
            present.push(outline.clone());
        }
    }
    let mut built: Vec<Outline> = fragment.idents().filter_map(Outline::parse).collect();
    if built.is_empty() {
        built.extend(fragment.structs().iter().filter_map(|layout| from_dwarf(layout, &types)));
    }
    for now in &present {
        let mut namesakes = built.iter().filter(|old| old.subject == now.subject);
        if let Some(change) = namesakes.find_map(|old| now.change_since(old)) {
            return Err(update.error(format!(
                "its fragment was built for another {}: {change}; build the fragment again",
                now.subject
            )));
        }
    }
    Ok(())
}

/// What a struct in DWARF says of Rust's struct of that name, if there is one.
fn from_dwarf(layout: &StructLayout, types: &[Type]) -> Option<Outline> {
    let named = |name: &str| types.iter().find(|ty| ty.name() == name);
    let ty = named(&layout.name).filter(|ty| matches!(ty.kind(), Kind::Struct(_)))?;
    let namesake = |member: &MemberLayout| ty.fields().iter().find(|it| it.name == member.name);
    // A generated header spells no member's type with a name such as `u32` or `vec_float4`.
    let is_generated = |member: &MemberLayout| {
        let element = member.type_name.split('[').next().unwrap_or_default();
        element.starts_with(|first: char| first.is_ascii_uppercase())
            || element.contains(' ')
            || matches!(element, "_Bool" | "short" | "int" | "float" | "double")
            || named(element).is_some()
    };
    let members = &layout.members;
    let mut outline = Outline::of_type(ty);
    if members.iter().all(is_generated) && members.iter().any(|it| namesake(it).is_some()) {
        let fields = members.iter().map(|it| Part::field(&it.name, &it.type_name, it.offset));
        outline.parts = fields.chain([Part::size(layout.size)]).collect();
    } else {
        // A struct that is written by hand may have other names and types, or only the first fields.
        for (part, field) in outline.parts.iter_mut().zip(ty.fields()) {
            if let Some(member) = members.iter().find(|member| member.name == field.name) {
                *part = Part::field(field.name, field.ty.name(), member.offset);
            }
        }
    }
    Some(outline)
}
