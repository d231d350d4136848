//! Which [`Region`] each pointer leads into, and so which accesses a front end has promised are apart.
//!
//! The promises are about bytes. A store of less than a quadword also writes back the bytes around it,
//! which may be another region's. So once accesses are quadwords, two regions that both have such
//! stores are no longer apart.

use rustc_hash::FxHashSet;

use crate::ir::{Block, ExitKind, Function, Int, Op, Region, Value};

/// A region, with its key as a value plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promise {
    pub region: Region,
    pub key: Value,
    pub key_offset: u32,
    /// Whether the access may be part of a store that writes back bytes of other regions.
    pub is_ragged: bool,
}

impl Promise {
    /// Whether two accesses are apart, where the value of a key has grown by `growth` between this one
    /// and `later`, if that is known.
    pub fn is_apart(&self, later: &Promise, growth: Option<i32>) -> bool {
        let growth = growth.filter(|_| self.key == later.key);
        if let (Region::Tested { number: a, .. }, Region::Tested { number: b, .. }) =
            (self.region, later.region)
        {
            return a.zip(b).is_some_and(|(a, b)| a != b) && growth == Some(0);
        }
        let growth = growth.filter(|_| !(self.is_ragged && later.is_ragged));
        match (self.region, later.region) {
            (Region::Parameter(a), Region::Parameter(b)) => a != b && growth == Some(0),
            (Region::Instance { size: a, .. }, Region::Instance { size: b, .. }) => {
                let differs =
                    |growth| later.key_offset.wrapping_add_signed(growth) != self.key_offset;
                a != b || growth.is_some_and(differs)
            }
            (Region::Instance { .. }, Region::Common)
            | (Region::Common, Region::Instance { .. }) => true,
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Regions {
    /// For each value. It is empty if the function has no promises.
    promises: Vec<Option<Promise>>,
    /// Those with a store of less than a quadword.
    ragged: FxHashSet<Region>,
    /// Whether a pointer into an instance goes where it cannot be followed, such as to the MFC.
    pub instances_escape: bool,
    /// The same of a parameter. Its promise could then turn up again after the call, when it no longer holds.
    pub parameters_escape: bool,
}

/// What the regions that may be the same bytes have in common.
fn class_of(region: Region) -> Region {
    match region {
        Region::Instance { size, .. } => {
            Region::Instance { size, is_aligned: false, is_fetched: false }
        }
        other => other,
    }
}

impl Regions {
    /// `order` has each block after its predecessors, but for back edges.
    pub fn new(function: &Function, order: &[Block]) -> Regions {
        const ROUNDS: usize = 32;
        if !function.placed().any(|inst| matches!(inst.op, Op::Within(_))) {
            return Regions::default();
        }
        let mut regions =
            Regions { promises: vec![None; function.insts.len()], ..Regions::default() };
        let mut is_reached = vec![false; function.blocks.len()];
        if !(0..ROUNDS).any(|_| !regions.propagate(function, order, &mut is_reached)) {
            return Regions::default();
        }
        for &block in order {
            regions.survey(function, block);
        }
        regions
    }

    fn of(&self, value: Value) -> Option<Promise> {
        self.promises.get(value.index()).copied().flatten()
    }

    /// What is promised of the access `op` at `address`.
    pub fn of_access(&self, address: Value, op: Op) -> Option<Promise> {
        let promise = self.of(address)?;
        let is_ragged = matches!(op, Op::LoadQuad { .. } | Op::StoreQuad { .. })
            && !matches!(promise.region, Region::Instance { is_aligned: true, .. })
            && self.ragged.contains(&class_of(promise.region));
        Some(Promise { is_ragged, ..promise })
    }

    /// Runs through the function once, and says whether a parameter has lost its promise.
    fn propagate(&mut self, function: &Function, order: &[Block], is_reached: &mut [bool]) -> bool {
        let mut changed = false;
        for &block in order {
            for &value in &function[block].insts {
                self.promises[value.index()] = self.derive(function, value);
            }
            for edge in &function[block].exit.edges {
                let is_first = !std::mem::replace(&mut is_reached[edge.to.index()], true);
                for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                    if is_first {
                        self.promises[param.index()] = self.of(arg);
                    } else if self.of(param) != self.of(arg) {
                        changed |= self.promises[param.index()].take().is_some();
                    }
                }
            }
        }
        changed
    }

    fn derive(&self, function: &Function, value: Value) -> Option<Promise> {
        let args = &function[value].args;
        match function[value].op {
            // What a job says of a pointer tells more than what a callee says of it. And a local that is
            // made from a parameter is not apart from that.
            Op::Within(Region::Parameter(_))
                if self.of(args[0]).is_some_and(|it| {
                    !matches!(it.region, Region::Parameter(_)) || it.key == args[1]
                }) =>
            {
                self.of(args[0])
            }
            Op::Within(region) => {
                let (key, key_offset) = function.split_offset(args[1]);
                Some(Promise { region, key, key_offset, is_ragged: false })
            }
            Op::Aligned | Op::Copy => self.of(args[0]),
            Op::Int(Int::Add) => self.of(args[0]).xor(self.of(args[1])),
            Op::Select if self.of(args[1]) == self.of(args[2]) => self.of(args[1]),
            _ => None,
        }
    }

    fn survey(&mut self, function: &Function, block: Block) {
        for &value in &function[block].insts {
            let inst = &function[value];
            let is_access = inst.op.is_load() || inst.op.is_store();
            for &arg in &inst.args[usize::from(is_access)..] {
                let is_compared = matches!(inst.op, Op::Int(Int::Equal | Int::GreaterUnsigned));
                self.flow(arg, Some(if is_compared { arg } else { value }));
            }
            if matches!(inst.op, Op::StoreQuad { .. })
                && let Some(promise) = self.of(inst.args[0])
            {
                let certain = inst.parts.iter().filter(|part| part.is_certain && part.is_aligned);
                let holds = |byte: i32| {
                    certain.clone().any(|it| (it.offset.into()..it.end()).contains(&byte))
                };
                if !(0..16).all(holds) {
                    self.ragged.insert(class_of(promise.region));
                }
            }
        }
        for edge in &function[block].exit.edges {
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                self.flow(arg, Some(param));
            }
        }
        if function[block].exit.kind == ExitKind::Return {
            for &result in &function[block].exit.args {
                self.flow(result, None);
            }
        }
    }

    fn flow(&mut self, value: Value, into: Option<Value>) {
        let lost =
            self.of(value).filter(|&promise| Some(promise) != into.and_then(|it| self.of(it)));
        match lost.map(|promise| promise.region) {
            Some(Region::Instance { .. }) => self.instances_escape = true,
            Some(Region::Parameter(_)) => self.parameters_escape = true,
            Some(Region::Common | Region::Tested { .. }) | None => {}
        }
    }
}
