//! What a game holds: a debugger before it is attached, and after.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, io};

use spu_sim::{Simulator, debug};

use crate::console::Console;
use crate::dap::{Adapter, Editor, EditorConsole};
use crate::engine::{Engine, Phase};

/// Breakpoints, watchpoints and the commands still to be obeyed.
#[must_use = "it does nothing until it is attached"]
pub struct Debugger(Box<Engine>);

impl Debugger {
    /// A debugger on the [`StandardStreams`](crate::StandardStreams).
    pub fn new() -> Debugger {
        Debugger(Box::new(Engine::new()))
    }

    /// Talks to `console` instead.
    pub fn console(mut self, console: impl Console + 'static) -> Debugger {
        self.0.input.console = Box::new(console);
        self
    }

    /// Talks to `editor` instead, in the Debug Adapter Protocol.
    pub fn editor(mut self, editor: Editor) -> Debugger {
        self.0.adapter = Some(Adapter::new(editor.clone()));
        self.console(EditorConsole(editor))
    }

    /// Adds commands, one to a line, to be obeyed before the console is asked for any.
    pub fn commands(mut self, lines: &str) -> Debugger {
        self.0.input.add_commands(lines);
        self
    }

    /// Adds the commands in a file.
    pub fn script(mut self, path: impl AsRef<Path>) -> io::Result<Debugger> {
        self.0.input.add_script(path.as_ref())?;
        Ok(self)
    }

    /// Lets the `run` command start the game over. It ends the run as `quit` does. A game that then
    /// sees [`Debugger::wants_restart`] calls [`Debugger::restart`], and attaches it to a new simulator.
    pub fn restartable(mut self) -> Debugger {
        self.0.is_restartable = true;
        self
    }

    /// A handle that stops the SPUs from any thread.
    pub fn interrupter(&self) -> Interrupter {
        self.0.interrupter.clone()
    }

    /// Takes the place of any other debugger. It reads its first command when the next stage or
    /// program is about to start. `quit` ends that stage with an `interrupted` fault, and `detach`
    /// lets it run on; later stages then run as if there had been no debugger.
    pub fn attach(self, simulator: &mut Simulator) {
        debug::attach(simulator, self.0);
    }

    /// Takes a simulator's debugger off it, to be attached again later.
    pub fn detach(simulator: &mut Simulator) -> Option<Debugger> {
        let hook: Box<dyn Any> = debug::detach(simulator)?;
        hook.downcast().ok().map(Debugger)
    }

    /// Tells a simulator's debugger that the game is over, obeys the commands that are left, which
    /// can still look at main memory, and then detaches it.
    pub fn finish(simulator: &mut Simulator) -> Option<Debugger> {
        let mut debugger = Debugger::detach(simulator)?;
        debug::with_idle_cell(simulator, |cell| debugger.0.finish(cell));
        Some(debugger)
    }

    /// How many commands from scripts have failed.
    pub fn failures(&self) -> usize {
        self.0.input.failures
    }

    /// Whether `quit`, or the end of the commands, has cut a run short.
    pub fn has_killed(&self) -> bool {
        self.0.has_killed
    }

    /// Whether the user has asked for a new run.
    pub fn wants_restart(&self) -> bool {
        matches!(self.0.phase, Phase::Restarting)
    }

    /// Readies it for a new run, with its breakpoints.
    pub fn restart(mut self) -> Debugger {
        self.0.restart();
        self
    }
}

impl Default for Debugger {
    fn default() -> Self {
        Debugger::new()
    }
}

impl fmt::Debug for Debugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Debugger").field("phase", &self.0.phase).finish_non_exhaustive()
    }
}

/// Stops the SPUs in a [`Debugger`], as Ctrl-C or a game's own key should. Clones are the same.
#[derive(Clone, Debug, Default)]
pub struct Interrupter(Arc<AtomicBool>);

impl Interrupter {
    /// Stops at the next instruction that any SPU runs.
    pub fn interrupt(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn take(&self) -> bool {
        self.0.load(Relaxed) && self.0.swap(false, Relaxed)
    }
}
