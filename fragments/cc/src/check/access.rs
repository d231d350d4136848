//! Places: `*`, `&`, `.`, `[]`, and the sizes of types.

use spu_source::{Diagnostic, Span};

use super::Checker;
use crate::name::Name;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{BinaryOp, ExprKind, ExprRef};
use crate::types::{Kind, Length, Member, QUADWORD, Type, alignment_at};

impl<'a> Checker<'a, '_> {
    /// `*pointer`
    pub fn deref(&mut self, pointer: ExprRef<'a>, at: Span) -> Result<ExprRef<'a>> {
        let pointer = self.value(pointer)?;
        match pointer.ty.pointee() {
            Some(target) => Ok(self.node(ExprKind::Deref(pointer), target, at)),
            None => fail(at, format!("`{}` is not a pointer", pointer.ty)),
        }
    }

    /// `&place`
    pub fn address(&mut self, place: ExprRef<'a>, at: Span) -> Result<ExprRef<'a>> {
        if !place.is_lvalue() {
            return fail(place.at, "only a variable or other object has an address");
        }
        if place.bit_field().is_some() {
            return fail(place.at, "a bit-field has no address");
        }
        if place.register().is_some_and(|register| register.holds_value) {
            return fail(place.at, "a variable in a register has no address");
        }
        Ok(self.address_as(place, place.ty, at))
    }

    /// The address of a place, as a pointer to `target`.
    pub(super) fn address_as(
        &mut self,
        place: ExprRef<'a>,
        target: Type<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let ty = target.pointer(self.arena);
        match (constant_address(place), place.kind) {
            (Some(address), _) => self.integer(address, ty, at),
            (_, ExprKind::Deref(pointer)) => self.retype(pointer, ty),
            _ => self.node(ExprKind::Address(place), ty, at),
        }
    }

    /// `whole.name`
    pub fn member(&mut self, whole: ExprRef<'a>, name: Name<'a>, at: Span) -> Result<ExprRef<'a>> {
        let ty = whole.ty;
        let Some(record) = ty.as_record().filter(|_| !ty.is_complex()) else {
            let error = Diagnostic::error(at, format!("`{ty}` is not a struct or union"));
            return Err(if ty.is_pointer() {
                error.help(format!("write `->{name}`"))
            } else {
                error
            });
        };
        if !ty.is_complete() {
            return fail(at, format!("`{ty}` is only declared, so its members are not known"));
        }
        let Some(index) = record.find(name) else {
            let error = Diagnostic::error(at, format!("`{ty}` has no member `{name}`"));
            return Err(error.suggest(name.text(), record.names()));
        };
        let member = &record.members()[index];
        let part = self.node(
            ExprKind::Member(whole, member),
            self.member_type(ty, member),
            whole.at.to(at),
        );
        if member.name.is_some() { Ok(part) } else { self.member(part, name, at) }
    }

    pub(super) fn member_type(&self, whole: Type<'a>, member: &Member<'a>) -> Type<'a> {
        let ty = member.ty.qualified(whole.qualifiers, self.arena);
        match alignment_at(whole.align(), member.offset) {
            align if align < ty.align() => Type { aligned: Some(align as u16), ..ty },
            _ => ty,
        }
    }

    /// A struct or union that fills a register, as a `qword`. Anything else stays as it is.
    pub fn record_as_quadword(&mut self, place: ExprRef<'a>) -> ExprRef<'a> {
        let ty = place.ty;
        if ty.as_record().is_none() || ty.size() != Some(QUADWORD) || !place.is_lvalue() {
            return place;
        }
        let aligned = Some(ty.align() as u16);
        let quadword = Type { aligned, qualifiers: ty.qualifiers, ..Type::QWORD };
        let address = self.address_as(place, quadword, place.at);
        self.node(ExprKind::Deref(address), quadword, place.at)
    }

    /// `base[index]`
    pub fn subscript(
        &mut self,
        base: ExprRef<'a>,
        index: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let index = self.value(index)?;
        if let Some(lane) = base.ty.as_vector().filter(|_| index.ty.is_integer()) {
            let (index, element) = (self.convert(index, Type::INT), Type::of_lane(lane));
            return Ok(self.node(
                ExprKind::Lane(base, index),
                element.qualified(base.ty.qualifiers, self.arena),
                at,
            ));
        }
        let base = self.value(base)?;
        if !base.ty.is_pointer() && !index.ty.is_pointer() && !base.ty.is_vector() {
            return fail(base.at, format!("`{}` is not an array, a pointer or a vector", base.ty));
        }
        if !base.ty.is_integer() && !index.ty.is_integer() {
            return fail(index.at, format!("a subscript must be an integer, not `{}`", index.ty));
        }
        let pointer = self.binary(Punct::Plus, base, index, at)?;
        self.deref(pointer, at)
    }

    /// `sizeof (ty)`. As in GNU C, `void` and functions have size 1.
    pub fn size_of(&mut self, ty: Type<'a>, at: Span) -> Result<ExprRef<'a>> {
        let (count, element) = match (ty.size(), ty.kind) {
            (Some(size), _) => return Ok(self.integer(size, Type::SIZE, at)),
            (_, Kind::Void | Kind::Function(_)) => return Ok(self.integer(1, Type::SIZE, at)),
            (_, Kind::Array(array)) if let Length::Fixed(count) = array.length => {
                (self.integer(count, Type::SIZE, at), array.element)
            }
            (_, Kind::Array(array)) if let Length::Variable(count) = array.length => {
                (self.load_object(count, at), array.element)
            }
            _ => {
                return fail(at, format!("`{ty}` is an incomplete type, so its size is not known"));
            }
        };
        let each = self.size_of(element, at)?;
        Ok(self.arithmetic(BinaryOp::Mul, count, each, at))
    }

    /// Refuses a place that cannot be assigned to.
    pub fn require_modifiable(&self, place: ExprRef<'a>) -> Result<()> {
        let ty = place.ty;
        if !place.is_lvalue() || ty.is_function() || ty.is_void() {
            fail(place.at, "only a variable or other object can be assigned to")
        } else if ty.is_array() {
            fail(place.at, "an array cannot be assigned to")
        } else if ty.is_read_only() {
            fail(place.at, format!("this `{ty}` is read-only"))
        } else if !ty.is_complete() {
            fail(place.at, format!("`{ty}` is an incomplete type"))
        } else {
            Ok(())
        }
    }
}

/// The address of a place that is reached from a constant pointer, as in `offsetof`.
fn constant_address(place: ExprRef<'_>) -> Option<u64> {
    match place.kind {
        ExprKind::Deref(pointer) => pointer.constant(),
        ExprKind::Member(whole, member) => {
            Some(constant_address(whole)? + u64::from(member.offset))
        }
        _ => None,
    }
}
