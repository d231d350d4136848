//! Which objects addresses point into, and so which accesses may overlap.
//!
//! Types play no part, so programs that pun them are safe. Two accesses are apart if they are in
//! different objects, or at different offsets from one value, or if one is in an object whose address
//! never got out and the other's object is unknown. Where a function subtracts two objects' addresses,
//! whatever it adds to one of them may be that difference, so the sum's object is unknown. They
//! are also apart if the front end has promised so: see [`regions`](super::regions).

use std::collections::BTreeSet;

use spu_isa::Opcode;

use super::cfg::reverse_postorder;
use super::regions::{Promise, Regions};
use crate::ir::{Block, Function, Int, Op, Part, Slot, Symbol, Value};
use crate::program::Program;

/// The object that a value points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// Any whose address has got out. Plain numbers are here too.
    Unknown,
    Symbol(Symbol),
    Slot(Slot),
}

/// Who else can reach an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Any pointer, any callee, and DMA.
    Shared,
    /// Callees that name it: it is a static whose address is never taken.
    Named,
    /// Nobody: it is a local whose address stays in the function.
    Local,
    /// Anybody, but nobody changes it.
    Constant,
}

/// The memory that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub root: Root,
    pub sharing: Sharing,
    /// What `offset` is from: a value, or else the start of the root.
    pub base: Option<Value>,
    /// Whether `offset` is from `base` rounded down to a quadword.
    pub is_rounded: bool,
    pub offset: i32,
    pub size: u32,
    pub promise: Option<Promise>,
}

impl Place {
    /// Some bytes at a known offset in an object.
    pub const fn fixed(root: Root, sharing: Sharing, offset: i32, size: u32) -> Place {
        Place { root, sharing, base: None, is_rounded: false, offset, size, promise: None }
    }

    /// How far `other` starts after this, if that is known.
    pub fn distance_to(&self, other: &Place) -> Option<i32> {
        let same_base = self.base == other.base && self.is_rounded == other.is_rounded;
        (same_base && (self.base.is_some() || self.root == other.root))
            .then(|| other.offset.wrapping_sub(self.offset))
    }

    /// Where `other` starts in this, if it lies wholly inside.
    pub fn covers(&self, other: &Place) -> Option<u32> {
        let start = u32::try_from(self.distance_to(other)?).ok()?;
        (start + other.size <= self.size).then_some(start)
    }

    /// Whether a store to one could change the other. This also holds of quadword accesses, which
    /// ignore the low bits of their addresses: those 16 or more apart are different quadwords.
    pub fn may_overlap(&self, other: &Place) -> bool {
        match self.distance_to(other) {
            Some(distance) => self.meets(other, distance),
            None if self
                .promise
                .zip(other.promise)
                .is_some_and(|(a, b)| a.is_apart(&b, Some(0))) =>
            {
                false
            }
            None => self.may_share_object(other),
        }
    }

    /// The same, where `other` starts so far after this.
    pub fn meets(&self, other: &Place, distance: i32) -> bool {
        !self.is_either_constant(other)
            && -(other.size as i32) < distance
            && distance < self.size as i32
    }

    /// The same, where only their objects are known.
    pub fn may_share_object(&self, other: &Place) -> bool {
        match (self.root, other.root) {
            _ if self.is_either_constant(other) => false,
            (Root::Unknown, _) => other.sharing == Sharing::Shared,
            (_, Root::Unknown) => self.sharing == Sharing::Shared,
            (a, b) => a == b,
        }
    }

    fn is_either_constant(&self, other: &Place) -> bool {
        self.sharing == Sharing::Constant || other.sharing == Sharing::Constant
    }

    /// Whether calls and channel operations leave it alone.
    pub fn survives_barriers(&self) -> bool {
        matches!(self.sharing, Sharing::Local | Sharing::Constant)
    }

    /// The size of its object, if it is at a known offset in one whose size is known.
    pub fn object_size(&self, function: &Function, program: &Program) -> Option<u32> {
        match self.root {
            _ if self.base.is_some() => None,
            Root::Slot(slot) => Some(function[slot].size),
            Root::Symbol(symbol) => program.data(symbol).map(|data| data.size),
            Root::Unknown => None,
        }
    }

