//! The hook that a debugger hangs on. Games use the `spu-debugger` crate, and not this.
//!
//! While a [`Hook`] is attached, all SPU code runs on the caller's thread, in the interpreter, an
//! instruction at a time, and no further ahead of simulated time than its next request. It makes the
//! same requests at the same cycles as ever, so nothing that a program can see is changed.

mod cell;

use std::any::Any;
use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::image::Image;

pub use cell::{Allocation, Cell, MfcCommand, Phase, Piece};

use crate::core::Exit;
use crate::fault::{Fault, FaultKind, Site};
use crate::request::{Entry, Request};
use crate::simulator::Simulator;
use crate::spu::{Ending, Spu};

/// Code that prepared work will run.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    /// The user's.
    pub image: &'a Arc<Image>,
    /// The [resident](crate::Work::resident) code that calls it, if there is any.
    pub resident: Option<&'a Arc<Image>>,
    /// Whether other code may be loaded later, as it may for all but a stand-alone program.
    pub may_be_followed: bool,
}

/// What an SPU is about to run.
pub struct Start<'a> {
    /// The user's code.
    pub image: &'a Arc<Image>,
    /// How many frames had ended when it was kicked.
    pub frame: u64,
    /// For isolated work, its ticket's index and its label.
    pub job: Option<(usize, &'a str)>,
    /// The job has run before, and runs again only to get back to the place of its fault.
    pub again: bool,
}

/// Hears of everything that the SPUs do.
pub trait Hook: Any + Send {
    /// Whether it is to hear of work that is prepared now. Otherwise that runs at full speed.
    fn is_listening(&self) -> bool;

    /// The SPUs are about to run, and work with this code has been prepared since they last did.
    fn load(&mut self, cell: &mut Cell<'_>, code: &[Code<'_>]);

    /// The SPU's next instruction is the first of a job or a program.
    fn begin(&mut self, spu: usize, start: &Start<'_>);

    /// The SPU is about to execute the instruction at its pc. `Break` ends the run with a fault.
    fn instruction(&mut self, cell: &mut Cell<'_>, spu: usize) -> ControlFlow<()>;

    /// The SPU's job or program has ended well.
    fn end(&mut self, cell: &mut Cell<'_>, spu: usize);

    /// A grant's shared work has all ended.
    fn exit(&mut self, cell: &mut Cell<'_>, status: u32);

    /// The run ends with this fault.
    fn fault(&mut self, cell: &mut Cell<'_>, fault: &Fault);

    /// No grant is open any more, so no SPU may be named until it begins again.
    fn forget_spus(&mut self);
}

/// Attaches a hook in place of any earlier one.
pub fn attach(simulator: &mut Simulator, hook: Box<dyn Hook>) {
    simulator.driver().hook = Some(hook);
}

/// Takes the hook off.
pub fn detach(simulator: &mut Simulator) -> Option<Box<dyn Hook>> {
    simulator.driver().hook.take()
}

/// Shows the machine while no grant is open, when it has main memory and no SPU that has begun.
pub fn with_idle_cell(simulator: &mut Simulator, act: impl FnOnce(&mut Cell<'_>)) {
    act(&mut simulator.driver().cell());
}

impl Cell<'_> {
    /// Runs an SPU's core as [`Spu::advance`] would, and calls `before` ahead of each instruction.
    pub(crate) fn run_core(
        &mut self,
        spu: usize,
        budget: u32,
        mut before: impl FnMut(&mut Cell<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<(), Exit> {
        if self.spu(spu).has_follow_up() {
            return ControlFlow::Continue(Exit::Paused);
        }
        let mut progress = None;
        let exit = loop {
            self.running = progress.map(|progress| (spu, progress));
            before(self)?;
            if let Some(exit) = self.spu(spu).step(&mut progress, budget) {
                break exit;
            }
        };
        self.running = None;
        ControlFlow::Continue(exit)
    }
}

impl Spu {
    /// Ends the program where it stands, because the debugger has said so.
    pub(crate) fn kill(&mut self) -> Entry {
        let site = Site { pc: self.core.pc, user_pc: self.core.pc };
        let fault = self.fault(FaultKind::Interrupted, site, "the debugger has ended the run", "");
        self.ending = Some(Ending::Fault(fault));
        Entry { request: Request::End, ..self.pause(site) }
    }
}
