//! Calls, parameters and results: from PowerPC's ABI, as the IR spells it, to the SPU's.

use spu_codegen::ir::{self, Emit, Memory, Op, Parameter, Region, Scalar, Signature, Value, Width};

use super::Unit;
use super::function::Function;
use super::value::{Held, leaves, register_size};
use crate::syntax::{Argument, Attributes, Call, Callee, Header, Type, Typed};
use crate::{Result, unsupported};

/// How a function gives its result.
#[derive(Clone, Copy)]
pub enum Returns {
    /// As a value of so many registers.
    Registers(u32),
    /// In the IR through its first parameter, and in our code in registers. The function keeps it at this
    /// address, once that is known.
    Struct { size: u32, align: u32, address: Option<Value> },
}

impl Returns {
    fn new(unit: &Unit, result: &Type, first: Option<&Attributes>) -> Result<Returns> {
        Ok(
            match first
                .filter(|it| it.has("sret"))
                .and_then(|it| Some((it.pointee.as_ref()?, it.align)))
            {
                Some((ty, align)) if unit.records.returns_in_registers(ty) => Returns::Struct {
                    size: ty.size(),
                    align: align.unwrap_or(ty.align()),
                    address: None,
                },
                _ => Returns::Registers(leaves(result)?.len() as u32),
            },
        )
    }

    fn parameter(self, result: &Type) -> Result<Option<Parameter>> {
        Ok(match self {
            Returns::Struct { size, align, .. } => Some(Parameter::Aggregate { size, align }),
            Returns::Registers(..2) => leaves(result)?.first().map(|leaf| register(leaf.1)),
            Returns::Registers(count) => Some(Parameter::Aggregate { size: 16 * count, align: 16 }),
        })
    }

    /// How many of the IR's parameters it stands for.
    fn parameters(self) -> usize {
        usize::from(matches!(self, Returns::Struct { .. }))
    }
}

fn register(ty: &Type) -> Parameter {
    match register_size(ty) {
        16 => Parameter::Vector,
        size => Parameter::Scalar(Scalar::integer(size, false)),
    }
}

/// The parameters that one of the IR's becomes.
fn parameters(ty: &Type, attributes: &Attributes) -> Result<Vec<Parameter>> {
    Ok(match attributes.pointee.as_ref().filter(|_| attributes.has("byval")) {
        Some(ty) if ty.size() > spu_isa::LOCAL_STORE_SIZE => {
            return Err("this argument is larger than the local store".into());
        }
        // PowerPC aligns a struct on its stack to a word, whatever the original is aligned to.
        Some(ty) => vec![Parameter::Aggregate {
            size: ty.size(),
            align: ty.align().min(attributes.align.unwrap_or(1)),
        }],
        None => leaves(ty)?.iter().map(|leaf| register(leaf.1)).collect(),
    })
}

pub(super) fn signature(unit: &Unit, header: &Header) -> Result<(Signature, Returns)> {
    let returns = Returns::new(unit, &header.result, header.parameters.first().map(|it| &it.1))?;
    let own = header.parameters[returns.parameters()..].iter();
    let lists: Result<Vec<_>> = own.map(|(ty, attributes, _)| parameters(ty, attributes)).collect();
    Ok((
        Signature { parameters: lists?.concat(), returns: returns.parameter(&header.result)? },
        returns,
    ))
}

impl<'a> Function<'a, '_, '_> {
    pub fn receive(&mut self, header: &Header<'a>, arguments: Vec<Value>) -> Result<()> {
        if let (Returns::Struct { size, align, .. }, Some(&(.., name))) =
            (self.returns, header.parameters.first())
        {
            let address = self.allocate(name, size, align)?;
            self.values.insert(name, (vec![address], 0));
            self.returns = Returns::Struct { size, align, address: Some(address) };
        }
        let own = &header.parameters[self.returns.parameters()..];
        let is_restricted = |it: &Attributes| it.has("noalias") && it.pointee.is_none();
        let has_restrict = own.iter().any(|it| is_restricted(&it.1));
        let token = has_restrict.then(|| self.builder.emit(Op::Token, Width::Word, &[]));
        let mut arguments = arguments.into_iter();
        for (number, (ty, attributes, name)) in (0..).zip(own) {
            let mut held: Held =
                arguments.by_ref().take(parameters(ty, attributes)?.len()).collect();
            if !attributes.has("byval") {
                held = self.narrowed(ty, held).and_then(|held| self.arrived(ty, held))?;
            }
            if let (Type::Pointer, false, [pointer]) = (ty, attributes.has("byval"), &mut held[..])
            {
                *pointer = self.builder.assume_aligned(*pointer, attributes.align.unwrap_or(1));
                if let Some(token) = token {
                    // The pointers that are not `restrict` may all lead to the same bytes.
                    let number = if is_restricted(attributes) { number } else { u32::MAX };
                    *pointer = self.builder.within(Region::Parameter(number), *pointer, token);
                }
            }
            self.values.insert(name, (held, 0));
        }
        Ok(())
    }

