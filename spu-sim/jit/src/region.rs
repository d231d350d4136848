//! Translates a graph's control flow, and its cycles.
//!
//! A node with one way in continues its predecessor's code, with all that is known of the registers
//! there. Every other node is a *head*: it can be entered from outside, and is handed the few
//! registers that it reads and that its predecessors have just written. What follows an interpreted
//! instruction is entered only from outside.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, Function, InstBuilder, JumpTableData, Signature, UserFuncName, Value,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use spu_isa::{Instruction, LOCAL_STORE_SIZE, Opcode};

use crate::block::{self, inputs_and_outputs, is_request};
use crate::frame::Frame;
use crate::graph::{Edge, Node, Options};
use crate::ir::{Ir, Place, Scalar, WORDS};
use crate::registers::{Content, Registers};
use crate::visits::Way;

/// The most registers handed to a head. The host has 16.
const MOST_CARRIED: usize = 8;
/// Up to this many edges are told apart one by one, and more by a binary search.
const MOST_COMPARISONS: usize = 4;
const INSTRUCTION_MASK: u32 = LOCAL_STORE_SIZE - 4;

pub struct Translation {
    pub function: Function,
    /// By node.
    pub entries: Vec<Entries>,
    pub has_floats: bool,
}

/// Where a run can start in one node. Each such place has a number, which is the function's last argument.
pub struct Entries {
    /// That of the first.
    number: u32,
    is_head: bool,
    interpreted: u128,
}

impl Entries {
    /// The number of the one at instruction `first`.
    #[inline(always)]
    pub fn at(&self, first: usize) -> Option<u32> {
        let Some(before) = first.checked_sub(1) else { return self.is_head.then_some(self.number) };
        let earlier = self.interpreted << (127 - before);
        (earlier >> 127 != 0)
            .then(|| self.number + u32::from(self.is_head) + earlier.count_ones() - 1)
    }
}

/// The function's arguments, and its one way out.
pub struct Environment {
    pub options: Options,
    pub registers: Place,
    pub store: Place,
    pub frame: Place,
    /// What to add to an address of the graph.
    pub shift: Value,
    exit: Block,
}

impl Environment {
    /// Where the `hbr` at this place in its block leaves its target.
    pub fn hinted(&self, index: usize) -> Place {
        self.frame.at(offset_of!(Frame, hinted) + 4 * index)
    }
}

/// What holds at one point of the code.
#[derive(Clone)]
pub struct Path {
    node: usize,
    pub registers: Registers,
    /// The high word of the charge so far.
    charge: Value,
    /// The address of the present visit's row.
    row: Value,
}

impl Path {
    /// Leaves the rest of the node, after `completed` instructions, to the interpreter.
    fn stop(&self, ir: &mut Ir<'_>, environment: &Environment, completed: usize) {
        let completed = ir.word(completed as u32);
        ir.store(completed, environment.frame.at(offset_of!(Frame, completed)));
        ir.store(self.row, environment.frame.at(offset_of!(Frame, row)));
        ir.store(self.charge, environment.frame.at(offset_of!(Frame, high_charge)));
        ir.builder.ins().jump(environment.exit, &[]);
    }

    pub fn stop_if(&self, ir: &mut Ir<'_>, environment: &Environment, test: Value, at: usize) {
        rarely(ir, test, |ir| self.stop(ir, environment, at));
    }
}

/// Branches to cold code that does not come back.
fn rarely(ir: &mut Ir<'_>, test: Value, cold: impl FnOnce(&mut Ir<'_>)) {
    let (rare, usual) = (ir.builder.create_block(), ir.builder.create_block());
    ir.builder.set_cold_block(rare);
    ir.builder.ins().brif(test, rare, &[], usual, &[]);
    ir.builder.switch_to_block(rare);
    cold(ir);
    ir.builder.switch_to_block(usual);
}

struct Head {
    /// Its parameters are the charge, the row, and then `carried`.
    block: Block,
    carried: Vec<u8>,
}

struct Region<'a, 'f> {
    ir: Ir<'f>,
    environment: Environment,
    nodes: &'a [Node],
    heads: Vec<Option<Head>>,
    /// Edges that have been chosen, by their place in their node, and where their code goes.
    pending: Vec<(Block, Path, usize)>,
}

