//! The elements of vectors, and comparisons and choices, which may be of vectors.

use spu_codegen::ir::{Binary, Compare, Emit, Pattern, Pick, Scalar, Value, Width};
use spu_isa::Opcode;

use super::float::{float, relation};
use super::function::Function;
use super::value::{Held, leaves, native_lane};
use crate::syntax::{Operand, Type, Typed};
use crate::{Result, unsupported};

impl<'a> Function<'a, '_, '_> {
    /// `icmp` or `fcmp`.
    pub fn comparison(&mut self, predicate: &str, a: &Typed<'a>, b: &Typed<'a>) -> Result<Held> {
        let (op, signed, bits) =
            (relation(predicate), predicate.starts_with('s'), a.ty.lane().bits());
        let held = self.by_lane(&a.ty.with_lane(Type::BOOL), [a, b], |this, [x, y]| {
            match (float(&a.ty), op) {
                (Ok(ty), _) => this.compare_floats(predicate, ty, x, y),
                (_, Some(op)) => Ok(this.compare(op, signed, bits, x, y)),
                _ => unsupported(format_args!("the comparison `{predicate}`")),
            }
        })?;
        // Most often the answers are wanted as a mask, and then those for single elements are dropped.
        if let (Some(lane), Some(op)) = (native_lane(&a.ty).filter(|&it| it != Scalar::F64), op) {
            let (lane, a, b) =
                (if signed { lane.signed() } else { lane }, self.one(a)?, self.one(b)?);
            let mask = self.builder.vector_compare(op, lane, a, b);
            self.masks.insert(held.clone(), mask);
        }
        Ok(held)
    }

    /// The answers of a comparison as all ones or zero in each element of a `ty`, if that is at hand.
    pub fn mask(&mut self, answers: &Typed<'a>, ty: &Type) -> Result<Option<Value>> {
        if native_lane(ty).is_none() || answers.ty.count() != ty.count() {
            return Ok(None);
        }
        let held = self.held(answers)?;
        Ok(self.masks.get(&held).copied())
    }

    pub fn select(
        &mut self,
        condition: &Typed<'a>,
        yes: &Typed<'a>,
        no: &Typed<'a>,
    ) -> Result<Held> {
        if let Some(mask) = self.mask(condition, &yes.ty)? {
            let (yes, no) = (self.one(yes)?, self.one(no)?);
            return Ok(vec![self.builder.op(Opcode::Selb, Width::Quad, &[no, yes, mask])]);
        } else if condition.ty != Type::BOOL {
            let bits = yes.ty.lane().bits();
            return self.by_lane(&yes.ty, [condition, yes, no], |this, [condition, yes, no]| {
                Ok(this.choose(bits, condition, yes, no))
            });
        }
        let (condition, pairs) =
            (self.one(condition)?, self.held(yes)?.into_iter().zip(self.held(no)?));
        let choose =
            |((_, ty), (yes, no)): ((u32, &Type), _)| self.choose(ty.bits(), condition, yes, no);
        let held = leaves(&yes.ty)?.into_iter().zip(pairs).map(choose).collect();
        self.arrived(&yes.ty, held)
    }

    /// Whether an index is that of this element, as 1 or 0.
    fn is_at(&mut self, index: Value, element: u32) -> Value {
        let element = self.builder.word(element);
        self.compare(Compare::Eq, false, 32, index, element)
    }

    pub fn extract(&mut self, vector: &Typed<'a>, index: &Typed<'a>) -> Result<Held> {
        let index = self.index(index)?;
        if let Some(lane) = native_lane(&vector.ty) {
            let vector = self.one(vector)?;
            return Ok(vec![self.builder.extract(lane, vector, index)]);
        }
        let mut found = self.builder.quad(0);
        for (element, lane) in (0..).zip(self.lanes(vector)?) {
            let is_wanted = self.is_at(index, element);
            found = self.choose(vector.ty.lane().bits(), is_wanted, lane, found);
        }
        Ok(vec![found])
    }

    pub fn insert(
        &mut self,
        vector: &Typed<'a>,
        new: &Typed<'a>,
        index: &Typed<'a>,
    ) -> Result<Held> {
        let (new, index) = (self.one(new)?, self.index(index)?);
        if let Some(lane) = native_lane(&vector.ty) {
            let vector = self.one(vector)?;
            return Ok(vec![self.builder.insert(lane, vector, index, new)]);
        }
        let lanes = self.lanes(vector)?;
        let replace = |(element, old)| {
            let is_wanted = self.is_at(index, element);
            self.choose(vector.ty.lane().bits(), is_wanted, new, old)
        };
        Ok((0..).zip(lanes).map(replace).collect())
    }

    pub fn shuffle(&mut self, a: &Typed<'a>, b: &Typed<'a>, picks: &Typed<'a>) -> Result<Held> {
        let count = leaves(&picks.ty.with_lane(Type::BOOL))?.len();
        let result = picks.ty.with_lane(a.ty.lane().clone());
        let picks: Vec<_> = match &picks.operand {
            Operand::Parts(picks) => picks.iter().map(Typed::bits).collect(),
            Operand::Splat(pick) => vec![pick.bits(); count],
            _ => vec![picks.bits(); count],
        };
        let pick = |index: u32| {
            (*picks.get(index as usize)?).filter(|&it| it < 2 * u128::from(a.ty.count()))
        };
        if let (Some(lane), Some(_)) = (native_lane(&a.ty), native_lane(&result)) {
            let (size, a, b) = (lane.size(), self.one(a)?, self.one(b)?);
            let pattern = Pattern::new(|byte| {
                pick(byte / size).map_or(Pick::Any, |it| Pick::Byte(it as u32 * size + byte % size))
            });
            return Ok(vec![self.builder.permute(pattern, a, b)]);
        }
        let (all, zero) = ([self.lanes(a)?, self.lanes(b)?].concat(), self.builder.quad(0));
        let lane = |index| pick(index).and_then(|it| all.get(it as usize)).copied().unwrap_or(zero);
        self.pack(&result, (0..count as u32).map(lane).collect())
    }

    /// `llvm.vector.reduce`. A sum or a product of floating-point numbers has a first operand to start from.
    pub fn reduce(&mut self, name: &str, operands: &[Typed<'a>]) -> Result<Held> {
        let ty = operands[0].ty.lane();
        let lanes: Result<Vec<_>> = operands.iter().map(|it| self.lanes(it)).collect();
        let lanes = lanes?.concat();
        self.builder.set_contraction(false);
        let result = lanes[1..].iter().try_fold(lanes[0], |a, &b| match name {
            "fadd" => Ok(self.builder.binary(Binary::Add, float(ty)?, a, b)),
            "fmul" => Ok(self.builder.binary(Binary::Mul, float(ty)?, a, b)),
            "smax" | "smin" | "umax" | "umin" => {
                Ok(self.extreme(name.ends_with("max"), name.starts_with('s'), ty.bits(), a, b))
            }
            _ => self.arithmetic(name, ty.bits(), a, b),
        });
        Ok(vec![result?])
    }
}
