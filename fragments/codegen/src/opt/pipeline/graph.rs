//! The work of one iteration, what it costs, and what must come before what.

use rustc_hash::{FxHashMap, FxHashSet};
use spu_isa::{Class, Pipe};

use crate::analysis::alias::{Place, Roots};
use crate::analysis::loops::Loop;
use crate::analysis::strides::{FARTHEST, Strides};
use crate::ir::{Function, Int, Line, Obstacle, Op, Origin, Pick, Value, Width};
use crate::opt::obstacles::Refusal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// Takes the value of this parameter, from the variable that stands for it.
    Read(Value),
    Inst(Value),
    /// Sets the variable of this parameter, for the next iteration.
    Write {
        param: Value,
        next: Value,
    },
}

pub struct Node {
    pub work: Work,
    /// 0 for the even pipe and 1 for the odd, unless it is no instruction.
    pub pipe: Option<usize>,
    pub latency: u32,
    pub line: Line,
    /// The nodes whose values it uses.
    pub operands: Vec<usize>,
}

/// `to` may start `delay` cycles after `from` has, in the iteration that is `distance` later.
#[derive(Clone, Copy)]
pub struct Dependence {
    pub from: usize,
    pub to: usize,
    pub delay: u32,
    pub distance: u32,
    /// What to blame if it holds a later iteration up.
    pub obstacle: Obstacle,
}

/// A value that is no node, since it is free or as cheap to make again as to keep.
#[derive(Clone, Copy)]
pub enum Remade {
    /// A parameter that moves by `step` each time round, plus `offset`.
    Linear { param: Value, step: i32, offset: u32 },
    /// A promise, or a displacement that a load or store takes in.
    Folded,
}

pub struct Graph {
    /// Each after those that it depends on within an iteration.
    pub nodes: Vec<Node>,
    pub dependences: Vec<Dependence>,
    pub remade: FxHashMap<Value, Remade>,
    /// The nodes that the test of whether to go on uses.
    pub tested: Vec<usize>,
    /// The instructions for each pipe that are no nodes.
    pub overhead: [u32; 2],
    /// How many registers hold what the loop does not change.
    pub invariants: usize,
    node_of: FxHashMap<Value, usize>,
}

impl Graph {
    /// `is_free` has the values that only counters need.
    pub fn new(
        function: &Function,
        roots: &Roots,
        it: &Loop,
        is_free: &FxHashSet<Value>,
    ) -> Result<Graph, Refusal> {
        let (body, strides) = (&function[it.header], Strides::new(function, it));
        let mut graph = Graph {
            nodes: Vec::new(),
            dependences: Vec::new(),
            remade: FxHashMap::default(),
            tested: Vec::new(),
            overhead: [0, 1],
            invariants: 0,
            node_of: FxHashMap::default(),
        };
        for &param in &body.params {
            // The checker finds such a pointer's object where the block starts, which stages do not keep.
            if function[param].origin > Origin::Pointer {
                return Err((Obstacle::Cast, body.exit.line));
            }
            if let Some(step) = strides.of(param) {
                graph.remade.insert(param, Remade::Linear { param, step, offset: 0 });
                graph.overhead[0] += 1;
            } else {
                graph.add(function, Work::Read(param), &[], body.exit.line);
            }
        }
        graph.add_instructions(function, it, is_free)?;
        for (&param, &next) in body.params.iter().zip(&it.back_edge(function).args) {
            if let Some(&read) = graph.node_of.get(&param) {
                let write =
                    graph.add(function, Work::Write { param, next }, &[next], function[next].line);
                graph.depend(read, write, 0, 0);
                graph.depend(write, read, 0, 1);
            }
        }
        graph.tested = graph.sources(function, &body.exit.args);
        graph.order_accesses(function, roots, &strides);
        let used = body.insts.iter().flat_map(|&value| &function[value].args);
        let invariants = used.filter(|&&arg| !strides.is_inside(arg)).collect::<FxHashSet<_>>();
        graph.invariants = invariants.len();
        Ok(graph)
    }

    pub fn has_node(&self, value: Value) -> bool {
        self.node_of.contains_key(&value)
    }

    fn add_instructions(
        &mut self,
        function: &Function,
        it: &Loop,
        is_free: &FxHashSet<Value>,
    ) -> Result<(), Refusal> {
        let body = &function[it.header];
        let in_registers = held_in_registers(function, it);
        for &value in &body.insts {
            let inst = &function[value];
            if let Some(remade) = self.remake(function, value, in_registers.contains(&value)) {
                let is_sum = inst.op == Op::Int(Int::Add);
                self.overhead[0] += u32::from(is_sum && in_registers.contains(&value));
                self.remade.insert(value, remade);
                continue;
            }
            let node = self.add(function, Work::Inst(value), &inst.args, inst.line);
            let Some(class) = class_of(function, value).filter(|_| !is_free.contains(&value))
            else {
                continue;
            };
            if class == Class::Double {
                return Err((Obstacle::Double, inst.line));
            }
            let helper = helper_of(function, value);
            if let Some(helper) = helper {
                self.overhead[usize::from(helper.pipe() == Pipe::Odd)] += 1;
            }
            self.nodes[node].pipe = pipe_of(function, value);
            self.nodes[node].latency = class.latency() + helper.map_or(0, Class::latency);
        }
        Ok(())
    }

