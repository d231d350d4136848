//! What the cores of one simulator share: the compiler, its regions, and their debts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use spu_jit::{Code, Compiler, Node, Options, Unavailable};

use super::Policy;
use super::region::Region;
use crate::engine::{EngineReport, fallback};

/// How many regions are offered for one block.
const MAX_CANDIDATES: usize = 8;
/// With regions or debts for more blocks than this, the library starts afresh.
const MAX_BLOCKS: usize = 1 << 16;

/// All go by a block's fingerprint.
#[derive(Default)]
struct Shelves {
    /// The regions that have the block, oldest first, and its address in each.
    regions: FxHashMap<u64, Vec<(Arc<Region>, u32)>>,
    debts: FxHashMap<u64, u64>,
    /// The blocks that some thread is compiling.
    pending: FxHashSet<u64>,
}

pub(crate) struct Library {
    pub(super) policy: Policy,
    compiler: Compiler,
    shelves: Mutex<Shelves>,
    /// Any thread adds to these three, and nothing depends on their order.
    regions: AtomicU64,
    instructions_compiled: AtomicU64,
    instructions_run: AtomicU64,
    failure: OnceLock<Unavailable>,
}

impl Library {
    pub fn new(eager: bool) -> Result<Arc<Library>, Unavailable> {
        Ok(Arc::new(Library {
            policy: if eager { Policy::EAGER } else { Policy::THRIFTY },
            compiler: Compiler::new()?,
            shelves: Mutex::default(),
            regions: AtomicU64::new(0),
            instructions_compiled: AtomicU64::new(0),
            instructions_run: AtomicU64::new(0),
            failure: OnceLock::new(),
        }))
    }

    pub fn report(&self) -> EngineReport {
        EngineReport {
            notice: self.failure.get().map(fallback),
            regions: self.regions.load(Relaxed),
            instructions_compiled: self.instructions_compiled.load(Relaxed),
            instructions_run: self.instructions_run.load(Relaxed),
        }
    }

    pub(super) fn note_run(&self, instructions: u64) {
        if instructions > 0 {
            self.instructions_run.fetch_add(instructions, Relaxed);
        }
    }

    /// The code, and a number that is larger for later code. After a failure it makes no more.
    pub(super) fn compile(&self, nodes: &[Node], options: Options) -> Option<(Code, u64)> {
        self.failure.get().is_none().then_some(())?;
        let instructions: usize = nodes.iter().map(|node| node.instructions.len()).sum();
        let _span = tracing::info_span!("compile", nodes = nodes.len(), instructions).entered();
        let code =
            self.compiler.compile(nodes, options).map_err(|why| self.failure.set(why)).ok()?;
        self.instructions_compiled.fetch_add(instructions as u64, Relaxed);
        Some((code, self.regions.fetch_add(1, Relaxed)))
    }

    /// Offers a region to all cores that run one of these blocks.
    pub(super) fn publish(&self, region: &Arc<Region>, blocks: impl Iterator<Item = (u64, u32)>) {
        let mut shelves = self.shelves();
        for (fingerprint, start) in blocks {
            let candidates = shelves.regions.entry(fingerprint).or_default();
            if candidates.len() == MAX_CANDIDATES {
                candidates.remove(0);
            }
            candidates.push((region.clone(), start));
        }
    }

    /// The regions that have one of these blocks, newest first, and how far each would have to move.
    pub(super) fn candidates(&self, blocks: &[(u64, u32)]) -> Vec<(Arc<Region>, u32)> {
        let shelves = self.shelves();
        let mut found = Vec::new();
        for &(fingerprint, start) in blocks {
            let offered = shelves.regions.get(&fingerprint).into_iter().flatten();
            found.extend(
                offered.map(|(region, theirs)| (region.clone(), start.wrapping_sub(*theirs))),
            );
        }
        found.sort_by_key(|(region, shift)| (!region.number, *shift));
        found.dedup_by_key(|(region, shift)| (region.number, *shift));
        found
    }

    /// Adds to what all cores owe for some blocks. If that comes to `price`, the caller alone is to `compile`
    /// them, which pays off that and whatever is run up meanwhile.
    pub(super) fn if_affordable(
        &self,
        debts: &FxHashMap<u64, u64>,
        price: u64,
        compile: impl FnOnce(),
    ) {
        let mut shelves = self.shelves();
        let mut total = 0;
        for (&fingerprint, debt) in debts {
            let owed = shelves.debts.entry(fingerprint).or_default();
            *owed += debt;
            total += *owed;
        }
        if total < price || debts.keys().any(|it| shelves.pending.contains(it)) {
            return;
        }
        shelves.pending.extend(debts.keys());
        drop(shelves);
        compile();
        let mut shelves = self.shelves();
        for fingerprint in debts.keys() {
            shelves.debts.remove(fingerprint);
            shelves.pending.remove(fingerprint);
        }
    }

    fn shelves(&self) -> MutexGuard<'_, Shelves> {
        let mut shelves = self.shelves.lock().unwrap_or_else(PoisonError::into_inner);
        if shelves.regions.len().max(shelves.debts.len()) > MAX_BLOCKS {
            *shelves = Shelves::default();
        }
        shelves
    }
}
