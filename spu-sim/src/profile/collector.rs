//! Follows the timeline, and gives each cycle to a program and to a cause.
//!
//! It also times the run a second time, on a machine whose transfers take no time. There no job
//! delays another through the bus, so that needs no second bus: each job has a second clock, which
//! follows its requests and skips their DMA waits. When a period ends, its jobs are dispatched anew to
//! whichever SPU would have been free, and the PPU's second clock waits for those.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Profile;
use super::ledger::{Ledger, Origin};
use super::marks::MarkSums;
use super::period::{Period, Piece, Readiness};
use super::recut::{SampleJob, SampleRun};
use super::stages::{Merging, NodeProfile, PpuWork, StagePart, StageProfile};
use super::verdict::{Bound, Causes, Verdict};
use super::workload::Uploaded;
use crate::core::Counts;
use crate::fault::Site;
use crate::graph::{GraphRun, JobId, PpuTime};
use crate::machine::Machine;
use crate::memory::LINE;
use crate::mfc::Command;
use crate::stats::{CycleClass, Cycles, SpuStats, Stats};
use crate::work::Work;

/// A loop that polls with no more instructions than this in a round does nothing but wait.
const SPIN_INSTRUCTIONS: u64 = 24;
/// The most names that are kept of stages, and of the PPU's work. Any more count as [`OTHERS`].
const MAX_NAMES: usize = 256;
const OTHERS: &str = "others";

/// The job that an SPU has, or had last.
#[derive(Clone, Default)]
struct SpuAccount {
    is_running: bool,
    ledger: usize,
    /// Its place in [`Period::work`].
    job: usize,
    /// What the SPU had done when the job began.
    before: SpuStats,
    /// Its waits so far.
    causes: Causes,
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

#[derive(Default)]
pub(crate) struct Collector {
    ledgers: Vec<Ledger>,
    spus: Vec<SpuAccount>,
    period: Period,
    /// How many have begun.
    periods: u64,
    /// One for each program that the ledgers are for.
    marks: Vec<MarkSums>,
    /// Without their parts, which the ledgers have.
    stages: Vec<StageProfile>,
    ppu_work: Vec<PpuWork>,
    /// That of the frame that would gain most, and what all frames would.
    merging: Option<Merging>,
    saved_by_merging: u64,
    /// The SPUs' cycles in the periods that the PPU had to wait for: in jobs, and without one.
    critical: Cycles,
    idle: u64,
    /// The cycles in which SPUs had no job until the PPU had run a node.
    idle_for_ppu: u64,
    /// What it costs to take a job and to load its first line.
    least_upload: u64,
    /// What it costs to take a job, which an SPU may do while it runs the one before.
    dispatch: u64,
    /// What one get and then one put take at the least.
    round_trip: u64,
    /// The cycles that main memory needs for a line.
    memory_line: f64,
    /// By how much the PPU's second clock is behind.
    saved: u64,
    /// The PPU's cycles between a fault and its hearing of that, which the verdict leaves out.
    after_faults: u64,
    /// The SPUs' cycles without a job in periods that faulted, which it leaves out too.
    idle_in_faults: u64,
}

impl Collector {
    pub fn new(spus: usize, machine: &Machine) -> Box<Collector> {
        let Machine { system, dma, .. } = machine;
        Box::new(Collector {
            spus: vec![SpuAccount::default(); spus],
            least_upload: u64::from(system.dispatch + system.load_issue) + dma.get_latency as u64,
            dispatch: system.dispatch.into(),
            round_trip: if dma.instant { 0 } else { (dma.get_latency + dma.put_latency) as u64 },
            memory_line: if dma.instant {
                0.0
            } else {
                dma.memory_read_line.min(dma.memory_write_line)
            },
            ..Collector::default()
        })
    }

    /// `ppu_cycles`, here and below, is all the work that the PPU has declared so far.
    pub fn begin_period(&mut self, start: u64, ppu_cycles: u64) {
        self.periods += 1;
        self.period = Period { start, ppu_cycles, end: start, ..Period::default() };
    }

    /// A frame ends while a grant is open. Where one always is, no period would ever end, so from the
    /// second such frame on a new one begins at `now`, the SPUs' present, with the jobs that are running.
    pub fn cross_frame(&mut self, now: u64, ppu: PpuTime) {
        if !std::mem::replace(&mut self.period.has_crossed_frame, true)
            || self.period.ended.is_empty()
        {
            return;
        }
        let now = now.max(self.period.end);
        let ppu_cycles =
            ppu.worked.saturating_sub(ppu.clock.saturating_sub(now)).max(self.period.ppu_cycles);
        let mut running = Vec::new();
        for account in self.spus.iter_mut().filter(|account| account.is_running) {
            let piece = &mut self.period.work[account.job];
            let earlier_cycles = now.saturating_sub(account.before.cycles.total());
            piece.free_length = earlier_cycles - piece.earlier_cycles;
            self.period.later_cycles += earlier_cycles;
            account.job = running.len();
            let readiness = piece.readiness.at_start();
            running.push(Piece { readiness, earlier_cycles, ..piece.clone() });
        }
        self.period.end = now;
        self.end_period(ppu_cycles);
        self.begin_period(now, ppu_cycles);
        self.period.work = running;
        self.period.has_crossed_frame = true;
    }

