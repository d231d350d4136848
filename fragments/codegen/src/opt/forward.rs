//! Load forwarding and dead stores. Both only ever remove accesses.

use smallvec::SmallVec;

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::alias::{Place, Roots, Sharing};
use crate::ir::{Access, Block, Cargo, Emit, ExitKind, Function, Op, Part, Value, Width};
use crate::program::Program;

/// How many places are remembered at once, which keeps the passes linear.
const REMEMBERED: usize = 48;
/// Nothing is remembered where more edges than this meet.
const WIDEST_JOIN: usize = 32;

fn remember<T>(list: &mut Vec<T>, item: T) {
    if list.len() == REMEMBERED {
        list.remove(0);
    }
    list.push(item);
}

/// Simplifies a function, and replaces loads of what is already in a register.
pub fn forward_loads(function: &mut Function, program: &Program) {
    let roots = Roots::new(function, program);
    let contents = vec![Vec::new(); function.blocks.len()];
    rewrite(function, program, &mut Forward { roots, contents });
}

/// What a place is known to hold.
#[derive(Clone)]
struct Held {
    place: Place,
    value: Value,
    /// For a quadword, the loads that its bytes came from, and the stores that have changed it since.
    loads: SmallVec<[Value; 2]>,
    stores: SmallVec<[Value; 2]>,
}

impl Held {
    /// Makes its loads answer for the parts of one that is now needless.
    fn serve(&self, function: &mut Function, parts: &[Part]) {
        for part in parts {
            let mut stored = self.stores.iter().flat_map(|&store| &function[store].parts);
            if !stored.any(|it| it.covers(part)) {
                for &load in &self.loads {
                    function.inherit_parts(load, &[*part]);
                }
            }
        }
    }
}

struct Forward<'p> {
    roots: Roots<'p>,
    /// What memory is known to hold at the end of each block, or so far in the current one.
    contents: Vec<Vec<Held>>,
}

impl Pass for Forward<'_> {
    /// Keeps what every predecessor knows, with a parameter where they hold it in different values.
    fn enter(&mut self, out: &mut Rewriter, incoming: Option<&[(Block, usize)]>) {
        let Some(edges @ [(first, _), ..]) = incoming.filter(|edges| edges.len() <= WIDEST_JOIN)
        else {
            return;
        };
        let mut merged = self.contents[first.index()].clone();
        merged.retain_mut(|Held { place, value, loads, .. }| {
            let held =
                |from: Block| self.contents[from.index()].iter().find(|it| it.place == *place);
            let Some(all) =
                edges.iter().map(|&(from, _)| held(from)).collect::<Option<SmallVec<[_; 4]>>>()
            else {
                return false;
            };
            if all.iter().all(|it| it.value == *value) {
                return true;
            }
            *loads = all.iter().flat_map(|it| it.loads.iter().copied()).take(WIDEST_JOIN).collect();
            *value = out.function.add_param(out.block, Width::holding(place.size));
            let values = all.iter().map(|it| it.value);
            for (&(from, index), arg) in edges.iter().zip(values) {
                out.function[from].exit.edges[index].args.push(arg);
            }
            true
        });
        self.contents[out.block.index()] = merged;
    }

    fn rewrite(
        &mut self,
        out: &mut Rewriter,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Value {
        let (op, width) = (old[value].op, old[value].width);
        let contents = &mut self.contents[out.block.index()];
        if op.is_barrier() {
            contents.retain(|held| held.place.survives_barriers());
        }
        if op.scoped_slot().is_some() {
            let result = out.emit(op, width, args);
            let slot = self.roots.place(&out.function, result);
            contents.retain(|held| held.place.root != slot.root);
            return result;
        }
        if !op.is_load() && !op.is_store() {
            return out.emit(op, width, args);
        }
        let place = self.roots.place_at(&out.function, old[value].args[0], args[0], op);
        let is_quad = matches!(op, Op::LoadQuad { .. } | Op::StoreQuad { .. });
        let has_stray_scalar = |size: u32| {
            let parts = old.parts(value);
            parts.iter().any(|part| part.cargo == Cargo::Scalar && !place.holds(part, size))
        };
        let mut new = Held { place, value, loads: SmallVec::new(), stores: SmallVec::new() };
        if op.is_store() {
            if let Some(before) = contents.iter().rfind(|held| is_quad && held.place == place) {
                new = before.clone();
            }
            contents.retain(|held| !held.place.may_overlap(&place));
        } else if !op.is_volatile()
            // A load beyond its object stays, for the checker to find.
            && !place.object_size(&out.function, out.program).is_some_and(has_stray_scalar)
            && let Some((held, start)) =
                contents.iter().rev().find_map(|held| Some((held, held.place.covers(&place)?)))
        {
            held.serve(&mut out.function, &old[value].parts);
            let from = Access::position(held.place.size) + start;
            return out.move_bytes(held.value, place.size, from, Access::position(place.size));
        }
        let result = out.emit(op, width, args);
        if !op.is_volatile() && !old[value].is_masked() {
            new.value = if op.is_store() { args[1] } else { result };
            let accesses = if op.is_store() { &mut new.stores } else { &mut new.loads };
            accesses.extend((is_quad && accesses.len() < WIDEST_JOIN).then_some(result));
            remember(contents, new);
        }
        result
    }
}

