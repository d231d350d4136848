//! Gathers what the marks record during one entry, in bounded room.

use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::paths::{PathId, Paths, regroup};
use crate::marks::{Label, MarkLog, Marked, Samples};
use crate::stats::Cost;

/// After this many steps, the rest of an entry is summed by zone and by plot.
const MOST_STEPS: usize = 256;

#[derive(Clone)]
enum Step {
    Ran(PathId, Cost),
    Plotted(u32, f64),
}

#[derive(Clone, Default)]
pub(super) struct Log {
    steps: Vec<Step>,
    costs: Sums<PathId, Cost>,
    samples: Sums<u32, Samples>,
    zone: PathId,
    pub events: u64,
}

/// Sums by key, in the order in which the keys first came.
#[derive(Clone)]
struct Sums<K, V> {
    sums: Vec<(K, V)>,
    places: FxHashMap<K, usize>,
}

impl<K, V> Default for Sums<K, V> {
    fn default() -> Self {
        Sums { sums: Vec::new(), places: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + std::hash::Hash, V> Sums<K, V> {
    fn add(&mut self, key: K, value: V, add: fn(&mut V, &V)) {
        let place = *self.places.entry(key).or_insert(self.sums.len());
        match self.sums.get_mut(place) {
            Some((_, sum)) => add(sum, &value),
            None => self.sums.push((key, value)),
        }
    }

    fn take(&mut self) -> Vec<(K, V)> {
        self.places.clear();
        take(&mut self.sums)
    }
}

impl Log {
    pub fn run(&mut self, zone: PathId, cost: &Cost) {
        self.events += u64::from(std::mem::replace(&mut self.zone, zone) != zone);
        let is_full = self.steps.len() == MOST_STEPS;
        match self.steps.last_mut() {
            _ if is_full => self.costs.add(zone, *cost, Cost::add),
            Some(Step::Ran(last, sum)) if *last == zone => sum.add(cost),
            _ => self.steps.push(Step::Ran(zone, *cost)),
        }
    }

    pub fn count(&mut self, mark: u32, value: f64, is_plot: bool) {
        self.events += 1;
        if is_plot && self.steps.len() < MOST_STEPS {
            self.steps.push(Step::Plotted(mark, value));
        } else {
            self.samples.add(mark, Samples::of(value), Samples::add);
        }
    }

    /// `counters` has each mark's label.
    #[inline(never)]
    pub fn take(&mut self, paths: &Paths, counters: &[Arc<Label>]) -> Box<MarkLog> {
        let counted =
            |mark: u32, samples| Marked::Counted(counters[mark as usize].clone(), samples);
        let ran = |(zone, cost)| Marked::Ran(paths.zone(zone), cost);
        let steps = self.steps.drain(..).map(|step| match step {
            Step::Ran(zone, cost) => ran((zone, cost)),
            Step::Plotted(mark, value) => counted(mark, Samples::of(value)),
        });
        let costs = regroup(paths, self.costs.take(), self.zone).into_iter().map(ran);
        let samples = self.samples.take().into_iter().map(|(mark, sum)| counted(mark, sum));
        let steps = steps.chain(costs).chain(samples).collect();
        Box::new(MarkLog { steps, zone: paths.zone(self.zone) })
    }
}
