//! Parses the command line and runs one subcommand.

mod bic;
mod build;
mod compare;
mod completions;
mod debug;
mod demo;
mod disasm;
mod ending;
mod figures;
mod host_trace;
mod interrupt;
mod new;
mod progress;
mod prompt;
mod ranges;
mod recording;
mod run;
mod simulation;
mod streamed_file;
mod summary;
mod sweep;
mod terminal;
mod timing;
mod verdict;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use terminal::{BadUsage, StdoutClosed, say};

/// The exit status that the parser of arguments gives too.
const BAD_USAGE: u8 = 2;

/// Write, run and understand SPU-style gameplay code on simulated Cell SPUs.
#[derive(Parser)]
#[command(
    name = "spu",
    version,
    after_help = "Examples:
  spu demo truck --trace truck.json
  spu run hello.c

Exit status: 1 for a build or input error, 2 for bad usage, 125 for a fault."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a demo, or list them
    Demo(demo::Args),
    /// Run a stand-alone program: C, assembly or an SPU ELF file
    Run(run::Args),
    Debug(debug::Args),
    Build(build::Args),
    Disasm(disasm::Args),
    Timing(timing::Args),
    Compare(compare::Args),
    Sweep(sweep::Args),
    Bic(bic::Args),
    New(new::Args),
    /// Print the PS3's timing parameters, as a file for --machine
    #[command(after_help = "Examples:
  spu machine > ps3.toml
  spu demo truck --machine ps3.toml")]
    Machine,
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    interrupt::watch();
    let result = match Cli::parse().command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Debug(args) => debug::run(args, || match Cli::parse().command {
            Command::Debug(args) => args,
            _ => unreachable!("the command line has not changed"),
        }),
        Command::Machine => print(&spu_sim::Machine::default().to_toml()),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::Build(args) => build::run(args),
        Command::Timing(args) => timing::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Disasm(args) => disasm::run(args),
        Command::New(args) => new::run(args),
        Command::Bic(args) => bic::run(args),
    };
    let status = result.unwrap_or_else(|error| {
        if error.is::<StdoutClosed>() {
            interrupt::end_by_broken_pipe();
        }
        // Diagnostics from a build come with their own headings.
        let message = format!("{error:#}");
        let has_heading = message.starts_with("error") || message.starts_with("warning");
        let heading = if has_heading { "" } else { "error: " };
        say(format_args!("{heading}{}", message.trim_end()));
        if error.is::<BadUsage>() { BAD_USAGE.into() } else { ExitCode::FAILURE }
    });
    interrupt::end_if_signalled();
    status
}

/// Ends a command that has done its work, with its result on standard output.
fn print(text: &str) -> anyhow::Result<ExitCode> {
    terminal::print_result(text)?;
    Ok(ExitCode::SUCCESS)
}
