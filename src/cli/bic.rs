//! `spu bic`: a BIC program on either runner.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use spu_bic::{ExternalRunner, InternalRunner, Outcome, Program, RunError, Status, Task, Value};
use spu_harness::ending;
use spu_harness::invocation::Invocation;
use spu_harness::recording::Recording;
use spu_harness::simulation::SimulationArgs;
use spu_harness::terminal::{BadUsage, end_with, say};
use spu_jobsys::{Buffer, JobSystem};
use spu_report::record::{self, Ending, FaultRecord, PlaceRecord, RunRecord};
use spu_sim::StopSwitch;
use spu_source::{OutputFile, open_input, write_file};

const MIB: usize = 1 << 20;
const RUN_FLAGS: [&str; 5] = ["port", "save", "runner", "max_commands", "max_memory"];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Runner {
    /// An interpreter on the PPU
    Internal,
    /// A job on a simulated SPU
    Spu,
}

#[derive(Clone)]
enum Input {
    Number(Value),
    File(PathBuf),
}

/// Run a BIC program, or compile it to a buffer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu bic noise.bic --port 1=@hash.bin --port 3=0.5 --port 6=64 --save 0=noise.bin
  spu bic noise.bic --runner spu --trace noise.json
  spu bic noise.bic -o noise.bicb")]
pub struct Args {
    /// Source text or a compiled buffer
    file: PathBuf,
    /// Set a port to an integer (12), a float (0.5) or a file's bytes (@FILE)
    #[arg(long, value_name = "N=VALUE", value_parser = parse_port)]
    port: Vec<(u8, Input)>,
    /// Save a port at the end: a buffer's bytes, or a number's 8 bytes, little-endian
    #[arg(long, value_name = "N=FILE", value_parser = parse_save)]
    save: Vec<(u8, PathBuf)>,
    /// Where it runs [default: spu if a flag asks for cycles or SPUs, and otherwise internal]
    #[arg(long, value_enum)]
    runner: Option<Runner>,
    /// Stop a loop as a runaway after this many commands
    #[arg(long, value_name = "N", default_value_t = Task::DEFAULT_MAX_COMMANDS)]
    max_commands: u64,
    /// The most that its buffers may take, besides its inputs
    #[arg(long, value_name = "MIB", default_value_t = 512, value_parser = clap::value_parser!(u16).range(..=(Task::MEMORY_CEILING / MIB) as i64))]
    max_memory: u16,
    /// Save the compiled buffer instead of running it
    #[arg(short, long, value_name = "FILE", conflicts_with_all = RUN_FLAGS)]
    output: Option<PathBuf>,
    /// Print the program's commands instead of running it
    #[arg(long, conflicts_with_all = RUN_FLAGS)]
    disassemble: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
}

fn split_port(text: &str) -> Result<(u8, &str)> {
    let (port, rest) = text.split_once('=').context("expected a port's number, then `=`")?;
    Ok((port.trim().parse().ok().context("a port's number goes from 0 to 255")?, rest))
}

fn parse_port(text: &str) -> Result<(u8, Input)> {
    let (port, value) = split_port(text)?;
    let input = match value.strip_prefix('@') {
        Some(path) => Input::File(path.into()),
        None => Input::Number(
            Value::parse_number(value.trim())
                .context("expected a 64-bit integer such as 12, a float such as 0.5, or @FILE")?,
        ),
    };
    Ok((port, input))
}

fn parse_save(text: &str) -> Result<(u8, PathBuf)> {
    split_port(text).map(|(port, path)| (port, path.into()))
}

pub fn run(args: Args, invocation: &Invocation) -> Result<ExitCode> {
    if args.output.is_some() || args.disassemble {
        return compile(&args);
    }
    let runner = runner(&args)?;
    let program = Program::open(&args.file)?;
    let task = task(&args, &program)?;
    let mut system = JobSystem::new(args.simulation.config(6, invocation)?)?;
    let create = |(port, path): &(u8, PathBuf)| Ok((*port, OutputFile::create(path)?));
    let saves = args.save.iter().map(create).collect::<Result<Vec<_>>>()?;
    let mut recording = Recording::open(&args.simulation, invocation)?;
    recording.attach(&args.file.display().to_string(), system.simulator_mut())?;
    let progress = invocation.progress("cycles", None);
    let result = execute(runner, &mut system, &program, task);
    drop(progress);

    let end = match &result {
        Ok(Some(Ok(outcome))) => check_saves(outcome, &saves),
        Ok(Some(Err(error))) => record::Outcome::faulted(fault(&program, error)),
        Ok(None) => ending::interrupted(),
        Err(error) => ending::of_error(error, error.fault()),
    };
    // The statistics' digest is of main memory, so the results have to be there.
    let outcome = result.iter().flatten().flatten().next();
    let _ports = outcome.map(|outcome| copy_ports(&system, outcome)).transpose()?;
    let mut run = RunRecord::new(system.simulator(), end, Vec::new());
    if runner == Runner::Internal {
        run = run.untimed();
    }
    let end = recording.finish(system.simulator_mut(), run)?;
    match (end.ending, outcome) {
        (Ending::Finished, Some(outcome)) => report(&program, outcome, saves),
        _ => Ok(ending::status(&end)),
    }
}

