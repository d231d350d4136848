//! The replay under a debugger. No task runs ahead: each makes its next entry once the timeline has
//! served the last, so its SPU and its time are known at every instruction.

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::channel::MFC_CMD;
use spu_isa::{Instruction, Opcode};

use super::Replay;
use crate::batch::Shared;
use crate::batch::runner::{Chunk, Next, Stepped};
use crate::batch::view::Sight;
use crate::debug::{Cell, Code, Hook, Spus, Start, Surroundings};
use crate::fault::{Fault, FaultKind};
use crate::request::Answer;
use crate::simulator::Simulator;
use crate::spu::Spu;

pub(super) struct Lockstep {
    shared: Arc<Shared>,
    /// Each SPU's latest task, and what that has printed.
    tasks: Vec<Option<(Stepped, Vec<u8>)>>,
    /// By task, the answers that it waited for. They let it be run again.
    answers: Vec<Vec<(Answer, Sight)>>,
    is_killed: bool,
}

impl Spus for Lockstep {
    fn get(&mut self, spu: usize) -> &mut Spu {
        self.on(spu).spu()
    }

    fn overlay(&self, spu: usize, address: u32, bytes: &mut [u8]) {
        self.tasks[spu].iter().for_each(|(task, _)| task.read(address, bytes));
    }

    fn printed(&self, spu: usize) -> &[u8] {
        self.tasks[spu].as_ref().map_or(&[], |(_, printed)| printed)
    }
}

impl Lockstep {
    /// There is one only if the simulator has a debugger.
    pub fn new(shared: &Arc<Shared>, simulator: &mut Simulator) -> Option<Box<Lockstep>> {
        simulator.keeps_hook().then_some(())?;
        let mut lockstep = Box::new(Lockstep {
            shared: shared.clone(),
            tasks: (0..shared.config.spus).map(|_| None).collect(),
            answers: vec![Vec::new(); shared.tasks.len()],
            is_killed: false,
        });
        let code =
            shared.tasks.iter().map(|it| Code { image: &it.image, resident: Some(&it.resident) });
        let mut code: Vec<_> = code.collect();
        code.dedup_by(|a, b| Arc::ptr_eq(a.image, b.image));
        lockstep.with_hook(simulator, |hook, cell| hook.load(cell, &code));
        Some(lockstep)
    }

    /// The next entry of the SPU's task, given the answer to its last.
    #[cold]
    pub fn chunk(
        &mut self,
        (spu, task): (usize, usize),
        (answer, sight): (Answer, Sight),
        simulator: &mut Simulator,
    ) -> Chunk {
        if self.tasks[spu].as_ref().is_none_or(|(stepped, _)| stepped.task() != task) {
            self.begin(spu, task, false, simulator);
        }
        if self.on(spu).needs_answer() {
            self.answers[task].push((answer.clone(), sight));
        }
        let budget = self.on(spu).resume(answer, sight);
        let exit = self.with_hook(simulator, |hook, cell| {
            cell.run_core(spu, budget, |cell| hook.instruction(cell, spu))
        });
        self.is_killed |= exit.is_break();
        let chunk = self.on(spu).log(exit);
        if let Some((_, printed)) = &mut self.tasks[spu] {
            printed.extend(chunk.printed.iter().flat_map(|(_, text)| text));
        }
        if matches!(chunk.next, Next::Ended(Ok(_))) {
            self.with_hook(simulator, |hook, cell| hook.end(cell, spu));
        }
        chunk
    }

    fn on(&mut self, spu: usize) -> &mut Stepped {
        &mut self.tasks[spu].as_mut().expect("only an SPU that has begun is named").0
    }

