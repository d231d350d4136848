//! Counts how often each block ran with each of its timings. A profile later multiplies that out by
//! instruction, so profiling costs one increment for a block.

use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use spu_isa::Instruction;
use spu_isa::image::Image;

use crate::stats::Cost;

/// The passages kept before all are forgotten.
const MAX_PASSAGES: usize = 1 << 16;

/// One way through a block: what each instruction from `start` on cost.
pub(crate) struct Passage {
    pub start: u32,
    pub costs: Vec<Cost>,
}

/// The passages of one [`Tally`]. It only grows, and a profile seldom reads it.
#[derive(Default)]
pub(crate) struct PassageTable(Mutex<Vec<Passage>>);

impl PassageTable {
    pub fn passages(&self) -> MutexGuard<'_, Vec<Passage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A passage, by its place in a [`PassageTable`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct PassageId(pub u32);

/// How often a passage ran.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub passage: PassageId,
    /// For library code, the user's instruction that led there.
    pub caller: Option<u32>,
    pub times: u64,
}

/// Counts, each list with the table that it is about. Nearly always there is one.
pub(crate) type Counts = Vec<(Arc<PassageTable>, Vec<Count>)>;

#[derive(Clone, Copy)]
enum Owner {
    /// It has no source lines.
    Library,
    /// Library code that follows is charged to this instruction, which is none after a return.
    User(Option<u32>),
}

struct Counter {
    count: Count,
    owner: Owner,
}

pub(super) struct Tally {
    pub image: Arc<Image>,
    counters: Vec<Counter>,
    /// The counters that are not 0.
    touched: Vec<PassageId>,
    /// What library code had counted when its caller changed.
    other_callers: FxHashMap<(PassageId, Option<u32>), u64>,
    /// What compiled code has counted.
    pub compiled: Vec<Count>,
    pub table: Arc<PassageTable>,
    /// Counts of passages that have been forgotten.
    earlier: Counts,
    pub caller: Option<u32>,
}

impl Tally {
    pub fn new(image: &Arc<Image>) -> Box<Tally> {
        let image = image.clone();
        Box::new(Tally {
            image,
            counters: Vec::new(),
            touched: Vec::new(),
            other_callers: FxHashMap::default(),
            compiled: Vec::new(),
            table: Arc::default(),
            earlier: Vec::new(),
            caller: None,
        })
    }

    /// Adds a passage that ends with the instruction `last`.
    pub fn add(&mut self, passage: Passage, last: Option<&Instruction>) -> PassageId {
        let addresses = (passage.start..).step_by(4).take(passage.costs.len());
        let last_with_line = addresses.filter(|&pc| self.image.debug.line(pc).is_some()).last();
        let returns = last.is_some_and(|last| last.opcode.is_indirect_branch() && last.ra == 0);
        let owner =
            last_with_line.map_or(Owner::Library, |pc| Owner::User((!returns).then_some(pc)));
        let id = PassageId(self.counters.len() as u32);
        self.table.passages().push(passage);
        self.counters.push(Counter { count: Count { passage: id, caller: None, times: 0 }, owner });
        id
    }

    #[inline(always)]
    pub fn count(&mut self, id: PassageId) {
        let Counter { count, owner } = &mut self.counters[id.0 as usize];
        if count.times == 0 {
            self.touched.push(id);
        }
        match *owner {
            Owner::User(caller) => self.caller = caller,
            Owner::Library if count.caller != self.caller => return self.count_for_new_caller(id),
            Owner::Library => {}
        }
        count.times += 1;
    }

    #[inline(never)]
    fn count_for_new_caller(&mut self, id: PassageId) {
        let count = &mut self.counters[id.0 as usize].count;
        if count.times > 0 {
            *self.other_callers.entry((id, count.caller)).or_default() += count.times;
        }
        count.caller = self.caller;
        count.times = 1;
    }

    /// An empty count of a passage that is entered with `caller`.
    #[cfg(feature = "jit")]
    pub fn empty_count(&self, id: PassageId, caller: Option<u32>) -> Count {
        let is_library = matches!(self.counters[id.0 as usize].owner, Owner::Library);
        Count { passage: id, caller: caller.filter(|_| is_library), times: 0 }
    }

    /// The counts since the last call, in no particular order.
    pub fn take_counts(&mut self) -> Counts {
        let mut counts =
            Vec::with_capacity(self.compiled.len() + self.touched.len() + self.other_callers.len());
        counts.append(&mut self.compiled);
        for id in self.touched.drain(..) {
            let count = &mut self.counters[id.0 as usize].count;
            counts.push(Count { times: take(&mut count.times), ..*count });
        }
        let others = self.other_callers.drain();
        counts.extend(others.map(|((passage, caller), times)| Count { passage, caller, times }));
        self.earlier.push((self.table.clone(), counts));
        take(&mut self.earlier)
    }

    pub fn is_crowded(&self) -> bool {
        self.counters.len() > MAX_PASSAGES
    }

    /// Keeps the counts, but makes every id invalid.
    pub fn forget_passages(&mut self) {
        self.earlier = self.take_counts();
        self.counters.clear();
        self.table = Arc::default();
    }
}
