//! What a program learns from an answer that could have been another.
//!
//! ```c
//! unsigned done = mfc_read_tag_status_any();  // tags 1 and 2 both happen to be idle
//! if (done & 1 << 1) use(a, b);               // but only tag 1 is asked about
//! ```
//!
//! Such an answer ends no transfer yet. For each tag that it shows, a [`Doubt`] follows the run in
//! which that tag was still busy, as the few registers and quadwords that would differ. Once that run
//! would branch, reach memory or use a channel in another way, the program has learnt of the tag, and
//! its transfers end. Until then they are in flight: whatever races with them does so in the other run
//! too, and there it loses.
//!
//! The core runs an instruction at a time while a doubt is open, which changes no cycle.

use smallvec::SmallVec;

use spu_isa::{Class, Instruction, Opcode, Quad, evaluate};

use super::Spu;
use super::services::is_exit;
use crate::core::{Core, Exit, Progress, instruction_address};
use crate::fault::{Fault, Site};
use crate::mfc::{Port, tags_of};
use crate::request::{Answer, IdleTags, TagMode};

/// Stepping is slow, so a program is followed for only so many instructions in all, and after those
/// for a few from each answer. It then has the benefit of the doubt.
const MOST_STEPS: u32 = 8192;
const STEPS_FOR_EACH_ANSWER: u32 = 64;
/// One that has heeded a tag most likely tests the next when it is done with this one's data, which may
/// take long. So it is followed for no more than this from there.
const STEPS_AFTER_HEEDING: u32 = 256;
/// It also has that once this many registers and quadwords would differ.
const MOST_DIFFERENCES: usize = 32;

#[derive(Default)]
pub(super) struct Doubts {
    /// At most one for each tag. Those that are closed stay, to explain a race.
    tags: Vec<Doubt>,
    any_is_open: bool,
    /// How many instructions have been followed in all, and how many more will be for the latest answer.
    steps: u32,
    steps_left: u32,
}

