//! The debugger's console: on a terminal, with line editing, history and completion.

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{Config, Context, Editor, Helper, highlight, hint, validate};
use spu_debugger::{Console, StandardStreams, command_names};

use crate::signals::Signals;

pub struct Prompt {
    streams: StandardStreams,
    reads_input: bool,
    signals: Signals,
    editor: Option<Editor<Names, MemHistory>>,
}

impl Prompt {
    /// Unless it `reads_input`, it has no commands of its own.
    pub fn new(reads_input: bool, signals: Signals) -> Prompt {
        let streams = StandardStreams::default();
        let config = Config::builder().auto_add_history(true).build();
        let editor =
            streams.is_interactive().then(|| Editor::with_history(config, MemHistory::new()));
        let mut editor = editor.and_then(Result::ok);
        if let Some(editor) = &mut editor {
            editor.set_helper(Some(Names));
        }
        Prompt { streams, reads_input, signals, editor }
    }
}

impl Console for Prompt {
    fn read(&mut self, prompt: &str) -> Option<String> {
        let Some(editor) = &mut self.editor else {
            return self
                .reads_input
                .then(|| self.signals.at_prompt(|| self.streams.read(prompt)))?;
        };
        loop {
            match self.signals.at_prompt(|| editor.readline(prompt)) {
                Err(ReadlineError::Interrupted) => {}
                line => return line.ok(),
            }
        }
    }

    fn write(&mut self, text: &str) {
        self.streams.write(text);
    }

    fn write_error(&mut self, text: &str) {
        self.streams.write_error(text);
    }

    fn is_interactive(&self) -> bool {
        self.streams.is_interactive()
    }
}

/// Completes the names of commands.
struct Names;

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok((0, command_names().filter(|name| name.starts_with(&line[..end])).collect()))
    }
}

impl hint::Hinter for Names {
    type Hint = String;
}

impl highlight::Highlighter for Names {}
impl validate::Validator for Names {}
impl Helper for Names {}
