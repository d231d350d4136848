//! Follows the timeline, and gives each cycle to a program and to a cause.
//!
//! It also times the run a second time, on a machine whose transfers take no time. There no job
//! delays another through the bus, so that needs no second bus: each job has a second clock, which
//! follows its requests and skips their DMA waits. When a period ends, its jobs are dispatched anew to
//! whichever SPU would have been free, and the PPU's second clock waits for those.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Profile;
use super::ledger::{Ledger, Origin};
use super::verdict::{Bound, Causes, Verdict};
use crate::core::Counts;
use crate::fault::Site;
use crate::mfc::Command;
use crate::stats::{CycleClass, Cycles, SpuStats, Stats};
use crate::work::Work;

/// A loop that polls with no more instructions than this in a round does nothing but wait.
const SPIN_INSTRUCTIONS: u64 = 24;

/// The job that an SPU has, or had last.
#[derive(Clone, Default)]
struct SpuAccount {
    ledger: usize,
    /// Its place in [`Period::work`].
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

/// What work had to wait for before it could be prepared.
#[derive(Clone, Copy, Default)]
pub(crate) struct Readiness {
    /// The PPU's declared cycles since the period began.
    ppu_cycles: u64,
    /// How much of the period's work had ended. It may depend on any of that.
    ended: usize,
}

/// A piece of work as the second clock has it.
struct FreeWork {
    spu: usize,
    readiness: Readiness,
    /// Its cycles without DMA waits.
    length: u64,
}

/// The time from the opening of a grant until none is open. For a game that is mostly one stage.
#[derive(Default)]
struct Period {
    start: u64,
    /// The PPU's declared cycles before it.
    ppu_cycles: u64,
    /// When the last of its work so far ended.
    end: u64,
    has_faulted: bool,
    causes: Causes,
    cycles: Cycles,
    /// In the order of their starts.
    work: Vec<FreeWork>,
    /// Places in `work`, in the order of their ends.
    ended: Vec<usize>,
}

impl Period {
    /// When its work would have ended without DMA waits, if dealt out anew to the SPUs that it used.
    fn free_end(&self) -> u64 {
        let used: BTreeSet<usize> = self.work.iter().map(|work| work.spu).collect();
        let mut free_at = vec![self.start; used.len()];
        let mut ends: Vec<u64> = Vec::with_capacity(self.work.len());
        // The latest end among the first n pieces that really ended.
        let mut latest = vec![self.start];
        for FreeWork { readiness, length, .. } in &self.work {
            while latest.len() <= readiness.ended {
                let last = latest.len() - 1;
                latest.push(latest[last].max(ends[self.ended[last]]));
            }
            let ready = latest[readiness.ended].max(self.start + readiness.ppu_cycles);
            let spu = free_at.iter_mut().min().expect("this work has used an SPU");
            *spu = ready.max(*spu) + length;
            ends.push(*spu);
        }
        free_at.into_iter().fold(self.start, u64::max)
    }
}

#[derive(Default)]
pub(crate) struct Collector {
    ledgers: Vec<Ledger>,
    spus: Vec<SpuAccount>,
    period: Period,
    /// Those of the periods that the PPU had to wait for.
    causes: Causes,
    critical: Cycles,
    /// By how much the PPU's second clock is behind.
    saved: u64,
    /// The PPU's cycles between a fault and its hearing of that, which the verdict leaves out.
    after_faults: u64,
    /// The SPUs' cycles without a job in periods that faulted, which it leaves out too.
    idle_in_faults: u64,
}

impl Collector {
    pub fn new(spus: usize) -> Box<Collector> {
        Box::new(Collector { spus: vec![SpuAccount::default(); spus], ..Collector::default() })
    }

    /// `ppu_cycles`, here and below, is all the work that the PPU has declared so far.
    pub fn begin_period(&mut self, start: u64, ppu_cycles: u64) {
        self.period = Period { start, ppu_cycles, end: start, ..Period::default() };
    }

    /// The readiness of work that is prepared now.
    pub fn readiness(&self, ppu_cycles: u64) -> Readiness {
        Readiness {
            ppu_cycles: ppu_cycles - self.period.ppu_cycles,
            ended: self.period.ended.len(),
        }
    }

    /// The work of one of the period's grants has stopped at `end`.
    pub fn extend_period(&mut self, end: u64, has_faulted: bool) {
        self.period.end = self.period.end.max(end);
        self.period.has_faulted |= has_faulted;
    }

    pub fn end_period(&mut self, ppu_cycles: u64) {
        let period = std::mem::take(&mut self.period);
        if period.work.is_empty() {
            return;
        }
        let Period { start, end, .. } = period;
        let mut ppu_ready = start + (ppu_cycles - period.ppu_cycles);
        if period.has_faulted {
            // The work would have gone on, so neither the PPU's lead over it nor the idling of its SPUs
            // says anything: only what the work did counts.
            self.after_faults += ppu_ready.saturating_sub(end);
            ppu_ready = start;
        }
        if end > ppu_ready {
            let idle = (end - start) * self.spus.len() as u64 - period.cycles.total();
            if period.has_faulted {
                self.idle_in_faults += idle;
            } else {
                self.causes[Bound::Imbalance] += idle;
            }
            self.causes.add(&period.causes);
            self.critical += period.cycles;
        }
        self.saved += end.max(ppu_ready).saturating_sub(period.free_end().max(ppu_ready));
    }

