//! Turns short branches into selects, since a missed branch costs more than both its sides.
//!
//! A load or store on a side of the branch gets a mask. Where the mask is zero the access goes to a
//! scratch quadword on the stack, so it touches no more of the program's memory than the source does.
//! Some need no mask, because of their [neighbours](crate::analysis::neighbours). Their branches go
//! before accesses are made quadwords, in time for the loop to be vectorised.

use std::cell::OnceCell;

use spu_isa::Class;

use super::duplicate::Appender;
use super::obstacles::stays_in_order;
use super::tidy::{absorb_successor, count_entries};
use crate::OptLevel;
use crate::analysis::alias::Roots;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loops;
use crate::analysis::neighbours::Neighbours;
use crate::ir::{
    Access, Block, BlockData, Cargo, Edge, Emit, Exit, ExitKind, Function, Int, Op, Part, Value,
    Width,
};
use crate::program::Program;

/// The most that a branch's sides may cost if the source says which way it goes.
const PREDICTED_COST: usize = 4;
/// A loop of more blocks is unlikely to become one.
const MOST_BLOCKS: usize = 16;

/// Converts the branches whose sides cost little. Blocks must be numbered in order. Says whether there
/// were any.
pub fn predicate(function: &mut Function, program: &Program, level: OptLevel) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(function);
    let is_predicted =
        |it: &BlockData| matches!(it.exit.kind, ExitKind::Branch { expected: Some(_) });
    let needs_loops = level == OptLevel::Speed && function.blocks.iter().any(is_predicted);
    let mut converter = Converter {
        loops: needs_loops.then(|| Loops::find(function, &cfg)),
        cfg,
        head: Function::ENTRY,
        neighbours: OnceCell::new(),
        entries: count_entries(function),
        roots: Roots::new(function, program),
        // The scratch quadword is found from the stack pointer.
        may_guard: !function.has_dynamic_stack(),
        first_new: function.insts.len(),
        function,
        program,
        limit: if level.is_for_speed() { 40 } else { 6 },
    };
    let mut changed = false;
    for head in converter.function.block_ids().rev() {
        while converter.convert(head) {
            changed = true;
        }
    }
    changed
}

struct Converter<'a> {
    function: &'a mut Function,
    program: &'a Program,
    roots: Roots<'a>,
    /// As it was at the start. That still tells what dominates the blocks yet to be converted.
    cfg: Cfg,
    loops: Option<Loops>,
    /// The block whose branch is being converted, and the accesses that lead up to that.
    head: Block,
    neighbours: OnceCell<Neighbours>,
    entries: Vec<u32>,
    may_guard: bool,
    /// The first value made here. Those that are masks mostly simplify away.
    first_new: usize,
    /// The most that the sides of a branch may cost for both to be run.
    limit: usize,
}

