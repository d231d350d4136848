//! Translates the instructions of one block.
//!
//! A block is cut into *segments*, each of which ends with a store, where a local begins or ends, or
//! with the block. A segment does
//! not branch on what may go wrong in it. It gathers all that into one test at its end, before its
//! store, and if the test fails the interpreter runs the segment again from the start. Until the test
//! it therefore leaves alone, in the register file, the registers that it reads from there.

use std::mem::offset_of;
use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use spu_isa::channel::{MFC_LSA, MFC_TAG_ID, WR_TAG_MASK};
use spu_isa::checks::{BlockCheck, Check};
use spu_isa::{Class, Instruction, LOCAL_STORE_SIZE, Opcode, Quad, evaluate};

use crate::access::Quadword;
use crate::bundles::{Bundle, bundles};
use crate::checks::{Pending, changes_owners};
use crate::float::{Floats, raises_flags};
use crate::frame::{Frame, STORE_WATCH};
use crate::graph::Node;
use crate::ir::{Ir, Place, WORDS};
use crate::region::{Environment, Path};
use crate::registers::{Content, Kind};

/// Whether this is a channel instruction that is more than a latch's. It ends its block, and generated
/// code [hands it to the caller](crate::Stop::request).
pub fn is_request(instruction: &Instruction) -> bool {
    match instruction.opcode {
        Opcode::Wrch => !matches!(instruction.imm as u8, MFC_LSA..=MFC_TAG_ID | WR_TAG_MASK),
        opcode => matches!(opcode, Opcode::Rdch | Opcode::Rchcnt),
    }
}

/// Whether generated code can execute this instruction.
pub fn supports(instruction: &Instruction) -> bool {
    use Opcode::*;
    match instruction.opcode {
        Stop | Stopd | Sync | Iret | Bisled | Fscrrd | Fscrwr => false,
        // The scale must be an ordinary single. No compiler uses the others.
        Csflt | Cuflt | Cflts | Cfltu => (0..127).contains(&instruction.imm),
        opcode if opcode.is_branch() => instruction.features == 0,
        opcode => opcode.class() != Class::Absent,
    }
}

/// A bit for each register that `instructions` read before they write it, and for each that they write.
pub fn inputs_and_outputs(instructions: &[Instruction]) -> (u128, u128) {
    instructions.iter().fold((0, 0), |(inputs, outputs), instruction| {
        let set = |set: u128, register: u8| set | 1 << register;
        let reads = instruction.reads().fold(0, set);
        (inputs | reads & !outputs, instruction.writes().into_iter().fold(outputs, set))
    })
}

/// The translation of a node's instructions, less its branch.
pub struct Body<'a, 'f> {
    pub ir: &'a mut Ir<'f>,
    pub environment: &'a Environment,
    pub path: &'a mut Path,
    pub node: &'a Node,
    pub bundles: &'a [Bundle],
    /// What each load and store reaches, once that has been worked out.
    pub quadwords: Vec<Option<Quadword>>,
    /// Where the present segment ends, as a place in the block.
    segment_end: usize,
    pub pending: Pending,
    /// Not 0 if the segment must be interpreted.
    failure: Option<Value>,
    /// The same in any bit, for the controls that it expects.
    mismatch: Option<Value>,
    pub floats: Floats,
    /// 1 or 0, if the segment has written `$1`.
    stack_in_use: Option<Value>,
}

/// Translates a `piece` of a node: from its start or an interpreted instruction, up to the next such or to
/// its branch.
pub fn translate(
    ir: &mut Ir<'_>,
    environment: &Environment,
    path: &mut Path,
    node: &Node,
    piece: Range<usize>,
) {
    let mut body = Body {
        ir,
        environment,
        path,
        node,
        bundles: &bundles(node, piece.clone()),
        quadwords: vec![None; piece.end],
        segment_end: 0,
        pending: Pending::default(),
        failure: None,
        mismatch: None,
        stack_in_use: None,
        floats: Floats::default(),
    };
    if let Some(before) = piece.start.checked_sub(1) {
        body.note_hint(before);
    }
    let mut first = piece.start;
    for index in piece.clone() {
        let mut between = body.checks_at(index, true).chain(body.checks_at(index + 1, false));
        if node.instructions[index].opcode.is_store()
            || index + 1 == piece.end
            || between.any(changes_owners)
        {
            body.segment(first, &node.instructions[first..=index]);
            first = index + 1;
        }
    }
    if node.is_interpreted(first) {
        return;
    }
    // The interpreter may make the checks of a branch again, which does no harm.
    body.change_owners(first, false);
    body.check(first, false);
    if let Some(failure) = body.failure.take() {
        body.path.stop_if(body.ir, environment, failure, first);
    }
    body.commit_checks(None);
}

