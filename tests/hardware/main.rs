//! The simulator against results and timings from real consoles, in `../shared`.
//!
//! `cargo test --test hardware timing -- --nocapture` prints the timing table.

#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod probes;
mod rows;
mod timing;
