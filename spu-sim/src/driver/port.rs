//! What the transfers of shared work reach: lent memory, local stores and signal registers.

use std::ops::Range;

use spu_isa::LOCAL_STORE_SIZE;

use super::{Slot, SlotCore};
use crate::address_map::{self, SIGNALS, Target};
use crate::core::LocalStore;
use crate::memory::{LINE, MainMemory, Permission, Refusal, Regions};
use crate::mfc::{Action, Command, Element, Port};
use crate::order::Order;

/// A write to a signal register.
pub(super) struct Signal {
    pub spu: usize,
    pub register: usize,
    pub value: u32,
}

/// The machine around one SPU. Data moves when the timeline says so.
pub(super) struct Surroundings<'a> {
    pub memory: &'a MainMemory,
    pub regions: &'a Regions,
    /// The SPUs before this one, and those after it.
    pub peers: [&'a mut [Slot]; 2],
    /// The SPUs of its lv2 group, if it is in one.
    pub group: &'a [usize],
    pub signals: Vec<Signal>,
    pub scratch: &'a mut Vec<u8>,
    /// The atomic command that is settling is a `putllc` that failed.
    pub store_failed: bool,
    pub order: Option<&'a mut Order>,
}

impl Surroundings<'_> {
    fn spu(&self) -> usize {
        self.peers[0].len()
    }

    /// Places a command, whose data is about to move, among those of the other SPUs.
    fn check_order(&mut self, command: &Command, store: &LocalStore) {
        let spu = self.spu();
        let Some(order) = &mut self.order else { return };
        if command.action().is_get() {
            order.get(spu, command);
        } else if let Some(put) = order.begin_put(spu, command).filter(|_| !self.store_failed) {
            let is_atomic = command.action().is_atomic();
            for &element in &command.elements {
                let changed =
                    if is_atomic { changed_bytes(element, store, self.memory) } else { 0 };
                order.put(&put, element, changed, self.regions);
            }
        }
    }

    /// An SPU's local store, unless it has been given isolated work while the transfer was under way.
    fn local_store<'s>(
        &'s mut self,
        spu: usize,
        own: &'s mut LocalStore,
    ) -> Option<&'s mut LocalStore> {
        let [before, after] = &mut self.peers;
        let slot = match spu.checked_sub(before.len()) {
            None => &mut before[spu],
            Some(0) => return Some(own),
            Some(later) => &mut after[later - 1],
        };
        Some(&mut slot.shared()?.spu.core.state.store)
    }

    fn is_reachable(&self, spu: usize) -> bool {
        let [before, after] = &self.peers;
        let slot = match spu.checked_sub(before.len()) {
            None => &before[spu],
            Some(0) => return true,
            Some(later) => &after[later - 1],
        };
        matches!(&slot.core, SlotCore::Shared(core) if core.is_reachable)
    }

    fn copy(&mut self, action: Action, element: Element, bytes: &mut [u8], own: &mut LocalStore) {
        if !action.is_get() && action != Action::Zero {
            own.read(element.ls, bytes);
        }
        match (address_map::target(element.ea), action.is_get()) {
            (Target::Spu { spu, offset }, true) => {
                if let Some(store) = self.local_store(spu, own) {
                    store.read(offset, bytes);
                }
            }
            (Target::Spu { spu, offset }, false) => {
                match SIGNALS.iter().position(|&at| at == offset) {
                    Some(register) => {
                        let value =
                            bytes.iter().fold(0, |value, &byte| value << 8 | u32::from(byte));
                        self.signals.push(Signal { spu, register, value });
                    }
                    None => {
                        if let Some(store) = self.local_store(spu, own) {
                            store.write(offset, bytes);
                        }
                    }
                }
            }
            (_, true) => self.memory.read(element.ea, bytes),
            (_, false) => self.memory.write(element.ea, bytes),
        }
        if action.is_get() {
            own.write(element.ls, bytes);
        }
    }
}

/// A bit for each byte of its line that an atomic store changes.
fn changed_bytes(element: Element, store: &LocalStore, memory: &MainMemory) -> u128 {
    let mut old = [0; LINE as usize];
    let mut new = [0; LINE as usize];
    memory.read(element.ea, &mut old);
    store.read(element.ls, &mut new);
    old.iter().zip(&new).rev().fold(0, |bits, (old, new)| bits << 1 | u128::from(old != new))
}

impl Port for Surroundings<'_> {
    fn admit(&self, ea: u64, size: u32, needed: Permission) -> Result<Range<u32>, Refusal> {
        let resolved = u32::try_from(ea).map(|ea| address_map::resolve(ea, self.group));
        let (spu, offset) = match resolved.map(|resolved| resolved.map(address_map::target)) {
            Ok(Ok(Target::Spu { spu, offset })) => (spu, offset),
            Ok(Err(thread)) => {
                let reason = format!("that is thread {thread} of a group of {}", self.group.len());
                return Err(Some((
                    reason,
                    "a group's threads count from 0, in the order of loading",
                )));
            }
            _ => return self.regions.admit(ea, size, needed),
        };
        let spus = self.peers[0].len() + 1 + self.peers[1].len();
        let is_signal = SIGNALS.contains(&offset) && size == 4 && needed == Permission::Write;
        let refusal = if spu >= spus {
            (format!("that is SPU {spu}, of {spus}"), "run with more SPUs (`--spus`)")
        } else if !self.is_reachable(spu) {
            (format!("SPU {spu} has not been given shared work"), "start both before either runs")
        } else if needed == Permission::Atomic {
            (format!("that is SPU {spu}'s local store"), "atomic commands work on main memory")
        } else if offset + size > LOCAL_STORE_SIZE && !is_signal {
            let help = "its signal registers take 4-byte puts at offsets 0x5400c and 0x5c00c";
            (format!("that goes past SPU {spu}'s local store"), help)
        } else {
            return Ok(0..0);
        };
        Err(Some(refusal))
    }

    #[inline]
    fn resolve(&self, ea: u32) -> u32 {
        address_map::resolve(ea, self.group).unwrap_or(ea)
    }

    fn alias(&self) -> Range<u32> {
        address_map::local_store(self.spu())
    }

    fn settle(&mut self, command: &Command, store: &mut LocalStore, _: u64) {
        self.check_order(command, store);
        if self.store_failed {
            return;
        }
        let mut bytes = std::mem::take(self.scratch);
        for &element in &command.elements {
            bytes.clear();
            bytes.resize(element.size as usize, 0);
            self.copy(command.action(), element, &mut bytes, store);
        }
        *self.scratch = bytes;
    }

    fn runs_ahead(&self) -> bool {
        false
    }

    fn issue_atomic(&mut self, _: &Command, _: &LocalStore) {}
}
