//! The order of commands: a breakpoint's own, then scripts, then the console.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use spu_source::{SourceFile, printable};

use crate::Result;
use crate::console::{Console, StandardStreams};

pub const PROMPT: &str = "(spu) ";
/// Scripts that `source` one another are stopped at this depth.
const DEEPEST: usize = 16;

#[derive(Clone, Default)]
pub struct Line {
    pub text: String,
    /// The script and line that it is from.
    origin: Option<String>,
    depth: usize,
    pub is_typed: bool,
    /// It is one of a breakpoint's commands.
    is_automatic: bool,
}

pub struct Input {
    pub console: Box<dyn Console>,
    pub failures: usize,
    queue: VecDeque<Line>,
    current: Line,
}

impl Input {
    pub fn new() -> Input {
        Input {
            console: Box::new(StandardStreams),
            failures: 0,
            queue: VecDeque::new(),
            current: Line::default(),
        }
    }

    pub fn add_commands(&mut self, lines: &str) {
        self.queue.extend(lines.lines().map(|text| Line { text: text.into(), ..Line::default() }));
    }

    pub fn add_script(&mut self, path: &Path) -> io::Result<()> {
        self.queue.extend(read_script(path, 0)?);
        Ok(())
    }

    /// Puts a script's commands before all others.
    pub fn source(&mut self, path: &Path) -> Result<()> {
        let depth = self.current.depth + 1;
        if depth > DEEPEST {
            self.queue.retain(|line| line.depth == 0);
            return Err(format!("scripts `source` one another more than {DEEPEST} deep"));
        }
        let lines = read_script(path, depth)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        for line in lines.into_iter().rev() {
            self.queue.push_front(line);
        }
        Ok(())
    }

    /// Puts a breakpoint's commands before all others.
    pub fn interpose(&mut self, lines: &[Line]) {
        for line in lines.iter().rev() {
            self.queue.push_front(Line { is_automatic: true, ..line.clone() });
        }
    }

    /// Drops what is left of a breakpoint's commands, once one of them has resumed the run.
    pub fn drop_interposed(&mut self) {
        self.queue.retain(|line| !line.is_automatic);
    }

    /// The next command. It is empty only if it was typed so.
    pub fn next(&mut self, prompt: &str) -> Option<Line> {
        loop {
            let mut line = self.queue.pop_front().or_else(|| {
                let text = self.console.read(prompt)?;
                let is_typed = self.console.is_interactive();
                Some(Line { text, is_typed, ..Line::default() })
            })?;
            line.text = line.text.trim().into();
            if line.text.starts_with('#') || line.text.is_empty() && !line.is_typed {
                continue;
            }
            if !line.is_typed && !line.is_automatic {
                self.console.write(&format!("{prompt}{}\n", printable(&line.text)));
            }
            self.current = line.clone();
            return Some(line);
        }
    }

    /// Reports that the latest command has failed.
    pub fn fail(&mut self, message: &str) {
        self.failures += usize::from(!self.current.is_typed);
        let origin = self.current.origin.iter().map(|it| format!("{it}: ")).collect::<String>();
        self.console.write_error(&printable(&format!("error: {origin}{message}\n")));
    }
}

fn read_script(path: &Path, depth: usize) -> io::Result<Vec<Line>> {
    let file = SourceFile::open(path)?;
    file.check_decoded_outside_hash_comments().map_err(io::Error::other)?;
    let line = |(text, number): (&str, u32)| {
        let origin = Some(format!("{}:{number}", file.name()));
        Line { text: text.into(), origin, depth, ..Line::default() }
    };
    Ok(file.text().lines().zip(1..).map(line).collect())
}
