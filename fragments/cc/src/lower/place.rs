//! Finding, reading and writing places: plain memory, bit-fields and vector elements.

use spu_codegen::ir::{Binary, Emit, Memory, Origin, Region, Scalar, Value};

use super::function::Function;
use super::{scalar, size};
use crate::tree::{ExprKind, ExprRef, Initialiser, Item, Object, Storage};
use crate::types::{BitField, QUADWORD, Type, alignment_at};

#[derive(Clone, Copy)]
pub struct Place {
    memory: Memory,
    part: Part,
    /// If it is in main memory, how many bytes there hold it.
    far: Option<u32>,
}

#[derive(Clone, Copy)]
enum Part {
    Whole,
    Bits(BitField),
    /// The element at this index.
    Lane(Value),
    /// No memory at all, but this register.
    Register(u8),
}

/// The unsigned type in which a number of so many bytes is worked on.
fn register(bytes: u32) -> Scalar {
    if bytes > 4 { Scalar::U64 } else { Scalar::U32 }
}

/// A bit-field as fields whose units can be loaded whole, each with its offset, high bits first.
fn pieces(field: BitField) -> Vec<(u32, BitField)> {
    if field.unit.is_power_of_two() {
        return vec![(0, field)];
    }
    let piece = |byte: u32| {
        let (start, end) =
            (field.start.max(8 * byte), (field.start + field.width).min(8 * byte + 8));
        (byte, BitField { unit: 1, start: start - 8 * byte, width: end - start })
    };
    (0..field.unit).map(piece).collect()
}

fn unit_scalar(field: BitField) -> Scalar {
    [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][field.unit.ilog2() as usize]
}

impl<'a> Function<'a, '_, '_> {
    pub fn place(&mut self, e: ExprRef<'a>) -> Place {
        let whole = |memory| (memory, Part::Whole);
        let (memory, part) = match e.kind {
            _ if let Some(register) = e.register().filter(|it| it.holds_value) => {
                (Memory::new(self.builder.undefined(), 1), Part::Register(register.number))
            }
            ExprKind::Object(object) => whole(self.object(object)),
            ExprKind::Deref(pointer) => {
                let address = self.value(pointer);
                // A typedef may be aligned beyond its size, and then its neighbours are not.
                let align = alignment_at(e.ty.align(), size(e.ty));
                whole(Memory::new(self.builder.assume_aligned(address, align), align))
            }
            ExprKind::Member(record, member) => {
                let record = self.place(record).memory;
                (
                    self.within(record, member.offset),
                    member.bit_field.map_or(Part::Whole, Part::Bits),
                )
            }
            ExprKind::Lane(vector, index) => {
                (self.place(vector).memory, Part::Lane(self.value(index)))
            }
            ExprKind::Literal(object, initialiser) => whole(self.initialise(object, initialiser)),
            _ if e.ty.is_aggregate() => whole(Memory::new(self.value(e), e.ty.align())),
            _ => {
                let (value, memory) = (self.value(e), self.temporary(e.ty));
                self.store(e.ty, memory, value);
                whole(memory)
            }
        };
        let far = (e.ty.qualifiers.far && e.is_place()).then(|| match part {
            Part::Bits(field) => field.unit,
            Part::Lane(_) => QUADWORD,
            Part::Whole | Part::Register(_) => size(e.ty),
        });
        Place { memory: Memory { volatile: e.ty.is_volatile(), ..memory }, part, far }
    }

    fn object(&mut self, object: &'a Object<'a>) -> Memory {
        if object.storage() != Storage::Automatic {
            let symbol = self.unit.symbol(object);
            return Memory::new(self.builder.address(symbol), object.align());
        }
        let memory = self.local(object);
        if !object.ty().has_variable_size() {
            return memory;
        }
        let address = self.builder.load(Scalar::U32, memory);
        Memory { address: self.builder.claim(address, Origin::Pointer), ..memory }
    }

