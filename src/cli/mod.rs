//! Parses the command line and runs one subcommand.

mod ar;
mod bic;
mod build;
mod cc;
mod compare;
mod completions;
mod debug;
mod demo;
mod disasm;
mod new;
mod run;
mod timing;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use spu_harness::invocation::Invocation;
use spu_harness::terminal::end_with;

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
    /// Run a stand-alone program: C, C++, assembly or an SPU ELF file
    Run(run::Args),
    Debug(debug::Args),
    Build(build::Args),
    Cc(cc::Args),
    /// The same as `cc`, but `.c` files are C++ too. It needs Clang
    #[command(name = "c++", override_usage = "spu c++ [FLAG]... FILE...", after_help = cc::CXX_HELP)]
    Cxx(cc::Args),
    Ar(ar::Args),
    Disasm(disasm::Args),
    Timing(timing::Args),
    Compare(compare::Args),
    Sweep(demo::Sweep),
    Tune(demo::Tune),
    Bic(bic::Args),
    New(new::Args),
    /// Print the PS3's timing parameters, as a file for --machine
    #[command(after_help = "Examples:
  spu machine > ps3.toml
  spu demo truck --machine ps3.toml")]
    Machine,
    Completions(completions::Args),
}

/// The command line. Under a name such as `spu-gcc` or `spu-elf-ar`, we are that tool.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = env::args_os().collect();
    let name = arguments.first().and_then(|own| Path::new(own).file_stem()?.to_str());
    let start: &[&str] = match name.and_then(|name| name.rsplit('-').next()) {
        Some("gcc" | "cc") => &["spu", "cc"],
        Some("g++" | "c++") => &["spu", "c++"],
        Some("as") => &["spu", "cc", "-c", "-x", "assembler"],
        Some("ar") => &["spu", "ar"],
        Some("ranlib") => &["spu", "ar", "s"],
        _ => return arguments,
    };
    arguments.splice(..1, start.iter().map(OsString::from));
    arguments
}

/// Ends with a subcommand's help, if `--help` is among arguments that clap has left to it.
fn help_if_asked(command: &str, arguments: &[String]) -> Result<(), clap::Error> {
    if arguments.iter().any(|argument| argument == "--help") {
        Cli::try_parse_from(["spu", command, "--help"])?;
    }
    Ok(())
}

pub fn main() -> ExitCode {
    Invocation::run(|invocation| match Cli::try_parse_from(arguments())?.command {
        Command::Demo(args) => demo::run(&args, invocation),
        Command::Run(args) => run::run(&args, invocation),
        Command::Debug(args) => debug::run(&args, invocation),
        Command::Machine => end_with(&spu_sim::Machine::default().to_toml()),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::Build(args) => build::run(args),
        Command::Cc(args) => cc::run(args, false),
        Command::Cxx(args) => cc::run(args, true),
        Command::Ar(args) => ar::run(args),
        Command::Timing(args) => timing::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Sweep(args) => demo::sweep(&args, invocation),
        Command::Tune(args) => demo::tune(&args, invocation),
        Command::Disasm(args) => disasm::run(args),
        Command::New(args) => new::run(args),
        Command::Bic(args) => bic::run(args, invocation),
    })
}
