//! Initialisers (C11 6.7.9), flattened to a list of values and their offsets.

use std::collections::BTreeMap;
use std::ops::Range;

use spu_source::{Diagnostic, Span};

use super::Parser;
use crate::name::Name;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{ExprKind, ExprRef, Initialiser, Item, Object, Storage};
use crate::types::{BitField, Kind, Lane, Length, MAX_SIZE, Type};

/// A part of the object.
#[derive(Clone, Copy)]
struct Part<'a> {
    ty: Type<'a>,
    offset: u32,
    bit_field: Option<BitField>,
    /// How many records and arrays enclose it.
    level: u32,
}

/// A part, and which of its members or elements is next.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    whole: Part<'a>,
    index: u32,
}

/// The values so far, of which later ones replace earlier ones.
#[derive(Default)]
struct Items<'a> {
    /// By first bit, and then in the order written.
    map: BTreeMap<(u64, usize), Item<'a>>,
    written: usize,
    prelude: Vec<ExprRef<'a>>,
}

/// A GNU range designator: so many more elements, this many bytes apart, before the cursor's.
struct Repeat {
    stride: u32,
    count: u32,
}

impl<'a> Part<'a> {
    fn of(item: &Item<'a>) -> Self {
        Part { ty: item.value.ty, offset: item.offset, bit_field: item.bit_field, level: 0 }
    }

    fn bits(self) -> Range<u64> {
        let whole = (0, u64::from(self.ty.size().unwrap_or(0)) * 8);
        let (start, width) =
            self.bit_field.map_or(whole, |field| (field.start.into(), field.width.into()));
        let first = u64::from(self.offset) * 8 + start;
        first..first + width
    }

    /// Whether `e` initialises the whole of this part, rather than its first element.
    fn takes(self, e: ExprRef<'a>) -> bool {
        match self.ty.kind {
            Kind::Array(array) => {
                let letter =
                    e.ty.as_array()
                        .map(|string| string.element)
                        .filter(|_| e.string_literal().is_some());
                array.element.is_integer() && letter.is_some()
                    || matches!(e.kind, ExprKind::Literal(..)) && e.ty.matches(self.ty)
            }
            Kind::Record(_) => self.ty.is_complex() || e.ty.matches(self.ty),
            Kind::Vector(_) => e.ty.is_vector(),
            _ => true,
        }
    }
}

impl<'a> Cursor<'a> {
    fn new(whole: Part<'a>) -> Self {
        Cursor { whole, index: 0 }
    }

    /// `None` past the last. A scalar in braces is its own only element.
    fn current(self) -> Option<Part<'a>> {
        let Cursor { whole, index } = self;
        let level = whole.level + 1;
        let (ty, count) = match whole.ty.kind {
            Kind::Record(record) if !whole.ty.is_complex() => {
                let member = record.members().get(index as usize)?;
                return Some(Part {
                    ty: member.ty,
                    offset: whole.offset + member.offset,
                    bit_field: member.bit_field,
                    level,
                });
            }
            Kind::Array(array) => (
                array.element,
                if let Length::Fixed(count) = array.length { count } else { MAX_SIZE },
            ),
            Kind::Vector(lane) => (Type::of_lane(lane), lane.per_vector()),
            _ => return (index == 0).then_some(whole),
        };
        let size = u64::from(ty.size()?);
        let offset = u64::from(whole.offset) + u64::from(index) * size;
        (index < count && offset + size <= MAX_SIZE.into()).then_some(Part {
            ty,
            offset: offset as u32,
            bit_field: None,
            level,
        })
    }

    fn advance(&mut self) {
        let is_union = self.whole.ty.as_record().is_some_and(|record| record.is_union);
        self.index = if is_union { u32::MAX } else { self.index.saturating_add(1) };
    }
}

