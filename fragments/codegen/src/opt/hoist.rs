//! Moves what does not change out of loops, and keeps in registers the memory that a loop updates.
//!
//! Only a channel operation or a call changes which transfers are in flight. So in a loop with neither,
//! an access that every pass makes is as safe before or after the loop as in it. Other accesses move
//! only if no DMA can reach their object.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::duplicate::Appender;
use crate::analysis::alias::{Place, Roots};
use crate::analysis::cfg::{Cfg, defining_blocks};
use crate::analysis::loops::Loops;
use crate::ir::{Access, Block, Emit, Function, Op, Remark, Value, Width};
use crate::program::Program;

/// Each value moved takes a register all through the loop, and few registers survive a call.
const MOST_HOISTED: usize = 64;
const MOST_HOISTED_PAST_CALLS: usize = 16;
/// Loops with more accesses than this keep them all, since each is held against every other.
const MOST_ACCESSES: usize = 256;

/// What a loop does to memory.
struct Effects {
    accesses: Vec<(Value, Place)>,
    has_barrier: bool,
    /// The latch and the blocks that can leave the loop.
    ends: Vec<Block>,
}

impl Effects {
    fn new(function: &Function, roots: &Roots, loops: &Loops, index: usize) -> Effects {
        let it = &loops.all[index];
        let is_access = |&value: &Value| {
            let op = function[value].op;
            op.is_load() || op.is_store() || op.scoped_slot().is_some()
        };
        let accesses = it.insts(function).filter(is_access);
        let leaving = loops.exits(function, index).into_iter().map(|(from, _)| from);
        Effects {
            accesses: accesses.map(|value| (value, roots.place(function, value))).collect(),
            has_barrier: it.insts(function).any(|value| function[value].op.is_barrier()),
            ends: leaving.chain([it.latch.0]).collect(),
        }
    }

    fn always_runs(&self, cfg: &Cfg, block: Block) -> bool {
        !self.has_barrier && self.ends.iter().all(|&end| cfg.dominates(block, end))
    }

    /// The accesses that may overlap a place, unless something else may change it too.
    fn overlapping(&self, place: Place) -> Option<impl Iterator<Item = &(Value, Place)> + Clone> {
        let is_known = !self.has_barrier || place.survives_barriers();
        (is_known && self.accesses.len() <= MOST_ACCESSES)
            .then(|| self.accesses.iter().filter(move |(_, other)| other.may_overlap(&place)))
    }
}

pub fn hoist_invariants(function: &mut Function, program: &Program) {
    let (cfg, loops) = Loops::prepare(function);
    if loops.all.is_empty() {
        return;
    }
    let roots = Roots::new(function, program);
    let mut home = defining_blocks(function);
    for (index, it) in loops.all.iter().enumerate() {
        let effects = Effects::new(function, &roots, &loops, index);
        let has_call =
            it.insts(function).any(|it| matches!(function[it].op, Op::Call(_) | Op::Runtime(_)));
        let mut room = if has_call { MOST_HOISTED_PAST_CALLS } else { MOST_HOISTED };
        // What could leave an inner loop is in its preheader by now.
        for &block in it.blocks.iter().filter(|&&block| loops.innermost(block) == Some(index)) {
            let always_runs = effects.always_runs(&cfg, block);
            for value in std::mem::take(&mut function[block].insts) {
                let inst = &function[value];
                let is_movable = || match inst.op {
                    op if op.is_load() && !op.is_volatile() => {
                        let place = roots.place(function, value);
                        let stores = |it: &(Value, Place)| !function[it.0].op.is_load();
                        (always_runs || place.is_harmless(function, program, value))
                            && effects
                                .overlapping(place)
                                .is_some_and(|mut others| !others.any(stores))
                    }
                    op => function.is_speculable(value) || always_runs && op.is_pure(),
                };
                let is_fixed =
                    inst.args.iter().all(|arg| !loops.contains(index, home[arg.index()]));
                let to = if room > 0 && is_fixed && is_movable() { it.preheader } else { block };
                room -= usize::from(to != block);
                home[value.index()] = to;
                function[to].insts.push(value);
            }
        }
    }
}

