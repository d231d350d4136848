//! Plays a game once for every combination of some settings.

mod format;
mod grid;

use std::io;
use std::process::ExitCode;

use anyhow::{Context, Result};
use spu_report::record::{Outcome, RunRecord};
use spu_sim::MAX_SPUS;

use format::Format;
use grid::{Numbers, Parameter, grid, numbers, parameter};

use super::start::CommonArgs;
use crate::ending::{self, FAULTED};
use crate::invocation::Invocation;
use crate::options::Options;
use crate::simulation::MachineArgs;
use crate::terminal::{StdoutClosed, print, say};

/// For the help of a command with [`SweepArgs`].
pub const LISTS: &str = "\
A LIST has commas between its values. Whole numbers can be ranges: 1..4 is 1,2,3 and 1..=4 has 4 too.
Every combination is run.";

#[derive(clap::Args)]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct SweepArgs {
    /// Its variants, or `all`
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    variant: Vec<String>,
    /// Numbers of instances
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = |it: &str| numbers(it, 0, u32::MAX.into()))]
    instances: Vec<Numbers>,
    /// Most instances in a job; an update type's own `batch` stays an upper limit
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = |it: &str| numbers(it, 1, u32::MAX.into()))]
    batch: Vec<Numbers>,
    /// Values of a timing parameter; `spu machine` lists them
    #[arg(long, value_name = "SECTION.KEY=LIST", value_parser = parameter)]
    set: Vec<Parameter>,
    /// Numbers of SPUs [default: 6, or 1..=6 if nothing else is swept]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = |it: &str| numbers(it, 1, MAX_SPUS as u64))]
    spus: Vec<Numbers>,
    /// Frames in each run [default: the game's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Hold each frame against a plain Rust version, and fail on a difference
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    common: CommonArgs,
    /// Write CSV, in cycles, instead of a table
    #[arg(long)]
    csv: bool,
    #[command(flatten, next_help_heading = "Simulation")]
    machine: MachineArgs,
}

fn measure(
    options: &Options,
    frames: u32,
    verify: bool,
    frame_done: impl FnMut(),
) -> Result<RunRecord> {
    let mut game = options.start()?;
    let frame_cycles = game.play_frames(frames, verify, frame_done)?;
    let mut run = RunRecord::new(game.simulator(), Outcome::default(), frame_cycles);
    run.add_digest(game.simulator().memory());
    Ok(run)
}

/// Sweeps the game whose default `options` these are.
pub fn run(mut options: Options, args: &SweepArgs, invocation: &Invocation) -> Result<ExitCode> {
    args.machine.require_timing("`sweep`")?;
    args.common.apply(&mut options)?;
    options.config = args.machine.config(invocation)?.profile(true);
    options.is_quiet = true;
    let frames = args.frames.unwrap_or(options.info.frames);
    let grid = grid(args, options)?;
    let format = if args.csv { Format::Csv } else { Format::table(&grid) };
    print(&format.line(&grid.names, &format.headings()))?;

    let progress =
        invocation.progress("frames", Some(grid.points.len() as u64 * u64::from(frames)));
    let mut baseline = None;
    let mut status = ExitCode::SUCCESS;
    for (point, index) in grid.points.iter().zip(0..) {
        let mut done = index * u64::from(frames);
        let frame_done = || {
            done += 1;
            progress.set(done);
        };
        let settings =
            grid.names.iter().zip(&point.labels).map(|(name, it)| format!("{name} {it}"));
        let place = format!("with {}", settings.collect::<Vec<_>>().join(", "));
        let results = match measure(&point.options, frames, args.verify, frame_done) {
            Ok(run) => {
                let time = run.milliseconds.unwrap_or(0.0);
                let speed_up = *baseline.get_or_insert(time) / time;
                format.results(&run, speed_up.is_finite().then_some(speed_up))
            }
            Err(error) => {
                let Some(fault) = ending::fault_in(&error) else {
                    return Err(error).context(place);
                };
                let message = format!("error: {place}: {fault}");
                progress.make_way(&io::stderr(), b"\n", || say(message));
                status = FAULTED.into();
                format.fault(fault.kind.name())
            }
        };
        let line = format.line(&point.labels, &results);
        match progress.make_way(&io::stdout(), line.as_bytes(), || print(&line)) {
            // The status is settled, and nobody reads the rows.
            Err(error) if error.is::<StdoutClosed>() && status != ExitCode::SUCCESS => break,
            printed => printed?,
        }
    }
    Ok(status)
}
