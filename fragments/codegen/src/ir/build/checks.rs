//! What a front end says for the memory checker's sake.

use super::Builder;
use crate::ir::{Effect, Emit, Function, Op, Origin, Slot, Value, Width};

impl Builder {
    /// Says what a value is to the pointers that are made from it, and gives it back.
    pub fn claim(&mut self, value: Value, origin: Origin) -> Value {
        self.function.claim(value, origin);
        value
    }

    /// Says which of [`Module::objects`](crate::ir::Module::objects) a slot holds. For the mask, see
    /// [`SlotData`](crate::ir::SlotData).
    pub fn name_slot(&mut self, slot: Slot, object: u32, scalar_bytes: u64) {
        self.function[slot].object = object;
        self.function[slot].scalar_bytes = scalar_bytes;
    }

    /// Brings a slot's object into scope, unwritten, and gives the instruction that does so. Every path
    /// to a use of the slot must pass it.
    pub fn begin(&mut self, slot: Slot) -> Value {
        self.emit(Op::Begin(slot), Width::Word, &[])
    }

    /// Moves what [`Builder::begin`] gave to the function's start, for a scope that a jump can enter.
    pub fn begin_at_entry(&mut self, begin: Value) {
        let op = std::mem::replace(&mut self.function[begin].op, Op::Undefined);
        let moved = self.function.add_inst(op, Width::Word, &[], self.function.line);
        self.function[Function::ENTRY].insts.insert(0, moved);
    }

    /// Takes a slot's object out of scope. A return does so by itself.
    pub fn end_scope(&mut self, slot: Slot) {
        self.emit(Op::End(slot), Width::Word, &[]);
    }

    /// A value that nothing wrote, which stands for one of the module's objects.
    pub fn unwritten(&mut self, object: u32) -> Value {
        self.emit(Op::Unwritten(object), Width::Quad, &[])
    }

    /// Tells the checker what the code around does to memory.
    pub fn effect(&mut self, effect: Effect, operands: &[Value]) {
        self.emit(Op::Effect(effect), Width::Word, operands);
    }

    /// Keeps the checker out of the function.
    pub fn leave_unchecked(&mut self) {
        self.function.is_unchecked = true;
    }
}
