//! The machine as a debugger sees it while everything stands still.

use std::sync::Arc;

use spu_isa::Quad;
use spu_isa::channel::WR_TAG_MASK;

use crate::core::Progress;
use crate::driver::{Slot, SlotCore};
use crate::memory::{MainMemory, Permission, Regions};
use crate::mfc::{ATOMIC_TAG, Command};
use crate::spu::Spu;
use crate::timeline::Timeline;

/// The SPUs and main memory. Only an SPU that has [begun](super::Hook::begin) may be named.
pub struct Cell<'a> {
    slots: &'a mut [Slot],
    timeline: &'a Timeline,
    memory: &'a MainMemory,
    /// Those of each open grant.
    regions: Vec<&'a Regions>,
    /// The SPU that is inside a block.
    pub(super) running: Option<(usize, Progress)>,
}

/// A buffer in main memory.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// Its name.
    pub name: Arc<str>,
    /// Its first byte.
    pub address: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What the SPUs may do with it at present.
    pub permission: Option<Permission>,
}

/// An MFC command.
#[derive(Clone, Debug)]
pub struct MfcCommand {
    /// Its mnemonic.
    pub name: &'static str,
    /// Its tag, unless it is atomic.
    pub tag: Option<u8>,
    /// Whether it writes the local store, and not main memory.
    pub is_get: bool,
    /// What it moves: one piece, or the elements of a list.
    pub pieces: Vec<Piece>,
    /// The user's instruction that issued it.
    pub pc: u32,
    /// How far it has come.
    pub phase: Phase,
}

/// Bytes that move together.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Their address in the local store.
    pub ls: u32,
    /// Their address in main memory.
    pub ea: u32,
    /// How many there are.
    pub size: u32,
}

/// How far a command has come, as of its SPU's last request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The SPU waits for room in the queue.
    Unqueued,
    /// It waits behind a fence or a barrier.
    Ordered,
    /// Its lines are being sent.
    Moving,
    /// It completes at this cycle.
    Landing(u64),
    /// It is a list that waits to be acknowledged.
    Stalled,
    /// It has left the queue.
    Done,
}

impl MfcCommand {
    fn new(command: &Command, phase: Phase) -> MfcCommand {
        let pieces =
            command.elements.iter().map(|it| Piece { ls: it.ls, ea: it.ea, size: it.size });
        MfcCommand {
            name: command.kind.name,
            tag: (command.tag != ATOMIC_TAG).then_some(command.tag),
            is_get: command.action().is_get(),
            pieces: pieces.collect(),
            pc: command.site.user_pc,
            phase,
        }
    }
}

impl<'a> Cell<'a> {
    pub(crate) fn new(
        slots: &'a mut [Slot],
        timeline: &'a Timeline,
        memory: &'a MainMemory,
        regions: Vec<&'a Regions>,
    ) -> Cell<'a> {
        Cell { slots, timeline, memory, regions, running: None }
    }

    pub(super) fn spu(&mut self, spu: usize) -> &mut Spu {
        self.slots[spu].core.spu().expect("only an SPU that has begun is named")
    }

    /// How many SPUs the machine has.
    pub fn spu_count(&self) -> usize {
        self.timeline.spu_count()
    }

    /// The address of the SPU's next instruction, and the word there.
    #[inline]
    pub fn next_instruction(&mut self, spu: usize) -> (u32, u32) {
        let core = &self.spu(spu).core;
        (core.pc, core.state.store.word(core.pc))
    }

    /// Whether interrupts are enabled, and where the last one will return to.
    #[inline]
    pub fn interrupts(&mut self, spu: usize) -> (bool, u32) {
        let core = &self.spu(spu).core;
        (core.interrupts_enabled, core.srr0)
    }

    /// The SPU's time.
    pub fn cycle(&mut self, spu: usize) -> u64 {
        let progress =
            self.running.filter(|&(running, _)| running == spu).map(|(_, progress)| progress);
        self.timeline.clock(spu) + u64::from(self.spu(spu).core.pending_cycles(progress))
    }

    /// The SPU's 128 registers.
    pub fn registers(&mut self, spu: usize) -> &mut [Quad] {
        &mut self.spu(spu).core.state.registers[..128]
    }

    /// Its floating-point status and control register.
    pub fn fpscr(&mut self, spu: usize) -> Quad {
        self.spu(spu).core.state.fpscr.to_quad()
    }

    /// Copies out of its local store. Addresses wrap.
    pub fn read_local(&mut self, spu: usize, address: u32, bytes: &mut [u8]) {
        self.spu(spu).core.state.store.read(address, bytes);
    }

    /// Copies into its local store.
    pub fn write_local(&mut self, spu: usize, address: u32, bytes: &[u8]) {
        self.spu(spu).core.state.store.write(address, bytes);
    }

    /// The buffers in main memory, in address order.
    pub fn allocations(&self) -> Vec<Allocation> {
        let allocation = |(name, address, size)| {
            let region = self.regions.iter().find_map(|regions| regions.containing(address));
            let permission = region.map(|region| region.permission);
            Allocation { name, address, size, permission }
        };
        self.memory.allocations().into_iter().map(allocation).collect()
    }

    /// Copies out of main memory, as the SPU sees it if one is named. Says whether one buffer holds
    /// all of the bytes.
    pub fn read_main(&self, spu: Option<usize>, address: u32, bytes: &mut [u8]) -> bool {
        let is_allocated = self.memory.holds(address, bytes.len());
        if is_allocated {
            self.memory.read(address, bytes);
            if let Some(SlotCore::Stepped(stepped)) = spu.map(|spu| &self.slots[spu].core) {
                stepped.read(address, bytes);
            }
        }
        is_allocated
    }

    /// Copies into main memory, beneath any job's puts. Says whether one buffer holds all of the bytes.
    pub fn write_main(&mut self, address: u32, bytes: &[u8]) -> bool {
        let is_allocated = self.memory.holds(address, bytes.len());
        if is_allocated {
            self.memory.write(address, bytes);
        }
        is_allocated
    }

    /// The commands that the SPU has issued and has not seen complete, oldest first.
    pub fn transfers(&mut self, spu: usize) -> Vec<MfcCommand> {
        let timeline = self.timeline;
        let commands = self.spu(spu).mfc.in_flight().into_iter();
        commands.map(|command| MfcCommand::new(command, timeline.phase(spu, command.id))).collect()
    }

    /// The commands whose data has moved since the last call.
    pub fn take_moved(&mut self, spu: usize) -> Vec<MfcCommand> {
        let moved = self.spu(spu).moved.iter_mut().flat_map(|moved| moved.drain(..));
        moved.map(|command| MfcCommand::new(&command, Phase::Done)).collect()
    }

    /// What the SPU last wrote to `MFC_WrTagMask`.
    pub fn tag_mask(&mut self, spu: usize) -> u32 {
        self.spu(spu).core.state.latches.get(WR_TAG_MASK)
    }

    /// What the SPU's job has printed. A game sees that only once the stage has ended.
    pub fn printed(&self, spu: usize) -> &[u8] {
        match &self.slots[spu].core {
            SlotCore::Stepped(stepped) => &stepped.printed,
            SlotCore::Shared(_) | SlotCore::None => &[],
        }
    }
}
