//! List scheduling for the two pipes.
//!
//! It runs on virtual registers, where only true dependences hold it back, and again on real ones to
//! fit in spills and the frame and to say what issues in each cycle.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spu_isa::checks::Check;
use spu_isa::{Class, Opcode, Pipe, timing};

use super::constant::POOL;
use super::hint::HINT_DELAY;
use super::{Block, Code, Instr, Kind, Reg};
use crate::ir::Remark;

/// Longer runs of instructions are scheduled in pieces, which keeps the time linear.
const LONGEST_REGION: usize = 320;
/// With this many of a region's values live, it stops starting work early.
const MOST_LIVE: usize = 64;
/// From a double-precision instruction to the next issue.
const DOUBLE_ISSUE: usize = timing::DOUBLE_STALL as usize + 1;
/// From one use of a channel to the first that is not retried.
const CHANNEL_REUSE: u16 = timing::CHANNEL_RETRY_WINDOW as u16 + 1;

/// What issues together: for the even pipe, and for the odd.
pub(super) type Cycle = [Option<Box<Instr>>; 2];

/// The cycles of each block, idle ones included.
pub(super) type Timetable = Vec<Vec<Cycle>>;

pub(super) fn pipe(instr: &Instr) -> usize {
    usize::from(instr.class().pipe() == Pipe::Odd)
}

/// Whether nothing can issue with it.
pub(super) fn issues_alone(instr: &Instr) -> bool {
    instr.class() == Class::Double || instr.is_asm()
}

/// Puts the instructions of each block in a better order.
pub(super) fn reorder(code: &mut Code) {
    let timetable = timetable(code, true);
    for (block, cycles) in code.blocks.iter_mut().zip(timetable) {
        for mut instr in cycles.into_iter().flatten().flatten() {
            block.instrs.append(&mut instr.marks.before);
            let after = std::mem::take(&mut instr.marks.after);
            block.instrs.push(*instr);
            block.instrs.extend(after);
        }
    }
}

/// Takes the instructions out of each block, and gives each a cycle: its own, unless `reorders`.
pub(super) fn timetable(code: &mut Code, reorders: bool) -> Timetable {
    let accesses = vec![RegisterAccess::default(); code.registers];
    let mut scheduler = Scheduler { accesses, ..Scheduler::default() };
    let schedule_block = |block: &mut Block| {
        let (instrs, mut cycles) = (std::mem::take(&mut block.instrs), Vec::new());
        let is_pipelined = block.remarks.iter().any(|it| matches!(it, Remark::Pipelined(_)));
        if is_pipelined && instrs.iter().position(Instr::ends_region) == Some(instrs.len() - 1) {
            return scheduler.schedule_pass(&instrs.iter().collect::<Vec<_>>());
        }
        let longest = if reorders { LONGEST_REGION } else { 1 };
        for region in instrs.split_inclusive(Instr::ends_region).flat_map(|run| run.chunks(longest))
        {
            // Inline assembly has no notes, so what comes before it needs another carrier.
            let statement = region.last().filter(|last| last.is_asm());
            let region = &region[..region.len() - usize::from(statement.is_some())];
            scheduler.schedule(&without_renewals(region), &mut cycles);
            if let Some(statement) = statement {
                attach_last_checks(std::mem::take(&mut scheduler.checks), &mut cycles);
                scheduler.schedule(&[statement], &mut cycles);
            }
        }
        attach_last_checks(std::mem::take(&mut scheduler.checks), &mut cycles);
        cycles
    };
    code.blocks.iter_mut().map(schedule_block).collect()
}

/// Nothing keeps accesses on their side of a local's beginning, which therefore comes as early as it
/// can, nor of its end, which comes late. So a local that ends and begins again here just lives on.
fn without_renewals(region: &[Instr]) -> Vec<&Instr> {
    let mut kept: Vec<&Instr> = Vec::with_capacity(region.len());
    for instr in region {
        let count = kept.len();
        if let (Kind::Check(Check::Begin(local)), false) = (&instr.kind, instr.volatile) {
            kept.retain(|it| it.kind != Kind::Check(Check::End(*local)));
        }
        if kept.len() == count {
            kept.push(instr);
        }
    }
    kept
}

