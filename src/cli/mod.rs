//! Parses the command line and runs one subcommand.

mod build;
mod disasm;
mod output;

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
    Build(build::Args),
    Disasm(disasm::Args),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Build(args) => build::run(args),
        Command::Disasm(args) => disasm::run(args),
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
