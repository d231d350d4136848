//! List scheduling for the two pipes.
//!
//! It runs on virtual registers, where only true dependences hold it back, and again on real ones to
//! fit in spills and the frame and to say what issues in each cycle.

use smallvec::SmallVec;
use spu_isa::{Class, Opcode, Pipe, timing};

use super::constant::POOL;
use super::hint::HINT_DELAY;
use super::{Block, Code, Instr, Kind, Reg};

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
        block.instrs = cycles.into_iter().flatten().flatten().map(|instr| *instr).collect();
    }
}

/// Takes the instructions out of each block, and gives each a cycle: its own, unless `reorders`.
pub(super) fn timetable(code: &mut Code, reorders: bool) -> Timetable {
    let mut scheduler = Scheduler { accesses: vec![RegisterAccess::default(); code.registers] };
    let schedule_block = |block: &mut Block| {
        let (instrs, mut cycles) = (std::mem::take(&mut block.instrs), Vec::new());
        let longest = if reorders { LONGEST_REGION } else { 1 };
        for region in instrs.split_inclusive(Instr::ends_region).flat_map(|run| run.chunks(longest))
        {
            scheduler.schedule(region, &mut cycles);
        }
        cycles
    };
    code.blocks.iter_mut().map(schedule_block).collect()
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

struct Scheduler {
    accesses: Vec<RegisterAccess>,
}

fn latency(instr: &Instr) -> u16 {
    if instr.kind == Kind::Undefined { 0 } else { instr.class().latency() as u16 }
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
    fn dependences(&mut self, region: &[Instr]) -> Vec<Node> {
        let mut nodes = vec![Node::default(); region.len()];
        let mut ordered: Vec<u16> = Vec::new();
        for (index, instr) in (0u16..).zip(region) {
            let mut waits: SmallVec<[(u16, u16); 8]> = SmallVec::new();
            for reg in &instr.uses {
                let access = &mut self.accesses[reg.index()];
                if let Some(writer) = access.writer {
                    waits.push((writer, latency(&region[usize::from(writer)])));
                    nodes[usize::from(writer)].readers += 1;
                    nodes[usize::from(index)].producers.push(writer);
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
                        .map(|writer| (writer, 1)),
                );
                waits.extend(
                    access.readers.drain(..).filter(|&it| it != index).map(|reader| (reader, 0)),
                );
            }
            if instr.ends_region() {
                waits.extend((0..index).map(|earlier| (earlier, 0)));
            } else if is_ordered(instr) {
                let apart = |&earlier: &u16| {
                    Some((earlier, separation(&region[usize::from(earlier)], instr)?))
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

    fn schedule(&mut self, region: &[Instr], cycles: &mut Vec<Cycle>) {
        let mut nodes = self.dependences(region);
        let mut candidates: Vec<usize> =
            (0..nodes.len()).filter(|&index| nodes[index].waiting == 0).collect();
        let mut region: Vec<Option<&Instr>> = region.iter().map(Some).collect();
        let (mut live, mut oldest) = (0, 0);
        while !candidates.is_empty() {
            let now = cycles.len();
            let mut cycle = Cycle::default();
            // Their results would collide.
            let last_even = cycles.last().and_then(|last| last[0].as_ref());
            let barred =
                last_even.filter(|it| it.class() == Class::FloatInteger).map(|_| Class::Single);
            for (number, slot) in cycle.iter_mut().enumerate() {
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
                let best =
                    best.max_by_key(|&(_, &index)| (nodes[index].height, std::cmp::Reverse(index)));
                let Some((position, &index)) = best else { continue };
                candidates.swap_remove(position);
                *slot = region[index].take().cloned().map(Box::new);
                live = live + usize::from(nodes[index].readers > 0)
                    - issue(&mut nodes, index, now, &mut candidates);
                oldest += region[oldest..].iter().take_while(|instr| instr.is_none()).count();
                if slot.as_deref().is_some_and(issues_alone) {
                    break;
                }
            }
            let is_double = cycle[0].as_ref().is_some_and(|instr| instr.class() == Class::Double);
            cycles.push(cycle);
            cycles.resize_with(now + if is_double { DOUBLE_ISSUE } else { 1 }, Cycle::default);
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

fn measure_heights(region: &[Instr], nodes: &mut [Node]) {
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
        let through = nodes[index]
            .followers
            .iter()
            .map(|&(it, delay)| nodes[usize::from(it)].height + u32::from(delay.max(1)));
        nodes[index].height = through.fold(own, u32::max);
    }
}
