//! What can be done with a game. Each is a command of the game's own, and of `spu` for the demos.

pub mod debug;
pub mod play;
mod start;
pub mod sweep;
mod timing;
pub mod tune;
mod watch;

use std::env;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Arg, ArgGroup, ArgMatches, Command, CommandFactory, FromArgMatches};
use spu_fragments::OptLevel;

use crate::game::{GameInfo, Variant};
use crate::invocation::Invocation;
use crate::options::Options;
use debug::DebugArgs;
use play::PlayArgs;
use sweep::SweepArgs;
use timing::TimingArgs;
use tune::TuneArgs;

#[derive(clap::Parser)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct GameCommandLine {
    #[command(flatten)]
    play: PlayArgs,
    #[command(subcommand)]
    command: Option<GameCommand>,
}

#[derive(clap::Subcommand)]
enum GameCommand {
    /// Play once for each combination of some settings, and tabulate the frame times
    #[command(after_help = sweep::LISTS)]
    Sweep(SweepArgs),
    /// Play under the debugger, which takes GDB's commands
    #[command(after_help = debug::ORDER_OF_COMMANDS)]
    Debug {
        #[command(flatten)]
        play: PlayArgs,
        #[command(flatten)]
        debugger: DebugArgs,
    },
    /// List an update type's instructions with their pipes, pairing and stalls
    Timing(TimingArgs),
    /// Find each update type's best job size, stream batch and buffering, and print them as Rust
    Tune(TuneArgs),
}

/// Obeys the command line, and gives the status for `main` to return: 1 for a build error or a
/// difference under `--verify`, 2 for bad usage, and 125 for a fault.
///
/// It handles Ctrl-C and like signals. The run's files are completed, and the signal then takes its
/// course.
pub fn main(game: GameInfo) -> ExitCode {
    Invocation::run(|invocation| {
        let mut words: Vec<OsString> = env::args_os().collect();
        let (mut command_line, mut options) = parse(&game, &words)?;
        if matches!(&command_line.command, Some(GameCommand::Debug { debugger, .. }) if debugger.dap)
        {
            let mut link = invocation.editor()?;
            link.has_used_arguments = true;
            words.extend(link.editor.settings().args.iter().map(OsString::from));
            (command_line, options) = parse(&game, &words)?;
        }
        match command_line.command {
            None => play::run(options, &command_line.play, invocation),
            Some(GameCommand::Sweep(args)) => sweep::run(options, &args, invocation),
            Some(GameCommand::Timing(args)) => timing::run(options, &args),
            Some(GameCommand::Tune(args)) => tune::run(options, &args, invocation),
            Some(GameCommand::Debug { play, debugger }) => {
                // Optimised code has no `self` and no locals to show. A `-O` flag overrides this.
                options.level = Some(OptLevel::O0);
                debug::run(&debugger, play.simulation.can_repeat(), invocation, |invocation| {
                    play::run(options.clone(), &play, invocation)
                })
            }
        }
    })
}

/// The harness's part of the command line, and the game's default options with its own part.
fn parse(game: &GameInfo, words: &[OsString]) -> Result<(GameCommandLine, Options)> {
    let program = words.first().and_then(|path| Path::new(path).file_stem()?.to_str());
    let matches = parser(game, program.unwrap_or(game.name))?.try_get_matches_from(words)?;
    let command_line = GameCommandLine::from_arg_matches(&matches)?;
    let flags: &ArgMatches = matches.subcommand().map_or(&matches, |(_, flags)| flags);
    Ok((command_line, Options { flags: Some(flags.clone()), ..game.options() }))
}

fn parser(game: &GameInfo, program: &str) -> Result<Command> {
    check_variants(game)?;
    let ours = GameCommandLine::command().name(game.name).about(game.about);
    let theirs = (game.add_flags)(Command::new(game.name));
    // Only a command that has been built has `-h` and `--help` among its flags.
    let mut built = ours.clone();
    built.build();
    for command in built.get_subcommands().chain([&built]) {
        check_names(command, &theirs)?;
    }
    let add_flags = |command: Command| {
        // The comment on the game's struct would replace the command's own.
        let about = command.get_about().cloned().unwrap_or_default();
        let command = (game.add_flags)(command.next_help_heading("The game's own"));
        command.about(about).long_about(None)
    };
    Ok(add_flags(ours).mut_subcommands(add_flags).after_help(after_help(game, program)))
}

/// A variant's name goes into a C macro's name, a list with commas, and a cell of CSV.
fn check_variants(game: &GameInfo) -> Result<()> {
    for Variant { name, .. } in game.variants {
        let is_plain = name.starts_with(|it: char| it.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        if !is_plain {
            bail!(
                "the game's variant `{name}` needs another name: a letter or a digit, and then \
                 letters, digits, `-` and `_`"
            );
        }
    }
    Ok(())
}

/// Clap would panic at a name that is used twice or, in a release build, pick one of the two.
fn check_names(ours: &Command, theirs: &Command) -> Result<()> {
    let longs = |flag: &Arg| -> Vec<String> {
        let aliases = flag.get_all_aliases().unwrap_or_default();
        flag.get_long().into_iter().chain(aliases).map(String::from).collect()
    };
    let clash = |first: &Arg, second: &Arg| {
        first.get_id() == second.get_id()
            || longs(first).iter().any(|long| longs(second).contains(long))
            || first.get_short().is_some_and(|short| second.get_short() == Some(short))
    };
    for flag in theirs.get_arguments() {
        if ours.get_arguments().any(|known| clash(flag, known)) {
            bail!(
                "the game's flag `{}` has the name or the letter of one of the harness's; rename it, \
                 or read the harness's from `Options`",
                flag.get_id()
            );
        }
    }
    // The derive names a group after each struct.
    for name in theirs.get_groups().map(ArgGroup::get_id) {
        if ours.get_groups().any(|known| known.get_id() == name) {
            bail!("the game's struct `{name}` has the name of one of the harness's; rename it");
        }
    }
    Ok(())
}

fn after_help(game: &GameInfo, program: &str) -> String {
    let mut text = format!("Defaults: --frames {}", game.frames);
    if game.instances > 0 {
        let _ = write!(text, " --instances {}", game.instances);
    }
    if !game.variants.is_empty() {
        let _ = write!(text, "\n\nVariants:\n{}", play::variants(game).trim_end());
    }
    text + &format!(
        "

Examples:
  {program} --stats run.json --report run.html
  {program} sweep --spus 1..=6 --csv
  {program} tune --frames 10
  {program} debug -O0 -e 'break update' -e run

Exit status: 1 for a build or input error, 2 for bad usage, 125 for a fault."
    )
}
