//! Parses the command line and runs one subcommand.

mod bic;
mod build;
mod compare;
mod demo;
mod disasm;
mod figures;
mod output;
mod progress;
mod ranges;
mod run;
mod simulation;
mod source_text;
mod stats;
mod stats_profile;
mod summary;
mod sweep;
mod timing;
mod verdict;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Write, run and understand SPU-style gameplay code on simulated Cell SPUs.
#[derive(Parser)]
#[command(name = "spu", version)]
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
    Build(build::Args),
    Disasm(disasm::Args),
    Timing(timing::Args),
    Compare(compare::Args),
    Sweep(sweep::Args),
    Bic(bic::Args),
    /// Print the PS3's timing parameters, as a file for --machine
    Machine,
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Machine => print(&spu_sim::Machine::default().to_toml()),
        Command::Build(args) => build::run(args),
        Command::Timing(args) => timing::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Disasm(args) => disasm::run(args),
        Command::Bic(args) => bic::run(args),
    };
    result.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, is no failure.
        if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        // Diagnostics from a build come with their own headings.
        let message = format!("{error:#}");
        let has_heading = message.starts_with("error") || message.starts_with("warning");
        let heading = if has_heading { "" } else { "error: " };
        let _ = writeln!(io::stderr(), "{heading}{}", message.trim_end());
        ExitCode::FAILURE
    })
}

fn print(text: &str) -> anyhow::Result<ExitCode> {
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
