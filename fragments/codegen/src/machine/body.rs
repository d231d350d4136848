//! Where a finished function's scopes and variables have ended up.

use spu_asm::debug::{Body, Call, Home, Scope, Stretch, Variable};

use super::frame::Frame;
use crate::ir::{self, Function, Line, Slot, Symbol};
use crate::program::Program;

/// What the numbers in a function's lines and scopes stand for.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub program: &'a Program,
    pub files: &'a [String],
    pub variables: &'a [Option<ir::Variable>],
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

pub(super) fn describe(
    Names { program, files, variables }: Names,
    symbol: Symbol,
    function: &Function,
    frame: &Frame,
    stretches: Vec<Stretch>,
) -> Body {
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
    let variable = |&(number, home): &(u32, ir::Home)| {
        let ir::Variable { name, ty, line } = variables[number as usize].clone()?;
        Some(Variable { name, ty, line, home: place(home) })
    };
    let scope = |scope: &ir::Scope| Scope {
        parent: scope.parent as usize,
        call: scope.call.map(|(callee, line)| Call {
            symbol: program[callee].name.clone(),
            place: (line != Line::NONE).then(|| (files[line.file as usize].clone(), line.number)),
        }),
        variables: scope.variables.iter().filter_map(variable).collect(),
    };
    let scopes = function.scopes.iter().map(scope).collect();
    Body { symbol: program[symbol].name.clone(), scopes, stretches }
}
