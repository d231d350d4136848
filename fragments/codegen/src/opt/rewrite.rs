//! Copies a function an instruction at a time, simplifying each and sharing equal ones.
//!
//! This is constant propagation, value numbering and the removal of decided branches in one walk of
//! the dominator tree. A [`Pass`] rides on it to replace the instructions that it cares about.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::bits;
use crate::analysis::cfg::Cfg;
use crate::ir::{
    Bits, Block, BlockData, Edge, Emit, Exit, ExitKind, Function, Int, Line, Op, Part, Value,
    Values, Width,
};
use crate::program::Program;

/// How many simplifications may start one another.
const DEEPEST_RULE: u32 = 12;
const UNMAPPED: Value = Value(u32::MAX);

/// Changes to make while rewriting.
pub trait Pass {
    /// Called at the start of each block, with the edges into it if all have been written.
    fn enter(&mut self, _out: &mut Rewriter, _incoming: Option<&[(Block, usize)]>) {}

    /// Writes what replaces `value` of the `old` function, whose arguments have become `args`.
    fn rewrite(
        &mut self,
        out: &mut Rewriter,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Value {
        out.emit(old[value].op, old[value].width, args)
    }
}

/// The pass that only simplifies.
pub struct Simplify;

impl Pass for Simplify {}

/// The function being written. Its blocks have the numbers of the old one's.
pub struct Rewriter<'a> {
    pub program: &'a Program,
    pub function: Function,
    pub block: Block,
    cfg: &'a Cfg,
    line: Line,
    /// What the next load or store is to serve.
    pub parts: Vec<Part>,
    leaves: Values,
    /// The latest value of each computation. In this walk an earlier one cannot be in scope.
    computed: FxHashMap<(Op, Width, [Value; 4]), (Value, Block)>,
    /// Conditions that a branch has tested: the answer, and the block where that holds.
    decided: FxHashMap<Value, (bool, Block)>,
    depth: u32,
}

impl Emit for Rewriter<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn emit(&mut self, op: Op, width: Width, args: &[Value]) -> Value {
        if !op.is_leaf() && (self.depth < DEEPEST_RULE || op == Op::Copy) {
            self.depth += 1;
            let simpler = self.simplify(op, width, args);
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        if !op.is_pure() {
            return self.add(op, width, args);
        }
        let key = (op, width, std::array::from_fn(|i| args.get(i).copied().unwrap_or(UNMAPPED)));
        match self.computed.get(&key) {
            Some(&(value, block)) if self.cfg.dominates(block, self.block) => value,
            _ => {
                let value = self.add(op, width, args);
                let home = if op.is_leaf() { Function::ENTRY } else { self.block };
                self.computed.insert(key, (value, home));
                value
            }
        }
    }
}

impl Rewriter<'_> {
    fn add(&mut self, op: Op, width: Width, args: &[Value]) -> Value {
        let known = bits::infer(&self.function, self.program, op, args);
        if let Some(word) = known.value().filter(|_| width == Width::Word && !op.is_leaf()) {
            return self.word(word);
        }
        let value = self.function.add_inst(op, width, args, self.line);
        self.function[value].known = known;
        if op.is_load() || op.is_store() {
            self.function[value].parts = std::mem::take(&mut self.parts);
        }
        let list =
            if op.is_leaf() { &mut self.leaves } else { &mut self.function[self.block].insts };
        list.push(value);
        value
    }

    pub fn known(&self, value: Value) -> Bits {
        self.function[value].known
    }

    /// Whether a word is other than zero here, if that is known.
    pub fn truth(&self, value: Value) -> Option<bool> {
        let known = self.known(value);
        if known.ones != 0 || known.max() == 0 {
            return Some(known.ones != 0);
        }
        let &(truth, block) = self.decided.get(&value)?;
        self.cfg.dominates(block, self.block).then_some(truth)
    }

    /// Rewrites an exit whose values are already new.
    fn simplify_exit(&mut self, mut exit: Exit) -> Exit {
        let taken = match &mut exit.kind {
            ExitKind::Branch { expected } => {
                let (condition, inverted) = self.plain_condition(exit.args[0]);
                exit.args[0] = condition;
                if inverted {
                    exit.edges.swap(0, 1);
                    *expected = expected.map(|first| !first);
                }
                let same = (exit.edges[0] == exit.edges[1]).then_some(true);
                self.truth(condition).or(same).map(|truth| usize::from(!truth))
            }
            ExitKind::Switch(cases) if cases.is_empty() => Some(0),
            ExitKind::Switch(cases) => self.function.constant_word(exit.args[0]).map(|word| {
                let found = cases.binary_search_by_key(&word, |case| case.0);
                found.map_or(0, |index| cases[index].1 as usize)
            }),
            _ => None,
        };
        match taken {
            Some(index) => Exit::jump(exit.edges.swap_remove(index), exit.line),
            None => exit,
        }
    }

    /// A simpler word that is zero just when `condition` is, or (with true) just when it is not.
    fn plain_condition(&self, mut condition: Value) -> (Value, bool) {
        let function = &self.function;
        let is_mask = |&value: &Value| function[value].known.is_mask();
        let mut inverted = false;
        loop {
            let masked = function.with_constant(condition, Int::And).filter(|it| it.1 != 0);
            let zero_test = function.with_constant(condition, Int::Equal).filter(|it| it.1 == 0);
            let opposite = function.complemented(condition).filter(is_mask);
            if let Some(inner) = opposite.or(zero_test.map(|it| it.0)) {
                (condition, inverted) = (inner, !inverted);
            } else if let Some(mask) = masked.map(|it| it.0).filter(is_mask) {
                condition = mask;
            } else {
                return (condition, inverted);
            }
        }
    }
}

