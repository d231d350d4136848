//! Describes the types, globals and functions of a C file.

use gimli::write::{Address, AttributeValue, Expression, LineString, Unit, UnitEntryId};
use gimli::{DwAt, DwTag};
use rustc_hash::FxHashMap;
use spu_asm::debug::{self, Body, Definition, Encoding, Member, Type, TypeId};
use spu_isa::image::Symbol;

use super::write::clean;
use crate::linker::LinkedUnit;

/// Adds the declarations to `unit`. A definition that is not among `symbols` was dropped.
pub(super) fn describe<'a>(
    unit: &mut Unit,
    linked: &LinkedUnit,
    declarations: &debug::Unit,
    symbols: impl Iterator<Item = &'a Symbol>,
) {
    let symbols: FxHashMap<_, _> = symbols.map(|symbol| (&*symbol.name, symbol)).collect();
    let root = unit.root();
    // Types may refer to one another in cycles, so all get their entries first.
    let types = declarations.types.iter().map(|ty| unit.add(root, tag(ty))).collect();
    let functions = declarations.functions.iter().map(|it| (&*it.symbol, (it, None))).collect();
    let mut writer = Describer { unit, linked, declarations, types, functions };
    writer.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
    for (index, ty) in declarations.types.iter().enumerate() {
        writer.describe_type(writer.types[index], ty);
    }
    for definition in &declarations.globals {
        if let Some(symbol) = symbols.get(&*definition.symbol) {
            writer.global(definition, symbol);
        }
    }
    let bodies: FxHashMap<_, _> = declarations.bodies.iter().map(|it| (&it.symbol, it)).collect();
    for definition in &declarations.functions {
        if let Some(symbol) = symbols.get(&*definition.symbol) {
            writer.function(definition, symbol, bodies.get(&definition.symbol).copied());
        }
    }
}

fn tag(ty: &Type) -> DwTag {
    match ty {
        Type::Base { .. } => gimli::DW_TAG_base_type,
        Type::Pointer(_) => gimli::DW_TAG_pointer_type,
        Type::Const(_) => gimli::DW_TAG_const_type,
        Type::Volatile(_) => gimli::DW_TAG_volatile_type,
        Type::Typedef(..) => gimli::DW_TAG_typedef,
        Type::Array(..) | Type::Vector(..) => gimli::DW_TAG_array_type,
        Type::Record { is_union: true, .. } => gimli::DW_TAG_union_type,
        Type::Record { .. } => gimli::DW_TAG_structure_type,
        Type::Enum { .. } => gimli::DW_TAG_enumeration_type,
        Type::Function { .. } => gimli::DW_TAG_subroutine_type,
    }
}

pub(super) struct Describer<'a> {
    pub unit: &'a mut Unit,
    pub linked: &'a LinkedUnit,
    declarations: &'a debug::Unit,
    types: Vec<UnitEntryId>,
    /// The functions by symbol, each with its entry as an inlined function once it has one.
    functions: FxHashMap<&'a str, (&'a Definition, Option<UnitEntryId>)>,
}

