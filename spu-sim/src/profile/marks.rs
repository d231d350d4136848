//! The sums of a program's zones and counters.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_isa::image::SourceLine;

use crate::marks::{Label, Samples};
use crate::stats::Cycles;

/// An `SPU_ZONE`: the code of its block, and all that this calls. Zones of one name that lie within the
/// same zones count as one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneProfile {
    /// What the source calls it.
    pub name: String,
    /// Where it is marked.
    pub line: SourceLine,
    /// How many zones lie around it.
    pub depth: usize,
    /// Its cycles, with its waits and the zones within it.
    pub cycles: Cycles,
    /// The same without those zones.
    pub own: Cycles,
}

/// All `SPU_COUNT`s of one name, or all `SPU_PLOT`s.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CounterProfile {
    /// What the source calls it.
    pub name: String,
    /// Where the first one to run is marked.
    pub line: SourceLine,
    /// Whether it is an `SPU_PLOT`.
    pub is_plot: bool,
    /// The numbers that it was given.
    pub samples: Samples,
}

/// By the keys of their labels.
#[derive(Default)]
pub(crate) struct MarkSums {
    zones: FxHashMap<u64, (Arc<Label>, Cycles)>,
    counters: FxHashMap<u64, (Arc<Label>, Samples)>,
}

impl MarkSums {
    pub fn spend(&mut self, zone: &Arc<Label>, cycles: Cycles) {
        if let Some((_, sum)) = self.zones.get_mut(&zone.key) {
            *sum += cycles;
            return;
        }
        self.zones.insert(zone.key, (zone.clone(), cycles));
        if let Some(outer) = &zone.outer {
            self.spend(outer, Cycles::default());
        }
    }

    pub fn count(&mut self, counter: &Arc<Label>, samples: &Samples) {
        let sum = self.counters.entry(counter.key).and_modify(|(_, sum)| sum.add(samples));
        sum.or_insert_with(|| (counter.clone(), *samples));
    }

    /// Each zone is followed by those within it, the costliest first.
    pub(super) fn zones(&self) -> Vec<ZoneProfile> {
        let mut within: FxHashMap<Option<u64>, Vec<u64>> = FxHashMap::default();
        for (&key, (label, _)) in &self.zones {
            within.entry(label.outer.as_ref().map(|outer| outer.key)).or_default().push(key);
        }
        self.zones_within(None, 0, &within)
    }

    fn zones_within(
        &self,
        outer: Option<u64>,
        depth: usize,
        within: &FxHashMap<Option<u64>, Vec<u64>>,
    ) -> Vec<ZoneProfile> {
        let tree = |&key: &u64| {
            let (label, own) = &self.zones[&key];
            let mut rows = self.zones_within(Some(key), depth + 1, within);
            let cycles = rows.iter().map(|inner| inner.own).chain([*own]).sum();
            let (name, line) = (label.name.clone(), label.line.clone());
            rows.insert(0, ZoneProfile { name, line, depth, cycles, own: *own });
            rows
        };
        let mut trees: Vec<_> = within.get(&outer).into_iter().flatten().map(tree).collect();
        trees.sort_by_cached_key(|rows| (Reverse(rows[0].cycles.total()), rows[0].name.clone()));
        trees.concat()
    }

    /// In the order of their names.
    pub(super) fn counters(&self) -> Vec<CounterProfile> {
        let row = |(label, samples): &(Arc<Label>, Samples)| CounterProfile {
            name: label.name.clone(),
            line: label.line.clone(),
            is_plot: label.is_plot,
            samples: *samples,
        };
        let mut rows: Vec<_> = self.counters.values().map(row).collect();
        rows.sort_by(|a, b| (&a.name, a.is_plot).cmp(&(&b.name, b.is_plot)));
        rows
    }
}
