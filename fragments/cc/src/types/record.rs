//! Structs and unions, and where the ABI puts their members.

use std::cell::Cell;

use bumpalo::Bump;
use spu_source::Span;

use super::{Float, MAX_SIZE, Type};
use crate::name::Name;

pub struct Record<'a> {
    pub is_union: bool,
    pub tag: Option<Name<'a>>,
    /// `None` until the closing brace.
    pub layout: Cell<Option<&'a Layout<'a>>>,
    /// The type of its two parts, if it stands for a `_Complex` type.
    pub complex: Option<Float>,
    /// `transparent_union`: as a parameter, it takes a value of any member's type.
    pub is_transparent: Cell<bool>,
}

pub struct Layout<'a> {
    /// Unnamed bit-fields are only padding, and are left out.
    pub members: &'a [Member<'a>],
    /// Every name that `.` finds, sorted, with the member that has or contains it.
    names: &'a [(&'a str, usize)],
    pub size: u32,
    pub align: u32,
    /// How many arrays and records deep its contents go.
    pub height: u16,
    pub has_const: bool,
    pub has_volatile: bool,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// `None` for an anonymous struct or union.
    pub name: Option<Name<'a>>,
    pub ty: Type<'a>,
    /// In bytes; for a bit-field, that of its storage unit.
    pub offset: u32,
    pub align: u32,
    pub bit_field: Option<BitField>,
    pub at: Span,
}

/// A bit-field within its storage unit, which is read as one big-endian number.
#[derive(Clone, Copy)]
pub struct BitField {
    /// The unit's size in bytes: 1, 2, 4 or 8, or in a packed struct any up to 9.
    pub unit: u32,
    /// How many of the unit's most significant bits come before the field.
    pub start: u32,
    pub width: u32,
}

/// A member as declared, before it has a place.
pub struct Field<'a> {
    pub name: Option<Name<'a>>,
    pub ty: Type<'a>,
    pub width: Option<u32>,
    pub aligned: Option<u32>,
    pub packed: bool,
    pub at: Span,
}

impl<'a> Record<'a> {
    pub fn new(is_union: bool, tag: Option<Name<'a>>) -> Self {
        let (layout, is_transparent) = Default::default();
        Record { is_union, tag, layout, complex: None, is_transparent }
    }

    pub fn keyword(&self) -> &'static str {
        if self.is_union { "union" } else { "struct" }
    }

    pub fn members(&self) -> &'a [Member<'a>] {
        self.layout.get().map_or(&[], |layout| layout.members)
    }

    /// The index of the member that is called `name`, or of the anonymous one that contains it.
    pub fn find(&self, name: Name<'a>) -> Option<usize> {
        let names = self.layout.get()?.names;
        names.binary_search_by_key(&name.text(), |entry| entry.0).ok().map(|found| names[found].1)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.layout.get().into_iter().flat_map(|layout| layout.names).map(|entry| entry.0)
    }

    /// Places `fields`, under `#pragma pack(pack)` and the record's own `aligned` attribute.
    /// `None` means that the result is too large.
    pub fn lay_out(
        &self,
        fields: &[Field<'a>],
        pack: Option<u32>,
        aligned: Option<u32>,
        arena: &'a Bump,
    ) -> Option<&'a Layout<'a>> {
        let mut members = Vec::with_capacity(fields.len());
        let (mut end_bit, mut align) = (0, aligned.unwrap_or(1));
        for field in fields {
            let (first_bit, field_align) =
                field.place(if self.is_union { 0 } else { end_bit }, pack);
            end_bit = end_bit.max(first_bit + field.bits());
            if end_bit / 8 > MAX_SIZE.into() {
                return None;
            }
            if field.name.is_some() || field.width.is_none() {
                align = align.max(field_align);
                members.push(field.member(first_bit, field_align));
            }
        }
        let size = (end_bit.div_ceil(8) as u32).next_multiple_of(align);
        let layout = arena.alloc(Layout {
            members: arena.alloc_slice_copy(&members),
            names: arena.alloc_slice_copy(&sorted_names(&members)),
            size,
            align,
            height: members.iter().map(|member| member.ty.height()).max().unwrap_or(0) + 1,
            has_const: members.iter().any(|member| member.ty.is_read_only()),
            has_volatile: members.iter().any(|member| member.ty.is_volatile()),
        });
        (size <= MAX_SIZE).then_some(layout)
    }
}

impl Member<'_> {
    /// How many bits of the record come before it.
    pub fn first_bit(&self) -> u64 {
        u64::from(self.offset) * 8 + self.bit_field.map_or(0, |field| field.start.into())
    }
}

impl<'a> Layout<'a> {
    pub fn name_count(&self) -> usize {
        self.names.len()
    }

    /// A name that two members share, and the later of them.
    pub fn duplicate(&self) -> Option<(&'a str, Span)> {
        let pair = self.names.windows(2).find(|pair| pair[0].0 == pair[1].0)?;
        Some((pair[1].0, self.members[pair[1].1].at))
    }
}

fn sorted_names<'a>(members: &[Member<'a>]) -> Vec<(&'a str, usize)> {
    let mut names = Vec::with_capacity(members.len());
    for (index, member) in members.iter().enumerate() {
        match (member.name, member.ty.as_record()) {
            (Some(name), _) => names.push((name.text(), index)),
            (None, Some(inner)) => names.extend(inner.names().map(|name| (name, index))),
            (None, None) => {}
        }
    }
    names.sort_unstable();
    names
}

impl<'a> Field<'a> {
    fn bits(&self) -> u64 {
        self.width.map_or(u64::from(self.ty.size().unwrap_or(0)) * 8, u64::from)
    }

    /// The first bit of the field if the free space starts at `free`, and its alignment.
    fn place(&self, free: u64, pack: Option<u32>) -> (u64, u32) {
        let natural = self.ty.align();
        let wanted = self.aligned.unwrap_or(1).max(if self.packed { 1 } else { natural });
        let align = pack.map_or(wanted, |pack| wanted.min(pack));
        let align_to = |bit: u64, bytes: u32| bit.next_multiple_of(u64::from(bytes) * 8);
        let first_bit = match self.width {
            None => align_to(free, align),
            Some(0) => align_to(free, natural),
            Some(width) => {
                let free = self.aligned.map_or(free, |aligned| align_to(free, aligned.min(align)));
                let room = u64::from(self.ty.size().unwrap_or(0)) * 8;
                let straddles = free % (u64::from(natural) * 8) + u64::from(width) > room;
                if straddles && !self.packed && pack.is_none() {
                    align_to(free, natural)
                } else {
                    free
                }
            }
        };
        (first_bit, align)
    }

    fn member(&self, first_bit: u64, align: u32) -> Member<'a> {
        let mut offset = (first_bit / 8) as u32;
        let bit_field = self.width.map(|width| {
            let last = ((first_bit + u64::from(width) - 1) / 8) as u32;
            let size = self.ty.size().unwrap_or(1);
            // An aligned unit cannot reach outside the record. A word is the cheapest to work on.
            let fits = |unit: &u32| *unit <= align && offset / unit == last / unit;
            let unit = match [size.min(4), size].into_iter().find(fits) {
                Some(unit) => {
                    offset -= offset % unit;
                    unit
                }
                None => last - offset + 1,
            };
            BitField { unit, start: (first_bit - u64::from(offset) * 8) as u32, width }
        });
        Member { name: self.name, ty: self.ty, offset, align, bit_field, at: self.at }
    }
}
