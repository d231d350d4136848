//! What names mean: variables, functions, types, registers and the debugger's own.

use std::sync::Arc;

use gimli::{BigEndian, EndianSlice, EvaluationResult, Location};

use super::parse::{Expression, TypeName};
use super::value::{Home, Scalar, Value};
use crate::stop::Stop;
use crate::symbols::types::{Number, Space, Type, TypeId, Types};
use crate::symbols::{Program, Unit, Variable, is_called};
use crate::{Result, suggestion};

/// The register that `3`, `r3`, `lr` or `sp` names.
pub fn register_number(name: &str) -> Option<u8> {
    match name {
        "lr" => Some(0),
        "sp" => Some(1),
        _ => name.strip_prefix('r').unwrap_or(name).parse().ok().filter(|&number| number < 128),
    }
}

impl Stop<'_, '_> {
    pub fn parse(&self, text: &str) -> Result<Expression> {
        Expression::parse(text, &|name| self.is_typedef(name))
    }

    pub fn is_typedef(&self, name: &str) -> bool {
        self.declared_type(name).is_some() && self.locals().iter().all(|local| local.name != name)
    }

    /// The selected frame's variables, from the innermost block to the parameters.
    pub fn locals(&self) -> Vec<Variable> {
        let (Ok(frame), Some(program)) = (self.frame(), &self.program) else { return Vec::new() };
        let scopes = program.enclosing(frame.scope).take_while(|&it| Some(it) >= frame.function);
        scopes.flat_map(|scope| program.scopes[scope].variables.iter().cloned()).collect()
    }

    /// The selected SPU's program, or without one any.
    pub fn programs(&self) -> Vec<Arc<Program>> {
        let others = self.engine.programs.iter().rev().filter(|_| self.spu.is_none());
        let others = others.filter(|it| !self.program.iter().any(|own| Arc::ptr_eq(own, it)));
        self.program.iter().chain(others).cloned().collect()
    }