impl Converter<'_> {
    fn convert(&mut self, head: Block) -> bool {
        self.head = head;
        self.neighbours.take();
        self.join_sides(head) || self.join_tests(head)
    }

    /// Whether a load or store that is not yet a quadword's can be made whichever way the branch goes.
    fn needs_no_mask(&self, access: Value) -> bool {
        let Converter { function, program, roots, .. } = self;
        let neighbours =
            self.neighbours.get_or_init(|| Neighbours::new(function, roots, &self.cfg, self.head));
        let place = roots.place(function, access);
        match function[access].op {
            op if op.is_volatile() => false,
            Op::Load(_) => neighbours.may_load(function, program, &place),
            _ => neighbours.may_rewrite(function, program, &place),
        }
    }

    fn limit_at(&self, head: Block) -> Option<usize> {
        match self.function[head].exit.kind {
            ExitKind::Branch { expected: None } => Some(self.limit),
            ExitKind::Branch { .. } => {
                Some(self.limit.min(PREDICTED_COST.max(self.worth_of_pipelining(head))))
            }
            _ => None,
        }
    }

    /// What it is worth to have no branch in the loop around a block, if that could then be pipelined.
    fn worth_of_pipelining(&self, block: Block) -> usize {
        let function = &*self.function;
        let Some(loops) = &self.loops else { return 0 };
        let Some(index) = loops.innermost(block) else { return 0 };
        let it = &loops.all[index];
        if !it.is_innermost()
            || it.blocks.len() > MOST_BLOCKS
            || stays_in_order(function, it)
            || loops.exits(function, index).len() > 1
        {
            return 0;
        }
        it.blocks.iter().map(|&block| function.size_of(block)).sum::<usize>() / 2
    }

    fn is_short(&self, block: Block) -> bool {
        self.function[block].insts.len() <= 4 * self.limit
    }

    /// The cost of running a block regardless, if nothing else leads to it and that is allowed.
    fn cost(&self, edge: &Edge) -> Option<usize> {
        let insts = &self.function[edge.to].insts;
        if self.entries[edge.to.index()] != 1 || !edge.args.is_empty() || !self.is_short(edge.to) {
            return None;
        }
        let cost = |&value: &Value| match self.function[value].op {
            op if op.is_leaf() || matches!(op, Op::Copy | Op::Within(_) | Op::Token) => Some(0),
            Op::Unwritten(_) | Op::Begin(_) | Op::End(_) | Op::Count(_) => Some(0),
            Op::Int(_) if value.index() >= self.first_new => Some(0),
            Op::LoadQuad { volatile: false } | Op::StoreQuad { volatile: false } => {
                self.may_guard.then_some(2)
            }
            Op::Load(_) => self.needs_no_mask(value).then_some(2),
            Op::Store(_) => self.needs_no_mask(value).then_some(3),
            _ if !self.function.is_speculable(value) => None,
            Op::Int(op) if op.is_division() => Some(16),
            Op::Int(Int::Mul) => Some(4),
            Op::Spu(opcode, _) if opcode.class() == Class::Double => Some(12),
            _ => Some(1),
        };
        insts.iter().map(cost).sum()
    }

    /// The edge by which a side of a branch reaches a join, and the cost of what lies on the way.
    fn through(&self, edge: &Edge) -> Option<(Edge, usize)> {
        let exit = &self.function[edge.to].exit;
        (exit.kind == ExitKind::Jump)
            .then(|| Some((exit.edges[0].clone(), self.cost(edge)?)))
            .flatten()
    }

    /// Converts `if (c) a; else b;`, where either side may be empty.
    fn join_sides(&mut self, head: Block) -> bool {
        let Some(limit) = self.limit_at(head) else { return false };
        let edges = self.function[head].exit.edges.clone();
        let [(yes, yes_cost), (no, no_cost)] =
            [0, 1].map(|side| self.through(&edges[side]).unwrap_or((edges[side].clone(), 0)));
        let selects = yes.args.iter().zip(&no.args).filter(|(a, b)| a != b).count();
        if yes.to != no.to || yes_cost + no_cost + selects / 2 > limit {
            return false;
        }
        let masks = self.masks(head, self.function[head].exit.args[0]);
        for (edge, mask) in edges.iter().zip(masks).filter(|(edge, _)| edge.to != yes.to) {
            self.pull_in(head, edge.to, mask);
        }
        let joined = self.merge_edges(head, masks[0], &yes, &no);
        self.function[head].exit = Exit::jump(joined, self.function[head].exit.line);
        // A long block cannot become the side of another branch, and would be moved at every `if` above.
        if self.entries[yes.to.index()] == 1 && self.is_short(yes.to) {
            absorb_successor(self.function, head);
        }
        true
    }

    /// Converts `a && b` and `a || b`: a side that tests again, and may go where the other side goes.
    fn join_tests(&mut self, head: Block) -> bool {
        let Some(limit) = self.limit_at(head) else { return false };
        let edges = self.function[head].exit.edges.clone();
        let found = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find(|&(side, shared)| {
            let second = &self.function[edges[side].to].exit;
            self.limit_at(edges[side].to).is_some()
                && second.edges[shared].to == edges[1 - side].to
                && self.cost(&edges[side]).is_some_and(|cost| cost <= limit / 2)
                && !self.has_masked_load(edges[side].to)
                && !self.is_better_as_latch(edges[side].to, second.edges[1 - shared].to)
        });
        let Some((side, shared)) = found else { return false };
        let reached = self.masks(head, self.function[head].exit.args[0])[side];
        let mut second = self.pull_in(head, edges[side].to, reached);
        let goes_on = self.masks(head, second.args[0])[1 - shared];
        let condition = Appender(self.function, head).int(Int::And, reached, goes_on);
        let merged = self.merge_edges(head, reached, &second.edges[shared], &edges[1 - side]);
        let onward = second.edges.swap_remove(1 - shared);
        let says_shared = |exit: &Exit, index: usize| match exit.kind {
            ExitKind::Branch { expected } => expected.map(|first| first == (index == 0)),
            _ => None,
        };
        let first = &self.function[head].exit;
        let expected =
            says_shared(&second, shared).or(says_shared(first, 1 - side)).map(|shared| !shared);
        let exit = Exit::branch(condition, [onward, merged], second.line);
        let kind = ExitKind::Branch { expected };
        self.function[head].exit = Exit { kind, remarks: second.remarks, ..exit };
        true
    }

    /// Whether a block goes round a loop to `next`, and tests a counter or what it loads. A way out of a loop
    /// costs nothing until it is taken, and joining it to that would hide the counter or hold the load up.
    fn is_better_as_latch(&self, block: Block, next: Block) -> bool {
        let (function, body) = (&*self.function, &self.function[block]);
        let is_stepped = |arg: &Value| {
            let (base, step) = function.split_offset(*arg);
            step != 0
                && function[next].params.contains(&base)
                && body.exit.edges.iter().any(|edge| edge.args.contains(arg))
        };
        let mut tested = body.exit.args.clone();
        let counts = function[tested[0]].args.iter().chain(&tested).any(is_stepped);
        let mut loads = false;
        for value in body.insts.iter().rev() {
            if tested.contains(value) {
                tested.extend_from_slice(&function[*value].args);
                loads |= matches!(function[*value].op, Op::LoadQuad { .. });
            }
        }
        next <= self.head && (counts || loads)
    }

    /// A masked load waits for its condition, so a chain of them is slower than the branches.
    fn has_masked_load(&self, block: Block) -> bool {
        self.function[block]
            .insts
            .iter()
            .any(|&value| self.function[value].op.is_load() && self.function[value].is_masked())
    }

    /// The masks of a branch's two edges.
    fn masks(&mut self, head: Block, condition: Value) -> [Value; 2] {
        let mut out = Appender(self.function, head);
        let mask = out.mask_of(condition);
        [mask, out.not(mask)]
    }

    /// Moves a side's instructions to the head, and gives its exit.
    fn pull_in(&mut self, head: Block, side: Block, mask: Value) -> Exit {
        let data = std::mem::take(&mut self.function[side]);
        for value in data.insts {
            let op = self.function[value].op;
            // The other side may still use the slot.
            if matches!(op, Op::End(_)) {
                continue;
            }
            let is_harmless = || {
                self.roots.place(self.function, value).is_harmless(
                    self.function,
                    self.program,
                    value,
                )
            };
            if matches!(op, Op::Load(_) | Op::Store(_)) {
                speculate(self.function, head, value, mask);
            } else if op.is_store() || op.is_count() || op.is_load() && !is_harmless() {
                add_mask(self.function, head, value, mask);
            } else {
                self.function[value].parts.iter_mut().for_each(|part| part.is_certain = false);
            }
            self.function[head].insts.push(value);
        }
        data.exit
    }

    /// One edge in place of two to the same block.
    fn merge_edges(&mut self, head: Block, mask: Value, yes: &Edge, no: &Edge) -> Edge {
        self.entries[yes.to.index()] -= 1;
        let select = |position: usize| {
            if yes.args[position] == no.args[position] {
                return yes.args[position];
            }
            let width = self.function[self.function[yes.to].params[position]].width;
            self.function.append(
                head,
                Op::Select,
                width,
                &[mask, yes.args[position], no.args[position]],
            )
        };
        Edge { to: yes.to, args: (0..yes.args.len()).map(select).collect() }
    }
}

