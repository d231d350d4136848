//! A debugger with GDB's commands, for jobs and stand-alone programs on simulated SPUs.
//!
//! ```
//! use spu_debugger::{Debugger, Transcript};
//! use spu_fragments::{Build, OptLevel};
//! use spu_sim::{Config, Launch, Simulator};
//!
//! let source = "int twice(int n) { return 2 * n; }\nint main(void) { return twice(21); }";
//! let program = Build::new().source("twice.c", source).optimize(OptLevel::O0).program()?;
//! let mut simulator = Simulator::new(Config::default().spus(1))?;
//! let transcript = Transcript::default();
//! Debugger::new()
//!     .console(transcript.clone())
//!     .commands("break twice\nrun\nprint n\nset var n = 4\ndetach")
//!     .attach(&mut simulator);
//! assert_eq!(simulator.run(Launch::new(program.image()), &mut Vec::new())?, 8);
//! assert!(transcript.text().contains("n = 21"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The simulator calls the debugger before each instruction. To stop is not to return from that
//! call: commands are read and obeyed inside it, on the thread that runs the stage.

mod calls;
mod commands;
mod console;
mod dap;
mod debugger;
mod engine;
mod expression;
mod hook;
mod input;
mod points;
mod stepping;
mod stop;
mod symbols;
mod thread;

pub use commands::command_names;
pub use console::{Console, StandardStreams, Transcript};
pub use dap::{Editor, LaunchSettings};
pub use debugger::{Debugger, Interrupter};

/// The error is a message for the user.
type Result<T> = std::result::Result<T, String>;

/// Ends a message about an unknown `name`, with the nearest known one if there is any.
fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let near = spu_source::did_you_mean(name, known);
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
