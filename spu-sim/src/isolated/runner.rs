//! Runs one piece of work ahead of simulated time, and logs what it asks for.
//!
//! The log is handed over in chunks. Where those end decides nothing: an entry's budget does not depend
//! on it, and all else that the replay reports is noted against the entry that it belongs to.

mod culprit;
mod stepped;
mod untimed;

use std::mem::take;
use std::sync::Arc;

use spu_isa::channel::RD_TAG_STAT;

use culprit::BadValue;
pub(crate) use stepped::Stepped;
use untimed::Folder;

use super::Scope;
use super::footprints::Footprint;
use super::puts::Puts;
use super::releases::Release;
use super::spares::Spare;
use super::view::{View, Visibility};
use crate::core::Counts;
use crate::fault::{Fault, FaultKind, Site};
use crate::mfc::Element;
use crate::request::{Answer, Entry, Request};
use crate::services::Call;
use crate::spu::{Ending, MOST_TEXT, Spu, TextStream};
use crate::work::Work;
use crate::workers::Task;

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

/// A chunk of log ends at this, which bounds how far work that never ends can run ahead.
const CHUNK: Length = Length { cycles: 1 << 20, bytes: 1 << 20 };
/// Where there are other threads, resumed work runs this long on the replay's. If it needs another answer
/// by then, as an atomic loop does, no threads have changed hands.
const RESUMED_CHUNK: Length = Length { cycles: 1 << 12, bytes: 1 << 17 };
/// The most cycles in one entry, and so by how much a limit can be overshot.
const ENTRY_CYCLES: u32 = 1 << 14;
/// The most cycles in one entry while interrupts are enabled, and so how late one can come.
const INTERRUPTIBLE_ENTRY_CYCLES: u32 = 64;
/// The profile's counts are costly to gather, so that is done only this often, and at the end.
const CYCLES_BETWEEN_COUNTS: u32 = 1 << 20;

/// No more answers are kept for running work again.
const MOST_ANSWERS: usize = 1 << 16;

/// What a runner starts from.
pub(crate) struct Start {
    pub scope: Arc<Scope>,
    pub work: Arc<Work>,
    /// Its ticket's.
    pub index: usize,
    /// What had been published when it was prepared.
    pub version: u64,
}

pub(crate) struct Runner {
    index: usize,
    spu: Spu,
    view: View,
    /// How many entries it has made, and how many are in its earlier chunks.
    made: u64,
    logged: u64,
    /// Without timing, that is fewer.
    folder: Option<Folder>,
    /// What has been noted since the last chunk.
    notes: Vec<Noted>,
    /// The cycles since its counts were last noted.
    uncounted: u32,
    /// What its puts took, once it has ended.
    put_bytes: usize,
    /// What had been published when it was prepared, and the answers that it has waited for.
    version: u64,
    answers: Vec<(Answer, Visibility)>,
}

/// A [`Note`] that is due when the timeline is given the entry with this number.
pub(crate) struct Noted {
    pub entry: u64,
    pub note: Note,
}

pub(crate) enum Note {
    Printed(TextStream, Vec<u8>),
    /// The code behind this entry and those since the last counts.
    Counts(Counts),
}

/// What follows a chunk's last entry.
pub(crate) enum Next {
    /// More, whenever it is wanted.
    Ready(Box<Runner>),
    /// More, once that entry has its answer.
    Suspended(Box<Runner>),
    /// More, from the [`Stepped`] that made this.
    Stepped,
    /// The work's good end, with its puts.
    Ended(Puts),
    Faulted(Box<Fault>),
    /// A fault whose line has yet to be found.
    BadValue(Box<BadValue>),
}

/// A stretch of one log.
pub(crate) struct Chunk {
    pub entries: Vec<Entry>,
    pub releases: Vec<Release>,
    pub footprint: Footprint,
    pub notes: Vec<Noted>,
    pub next: Next,
}

/// The making of a chunk, as a task for a host thread.
pub(crate) enum Assignment {
    Start(Start),
    Continue(Box<Runner>),
}

impl Task for Assignment {
    type Output = Chunk;

    fn run(self) -> Chunk {
        let runner = match self {
            Assignment::Start(start) => Runner::new(start),
            Assignment::Continue(runner) => runner,
        };
        let _span = tracing::info_span!("run ahead", job = runner.index).entered();
        runner.run(CHUNK)
    }
}