/// Makes `fn(registers, store, frame, row, shift, entry)`.
pub fn translate(nodes: &[Node], options: Options, target: TargetFrontendConfig) -> Translation {
    let mut signature = Signature::new(CallConv::SystemV);
    signature.params.extend([I64, I64, I64, I64, I32, I32].map(AbiParam::new));
    let mut function = Function::with_name_signature(UserFuncName::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let builder = FunctionBuilder::new(&mut function, &mut context);
    let mut ir = Ir { builder, has_floats: false };

    let start = ir.builder.create_block();
    let exit = ir.builder.create_block();
    ir.builder.append_block_params_for_function_params(start);
    ir.builder.switch_to_block(start);
    let arguments = ir.builder.block_params(start).to_vec();
    let [registers, store, frame] = [0, 1, 2].map(|index| Place::new(arguments[index]));
    let shift = if options.movable { arguments[4] } else { ir.word(0) };
    let environment = Environment { options, registers, store, frame, shift, exit };

    let heads = heads(&mut ir, nodes);
    let mut region = Region { ir, environment, nodes, heads, pending: Vec::new() };
    let entries = region.entries(arguments[5], arguments[3]);
    for node in 0..nodes.len() {
        region.tree(node);
    }

    let Ir { mut builder, has_floats } = region.ir;
    builder.switch_to_block(exit);
    builder.ins().return_(&[]);
    builder.seal_all_blocks();
    builder.finalize(target);
    Translation { function, entries, has_floats }
}

fn heads(ir: &mut Ir<'_>, nodes: &[Node]) -> Vec<Option<Head>> {
    let mut ways_in = vec![0; nodes.len()];
    let mut fresh = vec![0; nodes.len()];
    for node in nodes {
        let (_, outputs) = inputs_and_outputs(&node.instructions);
        let leaves = node.instructions.last().is_some_and(is_request);
        for edge in &node.edges {
            // After a request, the way in is from outside.
            ways_in[edge.to] += if leaves { 2 } else { 1 };
            fresh[edge.to] |= if leaves { 0 } else { outputs };
        }
    }
    let mut is_head: Vec<bool> =
        nodes.iter().zip(ways_in).map(|(node, ways)| node.entry || ways != 1).collect();
    break_rings(nodes, &mut is_head);
    let mut head = |index: usize| {
        let (inputs, _) = inputs_and_outputs(&nodes[index].instructions);
        let wanted = inputs & fresh[index];
        let carried: Vec<u8> =
            (0..128).filter(|register| wanted >> register & 1 != 0).take(MOST_CARRIED).collect();
        let block = ir.builder.create_block();
        for kind in [I64, I64].into_iter().chain(carried.iter().map(|_| WORDS)) {
            ir.builder.append_block_param(block, kind);
        }
        Head { block, carried }
    };
    (0..nodes.len()).map(|index| is_head[index].then(|| head(index))).collect()
}

/// Gives a head to each loop that no head leads to.
fn break_rings(nodes: &[Node], is_head: &mut [bool]) {
    let mut reached = is_head.to_vec();
    let heads_first = (0..nodes.len()).filter(|&node| is_head[node]).chain(0..nodes.len());
    for root in heads_first.collect::<Vec<_>>() {
        is_head[root] |= !std::mem::replace(&mut reached[root], true);
        let mut open = vec![root];
        while let Some(node) = open.pop() {
            let next = nodes[node].edges.iter().map(|edge| edge.to);
            open.extend(next.filter(|&to| !std::mem::replace(&mut reached[to], true)));
        }
    }
}

/// A node's instructions before its branch or request, and its branch.
fn split_branch(node: &Node) -> (&[Instruction], Option<&Instruction>) {
    match node.instructions.split_last() {
        Some((last, body)) if last.opcode.is_branch() => (body, Some(last)),
        Some((last, body)) if is_request(last) => (body, None),
        _ => (&node.instructions, None),
    }
}

impl Region<'_, '_> {
    /// Dispatches on `choice`, the number of an entry.
    fn entries(&mut self, choice: Value, row: Value) -> Vec<Entries> {
        let mut entries = Vec::new();
        let mut stubs = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let own = Entries {
                number: stubs.len() as u32,
                is_head: self.heads[index].is_some(),
                interpreted: node.interpreted,
            };
            for first in (0..=node.instructions.len()).filter(|&first| own.at(first).is_some()) {
                stubs.push((index, first, self.ir.builder.create_block()));
            }
            entries.push(own);
        }
        let graph = &mut self.ir.builder.func.dfg;
        let calls: Vec<_> = stubs.iter().map(|&(.., block)| graph.block_call(block, &[])).collect();
        let table = JumpTableData::new(graph.block_call(self.environment.exit, &[]), &calls);
        let table = self.ir.builder.create_jump_table(table);
        let opening = self.environment.frame.at(offset_of!(Frame, high_charge));
        let charge = self.ir.load(I64, opening);
        self.ir.builder.ins().br_table(choice, table);
        for (node, first, block) in stubs {
            self.ir.builder.switch_to_block(block);
            let path =
                Path { node, registers: Registers::new(self.environment.registers), charge, row };
            if first == 0 {
                self.ir.builder.set_cold_block(block);
                self.go_to(path);
            } else {
                self.piece(path, first);
                self.follow_edges();
            }
        }
        entries
    }

    /// Translates a head, and all that continues its code.
    fn tree(&mut self, node: usize) {
        let Some(Head { block, carried }) = &self.heads[node] else { return };
        self.ir.builder.switch_to_block(*block);
        let parameters = self.ir.builder.block_params(*block);
        let mut registers = Registers::new(self.environment.registers);
        for (&at, &value) in carried.iter().zip(&parameters[2..]) {
            registers.assume(at, value);
        }
        self.node(Path { node, registers, charge: parameters[0], row: parameters[1] });
        self.follow_edges();
    }

    fn follow_edges(&mut self) {
        while let Some((block, path, edge)) = self.pending.pop() {
            self.ir.builder.switch_to_block(block);
            self.edge(path, edge);
        }
    }

    fn go_to(&mut self, mut path: Path) {
        let Some(Head { block, carried }) = &self.heads[path.node] else { return self.node(path) };
        let mut arguments = vec![BlockArg::from(path.charge), BlockArg::from(path.row)];
        for &register in carried {
            let value = path.registers.vector(&mut self.ir, register);
            arguments.push(self.ir.cast(WORDS, value).into());
        }
        self.ir.builder.ins().jump(*block, &arguments);
    }

    fn node(&mut self, path: Path) {
        if self.environment.options.heeds_poison {
            self.stop_at_poison(&path);
        }
        self.piece(path, 0);
    }

    /// Translates a node from its instruction `first`, to its end or to the next that is interpreted.
    fn piece(&mut self, mut path: Path, first: usize) {
        let node = &self.nodes[path.node];
        let (body, branch) = split_branch(node);
        let interpreted = (first..body.len()).find(|&index| node.is_interpreted(index));
        let piece = first..interpreted.unwrap_or(body.len());
        block::translate(&mut self.ir, &self.environment, &mut path, node, piece);
        if let Some(index) = interpreted {
            return path.stop(&mut self.ir, &self.environment, index);
        }
        let hinted = self.last_hinted(body);
        let unknown = self.ir.builder.create_block();
        self.ir.builder.set_cold_block(unknown);
        match branch.and_then(|branch| self.condition(&mut path, branch)) {
            Some((value, taken_if_set)) => {
                let [set, clear] = [(); 2].map(|()| self.ir.builder.create_block());
                self.ir.builder.ins().brif(value, set, &[], clear, &[]);
                for (block, taken) in [(set, taken_if_set), (clear, !taken_if_set)] {
                    self.ir.builder.switch_to_block(block);
                    if node.edges.iter().all(|edge| edge.taken != taken) {
                        self.ir.builder.set_cold_block(block);
                    }
                    self.choose(path.clone(), taken, hinted, unknown);
                }
            }
            None => self.choose(path.clone(), branch.is_some(), hinted, unknown),
        }
        self.ir.builder.switch_to_block(unknown);
        path.stop(&mut self.ir, &self.environment, body.len());
    }

    /// The target of the last hint among some instructions, unless that is relative.
    fn last_hinted(&mut self, instructions: &[Instruction]) -> Option<Value> {
        let index = instructions.iter().rposition(Instruction::is_hint)?;
        match instructions[index].opcode {
            Opcode::Hbr => Some(self.ir.load(I32, self.environment.hinted(index))),
            Opcode::Hbra => Some(self.ir.word(instructions[index].imm as u32)),
            _ => None,
        }
    }

    fn stop_at_poison(&mut self, path: &Path) {
        let mut met = self.ir.word(0);
        for word in 0..4 {
            let touched = (self.nodes[path.node].registers >> (32 * word)) as u32;
            if touched != 0 {
                let place = self.environment.frame.at(offset_of!(Frame, poisoned) + 4 * word);
                let poisoned = self.ir.load(I32, place);
                let here = self.ir.scalar_and(poisoned, touched);
                met = self.ir.scalar_or(here, met);
            }
        }
        path.stop_if(&mut self.ir, &self.environment, met, 0);
    }

    /// What a conditional branch tests, and whether it is taken when that is not 0.
    fn condition(&mut self, path: &mut Path, branch: &Instruction) -> Option<(Value, bool)> {
        use Opcode::*;
        let (mask, taken_if_set) = match branch.opcode {
            Brz | Biz => (u32::MAX, false),
            Brnz | Binz => (u32::MAX, true),
            Brhz | Bihz => (0xFFFF, false),
            Brhnz | Bihnz => (0xFFFF, true),
            _ => return None,
        };
        let value = path.registers.preferred(&mut self.ir, branch.rt);
        Some((self.ir.scalar_and(value, mask), taken_if_set))
    }

    /// The target of a branch, unless it is relative.
    fn target(&mut self, path: &mut Path, branch: &Instruction) -> Option<Value> {
        match branch.opcode {
            Opcode::Bra | Opcode::Brasl => Some((branch.imm as u32).value(&mut self.ir)),
            opcode if opcode.is_indirect_branch() => {
                Some(path.registers.preferred(&mut self.ir, branch.ra))
            }
            _ => None,
        }
    }

    /// Picks, among the edges that are `taken` or not, the one with the targets that the node's branch
    /// and hint turn out to have.
    fn choose(&mut self, mut path: Path, taken: bool, hinted: Option<Value>, unknown: Block) {
        let nodes = self.nodes;
        let node = &nodes[path.node];
        let (_, branch) = split_branch(node);
        let target = branch.filter(|_| taken);
        let target = target.and_then(|branch| self.target(&mut path, branch));
        // Each of the two is a word's number, of 16 bits.
        let mut key = self.ir.word(0);
        for address in [hinted, target].into_iter().flatten() {
            let address = self.ir.scalar_subtract(address, self.environment.shift);
            let address = self.ir.scalar_and(address, INSTRUCTION_MASK);
            let number = self.ir.scalar_shift_right(address, 2);
            let earlier = self.ir.scalar_shift_left(key, 16);
            key = self.ir.scalar_or(number, earlier);
        }
        let key_of = |edge: &Edge| {
            let parts = [edge.hinted, target.map(|_| nodes[edge.to].start)];
            parts.into_iter().flatten().fold(0, |key, address| key << 16 | address >> 2)
        };
        let known = self.ir.known(key);
        let mut cases = Vec::new();
        for (index, edge) in node.edges.iter().enumerate() {
            if edge.taken == taken && known.is_none_or(|key| key == key_of(edge)) {
                let block = self.ir.builder.create_block();
                cases.push((key_of(edge), block));
                self.pending.push((block, path.clone(), index));
            }
        }
        match cases[..] {
            [] => _ = self.ir.builder.ins().jump(unknown, &[]),
            [(_, block)] if known.is_some() => _ = self.ir.builder.ins().jump(block, &[]),
            _ => self.switch(key, &cases, unknown),
        }
    }

    fn switch(&mut self, key: Value, cases: &[(u32, Block)], unknown: Block) {
        let compared = if cases.len() > MOST_COMPARISONS { 1 } else { cases.len() };
        for &(case, block) in &cases[..compared] {
            let case = self.ir.word(case);
            let other = self.ir.builder.create_block();
            let equal = self.ir.builder.ins().icmp(IntCC::Equal, key, case);
            self.ir.builder.ins().brif(equal, block, &[], other, &[]);
            self.ir.builder.switch_to_block(other);
        }
        let mut switch = Switch::new();
        for &(case, block) in cases[compared..].iter() {
            switch.set_entry(case.into(), block);
        }
        switch.emit(&mut self.ir.builder, key, unknown);
    }

    /// Charges for the node, completes its branch, and goes on.
    fn edge(&mut self, mut path: Path, index: usize) {
        let ir = &mut self.ir;
        let environment = &self.environment;
        let node = &self.nodes[path.node];
        let to = node.edges[index].to;
        let (body, branch) = split_branch(node);
        let way = Place::new(path.row).at(index * size_of::<Way>());
        let high = ir.load(I64, way.at(offset_of!(Way, high_charge)));
        let total = ir.builder.ins().iadd(path.charge, high);
        let spent = ir.builder.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, total, 0);
        path.stop_if(ir, environment, spent, body.len());
        let low = ir.load(I64, way.at(offset_of!(Way, low_charge)));
        ir.increase(environment.frame.at(offset_of!(Frame, low_charge)), low);
        if environment.options.counts_edges {
            let one = ir.builder.ins().iconst(I64, 1);
            ir.increase(way.at(offset_of!(Way, times)), one);
        }
        let step = ir.load(I32, way.at(offset_of!(Way, step)));
        let step = ir.builder.ins().sextend(I64, step);
        path.row = ir.builder.ins().iadd(path.row, step);
        path.charge = total;
        if node.instructions.last().is_some_and(is_request) {
            let request = ir.word(path.node as u32 + 1);
            ir.store(request, environment.frame.at(offset_of!(Frame, request)));
            return path.stop(ir, environment, 0);
        }
        if let Some(register) = branch.and_then(Instruction::writes) {
            let link = ir.scalar_add(environment.shift, node.start + 4 * (body.len() as u32 + 1));
            let link = ir.scalar_and(link, INSTRUCTION_MASK);
            path.registers.set(register, Content::scalar(ir, link));
            path.registers.save(ir, register);
        }
        self.go_to(Path { node: to, ..path });
    }
}
