//! Turns a function's blocks and edges into machine code on virtual registers.

use rustc_hash::FxHashMap;
use spu_isa::Opcode;

use super::constant::POOL;
use super::frame::Frame;
use super::marks::Lineage;
use super::{Block, Code, Immediate, Instr, Kind, Reg};
use crate::analysis::alias::Roots;
use crate::analysis::frequency::{frequencies, probabilities};
use crate::analysis::loops::Loops;
use crate::analysis::pointers::Pointers;
use crate::ir::{self, Edge, ExitKind, Function, Int, Line, Op, Value};
use crate::program::Program;
use crate::{Error, OptLevel};

/// How many constants may wait in registers through one nest of loops.
const MOST_HOISTED: usize = 48;
/// A jump table up to this long gives each entry a quadword, which saves a rotate.
pub const LONGEST_WIDE_TABLE: usize = 16;

pub(super) struct Translator<'a> {
    pub function: &'a Function,
    pub program: &'a Program,
    pub roots: Roots<'a>,
    pub pointers: Pointers,
    pub level: OptLevel,
    pub code: Code,
    pub line: Line,
    /// The block being added to. Those of the function keep their numbers.
    pub block: usize,
    /// How far the code is from where it was linked, if that is needed.
    pub distance_moved: Option<Reg>,
    /// For each block, where its constants are made: before the outermost loop that has no call.
    constants_home: Vec<usize>,
    /// What goes at the end of each preheader.
    hoisted: Vec<Vec<Instr>>,
    hoisted_leaves: FxHashMap<(Op, usize), Reg>,
    /// The constants made in the current block.
    local_leaves: FxHashMap<Op, Reg>,
    /// Results that several instructions of the current block may want.
    shared: FxHashMap<(Opcode, Reg), Reg>,
    chosen: FxHashMap<[Reg; 3], Reg>,
}

pub(super) fn translate(
    function: &mut Function,
    program: &Program,
    level: OptLevel,
) -> Result<Code, Error> {
    let (cfg, loops) = Loops::prepare(function);
    let function = &*function;
    let blocks =
        function.block_ids().zip(frequencies(function, &cfg, &loops)).map(|(block, frequency)| {
            let inner_loop =
                loops.innermost(block).filter(|&index| loops.all[index].is_innermost());
            Block { frequency, inner_loop, ..Block::default() }
        });
    let registers = Reg::FIRST_VIRTUAL.index() + function.insts.len();
    let mut translator = Translator {
        function,
        program,
        roots: Roots::new(function, program),
        pointers: Pointers::new(function),
        level,
        code: Code { blocks: blocks.collect(), registers, frame: Frame::new(function)? },
        line: function.line,
        block: 0,
        distance_moved: None,
        constants_home: constant_homes(function, &loops, level),
        hoisted: vec![Vec::new(); function.blocks.len()],
        hoisted_leaves: FxHashMap::default(),
        local_leaves: FxHashMap::default(),
        shared: FxHashMap::default(),
        chosen: FxHashMap::default(),
    };
    translator.receive_arguments();
    translator.begin_frame();
    for &block in &cfg.order {
        translator.translate_block(block, &probabilities(function, &loops, block))?;
    }
    translator.measure_distance_moved();
    let Translator { mut code, hoisted, .. } = translator;
    for (block, constants) in code.blocks.iter_mut().zip(hoisted) {
        let end = block.instrs.len().saturating_sub(1);
        block.instrs.splice(end..end, constants);
    }
    remove_unused(&mut code);
    Ok(code)
}

fn constant_homes(function: &Function, loops: &Loops, level: OptLevel) -> Vec<usize> {
    if level == OptLevel::None {
        return (0..function.blocks.len()).collect();
    }
    let is_call = |value: Value| matches!(function[value].op, Op::Call(_) | Op::Runtime(_));
    let has_call: Vec<bool> = loops.all.iter().map(|it| it.insts(function).any(is_call)).collect();
    let home = |block| {
        let outermost = loops.around(block).take_while(|&index| !has_call[index]).last();
        outermost.map_or(block, |index| loops.all[index].preheader).index()
    };
    function.block_ids().map(home).collect()
}

/// Removes the instructions that addressing modes and the like have made needless.
fn remove_unused(code: &mut Code) {
    let mut uses = vec![0u32; code.registers];
    code.instrs_mut().flat_map(|instr| &instr.uses).for_each(|reg| uses[reg.index()] += 1);
    // Preheaders may come after their loops, and a second round finds what that hides.
    for _ in 0..2 {
        for block in code.blocks.iter_mut().rev() {
            block.instrs.reverse();
            block.instrs.retain(|instr| {
                // A check that retags a register reads it too.
                let own_reads = u32::from(instr.is_check() && !instr.uses.is_empty());
                let is_unused = matches!(instr.defs[..], [def] if def.is_virtual() && uses[def.index()] == own_reads);
                let is_dead = is_unused && !instr.volatile && !instr.is_barrier();
                instr.uses.iter().for_each(|reg| uses[reg.index()] -= u32::from(is_dead));
                !is_dead
            });
            block.instrs.reverse();
        }
    }
}