    pub fn ret(&mut self, value: Option<&Typed<'a>>) -> Result<()> {
        let result = match (self.returns, value) {
            (Returns::Struct { address, .. }, _) => address,
            (Returns::Registers(0), _) | (_, None) => None,
            (Returns::Registers(1), Some(value)) => self.passed(value, self.extends_result)?.pop(),
            (Returns::Registers(count), Some(value)) => {
                let all = self.scratch(16 * count);
                for (index, register) in (0..count).zip(self.held(value)?) {
                    let place = self.within(all, 16 * index);
                    self.builder.store_bytes(16, place, register);
                }
                Some(all.address)
            }
        };
        self.builder.ret(result);
        Ok(())
    }

    /// The registers of an argument or a result. A narrow signed integer fills its word with its sign.
    pub fn passed(&mut self, value: &Typed<'a>, is_signed: bool) -> Result<Held> {
        match (&value.ty, self.held(value)?) {
            (&Type::Int(bits), held) if is_signed => Ok(vec![self.extend_sign(bits, held[0])]),
            (_, held) => Ok(held),
        }
    }

    pub fn call(&mut self, call: &Call<'a>, attributes: &Attributes<'a>) -> Result<Held> {
        let Call { result, callee, arguments } = call;
        let function = match callee {
            Callee::Function(function) => function,
            Callee::Assembly { template, constraints } => {
                return self.assembly(template, constraints, arguments, result);
            }
        };
        let name = function.operand.global();
        let callee = match name.map(|name| (name, name.trim_start_matches("\\01").split_once('.')))
        {
            Some((_, Some(("llvm", name)))) => {
                return self.intrinsic(name, result, arguments, attributes);
            }
            Some((_, Some(("spu", name)))) => {
                return self.spu_intrinsic(name, result, arguments, attributes);
            }
            Some((name @ ("memcpy" | "memset"), _))
                if !self.unit.source.is_defined_function(name)
                    && self.inline_block(name, arguments)? =>
            {
                return self.held(&arguments[0].value);
            }
            Some(("__cxa_allocate_exception" | "__cxa_throw" | "__cxa_rethrow", _)) => {
                return unsupported("`throw`");
            }
            Some((name, _)) => ir::Callee::Direct(self.unit.callee(name)?),
            None => {
                return self.one(function).and_then(|it| self.call_indirect(it, result, arguments));
            }
        };
        let held = self.call_function(callee, result, arguments)?;
        let is_setjmp =
            name.is_some_and(|it| matches!(it.trim_start_matches('_'), "setjmp" | "sigsetjmp"));
        if is_setjmp || attributes.has("returns_twice") {
            self.builder.calls_setjmp();
        }
        Ok(held)
    }

    pub fn call_function(
        &mut self,
        callee: ir::Callee,
        result: &Type,
        arguments: &[Argument<'a>],
    ) -> Result<Held> {
        let returns = Returns::new(self.unit, result, arguments.first().map(|it| &it.attributes))?;
        let mut passed = Vec::new();
        for Argument { value, attributes } in &arguments[returns.parameters()..] {
            let held = self.passed(value, attributes.has("signext"))?;
            passed.extend(parameters(&value.ty, attributes)?.into_iter().zip(held));
        }
        let Some(returned) = self.builder.call(callee, &passed, returns.parameter(result)?) else {
            return Ok(Vec::new());
        };
        let from = Memory::new(returned, 16);
        let registers = match returns {
            Returns::Struct { size, align, .. } => {
                let to = self.place(&arguments[0].value, align, false)?;
                self.builder.copy(to, from, size);
                return Ok(Vec::new());
            }
            Returns::Registers(1) => vec![returned],
            Returns::Registers(count) => {
                let places: Vec<_> =
                    (0..count).map(|index| self.within(from, 16 * index)).collect();
                places.into_iter().map(|place| self.builder.load_bytes(16, place)).collect()
            }
        };
        self.narrowed(result, registers).and_then(|held| self.arrived(result, held))
    }
}
