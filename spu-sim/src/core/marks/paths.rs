//! The nests of zones that a core has met, each with a number.

use rustc_hash::FxHashMap;
use spu_isa::marks::{Mark, Marks};

use crate::marks::{Label, Zone, outwards};
use crate::stats::Cost;

/// A zone within this many others counts as the one around it.
const DEEPEST: usize = 32;

/// A zone with those around it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PathId(u32);

impl PathId {
    /// No zone at all.
    pub const NONE: PathId = PathId(0);
}

struct Path {
    zone: Zone,
    mark: Mark,
    outer: PathId,
}

#[derive(Default)]
pub(super) struct Paths {
    /// Each is at its id less one.
    paths: Vec<Path>,
    ids: FxHashMap<(PathId, Mark), PathId>,
    joined: FxHashMap<(PathId, PathId), PathId>,
}

impl Paths {
    fn get(&self, id: PathId) -> Option<&Path> {
        self.paths.get(id.0.checked_sub(1)? as usize)
    }

    pub fn zone(&self, id: PathId) -> Zone {
        self.get(id)?.zone.clone()
    }

    /// A path and those around it, from the inside out.
    fn outwards(&self, id: PathId) -> impl Iterator<Item = PathId> {
        std::iter::successors(Some(id), |&id| Some(self.get(id)?.outer))
    }

    /// The path of one of the image's zones, within its function.
    pub fn of_mark(&mut self, marks: &Marks, zone: Option<u32>) -> PathId {
        let nest: Vec<u32> = std::iter::successors(zone, |&zone| marks.around(zone)).collect();
        let nest = nest.iter().rev().filter_map(|&zone| marks.list.get(zone as usize));
        nest.fold(PathId::NONE, |outer, mark| self.enter(outer, mark))
    }

    /// The path of `inner`, in a function that was called in `outer`.
    pub fn join(&mut self, outer: PathId, inner: PathId) -> PathId {
        let Some(path) = self.get(inner) else { return outer };
        if outer == PathId::NONE {
            return inner;
        }
        if let Some(&joined) = self.joined.get(&(outer, inner)) {
            return joined;
        }
        let mark = path.mark.clone();
        let around = self.join(outer, path.outer);
        let joined = self.enter(around, &mark);
        self.joined.insert((outer, inner), joined);
        joined
    }

    /// A zone that is entered again from within itself, by recursion, is the one that is open.
    fn enter(&mut self, outer: PathId, mark: &Mark) -> PathId {
        let is_open = |&id: &PathId| self.get(id).is_some_and(|path| path.mark.name == mark.name);
        if let Some(open) = self.outwards(outer).find(is_open) {
            return open;
        }
        let around = self.zone(outer);
        if outwards(&around).count() == DEEPEST {
            return outer;
        }
        *self.ids.entry((outer, mark.clone())).or_insert_with(|| {
            let zone = Some(Label::new(mark, around));
            self.paths.push(Path { zone, mark: mark.clone(), outer });
            PathId(self.paths.len() as u32)
        })
    }
}

/// Sums costs by zone, where the zones are interleaved. The sums come in the order in which their zones
/// first appear, but each zone stays in one piece with those within it, and `last` ends them.
pub(super) fn regroup(
    paths: &Paths,
    costs: Vec<(PathId, Cost)>,
    last: PathId,
) -> Vec<(PathId, Cost)> {
    let mut sums: FxHashMap<PathId, (usize, Cost)> = FxHashMap::default();
    let mut ranks: FxHashMap<PathId, usize> = FxHashMap::default();
    for (rank, (zone, cost)) in costs.into_iter().enumerate() {
        sums.entry(zone).or_insert((rank, Cost::default())).1.add(&cost);
        for around in paths.outwards(zone) {
            ranks.entry(around).or_insert(rank);
        }
    }
    ranks.extend(paths.outwards(last).map(|around| (around, usize::MAX)));
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_cached_key(|&(zone, (own_rank, _))| {
        let mut key = vec![if zone == last { usize::MAX } else { own_rank }];
        key.extend(paths.outwards(zone).map(|around| ranks[&around]));
        key.reverse();
        key
    });
    sums.into_iter().map(|(zone, (_, cost))| (zone, cost)).collect()
}
