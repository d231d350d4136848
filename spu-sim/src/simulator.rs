//! The whole machine: main memory, the PPU's clock and the SPUs.

use std::io::{self, Write};
use std::ops::Range;
use std::{fmt, mem};

use crate::batch::Workers;
use crate::config::{Config, ConfigError};
use crate::debug::Hook;
use crate::engine::{EngineReport, Engines};
use crate::fault::{Fault, FaultKind, Place};
use crate::memory::MainMemory;
use crate::profile::{Collector, Profile};
use crate::stats::Stats;
use crate::timeline::{NEVER, Timeline};
use crate::trace::{Event, Trace};

/// A simulated Cell. The caller is its PPU.
///
/// It runs a stand-alone program with [`Simulator::run`], or many small tasks with
/// [`Simulator::kick`]. Time goes on from one run to the next, and never reads the host's clock.
pub struct Simulator {
    pub(crate) config: Config,
    pub(crate) memory: MainMemory,
    pub(crate) timeline: Timeline,
    pub(crate) workers: Workers,
    pub(crate) engines: Engines,
    /// The PPU's time. No SPU's is later, except during a run.
    pub(crate) clock: u64,
    ppu_cycles: u64,
    frame_start: u64,
    traced_frames: Range<u64>,
    pub(crate) frames: u64,
    /// The debugger, while one is attached.
    pub(crate) hook: Option<Box<dyn Hook>>,
    /// The same, once its user has left.
    pub(crate) idle_hook: Option<Box<dyn Hook>>,
}

impl Simulator {
    /// A machine at cycle 0, with nothing allocated.
    pub fn new(config: Config) -> Result<Simulator, ConfigError> {
        config.validate()?;
        let mut timeline = Timeline::new(&config.machine, config.spus);
        timeline.stop = config.stop.clone();
        timeline.profile = config.profile.then(|| Collector::new(config.spus));
        let engines = Engines::new(config.engine);
        Ok(Simulator {
            memory: MainMemory::new().map_err(ConfigError::Memory)?,
            timeline,
            workers: Workers::new(&config, &engines),
            engines,
            config,
            clock: 0,
            ppu_cycles: 0,
            frame_start: 0,
            frames: 0,
            traced_frames: 0..u64::MAX,
            hook: None,
            idle_hook: None,
        })
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its main memory.
    pub fn memory(&self) -> &MainMemory {
        &self.memory
    }

    /// Elapsed simulated time, in cycles.
    pub fn cycles(&self) -> u64 {
        self.clock
    }

    /// Where that time went.
    pub fn stats(&self) -> Stats {
        let spus = (0..self.config.spus).map(|spu| self.timeline.stats(spu, self.clock)).collect();
        Stats { cycles: self.clock, ppu_cycles: self.ppu_cycles, spus }
    }

    /// Where that time went by line, and what bounds it, if [`Config::profile`](Config#structfield.profile)
    /// is set.
    pub fn profile(&self) -> Option<Profile> {
        Some(self.timeline.profile.as_ref()?.profile(&self.stats(), self.frames))
    }

    /// Which engine runs the SPUs' code, and what it has done.
    pub fn engine_report(&self) -> EngineReport {
        self.engines.report()
    }

    /// Declares that the PPU spends `cycles` on something.
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        // The bus counts in fractions of a cycle, for which this leaves room.
        const LAST_CYCLE: u64 = 1 << 56;
        let start = self.clock;
        self.clock = start.saturating_add(cycles).min(LAST_CYCLE).max(start);
        self.ppu_cycles += self.clock - start;
        self.timeline.record(start..self.clock, &Event::PpuWork { name });
    }

    /// Marks the time since the last call as a frame in the trace, and gives its length.
    pub fn end_frame(&mut self, name: &str) -> u64 {
        let start = mem::replace(&mut self.frame_start, self.clock);
        self.timeline.record(start..self.clock, &Event::Frame { name });
        self.flush_trace();
        self.frames += 1;
        self.mute_trace();
        self.clock - start
    }

    /// Streams a Chrome trace of all that follows to `out`, in place of any earlier one. It is flushed
    /// after each stage, frame and program, so it loads even if the game exits or is killed.
    pub fn start_trace(&mut self, out: impl Write + Send + 'static) {
        let (ghz, now) = (self.config.machine.clock.ghz, self.clock);
        self.trace().start_file(Box::new(out), ghz, now);
        self.mute_trace();
    }

    /// Keeps the Chrome trace to these frames, counted from 0. Observers still hear of all.
    pub fn trace_frames(&mut self, frames: Range<u64>) {
        self.traced_frames = frames;
        self.mute_trace();
    }

    pub(crate) fn flush_trace(&mut self) {
        if let Some(trace) = &mut self.timeline.trace {
            trace.flush_file();
        }
    }

    fn mute_trace(&mut self) {
        if let Some(trace) = &mut self.timeline.trace {
            trace.mute_file(!self.traced_frames.contains(&self.frames), self.clock);
        }
    }

    /// Has `observer` hear of all that follows, besides any earlier ones. It is called as each
    /// event ends, with the event's cycles, in the same order on every run.
    #[doc(hidden)]
    pub fn observe(&mut self, observer: impl FnMut(Range<u64>, &Event<'_>) + Send + 'static) {
        self.trace().add_observer(Box::new(observer));
    }

    fn trace(&mut self) -> &mut Trace {
        self.timeline.trace.get_or_insert_with(|| Trace::new(self.config.spus))
    }

    /// Whether writing the trace has failed. [`Simulator::finish_trace`] gives the error.
    #[doc(hidden)]
    pub fn trace_has_failed(&self) -> bool {
        self.timeline.trace.as_ref().is_some_and(|trace| trace.has_failed())
    }

    /// Ends the trace, if there is one, and gives the first error in writing it. Dropping the
    /// simulator ends it too, but silently.
    pub fn finish_trace(&mut self) -> io::Result<()> {
        let now = self.clock;
        let result = self.trace().finish_file(now);
        self.timeline.trace.take_if(|trace| !trace.has_observer());
        result
    }

    pub(crate) fn cycle_limit(&self) -> u64 {
        self.config.max_cycles.unwrap_or(NEVER)
    }

    pub(crate) fn cycle_limit_fault(&self, place: Place) -> Box<Fault> {
        let cause = format!("the run has reached its limit of {} cycles", self.cycle_limit());
        Fault::new(
            FaultKind::CycleLimit,
            place,
            cause,
            "look for an endless loop, or raise the limit (`--max-cycles`)",
        )
    }

    /// Places a fault on an SPU at the present time. An address outside every loan is explained
    /// here, on the PPU's thread, where the allocator's state does not depend on the host's timing.
    pub(crate) fn place_fault(&self, mut fault: Box<Fault>, spu: usize) -> Box<Fault> {
        (fault.spu, fault.cycle) = (spu, self.timeline.now());
        if let Some(address) = fault.address.filter(|_| fault.help.is_empty()) {
            let (reason, help) = self.memory.explain(address);
            (fault.cause, fault.help) = (format!("{}, and {reason}", fault.cause), help.into());
        }
        fault
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator")
            .field("spus", &self.config.spus)
            .field("cycles", &self.clock)
            .finish_non_exhaustive()
    }
}
