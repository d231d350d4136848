//! When each instruction of a listing would issue, by the pipeline model and without running it.
//!
//! Data decides where branches go, so this guesses: a branch is taken if it is unconditional, is
//! hinted, or closes the loop that is being timed. Calls and channel waits take no time.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spu_isa::{Class, Instruction, Opcode, Pipe};

use super::instruction_address;
use super::pipeline::{Issued, Outcome, Pipeline};
use crate::machine::PipelineTiming;
use crate::stats::{CycleClass, Cycles};

/// A loop's timing settles within a few iterations. One that never does is shown after this many.
const MAX_ITERATIONS: usize = 16;
/// No longer way round is followed.
const MAX_LOOP_INSTRUCTIONS: usize = 8192;

/// Instructions by address.
pub type Code = BTreeMap<u32, Instruction>;

/// How one instruction issues.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Its cycle, from 0 at the start of its loop or of its run of code.
    pub cycle: u64,
    /// Whether it shares that with the instruction before.
    pub paired: bool,
    /// Its issue cycle unless it is paired, and its stalls.
    pub cycles: Cycles,
    /// How many of those come after its issue: a missed branch, or double precision.
    pub cycles_after: u64,
    /// The operand that was ready last, if any was pending, and the address of its producer.
    pub operand: Option<(u8, u32)>,
    /// For a branch, the way that it was taken to go.
    pub taken: bool,
    /// For a conditional branch, what would follow its issue if it went the other way.
    pub other_way: Option<u64>,
}

/// An innermost loop in its steady state.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Its first instruction.
    pub head: u32,
    /// The branch back to that.
    pub branch: u32,
    /// One iteration.
    pub cycles: Cycles,
    /// Its instructions for the even pipe, without no-ops.
    pub even: usize,
    /// Its instructions for the odd pipe, without no-ops.
    pub odd: usize,
    /// Whether it calls anything.
    pub calls: bool,
}

/// The timing of a listing.
#[derive(Debug, Default)]
pub struct Schedule {
    /// By address.
    pub slots: BTreeMap<u32, Slot>,
    /// In the order of their heads.
    pub loops: Vec<Loop>,
}

/// Times `code` from top to bottom, and each innermost loop once it has settled.
pub fn schedule(code: &Code, timing: &PipelineTiming) -> Schedule {
    let heads: FxHashSet<u32> =
        code.iter().filter_map(|(&pc, instruction)| backward_target(instruction, pc)).collect();
    let mut schedule = Schedule::default();
    let mut in_loops = BTreeMap::new();
    let mut walker = Walker::new(timing);
    let mut next = 0;
    for (&pc, instruction) in code {
        if pc != next {
            walker = Walker::new(timing);
        }
        if let Some((found, slots)) = heads.contains(&pc).then(|| walker.settle(code, pc)).flatten()
        {
            schedule.loops.push(found);
            in_loops.extend(slots);
        }
        let slot = walker.issue(instruction, pc, walker.expects_taken(instruction, pc));
        if !is_call(instruction) && (slot.taken || ends_program(instruction)) {
            walker.leave_run(instruction);
        }
        schedule.slots.insert(pc, slot);
        next = pc + 4;
    }
    schedule.slots.extend(in_loops);
    schedule
}

#[derive(Clone)]
struct Walker<'a> {
    timing: &'a PipelineTiming,
    pipeline: Pipeline,
    /// The hint in force: its branch and, unless that is in a register, its target.
    hint: Option<(u32, Option<u32>)>,
    hint_repeated: bool,
    /// The address of the last instruction to write each register.
    producers: [u32; 128],
    /// The cycles so far in this run of code.
    elapsed: u64,
}

impl<'a> Walker<'a> {
    fn new(timing: &'a PipelineTiming) -> Self {
        let pipeline = Pipeline::new(timing);
        let producers = [0; 128];
        Walker { timing, pipeline, hint: None, hint_repeated: false, producers, elapsed: 0 }
    }

    /// Goes on with the next address, which `last` does not lead to. Within a function the hint stays,
    /// since compilers put it before the jump into a loop.
    fn leave_run(&mut self, last: &Instruction) {
        if ends_program(last) || last.opcode.is_indirect_branch() {
            *self = Walker::new(self.timing);
        } else {
            self.pipeline = self.pipeline.drained(self.timing);
            self.elapsed = 0;
        }
    }

    fn expects_taken(&self, instruction: &Instruction, pc: u32) -> bool {
        let hinted = self.hint.is_some_and(|(branch, target)| {
            branch == pc
                && target.is_none_or(|it| direct_target(instruction, pc).unwrap_or(it) == it)
        });
        instruction.opcode.is_branch() && (hinted || !is_conditional(instruction))
    }

