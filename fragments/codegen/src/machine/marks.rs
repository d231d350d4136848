//! Marks instructions, as they are selected, with what the side table will say of them.

use spu_isa::Opcode;
use spu_isa::checks::{Check, Local, Source};

use super::translate::{Translator, home};
use super::{Instr, Kind, Reg};
use crate::analysis::pointers::Descent;
use crate::ir::{Definition, Function, Int, Op, Part, Slot, SlotData, Symbol, Value};

/// A constant below this that is used as a pointer is null plus a member's offset.
const NEAR_NULL: u32 = 4096;

/// Where the tag of an instruction's result comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Lineage {
    #[default]
    Unknown,
    /// The register that it reads at this position.
    Use(usize),
    /// It is a `selb`.
    Chosen,
    /// It is a load.
    Loaded,
    /// A rule that names no other register.
    Rule(Source),
}

/// What a load or store is to the checker.
#[derive(Clone, Debug, Default)]
pub(super) enum Touch {
    #[default]
    Nothing,
    Source {
        parts: Vec<Part>,
        /// The position, among the registers that it reads, of the pointer to check.
        pointer: Option<usize>,
        /// Whether it stores a pointer, as it is, at the start of its quadword.
        keeps_tag: bool,
    },
    /// It saves or restores a register, at this offset of the frame.
    Spill(i32),
}

/// What the side table is to say of an instruction.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    pub lineage: Lineage,
    pub touch: Touch,
    /// The positions, among the registers that it reads, of pointers that are on their way to memory.
    pub escapes: Vec<usize>,
    /// Whether it subtracts one pointer from another.
    pub is_difference: bool,
    /// For a call or a return, the registers that pass pointers.
    pub pointers: u128,
    /// The checks that the scheduler has put just before it, and just after.
    pub before: Vec<Instr>,
    pub after: Vec<Instr>,
}

