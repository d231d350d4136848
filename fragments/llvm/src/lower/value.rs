//! How registers hold LLVM's values.
//!
//! An integer is extended with zeros to a word, a doubleword or a quadword. A vector of 16 bytes is one
//! register. Any other vector, a struct and an array are the registers of their parts, one after another.

use spu_codegen::ir::{Emit, Origin, Scalar, Value};

use super::function::Function;
use crate::syntax::{Attributes, Operand, Type, Typed};
use crate::{Result, unsupported};

/// The registers of a value.
pub type Held = Vec<Value>;

/// The most that a value may take, and the most parts that its type may have.
const MOST_REGISTERS: usize = 4096;

/// How the code generator knows a number of a usual size. An integer is unsigned.
pub fn scalar(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Float => Some(Scalar::F32),
        Type::Double => Some(Scalar::F64),
        Type::Int(8 | 16 | 32 | 64) | Type::Pointer => Some(Scalar::integer(ty.size(), false)),
        _ => None,
    }
}

/// The elements of a vector that is one register.
pub fn native_lane(ty: &Type) -> Option<Scalar> {
    scalar(ty.lane()).filter(|_| ty.bits() == 128)
}

/// How many bytes of its register a scalar or a vector fills.
pub fn register_size(ty: &Type) -> u32 {
    ty.bits().next_power_of_two().max(32) / 8
}

/// The parts of a type that are a register each, with their offsets in memory.
pub fn leaves(ty: &Type) -> Result<Vec<(u32, &Type)>> {
    let (mut found, mut waiting, mut visited) = (Vec::new(), vec![(0u32, ty)], 0);
    while let Some((offset, ty)) = waiting.pop() {
        visited += ty.count() as usize;
        match ty {
            Type::Other(name) => return unsupported(format_args!("the type `{name}`")),
            _ if visited > MOST_REGISTERS => return unsupported("a value of so many parts"),
            Type::Int(_) | Type::Float | Type::Double | Type::Pointer => found.push((offset, ty)),
            _ if native_lane(ty).is_some() => found.push((offset, ty)),
            _ => {
                for index in (0..ty.count()).rev() {
                    waiting.push(ty.part(index).map(|(at, part)| (offset.wrapping_add(at), part))?);
                }
            }
        }
    }
    Ok(found)
}

impl<'a> Function<'a, '_, '_> {
    pub fn held(&mut self, value: &Typed<'a>) -> Result<Held> {
        let (ty, leaves) = (&value.ty, leaves(&value.ty)?);
        let held = match &value.operand {
            Operand::Local(name) => match self.values.get(name) {
                Some((held, block)) if self.flow.has_passed(*block) => held.clone(),
                _ => return Err(format!("`%{name}` is used where it has no value")),
            },
            Operand::Global(name) => {
                let symbol = self.unit.symbol(name)?;
                vec![self.builder.address(symbol)]
            }
            Operand::Bits(bits) => vec![self.constant(ty.bits(), *bits)],
            Operand::Undefined if native_lane(ty).is_some() => vec![self.builder.undefined()],
            Operand::Zero | Operand::Undefined => vec![self.builder.quad(0); leaves.len()],
            Operand::Bytes(bytes) => {
                bytes.iter().map(|&byte| self.builder.word(byte.into())).collect()
            }
            Operand::Parts(parts)
                if ty.bits() == 128
                    && let Some(bits) = packed(parts) =>
            {
                vec![self.builder.quad(bits)]
            }
            Operand::Parts(parts) => {
                let parts: Result<Vec<_>> = parts.iter().map(|part| self.held(part)).collect();
                self.pack(ty, parts?.concat())?
            }
            Operand::Splat(lane) => {
                let parts = vec![(**lane).clone(); ty.count() as usize];
                self.held(&Typed { ty: ty.clone(), operand: Operand::Parts(parts) })?
            }
            Operand::Expression(operation) => self.operation(operation, &Attributes::default())?,
            Operand::Label(function, block) => {
                vec![self.builder.word(self.unit.label(function, block))]
            }
            Operand::Metadata(_) => Vec::new(),
        };
        if held.len() == leaves.len() {
            Ok(held)
        } else {
            Err(format!("a value is not of its type `{ty}`"))
        }
    }

