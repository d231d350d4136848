//! Turns the marks of finished code into the side table's notes.
//!
//! A tag is passed on only where some check will read it, which is a question of liveness: over the
//! registers' tags, and those kept with spilled registers.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use spu_isa::checks::{self, Access, Cargo, Check, Local, Mode, Note, Source};
use spu_isa::{Class, Opcode};

use super::marks::{Lineage, Touch};
use super::output::as_instruction;
use super::schedule::Timetable;
use super::{Code, Immediate, Instr, Kind, Reg};
use crate::ir::Part;

const REGISTERS: usize = Reg::FIRST_VIRTUAL.0 as usize;

/// What a function says of its accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rigour {
    Checked,
    /// It only says what it writes.
    Unchecked,
    /// Not even that, because it declares its effect as a whole.
    Declared,
}

/// Gives each instruction its notes. Their addresses are left to the output.
pub(super) fn add_notes(code: &Code, order: &[usize], timetable: &mut Timetable, rigour: Rigour) {
    let mut spills = FxHashMap::default();
    for instr in timetable.iter().flatten().flatten().flatten() {
        if let Touch::Spill(offset) = instr.marks.touch {
            let next = REGISTERS + spills.len();
            spills.entry(offset).or_insert(next);
        }
    }
    let nothing = FixedBitSet::with_capacity(REGISTERS + spills.len());
    let mut walk = Walk { rigour, spills, live: nothing.clone(), retagged: 0, notes: Vec::new() };
    let mut live_in = vec![nothing; code.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let retagged = walk.retagged;
        for &block in order.iter().rev() {
            walk.live.clear();
            for &(next, _) in &code.blocks[block].successors {
                walk.live.union_with(&live_in[next]);
            }
            let is_last = code.blocks[block].successors.is_empty();
            for instr in timetable[block].iter_mut().flatten().flatten().rev() {
                walk.instruction(instr, is_last);
                instr.notes = walk.notes.drain(..).rev().collect();
            }
            changed |= !walk.live.is_subset(&live_in[block]);
            live_in[block].union_with(&walk.live);
        }
        changed |= retagged != walk.retagged;
    }
}

/// A walk backwards through a block.
struct Walk {
    rigour: Rigour,
    /// The place in `live` of each spill, by its offset.
    spills: FxHashMap<i32, usize>,
    /// The tags that something later reads.
    live: FixedBitSet,
    /// The registers whose tags the function changes.
    retagged: u128,
    /// Those of the present instruction, the last first.
    notes: Vec<Note>,
}

fn number(reg: Reg) -> u8 {
    reg.0 as u8
}

impl Walk {
    fn note(&mut self, is_after: bool, check: Check) {
        self.notes.push(Note { address: 0, is_after, check, parts: Vec::new() });
    }

    fn need(&mut self, reg: Reg) {
        self.live.set(reg.index(), true);
    }

    /// Says whether anything reads the tag that a register gets here.
    fn define(&mut self, reg: Reg) -> bool {
        let is_live = self.live.contains(reg.index());
        self.live.set(reg.index(), false);
        is_live
    }

    fn tag(&mut self, is_after: bool, reg: Reg, source: Source) {
        self.retagged |= 1 << reg.0;
        self.note(is_after, Check::Tag(number(reg), source));
    }

    fn instruction(&mut self, instr: &Instr, is_in_last_block: bool) {
        for check in instr.marks.after.iter().rev() {
            self.check(check, true);
        }
        let leaves = is_in_last_block && matches!(instr.opcode(), Some(Opcode::Bi | Opcode::Br));
        if instr.is_call() || leaves {
            self.pass(instr);
        } else if instr.is_asm() {
            self.inline_assembly(instr);
        } else if let Touch::Spill(offset) = instr.marks.touch {
            self.spill(instr, self.spills[&offset]);
        } else {
            self.result(instr);
            self.access(instr);
            if self.rigour == Rigour::Checked {
                self.detours(instr);
            }
        }
        for check in instr.marks.before.iter().rev() {
            self.check(check, false);
        }
    }

    /// Notes what may let a pointer reach another object than that of its tag.
    fn detours(&mut self, instr: &Instr) {
        for &position in &instr.marks.escapes {
            self.need(instr.uses[position]);
            self.note(false, Check::Escape(number(instr.uses[position])));
        }
        if let (true, &[a, b]) = (instr.marks.is_difference, &instr.uses[..]) {
            self.need(a);
            self.need(b);
            self.note(false, Check::Difference([a, b].map(number)));
        }
    }

    /// Foreign code forgets the tags of the registers that it writes, and the others stay.
    fn inline_assembly(&mut self, instr: &Instr) {
        for &reg in &instr.defs {
            self.retagged |= 1 << reg.0;
            if self.define(reg) && instr.uses.contains(&reg) {
                self.need(reg);
            }
        }
    }

    /// A call or a return. Whatever passes no pointer must say so, in case the other side takes it for one.
    fn pass(&mut self, instr: &Instr) {
        self.live.remove_range(..Reg::FIRST_SAVED.index());
        if !instr.is_call() {
            // The caller's own tags must be back.
            for reg in (Reg::FIRST_SAVED.0..Reg::FIRST_VIRTUAL.0).map(Reg) {
                self.live.set(reg.index(), self.retagged >> reg.0 & 1 != 0);
            }
        }
        if matches!(instr.immediate, Immediate::Routine(_)) {
            return;
        }
        let is_return = instr.opcode() == Some(Opcode::Bi);
        let target = usize::from(is_return || instr.opcode() == Some(Opcode::Bisl));
        let mut numbers = 0u128;
        for &reg in &instr.uses[target..] {
            match self.rigour {
                _ if instr.marks.pointers >> reg.0 & 1 == 0 => numbers |= 1 << reg.0,
                Rigour::Checked => self.need(reg),
                _ if is_return => self.tag(false, reg, Source::Value),
                _ => self.tag(false, reg, Source::Trusted),
            }
        }
        if numbers != 0 {
            self.note(false, Check::Forget([numbers as u64, (numbers >> 64) as u64]));
        }
    }

