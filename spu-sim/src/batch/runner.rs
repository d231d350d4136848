//! Runs one task ahead of simulated time, on any host thread, and logs what it asks for.

mod stepped;

use std::mem::take;
use std::sync::Arc;

use spu_isa::Quad;

pub(super) use stepped::Stepped;

use super::footprints::Footprint;
use super::pool::Work;
use super::puts::Puts;
use super::races::Access;
use super::spares::Spare;
use super::view::{Release, Sight, View};
use super::{Call, Rejection, Shared};
use crate::core::Counts;
use crate::fault::{Fault, FaultKind, Site};
use crate::mfc::Element;
use crate::request::{Answer, Entry, Request};
use crate::spu::{Ending, MOST_TEXT, Spu, Start, Stream};

/// The length of a stretch of log.
#[derive(Clone, Copy, Default)]
struct Length {
    cycles: u32,
    /// About how much of the host's memory it takes.
    bytes: usize,
}

impl Length {
    fn reaches(self, most: Length) -> bool {
        self.cycles >= most.cycles || self.bytes >= most.bytes
    }
}

/// A chunk of log ends at this, which bounds how far a task that never ends can run ahead.
const CHUNK: Length = Length { cycles: 1 << 20, bytes: 1 << 20 };
/// A resumed task runs this long on the replay's thread. If it needs another answer by then, as an
/// atomic loop does, no threads have changed hands.
const RESUMED_CHUNK: Length = Length { cycles: 1 << 12, bytes: 1 << 17 };
/// The most cycles in one entry, and so by how much a limit can be overshot.
const ENTRY_CYCLES: u32 = 1 << 14;
/// The same while interrupts are enabled, and so how late one can come.
const INTERRUPTIBLE_ENTRY_CYCLES: u32 = 64;

pub(super) struct Runner {
    task: usize,
    shared: Arc<Shared>,
    spu: Spu,
    view: View,
    /// The cycles since the last chunk that had counts.
    uncounted: u32,
    /// The SPU's room for text after its last entry.
    text_room: usize,
}

/// What a task that ran to its end leaves behind.
#[derive(Default)]
pub(super) struct Results {
    pub puts: Puts,
    pub outbox: Vec<u8>,
}

/// What follows a chunk's last entry.
pub(super) enum Next {
    /// More, whenever it is wanted.
    Ready(Box<Runner>),
    /// More, once that entry has its answer.
    Suspended(Box<Runner>),
    /// More, from the [`Stepped`] that made this.
    Stepped,
    Ended(Result<Results, Box<Fault>>),
}

/// A stretch of one task's log.
pub(super) struct Chunk {
    pub entries: Vec<Entry>,
    pub releases: Vec<Release>,
    pub footprint: Footprint,
    pub printed: Vec<(Stream, Vec<u8>)>,
    /// The code behind `entries`, if it is profiled.
    pub counts: Counts,
    pub next: Next,
}

pub(super) enum Assignment {
    Start(Arc<Shared>, usize),
    Continue(Box<Runner>),
}

impl Work for Assignment {
    type Output = Chunk;

    fn run(self) -> Chunk {
        let runner = match self {
            Assignment::Start(shared, task) => Runner::new(shared, task),
            Assignment::Continue(runner) => runner,
        };
        let _span = tracing::info_span!("run ahead", job = runner.task).entered();
        runner.run(CHUNK)
    }
}

impl Runner {
    fn new(shared: Arc<Shared>, index: usize) -> Box<Runner> {
        let task = &shared.tasks[index];
        let Spare { mut spu, index: put_index } = *shared.spares.take(&task.image, &shared.config);
        let arguments: Vec<Quad> =
            task.arguments.iter().map(|&word| Quad::from_preferred(word)).collect();
        spu.start(&Start {
            image: &task.image,
            resident: Some(&task.resident),
            arguments: &arguments,
            stack_limit: task.stack_limit,
            heap_grows: false,
        });
        task.inputs.iter().for_each(|(address, bytes)| spu.core.state.store.write(*address, bytes));
        spu.text_room = MOST_TEXT;
        spu.attach(task.services.clone());
        let view = View::new(shared.clone(), put_index);
        Box::new(Runner { task: index, view, shared, spu, uncounted: 0, text_room: MOST_TEXT })
    }

    pub fn resume(mut self: Box<Self>, answer: Answer, sight: Sight) -> Chunk {
        self.view.sight = sight;
        self.spu.answer(answer, &mut self.view);
        self.run(RESUMED_CHUNK)
    }

