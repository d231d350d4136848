//! Loads and stores in terms of quadwords. Each touches only quadwords that hold some of its bytes.

use spu_isa::Opcode;

use crate::analysis::alias::Place;
use crate::ir::{Access, Emit, Int, Op, Part, Pattern, Pick, Value, Width};
use crate::opt::rewrite::Rewriter;

/// The bytes of an access, and what is known of their place in a quadword.
struct Span {
    address: Value,
    size: u32,
    /// The address is `residue` more than a multiple of `modulus`.
    residue: u32,
    modulus: u32,
    volatile: bool,
    parts: Vec<Part>,
}

impl Span {
    fn new(out: &Rewriter, access: Access, parts: Vec<Part>, address: Value) -> Span {
        let (residue, modulus) = match out.known(address).residue() {
            (_, modulus) if modulus < access.align.into() => (0, access.align.into()),
            known => known,
        };
        Span {
            address,
            size: access.size.into(),
            residue,
            modulus,
            volatile: access.volatile,
            parts,
        }
    }

    fn may_straddle(&self) -> bool {
        self.residue + self.size > self.modulus
    }

    /// An address in the quadword that holds a byte. It is rounded down as far as is known to be in the
    /// same quadword, so that neighbouring accesses are seen to share it.
    fn quad_of(&self, out: &mut Rewriter, byte: u32) -> Value {
        out.offset(self.address, self.distance_to(byte))
    }

    /// How far that address is from the span's own.
    fn distance_to(&self, byte: u32) -> u32 {
        let rounded = (self.residue + byte) & !(self.modulus - 1);
        rounded.wrapping_sub(self.residue)
    }

    /// Its parts, counted from that address.
    fn parts_from(&self, byte: u32) -> Vec<Part> {
        let moved = |part: &Part| Part {
            offset: part.offset - self.distance_to(byte) as i8,
            is_aligned: self.modulus == 16,
            ..*part
        };
        self.parts.iter().map(moved).collect()
    }

    /// Loads a quadword for the source.
    fn read_quad(&self, out: &mut Rewriter, byte: u32) -> Value {
        let quad = self.load_quad(out, byte);
        out.function[quad].parts = self.parts_from(byte);
        quad
    }

    /// Loads a quadword only to store most of it again.
    fn load_quad(&self, out: &mut Rewriter, byte: u32) -> Value {
        let address = self.quad_of(out, byte);
        out.parts.clear();
        out.emit(Op::LoadQuad { volatile: self.volatile }, Width::Quad, &[address])
    }

    fn store_quad(&self, out: &mut Rewriter, byte: u32, quad: Value) -> Value {
        let address = self.quad_of(out, byte);
        out.parts = self.parts_from(byte);
        out.emit(Op::StoreQuad { volatile: self.volatile }, Width::Word, &[address, quad])
    }

    /// Minus the offset of the first byte in its quadword, which is how shifts to the right count.
    fn negated_offset(&self, out: &mut Rewriter) -> Value {
        let low_bits = rotation(out, self.address, 0);
        let (zero, offset) = (out.word(0), out.int_with(Int::And, low_bits, 15));
        out.int(Int::Sub, zero, offset)
    }
}

pub fn load(out: &mut Rewriter, access: Access, parts: Vec<Part>, address: Value) -> Value {
    let span = Span::new(out, access, parts, address);
    let position = Access::position(span.size);
    let mut quad = span.read_quad(out, 0);
    let last = if span.may_straddle() { span.read_quad(out, span.size - 1) } else { quad };
    if span.modulus == 16 {
        return out.permute(Pattern::moving(span.size, span.residue, position), quad, last);
    }
    if span.may_straddle() {
        let (ones, count) = (out.quad(u128::MAX), span.negated_offset(out));
        let from_first = out.op(Opcode::Rotqmby, Width::Quad, &[ones, count]);
        quad = out.op(Opcode::Selb, Width::Quad, &[last, quad, from_first]);
    }
    let count = rotation(out, address, position.wrapping_neg());
    out.op(Opcode::Rotqby, Width::holding(span.size), &[quad, count])
}

