//! Update types, instance streams and stages on simulated SPUs: the AsyncMobyUpdate system of Joe
//! Valenzuela's talk "SPU gameplay" (Insomniac Games, GDC 2009).
//!
//! Once, a game declares an [`UpdateType`] and registers it with a [`JobSystem`]. Each frame it makes
//! a [`Stage`], adds its buffers and a [`Group`] of their [`Stream`]s for each type, and runs it. A
//! [`Graph`] takes the same, and orders its groups by the data that they use.

#![forbid(unsafe_code)]

mod abi;
mod api;
mod arrays;
mod atomic_pool;
mod batches;
mod bytes;
mod collision;
mod combine;
mod commands;
mod dispatch;
mod editor;
mod effects;
mod error;
mod flags;
mod frame_check;
mod graph;
mod grid;
mod group;
mod guppys;
mod header;
mod job;
mod lists;
mod outbox;
mod outline;
mod packed;
mod pool;
mod preamble;
mod reload;
mod report;
mod residence;
mod running;
mod rust;
mod services;
mod slot;
mod snapshot;
mod stage;
mod stream;
mod system;
mod testing;
pub mod tuning;
mod update_type;
mod updater;
mod values;
mod warnings;
mod worklist;

pub use abi::{fragment_headers, with_fragment_library};
pub use api::SpuApi;
pub use arrays::AtomicInteger;
pub use atomic_pool::{AtomicPool, LentPool};
pub use collision::{Collider, Hit, SweptSphere};
#[cfg(feature = "mesh")]
pub use collision::{MeshError, Triangle, TriangleMesh};
pub use combine::{Combinable, Combine};
pub use commands::Sender;
pub use effects::{Effect, EffectName, EffectRequest, Effects, Movement};
pub use error::{Error, Result};
pub use flags::{Flags, UnknownFlag};
pub use graph::{Background, Graph, Ppu, Task, TaskError};
pub use grid::{Grid, LentGrid, LentOrder, PrefixSum, Sorter};
pub use group::Group;
pub use guppys::{Guppy, GuppyDraw, Joint, School};
pub use lists::{List, Lists};
pub use packed::{Pack, PackedArray};
pub use pool::{Handle, Pool, PoolFull, PoolKey};
pub use reload::Reload;
pub use report::StageReport;
pub use running::Running;
pub use snapshot::Snapshot;
pub use spu_sim::{Buffer, Config, Fault, FaultKind, MainMemory, OutOfMemory};
pub use stage::{Join, Portion, Stage};
pub use stream::{Lent, Stream};
pub use system::JobSystem;
pub use testing::{FragmentTest, TestRun};
pub use update_type::{Access, UpdateHandle, UpdateType};
pub use updater::{Instance, Members, Updater};
pub use worklist::{LentWorklist, Worklist, WorklistItem};