    fn with_hook<R>(
        &mut self,
        simulator: &mut Simulator,
        act: impl FnOnce(&mut dyn Hook, &mut Cell<'_>) -> R,
    ) -> R {
        let hook = simulator.hook.as_deref_mut().expect("a batch borrows its simulator");
        let shared = self.shared.clone();
        let (timeline, memory) = (&simulator.timeline, &simulator.memory);
        act(hook, &mut Cell::new(self, Surroundings { timeline, memory, regions: &shared.regions }))
    }

    fn begin(&mut self, spu: usize, index: usize, again: bool, simulator: &mut Simulator) {
        self.tasks[spu].take().into_iter().for_each(|(old, _)| old.retire());
        self.tasks[spu] = Some((Stepped::new(self.shared.clone(), index), Vec::new()));
        let (task, frame) = (&self.shared.tasks[index], simulator.frames);
        let start = Start { image: &task.image, frame, job: Some((index, &task.label)), again };
        simulator.hook.iter_mut().for_each(|hook| hook.begin(spu, &start));
    }

    /// Runs a task again, until it is about to issue the command with this id. Main memory has not
    /// changed, and its answers are known, so it goes the same way unless the user has changed it.
    fn rewind(&mut self, spu: usize, task: usize, id: u64, simulator: &mut Simulator) {
        self.begin(spu, task, true, simulator);
        let mut answers = std::mem::take(&mut self.answers[task]).into_iter();
        let (mut cycles, most_cycles) = (0, simulator.timeline.now());
        while cycles <= most_cycles {
            let stepped = self.on(spu);
            let answer =
                if stepped.needs_answer() { answers.next() } else { Some(Default::default()) };
            let Some((answer, sight)) = answer else { return };
            let budget = stepped.resume(answer, sight);
            let is_next = stepped.spu().mfc.next_id() == id;
            let exit = self.with_hook(simulator, |hook, cell| {
                cell.run_core(spu, budget, |cell| {
                    hook.instruction(cell, spu)?;
                    let arrived = is_next && issues_command(cell.next_instruction(spu).1);
                    if arrived { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                })
            });
            if exit.is_break() {
                return;
            }
            let chunk = self.on(spu).log(exit);
            if matches!(chunk.next, Next::Ended(_)) {
                return;
            }
            cycles += u64::from(chunk.entries[0].cost.cycles());
        }
    }
}

fn issues_command(word: u32) -> bool {
    Instruction::decode(word).is_some_and(|it| it.opcode == Opcode::Wrch && it.imm as u8 == MFC_CMD)
}

impl Replay {
    /// Shows the debugger the batch's fault, if it has one, and lets go of its tasks.
    #[cold]
    pub(super) fn end_lockstep(
        &mut self,
        mut lockstep: Lockstep,
        stopped: Option<&Fault>,
        simulator: &mut Simulator,
    ) {
        let race = self.footprints.earliest_race();
        let race = race
            .map(|race| (self.race_fault(&race), race.second.task, race.second.access.id.into()))
            .filter(|(race, ..)| stopped.is_none_or(|fault| race.cycle <= fault.cycle));
        // These two faults are found after their commands, whose lines are the ones to see.
        let issued = match (&race, stopped) {
            _ if lockstep.is_killed => None,
            (Some((fault, task, id)), _) => Some((fault.spu, *task, *id)),
            (None, Some(fault)) if fault.kind == FaultKind::DmaUnfinished => {
                let stepped = lockstep.on(fault.spu);
                let task = stepped.task();
                stepped.spu().mfc.oldest().map(|command| (fault.spu, task, command.id))
            }
            _ => None,
        };
        let set_aside = issued.and_then(|(spu, task, id)| {
            let latest = lockstep.tasks[spu].take();
            lockstep.rewind(spu, task, id, simulator);
            latest.map(|latest| (spu, latest))
        });
        if let Some(fault) = race.as_ref().map(|race| &*race.0).or(stopped) {
            lockstep.with_hook(simulator, |hook, cell| hook.fault(cell, fault));
        }
        set_aside.into_iter().for_each(|(spu, latest)| lockstep.tasks[spu] = Some(latest));

        for (mut stepped, _) in lockstep.tasks.into_iter().flatten() {
            let rest = if lockstep.is_killed { Vec::new() } else { stepped.run_ahead() };
            for chunk in rest {
                let text = chunk.printed.into_iter().flat_map(|(_, text)| text);
                self.records[stepped.task()].printed.extend(text);
                self.footprints.add(stepped.task(), chunk.footprint);
            }
            stepped.retire();
        }
    }
}