    /// The register of a value that has just one.
    pub fn one(&mut self, value: &Typed<'a>) -> Result<Value> {
        match self.held(value)?[..] {
            [register] if value.ty.bits() > 0 => Ok(register),
            _ => unsupported(format_args!("a `{}` in this place", value.ty)),
        }
    }

    /// Each element of a vector, or a scalar by itself.
    pub fn lanes(&mut self, value: &Typed<'a>) -> Result<Vec<Value>> {
        if value.ty.bits() == 0 {
            return unsupported(format_args!("arithmetic on a `{}`", value.ty));
        }
        let held = self.held(value)?;
        Ok(self.unpack(&value.ty, held))
    }

    pub fn unpack(&mut self, ty: &Type, held: Held) -> Vec<Value> {
        let Some(lane) = native_lane(ty) else { return held };
        let extract = |index| {
            let index = self.builder.word(index);
            self.builder.extract(lane, held[0], index)
        };
        (0..ty.count()).map(extract).collect()
    }

    /// The value that has these elements.
    pub fn pack(&mut self, ty: &Type, lanes: Vec<Value>) -> Result<Held> {
        match native_lane(ty) {
            Some(lane) if lanes.len() == ty.count() as usize => {
                Ok(vec![self.builder.vector(lane, &lanes)])
            }
            Some(_) => Err(format!("a value is not of its type `{ty}`")),
            None => Ok(lanes),
        }
    }

    /// Applies something to the corresponding elements of the operands, or to scalars.
    pub fn by_lane<const N: usize>(
        &mut self,
        result: &Type,
        operands: [&Typed<'a>; N],
        mut apply: impl FnMut(&mut Self, [Value; N]) -> Result<Value>,
    ) -> Result<Held> {
        let operands: Vec<_> =
            operands.into_iter().map(|it| self.lanes(it)).collect::<Result<_>>()?;
        let count = result.count().max(1) as usize;
        if result.bits() == 0 || operands.iter().any(|lanes| lanes.len() != count) {
            return Err(format!("an operand does not suit the result `{result}`"));
        }
        let lanes =
            (0..count).map(|lane| apply(self, std::array::from_fn(|it| operands[it][lane])));
        let lanes = lanes.collect::<Result<_>>()?;
        self.pack(result, lanes)
    }

    /// A value out of whole registers, whose integers may have any bits above their own.
    pub fn narrowed(&mut self, ty: &Type, registers: Held) -> Result<Held> {
        let narrow = |((_, ty), register): ((u32, &Type), Value)| match ty {
            Type::Int(bits) => self.wrap(*bits, register),
            _ => register,
        };
        Ok(leaves(ty)?.into_iter().zip(registers).map(narrow).collect())
    }

    /// Claims the pointers of a value that is loaded, received or returned.
    pub fn arrived(&mut self, ty: &Type, held: Held) -> Result<Held> {
        for (_, &register) in leaves(ty)?.iter().zip(&held).filter(|it| *it.0.1 == Type::Pointer) {
            self.builder.claim(register, Origin::Pointer);
        }
        Ok(held)
    }

    /// A field of a struct or an array; or with `new`, the whole with that in its place.
    pub fn field(
        &mut self,
        whole: &Typed<'a>,
        path: &[u32],
        new: Option<&Typed<'a>>,
    ) -> Result<Held> {
        let (mut held, mut ty, mut start) = (self.held(whole)?, &whole.ty, 0);
        for &index in path {
            if index >= ty.count() || ty.bits() > 0 {
                return Err(format!("the type `{ty}` has no field {index}"));
            }
            for earlier in 0..index {
                start += leaves(ty.part(earlier)?.1)?.len();
            }
            ty = ty.part(index)?.1;
        }
        let range = start..start + leaves(ty)?.len();
        let Some(new) = new else { return Ok(held[range].to_vec()) };
        held.splice(range, self.held(new)?);
        Ok(held)
    }
}

/// The bits of a vector of constant numbers that is one register.
fn packed(lanes: &[Typed]) -> Option<u128> {
    lanes.iter().try_fold(0, |all: u128, lane| {
        let bits = if let Operand::Undefined = lane.operand { 0 } else { lane.bits()? };
        Some(all << (8 * scalar(&lane.ty)?.size()) | bits)
    })
}
