//! Struct, union and enum specifiers.

use std::cell::Cell;

use spu_source::{Diagnostic, Span};

use super::Parser;
use super::attribute::{apply_to_base, make_transparent};
use super::declarator::Naming;
use super::scope::{Meaning, Space};
use super::specifier::Specifiers;
use crate::limits;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::Punct;
use crate::tree::Attributes;
use crate::types::{Enum, Field, Int, Kind, Length, Record, Type};

fn keyword_of(ty: Type<'_>) -> &'static str {
    ty.as_record().map_or("enum", Record::keyword)
}

impl<'a> Parser<'a, '_> {
    /// Reads the keyword and any tag. Gives the type that they name, which `make` makes if it is new.
    fn tag(
        &mut self,
        attributes: &mut Attributes<'a>,
        make: impl FnOnce(Option<Name<'a>>) -> Kind<'a>,
    ) -> Result<Type<'a>> {
        let keyword = self.advance().text();
        self.attributes(attributes)?;
        if self.at(Punct::OpenBrace) {
            return Ok(make(None).into());
        }
        let (tag, at) = self.identifier()?;
        let key = (Space::Tag, tag);
        let (innermost, defines) = (self.scopes.find_innermost(key), self.at(Punct::OpenBrace));
        let declares = defines || self.at(Punct::Semicolon);
        match if declares {
            innermost.map(|binding| binding.meaning)
        } else {
            self.scopes.find(key)
        } {
            Some(Meaning::Type(ty)) if keyword_of(ty) != keyword => fail(
                at,
                format!("`{tag}` is the tag of `{ty}`, so there can be no `{keyword} {tag}`"),
            ),
            Some(Meaning::Type(ty)) if defines && ty.is_complete() => {
                let error = Diagnostic::error(at, format!("`{ty}` is defined twice"));
                Err(error.note_at(innermost.map_or(at, |first| first.at), "it was declared here"))
            }
            Some(Meaning::Type(ty)) => Ok(ty),
            _ => {
                let ty = make(Some(tag)).into();
                self.scopes.bind(key, Meaning::Type(ty), at);
                Ok(ty)
            }
        }
    }

    /// record-specifier = ("struct" | "union") attributes name? ("{" member-declaration* "}" attributes)?
    pub(super) fn record_specifier(&mut self) -> Result<Type<'a>> {
        let (arena, is_union, at) = (self.arena, self.at(Keyword::Union), self.peek().at);
        let mut attributes = Attributes::default();
        let ty =
            self.tag(&mut attributes, |tag| Kind::Record(arena.alloc(Record::new(is_union, tag))))?;
        let Some(record) = ty.as_record().filter(|_| self.eat(Punct::OpenBrace)) else {
            return Ok(ty);
        };
        let mut fields = Vec::new();
        while !self.at(Punct::CloseBrace) && !self.at_end() {
            self.recovering(|p| p.member_declaration(&mut fields));
        }
        let changes = &self.input.packing;
        let pack = changes[..changes.partition_point(|change| change.0 <= self.position)]
            .last()
            .and_then(|change| change.1)
            .or(self.check.dialect.packing.filter(|_| self.check.is_users(at)));
        self.expect(Punct::CloseBrace)?;
        self.attributes(&mut attributes)?;
        fields.iter_mut().for_each(|field| field.packed |= attributes.packed);
        if let Some(early) =
            fields.iter().rev().skip(1).find(|field| !field.ty.is_complete()).filter(|_| !is_union)
        {
            return fail(early.at, "only the last member can be an array without a length");
        }
        if ty.is_complete() {
            return fail(at, format!("`{ty}` is defined within itself"));
        }
        let Some(layout) = record.lay_out(&fields, pack, attributes.aligned, arena) else {
            return fail(at, format!("`{ty}` is too large"));
        };
        self.check.count_data(layout.name_count(), at)?;
        record.layout.set(Some(layout));
        if attributes.transparent {
            make_transparent(ty, at)?;
        }
        match layout.duplicate() {
            Some((name, at)) => fail(at, format!("`{ty}` has two members called `{name}`")),
            None => Ok(ty),
        }
    }

    /// member-declaration = specifiers (member ("," member)*)? ";" | static-assertion
    fn member_declaration(&mut self, fields: &mut Vec<Field<'a>>) -> Result<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.at(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        let Specifiers { ty, attributes, at, .. } = specifiers;
        if specifiers.class.is_some() || specifiers.is_inferred {
            return fail(at, "a member cannot have a storage class");
        }
        if !self.at(Punct::Semicolon) {
            fields.extend(self.separated(|p| p.member(&specifiers))?);
        } else if ty.typedef.is_none() && ty.as_record().is_some_and(|record| record.tag.is_none())
        {
            fields.push(Field {
                name: None,
                ty,
                width: None,
                aligned: attributes.aligned,
                packed: attributes.packed,
                at,
            });
        } else if !ty.is_integer() {
            self.warn(at, "this declares no member");
        }
        // GCC lets the last `;` be left out.
        if self.at(Punct::CloseBrace) { Ok(()) } else { self.expect_semicolon() }
    }

    /// member = declarator? (":" constant)? attributes
    fn member(&mut self, specifiers: &Specifiers<'a>) -> Result<Field<'a>> {
        let (name, ty, attributes, at) = if self.at(Punct::Colon) {
            (
                None,
                apply_to_base(specifiers.ty, &specifiers.attributes)?,
                specifiers.attributes,
                self.peek().at,
            )
        } else {
            let declared = self.declarator(specifiers, Naming::Required)?;
            (declared.name, declared.ty, declared.attributes, declared.at)
        };
        let width = if self.eat(Punct::Colon) {
            Some(self.bit_field_width(ty, name.is_some(), at)?)
        } else {
            None
        };
        let mut later = Attributes::default();
        self.attributes(&mut later)?;
        let (ty, attributes) = (apply_to_base(ty, &later)?, attributes.merge(later));
        if width > ty.as_int().map(|int| int.bits()) {
            return fail(at, format!("this bit-field is wider than `{ty}`"));
        }
        let is_flexible =
            ty.as_array().is_some_and(|array| matches!(array.length, Length::Unknown));
        if ty.is_variably_modified() {
            return Err(unsupported(at, "a variable-length array in a struct or union"));
        } else if ty.is_function() {
            return fail(at, "a member cannot be a function in C");
        } else if !ty.is_complete() && !is_flexible {
            return fail(at, format!("a member cannot have the incomplete type `{ty}`"));
        } else if ty.height() >= limits::TYPE_DEPTH {
            return fail(at, format!("this type nests more than {} deep", limits::TYPE_DEPTH));
        }
        Ok(Field { name, ty, width, aligned: attributes.aligned, packed: attributes.packed, at })
    }

    fn bit_field_width(&mut self, ty: Type<'a>, is_named: bool, at: Span) -> Result<u32> {
        let Some(int) = ty.as_int() else {
            return fail(at, format!("a bit-field must be an integer, not `{ty}`"));
        };
        let widths = i128::from(is_named)..=if ty.is_bool() { 1 } else { int.bits().into() };
        match self.constant("a bit-field's width")? {
            width if widths.contains(&width) => Ok(width as u32),
            width => fail(at, format!("a bit-field of `{ty}` cannot be {width} bits wide")),
        }
    }

    /// enum-specifier = "enum" attributes name? ("{" enumerator ("," enumerator)* ","? "}" attributes)?
    pub(super) fn enum_specifier(&mut self) -> Result<Type<'a>> {
        let (arena, at, mut attributes) = (self.arena, self.peek().at, Attributes::default());
        let make = |tag| {
            Kind::Enum(arena.alloc(Enum {
                tag,
                underlying: Cell::new(None),
                values: Cell::new(&[]),
            }))
        };
        let ty = self.tag(&mut attributes, make)?;
        let (Kind::Enum(enumeration), true) = (ty.kind, self.eat(Punct::OpenBrace)) else {
            return Ok(ty);
        };
        let mut values = vec![self.enumerator(0)?];
        while self.eat(Punct::Comma) && !self.at(Punct::CloseBrace) {
            values.push(self.enumerator(values[values.len() - 1].1 + 1)?);
        }
        self.expect(Punct::CloseBrace)?;
        self.attributes(&mut attributes)?;
        let signed = values.iter().any(|value| value.1 < 0);
        let is_short =
            attributes.packed || self.check.dialect.has_short_enums && self.check.is_users(at);
        let least = attributes.mode.unwrap_or(if is_short { 1 } else { 4 });
        let mut candidates = [1, 2, 4, 8]
            .into_iter()
            .filter(|&size| size >= least)
            .map(|size| Int::of_size(size, signed));
        let Some(underlying) = candidates.find(|int| values.iter().all(|value| int.holds(value.1)))
        else {
            return fail(at, "no integer type holds all the values of this enumeration");
        };
        if enumeration.underlying.replace(Some(underlying)).is_some() {
            return fail(at, format!("`{ty}` is defined within itself"));
        }
        enumeration
            .values
            .set(arena.alloc_slice_fill_iter(
                values.iter().map(|&(name, value, _)| (name, value as i64)),
            ));
        for &(name, value, at) in values.iter().filter(|value| !Int::Signed.holds(value.1)) {
            self.scopes.bind(
                (Space::Ordinary, name),
                Meaning::Enumerator(value as u64, underlying),
                at,
            );
        }
        Ok(ty)
    }

    /// enumerator = name attributes ("=" constant)?
    fn enumerator(&mut self, next: i128) -> Result<(Name<'a>, i128, Span)> {
        let (name, at) = self.identifier()?;
        self.skip_attributes()?;
        let value =
            if self.eat(Punct::Equal) { self.constant("an enumerator's value")? } else { next };
        let int =
            [Int::Signed, Int::Unsigned, Int::LongLong].into_iter().find(|int| int.holds(value));
        self.bind_new(
            name,
            Meaning::Enumerator(value as u64, int.unwrap_or(Int::UnsignedLongLong)),
            at,
        )?;
        Ok((name, value, at))
    }
}
