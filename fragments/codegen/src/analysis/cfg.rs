//! The order of blocks, their predecessors and their dominators.

use std::ops::Range;

use smallvec::SmallVec;

use super::dominators::find_dominators;
use crate::ir::{Block, Function};

const UNREACHABLE: u32 = u32::MAX;

/// The control-flow graph of a function's reachable blocks.
pub struct Cfg {
    /// The blocks in reverse postorder: each after its predecessors, but for back edges.
    pub order: Vec<Block>,
    /// The blocks in a preorder of the dominator tree that is also such an order.
    pub tree_order: Vec<Block>,
    number: Vec<u32>,
    incoming: Vec<SmallVec<[(Block, usize); 2]>>,
    dominator: Vec<Block>,
    /// The part of `tree_order` that each block dominates.
    subtree: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut cfg = Cfg {
            order: reverse_postorder(function),
            tree_order: Vec::new(),
            number: vec![UNREACHABLE; count],
            incoming: vec![SmallVec::new(); count],
            dominator: Vec::new(),
            subtree: vec![(0, 1); count],
        };
        for (number, &block) in (0..).zip(&cfg.order) {
            cfg.number[block.index()] = number;
            for (index, edge) in function[block].exit.edges.iter().enumerate() {
                cfg.incoming[edge.to.index()].push((block, index));
            }
        }
        let dominators = find_dominators(
            function.blocks.len(),
            |block| function.blocks[block].exit.edges.iter().map(|edge| edge.to.index()),
            |block| cfg.incoming[block].iter().map(|(from, _)| from.index()),
        );
        cfg.dominator = dominators.into_iter().map(|block| Block(block as u32)).collect();
        cfg.number_tree();
        cfg
    }

    /// The edges into a block, each as its source and its index there, in the order of their sources.
    pub fn incoming(&self, block: Block) -> &[(Block, usize)] {
        &self.incoming[block.index()]
    }

    /// A block's place in [`Cfg::order`].
    pub fn number(&self, block: Block) -> u32 {
        self.number[block.index()]
    }

    /// Whether an edge goes against [`Cfg::order`], as one edge of every cycle does.
    pub fn is_backward(&self, from: Block, to: Block) -> bool {
        self.number(to) <= self.number(from)
    }

    /// Whether a backward edge leads to the block.
    pub fn starts_cycle(&self, block: Block) -> bool {
        self.incoming(block).last().is_some_and(|&(from, _)| self.is_backward(from, block))
    }

    /// The nearest other block that every path to this one passes. The entry is its own.
    pub fn dominator(&self, block: Block) -> Block {
        self.dominator[block.index()]
    }

    /// Whether every path to `below` passes `above`.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, length) = self.subtree[above.index()];
        self.subtree[below.index()].0.wrapping_sub(start) < length
    }

    /// The part of [`Cfg::tree_order`] that a block dominates.
    pub fn subtree(&self, block: Block) -> Range<u32> {
        let (start, length) = self.subtree[block.index()];
        start..start + length
    }

    fn number_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            let parent = self.dominator(block);
            self.subtree[parent.index()].1 += self.subtree[block.index()].1;
        }
        self.tree_order = vec![Function::ENTRY; self.order.len()];
        let mut next_child = vec![1; self.subtree.len()];
        for &block in &self.order[1..] {
            let parent = self.dominator(block).index();
            let start = next_child[parent];
            next_child[parent] += self.subtree[block.index()].1;
            next_child[block.index()] = start + 1;
            self.subtree[block.index()].0 = start;
            self.tree_order[start as usize] = block;
        }
    }
}

/// The reachable blocks, each after its predecessors, but for back edges.
pub fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = vec![false; function.blocks.len()];
    let mut stack = Vec::with_capacity(function.blocks.len());
    stack.push((Function::ENTRY, function[Function::ENTRY].exit.edges.iter()));
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(edge) if std::mem::replace(&mut seen[edge.to.index()], true) => {}
            Some(edge) => stack.push((edge.to, function[edge.to].exit.edges.iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The block that defines each value.
pub fn defining_blocks(function: &Function) -> Vec<Block> {
    let mut home = vec![Function::ENTRY; function.insts.len()];
    for block in function.block_ids() {
        for value in function[block].params.iter().chain(&function[block].insts) {
            home[value.index()] = block;
        }
    }
    home
}
