//! The accesses of a loop, grouped by the pointer that they go through.

use std::ops::Range;

use super::alias::{Place, Root, Roots, Sharing};
use super::loops::Loop;
use super::strides::Strides;
use crate::ir::{Bits, Block, Function, Op, Origin, Region, Symbol, Value};
use crate::program::Program;

/// The longest step and the furthest offset of a sweep, which keep its extent from overflowing.
const LONGEST_STEP: u32 = 1 << 11;
const FARTHEST: u32 = 1 << 18;
/// Offsets that are further apart than this are likely to be in different arrays.
const WIDEST_GAP: i32 = 64;
/// How many terms of an address to look at.
const MOST_TERMS: usize = 32;

/// Accesses at constant offsets from one value, which moves by a constant or not at all.
pub struct Sweep {
    pub anchor: Value,
    pub step: i32,
    /// Each load or store, with the offsets of its bytes.
    pub accesses: Vec<(Value, Range<i32>)>,
    pub is_stored: bool,
    /// Whether none of them is promised to be aligned.
    pub is_of_scalars: bool,
    /// That of its first access. If it is rounded, so is the anchor.
    pub place: Place,
}

impl Sweep {
    /// The offset of the lowest element that it reaches, if the anchor points to an element.
    pub fn first_element(&self) -> i32 {
        let lowest = self.accesses.iter().map(|it| it.1.start).min().unwrap_or(0);
        lowest - lowest.rem_euclid(self.step.abs())
    }

    /// Ranges of offsets that hold all its accesses.
    pub fn clusters(&self) -> Vec<Range<i32>> {
        let mut clusters: Vec<Range<i32>> = self.accesses.iter().map(|it| it.1.clone()).collect();
        clusters.sort_by_key(|it| it.start);
        clusters.dedup_by(|next, last| {
            let is_near = next.start <= last.end + WIDEST_GAP;
            last.end = if is_near { last.end.max(next.end) } else { last.end };
            is_near
        });
        clusters
    }

    /// The static that it is in, and the size of that, if no DMA can reach it.
    pub fn private_static(&self, program: &Program) -> Option<(Symbol, u32)> {
        match self.place.root {
            Root::Symbol(symbol) if self.place.sharing != Sharing::Shared => {
                Some((symbol, program.data(symbol)?.size))
            }
            _ => None,
        }
    }
}

pub struct Sweeps {
    pub linear: Vec<Sweep>,
    /// The accesses that are in none.
    pub scattered: Vec<(Value, Place)>,
}

impl Sweeps {
    /// An anchor may be tested before the loop, so it must have been written. That is so if it is used in
    /// a block that `always_runs`.
    pub fn new(
        function: &Function,
        roots: &Roots,
        it: &Loop,
        strides: &Strides,
        always_runs: impl Fn(Block) -> bool,
    ) -> Sweeps {
        let mut sweeps = Sweeps { linear: Vec::new(), scattered: Vec::new() };
        let (first, later): (Vec<Block>, _) = it.blocks.iter().partition(|&&it| always_runs(it));
        let insts = |block: &Block| function[*block].insts.iter().copied();
        let first = first.iter().flat_map(insts).map(|value| (value, true));
        for (value, is_sure) in first.chain(later.iter().flat_map(insts).map(|it| (it, false))) {
            let (Op::Load(access) | Op::Store(access)) = function[value].op else { continue };
            let (place, address) = (roots.place(function, value), function[value].args[0]);
            let (anchor, offset) = place.base.map_or((address, 0), |base| (base, place.offset));
            let known = sweeps.linear.iter().enumerate().find_map(|(index, sweep)| {
                let distance = sweep.place.distance_to(&place)?;
                Some((index, sweep.accesses[0].1.start.wrapping_add(distance)))
            });
            let (index, offset) = known.unwrap_or((sweeps.linear.len(), offset));
            let step = strides.of(anchor).filter(|&step| {
                step.unsigned_abs() <= LONGEST_STEP
                    && offset.unsigned_abs() <= FARTHEST
                    && (!place.is_rounded || step % 16 == 0)
                    && keeps_object(function, strides, address)
                    && (is_sure || known.is_some() || is_written(function, it, anchor))
            });
            let Some(step) = step else {
                sweeps.scattered.push((value, place));
                continue;
            };
            if known.is_none() {
                let (accesses, is_of_scalars) = (Vec::new(), !place.is_rounded);
                let new = Sweep { anchor, step, accesses, is_stored: false, is_of_scalars, place };
                sweeps.linear.push(new);
            }
            let sweep = &mut sweeps.linear[index];
            sweep.accesses.push((value, offset..offset + i32::from(access.size)));
            sweep.is_stored |= function[value].op.is_store();
            sweep.is_of_scalars &= access.align < 16;
        }
        sweeps
    }

