//! Refuses the address of a packed member as an ordinary pointer.
//!
//! Code takes a pointer to be aligned for its type. The SPU ignores the low bits where it is not, so a
//! load gives other bytes and a store changes the member's neighbours.

use spu_source::Diagnostic;

use super::Checker;
use crate::tree::{BinaryOp, ExprKind, ExprRef};
use crate::types::{QUADWORD, Type, alignment_at};

/// What is known of an address within a struct.
#[derive(Clone, Copy)]
struct Position {
    /// The alignment of all that is added to `offset`, if the outermost pointer is well aligned.
    step: u32,
    offset: u32,
    /// It lies in a variable, and not behind a pointer.
    is_certain: bool,
    is_member: bool,
}

fn of_pointer(pointer: ExprRef<'_>) -> Position {
    match pointer.kind {
        ExprKind::Address(place) => of_place(place),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), start, bytes) => {
            let start = of_pointer(start);
            match bytes.constant().map(|bytes| bytes as u32) {
                Some(bytes) if op == BinaryOp::Add => start.plus(bytes),
                Some(bytes) => start.plus(bytes.wrapping_neg()),
                None => Position { step: alignment_at(start.step, stride(bytes)), ..start },
            }
        }
        _ => {
            let size = pointer.ty.pointee().and_then(Type::size).unwrap_or(1);
            let step = alignment_at(QUADWORD, size);
            Position { step, offset: 0, is_certain: false, is_member: false }
        }
    }
}

/// What a number of bytes that is added to a pointer is a multiple of.
fn stride(bytes: ExprRef<'_>) -> u32 {
    match bytes.kind {
        ExprKind::Binary(BinaryOp::Mul, _, size) => size.constant().map_or(1, |size| size as u32),
        _ => 1,
    }
}

fn of_place(place: ExprRef<'_>) -> Position {
    match place.kind {
        ExprKind::Member(whole, member) => {
            Position { is_member: true, ..of_place(whole).plus(member.offset) }
        }
        ExprKind::Deref(pointer) => of_pointer(pointer),
        _ => Position { step: QUADWORD, offset: 0, is_certain: true, is_member: false },
    }
}

impl Position {
    fn plus(self, bytes: u32) -> Position {
        Position { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl<'a> Checker<'a, '_> {
    /// Checks a pointer that becomes a pointer to `target`.
    pub(super) fn check_packed(&mut self, pointer: ExprRef<'a>, target: Type<'a>) {
        if let ExprKind::Conditional(_, then, otherwise) = pointer.kind {
            self.check_packed(then, target);
            return self.check_packed(otherwise, target);
        }
        let Some(source) = pointer.ty.pointee() else { return };
        let needed = target.align().min(QUADWORD);
        if source.aligned.is_none() || source.align() >= needed || !source.matches(target) {
            return;
        }
        let Position { step, offset, is_certain, is_member } = of_pointer(pointer);
        let needs = format!("a pointer to `{}` needs a multiple of {needed}", target.unqualified());
        if is_member && alignment_at(step, offset) < needed {
            let message = format!("this address of a packed member is not aligned, and {needs}");
            let help = "copy the member to a variable and point to that, or use `memcpy`";
            return self.reporter.mistake(Diagnostic::error(pointer.at, message).help(help));
        }
        if is_member && !is_certain {
            let message = format!(
                "this address of a packed member is only as aligned as its struct, and {needs}"
            );
            self.reporter.warn(pointer.at, message);
        }
    }
}
