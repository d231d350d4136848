//! The PPU's loads and stores, in lent memory and in local stores.

use spu_data::{Ea, SpuData};
use spu_isa::LOCAL_STORE_SIZE;

use super::waiting::Poll;
use super::{Process, Result, refuse};
use crate::address_map::{self, Target};
use crate::config::MAX_SPUS;
use crate::memory::Permission;

/// The effective address of an SPU's local store, which libspe2 passes in `$6`.
///
/// # Panics
/// If no machine has such an SPU.
pub fn local_store(spu: usize) -> Ea<u8> {
    assert!(spu < MAX_SPUS, "there is no SPU {spu}");
    Ea::new(address_map::local_store(spu).start)
}

impl Process<'_> {
    /// Reads a value from a buffer that is lent, or from a [local store](super::Thread::local).
    pub fn get<T: SpuData>(&mut self, address: Ea<T>) -> Result<T> {
        let mut bytes = vec![0; T::SIZE];
        self.read_bytes(address.cast(), &mut bytes)?;
        decode(address, &bytes)
    }

    /// Writes one. As any store does, that ends the SPUs' reservations of its lines.
    pub fn set<T: SpuData>(&mut self, address: Ea<T>, value: &T) -> Result<()> {
        let mut bytes = vec![0; T::SIZE];
        value.write(&mut bytes);
        self.write_bytes(address.cast(), &bytes)
    }

    /// Changes one atomically: no SPU acts between the read and the write.
    pub fn update<T: SpuData, R>(
        &mut self,
        address: Ea<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let mut bytes = vec![0; T::SIZE];
        self.read_bytes(address.cast(), &mut bytes)?;
        self.admit(address.address(), T::SIZE, Permission::Write)?;
        let mut value = decode(address, &bytes)?;
        let result = change(&mut value);
        let old = bytes.clone();
        value.write(&mut bytes);
        // A failed attempt to take a lock stores nothing.
        if bytes != old {
            self.store(address.address(), &bytes);
        }
        Ok(result)
    }

    /// Copies out any number of bytes.
    pub fn read_bytes(&mut self, address: Ea<u8>, bytes: &mut [u8]) -> Result<()> {
        self.poll(Poll::Memory(address.address()))?;
        self.admit(address.address(), bytes.len(), Permission::Read)?;
        self.simulator.driver().ppu_read(address.address(), bytes);
        Ok(())
    }

    /// Copies them in.
    pub fn write_bytes(&mut self, address: Ea<u8>, bytes: &[u8]) -> Result<()> {
        self.access()?;
        self.admit(address.address(), bytes.len(), Permission::Write)?;
        self.store(address.address(), bytes);
        Ok(())
    }

    fn store(&mut self, address: u32, bytes: &[u8]) {
        self.polls.clear();
        self.simulator.driver().ppu_write(address, bytes);
    }

    /// The PPU may use what the threads may.
    pub(super) fn admit(&self, address: u32, size: usize, needed: Permission) -> Result<()> {
        let problem = match address_map::target(address) {
            Target::Spu { spu, offset } => match self.occupants.get(spu).copied().flatten() {
                None => format!("SPU {spu} has no thread of this process"),
                Some(_) if offset as usize + size > LOCAL_STORE_SIZE as usize => {
                    format!("that goes past the local store of SPU {spu}")
                }
                Some(thread) => return self.find(thread).map(drop),
            },
            _ => match self.simulator.driver().admit(self.grant.id(), address, size, needed) {
                Ok(()) => return Ok(()),
                Err((reason, help)) => format!("{reason}; {help}"),
            },
        };
        let verb = if needed == Permission::Read { "read" } else { "write" };
        refuse(format!("the PPU cannot {verb} {size} bytes at {address:#x}: {problem}"))
    }
}

fn decode<T: SpuData>(address: Ea<T>, bytes: &[u8]) -> Result<T> {
    match T::check(bytes) {
        Ok(()) => Ok(T::read(bytes)),
        Err(invalid) => {
            refuse(format!("the value at {:#x} is invalid: {invalid}", address.address()))
        }
    }
}