impl<'a> Body<'a, '_> {
    pub fn checks_at(
        &self,
        index: usize,
        is_after: bool,
    ) -> impl Iterator<Item = &'a BlockCheck> + use<'a> {
        let checks = &self.node.checks;
        let start = checks.partition_point(|it| usize::from(it.index) < index);
        let own = checks[start..].iter().take_while(move |it| usize::from(it.index) == index);
        own.filter(move |it| it.is_after == is_after)
    }

    fn segment(&mut self, first: usize, instructions: &[Instruction]) {
        // A fault is traced to its caller through `$0` and `$1`, so those may not run ahead of it.
        let (inputs, _) = inputs_and_outputs(instructions);
        let mut held = inputs | 0b11;
        self.segment_end = first + instructions.len();
        for check in (first..self.segment_end).flat_map(|index| self.checks_at(index, false)) {
            if let Check::Tag(register, source) = check.check {
                held |= u128::from(source.reads_value()) << register;
            } else if let Check::Begin(local) | Check::End(local) | Check::Send(local, _) =
                check.check
            {
                held |= 1 << local.base;
            }
        }
        for check in (first..self.segment_end).flat_map(|index| self.checks_at(index, true)) {
            if let Check::Tag(register, _) = check.check
                && instructions[usize::from(check.index) - first].writes() != Some(register)
            {
                held |= 1 << register;
            }
        }
        self.begin_floats(first, instructions);
        self.change_owners(first, false);
        let mut store = None;
        for (offset, instruction) in instructions.iter().enumerate() {
            let index = first + offset;
            self.path.registers.next_instruction();
            self.check(index, false);
            if instruction.opcode.is_store() {
                let quadword = self.reached(index);
                self.fail_if_watched(STORE_WATCH, quadword);
                store = Some((instruction.rt, quadword));
            } else if let Some(result) = self.execute(instruction, index) {
                let register = instruction.rt;
                self.path.registers.set(register, result);
                if register == 1 && self.environment.options.checks_stack {
                    self.check_stack();
                }
                let mut later = instructions[offset + 1..].iter();
                if held >> register & 1 == 0 && later.all(|it| it.writes() != Some(register)) {
                    self.path.registers.save(self.ir, register);
                }
            }
            self.check(index, true);
        }
        self.test_floats();
        if let Some(mismatch) = self.mismatch.take() {
            let any = self.ir.builder.ins().vany_true(mismatch);
            let any = self.ir.builder.ins().uextend(I32, any);
            self.fail_if(any);
        }
        if let Some(failure) = self.failure.take() {
            self.path.stop_if(self.ir, self.environment, failure, first);
        }
        self.commit_flags();
        if let Some(in_use) = self.stack_in_use.take() {
            self.ir.store(in_use, self.environment.frame.at(offset_of!(Frame, stack_in_use)));
        }
        self.path.registers.save_all(self.ir);
        self.commit_checks(store.map(|(_, quadword)| quadword));
        if let Some((register, quadword)) = store {
            self.store(register, quadword);
        }
        self.change_owners(self.segment_end - 1, true);
    }

    pub fn is_extreme(&self, index: usize) -> bool {
        self.node.extreme >> index & 1 != 0
    }

    /// The instructions between this one and the segment's store, with their places in the block.
    pub fn rest_of_segment(&self, index: usize) -> impl Iterator<Item = (usize, &Instruction)> {
        let later = self.node.instructions[..self.segment_end].iter().enumerate().skip(index + 1);
        later.take_while(|(_, instruction)| !instruction.opcode.is_store())
    }

    pub fn fail_if(&mut self, failure: Value) {
        self.failure = Some(self.failure.map_or(failure, |old| self.ir.scalar_or(old, failure)));
    }

    pub fn vector(&mut self, register: u8) -> Value {
        self.path.registers.vector(self.ir, register)
    }

    pub fn preferred(&mut self, register: u8) -> Value {
        self.path.registers.preferred(self.ir, register)
    }

    /// Gives what the instruction leaves in `rt`, if anything.
    fn execute(&mut self, instruction: &Instruction, index: usize) -> Option<Content> {
        use Opcode::*;
        match instruction.opcode {
            Lqd | Lqx | Lqa | Lqr => return Some(self.load(index)),
            Mfspr => return Some(Content::constant(Quad::ZERO)),
            Nop | Lnop | Dsync | Mtspr => {}
            Hbr | Hbra | Hbrr => self.note_hint(index),
            Wrch => {
                if instruction.imm as u8 == WR_TAG_MASK {
                    let reports = self.environment.frame.at(offset_of!(Frame, reports_tag_mask));
                    let reports = self.ir.load(I32, reports);
                    self.fail_if(reports);
                }
                let value = self.preferred(instruction.rt);
                let latches = self.environment.frame.at(offset_of!(Frame, latches));
                let latches = Place::new(self.ir.load(I64, latches));
                self.ir.store(value, latches.at(4 * (instruction.imm as usize % 8)));
            }
            Heq | Heqi => self.halt_if(IntCC::Equal, instruction),
            Hgt | Hgti => self.halt_if(IntCC::SignedGreaterThan, instruction),
            Hlgt | Hlgti => self.halt_if(IntCC::UnsignedGreaterThan, instruction),
            _ => return Some(self.compute(instruction, index)),
        }
        None
    }

    /// Keeps the target of this instruction in the frame, if it is an `hbr`.
    fn note_hint(&mut self, index: usize) {
        let instruction = &self.node.instructions[index];
        if instruction.opcode == Opcode::Hbr && instruction.is_hint() {
            let target = self.preferred(instruction.ra);
            self.ir.store(target, self.environment.hinted(index));
        }
    }

    /// Makes a constant of a register that a `shufb` is expected to find its control in.
    fn expect_control(&mut self, register: u8, control: Quad) {
        let registers = &self.path.registers;
        if registers.constant(register).is_some() || registers.kind(register) == Kind::Insertion {
            return;
        }
        let value = self.vector(register);
        let expected = self.ir.constant(WORDS, control);
        let mismatch = self.ir.xor(value, expected);
        self.mismatch = Some(self.mismatch.map_or(mismatch, |old| self.ir.or(old, mismatch)));
        self.path.registers.mark_as_constant(register, control);
    }

    fn compute(&mut self, instruction: &Instruction, index: usize) -> Content {
        if let Some(&(_, control)) = self.node.controls.iter().find(|it| usize::from(it.0) == index)
        {
            self.expect_control(instruction.rc, control);
        }
        let registers = &self.path.registers;
        let is_constant = instruction.reads().all(|it| registers.constant(it).is_some());
        if is_constant && !raises_flags(instruction.opcode) {
            let [a, b, c, t] = [instruction.ra, instruction.rb, instruction.rc, instruction.rt]
                .map(|register| registers.constant(register).unwrap_or_default());
            if let Some(result) = evaluate(instruction, a, b, c, t) {
                return Content::constant(result);
            }
        }
        self.float(instruction, index)
            .or_else(|| self.double(instruction))
            .or_else(|| self.quadword(instruction))
            .unwrap_or_else(|| self.integer(instruction))
    }

    /// The preferred slot of `rb`, or else the immediate.
    pub fn second_scalar(&mut self, instruction: &Instruction) -> Value {
        if instruction.opcode.operands().contains(&spu_isa::Operand::Rb) {
            self.preferred(instruction.rb)
        } else {
            self.ir.word(instruction.imm as u32)
        }
    }

    fn halt_if(&mut self, condition: IntCC, instruction: &Instruction) {
        let (a, b) = (self.preferred(instruction.ra), self.second_scalar(instruction));
        let halts = self.ir.scalar_compare(condition, a, b);
        self.fail_if(halts);
    }

    /// The interpreter sees to it when `$1` leaves the stack.
    fn check_stack(&mut self) {
        let pointer = self.preferred(1);
        let frame = self.environment.frame;
        let limit = self.ir.load(I32, frame.at(offset_of!(Frame, stack_limit)));
        let in_use = (self.stack_in_use)
            .unwrap_or_else(|| self.ir.load(I32, frame.at(offset_of!(Frame, stack_in_use))));
        let above = self.ir.scalar_compare(IntCC::UnsignedGreaterThanOrEqual, pointer, limit);
        let below =
            self.ir.scalar_compare(IntCC::UnsignedLessThanOrEqual, pointer, LOCAL_STORE_SIZE);
        let inside = self.ir.scalar_and(above, below);
        let outside = self.ir.scalar_xor(inside, 1);
        let has_left = self.ir.scalar_and(in_use, outside);
        self.fail_if(has_left);
        self.stack_in_use = Some(inside);
    }
}
