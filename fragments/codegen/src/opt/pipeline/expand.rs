//! Writes a pipelined loop: its prologue, the loop itself, and its epilogue.
//!
//! An iteration's *age* is how many have started since it did. A pass does stage `n` of the iteration
//! of age `n`. Each block of the prologue is a pass that lacks the older iterations, and each block of
//! the epilogue finishes one iteration, so the loop can end after any number of them.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Remade, Work};
use super::modulo::Schedule;
use crate::analysis::loops::Loop;
use crate::ir::{Bits, Block, Edge, Emit, Exit, ExitKind, Function, Value};
use crate::opt::duplicate::Appender;

/// What one block hands to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// The variable that stands for a parameter. A linear one has its value at age 0.
    Variable(Value),
    /// A value of the iteration of this age.
    Aged(Value, u32),
}

impl Key {
    fn value(self) -> Value {
        let (Key::Variable(value) | Key::Aged(value, _)) = self;
        value
    }
}

struct Expander<'a> {
    function: &'a mut Function,
    graph: &'a Graph,
    schedule: &'a Schedule,
    /// The old loop's exit, and which of its edges goes round.
    exit: Exit,
    back: usize,
    /// Every key that an edge passes. Many are not needed, and are tidied away.
    keys: Vec<Key>,
    block: Block,
    values: FxHashMap<Key, Value>,
}

pub fn expand(function: &mut Function, it: &Loop, graph: &Graph, schedule: &Schedule) {
    let old = std::mem::take(&mut function[it.header]);
    let variables = old.params.iter().map(|&param| Key::Variable(param));
    let entry = std::mem::take(&mut function[it.preheader].exit.edges[0].args);
    let mut keys: Vec<Key> = variables.clone().collect();
    for (index, node) in graph.nodes.iter().enumerate() {
        if let Work::Read(value) | Work::Inst(value) = node.work {
            keys.extend(
                (schedule.stage(index) + 1..schedule.stages).map(|age| Key::Aged(value, age)),
            );
        }
    }
    let values = variables.zip(entry).collect();
    let (exit, back, block) = (old.exit, it.latch.1, it.header);
    let mut out = Expander { function, graph, schedule, exit, back, keys, block, values };

    // The one at index `n` finishes the iteration of age `n + 1`.
    let epilogue: Vec<Block> = (1..schedule.stages).map(|_| out.add_block()).collect();
    // There a variable has gone a step past the last iteration, and out of the range that is known of it.
    for &block in &epilogue {
        for position in 0..old.params.len() {
            let variable = out.function[block].params[position];
            out.function[variable].known = Bits::UNKNOWN;
        }
    }
    let kernel = out.add_block();
    for (oldest, &finish) in (0..).zip(&epilogue) {
        let next = if finish == epilogue[epilogue.len() - 1] { kernel } else { out.add_block() };
        let exit = out.pass(oldest, next, finish);
        exit.kind = ExitKind::Branch { expected: Some(back == 0) };
        exit.remarks.clear();
        out.enter(next);
    }
    out.pass(schedule.stages - 1, kernel, epilogue[epilogue.len() - 1]);
    for (index, &block) in epilogue.iter().enumerate().rev() {
        out.enter(block);
        out.finish_iteration(index as u32 + 1);
        if let Some(&next) = epilogue[..index].last() {
            out.function[block].exit = Exit::jump(out.edge_to(next), out.exit.line);
        }
    }
    out.leave(old.params.into_iter().chain(old.insts).collect());
}

impl Expander<'_> {
    fn add_block(&mut self) -> Block {
        let block = self.function.add_block();
        for &key in &self.keys {
            let param = self.function.add_param(block, self.function[key.value()].width);
            self.function[param].known = self.function[key.value()].known;
        }
        block
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        self.values = self.keys.iter().copied().zip(self.function[block].params.clone()).collect();
    }

    fn appender(&mut self) -> Appender<'_> {
        self.function[self.block].exit.line = self.exit.line;
        Appender(self.function, self.block)
    }

    fn edge_to(&mut self, to: Block) -> Edge {
        let undefined = self.appender().undefined();
        let args = self.keys.iter().map(|key| self.values.get(key).copied().unwrap_or(undefined));
        Edge { to, args: args.collect() }
    }

    /// Fills the block with a pass over the iterations up to the age `oldest`, and gives its exit.
    fn pass(&mut self, oldest: u32, again: Block, finish: Block) -> &mut Exit {
        for node in self.schedule.together() {
            if self.schedule.stage(node) <= oldest {
                self.run(node, self.schedule.stage(node));
            }
        }
        let mut exit = self.exit.clone();
        exit.args[0] = self.value(exit.args[0], 0);
        self.grow_older();
        exit.edges[self.back] = self.edge_to(again);
        exit.edges[1 - self.back] = self.edge_to(finish);
        self.function[self.block].exit = exit;
        &mut self.function[self.block].exit
    }

    fn grow_older(&mut self) {
        let younger = std::mem::take(&mut self.values);
        for key in self.keys.clone() {
            let value = match (key, self.graph.remade.get(&key.value())) {
                (Key::Aged(value, age), _) => younger.get(&Key::Aged(value, age - 1)).copied(),
                (_, Some(&Remade::Linear { step, .. })) => {
                    Some(self.appender().offset(younger[&key], step as u32))
                }
                _ => Some(younger[&key]),
            };
            self.values.extend(value.map(|value| (key, value)));
        }
    }

    fn finish_iteration(&mut self, age: u32) {
        for node in self.schedule.alone() {
            if self.schedule.stage(node) >= age {
                self.run(node, age);
            }
        }
    }

    /// Makes the old loop's values other names for those of the last iteration, and takes its way out.
    fn leave(&mut self, old: Vec<Value>) {
        let last: Vec<Value> = old.iter().map(|&value| self.value(value, 1)).collect();
        for (&value, last) in old.iter().zip(last) {
            self.function.replace(value, last);
        }
        self.function[self.block].insts.extend(old);
        let edge = self.exit.edges[1 - self.back].clone();
        self.function[self.block].exit = Exit::jump(edge, self.exit.line);
    }

    fn run(&mut self, node: usize, age: u32) {
        let (key, value) = match self.graph.nodes[node].work {
            Work::Read(param) => (Key::Aged(param, age), self.values[&Key::Variable(param)]),
            Work::Inst(value) => (Key::Aged(value, age), self.copy(value, age)),
            Work::Write { param, next } => (Key::Variable(param), self.value(next, age)),
        };
        self.values.insert(key, value);
    }

    fn copy(&mut self, value: Value, age: u32) -> Value {
        let args = self.function[value].args.clone();
        let args = args.into_iter().map(|arg| self.value(arg, age)).collect();
        self.appender().copy_of(value, args)
    }

    /// What a value of the old function is to the iteration of this age.
    fn value(&mut self, value: Value, age: u32) -> Value {
        match self.graph.remade.get(&value) {
            Some(&Remade::Linear { param, step, offset }) => {
                let newest = self.values[&Key::Variable(param)];
                self.appender().offset(newest, offset.wrapping_sub(age.wrapping_mul(step as u32)))
            }
            Some(Remade::Folded) => self.copy(value, age),
            None if self.graph.has_node(value) => self.values[&Key::Aged(value, age)],
            None => value,
        }
    }
}
