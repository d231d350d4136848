//! `spu run`: a stand-alone program.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use spu_sim::{Buffer, Host, Launch, MainMemory, RunError, Simulator, Stream};

use super::build::SourceArgs;
use super::output::{OutputFile, StdoutClosed, stdout_failure};
use super::progress::Progress;
use super::simulation::{Outcome, SimulationArgs};

/// Files are copied to and from main memory in pieces of this size.
const PIECE: usize = 1 << 20;
/// No input this large fits in main memory, so a pipe is not read beyond it.
const INPUT_LIMIT: u64 = 0xE000_0000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu run hello.c
  spu run blur.c kernel.s -D RADIUS=2 --spus 6 --input in.bin --output out.bin
  spu run program.elf --trace trace.json --stats stats.json")]
pub struct Args {
    #[command(flatten)]
    sources: SourceArgs,
    /// Load this file into main memory; $4 is its address and $5 its size
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Save that buffer, as the program leaves it, to this file
    #[arg(long, value_name = "FILE", requires = "input")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub simulation: SimulationArgs,
}

/// The program's text goes to our own streams, unbuffered beyond a line.
struct Terminal(Progress);

impl Host for Terminal {
    fn print(&mut self, _: usize, stream: Stream, text: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Out => self.0.make_way(&io::stdout(), text, || io::stdout().write_all(text)),
            // There is nowhere left to report a failure to write there.
            Stream::Err => {
                self.0.make_way(&io::stderr(), text, || io::stderr().write_all(text)).or(Ok(()))
            }
        }
    }

    fn progress(&mut self, cycles: u64) -> io::Result<()> {
        self.0.set(cycles);
        Ok(())
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = args.simulation.config(1)?.threads(1);
    let mut recording = args.simulation.open()?;
    let output = args.output.as_deref().map(OutputFile::create).transpose()?;
    let program = args.sources.program()?;
    args.simulation
        .spare(args.sources.files.iter().chain(program.files_read()).chain(&args.input))?;
    let mut simulator = Simulator::new(config)?;
    let load = |path: &Path| {
        load(path, simulator.memory()).with_context(|| format!("cannot read {}", path.display()))
    };
    let mut input = args.input.as_deref().map(load).transpose()?;
    recording.attach(&args.sources.title(), &mut simulator)?;

    let launch = Launch::new(program.image());
    let launch = input.iter_mut().fold(launch, Launch::input);
    let result = simulator.run(launch, &mut Terminal(Progress::start("cycles", None)));
    let (status, fault) = match io::stdout().flush().map_err(RunError::Host).and(result) {
        Ok(status) => (status, None),
        Err(RunError::Fault(fault)) => (0, Some(fault)),
        Err(RunError::Host(error)) => {
            return Err(cut_short(error, output.is_some() || recording.has_files()));
        }
        Err(error) => return Err(error.into()),
    };
    if let (Some(file), Some(buffer), None) = (output, &input, &fault) {
        save(buffer, &file).with_context(|| file.failure())?;
        file.commit(&[])?;
    }
    let faulted = recording
        .finish(&mut simulator, &Outcome { fault: fault.as_deref(), ..Outcome::default() })?;
    Ok(faulted.unwrap_or(ExitCode::from(status as u8)))
}

/// A closed pipe is a failure only if the run had more to give than its text.
fn cut_short(error: io::Error, loses_files: bool) -> anyhow::Error {
    let error = stdout_failure(error);
    if loses_files && error.is::<StdoutClosed>() {
        return anyhow!("{error}, so the run was stopped and its files were not written");
    }
    error
}

fn load(path: &Path, memory: &MainMemory) -> Result<Buffer<u8>> {
    let file = File::open(path)?;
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
    let (mut buffer, mut piece) = (memory.alloc("input", size)?, vec![0; PIECE.min(size)]);
    for offset in (0..size).step_by(PIECE) {
        let piece = &mut piece[..PIECE.min(size - offset)];
        source.read_exact(piece)?;
        buffer.write_bytes(offset, piece);
    }
    Ok(buffer)
}

fn save(buffer: &Buffer<u8>, file: &OutputFile) -> Result<()> {
    let (mut writer, mut piece) = (file.writer()?, vec![0; PIECE.min(buffer.len())]);
    for offset in (0..buffer.len()).step_by(PIECE) {
        let piece = &mut piece[..PIECE.min(buffer.len() - offset)];
        buffer.read_bytes(offset, piece);
        writer.write_all(piece)?;
    }
    Ok(())
}
