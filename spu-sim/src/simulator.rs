//! The whole machine: main memory, the PPU's clock and the SPUs.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::config::{Config, ConfigError};
use crate::driver::Driver;
use crate::engine::EngineReport;
use crate::event::{Event, RunError, Until};
use crate::grant::Ticket;
use crate::graph::{GraphRun, Kick};
use crate::memory::MainMemory;
use crate::profile::Profile;
use crate::stats::Stats;
use crate::timeline::Mailbox;

/// A simulated Cell. The caller is its PPU, and owns the loop.
///
/// A scheduler makes a [`Grant`](crate::Grant), prepares [`Work`](crate::Work) under it,
/// [starts](Simulator::start) that on SPUs of its choice, and calls [`Simulator::run_until`] to hear
/// what happens. [`Simulator::run`] does all that for one stand-alone program.
///
/// There are two clocks. The PPU's is [`Simulator::cycles`]: declared work moves it on, and so does
/// waiting for an event. The SPUs are simulated only inside `run_until`, so their present is the time of
/// the last event, and may be earlier. Neither reads the host's clock.
pub struct Simulator {
    config: Config,
    memory: MainMemory,
    driver: SharedDriver,
    has_refused_trace: bool,
}

/// Open grants share the simulator's driver, and each may step or stop the SPUs.
#[derive(Clone)]
pub(crate) struct SharedDriver(Arc<Mutex<Driver>>);

impl SharedDriver {
    /// A panic in a user's callback leaves a grant to be dropped, and that puts the driver in order.
    pub fn lock(&self) -> MutexGuard<'_, Driver> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Simulator {
    /// A machine at cycle 0, with nothing allocated.
    pub fn new(config: Config) -> Result<Simulator, ConfigError> {
        config.validate()?;
        let memory = MainMemory::new().map_err(ConfigError::Memory)?;
        let driver =
            SharedDriver(Arc::new(Mutex::new(Driver::new(config.clone(), memory.clone()))));
        Ok(Simulator { config, memory, driver, has_refused_trace: false })
    }