    /// Whether all that `access`, which touches this place, does for the source is sure to be inside a
    /// live object.
    pub fn holds_parts(&self, function: &Function, program: &Program, access: Value) -> bool {
        let Some(size) = self.object_size(function, program) else { return false };
        !matches!(self.root, Root::Slot(slot) if function[slot].is_outlived)
            && function.parts(access).iter().all(|part| self.holds(part, size))
    }

    /// Whether a part of an access to it lies within an object of this size.
    pub fn holds(&self, part: &Part, size: u32) -> bool {
        let base = if part.is_aligned { self.offset & !15 } else { self.offset };
        let start = i64::from(base) + i64::from(part.offset);
        start >= 0 && start + i64::from(part.size) <= size.into()
    }

    /// Whether `access` may read it where the source does not: no DMA can be writing it, and the checker
    /// has nothing against it. Unless it is constant no DMA can be reading it either.
    pub fn is_harmless(&self, function: &Function, program: &Program, access: Value) -> bool {
        let end = i64::from(self.offset) + i64::from(self.size);
        let is_inside = |size: u32| self.offset >= 0 && end <= i64::from(size.div_ceil(16)) * 16;
        self.sharing != Sharing::Shared
            && self.object_size(function, program).is_some_and(is_inside)
            && self.holds_parts(function, program, access)
    }
}

/// The root of every value of a function.
pub struct Roots<'p> {
    program: &'p Program,
    roots: Vec<Option<Root>>,
    /// The objects whose addresses are subtracted from those of others.
    bridged: Vec<Root>,
    escaped_slots: Vec<bool>,
    pub regions: Regions,
    /// The symbols whose addresses this function lets out.
    pub escaped_symbols: BTreeSet<Symbol>,
}

impl<'p> Roots<'p> {
    pub fn new(function: &Function, program: &'p Program) -> Roots<'p> {
        let order = reverse_postorder(function);
        let mut roots = Roots {
            program,
            regions: Regions::new(function, &order),
            roots: Vec::new(),
            bridged: Vec::new(),
            escaped_slots: vec![false; function.slots.len()],
            escaped_symbols: BTreeSet::new(),
        };
        roots.solve(function, &order);
        for inst in function.placed().filter(|inst| inst.op == Op::Int(Int::Sub)) {
            let ends = [0, 1].map(|position| roots.of(inst.args[position]));
            if ends[0] != ends[1] && !ends.contains(&Root::Unknown) {
                roots.bridged.extend(ends);
            }
        }
        if !roots.bridged.is_empty() {
            roots.bridged.sort_unstable();
            roots.solve(function, &order);
        }
        roots.find_escapes(function);
        roots
    }

    fn solve(&mut self, function: &Function, order: &[Block]) {
        const ROUNDS: usize = 32;
        self.roots = vec![None; function.insts.len()];
        for param in &function[Function::ENTRY].params {
            self.roots[param.index()] = Some(Root::Unknown);
        }
        if !(0..ROUNDS).any(|_| !self.propagate(function, order)) {
            for param in function.blocks.iter().flat_map(|block| &block.params) {
                self.roots[param.index()] = Some(Root::Unknown);
            }
            self.propagate(function, order);
        }
    }

    pub fn of(&self, value: Value) -> Root {
        self.roots.get(value.index()).copied().flatten().unwrap_or(Root::Unknown)
    }

    /// Runs through the function once, and says whether a parameter already passed has changed.
    fn propagate(&mut self, function: &Function, order: &[Block]) -> bool {
        let mut changed = false;
        for &block in order {
            for &value in &function[block].insts {
                self.roots[value.index()] = Some(self.derive(function, value));
            }
            for edge in &function[block].exit.edges {
                for (param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                    let arriving = self.of(arg);
                    let root = self.roots[param.index()].get_or_insert(arriving);
                    if *root != arriving && *root != Root::Unknown {
                        (*root, changed) = (Root::Unknown, true);
                    }
                }
            }
        }
        changed
    }

    fn derive(&self, function: &Function, value: Value) -> Root {
        let args = &function[value].args;
        let may_cross = |root: Root| {
            self.bridged.binary_search(&root).is_ok() && function.constant(args[1]).is_none()
        };
        match function[value].op {
            Op::Address(symbol, _) if self.program.is_distinct_object(symbol) => {
                Root::Symbol(symbol)
            }
            Op::SlotAddress(slot) => Root::Slot(slot),
            Op::Aligned | Op::Within(_) | Op::Copy => self.of(args[0]),
            Op::Int(Int::Add) => match (self.of(args[0]), self.of(args[1])) {
                (root, Root::Unknown) | (Root::Unknown, root) if !may_cross(root) => root,
                _ => Root::Unknown,
            },
            // What is subtracted is too small to be an address itself.
            Op::Int(Int::Sub) if function[args[1]].known.signs > 24 => self.of(args[0]),
            // Rounding an address down.
            Op::Int(Int::And) if function[args[1]].known.ones >= !0xFFF => self.of(args[0]),
            Op::Select if self.of(args[1]) == self.of(args[2]) => self.of(args[1]),
            _ => Root::Unknown,
        }
    }

    /// An address gets out wherever it goes that does not keep its root.
    fn find_escapes(&mut self, function: &Function) {
        for block in &function.blocks {
            for &value in &block.insts {
                let inst = &function[value];
                let harmless = match inst.op {
                    Op::Int(Int::Equal | Int::GreaterSigned | Int::GreaterUnsigned) => 2,
                    op if (op.is_load() || op.is_store()) && !op.is_volatile() => 1,
                    // These take only an address's place in its quadword.
                    Op::Spu(Opcode::Cbd | Opcode::Chd | Opcode::Cwd | Opcode::Cdd, _) => 1,
                    Op::Int(Int::And) if function[inst.args[1]].known.max() < 16 => 2,
                    _ => 0,
                };
                let is_rotation = matches!(inst.op, Op::Spu(Opcode::Rotqby, _));
                for &arg in &inst.args[harmless..inst.args.len() - usize::from(is_rotation)] {
                    self.flow(arg, self.of(value));
                }
            }
            for &arg in &block.exit.args {
                self.flow(arg, Root::Unknown);
            }
            for edge in &block.exit.edges {
                for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                    self.flow(arg, self.of(param));
                }
            }
        }
    }

