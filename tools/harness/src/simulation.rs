//! The flags that every simulating command takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use spu_fragments::OptLevel;
use spu_sim::{Config, MAX_SPUS, Machine};

use crate::invocation::Invocation;
use crate::terminal::BadUsage;

/// The value of `-O`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    /// As written
    #[value(name = "0")]
    None,
    /// For speed, but with no loop unrolled, vectorised or pipelined
    #[value(name = "1")]
    Light,
    /// For speed
    #[value(name = "2", alias = "3")]
    Speed,
    /// For size
    #[value(name = "s", alias = "z")]
    Size,
}

impl From<Level> for OptLevel {
    fn from(level: Level) -> OptLevel {
        match level {
            Level::None => OptLevel::O0,
            Level::Light => OptLevel::O1,
            Level::Speed => OptLevel::O2,
            Level::Size => OptLevel::Os,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// The pre-decoded SIMD interpreter
    Interp,
    /// Compiles hot code for the host; where it cannot, the interpreter runs and says so
    Jit,
    /// Compiles everything before it runs, to test the JIT
    #[value(hide = true)]
    EagerJit,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct SimulationArgs {
    /// SPUs to simulate: a Cell has up to 8 [default: 6, or 1 for `run`]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SPUS as u64))]
    spus: Option<usize>,
    #[command(flatten)]
    machine: MachineArgs,
    /// Keep no profile, and so give no verdict; the simulation is a little faster
    #[arg(long)]
    no_profile: bool,
    /// Write one HTML page with the verdict, the timeline, the annotated code and the scene
    #[arg(long, value_name = "FILE", conflicts_with = "no_profile")]
    pub report: Option<PathBuf>,
    /// Write the simulated timeline as a Chrome trace, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write where the host spent its time, as a Chrome trace
    #[arg(long, value_name = "FILE")]
    pub host_trace: Option<PathBuf>,
    /// Write cycles, the verdict, the profile, the memory digest and any fault as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

// The flags that a sweep takes too.
#[derive(clap::Args)]
pub(crate) struct MachineArgs {
    /// Host threads; they change no result [default: all cores]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// How SPU code is run; it changes no result
    #[arg(long, value_enum, default_value = if matches!(spu_sim::Engine::default(), spu_sim::Engine::Jit) { "jit" } else { "interp" })]
    engine: Engine,
    /// Do not look for races, unfinished transfers or stack overflow
    #[arg(long)]
    no_check: bool,
    /// Give the same results and checks sooner, with no cycles, verdict, trace or report
    #[arg(long)]
    no_timing: bool,
    /// Stop with a cycle-limit fault at this simulated time
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Timing parameters in TOML; `spu machine` prints the defaults
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
}

impl MachineArgs {
    /// Refuses `--no-timing` for the flag or command of this name.
    pub fn require_timing(&self, name: &str) -> Result<(), BadUsage> {
        if self.no_timing {
            return Err(BadUsage(format!("{name} needs cycles, and --no-timing gives none")));
        }
        Ok(())
    }

    pub fn config(&self, invocation: &Invocation) -> Result<Config> {
        let mut config = Config::default().check(!self.no_check).stop(invocation.stop().clone());
        config.timing = !self.no_timing;
        config.threads = self.threads.unwrap_or(config.threads);
        config.engine = match self.engine {
            Engine::Interp => spu_sim::Engine::Interpreter,
            Engine::Jit => spu_sim::Engine::Jit,
            Engine::EagerJit => spu_sim::Engine::EagerJit,
        };
        config.max_cycles = self.max_cycles;
        Ok(config.machine(machine(self.machine.as_deref())?))
    }
}

/// The machine in a `--machine` file, or else the PS3.
pub(crate) fn machine(path: Option<&Path>) -> Result<Machine> {
    let Some(path) = path else { return Ok(Machine::default()) };
    let file = spu_source::SourceFile::open(path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    file.check_decoded_outside_hash_comments()?;
    Machine::from_toml(file.text()).with_context(|| format!("in {}", path.display()))
}

impl SimulationArgs {
    /// The machine that the flags ask for, which `invocation` can stop.
    pub fn config(&self, default_spus: usize, invocation: &Invocation) -> Result<Config> {
        let config = self.machine.config(invocation)?;
        for (flag, file) in [("--report", &self.report), ("--trace", &self.trace)] {
            if file.is_some() {
                self.machine.require_timing(flag)?;
            }
        }
        let is_profiled = config.timing && !self.no_profile;
        Ok(config.spus(self.spus.unwrap_or(default_spus)).profile(is_profiled))
    }

    /// Whether one process can make two such runs. The host's trace can be started only once.
    pub fn can_repeat(&self) -> bool {
        self.host_trace.is_none()
    }

    /// The first of these flags that means nothing unless SPUs run.
    pub fn first_flag_for_spus(&self) -> Option<&'static str> {
        let flags = [
            ("--spus", self.spus.is_some()),
            ("--no-check", self.machine.no_check),
            ("--no-timing", self.machine.no_timing),
            ("--max-cycles", self.machine.max_cycles.is_some()),
            ("--machine", self.machine.machine.is_some()),
            ("--report", self.report.is_some()),
            ("--trace", self.trace.is_some()),
            ("--host-trace", self.host_trace.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}