impl Translator<'_> {
    /// Adds a check that is no instruction. It gets its registers from `def` and `uses`.
    pub(super) fn check(&mut self, check: Check, def: Option<Reg>, uses: &[Reg]) {
        self.push(Instr::new(Kind::Check(check), def, uses, self.line));
    }

    /// Says where the tag of a value comes from, once its instructions have been added.
    pub(super) fn mark_result(&mut self, value: Value) {
        let inst = &self.function[value];
        let to = home(value);
        let lineage = match self.pointers.of(value) {
            _ if inst.op.is_leaf() || inst.op.is_promise() => return,
            Descent::Number | Descent::Fixed | Descent::Received => return,
            Descent::Argument(position) => {
                let from = self.reg_if_made(inst.args[position]);
                let last = self.code.blocks[self.block].instrs.last();
                let position =
                    last.and_then(|it| it.uses.iter().position(|&reg| Some(reg) == from));
                position.map_or(Lineage::Unknown, Lineage::Use)
            }
            Descent::Chosen => Lineage::Chosen,
            Descent::Loaded => Lineage::Loaded,
            Descent::Value => Lineage::Rule(Source::Value),
            Descent::Instance(size) => Lineage::Rule(Source::Instance(size)),
        };
        let last = self.code.blocks[self.block].instrs.last_mut();
        match (last.filter(|it| it.opcode().is_some() && it.defs[..] == [to]), lineage) {
            (Some(instr), _) => instr.marks.lineage = lineage,
            // A move may vanish, and take its marks with it.
            (None, Lineage::Rule(source)) => self.retag(to, source),
            (None, _) => {}
        }
    }

    fn retag(&mut self, reg: Reg, source: Source) {
        self.check(Check::Tag(0, source), Some(reg), &[reg]);
    }

    /// Tags the parameters that arrive without their tags, at the start of their block.
    pub(super) fn mark_parameters(&mut self, params: &[Value], is_entry: bool) {
        for &param in params {
            match self.pointers.of(param) {
                Descent::Received if is_entry => self.retag(home(param), Source::ValueIfUnknown),
                Descent::Value => self.retag(home(param), Source::Value),
                Descent::Instance(size) => self.retag(home(param), Source::Instance(size)),
                _ => {}
            }
        }
    }

    /// Where the tag of a constant or a fixed address comes from.
    pub(super) fn lineage_of_leaf(&self, op: Op) -> Lineage {
        Lineage::Rule(match op {
            Op::Constant(bits) if (bits >> 96) < NEAR_NULL.into() => Source::Null,
            Op::Constant(_) => Source::Value,
            Op::Address(symbol, _) if self.is_landmark(symbol) => Source::Trusted,
            Op::Address(_, offset) => Source::Static(offset),
            Op::SlotAddress(slot) => {
                Source::Local { object: self.function[slot].object, size: self.function[slot].size }
            }
            Op::EntryStack => Source::Trusted,
            _ => Source::Unknown,
        })
    }

    /// Whether a symbol may be one such as `__bss_start`, which only happens to share its address with
    /// an object.
    fn is_landmark(&self, symbol: Symbol) -> bool {
        let data = &self.program[symbol];
        matches!(data.definition, Definition::Elsewhere) && data.name.starts_with('_')
    }

    /// The registers, among those that pass `values`, that hold pointers. A constant may be null.
    pub(super) fn passed_pointers(&self, values: &[Value]) -> u128 {
        let is_pointer = |value: Value| {
            self.pointers.is_pointer(value) || self.function.constant_word(value) == Some(0)
        };
        let pointers = values.iter().enumerate().filter(|&(_, &value)| is_pointer(value));
        pointers.fold(0, |all, (index, _)| all | 1 << Reg::argument(index).0)
    }

    /// What a load or store of the source touches. `terms` are the values of its address's registers.
    pub(super) fn touch(&self, access: Value, opcode: Opcode, terms: &[Value]) -> Touch {
        let inst = &self.function[access];
        let is_relative = matches!(opcode, Opcode::Lqr | Opcode::Stqr);
        let mut parts = inst.parts.clone();
        // Such an instruction has lost the low bits of its address.
        if is_relative && parts.iter().any(|part| !part.is_aligned) {
            parts.retain(|_| inst.op.is_store());
            for part in &mut parts {
                *part = Part { offset: 0, size: 16, is_aligned: true, ..*part };
            }
        }
        let is_pointer = |&term: &Value| {
            self.pointers.is_pointer(term) || terms.len() == 1 && self.function[term].op.is_leaf()
        };
        let is_ambiguous = terms.iter().filter(|term| is_pointer(term)).count() > 1;
        let is_checked = !is_ambiguous && !self.is_known_inside(access);
        let keeps_tag = inst.op.is_store()
            && matches!(parts[..], [Part { offset: 0, size: 4, is_aligned: true, .. }])
            && self.pointers.is_pointer(inst.args[1]);
        let pointer = terms.iter().position(is_pointer).filter(|_| is_checked);
        Touch::Source { parts, pointer, keeps_tag }
    }

    pub(super) fn is_known_inside(&self, access: Value) -> bool {
        let place = self.roots.place(self.function, access);
        place.holds_parts(self.function, self.program, access)
    }

    fn local(&self, slot: Slot) -> Local {
        let SlotData { size, align, object, .. } = self.function[slot];
        Local { base: 0, offset: self.code.frame.slot_offset(slot) as u32, align, size, object }
    }

    pub(super) fn mark_sent(&mut self, address: Value, fields: Value) {
        if let (Op::SlotAddress(slot), Some(fields)) =
            (self.function[address].op, self.function.constant(fields))
        {
            self.check(
                Check::Send(self.local(slot), fields as u64),
                None,
                &[self.code.frame.base()],
            );
        }
    }

    /// Notes the pointers that are put into a quadword, where they may lose their tags. One that was
    /// found by its value loses nothing.
    pub(super) fn mark_escapes(&mut self, value: Value) {
        let inst = &self.function[value];
        let inserted = match inst.op {
            Op::Permute(_) => &inst.args[..],
            Op::Spu(Opcode::Shufb | Opcode::Rotqby, _) => &inst.args[..1],
            // It keeps its tag there, but not if it is loaded from an address of unknown alignment.
            Op::StoreQuad { .. } => &inst.args[1..2],
            _ => return,
        };
        for &arg in inserted {
            let may_stray = match (self.pointers.of(arg), self.function[arg].op) {
                (Descent::Fixed, Op::Address(symbol, offset)) => !self.is_inside(symbol, offset),
                (descent, _) => {
                    matches!(descent, Descent::Argument(_) | Descent::Chosen | Descent::Received)
                }
            };
            let reg = self.reg_if_made(arg).filter(|_| may_stray);
            if let Some(instr) = self.code.blocks[self.block].instrs.last_mut() {
                instr.marks.escapes.extend(instr.uses.iter().position(|&it| Some(it) == reg));
            }
        }
    }

    /// Notes a difference of pointers, with which another may go from one's object to the other's.
    pub(super) fn mark_difference(&mut self, value: Value) {
        let operands = self.function.operands(value, Int::Sub);
        if operands.is_some_and(|(a, b)| self.pointers.is_pointer(a) && self.pointers.is_pointer(b))
            && let Some(instr) = self.code.blocks[self.block].instrs.last_mut()
        {
            instr.marks.is_difference = true;
        }
    }

    /// Says that a slot's object begins, or ends.
    pub(super) fn mark_lifetime(&mut self, slot: Slot, begins: bool) {
        let local = self.local(slot);
        let check = if begins { Check::Begin(local) } else { Check::End(local) };
        let instr = Instr::new(Kind::Check(check), None, &[self.code.frame.base()], self.line);
        self.push(Instr { volatile: self.function[slot].is_outlived, ..instr });
    }

    /// Begins the slots that have no scope of their own.
    pub(super) fn begin_frame(&mut self) {
        let mut is_scoped = vec![false; self.function.slots.len()];
        for inst in self.function.placed() {
            if let Op::Begin(slot) = inst.op {
                is_scoped[slot.index()] = true;
            }
        }
        for slot in slots_in_memory(self.function).filter(|slot| !is_scoped[slot.index()]) {
            self.mark_lifetime(slot, true);
        }
    }

    /// Ends every slot, before a return.
    pub(super) fn end_frame(&mut self) {
        for slot in slots_in_memory(self.function) {
            self.mark_lifetime(slot, false);
        }
    }
}

fn slots_in_memory(function: &Function) -> impl Iterator<Item = Slot> + use<> {
    let mut slots: Vec<Slot> = function.used_slots().collect();
    slots.sort_unstable();
    slots.dedup();
    slots.into_iter()
}