    fn flow(&mut self, value: Value, into: Root) {
        match self.of(value) {
            root if root == into => {}
            Root::Slot(slot) => self.escaped_slots[slot.index()] = true,
            Root::Symbol(symbol) => drop(self.escaped_symbols.insert(symbol)),
            Root::Unknown => {}
        }
    }

    /// The place that a load or store touches, or the whole of a slot that begins or ends.
    pub fn place(&self, function: &Function, access: Value) -> Place {
        if let Some(slot) = function[access].op.scoped_slot() {
            // Only what is known to be in the slot needs to keep its side of that.
            return Place::fixed(Root::Slot(slot), Sharing::Local, 0, function[slot].size);
        }
        let address = function[access].args[0];
        self.place_at(function, address, address, function[access].op)
    }

    /// The place that `op` touches at an address. `function` may be a rewriting of the one that was
    /// analysed, where the address was `old`.
    pub fn place_at(&self, function: &Function, old: Value, address: Value, op: Op) -> Place {
        let root = self.of(old);
        let size = match op {
            Op::Load(access) | Op::Store(access) => access.size.into(),
            _ => 16,
        };
        let (mut base, mut offset) = function.split_offset(address);
        let mut is_rounded = false;
        if function[base].op == Op::Aligned {
            base = function[base].args[0];
            if let (inner, more) = function.split_offset(base)
                && more % 16 == 0
            {
                (base, offset) = (inner, offset.wrapping_add(more));
            }
            // A quadword access rounds its address in any case.
            is_rounded = matches!(op, Op::Load(_) | Op::Store(_));
        }
        let (base, start) = match function[base].op {
            Op::Address(symbol, start) if root == Root::Symbol(symbol) => {
                (None, if is_rounded { start & !15 } else { start })
            }
            Op::SlotAddress(slot) if root == Root::Slot(slot) => (None, 0),
            _ => (Some(base), 0),
        };
        let sharing = match root {
            Root::Slot(slot) if self.escaped_slots.get(slot.index()) != Some(&true) => {
                Sharing::Local
            }
            Root::Symbol(symbol) => match self.program.sharing(symbol) {
                // A pass may have hidden a root since the unit was surveyed.
                Sharing::Named if self.escaped_symbols.contains(&symbol) => Sharing::Shared,
                sharing => sharing,
            },
            _ => Sharing::Shared,
        };
        let offset = start.wrapping_add(offset as i32);
        let (is_rounded, promise) = (is_rounded && base.is_some(), self.regions.of_access(old, op));
        Place { root, sharing, base, is_rounded, offset, size, promise }
    }
}
