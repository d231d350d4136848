//! The zones and counters that a program marks.

use serde::{Deserialize, Serialize};
use spu_sim::Cycles;
use spu_sim::profile::{CounterProfile, ZoneProfile};

use super::names;

/// An `SPU_ZONE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneRecord {
    /// What the source calls it.
    pub name: String,
    /// The file that marks it.
    pub file: String,
    /// The line there.
    pub line: u32,
    /// How many zones lie around it.
    pub depth: usize,
    /// Its cycles, with its waits and the zones within it.
    pub cycles: u64,
    /// `cycles` by class.
    #[serde(with = "names::tally")]
    pub cycle_classes: Cycles,
    /// `cycles` without the zones within it.
    pub own_cycles: u64,
}

impl From<&ZoneProfile> for ZoneRecord {
    fn from(zone: &ZoneProfile) -> ZoneRecord {
        ZoneRecord {
            name: zone.name.clone(),
            file: zone.line.file.to_string(),
            line: zone.line.line,
            depth: zone.depth,
            cycles: zone.cycles.total(),
            cycle_classes: zone.cycles,
            own_cycles: zone.own.total(),
        }
    }
}

/// All `SPU_COUNT`s of one name, or all `SPU_PLOT`s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterRecord {
    /// What the source calls it.
    pub name: String,
    /// The file that marks it.
    pub file: String,
    /// The line there.
    pub line: u32,
    /// Whether it is an `SPU_PLOT`.
    pub is_plot: bool,
    /// How many numbers it was given.
    pub times: u64,
    /// Their sum.
    pub sum: f64,
    /// The least.
    pub least: f64,
    /// The greatest.
    pub most: f64,
}

impl From<&CounterProfile> for CounterRecord {
    fn from(counter: &CounterProfile) -> CounterRecord {
        CounterRecord {
            name: counter.name.clone(),
            file: counter.line.file.to_string(),
            line: counter.line.line,
            is_plot: counter.is_plot,
            times: counter.samples.times,
            sum: counter.samples.sum,
            least: counter.samples.least,
            most: counter.samples.most,
        }
    }
}