/// Moves work above the ways out of inner loops, where it can overlap the test that it followed.
pub fn hoist_past_exits(function: &mut Function, program: &Program) {
    /// What is moved is wasted when the loop ends.
    const MOST_MOVED: usize = 16;
    let (cfg, loops) = Loops::prepare(function);
    let branching =
        loops.all.iter().enumerate().filter(|it| it.1.is_innermost() && it.1.blocks.len() > 1);
    let roots = OnceCell::new();
    let mut home = defining_blocks(function);
    for (index, it) in branching {
        for &block in it.blocks.iter().rev() {
            let &[(above, edge)] = cfg.incoming(block) else { continue };
            let exit = &function[above].exit;
            if exit.edges.len() != 2 || loops.contains(index, exit.edges[1 - edge].to) {
                continue;
            }
            let (mut room, mut is_memory_as_above) = (MOST_MOVED, true);
            for value in function[block].insts.clone() {
                let op = function[value].op;
                is_memory_as_above &= !op.has_effect();
                let is_harmless = || {
                    let roots = roots.get_or_init(|| Roots::new(function, program));
                    roots.place(function, value).is_harmless(function, program, value)
                };
                let is_ready = function[value].args.iter().all(|arg| home[arg.index()] != block);
                if room > 0
                    && is_ready
                    && (function.is_speculable(value)
                        || op.is_load() && is_memory_as_above && is_harmless())
                {
                    room -= 1;
                    home[value.index()] = above;
                    function[above].insts.push(value);
                    function[value].parts.iter_mut().for_each(|part| part.is_certain = false);
                }
            }
            function[block].insts.retain(|value| home[value.index()] == block);
        }
    }
}

/// Moves after each vectorised loop what only the code after it uses, such as the total of its lanes.
pub fn sink_results(function: &mut Function) {
    let (_, loops) = Loops::prepare(function);
    for it in loops.all.iter().filter(|it| it.blocks.len() == 1) {
        let body = &function[it.header];
        if !body.exit.remarks.contains(&Remark::Vectorised) {
            continue;
        }
        let mut needed: FxHashSet<Value> =
            body.exit.args.iter().chain(&it.back_edge(function).args).copied().collect();
        for &value in body.insts.iter().rev() {
            if needed.contains(&value) || !function[value].op.is_pure() {
                needed.extend(function[value].args.iter().chain([&value]));
            }
        }
        let (kept, sunk) = body.insts.iter().copied().partition(|value| needed.contains(value));
        let after = function.split_edge(it.header, 1 - it.latch.1);
        (function[it.header].insts, function[after].insts) = (kept, sunk);
    }
}

/// Redirects to a new slot each place that a loop stores at a fixed address, loading it before the loop
/// and storing it after. Says whether there are such slots to promote.
pub fn cache_updated_places(function: &mut Function, program: &Program) -> bool {
    const MOST_PLACES: usize = 16;
    let (cfg, loops) = Loops::prepare(function);
    if loops.all.is_empty() {
        return false;
    }
    let roots = Roots::new(function, program);
    let home = defining_blocks(function);
    let mut plans = Vec::new();
    let mut is_claimed = vec![false; function.insts.len()];
    for index in (0..loops.all.len()).rev() {
        let effects = Effects::new(function, &roots, &loops, index);
        let most = plans.len() + MOST_PLACES;
        for &(store, place) in &effects.accesses {
            let Op::Store(access) = function[store].op else { continue };
            let address = function[store].args[0];
            let is_safe = || {
                place.is_harmless(function, program, store)
                    || effects.always_runs(&cfg, home[store.index()])
            };
            let Some(others) = effects.overlapping(place) else { continue };
            let is_plain = |&(value, other): &(Value, Place)| {
                let op = function[value].op;
                other == place
                    && !op.is_volatile()
                    && op.scoped_slot().is_none()
                    && !is_claimed[value.index()]
            };
            if plans.len() < most
                && !loops.contains(index, home[address.index()])
                && others.clone().any(|&(value, _)| value == store)
                && others.clone().all(is_plain)
                && is_safe()
            {
                let accesses: Vec<Value> = others.map(|&(value, _)| value).collect();
                accesses.iter().for_each(|value| is_claimed[value.index()] = true);
                plans.push(Plan {
                    index,
                    store,
                    address,
                    access,
                    accesses,
                    exits: loops.exits(function, index),
                });
            }
        }
    }
    for plan in &plans {
        plan.carry_out(function, loops.all[plan.index].preheader);
    }
    !plans.is_empty()
}

/// A place to keep in a register through a loop.
struct Plan {
    index: usize,
    store: Value,
    address: Value,
    access: Access,
    accesses: Vec<Value>,
    exits: Vec<(Block, usize)>,
}

impl Plan {
    fn carry_out(&self, function: &mut Function, preheader: Block) {
        let size = self.access.size.into();
        let (slot, line) = (function.add_slot(size, 16), function[self.store].line);
        let mut before = Appender(function, preheader);
        let initial = before.emit(Op::Load(self.access), Width::holding(size), &[self.address]);
        before.store_slot(slot, initial);
        let cache = before.emit(Op::SlotAddress(slot), Width::Word, &[]);
        function[initial].line = function[self.accesses[0]].line;
        for &access in &self.accesses {
            function[access].args[0] = cache;
        }
        for &(from, edge) in &self.exits {
            let block = function.split_edge(from, edge);
            let mut after = Appender(function, block);
            let last = after.load_slot(slot);
            let store = after.emit(Op::Store(self.access), Width::Word, &[self.address, last]);
            function[store].line = line;
        }
    }
}
