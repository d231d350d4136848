//! A task as the SPU sees it: a record, and a heap of buffers in main memory.

use std::collections::BTreeMap;

use spu_data::SpuData;
use spu_jobsys::Buffer;

use crate::error::{RunError, RunErrorKind};
use crate::program::Program;
use crate::task::{BYTES_PER_COMMAND, Outcome, Task};
use crate::value::{Type, Value, canonical};

/// The bytes in a line of the SPU's cache. A heap is a whole number of lines.
pub const LINE_SIZE: usize = 1024;
/// Each buffer starts at a multiple of this within its heap.
pub const BUFFER_ALIGN: usize = 16;
/// One for each register and port, and one for the buffer that is being made.
pub const MAX_BUFFERS: usize = 256 + 256 + 1;

#[derive(SpuData, Clone, Copy)]
#[spu(name = "BicFailure")]
enum Failure {
    None,
    WrongType,
    OutsideBuffer,
    DivisionByZero,
    BadJump,
    Allocation,
    Runaway,
}

#[derive(SpuData, Clone, Copy)]
#[spu(name = "BicPort", align = 16)]
struct Port {
    /// A number's bits. For a buffer: its size in main memory, and its `Block *` during the job.
    value: i64,
    /// Where a buffer lies in the heap when the job has ended.
    address: u32,
    r#type: Type,
    is_set: bool,
}

#[derive(SpuData, Clone)]
#[spu(name = "BicTask")]
pub struct Record {
    ports: [Port; 256],
    /// Neither the task nor the program uses the ports from this one on.
    port_count: u32,
    heap: u32,
    heap_size: u32,
    free_memory: u32,
    /// The program, for the interpreter.
    image: u32,
    image_size: u32,
    code_size: u32,
    commands_left: i64,
    bytes_left: i64,
    has_run: bool,
    failure: Failure,
    /// Of the command that failed.
    location: u32,
    /// The numbers of the matching `RunErrorKind`.
    details: [i64; 3],
}

/// A range of main memory.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    address: u32,
    size: u32,
}

impl Extent {
    pub fn of(buffer: &Buffer<u8>, start: usize, size: usize) -> Extent {
        Extent { address: buffer.address(start).address(), size: size as u32 }
    }
}

/// The buffers among a task's ports, each with its offset in the heap.
pub fn inputs(task: &Task) -> impl Iterator<Item = (usize, &[u8])> {
    task.ports.values().filter_map(Value::as_buffer).scan(0, |end, bytes| {
        let start = *end;
        *end += bytes.len().next_multiple_of(BUFFER_ALIGN);
        Some((start, bytes))
    })
}

/// Room for any set of buffers that the task's limit allows.
pub fn heap_size(task: &Task) -> usize {
    let given: usize = inputs(task).map(|(_, bytes)| bytes.len()).sum();
    (given + task.max_memory as usize + MAX_BUFFERS * BUFFER_ALIGN).next_multiple_of(LINE_SIZE)
}

impl Record {
    pub fn new(program: &Program, task: &Task, heap: Extent, image: Extent) -> Record {
        let mut ports = [Port { value: 0, address: 0, r#type: Type::Int, is_set: false }; 256];
        for (&number, value) in &task.ports {
            let (r#type, value) = match value {
                Value::Int(int) => (Type::Int, *int),
                Value::Float(float) => (Type::Float, float.to_bits().cast_signed()),
                Value::Buffer(bytes) => (Type::Buffer, bytes.len() as i64),
            };
            ports[usize::from(number)] = Port { value, address: 0, r#type, is_set: true };
        }
        let highest_port = task.ports.keys().copied().chain(program.output_ports()).max();
        Record {
            ports,
            port_count: highest_port.map_or(0, |port| u32::from(port) + 1),
            heap: heap.address,
            heap_size: heap.size,
            free_memory: task.max_memory,
            image: image.address,
            image_size: image.size,
            code_size: program.code().len() as u32,
            commands_left: task.max_commands.cast_signed(),
            bytes_left: (task.max_commands * BYTES_PER_COMMAND).cast_signed(),
            has_run: false,
            failure: Failure::None,
            location: 0,
            details: [0; 3],
        }
    }

    /// What the job left in the record, if it has run. `read` copies a range of the task's heap.
    pub fn result(
        &self,
        program: &Program,
        limit: u64,
        read: impl Fn(usize, usize) -> Vec<u8>,
    ) -> Option<Result<Outcome, RunError>> {
        if !self.has_run {
            return None;
        }
        if let Some(error) = self.error(program, limit) {
            return Some(Err(error));
        }
        let value = |port: &Port| match port.r#type {
            Type::Int => Value::Int(port.value),
            Type::Float => Value::Float(canonical(f64::from_bits(port.value.cast_unsigned()))),
            Type::Buffer => Value::Buffer(read(port.address as usize, port.value as usize)),
        };
        let set = (0..=u8::MAX).zip(&self.ports).filter(|(_, port)| port.is_set);
        let ports: BTreeMap<_, _> = set.map(|(number, port)| (number, value(port))).collect();
        Some(Ok(Outcome { ports, commands: limit.cast_signed().abs_diff(self.commands_left) }))
    }

    fn error(&self, program: &Program, limit: u64) -> Option<RunError> {
        let index = program
            .index_at(self.location.into())
            .expect("the runtime reports a command's location");
        let [first, second, third] = self.details;
        let kind = match self.failure {
            Failure::None => return None,
            Failure::WrongType => {
                let inputs = program.commands()[index].typed_inputs().iter().enumerate();
                let found = inputs.map(|(position, &input)| {
                    (input, Type::read(&[(first >> (4 * position)) as u8 & 15]))
                });
                RunErrorKind::WrongType { found: found.collect() }
            }
            Failure::OutsideBuffer => {
                RunErrorKind::OutsideBuffer { offset: first, count: second, length: third }
            }
            Failure::DivisionByZero => RunErrorKind::DivisionByZero,
            Failure::BadJump => RunErrorKind::BadJump { location: first },
            Failure::Allocation => RunErrorKind::Allocation { size: first, available: second },
            Failure::Runaway => RunErrorKind::Runaway { limit },
        };
        Some(program.error(index, kind))
    }
}
