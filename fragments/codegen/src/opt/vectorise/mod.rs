//! Does several iterations of a scalar loop at once, one in each lane of a vector.
//!
//! The SPU computes a scalar with the very instruction that computes four, so each lane gets the bits
//! that its iteration would have. Every load and store is still the source's own: it is made once for
//! each lane, or once for them all if they are neighbours. Permutations then move the elements into lanes
//! and back, and compose with those that take a quadword apart.
//!
//! What an iteration hands to the next is worked out for each lane in turn, before the rest or after it,
//! unless it is a `reduction`.
//!
//! A `search` may have a second way out.
//!
//! This chooses what to do in lanes, `cost` chooses their size, and `widen` writes the loop.

mod cost;
mod lanes;
mod reduction;
mod search;
mod widen;

use rustc_hash::FxHashSet;

pub use self::cost::time;
pub use self::lanes::Lane;
use self::reduction::Reduction;
pub use self::search::Search;
pub use self::widen::widen;
use super::counts::only_for_counts;
use super::narrow::{find_needed, is_preferred_word};
use super::obstacles::Refusal;
use crate::analysis::alias::Roots;
use crate::analysis::cfg::defining_blocks;
use crate::analysis::counter::Counter;
use crate::analysis::loops::Loop;
use crate::analysis::pointers::Pointers;
use crate::analysis::strides::Strides;
use crate::ir::{Function, Obstacle, Op, Value, Width};
use crate::program::Program;

/// The lanes of a vector of words.
pub const FEWEST_LANES: usize = 4;
/// The largest loop to vectorise.
const LARGEST: usize = 200;

/// What is known of a whole function.
pub struct Vectoriser<'p> {
    program: &'p Program,
    roots: Roots<'p>,
    pointers: Pointers,
    /// The bytes of each value that anything uses.
    needed: Vec<u16>,
    is_free: FxHashSet<Value>,
    /// The values that are used in another block than their own.
    exported: FxHashSet<Value>,
}

/// How to vectorise a loop.
pub struct Plan {
    strides: Strides,
    search: Option<Search>,
    reductions: Vec<Reduction>,
    /// What waits for the iteration before: that which needs nothing from lanes or memory, and so can be
    /// worked out ahead of them, and the rest.
    leading: FxHashSet<Value>,
    serial: FxHashSet<Value>,
    /// The operations to do in lanes.
    in_lanes: FxHashSet<Value>,
    /// The loads and stores whose elements are neighbours, and move as one.
    joined: FxHashSet<Value>,
    lane: Lane,
    /// How many vectors of iterations a pass does.
    repeats: usize,
    /// Roughly how many instructions the new loop has.
    pub size: usize,
}

impl Plan {
    /// How many iterations a pass does.
    pub fn factor(&self) -> usize {
        self.repeats * self.lane.count()
    }

    /// Adds to the preheader a mask of whether the new loop may run, if that needs a test.
    pub fn guard(&self, function: &mut Function, it: &Loop, counter: &Counter) -> Option<Value> {
        self.search.as_ref().map(|search| search.stays_inside(function, it, &self.strides, counter))
    }

    /// Whether a value is in lanes from the start.
    fn is_wide(&self, value: Value) -> bool {
        self.in_lanes.contains(&value) || self.joined.contains(&value)
    }
}