    fn run(mut self: Box<Self>, most: Length) -> Chunk {
        let mut entries = Vec::with_capacity((most.cycles as usize >> 12).max(4));
        let mut length = Length::default();
        let suspended = loop {
            let (entry, certain) = self.spu.advance(self.budget().min(most.cycles), &mut self.view);
            self.measure(&entry, &mut length);
            entries.push(entry);
            let Some(value) = certain else { break true };
            self.spu.answer(Answer { value, ..Answer::default() }, &mut self.view);
            if length.reaches(most) {
                break false;
            }
        };
        let mut chunk = self.chunk(entries);
        self.add_counts(&mut chunk, length.cycles);
        match chunk.next {
            Next::Ended(_) => self.shared.spares.give_back(self.spu, self.view.index),
            _ if suspended => chunk.next = Next::Suspended(self),
            _ => chunk.next = Next::Ready(self),
        }
        chunk
    }

    /// Adds its latest entry to `length`, with the elements, puts and text that it stands for.
    #[inline]
    fn measure(&mut self, entry: &Entry, length: &mut Length) {
        length.cycles += entry.cost.cycles();
        length.bytes += size_of::<Entry>() + (self.text_room - self.spu.text_room);
        self.text_room = self.spu.text_room;
        if let Request::Issue(command) | Request::Resume(command) = &entry.request {
            length.bytes += command.elements.len() * (size_of::<Element>() + size_of::<Access>());
            if !command.action().is_get() {
                length.bytes += command.bytes() as usize;
            }
        }
    }

    /// Gives the profile's counts to a chunk that has just ended after `cycles`. They cost more than the
    /// short chunks of an atomic loop do, so they wait until those add up to a long one.
    fn add_counts(&mut self, chunk: &mut Chunk, cycles: u32) {
        self.uncounted = self.uncounted.saturating_add(cycles);
        if self.uncounted >= CHUNK.cycles || matches!(chunk.next, Next::Ended(_)) {
            (chunk.counts, self.uncounted) = (self.spu.core.take_counts(), 0);
        }
    }

    /// The most cycles in its next entry.
    fn budget(&self) -> u32 {
        if self.spu.core.interrupts_enabled { INTERRUPTIBLE_ENTRY_CYCLES } else { ENTRY_CYCLES }
    }

    /// Gathers what goes with these entries, but for the profile's counts.
    fn chunk(&mut self, mut entries: Vec<Entry>) -> Chunk {
        let results = self.spu.ending.take().map(|ending| self.finish(ending, &mut entries));
        let (releases, printed) = (take(&mut self.view.releases), take(&mut self.spu.printed));
        let footprint = self.view.take_footprint(&self.spu.mfc);
        let (counts, next) = (Vec::new(), results.map_or(Next::Stepped, Next::Ended));
        Chunk { entries, releases, footprint, printed, counts, next }
    }

    fn finish(&mut self, ending: Ending, entries: &mut Vec<Entry>) -> Result<Results, Box<Fault>> {
        let site = entries.last().map_or(Site::default(), |entry| entry.site);
        match ending {
            Ending::Fault(fault) => return Err(fault),
            Ending::Exit(0) | Ending::GroupExit(0) => {}
            Ending::Exit(status) | Ending::GroupExit(status) => {
                return Err(self.spu.fault(
                    FaultKind::Halt,
                    site,
                    format!("the job exited with status {status}"),
                    "",
                ));
            }
        }
        if let Some(command) = self.spu.mfc.oldest() {
            if self.shared.config.check {
                let cause =
                    format!("the job ended while the {command}, issued here, was still in flight");
                let help =
                    "wait for every tag before returning: the next job reuses this local store";
                return Err(self.spu.fault(FaultKind::DmaUnfinished, command.site, cause, help));
            }
            let (mfc, mut context) = self.spu.split(&mut self.view);
            mfc.retire_tags(u32::MAX, u64::MAX, &mut context);
            entries.last_mut().into_iter().for_each(|end| end.request = Request::Drain);
            entries.push(Entry { site, ..Entry::bare(Request::End) });
        }
        if let Some(services) = &self.shared.tasks[self.task].services {
            services.finish(&Call { spu: &mut self.spu, site })?;
        }
        if let Some(inspect) = &self.shared.tasks[self.task].inspect_outbox {
            inspect(&self.view.outbox).map_err(|Rejection { pc, cause, help }| {
                self.spu.fault(FaultKind::BadCommand, Site { pc, user_pc: pc }, cause, &help)
            })?;
        }
        Ok(Results { puts: take(&mut self.view.puts), outbox: take(&mut self.view.outbox) })
    }
}
