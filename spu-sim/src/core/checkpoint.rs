//! A copy of all that a core's code can change, to go back to or to compare with.
//!
//! Saving costs a copy of the registers and of the pages that were written since the last time. While
//! a checkpoint is open, the profile's counts since then stay in the core, since they may be undone.

use spu_isa::Quad;
use spu_isa::semantics::Fpscr;

use super::local_store::SavedStore;
use super::pipeline::Pipeline;
use super::shadow::Poisons;
use super::state::{Hint, Latches, Stack};
use super::{Core, Counts, marks};
use crate::stats::Cost;

pub(super) struct Checkpoint {
    pub is_open: bool,
    control: Control,
    registers: Vec<Quad>,
    store: Box<SavedStore>,
    poisons: Poisons,
    marks: Option<marks::Progress>,
    cost: Cost,
}

/// What decides a core's next steps and their cost, besides its registers and local store.
#[derive(Clone, PartialEq)]
struct Control {
    pc: u32,
    srr0: u32,
    interrupts_enabled: bool,
    fpscr: Fpscr,
    latches: Latches,
    stack: Stack,
    hint: Hint,
    pipeline: Pipeline,
    /// Whom the profile charges for library code.
    caller: Option<u32>,
    /// See [`marks::Progress::events`].
    marked: Option<u64>,
}

impl Core {
    /// Opens a checkpoint in place of the last one.
    pub fn save(&mut self) {
        let counts = self.take_latest_counts();
        self.earlier_counts.extend(counts);
        let (mut registers, mut store) = match self.checkpoint.take() {
            Some(old) => (old.registers, old.store),
            None => (Vec::new(), bytemuck::zeroed_box()),
        };
        self.state.registers[..].clone_into(&mut registers);
        self.state.store.save(&mut store);
        let control = self.control();
        let cost = self.cost;
        let poisons = self.state.shadow.poisons.clone();
        let marks = self.state.marker.as_ref().map(|marker| marker.progress.clone());
        self.checkpoint =
            Some(Checkpoint { is_open: true, control, registers, store, poisons, marks, cost });
    }

    /// Keeps what has run since the checkpoint, if one is open.
    pub fn close_checkpoint(&mut self) {
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.is_open = false;
        }
    }

    /// Closes the checkpoint, and gives a copy of the profile's counts since it was taken.
    pub fn close_checkpoint_with_counts(&mut self) -> Counts {
        self.close_checkpoint();
        let counts = self.take_latest_counts();
        self.earlier_counts.extend(counts.iter().cloned());
        counts
    }

    /// Whether it is just as it was at the open checkpoint.
    pub fn is_at_checkpoint(&self) -> bool {
        self.checkpoint.as_ref().is_some_and(|saved| {
            saved.is_open
                && saved.control.pc == self.pc
                && saved.registers[..128] == self.state.registers[..128]
                && saved.control == self.control()
                && self.state.store.is_as_saved(&saved.store)
        })
    }

    /// Undoes all that has run since the open checkpoint, which stays open.
    pub fn restore(&mut self) {
        self.take_latest_counts();
        let saved = self.checkpoint.as_ref().filter(|it| it.is_open).expect("one has been opened");
        self.state.registers.copy_from_slice(&saved.registers);
        self.state.shadow.poisons = saved.poisons.clone();
        if let (Some(marker), Some(progress)) = (&mut self.state.marker, &saved.marks) {
            marker.progress = progress.clone();
        }
        self.state.store.restore(&saved.store);
        self.cost = saved.cost;
        let control = saved.control.clone();
        self.pc = control.pc;
        self.srr0 = control.srr0;
        self.interrupts_enabled = control.interrupts_enabled;
        self.state.fpscr = control.fpscr;
        self.state.latches = control.latches;
        self.state.stack = control.stack;
        self.state.hint = control.hint;
        self.timer.current = self.timer.number(control.pipeline);
        if let Some(tally) = &mut self.timer.tally {
            tally.caller = control.caller;
        }
    }

    fn control(&self) -> Control {
        Control {
            pc: self.pc,
            srr0: self.srr0,
            interrupts_enabled: self.interrupts_enabled,
            fpscr: self.state.fpscr,
            latches: self.state.latches,
            stack: self.state.stack,
            hint: self.state.hint,
            pipeline: self.timer.state(self.timer.current).clone(),
            caller: self.timer.tally.as_ref().and_then(|tally| tally.caller),
            marked: self.state.marker.as_ref().map(|marker| marker.progress.events()),
        }
    }
}
