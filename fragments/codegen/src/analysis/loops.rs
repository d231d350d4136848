//! Natural loops and how they nest. A cycle with two ways in is not a loop.

use super::cfg::Cfg;
use crate::ir::{Block, Edge, Exit, Function, Value};

/// A cycle with loops nested deeper than this inside it is not taken for a loop. Little would be
/// gained there, and passes visit a block once for each loop around it.
const TALLEST: usize = 12;

/// A loop with one way in and one way round.
pub struct Loop {
    /// The block outside that jumps to the header, and does nothing else.
    pub preheader: Block,
    pub header: Block,
    /// The block with the back edge, and that edge's index.
    pub latch: (Block, usize),
    /// Its blocks, inner loops' included, in the order of [`Cfg::order`].
    pub blocks: Vec<Block>,
    pub parent: Option<usize>,
    /// How deeply loops nest inside it.
    height: usize,
}

/// The loops of a function.
pub struct Loops {
    /// Each loop before those that contain it.
    pub all: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

impl Loops {
    /// Finds the loops, after giving each a preheader and a single back edge.
    pub fn prepare(function: &mut Function) -> (Cfg, Loops) {
        let mut cfg = Cfg::new(function);
        let count = function.blocks.len();
        for &header in cfg.order.iter().filter(|&&block| cfg.starts_cycle(block)) {
            let (back, entries): (Vec<_>, Vec<_>) =
                cfg.incoming(header).iter().partition(|&&(from, _)| cfg.dominates(header, from));
            if back.len() > 1 {
                funnel(function, header, &back);
            }
            if !back.is_empty()
                && (entries.len() > 1 || function[entries[0].0].exit.edges.len() > 1)
            {
                funnel(function, header, &entries);
            }
        }
        if function.blocks.len() > count {
            cfg = Cfg::new(function);
        }
        let loops = Loops::find(function, &cfg);
        (cfg, loops)
    }

    /// Finds those that have one edge in and one back as it is. Their preheaders may do more than jump.
    pub fn find(function: &Function, cfg: &Cfg) -> Loops {
        let mut loops = Loops { all: Vec::new(), innermost: vec![None; function.blocks.len()] };
        let mut outermost = Vec::new();
        for &header in cfg.order.iter().rev() {
            if let &[(preheader, _), latch] = cfg.incoming(header)
                && cfg.dominates(header, latch.0)
            {
                let found =
                    Loop { preheader, header, latch, blocks: Vec::new(), parent: None, height: 0 };
                loops.add(cfg, found, &mut outermost);
            }
        }
        loops.forget_tall();
        for &block in &cfg.order {
            let mut next = loops.innermost(block);
            while let Some(index) = next {
                loops.all[index].blocks.push(block);
                next = loops.all[index].parent;
            }
        }
        loops
    }

    /// Claims the blocks that reach the latch, and adopts the loops among them. `outermost` leads from
    /// each loop towards the outermost one around it so far, as in a union-find.
    fn add(&mut self, cfg: &Cfg, mut new: Loop, outermost: &mut Vec<usize>) {
        let index = self.all.len();
        outermost.push(index);
        self.innermost[new.header.index()] = Some(index);
        let mut pending = vec![new.latch.0];
        while let Some(block) = pending.pop() {
            let Some(mut inner) = self.innermost(block) else {
                self.innermost[block.index()] = Some(index);
                pending.extend(cfg.incoming(block).iter().map(|&(from, _)| from));
                continue;
            };
            while outermost[inner] != inner {
                outermost[inner] = outermost[outermost[inner]];
                inner = outermost[inner];
            }
            if inner != index {
                outermost[inner] = index;
                self.all[inner].parent = Some(index);
                new.height = new.height.max(self.all[inner].height + 1);
                pending.push(self.all[inner].preheader);
            }
        }
        self.all.push(new);
    }

    /// Drops the loops above [`TALLEST`], and renumbers the rest.
    fn forget_tall(&mut self) {
        let mut kept = 0..;
        let new_index: Vec<Option<usize>> = self
            .all
            .iter()
            .map(|it| if it.height <= TALLEST { kept.next() } else { None })
            .collect();
        self.all.retain(|it| it.height <= TALLEST);
        for index in self.all.iter_mut().map(|it| &mut it.parent).chain(&mut self.innermost) {
            *index = index.and_then(|old| new_index[old]);
        }
    }

    /// The innermost loop around a block. Blocks made since the analysis are in none.
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost.get(block.index()).copied().flatten()
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.innermost(block), |&index| self.all[index].parent)
    }

    /// The loops that contain no other. The deepest, which are likely to be the busiest, come first.
    pub fn innermost_deepest_first(&self) -> Vec<usize> {
        let mut inner: Vec<usize> =
            (0..self.all.len()).filter(|&it| self.all[it].is_innermost()).collect();
        inner.sort_by_key(|&it| std::cmp::Reverse(self.around(self.all[it].header).count()));
        inner
    }

    pub fn contains(&self, index: usize, block: Block) -> bool {
        self.around(block).find(|&around| around >= index) == Some(index)
    }

    /// The edges that leave a loop, each as its source and its index there.
    pub fn exits(&self, function: &Function, index: usize) -> Vec<(Block, usize)> {
        let edges_of =
            |&block: &Block| (0..function[block].exit.edges.len()).map(move |i| (block, i));
        let edges = self.all[index].blocks.iter().flat_map(edges_of);
        edges.filter(|&(from, i)| !self.contains(index, function[from].exit.edges[i].to)).collect()
    }
}

impl Loop {
    pub fn is_innermost(&self) -> bool {
        self.height == 0
    }

    pub fn entry_edge<'f>(&self, function: &'f Function) -> &'f Edge {
        &function[self.preheader].exit.edges[0]
    }

    pub fn back_edge<'f>(&self, function: &'f Function) -> &'f Edge {
        &function[self.latch.0].exit.edges[self.latch.1]
    }

    /// Its instructions, inner loops' included.
    pub fn insts<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| function[block].insts.iter().copied())
    }
}

/// Leads some edges into `to` through one new block.
fn funnel(function: &mut Function, to: Block, edges: &[(Block, usize)]) {
    let block = function.add_block();
    let params = function[to].params.clone();
    let args = params.iter().map(|&param| {
        let copy = function.add_param(block, function[param].width);
        function[copy].known = function[param].known;
        copy
    });
    let edge = Edge { to, args: args.collect() };
    function[block].exit = Exit::jump(edge, function[edges[0].0].exit.line);
    for &(from, index) in edges {
        function[from].exit.edges[index].to = block;
    }
    // With one edge there is nothing to merge, and what it passes stays in plain sight.
    if let &[(from, index)] = edges {
        function[block].params.clear();
        function[block].exit.edges[0].args =
            std::mem::take(&mut function[from].exit.edges[index].args);
    }
}
