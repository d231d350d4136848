//! A task that makes its log one entry at a time, as the replay needs it.
//!
//! It counts off the chunks that [`Runner::run`] would make, since where those end decides the
//! budgets of the entries, and so where a runaway task is stopped.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{CHUNK, Chunk, Length, RESUMED_CHUNK, Runner};
use crate::batch::Shared;
use crate::batch::view::Sight;
use crate::core::Exit;
use crate::request::Answer;
use crate::spu::Spu;

pub(in crate::batch) struct Stepped {
    runner: Box<Runner>,
    /// Where the chunk that it is in ends, and how long that is so far.
    most: Length,
    spent: Length,
    /// What its last entry is still owed.
    owed: Owed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owed {
    Nothing,
    Certain(u32),
    Answer,
}

impl Stepped {
    pub fn new(shared: Arc<Shared>, task: usize) -> Stepped {
        let mut runner = Runner::new(shared, task);
        runner.spu.moved = Some(Vec::new());
        Stepped { runner, most: CHUNK, spent: Length::default(), owed: Owed::Nothing }
    }

    pub fn task(&self) -> usize {
        self.runner.task
    }

    pub fn spu(&mut self) -> &mut Spu {
        &mut self.runner.spu
    }

    /// Reads main memory as the task sees it.
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        self.runner.view.read(address, bytes, true);
    }

    /// Whether it cannot go on without the timeline's answer.
    pub fn needs_answer(&self) -> bool {
        self.owed == Owed::Answer
    }

    /// Completes its last entry, and gives the budget of the next.
    pub fn resume(&mut self, answer: Answer, sight: Sight) -> u32 {
        let runner = &mut *self.runner;
        match std::mem::replace(&mut self.owed, Owed::Nothing) {
            Owed::Nothing => {}
            Owed::Certain(value) => {
                runner.spu.answer(Answer { value, ..Answer::default() }, &mut runner.view);
                if self.is_full() {
                    (self.most, self.spent) = (CHUNK, Length::default());
                }
            }
            Owed::Answer => {
                runner.view.sight = sight;
                runner.spu.answer(answer, &mut runner.view);
                (self.most, self.spent) = (RESUMED_CHUNK, Length::default());
            }
        }
        self.runner.budget().min(self.most.cycles)
    }

    /// Logs the entry that the core has just run, or the end that the debugger has put to it.
    pub fn log(&mut self, exit: ControlFlow<(), Exit>) -> Chunk {
        let runner = &mut *self.runner;
        let (entry, certain) = match exit {
            ControlFlow::Continue(exit) => runner.spu.advance_by(|_| exit, &mut runner.view),
            ControlFlow::Break(()) => (runner.spu.kill(), None),
        };
        self.owed = certain.map_or(Owed::Answer, Owed::Certain);
        self.runner.measure(&entry, &mut self.spent);
        let mut chunk = self.runner.chunk(vec![entry]);
        if self.needs_answer() || self.is_full() {
            self.runner.add_counts(&mut chunk, self.spent.cycles);
        }
        chunk
    }

    /// Runs, unwatched, the rest of the chunk that it is in. Without a debugger that has happened
    /// by the time of another task's fault, and its text and accesses count.
    pub fn run_ahead(&mut self) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        while let Owed::Certain(_) = self.owed {
            let was_last = self.is_full();
            let budget = self.resume(Answer::default(), Sight::default());
            chunks.push(match self.spu() {
                _ if was_last => self.runner.chunk(Vec::new()),
                spu if spu.has_follow_up() => self.log(ControlFlow::Continue(Exit::Paused)),
                spu => {
                    let exit = spu.core.interpret(budget);
                    self.log(ControlFlow::Continue(exit))
                }
            });
        }
        chunks
    }

    /// Leaves its core for another task.
    pub fn retire(self) {
        let Runner { shared, mut spu, view, .. } = *self.runner;
        spu.moved = None;
        spu.core.take_counts();
        shared.spares.give_back(spu, view.index);
    }

    fn is_full(&self) -> bool {
        self.spent.reaches(self.most)
    }
}
