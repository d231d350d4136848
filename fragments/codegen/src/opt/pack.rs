//! Does with one instruction the like operations whose results end up side by side in a register, as
//! those on a vector's `x`, `y` and `z` do when they are stored.
//!
//! It works back from the permutation that puts them together, for as long as their operands are alike
//! too. Whether that gains depends on what else uses the scalars, and on how the permutations compose,
//! so it is tried on a copy first.

use rustc_hash::FxHashMap;

use super::duplicate::Appender;
use super::narrow::narrow;
use super::pipeline::pipe_of;
use super::rewrite::{Simplify, rewrite};
use super::tidy::find_live;
use super::vectorise::{Lane, time};
use crate::analysis::cfg::defining_blocks;
use crate::analysis::loops::Loops;
use crate::analysis::pointers::Pointers;
use crate::ir::{Block, Emit, Function, Op, Pattern, Pick, Value, Width};
use crate::program::Program;

/// How many operations back to go, and through how many permutations each time.
const DEEPEST: u32 = 24;

/// For each word of a register that matters, a value and which of its words goes there.
type Words = [Option<(Value, u32)>; 4];

/// Packs in the blocks that gain by it, and says whether there were any.
pub fn pack(function: &mut Function, program: &Program) -> bool {
    let seeds = find_seeds(function);
    if seeds.is_empty() {
        return false;
    }
    let (_, loops) = Loops::prepare(function);
    let mut trial = function.clone();
    pack_from(&mut trial, seeds.iter());
    narrow(&mut trial);
    rewrite(&mut trial, program, &mut Simplify);
    let [before, after] = [&*function, &trial].map(|it| times(it, &loops));
    let gains = |(block, _): &&(Block, _)| after[block.index()] < before[block.index()];
    pack_from(function, seeds.iter().filter(gains));
    seeds.iter().any(|it| gains(&it))
}

/// The blocks that have finished permutations with like words, each with those.
fn find_seeds(function: &Function) -> Vec<(Block, FxHashMap<Value, Words>)> {
    let mut is_finished = vec![false; function.insts.len()];
    let others = function.placed().filter(|inst| !matches!(inst.op, Op::Permute(_)));
    let passed = function.blocks.iter().flat_map(|block| block.exit.uses());
    for value in others.flat_map(|inst| inst.args.iter().copied()).chain(passed) {
        is_finished[value.index()] = true;
    }
    let seed = |&value: &Value| {
        if !is_finished[value.index()] || !matches!(function[value].op, Op::Permute(_)) {
            return None;
        }
        let all = [0, 1, 2, 3].map(|word| trace(function, (value, word)));
        let like = |model: Value| {
            all.map(|word| Some(word).filter(|it| function[it.0].op == function[model].op))
        };
        let choices = all.iter().map(|word| like(word.0)).filter(|it| are_alike(function, it));
        Some((value, choices.max_by_key(|words| words.iter().flatten().count())?))
    };
    let in_block = |block: Block| (block, function[block].insts.iter().filter_map(seed).collect());
    function
        .block_ids()
        .map(in_block)
        .filter(|it: &(_, FxHashMap<_, _>)| !it.1.is_empty())
        .collect()
}

/// Follows a word back through permutations for as long as it stays whole.
fn trace(function: &Function, (mut value, mut word): (Value, u32)) -> (Value, u32) {
    for _ in 0..DEEPEST {
        let Op::Permute(pattern) = function[value].op else { break };
        let Pick::Byte(first) = pattern.pick(4 * word) else { break };
        if first % 4 != 0 || (1..4).any(|at| pattern.pick(4 * word + at) != Pick::Byte(first + at))
        {
            break;
        }
        (value, word) = (function[value].args[first as usize / 16], first % 16 / 4);
    }
    (value, word)
}

/// Whether several instructions give these words, and one could.
fn are_alike(function: &Function, words: &Words) -> bool {
    let Some(&(model, _)) = words.iter().flatten().next() else { return false };
    let op = function[model].op;
    let is_like = |&(value, word): &(Value, u32)| {
        function[value].op == op && (word == 0 || matches!(op, Op::Spu(..)))
    };
    !matches!(op, Op::Permute(_))
        && words.iter().flatten().all(is_like)
        && words.iter().flatten().any(|word| word.0 != model)
        && Lane::Word.cost(function, model).is_some()
}

