//! Plays a game, and records the run.

use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use spu_report::record::{Ending, Outcome, RunRecord};
use spu_source::OutputFile;

use super::start::StartArgs;
use super::watch::Watcher;
use crate::game::{Game, GameInfo};
use crate::invocation::Invocation;
use crate::options::Options;
use crate::recording::Recording;
use crate::simulation::SimulationArgs;
use crate::terminal::{BadUsage, end_with, print_result, say};
use crate::{ending, ranges};

#[derive(clap::Args)]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct PlayArgs {
    /// Frames to run [default: the game's own]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    #[command(flatten)]
    start: StartArgs,
    /// Hold each frame against a plain Rust version, and fail on a difference
    #[arg(long)]
    verify: bool,
    /// The most instances in a job; an update type's own `batch` stays an upper limit
    #[arg(long, value_name = "N")]
    batch: Option<NonZero<usize>>,
    /// Trace only these frames, counted from 0: A..B ends before B, and A..=B includes it
    #[arg(long, value_name = "A..B", value_parser = ranges::parse, requires = "trace")]
    trace_frames: Option<Range<u64>>,
    /// Play in real time, until Ctrl-C or --frames, and reload the fragments when their files change
    #[arg(long)]
    watch: bool,
    /// Where a game that paints a picture saves it [default: NAME.png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub simulation: SimulationArgs,
}

impl PlayArgs {
    fn frame_count(&self, game: &GameInfo) -> Result<u64, BadUsage> {
        let count = self.frames.unwrap_or(if self.watch { u32::MAX } else { game.frames }).into();
        match &self.trace_frames {
            Some(Range { start, .. }) if *start >= count => Err(BadUsage(format!(
                "--trace-frames starts at frame {start}, but frames count from 0 and the run has only \
                 {count} (--frames)"
            ))),
            _ => Ok(count),
        }
    }

    /// Creates the picture's file, if the run `paints` one.
    fn picture_file(&self, name: &str, paints: bool) -> Result<Option<OutputFile>> {
        if let (Some(path), false) = (&self.output, paints) {
            let path = path.display();
            let message = format!("this run of `{name}` draws no picture to save as {path}");
            return Err(BadUsage(message).into());
        }
        let path = self.output.clone().unwrap_or_else(|| format!("{name}.png").into());
        Ok(paints.then(|| OutputFile::create(&path)).transpose()?)
    }
}

/// Plays the game whose default `options` these are.
pub fn run(mut options: Options, args: &PlayArgs, invocation: &Invocation) -> Result<ExitCode> {
    args.start.apply(&mut options)?;
    let frame_count = args.frame_count(&options.info)?;
    options.batch = args.batch;
    options.config = args.simulation.config(6, invocation)?;
    let mut recording = Recording::open(&args.simulation, invocation)?;
    let mut game = options.start()?;
    write_editor_files(&options, &mut *game)?;
    let paints = game.has_picture() && frame_count > 0;
    let picture_file = args.picture_file(options.info.name, paints)?;
    let watch = || Watcher::start(&options, &mut *game, args.verify, invocation.stop());
    let mut watcher = args.watch.then(watch).transpose()?;
    game.simulator().trace_frames(args.trace_frames.clone().unwrap_or(0..u64::MAX));
    recording.attach(&options.title(), game.simulator())?;
    if let Some(report) = &mut recording.report {
        report.set_about(options.info.about);
    }

    let progress = (!args.watch).then(|| invocation.progress("frames", Some(frame_count)));
    let mut frames = Vec::new();
    let mut failure = None;
    while frames.len() < frame_count as usize && failure.is_none() && !invocation.stop().is_set() {
        let frame = match &mut watcher {
            Some(watcher) => watcher.frame(&mut *game),
            None => game.play_frame(args.verify),
        };
        match frame {
            Ok(cycles) => frames.push(cycles),
            Err(error) if error.is::<BadUsage>() => return Err(error),
            Err(error) => failure = Some(error),
        }
        if let (Some(report), None) = (&mut recording.report, &failure) {
            report.draw(|scene| game.draw(scene));
        }
        if let Some(progress) = &progress {
            progress.set(frames.len() as u64);
        }
    }
    drop(progress);
    // Neither memory nor the profile is whole while a graph is in flight.
    let ended = game.system().wait_for_all();
    let failure = failure.or(ended.err().map(Into::into));

    let outcome = match frame_count {
        0 => Outcome { ending: Ending::NoFrames, ..Outcome::default() },
        _ => ending::of_game(failure.as_ref(), frames.len()),
    };
    let mut score = game.score();
    if score.is_empty() {
        score = format!("played {}", crate::figures::count(frames.len() as u64, "frame"));
    }
    if let (Some(report), None) = (&mut recording.report, &failure) {
        report.set_outcome(&score);
    }
    let is_verified = args.verify && !frames.is_empty();
    let run = RunRecord::new(game.simulator(), outcome, frames);
    let outcome = recording.finish(game.simulator(), run)?;
    if !outcome.ending.is_complete() {
        return Ok(ending::status(&outcome));
    }
    if let (Some(mut file), Some(picture)) = (picture_file, game.picture()) {
        let path = file.path().to_owned();
        file.write(&picture)?;
        file.commit()?;
        print_result(&format!("saved {}\n", path.display()))?;
    }
    let verified = if is_verified { "; every frame matches the Rust version" } else { "" };
    end_with(&format!("{}: {score}{verified}\n", options.title()))
}

fn write_editor_files(options: &Options, game: &mut dyn Game) -> Result<()> {
    if let Some(folder) = &options.fragments {
        return Ok(game.system().write_editor_files(folder)?);
    }
    // Whoever runs an installed game may have no right to write in its package.
    if let (Some(package), Some(_)) = (options.info.package, options.source_folder())
        && let Err(error) = game.system().write_editor_files(Path::new(package))
    {
        say(format_args!("note: the files for editors are out of date: {error}"));
    }
    Ok(())
}

/// A line for each of a game's variants.
pub fn variants(game: &GameInfo) -> String {
    let lines =
        game.variants.iter().map(|it| format!("  --variant {:<16} {}\n", it.name, it.about));
    lines.collect()
}
