//! Update types, instance streams and stages on simulated SPUs: the AsyncMobyUpdate system of Joe
//! Valenzuela's talk "SPU gameplay" (Insomniac Games, GDC 2009).
//!
//! Once, a game declares an [`UpdateType`] and registers it with a [`JobSystem`]. Each frame it makes
//! a [`Stage`], lends it buffers, adds a [`Group`] of [`Stream`]s for each type, and runs it.

#![forbid(unsafe_code)]

mod abi;
mod commands;
mod error;
mod group;
mod header;
mod job;
mod stage;
mod stream;
mod system;
mod testing;
mod update_type;

pub use abi::{fragment_headers, with_fragment_library};
pub use commands::Sender;
pub use error::{Error, Result};
pub use group::Group;
pub use spu_sim::{Buffer, Config, Fault, FaultKind, MainMemory};
pub use stage::Stage;
pub use stream::{Lent, Stream};
pub use system::{JobSystem, Running, StageReport};
pub use testing::{FragmentTest, TestRun};
pub use update_type::{Access, UpdateHandle, UpdateType};
