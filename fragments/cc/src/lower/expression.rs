//! Expressions, for their values or for a branch.

use spu_codegen::ir::{Block, Compare, Emit, Origin, Scalar, Value};

use super::function::Function;
use super::scalar;
use crate::check::truth;
use crate::tree::{ExprKind, ExprRef};
use crate::types::{QUADWORD, Type};

impl<'a> Function<'a, '_, '_> {
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        if scalar.size() == 8 {
            self.builder.doubleword(bits)
        } else {
            self.builder.word(bits as u32)
        }
    }

    /// The values of operands in order. What follows is credited to their operator.
    fn operands<const N: usize>(
        &mut self,
        e: ExprRef<'a>,
        operands: [ExprRef<'a>; N],
    ) -> [Value; N] {
        let values = operands.map(|operand| self.value(operand));
        self.locate(e.at);
        values
    }

    /// A scalar or vector itself, the address of an aggregate, or for `void` anything.
    pub fn value(&mut self, e: ExprRef<'a>) -> Value {
        use ExprKind::*;
        let ty = scalar(e.ty);
        match e.kind {
            Constant(bits) => self.constant(ty, bits),
            Object(_) | Deref(_) | Member(..) | Lane(..) | Literal(..) => self.load_from(e, e),
            Load(place) => self.load_from(place, e),
            Address(place) => self.address(place),
            Convert(operand) => self.conversion(operand, e),
            Reinterpret(operand) => {
                let value = self.value(operand);
                let value = self.narrowed(e.ty, value);
                self.converted(operand.ty, e.ty, value)
            }
            Negate(operand) => {
                let [value] = self.operands(e, [operand]);
                if e.ty.is_vector() {
                    self.builder.vector_negate(ty, value)
                } else {
                    self.builder.negate(ty, value)
                }
            }
            Binary(op, a, b) => {
                let [a, b] = self.operands(e, [a, b]);
                if e.ty.is_vector() {
                    self.builder.vector_binary(op, ty, a, b)
                } else {
                    self.builder.binary(op, ty, a, b)
                }
            }
            Compare(op, a, b) => {
                let (ty, [a, b]) = (scalar(a.ty), self.operands(e, [a, b]));
                if e.ty.is_vector() {
                    self.builder.vector_compare(op, ty, a, b)
                } else {
                    self.builder.compare(op, ty, a, b)
                }
            }
            And(..) | Or(..) => self.choose(e, e.ty, |this, holds| this.builder.word(holds.into())),
            Conditional(test, then, otherwise) => self
                .choose(test, e.ty, |this, holds| this.value(if holds { then } else { otherwise })),
            Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            Assign(place, value) => {
                let (value, place) = (self.value(value), self.place(place));
                self.locate(e.at);
                self.write(e.ty, place, value)
            }
            Update { place, previous, value, postfix } => {
                let place = self.place(place);
                self.locate(e.at);
                let old = self.read(e.ty, place);
                self.bound.insert(previous, old);
                let [new] = self.operands(e, [value]);
                let new = self.write(e.ty, place, new);
                if postfix { old } else { new }
            }
            Bind(id, value) => {
                let value = self.value(value);
                self.bound.insert(id, value);
                value
            }
            Bound(id) => self.bound.get(&id).copied().unwrap_or_else(|| self.builder.undefined()),
            Call(callee, arguments) => self.call(callee, arguments, e),
            // An aggregate's value is its address, which must outlast the block.
            Statements { body, value, .. } => self.block(body, false, |this| match value {
                Some(value) => this.value(value),
                None => this.builder.undefined(),
            }),
            Expect(value, _) => self.value(value),
            _ => self.machine_value(e),
        }
    }

    /// The expressions that only vectors, intrinsics and built-ins make.
    fn machine_value(&mut self, e: ExprRef<'a>) -> Value {
        let ty = scalar(e.ty);
        match e.kind {
            ExprKind::Vector(elements) => {
                let elements: Vec<_> = elements.iter().map(|element| self.value(element)).collect();
                self.builder.vector(ty, &elements)
            }
            ExprKind::Splat(element) => {
                let [element] = self.operands(e, [element]);
                self.builder.splat(ty, element)
            }
            ExprKind::Insert { vector, index, element } => {
                let [element, vector, index] = self.operands(e, [element, vector, index]);
                self.builder.insert(ty, vector, index, element)
            }
            ExprKind::Instruction(opcode, immediate, sources) => {
                let sources: Vec<_> = sources.iter().map(|source| self.value(source)).collect();
                self.locate(e.at);
                self.builder.spu(opcode, immediate, &sources)
            }
            ExprKind::AssumeAligned(pointer, align) => {
                let pointer = self.value(pointer);
                self.builder.assume_aligned(pointer, align)
            }
            ExprKind::Alloca(size) => {
                let [size] = self.operands(e, [size]);
                self.builder.alloca(size, QUADWORD)
            }
            ExprKind::Effect(effect, operands) => self.effect(effect, operands, e),
            // One that is a statement of a block has been dealt with there. Any other covers nothing.
            ExprKind::Zone(_) => self.builder.undefined(),
            ExprKind::Counter { name, is_plot, value } => self.count(name, is_plot, value, e.at),
            ExprKind::Instance(pointer) => {
                let value = self.value(pointer);
                match pointer.ty.pointee().and_then(|pointee| pointee.size()) {
                    Some(size) => self.builder.claim(value, Origin::Instance(size)),
                    None => value,
                }
            }
            ExprKind::Within(region, pointer, key) => {
                let [pointer, key] = self.operands(e, [pointer, key]);
                self.builder.within(region, pointer, key)
            }
            ExprKind::VaStart(list) => {
                let [list] = self.operands(e, [list]);
                self.builder.va_start(list);
                list
            }
            ExprKind::VaArg(list) => {
                let [list] = self.operands(e, [list]);
                let parameter = super::call::parameter(e.ty);
                let value = parameter.map_or(list, |ty| self.builder.va_arg(list, ty));
                self.converted(Type::QWORD, e.ty, value)
            }
            ExprKind::Unreachable => {
                self.builder.unreachable();
                self.builder.undefined()
            }
            _ => self.builder.undefined(),
        }
    }

    /// A whole register as a value of `ty`, of which a narrow integer is held extended.
    pub fn narrowed(&mut self, ty: Type<'a>, register: Value) -> Value {
        if ty.is_quadword() { register } else { self.builder.extend(scalar(ty), register) }
    }

    fn load_from(&mut self, place: ExprRef<'a>, e: ExprRef<'a>) -> Value {
        if let ExprKind::Lane(vector, index) = place.kind {
            let [vector, index] = self.operands(e, [vector, index]);
            return self.builder.extract(scalar(e.ty), vector, index);
        }
        let place = self.place(place);
        self.locate(e.at);
        self.read(e.ty, place)
    }

    fn conversion(&mut self, operand: ExprRef<'a>, e: ExprRef<'a>) -> Value {
        let (from, [value]) = (scalar(operand.ty), self.operands(e, [operand]));
        if e.ty.is_void() {
            value
        } else if e.ty.is_bool() {
            self.is_nonzero(from, value)
        } else {
            let value = self.builder.convert(from, scalar(e.ty), value);
            self.converted(operand.ty, e.ty, value)
        }
    }

    fn is_nonzero(&mut self, ty: Scalar, value: Value) -> Value {
        let zero = self.constant(ty, 0);
        self.builder.compare(Compare::Ne, ty, value, zero)
    }

    /// The value that `arm` gives, on the path where `test` holds and on that where it does not.
    fn choose(
        &mut self,
        test: ExprRef<'a>,
        ty: Type<'a>,
        arm: impl Fn(&mut Self, bool) -> Value,
    ) -> Value {
        let result = (!ty.is_void()).then(|| self.temporary(ty));
        let [yes, no, after] = [(); 3].map(|()| self.builder.new_block());
        self.branch(test, yes, no, None);
        for (block, holds) in [(yes, true), (no, false)] {
            self.builder.switch_to(block);
            let value = arm(self, holds);
            result.into_iter().for_each(|result| self.store(ty, result, value));
            self.builder.jump(after);
        }
        self.builder.switch_to(after);
        match result {
            Some(result) => self.load(ty, result),
            None => self.builder.undefined(),
        }
    }

    /// Ends the block by going to `yes` if `e` is not zero. `expected` is which way is likely.
    pub fn branch(&mut self, e: ExprRef<'a>, yes: Block, no: Block, expected: Option<bool>) {
        match e.kind {
            _ if let Some(holds) = truth(e) => self.builder.jump(if holds { yes } else { no }),
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let (second, is_and) =
                    (self.builder.new_block(), matches!(e.kind, ExprKind::And(..)));
                let (first_yes, first_no) = if is_and { (second, no) } else { (yes, second) };
                self.branch(a, first_yes, first_no, expected.filter(|&holds| holds == is_and));
                self.builder.switch_to(second);
                self.branch(b, yes, no, expected);
            }
            ExprKind::Expect(value, likely) => self.branch(value, yes, no, Some(likely != 0)),
            ExprKind::Convert(inner)
                if e.ty.is_bool()
                    || !e.ty.is_float()
                        && !inner.ty.is_float()
                        && e.ty.size() >= inner.ty.size() =>
            {
                self.branch(inner, yes, no, expected);
            }
            ExprKind::Compare(Compare::Ne, a, zero) if zero.constant() == Some(0) => {
                self.branch(a, yes, no, expected)
            }
            ExprKind::Compare(Compare::Eq, a, zero) if zero.constant() == Some(0) => {
                self.branch(a, no, yes, expected.map(|holds| !holds));
            }
            _ => {
                let (ty, [value]) = (scalar(e.ty), self.operands(e, [e]));
                let is_word = ty.ty() == spu_codegen::ir::Type::I32;
                let condition = if is_word { value } else { self.is_nonzero(ty, value) };
                self.builder.branch(
                    condition,
                    yes,
                    no,
                    expected.or_else(|| expected_comparison(e)),
                );
            }
        }
    }
}

/// What `__builtin_expect(x, 3) == 3` and its like are likely to give.
fn expected_comparison(e: ExprRef<'_>) -> Option<bool> {
    let ExprKind::Compare(op, a, b) = e.kind else { return None };
    let ExprKind::Expect(_, likely) = a.kind else { return None };
    Some(crate::fold::compare(op, a.ty, likely, b.constant()?))
}
