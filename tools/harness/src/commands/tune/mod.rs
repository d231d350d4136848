//! Finds the settings with which each update type takes the fewest cycles.
//!
//! A trial plays the whole game, since types share stages and SPUs. The search changes one setting of
//! one type at a time, keeps the best value, and goes over that type's settings again until none gains.

mod candidates;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;
use spu_jobsys::tuning::{Results, Settings, Tuning, TypeUse};
use spu_sim::MAX_SPUS;

use candidates::Setting;

use super::start::StartArgs;
use crate::ending::{self, FAULTED};
use crate::figures::{count, excerpt, grouped, percent};
use crate::invocation::Invocation;
use crate::options::Options;
use crate::progress::Progress;
use crate::simulation::MachineArgs;
use crate::terminal::{choose, end_with, say};

/// A value must save one part in this many of the cycles, or it is not worth a line of Rust.
const LEAST_GAIN: u64 = 1000;

#[derive(clap::Args)]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct TuneArgs {
    /// Tune only this update type; may be given more than once
    #[arg(long = "type", value_name = "TYPE")]
    update_types: Vec<String>,
    /// Frames in each trial [default: the game's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    #[command(flatten)]
    start: StartArgs,
    /// Judge results by the plain Rust version and the score, and not by memory and commands
    #[arg(long)]
    verify: bool,
    /// SPUs to tune for
    #[arg(long, value_name = "N", default_value_t = 6, help_heading = "Simulation", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SPUS as u64))]
    spus: usize,
    #[command(flatten, next_help_heading = "Simulation")]
    machine: MachineArgs,
}

/// One run of the game.
struct Trial {
    /// Of the mean frame.
    cycles: u64,
    score: String,
    results: Results,
}

/// Plays the game with one tuning after another.
struct Player {
    options: Options,
    frames: u32,
    verify: bool,
    progress: Progress,
    trials: u64,
}

impl Player {
    fn play(&mut self, tuning: &Tuning) -> Result<Trial> {
        self.progress.set(self.trials);
        self.trials += 1;
        self.options.tuning = Some(tuning.clone());
        let mut game = self.options.start()?;
        let cycles: u64 = game.play_frames(self.frames, self.verify, || {})?.iter().sum();
        let cycles = cycles / u64::from(self.frames);
        Ok(Trial { cycles, score: game.score(), results: game.system().results() })
    }

    /// What two trials have computed differently, if anything.
    fn difference(&self, first: &Trial, second: &Trial) -> Option<String> {
        let in_results = (!self.verify).then(|| first.results.difference(&second.results));
        in_results.flatten().or_else(|| (first.score != second.score).then(|| "the score".into()))
    }

    fn say(&self, line: String) {
        self.progress.make_way(&io::stderr(), b"\n", || say(line));
    }
}

/// The best that has been found so far.
struct Search<'a> {
    player: Player,
    /// The game as it is declared.
    declared: &'a Trial,
    tuning: Tuning,
    cycles: u64,
    /// How many trials have had other results.
    differing: u64,
}

impl Search<'_> {
    /// Gives a type its best settings in `self.tuning`, and returns them.
    fn tune(&mut self, update_type: &TypeUse) -> Settings {
        let TypeUse { name, most_instances, .. } = update_type;
        let mut best = update_type.settings;
        let mut tried = BTreeSet::from([best]);
        self.player.say(format!("{name}, in groups of up to {}:", grouped(*most_instances as u64)));
        loop {
            let before = best;
            for setting in Setting::of(update_type) {
                let spus = self.player.options.config.spus;
                let mut candidates = setting.candidates(best, *most_instances, spus);
                candidates.retain(|&settings| tried.insert(settings));
                let measured = |settings| Some((self.measure(name, settings)?, settings));
                if let Some((cycles, settings)) = candidates.into_iter().filter_map(measured).min()
                    && cycles + self.cycles / LEAST_GAIN < self.cycles
                {
                    self.cycles = cycles;
                    best = settings;
                }
            }
            if best == before {
                self.tuning.insert(name.clone(), best);
                return best;
            }
        }
    }

    /// The cycles with these settings, if the results are the same.
    fn measure(&mut self, name: &str, settings: Settings) -> Option<u64> {
        let mut tuning = self.tuning.clone();
        tuning.insert(name.into(), settings);
        let outcome = match self.player.play(&tuning) {
            Ok(trial) => match self.player.difference(self.declared, &trial) {
                None => Ok(trial.cycles),
                Some(what) => {
                    self.differing += 1;
                    Err(format!("passed over: it changes {what}"))
                }
            },
            Err(error) => Err(match ending::fault_in(&error) {
                Some(fault) => format!("passed over: {} fault", fault.kind.name()),
                None => format!("passed over: {}", excerpt(&format!("{error:#}"), 100)),
            }),
        };
        let text = match &outcome {
            Ok(cycles) => format!("{:>11} cycles", grouped(*cycles)),
            Err(reason) => reason.clone(),
        };
        self.player.say(format!("  {:44} {text}", settings.to_string()));
        outcome.ok()
    }
}