    fn within(&mut self, memory: Memory, offset: u32) -> Memory {
        let address = self.builder.offset(memory.address, offset);
        Memory { address, align: alignment_at(memory.align, offset), ..memory }
    }

    pub fn address(&mut self, e: ExprRef<'a>) -> Value {
        // No alignment is assumed of a pointer that is only added to.
        match e.kind {
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Member(record, member) if !e.ty.is_array() => {
                let record = self.address(record);
                self.builder.offset(record, member.offset)
            }
            ExprKind::Lane(vector, index) => {
                let (vector, index) = (self.address(vector), self.value(index));
                let size = self.builder.word(size(e.ty));
                let offset = self.builder.binary(Binary::Mul, Scalar::U32, index, size);
                self.builder.binary(Binary::Add, Scalar::U32, vector, offset)
            }
            _ => self.place(e).memory.address,
        }
    }

    /// What memory holds. An aggregate is given as the address of plain, aligned memory.
    pub fn load(&mut self, ty: Type<'a>, from: Memory) -> Value {
        if ty.is_quadword() {
            self.builder.load_vector(from)
        } else if !ty.is_aggregate() {
            let value = self.builder.load(scalar(ty), from);
            self.arrived(ty, value)
        } else if from.volatile || from.align < ty.align() {
            let copy = self.temporary(ty);
            self.builder.copy(copy, from, size(ty));
            copy.address
        } else {
            from.address
        }
    }

    pub fn store(&mut self, ty: Type<'a>, to: Memory, value: Value) {
        if ty.is_quadword() {
            self.builder.store_vector(to, value);
        } else if ty.is_aggregate() {
            self.builder.copy(to, Memory::new(value, ty.align()), size(ty));
        } else {
            self.builder.store(scalar(ty), to, value);
        }
    }

    pub fn read(&mut self, ty: Type<'a>, from: Place) -> Value {
        if let Some(bytes) = from.far {
            let memory = self.fetch(ty, from.memory, bytes);
            return self.read(ty, Place { memory, far: None, ..from });
        }
        match from.part {
            Part::Whole => self.load(ty, from.memory),
            Part::Register(number) => {
                let register = self.read_register(number);
                let value = self.narrowed(ty, register);
                self.converted(Type::QWORD, ty, value)
            }
            Part::Bits(field) => self.read_bits(scalar(ty), from.memory, field),
            Part::Lane(index) => {
                let vector = self.builder.load_vector(from.memory);
                self.builder.extract(scalar(ty), vector, index)
            }
        }
    }

    /// Writes a value, and gives what the place then holds.
    pub fn write(&mut self, ty: Type<'a>, to: Place, value: Value) -> Value {
        if let Some(bytes) = to.far {
            return self.change_far(ty, to.memory, bytes, |this, memory| {
                this.write(ty, Place { memory, far: None, ..to }, value)
            });
        }
        match to.part {
            Part::Whole => self.store(ty, to.memory, value),
            Part::Register(number) => self.write_register(number, value),
            Part::Bits(field) => {
                self.write_bits(scalar(ty), to.memory, field, value);
                return self.low_bits(scalar(ty), field.width, value);
            }
            Part::Lane(index) => {
                let vector = self.builder.load_vector(to.memory);
                let vector = self.builder.insert(scalar(ty), vector, index, value);
                self.builder.store_vector(to.memory, vector);
            }
        }
        value
    }

    fn shift(&mut self, op: Binary, scalar: Scalar, value: Value, count: u32) -> Value {
        if count == 0 {
            return value;
        }
        let count = self.builder.word(count);
        self.builder.binary(op, scalar, value, count)
    }

    fn mask(&mut self, scalar: Scalar, value: Value, mask: u64) -> Value {
        let mask = self.constant(scalar, mask);
        self.builder.binary(Binary::And, scalar, value, mask)
    }