/// Finds an instruction to carry the checks at the end of a block that falls into the next.
fn attach_last_checks(checks: Vec<Instr>, cycles: &mut Vec<Cycle>) {
    let last = cycles.iter_mut().flatten().flatten().next_back();
    if let Some(last) = last.filter(|it| !it.ends_region() && it.class() != Class::Channel) {
        last.marks.after.extend(checks);
    } else if let Some(needed) =
        checks.iter().find(|it| !matches!(it.kind, Kind::Check(Check::End(_))))
    {
        let mut carrier = Instr::new(Kind::Spu(Opcode::Lnop), None, &[], needed.line);
        carrier.marks.before = checks;
        cycles.push([None, Some(Box::new(carrier))]);
    }
}

#[derive(Clone, Default)]
struct Node {
    /// The instructions that wait for this one, and for how many cycles.
    followers: SmallVec<[(u16, u16); 4]>,
    /// The instructions whose results it reads.
    producers: SmallVec<[u16; 4]>,
    /// How many instructions it still waits for.
    waiting: u16,
    /// How many reads of its result are yet to issue.
    readers: u16,
    /// The longest chain of latencies from it to the end.
    height: u32,
    ready_at: usize,
}

/// The last write of a register in the region, and the reads since.
#[derive(Clone, Default)]
struct RegisterAccess {
    writer: Option<u16>,
    readers: SmallVec<[u16; 6]>,
}

#[derive(Default)]
struct Scheduler {
    accesses: Vec<RegisterAccess>,
    /// The checks that have issued since the last instruction. The next one carries them.
    checks: Vec<Instr>,
    /// Whether the earliest instruction goes first, and not that with the longest chain behind it.
    keeps_order: bool,
    /// The registers that are still on their way when the region starts, and the cycle of each one's arrival.
    arrivals: FxHashMap<Reg, usize>,
}

/// Each instruction with its cycle.
fn timed(cycles: &[Cycle]) -> impl Iterator<Item = (usize, &Instr)> {
    cycles
        .iter()
        .enumerate()
        .flat_map(|(at, cycle)| cycle.iter().flatten().map(move |it| (at, &**it)))
}

fn latency(instr: &Instr) -> u16 {
    if instr.kind == Kind::Undefined || instr.is_check() {
        0
    } else {
        instr.class().latency() as u16
    }
}

/// Whether it matters to the order of loads and stores.
fn is_ordered(instr: &Instr) -> bool {
    instr.class() == Class::LoadStore || instr.is_barrier() || instr.defs.contains(&Reg::STACK)
}

/// How many cycles after `first` `second` may issue, if they must stay in order.
fn separation(first: &Instr, second: &Instr) -> Option<u16> {
    let is_access = |instr: &Instr| instr.class() == Class::LoadStore;
    if first.class() == Class::Channel && second.class() == Class::Channel {
        return Some(if first.immediate == second.immediate { CHANNEL_REUSE } else { 0 });
    }
    let conflicts = match (first.place, second.place) {
        (Some(place), None) | (None, Some(place)) if place == POOL => false,
        _ if !is_access(first) || !is_access(second) || first.volatile && second.volatile => true,
        _ if !first.is_store() && !second.is_store() => false,
        (Some(a), Some(b)) => a.may_overlap(&b),
        _ => true,
    };
    conflicts.then_some(0)
}

