//! The flags that every simulating command takes, and the files that they ask for.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use spu_report::Report;
use spu_sim::{Config, Fault, MAX_SPUS, Machine, Simulator};
use tracing_subscriber::layer::SubscriberExt;

use super::build::is_same_file;
use super::debug::{Slot, Verdict};
use super::output::OutputFile;
use super::{interrupt, source_text, stats, summary};

/// The exit status of a fault.
pub const FAULTED: u8 = 125;
/// What is said of a signal that came while no SPU was running.
pub const INTERRUPTED: &str = "interrupted: the run was stopped before its end";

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
    report: Option<PathBuf>,
    /// Write the simulated timeline as a Chrome trace, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write where the host spent its time, as a Chrome trace
    #[arg(long, value_name = "FILE")]
    host_trace: Option<PathBuf>,
    /// Write cycles, the verdict, the profile, the memory digest and any fault as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[arg(skip)]
    pub debugger: Slot,
}

/// The flags that a sweep takes too.
#[derive(clap::Args)]
pub struct MachineArgs {
    /// Host threads; they change no result [default: all cores]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// How SPU code is run; it changes no result
    #[arg(long, value_enum, default_value = if cfg!(feature = "jit") { "jit" } else { "interp" })]
    engine: Engine,
    /// Do not look for races, unfinished transfers or stack overflow
    #[arg(long)]
    no_check: bool,
    /// Stop with a cycle-limit fault at this simulated time
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Timing parameters in TOML; `spu machine` prints the defaults
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
}

impl MachineArgs {
    pub fn config(&self) -> Result<Config> {
        let mut config = Config::default().check(!self.no_check).stop(interrupt::STOP.clone());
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
pub fn machine(path: Option<&Path>) -> Result<Machine> {
    let Some(path) = path else { return Ok(Machine::default()) };
    let file = spu_source::SourceFile::open(path)?;
    Machine::from_toml(file.text()).with_context(|| format!("in {}", path.display()))
}

impl SimulationArgs {
    pub fn config(&self, default_spus: usize) -> Result<Config> {
        let config = self.machine.config()?;
        Ok(config.spus(self.spus.unwrap_or(default_spus)).profile(!self.no_profile))
    }

    /// Whether one process can make two such runs. The host's trace can be started only once.
    pub fn can_repeat(&self) -> bool {
        self.host_trace.is_none()
    }

    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        let all = [&self.report, &self.trace, &self.host_trace, &self.stats].into_iter().flatten();
        // A device or a pipe loses nothing.
        all.filter(|path| path.is_file() || !path.exists())
    }

    /// Refuses to write over a file that the run reads.
    pub fn spare<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        for input in inputs {
            let is_safe = !self.outputs().any(|output| is_same_file(output, input));
            ensure!(
                is_safe,
                "{} is an input of this run, so it cannot be an output",
                input.display()
            );
        }
        Ok(())
    }

    /// Creates the output files, so that a bad path is found before the run and not after it.
    pub fn open(&self) -> Result<Recording> {
        self.spare(&self.machine.machine)?;
        for (index, path) in self.outputs().enumerate() {
            let is_same = |other: &PathBuf| other == path || is_same_file(other, path);
            let is_alone = !self.outputs().take(index).any(is_same);
            ensure!(is_alone, "{} is named for two outputs", path.display());
        }
        let create = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::create).transpose();
        let (trace, stats) = (create(&self.trace)?, create(&self.stats)?);
        let page = create(&self.report)?;
        let host_trace = create(&self.host_trace)?.map(HostTrace::start).transpose()?;
        Ok(Recording {
            trace,
            stats,
            host_trace,
            page,
            report: None,
            debugger: self.debugger.clone(),
        })
    }
}

struct HostTrace {
    guard: tracing_chrome::FlushGuard,
    file: OutputFile,
}

