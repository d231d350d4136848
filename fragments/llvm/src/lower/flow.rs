//! Blocks, their order, their exits and their phis.

use rustc_hash::FxHashMap;
use spu_codegen::ir::{self, Compare, Emit, Memory, Scalar, Slot};

use super::function::Function;
use super::value::{Held, leaves, register_size};
use super::virtuals::follows_virtual_member;
use crate::Result;
use crate::syntax::{Block, Instruction, Operand, Operation, Type, Typed};

/// A branch is expected to go one way if that is this many times as likely.
const LIKELY_RATIO: u128 = 16;

/// The blocks that can be reached, each after all that dominate it.
#[derive(Default)]
pub struct Flow<'a> {
    /// Indices of the source's blocks. Everything else counts in this order.
    pub order: Vec<usize>,
    numbers: FxHashMap<&'a str, usize>,
    dominators: Vec<usize>,
    pub blocks: Vec<ir::Block>,
    pub current: usize,
    /// Whether each is known to be seldom reached.
    is_rare: Vec<bool>,
    /// What each block must leave for the phis that follow it, by their names.
    outgoing: Vec<Vec<(&'a str, Typed<'a>)>>,
    /// A phi's value is carried in slots, one for each register.
    carriers: FxHashMap<&'a str, Vec<Slot>>,
}

fn targets<'a>(block: &Block<'a>) -> Vec<&'a str> {
    block.instructions.last().map_or_else(Vec::new, |exit| exit.operation.targets())
}