/// The walk over the old function.
struct Walk<'a> {
    old: &'a Function,
    out: Rewriter<'a>,
    new_values: Vec<Value>,
    /// The edges written so far into each block.
    incoming: Vec<SmallVec<[(Block, usize); 2]>>,
    reached: Vec<bool>,
}

/// Rewrites a function. It leaves dead instructions and blocks for [`tidy`](super::tidy::tidy).
pub fn rewrite(function: &mut Function, program: &Program, pass: &mut impl Pass) {
    let cfg = Cfg::new(function);
    let count = function.blocks.len();
    let old = Function {
        insts: std::mem::take(&mut function.insts),
        blocks: std::mem::replace(&mut function.blocks, vec![BlockData::default(); count]),
        ..Function::default()
    };
    function.insts.reserve(old.insts.len());
    let out = Rewriter {
        program,
        function: std::mem::take(function),
        block: Function::ENTRY,
        cfg: &cfg,
        line: Line::NONE,
        parts: Vec::new(),
        leaves: Values::new(),
        computed: FxHashMap::with_capacity_and_hasher(old.insts.len() / 2, Default::default()),
        decided: FxHashMap::default(),
        depth: 0,
    };
    let mut walk = Walk {
        old: &old,
        out,
        new_values: vec![UNMAPPED; old.insts.len()],
        incoming: vec![SmallVec::new(); count],
        reached: vec![false; count],
    };
    for &block in &cfg.tree_order {
        if walk.is_reached(block) {
            walk.copy_block(block, pass);
        }
    }
    *function = walk.out.function;
    function[Function::ENTRY].insts.insert_from_slice(0, &walk.out.leaves);
}

impl Walk<'_> {
    fn is_reached(&self, block: Block) -> bool {
        let cfg = self.out.cfg;
        let is_side_entry = |&(from, _): &(Block, usize)| {
            cfg.is_backward(from, block) && !cfg.dominates(block, from)
        };
        block == Function::ENTRY
            || self.reached[cfg.dominator(block).index()]
                && (!self.incoming[block.index()].is_empty()
                    || cfg.incoming(block).iter().any(is_side_entry))
    }

    fn map(&mut self, old: Value, new: Value) {
        self.new_values[old.index()] = new;
        self.out.function.claim(new, self.old[old].origin);
    }

    fn copy_block(&mut self, block: Block, pass: &mut impl Pass) {
        let old = self.old;
        self.reached[block.index()] = true;
        self.out.block = block;
        for position in 0..old[block].params.len() {
            let new = self.copy_param(block, position);
            self.map(old[block].params[position], new);
        }
        let incoming = Some(&self.incoming[block.index()][..]);
        let incoming = incoming.filter(|_| !self.out.cfg.starts_cycle(block));
        if let Some(&[(from, index)]) = incoming
            && let Exit { kind: ExitKind::Branch { .. }, args, .. } = &self.out.function[from].exit
        {
            self.out.decided.insert(args[0], (index == 0, block));
        }
        pass.enter(&mut self.out, incoming);
        for &value in &old[block].insts {
            let args: SmallVec<[Value; 4]> =
                old[value].args.iter().map(|arg| self.new_values[arg.index()]).collect();
            self.out.line = old[value].line;
            self.out.parts.clone_from(&old[value].parts);
            let new = pass.rewrite(&mut self.out, old, value, &args);
            self.map(value, new);
        }
        let mut exit = old[block].exit.clone();
        exit.uses_mut().for_each(|value| *value = self.new_values[value.index()]);
        let exit = self.out.simplify_exit(exit);
        for (index, Edge { to, .. }) in exit.edges.iter().enumerate() {
            self.incoming[to.index()].push((block, index));
        }
        self.out.function[block].exit = exit;
    }

    /// Makes the new parameter, and gives it, or the one value that it always has.
    fn copy_param(&mut self, block: Block, position: usize) -> Value {
        let (old, cfg) = (self.old, self.out.cfg);
        let param = old[block].params[position];
        let new = self.out.function.add_param(block, old[param].width);
        let function = &self.out.function;
        let written = self.incoming[block.index()].iter();
        let written = written.map(|&(from, index)| function[from].exit.edges[index].args[position]);
        let later = cfg.incoming(block).iter().filter(|&&(from, _)| cfg.is_backward(from, block));
        let later = later.map(|&(from, index)| old[from].exit.edges[index].args[position]);
        let later = later.filter(|&arg| arg != param);
        if let Some(first) = written.clone().next()
            && written.clone().all(|arg| arg == first)
            && later.clone().next().is_none()
        {
            return first;
        }
        let arriving =
            written.map(|arg| function[arg].known).chain(later.map(|arg| old[arg].known));
        let known = arriving.reduce(Bits::either).unwrap_or(Bits::UNKNOWN).both(old[param].known);
        self.out.function[new].known = known;
        match known.value() {
            Some(word) if old[param].width == Width::Word => self.out.word(word),
            _ => new,
        }
    }
}
