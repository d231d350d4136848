//! A stand-alone program under a debugger.

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::image::Image;

use super::{Run, RunError};
use crate::debug::{Cell, Code, Hook, Spus, Start, Surroundings};
use crate::request::{Answer, Entry};
use crate::spu::{Ending, Spu};

impl Spus for Vec<Spu> {
    fn get(&mut self, spu: usize) -> &mut Spu {
        &mut self[spu]
    }
}

impl Run<'_> {
    fn with_hook<R>(&mut self, act: impl FnOnce(&mut dyn Hook, &mut Cell<'_>) -> R) -> Option<R> {
        let simulator = &mut *self.simulator;
        let (timeline, memory) = (&simulator.timeline, &simulator.memory);
        let around = Surroundings { timeline, memory, regions: &self.regions };
        Some(act(simulator.hook.as_deref_mut()?, &mut Cell::new(&mut self.spus, around)))
    }

    /// Tells the debugger, if there is one, that the program is about to start.
    pub(super) fn show_start(&mut self, image: &Arc<Image>) {
        if !self.simulator.keeps_hook() {
            return;
        }
        let (spus, frame) = (self.spus.len(), self.simulator.frames);
        let start = Start { image, frame, job: None, again: false };
        self.with_hook(|hook, cell| {
            hook.load(cell, &[Code { image, resident: None }]);
            (0..spus).for_each(|spu| hook.begin(spu, &start));
        });
        self.spus.iter_mut().for_each(|spu| spu.moved = Some(Vec::new()));
    }

    /// Completes the SPU's request and makes its next entry, an instruction at a time.
    #[cold]
    pub(super) fn step_through(&mut self, index: usize, answer: Answer, budget: u32) -> Entry {
        self.with_spu(index, false, |spu, port| spu.answer(answer, port));
        let exit = self.with_hook(|hook, cell| {
            cell.run_core(index, budget, |cell| hook.instruction(cell, index))
        });
        let Some(ControlFlow::Continue(exit)) = exit else { return self.spus[index].kill() };
        let entry = self.with_spu(index, false, |spu, port| spu.advance_by(|_| exit, port).0);
        if matches!(self.spus[index].ending, Some(Ending::Exit(_) | Ending::GroupExit(_))) {
            self.with_hook(|hook, cell| hook.end(cell, index));
        }
        entry
    }

    /// Tells the debugger, if there is one, how the run ends.
    pub(super) fn show_ending(&mut self, result: &Result<u32, RunError>) {
        self.with_hook(|hook, cell| match result {
            Ok(status) => hook.exit(cell, *status),
            Err(RunError::Fault(fault)) => hook.fault(cell, fault),
            Err(RunError::Host(_)) => {}
        });
    }
}
