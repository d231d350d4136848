//! The interpreter's inner loop: the commands that take a fixed time.

use std::cmp::Ordering;

use super::machine::{Failure, Machine, Result, range};
use super::maths;
use crate::command::{Command, Opcode};
use crate::error::RunErrorKind;
use crate::program::Program;
use crate::value::{Type, Value, canonical};

/// How far a task has come.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// The index of the next command.
    pub next: usize,
    pub executed: u64,
}

/// Why the loop returned. After a failure, too, the position is at the command concerned.
pub enum Pause {
    Budget,
    End,
    /// The next command is one for [`buffers`](super::buffers).
    WholeBuffer,
}

enum Flow {
    Next,
    Jump(usize),
    WholeBuffer,
}

/// Runs until `until` commands have been executed in all.
pub fn run(
    machine: &mut Machine,
    program: &Program,
    position: &mut Position,
    until: u64,
) -> Result<Pause> {
    let commands = program.commands();
    let Position { mut next, mut executed } = *position;
    let pause = loop {
        let Some(command) = commands.get(next) else { break Ok(Pause::End) };
        if executed == until {
            break Ok(Pause::Budget);
        }
        match execute(machine, program, command) {
            Ok(Flow::Next) => next += 1,
            Ok(Flow::Jump(target)) if executed >= machine.max_commands && target <= next => {
                break Err(machine.runaway());
            }
            Ok(Flow::Jump(target)) => next = target,
            Ok(Flow::WholeBuffer) => break Ok(Pause::WholeBuffer),
            Err(failure) => break Err(failure),
        }
        executed += 1;
    };
    *position = Position { next, executed };
    pause
}

#[inline(always)]
fn execute(m: &mut Machine, program: &Program, command: &Command) -> Result<Flow> {
    use Opcode::*;
    let &Command { registers: [a, b, ..], .. } = command;
    match command.opcode {
        End => return Ok(Flow::Jump(program.commands().len())),
        Reserve => {}
        PortIn => match m.ports[usize::from(a)] {
            None => m.set_int(b, 0),
            Some(Value::Int(int)) => m.set_int(b, int),
            Some(Value::Float(float)) => m.set_float(b, float),
            Some(Value::Buffer(_)) => return Ok(Flow::WholeBuffer),
        },
        PortOut if m.type_of(b) != Type::Buffer => m.set_port(a, m.value(b)),
        Copy if m.type_of(b) != Type::Buffer => m.set_bits(a, m.type_of(b), m.bits(b)),
        PortOut | Copy | SetText | Allocate | CopyBytes | Concatenate | CompareBytes
        | GetString | SetString | IntToString => {
            return Ok(Flow::WholeBuffer);
        }
        SetInt => m.set_bits(a, Type::Int, command.literal),
        SetFloat => m.set_bits(a, Type::Float, command.literal),
        SetLabel => m.set_int(a, program.location_of(command.literal as usize) as i64),
        Free => {
            m.buffer(a)?;
            m.set_int(a, 0);
        }

        StoreLocation => m.set_int(0, i64::from(command.location) + 1),
        JumpRegister => {
            let location = m.int(0)?;
            return program
                .index_at(location)
                .map(Flow::Jump)
                .ok_or_else(|| RunErrorKind::BadJump { location }.into());
        }
        Jump => return Ok(Flow::Jump(command.literal as usize)),
        JumpZero => return branch(m, command, |x| x == 0, |x| x == 0.0),
        JumpPositive => return branch(m, command, |x| x > 0, |x| x > 0.0),
        JumpNegative => return branch(m, command, |x| x < 0, |x| x < 0.0),
        JumpNotZero => return branch(m, command, |x| x != 0, |x| x != 0.0),
        JumpAtLeastZero => return branch(m, command, |x| x >= 0, |x| x >= 0.0),
        JumpAtMostZero => return branch(m, command, |x| x <= 0, |x| x <= 0.0),

        Add => numbers(m, a, b, i64::wrapping_add, |x, y| x + y)?,
        Subtract => numbers(m, a, b, i64::wrapping_sub, |x, y| x - y)?,
        Multiply => numbers(m, a, b, i64::wrapping_mul, |x, y| x * y)?,
        Divide => division(m, a, b, i64::wrapping_div, |x, y| x / y)?,
        Remainder => division(m, a, b, i64::wrapping_rem, |x, y| x % y)?,
        Minimum => numbers(m, a, b, i64::min, |x, y| if y < x { y } else { x })?,
        Maximum => numbers(m, a, b, i64::max, |x, y| if y > x { y } else { x })?,
        Compare => m.set_int(0, compare(m, a, b)? as i64),
        Negate => numbers(m, a, a, |x, _| x.wrapping_neg(), |x, _| -x)?,
        Absolute => numbers(m, a, a, |x, _| x.wrapping_abs(), |x, _| x.abs())?,

        And => m.set_int(0, m.int(a)? & m.int(b)?),
        Or => m.set_int(0, m.int(a)? | m.int(b)?),
        Xor => m.set_int(0, m.int(a)? ^ m.int(b)?),
        Not => m.set_int(0, !m.int(a)?),
        ShiftLeft => m.set_int(0, m.int(a)? << (m.int(b)? & 63)),
        ShiftRight => m.set_int(0, m.int(a)? >> (m.int(b)? & 63)),
        ShiftRightUnsigned => {
            m.set_int(0, (m.int(a)?.cast_unsigned() >> (m.int(b)? & 63)).cast_signed())
        }

        FloatToInt => m.set_int(0, floor_to_int(m.float(a)?)),
        IntToFloat => m.set_float(0, m.int(a)? as f64),
        Fraction => m.set_float(0, m.float(a)?.fract()),
        Floor => m.set_float(0, m.float(a)?.floor()),
        Ceiling => m.set_float(0, m.float(a)?.ceil()),
        Round => m.set_float(0, m.float(a)?.round()),
        SquareRoot => m.set_float(0, m.float(a)?.sqrt()),
        Sine => m.set_float(0, maths::sin(m.float(a)?)),
        Cosine => m.set_float(0, maths::cos(m.float(a)?)),
        Tangent => m.set_float(0, maths::tan(m.float(a)?)),
        ArcSine => m.set_float(0, maths::asin(m.float(a)?)),
        ArcCosine => m.set_float(0, maths::acos(m.float(a)?)),
        ArcTangent => m.set_float(0, maths::atan2(m.float(a)?, m.float(b)?)),
        Exponential => m.set_float(0, maths::exp(m.float(a)?)),
        Logarithm => m.set_float(0, maths::log(m.float(a)?)),
        Power => m.set_float(0, maths::pow(m.float(a)?, m.float(b)?)),

        GetU8 => m.set_int(0, u8::from_le_bytes(get(m, a, b)?).into()),
        GetI8 => m.set_int(0, i8::from_le_bytes(get(m, a, b)?).into()),
        GetU16 => m.set_int(0, u16::from_le_bytes(get(m, a, b)?).into()),
        GetI16 => m.set_int(0, i16::from_le_bytes(get(m, a, b)?).into()),
        GetU32 => m.set_int(0, u32::from_le_bytes(get(m, a, b)?).into()),
        GetI32 => m.set_int(0, i32::from_le_bytes(get(m, a, b)?).into()),
        GetI64 => m.set_int(0, i64::from_le_bytes(get(m, a, b)?)),
        GetF32 => m.set_float(0, f32::from_le_bytes(get(m, a, b)?).into()),
        GetF64 => m.set_float(0, f64::from_le_bytes(get(m, a, b)?)),
        Set8 => set(m, a, b, [m.int(command.registers[2])? as u8])?,
        Set16 => set(m, a, b, (m.int(command.registers[2])? as u16).to_le_bytes())?,
        Set32 => set(m, a, b, (m.int(command.registers[2])? as u32).to_le_bytes())?,
        Set64 => set(m, a, b, m.int(command.registers[2])?.to_le_bytes())?,
        SetF32 => set(m, a, b, single_bits(m.float(command.registers[2])?).to_le_bytes())?,
        SetF64 => set(m, a, b, canonical(m.float(command.registers[2])?).to_le_bytes())?,
        Length => m.set_int(0, m.buffer(a)?.len() as i64),
    }
    Ok(Flow::Next)
}

