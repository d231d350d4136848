//! Does four iterations of a scalar loop at once, one in each lane of a vector.
//!
//! The SPU computes a scalar with the very instruction that computes four, so each lane gets the bits
//! that its iteration would have. Every load and store is still the source's own: it is made four
//! times, or once for four neighbours. Permutations then move the words into lanes and back, and compose
//! with those that take a quadword apart.
//!
//! What an iteration hands to the next, such as a sum, is worked out afterwards for each lane in turn.
//!
//! This chooses what to do in lanes, and `widen` writes the loop.

mod widen;

use rustc_hash::FxHashSet;

pub use self::widen::widen;
use super::counts::only_for_counts;
use super::narrow::{find_needed, is_preferred_word, works_by_word};
use super::obstacles::Refusal;
use crate::analysis::alias::Roots;
use crate::analysis::loops::Loop;
use crate::analysis::pointers::Pointers;
use crate::analysis::strides::Strides;
use crate::ir::{Function, Obstacle, Op, Value, Width};
use crate::program::Program;

pub const LANES: usize = 4;
/// The largest loop to vectorise.
const LARGEST: usize = 200;

/// What is known of a whole function.
pub struct Vectoriser<'p> {
    roots: Roots<'p>,
    pointers: Pointers,
    /// The bytes of each value that anything uses.
    needed: Vec<u16>,
    is_free: FxHashSet<Value>,
}

/// How to vectorise a loop.
pub struct Plan {
    strides: Strides,
    /// The operations to do in lanes.
    in_lanes: FxHashSet<Value>,
    /// The loads and stores whose four elements are neighbours, and move as one.
    joined: FxHashSet<Value>,
    /// Roughly how many instructions the new loop has.
    pub size: usize,
}

impl<'p> Vectoriser<'p> {
    pub fn new(function: &Function, program: &'p Program) -> Vectoriser<'p> {
        let (roots, pointers) = (Roots::new(function, program), Pointers::new(function));
        Vectoriser {
            roots,
            pointers,
            needed: find_needed(function),
            is_free: only_for_counts(function),
        }
    }

    /// The loop must be [plain](super::obstacles::check_plain).
    pub fn plan(&self, function: &Function, it: &Loop) -> Result<Plan, Refusal> {
        let line = function[it.header].exit.line;
        if function.size_of(it.header) > LARGEST {
            return Err((Obstacle::TooLarge, line));
        }
        let strides = Strides::new(function, it);
        let serial = find_serial(function, it, &strides);
        let in_lanes = self.choose(function, it, &strides, &serial);
        let accesses: Vec<Value> =
            it.insts(function).filter(|&it| is_access(function[it].op)).collect();
        let is_scalar_variable =
            |&it: &Value| function[it].op == Op::Parameter && function[it].width == Width::Word;
        if in_lanes.is_empty() && !serial.iter().any(is_scalar_variable) {
            return Err((Obstacle::NoScalars, line));
        }
        let waiting = accesses.iter().find(|access| serial.contains(access));
        if waiting.is_some() || in_lanes.is_empty() {
            return Err((Obstacle::Recurrence, waiting.map_or(line, |&it| function[it].line)));
        }
        self.check_order(function, &strides, &accesses)?;
        let mut plan = Plan { strides, in_lanes, joined: FxHashSet::default(), size: 0 };
        plan.joined =
            accesses.into_iter().filter(|&it| self.may_join(function, &plan, it)).collect();
        let (scalar, vector) = plan.costs(function, it, &self.is_free);
        plan.size = vector.iter().sum();
        let time = |[even, odd]: [usize; 2]| 3 * even.max(odd) + even.min(odd);
        if 8 * time(vector) > 7 * time(scalar) {
            return Err((Obstacle::Shuffles, line));
        }
        Ok(plan)
    }

    /// All that can be done in lanes, but for what is wanted one by one: the test, addresses, and the
    /// operands of a division, whose known bits make it shorter.
    fn choose(
        &self,
        function: &Function,
        it: &Loop,
        strides: &Strides,
        serial: &FxHashSet<Value>,
    ) -> FxHashSet<Value> {
        let body = &function[it.header];
        let mut scalar: FxHashSet<Value> = body.exit.args.iter().copied().collect();
        for &value in body.insts.iter().rev().filter(|value| !self.is_free.contains(value)) {
            let inst = &function[value];
            if is_access(inst.op) {
                scalar.insert(inst.args[0]);
            } else if scalar.contains(&value) || matches!(inst.op, Op::Int(op) if op.is_division())
            {
                scalar.extend(inst.args.iter().chain([&value]));
            }
        }
        let is_chosen = |value: &Value| {
            let inst = &function[*value];
            let has_form = matches!(inst.op, Op::Int(_) | Op::Select | Op::SignExtend(_))
                || works_by_word(inst.op);
            has_form
                && (inst.width == Width::Word || is_preferred_word(self.needed[value.index()]))
                && !scalar.contains(value)
                && !self.is_free.contains(value)
                && !serial.contains(value)
                && strides.of(*value).is_none()
                // The checker follows a pointer only in the preferred slot.
                && !inst.args.iter().chain([value]).any(|&it| self.pointers.is_pointer(it))
        };
        body.insts.iter().copied().filter(is_chosen).collect()
    }

    /// Each access is made for all four iterations before the next one is, which must change nothing.
    fn check_order(
        &self,
        function: &Function,
        strides: &Strides,
        accesses: &[Value],
    ) -> Result<(), Refusal> {
        let places: Vec<_> =
            accesses.iter().map(|&it| (it, self.roots.place(function, it))).collect();
        for (position, (late, late_place)) in places.iter().enumerate() {
            for (early, early_place) in &places[..position] {
                let store = [late, early].into_iter().find(|&&it| function[it].op.is_store());
                let meets = |apart| strides.may_overlap(late_place, early_place, apart);
                if let Some(&store) = store.filter(|_| (1..LANES as u32).any(meets)) {
                    return Err((Obstacle::Overlap, function[store].line));
                }
            }
        }
        Ok(())
    }

    fn may_join(&self, function: &Function, plan: &Plan, value: Value) -> bool {
        let inst = &function[value];
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return false };
        let is_for_lanes = match inst.args.get(1) {
            Some(stored) => plan.in_lanes.contains(stored),
            None => plan.in_lanes.iter().any(|&user| function[user].args.contains(&value)),
        };
        matches!(access.size, 1 | 2 | 4)
            && plan.strides.of(inst.args[0]) == Some(access.size.into())
            && is_for_lanes
    }
}

