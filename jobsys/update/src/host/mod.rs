//! The host's side: plain Rust that plays the job system's part.

mod collider;
mod containers;
mod job;

use spu_data::{SpuData, Type};
use spu_isa::{Instruction, Opcode};

pub use collider::Collider;
pub use containers::{Atomics, LargeTable, List};
pub(crate) use job::Job;

use crate::Query;
use crate::si::Quad;

macro_rules! sources {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../", $name)))),*] };
}

/// This crate's files, for the job system to build for the SPU. The first is its root.
pub const SOURCES: &[(&str, &str)] = sources![
    "lib.rs",
    "collision.rs",
    "context.rs",
    "dma.rs",
    "effect.rs",
    "si.rs",
    "spu/mod.rs",
    "spu/containers.rs",
    "spu/data.rs",
    "spu/glam/floats.rs",
    "spu/glam/integers.rs",
    "spu/glam/lanes.rs",
    "spu/glam/matrices.rs",
    "spu/glam/mod.rs",
    "spu/glam/quat.rs",
    "spu/glue.rs",
    "spu/job.rs",
];

/// The source of the procedural macros that it needs there.
pub const MACROS: &str = include_str!("../../macros/lib.rs");

impl SpuData for Query {
    const SIZE: usize = u32::SIZE;
    const ALIGN: usize = u32::ALIGN;

    fn read(bytes: &[u8]) -> Self {
        Query(u32::read(bytes))
    }

    fn write(&self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }

    fn describe() -> Type {
        u32::describe()
    }
}

pub(crate) fn to_bits<T: SpuData>(lanes: T) -> u128 {
    let mut bytes = [0; 16];
    lanes.write(&mut bytes);
    u128::from_be_bytes(bytes)
}

pub(crate) fn from_bits<T: SpuData>(bits: u128) -> T {
    T::read(&bits.to_be_bytes())
}

/// A third register is `rc` or `rt`, whichever the instruction reads.
pub(crate) fn evaluate(mnemonic: &str, registers: &[Quad], imm: i32) -> Quad {
    let opcode =
        Opcode::from_mnemonic(mnemonic).expect("each intrinsic is named after its instruction");
    let register =
        |index| spu_isa::Quad::from_u128(registers.get(index).map_or(0, |it: &Quad| it.0));
    let [a, b, c] = [0, 1, 2].map(register);
    let result = spu_isa::evaluate(&Instruction { imm, ..Instruction::new(opcode) }, a, b, c, c);
    Quad(result.expect("each intrinsic depends on its operands alone").to_u128())
}
