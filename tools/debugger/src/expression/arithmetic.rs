//! C's conversions and operators.

use std::cmp::Ordering;

use super::value::{Home, Scalar, Value};
use crate::Result;
use crate::stop::Stop;
use crate::symbols::types::{Number, Space, Type, TypeId, Types};

impl Stop<'_, '_> {
    pub fn scalar_value(&self, ty: TypeId, scalar: Scalar) -> Result<Value> {
        let types = &self.engine.types;
        let number = types
            .scalar(ty)
            .ok_or_else(|| format!("a number cannot become a `{}`", types.name(ty)))?;
        Ok(Value::new(ty, Home::Bytes(scalar.write(number, types.size(ty)))))
    }

    pub fn number(&mut self, scalar: Scalar, number: Number, size: u32) -> Value {
        Value::new(self.engine.types.number(number, size), Home::Bytes(scalar.write(number, size)))
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Value {
        self.number(Scalar::Integer(truth.into()), Number::Signed, 4)
    }

    pub fn pointer_to(&mut self, target: TypeId, space: Space, address: u32) -> Value {
        Value::new(
            self.engine.types.pointer(target, space),
            Home::Bytes(address.to_be_bytes().into()),
        )
    }

    /// An array or a function as a pointer, and a register as its preferred slot.
    pub fn decayed(&mut self, value: Value) -> Value {
        match (self.engine.types.plain(value.ty), &value.home) {
            (&Type::Array { element, is_vector: false, .. }, &Home::Memory(space, at)) => {
                self.pointer_to(element, space, at)
            }
            (Type::Function { .. } | Type::Opaque(_), &Home::Memory(space, at)) => {
                self.pointer_to(Types::VOID, space, at)
            }
            (Type::Quadword, _) => {
                let word = self.engine.types.number(Number::Signed, 4);
                self.preferred_slot(&value, word).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// The part of a register in which the ABI keeps a value of this type.
    pub fn preferred_slot(&self, register: &Value, ty: TypeId) -> Option<Value> {
        let types = &self.engine.types;
        let offset =
            if types.scalar(ty).is_some() { 4u32.saturating_sub(types.size(ty)) } else { 0 };
        register.part(ty, offset.into(), None, types)
    }

    pub fn scalar(&mut self, value: &Value) -> Result<Scalar> {
        let value = self.decayed(value.clone());
        let types = &self.engine.types;
        let number = types
            .scalar(value.ty)
            .ok_or_else(|| format!("a `{}` is not a number", types.name(value.ty)))?;
        Ok(Scalar::read(&self.load(&value)?, number))
    }

    /// Where a pointer or a number points. A number is an address in the local store.
    pub fn address(&mut self, value: &Value) -> Result<(Space, u32)> {
        let value = self.decayed(value.clone());
        let space = match *self.engine.types.plain(value.ty) {
            Type::Pointer(_, space) => space,
            _ => Space::Local,
        };
        match self.scalar(&value)? {
            Scalar::Integer(address @ -0x8000_0000..=0xFFFF_FFFF) => Ok((space, address as u32)),
            _ => Err("an address is an integer of 32 bits".into()),
        }
    }

    pub(super) fn cast(&mut self, value: Value, mut ty: TypeId) -> Result<Value> {
        let types = &self.engine.types;
        let refusal = format!("a `{}` cannot become a `{}`", types.name(value.ty), types.name(ty));
        if *types.plain(value.ty) == Type::Quadword {
            return self.preferred_slot(&value, ty).ok_or(refusal);
        }
        if types.scalar(ty).is_none() {
            let fits = types.size(ty) == value.span(types) && types.scalar(value.ty).is_none();
            return if fits { Ok(Value { ty, ..value }) } else { Err(refusal) };
        }
        let value = self.decayed(value);
        let types = &mut self.engine.types;
        if let (Type::Pointer(_, Space::Main), &Type::Pointer(target, _)) =
            (types.plain(value.ty), types.plain(ty))
        {
            ty = types.pointer(target, Space::Main);
        }
        let scalar = self.scalar(&value)?;
        self.scalar_value(ty, scalar)
    }

    /// The kind and size of an operand after the integer promotions.
    fn promoted(&self, value: &Value) -> (Number, u32) {
        let types = &self.engine.types;
        let width = value.bits.map_or(8 * types.size(value.ty).min(16), |(_, width)| width);
        match types.scalar(value.ty) {
            Some(number) if width >= 32 => (number, types.size(value.ty)),
            _ => (Number::Signed, 4),
        }
    }

    pub(super) fn negate(&mut self, operator: &str, value: Value) -> Result<Value> {
        let value = self.decayed(value);
        let result = match (operator, self.scalar(&value)?) {
            ("!", scalar) => return Ok(self.boolean(!scalar.is_true())),
            ("+", scalar) => scalar,
            ("-", Scalar::Float(float)) => Scalar::Float(-float),
            ("-", Scalar::Integer(integer)) => Scalar::Integer(integer.wrapping_neg()),
            (_, Scalar::Integer(integer)) => Scalar::Integer(!integer),
            _ => return Err(format!("`{operator}` takes an integer")),
        };
        let (number, size) = self.promoted(&value);
        Ok(self.number(result, number, size))
    }

    pub(super) fn combine(&mut self, operator: &str, left: Value, right: Value) -> Result<Value> {
        let (left, right) = (self.decayed(left), self.decayed(right));
        let (a, b) = (self.scalar(&left)?, self.scalar(&right)?);
        let types = &self.engine.types;
        let stride = |value: &Value| match *types.plain(value.ty) {
            Type::Pointer(target, _) => Some(i128::from(types.size(target).max(1))),
            _ => None,
        };
        let moved = |pointer: &Value, from: Scalar, by: Scalar, stride: i128| {
            let address = from.integer().wrapping_add(by.integer().wrapping_mul(stride));
            self.scalar_value(pointer.ty, Scalar::Integer(address))
        };
        match (operator, stride(&left), stride(&right)) {
            ("+", Some(stride), None) => return moved(&left, a, b, stride),
            ("+", None, Some(stride)) => return moved(&right, b, a, stride),
            ("-", Some(stride), None) => return moved(&left, a, b, -stride),
            ("-", Some(stride), Some(_)) => {
                let distance = Scalar::Integer((a.integer() - b.integer()) / stride);
                return Ok(self.number(distance, Number::Signed, 4));
            }
            _ => {}
        }
        let is_shift = matches!(operator, "<<" | ">>");
        let rank = |&(number, size): &(Number, u32)| {
            (number == Number::Float, size, number == Number::Unsigned)
        };
        let (own, other) = (self.promoted(&left), self.promoted(&right));
        let (number, size) = if is_shift || rank(&own) >= rank(&other) { own } else { other };
        let [a, b] = [a, b].map(|scalar| Scalar::read(&scalar.write(number, size), number));
        let order = match (a, b) {
            (Scalar::Integer(a), Scalar::Integer(b)) => Some(a.cmp(&b)),
            _ => a.float().partial_cmp(&b.float()),
        };
        let truth = match operator {
            "==" => order == Some(Ordering::Equal),
            "!=" => order != Some(Ordering::Equal),
            "<" => order.is_some_and(Ordering::is_lt),
            ">" => order.is_some_and(Ordering::is_gt),
            "<=" => order.is_some_and(Ordering::is_le),
            ">=" => order.is_some_and(Ordering::is_ge),
            _ => return Ok(self.number(calculate(operator, a, b)?, number, size)),
        };
        Ok(self.boolean(truth))
    }
}

fn calculate(operator: &str, a: Scalar, b: Scalar) -> Result<Scalar> {
    let (Scalar::Integer(a), Scalar::Integer(b)) = (a, b) else {
        let (a, b) = (a.float(), b.float());
        return Ok(Scalar::Float(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            _ => return Err(format!("`{operator}` takes integers")),
        }));
    };
    let count = b.clamp(0, 127) as u32;
    Ok(Scalar::Integer(match operator {
        "/" | "%" if b == 0 => return Err("division by zero".into()),
        "<<" | ">>" if b < 0 => return Err("a shift's count cannot be negative".into()),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << count,
        _ => a >> count,
    }))
}
