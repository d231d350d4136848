//! How far a command lets its SPU run.

use spu_isa::image::SourceLine;

use crate::symbols::Program;
use crate::symbols::types::TypeId;
use crate::thread::{Frame, Thread};

/// A place to stop, besides breakpoints.
pub struct Goal {
    /// `None` is the first SPU to run.
    pub spu: Option<usize>,
    pub kind: Kind,
    /// How many times it is to be reached.
    pub count: u32,
}

pub enum Kind {
    /// The next instruction that is at most this many calls deep.
    Instruction { deepest: usize },
    /// The first line of the user's code.
    FirstLine,
    /// Another line. It may be in a callee if `enters`.
    Line { from: Position, enters: bool },
    /// Anywhere outside a frame. `result` is the type of what a real call returns.
    Return { from: Position, result: Option<TypeId> },
}

/// A place in the source, as one call sees it.
pub struct Position {
    depth: usize,
    /// The function, and then the inlined calls that it is in.
    path: Vec<usize>,
    line: Option<SourceLine>,
}

impl Position {
    pub fn of(frame: &Frame, program: &Program) -> Position {
        let scopes = program.enclosing(frame.function);
        let mut path: Vec<_> = scopes.filter(|&it| program.scopes[it].function.is_some()).collect();
        path.reverse();
        Position { depth: frame.depth.unwrap_or(0), path, line: frame.line.clone() }
    }

    fn at(pc: u32, depth: usize, program: &Program) -> Position {
        let mut path: Vec<_> = program.functions_at(pc).collect();
        path.reverse();
        Position { depth, path, line: program.line(pc).cloned() }
    }

    fn shared_with(&self, other: &Position) -> usize {
        self.path.iter().zip(&other.path).take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// The same place as the first `length` of its path see it, where a deeper call is one line.
    fn seen_from(&self, length: usize, program: &Program) -> Position {
        let line = self.path.get(length).map_or(&self.line, |&call| &program.function(call).call);
        Position { depth: self.depth, path: self.path[..length].to_vec(), line: line.clone() }
    }
}

impl Goal {
    pub fn new(spu: Option<usize>, kind: Kind) -> Goal {
        Goal { spu, kind, count: 1 }
    }

    /// Whether the thread is to stop at `pc`, and if so how many inlined calls it has yet to enter.
    pub fn arrives(&mut self, thread: &Thread, pc: u32) -> Option<usize> {
        let unentered = self.kind.arrives(thread, pc)?;
        self.count -= 1;
        (self.count == 0).then_some(unentered)
    }
}

impl Kind {
    fn arrives(&mut self, thread: &Thread, pc: u32) -> Option<usize> {
        let program = &*thread.program;
        let depth = thread.calls.list.len() - 1;
        match self {
            Kind::Instruction { deepest } => (depth <= *deepest).then_some(0),
            Kind::FirstLine => {
                let has_lines = !program.image.debug.lines.is_empty();
                let is_first = program.line(pc).is_some() && !program.is_prologue(pc);
                let inlined = || program.functions_at(pc).count().saturating_sub(1);
                (is_first || !has_lines).then(inlined)
            }
            Kind::Return { from, .. } if depth > from.depth => None,
            Kind::Return { from, .. } if depth < from.depth => Some(0),
            Kind::Return { from, .. } => {
                let here = Position::at(pc, depth, program);
                let shared = here.shared_with(from);
                (shared > 0 && shared < from.path.len()).then(|| here.path.len() - shared)
            }
            Kind::Line { from, enters: false } if depth > from.depth => None,
            Kind::Line { from, enters } => {
                if let Some(unentered) = leaves_line(from, *enters, thread, pc) {
                    let here = Position::at(pc, depth, program);
                    *from = here.seen_from(here.path.len() - unentered, program);
                    return Some(unentered);
                }
                None
            }
        }
    }
}

fn leaves_line(from: &mut Position, enters: bool, thread: &Thread, pc: u32) -> Option<usize> {
    let program = &*thread.program;
    let depth = thread.calls.list.len() - 1;
    if depth < from.depth {
        // The rest of the caller's line belongs to this step.
        *from = Position::at(pc.wrapping_sub(4), depth, program);
    }
    program.line(pc)?;
    let here = Position::at(pc, depth, program);
    let shared = here.shared_with(from);
    let is_tail_call = shared == 0 && !here.path.is_empty() && !from.path.is_empty();
    if program.is_prologue(pc) && (depth > from.depth || shared == 0)
        || is_tail_call && !enters && from.line.is_some()
    {
        return None;
    }
    if depth > from.depth || shared == 0 && !here.path.is_empty() {
        return Some(here.path.len().saturating_sub(1));
    }
    let seen = here.seen_from(shared, program);
    let inlined = here.path.len() - shared;
    if seen.line != from.seen_from(shared, program).line {
        return Some(inlined);
    }
    (enters && inlined > 0).then(|| inlined - 1)
}
