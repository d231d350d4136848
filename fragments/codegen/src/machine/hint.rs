//! Branch hints. There is one at a time, it must be far enough ahead, and its branch waits for it.
//!
//! A loop with nothing else to hint is hinted once, before it starts. Any other branch gets a hint as
//! far up the code that falls into it as is useful, if that saves more than it is likely to cost.

use spu_isa::{Opcode, timing};

use super::schedule::{Cycle, Timetable, issues_alone};
use super::{Code, Immediate, Instr, Kind};

/// A hinted branch issues no sooner than this many cycles after its hint.
pub const HINT_DELAY: usize = timing::HINT_LATENCY as usize;
/// A hint with fewer instructions than this before its branch comes too late.
const LEAST_DISTANCE: usize = timing::HINT_STALL_FROM as usize;
/// A hint reaches 255 instructions. A cycle prints as at most two, and a few may be added.
const REACH: usize = 120;
/// The cycles that a taken branch loses with no hint. Half of all targets are in a line's high half.
const MISS: f32 = (timing::BRANCH_MISS - 1) as f32 + timing::BRANCH_MISS_HIGH_HALF as f32 / 2.0;
/// The cycles that a hinted branch loses if it is not taken.
const WRONG_HINT: f32 = (timing::HINTED_FALL_THROUGH - 1) as f32;

/// A cycle of the function: an index into the order of blocks, and one into that block's cycles.
type Position = (usize, usize);

/// A branch that may get a hint.
struct Candidate {
    branch: Position,
    /// The cycle that the hint goes in or before.
    hint: Position,
    /// The cycles that it is expected to save in one call of the function.
    saving: f32,
}

struct Hinter<'a> {
    code: &'a Code,
    order: &'a [usize],
    timetable: &'a mut Timetable,
    /// Whether no-ops may be added to put a hint far enough ahead.
    may_pad: bool,
    marks: u32,
}

pub(super) fn add_hints(
    code: &Code,
    order: &[usize],
    timetable: &mut Timetable,
    is_for_speed: bool,
) {
    let mut hinter = Hinter { code, order, timetable, may_pad: is_for_speed, marks: 0 };
    let least_saving = if is_for_speed { 0.5 } else { 50.0 };
    let mut chosen: Vec<Candidate> = Vec::new();
    // The branches inside a loop that is hinted from outside have none of their own.
    let mut start = 0;
    while start < order.len() {
        let inner_loop = code.blocks[order[start]].inner_loop;
        let in_same_loop = |&&block: &&usize| code.blocks[block].inner_loop == inner_loop;
        let end = start + order[start..].iter().take_while(in_same_loop).count();
        let earliest = chosen.last().map_or((0, 0), |last| (last.branch.0, last.branch.1 + 1));
        let mut local = hinter.hint_each(start..end, earliest);
        local.retain(|candidate| candidate.saving >= least_saving);
        let local_saving: f32 = local.iter().map(|candidate| candidate.saving).sum();
        match inner_loop.and_then(|_| hinter.hint_loop(start..end, earliest)) {
            Some(outside) if outside.saving >= local_saving => chosen.push(outside),
            _ => chosen.append(&mut local),
        }
        start = end;
    }
    // From the end, since adding a cycle moves those after it. What is done is set aside, backwards,
    // so that a long block is not moved once for each of its calls.
    let mut done: Timetable = vec![Vec::new(); hinter.timetable.len()];
    for candidate in chosen.iter().rev() {
        let (position, cycle) = candidate.branch;
        let block = order[position];
        done[block].extend(hinter.timetable[block].drain(cycle + 1..).rev());
        hinter.insert(candidate);
    }
    for (cycles, done) in timetable.iter_mut().zip(done) {
        cycles.extend(done.into_iter().rev());
    }
}