    /// The readiness of work that is prepared now, under a grant of this name.
    pub fn readiness(&mut self, stage: &str, ppu_cycles: u64) -> Readiness {
        Readiness {
            stage: self.stage(stage),
            period: self.periods,
            ppu_cycles: ppu_cycles - self.period.ppu_cycles,
            ended: self.period.ended.len(),
        }
    }

    fn stage(&mut self, name: &str) -> usize {
        let new = |name: &str| StageProfile { name: name.into(), ..StageProfile::default() };
        place_of(&mut self.stages, name, |stage| &stage.name, new)
    }

    pub fn add_ppu_work(&mut self, name: &str, cycles: u64, is_during_stage: bool) {
        let new = |name: &str| PpuWork { name: name.into(), ..PpuWork::default() };
        let place = place_of(&mut self.ppu_work, name, |work| &work.name, new);
        let work = &mut self.ppu_work[place];
        if is_during_stage {
            work.during_stages += cycles;
        } else {
            work.between_stages += cycles;
        }
    }

    /// `programs` has, for each node, the one program that all its jobs ran, if there is one.
    pub fn add_graph(
        &mut self,
        graph: &GraphRun,
        programs: &[Option<&str>],
        critical_path: &[JobId],
    ) {
        let place = self.stage(&graph.name);
        let programs =
            programs.iter().map(|&name| Some(self.part(place, name?)?.program)).collect();
        let stage = &mut self.stages[place];
        for node in &graph.nodes {
            node_profile(stage, &node.name).is_ppu |= node.is_ppu();
        }
        for &id in critical_path {
            node_profile(stage, &graph.nodes[id.node].name).on_critical_path +=
                graph.job(id).length();
        }
        if !graph.edges.is_empty() {
            stage.has_edges = true;
            stage.sample_graph.offer(graph, programs);
        }
    }

    /// An SPU has been idle for so many `cycles`, and has waited for a node's job. That is one of
    /// `program`, or else the PPU's.
    pub fn add_gap(&mut self, graph: &GraphRun, node: usize, program: Option<&str>, cycles: u64) {
        let stage = self.stage(&graph.name);
        node_profile(&mut self.stages[stage], &graph.nodes[node].name).awaited += cycles;
        if let Some(part) = program.and_then(|program| self.part(stage, program)) {
            part.awaited += cycles;
        }
    }

    pub fn add_idle_for_ppu(&mut self, cycles: u64) {
        self.idle_for_ppu += cycles;
    }

    /// Of the latest program with this name.
    fn part(&mut self, stage: usize, program: &str) -> Option<&mut StagePart> {
        let ledger =
            self.ledgers.iter_mut().rfind(|it| it.stage == stage && *it.name == *program)?;
        Some(&mut ledger.part)
    }

    /// What one frame would gain.
    pub fn add_merging(&mut self, merging: Merging) {
        self.saved_by_merging += merging.cycles_saved;
        if self.merging.as_ref().is_none_or(|best| best.cycles_saved < merging.cycles_saved) {
            self.merging = Some(merging);
        }
    }

    /// One of the period's grants has ended. It was open for these cycles, until its work stopped.
    pub fn end_grant(&mut self, name: &str, cycles: Range<u64>, has_faulted: bool) {
        self.period.end = self.period.end.max(cycles.end);
        self.period.has_faulted |= has_faulted;
        if !cycles.is_empty() {
            let stage = self.stage(name);
            self.stages[stage].runs += 1;
            self.stages[stage].cycles += cycles.end - cycles.start;
        }
    }

