//! Addresses, loads and stores.

use spu_codegen::ir::{Access, Compare, Emit, Int, Memory, Pattern, Pick, Scalar, Value};

use super::function::Function;
use super::value::{Held, leaves, register_size, scalar};
use crate::syntax::{Attributes, Operand, Type, Typed};
use crate::{Result, unsupported};

/// A longer copy or clearing is left to the library, unless it is of a struct, as its alignment suggests.
pub const MOST_INLINE_BYTES: u32 = 64;

/// The alignment of what lies at `offset` in something that has `align`.
fn alignment_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

impl<'a> Function<'a, '_, '_> {
    pub fn alloca(
        &mut self,
        name: &'a str,
        ty: &Type,
        count: Option<&Typed<'a>>,
        attributes: &Attributes,
    ) -> Result<Value> {
        let align = attributes.align.unwrap_or(ty.align());
        let one = Typed { ty: Type::Int(32), operand: Operand::Bits(1) };
        let count = count.unwrap_or(&one);
        if let (Some(count), 0) = (count.bits(), self.flow.current) {
            return self.allocate(name, ty.size().saturating_mul(count as u32), align);
        }
        let count = self.index(count)?;
        let size = self.builder.int_with(Int::Mul, count, ty.size());
        Ok(self.builder.alloca(size, align))
    }

    /// An integer as a word with its sign.
    pub fn index(&mut self, index: &Typed<'a>) -> Result<Value> {
        let value = self.one(index)?;
        Ok(self.resize(index.ty.bits(), 32, true, value))
    }

    pub fn element_pointer(
        &mut self,
        pointee: &Type,
        base: &Typed<'a>,
        indices: &[Typed<'a>],
    ) -> Result<Value> {
        if base.ty != Type::Pointer || indices.iter().any(|index| !matches!(index.ty, Type::Int(_)))
        {
            return unsupported("a vector of addresses");
        }
        let mut address = self.one(base)?;
        if indices.len() > 1 && self.aligned.contains(pointee, base) {
            address = self.builder.assume_aligned(address, 16);
        }
        let mut ty = &Type::Array(0, pointee.clone().into());
        for index in indices {
            let (step, offset, part) = match (index.bits(), index.ty.bits()) {
                (Some(number), 32..) => {
                    let (offset, part) = ty.part(number as u32)?;
                    (offset, self.builder.word(offset), part)
                }
                _ => {
                    let (part, index) = (ty.part(0)?.1, self.index(index)?);
                    (part.size(), self.builder.int_with(Int::Mul, index, part.size()), part)
                }
            };
            if step != 0 {
                let before = address;
                address = self.builder.int(Int::Add, before, offset);
                if index.bits().is_some() {
                    self.virtuals.offset(address, before, step);
                }
            }
            ty = part;
        }
        Ok(address)
    }

    /// The place that a pointer leads to, for an access that claims this alignment.
    pub fn place(&mut self, pointer: &Typed<'a>, align: u32, volatile: bool) -> Result<Memory> {
        let address = self.one(pointer)?;
        let address = self.builder.assume_aligned(address, align);
        Ok(Memory { address, align, volatile })
    }

    /// The place of each register of a value that is at `pointer`.
    fn places<'t>(
        &mut self,
        ty: &'t Type,
        pointer: &Typed<'a>,
        attributes: &Attributes,
    ) -> Result<Vec<(&'t Type, Memory)>> {
        if matches!(ty, Type::Vector(_, lane) if lane.bits() != 8 * lane.size()) {
            return unsupported(format_args!("a `{ty}` in memory"));
        }
        let align = attributes.align.unwrap_or(ty.align());
        let whole =
            self.place(pointer, align, attributes.has("volatile") || attributes.has("atomic"))?;
        Ok(leaves(ty)?.into_iter().map(|(offset, ty)| (ty, self.within(whole, offset))).collect())
    }

    pub fn load(
        &mut self,
        ty: &Type,
        pointer: &Typed<'a>,
        attributes: &Attributes<'a>,
    ) -> Result<Held> {
        let places = self.places(ty, pointer, attributes)?;
        let held = places.into_iter().map(|(ty, from)| self.load_register(ty, from)).collect();
        let mut held = self.arrived(ty, held)?;
        if let (Type::Pointer, Some(_)) = (ty, pointer.local()) {
            let pointer = self.one(pointer)?;
            self.note_load(held[0], pointer);
        }
        if let (Some(promise), [pointer]) =
            (self.unit.source.node(attributes.attached("align")), &mut held[..])
        {
            *pointer = self
                .builder
                .assume_aligned(*pointer, promise.constants().next().unwrap_or(1) as u32);
        }
        Ok(held)
    }

