//! When each instruction issues.
//!
//! The model sees only instructions and the outcome of branches, never data or the bus. So a block's
//! cost is a function of the state it starts in and how it ends, and can be cached.

use smallvec::SmallVec;
use spu_isa::{Class, Instruction, Opcode, Pipe, channel};

use super::local_store::ADDRESS_MASK;
use crate::machine::PipelineTiming;
use crate::memory::LINE;
use crate::stats::{Cost, CycleClass};

/// What timing must know of how a block's last branch went.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Outcome(u8);

impl Outcome {
    pub const BITS: u32 = 4;
    const TAKEN: u8 = 1;
    const HIGH_HALF: u8 = 2;
    const HINT_RIGHT: u8 = 4;
    const HINT_REPEATED: u8 = 8;

    /// `hinted_target` is there if the hint in force names this branch.
    #[inline(always)]
    pub fn new(target: Option<u32>, hinted_target: Option<u32>, hint_repeated: bool) -> Outcome {
        let flag = |condition: bool, flag: u8| u8::from(condition) * flag;
        Outcome(
            flag(target.is_some(), Self::TAKEN)
                | flag(target.is_some_and(in_high_half), Self::HIGH_HALF)
                | flag(target.is_some() && target == hinted_target, Self::HINT_RIGHT)
                | flag(hinted_target.is_some() && hint_repeated, Self::HINT_REPEATED),
        )
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.into()
    }

    #[cfg(feature = "jit")]
    pub fn is_taken(self) -> bool {
        self.has(Self::TAKEN)
    }

    fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }
}

fn in_high_half(address: u32) -> bool {
    address % LINE >= LINE / 2
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PendingHint {
    branch: u32,
    issued: i32,
    instructions_since: u32,
}

/// The pipeline between two instructions. Times count from the last cycle that has been charged.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Pipeline {
    /// Registers that are not yet ready, and when they will be.
    results: SmallVec<[(u8, i32); 8]>,
    /// Channels used lately, and when.
    channels: SmallVec<[(u8, i32); 4]>,
    hint: Option<PendingHint>,
    /// The last cycle issued the even half of a pair, which the odd half may join.
    pair_open: bool,
    /// The last cycle issued an FI instruction, whose result would collide with an SP one's.
    after_float_integer: bool,
    /// The last cycle used the local store's port, so no line could be fetched in it.
    port_busy: bool,
    /// Fetched lines beyond the current one.
    lines_ahead: u32,
    /// The next instruction is a branch target, so its line is at hand.
    redirected: bool,
}

impl Pipeline {
    /// Empty, as after a branch.
    pub fn new(timing: &PipelineTiming) -> Pipeline {
        Pipeline {
            results: SmallVec::new(),
            channels: SmallVec::new(),
            hint: None,
            pair_open: false,
            after_float_integer: false,
            port_busy: false,
            lines_ahead: timing.fetch_lines_ahead,
            redirected: true,
        }
    }

    /// Issues `instructions`, which start at `pc`. Only the last may be a branch. `observe` hears
    /// how each one went.
    pub fn run(
        &mut self,
        timing: &PipelineTiming,
        pc: u32,
        instructions: &[Instruction],
        outcome: Outcome,
        mut observe: impl FnMut(Issued),
    ) -> Cost {
        let mut issuer = Issuer { pipeline: self, timing, now: 0, cost: Cost::default() };
        for (instruction, pc) in instructions.iter().zip((pc..).step_by(4)) {
            observe(issuer.issue(instruction, pc, outcome));
        }
        issuer.finish()
    }

    /// This state once everything in flight has finished.
    pub fn drained(&self, timing: &PipelineTiming) -> Pipeline {
        let hint = self.hint.map(|hint| PendingHint { issued: i32::MIN / 2, ..hint });
        Pipeline { hint, redirected: false, ..Pipeline::new(timing) }
    }

    /// Jumps to an interrupt handler at `target`.
    pub fn interrupt(&mut self, timing: &PipelineTiming, target: u32) -> Cost {
        let mut issuer = Issuer { pipeline: self, timing, now: 0, cost: Cost::default() };
        issuer.refetch(in_high_half(target));
        issuer.finish()
    }
}

/// How one instruction went.
pub(super) struct Issued {
    /// The stalls before it, its issue cycle unless it paired, and the stalls that it caused.
    pub cost: Cost,
    /// How many of those cycles came after its issue.
    pub cycles_after: u32,
    /// The operand that was ready last, if any was pending.
    pub last_operand: Option<u8>,
}

