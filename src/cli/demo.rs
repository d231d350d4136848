//! `spu demo`: lists the demos, or runs one.

use std::fmt::Write;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use spu_demos::{DEMOS, Demo, DemoError, MAX_INSTANCES, Options};
use spu_report::record::{Ending, Outcome, RunRecord};
use spu_source::OutputFile;

use super::build::Level;
use super::ending;
use super::interrupt;
use super::progress::Progress;
use super::ranges;
use super::recording::Recording;
use super::simulation::SimulationArgs;
use super::terminal::{BadUsage, print_result};
use super::watch::{self, Watcher};

#[derive(clap::Args)]
#[command(mut_args = needs_a_demo, after_help = "Examples:
  spu demo
  spu demo jets --fragments jets --watch
  spu demo truck --variant streamed --verify
  spu demo jets --report jets.html
  spu demo truck --spus 2 --frames 3 --trace truck.json")]
pub struct Args {
    /// The demo; without one, they are listed with their variants
    name: Option<String>,
    /// Frames to run [default: the demo's own]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Instances to update, up to a million [default: the demo's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_INSTANCES)))]
    instances: Option<u32>,
    /// Which of its fragments to use [default: the first listed]
    #[arg(long, value_name = "V")]
    variant: Option<String>,
    /// Hold each frame against a plain Rust version, and fail on a difference
    #[arg(long)]
    verify: bool,
    /// The most instances in a job; an update type's own `batch` stays an upper limit
    #[arg(long, value_name = "N")]
    batch: Option<NonZero<usize>>,
    /// Trace only these frames, counted from 0: A..B ends before B, and A..=B includes it
    #[arg(long, value_name = "A..B", value_parser = ranges::parse, requires = "trace")]
    trace_frames: Option<Range<u64>>,
    /// Chooses the starting state
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How to optimise the fragments' C
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    level: Level,
    /// Build the fragments from this folder, after copying there the sources that it lacks
    #[arg(long, value_name = "DIR")]
    fragments: Option<PathBuf>,
    /// Play in real time, until Ctrl-C or --frames, and reload the fragments when their files change
    #[arg(long, requires = "fragments")]
    watch: bool,
    /// Where a demo that draws saves its picture [default: NAME.png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub simulation: SimulationArgs,
}

/// Without a demo's name there is only the list, which no flag changes.
fn needs_a_demo(arg: clap::Arg) -> clap::Arg {
    if arg.is_positional() { arg } else { arg.requires("name") }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Some(name) = &args.name else { return super::print(&listing()) };
    let demo = choose("demo", name, DEMOS, |demo| demo.name)?;
    let variant = match &args.variant {
        Some(name) => choose("variant", name, demo.variants, |variant| variant.name)?,
        None => &demo.variants[0],
    };
    let instances = args.instances.unwrap_or(demo.instances) as usize;
    let options = Options {
        variant,
        instances,
        verify: args.verify,
        seed: args.seed,
        batch: args.batch,
        level: args.level.into(),
        fragments: args.fragments.clone(),
    };

    let frame_count =
        u64::from(args.frames.unwrap_or(if args.watch { u32::MAX } else { demo.frames }));
    if let Some(first) = args.trace_frames.iter().map(|it| it.start).find(|&it| it >= frame_count) {
        let message = format!(
            "--trace-frames starts at frame {first}, but frames count from 0 and the run has only \
             {frame_count} (--frames)"
        );
        return Err(BadUsage(message).into());
    }

    let config = args.simulation.config(6)?;
    let mut recording = Recording::open(&args.simulation)?;
    if let Some(folder) = &args.fragments {
        watch::copy_out(variant, folder)?;
    }
    let mut game = (demo.start)(&options, config)?;
    if let Some(folder) = &args.fragments {
        game.system().write_editor_files(folder)?;
    }
    let draws = game.has_picture() && frame_count > 0;
    if let (Some(path), false) = (&args.output, draws) {
        let message =
            format!("this run of `{name}` draws no picture to save as {}", path.display());
        return Err(BadUsage(message).into());
    }
    let picture_path = args.output.clone().unwrap_or_else(|| format!("{name}.png").into());
    let picture_file = draws.then(|| OutputFile::create(&picture_path)).transpose()?;
    game.simulator().trace_frames(args.trace_frames.clone().unwrap_or(0..u64::MAX));
    recording.attach(&format!("{name} ({})", variant.name), game.simulator())?;
    let mut watcher = args.fragments.as_deref().filter(|_| args.watch).map(Watcher::start);
    let progress = (!args.watch).then(|| Progress::start("frames", Some(frame_count)));
    let mut frames = Vec::new();
    let mut failure = None;
    while frames.len() < frame_count as usize && failure.is_none() && !interrupt::STOP.is_set() {
        let frame = match &mut watcher {
            Some(watcher) => watcher.frame(&mut *game),
            None => game.frame(),
        };
        match frame {
            Ok(cycles) => frames.push(cycles),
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
    let outcome = match &failure {
        None if frame_count == 0 => Outcome { ending: Ending::NoFrames, ..Outcome::default() },
        None => Outcome::default(),
        Some(error @ DemoError::Mismatch { .. }) => Outcome::failed(Ending::VerifyFailed, error),
        Some(error) => ending::of_error(error, error.fault()),
    };
    if let (Some(report), None) = (&mut recording.report, &failure) {
        report.set_outcome(game.score());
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
    super::print(&format!("{name} ({}): {}{verified}\n", variant.name, game.score()))
}

/// The choice with this name.
pub fn choose<'a, T>(
    what: &str,
    name: &str,
    choices: &'a [T],
    name_of: fn(&T) -> &'static str,
) -> Result<&'a T, BadUsage> {
    choices.iter().find(|choice| name_of(choice) == name).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(name_of).collect();
        let tip = spu_source::did_you_mean(name, names.iter().copied())
            .map(|near| format!("; did you mean `{near}`?"));
        BadUsage(format!(
            "there is no {what} `{name}`{}\n  the choices: {}",
            tip.unwrap_or_default(),
            names.join(", ")
        ))
    })
}

fn listing() -> String {
    let mut text = String::new();
    for Demo { name, about, variants, .. } in DEMOS {
        let _ = writeln!(text, "{name}: {about}");
        for variant in *variants {
            let _ = writeln!(text, "  --variant {:<16} {}", variant.name, variant.about);
        }
    }
    text
}
