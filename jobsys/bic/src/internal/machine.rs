//! Registers, ports and the limits on what they hold.

use std::ops::Range;

use crate::error::RunErrorKind;
use crate::task::{BYTES_PER_COMMAND, Task};
use crate::value::{Type, Value, canonical};

/// Why a command failed. The runner fills in which types were wrong.
pub enum Failure {
    WrongType,
    Other(Box<RunErrorKind>),
}

impl From<RunErrorKind> for Failure {
    #[cold]
    fn from(kind: RunErrorKind) -> Self {
        Failure::Other(Box::new(kind))
    }
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// A register's parts lie in separate arrays, so that arithmetic touches no `Vec`, and a byte
/// indexes them without a bounds check.
#[derive(Clone)]
pub struct Machine {
    types: [Type; 256],
    bits: [u64; 256],
    buffers: [Vec<u8>; 256],
    pub ports: [Option<Value>; 256],
    pub max_commands: u64,
    free_memory: i64,
    /// How many more bytes whole-buffer commands may go through.
    work_left: i64,
}

impl Machine {
    pub fn new(mut task: Task) -> Self {
        Machine {
            types: [Type::Int; 256],
            bits: [0; 256],
            buffers: [const { Vec::new() }; 256],
            ports: std::array::from_fn(|port| {
                task.ports.remove(&(port as u8)).map(Value::canonical)
            }),
            max_commands: task.max_commands,
            free_memory: task.max_memory.into(),
            work_left: (task.max_commands * BYTES_PER_COMMAND).cast_signed(),
        }
    }

    #[inline(always)]
    pub fn type_of(&self, register: u8) -> Type {
        self.types[usize::from(register)]
    }

    /// The bits of a number of either type.
    #[inline(always)]
    pub fn bits(&self, register: u8) -> u64 {
        self.bits[usize::from(register)]
    }

    #[inline(always)]
    fn expect(&self, register: u8, ty: Type) -> Result<usize> {
        if self.type_of(register) == ty { Ok(register.into()) } else { Err(Failure::WrongType) }
    }

    #[inline(always)]
    pub fn int(&self, register: u8) -> Result<i64> {
        Ok(self.bits[self.expect(register, Type::Int)?].cast_signed())
    }

    #[inline(always)]
    pub fn float(&self, register: u8) -> Result<f64> {
        Ok(f64::from_bits(self.bits[self.expect(register, Type::Float)?]))
    }

    #[inline(always)]
    pub fn buffer(&self, register: u8) -> Result<&[u8]> {
        Ok(&self.buffers[self.expect(register, Type::Buffer)?])
    }

    #[inline(always)]
    pub fn buffer_mut(&mut self, register: u8) -> Result<&mut [u8]> {
        Ok(&mut self.buffers[self.expect(register, Type::Buffer)?])
    }

    /// Copies a range of one buffer register to a place in another, or in the same.
    pub fn copy_bytes(&mut self, to: u8, at: usize, from: u8, range: Range<usize>) {
        match self.buffers.get_disjoint_mut([usize::from(to), usize::from(from)]) {
            Ok([to, from]) => to[at..][..range.len()].copy_from_slice(&from[range]),
            Err(_) => self.buffers[usize::from(to)].copy_within(range, at),
        }
    }

    /// A copy of a register that is not counted against the limits.
    pub fn value(&self, register: u8) -> Value {
        match self.type_of(register) {
            Type::Int => Value::Int(self.bits(register).cast_signed()),
            Type::Float => Value::Float(canonical(f64::from_bits(self.bits(register)))),
            Type::Buffer => Value::Buffer(self.buffers[usize::from(register)].clone()),
        }
    }

    #[inline(always)]
    pub fn set_bits(&mut self, register: u8, ty: Type, bits: u64) {
        if self.type_of(register) == Type::Buffer {
            self.release(register);
        }
        self.types[usize::from(register)] = ty;
        self.bits[usize::from(register)] = bits;
    }

    #[inline(always)]
    pub fn set_int(&mut self, register: u8, int: i64) {
        self.set_bits(register, Type::Int, int.cast_unsigned());
    }

    #[inline(always)]
    pub fn set_float(&mut self, register: u8, float: f64) {
        self.set_bits(register, Type::Float, float.to_bits());
    }

    /// `bytes` must have been [reserved](Self::reserve).
    pub fn set_buffer(&mut self, register: u8, bytes: Vec<u8>) {
        self.set_bits(register, Type::Buffer, 0);
        self.buffers[usize::from(register)] = bytes;
    }

    #[cold]
    fn release(&mut self, register: u8) {
        self.free_memory += std::mem::take(&mut self.buffers[usize::from(register)]).len() as i64;
    }

    /// A buffer in `value` must have been [reserved](Self::reserve).
    pub fn set_port(&mut self, port: u8, value: Value) {
        if let Some(Value::Buffer(old)) = self.ports[usize::from(port)].replace(value) {
            self.free_memory += old.len() as i64;
        }
    }

    /// Sets a port from outside, which leaves the program as much room as it had.
    pub fn give_port(&mut self, port: u8, value: Value) {
        self.ports[usize::from(port)] = Some(value.canonical());
    }

    /// Counts a new buffer against the limits.
    pub fn reserve(&mut self, size: i64) -> Result {
        if !(0..=self.free_memory).contains(&size) {
            return Err(RunErrorKind::Allocation { size, available: self.free_memory }.into());
        }
        self.free_memory -= size;
        self.charge(size as usize)
    }

    /// Counts going through some bytes against the limit on commands.
    pub fn charge(&mut self, bytes: usize) -> Result {
        self.work_left -= bytes as i64;
        if self.work_left < 0 { Err(self.runaway()) } else { Ok(()) }
    }

    pub fn runaway(&self) -> Failure {
        RunErrorKind::Runaway { limit: self.max_commands }.into()
    }
}

/// `count` bytes from `offset`, if they lie within `buffer`.
#[inline(always)]
pub fn range(buffer: &[u8], offset: i64, count: i64) -> Result<Range<usize>> {
    let length = buffer.len() as i64;
    if offset < 0 || count < 0 || count > length - offset {
        return Err(RunErrorKind::OutsideBuffer { offset, count, length }.into());
    }
    Ok(offset as usize..(offset + count) as usize)
}