    fn issue(&mut self, instruction: &Instruction, pc: u32, taken: bool) -> Slot {
        let other_way = is_conditional(instruction)
            .then(|| self.clone().run(instruction, pc, !taken).cycles_after.into());
        let Issued { cost, cycles_after, last_operand } = self.run(instruction, pc, taken);
        let cycles = cost.times(1);
        let cycles_after = u64::from(cycles_after);
        let operand =
            last_operand.map(|register| (register, self.producers[usize::from(register)]));
        if let Some(register) = instruction.writes() {
            self.producers[usize::from(register)] = pc;
        }
        if instruction.is_hint() {
            let branch = instruction_address(pc.wrapping_add_signed(instruction.hinted.into()));
            let hint = Some((branch, direct_target(instruction, pc)));
            self.hint_repeated = self.hint == hint;
            self.hint = hint;
        } else if instruction.opcode == Opcode::Sync {
            self.hint = None;
        }
        if is_call(instruction) {
            self.pipeline = self.pipeline.drained(self.timing);
        }
        self.elapsed += cycles.total();
        let cycle = (self.elapsed - cycles_after).saturating_sub(1);
        let paired = cycles[CycleClass::Issue] == 0;
        Slot { cycle, paired, cycles, cycles_after, operand, taken, other_way }
    }

    fn run(&mut self, instruction: &Instruction, pc: u32, taken: bool) -> Issued {
        let target = direct_target(instruction, pc);
        let hint = self.hint.filter(|&(branch, _)| branch == pc);
        // Where either is in a register, the hint is taken to be right.
        let hinted = hint.map(|(_, hinted)| target.and(hinted).or(target).unwrap_or(0));
        let outcome = Outcome::new(taken.then(|| target.unwrap_or(0)), hinted, self.hint_repeated);
        let mut issued = None;
        self.pipeline.run(self.timing, pc, &[*instruction], outcome, |it| issued = Some(it));
        issued.expect("one instruction ran")
    }

    /// Goes round the loop at `head` until it starts as it did before. There is none if the way leads
    /// elsewhere, or through another loop.
    fn settle(&self, code: &Code, head: u32) -> Option<(Loop, Vec<(u32, Slot)>)> {
        let mut walker = self.clone();
        let mut slots = walker.iterate(code, head)?;
        for _ in 1..MAX_ITERATIONS {
            let before = (walker.pipeline.clone(), walker.hint_repeated);
            slots = walker.iterate(code, head)?;
            if before == (walker.pipeline.clone(), walker.hint_repeated) {
                break;
            }
        }
        let instructions = || slots.iter().map(|(pc, _)| &code[pc]);
        let count = |pipe| {
            let classes = instructions().map(|instruction| instruction.opcode.class());
            classes
                .filter(|it| it.pipe() == pipe && !matches!(it, Class::Nop | Class::Lnop))
                .count()
        };
        let found = Loop {
            head,
            branch: slots.last()?.0,
            cycles: slots.iter().map(|(_, slot)| slot.cycles).sum(),
            even: count(Pipe::Even),
            odd: count(Pipe::Odd),
            calls: instructions().any(is_call),
        };
        Some((found, slots))
    }

    fn iterate(&mut self, code: &Code, head: u32) -> Option<Vec<(u32, Slot)>> {
        let mut slots = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pc = head;
        self.elapsed = 0;
        while seen.insert(pc) && seen.len() <= MAX_LOOP_INSTRUCTIONS {
            let instruction = code.get(&pc).filter(|it| !ends_program(it))?;
            let back = backward_target(instruction, pc);
            if back.is_some_and(|target| target != head && seen.contains(&target)) {
                return None;
            }
            let taken = back == Some(head) || self.expects_taken(instruction, pc);
            slots.push((pc, self.issue(instruction, pc, taken)));
            if back == Some(head) {
                return Some(slots);
            }
            let jumps = taken && !is_call(instruction);
            pc = if jumps { direct_target(instruction, pc)? } else { pc + 4 };
        }
        None
    }
}

/// Whether the instruction is a branch that links.
pub fn is_call(instruction: &Instruction) -> bool {
    instruction.opcode.is_branch() && instruction.opcode.writes_rt()
}

fn is_conditional(instruction: &Instruction) -> bool {
    instruction.opcode.is_branch() && instruction.opcode.reads_rt()
}

/// Whether this is a stop with an exit status, and not a call of the host.
fn ends_program(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Stop && instruction.imm & !0xFF == 0x2000
}

/// Where a branch or a hint leads, unless a register says.
fn direct_target(instruction: &Instruction, pc: u32) -> Option<u32> {
    use Opcode::*;
    let base = match instruction.opcode {
        Br | Brsl | Brz | Brnz | Brhz | Brhnz | Hbrr => pc,
        Bra | Brasl | Hbra => 0,
        _ => return None,
    };
    Some(instruction_address(base.wrapping_add_signed(instruction.imm)))
}

fn backward_target(instruction: &Instruction, pc: u32) -> Option<u32> {
    let jumps = instruction.opcode.is_branch() && !is_call(instruction);
    direct_target(instruction, pc).filter(|&target| jumps && target <= pc)
}
