//! Where commands come from and answers go.

use std::io::{self, BufRead, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The debugger's user. A game can put its own console window here.
pub trait Console: Send {
    /// The next command, once scripts have run out. `None` acts as `quit`.
    fn read(&mut self, prompt: &str) -> Option<String>;

    /// Shows some whole lines.
    fn write(&mut self, text: &str);

    /// Shows why a command failed.
    fn write_error(&mut self, text: &str) {
        self.write(text);
    }

    /// Whether a person types the commands. They are then not echoed, an empty line repeats the
    /// last step, and a mistake does not count in [`Debugger::failures`](crate::Debugger::failures).
    fn is_interactive(&self) -> bool {
        true
    }
}

/// Standard input, output and error: the default console.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct StandardStreams;

// A stream that cannot be written is no reason to disturb the run.
impl Console for StandardStreams {
    fn read(&mut self, prompt: &str) -> Option<String> {
        if self.is_interactive() {
            self.write(prompt);
        }
        let mut line = Vec::new();
        let length = io::stdin().lock().read_until(b'\n', &mut line).ok()?;
        (length > 0).then(|| String::from_utf8_lossy(&line).into_owned())
    }

    fn write(&mut self, text: &str) {
        let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
    }

    fn write_error(&mut self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    fn is_interactive(&self) -> bool {
        io::stdin().is_terminal()
    }
}

/// A console with no input that keeps what it is shown, for tests. Clones share the text.
#[derive(Clone, Debug, Default)]
pub struct Transcript(Arc<Mutex<String>>);

impl Transcript {
    /// The commands so far, each with its answer.
    pub fn text(&self) -> String {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Console for Transcript {
    fn read(&mut self, _: &str) -> Option<String> {
        None
    }

    fn write(&mut self, text: &str) {
        self.lock().push_str(text);
    }

    fn is_interactive(&self) -> bool {
        false
    }
}
