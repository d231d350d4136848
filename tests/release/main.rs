//! What a release promises: clean endings when things around it fail, help, and stable file formats.

#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod desk;
mod formats;
#[cfg(target_os = "linux")]
mod full;
mod games;
mod help;
mod hidden;
mod layers;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(target_os = "linux")]
mod signals;

use serde_json::Value;

/// How many events of a category a trace has. It must be whole.
fn events(trace: &[u8], category: &str) -> usize {
    let trace: Value = serde_json::from_slice(trace).unwrap();
    trace.as_array().unwrap().iter().filter(|event| event["cat"] == category).count()
}