impl Scheduler {
    /// Schedules the whole body of a pipelined loop, whose results are awaited by its own next pass. Its
    /// order has allowed for that already, so it tries keeping to that too.
    fn schedule_pass(&mut self, region: &[&Instr]) -> Vec<Cycle> {
        let mut best = (usize::MAX, Vec::new());
        for (keeps_order, is_first) in [(true, true), (true, false), (false, true), (false, false)]
        {
            self.keeps_order = keeps_order;
            if is_first {
                self.arrivals.clear();
            }
            let mut cycles = Vec::new();
            self.schedule(region, &mut cycles);
            self.arrivals.clear();
            for (at, instr) in timed(&cycles) {
                let arrival = (at + usize::from(latency(instr))).saturating_sub(cycles.len());
                self.arrivals.extend(instr.defs.iter().map(|&reg| (reg, arrival)));
            }
            let wait = |(at, instr): (usize, &Instr)| {
                let arrivals = instr.uses.iter().filter_map(|reg| self.arrivals.get(reg));
                arrivals.max().map_or(0, |arrival| arrival.saturating_sub(at))
            };
            let length = cycles.len() + timed(&cycles).map(wait).max().unwrap_or(0);
            if length < best.0 {
                best = (length, cycles);
            }
        }
        self.arrivals.clear();
        best.1
    }

    fn dependences(&mut self, region: &[&Instr]) -> Vec<Node> {
        let mut nodes = vec![Node::default(); region.len()];
        let mut ordered: Vec<u16> = Vec::new();
        for (index, instr) in (0u16..).zip(region) {
            let mut waits: SmallVec<[(u16, u16); 8]> = SmallVec::new();
            for reg in &instr.uses {
                let access = &mut self.accesses[reg.index()];
                if let Some(writer) = access.writer {
                    let delay = latency(region[usize::from(writer)]);
                    waits.push((writer, if instr.is_for_counter() { 0 } else { delay }));
                    nodes[usize::from(writer)].readers += 1;
                    nodes[usize::from(index)].producers.push(writer);
                } else if let Some(&arrival) = self.arrivals.get(reg).filter(|_| !instr.is_check())
                {
                    let node = &mut nodes[usize::from(index)];
                    node.ready_at = node.ready_at.max(arrival);
                }
                access.readers.push(index);
            }
            for reg in &instr.defs {
                let access = &mut self.accesses[reg.index()];
                waits.extend(
                    access
                        .writer
                        .replace(index)
                        .filter(|&it| it != index)
                        .map(|writer| (writer, u16::from(!region[usize::from(writer)].is_check()))),
                );
                waits.extend(
                    access.readers.drain(..).filter(|&it| it != index).map(|reader| (reader, 0)),
                );
            }
            if instr.ends_region() {
                waits.extend((0..index).map(|earlier| (earlier, 0)));
            } else if instr.follows_accesses() {
                let is_scope = |&earlier: &u16| region[usize::from(earlier)].is_check();
                let earlier = ordered.iter().copied().chain((0..index).filter(is_scope));
                waits.extend(earlier.map(|earlier| (earlier, 0)));
            } else if is_ordered(instr) {
                let apart = |&earlier: &u16| {
                    Some((earlier, separation(region[usize::from(earlier)], instr)?))
                };
                waits.extend(ordered.iter().filter_map(apart));
                ordered.push(index);
            }
            nodes[usize::from(index)].waiting = waits.len() as u16;
            for (earlier, delay) in waits {
                nodes[usize::from(earlier)].followers.push((index, delay));
            }
        }
        for reg in region.iter().flat_map(|instr| instr.defs.iter().chain(&instr.uses)) {
            self.accesses[reg.index()] = RegisterAccess::default();
        }
        measure_heights(region, &mut nodes);
        nodes
    }

