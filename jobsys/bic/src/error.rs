//! Why a task stopped before its end.

use std::fmt;
use std::sync::Arc;

use crate::command::Opcode;
use crate::value::{Bytes, Type};

/// A program's mistake. Both runners report the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunError {
    /// The name of the program's source file.
    pub file: Arc<str>,
    /// The line of the command, from 1.
    pub line: u32,
    /// What went wrong.
    pub kind: RunErrorKind,
    pub(crate) opcode: Opcode,
}

/// The mistakes that a running program can make.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunErrorKind {
    /// The command does not take these types.
    WrongType {
        /// Each register that it read, with what that held.
        found: Vec<(u8, Type)>,
    },
    /// An access does not lie within its buffer.
    OutsideBuffer {
        /// Its first byte.
        offset: i64,
        /// Its length.
        count: i64,
        /// The buffer's length.
        length: i64,
    },
    /// An integer was divided by zero.
    DivisionByZero,
    /// `jumpr` was given a location where no command starts.
    BadJump {
        /// That location.
        location: i64,
    },
    /// A buffer's size is negative, or more than [`Task::max_memory`](crate::Task::max_memory) leaves.
    Allocation {
        /// The size asked for.
        size: i64,
        /// What the limit leaves.
        available: i64,
    },
    /// The task went past [`Task::max_commands`](crate::Task::max_commands).
    Runaway {
        /// That limit.
        limit: u64,
    },
}

impl RunErrorKind {
    /// Its name in statistics files.
    pub fn name(&self) -> &'static str {
        match self {
            RunErrorKind::WrongType { .. } => "wrong-type",
            RunErrorKind::OutsideBuffer { .. } => "outside-buffer",
            RunErrorKind::DivisionByZero => "division-by-zero",
            RunErrorKind::BadJump { .. } => "bad-jump",
            RunErrorKind::Allocation { .. } => "allocation",
            RunErrorKind::Runaway { .. } => "runaway",
        }
    }
}

impl RunError {
    /// The message without the file and line.
    pub fn message(&self) -> String {
        let command = self.opcode.name();
        match self.kind {
            RunErrorKind::WrongType { ref found } => self.wrong_type(found),
            RunErrorKind::OutsideBuffer { offset, count, length } => format!(
                "`{command}` reaches outside its buffer: {} at offset {offset}, in a buffer of {}",
                Bytes(count),
                Bytes(length)
            ),
            RunErrorKind::DivisionByZero => format!("integer division by zero in `{command}`"),
            RunErrorKind::BadJump { location } => format!(
                "`{command}` jumps to byte {location}, which is in the middle of a command or \
                 outside the program"
            ),
            RunErrorKind::Allocation { size: size @ ..0, .. } => {
                format!("`{command}` cannot make a buffer of negative size ({size})")
            }
            RunErrorKind::Allocation { size, available } => format!(
                "`{command}` needs a buffer of {}, but the task's memory limit leaves {}",
                Bytes(size),
                Bytes(available)
            ),
            RunErrorKind::Runaway { limit } => {
                format!(
                    "runaway loop: the task has done more work than its limit of {limit} commands"
                )
            }
        }
    }

    fn wrong_type(&self, found: &[(u8, Type)]) -> String {
        let signatures = self.opcode.signatures();
        let wanted =
            signatures.iter().map(|signature| list(signature.inputs.iter().map(Type::to_string)));
        let wanted = wanted.collect::<Vec<_>>().join(", or ");
        let held =
            list(found.iter().map(|(register, ty)| format!("register {register} holds {ty}")));
        let has_buffer =
            |types: &[Type]| types.iter().map(|&ty| ty == Type::Buffer).collect::<Vec<_>>();
        let types: Vec<_> = found.iter().map(|&(_, ty)| ty).collect();
        let only_numbers_differ = has_buffer(&types) == has_buffer(signatures[0].inputs);
        let is_conversion = matches!(self.opcode, Opcode::IntToFloat | Opcode::FloatToInt);
        let fix = if only_numbers_differ && !is_conversion {
            "; convert with `ritof` or `rftoi`"
        } else {
            ""
        };
        format!("wrong type: `{}` needs {wanted}, but {held}{fix}", self.opcode.name())
    }
}

/// Joins items as "a, b and c".
fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.collect();
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", spu_source::printable(&self.file), self.line, self.message())
    }
}

impl std::error::Error for RunError {}
