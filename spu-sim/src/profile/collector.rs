//! Follows the timeline, and gives each cycle to a program and to a cause.
//!
//! It also times the run a second time, on a machine whose transfers take no time. There no job
//! delays another through the bus, so that needs no second bus: each job has a second clock, which
//! follows its requests and skips their DMA waits. When a stage ends, its jobs are dispatched anew to
//! whichever SPU would have been free, and the PPU's second clock waits for those.

use std::ops::Range;
use std::sync::Arc;

use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::Image;

use super::ledger::{Ledger, Origin};
use super::verdict::{Bound, Causes, Verdict};
use super::{Area, Profile};
use crate::core::Counts;
use crate::fault::Site;
use crate::mfc::Command;
use crate::stats::{CycleClass, Cycles, SpuStats, Stats};

/// A loop that polls with no more instructions than this in a round does nothing but wait.
const SPIN_INSTRUCTIONS: u64 = 24;

/// What an SPU is about to run.
pub(crate) struct Job<'a> {
    pub name: &'a Arc<str>,
    pub image: &'a Arc<Image>,
    pub resident: Option<&'a Arc<Image>>,
    /// What its local store holds besides the images and the stack.
    pub areas: &'a [Area],
    pub stack_limit: u32,
}

impl Job<'_> {
    pub(super) fn map(&self) -> Vec<Area> {
        let resident = self.resident.map(|image| ("job manager", 0..image.end()));
        let segments = (self.image.segments.iter())
            .map(|it| (if it.writable { "data" } else { "code and constants" }, it.range()));
        let stack = ("stack", self.stack_limit..LOCAL_STORE_SIZE);
        let mut map: Vec<Area> = (resident.into_iter().chain(segments).chain([stack]))
            .map(|(name, addresses)| Area { name, addresses })
            .chain(self.areas.iter().cloned())
            .filter(|area| !area.addresses.is_empty())
            .collect();
        map.sort_by_key(|area| area.addresses.start);
        map
    }
}

/// The job that an SPU has, or had last.
#[derive(Clone, Default)]
struct Seat {
    ledger: usize,
    /// Its place in [`Stage::free_lengths`].
    job: usize,
    /// What the SPU had been charged when the job began.
    charged_before: Cycles,
    /// By how much the job's second clock is behind.
    saved: u64,
    /// When, by that clock, the tag status that was last requested can be read.
    free_tag_status: u64,
    wait: Wait,
    /// The last poll, if it was in vain.
    poll: Option<Poll>,
    /// The cycles of loops that did nothing but poll.
    spun: Cycles,
}

#[derive(Clone, Copy)]
struct Poll {
    site: Site,
    /// Why the answer was no.
    cause: Bound,
    /// What the SPU had done by then.
    stats: SpuStats,
}

/// What is known of the DMA wait that an SPU is in.
#[derive(Clone, Default)]
struct Wait {
    /// The last awaited transfer to land, and its bytes.
    ended_by: Option<(Origin, u32)>,
    /// The cycles before `explained` in which an awaited transfer's first line was on its way.
    latency: u64,
    explained: u64,
}

/// A batch of jobs, or a stand-alone program.
#[derive(Default)]
struct Stage {
    start: u64,
    causes: Causes,
    cycles: Cycles,
    /// How long each job would have taken without DMA waits, in the order of dispatch.
    free_lengths: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Collector {
    ledgers: Vec<Ledger>,
    seats: Vec<Seat>,
    stage: Stage,
    /// Those of the stages that the PPU had to wait for.
    causes: Causes,
    critical: Cycles,
    /// By how much the PPU's second clock is behind.
    saved: u64,
    /// The PPU's cycles between a fault and its hearing of that, which the verdict leaves out.
    after_faults: u64,
    /// The SPUs' cycles without a job in stages that faulted, which it leaves out too.
    idle_in_faults: u64,
}

impl Collector {
    pub fn new(spus: usize) -> Box<Collector> {
        Box::new(Collector { seats: vec![Seat::default(); spus], ..Collector::default() })
    }

