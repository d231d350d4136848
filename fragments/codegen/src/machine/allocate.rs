//! Register allocation. The busiest values choose first, and those that find nothing free live on the
//! stack, passing through scratch registers.

use smallvec::SmallVec;

use super::frame::Writer;
use super::liveness::{Ranges, live_ranges};
use super::{Code, Instr, Kind, Reg};

#[derive(Clone, Copy)]
enum Location {
    Register(Reg),
    /// An offset in the frame.
    Spilled(i32),
}

/// How the code uses its registers.
struct Usage {
    /// How often each is read or written.
    weight: Vec<f32>,
    /// The registers that each is moved to or from.
    partners: Vec<SmallVec<[Reg; 2]>>,
    /// The positions of the calls.
    calls: Vec<u32>,
}

impl Usage {
    fn new(code: &Code) -> Usage {
        let partners = vec![SmallVec::new(); code.registers];
        let mut usage = Usage { weight: vec![0.0; code.registers], partners, calls: Vec::new() };
        let instrs = code
            .blocks
            .iter()
            .flat_map(|block| block.instrs.iter().map(|it| (block.frequency, it)));
        for (position, (frequency, instr)) in (0..).step_by(2).zip(instrs) {
            instr
                .defs
                .iter()
                .chain(&instr.uses)
                .for_each(|reg| usage.weight[reg.index()] += frequency);
            if instr.is_call() {
                usage.calls.push(position);
            } else if instr.kind == Kind::Move {
                usage.partners[instr.defs[0].index()].push(instr.uses[0]);
                usage.partners[instr.uses[0].index()].push(instr.defs[0]);
            }
        }
        usage
    }
}

pub(super) fn allocate(code: &mut Code, reserved: u128) {
    let (mut taken, usage) = (live_ranges(code), Usage::new(code));
    let virtual_ranges: Vec<Ranges> = taken.split_off(Reg::FIRST_VIRTUAL.index());
    let registers = (Reg::FIRST_VIRTUAL.0..)
        .map(Reg)
        .zip(&virtual_ranges)
        .filter(|(_, ranges)| ranges.len() > 0);
    let mut queue: Vec<_> = registers
        .map(|(reg, ranges)| (usage.weight[reg.index()] / ranges.extent() as f32, reg, ranges))
        .collect();
    queue.sort_by(|a, b| b.0.total_cmp(&a.0));
    // From the top down, which leaves the first arguments' registers to the values that want them.
    let unsaved = (2..Reg::SCRATCH[0].0).rev().map(Reg);
    let saved =
        (Reg::FIRST_SAVED.0..Reg::FIRST_VIRTUAL.0).map(Reg).filter(|&reg| reg != code.frame.base());
    let all: Vec<Reg> = unsaved.chain(saved).filter(|reg| !reg.is_among(reserved)).collect();
    let across_calls = &all[all.partition_point(|&reg| reg < Reg::FIRST_SAVED)..];
    let mut locations: Vec<_> =
        (0..code.registers as u32).map(|reg| Location::Register(Reg(reg))).collect();
    for (_, reg, ranges) in queue {
        let allowed = if ranges.spans_any(&usage.calls) { across_calls } else { &all };
        let wanted = usage.partners[reg.index()].iter().filter_map(|partner| {
            match locations[partner.index()] {
                Location::Register(real) if allowed.contains(&real) => Some(real),
                _ => None,
            }
        });
        let free = wanted
            .chain(allowed.iter().copied())
            .find(|real| !taken[real.index()].overlaps(ranges));
        locations[reg.index()] = match free {
            Some(real) => {
                taken[real.index()].add(ranges);
                Location::Register(real)
            }
            None => Location::Spilled(code.frame.add_quad()),
        };
    }
    code.rename(|reg| match locations[reg.index()] {
        Location::Register(real) => real,
        Location::Spilled(_) => reg,
    });
    let mut spiller = Spiller { locations, base: code.frame.base(), next_scratch: 0 };
    for block in &mut code.blocks {
        block.instrs.retain(|instr| instr.kind != Kind::Undefined);
        if block.instrs.iter_mut().flat_map(Instr::registers_mut).any(|reg| reg.is_virtual()) {
            for instr in std::mem::take(&mut block.instrs) {
                spiller.rewrite(instr, &mut block.instrs);
            }
        }
    }
    code.registers = Reg::FIRST_VIRTUAL.index();
}

struct Spiller {
    locations: Vec<Location>,
    base: Reg,
    /// They are used in turn, so that neighbouring instructions can overlap.
    next_scratch: usize,
}

impl Spiller {
    fn offset(&self, reg: Reg) -> Option<i32> {
        match self.locations[reg.index()] {
            Location::Spilled(offset) => Some(offset),
            Location::Register(_) => None,
        }
    }

    fn scratch(&mut self) -> Reg {
        self.next_scratch = (self.next_scratch + 1) % Reg::SCRATCH.len();
        Reg::SCRATCH[self.next_scratch]
    }

    fn rewrite(&mut self, mut instr: Instr, instrs: &mut Vec<Instr>) {
        let mut out = Writer { instrs, line: instr.line };
        let is_move = instr.kind == Kind::Move;
        for position in 0..instr.uses.len() {
            let reg = instr.uses[position];
            let Some(offset) = self.offset(reg) else { continue };
            if is_move && !instr.defs[0].is_virtual() {
                return out.load(instr.defs[0], self.base, offset, Some(offset));
            }
            let scratch = self.scratch();
            out.load(scratch, self.base, offset, Some(offset));
            instr.uses.iter_mut().filter(|it| **it == reg).for_each(|it| *it = scratch);
        }
        let Some(offset) = instr.defs.first().and_then(|&def| self.offset(def)) else {
            return out.instrs.push(instr);
        };
        let is_in_place = is_move
            || matches!(instr.kind, Kind::Check(_)) && !instr.uses.is_empty()
            || instr.opcode().is_some_and(|opcode| opcode.reads_rt());
        let result = if is_in_place { instr.uses[instr.uses.len() - 1] } else { self.scratch() };
        if !is_move {
            instr.defs[0] = result;
            out.instrs.push(instr);
        }
        out.store(result, self.base, offset, Some(offset));
    }
}
