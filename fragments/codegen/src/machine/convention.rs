//! What needs particular registers: arguments, results, the stack pointer and inline assembly.

use std::fmt::Write;

use spu_isa::Opcode;
use spu_isa::checks::{Check, Stretch};

use super::translate::{Translator, home};
use super::{Immediate, Instr, Kind, Reg};
use crate::ir::{
    ARGUMENT_REGISTERS, Asm, AsmInput, AsmPiece, Block, Definition, ExitKind, Function, Line, Op,
    Value,
};
use crate::{Error, OptLevel};

/// The registers that an `asm` statement's operands get, in order.
fn operand_registers(asm: &Asm) -> impl Iterator<Item = Reg> + '_ {
    let all = (0..ARGUMENT_REGISTERS as usize).map(Reg::argument);
    all.filter(|reg| !asm.clobbers.contains(&(reg.0 as u8)))
}

impl Translator<'_> {
    pub(super) fn receive_arguments(&mut self) {
        for (index, &param) in self.function[Function::ENTRY].params.iter().enumerate() {
            self.copy(home(param), Reg::argument(index));
        }
    }

    /// Puts values in the first argument registers, and gives those.
    fn pass(&mut self, values: &[Value]) -> impl Iterator<Item = Reg> + use<> {
        for (index, &value) in values.iter().enumerate() {
            self.assign(Reg::argument(index), value);
        }
        (0..values.len()).map(Reg::argument)
    }

    pub(super) fn call(&mut self, value: Value, is_tail: bool) {
        let args = &self.function[value].args[..];
        let (link, line) = ((!is_tail).then_some(Reg::LINK), self.line);
        let direct = |name| {
            Instr::spu(if is_tail { Opcode::Br } else { Opcode::Brsl }, link, &[], name, line)
        };
        let (mut instr, args) = match self.function[value].op {
            Op::Runtime(routine) => (direct(Immediate::Routine(routine)), args),
            Op::Call(Some(symbol)) => (direct(Immediate::Symbol(symbol, 0)), args),
            _ => {
                (Instr::new(Kind::Spu(Opcode::Bisl), link, &[self.reg(args[0])], line), &args[1..])
            }
        };
        let size = self.function.outgoing_bytes;
        if size > 0 && matches!(self.function[value].op, Op::Call(_)) && !is_tail {
            let offset = crate::ir::STACK_ARGUMENTS;
            self.check(Check::Disown(Stretch::Arguments { offset, size }), None, &[Reg::STACK]);
        }
        instr.uses.extend(self.pass(args));
        instr.marks.pointers = self.passed_pointers(args);
        self.push(instr);
        self.forget_shared();
        if matches!(self.function[value].op, Op::Runtime(_)) {
            self.receive_result(home(value), value, 0);
        }
    }

    /// Takes a result of the call or `asm` statement that was translated last.
    pub(super) fn receive_result(&mut self, to: Reg, of: Value, index: usize) {
        let from = match self.function[of].op {
            Op::Asm(asm) => operand_registers(&self.function.asms[asm as usize]).nth(index),
            _ => None,
        };
        let from = from.unwrap_or(Reg::argument(index));
        let mut earlier = self.code.blocks[self.block].instrs.iter_mut().rev();
        if let Some(call) =
            earlier.find(|instr| instr.ends_region()).filter(|instr| instr.is_call())
        {
            call.defs.push(from);
        }
        self.copy(to, from);
    }

    pub(super) fn ret(&mut self, results: &[Value]) {
        let mut instr = Instr::new(Kind::Spu(Opcode::Bi), None, &[Reg::LINK], self.line);
        self.end_frame();
        instr.uses.extend(self.pass(results));
        instr.marks.pointers = self.passed_pointers(results);
        self.push(instr);
    }

    /// The call at the end of a block, if the callee can return straight to this function's caller.
    pub(super) fn tail_call(&self, block: Block) -> Option<Value> {
        let (function, data) = (self.function, &self.function[block]);
        let is_result = |value: &&Value| matches!(function[**value].op, Op::Result(_));
        let &call = data.insts.iter().rfind(|value| !is_result(value))?;
        let Op::Call(Some(target)) = function[call].op else { return None };
        // A fault in code that has no lines is reported at the call, which needs this frame to be found.
        let has_lines = match &self.program[target].definition {
            Definition::Function(callee) => callee.line != Line::NONE,
            _ => false,
        };
        let (exit, passed) = match &data.exit.edges[..] {
            [edge] if function[edge.to].insts.is_empty() => (&function[edge.to].exit, Some(edge)),
            _ => (&data.exit, None),
        };
        let returns_result = |(index, &returned): (usize, &Value)| {
            let arg = passed.and_then(|edge| {
                Some(edge.args[function[edge.to].params.iter().position(|&it| it == returned)?])
            });
            let inst = &function[arg.unwrap_or(returned)];
            inst.op == Op::Undefined || inst.op == Op::Result(index as u8) && inst.args[0] == call
        };
        let is_possible = self.level != OptLevel::None
            && exit.kind == ExitKind::Return
            && exit.args.iter().enumerate().all(returns_result)
            && self.code.frame.is_private()
            && (has_lines || function.line == Line::NONE);
        is_possible.then_some(call)
    }

    /// Stores the back chain at the new place first, so that the stack can be walked at every moment.
    pub(super) fn set_stack_pointer(&mut self, address: Value) {
        let address = self.reg(address);
        let chain = self.compute(Opcode::Lqd, &[Reg::STACK], 0);
        let change = self.compute(Opcode::Sf, &[Reg::STACK, address], 0);
        let first_word = self.leaf(Op::word(0x0001_0203));
        let change = self.compute(Opcode::Shufb, &[change, change, first_word], 0);
        self.spu(Opcode::Stqd, None, &[address, chain], 0);
        self.spu(Opcode::A, Some(Reg::STACK), &[Reg::STACK, change], 0);
    }

    pub(super) fn asm(&mut self, value: Value) -> Result<(), Error> {
        let inst = &self.function[value];
        let Op::Asm(index) = inst.op else { unreachable!("{:?} is not inline assembly", inst.op) };
        let asm = &self.function.asms[index as usize];
        let error = |message: &str| Error { line: inst.line, message: message.to_owned() };
        let mut free = operand_registers(asm);
        let mut next =
            || free.next().ok_or_else(|| error("this `asm` needs more registers than there are"));
        let outputs = (0..asm.outputs).map(|_| next()).collect::<Result<Vec<_>, _>>()?;
        let mut instr = Instr::new(Kind::Undefined, None, &[], self.line);
        let mut inputs = Vec::new();
        for (&input, &arg) in asm.inputs.iter().zip(&inst.args) {
            let reg = match input {
                AsmInput::Register => next()?,
                AsmInput::Tied(output) => outputs[output],
                AsmInput::Immediate => {
                    let text = self.immediate_text(arg);
                    inputs.push(text.ok_or_else(|| {
                        error("an immediate operand of this `asm` or intrinsic is not a constant")
                    })?);
                    continue;
                }
            };
            self.assign(reg, arg);
            instr.uses.push(reg);
            inputs.push(format!("${}", reg.0));
        }
        instr
            .defs
            .extend(outputs.iter().copied().chain(asm.clobbers.iter().map(|&it| Reg(it.into()))));
        instr.kind = Kind::Asm(fill_template(asm, &outputs, &inputs));
        self.push(instr);
        Ok(())
    }

    fn immediate_text(&self, value: Value) -> Option<String> {
        match self.function[value].op {
            Op::Address(symbol, 0) => Some(self.program[symbol].name.clone()),
            Op::Address(symbol, offset) => Some(format!("{}{offset:+}", self.program[symbol].name)),
            _ => self.function.constant_word(value).map(|word| (word as i32).to_string()),
        }
    }
}

fn fill_template(asm: &Asm, outputs: &[Reg], inputs: &[String]) -> Vec<String> {
    let fill = |pieces: &[AsmPiece]| {
        pieces.iter().fold(String::new(), |mut text, piece| {
            let _ = match piece {
                AsmPiece::Text(literal) => text.write_str(literal),
                AsmPiece::Output(index) => write!(text, "${}", outputs[*index].0),
                AsmPiece::Input(index) => text.write_str(&inputs[*index]),
                AsmPiece::Unique => Ok(()),
            };
            text
        })
    };
    asm.pieces.split(|piece| matches!(piece, AsmPiece::Unique)).map(fill).collect()
}
