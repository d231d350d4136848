//! Stack slots, and what the debugger and the memory checker are told of them.

use rustc_hash::{FxHashMap, FxHashSet};
use spu_codegen::OptLevel;
use spu_codegen::debug::{self, TypeId};
use spu_codegen::ir::{self, Emit, Home, Line, Memory, Op, Slot, Value, Variable};

use super::function::Function;
use super::lines::Context;
use super::symbol_name;
use crate::Result;
use crate::syntax::{Argument, Block, Instruction, Meta, Operand, Operation, Type, Typed};

#[derive(Default)]
pub struct Locals<'a> {
    /// The pointer that each cast of one stands for, from before LLVM 15.
    casts: FxHashMap<&'a str, &'a str>,
    /// The `alloca`s that are told when they begin. The others last through the call.
    marked: FxHashSet<&'a str>,
    slots: FxHashMap<&'a str, Slot>,
    /// Which bytes of each variable belong to scalars, by its address.
    scalar_bytes: FxHashMap<&'a str, u64>,
    /// Each variable so far, by its node's number and its scope.
    seen: FxHashSet<(Option<u32>, u32)>,
    /// The scope, the number and the home of each.
    pub declared: Vec<(u32, u32, Home)>,
}

/// The size of a type, and which of its first 64 bytes belong to scalars.
fn layout(types: &[debug::Type], ty: TypeId, depth: u32) -> (u32, u64) {
    use debug::Type::*;
    let scalar = |size: u32| (size, !u64::MAX.unbounded_shl(size));
    match &types[ty.0] {
        _ if depth > 32 => (0, 0),
        Base { size, .. } | Enum { size, .. } => scalar(*size),
        Pointer(_) => scalar(4),
        Const(Some(ty)) | Volatile(Some(ty)) | Typedef(_, Some(ty)) => {
            layout(types, *ty, depth + 1)
        }
        Array(element, length) => {
            let (stride, bytes) = layout(types, *element, depth + 1);
            let size = stride.saturating_mul(length.unwrap_or(0));
            let starts = (0..size.min(64)).step_by(stride.max(1) as usize);
            (size, starts.fold(0, |all, start| all | bytes << start))
        }
        Record { size, members, is_union, .. } => {
            let is_plain =
                |it: &&debug::Member| !is_union && it.bit_width.is_none() && it.bit_offset < 512;
            let bytes =
                |it: &debug::Member| layout(types, it.ty, depth + 1).1 << (it.bit_offset / 8);
            (size.unwrap_or(0), members.iter().filter(is_plain).fold(0, |all, it| all | bytes(it)))
        }
        Vector(..) => (16, 0),
        _ => (0, 0),
    }
}

/// A type without its qualifiers and other names.
fn plain(types: &[debug::Type], mut ty: TypeId) -> &debug::Type {
    use debug::Type::*;
    while let Const(Some(inner)) | Volatile(Some(inner)) | Typedef(_, Some(inner)) = types[ty.0] {
        ty = inner;
    }
    &types[ty.0]
}

/// Whether a type is scalars and nothing else, all through.
fn is_dense(types: &[debug::Type], ty: TypeId) -> bool {
    match (plain(types, ty), layout(types, ty, 0)) {
        (debug::Type::Array(element, _), _) => is_dense(types, *element),
        (_, (size, bytes)) => size > 0 && bytes.count_ones() == size,
    }
}

fn metadata<'i, 'a>(argument: Option<&'i Argument<'a>>) -> &'i Meta<'a> {
    match argument.map(|it| &it.value.operand) {
        Some(Operand::Metadata(meta)) => meta,
        _ => &Meta::Null,
    }
}

