//! Counters, and the arithmetic that only they need. That is *free*: it keeps its registers, but goes
//! into the side table and not into the code.

use smallvec::SmallVec;
use spu_isa::Opcode;
use spu_isa::checks::Check;

use super::translate::Translator;
use super::{Code, Immediate, Instr, Kind, Reg};
use crate::ir::{Op, Value};

impl Translator<'_> {
    /// A constant is made anew, so that it takes no register from the code around it.
    pub(super) fn select_count(&mut self, mark: u32, args: &[Value]) {
        let register = |&arg: &Value| {
            if !self.function[arg].op.is_leaf() {
                return self.reg(arg);
            }
            let reg = self.new_reg();
            self.assign(reg, arg);
            reg
        };
        let operands: SmallVec<[Reg; 2]> = args.iter().map(register).collect();
        self.check(Check::Count { mark, value: 0, mask: None }, None, &operands);
    }
}

impl Instr {
    /// Whether it is a counter, or serves only those.
    pub(super) fn is_for_counter(&self) -> bool {
        self.is_free || matches!(self.kind, Kind::Check(Check::Count { .. }))
    }

    /// Whether it only computes a virtual register, in a way that the simulator can do aside.
    fn may_be_free(&self) -> bool {
        let is_plain = match self.kind {
            Kind::Move | Kind::Check(Check::Tag(..) | Check::Unwritten(..)) => true,
            Kind::Spu(Opcode::Lqd | Opcode::Lqx) => true,
            Kind::Spu(opcode) => {
                let class = opcode.class();
                Op::Spu(opcode, 0).is_pure()
                    && !matches!(class, spu_isa::Class::LoadStore | spu_isa::Class::Branch)
            }
            _ => false,
        };
        is_plain
            && !self.volatile
            && matches!(self.immediate, Immediate::Number(_))
            && matches!(self.defs[..], [def] if def.is_virtual())
    }
}

/// Finds the instructions that only counters need.
pub(super) fn set_free(code: &mut Code) {
    let instrs = || code.blocks.iter().flat_map(|block| &block.instrs);
    if !instrs().any(Instr::is_for_counter) {
        return;
    }
    let mut sources: Vec<SmallVec<[Reg; 4]>> = vec![SmallVec::new(); code.registers];
    let mut pending: Vec<Reg> = Vec::new();
    for instr in instrs().filter(|instr| !instr.is_for_counter()) {
        if instr.may_be_free() {
            sources[instr.defs[0].index()].extend_from_slice(&instr.uses);
        } else {
            pending.extend(&instr.uses);
        }
    }
    let mut is_needed = vec![false; code.registers];
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut is_needed[reg.index()], true) {
            pending.extend(&sources[reg.index()]);
        }
    }
    for instr in code.instrs_mut().filter(|instr| instr.may_be_free() && !instr.is_check()) {
        instr.is_free = !is_needed[instr.defs[0].index()];
    }
}