/// A place that is stored before it is read.
#[derive(Clone)]
struct Doomed {
    place: Place,
    /// The stores that overwrite it, one for each path.
    stores: SmallVec<[Value; 2]>,
    /// Whether that is one store, in the present block.
    is_near: bool,
}

/// Removes stores that are overwritten on every path before anything can see them. Blocks must be
/// numbered in order.
pub fn remove_dead_stores(function: &mut Function, program: &Program) {
    let roots = Roots::new(function, program);
    // From the start of each block.
    let mut doomed_at: Vec<Vec<Doomed>> = vec![Vec::new(); function.blocks.len()];
    for block in function.block_ids().rev() {
        let exit = &function[block].exit;
        let first = exit.edges.first().map_or(&[][..], |edge| &doomed_at[edge.to.index()]);
        let mut doomed: Vec<Doomed> =
            first.iter().map(|it| Doomed { is_near: false, ..it.clone() }).collect();
        for edge in exit.edges.iter().skip(1) {
            doomed.retain_mut(|ours| {
                let theirs = doomed_at[edge.to.index()].iter().find(|it| it.place == ours.place);
                ours.stores.extend(theirs.iter().flat_map(|it| it.stores.iter().copied()));
                ours.stores.sort_unstable();
                ours.stores.dedup();
                theirs.is_some() && ours.stores.len() <= WIDEST_JOIN
            });
        }
        let mut locals_are_dead = exit.kind == ExitKind::Return;
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&mut value| {
            let op = function[value].op;
            if op.is_barrier() {
                doomed.retain(|it| it.place.survives_barriers());
            }
            if !op.is_load() && !op.is_store() {
                return true;
            }
            let place = roots.place(function, value);
            if op.is_load() {
                doomed.retain(|it| !it.place.may_overlap(&place));
                locals_are_dead &= place.sharing != Sharing::Local;
            }
            if op.is_load() || op.is_volatile() {
                return true;
            }
            let Some(later) = doomed.iter().find(|it| it.place.covers(&place).is_some()) else {
                // One that may be outside its object stays, for the checker to see.
                let is_dead = locals_are_dead
                    && place.sharing == Sharing::Local
                    && place.holds_parts(function, program, value);
                if !is_dead && !function[value].is_masked() {
                    let stores = SmallVec::from_slice(&[value]);
                    remember(&mut doomed, Doomed { place, stores, is_near: true });
                }
                return !is_dead;
            };
            if matches!(op, Op::StoreQuad { .. }) {
                inherit_store(function, value, later);
            }
            // A race is reported at the first line that has it.
            if later.is_near {
                function[later.stores[0]].line = function[value].line;
            }
            false
        });
        insts.reverse();
        function[block].insts = insts;
        doomed_at[block.index()] = doomed;
    }
}

/// Makes the stores that overwrite a quadword answer for the parts of a dead one, whose bytes they carry.
fn inherit_store(function: &mut Function, dead: Value, later: &Doomed) {
    let parts = std::mem::take(&mut function[dead].parts);
    if later.is_near && !function[dead].is_masked() {
        function[later.stores[0]].parts.splice(0..0, parts);
        function[later.stores[0]].parts.dedup();
        return;
    }
    for &store in &later.stores {
        function.inherit_parts(store, &parts);
    }
}
