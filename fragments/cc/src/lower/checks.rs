//! What the memory checker is told: which values are pointers, and the names and lives of locals.

use spu_codegen::ir::{self, Effect, Emit, Origin, Slot, Value};

use super::function::{Function, Local};
use crate::tree::{ExprRef, Object, Storage};
use crate::types::{Kind, Type};

/// A local whose block is being lowered.
pub struct Living {
    slot: Slot,
    begin: Value,
    /// How many labels a jump from outside could reach when it began.
    labels: usize,
}

/// Which of a type's first 64 bytes belong to scalars.
pub fn scalar_bytes(ty: Type<'_>) -> u64 {
    let all = |size: u32| !u64::MAX.unbounded_shl(size);
    match ty.kind {
        Kind::Array(array) => {
            let stride = array.element.size().unwrap_or(0).max(1);
            let element = scalar_bytes(array.element);
            let starts = (0..ty.size().unwrap_or(0).min(64)).step_by(stride as usize);
            starts.fold(0, |bytes, start| bytes | element << start)
        }
        Kind::Record(record) if !record.is_union => {
            let members = record.layout.get().map_or(&[][..], |layout| layout.members);
            let plain = members.iter().filter(|it| it.bit_field.is_none() && it.offset < 64);
            plain.fold(0, |bytes, member| bytes | scalar_bytes(member.ty) << member.offset)
        }
        _ if ty.is_scalar() => all(ty.size().unwrap_or(0)),
        _ => 0,
    }
}

/// Whether a type is scalars and nothing else, all through.
fn is_dense(ty: Type<'_>) -> bool {
    match (ty.kind, ty.size()) {
        (Kind::Array(array), _) => is_dense(array.element),
        (_, Some(size @ ..=64)) => scalar_bytes(ty).count_ones() == size,
        _ => false,
    }
}

/// What messages call an object.
pub fn description(object: &Object<'_>) -> String {
    match (object.name, object.storage()) {
        (Some(name), Storage::Automatic) => format!("the local `{name}`"),
        (Some(name), _) => format!("the static `{name}`"),
        (None, _) => "a literal".into(),
    }
}

impl<'a> Function<'a, '_, '_> {
    fn add_object(&mut self, name: String, is_dense: bool) -> u32 {
        let objects = &mut self.unit.output.module.objects;
        objects.push(ir::Object { name, is_dense });
        objects.len() as u32 - 1
    }

    pub fn name_slot(&mut self, slot: Slot, object: &Object<'a>) {
        let number = self.add_object(description(object), is_dense(object.ty()));
        self.builder.name_slot(slot, number, scalar_bytes(object.ty()));
    }

    /// What the function gives where it should return a number or a vector, and does not.
    pub fn missing_result(&mut self) -> Option<Value> {
        if self.result.is_void() || self.result.is_aggregate() {
            return None;
        }
        let object = self.add_object(format!("the result of `{}`", self.name), true);
        Some(self.builder.unwritten(object))
    }

    /// Claims a value that is loaded, received or returned, if it is a pointer.
    pub fn arrived(&mut self, ty: Type<'a>, value: Value) -> Value {
        if ty.is_pointer() { self.builder.claim(value, Origin::Pointer) } else { value }
    }

    /// Claims the result of a conversion, if it makes a pointer of something else.
    pub fn converted(&mut self, from: Type<'a>, to: Type<'a>, value: Value) -> Value {
        let is_cast = to.is_pointer() && !from.is_pointer();
        if is_cast { self.builder.claim(value, Origin::Cast) } else { value }
    }

    pub fn begin(&mut self, object: &'a Object<'a>) {
        if object.storage() != Storage::Automatic {
            return;
        }
        self.local(object);
        if let Local::Slot(slot) = self.locals[&object.id] {
            let begin = self.builder.begin(slot);
            self.living.push(Living { slot, begin, labels: self.open_labels.len() });
        }
    }

    /// Ends the locals after the first `outer`. Those that a jump can pass live through the whole call.
    pub fn end_locals(&mut self, outer: usize, leaves_scope: bool) {
        for Living { slot, begin, labels } in self.living.split_off(outer) {
            if self.open_labels.len() > labels {
                self.builder.begin_at_entry(begin);
            } else if leaves_scope {
                self.builder.end_scope(slot);
            }
        }
    }

    /// `__builtin_check`. For a struct that is sent, the pointer's type says the rest.
    pub fn effect(&mut self, effect: Effect, operands: &[ExprRef<'a>], e: ExprRef<'a>) -> Value {
        let mut values: Vec<_> = operands.iter().map(|operand| self.value(operand)).collect();
        self.locate(e.at);
        if let (Effect::Send, Some(sent)) = (effect, operands[0].ty.pointee()) {
            values.truncate(1);
            values.push(self.builder.doubleword(scalar_bytes(sent)));
        }
        self.builder.effect(effect, &values);
        self.builder.undefined()
    }
}
