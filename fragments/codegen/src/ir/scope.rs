//! What a debugger is told of a function: its blocks, the calls inlined into it, and its variables.

use super::{Function, Line, Slot, Symbol};

/// Scopes within more than this many others are merged with the one around them.
const DEEPEST: u32 = 64;

/// A function's parameters, a block that declares something, a zone, or an inlined call.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// An earlier index in [`Function::scopes`]. The first scope is its own parent.
    pub parent: u32,
    /// How many scopes lie around it.
    pub depth: u32,
    /// The function that was inlined, and the line that called it.
    pub call: Option<(Symbol, Line)>,
    /// For a zone, its index in [`Module::marks`](super::Module::marks).
    pub zone: Option<u32>,
    /// In order of declaration, each by its index in [`Module::variables`](super::Module::variables).
    pub variables: Vec<(u32, Home)>,
}

/// Where a variable is kept, unless the optimiser removes that place.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    /// Nothing uses it.
    Nowhere,
    /// In a slot.
    Slot(Slot),
    /// At the address that a slot holds.
    Behind(Slot),
    /// This far above the caller's stack pointer.
    Incoming(u32),
    /// In static storage.
    Static(Symbol),
}

impl Function {
    /// Adds a scope within `parent`, and gives its index.
    pub fn add_scope(&mut self, parent: u32, call: Option<(Symbol, Line)>) -> u32 {
        let depth = self.scopes[parent as usize].depth + 1;
        if depth > DEEPEST {
            return parent;
        }
        self.scopes.push(Scope { parent, depth, call, zone: None, variables: Vec::new() });
        self.scopes.len() as u32 - 1
    }

    /// Keeps the variables in their slots, where a debugger can read and change them.
    pub fn pin_variables(&mut self) {
        for &(_, home) in self.scopes.iter().flat_map(|scope| &scope.variables) {
            if let Home::Slot(slot) | Home::Behind(slot) = home {
                self.slots[slot.index()].pinned = true;
            }
        }
    }

    /// Renumbers the slots without those that nothing uses any longer, which would otherwise pile up
    /// along a chain of inlined calls.
    pub fn drop_unused_slots(&mut self) {
        let mut new_slot = vec![None; self.slots.len()];
        self.used_slots().for_each(|slot| new_slot[slot.index()] = Some(slot));
        let old = std::mem::take(&mut self.slots);
        for slot in new_slot.iter_mut().flatten() {
            self.slots.push(old[slot.index()]);
            *slot = Slot(self.slots.len() as u32 - 1);
        }
        for inst in &mut self.insts {
            inst.op = inst.op.with_slot(|slot| new_slot[slot.index()]);
        }
        for (_, home) in self.scopes.iter_mut().flat_map(|scope| &mut scope.variables) {
            *home = match *home {
                Home::Slot(slot) => new_slot[slot.index()].map_or(Home::Nowhere, Home::Slot),
                Home::Behind(slot) => new_slot[slot.index()].map_or(Home::Nowhere, Home::Behind),
                other => other,
            };
        }
    }

    /// Copies the scopes of a function that is being inlined at `call`, whose slots will start at
    /// `slots`. Gives the new index of each. Those that have lost their code are not copied, or a
    /// chain of calls that folds to a constant could double them at every link.
    pub fn adopt_scopes(
        &mut self,
        (symbol, callee): (Symbol, &Function),
        call: Line,
        slots: u32,
    ) -> Vec<u32> {
        let mut has_code = vec![false; callee.scopes.len()];
        let exits = callee.blocks.iter().map(|block| block.exit.line);
        for line in callee.placed().map(|inst| inst.line).chain(exits) {
            has_code[line.scope as usize] = true;
        }
        for (index, scope) in callee.scopes.iter().enumerate().rev() {
            has_code[scope.parent as usize] |= has_code[index];
        }
        let moved = |&(variable, home): &(u32, Home)| match home {
            Home::Slot(slot) => (variable, Home::Slot(Slot(slot.0 + slots))),
            Home::Behind(_) | Home::Incoming(_) => (variable, Home::Nowhere),
            Home::Nowhere | Home::Static(_) => (variable, home),
        };
        let mut indices = vec![call.scope; callee.scopes.len()];
        for (index, scope) in callee.scopes.iter().enumerate().filter(|it| has_code[it.0]) {
            let inlined = match index {
                0 if callee.line == Line::NONE => continue,
                0 => Some((symbol, call)),
                _ => scope.call.map(|(symbol, line)| (symbol, line.or(call))),
            };
            let parent = indices[scope.parent as usize];
            indices[index] = self.add_scope(parent, inlined);
            if indices[index] != parent {
                let copy = &mut self.scopes[indices[index] as usize];
                copy.variables = scope.variables.iter().map(moved).collect();
                copy.zone = scope.zone;
            }
        }
        indices
    }
}