    /// `charged` is all that the SPU has been charged so far.
    pub fn begin_work(&mut self, spu: usize, job: &Work, readiness: Readiness, charged: Cycles) {
        let known = self.ledgers.iter().rposition(|ledger| ledger.is_for(job));
        let ledger = known.unwrap_or_else(|| {
            self.ledgers.push(Ledger::new(job));
            self.ledgers.len() - 1
        });
        let job = self.period.work.len();
        self.period.work.push(FreeWork { spu, readiness, length: 0 });
        self.spus[spu] =
            SpuAccount { ledger, job, charged_before: charged, ..SpuAccount::default() };
    }

    pub fn end_work(&mut self, spu: usize, charged: Cycles) {
        let account = &self.spus[spu];
        let ledger = &mut self.ledgers[account.ledger];
        let cycles = charged - account.charged_before;
        ledger.jobs += 1;
        ledger.cycles += cycles;
        self.period.cycles += cycles;
        self.period.work[account.job].length = cycles.total().saturating_sub(account.saved);
        self.period.ended.push(account.job);
        let causes = &mut self.period.causes;
        let cycles = cycles - account.spun;
        causes[Bound::Branches] += cycles[CycleClass::Branch];
        causes[Bound::Uploads] += cycles[CycleClass::Upload];
        causes[Bound::HostCalls] += cycles[CycleClass::HostCall];
    }

    /// Takes the counts of code that the SPU's job has run.
    pub fn add_counts(&mut self, spu: usize, counts: Counts) {
        self.ledgers[self.spus[spu].ledger].add_counts(counts);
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
        let wait = &mut self.spus[spu].wait;
        let from = first_line.start.max(since).max(wait.explained);
        wait.latency += first_line.end.min(now).saturating_sub(from);
        wait.explained = now;
        let origin = Origin { site: command.site, command: command.kind.name };
        wait.ended_by = Some((origin, command.bytes()));
    }

    /// The SPU was blocked at `site` for `cycles`.
    pub fn blocked(&mut self, spu: usize, site: Site, class: CycleClass, cycles: u64) {
        let account = &mut self.spus[spu];
        let causes = &mut self.period.causes;
        let wait = std::mem::take(&mut account.wait);
        account.poll = None;
        match class {
            CycleClass::Idle => return,
            CycleClass::Upload => account.saved += cycles,
            CycleClass::DmaWait | CycleClass::QueueFull => {
                account.saved += cycles;
                causes[Bound::DmaLatency] += wait.latency;
                causes[Bound::DmaBandwidth] += cycles - wait.latency;
                self.ledgers[account.ledger].link_wait(site, wait.ended_by, cycles);
            }
            _ => causes[Bound::Synchronisation] += cycles,
        }
        self.delayed(spu, site, class, cycles);
    }

    /// The request at `site` took `cycles` to serve.
    pub fn delayed(&mut self, spu: usize, site: Site, class: CycleClass, cycles: u64) {
        if class != CycleClass::Upload && cycles > 0 {
            self.ledgers[self.spus[spu].ledger].charge(site, class, cycles);
        }
    }

    /// The SPU has asked whether it can go on. `cause` is why it cannot, if so. A loop that spins on
    /// that is a wait to the verdict, though its lines show the instructions that ran.
    pub fn polled(&mut self, spu: usize, site: Site, cause: Option<Bound>, stats: &SpuStats) {
        let account = &mut self.spus[spu];
        let poll = cause.map(|cause| Poll { site, cause, stats: *stats });
        let Some(last) = std::mem::replace(&mut account.poll, poll) else { return };
        if last.site == site && stats.instructions - last.stats.instructions <= SPIN_INSTRUCTIONS {
            let round = stats.cycles - last.stats.cycles;
            account.spun += round;
            self.period.causes[last.cause] += round.total();
            account.saved += if last.cause == Bound::Synchronisation { 0 } else { round.total() };
        }
    }

    /// The SPU's last poll has come round again and again, with so many instructions each time.
    pub fn skipped_polls(&mut self, spu: usize, instructions: u32, stats: &SpuStats) {
        let Some(last) = &mut self.spus[spu].poll else { return };
        // That counts as one round that took all their time.
        last.stats.instructions = stats.instructions - u64::from(instructions);
        let Poll { site, cause, .. } = *last;
        self.polled(spu, site, Some(cause), stats);
    }

    /// A tag status was requested, which could be read at `ready` if no transfer held it up.
    pub fn tag_status_requested(&mut self, spu: usize, ready: u64) {
        let account = &mut self.spus[spu];
        account.free_tag_status = ready.saturating_sub(account.saved);
    }

    /// Reading the tag status took these cycles. Without a wait before it, some may have been hidden
    /// behind the instructions since the request.
    pub fn tag_status_read(&mut self, spu: usize, cycles: Range<u64>) {
        let account = &mut self.spus[spu];
        let free_end = cycles.start.saturating_sub(account.saved).max(account.free_tag_status);
        account.saved = cycles.end.saturating_sub(free_end);
    }

    pub fn profile(&self, stats: &Stats, frames: u64) -> Profile {
        let mut causes = self.causes;
        // What a busy SPU does for no other reason is computing, and what remains is the PPU's.
        causes[Bound::Compute] = self.critical.total() + causes[Bound::Imbalance] - causes.total();
        let cycles = stats.cycles - self.after_faults;
        let counted = cycles * self.spus.len() as u64 - self.idle_in_faults;
        causes[Bound::Ppu] = counted - causes.total();
        let without_dma_wait = cycles - self.saved;
        Profile {
            verdict: Verdict::new(causes, &self.critical, cycles, without_dma_wait, frames),
            programs: self.ledgers.iter().map(Ledger::profile).collect(),
            idle: stats.total().cycles[CycleClass::Idle],
        }
    }
}