impl<'a> Function<'a, '_, '_> {
    /// Finds what must be known before the first instruction is lowered.
    pub fn survey(&mut self, blocks: &[Block<'a>]) -> Result<()> {
        let order = self.flow.order.clone().into_iter().enumerate();
        let all = order
            .flat_map(|(number, it)| blocks[it].instructions.iter().map(move |it| (number, it)));
        for (number, instruction) in all {
            self.flow.current = number;
            self.aligned.observe(instruction);
            if let Operation::Cast { name: "bitcast", value, to: Type::Pointer } =
                &instruction.operation
            {
                let pointer = self.root(value);
                self.locals.casts.extend(instruction.result.zip(pointer));
            }
            let Some((name, arguments)) = instruction.operation.as_call() else { continue };
            if name.starts_with("llvm.lifetime.start") {
                let pointer = arguments.last().and_then(|it| self.root(&it.value));
                self.locals.marked.extend(pointer);
            } else if name.starts_with("llvm.dbg.") {
                let variable = self.unit.source.node(metadata(arguments.get(1)));
                let scope = variable.and_then(|it| self.unit.source.child(&it, "scope"));
                self.scopes.declaring.extend(scope.map(|it| it.number));
            } else if name.starts_with("spu.zone") {
                self.zone(arguments, instruction.attributes.attached("dbg"))?;
            }
        }
        self.flow.current = 0;
        Ok(())
    }

    /// The name of a pointer, past its casts.
    fn root(&self, pointer: &Typed<'a>) -> Option<&'a str> {
        pointer.local().map(|name| self.locals.casts.get(name).copied().unwrap_or(name))
    }

    /// Makes the slot that `name` is the address of.
    pub fn allocate(&mut self, name: &'a str, size: u32, align: u32) -> Result<Value> {
        if size > i32::MAX as u32 / 2 {
            return Err("this local is larger than the local store".into());
        }
        let slot = self.builder.new_slot(size, align);
        self.locals.slots.insert(name, slot);
        if !self.locals.marked.contains(name) {
            self.builder.begin(slot);
        }
        let address = self.builder.slot_address(slot);
        // Clang keeps a function's result in its first slot. That of `main` is 0 unless it returns another.
        if self.locals.slots.len() == 1 && size == 4 && symbol_name(self.name) == "main" {
            self.builder.clear(Memory::new(address, 16), size);
        }
        Ok(address)
    }

    pub fn mark_lifetime(&mut self, starts: bool, pointer: &Typed<'a>) {
        match self.root(pointer).and_then(|name| self.locals.slots.get(name)) {
            Some(&slot) if starts => _ = self.builder.begin(slot),
            Some(&slot) => self.builder.end_scope(slot),
            None => {}
        }
    }

    /// Which bytes belong to scalars, of the variable that a pointer is the address of.
    pub fn scalar_bytes(&self, pointer: &Typed<'a>) -> u64 {
        self.root(pointer).and_then(|name| self.locals.scalar_bytes.get(name)).copied().unwrap_or(0)
    }

    /// Takes note of a variable: `[place, variable, expression]`, and in a debug record the location.
    pub fn declare(
        &mut self,
        is_address: bool,
        arguments: &[Argument<'a>],
        at: &Instruction<'a>,
    ) -> Option<()> {
        let source = self.unit.source;
        let variable = source.node(metadata(arguments.get(1)))?;
        let (name, ty) = (variable.text("name")?, self.unit.type_of(&variable)?);
        let is_whole = source.node(metadata(arguments.get(2)))?.items().next().is_none();
        let place = match metadata(arguments.first()) {
            Meta::Value(place) if is_address && is_whole => self.root(place),
            _ => None,
        };
        let home = place.map_or(Home::Nowhere, |place| self.home(place, &name, ty));

        let is_parameter = variable.number("arg") > 0;
        let location = source.node(at.attributes.attached("dbg"));
        let location = location.or_else(|| source.node(metadata(arguments.last())))?;
        let context =
            Context { scope: source.child(&variable, "scope")?, ..self.context(&location)? };
        if self.unit.file_of(&context.scope).is_none() || name.starts_with("__") && !is_parameter {
            return None;
        }
        let scope =
            if is_parameter && context.call.is_none() { 0 } else { self.scope_of(&context) };
        let has_scope = scope > 0 || self.builder.function().line != Line::NONE;
        if has_scope && self.locals.seen.insert((variable.number, scope)) {
            let variables = &mut self.unit.module.variables;
            self.locals.declared.push((scope, variables.len() as u32, home));
            variables.push(Some(Variable { name, ty, line: variable.number("line") }));
        }
        Some(())
    }

    /// Where the variable at `place` is kept. Its slot is named after it.
    fn home(&mut self, place: &'a str, name: &str, ty: TypeId) -> Home {
        let ir::Module { declarations, objects, .. } = &mut self.unit.module;
        let scalar_bytes = layout(&declarations.types, ty, 0).1;
        self.locals.scalar_bytes.insert(place, scalar_bytes);
        if let Some(&slot) = self.locals.slots.get(place) {
            self.builder.name_slot(slot, objects.len() as u32, scalar_bytes);
            let is_dense = is_dense(&declarations.types, ty);
            objects.push(ir::Object { name: format!("the local `{name}`"), is_dense });
        }
        let Some(&[address]) = self.values.get(place).map(|it| &it.0[..]) else {
            return Home::Nowhere;
        };
        let function = self.builder.function();
        let (base, offset) = function.split_offset(address);
        match function[base].op {
            Op::SlotAddress(slot) if offset == 0 => Home::Slot(slot),
            Op::EntryStack => Home::Incoming(offset),
            _ => Home::Nowhere,
        }
    }
}

/// Tells a function's scopes where their variables are.
pub fn place_variables(
    function: &mut ir::Function,
    locals: Locals,
    module: &ir::Module,
    level: OptLevel,
) {
    let types = &module.declarations.types;
    for (scope, number, home) in locals.declared {
        function.scopes[scope as usize].variables.push((number, home));
        // Even at -O0 an `always_inline` function's variables leave memory, as they may have to become
        // immediates. A struct or a pointer to one need not.
        if let (OptLevel::None, Home::Slot(slot), Some(variable)) =
            (level, home, &module.variables[number as usize])
        {
            let ty = match *plain(types, variable.ty) {
                debug::Type::Pointer(Some(target)) => target,
                _ => variable.ty,
            };
            function[slot].pinned |= matches!(plain(types, ty), debug::Type::Record { .. });
        }
    }
}