    pub fn end_period(&mut self, ppu_cycles: u64) {
        let period = std::mem::take(&mut self.period);
        let Some(last_stage) = period.last_stage() else { return };
        let Period { start, end, .. } = period;
        let spus = self.spus.len() as u64;
        let mut idle = ((end - start) * spus).saturating_sub(period.busy_cycles());
        let mut ppu_ready = start + (ppu_cycles - period.ppu_cycles);
        if period.has_faulted {
            // The work would have gone on, so neither the PPU's lead over it nor the idling of its SPUs
            // says anything: only what the work did counts.
            self.after_faults += ppu_ready.saturating_sub(end);
            self.idle_in_faults += std::mem::take(&mut idle);
            ppu_ready = start;
        }
        let stage = &mut self.stages[last_stage];
        stage.idle += idle;
        if end > ppu_ready {
            stage.most_saved_by_balance += idle.div_ceil(spus).min(end - ppu_ready);
            self.idle += idle;
            self.critical += period.cycles;
            self.add_critical(&period, ppu_ready - start, idle);
        }
        self.saved += end.max(ppu_ready).saturating_sub(period.free_end().max(ppu_ready));
        if !period.has_faulted {
            self.keep_samples(&period);
        }
    }

    fn keep_samples(&mut self, period: &Period) {
        let mut by_stage: BTreeMap<usize, Vec<SampleJob>> = BTreeMap::new();
        for piece in period.work.iter().filter(|piece| piece.causes.total() > 0) {
            by_stage.entry(piece.readiness.stage).or_default().push(SampleJob {
                program: self.ledgers[piece.ledger].part.program,
                instances: piece.instances,
                causes: piece.causes,
                bytes: piece.own_bytes(),
            });
        }
        let memory_kibibyte = (self.memory_line * f64::from(1024 / LINE)) as u64;
        for (stage, jobs) in by_stage {
            let run = SampleRun {
                jobs,
                spus: self.spus.len(),
                memory_kibibyte,
                least_upload: self.least_upload,
                round_trip: self.round_trip,
            };
            let kept = &mut self.stages[stage].sample;
            if run.instances() >= kept.instances() {
                *kept = run;
            }
        }
    }

    /// Shares out among its ledgers a period that has outlasted the PPU's `ppu_cycles` in it.
    fn add_critical(&mut self, period: &Period, ppu_cycles: u64, idle: u64) {
        let spus = self.spus.len() as u64;
        let length = period.end - period.start;
        let lines = period.work.iter().map(Piece::own_bytes).sum::<u64>() / u64::from(LINE);
        let memory = (lines as f64 * self.memory_line) as u64;
        let shares = period.shares();
        let mut longest: Vec<_> = shares.iter().map(|(&place, it)| (it.longest, place)).collect();
        longest.sort_unstable();
        for (&place, share) in &shares {
            let other = longest.iter().rfind(|&&(_, other)| other != place);
            let floor = other.map_or(0, |&(cycles, _)| cycles).max(ppu_cycles);
            let ledger = &mut self.ledgers[place];
            ledger.critical += share.causes;
            let leverage = &mut ledger.part.leverage;
            leverage.on_busiest_spu += share.by_spu.values().max().unwrap_or(&0);
            leverage.on_mean_spu += share.causes.total().div_ceil(spus);
            leverage.idle += idle / spus;
            leverage.lead += length.saturating_sub(floor);
            leverage.lead_over_memory += length.saturating_sub(floor.max(memory));
        }
    }

    /// `before` is all that the SPU has done so far.
    pub fn begin_work(&mut self, spu: usize, job: &Work, readiness: Readiness, before: SpuStats) {
        let ledger = self.ledger(job, readiness.stage);
        self.ledgers[ledger].part.begin_job(&job.workload);
        self.spus[spu] = SpuAccount {
            is_running: true,
            ledger,
            job: self.period.work.len(),
            before,
            ..SpuAccount::default()
        };
        let instances = job.workload.instances;
        let readiness =
            if readiness.period == self.periods { readiness } else { readiness.at_start() };
        self.period.work.push(Piece { spu, ledger, readiness, instances, ..Piece::default() });
    }

    fn ledger(&mut self, job: &Work, stage: usize) -> usize {
        let known = self.ledgers.iter().rposition(|it| it.stage == stage && it.is_for(job));
        known.unwrap_or_else(|| {
            let elsewhere = self.ledgers.iter().find(|ledger| ledger.is_for(job));
            let program = elsewhere.map_or(self.marks.len(), |ledger| ledger.part.program);
            self.marks.resize_with(self.marks.len().max(program + 1), MarkSums::default);
            self.ledgers.push(Ledger::new(job, stage, program));
            self.ledgers.len() - 1
        })
    }

    /// The zones and counters of the SPU's program.
    pub fn marks(&mut self, spu: usize) -> &mut MarkSums {
        &mut self.marks[self.ledgers[self.spus[spu].ledger].part.program]
    }

    /// These `bytes` have been loaded for the SPU's job. During it, so many are `moved` for it and the next.
    pub fn uploading(&mut self, spu: usize, bytes: Uploaded, moved: u32) {
        let account = &self.spus[spu];
        self.ledgers[account.ledger].part.uploaded += bytes;
        self.period.work[account.job].uploaded += u64::from(moved);
    }

