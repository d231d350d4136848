//! The calls that an SPU is in, known from watching its branches. So a backtrace needs no unwind
//! tables, and is right in assembly, in a prologue and over a smashed stack.

use std::ops::Range;

use spu_isa::Opcode;

use crate::symbols::Program;

/// Code that links and never returns would grow the stack for ever. Real calls cannot be so deep.
const DEEPEST: usize = 1 << 16;

pub fn is_call(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Brsl | Opcode::Brasl | Opcode::Bisl | Opcode::Bisled)
}

/// One run of a function.
pub struct Call {
    /// The caller's instruction, and where the call returns to.
    pub site: u32,
    return_address: u32,
    /// The stack pointer on entry.
    pub stack: u32,
    /// Tells it from every other call of its job.
    pub serial: u64,
    /// The breakpoints, by number and site, that it has met in this pass of its loop.
    pub met: Vec<(u32, usize)>,
}

/// Outermost first. The first stands for the entry, and never returns.
pub struct Calls {
    pub list: Vec<Call>,
    made: u64,
}

impl Calls {
    pub fn new() -> Calls {
        let mut calls = Calls { list: Vec::new(), made: 0 };
        calls.enter(0, u32::MAX, u32::MAX);
        calls
    }

    pub fn innermost(&mut self) -> &mut Call {
        self.list.last_mut().expect("the entry never returns")
    }

    /// Whether the call at this depth is still the one with this serial.
    pub fn holds(&self, (depth, serial): (usize, u64)) -> bool {
        self.list.get(depth).is_some_and(|call| call.serial == serial)
    }

    pub fn enter(&mut self, site: u32, return_address: u32, stack: u32) {
        if self.list.len() == DEEPEST {
            self.list.drain(1..DEEPEST / 2);
        }
        self.made += 1;
        self.list.push(Call { site, return_address, stack, serial: self.made, met: Vec::new() });
    }

    /// Follows a taken branch, which has left `stack` in `$1`. Gives the body of the loop that it
    /// repeats, if it does.
    pub fn branch(
        &mut self,
        opcode: Opcode,
        (from, to): (u32, u32),
        stack: u32,
        program: &Program,
    ) -> Option<Range<u32>> {
        if is_call(opcode) {
            // A call of the next instruction only reads the pc.
            if to != from + 4
                || program.symbol_at(to).is_some_and(|it| it.address == to && it.size > 0)
            {
                self.enter(from, from + 4, stack);
            }
            return None;
        }
        let depth = self.list.len();
        if opcode.is_indirect_branch() {
            self.leave((from, to), stack, program);
        }
        (self.list.len() == depth && to <= from).then_some(to..from + 4)
    }

    /// Pops the calls that an indirect branch ends: one for a return, and any number for `longjmp`.
    fn leave(&mut self, (from, to): (u32, u32), stack: u32, program: &Program) {
        if self.list.pop_if(|call| call.return_address == to).is_some() {
            return;
        }
        let function = |pc| program.symbol_at(pc).map(|symbol| symbol.address);
        if function(from) == function(to) || function(to) == Some(to) {
            return;
        }
        let is_resumed = |call: &Call| function(call.site) == function(to) && call.stack <= stack;
        let ended = self.list.iter().skip(1).position(is_resumed);
        self.list.truncate(ended.map_or(self.list.len(), |index| index + 1));
    }
}