    pub(crate) fn driver(&self) -> MutexGuard<'_, Driver> {
        self.driver.lock()
    }

    pub(crate) fn shared_driver(&self) -> SharedDriver {
        self.driver.clone()
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its main memory.
    pub fn memory(&self) -> &MainMemory {
        &self.memory
    }

    /// The PPU's time, in cycles.
    pub fn cycles(&self) -> u64 {
        self.driver().ppu.clock
    }

    /// Where the time went.
    pub fn stats(&self) -> Stats {
        self.driver().stats()
    }

    /// Where the time went by line, and what bounds it, if [`Config::profile`](Config#structfield.profile)
    /// is set. It is complete only while no grant is open.
    pub fn profile(&self) -> Option<Profile> {
        let driver = self.driver();
        let path = driver.graphs.critical_path(driver.ppu.time());
        Some(driver.timeline.profile.as_ref()?.profile(&driver.stats(), driver.ppu.frames, path))
    }

    /// Which engine runs the SPUs' code, and what it has done.
    pub fn engine_report(&self) -> EngineReport {
        self.driver().engines.report()
    }

    /// The SPU with the lowest number among those that have no work.
    pub fn free_spu(&self) -> Option<usize> {
        self.driver().free_spu()
    }

    /// Gives prepared work to a free SPU. It begins at the SPUs' present, or when it was prepared if that
    /// is later, so a scheduler that answers [`Event::Ended`] with this loses no cycle.
    pub fn start(&self, ticket: Ticket, spu: usize) -> Result<(), RunError> {
        self.driver().start(ticket, spu, None)
    }

    /// The same for isolated work, and the SPU fetches `next` while that runs, as far as it has
    /// [room](crate::Work::staging). If it is then given `next`, it need not wait to take and load that.
    /// Nothing is promised: `next` may still be started on any SPU, or on none.
    pub fn start_with_next(
        &self,
        ticket: Ticket,
        spu: usize,
        next: Option<Ticket>,
    ) -> Result<(), RunError> {
        self.driver().start(ticket, spu, next)
    }

    /// Runs the SPUs to their next event. If that is later than the PPU's time, the PPU has waited.
    ///
    /// Shared work that waits for mail is a `deadlock` fault under [`Until::Event`], since the PPU
    /// would wait for ever too. Under [`Until::Cycle`] it is not.
    pub fn run_until(&self, until: Until) -> Event {
        self.driver().run_until(until)
    }

    /// Has [`Simulator::run_until`] give these events again, before any others. A scheduler that shares
    /// the machine leaves other grants' events so, as the job system does.
    pub fn put_back(&self, events: Vec<Event>) {
        self.driver().put_back(events);
    }

    /// Lets the work that is prepared from now on see the puts of isolated work that has ended, and use
    /// the same bytes without a race. Main memory itself changes when the grant is closed.
    pub fn commit(&self, ticket: Ticket) -> Result<(), RunError> {
        self.driver().commit(ticket)
    }

    /// Sends words to the inbound mailbox of shared work, at the SPUs' present and as fast as it has room.
    pub fn send_mail(&self, ticket: Ticket, words: &[u32]) -> Result<(), RunError> {
        self.driver().exchange_mail(ticket, None, words)
    }

    /// Empties an outbound mailbox of shared work, whose word came as an [`Event::Mail`].
    pub fn collect_mail(&self, ticket: Ticket, mailbox: Mailbox) -> Result<(), RunError> {
        self.driver().exchange_mail(ticket, Some(mailbox), &[])
    }

    /// Lets shared work go on after an [`Event::Stopped`].
    pub fn resume(&self, ticket: Ticket) -> Result<(), RunError> {
        let mut driver = self.driver();
        let spu = driver.running(ticket, "resume")?;
        driver.hold(spu, None);
        Ok(())
    }

    /// Declares that the PPU spends `cycles` on something.
    pub fn ppu_work(&self, name: &str, cycles: u64) {
        self.driver().ppu_work(name, cycles);
    }

    /// Notes that the PPU kicks a [graph](crate::graph). It gives `None` if neither a profile nor a
    /// trace would hear of it.
    pub fn begin_graph(&self) -> Option<Kick> {
        self.driver().begin_graph()
    }

    /// Tells the trace and the profile how a graph has run. Call it once its grant has been released.
    pub fn record_graph(&self, kick: Kick, graph: GraphRun) {
        self.driver().record_graph(kick, graph);
    }

    /// Marks the time since the last call as a frame in the trace, and gives its length.
    pub fn end_frame(&self, name: &str) -> u64 {
        self.driver().end_frame(name)
    }

    /// Streams a Chrome trace of all that follows to `out`, in place of any earlier one. It is flushed
    /// at the end of each grant and frame, so it loads even if the game exits or is killed.
    ///
    /// Without [timing](Config#structfield.timing) it writes nothing, and the trace has failed.
    pub fn start_trace(&mut self, out: impl Write + Send + 'static) {
        if !self.config.timing {
            self.has_refused_trace = true;
            return;
        }
        let mut driver = self.driver();
        let now = driver.ppu.clock;
        driver.trace().start_file(Box::new(out), self.config.machine.clock.ghz, now);
        driver.mute_trace();
    }

    /// Keeps the Chrome trace to these frames, counted from 0.
    pub fn trace_frames(&mut self, frames: Range<u64>) {
        let mut driver = self.driver();
        driver.ppu.traced_frames = frames;
        driver.mute_trace();
    }

    /// Whether writing the trace has failed. [`Simulator::finish_trace`] gives the error.
    pub fn trace_has_failed(&self) -> bool {
        self.has_refused_trace
            || self.driver().timeline.trace.as_ref().is_some_and(|trace| trace.has_failed())
    }

    /// Ends the trace, if there is one, and gives the first error in writing it. Dropping the
    /// simulator ends it too, but silently.
    pub fn finish_trace(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.has_refused_trace) {
            let cause = "a trace needs cycles, and `Config::timing` is off";
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        let mut driver = self.driver();
        let now = driver.ppu.clock;
        let result = driver.trace().finish_file(now);
        driver.timeline.trace.take_if(|trace| !trace.has_observer());
        result
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator")
            .field("spus", &self.config.spus)
            .field("cycles", &self.cycles())
            .finish_non_exhaustive()
    }
}
