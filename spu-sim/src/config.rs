//! What to simulate, and how.

use std::num::NonZero;
use std::{io, thread};

use crate::engine::Engine;
use crate::machine::{Machine, MachineError};
use crate::stop::StopSwitch;

/// The most SPUs that can be simulated. A Cell has eight, and a PS3 game gets six.
pub const MAX_SPUS: usize = 64;
const MAX_THREADS: usize = 1024;

/// The settings of a [`Simulator`](crate::Simulator). The default is a PS3 with the checker on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// How many SPUs there are.
    pub spus: usize,
    /// How many host threads run isolated work, the caller's included. It changes no result.
    pub threads: usize,
    /// How SPU code is run. It changes no result.
    pub engine: Engine,
    /// Whether to look for races, unfinished transfers and stack overflow.
    pub check: bool,
    /// Whether to model the pipeline and the bus. Without them results and checks are the same, the host
    /// is faster, and "cycles" are only a count that no profile or trace can be made of.
    pub timing: bool,
    /// The simulated time at which a run stops with a `cycle-limit` fault.
    pub max_cycles: Option<u64>,
    /// Whether to keep a [`Profile`](crate::Profile). It changes no result.
    pub profile: bool,
    /// The timing parameters.
    pub machine: Machine,
    /// Stops a run from outside it.
    pub stop: StopSwitch,
}

impl Default for Config {
    fn default() -> Self {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        Config {
            spus: 6,
            threads,
            engine: Engine::default(),
            check: true,
            timing: true,
            max_cycles: None,
            profile: false,
            machine: Machine::default(),
            stop: StopSwitch::default(),
        }
    }
}

impl Config {
    /// Sets [`Config::spus`](#structfield.spus).
    pub fn spus(self, spus: usize) -> Self {
        Config { spus, ..self }
    }

    /// Sets [`Config::threads`](#structfield.threads).
    pub fn threads(self, threads: usize) -> Self {
        Config { threads, ..self }
    }

    /// Sets [`Config::engine`](#structfield.engine).
    pub fn engine(self, engine: Engine) -> Self {
        Config { engine, ..self }
    }

    /// Sets [`Config::check`](#structfield.check).
    pub fn check(self, check: bool) -> Self {
        Config { check, ..self }
    }

    /// Sets [`Config::timing`](#structfield.timing).
    pub fn timing(self, timing: bool) -> Self {
        Config { timing, ..self }
    }

    /// Sets [`Config::max_cycles`](#structfield.max_cycles).
    pub fn max_cycles(self, cycles: u64) -> Self {
        Config { max_cycles: Some(cycles), ..self }
    }

    /// Sets [`Config::profile`](#structfield.profile).
    pub fn profile(self, profile: bool) -> Self {
        Config { profile, ..self }
    }

    /// Sets [`Config::machine`](#structfield.machine).
    pub fn machine(self, machine: Machine) -> Self {
        Config { machine, ..self }
    }

    /// Sets [`Config::stop`](#structfield.stop).
    pub fn stop(self, stop: StopSwitch) -> Self {
        Config { stop, ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        if !(1..=MAX_SPUS).contains(&self.spus) {
            return Err(ConfigError::Spus(self.spus));
        }
        if !(1..=MAX_THREADS).contains(&self.threads) {
            return Err(ConfigError::Threads(self.threads));
        }
        if self.profile && !self.timing {
            return Err(ConfigError::ProfileWithoutTiming);
        }
        Ok(self.machine.validate()?)
    }
}

/// Why a simulator could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// Too few or too many SPUs.
    #[error("{0} SPUs were asked for, but there must be from 1 to {MAX_SPUS}")]
    Spus(usize),
    /// Too few or too many host threads.
    #[error("{0} host threads were asked for, but there must be from 1 to {MAX_THREADS}")]
    Threads(usize),
    /// A profile is of cycles.
    #[error("`Config::profile` needs cycles, and `Config::timing` is off")]
    ProfileWithoutTiming,
    /// A timing parameter is out of range.
    #[error(transparent)]
    Machine(#[from] MachineError),
    /// The host would not give main memory its first page.
    #[error("the host has no room for main memory")]
    Memory(#[source] io::Error),
}
