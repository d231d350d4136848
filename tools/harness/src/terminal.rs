//! Our own text on the standard streams. File names, symbols and source lines come from other
//! people, so nothing in it may command the terminal.

use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use spu_source::printable;

/// Writes a message to standard error, and ends its last line.
pub fn say(message: impl fmt::Display) {
    let message = message.to_string();
    if !message.is_empty() {
        // There is nowhere left to report a failure to write there.
        let _ = writeln!(io::stderr(), "{}", printable(message.trim_end_matches('\n')));
    }
}

/// Writes text for people to standard output.
pub fn print(text: &str) -> Result<()> {
    print_bytes(printable(text).as_bytes())
}

/// Writes the contents of a file to standard output, as they are.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(stdout_failure)
}

/// Whoever read our standard output has gone, as `head` does when it has seen enough.
#[derive(Debug)]
pub struct StdoutClosed;

impl fmt::Display for StdoutClosed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

/// The error of a failed write to standard output.
pub fn stdout_failure(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::BrokenPipe => anyhow::Error::msg(StdoutClosed),
        _ => anyhow::Error::new(error).context("cannot write standard output"),
    }
}

/// Writes the last text of a command whose work is done, so that a closed pipe loses nothing.
pub fn print_result(text: &str) -> Result<()> {
    forgive_closed_pipe(print(text))
}

/// Ends a command that has done its work, with its result on standard output.
pub fn end_with(text: &str) -> Result<ExitCode> {
    print_result(text)?;
    Ok(ExitCode::SUCCESS)
}

/// Takes [`StdoutClosed`] for success.
pub fn forgive_closed_pipe(printed: Result<()>) -> Result<()> {
    match printed {
        Err(error) if error.is::<StdoutClosed>() => Ok(()),
        printed => printed,
    }
}

/// The arguments make no sense together, in a way that their parser cannot see.
#[derive(Debug)]
pub struct BadUsage(pub String);

impl fmt::Display for BadUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}

/// The choice with this name, where each is a `what`.
pub fn choose<'a, T>(
    what: &str,
    name: &str,
    choices: &'a [T],
    name_of: fn(&T) -> &str,
) -> Result<&'a T, BadUsage> {
    choices.iter().find(|choice| name_of(choice) == name).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(name_of).collect();
        let tip = spu_source::did_you_mean(name, names.iter().copied())
            .map(|near| format!("; did you mean `{near}`?"));
        let list = if names.is_empty() { "none".into() } else { names.join(", ") };
        BadUsage(format!(
            "there is no {what} `{name}`{}\n  the choices: {list}",
            tip.unwrap_or_default()
        ))
    })
}
