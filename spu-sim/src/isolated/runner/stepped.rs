//! Work that makes its log one entry at a time, as the replay needs it.

use std::ops::ControlFlow;

use super::{Chunk, Note, Runner, Start};
use crate::core::Exit;
use crate::isolated::view::Visibility;
use crate::request::{Answer, Entry};
use crate::spu::Spu;

pub(crate) struct Stepped {
    runner: Box<Runner>,
    /// What its last entry is still owed.
    owed: Owed,
    /// All that it has printed.
    pub printed: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owed {
    Nothing,
    Certain(u32),
    Answer,
}

impl Stepped {
    pub fn new(start: Start) -> Stepped {
        let mut runner = Runner::new(start);
        runner.spu.moved = Some(Vec::new());
        Stepped { runner, owed: Owed::Nothing, printed: Vec::new() }
    }

    pub fn spu(&mut self) -> &mut Spu {
        &mut self.runner.spu
    }

    /// Reads main memory as the work sees it.
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        self.runner.view.read(address, bytes);
    }

    /// Whether it cannot go on without the timeline's answer.
    pub fn needs_answer(&self) -> bool {
        self.owed == Owed::Answer
    }

    /// Completes its last entry, and gives the budget of the next.
    pub fn resume(&mut self, answer: &Answer, visibility: Visibility) -> u32 {
        let runner = &mut *self.runner;
        match std::mem::replace(&mut self.owed, Owed::Nothing) {
            Owed::Nothing => {}
            Owed::Certain(value) => runner.answer(&Answer { value, ..Answer::default() }),
            Owed::Answer => runner.take_answer(answer, visibility),
        }
        runner.budget()
    }

    /// Logs the entry that the core has just run, or the end that the debugger has put to it.
    pub fn log(&mut self, exit: ControlFlow<(), Exit>) -> Chunk {
        let runner = &mut *self.runner;
        let mut entry = Entry::blank();
        let mut certain = None;
        match exit {
            ControlFlow::Continue(exit) => {
                certain = runner.spu.advance_by(|_| exit, &mut runner.view, &mut entry);
            }
            ControlFlow::Break(()) => entry = runner.spu.kill(),
        }
        self.owed = certain.map_or(Owed::Answer, Owed::Certain);
        runner.note(entry.cost.cycles(), 0);
        let chunk = runner.chunk([entry].into());
        for noted in &chunk.notes {
            if let Note::Printed(_, text) = &noted.note {
                self.printed.extend(text);
            }
        }
        chunk
    }

    /// Leaves its core for other work.
    pub fn retire(mut self) {
        self.runner.spu.moved = None;
        self.runner.spu.core.take_counts();
        self.runner.retire();
    }
}
