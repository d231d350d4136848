//! The simulated timeline as a series of events, for a Chrome trace and for an observer.

mod args;
mod chrome;
mod tracks;

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::{Image, SourceLine};

use tracks::Tracks;

use crate::fault::{Fault, Site};
use crate::graph::{Awaited, GraphRun, JobId};
use crate::mfc::Command;
use crate::simulator::Simulator;
use crate::stats::CycleClass;

/// The entries of the proxy queue are numbered from here, after any that the SPU's own can have.
const PROXY_SLOTS: u32 = 32;

/// Something on the simulated timeline, as an [observer](observe) hears of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A whole frame.
    #[non_exhaustive]
    Frame {
        /// What the game called it.
        name: &'a str,
        /// The cycles of its critical path, if there has been a graph.
        critical_path: Option<u64>,
    },
    /// A graph, from its kick until the PPU had waited for it.
    #[non_exhaustive]
    Graph {
        /// Its edges are in the order of the nodes that they lead to.
        graph: &'a GraphRun,
        /// The longest chain of its jobs that each had to follow the one before. It is empty if that of
        /// another graph, which ran beside it and has ended, was longer.
        critical_path: &'a [JobId],
    },
    /// An SPU has no work. It is told after the graph that ends the gap, or with the frame.
    #[non_exhaustive]
    Idle {
        /// Which SPU.
        spu: usize,
        /// That graph, whose nodes and jobs `awaited` names.
        graph: Option<&'a GraphRun>,
        /// What it has waited for.
        awaited: Awaited<'a>,
    },
    /// Work that the PPU declared.
    #[non_exhaustive]
    PpuWork {
        /// What the game called it.
        name: &'a str,
    },
    /// The PPU waits for the SPUs.
    #[non_exhaustive]
    PpuWait {
        /// The name of the grant that they are working under.
        name: &'a str,
    },
    /// A piece of work, with its upload and waits.
    #[non_exhaustive]
    Work {
        /// Where it ran.
        spu: usize,
        /// Its name.
        name: &'a str,
        /// What tells it from the others.
        label: &'a str,
    },
    /// The loading of a job.
    #[non_exhaustive]
    Upload {
        /// The SPU that took it.
        spu: usize,
        /// Whether the SPU did not have the fragment's code yet.
        with_code: bool,
        /// How much was loaded.
        bytes: u32,
    },
    /// A queued MFC command, from its issue until it is done or its work is stopped.
    #[non_exhaustive]
    Transfer {
        /// The SPU that issued it.
        spu: usize,
        /// Its entry in the queue. Transfers of one entry do not overlap.
        slot: u32,
        /// What it moved.
        transfer: &'a Transfer,
        /// Whether the SPU was waiting for it when it landed.
        awaited: bool,
    },
    /// An SPU is blocked on a channel.
    #[non_exhaustive]
    Wait {
        /// Which SPU.
        spu: usize,
        /// `DmaWait`, `QueueFull`, `Atomic` or `Channel`.
        class: CycleClass,
        /// The user's line that waits.
        line: Option<&'a SourceLine>,
        /// For a wait on tags, their mask.
        tags: u32,
        /// For a DMA wait, the transfer that ended it.
        ended_by: Option<&'a Transfer>,
    },
    /// A stretch of an `SPU_ZONE`.
    #[non_exhaustive]
    Zone {
        /// Where it ran.
        spu: usize,
        /// What the source calls it.
        name: &'a str,
        /// Where it is marked.
        line: &'a SourceLine,
        /// How many zones lie around it.
        depth: usize,
    },
    /// An `SPU_COUNT` or an `SPU_PLOT`, or several in a row. It has no length.
    #[non_exhaustive]
    Counter {
        /// Where it ran.
        spu: usize,
        /// What the source calls it.
        name: &'a str,
        /// Whether it is an `SPU_PLOT`.
        is_plot: bool,
        /// What was added to the counter, or last plotted.
        value: f64,
    },
    /// An MFC has sent lines to the bus, or a command has left its queue. It has no length.
    #[non_exhaustive]
    Traffic {
        /// Whose MFC.
        spu: usize,
        /// The bytes in those lines.
        bytes: u32,
        /// The commands now in its queue.
        queued: usize,
    },
    /// The SPUs have stopped for a fault. It has no length.
    Fault(&'a Fault),
}

/// What a queued MFC command moved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// Its number among the commands of its work.
    pub id: u64,
    /// `get`, `putl` and so on.
    pub command: &'static str,
    /// The size of all its elements.
    pub bytes: u32,
    /// How many elements it has: one, unless it is a list or moves nothing.
    pub elements: usize,
    /// Its tag.
    pub tag: u8,
    /// The first element's effective address.
    pub ea: u32,
    /// The first element's local-store address.
    pub ls: u32,
    /// The user's line that issued it.
    pub line: Option<SourceLine>,
    /// Whether its work was stopped before it was done.
    pub is_cut_short: bool,
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} bytes with tag {}", self.command, self.bytes, self.tag)
    }
}

