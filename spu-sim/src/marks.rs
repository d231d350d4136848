//! What the zones and counters of a program have recorded, on its way from a core to the timeline.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use spu_isa::image::SourceLine;
use spu_isa::marks::{Mark, MarkKind};

use crate::stats::Cost;

/// A counter, or a zone with those that were open around it.
#[derive(Debug)]
pub(crate) struct Label {
    pub name: String,
    pub line: SourceLine,
    pub is_plot: bool,
    pub outer: Zone,
    /// Equal for labels of one kind with the same names, all the way out.
    pub key: u64,
}

/// The innermost open zone, if any.
pub(crate) type Zone = Option<Arc<Label>>;

impl Label {
    pub fn new(mark: &Mark, outer: Zone) -> Arc<Label> {
        let kind = std::mem::discriminant(&mark.kind);
        Arc::new(Label {
            name: mark.name.clone(),
            line: SourceLine { file: mark.file.as_str().into(), line: mark.line },
            is_plot: matches!(mark.kind, MarkKind::Plot(_)),
            key: FxBuildHasher.hash_one((&mark.name, kind, outer.as_ref().map(|it| it.key))),
            outer,
        })
    }
}

/// A zone and those around it, from the inside out.
pub(crate) fn outwards(zone: &Zone) -> impl Iterator<Item = &Arc<Label>> {
    std::iter::successors(zone.as_ref(), |label| label.outer.as_ref())
}

/// The numbers that a counter or a plot has been given.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// How many there were.
    pub times: u64,
    /// Their sum.
    pub sum: f64,
    /// The least.
    pub least: f64,
    /// The greatest.
    pub most: f64,
    /// The last.
    pub last: f64,
}

// None of its numbers is ever a NaN.
impl Eq for Samples {}

impl Samples {
    pub(crate) fn of(value: f64) -> Samples {
        Samples { times: 1, sum: value, least: value, most: value, last: value }
    }

    pub(crate) fn add(&mut self, later: &Samples) {
        self.times += later.times;
        self.sum = (self.sum + later.sum).clamp(f64::MIN, f64::MAX);
        self.least = self.least.min(later.least);
        self.most = self.most.max(later.most);
        self.last = later.last;
    }
}

/// One thing that has happened.
#[derive(Clone)]
pub(crate) enum Marked {
    /// Instructions have run in this zone.
    Ran(Zone, Cost),
    Counted(Arc<Label>, Samples),
}

/// What has happened during one [entry](crate::request::Entry).
pub(crate) struct MarkLog {
    /// In order. Their costs add up to the entry's.
    pub steps: Vec<Marked>,
    /// The zone of the last instruction, which is that of any wait.
    pub zone: Zone,
}
