//! The stack frame. From the stack pointer up: the back chain, a callee's link register, outgoing
//! arguments, slots, spills, saved registers, and unnamed arguments.

use spu_isa::{LOCAL_STORE_SIZE, Opcode};

use super::constant::fits;
use super::marks::Touch;
use super::{Code, Immediate, Instr, Kind, Reg};
use crate::Error;
use crate::analysis::alias::{Place, Root, Sharing};
use crate::ir::{ARGUMENT_REGISTERS, Function, Line, STACK_ARGUMENTS, Slot};

/// Where a callee saves its link register, from its caller's stack pointer.
const LINK_SLOT: i32 = 16;

#[derive(Default)]
pub struct Frame {
    /// The size of the part that calls use.
    call_area: u32,
    /// The size of all that has been given room so far.
    used: u32,
    /// How far the prologue moves the stack pointer, once that is known.
    size: i32,
    slot_offsets: Vec<u32>,
    is_dynamic: bool,
    calls_setjmp: bool,
    is_naked: bool,
    /// The first argument register that may hold an unnamed argument, if the function reads them.
    first_unnamed: Option<u32>,
}

impl Frame {
    pub fn new(function: &Function) -> Result<Frame, Error> {
        let mut slots: Vec<Slot> = function.used_slots().collect();
        // The small ones first, within reach of an immediate.
        slots.sort_by_key(|&slot| (function[slot].size, slot));
        slots.dedup();
        let call_area = STACK_ARGUMENTS.saturating_add(function.outgoing_bytes);
        let (mut slot_offsets, mut used) = (vec![0; function.slots.len()], u64::from(call_area));
        for slot in slots {
            slot_offsets[slot.index()] = used as u32;
            used += u64::from(function[slot].size.max(1).div_ceil(16)) * 16
                + u64::from(function[slot].align - 16);
        }
        if used >= LOCAL_STORE_SIZE.into() {
            let message = format!(
                "this function's locals take {used} bytes, and the local store has {LOCAL_STORE_SIZE}"
            );
            return Err(Error { line: function.line, message });
        }
        Ok(Frame {
            call_area,
            used: used as u32,
            size: 0,
            slot_offsets,
            is_dynamic: function.has_dynamic_stack(),
            calls_setjmp: function.calls_setjmp,
            is_naked: function.is_naked,
            first_unnamed: function.named_registers,
        })
    }

    /// The register that the frame is addressed from.
    pub(super) fn base(&self) -> Reg {
        if self.is_dynamic { Reg::FRAME } else { Reg::STACK }
    }

    pub fn call_area(&self) -> u32 {
        self.call_area
    }

    pub fn size(&self) -> i32 {
        self.size
    }

    pub fn slot_offset(&self, slot: Slot) -> i32 {
        self.slot_offsets[slot.index()] as i32
    }

    /// Whether no callee can have a pointer into it. Ask before spills are added.
    pub fn is_private(&self) -> bool {
        self.used == STACK_ARGUMENTS
            && !self.is_dynamic
            && !self.calls_setjmp
            && self.first_unnamed.is_none()
    }

    /// Makes room for a register.
    pub fn add_quad(&mut self) -> i32 {
        self.used += 16;
        self.used as i32 - 16
    }
}

/// Appends instructions that use no registers but the scratch ones.
pub(super) struct Writer<'a> {
    pub instrs: &'a mut Vec<Instr>,
    pub line: Line,
}

impl Writer<'_> {
    fn spu(&mut self, opcode: Opcode, def: Option<Reg>, uses: &[Reg], number: i32) {
        self.instrs.push(Instr::spu(opcode, def, uses, Immediate::Number(number), self.line));
    }

    fn far(&mut self, offset: i32) -> Reg {
        if fits(offset, 16) {
            self.spu(Opcode::Il, Some(Reg::FAR), &[], offset);
        } else {
            self.spu(Opcode::Ilhu, Some(Reg::FAR), &[], offset >> 16 & 0xFFFF);
            self.spu(Opcode::Iohl, Some(Reg::FAR), &[Reg::FAR], offset & 0xFFFF);
        }
        Reg::FAR
    }

    fn add(&mut self, to: Reg, base: Reg, offset: i32) {
        if fits(offset, 10) {
            return self.spu(Opcode::Ai, Some(to), &[base], offset);
        }
        let far = self.far(offset);
        self.spu(Opcode::A, Some(to), &[base, far], 0);
    }

    /// `key` names the quadword, which nothing but such loads and stores touches.
    pub fn load(&mut self, to: Reg, base: Reg, offset: i32, key: Option<i32>) {
        if fits(offset, 14) {
            self.spu(Opcode::Lqd, Some(to), &[base], offset);
        } else {
            let far = self.far(offset);
            self.spu(Opcode::Lqx, Some(to), &[base, far], 0);
        }
        self.name_place(key);
    }

    pub fn store(&mut self, from: Reg, base: Reg, offset: i32, key: Option<i32>) {
        if fits(offset, 14) {
            self.spu(Opcode::Stqd, None, &[base, from], offset);
        } else {
            let far = self.far(offset);
            self.spu(Opcode::Stqx, None, &[base, far, from], 0);
        }
        self.name_place(key);
    }

    fn name_place(&mut self, key: Option<i32>) {
        let root = Root::Slot(Slot(u32::MAX));
        if let Some(last) = self.instrs.last_mut() {
            last.marks.touch = Touch::Spill(key.unwrap_or(-1));
            last.place = key.map(|offset| Place::fixed(root, Sharing::Local, offset, 16));
        }
    }
}

