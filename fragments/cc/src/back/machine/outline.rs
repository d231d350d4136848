//! Where a finished function's scopes and variables have ended up.

use super::frame::Frame;
use crate::back::program::Program;
use crate::debug::{Call, Home, Stretch};
use crate::ir::{self, Function, Line, Slot, Symbol};

/// A [`debug::Body`](crate::debug::Body) whose variables are still the front end's numbers.
pub struct Outline {
    pub symbol: String,
    pub scopes: Vec<OutlineScope>,
    pub stretches: Vec<Stretch>,
}

pub struct OutlineScope {
    pub parent: usize,
    pub call: Option<Call>,
    pub variables: Vec<(u32, Option<Home>)>,
}

/// Gathers a function's stretches as its instructions are written.
#[derive(Default)]
pub(super) struct Stretches {
    pub list: Vec<Stretch>,
    /// The next instruction is `offset` bytes past this label.
    label: String,
    offset: u32,
}

impl Stretches {
    /// Goes on from a label, where the size of what came before is unknown.
    pub fn count_from(&mut self, label: String) {
        (self.label, self.offset) = (label, 0);
    }

    pub fn add_instruction(&mut self, line: Line) {
        let scope = line.scope as usize;
        if self.list.last().is_none_or(|last| last.scope != scope) {
            self.list.push(Stretch { label: self.label.clone(), offset: self.offset, scope });
        }
        self.offset += 4;
    }
}

pub(super) fn outline(
    (program, files): (&Program, &[String]),
    symbol: Symbol,
    function: &Function,
    frame: &Frame,
    stretches: Vec<Stretch>,
) -> Outline {
    let mut is_used = vec![false; function.slots.len()];
    function.used_slots().for_each(|slot| is_used[slot.index()] = true);
    let in_slot = |slot: Slot, indirect| {
        let (offset, align) = (frame.slot_offset(slot) - frame.size(), function[slot].align);
        is_used[slot.index()].then_some(Home::Frame { offset, align, indirect })
    };
    let place = |home| match home {
        ir::Home::Nowhere => None,
        ir::Home::Slot(slot) => in_slot(slot, false),
        ir::Home::Behind(slot) => in_slot(slot, true),
        ir::Home::Incoming(offset) => {
            Some(Home::Frame { offset: offset as i32, align: 16, indirect: false })
        }
        ir::Home::Static(symbol) => Some(Home::Static(program[symbol].name.clone())),
    };
    let scope = |scope: &ir::Scope| OutlineScope {
        parent: scope.parent as usize,
        call: scope.call.map(|(callee, line)| Call {
            symbol: program[callee].name.clone(),
            place: (line != Line::NONE).then(|| (files[line.file as usize].clone(), line.number)),
        }),
        variables: scope.variables.iter().map(|&(number, home)| (number, place(home))).collect(),
    };
    let scopes = function.scopes.iter().map(scope).collect();
    Outline { symbol: program[symbol].name.clone(), scopes, stretches }
}
