//! Runs another command with a debugger attached.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};
use spu_debugger::Debugger;
use spu_sim::Simulator;

use crate::invocation::Invocation;
use crate::prompt::Prompt;
use crate::terminal::BadUsage;

/// For the help of a command with [`DebugArgs`].
pub const ORDER_OF_COMMANDS: &str = "\
Commands come from --script, then from --ex, then from the terminal. Without either flag they come
from standard input, whatever it is. Their end acts as `quit`. `help` lists them.";

#[derive(clap::Args)]
#[command(next_help_heading = "Debugger")]
#[expect(missing_docs, reason = "clap would show a comment as the command's")]
pub struct DebugArgs {
    /// Obey the commands in FILE first
    #[arg(short = 'x', long, alias = "command", value_name = "FILE", global = true)]
    script: Vec<PathBuf>,
    /// Obey COMMAND, after any scripts
    #[arg(short = 'e', long, alias = "eval-command", value_name = "COMMAND", global = true)]
    ex: Vec<String>,
    /// Speak the Debug Adapter Protocol on standard input and output, for an editor
    #[arg(long, global = true)]
    pub(crate) dap: bool,
}

impl DebugArgs {
    pub(crate) fn is_given(&self) -> bool {
        !self.script.is_empty() || !self.ex.is_empty() || self.dap
    }
}

/// Holds the debugger whenever no simulator does.
#[derive(Clone)]
pub(crate) struct Slot(Rc<Cell<Option<Debugger>>>);

/// What the debugger has made of a run.
#[derive(PartialEq, Eq)]
pub(crate) enum Effect {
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

    pub fn finish(&self, simulator: &mut Simulator) -> Effect {
        let debugger = Debugger::finish(simulator);
        let effect = match &debugger {
            Some(debugger) if debugger.wants_restart() => Effect::StartOver,
            Some(debugger) if debugger.has_killed() => Effect::Killed,
            _ => Effect::Unchanged,
        };
        self.0.set(debugger);
        effect
    }
}

/// A debugger, from before its first run until after its last.
pub(crate) struct Debugging {
    slot: Slot,
}

impl Debugging {
    /// Has the runs of `invocation` debugged. If they `can_repeat`, `run` may start them over.
    pub fn start(args: &DebugArgs, can_repeat: bool, invocation: &mut Invocation) -> Result<Self> {
        let is_typed = io::stdin().is_terminal() && !args.dap;
        let mut debugger = if args.dap {
            let link = invocation.editor()?;
            if !link.has_used_arguments && !link.editor.settings().args.is_empty() {
                let message = "only `GAME debug` takes `args` from the launch settings; put them \
                               on the command line, beside --dap";
                return Err(BadUsage(message.into()).into());
            }
            Debugger::new().editor(link.editor.clone())
        } else {
            let prompt = Prompt::new(is_typed || !args.is_given(), invocation.signals.clone());
            Debugger::new().console(prompt)
        };
        for path in &args.script {
            debugger =
                debugger.script(path).with_context(|| format!("cannot read {}", path.display()))?;
        }
        debugger = args.ex.iter().fold(debugger, |debugger, command| debugger.commands(command));
        if can_repeat {
            debugger = debugger.restartable();
        }
        let interrupter = debugger.interrupter();
        if is_typed {
            invocation.signals.divert(move || interrupter.interrupt());
        }
        let slot = Slot(Rc::new(Cell::new(Some(debugger))));
        invocation.debugger = Some(slot.clone());
        Ok(Debugging { slot })
    }

    /// Readies the debugger for another run, if its user has asked for one.
    fn restart(&self) -> bool {
        let debugger = self.slot.0.take();
        let is_wanted = debugger.as_ref().is_some_and(Debugger::wants_restart);
        self.slot.0.set(if is_wanted { debugger.map(Debugger::restart) } else { debugger });
        is_wanted
    }

    /// The command's status, given that of its last run.
    pub fn end(self, status: Result<ExitCode>) -> Result<ExitCode> {
        let status = status?;
        let has_failed = self.slot.0.take().is_some_and(|debugger| debugger.failures() > 0);
        Ok(if has_failed && status == ExitCode::SUCCESS { ExitCode::FAILURE } else { status })
    }
}

/// Debugs `command`, which is run again each time that the user starts over, if it `can_repeat`.
pub fn run(
    args: &DebugArgs,
    can_repeat: bool,
    invocation: &Invocation,
    command: impl Fn(&Invocation) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let mut invocation = invocation.clone();
    let debugging = Debugging::start(args, can_repeat, &mut invocation)?;
    loop {
        let status = command(&invocation);
        if status.is_err() || !debugging.restart() {
            return debugging.end(status);
        }
    }
}
