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
    Ea::new(address_map::raw_spu(spu))
}

/// What an address means to the PPU, which is in no group.
pub(super) fn resolve(address: u32) -> u32 {
    address_map::resolve(address, &[]).unwrap_or(address)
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
        let target = self.admit_access(address.address(), T::SIZE, Permission::Write)?;
        let mut value = decode(address, &bytes)?;
        let result = change(&mut value);
        let old = bytes.clone();
        value.write(&mut bytes);
        // A failed attempt to take a lock stores nothing.
        if bytes != old {
            self.store(target, &bytes)?;
        }
        Ok(result)
    }

    /// Copies out any number of bytes.
    pub fn read_bytes(&mut self, address: Ea<u8>, bytes: &mut [u8]) -> Result<()> {
        self.poll(Poll::Memory(address.address()))?;
        let source = self.admit_access(address.address(), bytes.len(), Permission::Read)?;
        self.simulator.driver().ppu_read(self.grant.id(), source, bytes);
        // What it has read may show that a transfer is complete.
        self.confirm_proxies();
        self.notice_race()
    }

    /// Copies them in.
    pub fn write_bytes(&mut self, address: Ea<u8>, bytes: &[u8]) -> Result<()> {
        self.access()?;
        let target = self.admit_access(address.address(), bytes.len(), Permission::Write)?;
        self.store(target, bytes)
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<()> {
        self.polls.clear();
        self.simulator.driver().ppu_write(self.grant.id(), address, bytes);
        self.notice_race()
    }

    /// Gives the fault that the last access has caused, if any. No SPU runs meanwhile.
    fn notice_race(&mut self) -> Result<()> {
        if self.simulator.driver().has_faulted(self.grant.id()) { self.pass(0) } else { Ok(()) }
    }

    /// Checks a load or a store, and gives its resolved address.
    fn admit_access(&self, address: u32, size: usize, needed: Permission) -> Result<u32> {
        self.admit(address, size, needed)?;
        let address = resolve(address);
        self.check_against_proxies(address..address + size as u32, needed == Permission::Write)?;
        Ok(address)
    }

    /// The PPU may use what the threads may.
    pub(super) fn admit(&self, address: u32, size: usize, needed: Permission) -> Result<()> {
        let problem = match address_map::target(resolve(address)) {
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