    fn remake(&self, function: &Function, value: Value, needs_register: bool) -> Option<Remade> {
        let inst = &function[value];
        let sum =
            function.with_constant(value, Int::Add).filter(|_| inst.origin <= Origin::Pointer);
        match sum.map(|(base, more)| (self.remade.get(&base), more)) {
            Some((Some(&Remade::Linear { param, step, offset }), more)) => {
                Some(Remade::Linear { param, step, offset: offset.wrapping_add(more) })
            }
            Some(_) if !needs_register => Some(Remade::Folded),
            _ => (inst.op.is_promise() || inst.op.is_leaf()).then_some(Remade::Folded),
        }
    }

    fn add(&mut self, function: &Function, work: Work, args: &[Value], line: Line) -> usize {
        let (index, operands) = (self.nodes.len(), self.sources(function, args));
        for &operand in &operands {
            self.depend(operand, index, self.nodes[operand].latency, 0);
        }
        if let Work::Read(value) | Work::Inst(value) = work {
            self.node_of.insert(value, index);
        }
        self.nodes.push(Node { work, pipe: None, latency: 0, line, operands });
        index
    }

    fn depend(&mut self, from: usize, to: usize, delay: u32, distance: u32) {
        self.dependences.push(Dependence {
            from,
            to,
            delay,
            distance,
            obstacle: Obstacle::Recurrence,
        });
    }

    /// The nodes that some values are, or are made from.
    fn sources(&self, function: &Function, values: &[Value]) -> Vec<usize> {
        let mut sources = Vec::new();
        let mut pending = values.to_vec();
        while let Some(value) = pending.pop() {
            match self.remade.get(&value) {
                Some(Remade::Folded) => pending.extend(&function[value].args),
                _ => sources.extend(self.node_of.get(&value)),
            }
        }
        sources
    }

    fn order_accesses(&mut self, function: &Function, roots: &Roots, strides: &Strides) {
        let access = |(index, node): (usize, &Node)| match node.work {
            Work::Inst(value) if function[value].op.is_load() || function[value].op.is_store() => {
                Some((index, function[value].op.is_store(), roots.place(function, value)))
            }
            _ => None,
        };
        let accesses: Vec<(usize, bool, Place)> =
            self.nodes.iter().enumerate().filter_map(access).collect();
        for &(from, first_stores, first) in &accesses {
            for &(to, _, second) in
                accesses.iter().filter(|it| (first_stores || it.1) && it.0 != from)
            {
                let distance = if from < to && first.may_overlap(&second) {
                    Some(0)
                } else {
                    (1..=FARTHEST).find(|&distance| strides.may_overlap(&first, &second, distance))
                };
                if let Some(distance) = distance {
                    let step =
                        first.distance_to(&second).and(first.base).and_then(|it| strides.of(it));
                    let are_neighbours = step.is_some_and(|step| step % 16 != 0)
                        || [first, second]
                            .iter()
                            .all(|it| it.promise.is_some_and(|it| it.is_ragged));
                    let obstacle =
                        if are_neighbours { Obstacle::SharedQuadword } else { Obstacle::Overlap };
                    self.dependences.push(Dependence { from, to, delay: 1, distance, obstacle });
                }
            }
        }
    }
}

/// The values that are used for more than the displacement of a load or store, or the next iteration.
fn held_in_registers(function: &Function, it: &Loop) -> FxHashSet<Value> {
    let mut held: FxHashSet<Value> = function[it.header].exit.args.iter().copied().collect();
    for inst in it.insts(function).map(|value| &function[value]) {
        let is_displaced = (inst.op.is_load() || inst.op.is_store()) && !inst.is_masked();
        let args = if inst.op.is_promise() { &inst.args[..1] } else { &inst.args[..] };
        held.extend(&args[usize::from(is_displaced)..]);
    }
    held
}

/// The pipe of the instruction that will give a value, if one will: 0 for the even, 1 for the odd.
pub fn pipe_of(function: &Function, value: Value) -> Option<usize> {
    class_of(function, value).map(|class| usize::from(class.pipe() == Pipe::Odd))
}

/// The class of the instruction that will give a value, if one will.
fn class_of(function: &Function, value: Value) -> Option<Class> {
    Some(match function[value].op {
        Op::Spu(opcode, _) => opcode.class(),
        Op::LoadQuad { .. } | Op::StoreQuad { .. } => Class::LoadStore,
        Op::Int(Int::Shl | Int::ShrSigned | Int::ShrUnsigned) => Class::WordShift,
        Op::Int(_) | Op::Select | Op::SignExtend(_) | Op::HaltIfZero => Class::Fixed,
        Op::Permute(pattern) => {
            let moves = |(byte, pick)| matches!(pick, Pick::Byte(from) if from % 16 != byte);
            if pattern.picks().any(moves) { Class::Shuffle } else { Class::Fixed }
        }
        _ => return None,
    })
}

/// The class of an instruction that must come before that one.
fn helper_of(function: &Function, value: Value) -> Option<Class> {
    let inst = &function[value];
    match inst.op {
        Op::LoadQuad { .. } | Op::StoreQuad { .. } if inst.is_masked() => Some(Class::Fixed),
        Op::SignExtend(1) => Some(Class::Fixed),
        Op::Select if inst.width != Width::Word => Some(Class::Shuffle),
        _ => None,
    }
}