impl Runner {
    fn new(Start { scope, work, index, version }: Start) -> Box<Runner> {
        let Spare { mut spu, index: put_index, put_bytes } =
            *scope.spares.take(&work.image, &scope.config);
        spu.start(&work);
        spu.text_room = MOST_TEXT;
        if let Some(services) = &work.services
            && let Err(fault) = services.begin(&Call { spu: &mut spu, site: Site::default() })
        {
            spu.fail(fault);
        }
        let folder = (!scope.config.timing).then(Folder::default);
        let puts = scope.spares.puts.take(put_bytes);
        let view = View::new(scope, work, version, put_index, puts);
        Box::new(Runner {
            index,
            spu,
            view,
            made: 0,
            logged: 0,
            folder,
            notes: Vec::new(),
            uncounted: 0,
            put_bytes,
            version,
            answers: Vec::new(),
        })
    }

    pub fn resume(mut self: Box<Self>, answer: &Answer, visibility: Visibility) -> Chunk {
        self.take_answer(answer, visibility);
        let is_alone = self.view.scope.config.threads == 1;
        self.run(if is_alone { CHUNK } else { RESUMED_CHUNK })
    }

    /// Takes an answer that it has had to wait for.
    fn take_answer(&mut self, answer: &Answer, visibility: Visibility) {
        if self.answers.len() < MOST_ANSWERS {
            self.answers.push((answer.clone(), visibility));
        }
        self.view.visibility = visibility;
        self.answer(answer);
    }

    /// Completes its last entry, which may move data.
    #[inline(always)]
    fn answer(&mut self, answer: &Answer) {
        self.spu.answer(answer, &mut self.view);
        if let Some(finding) = &self.view.values.handed_over {
            self.spu.fail(finding.handed_over(&self.view.scope, &self.view.work));
        }
    }

    fn run(mut self: Box<Self>, most: Length) -> Chunk {
        let mut entries = self.view.scope.spares.logs.take(0);
        let mut length = Length::default();
        let mut has_asked = false;
        let is_suspended = loop {
            let entry = entries.push_mut(Entry::blank());
            let certain = self.spu.advance(self.budget(), &mut self.view, entry);
            let cycles = entry.cost.cycles();
            length.cycles += cycles;
            length.bytes += host_bytes(entry);
            // A request for a tag status stays with the entry after it, which may be joined to it.
            let may_end = !matches!(entry.request, Request::TagUpdate(_)) || has_asked;
            has_asked = !may_end;
            if certain.is_some() {
                join_tag_wait(&mut entries);
            }
            if let Some(folder) = &mut self.folder {
                folder.fold_last(&mut entries, certain.is_some(), &self.view.scope);
            }
            length.bytes += self.note(cycles, entries.len() - 1);
            let Some(value) = certain else { break true };
            self.answer(&Answer { value, ..Answer::default() });
            if length.reaches(most) && may_end {
                break false;
            }
        };
        let mut chunk = self.chunk(entries);
        match chunk.next {
            Next::Ended(_) | Next::Faulted(_) | Next::BadValue(_) => self.retire(),
            _ if is_suspended => chunk.next = Next::Suspended(self),
            _ => chunk.next = Next::Ready(self),
        }
        chunk
    }

    /// Leaves its core for other work.
    fn retire(self) {
        let Runner { spu, view: View { scope, index, .. }, put_bytes, .. } = self;
        scope.spares.give_back(Box::new(Spare { spu, index, put_bytes }));
    }

    /// Notes what goes with its latest entry, which is at `place` in its chunk, and gives how many bytes
    /// of text that is.
    #[inline(always)]
    fn note(&mut self, cycles: u32, place: usize) -> usize {
        self.made += 1;
        self.uncounted += cycles;
        let has_news = self.uncounted >= CYCLES_BETWEEN_COUNTS
            || self.spu.ending.is_some()
            || !self.spu.printed.is_empty();
        if has_news { self.note_news(self.logged + place as u64) } else { 0 }
    }

    #[inline(never)]
    fn note_news(&mut self, number: u64) -> usize {
        let has_ended = self.spu.ending.is_some();
        if self.uncounted >= CYCLES_BETWEEN_COUNTS || has_ended {
            self.uncounted = 0;
            let counts = self.spu.core.take_counts();
            if !counts.is_empty() {
                self.notes.push(Noted { entry: number, note: Note::Counts(counts) });
            }
        }
        let mut bytes = 0;
        // Text is out once its request has been served, which is when the next entry is due.
        let entry = if has_ended { number } else { number + 1 };
        for (stream, text) in self.spu.printed.drain(..) {
            bytes += text.len();
            self.notes.push(Noted { entry, note: Note::Printed(stream, text) });
        }
        bytes
    }

