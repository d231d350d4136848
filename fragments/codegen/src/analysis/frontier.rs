//! Dominance frontiers, found on demand, since all of them together can be quadratic in size.
//!
//! A block's frontier is where the edges lead that start in its subtree of the dominator tree and end
//! no deeper than it is. With the edges in the tree's order, a tree of least depths finds those.

use std::ops::Range;

use super::cfg::Cfg;
use crate::ir::{Block, Function};

/// The depth of an edge that has been taken, or does not exist.
const GONE: u32 = u32::MAX;

pub struct Frontiers<'c> {
    cfg: &'c Cfg,
    /// Of each block in the dominator tree.
    depth: Vec<u32>,
    /// Where each edge leads, but for those of the dominator tree itself.
    targets: Vec<Block>,
    /// For each place in [`Cfg::tree_order`], and for its end, how many edges start before it.
    edges_before: Vec<usize>,
    /// A binary heap's layout, from index 1. The second half has the depth of each edge's target.
    least_depth: Vec<u32>,
    taken: Vec<usize>,
}

impl<'c> Frontiers<'c> {
    pub fn new(function: &Function, cfg: &'c Cfg) -> Frontiers<'c> {
        let mut depth = vec![0; function.blocks.len()];
        for &block in &cfg.order[1..] {
            depth[block.index()] = depth[cfg.dominator(block).index()] + 1;
        }
        let mut targets = Vec::new();
        let mut edges_before = vec![0];
        for &block in &cfg.tree_order {
            let all = function[block].exit.edges.iter().map(|edge| edge.to);
            targets.extend(all.filter(|&to| cfg.dominator(to) != block));
            edges_before.push(targets.len());
        }
        let leaves = targets.len().next_power_of_two();
        let mut least_depth = vec![GONE; 2 * leaves];
        for (edge, target) in targets.iter().enumerate() {
            least_depth[leaves + edge] = depth[target.index()];
        }
        for node in (1..leaves).rev() {
            least_depth[node] = least_depth[2 * node].min(least_depth[2 * node + 1]);
        }
        Frontiers { cfg, depth, targets, edges_before, least_depth, taken: Vec::new() }
    }

    /// Adds a block's frontier to `found`, once for each edge. Those edges are not found again until
    /// [`Frontiers::restore`].
    pub fn take(&mut self, block: Block, found: &mut Vec<Block>) {
        let Range { start, end } = self.cfg.subtree(block);
        let edges = self.edges_before[start as usize]..self.edges_before[end as usize];
        let first = self.taken.len();
        self.search(1, 0..self.least_depth.len() / 2, &edges, self.depth[block.index()]);
        found.extend(self.taken[first..].iter().map(|&edge| self.targets[edge]));
    }

    /// Takes those of the `wanted` edges under a node that end no deeper than `deepest`.
    fn search(&mut self, node: usize, under: Range<usize>, wanted: &Range<usize>, deepest: u32) {
        if self.least_depth[node] > deepest
            || under.end <= wanted.start
            || wanted.end <= under.start
        {
            return;
        }
        if under.len() == 1 {
            self.least_depth[node] = GONE;
            return self.taken.push(under.start);
        }
        let middle = under.start.midpoint(under.end);
        self.search(2 * node, under.start..middle, wanted, deepest);
        self.search(2 * node + 1, middle..under.end, wanted, deepest);
        self.least_depth[node] = self.least_depth[2 * node].min(self.least_depth[2 * node + 1]);
    }

    /// Puts back every edge that has been taken.
    pub fn restore(&mut self) {
        for edge in self.taken.drain(..) {
            let depth = self.depth[self.targets[edge].index()];
            let mut node = self.least_depth.len() / 2 + edge;
            while node > 0 && self.least_depth[node] > depth {
                self.least_depth[node] = depth;
                node /= 2;
            }
        }
    }
}
