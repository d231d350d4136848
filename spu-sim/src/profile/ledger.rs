//! The cycles of one program in one stage by address, and their sums by cause, function and line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_isa::image::Image;

use super::marks::MarkSums;
use super::overhead::Overhead;
use super::stages::StagePart;
use super::verdict::{Bound, Causes};
use super::workload::Helpers;
use super::{
    Area, DmaWait, FunctionProfile, InstructionProfile, LineProfile, ProgramProfile, image_at,
};
use crate::core::{Counts, PassageId, PassageTable};
use crate::fault::{Place, Site};
use crate::mfc::Kind;
use crate::stats::{CycleClass, Cycles};
use crate::work::Work;

/// The counts that are kept as they came before they are multiplied out.
const MAX_COUNTS: usize = 1 << 15;

/// A transfer that ended a wait.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Origin {
    pub site: Site,
    pub opcode: u16,
}

impl Origin {
    fn command(self) -> &'static str {
        Kind::decode(self.opcode).expect("it has been issued").name
    }
}

#[derive(Clone, Copy, Default)]
struct Effort {
    instructions: u64,
    cycles: Cycles,
}

impl Effort {
    fn add(&mut self, other: &Effort) {
        self.instructions += other.instructions;
        self.cycles += other.cycles;
    }
}

#[derive(Clone, Copy, Default)]
struct Waits {
    waits: u64,
    cycles: u64,
    bytes: u64,
}

pub(super) struct Ledger {
    pub name: Arc<str>,
    image: Arc<Image>,
    resident: Option<Arc<Image>>,
    map: Vec<Area>,
    helpers: Helpers,
    /// Its stage's place among the profile's.
    pub stage: usize,
    /// In its causes, the scheduler's code has yet to be told from the program's own.
    pub part: StagePart,
    /// The same for the periods that the PPU had to wait for.
    pub critical: Causes,
    /// As the timeline has charged them.
    pub cycles: Cycles,
    /// By the address of their table, which they keep alive.
    counts: FxHashMap<usize, Sums>,
    /// How many that comes to.
    kept_counts: usize,
    work: FxHashMap<Site, Effort>,
    waits: FxHashMap<(Site, Option<Origin>), Waits>,
}

impl Ledger {
    /// `program` is the place in the profile of the program that `job` runs.
    pub fn new(job: &Work, stage: usize, program: usize) -> Ledger {
        Ledger {
            name: job.name.clone(),
            image: job.image.clone(),
            resident: job.resident_image().cloned(),
            map: job.map(),
            helpers: job.workload.helpers,
            stage,
            part: StagePart { program, ..StagePart::default() },
            critical: Causes::default(),
            cycles: Cycles::default(),
            counts: FxHashMap::default(),
            kept_counts: 0,
            work: FxHashMap::default(),
            waits: FxHashMap::default(),
        }
    }

    pub fn is_for(&self, job: &Work) -> bool {
        self.name == job.name && (Arc::ptr_eq(&self.image, &job.image) || self.image == job.image)
    }

    pub fn add_counts(&mut self, counts: Counts) {
        for (table, counts) in counts.into_iter().filter(|(_, counts)| !counts.is_empty()) {
            let sums = self.counts.entry(Arc::as_ptr(&table).addr());
            let Sums { times, .. } =
                sums.or_insert_with(|| Sums { table, times: Default::default() });
            let before = times.len();
            for count in counts {
                *times.entry((count.passage, count.caller)).or_default() += count.times;
            }
            self.kept_counts += times.len() - before;
        }
        if self.kept_counts > MAX_COUNTS {
            for (_, sums) in self.counts.drain() {
                sums.multiply_out(&mut self.work);
            }
            self.kept_counts = 0;
        }
    }

    /// Charges cycles that the instruction at `site` spent outside the pipeline.
    pub fn charge(&mut self, site: Site, class: CycleClass, cycles: u64) {
        self.work.entry(site).or_default().cycles[class] += cycles;
    }

    pub fn link_wait(&mut self, site: Site, ended_by: Option<(Origin, u32)>, cycles: u64) {
        let (origin, bytes) = ended_by.unzip();
        let sum = self.waits.entry((site, origin)).or_default();
        sum.waits += 1;
        sum.cycles += cycles;
        sum.bytes += u64::from(bytes.unwrap_or(0));
    }