impl<'p> Vectoriser<'p> {
    pub fn new(function: &Function, program: &'p Program) -> Vectoriser<'p> {
        let home = defining_blocks(function);
        let exported = function.block_ids().flat_map(|block| {
            let args =
                function[block].insts.iter().flat_map(|&it| function[it].args.iter().copied());
            let home = &home;
            args.chain(function[block].exit.uses()).filter(move |it| home[it.index()] != block)
        });
        Vectoriser {
            program,
            roots: Roots::new(function, program),
            pointers: Pointers::new(function),
            needed: find_needed(function),
            is_free: only_for_counts(function),
            exported: exported.collect(),
        }
    }

    /// What a loop with a counter looks for, if that is all that it does.
    pub fn search(&self, function: &Function, it: &Loop) -> Option<Search> {
        Search::of(function, self.program, &self.roots, it)
    }

    /// The loop must be a search, or [plain](super::obstacles::check_plain).
    pub fn plan(
        &self,
        function: &Function,
        it: &Loop,
        search: Option<Search>,
        trips: Option<u32>,
    ) -> Result<Plan, Refusal> {
        let line = function[it.latch.0].exit.line;
        if function.size_of(it.header) > LARGEST {
            return Err((Obstacle::TooLarge, line));
        }
        let strides = Strides::new(function, it);
        let leading = find_leading(function, it, &strides);
        let reductions = self.find_reductions(function, it, &strides, &leading);
        let serial = find_serial(function, it, &strides, &leading, &reductions);
        let mut in_lanes = self.choose(function, it, &strides, &(&serial | &leading));
        in_lanes.extend(reductions.iter().flat_map(|it| &it.steps));
        let accesses: Vec<Value> =
            it.insts(function).filter(|&it| is_access(function[it].op)).collect();
        let mut joined = self.find_joined(function, &strides, &in_lanes, &accesses);
        let tested = search.iter().map(|search| search.test);
        joined.extend(tested.filter(|&test| is_dense(function, &strides, test)));
        let is_idle = in_lanes.is_empty() && joined.is_empty();
        let is_scalar_variable =
            |&it: &Value| function[it].op == Op::Parameter && function[it].width == Width::Word;
        if is_idle && !serial.iter().chain(&leading).any(is_scalar_variable) {
            return Err((Obstacle::NoScalars, line));
        }
        let waiting = accesses.iter().find(|access| serial.contains(access));
        if waiting.is_some() || is_idle {
            return Err((Obstacle::Recurrence, waiting.map_or(line, |&it| function[it].line)));
        }
        self.check_order(function, &strides, &accesses, Lane::Word)?;
        let (lane, repeats, size) = (Lane::Word, 1, 0);
        let plan = Plan {
            strides,
            search,
            reductions,
            leading,
            serial,
            in_lanes,
            joined,
            lane,
            repeats,
            size,
        };
        let narrow = [Lane::Halfword, Lane::Byte].into_iter().filter(|&lane| {
            self.fits(function, it, &plan, lane)
                && self.check_order(function, &plan.strides, &accesses, lane).is_ok()
        });
        let lanes: Vec<Lane> = [Lane::Word].into_iter().chain(narrow).collect();
        cost::shape(function, it, &self.is_free, plan, &lanes, trips)
            .ok_or((Obstacle::Shuffles, line))
    }

    fn is_used_after(&self, function: &Function, it: &Loop, value: Value) -> bool {
        self.exported.contains(&value)
            || function[it.header].exit.edges[1 - it.latch.1].args.contains(&value)
    }

    fn find_reductions(
        &self,
        function: &Function,
        it: &Loop,
        strides: &Strides,
        leading: &FxHashSet<Value>,
    ) -> Vec<Reduction> {
        let params = &function[it.header].params;
        let positions = (0..params.len())
            .filter(|&at| strides.of(params[at]).is_none() && !leading.contains(&params[at]));
        let mut reductions: Vec<Reduction> = positions
            .filter_map(|at| {
                Reduction::of(function, it, at, |v| self.is_used_after(function, it, v))
            })
            .filter(|it| !it.steps.iter().any(|&it| self.pointers.is_pointer(it)))
            .filter(|it| it.steps.is_disjoint(&self.is_free))
            .collect();
        // No reduction's values feed another's, so dropping one leaves the others as they are.
        let serial = find_serial(function, it, strides, leading, &reductions);
        reductions.retain(|it| it.steps.is_disjoint(&serial));
        reductions
    }

    /// All that can be done in lanes, but for what is wanted one by one: the test, and addresses.
    fn choose(
        &self,
        function: &Function,
        it: &Loop,
        strides: &Strides,
        serial: &FxHashSet<Value>,
    ) -> FxHashSet<Value> {
        let body: Vec<Value> = it.insts(function).collect();
        let mut scalar: FxHashSet<Value> = function[it.latch.0].exit.args.iter().copied().collect();
        for &value in body.iter().rev().filter(|value| !self.is_free.contains(value)) {
            let inst = &function[value];
            if is_access(inst.op) {
                scalar.insert(inst.args[0]);
            } else if scalar.contains(&value) {
                scalar.extend(&inst.args);
            }
        }
        let is_chosen = |value: &Value| {
            let inst = &function[*value];
            Lane::Word.cost(function, *value).is_some()
                && (inst.width == Width::Word || is_preferred_word(self.needed[value.index()]))
                && !scalar.contains(value)
                && !self.is_free.contains(value)
                && !serial.contains(value)
                && strides.of(*value).is_none()
                // The checker follows a pointer only in the preferred slot.
                && !inst.args.iter().chain([value]).any(|&it| self.pointers.is_pointer(it))
        };
        body.into_iter().filter(is_chosen).collect()
    }

    /// The accesses to neighbouring elements whose values come from lanes, or go to them.
    fn find_joined(
        &self,
        function: &Function,
        strides: &Strides,
        in_lanes: &FxHashSet<Value>,
        accesses: &[Value],
    ) -> FxHashSet<Value> {
        let is_dense = |value: Value| is_dense(function, strides, value);
        let is_at_hand = |&stored: &Value| {
            (in_lanes.contains(&stored) || strides.of(stored).is_some() || is_dense(stored))
                && !self.pointers.is_pointer(stored)
        };
        let dense = accesses.iter().copied().filter(|&it| is_dense(it));
        let stores = dense.clone().filter(|&it| function[it].args.get(1).is_some_and(is_at_hand));
        let users = in_lanes.iter().copied().chain(stores.clone());
        let used: FxHashSet<Value> = users.flat_map(|it| function[it].args.clone()).collect();
        stores.chain(dense.filter(|it| used.contains(it))).collect()
    }

    /// Whether narrow lanes can do all that the plan does. No value may enter or leave them one by one.
    fn fits(&self, function: &Function, it: &Loop, plan: &Plan, lane: Lane) -> bool {
        let fits = |value: Value| {
            let inst = &function[value];
            let mut operands = inst.args.iter().skip(usize::from(is_access(inst.op)));
            if !plan.is_wide(value) {
                return !inst.args.iter().any(|&arg| plan.is_wide(arg));
            }
            let has_form = match inst.op {
                Op::Load(access) | Op::Store(access) => u32::from(access.size) <= lane.bytes(),
                _ => lane.cost(function, value).is_some(),
            };
            has_form
                && !self.exported.contains(&value)
                && operands.all(|&arg| plan.is_wide(arg) || plan.strides.of(arg).is_some())
        };
        let can_test = |test: Value| plan.is_wide(test) && lane.can_test(function[test].known);
        it.insts(function).all(fits)
            && !function[it.latch.0].exit.uses().any(|value| plan.is_wide(value))
            && plan.search.as_ref().is_none_or(|search| can_test(search.test))
    }

    /// Each access is made for all lanes before the next one is, which must change nothing.
    fn check_order(
        &self,
        function: &Function,
        strides: &Strides,
        accesses: &[Value],
        lane: Lane,
    ) -> Result<(), Refusal> {
        let places: Vec<_> =
            accesses.iter().map(|&it| (it, self.roots.place(function, it))).collect();
        for (position, (late, late_place)) in places.iter().enumerate() {
            for (early, early_place) in &places[..position] {
                let store = [late, early].into_iter().find(|&&it| function[it].op.is_store());
                let meets = |apart| strides.may_overlap(late_place, early_place, apart);
                if let Some(&store) = store.filter(|_| (1..lane.count() as u32).any(meets)) {
                    return Err((Obstacle::Overlap, function[store].line));
                }
            }
        }
        Ok(())
    }
}

/// Whether a value is a load or store of one element after another.
fn is_dense(function: &Function, strides: &Strides, value: Value) -> bool {
    let (Op::Load(access) | Op::Store(access)) = function[value].op else { return false };
    matches!(access.size, 1 | 2 | 4)
        && strides.is_inside(value)
        && strides.of(function[value].args[0]) == Some(access.size.into())
}

fn is_access(op: Op) -> bool {
    op.is_load() || op.is_store()
}

/// The variables that are made only from themselves and from linear values, such as a random seed, and all
/// that their next values are made from.
fn find_leading(function: &Function, it: &Loop, strides: &Strides) -> FxHashSet<Value> {
    let mut leading = FxHashSet::default();
    for (&param, &next) in function[it.header].params.iter().zip(&it.back_edge(function).args) {
        let (mut cone, mut pending) = (FxHashSet::from_iter([param]), vec![next]);
        while let Some(value) = pending.pop() {
            if strides.is_inside(value) && cone.insert(value) {
                pending.extend(&function[value].args);
            }
        }
        let is_plain = |&value: &Value| {
            value == param || function[value].op.is_pure() || strides.of(value).is_some()
        };
        // Much work on a linear value is better done in lanes.
        let works_aside = |&value: &Value| {
            value != param
                && strides.of(value).is_none()
                && function[value].args.iter().all(|&arg| strides.of(arg).is_some())
        };
        if strides.of(param).is_none() && cone.iter().all(is_plain) && !cone.iter().any(works_aside)
        {
            leading.extend(cone);
        }
    }
    leading
}

/// The other values that wait for the iteration before.
fn find_serial(
    function: &Function,
    it: &Loop,
    strides: &Strides,
    leading: &FxHashSet<Value>,
    reductions: &[Reduction],
) -> FxHashSet<Value> {
    let body = &function[it.header];
    let waits = |param: &Value| strides.of(*param).is_none() && !leading.contains(param);
    let mut serial: FxHashSet<Value> = body.params.iter().copied().filter(waits).collect();
    for reduction in reductions {
        serial.remove(&body.params[reduction.position]);
    }
    for &value in &body.insts {
        if function[value].args.iter().any(|arg| serial.contains(arg)) {
            serial.insert(value);
        }
    }
    serial
}
