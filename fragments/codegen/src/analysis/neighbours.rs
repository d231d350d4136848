//! Which loads and stores can do no harm where the source does not make them, because of those that
//! it has made already.
//!
//! An access shows that its element of an array exists, or that its instance is not null. The rest of
//! that element is then as safe to touch, if no DMA can reach it.

use super::alias::{Place, Root, Roots, Sharing};
use super::cfg::Cfg;
use crate::ir::{Block, Cargo, Function, Int, Op, Region, Value};
use crate::program::Program;

/// How many instructions back to look, and through how many blocks.
const FARTHEST: usize = 200;
const MOST_BLOCKS: usize = 12;
/// How many terms of an address to look at.
const DEEPEST: u32 = 6;

/// The loads and stores, not yet made quadwords, that come before the end of a block on every path.
pub struct Neighbours {
    accessed: Vec<Place>,
    /// The places that the block itself stores, after its last call or channel operation.
    stored: Vec<Place>,
    instances_are_private: bool,
}

impl Neighbours {
    pub fn new(function: &Function, roots: &Roots, cfg: &Cfg, block: Block) -> Neighbours {
        let above = |&block: &Block| (block != Function::ENTRY).then(|| cfg.dominator(block));
        let blocks = std::iter::successors(Some(block), above).take(MOST_BLOCKS);
        let earlier = blocks.flat_map(|block| function[block].insts.iter().rev().copied());
        // A vector may be loaded from past an object's end.
        let is_evidence = |&value: &Value| matches!(function[value].op, Op::Load(it) | Op::Store(it) if it.cargo != Cargo::Vector);
        let own = function[block].insts.iter().rev().copied().take(FARTHEST);
        let stored = own
            .take_while(|&value| !function[value].op.is_barrier())
            .filter(|&value| matches!(function[value].op, Op::Store(_)));
        let place = |value| roots.place(function, value);
        Neighbours {
            accessed: earlier.take(FARTHEST).filter(is_evidence).map(place).collect(),
            stored: stored.map(place).collect(),
            instances_are_private: !roots.regions.instances_escape,
        }
    }

    pub fn may_load(&self, function: &Function, program: &Program, place: &Place) -> bool {
        if place
            .promise
            .is_some_and(|it| matches!(it.region, Region::Tested { is_inside: true, .. }))
        {
            return true;
        }
        if place.base.is_none() {
            let is_inside = |size| place.offset >= 0 && place.offset as u32 + place.size <= size;
            return place.sharing != Sharing::Shared
                && !matches!(place.root, Root::Slot(_))
                && place.object_size(function, program).is_some_and(is_inside);
        }
        let Some(element) = self.element(function, program, place) else { return false };
        let start = |place: &Place| i64::from(place.offset) - element.0;
        let holds =
            |place: &Place| start(place) >= 0 && start(place) + i64::from(place.size) <= element.1;
        holds(place) && self.accessed.iter().any(|it| it.distance_to(place).is_some() && holds(it))
    }

    /// Whether what the place holds may be loaded and stored again.
    pub fn may_rewrite(&self, function: &Function, program: &Program, place: &Place) -> bool {
        let has_value = match place.promise.map(|promise| promise.region) {
            Some(Region::Instance { is_fetched, .. }) => is_fetched,
            _ => place.sharing == Sharing::Named,
        };
        has_value && self.may_load(function, program, place) || self.stored.contains(place)
    }

    /// Where the element that a place starts in begins, from the place's base, and its size. It gives
    /// `None` if DMA may reach that.
    fn element(&self, function: &Function, program: &Program, place: &Place) -> Option<(i64, i64)> {
        let base = place.base?;
        if let Op::Within(Region::Instance { size, .. }) = function[base].op {
            return self.instances_are_private.then_some((0, size.into()));
        }
        let Root::Symbol(symbol) = place.root else { return None };
        let size = program.data(symbol).filter(|_| place.sharing != Sharing::Shared)?.size;
        let (start, stride) = progression(function, base, DEEPEST);
        let (start, stride) = (i64::from(start?), i64::from(stride));
        let is_whole = stride > 0 && i64::from(size) % stride == 0;
        let is_whole = is_whole && (!place.is_rounded || start % 16 == 0 && stride % 16 == 0);
        let offset = i64::from(place.offset);
        is_whole.then(|| (offset - (start + offset).rem_euclid(stride), stride))
    }
}

/// A sum as the offset of the symbol's address that is among its terms, if one is, and a number that all
/// its other terms are multiples of.
fn progression(function: &Function, value: Value, depth: u32) -> (Option<i32>, u32) {
    let inst = &function[value];
    let constant = || function.constant_word(inst.args[1]);
    match inst.op {
        Op::Address(_, offset) => (Some(offset), 0),
        Op::Int(Int::Add) if depth > 0 => {
            let [a, b] = [0, 1].map(|at| progression(function, inst.args[at], depth - 1));
            (a.0.xor(b.0), greatest_common_divisor(a.1, b.1))
        }
        Op::Int(Int::Mul) if let Some(factor) = constant() => {
            (None, (factor as i32).unsigned_abs())
        }
        Op::Int(Int::Shl) if let Some(count @ ..31) = constant() => (None, 1 << count),
        _ => (None, 1),
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