/// `address + offset` modulo 16, in a form that the same field of other elements shares.
fn rotation(out: &mut Rewriter, address: Value, offset: u32) -> Value {
    let (base, more) = split_low_bits(out, address);
    out.offset(base, more.wrapping_add(offset) % 16)
}

/// A base and an offset whose sum has the address's low four bits.
fn split_low_bits(out: &Rewriter, address: Value) -> (Value, u32) {
    let (base, offset) = out.function.split_offset(address);
    let is_aligned = |value: Value| out.known(value).residue() == (0, 16);
    match out.function.operands(base, Int::Add) {
        Some((aligned, other) | (other, aligned)) if is_aligned(aligned) => (other, offset),
        _ => (base, offset),
    }
}

pub fn store(
    out: &mut Rewriter,
    access: Access,
    parts: Vec<Part>,
    place: &Place,
    address: Value,
    value: Value,
) -> Value {
    let span = Span::new(out, access, parts, address);
    if span.modulus == 16 {
        let object_size = place.object_size(&out.function, out.program);
        let ends_object = object_size
            .is_some_and(|size| i64::from(place.offset) + i64::from(span.size) == size.into());
        store_in_place(out, &span, value, ends_object)
    } else if span.size.is_power_of_two()
        && span.size <= span.modulus
        && span.residue.is_multiple_of(span.size)
    {
        let controls = [Opcode::Cbd, Opcode::Chd, Opcode::Cwd, Opcode::Cdd];
        let (base, offset) = split_low_bits(out, address);
        let control = out.op_with(
            controls[span.size.ilog2() as usize],
            Width::Quad,
            base,
            offset as i32 & 15,
        );
        let old = span.load_quad(out, 0);
        let new = out.op(Opcode::Shufb, Width::Quad, &[value, old, control]);
        span.store_quad(out, 0, new)
    } else {
        store_under_masks(out, &span, value)
    }
}

/// Stores at a known offset in a quadword. What follows the end of an object is only padding.
fn store_in_place(out: &mut Rewriter, span: &Span, value: Value, ends_object: bool) -> Value {
    let mut last = value;
    for start in (0..span.residue + span.size).step_by(16) {
        let pattern = Pattern::new(|byte| match (start + byte).checked_sub(span.residue) {
            Some(index) if index < span.size => Pick::Byte(Access::position(span.size) + index),
            Some(_) if ends_object => Pick::Any,
            _ => Pick::Byte(16 + byte),
        });
        let keeps_some = pattern.picks().any(|(_, pick)| matches!(pick, Pick::Byte(16..)));
        let byte = start.saturating_sub(span.residue);
        let old = if keeps_some { span.load_quad(out, byte) } else { value };
        let new = out.permute(pattern, value, old);
        last = span.store_quad(out, byte, new);
    }
    last
}

/// Stores at any address. If both ends prove to be in one quadword, the first store changes nothing.
fn store_under_masks(out: &mut Rewriter, span: &Span, value: Value) -> Value {
    let bytes = out.quad(!u128::MAX.unbounded_shr(8 * span.size));
    let right = span.negated_offset(out);
    let count = out.offset(right, Access::position(span.size));
    let rotated = out.op(Opcode::Rotqby, Width::Quad, &[value, count]);
    let first = span.load_quad(out, 0);
    if span.may_straddle() {
        let left = out.offset(right, 16);
        let mask = out.op(Opcode::Shlqby, Width::Quad, &[bytes, left]);
        let last = span.load_quad(out, span.size - 1);
        let new = out.op(Opcode::Selb, Width::Quad, &[last, rotated, mask]);
        span.store_quad(out, span.size - 1, new);
    }
    let mask = out.op(Opcode::Rotqmby, Width::Quad, &[bytes, right]);
    let new = out.op(Opcode::Selb, Width::Quad, &[first, rotated, mask]);
    span.store_quad(out, 0, new)
}