impl<'a> Items<'a> {
    /// Drops what a new value for `part` replaces. A larger aggregate stays, to be partly overwritten.
    fn clear(&mut self, part: Part<'a>) {
        let bits = part.bits();
        let before = self.map.range(..(bits.start, 0)).next_back();
        let replaced = before
            .into_iter()
            .chain(self.map.range((bits.start, 0)..(bits.end, 0)))
            .filter(|(_, item)| {
                let own = Part::of(item).bits();
                let is_within = own.start >= bits.start && own.end <= bits.end;
                is_within || own.end > bits.start && item.value.ty.is_scalar()
            });
        for key in replaced.map(|entry| *entry.0).collect::<Vec<_>>() {
            self.map.remove(&key);
        }
    }

    fn add(&mut self, item: Item<'a>) {
        self.clear(Part::of(&item));
        self.written += 1;
        self.map.insert((Part::of(&item).bits().start, self.written), item);
    }
}

impl<'a> Parser<'a, '_> {
    /// initialiser = assignment | braced-list. It completes an array that has no length.
    pub(super) fn initialiser(&mut self, object: &'a Object<'a>) -> Result<&'a Initialiser<'a>> {
        let (ty, at, mut items) = (object.ty(), self.peek().at, Items::default());
        let whole = Part { ty, offset: 0, bit_field: None, level: 0 };
        if ty.has_variable_size() || !ty.is_complete() && !ty.is_array() {
            return fail(at, format!("`{ty}` has no fixed size, so it cannot be initialised"));
        }
        let length = if self.at(Punct::OpenBrace) {
            self.braced_list(whole, &mut items)?
        } else {
            let e = self.assignment()?;
            if ty.is_array() && !whole.takes(e) {
                return fail(e.at, "an array's initialiser needs braces");
            }
            self.put(whole, e, &mut items)?
        };
        if let Some(array) = ty.as_array().filter(|_| !ty.is_complete()) {
            object.ty.set(Type {
                aligned: ty.aligned,
                ..self.array_of(array.element, Length::Fixed(length), at)?
            });
        }
        if object.storage() == Storage::Automatic
            && items.map.values().any(|item| Some(item.end()) > object.ty().size())
        {
            return fail(at, "only a static object's flexible array member can be initialised");
        }
        let prelude = self.arena.alloc_slice_copy(&items.prelude);
        Ok(self.arena.alloc(Initialiser {
            prelude,
            items: self.arena.alloc_slice_fill_iter(items.map.into_values()),
        }))
    }

    /// Gives `part` a value. For an array, gives the value's length.
    fn put(&mut self, part: Part<'a>, e: ExprRef<'a>, items: &mut Items<'a>) -> Result<u32> {
        let (value, length) = match part.ty.as_array().zip(e.ty.as_array()) {
            Some((wanted, given)) if given.element.size() == wanted.element.size() => {
                let own = if let Length::Fixed(own) = given.length { own } else { 0 };
                let room = if let Length::Fixed(room) = wanted.length { room } else { own };
                if own.saturating_sub(1) > room {
                    self.warn(e.at, format!("this string is cut to fit `{}`", part.ty));
                }
                items.clear(part);
                let ty = wanted.element.array(Length::Fixed(own.min(room)), self.arena);
                (self.check.load_as(e, ty), own)
            }
            Some(_) => {
                return fail(e.at, format!("this kind of string cannot initialise `{}`", part.ty));
            }
            None => (self.check.coerce(e, part.ty, format_args!("the initialiser"))?, 1),
        };
        items.add(Item { offset: part.offset, bit_field: part.bit_field, value });
        Ok(length)
    }

    /// braced-list = "{" (designation? initialiser ("," designation? initialiser)* ","?)? "}"
    ///
    /// Gives how many elements it reaches.
    fn braced_list(&mut self, whole: Part<'a>, items: &mut Items<'a>) -> Result<u32> {
        self.expect(Punct::OpenBrace)?;
        items.clear(whole);
        // The cursor of these braces, and one for each level of braces that has been left out.
        let mut path = vec![Cursor::new(whole)];
        let (mut length, mut own) = (0, Items::default());
        let into = if whole.ty.is_vector() { &mut own } else { &mut *items };
        while !self.at(Punct::CloseBrace) {
            length = length.max(self.nested(|p| p.list_element(&mut path, into))?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::CloseBrace)?;
        if let Some(lane) = whole.ty.as_vector() {
            items.prelude.append(&mut own.prelude);
            items.add(Item {
                offset: whole.offset,
                bit_field: None,
                value: self.gather(lane, whole.offset, &own),
            });
        }
        Ok(length)
    }

    /// One value for a vector whose elements have been given one by one.
    fn gather(&mut self, lane: Lane, offset: u32, items: &Items<'a>) -> ExprRef<'a> {
        let at = self.previous().at;
        let mut elements = Vec::new();
        for item in items.map.values() {
            if item.value.ty.is_vector() {
                return item.value;
            }
            elements.resize(
                ((item.offset - offset) / lane.size()) as usize,
                self.check.integer(0, Type::of_lane(lane), at),
            );
            elements.push(item.value);
        }
        self.check.node(ExprKind::Vector(self.arena.alloc_slice_copy(&elements)), lane.into(), at)
    }

    /// Reads one element of a list, and gives how many of the braces' elements it reaches.
    fn list_element(&mut self, path: &mut Vec<Cursor<'a>>, items: &mut Items<'a>) -> Result<u32> {
        let at = self.peek().at;
        let repeats = self.designation(path)?;
        while path.len() > 1 && path.last().is_some_and(|cursor| cursor.current().is_none()) {
            path.pop();
            path.last_mut().into_iter().for_each(Cursor::advance);
        }
        let mut once = Items::default();
        let into = if repeats.is_empty() { &mut *items } else { &mut once };
        let mut part = path.last().and_then(|cursor| cursor.current());
        let was_braced = self.at(Punct::OpenBrace);
        if !was_braced {
            let e = self.assignment()?;
            // `{"text"}` is the whole array, and `{v}` the whole vector.
            if let [first @ Cursor { index: 0, whole }] = path[..]
                && (whole.ty.is_array() || whole.ty.is_vector())
                && whole.takes(e)
                && !matches!(e.kind, ExprKind::Literal(..) if whole.ty.is_array())
            {
                path[0] = Cursor { index: u32::MAX, ..first };
                return self.put(whole, e, into);
            }
            while let Some(outer) = part.filter(|part| !part.takes(e)) {
                path.push(Cursor::new(outer));
                part = Cursor::new(outer).current();
            }
            part.map(|part| self.put(part, e, into)).transpose()?;
        } else if let Some(part) = part {
            self.braced_list(part, into)?;
        } else {
            self.skip_group(Punct::OpenBrace, Punct::CloseBrace);
        }
        let Some(part) = part else {
            self.warn(at, format!("`{}` has no room for this initialiser", path[0].whole.ty));
            return Ok(0);
        };
        let mut enclosing =
            path.iter().map(|cursor| cursor.whole).chain((!was_braced).then_some(part));
        if enclosing.any(|part| part.level > 1 && !part.ty.is_complete()) {
            return fail(
                at,
                "only the outermost struct's flexible array member can be initialised",
            );
        }
        self.repeat(part, once, &repeats, items, at)?;
        let reached = path[0].index + 1;
        path.last_mut().into_iter().for_each(Cursor::advance);
        Ok(reached)
    }

    /// Copies the values of `part`, the last that some ranges designate, to all of them.
    fn repeat(
        &mut self,
        part: Part<'a>,
        mut once: Items<'a>,
        repeats: &[Repeat],
        items: &mut Items<'a>,
        at: Span,
    ) -> Result<()> {
        if repeats.is_empty() {
            return Ok(());
        }
        let copies = repeats
            .iter()
            .fold(once.map.len().max(1), |copies, r| copies.saturating_mul(r.count as usize + 1));
        self.check.count_data(copies.saturating_mul(4), at)?;
        items.prelude.append(&mut once.prelude);
        for item in once.map.values_mut().filter(|item| item.value.constant().is_none()) {
            if !self.check.is_constant(item.value) {
                let first;
                (first, item.value) = self.check.share(item.value);
                items.prelude.push(first);
            }
        }
        let distances = repeats.iter().fold(vec![0], |distances, Repeat { stride, count }| {
            distances
                .iter()
                .flat_map(|distance| (0..=*count).map(move |step| distance + step * stride))
                .collect()
        });
        for distance in distances {
            items.clear(Part { offset: part.offset - distance, ..part });
            once.map
                .values()
                .for_each(|item| items.add(Item { offset: item.offset - distance, ..*item }));
        }
        Ok(())
    }

    /// designation = ("." name | "[" constant ("..." constant)? "]")+ "="? | name ":"
    ///
    /// Moves `path` to the part that it designates.
    fn designation(&mut self, path: &mut Vec<Cursor<'a>>) -> Result<Vec<Repeat>> {
        let mut repeats = Vec::new();
        let is_old_style =
            self.peek().identifier().is_some() && self.peek_ahead(1).is(Punct::Colon);
        if !is_old_style && !self.at(Punct::Dot) && !self.at(Punct::OpenBracket) {
            return Ok(repeats);
        }
        let mut whole = path[0].whole;
        path.clear();
        loop {
            let at = self.peek().at;
            if is_old_style || self.eat(Punct::Dot) {
                let (name, at) = self.identifier()?;
                designate_member(whole, name, at, path)?;
            } else {
                path.push(self.designate_elements(whole, &mut repeats)?);
            }
            let Some(part) = path.last().and_then(|cursor| cursor.current()) else {
                return fail(self.since(at), format!("`{}` has no such element", whole.ty));
            };
            whole = part;
            if is_old_style || !self.at(Punct::Dot) && !self.at(Punct::OpenBracket) {
                self.eat(if is_old_style { Punct::Colon } else { Punct::Equal });
                return Ok(repeats);
            }
        }
    }

    fn designate_elements(
        &mut self,
        whole: Part<'a>,
        repeats: &mut Vec<Repeat>,
    ) -> Result<Cursor<'a>> {
        let at = self.advance().at;
        let low = self.constant("a designator's index")?;
        let high =
            if self.eat(Punct::Ellipsis) { self.constant("a designator's index")? } else { low };
        self.expect(Punct::CloseBracket)?;
        let element = whole
            .ty
            .as_array()
            .map(|array| array.element)
            .or(whole.ty.as_vector().map(Type::of_lane));
        let (Some(element), true, Ok(index)) =
            (element, (0..=high).contains(&low), u32::try_from(high))
        else {
            return fail(self.since(at), format!("`{}` has no such element", whole.ty));
        };
        if high > low {
            repeats
                .push(Repeat { stride: element.size().unwrap_or(0), count: (high - low) as u32 });
        }
        Ok(Cursor { whole, index })
    }
}

/// Extends `path` to a member, by way of any anonymous ones that hold it.
fn designate_member<'a>(
    mut whole: Part<'a>,
    name: Name<'a>,
    at: Span,
    path: &mut Vec<Cursor<'a>>,
) -> Result<()> {
    loop {
        let record = whole.ty.as_record().filter(|_| !whole.ty.is_complex());
        let Some((record, index)) = record.and_then(|record| Some((record, record.find(name)?)))
        else {
            let error = Diagnostic::error(at, format!("`{}` has no member `{name}`", whole.ty));
            return Err(
                error.suggest(name.text(), record.into_iter().flat_map(|record| record.names()))
            );
        };
        let cursor = Cursor { whole, index: index as u32 };
        path.push(cursor);
        match cursor.current() {
            Some(inner) if record.members()[index].name.is_none() => whole = inner,
            _ => return Ok(()),
        }
    }
}
