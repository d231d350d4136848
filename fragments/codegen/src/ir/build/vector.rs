//! Operators on vectors, and access to their elements.

use spu_isa::Opcode;

use super::{Binary, Builder, Compare, Scalar};
use crate::ir::{Access, Emit, Int, Pattern, Pick, Value, Width};

impl Builder {
    /// A vector with `value` in every element.
    pub fn splat(&mut self, element: Scalar, value: Value) -> Value {
        let size = element.size();
        let pattern = Pattern::new(|byte| Pick::Byte(Access::position(size) + byte % size));
        self.permute(pattern, value, value)
    }

    /// A vector of these elements, and zeros after them.
    pub fn vector(&mut self, element: Scalar, elements: &[Value]) -> Value {
        let size = element.size();
        let mut parts: Vec<_> = (0..)
            .zip(elements)
            .map(|(index, &value)| {
                self.move_bytes(value, size, Access::position(size), index * size)
            })
            .collect();
        parts.resize((16 / size) as usize, self.quad(0));
        // Merge neighbours, so that the shuffles form a tree and not a chain.
        while parts.len() > 1 {
            let span = 16 / parts.len() as u32;
            let merge = |(index, pair): (u32, &[Value])| {
                let pattern = Pattern::new(|byte| match (byte / span).checked_sub(2 * index) {
                    Some(side @ 0..2) => Pick::Byte(16 * side + byte),
                    _ => Pick::Any,
                });
                self.permute(pattern, pair[0], pair[1])
            };
            parts = (0..).zip(parts.chunks(2)).map(merge).collect();
        }
        parts[0]
    }

    /// The element at `index`, a 32-bit integer taken modulo the number of elements.
    pub fn extract(&mut self, element: Scalar, vector: Value, index: Value) -> Value {
        let size = element.size();
        let start = self.int_with(Int::Mul, index, size);
        let count = self.int_with(Int::Sub, start, Access::position(size));
        let rotated = self.op(Opcode::Rotqby, Width::holding(size), &[vector, count]);
        self.extend(element, rotated)
    }

    /// `vector` with `value` as the element at `index`, taken likewise. For `spu_promote`, insert
    /// into [`Emit::undefined`].
    pub fn insert(&mut self, element: Scalar, vector: Value, index: Value, value: Value) -> Value {
        let start = self.int_with(Int::Mul, index, element.size());
        let controls = [Opcode::Cbd, Opcode::Chd, Opcode::Cwd, Opcode::Cdd];
        let control = self.op(controls[element.size().ilog2() as usize], Width::Quad, &[start]);
        self.op(Opcode::Shufb, Width::Quad, &[value, vector, control])
    }

    /// `a op b` on each element. Splat a scalar operand first, a shift count too.
    pub fn vector_binary(&mut self, op: Binary, element: Scalar, a: Value, b: Value) -> Value {
        use Scalar::{F32, F64, I16, I32, I64, U16, U32, U64};
        let (opcode, a, b) = match (op, element) {
            (Binary::And, _) => (Opcode::And, a, b),
            (Binary::Or, _) => (Opcode::Or, a, b),
            (Binary::Xor, _) => (Opcode::Xor, a, b),
            (_, F32) => return self.float_binary(op, Width::Quad, a, b),
            (Binary::Add, F64) => (Opcode::Dfa, a, b),
            (Binary::Sub, F64) => (Opcode::Dfs, a, b),
            (Binary::Mul, F64) => (Opcode::Dfm, a, b),
            (Binary::Add, I32 | U32) => (Opcode::A, a, b),
            (Binary::Add, I16 | U16) => (Opcode::Ah, a, b),
            (Binary::Sub, I32 | U32) => (Opcode::Sf, b, a),
            (Binary::Sub, I16 | U16) => (Opcode::Sfh, b, a),
            (Binary::Shl, I32 | U32) => (Opcode::Shl, a, b),
            (Binary::Shl, I16 | U16) => (Opcode::Shlh, a, b),
            (Binary::Shr, I32) => (Opcode::Rotma, a, self.vector_negate(element, b)),
            (Binary::Shr, U32) => (Opcode::Rotm, a, self.vector_negate(element, b)),
            (Binary::Shr, I16) => (Opcode::Rotmah, a, self.vector_negate(element, b)),
            (Binary::Shr, U16) => (Opcode::Rothm, a, self.vector_negate(element, b)),
            (Binary::Mul, I32 | U32) => {
                let left = self.op(Opcode::Mpyh, Width::Quad, &[a, b]);
                let right = self.op(Opcode::Mpyh, Width::Quad, &[b, a]);
                let low = self.op(Opcode::Mpyu, Width::Quad, &[a, b]);
                (Opcode::A, self.op(Opcode::A, Width::Quad, &[left, right]), low)
            }
            _ => {
                let narrow_count = matches!((op, element), (Binary::Shl | Binary::Shr, I64 | U64));
                return self.by_element(element, a, b, |this, a, b| {
                    let b = if narrow_count { this.split(b).1 } else { b };
                    this.binary(op, element, a, b)
                });
            }
        };
        self.op(opcode, Width::Quad, &[a, b])
    }

    /// `-vector`
    pub fn vector_negate(&mut self, element: Scalar, vector: Value) -> Value {
        let (op, left) = match element {
            Scalar::F32 => (Binary::Xor, self.word(1 << 31)),
            Scalar::F64 => (Binary::Xor, self.doubleword(1 << 63)),
            _ => (Binary::Sub, self.quad(0)),
        };
        self.vector_binary(op, element, left, vector)
    }

    /// `a op b` on each element, giving all ones or zero in each.
    pub fn vector_compare(&mut self, op: Compare, element: Scalar, a: Value, b: Value) -> Value {
        let (equal, greater) = match element {
            Scalar::I8 => (Opcode::Ceqb, Opcode::Cgtb),
            Scalar::U8 => (Opcode::Ceqb, Opcode::Clgtb),
            Scalar::I16 => (Opcode::Ceqh, Opcode::Cgth),
            Scalar::U16 => (Opcode::Ceqh, Opcode::Clgth),
            Scalar::I32 => (Opcode::Ceq, Opcode::Cgt),
            Scalar::U32 => (Opcode::Ceq, Opcode::Clgt),
            Scalar::F32 => (Opcode::Fceq, Opcode::Fcgt),
            Scalar::I64 | Scalar::U64 | Scalar::F64 => {
                return self.by_element(element, a, b, |this, a, b| {
                    let mask = this.compare_to_mask(op, element, a, b);
                    this.join(mask, mask)
                });
            }
        };
        let (is_equality, a, b, inverted) = op.normalise(a, b);
        let mask = self.op(if is_equality { equal } else { greater }, Width::Quad, &[a, b]);
        if inverted { self.op(Opcode::Nor, Width::Quad, &[mask, mask]) } else { mask }
    }

    fn by_element(
        &mut self,
        element: Scalar,
        a: Value,
        b: Value,
        mut operate: impl FnMut(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let results: Vec<_> = (0..16 / element.size())
            .map(|index| {
                let index = self.word(index);
                let [a, b] = [a, b].map(|vector| self.extract(element, vector, index));
                operate(self, a, b)
            })
            .collect();
        self.vector(element, &results)
    }
}