impl Hinter<'_> {
    fn cycles(&self, block: usize) -> &[Cycle] {
        &self.timetable[self.order[block]]
    }

    fn branch_at(&self, (block, cycle): Position) -> Option<&Instr> {
        self.cycles(block)[cycle][1]
            .as_deref()
            .filter(|instr| instr.opcode().is_some_and(Opcode::is_branch))
    }

    /// How likely the branch at a position is to be taken.
    fn odds(&self, position: Position) -> f32 {
        let is_conditional =
            self.branch_at(position).and_then(Instr::opcode).is_some_and(Opcode::reads_rt);
        if is_conditional { self.code.blocks[self.order[position.0]].successors[0].1 } else { 1.0 }
    }

    /// The cycles before a position, nearest first, back through the blocks that usually fall into it.
    fn before(
        &self,
        (block, cycle): Position,
        earliest: Position,
    ) -> impl Iterator<Item = Position> {
        let falls_in = |&block: &usize| {
            let (above, here) =
                (&self.code.blocks[self.order[block.checked_sub(1)?]], self.order[block]);
            let &(to, odds) = above.successors.last().filter(|_| above.table.is_empty())?;
            (to == here && above.frequency * odds >= 0.7 * self.code.blocks[here].frequency)
                .then_some(block - 1)
        };
        let blocks = std::iter::successors(falls_in(&block), falls_in);
        let earlier = blocks
            .flat_map(|block| (0..self.cycles(block).len()).rev().map(move |cycle| (block, cycle)));
        (0..cycle)
            .rev()
            .map(move |cycle| (block, cycle))
            .chain(earlier)
            .take_while(move |&it| it >= earliest)
    }

    /// The best place for a branch's hint, if there is one, searching back from `from`; and how many cycles
    /// and instructions follow it up to there.
    fn place(
        &self,
        branch: &Instr,
        from: Position,
        earliest: Position,
    ) -> (Position, usize, usize) {
        let target =
            branch.uses.first().filter(|_| branch.opcode().is_some_and(Opcode::is_indirect_branch));
        let (mut best, mut lead, mut distance) = (from, 0, 0);
        for position in self.before(from, earliest).take(2 * HINT_DELAY) {
            let mut instrs = self.cycles(position.0)[position.1].iter().flatten();
            let blocks = |it: &Instr| {
                it.is_call()
                    || it.is_asm()
                    || matches!(it.opcode(), Some(Opcode::Stop | Opcode::Sync))
            };
            if let Some(writer) =
                instrs.clone().find(|it| target.is_some_and(|reg| it.defs.contains(reg)))
            {
                // The hint must wait for the address, or it would hold up all that follows it.
                let wait = (writer.class().latency() as usize - 1).min(lead);
                let ready = self.before(from, earliest).take(lead - wait).last().unwrap_or(from);
                return (ready, lead - wait, distance.min(lead - wait));
            }
            if instrs.any(|it| blocks(it)) {
                break;
            }
            let cycle = &self.cycles(position.0)[position.1];
            (best, lead, distance) =
                (position, lead + 1, distance + cycle.iter().flatten().count());
            if lead >= HINT_DELAY && distance >= LEAST_DISTANCE && has_room(cycle) {
                break;
            }
        }
        (best, lead, distance)
    }

    /// Considers each branch of some blocks alone.
    fn hint_each(&self, blocks: std::ops::Range<usize>, mut earliest: Position) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for branch in
            blocks.flat_map(|block| (0..self.cycles(block).len()).map(move |cycle| (block, cycle)))
        {
            let Some(instr) = self.branch_at(branch) else { continue };
            let (hint, lead, distance) = self.place(instr, branch, earliest);
            let (odds, wait) = (self.odds(branch), HINT_DELAY.saturating_sub(lead) as f32);
            let saving = odds * MISS - (1.0 - odds) * WRONG_HINT - wait - 1.0;
            if saving >= 2.0 && (self.may_pad || distance >= LEAST_DISTANCE) {
                let saving = saving * self.code.blocks[self.order[branch.0]].frequency;
                candidates.push(Candidate { branch, hint, saving });
                earliest = (branch.0, branch.1 + 1);
            }
        }
        candidates
    }

    /// Considers hinting the busiest branch back to the start of a loop from the block above it.
    fn hint_loop(&self, blocks: std::ops::Range<usize>, earliest: Position) -> Option<Candidate> {
        let (header, above) = (self.order[blocks.start], blocks.start.checked_sub(1)?);
        let ends = blocks
            .clone()
            .filter_map(|block| Some((block, self.cycles(block).len().checked_sub(1)?)));
        let branch = ends.rev().find(|&end| {
            self.branch_at(end).is_some_and(|it| it.immediate == Immediate::Block(header))
        })?;
        let cycles = (blocks.start..=branch.0).flat_map(|block| self.cycles(block));
        let length = cycles.filter(|cycle| cycle.iter().any(Option::is_some)).count();
        let mut instrs = blocks.flat_map(|block| self.cycles(block)).flatten().flatten();
        let falls_in =
            self.code.blocks[self.order[above]].successors.last().is_some_and(|it| it.0 == header);
        if !falls_in
            || length > REACH - 2 * HINT_DELAY
            || instrs.any(|it| it.is_call() || it.is_asm())
        {
            return None;
        }
        let start = (above, self.cycles(above).len());
        let (hint, ..) = self.place(self.branch_at(branch)?, start, earliest.max((above, 0)));
        let odds = self.odds(branch);
        let saving = (odds * MISS - (1.0 - odds) * WRONG_HINT)
            * self.code.blocks[self.order[branch.0]].frequency;
        (hint >= earliest).then_some(Candidate { branch, hint, saving })
    }

    fn insert(&mut self, &Candidate { branch, hint, .. }: &Candidate) {
        self.marks += 1;
        let Some(instr) = &mut self.timetable[self.order[branch.0]][branch.1][1] else { return };
        instr.mark = Some(self.marks);
        let is_indirect = instr.opcode().is_some_and(Opcode::is_indirect_branch);
        let (opcode, uses) =
            if is_indirect { (Opcode::Hbr, &instr.uses[..1]) } else { (Opcode::Hbrr, &[][..]) };
        let new = Instr {
            mark: instr.mark,
            ..Instr::spu(opcode, None, uses, instr.immediate, instr.line)
        };
        let is_once_for_loop = matches!(instr.immediate, Immediate::Block(to) if self.order[hint.0 + 1..=branch.0].contains(&to));
        if !is_once_for_loop {
            self.pad(hint, branch, &new);
        }
        let cycles = &mut self.timetable[self.order[hint.0]];
        match cycles.get_mut(hint.1).filter(|cycle| has_room(cycle)) {
            Some(cycle) => cycle[1] = Some(Box::new(new)),
            None => cycles.insert(hint.1, [None, Some(Box::new(new))]),
        }
    }

    /// Adds no-ops before a branch until it is far enough from its hint. It would wait that long anyway.
    fn pad(&mut self, hint: Position, branch: Position, like: &Instr) {
        let between = self
            .before(branch, (hint.0, hint.1 + 1))
            .map(|(block, cycle)| &self.cycles(block)[cycle]);
        let missing = LEAST_DISTANCE.saturating_sub(between.flatten().flatten().count());
        let idle = [Opcode::Nop, Opcode::Lnop]
            .map(|opcode| Some(Box::new(Instr::new(Kind::Spu(opcode), None, &[], like.line))));
        let padding = std::iter::repeat_n(idle, missing.div_ceil(2));
        self.timetable[self.order[branch.0]].splice(branch.1..branch.1, padding);
    }
}

fn has_room(cycle: &Cycle) -> bool {
    cycle[1].is_none() && !cycle[0].as_deref().is_some_and(issues_alone)
}