impl<'a> Flow<'a> {
    pub fn new(blocks: &[Block<'a>]) -> Result<Flow<'a>> {
        let indices: FxHashMap<_, _> =
            (0..).zip(blocks).map(|(index, it)| (it.label, index)).collect();
        let mut flow = Flow::default();
        let mut seen = vec![false; blocks.len()];
        let mut stack = vec![(0, targets(&blocks[0]))];
        while let Some((index, rest)) = stack.last_mut() {
            let Some(label) = rest.pop() else {
                flow.order.push(*index);
                stack.pop();
                continue;
            };
            let next = indices.get(label).copied().filter(|&next| next > 0);
            let next: usize =
                next.ok_or_else(|| format!("there is no block `%{label}` to go to"))?;
            if !std::mem::replace(&mut seen[next], true) {
                stack.push((next, targets(&blocks[next])));
            }
        }
        flow.order.reverse();
        flow.numbers =
            (0..).zip(&flow.order).map(|(number, &it)| (blocks[it].label, number)).collect();
        flow.find_dominators(blocks);
        flow.is_rare =
            flow.order.iter().map(|&index| follows_virtual_member(&blocks[index])).collect();

        flow.outgoing = vec![Vec::new(); flow.order.len()];
        for instruction in flow.order.iter().flat_map(|&index| &blocks[index].instructions) {
            let (Operation::Phi { incoming, .. }, Some(name)) =
                (&instruction.operation, instruction.result)
            else {
                continue;
            };
            for (value, from) in incoming {
                // The entry's label is not written.
                let from =
                    if indices.contains_key(from) { flow.numbers.get(from) } else { Some(&0) };
                if let Some(&from) = from {
                    flow.outgoing[from].push((name, value.clone()));
                }
            }
        }
        Ok(flow)
    }

    fn find_dominators(&mut self, blocks: &[Block<'a>]) {
        let successors = |from: usize| {
            targets(&blocks[self.order[from]]).into_iter().map(|label| self.numbers[label])
        };
        let mut predecessors = vec![Vec::new(); self.order.len()];
        for from in 0..self.order.len() {
            successors(from).for_each(|to| predecessors[to].push(from));
        }
        let predecessors = |to: usize| predecessors[to].iter().copied();
        self.dominators = spu_codegen::find_dominators(self.order.len(), successors, predecessors);
    }

    /// Whether every path to the current block passes this one.
    pub fn has_passed(&self, block: usize) -> bool {
        let mut above = self.current;
        while block > 0 && above > block {
            above = self.dominators[above];
        }
        block == 0 || above == block
    }

    fn block(&self, label: &str) -> ir::Block {
        self.blocks[self.numbers[label]]
    }
}

impl<'a> Function<'a, '_, '_> {
    /// The places in which the registers of a phi are carried, each with its size.
    fn carriers(&mut self, name: &'a str, ty: &Type) -> Result<Vec<(u32, Memory)>> {
        let sizes: Vec<_> = leaves(ty)?.iter().map(|leaf| register_size(leaf.1)).collect();
        let new = || sizes.iter().map(|&size| self.builder.new_slot(size, 16)).collect();
        let slots = self.flow.carriers.entry(name).or_insert_with(new).iter();
        let place = |(size, &slot)| (size, Memory::new(self.builder.slot_address(slot), 16));
        Ok(sizes.into_iter().zip(slots).map(place).collect())
    }

    pub fn phi(&mut self, name: &'a str, ty: &Type) -> Result<Held> {
        let places = self.carriers(name, ty)?;
        let registers =
            places.into_iter().map(|(size, from)| self.builder.load_bytes(size, from)).collect();
        self.arrived(ty, registers)
    }

    /// Ends the block with an instruction that has targets.
    pub fn leave(&mut self, exit: &Instruction<'a>) -> Result<()> {
        for (name, value) in std::mem::take(&mut self.flow.outgoing[self.flow.current]) {
            let mut registers = self.held(&value)?;
            if let Operand::Undefined = value.operand {
                registers.fill(self.builder.undefined());
            }
            for ((size, to), register) in self.carriers(name, &value.ty)?.into_iter().zip(registers)
            {
                self.builder.store_bytes(size, to, register);
            }
        }
        match &exit.operation {
            Operation::Jump(target) => self.builder.jump(self.flow.block(target)),
            Operation::Branch { condition, targets } => {
                let expected =
                    self.expectation(condition).map(|it| it != 0).or_else(|| self.weighed(exit));
                let expected =
                    expected.or(self.flow.is_rare[self.flow.numbers[targets[0]]].then_some(false));
                let (condition, [yes, no]) =
                    (self.one(condition)?, targets.map(|it| self.flow.block(it)));
                self.builder.branch(condition, yes, no, expected);
            }
            Operation::Switch { value, default, cases } => self.switch(value, cases, default)?,
            Operation::Goto { address, targets } => {
                let case = |&target| (self.unit.label(self.name, target).into(), target);
                let cases: Vec<_> = targets.iter().map(case).collect();
                match cases.split_last() {
                    Some((last, cases)) => self.switch(address, cases, last.1)?,
                    None => self.builder.unreachable(),
                }
            }
            _ => self.builder.unreachable(),
        }
        Ok(())
    }

    fn weighed(&self, branch: &Instruction<'a>) -> Option<bool> {
        let weights = self.unit.source.node(branch.attributes.attached("prof"))?;
        let [yes, no] = weights.constants().collect::<Vec<_>>()[..] else { return None };
        (yes.max(no) / LIKELY_RATIO >= yes.min(no).max(1)).then_some(yes > no)
    }

    fn switch(
        &mut self,
        value: &Typed<'a>,
        cases: &[(u128, &'a str)],
        default: &str,
    ) -> Result<()> {
        let (bits, value, default) = (value.ty.bits(), self.one(value)?, self.flow.block(default));
        let mut cases: Vec<_> =
            cases.iter().map(|&(case, to)| (case, self.flow.block(to))).collect();
        cases.sort_by_key(|case| case.0);
        cases.dedup_by_key(|case| case.0);
        if bits <= 64 {
            let cases: Vec<_> = cases.into_iter().map(|(case, to)| (case as u64, to)).collect();
            let ty = if bits <= 32 { Scalar::U32 } else { Scalar::U64 };
            self.builder.switch(ty.ty(), value, &cases, default);
            return Ok(());
        }
        for (case, to) in cases {
            let (case, next) = (self.builder.quad(case), self.builder.new_block());
            let is_equal = self.compare(Compare::Eq, false, bits, value, case);
            self.builder.branch(is_equal, to, next, None);
            self.builder.switch_to(next);
        }
        self.builder.jump(default);
        Ok(())
    }
}