    fn spill(&mut self, instr: &Instr, place: usize) {
        if let Some(&stored) = instr.uses.last().filter(|_| instr.is_store()) {
            if self.live.contains(place) {
                self.live.set(place, false);
                self.need(stored);
                self.note(false, Check::KeepTag(number(stored)));
            }
        } else if self.define(instr.defs[0]) {
            self.live.set(place, true);
            self.tag(false, instr.defs[0], Source::Kept);
        }
        self.note(false, Check::Access(Access::whole(Mode::Spill)));
    }

    /// Gives the instruction's result its tag, if anything reads that.
    fn result(&mut self, instr: &Instr) {
        let Some(&to) = instr.defs.first() else { return };
        if !self.define(to) {
            return;
        }
        let lineage = if instr.kind == Kind::Move { Lineage::Use(0) } else { instr.marks.lineage };
        match lineage {
            Lineage::Unknown => self.tag(false, to, Source::Unknown),
            Lineage::Use(position) => {
                let from = instr.uses[position];
                self.need(from);
                if from != to {
                    self.tag(false, to, Source::Register(number(from)));
                }
            }
            Lineage::Chosen => {
                self.need(instr.uses[0]);
                self.need(instr.uses[1]);
                let [if_clear, if_set, mask] = [0, 1, 2].map(|at| number(instr.uses[at]));
                self.tag(false, to, Source::Select { mask, if_set, if_clear });
            }
            Lineage::Loaded => {
                self.tag(true, to, Source::ValueIfUnknown);
                self.tag(false, to, Source::Kept);
            }
            Lineage::Rule(source) => self.tag(true, to, source),
        }
    }

    fn access(&mut self, instr: &Instr) {
        let Touch::Source { parts, pointer, keeps_tag } = &instr.marks.touch else { return };
        debug_assert!(instr.class() == Class::LoadStore);
        let is_checked = self.rigour == Rigour::Checked;
        let is_wanted = is_checked || self.rigour == Rigour::Unchecked && instr.is_store();
        if parts.is_empty() || !is_wanted {
            return;
        }
        if let Some(&stored) = instr.uses.last().filter(|_| *keeps_tag && is_checked) {
            self.need(stored);
            self.note(false, Check::KeepTag(number(stored)));
        }
        let pointer = pointer.filter(|_| is_checked).map(|position| instr.uses[position]);
        if let Some(pointer) = pointer {
            self.need(pointer);
        }
        let check = Check::Access(summarise(parts, pointer));
        let parts = parts.iter().map(table_part).collect();
        self.notes.push(Note { address: 0, is_after: false, check, parts });
    }

    /// A check that was an instruction of its own until it was scheduled.
    fn check(&mut self, instr: &Instr, is_after: bool) {
        let Kind::Check(check) = instr.kind else {
            if self.define(instr.defs[0]) {
                self.tag(is_after, instr.defs[0], Source::Unknown);
            }
            return self.note(is_after, Check::Free(as_instruction(instr).encode()));
        };
        let operand = |position: usize| instr.uses.get(position).copied().map_or(0, number);
        let check = match check {
            Check::Tag(_, source) => {
                let reg = instr.defs[0];
                if self.define(reg) {
                    self.live.set(reg.index(), source == Source::ValueIfUnknown);
                    self.tag(is_after, reg, source);
                }
                return;
            }
            Check::Unwritten(_, object) => {
                if self.define(instr.defs[0]) {
                    self.tag(is_after, instr.defs[0], Source::Trusted);
                }
                if self.rigour != Rigour::Checked {
                    return;
                }
                Check::Unwritten(number(instr.defs[0]), object)
            }
            Check::Begin(local) => Check::Begin(Local { base: operand(0), ..local }),
            Check::End(local) => Check::End(Local { base: operand(0), ..local }),
            Check::Send(local, fields) => Check::Send(Local { base: operand(0), ..local }, fields),
            Check::Effect(effect, _) => {
                for &reg in instr.uses.iter().take(effect.pointers()) {
                    self.need(reg);
                }
                Check::Effect(effect, [0, 1, 2].map(operand))
            }
            Check::Count { mark, .. } => {
                let mask = instr.uses.get(1).copied().map(number);
                Check::Count { mark, value: operand(0), mask }
            }
            other => other,
        };
        self.note(is_after, check);
    }
}

/// What the checker tests first. Only where that fails does it look at the parts.
fn summarise(parts: &[Part], pointer: Option<Reg>) -> Access {
    let mut access = Access {
        pointer: pointer.map(number),
        is_aligned: parts.iter().any(|part| part.is_aligned),
        bytes: 0,
        first: i8::MAX,
        last: i8::MIN,
        mode: Mode::Source,
    };
    for part in parts {
        let ones = (1u64 << part.size) - 1;
        access.bytes |= (ones << (32 + i32::from(part.offset)) >> 16) as u32;
        let ends = [part.offset, (part.end() - 1) as i8];
        // A vector needs only to overlap its object.
        let [first, last] = if part.cargo == Cargo::Vector { [ends[1], ends[0]] } else { ends };
        access.first = access.first.min(first);
        access.last = access.last.max(last);
    }
    access
}

fn table_part(part: &Part) -> checks::Part {
    let &Part { offset, size, cargo, is_certain, line, .. } = part;
    checks::Part { offset, size, cargo, is_certain, file: line.file, line: line.number }
}