    /// Adds all that it has counted to `work`.
    fn sum_into(&self, work: &mut FxHashMap<Site, Effort>) {
        for (&site, effort) in &self.work {
            work.entry(site).or_default().add(effort);
        }
        for sums in self.counts.values() {
            sums.multiply_out(work);
        }
    }

    /// Its part of its stage, and the causes of its cycles that the PPU had to wait for.
    pub fn stage_part(&self) -> (StagePart, Causes) {
        let mut work = FxHashMap::default();
        self.sum_into(&mut work);
        let overhead = self.overhead(work.keys());
        let overheads: Vec<(Bound, Cycles)> = work
            .iter()
            .filter_map(|(&site, effort)| overhead.part_of(site, effort.cycles))
            .collect();
        let sum_of = |bound| -> Cycles {
            overheads.iter().filter(|&&(cause, _)| cause == bound).map(|&(_, cycles)| cycles).sum()
        };
        let mut part = self.part.clone();
        let mut critical = self.critical;
        // Counts are not kept by period, so the critical periods get their share of each.
        let critical_share = critical.total() as f64 / part.causes.total().max(1) as f64;
        for bound in [Bound::Streaming, Bound::Dispatch] {
            let cycles = sum_of(bound);
            let missed = cycles[CycleClass::Branch];
            for (from, cycles) in [(Bound::Compute, cycles.compute()), (Bound::Branches, missed)] {
                part.causes.reassign(from, bound, cycles);
                critical.reassign(from, bound, (cycles as f64 * critical_share) as u64);
            }
            part.stream_waits += cycles.dma_wait();
        }
        let first_batches = first_batches_share(&part);
        for causes in [&mut part.causes, &mut critical] {
            let cycles = (causes[Bound::Streaming] as f64 * first_batches) as u64;
            causes.reassign(Bound::Streaming, Bound::Dispatch, cycles);
        }
        // The instances' addresses are loaded only for the sake of the streams.
        let addresses = part.uploaded.addresses as f64 / part.uploaded.total().max(1) as f64;
        for causes in [&mut part.causes, &mut critical] {
            let cycles = (causes[Bound::Uploads] as f64 * addresses) as u64;
            causes.reassign(Bound::Uploads, Bound::Streaming, cycles);
        }
        (part, critical)
    }

