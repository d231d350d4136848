//! `spu debug`: `run` or `demo`, with a debugger attached.

use std::process::ExitCode;

use anyhow::Result;
use spu_harness::commands::debug::{self, DebugArgs, ORDER_OF_COMMANDS};
use spu_harness::invocation::Invocation;

use super::{demo, run};

/// Run a program or a demo under the debugger, which takes GDB's commands
#[derive(clap::Args)]
#[command(after_help = format!("Examples:
  spu debug run -O0 sum.c
  spu debug run race.c -e run -e backtrace
  spu debug demo truck -O0 --script stops.txt

{ORDER_OF_COMMANDS}"))]
pub struct Args {
    #[command(subcommand)]
    target: Target,
    #[command(flatten)]
    debugger: DebugArgs,
}

#[derive(clap::Subcommand)]
enum Target {
    /// Debug a stand-alone program
    #[command(after_help = "Examples:\n  spu debug run -O0 sum.c")]
    Run(run::Args),
    /// Debug a demo's fragments
    #[command(
        after_help = "Examples:\n  spu debug demo truck -O0 -e 'break update_truck frame 2 job 5' -e run"
    )]
    Demo(demo::Args),
}

pub fn run(args: &Args, invocation: &Invocation) -> Result<ExitCode> {
    let simulation = match &args.target {
        Target::Run(args) => &args.simulation,
        Target::Demo(args) => &args.play.simulation,
    };
    debug::run(&args.debugger, simulation.can_repeat(), invocation, |invocation| {
        match &args.target {
            Target::Run(args) => run::run(args, invocation),
            Target::Demo(args) => demo::run(args, invocation),
        }
    })
}