fn pack_from<'a>(
    function: &mut Function,
    seeds: impl Iterator<Item = &'a (Block, FxHashMap<Value, Words>)>,
) {
    let (pointers, home) = (Pointers::new(function), defining_blocks(function));
    let old = function.insts.clone();
    let old = Function { insts: old, ..Function::default() };
    for (block, seeds) in seeds {
        let (insts, line) =
            (std::mem::take(&mut function[*block].insts), function[*block].exit.line);
        let out = Appender(function, *block);
        let mut packer =
            Packer { out, old: &old, pointers: &pointers, home: &home, made: FxHashMap::default() };
        for value in insts {
            if let Some(words) = seeds.get(&value).filter(|words| packer.may_pack(words)) {
                packer.replace(value, words);
            }
            packer.out.0[*block].insts.push(value);
        }
        function[*block].exit.line = line;
    }
}

struct Packer<'a> {
    out: Appender<'a>,
    /// The instructions as they were.
    old: &'a Function,
    pointers: &'a Pointers,
    home: &'a [Block],
    made: FxHashMap<Words, Value>,
}

impl Packer<'_> {
    fn may_pack(&self, words: &Words) -> bool {
        let is_plain = |&(value, _): &(Value, u32)| {
            let mut all = self.old[value].args.iter().chain([&value]);
            self.home[value.index()] == self.out.1 && !all.any(|&it| self.pointers.is_pointer(it))
        };
        are_alike(self.old, words) && words.iter().flatten().all(is_plain)
    }

    /// Makes a permutation take these words from one vector.
    fn replace(&mut self, seed: Value, words: &Words) {
        let packed = self.vector(words, DEEPEST);
        let rest = self.out.copy_of(seed, self.old[seed].args.clone());
        let pick =
            |byte| Pick::Byte(if words[byte as usize / 4].is_some() { byte } else { 16 + byte });
        self.out.0[seed].op = Op::Permute(Pattern::new(pick));
        self.out.0[seed].args = [packed, rest].into_iter().collect();
    }

    fn vector(&mut self, words: &Words, depth: u32) -> Value {
        if let Some(&vector) = self.made.get(words) {
            return vector;
        }
        let vector = match words.iter().flatten().next() {
            Some(&(model, _)) if depth > 0 && self.may_pack(words) => {
                let old = self.old;
                let operand = |position: usize| {
                    let of =
                        |(value, word): (Value, u32)| trace(old, (old[value].args[position], word));
                    self.vector(&words.map(|word| word.map(of)), depth - 1)
                };
                let args: Vec<Value> = (0..old[model].args.len()).map(operand).collect();
                self.out.0[self.out.1].exit.line = old[model].line;
                Lane::Word.compute(&mut self.out, &old[model], &args)
            }
            _ => self.gather(words),
        };
        self.made.insert(*words, vector);
        vector
    }

    fn gather(&mut self, words: &Words) -> Value {
        let mut gathered = self.out.undefined();
        for (to, &(value, from)) in (0..).zip(words).filter_map(|it| Some((it.0, it.1.as_ref()?))) {
            let pick =
                |byte| Pick::Byte(if byte / 4 == to { 16 + 4 * from + byte % 4 } else { byte });
            gathered =
                self.out.emit(Op::Permute(Pattern::new(pick)), Width::Quad, &[gathered, value]);
        }
        gathered
    }
}

/// A guess at how long each block takes, without what will leave its loop.
fn times(function: &Function, loops: &Loops) -> Vec<usize> {
    let (is_live, mut home) =
        (find_live(function, |op| op.has_effect()), defining_blocks(function));
    let time_of = |block: Block| {
        let mut pipes = [0; 2];
        for &value in function[block].insts.iter().filter(|value| is_live[value.index()]) {
            let is_fixed = |index| {
                let mut args = function[value].args.iter();
                function[value].op.is_pure()
                    && !args.any(|arg| loops.contains(index, home[arg.index()]))
            };
            match (loops.innermost(block).filter(|&it| is_fixed(it)), pipe_of(function, value)) {
                (Some(_), _) => home[value.index()] = Function::ENTRY,
                (None, Some(pipe)) => pipes[pipe] += 1,
                (None, None) => {}
            }
        }
        time(pipes)
    };
    function.block_ids().map(time_of).collect()
}
