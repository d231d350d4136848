//! `spu debug`: `run` or `demo`, with a debugger attached.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};
use spu_debugger::Debugger;
use spu_sim::Simulator;

use super::prompt::Prompt;
use super::{demo, interrupt, progress, run};

/// Run a program or a demo under the debugger, which takes GDB's commands
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu debug run -O0 sum.c
  spu debug run race.c -e run -e backtrace
  spu debug demo truck -O0 --script stops.txt

Commands come from --script, then from --ex, then from the terminal. Without either flag they come
from standard input, whatever it is. Their end acts as `quit`. `help` lists them.")]
pub struct Args {
    #[command(subcommand)]
    target: Target,
    /// Obey the commands in FILE first
    #[arg(
        short = 'x',
        long,
        alias = "command",
        value_name = "FILE",
        global = true,
        help_heading = "Debugger"
    )]
    script: Vec<PathBuf>,
    /// Obey COMMAND, after any scripts
    #[arg(
        short = 'e',
        long,
        alias = "eval-command",
        value_name = "COMMAND",
        global = true,
        help_heading = "Debugger"
    )]
    ex: Vec<String>,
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

/// Holds the debugger, if there is one, whenever no simulator does.
#[derive(Clone, Default)]
pub struct Slot(Rc<Cell<Option<Debugger>>>);

/// What the debugger has made of a run.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Unchanged,
    Killed,
    StartOver,
}

impl Slot {
    pub fn attach(&self, simulator: &mut Simulator) {
        if let Some(debugger) = self.0.take() {
            debugger.attach(simulator);
        }
    }

    pub fn finish(&self, simulator: &mut Simulator) -> Verdict {
        let debugger = Debugger::finish(simulator);
        let verdict = match &debugger {
            Some(debugger) if debugger.wants_restart() => Verdict::StartOver,
            Some(debugger) if debugger.has_killed() => Verdict::Killed,
            _ => Verdict::Unchanged,
        };
        self.0.set(debugger);
        verdict
    }
}

/// `again` gives the same arguments anew, for each run after the first.
pub fn run(args: Args, again: impl Fn() -> Args) -> Result<ExitCode> {
    let has_script = !args.script.is_empty() || !args.ex.is_empty();
    let mut debugger =
        Debugger::new().console(Prompt::new(io::stdin().is_terminal() || !has_script));
    for path in &args.script {
        debugger =
            debugger.script(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    debugger = args.ex.iter().fold(debugger, |debugger, command| debugger.commands(command));
    let mut target = args.target;
    if target.simulation().can_repeat() {
        debugger = debugger.restartable();
    }
    let interrupter = debugger.interrupter();
    if io::stdin().is_terminal() {
        interrupt::divert(move || interrupter.interrupt());
    }
    progress::hide();
    loop {
        let slot = Slot(Rc::new(Cell::new(Some(debugger))));
        target.simulation().debugger = slot.clone();
        let status = match target {
            Target::Run(args) => run::run(args),
            Target::Demo(args) => demo::run(args),
        }?;
        match slot.0.take() {
            Some(same) if same.wants_restart() => {
                debugger = same.restart();
                target = again().target;
            }
            Some(done) if done.failures() > 0 && status == ExitCode::SUCCESS => {
                return Ok(ExitCode::FAILURE);
            }
            _ => return Ok(status),
        }
    }
}

impl Target {
    fn simulation(&mut self) -> &mut super::simulation::SimulationArgs {
        match self {
            Target::Run(args) => &mut args.simulation,
            Target::Demo(args) => &mut args.simulation,
        }
    }
}
