//! Evaluates the initialisers of objects with static storage (C11 6.6).

use std::collections::BTreeMap;

use spu_isa::LOCAL_STORE_SIZE;
use spu_source::{Diagnostic, Span};

use super::Checker;
use crate::fold;
use crate::report::{Result, fail};
use crate::tree::{
    BinaryOp, Data, Definition, ExprKind, ExprRef, Initialiser, Item, Object, Relocation, Storage,
};
use crate::types::{BitField, Lane, QUADWORD, Type};

/// A scalar that the linker can finish: a number, or an address plus a number.
#[derive(Clone, Copy)]
struct Scalar<'a> {
    base: Option<&'a Object<'a>>,
    bits: u64,
}

impl<'a> Scalar<'a> {
    fn number(bits: impl Into<u64>) -> Self {
        Scalar { base: None, bits: bits.into() }
    }

    fn plus(self, offset: u64) -> Self {
        Scalar { bits: self.bits.wrapping_add(offset), ..self }
    }

    fn has_base_of(self, other: Scalar<'a>) -> bool {
        self.base.map(|base| base.id) == other.base.map(|base| base.id)
    }
}

/// The value of a scalar expression, if it is known without running or linking the program.
pub fn number(e: ExprRef<'_>) -> Option<u64> {
    scalar(e).filter(|value| value.base.is_none()).map(|value| value.bits)
}

fn holds(e: ExprRef<'_>) -> Option<bool> {
    let value = scalar(e)?;
    match value.base {
        Some(object) => (!object.attributes.get().weak).then_some(true),
        None => Some(fold::is_true(e.ty, value.bits)),
    }
}

fn scalar<'a>(e: ExprRef<'a>) -> Option<Scalar<'a>> {
    Some(match e.kind {
        _ if !e.ty.is_scalar() => return None,
        ExprKind::Constant(bits) => Scalar::number(bits),
        ExprKind::Address(place) => address(place)?,
        ExprKind::Convert(inner) if e.ty.is_bool() => Scalar::number(holds(inner)?),
        ExprKind::Convert(inner) => {
            let Scalar { base, bits } = scalar(inner)?;
            let keeps_address = e.ty.as_int_or_address().is_some_and(|int| int.size() >= 4);
            (base.is_none() || keeps_address)
                .then_some(Scalar { base, bits: fold::convert(inner.ty, e.ty, bits)? })?
        }
        ExprKind::Negate(inner) => Scalar::number(fold::negate(e.ty, number(inner)?)?),
        ExprKind::Binary(op, a, b) => {
            let (a, b) = (scalar(a)?, scalar(b)?);
            let base = match (op, a.base, b.base) {
                (BinaryOp::Add | BinaryOp::Sub, base, None) | (BinaryOp::Add, None, base) => base,
                (BinaryOp::Sub, ..) if a.has_base_of(b) => None,
                (_, None, None) => None,
                _ => return None,
            };
            Scalar { base, bits: fold::binary(op, e.ty, a.bits, b.bits)? }
        }
        ExprKind::Compare(op, a, b) if b.constant() == Some(0) && a.ty.is_pointer() => {
            Scalar::number(op.holds(holds(a)?.cmp(&false)))
        }
        ExprKind::Compare(op, a, b) => {
            let (x, y) = (scalar(a)?, scalar(b)?);
            x.has_base_of(y).then(|| Scalar::number(fold::compare(op, a.ty, x.bits, y.bits)))?
        }
        ExprKind::And(a, b) => Scalar::number(holds(a)? && holds(b)?),
        ExprKind::Or(a, b) => Scalar::number(holds(a)? || holds(b)?),
        ExprKind::Conditional(test, then, otherwise) => {
            scalar(if holds(test)? { then } else { otherwise })?
        }
        ExprKind::Load(place) => {
            let mut image = Image::default();
            image.load(0, place)?;
            image.scalar(e.ty)?
        }
        ExprKind::Call(callee, &[argument]) => Scalar::number(call(callee, argument, e.ty)?),
        _ => return None,
    })
}

/// The result of a library function that GCC takes for a constant, if that has only one right value.
fn call<'a>(callee: ExprRef<'a>, argument: ExprRef<'a>, result: Type<'a>) -> Option<u64> {
    let function = callee.function().filter(|it| it.storage() == Storage::External)?;
    match (function.symbol()?, argument.kind) {
        ("sqrt" | "sqrtf", _) if argument.ty.is_float() && result.is_float() => {
            let square = fold::convert(argument.ty, Type::DOUBLE, number(argument)?)?;
            let root = Some(f64::from_bits(square).sqrt()).filter(|root| !root.is_nan())?;
            fold::convert_as_gcc(Type::DOUBLE, result, root.to_bits())
        }
        ("strlen", ExprKind::Address(text)) if result.is_integer() => {
            Some(text.string_literal()?.iter().take_while(|&&byte| byte != 0).count() as u64)
        }
        _ => None,
    }
}