    /// The pairs of sweeps of which one may store what the other uses. A pointer has room for one promise,
    /// so there are none if testing would cost a promise that it cannot replace, or would add nothing.
    pub fn doubtful_pairs(&self) -> Vec<[usize; 2]> {
        let mut pairs = Vec::new();
        for (second, b) in self.linear.iter().enumerate() {
            for (first, a) in self.linear[..second].iter().enumerate() {
                if (a.is_stored || b.is_stored) && a.place.may_share_object(&b.place) {
                    pairs.push([first, second]);
                }
            }
        }
        let is_open =
            |&[a, b]: &[usize; 2]| self.linear[a].place.may_overlap(&self.linear[b].place);
        let mut promises = self.linear.iter().filter_map(|sweep| sweep.place.promise);
        let may_replace = promises.all(|it| matches!(it.region, Region::Parameter(_)))
            && self.scattered.iter().all(|(_, place)| place.promise.is_none());
        if may_replace && pairs.iter().any(is_open) { pairs } else { Vec::new() }
    }

    /// Whether an access that is in no sweep may meet one that is, with a store on either side.
    pub fn scatters_over_stores(&self, function: &Function) -> bool {
        self.scattered.iter().any(|(access, place)| {
            let meets = |sweep: &Sweep| {
                (sweep.is_stored || function[*access].op.is_store())
                    && sweep.place.may_overlap(place)
            };
            self.linear.iter().any(meets)
        })
    }

    /// Whether nothing changes what a load from a fixed address gives, if no doubtful pair overlaps.
    pub fn is_fixed_if_apart(&self, function: &Function, load: Value) -> bool {
        let is_store = |access: Value| function[access].op.is_store();
        self.linear.iter().filter(|sweep| sweep.step == 0).any(|sweep| {
            let Some((_, own)) = sweep.accesses.iter().find(|it| it.0 == load) else {
                return false;
            };
            let mut near = sweep.accesses.iter().filter(|it| is_store(it.0));
            let mut far = self.scattered.iter().filter(|it| is_store(it.0));
            !near.any(|(_, other)| other.start < own.end && own.start < other.end)
                && !far.any(|(_, other)| other.may_share_object(&sweep.place))
        })
    }
}

/// Whether the checker holds an address against the same object in every iteration, and it can be worked
/// out ahead.
fn keeps_object(function: &Function, strides: &Strides, address: Value) -> bool {
    all_terms(address, |value| {
        let inst = &function[value];
        match strides.is_inside(value) {
            true if inst.origin > Origin::Pointer => None,
            true if matches!(inst.op, Op::Int(op) if op.is_division()) => None,
            true => Some(&inst.args),
            false => Some(&[]),
        }
    })
}

/// Whether an address is made only of constants and of variables that something is known of, as it is of a
/// loop's counter. Nothing is known of one that may be unwritten.
fn is_written(function: &Function, it: &Loop, address: Value) -> bool {
    let tested = |param: Value| {
        let test = function[it.latch.0].exit.args.iter();
        test.flat_map(|&it| &function[it].args).any(|&arg| function.split_offset(arg).0 == param)
    };
    all_terms(address, |value| match function[value].op {
        Op::Parameter if function[value].known != Bits::UNKNOWN || tested(value) => Some(&[]),
        op => op.is_pure().then_some(&function[value].args),
    })
}

/// Whether `operands` accepts a value, and all that it leads on to.
fn all_terms<'a>(value: Value, operands: impl Fn(Value) -> Option<&'a [Value]>) -> bool {
    let mut pending = vec![value];
    for _ in 0..MOST_TERMS {
        match pending.pop().map(&operands) {
            None => return true,
            Some(None) => return false,
            Some(Some(more)) => pending.extend(more),
        }
    }
    false
}
