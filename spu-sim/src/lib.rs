//! A cycle-level simulator of the Cell's SPUs, with a DMA race checker.
//!
//! A [`Simulator`] owns [`MainMemory`] and the SPUs. It runs a stand-alone program in strict
//! simulated-time order, or a batch of small tasks across host threads. Memory, cycles and
//! traces are the same on every run, with any number of threads.

mod address_map;
#[doc(hidden)]
pub mod batch;
mod config;
mod core;
#[doc(hidden)]
pub mod debug;
mod engine;
mod fault;
pub mod machine;
mod memory;
mod mfc;
mod prefetch;
pub mod profile;
mod request;
mod simulator;
mod span_index;
mod spu;
mod standalone;
mod stats;
mod stop;
mod threads;
mod timeline;
mod trace;

pub use config::{Config, ConfigError, MAX_SPUS};
#[doc(hidden)]
pub use core::schedule;
pub use engine::{Engine, EngineReport};
pub use fault::{Fault, FaultKind, Place};
pub use machine::Machine;
pub use memory::{Buffer, Loan, MainMemory, OutOfMemory};
#[doc(hidden)]
pub use memory::{Permission, Region};
pub use profile::Profile;
pub use simulator::Simulator;
pub use spu::Stream;
pub use spu_isa::image::{Image, SourceLine};
pub use standalone::{Host, Launch, ProgramRun, RunError, run_program};
pub use stats::{CycleClass, Cycles, SpuStats, Stats};
pub use stop::StopSwitch;
pub use timeline::Mailbox;
#[doc(hidden)]
pub use trace::{Event, Transfer};
