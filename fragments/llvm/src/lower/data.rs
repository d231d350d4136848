//! The first values of global variables.

use spu_codegen::ir::{Data, Relocation, Symbol};
use spu_isa::LOCAL_STORE_SIZE;

use super::Unit;
use crate::syntax::{Attributes, GlobalKind, Operand, Operation, Type, Typed};
use crate::{Result, unsupported};

impl<'a> Unit<'a, '_> {
    pub(super) fn data(
        &mut self,
        symbol: Symbol,
        value: &Typed<'a>,
        attributes: &Attributes<'a>,
    ) -> Result<Data> {
        let name = self.describe_global(symbol, attributes);
        let description = match (name, &*self.module[symbol].name) {
            (Some(name), _) => format!("the static `{name}`"),
            (_, name) if name.starts_with("_ZTV") => "a table of virtual functions".into(),
            (_, name) if name.starts_with(".L") => "a literal".into(),
            (_, name) => format!("the static `{name}`"),
        };
        let (size, read_only) = (value.ty.size(), attributes.has("constant"));
        if size > i32::MAX as u32 || size > LOCAL_STORE_SIZE && !is_zero(value) {
            return Err(format!("{description} is larger than the local store"));
        }
        let mut data = Data { size, read_only, description, ..Data::default() };
        self.fill(&mut data, 0, value)?;
        Ok(data)
    }

    fn fill(&mut self, data: &mut Data, offset: u32, value: &Typed<'a>) -> Result<()> {
        let size = value.ty.bits().div_ceil(8);
        if offset.saturating_add(value.ty.size().min(size.max(1))) > data.size {
            return Err(format!("{} has more values than its type holds", data.description));
        }
        let mut write = |bytes: &[u8]| {
            let end = offset as usize + bytes.len();
            data.bytes.resize(data.bytes.len().max(end), 0);
            data.bytes[offset as usize..end].copy_from_slice(bytes);
        };
        match &value.operand {
            Operand::Zero | Operand::Undefined => {}
            Operand::Bytes(bytes) => write(bytes),
            Operand::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    self.fill(data, offset.saturating_add(value.ty.part(index)?.0), part)?;
                }
            }
            Operand::Splat(lane) => {
                for index in 0..value.ty.count() {
                    self.fill(data, offset.saturating_add(value.ty.part(index)?.0), lane)?;
                }
            }
            _ => match self.evaluate(value)? {
                (None, bits) if size <= 16 => write(&bits.to_be_bytes()[16 - size as usize..]),
                // An address that is widened is the low word.
                (Some(symbol), addend) if (4..=16).contains(&size) => {
                    let (offset, addend) = (offset + size - 4, addend as i32);
                    data.relocations.push(Relocation { offset, symbol, addend });
                }
                _ => return unsupported(format_args!("an address in a static `{}`", value.ty)),
            },
        }
        Ok(())
    }

    /// A constant scalar, as a number that may be added to an address.
    fn evaluate(&mut self, value: &Typed<'a>) -> Result<(Option<Symbol>, u128)> {
        let refusal = || unsupported("this arithmetic in a static's first value");
        let operation = match &value.operand {
            Operand::Zero | Operand::Undefined => return Ok((None, 0)),
            Operand::Bits(bits) => return Ok((None, *bits)),
            Operand::Global(name) => return Ok((Some(self.symbol(name)?), 0)),
            Operand::Label(function, block) => {
                return Ok((None, self.label(function, block).into()));
            }
            Operand::Expression(operation) => &**operation,
            _ => return refusal(),
        };
        match operation {
            Operation::Cast { name, value, .. } if *name != "sext" && !name.contains("fp") => {
                self.evaluate(value)
            }
            Operation::ElementPointer { pointee, operands } => {
                let (symbol, mut sum) = self.evaluate(&operands[0])?;
                let mut ty = &Type::Array(0, pointee.clone().into());
                for index in &operands[1..] {
                    let Some(index) = index.bits() else { return refusal() };
                    let (offset, part) = ty.part(index as u32)?;
                    (sum, ty) = ((sum as u32).wrapping_add(offset).into(), part);
                }
                Ok((symbol, sum))
            }
            Operation::Plain { name, operands } if let [a, b] = &operands[..] => {
                match (*name, self.evaluate(a)?, self.evaluate(b)?) {
                    ("add", (symbol, a), (None, b)) | ("add", (None, a), (symbol, b)) => {
                        Ok((symbol, a.wrapping_add(b)))
                    }
                    ("sub", (symbol, a), (None, b)) => Ok((symbol, a.wrapping_sub(b))),
                    ("sub", (first, a), (second, b)) if first == second => {
                        Ok((None, a.wrapping_sub(b)))
                    }
                    _ => refusal(),
                }
            }
            _ => refusal(),
        }
    }

    /// The text of a constant that an operand points to.
    pub(super) fn string(&self, pointer: &Typed<'a>, length: usize) -> Option<String> {
        let GlobalKind::Variable(_, Some(value)) =
            self.source.global(pointer.operand.global()?).ok()?.kind
        else {
            return None;
        };
        let first =
            if let Operand::Parts(parts) = &value.operand { parts.first()? } else { &value };
        let Operand::Bytes(bytes) = &first.operand else { return None };
        Some(String::from_utf8_lossy(bytes.get(..length)?).into_owned())
    }
}

fn is_zero(value: &Typed) -> bool {
    matches!(value.operand, Operand::Zero | Operand::Undefined)
}