    fn schedule(&mut self, region: &[&Instr], cycles: &mut Vec<Cycle>) {
        let mut nodes = self.dependences(region);
        let mut candidates: Vec<usize> =
            (0..nodes.len()).filter(|&index| nodes[index].waiting == 0).collect();
        let mut region: Vec<Option<&Instr>> = region.iter().copied().map(Some).collect();
        let (mut live, mut oldest) = (0, 0);
        while !candidates.is_empty() {
            let now = cycles.len();
            let mut cycle = Cycle::default();
            // Their results would collide.
            let last_even = cycles.last().and_then(|last| last[0].as_ref());
            let barred =
                last_even.filter(|it| it.class() == Class::FloatInteger).map(|_| Class::Single);
            for (number, slot) in cycle.iter_mut().enumerate() {
                self.issue_checks(&mut region, &mut nodes, &mut candidates, &mut live);
                oldest += region[oldest..].iter().take_while(|instr| instr.is_none()).count();
                let fits = |&(_, &index): &(usize, &usize)| {
                    let frees = || {
                        nodes[index].producers.iter().any(|&it| nodes[usize::from(it)].readers == 1)
                    };
                    nodes[index].ready_at <= now
                        && region[index].as_ref().is_some_and(|instr| {
                            pipe(instr) == number && Some(instr.class()) != barred
                        })
                        && (live < MOST_LIVE || index == oldest || frees())
                };
                let best = candidates.iter().enumerate().filter(fits);
                let height = |index: usize| if self.keeps_order { 0 } else { nodes[index].height };
                let best =
                    best.max_by_key(|&(_, &index)| (height(index), std::cmp::Reverse(index)));
                let Some((position, &index)) = best else { continue };
                candidates.swap_remove(position);
                *slot = region[index].take().cloned().map(Box::new);
                if let Some(instr) = slot {
                    instr.marks.before = std::mem::take(&mut self.checks);
                }
                live = live + usize::from(nodes[index].readers > 0)
                    - issue(&mut nodes, index, now, &mut candidates);
                if slot.as_deref().is_some_and(issues_alone) {
                    break;
                }
            }
            if candidates.is_empty() && cycle.iter().all(Option::is_none) {
                return;
            }
            let is_double = cycle[0].as_ref().is_some_and(|instr| instr.class() == Class::Double);
            cycles.push(cycle);
            cycles.resize_with(now + if is_double { DOUBLE_ISSUE } else { 1 }, Cycle::default);
        }
    }

    /// Issues every check that waits for nothing. What waits for one waits as long as it would have.
    fn issue_checks(
        &mut self,
        region: &mut [Option<&Instr>],
        nodes: &mut [Node],
        candidates: &mut Vec<usize>,
        live: &mut usize,
    ) {
        while let Some(position) =
            candidates.iter().position(|&index| region[index].is_some_and(Instr::is_check))
        {
            let index = candidates.remove(position);
            self.checks.extend(region[index].take().cloned());
            *live += usize::from(nodes[index].readers > 0);
            *live -= issue(nodes, index, nodes[index].ready_at, candidates);
        }
    }
}

/// Releases what waited for an instruction, and says how many values it was the last to read.
fn issue(nodes: &mut [Node], index: usize, now: usize, candidates: &mut Vec<usize>) -> usize {
    for (follower, delay) in std::mem::take(&mut nodes[index].followers) {
        let node = &mut nodes[usize::from(follower)];
        node.ready_at = node.ready_at.max(now + usize::from(delay));
        node.waiting -= 1;
        if node.waiting == 0 {
            candidates.push(follower.into());
        }
    }
    let mut finished = 0;
    for producer in std::mem::take(&mut nodes[index].producers) {
        nodes[usize::from(producer)].readers -= 1;
        finished += usize::from(nodes[usize::from(producer)].readers == 0);
    }
    finished
}

fn measure_heights(region: &[&Instr], nodes: &mut [Node]) {
    // The target of an indirect branch is wanted early, for its hint.
    let target =
        region.last().filter(|last| matches!(last.opcode(), Some(Opcode::Bi | Opcode::Bisl)));
    for (index, instr) in region.iter().enumerate().rev() {
        let own = match target {
            Some(branch) if instr.defs.first() == branch.uses.first() && !instr.ends_region() => {
                HINT_DELAY as u32
            }
            _ => 0,
        };
        let own = own + if instr.defs.is_empty() { 0 } else { u32::from(latency(instr)) };
        let least = u16::from(!instr.is_check());
        let through = nodes[index]
            .followers
            .iter()
            .map(|&(it, delay)| nodes[usize::from(it)].height + u32::from(delay.max(least)));
        nodes[index].height = through.fold(own, u32::max);
    }
}
