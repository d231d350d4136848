//! A cycle-level simulator of the Cell's SPUs, with a DMA race checker.
//!
//! A [`Simulator`] owns [`MainMemory`] and the SPUs, and its caller plays the PPU: it lends buffers with
//! a [`Grant`], starts [`Work`] on SPUs, and waits for [`Event`]s. Memory, cycles and traces are the
//! same on every run, with any number of host threads.
//!
//! The modules [`debug`], [`identity`], [`nested`], [`occupancy`], [`schedule`] and [`trace`] are for our own
//! crates. `spu-jobs` does not export them.

mod address_map;
mod config;
mod core;
pub mod debug;
mod driver;
mod engine;
mod event;
mod fault;
mod files;
mod grant;
pub mod graph;
mod isolated;
mod lv2;
pub mod machine;
mod marks;
mod memory;
mod mfc;
pub mod nested;
mod order;
pub mod ppu;
mod processor;
pub mod profile;
mod program;
mod request;
mod services;
mod simulator;
mod span_index;
mod spu;
mod stats;
mod stop;
mod sync;
mod timeline;
pub mod trace;
mod work;
mod workers;

pub use crate::core::{Arranged, Batch, WorkBuffer};
pub use address_map::SERVICE_WINDOW;
pub use config::{Config, ConfigError, MAX_SPUS};
pub use core::schedule;
pub use engine::{Engine, EngineReport};
pub use event::{Event, RunError, Until};
pub use fault::{Fault, FaultKind, Place};
pub use files::Files;
pub use grant::{Closed, Grant, GrantId, Ticket};
pub use lv2::KernelCall;
pub use machine::Machine;
pub use memory::{
    Buffer, Extent, Loan, MainMemory, OutOfMemory, Permission, Region, identity, occupancy,
};
pub use processor::prefetch;
pub use profile::Profile;
pub use program::{Host, Launch, ProgramRun, SentMail, run_program};
pub use services::{Call, Guard, Object, Overlay, Refusal, Services, StreamShape};
pub use simulator::Simulator;
pub use spu::TextStream;
pub use spu_isa::image::{Image, SourceLine};
pub use stats::{CycleClass, Cycles, SpuStats, Stats};
pub use stop::StopSwitch;
pub use timeline::{Mailbox, SignalRegister};
pub use work::Work;
