//! The pipeline's rules beyond each instruction's [pipe and latency](crate::Class), in cycles unless
//! they say otherwise.
//!
//! The code generator schedules by these, and they are the defaults of the simulator's machine file,
//! which gives the source of each.

/// From a missed branch to the next issue.
pub const BRANCH_MISS: u32 = 18;
/// Added to a miss when the target is in the last 64 bytes of its line.
pub const BRANCH_MISS_HIGH_HALF: u32 = 1;
/// From a hinted branch that falls through to the next issue.
pub const HINTED_FALL_THROUGH: u32 = 16;
/// From a hint until its branch can use it.
pub const HINT_LATENCY: u32 = 18;
/// A branch this many instructions after its hint, or more, waits for it. A nearer one misses.
pub const HINT_STALL_FROM: u32 = 8;
/// Nothing issues for this long after a double-precision instruction.
pub const DOUBLE_STALL: u32 = 6;
/// A second use of a channel within this long is retried.
pub const CHANNEL_RETRY_WINDOW: u32 = 5;
