//! Shows the [debugger](crate::debug::Hook) all work, of either kind.
//!
//! Watched work runs on the caller's thread, an instruction at a time. Isolated work makes each entry
//! only once the timeline has served the last, so its SPU and its time are known at every instruction.

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::channel::MFC_CMD;
use spu_isa::{Instruction, Opcode};

use super::{Driver, SlotCore};
use crate::core::Exit;
use crate::debug::{Cell, Code, Hook, Start};
use crate::fault::{Fault, FaultKind};
use crate::grant::{GrantId, Ticket};
use crate::isolated::{Chunk, Next, Race, Stepped, Visibility};
use crate::request::Answer;
use crate::work::Feeder;

impl Driver {
    /// The machine as it stands.
    pub fn cell(&mut self) -> Cell<'_> {
        let grants = self.outermost.iter().filter_map(|id| self.grants[id.place].as_ref());
        let regions = grants.map(|grant| &*grant.scope.regions);
        Cell::new(&mut self.slots, &self.timeline, &self.memory, regions.collect())
    }

    /// Has the debugger, if there is one, look at the machine.
    pub(super) fn with_hook<R>(
        &mut self,
        act: impl FnOnce(&mut dyn Hook, &mut Cell<'_>) -> R,
    ) -> Option<R> {
        let mut hook = self.hook.take()?;
        let result = act(&mut *hook, &mut self.cell());
        self.hook = Some(hook);
        Some(result)
    }

    /// Tells the debugger of the code that has been prepared, and of the shared work that has been
    /// started, since the SPUs last ran.
    #[inline]
    pub(super) fn announce_work(&mut self) {
        if self.hook.is_none() {
            return;
        }
        let mut prepared = std::mem::take(&mut self.unannounced);
        prepared.dedup_by(|next, last| Arc::ptr_eq(&next.image, &last.image));
        let code = prepared.iter().map(|it| Code {
            image: &it.image,
            resident: it.resident_image(),
            may_be_followed: it.feeder != Feeder::Launch,
        });
        let code: Vec<Code<'_>> = code.collect();
        if !code.is_empty() {
            self.with_hook(|hook, cell| hook.load(cell, &code));
        }
        for spu in 0..self.slots.len() {
            let slot = &mut self.slots[spu];
            if let Some(ticket) =
                slot.active.as_ref().filter(|it| it.is_watched).map(|it| it.ticket)
                && let Some(core) = slot.shared()
                && !std::mem::replace(&mut core.is_announced, true)
            {
                self.show_beginning(spu, ticket, false);
            }
        }
    }

    fn show_beginning(&mut self, spu: usize, ticket: Ticket, again: bool) {
        let work = self.prepared_mut(ticket).work.clone();
        let job = work.is_isolated().then_some((work.number.unwrap_or(ticket.index), &*work.label));
        let start = Start { image: &work.image, frame: self.frame_of(ticket.grant), job, again };
        if let Some(hook) = &mut self.hook {
            hook.begin(spu, &start);
        }
    }

    /// Runs an SPU's core for about `budget` cycles, and shows the debugger each instruction first.
    /// `Break` says that the debugger has ended the run, or that `stops_at` holds for the next word.
    pub(super) fn run_watched(
        &mut self,
        spu: usize,
        budget: u32,
        stops_at: impl Fn(u32) -> bool,
    ) -> ControlFlow<(), Exit> {
        let exit = self.with_hook(|hook, cell| {
            cell.run_core(spu, budget, |cell| {
                hook.instruction(cell, spu)?;
                let (_, word) = cell.next_instruction(spu);
                if stops_at(word) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        // Only a debugger that has panicked is missing.
        exit.unwrap_or(ControlFlow::Break(()))
    }

    /// Gives an SPU a core of its own for isolated work.
    pub(super) fn begin_stepping(&mut self, spu: usize, ticket: Ticket, again: bool) {
        // The last core is retired first, so that this work can have it back.
        self.slots[spu].replace_core(SlotCore::None);
        self.slots[spu].core = SlotCore::Stepped(Stepped::new(self.start_of(ticket)));
        self.show_beginning(spu, ticket, again);
    }

    /// The next entry of an SPU's isolated work, given the answer to its last.
    #[cold]
    pub(super) fn step_isolated(
        &mut self,
        spu: usize,
        answer: &Answer,
        visibility: Visibility,
    ) -> Chunk {
        if self.stepped(spu).needs_answer() {
            let ticket = self.active(spu).ticket;
            self.prepared_mut(ticket).answers.push((answer.clone(), visibility));
        }
        let budget = self.stepped(spu).resume(answer, visibility);
        let exit = self.run_watched(spu, budget, |_| false);
        let chunk = self.stepped(spu).log(exit);
        if matches!(chunk.next, Next::Ended(_)) {
            self.with_hook(|hook, cell| hook.end(cell, spu));
        }
        chunk
    }

    fn stepped(&mut self, spu: usize) -> &mut Stepped {
        match &mut self.slots[spu].core {
            SlotCore::Stepped(stepped) => stepped,
            _ => unreachable!("the SPU has isolated work that is watched"),
        }
    }

    /// Shows the debugger a grant's fault, which may be this `race`.
    #[cold]
    pub(super) fn show_fault(&mut self, id: GrantId, fault: &Fault, race: Option<&Race>) {
        let is_listening = self.hook.as_ref().is_some_and(|hook| hook.is_listening());
        if !is_listening || !self.grant(id).work.iter().all(|prepared| prepared.is_watched) {
            return;
        }
        // These two faults are found after their commands, whose lines are the ones to see.
        let spu = fault.spu;
        let active = self.slots[spu].active.as_ref().map(|active| active.ticket);
        let command = match race {
            _ if active.is_some_and(|ticket| ticket.grant != id) => None,
            Some(Race { second, .. }) => {
                Some((Ticket { grant: id, index: second.job }, second.access.origin.id.into()))
            }
            None if fault.kind == FaultKind::DmaUnfinished => {
                let oldest = self.slots[spu].core.spu().and_then(|core| core.mfc.oldest());
                active.zip(oldest.map(|command| command.id))
            }
            None => None,
        };
        if let Some((ticket, command)) = command {
            self.rewind(spu, ticket, command);
        }
        self.with_hook(|hook, cell| hook.fault(cell, fault));
    }

    /// Runs isolated work again, until it is about to issue the command with this id. Main memory has
    /// not changed, and its answers are known, so it goes the same way unless the user has changed it.
    fn rewind(&mut self, spu: usize, ticket: Ticket, id: u64) {
        self.begin_stepping(spu, ticket, true);
        let mut answers = std::mem::take(&mut self.prepared_mut(ticket).answers).into_iter();
        let mut cycles = 0;
        while cycles <= self.timeline.now() {
            let stepped = self.stepped(spu);
            let answer =
                if stepped.needs_answer() { answers.next() } else { Some(Default::default()) };
            let Some((answer, visibility)) = answer else { return };
            let budget = stepped.resume(&answer, visibility);
            let is_next = stepped.spu().mfc.next_id() == id;
            let exit = self.run_watched(spu, budget, |word| is_next && issues_command(word));
            if exit.is_break() {
                return;
            }
            let chunk = self.stepped(spu).log(exit);
            if !matches!(chunk.next, Next::Stepped) {
                return;
            }
            cycles += u64::from(chunk.entries[0].cost.cycles());
        }
    }
}

fn issues_command(word: u32) -> bool {
    Instruction::decode(word).is_some_and(|it| it.opcode == Opcode::Wrch && it.imm as u8 == MFC_CMD)
}
