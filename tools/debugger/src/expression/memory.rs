//! Reads and writes values in the local store, main memory and registers.

use spu_isa::{LOCAL_STORE_SIZE, Quad};

use super::value::{Home, Value};
use crate::Result;
use crate::stop::Stop;
use crate::symbols::types::Space;

/// The largest value that is read whole.
const MOST_BYTES: u32 = 16 << 20;

impl Stop<'_, '_> {
    /// Fills `bytes`, as the selected SPU sees them. Before it starts, that is as they are loaded.
    pub fn read(&mut self, space: Space, address: u32, bytes: &mut [u8]) -> Result<()> {
        if space == Space::Main {
            let is_allocated = self.cell.read_main(self.spu, address, bytes);
            return if is_allocated { Ok(()) } else { Err(unallocated(address, bytes.len())) };
        }
        check_local(address, bytes.len())?;
        match (self.thread().map(|thread| thread.spu), &self.program) {
            (Ok(spu), _) => self.cell.read_local(spu, address, bytes),
            (Err(error), Some(program)) if self.engine.phase != crate::engine::Phase::Finished => {
                for (byte, address) in bytes.iter_mut().zip(address..) {
                    *byte = program.initial_byte(address).ok_or_else(|| error.clone())?;
                }
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// The bytes of its home.
    pub fn stored(&mut self, value: &Value) -> Result<Vec<u8>> {
        let size = value.span(&self.engine.types);
        match value.home {
            Home::Memory(..) if size > MOST_BYTES => Err(format!(
                "that value has {size} bytes, and at most {MOST_BYTES} are read at once"
            )),
            Home::Memory(space, address) => {
                let mut bytes = vec![0; size as usize];
                self.read(space, address, &mut bytes).map(|()| bytes)
            }
            Home::Register(number, start) => {
                let bytes = self.register(number)?.to_u128().to_be_bytes();
                Ok(bytes[start as usize..][..size as usize].to_vec())
            }
            Home::Bytes(ref bytes) => Ok(bytes.clone()),
            Home::OptimisedOut => Err("that value has been optimised out; build with -O0".into()),
        }
    }

    /// A copy of it that later changes do not reach.
    pub fn fetch(&mut self, value: &Value) -> Result<Value> {
        let stored = self.stored(value)?;
        Ok(value.holding(&stored, &self.engine.types))
    }

    pub fn load(&mut self, value: &Value) -> Result<Vec<u8>> {
        Ok(self.fetch(value)?.bytes().unwrap_or_default().to_vec())
    }

    /// `bytes` are of the value's type.
    pub fn store(&mut self, value: &Value, bytes: Vec<u8>) -> Result<()> {
        let bytes = value.merged(&self.stored(value)?, bytes);
        match value.home {
            Home::Memory(Space::Local, address) => {
                let spu = self.thread()?.spu;
                self.cell.write_local(spu, address, &bytes);
            }
            Home::Memory(Space::Main, address) => {
                self.cell.write_main(address, &bytes);
                if self.stored(value)? != bytes {
                    self.say("[A job has put those bytes, and its put will replace this change]");
                }
            }
            Home::Register(number, start) => {
                let spu = self.thread()?.spu;
                let mut all = self.register(number)?.to_u128().to_be_bytes();
                all[start as usize..][..bytes.len()].copy_from_slice(&bytes);
                self.cell.registers(spu)[usize::from(number)] =
                    Quad::from_u128(u128::from_be_bytes(all));
            }
            _ => return Err("only a variable, memory or a register can be assigned to".into()),
        }
        self.refresh_watches(value);
        Ok(())
    }

    pub fn register(&mut self, number: u8) -> Result<Quad> {
        let spu = self.thread()?.spu;
        Ok(self.cell.registers(spu)[usize::from(number)])
    }

    /// The bytes up to a zero, and whether there are more than the most that are shown.
    pub fn string(&mut self, space: Space, address: u32) -> Result<(Vec<u8>, bool)> {
        let mut text = Vec::new();
        while text.len() < self.engine.most_elements {
            let mut byte = [0];
            match self.read(space, address.wrapping_add(text.len() as u32), &mut byte) {
                Err(error) if text.is_empty() => return Err(error),
                _ if byte == [0] => return Ok((text, false)),
                _ => text.extend(byte),
            }
        }
        Ok((text, true))
    }
}

fn check_local(address: u32, size: usize) -> Result<()> {
    if address as usize + size <= LOCAL_STORE_SIZE as usize {
        return Ok(());
    }
    let first = address.max(LOCAL_STORE_SIZE);
    Err(format!("{first:#x} is beyond the local store; for main memory, write `ea(ADDRESS)`"))
}

fn unallocated(address: u32, size: usize) -> String {
    let bytes = if size == 1 { "the byte".into() } else { format!("the {size} bytes") };
    format!("no buffer in main memory holds {bytes} at {address:#x}; `info memory` lists them")
}
