//! Code that runs at any address. Branches, loads and stores are relative anyway, so only an address
//! that goes into a register needs to have the distance added by which the code has moved.

use smallvec::smallvec;
use spu_isa::Opcode;

use super::constant::Instrs;
use super::translate::Translator;
use super::{Immediate, Instr, Kind, Reg};
use crate::ir::{ARGUMENT_REGISTERS, Function};

impl Translator<'_> {
    /// Puts in `to` the address that a label has when the code runs.
    pub(super) fn make_address(&mut self, label: Immediate, to: Reg) -> Instrs {
        let line = self.line;
        let linked = |to| Instr::spu(Opcode::Ila, Some(to), &[], label, line);
        if !self.program.is_position_independent {
            return smallvec![linked(to)];
        }
        let address = self.new_reg();
        smallvec![linked(address), self.moved(address, to)]
    }

    /// Turns an address that the linker gave into the present one.
    pub(super) fn moved(&mut self, linked: Reg, to: Reg) -> Instr {
        let distance = self.distance_moved.unwrap_or_else(|| self.new_reg());
        self.distance_moved = Some(distance);
        Instr::new(Kind::Spu(Opcode::A), Some(to), &[linked, distance], self.line)
    }

    /// Measures the distance, if the function needs it, once the arguments are out of their registers.
    pub(super) fn measure_distance_moved(&mut self) {
        let Some(distance) = self.distance_moved else { return };
        let (line, arguments) = (self.function.line, self.function[Function::ENTRY].params.len());
        let mut spare = (arguments..ARGUMENT_REGISTERS as usize).map(Reg::argument);
        let result = spare.find(|reg| !reg.is_among(self.program.reserved_registers));
        let result = result.unwrap_or(Reg::argument(0));
        let (to, here) = (result.0, Reg::SCRATCH[0].0);
        let text = format!("ila\t${to},.+8\n\tbrsl\t${here},.+4\n\tsf\t${to},${to},${here}");
        let measure = [
            Instr::new(Kind::Asm(vec![text]), Some(result), &[], line),
            Instr::new(Kind::Move, Some(distance), &[result], line),
        ];
        self.code.blocks[0].instrs.splice(arguments..arguments, measure);
    }
}
