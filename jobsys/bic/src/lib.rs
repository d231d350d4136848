//! BIC: small programs that a game loads at run time, and runs on the PPU or on the SPUs.
//!
//! A [`Program`] is compiled from text or loaded from a saved buffer. A [`Task`] holds the ports
//! that one run of it starts with. The [`InternalRunner`] interprets a task on the calling thread,
//! within a budget for each frame. The [`ExternalRunner`] makes the program a fragment, and runs
//! tasks as jobs.

#![forbid(unsafe_code)]

mod command;
mod compiler;
mod disassembler;
mod error;
mod external;
mod format;
mod internal;
mod program;
mod task;
mod value;

pub use error::{RunError, RunErrorKind};
pub use external::{ExternalRunner, Ticket};
pub use format::FormatError;
pub use internal::{InternalRunner, Status};
pub use program::{OpenError, Program};
pub use task::{Outcome, Task};
pub use value::{Type, Value};
