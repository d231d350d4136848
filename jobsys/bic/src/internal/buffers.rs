//! The commands whose time grows with the size of a buffer.

use super::machine::{Machine, Result, range};
use crate::command::{Command, Opcode};
use crate::program::Program;
use crate::value::Value;

/// Runs the command `index`, which [`execute`](super::execute) has left to it.
pub fn execute(machine: &mut Machine, program: &Program, index: usize) -> Result {
    let Command { opcode, registers: [a, b, c, d, e], .. } = program.commands()[index];
    match opcode {
        Opcode::PortIn => {
            let port = machine.ports[usize::from(a)].as_ref().and_then(Value::as_buffer);
            store(machine, b, port.unwrap_or_default().to_vec())
        }
        Opcode::PortOut => {
            machine.reserve(machine.buffer(b)?.len() as i64)?;
            machine.set_port(a, machine.value(b));
            Ok(())
        }
        Opcode::Copy => store(machine, a, machine.buffer(b)?.to_vec()),
        Opcode::SetText => store(machine, a, program.text(index).to_vec()),
        Opcode::IntToString => store(machine, 0, machine.int(a)?.to_string().into_bytes()),
        Opcode::Concatenate => store(machine, 0, [machine.buffer(a)?, machine.buffer(b)?].concat()),
        Opcode::Allocate => allocate(machine, a, machine.int(b)?),
        Opcode::CopyBytes => {
            copy(machine, (a, machine.int(b)?), (c, machine.int(d)?), machine.int(e)?)
        }
        Opcode::CompareBytes => compare(machine, a, b),
        Opcode::GetString => get_string(machine, a, machine.int(b)?),
        Opcode::SetString => set_string(machine, a, machine.int(b)?, c),
        _ => unreachable!("`{}` takes a fixed time", opcode.name()),
    }
}

fn store(machine: &mut Machine, register: u8, bytes: Vec<u8>) -> Result {
    machine.reserve(bytes.len() as i64)?;
    machine.set_buffer(register, bytes);
    Ok(())
}

fn allocate(machine: &mut Machine, register: u8, size: i64) -> Result {
    machine.reserve(size)?;
    machine.set_buffer(register, vec![0; size as usize]);
    Ok(())
}

fn copy(machine: &mut Machine, to: (u8, i64), from: (u8, i64), count: i64) -> Result {
    let (to, to_offset) = to;
    let (from, from_offset) = from;
    let (to_bytes, from_bytes) = (machine.buffer(to)?, machine.buffer(from)?);
    let to_range = range(to_bytes, to_offset, count)?;
    let from_range = range(from_bytes, from_offset, count)?;
    machine.charge(from_range.len())?;
    machine.copy_bytes(to, to_range.start, from, from_range);
    Ok(())
}

fn compare(machine: &mut Machine, a: u8, b: u8) -> Result {
    let (a, b) = (machine.buffer(a)?, machine.buffer(b)?);
    let order = a.cmp(b);
    machine.charge(a.len().min(b.len()))?;
    machine.set_int(0, order as i64);
    Ok(())
}

fn get_string(machine: &mut Machine, buffer: u8, offset: i64) -> Result {
    let bytes = machine.buffer(buffer)?;
    let rest = &bytes[range(bytes, offset, 0)?.start..];
    store(machine, 0, rest.iter().copied().take_while(|&byte| byte != 0).collect())
}

fn set_string(machine: &mut Machine, buffer: u8, offset: i64, string: u8) -> Result {
    let length = machine.buffer(string)?.len();
    let place = range(machine.buffer(buffer)?, offset, length as i64 + 1)?;
    machine.charge(length)?;
    machine.copy_bytes(buffer, place.start, string, 0..length);
    machine.buffer_mut(buffer)?[place.end - 1] = 0;
    machine.set_int(0, place.end as i64);
    Ok(())
}
