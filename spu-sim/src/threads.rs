//! What the thread pool is built on. `tests/loom.rs` builds the same file on loom's versions.

pub(crate) use std::sync::{Arc, Condvar, Mutex, MutexGuard};
pub(crate) use std::thread;