/// Has `observer` hear of all that follows, besides any earlier ones. It is called as each event ends,
/// with the event's cycles, in the same order on every run. It hears of all frames, whichever are traced.
pub fn observe(
    simulator: &mut Simulator,
    observer: impl FnMut(Range<u64>, &Event<'_>) + Send + 'static,
) {
    simulator.driver().trace().add_observer(Box::new(observer));
}

/// A transfer that took part in a race.
#[derive(Clone, Copy, Debug)]
pub struct Racer {
    /// The SPU that issued it.
    pub spu: usize,
    /// Its [`Transfer::id`].
    pub id: u64,
    /// Of that SPU's transfers with this id, it is the one that started nearest to this cycle.
    pub cycle: u64,
}

/// The transfers of a fault that is a race.
pub fn racers(fault: &Fault) -> impl Iterator<Item = Racer> {
    fault.racers.iter().map(|racer| Racer {
        spu: racer.spu.unwrap_or(fault.spu),
        id: racer.id,
        cycle: racer.cycle.unwrap_or(fault.cycle),
    })
}

type Observer = Box<dyn FnMut(Range<u64>, &Event<'_>) + Send>;

#[derive(Clone, Default)]
struct SpuState {
    image: Arc<Image>,
    /// The last transfer that ended while the SPU was waiting for it.
    awaited: Option<Transfer>,
}

pub(crate) struct Trace {
    file: Option<Tracks>,
    /// This frame is left out of the file.
    muted: bool,
    observers: Vec<Observer>,
    spus: Vec<SpuState>,
}

impl Trace {
    pub fn new(spus: usize) -> Box<Trace> {
        Box::new(Trace {
            file: None,
            muted: false,
            observers: Vec::new(),
            spus: vec![SpuState::default(); spus],
        })
    }

    pub fn start_file(&mut self, out: Box<dyn Write + Send>, ghz: f64, now: u64) {
        self.file = Some(Tracks::new(out, self.spus.len(), ghz, now));
    }

    pub fn mute_file(&mut self, muted: bool, now: u64) {
        let resumes = std::mem::replace(&mut self.muted, muted) && !muted;
        if let Some(file) = self.file.as_mut().filter(|_| resumes) {
            file.skip_to(now);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.file.as_ref().is_some_and(Tracks::has_failed)
    }

    pub fn flush_file(&mut self) {
        if let Some(file) = &mut self.file {
            file.flush();
        }
    }

    pub fn finish_file(&mut self, now: u64) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            file.finish(now)?;
        }
        Ok(())
    }

    pub fn add_observer(&mut self, observer: Observer) {
        self.observers.push(observer);
    }

    pub fn has_observer(&self) -> bool {
        !self.observers.is_empty()
    }

    pub fn set_program(&mut self, spu: usize, image: &Arc<Image>) {
        self.spus[spu] = SpuState { image: image.clone(), awaited: None };
    }

    pub fn record(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        if let Some(file) = self.file.as_mut().filter(|_| !self.muted) {
            file.record(cycles.clone(), event);
        }
        for observer in &mut self.observers {
            observer(cycles.clone(), event);
        }
    }

    pub fn transfer(
        &mut self,
        spu: usize,
        slot: u32,
        command: &Command,
        cycles: Range<u64>,
        awaited: bool,
    ) {
        let transfer = self.describe(spu, command);
        self.record(cycles, &Event::Transfer { spu, slot, transfer: &transfer, awaited });
        if awaited {
            self.spus[spu].awaited = Some(transfer);
        }
    }

    /// A command of the PPU's, whose `slot` is in the proxy queue.
    pub fn proxy_transfer(&mut self, spu: usize, slot: u32, command: &Command, cycles: Range<u64>) {
        // Its id must not be taken for that of a racing command of the SPU's.
        let transfer = &Transfer { id: u64::MAX, line: None, ..self.describe(spu, command) };
        self.record(
            cycles,
            &Event::Transfer { spu, slot: PROXY_SLOTS + slot, transfer, awaited: false },
        );
    }

    /// A command that was still in its queue when its work was stopped.
    pub fn cut_short(&mut self, spu: usize, slot: u32, command: &Command, cycles: Range<u64>) {
        let transfer = &Transfer { is_cut_short: true, ..self.describe(spu, command) };
        self.record(cycles, &Event::Transfer { spu, slot, transfer, awaited: false });
    }

    fn describe(&self, spu: usize, command: &Command) -> Transfer {
        let (ea, ls) = command.elements.first().map_or((0, 0), |first| (first.ea, first.ls));
        Transfer {
            id: command.id,
            command: command.kind.name,
            bytes: command.bytes(),
            elements: command.elements.len(),
            tag: command.tag,
            ea,
            ls,
            line: self.line(spu, command.site),
            is_cut_short: false,
        }
    }

    pub fn wait(
        &mut self,
        spu: usize,
        class: CycleClass,
        cycles: Range<u64>,
        site: Site,
        tags: u32,
    ) {
        if !matches!(class, CycleClass::Idle | CycleClass::Upload) {
            let line = self.line(spu, site);
            let ended_by = self.spus[spu].awaited.take();
            let for_dma = matches!(class, CycleClass::DmaWait | CycleClass::QueueFull);
            let line = line.as_ref();
            let ended_by = ended_by.as_ref().filter(|_| for_dma);
            let tags = if class == CycleClass::DmaWait { tags } else { 0 };
            self.record(cycles, &Event::Wait { spu, class, line, tags, ended_by });
        }
    }

    fn line(&self, spu: usize, site: Site) -> Option<SourceLine> {
        self.spus[spu].image.debug.line(site.user_pc).cloned()
    }
}