    pub fn begin_stage(&mut self, start: u64) {
        self.stage = Stage { start, ..Stage::default() };
    }

    /// The SPUs stopped at `end`, and the PPU was ready for that at `ppu_ready`.
    pub fn end_stage(&mut self, ppu_ready: u64, end: u64) {
        let stage = std::mem::take(&mut self.stage);
        if stage.free_lengths.is_empty() {
            return;
        }
        if end > ppu_ready {
            let span = (end - stage.start) * self.seats.len() as u64;
            self.causes.add(&stage.causes);
            self.causes[Bound::Imbalance] += span - stage.cycles.total();
            self.critical += stage.cycles;
        }
        let mut free_at = vec![stage.start; self.seats.len()];
        for length in stage.free_lengths {
            free_at.iter_mut().min().into_iter().for_each(|first| *first += length);
        }
        let free_end = free_at.into_iter().fold(ppu_ready, u64::max);
        self.saved += end.max(ppu_ready).saturating_sub(free_end);
    }

    /// A fault stopped the SPUs at `end`. The stage would have gone on, so neither the PPU's lead over
    /// it nor the idling of its SPUs says anything: only what its jobs did counts.
    pub fn end_faulted_stage(&mut self, ppu_ready: u64, end: u64) {
        let imbalance = self.causes[Bound::Imbalance];
        self.end_stage(self.stage.start, end);
        self.idle_in_faults += self.causes[Bound::Imbalance] - imbalance;
        self.causes[Bound::Imbalance] = imbalance;
        self.after_faults += ppu_ready.saturating_sub(end);
    }

    /// `charged` is all that the SPU has been charged so far.
    pub fn begin_job(&mut self, spu: usize, job: &Job<'_>, charged: Cycles) {
        let known = self.ledgers.iter().rposition(|ledger| ledger.is_for(job));
        let ledger = known.unwrap_or_else(|| {
            self.ledgers.push(Ledger::new(job));
            self.ledgers.len() - 1
        });
        let job = self.stage.free_lengths.len();
        self.stage.free_lengths.push(0);
        self.seats[spu] = Seat { ledger, job, charged_before: charged, ..Seat::default() };
    }

    pub fn end_job(&mut self, spu: usize, charged: Cycles) {
        let seat = &self.seats[spu];
        let (ledger, cycles) = (&mut self.ledgers[seat.ledger], charged - seat.charged_before);
        ledger.jobs += 1;
        ledger.cycles += cycles;
        self.stage.cycles += cycles;
        self.stage.free_lengths[seat.job] = cycles.total().saturating_sub(seat.saved);
        let (causes, cycles) = (&mut self.stage.causes, cycles - seat.spun);
        causes[Bound::Branches] += cycles[CycleClass::Branch];
        causes[Bound::Uploads] += cycles[CycleClass::Upload];
        causes[Bound::HostCalls] += cycles[CycleClass::HostCall];
    }

    /// Takes the counts of code that the SPU's job has run.
    pub fn add_counts(&mut self, spu: usize, counts: Counts) {
        self.ledgers[self.seats[spu].ledger].add_counts(counts);
    }

    /// A transfer that the SPU has awaited `since` then lands `now`. Its first line was on its way
    /// during `first_line`.
    pub fn landed(
        &mut self,
        spu: usize,
        command: &Command,
        first_line: Range<u64>,
        since: u64,
        now: u64,
    ) {
        let wait = &mut self.seats[spu].wait;
        let from = first_line.start.max(since).max(wait.explained);
        wait.latency += first_line.end.min(now).saturating_sub(from);
        wait.explained = now;
        let origin = Origin { site: command.site, command: command.kind.name };
        wait.ended_by = Some((origin, command.bytes()));
    }