/// The finished frame.
struct Layout {
    size: i32,
    base: Reg,
    /// The registers to keep, each with its offset from the frame's base.
    saved: Vec<(Reg, i32)>,
    unnamed: std::ops::Range<u32>,
}

/// Adds the prologue and the epilogues, now that it is known which registers are used.
pub(super) fn build_frame(code: &mut Code, line: Line) {
    let mut is_written = [false; Reg::FIRST_VIRTUAL.0 as usize];
    code.instrs_mut().flat_map(|instr| &instr.defs).for_each(|reg| is_written[reg.index()] = true);
    let frame = &mut code.frame;
    is_written[Reg::FRAME.index()] |= frame.is_dynamic;
    let kept =
        (Reg::FIRST_SAVED.0..Reg::FIRST_VIRTUAL.0).map(Reg).filter(|reg| is_written[reg.index()]);
    let mut saved: Vec<_> = kept.map(|reg| (reg, frame.add_quad())).collect();
    let unnamed = frame.first_unnamed.unwrap_or(ARGUMENT_REGISTERS)..ARGUMENT_REGISTERS;
    let mut size = (frame.used + 16 * unnamed.len() as u32) as i32;
    if frame.is_naked {
        size = 0;
    } else if is_written[Reg::LINK.index()] {
        saved.insert(0, (Reg::LINK, size + LINK_SLOT));
    } else if size == STACK_ARGUMENTS as i32 {
        size = 0;
    }
    frame.size = size;
    let layout = Layout { size, base: frame.base(), saved, unnamed };
    for (index, block) in code.blocks.iter_mut().enumerate() {
        if index > 0
            && !block.successors.is_empty()
            && block.instrs.iter().all(|it| it.kind != Kind::EntryStack)
        {
            continue;
        }
        let old = std::mem::take(&mut block.instrs);
        let mut out = Writer { instrs: &mut block.instrs, line };
        if index == 0 {
            layout.prologue(&mut out);
        }
        for instr in old {
            out.line = instr.line;
            if block.successors.is_empty()
                && matches!(instr.opcode(), Some(Opcode::Bi | Opcode::Br))
            {
                layout.epilogue(&mut out);
            }
            match instr.kind {
                Kind::EntryStack => {
                    out.add(instr.defs[0], layout.base, size);
                    if let Some(last) = out.instrs.last_mut() {
                        last.marks = instr.marks;
                    }
                }
                _ => out.instrs.push(instr),
            }
        }
    }
}

impl Layout {
    /// Only the link register and the back chain are stored before the stack pointer moves, so an overflow
    /// is caught before it does more harm.
    fn prologue(&self, out: &mut Writer) {
        if self.size == 0 {
            return;
        }
        let (link, others) = self
            .saved
            .split_at(usize::from(self.saved.first().is_some_and(|it| it.0 == Reg::LINK)));
        link.iter().for_each(|&(reg, offset)| out.store(reg, Reg::STACK, LINK_SLOT, Some(offset)));
        out.store(Reg::STACK, Reg::STACK, -self.size, Some(0));
        out.add(Reg::STACK, Reg::STACK, -self.size);
        others.iter().for_each(|&(reg, offset)| out.store(reg, Reg::STACK, offset, Some(offset)));
        for index in self.unnamed.clone() {
            let offset = self.size - 16 * (ARGUMENT_REGISTERS - index) as i32;
            out.store(Reg::argument(index as usize), Reg::STACK, offset, None);
        }
        if self.base != Reg::STACK {
            out.add(self.base, Reg::STACK, 0);
        }
    }

    fn epilogue(&self, out: &mut Writer) {
        if self.size == 0 {
            return;
        }
        let base = if self.base == Reg::STACK { Reg::STACK } else { Reg::SCRATCH[0] };
        if base != self.base {
            out.add(base, self.base, 0);
        }
        self.saved.iter().for_each(|&(reg, offset)| out.load(reg, base, offset, Some(offset)));
        out.add(Reg::STACK, base, self.size);
    }
}
