//! Guest registers in host registers, and what is known of their values.
//!
//! The register file in memory is up to date wherever generated code can stop, so stopping costs
//! nothing but a jump. This is therefore a cache, and may forget whatever has been written through.

use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Type, Value};
use spu_isa::Quad;

use crate::float::is_ordinary;
use crate::ir::{Ir, Place, SINGLES, WORDS};
use crate::underflow::Grain;

/// A value unused for this many instructions is loaded again, which is cheaper than the spill that
/// keeping it would be likely to take.
const LIFETIME: u32 = 20;

/// What is known of a vector's bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Unknown,
    /// Ordinary singles.
    Singles,
    /// Ordinary singles whose zeros may be negative, where the SPU's are positive. Only arithmetic
    /// may see them so.
    RawSingles,
    /// The result of `cbd` or the like.
    Insertion,
}

/// The value of one register, in as many forms as are at hand.
#[derive(Clone, Copy, Default)]
pub struct Content {
    constant: Option<Quad>,
    vector: Option<Value>,
    preferred: Option<Value>,
    kind: Kind,
    grain: Grain,
    /// The register file does not have it.
    unsaved: bool,
    last_use: u32,
}

impl Content {
    pub fn constant(value: Quad) -> Content {
        let kind = if is_ordinary(value) { Kind::Singles } else { Kind::Unknown };
        Content {
            constant: Some(value),
            kind,
            grain: Grain::of_constant(value),
            ..Content::default()
        }
    }

    pub fn vector(value: Value, kind: Kind) -> Content {
        Content { vector: Some(value), kind, ..Content::default() }
    }

    pub fn with_grain(self, grain: Grain) -> Content {
        Content { grain, ..self }
    }

    /// `scalar` in the preferred slot, and zeros.
    pub fn scalar(ir: &mut Ir<'_>, scalar: Value) -> Content {
        match ir.known(scalar) {
            Some(word) => Content::constant(Quad::from_preferred(word)),
            None => Content { preferred: Some(scalar), ..ir.promote(scalar).into() },
        }
    }
}

impl From<Value> for Content {
    fn from(value: Value) -> Content {
        Content::vector(value, Kind::Unknown)
    }
}

#[derive(Clone)]
pub struct Registers {
    file: Place,
    contents: Box<[Content; 128]>,
    /// Counts instructions.
    now: u32,
}

impl Registers {
    /// With nothing at hand.
    pub fn new(file: Place) -> Registers {
        Registers { file, contents: Box::new([Content::default(); 128]), now: 0 }
    }

    pub fn next_instruction(&mut self) {
        self.now += 1;
    }

    fn place(&self, register: u8) -> Place {
        self.file.at(16 * usize::from(register))
    }

    fn touch(&mut self, register: u8) -> &mut Content {
        let content = &mut self.contents[usize::from(register)];
        if !content.unsaved && self.now - content.last_use > LIFETIME {
            content.vector = None;
            content.preferred = None;
        }
        content.last_use = self.now;
        content
    }

    pub fn constant(&self, register: u8) -> Option<Quad> {
        self.contents[usize::from(register)].constant
    }

    pub fn kind(&self, register: u8) -> Kind {
        self.contents[usize::from(register)].kind
    }

    pub fn grain(&self, register: u8) -> Grain {
        self.contents[usize::from(register)].grain
    }

    /// Whether it is known to be ordinary singles, of which none is denormal.
    pub fn is_result(&self, register: u8) -> bool {
        self.kind(register) == Kind::RawSingles || self.grain(register) == Grain::Normal
    }

    /// Notes that the segment fails unless the value can be a factor.
    pub fn mark_as_factor(&mut self, register: u8) {
        self.contents[usize::from(register)].grain = Grain::Factor;
    }

    /// The value as an operand of single-precision arithmetic.
    pub fn singles(&mut self, ir: &mut Ir<'_>, register: u8) -> Value {
        let value = self.fetch(ir, register, SINGLES);
        ir.cast(SINGLES, value)
    }

    /// The value as words, for an instruction that does not look at their signs.
    pub fn unsigned(&mut self, ir: &mut Ir<'_>, register: u8) -> Value {
        let value = self.fetch(ir, register, WORDS);
        ir.cast(WORDS, value)
    }

    /// The exact bits, in any type of lane.
    pub fn vector(&mut self, ir: &mut Ir<'_>, register: u8) -> Value {
        let value = self.fetch(ir, register, WORDS);
        let content = self.touch(register);
        if content.kind != Kind::RawSingles {
            return value;
        }
        let zero = ir.splat(0);
        let value = ir.float_add(SINGLES, value, zero);
        content.vector = Some(value);
        content.kind = Kind::Singles;
        value
    }

    fn fetch(&mut self, ir: &mut Ir<'_>, register: u8, lanes: Type) -> Value {
        let place = self.place(register);
        let content = self.touch(register);
        match content.constant {
            Some(constant) => ir.constant(lanes, constant),
            None => *content.vector.get_or_insert_with(|| ir.load(lanes, place)),
        }
    }

    pub fn preferred(&mut self, ir: &mut Ir<'_>, register: u8) -> Value {
        let scalar = match *self.touch(register) {
            Content { constant: Some(constant), .. } => return ir.word(constant.preferred()),
            Content { preferred: Some(scalar), .. } => scalar,
            Content { vector: None, .. } => ir.load(I32, self.place(register).at(12)),
            _ => {
                let vector = self.vector(ir, register);
                ir.preferred(vector)
            }
        };
        self.touch(register).preferred = Some(scalar);
        scalar
    }

    /// A copy of the value, with all that is known of it.
    pub fn copy(&mut self, ir: &mut Ir<'_>, register: u8) -> Content {
        self.fetch(ir, register, WORDS);
        *self.touch(register)
    }

    pub fn set(&mut self, register: u8, content: Content) {
        self.contents[usize::from(register)] =
            Content { unsaved: true, last_use: self.now, ..content };
    }

    /// Notes that `value` is what the register file holds.
    pub fn assume(&mut self, register: u8, value: Value) {
        self.contents[usize::from(register)] = Content { last_use: self.now, ..value.into() };
    }

    /// Notes that the segment fails unless the register has this value.
    pub fn mark_as_constant(&mut self, register: u8, value: Quad) {
        let content = &mut self.contents[usize::from(register)];
        *content =
            Content { unsaved: content.unsaved, last_use: self.now, ..Content::constant(value) };
    }

    /// Writes the register through, if it has changed.
    pub fn save(&mut self, ir: &mut Ir<'_>, register: u8) {
        if self.contents[usize::from(register)].unsaved {
            let value = self.vector(ir, register);
            ir.store(value, self.place(register));
            self.contents[usize::from(register)].unsaved = false;
        }
    }

    pub fn save_all(&mut self, ir: &mut Ir<'_>) {
        for register in 0..128 {
            self.save(ir, register);
        }
    }
}