fn address<'a>(place: ExprRef<'a>) -> Option<Scalar<'a>> {
    match place.kind {
        ExprKind::Object(object) if object.storage() != Storage::Automatic => {
            Some(Scalar { base: Some(object), bits: 0 })
        }
        ExprKind::Deref(pointer) => scalar(pointer),
        ExprKind::Member(whole, member) => Some(address(whole)?.plus(member.offset.into())),
        ExprKind::Lane(vector, index) => {
            Some(address(vector)?.plus(number(index)?.wrapping_mul(place.ty.size()?.into())))
        }
        _ => None,
    }
}

/// The bytes and addresses of an object being put together.
#[derive(Default)]
struct Image<'a> {
    bytes: Vec<u8>,
    relocations: BTreeMap<u32, Relocation<'a>>,
}

impl<'a> Image<'a> {
    fn span(&mut self, offset: u32, size: u32) -> &mut [u8] {
        let range = offset as usize..(offset + size) as usize;
        self.bytes.resize(self.bytes.len().max(range.end), 0);
        &mut self.bytes[range]
    }

    fn read(&mut self, offset: u32, size: u32) -> u128 {
        self.span(offset, size).iter().fold(0, |value, &byte| value << 8 | u128::from(byte))
    }

    fn write(&mut self, offset: u32, size: u32, value: u128) {
        self.span(offset, size).copy_from_slice(&value.to_be_bytes()[16 - size as usize..]);
    }

