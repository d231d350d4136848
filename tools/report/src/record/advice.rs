//! One thing to change.

use serde::{Deserialize, Serialize};
use spu_sim::profile::Bound;

use super::names;

/// A change that would make the run faster. In its text, what stands between backticks is code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// The cause that it works against.
    #[serde(with = "names::bound")]
    pub cause: Bound,
    /// What costs time, and where, as a sentence.
    pub finding: String,
    /// What to do about it, as a sentence.
    pub change: String,
    /// The most elapsed cycles that this could take off the whole run.
    pub most_saved_cycles: u64,
    /// The update type that it is about.
    pub fragment: Option<String>,
    /// The file of the line that it names.
    pub file: Option<String>,
    /// That line's number.
    pub line: Option<u32>,
    /// The streams that it names.
    pub streams: Vec<String>,
    /// The `batch` that it recommends.
    pub batch: Option<u64>,
}