/// The register that a value is computed into.
pub(super) fn home(value: Value) -> Reg {
    Reg(Reg::FIRST_VIRTUAL.0 + value.0)
}

impl Translator<'_> {
    pub fn new_reg(&mut self) -> Reg {
        self.code.registers += 1;
        Reg(self.code.registers as u32 - 1)
    }

    pub fn push(&mut self, instr: Instr) {
        self.code.blocks[self.block].instrs.push(instr);
    }

    pub fn spu(&mut self, opcode: Opcode, def: Option<Reg>, uses: &[Reg], immediate: i32) {
        self.push(Instr::spu(opcode, def, uses, Immediate::Number(immediate), self.line));
    }

    /// An instruction whose result goes in a new register.
    pub fn compute(&mut self, opcode: Opcode, uses: &[Reg], immediate: i32) -> Reg {
        let def = self.new_reg();
        self.spu(opcode, Some(def), uses, immediate);
        def
    }

    /// The same, unless this block has it already.
    pub fn compute_once(&mut self, opcode: Opcode, source: Reg, immediate: i32) -> Reg {
        if let Some(&reg) = self.shared.get(&(opcode, source)) {
            return reg;
        }
        let reg = self.compute(opcode, &[source], immediate);
        self.shared.insert((opcode, source), reg);
        reg
    }

    /// A `selb` between two addresses, which a store shares with the load before it.
    pub fn choose_address(&mut self, uses: [Reg; 3]) -> Reg {
        if let Some(&chosen) = self.chosen.get(&uses) {
            return chosen;
        }
        let chosen = self.new_reg();
        let mut select = Instr::new(Kind::Spu(Opcode::Selb), Some(chosen), &uses, self.line);
        select.marks.lineage = Lineage::Chosen;
        self.push(select);
        self.chosen.insert(uses, chosen);
        chosen
    }

    /// The address of the quadword where a callee would save its link register, which is free when none is
    /// running.
    pub fn scratch_address(&mut self) -> Reg {
        self.made_once(Op::StackPointer, |this, reg| {
            vec![Instr::spu(Opcode::Ai, Some(reg), &[Reg::STACK], Immediate::Number(16), this.line)]
        })
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        self.push(Instr::new(Kind::Move, Some(to), &[from], self.line));
    }

    /// A register that holds a value.
    pub fn reg(&mut self, value: Value) -> Reg {
        let value = self.function.without_promises(value);
        let op = self.function[value].op;
        if op.is_leaf() { self.leaf(op) } else { home(value) }
    }

    /// The same, without making a constant that is not at hand.
    pub fn reg_if_made(&self, value: Value) -> Option<Reg> {
        let value = self.function.without_promises(value);
        let op = self.function[value].op;
        if op.is_leaf() { self.made_leaf(op) } else { Some(home(value)) }
    }

    fn made_leaf(&self, op: Op) -> Option<Reg> {
        let home = self.constants_home[self.block];
        self.hoisted_leaves.get(&(op, home)).or(self.local_leaves.get(&op)).copied()
    }

    /// A register that holds a constant or a fixed address.
    pub fn leaf(&mut self, op: Op) -> Reg {
        self.made_once(op, |this, reg| this.make_leaf(op, reg))
    }

    /// A register that `make` fills, before the loop if it can be. `op` stands for what it holds.
    fn made_once<I: IntoIterator<Item = Instr>>(
        &mut self,
        op: Op,
        make: impl FnOnce(&mut Self, Reg) -> I,
    ) -> Reg {
        let home = self.constants_home[self.block];
        if let Some(reg) = self.made_leaf(op) {
            return reg;
        }
        let reg = self.new_reg();
        let instrs = make(self, reg);
        if home != self.block && self.hoisted[home].len() < MOST_HOISTED {
            self.hoisted[home].extend(instrs);
            self.hoisted_leaves.insert((op, home), reg);
        } else {
            self.code.blocks[self.block].instrs.extend(instrs);
            self.local_leaves.insert(op, reg);
        }
        reg
    }

    /// Whether a constant that this block wants would be made outside its loop.
    pub fn hoists_constants(&self) -> bool {
        let home = self.constants_home[self.block];
        self.level.is_for_speed()
            && home != self.block
            && self.hoisted[home].len() < MOST_HOISTED / 2
    }

    /// Stops sharing what has been made so far. After a call, making it again is cheaper than keeping it.
    pub fn forget_shared(&mut self) {
        self.shared.clear();
        self.chosen.clear();
        self.local_leaves.clear();
    }

    /// Puts a value in a register, making it there if it is a constant.
    pub fn assign(&mut self, to: Reg, value: Value) {
        match self.function[value].op {
            op if op.is_leaf() => {
                let instrs = self.make_leaf(op, to);
                self.code.blocks[self.block].instrs.extend(instrs);
            }
            _ => {
                let from = self.reg(value);
                self.copy(to, from);
            }
        }
    }

    fn translate_block(&mut self, block: ir::Block, odds: &[f32]) -> Result<(), Error> {
        let (function, data) = (self.function, &self.function[block]);
        self.block = block.index();
        self.forget_shared();
        self.mark_parameters(&data.params, block == Function::ENTRY);
        let tail_call = self.tail_call(block);
        for &value in &data.insts {
            self.line = function[value].line;
            if tail_call == Some(value) {
                self.call(value, true);
                return Ok(());
            }
            self.select(value)?;
            self.mark_escapes(value);
            self.mark_difference(value);
            self.mark_result(value);
        }
        self.line = data.exit.line;
        self.code.blocks[self.block].remarks.clone_from(&data.exit.remarks);
        match &data.exit.kind {
            ExitKind::Unreachable => self.spu(Opcode::Stop, None, &[], 0),
            ExitKind::Return => self.ret(&data.exit.args),
            ExitKind::Jump => {
                self.jump(&data.exit.edges[0]);
                return Ok(());
            }
            ExitKind::Branch { .. } => self.branch(data.exit.args[0]),
            ExitKind::Table(entries) => self.jump_through_table(data.exit.args[0], entries),
            ExitKind::Switch(_) => unreachable!("switches are lowered before code is generated"),
        }
        for (edge, &odds) in data.exit.edges.iter().zip(odds) {
            let to = self.landing(block.index(), edge, odds);
            self.code.blocks[block.index()].successors.push((to, odds));
        }
        Ok(())
    }

    fn branch(&mut self, condition: Value) {
        let (opcode, tested) = match self.function.with_constant(condition, Int::And) {
            Some((halfword, 0xFFFF)) => (Opcode::Brhnz, halfword),
            _ => (Opcode::Brnz, condition),
        };
        let tested = self.reg(tested);
        self.spu(opcode, None, &[tested], 0);
    }

    fn jump_through_table(&mut self, index: Value, entries: &[u32]) {
        let is_wide = entries.len() <= LONGEST_WIDE_TABLE;
        let (index, table) = (self.reg(index), self.new_reg());
        let offset = self.compute(Opcode::Shli, &[index], if is_wide { 4 } else { 2 });
        let address = self.make_address(Immediate::Table(self.block), table);
        self.code.blocks[self.block].instrs.extend(address);
        let mut target = self.new_reg();
        let load = Instr::new(Kind::Spu(Opcode::Lqx), Some(target), &[table, offset], self.line);
        self.push(Instr { place: Some(POOL), ..load });
        if !is_wide {
            target = self.compute(Opcode::Rotqby, &[target, offset], 0);
        }
        if self.program.is_position_independent {
            let linked = std::mem::replace(&mut target, self.new_reg());
            let sum = self.moved(linked, target);
            self.push(sum);
        }
        self.spu(Opcode::Bi, None, &[target], 0);
        self.code.blocks[self.block].table = entries.to_vec();
    }

    /// The block that an edge of a branch goes to: a new one if it has arguments to pass.
    fn landing(&mut self, from: usize, edge: &Edge, odds: f32) -> usize {
        if edge.args.is_empty() {
            return edge.to.index();
        }
        let (source, target) = (&self.code.blocks[from], &self.code.blocks[edge.to.index()]);
        let inner_loop = source.inner_loop.filter(|_| source.inner_loop == target.inner_loop);
        let landing = Block {
            frequency: source.frequency * odds,
            inner_loop,
            is_landing: true,
            ..Block::default()
        };
        self.block = self.code.blocks.len();
        self.code.blocks.push(landing);
        self.jump(edge);
        self.block
    }

    /// Passes an edge's arguments, all as if at once, and takes it.
    fn jump(&mut self, edge: &Edge) {
        let function = self.function;
        let pairs = function[edge.to]
            .params
            .iter()
            .zip(&edge.args)
            .map(|(&param, &arg)| (home(param), self.function.without_promises(arg)));
        let (leaves, computed): (Vec<_>, Vec<_>) =
            pairs.partition(|&(_, arg)| function[arg].op.is_leaf());
        let mut moves: Vec<(Reg, Reg)> =
            computed.into_iter().map(|(to, arg)| (to, self.reg(arg))).collect();
        moves.retain(|(to, from)| to != from);
        // A source that an earlier move overwrites is set aside first.
        let position: FxHashMap<Reg, usize> =
            moves.iter().zip(0..).map(|(&(to, _), at)| (to, at)).collect();
        for (at, (_, from)) in moves.iter_mut().enumerate() {
            if position.get(from).is_some_and(|&written| written < at) {
                let aside = self.new_reg();
                self.copy(aside, std::mem::replace(from, aside));
            }
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, from));
        leaves.into_iter().for_each(|(to, arg)| self.assign(to, arg));
        self.spu(Opcode::Br, None, &[], 0);
        self.code.blocks[self.block].successors.push((edge.to.index(), 1.0));
    }
}