    /// The scalar that the image starts with.
    fn scalar(&mut self, ty: Type<'a>) -> Option<Scalar<'a>> {
        let bits = self.read(0, ty.size()?) as u64;
        Some(match self.relocations.get(&0) {
            Some(relocation) => {
                Scalar { base: Some(relocation.target), bits: relocation.addend as u64 }
            }
            None if self.relocations.is_empty() => {
                Scalar::number(ty.as_int().map_or(bits, |int| int.wrap(bits)))
            }
            None => return None,
        })
    }

    fn item(&mut self, offset: u32, item: &Item<'a>) -> Option<()> {
        let offset = offset + item.offset;
        let Some(BitField { unit, start, width }) = item.bit_field else {
            return self.value(offset, item.value);
        };
        let shift = unit * 8 - start - width;
        let mask = ((1 << width) - 1) << shift;
        let merged =
            self.read(offset, unit) & !mask | u128::from(number(item.value)?) << shift & mask;
        self.write(offset, unit, merged);
        Some(())
    }

    fn value(&mut self, offset: u32, e: ExprRef<'a>) -> Option<()> {
        let size = e.ty.size()?;
        if let Some(lane) = e.ty.as_quadword() {
            match vector(e, lane) {
                Some(bits) => self.write(offset, size, bits),
                None => self.vector_of_addresses(offset, e, lane)?,
            }
        } else if let (ExprKind::Load(place), true) = (e.kind, e.ty.is_aggregate()) {
            self.load(offset, place)?;
        } else {
            let Scalar { base, bits } = scalar(e)?;
            self.write(offset, size, if base.is_some() { 0 } else { bits.into() });
            self.relocations.remove(&offset);
            if let Some(target) = base {
                let offset = offset + size - 4;
                self.relocations.insert(offset, Relocation { offset, target, addend: bits as i32 });
            }
        }
        Some(())
    }

    /// A vector that the linker must finish.
    fn vector_of_addresses(&mut self, offset: u32, e: ExprRef<'a>, lane: Lane) -> Option<()> {
        self.write(offset, QUADWORD, 0);
        match e.kind {
            ExprKind::Vector(elements) => {
                let offsets = (offset..).step_by(lane.size() as usize);
                elements.iter().zip(offsets).try_for_each(|(e, offset)| self.value(offset, e))
            }
            ExprKind::Reinterpret(inner) if inner.ty.is_quadword() => self.value(offset, inner),
            ExprKind::Load(place) => self.load(offset, place),
            _ => None,
        }
    }

    /// Copies from a literal, or from a `const` object whose initialiser has been seen.
    fn load(&mut self, offset: u32, place: ExprRef<'a>) -> Option<()> {
        let size = place
            .ty
            .size()
            .filter(|&size| size <= LOCAL_STORE_SIZE && place.bit_field().is_none())?;
        if let ExprKind::Literal(_, initialiser) = place.kind {
            return initialiser.items.iter().try_for_each(|item| self.item(offset, item));
        }
        let source = address(place)?;
        let (object, start) = (source.base?, source.bits as u32);
        let Definition::Data(data) = object.definition.get() else { return None };
        let qualifiers = object.ty().qualifiers;
        let is_fixed = (qualifiers.constant || object.name.is_none())
            && !qualifiers.volatile
            && !object.attributes.get().weak;
        let range = start..start.checked_add(size).filter(|&end| is_fixed && end <= data.size)?;
        for (to, from) in self.span(offset, size).iter_mut().zip(range.clone()) {
            *to = data.bytes.get(from as usize).copied().unwrap_or(0);
        }
        let relocations =
            &data.relocations[data.relocations.partition_point(|r| r.offset < start)..];
        for relocation in relocations.iter().take_while(|r| r.offset < range.end) {
            let offset = relocation.offset - start + offset;
            self.relocations.insert(offset, Relocation { offset, ..*relocation });
        }
        Some(())
    }
}

fn vector(e: ExprRef<'_>, lane: Lane) -> Option<u128> {
    let element = Type::of_lane(lane);
    let shift = |index: u32| 128 - 8 * lane.size() * (index + 1);
    let get = |vector: u128, index: u32| {
        let bits = Type::of_lane(lane.unsigned())
            .as_int()
            .map_or(0, |int| int.wrap((vector >> shift(index)) as u64));
        element.as_int().map_or(bits, |int| int.wrap(bits))
    };
    let build = |each: &dyn Fn(u32) -> Option<u64>| {
        let mask = u64::MAX >> (64 - 8 * lane.size());
        (0..lane.per_vector())
            .try_fold(0, |all, index| Some(all | u128::from(each(index)? & mask) << shift(index)))
    };
    match e.kind {
        ExprKind::Vector(elements) => {
            build(&|index| elements.get(index as usize).map_or(Some(0), |e| number(e)))
        }
        ExprKind::Splat(inner) => number(inner).and_then(|bits| build(&|_| Some(bits))),
        ExprKind::Reinterpret(inner) => vector(inner, inner.ty.as_quadword()?),
        ExprKind::Negate(inner) => {
            vector(inner, lane).and_then(|a| build(&|index| fold::negate(element, get(a, index))))
        }
        ExprKind::Binary(op, a, b) => {
            let (a, b) = (vector(a, lane)?, vector(b, lane)?);
            build(&|index| fold::binary(op, element, get(a, index), get(b, index)))
        }
        ExprKind::Load(place) => {
            let mut image = Image::default();
            image.load(0, place)?;
            image.relocations.is_empty().then(|| image.read(0, QUADWORD))
        }
        _ => None,
    }
}

/// The first bytes of an object, or the place of an item that is not constant.
fn evaluate<'a>(initialiser: &Initialiser<'a>) -> std::result::Result<Image<'a>, Span> {
    let mut image = Image::default();
    for item in initialiser.items {
        image.item(0, item).ok_or(item.value.at)?;
    }
    Ok(image)
}

impl<'a> Checker<'a, '_> {
    /// The initial contents of a static object of type `ty`.
    pub fn data(
        &mut self,
        ty: Type<'a>,
        initialiser: &Initialiser<'a>,
        at: Span,
    ) -> Result<&'a Data<'a>> {
        let size = initialiser.items.iter().map(Item::end).fold(ty.size().unwrap_or(0), u32::max);
        if size > LOCAL_STORE_SIZE {
            return fail(
                at,
                format!("this object has {size} bytes, and a local store only {LOCAL_STORE_SIZE}"),
            );
        }
        let image = evaluate(initialiser).map_err(|at| {
            Diagnostic::error(at, "a static object's initialiser must be constant")
        })?;
        self.count_data(image.bytes.len(), at)?;
        let relocations = self.arena.alloc_slice_fill_iter(image.relocations.into_values());
        Ok(self.arena.alloc(Data {
            size,
            bytes: self.arena.alloc_slice_copy(&image.bytes),
            relocations,
        }))
    }

    /// Whether a value could initialise a static object.
    pub fn is_constant(&self, value: ExprRef<'a>) -> bool {
        Image::default().value(0, value).is_some()
    }
}