/// The run in which the commands of `tag` with ids below `before` had not all completed.
struct Doubt {
    tag: usize,
    before: u64,
    /// Where the answer was read.
    site: Site,
    /// With none left, the program can no longer tell the two runs apart, and the doubt is closed.
    differences: SmallVec<[(Location, Quad); 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Location {
    Register(u8),
    Quadword(u32),
}

impl Doubt {
    fn get(&self, location: Location) -> Option<Quad> {
        self.differences.iter().find(|(known, _)| *known == location).map(|&(_, value)| value)
    }

    /// `None` says that the location is the same in both runs.
    fn set(&mut self, location: Location, value: Option<Quad>) {
        self.differences.retain(|(known, _)| *known != location);
        self.differences.extend(value.map(|value| (location, value)));
    }

    /// Follows the instruction that `core` is about to execute, and says whether the two runs part there.
    fn parts_at(&mut self, instruction: &Instruction, core: &Core) -> bool {
        let real = |register| core.state.register(register);
        let other = |register| self.get(Location::Register(register)).unwrap_or(real(register));
        let target = Location::Register(instruction.rt);
        let result = if let Some(address) = instruction.quadword(core.pc, |it| real(it).preferred())
        {
            if instruction.quadword(core.pc, |it| other(it).preferred()) != Some(address) {
                return true;
            }
            if instruction.writes().is_none() {
                self.set(Location::Quadword(address), self.get(target));
            }
            self.get(Location::Quadword(address))
        } else if instruction.opcode == Opcode::Stop {
            // A host call may read anything.
            return !is_exit(instruction.imm as u16);
        } else if instruction.reads().all(|register| other(register) == real(register))
            || instruction.opcode.class() == Class::Hint
        {
            None
        } else if instruction.opcode.is_branch() {
            if branch(instruction, other) != branch(instruction, real) {
                return true;
            }
            None
        } else {
            let Some(value) = compute(instruction, other) else { return true };
            Some(value).filter(|_| compute(instruction, real) != Some(value))
        };
        if instruction.writes().is_some() {
            self.set(target, result);
        }
        self.differences.len() > MOST_DIFFERENCES
    }
}

/// What registers decide of a branch: whether its condition is zero, and its target.
fn branch(instruction: &Instruction, register: impl Fn(u8) -> Quad) -> (bool, Option<u32>) {
    use Opcode::*;
    let condition = register(instruction.rt).preferred();
    let is_zero = match instruction.opcode {
        Brz | Brnz | Biz | Binz => condition == 0,
        Brhz | Brhnz | Bihz | Bihnz => condition as u16 == 0,
        _ => false,
    };
    let target = instruction_address(register(instruction.ra).preferred());
    (is_zero, instruction.opcode.is_indirect_branch().then_some(target))
}

fn compute(instruction: &Instruction, register: impl Fn(u8) -> Quad) -> Option<Quad> {
    let [a, b, c, t] = [instruction.ra, instruction.rb, instruction.rc, instruction.rt];
    evaluate(instruction, register(a), register(b), register(c), register(t))
}

/// What `instruction` could have given if `tag` had been busy. `None` if it would have waited.
fn answer_without(tag: usize, instruction: &Instruction, answer: &Answer) -> Option<u32> {
    if instruction.opcode == Opcode::Rchcnt {
        return answer.value.checked_sub(1);
    }
    let query = answer.query.filter(|query| !query.waits_for_all())?;
    let rest = answer.value & !(1 << tag);
    let needs_another_tag = rest == 0 && query.mode == TagMode::Any;
    Some(if needs_another_tag { query.mask & !(1 << tag) } else { rest })
}

impl Spu {
    /// Puts in doubt the tags that `instruction` has `shown` idle only by its value, and gives the rest.
    /// The data of all of them moves now.
    pub(super) fn doubt<P: Port>(
        &mut self,
        shown: IdleTags,
        instruction: &Instruction,
        answer: &Answer,
        port: &mut P,
    ) -> u32 {
        // Behind a barrier or a stalled list, one tag can tell of another.
        if !self.mfc.checks() || self.mfc.orders_across_tags() || self.session.lists_stall {
            return shown.mask;
        }
        let before = shown.before.min(self.mfc.next_id());
        let mut certain = shown.mask;
        for tag in tags_of(shown.mask) {
            let Some(value) = answer_without(tag, instruction, answer) else { continue };
            if self.mfc.in_flight_before(tag, before).next().is_none() {
                continue;
            }
            certain &= !(1 << tag);
            let (mfc, mut context) = self.split(port);
            mfc.settle_tag(tag, before, &mut context);

            let site = self.site(self.core.previous_pc());
            let doubts = &mut self.session.doubts;
            let earlier = doubts.tags.extract_if(.., |doubt| doubt.tag == tag).next();
            let differences = earlier.map(|doubt| doubt.differences).unwrap_or_default();
            let doubt = doubts.tags.push_mut(Doubt { tag, before, site, differences });
            doubt.set(Location::Register(instruction.rt), Some(Quad::from_preferred(value)));
            doubts.any_is_open = true;
            doubts.steps_left = MOST_STEPS.saturating_sub(doubts.steps).max(STEPS_FOR_EACH_ANSWER);
        }
        certain
    }

    /// Whether the core must run through [`Spu::step`], and cannot go back.
    #[inline]
    pub fn is_in_doubt(&self) -> bool {
        self.session.doubts.any_is_open
    }

    /// Does what [`Core::run`] does.
    #[cold]
    pub(super) fn run_in_doubt(&mut self, budget: u32) -> Exit {
        let mut progress = None;
        while self.is_in_doubt() || progress.is_some() {
            if let Some(exit) = self.step(&mut progress, budget) {
                return exit;
            }
        }
        self.core.run(budget)
    }

    /// Does what [`Core::step`] does.
    pub fn step(&mut self, progress: &mut Option<Progress>, budget: u32) -> Option<Exit> {
        if self.is_in_doubt() {
            self.follow_doubts();
        }
        self.core.step(progress, budget)
    }

    fn follow_doubts(&mut self) {
        let Spu { core, mfc, session, .. } = self;
        let Some(instruction) = Instruction::decode(core.state.store.word(core.pc)) else { return };
        let doubts = &mut session.doubts;
        doubts.steps = doubts.steps.saturating_add(1);
        doubts.steps_left = doubts.steps_left.saturating_sub(1);
        doubts.tags.retain_mut(|doubt| {
            if doubt.differences.is_empty() {
                return true;
            }
            let is_heeded = doubt.parts_at(&instruction, core);
            if is_heeded {
                doubts.steps_left = doubts.steps_left.min(STEPS_AFTER_HEEDING);
            }
            let is_over = is_heeded
                || doubts.steps_left == 0
                || mfc.in_flight_before(doubt.tag, doubt.before).next().is_none();
            if is_over {
                mfc.retire_settled(doubt.tag, doubt.before, &mut core.state.store);
            }
            !is_over
        });
        doubts.any_is_open = doubts.tags.iter().any(|doubt| !doubt.differences.is_empty());
    }

    /// Adds to the fix of a fault whose transfer an answer had shown complete, unheeded.
    pub fn explain_doubt(&self, fault: &mut Fault) {
        let pc = fault.other.as_ref().unwrap_or(&fault.place).pc;
        let is_about_it = |doubt: &&Doubt| {
            self.mfc.in_flight_before(doubt.tag, doubt.before).any(|it| it.site.pc == pc)
        };
        if let Some(Doubt { tag, site, .. }) = self.session.doubts.tags.iter().find(is_about_it) {
            fault.help += &format!(
                ". Tag {tag} happened to be idle at {}, but the program goes this way if it is not: \
                 wait with `mfc_read_tag_status_all`, or test the answer for that tag",
                site.place(self.debug())
            );
        }
    }
}
