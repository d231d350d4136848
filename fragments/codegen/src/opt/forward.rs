//! Load forwarding and dead stores. Both only ever remove accesses.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::alias::{Place, Roots, Sharing};
use crate::ir::{Access, Block, Emit, ExitKind, Function, Value, Width};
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

struct Forward<'p> {
    roots: Roots<'p>,
    /// What memory is known to hold at the end of each block, or so far in the current one.
    contents: Vec<Vec<(Place, Value)>>,
}

impl Pass for Forward<'_> {
    /// Keeps what every predecessor knows, with a parameter where they hold it in different values.
    fn enter(&mut self, out: &mut Rewriter, incoming: Option<&[(Block, usize)]>) {
        let Some(edges @ [(first, _), ..]) = incoming.filter(|edges| edges.len() <= WIDEST_JOIN)
        else {
            return;
        };
        let mut merged = self.contents[first.index()].clone();
        merged.retain_mut(|(place, value)| {
            let held =
                |from: Block| Some(self.contents[from.index()].iter().find(|it| it.0 == *place)?.1);
            if edges[1..].iter().all(|&(from, _)| held(from) == Some(*value)) {
                return true;
            }
            let Some(values) =
                edges.iter().map(|&(from, _)| held(from)).collect::<Option<Vec<_>>>()
            else {
                return false;
            };
            *value = out.function.add_param(out.block, Width::holding(place.size));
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
            contents.retain(|(place, _)| place.survives_barriers());
        }
        if !op.is_load() && !op.is_store() {
            return out.emit(op, width, args);
        }
        let root = self.roots.of(old[value].args[0]);
        let place = self.roots.place_at(&out.function, root, args[0], op);
        let is_plain = !op.is_volatile() && !old[value].is_masked();
        if op.is_store() {
            contents.retain(|(other, _)| !other.may_overlap(&place));
        } else if !op.is_volatile()
            && let Some((whole, held, start)) = contents
                .iter()
                .rev()
                .find_map(|(whole, held)| Some((whole, *held, whole.covers(&place)?)))
        {
            let (from, to) = (Access::position(whole.size) + start, Access::position(place.size));
            return out.move_bytes(held, place.size, from, to);
        }
        let result = out.emit(op, width, args);
        if is_plain {
            remember(contents, (place, if op.is_store() { args[1] } else { result }));
        }
        result
    }
}

/// Removes stores that are overwritten on every path before anything can see them. Blocks must be
/// numbered in order.
pub fn remove_dead_stores(function: &mut Function, program: &Program) {
    let roots = Roots::new(function, program);
    // The places that are stored before they are read, from the start of each block, each with the
    // store if that is in the same block.
    let mut doomed_at: Vec<Vec<(Place, Option<Value>)>> = vec![Vec::new(); function.blocks.len()];
    for block in function.block_ids().rev() {
        let exit = &function[block].exit;
        let first = exit.edges.first().map_or(&[][..], |edge| &doomed_at[edge.to.index()]);
        let mut doomed: Vec<(Place, Option<Value>)> =
            first.iter().map(|&(place, _)| (place, None)).collect();
        for edge in exit.edges.iter().skip(1) {
            doomed.retain(|(place, _)| doomed_at[edge.to.index()].iter().any(|it| it.0 == *place));
        }
        let mut locals_are_dead = exit.kind == ExitKind::Return;
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            let op = function[value].op;
            if op.is_barrier() {
                doomed.retain(|(place, _)| place.survives_barriers());
            }
            if !op.is_load() && !op.is_store() {
                return true;
            }
            let place = roots.place(function, value);
            if op.is_load() {
                doomed.retain(|(other, _)| !other.may_overlap(&place));
                locals_are_dead &= place.sharing != Sharing::Local;
            }
            if op.is_load() || op.is_volatile() {
                return true;
            }
            let overwrite =
                doomed.iter().find(|(later, _)| later.covers(&place).is_some()).copied();
            match overwrite {
                // A race is reported at the first line that has it.
                Some((_, Some(later))) => function[later].line = function[value].line,
                None if !function[value].is_masked() => remember(&mut doomed, (place, Some(value))),
                _ => {}
            }
            overwrite.is_none() && !(locals_are_dead && place.sharing == Sharing::Local)
        });
        insts.reverse();
        function[block].insts = insts;
        doomed_at[block.index()] = doomed;
    }
}
