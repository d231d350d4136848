//! The harness's tools, for a game that keeps its own main loop.

use std::fmt;
use std::num::NonZero;
use std::process::ExitCode;

use anyhow::Result;
use spu_jobsys::JobSystem;
use spu_report::Scene;
use spu_report::record::RunRecord;

use crate::commands::debug::{DebugArgs, Debugging};
use crate::ending;
use crate::invocation::Invocation;
use crate::recording::Recording;
use crate::simulation::{Level, SimulationArgs};

/// The flags of a [`Session`]. Parse them alone, or flatten them into the game's own parser.
#[derive(clap::Parser)]
#[command(about = None, long_about = None)]
pub struct SessionFlags {
    /// How to optimise the fragments' C [default: as each is built]
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "opt_level")]
    opt_level: Option<Level>,
    /// The most instances in a job; an update type's own `batch` stays an upper limit
    #[arg(long, value_name = "N")]
    batch: Option<NonZero<usize>>,
    #[command(flatten)]
    simulation: SimulationArgs,
    /// Run under the debugger, as each flag below does too
    #[arg(long, help_heading = "Debugger")]
    debug: bool,
    #[command(flatten)]
    debugger: DebugArgs,
}

/// Statistics, verdict, trace, report and debugger, around a main loop that is the game's.
///
/// If the flags ask for a file or the debugger, Ctrl-C makes the next stage an `interrupted` fault, so
/// that the game can still [`finish`](Session::finish).
#[must_use = "nothing is written until `finish`"]
pub struct Session {
    invocation: Invocation,
    debugging: Option<Debugging>,
    recording: Recording,
    frames: Vec<u64>,
}

impl Session {
    /// Makes a job system that obeys `flags`, and starts to record it. `title` heads the report.
    pub fn start<State>(title: &str, flags: &SessionFlags) -> Result<(Session, JobSystem<State>)> {
        let mut invocation = Invocation::default();
        let is_debugged = flags.debug || flags.debugger.is_given();
        let start = || Debugging::start(&flags.debugger, false, &mut invocation);
        let debugging = is_debugged.then(start).transpose()?;
        let mut system = JobSystem::new(flags.simulation.config(6, &invocation)?)?;
        system.set_batch(flags.batch);
        system.set_opt_level(flags.opt_level.map(Level::into));
        let mut recording = Recording::open(&flags.simulation, &invocation)?;
        if is_debugged || recording.has_files() {
            invocation.signals.watch();
        }
        recording.attach(title, system.simulator_mut())?;
        Ok((Session { invocation, debugging, recording, frames: Vec::new() }, system))
    }

    /// Notes a frame, with the cycles that [`JobSystem::end_frame`] gave.
    pub fn add_frame(&mut self, cycles: u64) {
        self.frames.push(cycles);
    }

    /// Has `draw` show the world as the last frame left it, if there is a report.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Scene)) {
        if let Some(report) = &mut self.recording.report {
            report.draw(draw);
        }
    }

    /// Waits for any graphs in flight, prints the verdict or the error that the game was `played` to,
    /// writes the files, and gives the status for `main` to return. The statistics' digest is of the buffers that are still alive.
    pub fn finish<State>(self, system: &mut JobSystem<State>, played: Result<()>) -> ExitCode {
        let ended = system.wait_for_all().map_err(Into::into);
        let outcome = ending::of_game(played.and(ended).err().as_ref(), self.frames.len());
        let simulator = system.simulator_mut();
        let run = RunRecord::new(simulator, outcome, self.frames);
        let mut status = self.recording.finish(simulator, run).map(|it| ending::status(&it));
        if let Some(debugging) = self.debugging {
            status = debugging.end(status);
        }
        self.invocation.conclude(status)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("frames", &self.frames.len()).finish_non_exhaustive()
    }
}