fn is_access(op: Op) -> bool {
    op.is_load() || op.is_store()
}

/// The values that wait for the iteration before.
fn find_serial(function: &Function, it: &Loop, strides: &Strides) -> FxHashSet<Value> {
    let body = &function[it.header];
    let mut serial: FxHashSet<Value> =
        body.params.iter().copied().filter(|&param| strides.of(param).is_none()).collect();
    for &value in &body.insts {
        if function[value].args.iter().any(|arg| serial.contains(arg)) {
            serial.insert(value);
        }
    }
    serial
}

impl Plan {
    /// Guesses at the instructions for each pipe of four iterations, as scalars and by this plan.
    fn costs(
        &self,
        function: &Function,
        it: &Loop,
        is_free: &FxHashSet<Value>,
    ) -> ([usize; 2], [usize; 2]) {
        let (mut scalar, mut vector) = ([0; 2], [0; 2]);
        let mut moved = FxHashSet::default();
        for value in it.insts(function).filter(|value| !is_free.contains(value)) {
            let inst = &function[value];
            let is_placed =
                |access: Value| function[function[access].args[0]].known.residue().1 == 16;
            let cost = match inst.op {
                Op::Load(_) | Op::Store(_) if is_placed(value) => [0, 1],
                Op::Load(_) => [1, 2],
                Op::Store(_) => [1, 3],
                Op::Permute(_) => [0, 1],
                _ if self.strides.of(value).is_some() => [0, 0],
                _ => [function.size_of_inst(value), 0],
            };
            let is_wide = self.in_lanes.contains(&value) || self.joined.contains(&value);
            for pipe in 0..2 {
                scalar[pipe] += LANES * cost[pipe];
                vector[pipe] += if is_wide { cost[pipe] } else { LANES * cost[pipe] };
            }
            for &arg in inst.args.iter().skip(usize::from(is_access(inst.op))) {
                let is_given_wide = self.in_lanes.contains(&arg) || self.joined.contains(&arg);
                // The shuffles that reach a known place in a quadword can reach a lane instead.
                let access = if is_wide { arg } else { value };
                let is_absorbed = is_access(function[access].op) && is_placed(access);
                if is_wide != is_given_wide && self.strides.of(arg).is_none() && !is_absorbed {
                    moved.insert(arg);
                }
            }
        }
        vector[1] += (LANES - 1) * moved.len();
        (scalar, vector)
    }
}