    /// A program's units, with that of the selected frame first.
    fn units<'p>(&self, program: &'p Program) -> impl Iterator<Item = &'p Unit> + use<'p> {
        let scope = self.frame().ok().and_then(|frame| program.scopes.get(frame.scope?));
        scope.map(|scope| &program.units[scope.unit]).into_iter().chain(&program.units)
    }

    pub(super) fn lookup(&mut self, name: &str) -> Result<Value> {
        let locals = self.locals();
        if let Some(local) = locals.iter().find(|local| local.name == name) {
            return self.variable(local);
        }
        if locals.iter().any(|local| local.name == "this")
            && let Ok(member) =
                self.parse(&format!("this->{name}")).and_then(|it| self.evaluate(&it))
        {
            return Ok(member);
        }
        let programs = self.programs();
        for program in &programs {
            if let Some(value) = self.global(program, name)? {
                self.program = Some(program.clone());
                return Ok(value);
            }
        }
        let globals = programs.iter().flat_map(|it| &it.units).flat_map(|unit| &unit.globals);
        let symbols = programs.iter().flat_map(|it| it.symbols()).map(|symbol| &*symbol.name);
        let known = locals.iter().chain(globals).map(|it| &*it.name).chain(symbols);
        Err(format!("there is no `{name}` here{}", suggestion(name, known)))
    }

    fn global(&mut self, program: &Program, name: &str) -> Result<Option<Value>> {
        for unit in self.units(program) {
            let fitting = unit.globals.iter().filter(|global| is_called(&global.name, name));
            if let Some(global) = fitting.min_by_key(|global| global.name.len()) {
                return self.variable(global).map(Some);
            }
            if let Some(&(ty, value)) = unit.enumerators.get(name) {
                return self.scalar_value(ty, Scalar::Integer(value.into())).map(Some);
            }
        }
        let function = program.scopes.iter().find_map(|scope| {
            let function =
                scope.function.as_ref().filter(|it| it.name == name && scope.parent.is_none())?;
            let parameters =
                scope.variables.iter().filter(|it| it.is_parameter).map(|it| it.ty).collect();
            Some((Type::Function { result: function.result, parameters }, scope.ranges[0].start))
        });
        let symbol = || {
            let symbol = program.symbols().find(|symbol| symbol.name == name)?;
            let is_data =
                program.line(symbol.address).is_none() && program.is_writable(symbol.address);
            let size = if is_data { program.extent(symbol).len() as u32 } else { 0 };
            Some((Type::Opaque(size), symbol.address))
        };
        let found = function.or_else(symbol);
        Ok(found.map(|(ty, at)| {
            Value::new(self.engine.types.intern(ty), Home::Memory(Space::Local, at))
        }))
    }

    /// A global, or a variable of the selected frame.
    pub fn variable(&mut self, variable: &Variable) -> Result<Value> {
        let (ref code, base) = variable.location;
        let encoding =
            gimli::Encoding { address_size: 4, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation =
            gimli::Expression(EndianSlice::new(code, BigEndian)).evaluation(encoding);
        evaluation.set_max_iterations(100);
        let mut state = evaluation.evaluate();
        let address = loop {
            state = match state {
                Ok(EvaluationResult::Complete) => match evaluation.as_result() {
                    [gimli::Piece { location: Location::Address { address }, .. }] => {
                        break Some(*address);
                    }
                    _ => break None,
                },
                Ok(EvaluationResult::RequiresRelocatedAddress(address)) => {
                    evaluation.resume_with_relocated_address(address + u64::from(base))
                }
                Ok(EvaluationResult::RequiresFrameBase) => {
                    evaluation.resume_with_frame_base(self.frame_base()?.into())
                }
                Ok(EvaluationResult::RequiresMemory { address, .. }) => {
                    let mut word = [0; 4];
                    self.read(Space::Local, address as u32, &mut word)?;
                    evaluation
                        .resume_with_memory(gimli::Value::Generic(u32::from_be_bytes(word).into()))
                }
                _ => break None,
            };
        };
        let home = address.map_or(Home::OptimisedOut, |at| Home::Memory(Space::Local, at as u32));
        Ok(Value::new(variable.ty, home))
    }

    /// The stack pointer that the selected frame's variables are placed from.
    fn frame_base(&mut self) -> Result<u32> {
        let thread = self.thread()?;
        let frame = self.frame()?;
        let depth = frame.depth.filter(|&depth| depth > 0).ok_or("that frame is gone")?;
        let program = &thread.program;
        let calls = &thread.calls.list;
        let function = program.functions_at(frame.pc).last();
        let from_caller = function.is_some_and(|it| program.function(it).counts_from_caller);
        match calls.get(depth + usize::from(!from_caller)) {
            Some(call) => Ok(call.stack),
            None => Ok(self.register(1)?.preferred()),
        }
    }

    /// The value of a `$name` that is the machine's, and not the user's.
    pub(super) fn machine_value(&mut self, name: &str) -> Result<Option<Value>> {
        let types = &mut self.engine.types;
        let quadword = types.intern(Type::Quadword);
        let code = types.pointer(Types::VOID, Space::Local);
        let count = types.number(Number::Signed, 8);
        if let Some(number) = register_number(name) {
            let ty = if matches!(name, "sp" | "lr") { code } else { quadword };
            return Ok(Some(Value::new(ty, Home::Register(number, 0))));
        }
        let spu = self.thread().map(|thread| thread.spu);
        let (ty, value) = match name {
            "pc" => (code, self.frame()?.pc.into()),
            "srr0" => {
                let (_, srr0) = self.cell.interrupts(spu?);
                (code, srr0.into())
            }
            "fpscr" => {
                let bytes = self.cell.fpscr(spu?).to_u128().to_be_bytes();
                return Ok(Some(Value::new(quadword, Home::Bytes(bytes.into()))));
            }
            "spu" => (count, spu? as i128),
            "cycle" => (count, self.cell.cycle(spu?).into()),
            "frame" => (count, self.thread()?.frame.into()),
            "job" => (
                count,
                self.thread()?.job.as_ref().ok_or("a stand-alone program has no jobs")?.number
                    as i128,
            ),
            _ if name.trim_start_matches('r').parse::<u64>().is_ok() => {
                return Err(format!("there is no register ${name}: they go up to $127"));
            }
            _ => return Ok(None),
        };
        self.scalar_value(ty, Scalar::Integer(value)).map(Some)
    }

    fn declared_type(&self, name: &str) -> Option<TypeId> {
        let mut programs = self.program.iter().chain(self.engine.programs.iter().rev());
        programs
            .find_map(|program| self.units(program).find_map(|unit| unit.types.get(name).copied()))
    }

    pub fn resolve_type(&mut self, name: &TypeName) -> Result<TypeId> {
        let words: Vec<&str> = name.words.iter().map(String::as_str).collect();
        let mut ty = match words[..] {
            ["vector" | "__vector", _, ..] => {
                let lane = self.base_type(&words[1..])?;
                self.engine.types.scalar(lane).ok_or("a vector's elements are numbers")?;
                self.engine.types.vector(lane)
            }
            _ => self.base_type(&words)?,
        };
        for star in 1..=name.stars {
            let is_far = name.is_in_main_memory && star == name.stars;
            ty = self.engine.types.pointer(ty, if is_far { Space::Main } else { Space::Local });
        }
        Ok(ty)
    }

    fn base_type(&mut self, words: &[&str]) -> Result<TypeId> {
        let name = words.join(" ");
        if let Some(declared) = self.declared_type(&name) {
            return Ok(declared);
        }
        let sign = if words.contains(&"unsigned") { Number::Unsigned } else { Number::Signed };
        let core: Vec<_> = words
            .iter()
            .copied()
            .filter(|it| !["signed", "unsigned", "int"].contains(it))
            .collect();
        let (number, size) = match core[..] {
            ["void"] => return Ok(Types::VOID),
            ["qword"] => return Ok(self.engine.types.intern(Type::Quadword)),
            ["_Bool"] => (Number::Boolean, 1),
            ["float"] => (Number::Float, 4),
            ["double"] | ["long", "double"] => (Number::Float, 8),
            ["char"] if words.len() == 1 => {
                let plain = Type::Base { name, size: 1, number: Number::Unsigned };
                return Ok(self.engine.types.intern(plain));
            }
            ["char"] => (sign, 1),
            ["short"] => (sign, 2),
            [] | ["long"] => (sign, 4),
            ["long", "long"] => (sign, 8),
            _ => {
                let units = self.engine.programs.iter().flat_map(|program| &program.units);
                let known = units.flat_map(|unit| unit.types.keys()).map(String::as_str);
                return Err(format!("there is no type `{name}`{}", suggestion(&name, known)));
            }
        };
        Ok(self.engine.types.number(number, size))
    }
}