    /// The low `width` bits of a value of type `ty`, extended as that type's signedness says.
    fn low_bits(&mut self, ty: Scalar, width: u32, value: Value) -> Value {
        let wide = register(ty.size());
        if !ty.is_signed() {
            return self.mask(wide, value, u64::MAX >> (64 - width));
        }
        let (signed, unused) =
            (if wide == Scalar::U64 { Scalar::I64 } else { Scalar::I32 }, 8 * wide.size() - width);
        let top = self.shift(Binary::Shl, signed, value, unused);
        self.shift(Binary::Shr, signed, top, unused)
    }

    fn read_bits(&mut self, ty: Scalar, memory: Memory, field: BitField) -> Value {
        let (wide, mut bits) = (register(ty.size()), None);
        for (offset, piece) in pieces(field) {
            let (from, own) = (self.within(memory, offset), register(piece.unit));
            let unit = self.builder.load(unit_scalar(piece), from);
            let low =
                self.shift(Binary::Shr, own, unit, 8 * piece.unit - piece.start - piece.width);
            let low = self.builder.convert(own, wide, low);
            bits = Some(bits.map_or(low, |high| {
                let high = self.shift(Binary::Shl, wide, high, piece.width);
                self.builder.binary(Binary::Or, wide, high, low)
            }));
        }
        let bits = bits.unwrap_or_else(|| self.builder.undefined());
        self.low_bits(ty, field.width, bits)
    }

    fn write_bits(&mut self, ty: Scalar, memory: Memory, field: BitField, value: Value) {
        let (wide, mut remaining) = (register(ty.size()), field.width);
        for (offset, piece) in pieces(field) {
            remaining -= piece.width;
            let (to, own) = (self.within(memory, offset), register(piece.unit));
            let position = 8 * piece.unit - piece.start - piece.width;
            let mask = u64::MAX >> (64 - piece.width) << position;
            let new = self.shift(Binary::Shr, wide, value, remaining);
            let new = self.builder.convert(wide, own, new);
            let new = self.shift(Binary::Shl, own, new, position);
            let old = self.builder.load_to_keep(unit_scalar(piece), to);
            let (new, old) = (self.mask(own, new, mask), self.mask(own, old, !mask));
            let merged = self.builder.binary(Binary::Or, own, old, new);
            self.builder.store(unit_scalar(piece), to, merged);
        }
    }

    /// Gives an automatic object its initial value.
    pub fn initialise(&mut self, object: &'a Object<'a>, initialiser: &Initialiser<'a>) -> Memory {
        for e in initialiser.prelude {
            self.value(e);
        }
        let (memory, size) = (self.local(object), size(object.ty()));
        let covers = |end, item: &Item<'a>| {
            (item.offset == end && item.bit_field.is_none()).then(|| item.end())
        };
        if initialiser.items.iter().try_fold(0, covers) == Some(size) {
            for item in initialiser.items {
                let mut value = self.value(item.value);
                if let Some(&call) = self.restricted.get(&object.id) {
                    value = self.builder.within(Region::Parameter(object.id), value, call);
                }
                self.initialise_item(memory, item, Some(value));
            }
            return memory;
        }
        // A literal in a loop may read its own earlier value, so clearing it waits for its items.
        let early = |item: &Item<'a>| {
            (object.name.is_none() && !item.value.ty.is_aggregate()).then(|| self.value(item.value))
        };
        let values: Vec<_> = initialiser.items.iter().map(early).collect();
        self.builder.clear(memory, size);
        initialiser
            .items
            .iter()
            .zip(values)
            .for_each(|(item, value)| self.initialise_item(memory, item, value));
        memory
    }

    fn initialise_item(&mut self, object: Memory, item: &Item<'a>, value: Option<Value>) {
        let value = value.unwrap_or_else(|| self.value(item.value));
        let memory = self.within(object, item.offset);
        self.write(
            item.value.ty,
            Place { memory, part: item.bit_field.map_or(Part::Whole, Part::Bits), far: None },
            value,
        );
    }
}
