//! What `workers/handoff.rs` is built on. `tests/loom.rs` builds the same file on loom's versions.

pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