    /// The SPU was blocked at `site` for `cycles`.
    pub fn blocked(&mut self, spu: usize, site: Site, class: CycleClass, cycles: u64) {
        let (seat, causes) = (&mut self.seats[spu], &mut self.stage.causes);
        let wait = std::mem::take(&mut seat.wait);
        seat.poll = None;
        match class {
            CycleClass::Idle => return,
            CycleClass::Upload => seat.saved += cycles,
            CycleClass::DmaWait | CycleClass::QueueFull => {
                seat.saved += cycles;
                causes[Bound::DmaLatency] += wait.latency;
                causes[Bound::DmaBandwidth] += cycles - wait.latency;
                self.ledgers[seat.ledger].link_wait(site, wait.ended_by, cycles);
            }
            _ => causes[Bound::Synchronisation] += cycles,
        }
        self.delayed(spu, site, class, cycles);
    }

    /// The request at `site` took `cycles` to serve.
    pub fn delayed(&mut self, spu: usize, site: Site, class: CycleClass, cycles: u64) {
        if class != CycleClass::Upload && cycles > 0 {
            self.ledgers[self.seats[spu].ledger].charge(site, class, cycles);
        }
    }

    /// The SPU has asked whether it can go on. `cause` is why it cannot, if so. A loop that spins on
    /// that is a wait to the verdict, though its lines show the instructions that ran.
    pub fn polled(&mut self, spu: usize, site: Site, cause: Option<Bound>, stats: &SpuStats) {
        let seat = &mut self.seats[spu];
        let poll = cause.map(|cause| Poll { site, cause, stats: *stats });
        let Some(last) = std::mem::replace(&mut seat.poll, poll) else { return };
        if last.site == site && stats.instructions - last.stats.instructions <= SPIN_INSTRUCTIONS {
            let round = stats.cycles - last.stats.cycles;
            seat.spun += round;
            self.stage.causes[last.cause] += round.total();
            seat.saved += if last.cause == Bound::Synchronisation { 0 } else { round.total() };
        }
    }

    /// The SPU's last poll has come round again and again, with so many instructions each time.
    pub fn skipped_polls(&mut self, spu: usize, instructions: u32, stats: &SpuStats) {
        let Some(last) = &mut self.seats[spu].poll else { return };
        // That counts as one round that took all their time.
        last.stats.instructions = stats.instructions - u64::from(instructions);
        let Poll { site, cause, .. } = *last;
        self.polled(spu, site, Some(cause), stats);
    }

    /// A tag status was requested, which could be read at `ready` if no transfer held it up.
    pub fn tag_status_requested(&mut self, spu: usize, ready: u64) {
        let seat = &mut self.seats[spu];
        seat.free_tag_status = ready.saturating_sub(seat.saved);
    }

    /// Reading the tag status took these cycles. Without a wait before it, some may have been hidden
    /// behind the instructions since the request.
    pub fn tag_status_read(&mut self, spu: usize, cycles: Range<u64>) {
        let seat = &mut self.seats[spu];
        let free_end = cycles.start.saturating_sub(seat.saved).max(seat.free_tag_status);
        seat.saved = cycles.end.saturating_sub(free_end);
    }

    pub fn profile(&self, stats: &Stats, frames: u64) -> Profile {
        let mut causes = self.causes;
        // What a busy SPU does for no other reason is computing, and what remains is the PPU's.
        causes[Bound::Compute] = self.critical.total() + causes[Bound::Imbalance] - causes.total();
        let cycles = stats.cycles - self.after_faults;
        let counted = cycles * self.seats.len() as u64 - self.idle_in_faults;
        causes[Bound::Ppu] = counted - causes.total();
        let without_dma_wait = cycles - self.saved;
        Profile {
            verdict: Verdict::new(causes, &self.critical, cycles, without_dma_wait, frames),
            programs: self.ledgers.iter().map(Ledger::profile).collect(),
            idle: stats.total().cycles[CycleClass::Idle],
        }
    }
}
