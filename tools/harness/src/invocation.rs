//! One command, from its start to its exit status.

use std::cell::{RefCell, RefMut};
use std::env;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};
use spu_sim::StopSwitch;

use crate::commands::debug::Slot;
use crate::editor::EditorLink;
use crate::progress::Progress;
use crate::signals::Signals;
use crate::terminal::{BadUsage, StdoutClosed, say};

/// The exit status that the parser of arguments gives too.
const BAD_USAGE: u8 = 2;
/// What shells show for a command that died of SIGPIPE.
const BROKEN_PIPE: u8 = 128 + 13;

/// What the parts of a command share: the signals that stop it, and its debugger if it has one.
#[derive(Clone, Default)]
pub struct Invocation {
    pub(crate) signals: Signals,
    pub(crate) debugger: Option<Slot>,
    editor: Rc<RefCell<Option<EditorLink>>>,
}

impl Invocation {
    /// Runs all that `main` does, and reports its error. After Ctrl-C or a like signal, the command
    /// completes its files and the signal then takes its course.
    pub fn run(command: impl FnOnce(&Invocation) -> Result<ExitCode>) -> ExitCode {
        let invocation = Invocation::default();
        invocation.signals.watch();
        let result = command(&invocation);
        invocation.conclude(result)
    }

    /// The exit status, after any error has been reported.
    pub(crate) fn conclude(&self, result: Result<ExitCode>) -> ExitCode {
        let status = result.unwrap_or_else(report);
        if let Some(mut link) = self.editor.take() {
            link.status = (0..=u8::MAX).find(|&number| status == number.into()).unwrap_or(1);
        }
        self.signals.raise_again();
        status
    }

    /// The editor on the standard streams. The first call connects to it, and moves to the folder of
    /// its launch settings.
    pub(crate) fn editor(&self) -> Result<RefMut<'_, EditorLink>> {
        let mut slot = self.editor.borrow_mut();
        if slot.is_none()
            && let Some(folder) = &slot.insert(EditorLink::connect()?).editor.settings().cwd
        {
            let failure = || format!("cannot work in {}, the launch's `cwd`", folder.display());
            env::set_current_dir(folder).with_context(failure)?;
        }
        Ok(RefMut::map(slot, |slot| slot.as_mut().expect("it has been connected")))
    }

    /// Is set when the command's simulation is to stop.
    pub fn stop(&self) -> &StopSwitch {
        self.signals.stop()
    }

    /// Whether a debugger is attached, which has standard input for its commands.
    pub fn has_debugger(&self) -> bool {
        self.debugger.is_some()
    }

    /// A line that counts `unit`s, up to `total` if that is known. The terminal may be the debugger's,
    /// or no terminal, and then nothing is shown.
    pub fn progress(&self, unit: &'static str, total: Option<u64>) -> Progress {
        Progress::start(unit, total, io::stderr().is_terminal() && self.debugger.is_none())
    }
}

/// Says what went wrong, and gives the exit status for it.
pub(crate) fn report(error: anyhow::Error) -> ExitCode {
    if error.is::<StdoutClosed>() {
        Signals::raise_broken_pipe();
        return BROKEN_PIPE.into();
    }
    // `--help` is such an error too.
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        let _ = usage.print();
        return (usage.exit_code() as u8).into();
    }
    // Diagnostics from a build come with their own headings.
    let message = format!("{error:#}");
    let has_heading = message.starts_with("error") || message.starts_with("warning");
    let heading = if has_heading { "" } else { "error: " };
    say(format_args!("{heading}{}", message.trim_end()));
    if error.is::<BadUsage>() { BAD_USAGE.into() } else { ExitCode::FAILURE }
}