    /// The most cycles in its next entry.
    fn budget(&self) -> u32 {
        if self.spu.core.interrupts_enabled { INTERRUPTIBLE_ENTRY_CYCLES } else { ENTRY_CYCLES }
    }

    /// Gathers what goes with these entries. Unless the work has ended, the caller says what is next.
    fn chunk(&mut self, mut entries: Vec<Entry>) -> Chunk {
        self.logged += entries.len() as u64;
        let next = match self.spu.ending.take().map(|ending| self.finish(ending, &mut entries)) {
            Some(Ok(())) => self.hand_back(),
            Some(Err(fault)) => Next::Faulted(fault),
            None => Next::Stepped,
        };
        Chunk {
            entries,
            releases: take(&mut self.view.releases),
            footprint: self.view.take_footprint(&self.spu.mfc),
            notes: take(&mut self.notes),
            next,
        }
    }

    /// What becomes of the puts of work that has run to its end.
    fn hand_back(&mut self) -> Next {
        let view = &mut self.view;
        if view.values.has_suspects() {
            view.index.file(&view.puts);
        }
        let Some(finding) = view.values.left_behind(|ea, bytes| view.read(ea, bytes)) else {
            self.put_bytes = view.puts.host_bytes();
            return Next::Ended(take(&mut view.puts));
        };
        let start = Start {
            scope: view.scope.clone(),
            work: view.work.clone(),
            index: self.index,
            version: self.version,
        };
        let answers = take(&mut self.answers);
        Next::BadValue(Box::new(BadValue { finding, start, answers, entries: self.made }))
    }

    fn finish(&mut self, ending: Ending, entries: &mut Vec<Entry>) -> Result<(), Box<Fault>> {
        let last = entries.last_mut().expect("an entry ends the work");
        let site: Site = last.site;
        match ending {
            Ending::Fault(fault) => return Err(fault),
            Ending::Exit(0) | Ending::GroupExit(0) => {}
            Ending::Exit(status) | Ending::GroupExit(status) => {
                let cause = format!("the job exited with status {status}");
                return Err(self.spu.fault(FaultKind::Halt, site, cause, ""));
            }
        }
        if let Some(command) = self.spu.mfc.oldest() {
            if self.view.scope.config.check {
                let cause =
                    format!("the job ended while the {command}, issued here, was still in flight");
                let help =
                    "wait for every tag before returning: the next job reuses this local store";
                let mut fault = self.spu.fault(FaultKind::DmaUnfinished, command.site, cause, help);
                self.spu.explain_doubt(&mut fault);
                return Err(fault);
            }
            let (mfc, mut context) = self.spu.split(&mut self.view);
            mfc.retire_tags(u32::MAX, u64::MAX, &mut context);
            last.request = Request::Drain;
            entries.push(Entry { site, ..Entry::bare(Request::End) });
        }
        match &self.view.work.services {
            Some(services) => services.finish(&Call { spu: &mut self.spu, site }),
            None => Ok(()),
        }
    }
}

/// Makes one entry of a log's last two, if they ask for a tag status that is certain and then read it.
#[inline(always)]
fn join_tag_wait(log: &mut Vec<Entry>) {
    if let [.., asking, Entry { request: Request::Read(RD_TAG_STAT), marks: None, cost, site, .. }] =
        &mut log[..]
        && let Request::TagUpdate(query) = asking.request
        && query.waits_for_all()
    {
        asking.request = Request::TagWait { query, lead: cost.cycles() };
        asking.cost.add(cost);
        asking.site = *site;
        log.pop();
    }
}

/// About what an entry takes in a log, with the elements and puts that it stands for.
#[inline]
fn host_bytes(entry: &Entry) -> usize {
    let marks = entry.marks.as_ref().map_or(0, |log| size_of_val(&log.steps[..]));
    let Some(command) = entry.request.command() else { return size_of::<Entry>() + marks };
    let elements = command.elements.len() * size_of::<Element>();
    let data = if command.action().is_get() { 0 } else { command.bytes() as usize };
    size_of::<Entry>() + marks + elements + data
}