    /// `sites` are all that ran.
    fn overhead<'a>(&self, sites: impl Iterator<Item = &'a Site>) -> Overhead<'_> {
        Overhead::new(&self.image, self.resident.as_deref(), self.helpers, sites.copied())
    }

    /// The profile of its program, whose `ledgers` these are, itself included.
    pub fn profile(&self, ledgers: &[&Ledger], marks: &MarkSums) -> ProgramProfile {
        let mut work = FxHashMap::default();
        for ledger in ledgers {
            ledger.sum_into(&mut work);
        }
        let work: BTreeMap<Site, Effort> = work.into_iter().collect();
        let cycles: Cycles = ledgers.iter().map(|ledger| ledger.cycles).sum();
        ProgramProfile {
            name: self.name.clone(),
            image: self.image.clone(),
            resident: self.resident.clone(),
            map: self.map.clone(),
            jobs: ledgers.iter().map(|ledger| ledger.part.jobs).sum(),
            cycles,
            unplaced: cycles.saturating_sub(work.values().map(|work| work.cycles).sum()),
            functions: self.functions(&work),
            lines: self.lines(&work),
            instructions: sum_by(&work, |site| site.pc)
                .map(|(address, _, Effort { instructions, cycles })| InstructionProfile {
                    address,
                    executions: instructions,
                    cycles,
                })
                .collect(),
            dma_waits: self.dma_waits(ledgers),
            zones: marks.zones(),
            counters: marks.counters(),
        }
    }

    fn functions(&self, work: &BTreeMap<Site, Effort>) -> Vec<FunctionProfile> {
        let mut functions: Vec<_> = sum_by(work, |site| self.function_at(site.pc))
            .map(|(name, _, Effort { instructions, cycles })| FunctionProfile {
                name,
                instructions,
                cycles,
            })
            .collect();
        functions.sort_by_key(|function| Reverse(function.cycles.total()));
        functions
    }

    fn lines(&self, work: &BTreeMap<Site, Effort>) -> Vec<LineProfile> {
        let line_or_function = |site| {
            let place = self.place(site);
            place.line.ok_or(place.function)
        };
        let overhead = self.overhead(work.keys());
        let mut overheads: BTreeMap<_, Cycles> = BTreeMap::new();
        for (&site, effort) in work {
            if let Some((_, cycles)) = overhead.part_of(site, effort.cycles) {
                *overheads.entry(line_or_function(site)).or_default() += cycles;
            }
        }
        let mut lines: Vec<_> = sum_by(work, line_or_function)
            .map(|(key, first, Effort { instructions, cycles })| {
                let Place { line, function, .. } = self.place(first);
                let overhead = overheads.get(&key).copied().unwrap_or_default();
                LineProfile { line, function, instructions, cycles, overhead }
            })
            .collect();
        lines.sort_by_key(|line| Reverse(line.cycles.total()));
        lines
    }

    /// Copies of a line, inlined or unrolled, count as one place.
    fn dma_waits(&self, ledgers: &[&Ledger]) -> Vec<DmaWait> {
        let line_or_pc = |site: Site| self.image.debug.line(site.user_pc).ok_or(site.user_pc);
        let mut waits = BTreeMap::new();
        let mut sums: Vec<_> = ledgers.iter().flat_map(|ledger| &ledger.waits).collect();
        sums.sort_by_key(|&(key, _)| key);
        for (&(site, origin), sum) in sums {
            let key = (line_or_pc(site), origin.map(|it| (line_or_pc(it.site), it.command())));
            let wait = waits.entry(key).or_insert_with(|| DmaWait {
                at: self.place(site),
                issued_at: origin.map(|origin| self.place(origin.site)),
                command: origin.map(Origin::command),
                waits: 0,
                cycles: 0,
                bytes: 0,
            });
            wait.waits += sum.waits;
            wait.cycles += sum.cycles;
            wait.bytes += sum.bytes;
        }
        let mut waits: Vec<_> = waits.into_values().collect();
        waits.sort_by_key(|wait| Reverse(wait.cycles));
        waits
    }

    fn function_at(&self, address: u32) -> Option<String> {
        let image = image_at(&self.image, self.resident.as_deref(), address);
        image.debug.symbol_at(address).map(|symbol| symbol.name.clone())
    }

    fn place(&self, site: Site) -> Place {
        let line = self.image.debug.line(site.user_pc).cloned();
        Place { pc: site.pc, line, text: None, function: self.function_at(site.user_pc) }
    }
}

/// How often the passages of one table ran, for each caller.
struct Sums {
    table: Arc<PassageTable>,
    times: FxHashMap<(PassageId, Option<u32>), u64>,
}

impl Sums {
    fn multiply_out(&self, work: &mut FxHashMap<Site, Effort>) {
        let passages = self.table.passages();
        for (&(id, caller), &times) in &self.times {
            let passage = &passages[id.0 as usize];
            for (cost, pc) in passage.costs.iter().zip((passage.start..).step_by(4)) {
                let sum = work.entry(Site { pc, user_pc: caller.unwrap_or(pc) }).or_default();
                sum.instructions += u64::from(cost.instructions()) * times;
                sum.cycles += cost.times(times);
            }
        }
    }
}

/// For each key in order, its first site and its sum.
fn sum_by<K: Ord>(
    work: &BTreeMap<Site, Effort>,
    key: impl Fn(Site) -> K,
) -> impl Iterator<Item = (K, Site, Effort)> {
    let mut sums = BTreeMap::new();
    for (&site, work) in work {
        let (_, sum) = sums.entry(key(site)).or_insert((site, Effort::default()));
        sum.add(work);
    }
    sums.into_iter().map(|(key, (first, sum))| (key, first, sum))
}

/// The share of some jobs' streaming that they would have had with next to no instances.
fn first_batches_share(part: &StagePart) -> f64 {
    /// Starting and ending a batch costs about as much as streaming so many instances does,
    const LIKE_INSTANCES: u64 = 32;
    /// and no more cycles than this.
    const MOST: u64 = 1000;
    let fixed = part.jobs * LIKE_INSTANCES;
    let share = fixed as f64 / (fixed + part.instances).max(1) as f64;
    share.min((part.jobs * MOST) as f64 / part.causes[Bound::Streaming].max(1) as f64)
}