impl Describer<'_> {
    pub(super) fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(attribute, value);
    }

    pub(super) fn number(&mut self, entry: UnitEntryId, attribute: DwAt, value: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(value.into()));
    }

    pub(super) fn flag(&mut self, entry: UnitEntryId, attribute: DwAt) {
        self.set(entry, attribute, AttributeValue::FlagPresent);
    }

    pub(super) fn name<'a>(&mut self, entry: UnitEntryId, name: impl Into<Option<&'a String>>) {
        if let Some(name) = name.into() {
            self.set(entry, gimli::DW_AT_name, AttributeValue::String(clean(name)));
        }
    }

    /// An entry without a type is `void`.
    pub(super) fn type_of(&mut self, entry: UnitEntryId, ty: impl Into<Option<TypeId>>) {
        if let Some(TypeId(index)) = ty.into() {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(self.types[index]));
        }
    }

    fn describe_type(&mut self, entry: UnitEntryId, ty: &Type) {
        match ty {
            Type::Base { name, size, encoding } => {
                self.name(entry, name);
                self.number(entry, gimli::DW_AT_byte_size, *size);
                let encoding = match (encoding, size) {
                    (Encoding::Boolean, _) => gimli::DW_ATE_boolean,
                    (Encoding::Float, _) => gimli::DW_ATE_float,
                    (Encoding::Signed, 1) => gimli::DW_ATE_signed_char,
                    (Encoding::Signed, _) => gimli::DW_ATE_signed,
                    (Encoding::Unsigned, 1) => gimli::DW_ATE_unsigned_char,
                    (Encoding::Unsigned, _) => gimli::DW_ATE_unsigned,
                };
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
            }
            Type::Pointer(target) => {
                self.number(entry, gimli::DW_AT_byte_size, 4u32);
                self.type_of(entry, *target);
            }
            Type::Const(target) | Type::Volatile(target) => self.type_of(entry, *target),
            Type::Typedef(name, target) => {
                self.name(entry, name);
                self.type_of(entry, *target);
            }
            Type::Array(element, length) => self.array(entry, *element, *length),
            Type::Vector(element, length) => {
                self.flag(entry, gimli::DW_AT_GNU_vector);
                self.array(entry, *element, Some(*length));
            }
            Type::Record { name, size, members, .. } => {
                self.name(entry, name.as_ref());
                match size {
                    Some(size) => self.number(entry, gimli::DW_AT_byte_size, *size),
                    None => self.flag(entry, gimli::DW_AT_declaration),
                }
                members.iter().for_each(|member| self.member(entry, member));
            }
            Type::Enum { name, underlying, size, values } => {
                self.name(entry, name.as_ref());
                self.type_of(entry, *underlying);
                self.number(entry, gimli::DW_AT_byte_size, *size);
                for (name, value) in values {
                    let constant = self.unit.add(entry, gimli::DW_TAG_enumerator);
                    self.name(constant, name);
                    self.set(constant, gimli::DW_AT_const_value, AttributeValue::Sdata(*value));
                }
            }
            Type::Function { result, parameters, variadic } => {
                self.flag(entry, gimli::DW_AT_prototyped);
                self.type_of(entry, *result);
                for &ty in parameters {
                    let parameter = self.unit.add(entry, gimli::DW_TAG_formal_parameter);
                    self.type_of(parameter, ty);
                }
                if *variadic {
                    self.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
                }
            }
        }
    }

    fn array(&mut self, entry: UnitEntryId, element: TypeId, length: Option<u32>) {
        self.type_of(entry, element);
        let range = self.unit.add(entry, gimli::DW_TAG_subrange_type);
        if let Some(length) = length {
            self.number(range, gimli::DW_AT_count, length);
        }
    }

    fn member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.unit.add(record, gimli::DW_TAG_member);
        self.name(entry, member.name.as_ref());
        self.type_of(entry, member.ty);
        match member.bit_width {
            Some(width) => {
                self.number(entry, gimli::DW_AT_bit_size, width);
                self.number(entry, gimli::DW_AT_data_bit_offset, member.bit_offset);
            }
            None => self.number(entry, gimli::DW_AT_data_member_location, member.bit_offset / 8),
        }
    }

    pub(super) fn file(&mut self, entry: UnitEntryId, attribute: DwAt, name: &str) {
        let lines = &mut self.unit.line_program;
        let file = lines.add_file(LineString::String(clean(name)), lines.default_directory(), None);
        self.set(entry, attribute, AttributeValue::FileIndex(Some(file)));
    }

    /// The entry of a global or a function, without its address or its parameters.
    fn declaration(&mut self, definition: &Definition) -> UnitEntryId {
        let (tag, ty) = match self.declarations.types[definition.ty.0] {
            Type::Function { result, .. } => (gimli::DW_TAG_subprogram, result),
            _ => (gimli::DW_TAG_variable, Some(definition.ty)),
        };
        let entry = self.unit.add(self.unit.root(), tag);
        self.name(entry, &definition.name);
        self.type_of(entry, ty);
        self.file(entry, gimli::DW_AT_decl_file, &definition.file);
        self.number(entry, gimli::DW_AT_decl_line, definition.line);
        if definition.external {
            self.flag(entry, gimli::DW_AT_external);
        }
        entry
    }

    fn global(&mut self, definition: &Definition, symbol: &Symbol) {
        let (entry, mut location) = (self.declaration(definition), Expression::new());
        location.op_addr(Address::Constant(symbol.address.into()));
        self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
    }

    fn function(&mut self, definition: &Definition, symbol: &Symbol, body: Option<&Body>) {
        let (entry, address) = (self.declaration(definition), symbol.address.into());
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        self.number(entry, gimli::DW_AT_high_pc, symbol.size);
        self.flag(entry, gimli::DW_AT_prototyped);
        if let Some(body) = body {
            self.body(entry, body, symbol.address + symbol.size);
        }
        if let Type::Function { variadic: true, .. } = self.declarations.types[definition.ty.0] {
            self.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
    }

    /// The entry that all inlined calls of a function refer to.
    pub(super) fn inlined_function(&mut self, symbol: &str) -> Option<UnitEntryId> {
        let (&symbol, &(definition, known)) = self.functions.get_key_value(symbol)?;
        known.or_else(|| {
            let entry = self.declaration(definition);
            self.set(entry, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.functions.insert(symbol, (definition, Some(entry)));
            Some(entry)
        })
    }
}
