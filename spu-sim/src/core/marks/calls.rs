//! Follows calls and returns, to know which zones are open around the function that is running.

use std::ops::Range;

use spu_isa::image::DebugInfo;
use spu_isa::{Instruction, Opcode};

use super::paths::{PathId, Paths};

/// More frames than a local store has room for. Calls that never return are forgotten from here on.
const MOST_FRAMES: usize = 1 << 14;

/// Where a passage lies, and how it ends.
#[derive(Clone)]
pub(super) struct Route {
    pub code: Range<u32>,
    /// The address of its function, if that is the image's own and has a size.
    function: Option<u32>,
    calls: bool,
    may_return: bool,
    /// The zone of its last instruction, within the function.
    last_zone: PathId,
}

impl Route {
    pub fn new(
        debug: &DebugInfo,
        code: Range<u32>,
        last: Option<Instruction>,
        last_zone: PathId,
    ) -> Route {
        let function = debug.symbol_at(code.start).filter(|symbol| symbol.size > 0);
        let opcode = last.map(|last| last.opcode);
        Route {
            code,
            function: function.map(|symbol| symbol.address),
            calls: matches!(opcode, Some(Opcode::Brsl | Opcode::Brasl | Opcode::Bisl)),
            may_return: opcode.is_some_and(Opcode::is_indirect_branch),
            last_zone,
        }
    }
}

#[derive(Clone)]
struct Frame {
    return_address: u32,
    caller: Option<u32>,
    /// The zones that are open around the caller.
    outer: PathId,
}

#[derive(Clone, Default)]
pub(super) struct Calls {
    frames: Vec<Frame>,
    /// The zones that are open around the present function.
    outer: PathId,
    previous: Option<Route>,
}

impl Calls {
    /// Goes on to the next passage, and gives the zones that are open around its function.
    pub fn follow(&mut self, next: &Route, paths: &mut Paths) -> PathId {
        let Some(previous) = self.previous.replace(next.clone()) else { return self.outer };
        let start = next.code.start;
        let returns = self.frames.last().is_some_and(|frame| frame.return_address == start);
        if previous.calls && start != previous.code.end {
            if self.frames.len() == MOST_FRAMES {
                self.frames.drain(..MOST_FRAMES / 2);
            }
            let (return_address, caller) = (previous.code.end, previous.function);
            self.frames.push(Frame { return_address, caller, outer: self.outer });
            self.outer = paths.join(self.outer, previous.last_zone);
        } else if previous.may_return && returns {
            self.unwind(self.frames.len() - 1);
        } else if next.function == previous.function {
            // Most branches stay in their function.
        } else if next.function.is_none_or(|function| function == start) {
            // A tail call.
            self.outer = paths.join(self.outer, previous.last_zone);
        } else if let Some(frame) = self.frames.iter().rposition(|it| it.caller == next.function) {
            // `longjmp`.
            self.unwind(frame);
        }
        self.outer
    }

    fn unwind(&mut self, frame: usize) {
        self.outer = self.frames[frame].outer;
        self.frames.truncate(frame);
    }
}