/// Tunes the game whose default `options` these are.
pub fn run(mut options: Options, args: &TuneArgs, invocation: &Invocation) -> Result<ExitCode> {
    args.machine.require_timing("`tune`")?;
    args.start.apply(&mut options)?;
    options.config = args.machine.config(invocation)?.spus(args.spus).profile(false);
    options.is_quiet = true;
    let frames = args.frames.unwrap_or(options.info.frames).max(1);
    let progress = invocation.progress("trials", None);
    let mut player = Player { options, frames, verify: args.verify, progress, trials: 0 };

    let declared = match player.play(&Tuning::new()) {
        Err(error) if ending::fault_in(&error).is_some() => {
            player.say(format!("error: {error:#}"));
            return Ok(FAULTED.into());
        }
        played => played?,
    };
    let again = player.play(&Tuning::new())?;
    if let Some(what) = player.difference(&declared, &again) {
        bail!(
            "two runs with the same settings differ in {what}, so no trial can be judged; have \
             `Game::start` and each frame depend on the options alone"
        );
    }
    drop(again);

    let used = declared.results.types();
    for name in &args.update_types {
        choose("tunable update type", name, used, |it| &it.name)?;
    }
    let is_wanted =
        |it: &&TypeUse| args.update_types.is_empty() || args.update_types.contains(&it.name);
    let mut search = Search {
        player,
        declared: &declared,
        tuning: Tuning::new(),
        cycles: declared.cycles,
        differing: 0,
    };
    let mut text = String::new();
    for update_type in used.iter().filter(is_wanted) {
        let before = search.cycles;
        let best = search.tune(update_type);
        text += &rust_lines(update_type, best, before - search.cycles);
    }
    if used.is_empty() {
        text += "// No update type ran that can be tuned.\n";
    }
    let Search { player, cycles, differing, .. } = search;
    if differing > 0 && !args.verify {
        let trials = count(differing, "trial");
        let _ = writeln!(
            text,
            "// {trials} had other results. If those may rightly vary, use --verify."
        );
    }
    let _ = writeln!(
        text,
        "// A frame goes from {} to {} cycles, {:.1}% fewer, with the same results. Trials: {}.",
        grouped(declared.cycles),
        grouped(cycles),
        percent(declared.cycles - cycles, declared.cycles),
        player.trials
    );
    drop(player);
    end_with(&text)
}

/// What to write on a type, so that it saves these cycles.
fn rust_lines(update_type: &TypeUse, best: Settings, saved: u64) -> String {
    let TypeUse { name, settings: declared, .. } = update_type;
    if best == *declared {
        return format!("// {name:?} is best as it is.\n");
    }
    let mut text = format!("// {name:?} saves {} cycles a frame with this", grouped(saved));
    if *declared != Settings::default() {
        let _ = write!(text, ", in place of {declared}");
    }
    let _ = writeln!(text, ":\n{best}");
    if let Some(limit) = declared.batch.filter(|&limit| Some(limit) < best.batch) {
        let _ = writeln!(
            text,
            "// If its fragment relies on jobs of at most {limit}, keep that and add .fixed()."
        );
    }
    text
}