impl HostTrace {
    fn start(file: OutputFile) -> Result<HostTrace> {
        let (layer, guard) = tracing_chrome::ChromeLayerBuilder::new()
            .writer(file.stream()?)
            .include_args(true)
            .build();
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))?;
        Ok(HostTrace { guard, file })
    }
}

/// The output files of one run.
pub struct Recording {
    trace: Option<OutputFile>,
    stats: Option<OutputFile>,
    host_trace: Option<HostTrace>,
    page: Option<OutputFile>,
    /// What will go on the page, once a simulator is attached.
    pub report: Option<Report>,
    debugger: Slot,
}

/// How a run went, beyond what the simulator knows.
#[derive(Default)]
pub struct Outcome<'a> {
    pub fault: Option<&'a Fault>,
    /// A BIC program's mistake, which counts as a fault here.
    pub bic_error: Option<&'a spu_bic::RunError>,
    /// Each frame's cycles; none for a stand-alone program.
    pub frames: &'a [u64],
}

impl Recording {
    /// Whether any file was asked for.
    pub fn has_files(&self) -> bool {
        [&self.trace, &self.stats, &self.page].into_iter().any(Option::is_some)
            || self.host_trace.is_some()
    }

    /// Starts the trace and the report, if they were asked for. From here on Ctrl-C stops the
    /// simulation rather than the process, so a loop around it must watch [`interrupt::STOP`].
    pub fn attach(&mut self, title: &str, simulator: &mut Simulator) -> Result<()> {
        if let Some(file) = &self.trace {
            simulator.start_trace(file.stream()?);
        }
        self.report = self.page.is_some().then(|| Report::start(title, simulator));
        self.debugger.attach(simulator);
        interrupt::begin_simulation();
        Ok(())
    }

    /// Reports the run and completes the files. The result is the exit status of a fault, if any.
    pub fn finish(
        self,
        simulator: &mut Simulator,
        outcome: &Outcome<'_>,
    ) -> Result<Option<ExitCode>> {
        let verdict = self.debugger.finish(simulator);
        interrupt::end_simulation();
        if verdict == Verdict::StartOver {
            return Ok(Some(ExitCode::SUCCESS));
        }
        // Its failure has cut the run short, so the other files are not to be kept.
        self.host_trace.iter().try_for_each(|host_trace| host_trace.file.check())?;
        if let Some(file) = self.trace {
            simulator.finish_trace().with_context(|| file.failure())?;
            file.commit(&[])?;
        }
        let text = match (outcome.fault, outcome.bic_error) {
            _ if verdict == Verdict::Killed => String::new(),
            (Some(fault), _) => summary::fault(fault),
            (None, Some(error)) => summary::bic_error(error),
            (None, None) if interrupt::status().is_some() => format!("error: {INTERRUPTED}\n"),
            (None, None) if simulator.stats().cycles == 0 => String::new(),
            (None, None) => summary::run(simulator, outcome.frames),
        };
        let _ = io::stderr().write_all(text.as_bytes());
        if let Some(notice) = simulator.engine_report().notice {
            let _ = writeln!(io::stderr(), "note: {notice}");
        }
        if let (Some(file), Some(mut report)) = (self.page, self.report) {
            if outcome.fault.is_none()
                && (outcome.bic_error.is_some() || interrupt::status().is_some())
            {
                report.set_failure(text.trim_end());
            }
            for (name, file) in simulator.profile().iter().flat_map(source_text::on_disk) {
                report.add_source(&name, file.text());
            }
            file.commit(report.html(simulator).as_bytes())?;
        }
        if let Some(file) = self.stats {
            file.commit(stats::to_json(simulator, outcome).as_bytes())?;
        }
        if let Some(HostTrace { guard, file }) = self.host_trace {
            drop(guard);
            file.commit(&[])?;
        }
        let faulted = (outcome.fault.is_some() || outcome.bic_error.is_some()).then_some(FAULTED);
        let faulted = if verdict == Verdict::Killed { Some(0) } else { faulted };
        Ok(interrupt::status().or(faulted).map(ExitCode::from))
    }
}
