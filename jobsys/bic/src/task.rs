//! One run of a program: what goes in, and what comes out.

use std::collections::BTreeMap;

use crate::value::Value;

/// Making, copying or searching this many bytes is as much work as one command.
pub(crate) const BYTES_PER_COMMAND: u64 = 8;

/// The ports and limits that one run starts with. Either runner takes it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Task {
    pub(crate) ports: BTreeMap<u8, Value>,
    pub(crate) max_commands: u64,
    pub(crate) max_memory: u32,
}

impl Task {
    /// The default of [`max_commands`](Self::max_commands).
    pub const DEFAULT_MAX_COMMANDS: u64 = 300_000_000;
    /// The default of [`max_memory`](Self::max_memory).
    pub const DEFAULT_MAX_MEMORY: usize = 32 << 20;
    /// The most that [`max_memory`](Self::max_memory) can allow.
    pub const MEMORY_CEILING: usize = 1 << 30;

    /// A task with no ports set. Such a port reads as the integer 0.
    pub fn new() -> Self {
        Task {
            ports: BTreeMap::new(),
            max_commands: Self::DEFAULT_MAX_COMMANDS,
            max_memory: Self::DEFAULT_MAX_MEMORY as u32,
        }
    }

    /// Sets a port.
    pub fn port(mut self, port: u8, value: impl Into<Value>) -> Self {
        self.ports.insert(port, value.into());
        self
    }

    /// Sets when the task counts as a runaway: at its first jump backwards after this many
    /// commands, or once whole-buffer commands have gone through 8 bytes for each of them.
    /// `u64::MAX` is for a program that is meant to run for ever.
    pub fn max_commands(self, commands: u64) -> Self {
        // The SPU counts bytes, and commands downwards, in a signed 64-bit number.
        Task { max_commands: commands.min(i64::MAX as u64 / BYTES_PER_COMMAND), ..self }
    }

    /// Sets how many bytes of buffers the task may hold beyond those it was given.
    pub fn max_memory(self, bytes: usize) -> Self {
        Task { max_memory: bytes.min(Self::MEMORY_CEILING) as u32, ..self }
    }
}

impl Default for Task {
    fn default() -> Self {
        Self::new()
    }
}

/// What a task left behind when its program ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The ports that were given or written.
    pub ports: BTreeMap<u8, Value>,
    /// How many commands ran.
    pub commands: u64,
}

impl Outcome {
    /// A port that was given or written.
    pub fn port(&self, port: u8) -> Option<&Value> {
        self.ports.get(&port)
    }
}