/// Readies a load or store to be made even where `mask` is zero. A store then puts back what was there. It
/// is about to be added to `block`.
fn speculate(function: &mut Function, block: Block, value: Value, mask: Value) {
    let parts = function.parts(value).into_iter().map(|part| Part { is_certain: false, ..part });
    function[value].parts = parts.collect();
    if let (Op::Store(access), &[address, new]) = (function[value].op, &function[value].args[..]) {
        let (load, width) = (
            Op::Load(Access { cargo: Cargo::Bytes, ..access }),
            Width::holding(access.size.into()),
        );
        let old = function.append(block, load, width, &[address]);
        function[value].args[1] = function.append(block, Op::Select, width, &[mask, new, old]);
    }
}

/// Turns a load, a store or a count off where `mask` is zero. It is about to be added to `block`.
pub fn add_mask(function: &mut Function, block: Block, value: Value, mask: Value) {
    let is_masked = function[value].is_masked();
    let guard = match is_masked.then(|| function[value].args.pop()).flatten() {
        Some(inner) => Appender(function, block).int(Int::And, mask, inner),
        None => mask,
    };
    function[value].args.push(guard);
}

/// Leads every return through one block, so that `if (c) return a; return b;` has a join.
pub fn unify_returns(function: &mut Function) {
    let returning: Vec<_> =
        function.block_ids().filter(|&it| function[it].exit.kind == ExitKind::Return).collect();
    let [.., _, last] = returning[..] else { return };
    let count = returning.iter().map(|&block| function[block].exit.args.len()).max().unwrap_or(0);
    let join = function.add_block();
    let params = (0..count).map(|position| {
        let results = returning.iter().filter_map(|&block| function[block].exit.args.get(position));
        let width = results.map(|&value| function[value].width).max();
        function.add_param(join, width.unwrap_or(Width::Quad))
    });
    let args = params.collect();
    function[join].exit = Exit { args, ..function[last].exit.clone() };
    for block in returning {
        let mut args = std::mem::take(&mut function[block].exit.args);
        args.resize_with(count, || Appender(function, block).undefined());
        function[block].exit = Exit::jump(Edge { to: join, args }, function[block].exit.line);
    }
}