#[inline(always)]
fn branch(
    m: &Machine,
    command: &Command,
    int: impl Fn(i64) -> bool,
    float: impl Fn(f64) -> bool,
) -> Result<Flow> {
    let taken = if m.type_of(0) == Type::Int { int(m.int(0)?) } else { float(m.float(0)?) };
    Ok(if taken { Flow::Jump(command.literal as usize) } else { Flow::Next })
}

#[inline(always)]
fn numbers(
    m: &mut Machine,
    a: u8,
    b: u8,
    int: impl Fn(i64, i64) -> i64,
    float: impl Fn(f64, f64) -> f64,
) -> Result {
    match (m.type_of(a), m.type_of(b)) {
        (Type::Float, Type::Float) => m.set_float(0, float(m.float(a)?, m.float(b)?)),
        (Type::Int, Type::Int) => m.set_int(0, int(m.int(a)?, m.int(b)?)),
        _ => return Err(Failure::WrongType),
    }
    Ok(())
}

#[inline(always)]
fn division(
    m: &mut Machine,
    a: u8,
    b: u8,
    int: impl Fn(i64, i64) -> i64,
    float: impl Fn(f64, f64) -> f64,
) -> Result {
    if m.type_of(a) == Type::Int && m.int(b)? == 0 {
        return Err(RunErrorKind::DivisionByZero.into());
    }
    numbers(m, a, b, int, float)
}

fn compare(m: &Machine, a: u8, b: u8) -> Result<Ordering> {
    if m.type_of(a) == Type::Int {
        Ok(m.int(a)?.cmp(&m.int(b)?))
    } else {
        Ok(m.float(a)?.partial_cmp(&m.float(b)?).unwrap_or(Ordering::Equal))
    }
}

/// `x.floor() as i64`, without the library call that `floor` is on some hosts.
#[inline(always)]
fn floor_to_int(x: f64) -> i64 {
    let truncated = x as i64;
    truncated.saturating_sub((truncated as f64 > x).into())
}

fn single_bits(x: f64) -> u32 {
    if x.is_nan() { 0x7FC0_0000 } else { (x as f32).to_bits() }
}

#[inline(always)]
fn get<const N: usize>(m: &Machine, buffer: u8, offset: u8) -> Result<[u8; N]> {
    let buffer = m.buffer(buffer)?;
    let mut bytes = [0; N];
    bytes.copy_from_slice(&buffer[range(buffer, m.int(offset)?, N as i64)?]);
    Ok(bytes)
}

#[inline(always)]
fn set<const N: usize>(m: &mut Machine, buffer: u8, offset: u8, bytes: [u8; N]) -> Result {
    let offset = m.int(offset)?;
    let buffer = m.buffer_mut(buffer)?;
    let place = range(buffer, offset, N as i64)?;
    buffer[place].copy_from_slice(&bytes);
    Ok(())
}