    /// `after` is all that the SPU has done so far.
    pub fn end_work(&mut self, spu: usize, after: &SpuStats) {
        self.spus[spu].is_running = false;
        let account = &self.spus[spu];
        let cycles = after.cycles - account.before.cycles;
        let mut causes = account.causes;
        let unspun = cycles - account.spun;
        causes[Bound::Branches] += unspun[CycleClass::Branch];
        causes[Bound::HostCalls] += unspun[CycleClass::HostCall];
        causes[Bound::Uploads] += unspun[CycleClass::Upload];
        causes.reassign(Bound::Uploads, Bound::Dispatch, self.least_upload);
        // What a busy SPU does for no other reason is computing.
        causes[Bound::Compute] = cycles.total() - causes.total();

        let piece = &mut self.period.work[account.job];
        let ledger = &mut self.ledgers[account.ledger];
        ledger.cycles += cycles;
        ledger.part.causes += causes;
        if cycles.total() > ledger.part.longest_job {
            ledger.part.longest_job = cycles.total();
            ledger.part.longest_job_instances = piece.instances;
        }
        piece.causes = causes;
        let least = if cycles[CycleClass::Upload] > 0 { self.dispatch } else { 0 };
        let free_length = cycles.total().saturating_sub(account.saved).max(least);
        piece.free_length = free_length.saturating_sub(piece.earlier_cycles);
        piece.bytes = after.bytes - account.before.bytes;
        self.period.cycles += cycles;
        self.period.ended.push(account.job);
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
        let origin = Origin { site: command.site, opcode: command.kind.opcode };
        wait.ended_by = Some((origin, command.bytes()));
    }

    /// The SPU was blocked at `site` for `cycles`.
    pub fn blocked(&mut self, spu: usize, site: Site, class: CycleClass, cycles: u64) {
        let account = &mut self.spus[spu];
        let causes = &mut account.causes;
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
            account.causes[last.cause] += round.total();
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

    pub fn profile(&self, stats: &Stats, frames: u64, critical_path: Option<u64>) -> Profile {
        let mut causes = Causes::default();
        let mut stages = self.stages.clone();
        let mut programs = vec![Vec::new(); self.marks.len()];
        for ledger in &self.ledgers {
            let (part, critical) = ledger.stage_part();
            causes += critical;
            programs[part.program].push(ledger);
            stages[ledger.stage].parts.push(part);
        }
        stages.retain(|stage| !stage.parts.is_empty());

        causes[Bound::Imbalance] = self.idle.saturating_sub(self.idle_for_ppu);
        let cycles = stats.cycles - self.after_faults;
        let counted = cycles * self.spus.len() as u64 - self.idle_in_faults;
        // What remains is the PPU's.
        causes[Bound::Ppu] = counted - causes.total();
        let without_dma_wait = cycles - self.saved;
        let total = stats.total().cycles;
        let idle = total[CycleClass::Idle];
        let spu_work = (total.total() - idle).div_ceil(self.spus.len() as u64);
        let mut verdict = Verdict::new(causes, &self.critical, cycles, without_dma_wait, frames);
        verdict.total_work = spu_work.max(stats.ppu_cycles).min(cycles);
        verdict.critical_path = critical_path.map(|path| path.min(cycles));
        Profile {
            verdict,
            programs: (programs.iter().zip(&self.marks))
                .map(|(ledgers, marks)| ledgers[0].profile(ledgers, marks))
                .collect(),
            stages,
            ppu_work: self.ppu_work.clone(),
            merging: self
                .merging
                .clone()
                .map(|it| Merging { cycles_saved: self.saved_by_merging, ..it }),
            idle,
        }
    }
}

fn node_profile<'a>(stage: &'a mut StageProfile, name: &str) -> &'a mut NodeProfile {
    let new = |name: &str| NodeProfile { name: name.into(), ..NodeProfile::default() };
    let place = place_of(&mut stage.nodes, name, |node| &node.name, new);
    &mut stage.nodes[place]
}

/// The place among `rows` of the one with this name, which is made if need be.
fn place_of<T>(
    rows: &mut Vec<T>,
    name: &str,
    name_of: fn(&T) -> &str,
    new: fn(&str) -> T,
) -> usize {
    let find = |name| rows.iter().position(|row| name_of(row) == name);
    let is_full = rows.len() >= MAX_NAMES;
    let known = find(name).or_else(|| find(OTHERS).filter(|_| is_full));
    known.unwrap_or_else(|| {
        rows.push(new(if is_full { OTHERS } else { name }));
        rows.len() - 1
    })
}