    pub fn store(
        &mut self,
        value: &Typed<'a>,
        pointer: &Typed<'a>,
        attributes: &Attributes,
    ) -> Result<()> {
        let held = self.held(value)?;
        for ((ty, to), register) in
            self.places(&value.ty, pointer, attributes)?.into_iter().zip(held)
        {
            self.store_register(ty, to, register);
        }
        Ok(())
    }

    pub fn load_register(&mut self, ty: &Type, from: Memory) -> Value {
        let (size, room) = (ty.bits().div_ceil(8), register_size(ty));
        let value = match (scalar(ty), size) {
            (Some(scalar), _) => return self.builder.load(scalar, from),
            (_, 16) => self.builder.load_vector(from),
            (_, 1 | 2 | 4 | 8) => self.builder.load(Scalar::integer(size, false), from),
            _ => {
                let bytes = self.builder.load_bytes(size, from);
                let pattern = Pattern::new(|byte| match (byte + size).checked_sub(room) {
                    _ if byte >= room => Pick::Any,
                    Some(index) => Pick::Byte(index),
                    None => Pick::Zero,
                });
                self.builder.permute(pattern, bytes, bytes)
            }
        };
        if ty.bits() == 8 * size { value } else { self.wrap(ty.bits(), value) }
    }

    pub fn store_register(&mut self, ty: &Type, to: Memory, value: Value) {
        match ty.bits().div_ceil(8) {
            16 => self.builder.store_vector(to, value),
            size @ (1 | 2 | 4 | 8) => self.builder.store(Scalar::integer(size, false), to, value),
            size => {
                let bytes = self.builder.move_bytes(
                    value,
                    size,
                    register_size(ty) - size,
                    Access::position(size),
                );
                self.builder.store_bytes(size, to, bytes);
            }
        }
    }

    /// Nothing else reaches a local store while an instruction runs, so an atomic update is a plain one.
    pub fn update(
        &mut self,
        name: &str,
        pointer: &Typed<'a>,
        value: &Typed<'a>,
        attributes: &Attributes,
    ) -> Result<Held> {
        let (ty, operand) = (&value.ty, self.one(value)?);
        let (bits, place) = (ty.bits(), self.place(pointer, attributes.align.unwrap_or(1), true)?);
        let old = self.load_register(ty, place);
        let new = match name {
            "xchg" => operand,
            "max" | "min" | "umax" | "umin" => {
                self.extreme(name.ends_with("max"), !name.starts_with('u'), bits, old, operand)
            }
            "nand" => {
                let both = self.arithmetic("and", bits, old, operand)?;
                self.complement(bits, both)
            }
            _ => self.arithmetic(name, bits, old, operand)?,
        };
        self.store_register(ty, place, new);
        Ok(vec![old])
    }

    pub fn compare_and_swap(
        &mut self,
        pointer: &Typed<'a>,
        expected: &Typed<'a>,
        new: &Typed<'a>,
        attributes: &Attributes,
    ) -> Result<Held> {
        let (ty, place) = (&expected.ty, self.place(pointer, attributes.align.unwrap_or(1), true)?);
        let (expected, new) = (self.one(expected)?, self.one(new)?);
        let old = self.load_register(ty, place);
        let is_equal = self.compare(Compare::Eq, false, ty.bits(), old, expected);
        let kept = self.choose(ty.bits(), is_equal, new, old);
        self.store_register(ty, place, kept);
        Ok(vec![old, is_equal])
    }

    /// A place on the stack for the time of an instruction.
    pub fn scratch(&mut self, size: u32) -> Memory {
        let slot = self.builder.new_slot(size, 16);
        Memory::new(self.builder.slot_address(slot), 16)
    }

    /// What lies at `offset` in a place.
    pub fn within(&mut self, whole: Memory, offset: u32) -> Memory {
        let address = self.builder.offset(whole.address, offset);
        Memory { address, align: alignment_at(whole.align, offset), ..whole }
    }
}