/// A run has failed if a port that is to be saved was never written.
fn check_saves(outcome: &Outcome, saves: &[(u8, OutputFile)]) -> record::Outcome {
    match saves.iter().find(|(port, _)| outcome.port(*port).is_none()) {
        Some((port, _)) => record::Outcome::failed(
            Ending::Error,
            format_args!("cannot save port {port}: the program did not write it"),
        ),
        None => record::Outcome::default(),
    }
}

/// A BIC program's mistake counts as a fault.
fn fault(program: &Program, error: &RunError) -> FaultRecord {
    let place = PlaceRecord {
        file: Some(error.file.to_string()),
        line: Some(error.line),
        text: program.source_line(error.line).map(|text| text.trim().to_owned()),
        ..PlaceRecord::default()
    };
    let kind = error.kind.name().into();
    FaultRecord { kind, message: error.to_string(), place, ..FaultRecord::default() }
}

/// `-o` and `--disassemble`, which run nothing.
fn compile(args: &Args) -> Result<ExitCode> {
    let stats = args.simulation.stats.is_some().then_some("--stats");
    if let Some(flag) = args.simulation.first_flag_for_spus().or(stats) {
        let message = format!("{flag} is for a run, but with -o or --disassemble nothing runs");
        return Err(BadUsage(message).into());
    }
    let program = Program::open(&args.file)?;
    if let Some(path) = &args.output {
        write_file(path, program.to_bytes())?;
    }
    if args.disassemble {
        return end_with(&program.disassemble());
    }
    Ok(ExitCode::SUCCESS)
}

/// Both runners give the same results, so a flag that is about cycles or SPUs chooses the SPUs.
fn runner(args: &Args) -> Result<Runner, BadUsage> {
    match (args.runner, args.simulation.first_flag_for_spus()) {
        (Some(Runner::Internal), Some(flag)) => Err(BadUsage(format!(
            "{flag} needs `--runner spu`: the internal runner uses no SPU and takes no simulated \
             time, and its limit is --max-commands"
        ))),
        (Some(runner), _) => Ok(runner),
        (None, None) if args.simulation.stats.is_none() => Ok(Runner::Internal),
        (None, _) => Ok(Runner::Spu),
    }
}

/// The task's result, unless it was stopped.
fn execute(
    runner: Runner,
    system: &mut JobSystem,
    program: &Program,
    task: Task,
) -> spu_jobsys::Result<Option<Result<Outcome, RunError>>> {
    match runner {
        Runner::Internal => Ok(interpret(program, task, &system.simulator().config().stop)),
        Runner::Spu => {
            let mut runner = ExternalRunner::new(system, program)?;
            let ticket = runner.submit(task);
            runner.wait(system, ticket).map(Some)
        }
    }
}

fn interpret(
    program: &Program,
    task: Task,
    stop: &StopSwitch,
) -> Option<Result<Outcome, RunError>> {
    let mut runner = InternalRunner::new(program, task);
    while runner.run_for(Duration::from_millis(20)) == Ok(Status::Paused) {
        if stop.is_set() {
            return None;
        }
    }
    Some(runner.finish())
}

fn copy_ports(system: &JobSystem, outcome: &Outcome) -> Result<Vec<Buffer<u8>>> {
    let copy = |bytes: Cow<'_, [u8]>| {
        let mut buffer = system.memory().alloc("BIC port", bytes.len())?;
        buffer.write_bytes(0, &bytes);
        Ok(buffer)
    };
    outcome.ports.values().map(bytes_of).map(copy).collect()
}

fn task(args: &Args, program: &Program) -> Result<Task> {
    let mut task =
        Task::new().max_commands(args.max_commands).max_memory(usize::from(args.max_memory) * MIB);
    for (port, input) in &args.port {
        task = match input {
            Input::Number(number) => task.port(*port, number.clone()),
            Input::File(path) => task.port(
                *port,
                read(path).with_context(|| format!("cannot read {}", path.display()))?,
            ),
        };
    }
    let written = program.output_ports();
    let is_set =
        |port: u8| written.contains(&port) || args.port.iter().any(|(given, _)| *given == port);
    for port in program.input_ports().into_iter().filter(|&port| !is_set(port)) {
        say(format_args!(
            "warning: the program reads port {port}, which is 0 unless `--port {port}=VALUE` sets it"
        ));
    }
    Ok(task)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_input(path)?.take(Task::MEMORY_CEILING as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Task::MEMORY_CEILING, "a port's buffer can have at most 1 GiB");
    Ok(bytes)
}

fn report(program: &Program, outcome: &Outcome, saves: Vec<(u8, OutputFile)>) -> Result<ExitCode> {
    for (port, mut file) in saves {
        file.write(&bytes_of(&outcome.ports[&port]))?;
        file.commit()?;
    }
    say(format_args!("{} commands", outcome.commands));
    let mut text = String::new();
    for port in program.output_ports() {
        if let Some(value) = outcome.port(port) {
            writeln!(text, "port {port} = {value}")?;
        }
    }
    end_with(&text)
}

fn bytes_of(value: &Value) -> Cow<'_, [u8]> {
    match value {
        Value::Int(int) => int.to_le_bytes().to_vec().into(),
        Value::Float(float) => float.to_le_bytes().to_vec().into(),
        Value::Buffer(bytes) => bytes.into(),
    }
}
