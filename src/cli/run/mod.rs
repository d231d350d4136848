//! `spu run`: a stand-alone program.

mod ppu;
mod terminal;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use spu_fragments::Program;
use spu_harness::ending;
use spu_harness::invocation::Invocation;
use spu_harness::recording::Recording;
use spu_harness::simulation::SimulationArgs;
use spu_harness::terminal::{BadUsage, StdoutClosed, forgive_closed_pipe, say, stdout_failure};
use spu_report::record::{Ending, Outcome, RunRecord};
use spu_sim::{Buffer, Files, Launch, MainMemory, RunError, Simulator};
use spu_source::{OutputFile, open_input};

use super::build::SourceArgs;
use ppu::PpuArgs;
use terminal::Terminal;

/// Files are copied to and from main memory in pieces of this size.
const PIECE: usize = 1 << 20;
/// No input this large fits in main memory, so a pipe is not read beyond it.
const INPUT_LIMIT: u64 = 0xE000_0000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu run hello.c
  spu run blur.c kernel.s -D RADIUS=2 --spus 6 --input in.bin --output out.bin
  spu run part.elf --spus 6 --input in.bin --arg input+128*spu --arg 128 --signal 1=1
  spu run server.elf --mail 7 --mail 0xFFFFFFFF --files data
  spu run program.elf --trace trace.json --stats stats.json")]
pub struct Args {
    #[command(flatten)]
    sources: SourceArgs,
    /// Load this file into main memory; $4 is its address and $5 its size
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Save that buffer, as the program leaves it; a run that fails replaces no file
    #[arg(long, value_name = "FILE", requires = "input")]
    output: Option<PathBuf>,
    /// Let the program read and write files in this folder, and nowhere else
    #[arg(long = "files", value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The rest of `argv`, for a program that was linked with -mstdmain
    #[arg(last = true, value_name = "WORD", conflicts_with = "arguments")]
    words: Vec<String>,
    #[command(flatten)]
    ppu: PpuArgs,
    #[command(flatten)]
    pub simulation: SimulationArgs,
}

impl Args {
    /// The program's `argv`, which is empty if it takes its arguments in registers.
    fn command_line(&self, program: &Program) -> Result<Vec<String>, BadUsage> {
        let name = self.sources.title();
        match (program.takes_command_line(), self.words.is_empty()) {
            (Some(true), _) if self.ppu.has_arguments() => Err(BadUsage(format!(
                "{name} was linked with -mstdmain, so it takes words after `--` in place of --arg"
            ))),
            (Some(false), false) => Err(BadUsage(format!(
                "{name} takes no words after `--`; link it with `spu cc -mstdmain`, or use --arg"
            ))),
            (Some(false) | None, true) => Ok(Vec::new()),
            _ => Ok([name].into_iter().chain(self.words.iter().cloned()).collect()),
        }
    }
}

pub fn run(args: &Args, invocation: &Invocation) -> Result<ExitCode> {
    let config = args.simulation.config(1, invocation)?.threads(1);
    let spus = config.spus;
    args.ppu.check(spus, args.input.is_some())?;
    let mut files = Files::default();
    if let Some(folder) = &args.folder {
        let failure = || format!("cannot use {} as the folder of --files", folder.display());
        files = files.folder(folder).with_context(failure)?;
    }
    let mut recording = Recording::open(&args.simulation, invocation)?;
    let output = args.output.as_deref().map(OutputFile::create).transpose()?;
    let program = args.sources.program()?;
    let command_line = args.command_line(&program)?;
    let mut simulator = Simulator::new(config)?;
    let load = |path: &Path| {
        load(path, output.as_ref(), simulator.memory())
            .with_context(|| format!("cannot read {}", path.display()))
    };
    let mut input = args.input.as_deref().map(load).transpose()?;
    if let Some(output) = &output {
        output.check()?;
    }
    recording.attach(&args.sources.title(), &mut simulator)?;

    let mut terminal = Terminal::new(invocation.progress("cycles", None));
    if !invocation.has_debugger() {
        files = files.stdin(terminal.keyboard());
    }
    let launch = Launch::new(program.image()).files(files.clone()).command_line(command_line);
    let launch = args.ppu.add_to(launch, spus, input.as_ref())?;
    let launch = input.iter_mut().fold(launch, Launch::input);
    let result = simulator.run(launch, &mut terminal);
    drop(terminal);
    let flushed = forgive_closed_pipe(io::stdout().flush().map_err(stdout_failure));
    for name in files.refused() {
        let reason = match &args.folder {
            Some(folder) => format!("only plain files within {} can be used", folder.display()),
            None => "`--files DIR` gives it a folder".into(),
        };
        say(format_args!("note: the program was refused {name:?}: {reason}"));
    }
    let outcome = match result {
        Ok(status) => {
            flushed?;
            Outcome::exited(status)
        }
        Err(RunError::Fault(fault)) => Outcome::faulted((&*fault).into()),
        Err(RunError::Host(error)) => {
            return Err(cut_short(error, output.is_some() || recording.has_files()));
        }
        Err(error) => return Err(error.into()),
    };
    let run = RunRecord::new(&simulator, outcome, Vec::new());
    let outcome = recording.finish(&mut simulator, run)?;
    // This comes last: once it has replaced the input, the command must not fail and be run again.
    if let (Some(file), Some(buffer)) = (output, &input) {
        match outcome.ending {
            Ending::ExitStatus if file.replaces_a_file() => say(format_args!(
                "note: {}, so {} is left as it was",
                outcome.error.as_deref().unwrap_or_default(),
                file.path().display()
            )),
            Ending::Finished | Ending::ExitStatus => save(buffer, file)?,
            _ => {}
        }
    }
    Ok(ending::status(&outcome))
}

/// A closed pipe needs a message only if the run had more to give than its text.
fn cut_short(error: io::Error, loses_files: bool) -> anyhow::Error {
    let error = stdout_failure(error);
    if loses_files && error.is::<StdoutClosed>() {
        return anyhow!("{error}, so the run was stopped and its files were not written");
    }
    error
}

fn load(path: &Path, output: Option<&OutputFile>, memory: &MainMemory) -> Result<Buffer<u8>> {
    // `--output` is the new version of this file, and so the one output that may replace it.
    let is_updated = output.is_some_and(|output| output.replaces(path));
    let file = if is_updated { File::open(path) } else { open_input(path) }?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() > 0 {
        return fill(memory, metadata.len().try_into()?, file);
    }
    // A pipe has no size until it has been read.
    let mut bytes = Vec::new();
    file.take(INPUT_LIMIT).read_to_end(&mut bytes)?;
    fill(memory, bytes.len(), &bytes[..])
}

fn fill(memory: &MainMemory, size: usize, mut source: impl Read) -> Result<Buffer<u8>> {
    let mut buffer = memory.alloc("input", size)?;
    let mut piece = vec![0; PIECE.min(size)];
    for offset in (0..size).step_by(PIECE) {
        let piece = &mut piece[..PIECE.min(size - offset)];
        source.read_exact(piece)?;
        buffer.write_bytes(offset, piece);
    }
    Ok(buffer)
}

fn save(buffer: &Buffer<u8>, mut file: OutputFile) -> Result<()> {
    let mut piece = vec![0; PIECE.min(buffer.len())];
    for offset in (0..buffer.len()).step_by(PIECE) {
        let piece = &mut piece[..PIECE.min(buffer.len() - offset)];
        buffer.read_bytes(offset, piece);
        file.write(piece)?;
    }
    Ok(file.commit()?)
}