struct Issuer<'a> {
    pipeline: &'a mut Pipeline,
    timing: &'a PipelineTiming,
    /// The last cycle charged.
    now: i32,
    cost: Cost,
}

impl Issuer<'_> {
    fn issue(&mut self, instruction: &Instruction, pc: u32, outcome: Outcome) -> Issued {
        let before = self.cost;
        let opcode = instruction.opcode;
        let class = instruction.opcode.class();
        self.pipeline.pair_open &= class.pipe() == Pipe::Odd;
        self.fetch(pc);
        let last_operand = self.await_operands(instruction);
        let hinted = opcode.is_branch() && self.await_hint(pc, outcome);
        let channel = channel_group(instruction);
        if let Some(channel) = channel {
            self.retry_if_recent(channel, pc);
        }

        if !self.pipeline.pair_open {
            self.pass(1, CycleClass::Issue);
        }
        self.cost.count_instruction();
        let now = self.now;
        let pipeline = &mut *self.pipeline;
        pipeline.pair_open = class.pipe() == Pipe::Even && pc.is_multiple_of(8);
        pipeline.after_float_integer |= class == Class::FloatInteger;
        pipeline.port_busy |=
            matches!(class, Class::LoadStore | Class::Hint) && !instruction.is_prefetch();
        pipeline.channels.extend(channel.map(|channel| (channel, now)));
        if takes_long(instruction) {
            self.drain();
        }
        if let Some(register) = instruction.writes() {
            self.pipeline.results.retain(|&mut (other, ready)| other != register && ready > now);
            self.pipeline.results.push((register, now + class.latency() as i32));
        }

        match opcode {
            Opcode::Sync => {
                self.pipeline.hint = None;
                self.refetch(in_high_half(pc + 4));
            }
            _ if opcode.is_branch() => self.resolve(hinted, outcome),
            _ if class == Class::Double => {
                self.pipeline.pair_open = false;
                self.pass(self.timing.double_stall as i32, CycleClass::Double);
            }
            _ if instruction.is_hint() => {
                let branch = pc.wrapping_add_signed(instruction.hinted.into()) & ADDRESS_MASK;
                self.pipeline.hint =
                    Some(PendingHint { branch, issued: now, instructions_since: 0 });
            }
            _ => {}
        }
        let cycles_after = (self.now - now) as u32;
        Issued { cost: self.cost.since(&before), cycles_after, last_operand }
    }

    /// Charges `cycles` more. Each cycle that ends with the port unused fetches a line.
    fn pass(&mut self, cycles: i32, class: CycleClass) {
        if cycles > 0 {
            let pipeline = &mut *self.pipeline;
            let fetched = cycles as u32 - u32::from(pipeline.port_busy);
            pipeline.lines_ahead =
                (pipeline.lines_ahead + fetched).min(self.timing.fetch_lines_ahead);
            pipeline.pair_open = false;
            pipeline.after_float_integer = false;
            pipeline.port_busy = false;
            self.now += cycles;
            self.cost.charge(class, cycles as u32);
        }
    }

    /// Keeps the next instruction from issuing before `cycle`.
    fn hold_until(&mut self, cycle: i32, class: CycleClass) {
        self.pipeline.pair_open &= cycle <= self.now;
        self.pass(cycle - self.now - 1, class);
    }

    fn fetch(&mut self, pc: u32) {
        if std::mem::take(&mut self.pipeline.redirected) || !pc.is_multiple_of(LINE) {
            return;
        }
        if self.pipeline.lines_ahead == 0 {
            self.pass(self.timing.fetch_runout as i32, CycleClass::Fetch);
            self.pipeline.lines_ahead = self.timing.fetch_lines_ahead;
            self.pipeline.port_busy = true;
        }
        self.pipeline.lines_ahead -= 1;
    }

    /// Gives the operand that was ready last, if any was pending.
    fn await_operands(&mut self, instruction: &Instruction) -> Option<u8> {
        let awaited =
            |&&(pending, _): &&(u8, i32)| instruction.reads().any(|register| register == pending);
        let last = self.pipeline.results.iter().filter(awaited).max_by_key(|&&(_, ready)| ready);
        let last = last.copied().filter(|&(_, ready)| ready > self.now);
        if let Some((_, ready)) = last {
            self.hold_until(ready, CycleClass::Dependency);
        }
        if self.pipeline.after_float_integer && instruction.opcode.class() == Class::Single {
            self.pass(1, CycleClass::Dependency);
        }
        if let Some(hint) = &mut self.pipeline.hint {
            hint.instructions_since += 1;
        }
        last.map(|(register, _)| register)
    }

    /// Stalls for the hint if the branch at `pc` must, and says whether the hint is in time.
    fn await_hint(&mut self, pc: u32, outcome: Outcome) -> bool {
        let Some(hint) = self.pipeline.hint.filter(|hint| hint.branch == pc) else { return false };
        let ready = hint.issued + self.timing.hint_latency as i32;
        if hint.instructions_since < self.timing.hint_stall_from {
            return ready <= self.now + 1 || outcome.has(Outcome::HINT_REPEATED);
        }
        if hint.instructions_since < self.timing.hint_stall_until {
            self.hold_until(ready, CycleClass::Branch);
        }
        true
    }

    fn retry_if_recent(&mut self, channel: u8, pc: u32) {
        let attempt = self.now + i32::from(!self.pipeline.pair_open);
        let window = self.timing.channel_retry_window as i32;
        if self
            .pipeline
            .channels
            .iter()
            .any(|&(used, at)| used == channel && attempt - at <= window)
        {
            self.hold_until(attempt + self.miss_penalty(in_high_half(pc)), CycleClass::Channel);
        }
    }

    fn resolve(&mut self, hinted: bool, outcome: Outcome) {
        match (outcome.has(Outcome::TAKEN), hinted) {
            (true, true) if outcome.has(Outcome::HINT_RIGHT) => self.redirect(),
            (true, _) => self.refetch(outcome.has(Outcome::HIGH_HALF)),
            (false, true) => {
                self.pass(self.timing.hinted_fall_through as i32 - 1, CycleClass::Branch);
                self.redirect();
            }
            (false, false) => {}
        }
    }

    fn miss_penalty(&self, high_half: bool) -> i32 {
        (self.timing.branch_miss + u32::from(high_half) * self.timing.branch_miss_high_half) as i32
    }

    fn refetch(&mut self, high_half: bool) {
        self.hold_until(self.now + self.miss_penalty(high_half), CycleClass::Branch);
        self.redirect();
    }

    fn redirect(&mut self) {
        self.pipeline.redirected = true;
        self.pipeline.lines_ahead = self.timing.fetch_lines_ahead;
    }

    /// Lets everything in flight finish, during a wait whose length is charged elsewhere.
    fn drain(&mut self) {
        *self.pipeline = self.pipeline.drained(self.timing);
    }

    /// Makes times relative again, and forgets what can no longer matter, so that states that
    /// behave alike are equal.
    fn finish(self) -> Cost {
        let now = self.now;
        let timing = self.timing;
        let pipeline = self.pipeline;
        for list in [&mut pipeline.results[..], &mut pipeline.channels[..]] {
            for (_, cycle) in list.iter_mut() {
                *cycle -= now;
            }
            list.sort_unstable();
        }
        pipeline.results.retain(|&mut (_, ready)| ready > 0);
        pipeline.channels.retain(|&mut (_, used)| -used <= timing.channel_retry_window as i32);
        if let Some(hint) = &mut pipeline.hint {
            let settled = -(timing.hint_latency as i32);
            let far = timing.hint_stall_from.max(timing.hint_stall_until);
            hint.issued = (hint.issued - now).max(settled);
            hint.instructions_since =
                if hint.issued == settled { far } else { hint.instructions_since.min(far) };
        }
        self.cost
    }
}

/// The channel, for the purpose of retries: the three event channels count as one.
fn channel_group(instruction: &Instruction) -> Option<u8> {
    matches!(instruction.opcode, Opcode::Rdch | Opcode::Wrch | Opcode::Rchcnt)
        .then(|| (instruction.imm as u8).max(channel::WR_EVENT_ACK))
}

/// Whether this reads a channel that keeps the SPU waiting for longer than any result takes.
fn takes_long(instruction: &Instruction) -> bool {
    use channel::{RD_ATOMIC_STAT, RD_DEC, RD_TAG_STAT};
    instruction.opcode == Opcode::Rdch
        && matches!(instruction.imm as u8, RD_DEC | RD_TAG_STAT | RD_ATOMIC_STAT)
}
