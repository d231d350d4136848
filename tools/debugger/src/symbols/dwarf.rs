//! Reads scopes, variables and types from DWARF. What cannot be understood is left out.

use std::ops::Range;

use gimli::{AttributeValue, BigEndian, DwAt, EndianSlice, UnitOffset, constants as dw};
use rustc_hash::FxHashMap;
use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::{self, SourceLine};

use super::types::{Member, Number, Type, TypeId, Types};
use super::{Function, Scope, Unit, Variable};

type Bytes<'a> = EndianSlice<'a, BigEndian>;
/// A debugging information entry, as DWARF abbreviates it.
type Die<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// Deeper entries are skipped, which bounds our recursion.
const DEEPEST: usize = 256;
const LONGEST_NAME: usize = 512;

pub(super) fn read(
    file: &image::Dwarf,
    scopes: &mut Vec<Scope>,
    units: &mut Vec<Unit>,
    types: &mut Types,
) {
    let section = |id: gimli::SectionId| {
        let bytes = file.sections.get(id.name()).map_or(&[][..], |bytes| bytes);
        Ok::<_, std::convert::Infallible>(Bytes::new(bytes, BigEndian))
    };
    let Ok(dwarf) = gimli::Dwarf::load(section);
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        let Ok(unit) = dwarf.unit(header) else { continue };
        let mut reader = Reader {
            unit: unit.unit_ref(&dwarf),
            base: file.base,
            index: units.len(),
            declared: Unit::default(),
            ids: FxHashMap::default(),
            scopes,
            types,
        };
        if let Ok(root) = unit.entry(unit.header.root_offset()) {
            let producer = reader.string(&root, dw::DW_AT_producer);
            reader.declared.is_ours = producer.is_some_and(|it| it.starts_with("spu-jobs"));
            reader.read_children(&root, None, 0);
        }
        units.push(reader.declared);
    }
}

struct Reader<'a> {
    unit: gimli::UnitRef<'a, Bytes<'a>>,
    base: u32,
    index: usize,
    declared: Unit,
    ids: FxHashMap<UnitOffset, TypeId>,
    scopes: &'a mut Vec<Scope>,
    types: &'a mut Types,
}

impl<'a> Reader<'a> {
    fn children(&self, entry: &Die<'a>) -> Vec<Die<'a>> {
        let mut children = Vec::new();
        if let Ok(mut tree) = self.unit.entries_tree(Some(entry.offset()))
            && let Ok(root) = tree.root()
        {
            let mut nodes = root.children();
            while let Ok(Some(node)) = nodes.next() {
                children.push(node.entry().clone());
            }
        }
        children
    }

    fn read_children(&mut self, parent: &Die<'a>, scope: Option<usize>, depth: usize) {
        for entry in self.children(parent).iter().filter(|_| depth < DEEPEST) {
            match entry.tag() {
                dw::DW_TAG_subprogram
                | dw::DW_TAG_inlined_subroutine
                | dw::DW_TAG_lexical_block => {
                    if let Some(inner) = self.scope(entry, scope) {
                        self.read_children(entry, Some(inner), depth + 1);
                    }
                }
                dw::DW_TAG_variable | dw::DW_TAG_formal_parameter => {
                    let variable = self.variable(entry);
                    match scope {
                        Some(scope) => self.scopes[scope].variables.extend(variable),
                        None => self.declared.globals.extend(variable),
                    }
                }
                _ => {
                    let id = self.id(entry.offset());
                    let ty = self.read_type(entry).unwrap_or(Type::Void);
                    self.declare_type(id, &ty);
                    self.types.define(id, ty);
                }
            }
        }
    }

    /// An attribute of the entry, or of the one that it is an instance of.
    fn attribute(&self, entry: &Die<'a>, name: DwAt) -> Option<AttributeValue<Bytes<'a>>> {
        entry.attr_value(name).or_else(|| {
            let links = [dw::DW_AT_abstract_origin, dw::DW_AT_specification];
            match links.into_iter().find_map(|link| entry.attr_value(link))? {
                AttributeValue::UnitRef(origin) => self.unit.entry(origin).ok()?.attr_value(name),
                _ => None,
            }
        })
    }

    fn text(&self, value: AttributeValue<Bytes<'a>>) -> Option<String> {
        let bytes = self.unit.attr_string(value).ok()?.slice();
        Some(String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_NAME)]).into_owned())
    }

    fn string(&self, entry: &Die<'a>, name: DwAt) -> Option<String> {
        self.text(self.attribute(entry, name)?)
    }

    fn number(&self, entry: &Die<'a>, name: DwAt) -> Option<u32> {
        entry.attr_value(name)?.udata_value()?.try_into().ok()
    }

    fn id(&mut self, offset: UnitOffset) -> TypeId {
        *self.ids.entry(offset).or_insert_with(|| self.types.reserve())
    }

    fn type_of(&mut self, entry: &Die<'a>) -> TypeId {
        match self.attribute(entry, dw::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => self.id(offset),
            _ => Types::VOID,
        }
    }

    fn scope(&mut self, entry: &Die<'a>, parent: Option<usize>) -> Option<usize> {
        let mut ranges: Vec<Range<u32>> = Vec::new();
        let mut list = self.unit.die_ranges(entry).ok()?;
        while let Ok(Some(range)) = list.next() {
            let place = |address: u64| self.base + address.min(LOCAL_STORE_SIZE.into()) as u32;
            ranges.push(place(range.begin)..place(range.end));
        }
        ranges.retain(|range| !range.is_empty() && range.start % 4 == 0);
        ranges.first()?;
        let function = self.string(entry, dw::DW_AT_name).map(|name| {
            let frame_base =
                entry.attr_value(dw::DW_AT_frame_base).and_then(|it| it.exprloc_value());
            Function {
                name,
                result: self.type_of(entry),
                call: self.call_site(entry),
                counts_from_caller: frame_base
                    .is_some_and(|it| it.0.slice() == [dw::DW_OP_call_frame_cfa.0]),
            }
        });
        let parent = parent.filter(|_| entry.tag() != dw::DW_TAG_subprogram);
        self.scopes.push(Scope {
            parent,
            unit: self.index,
            ranges,
            variables: Vec::new(),
            function,
        });
        Some(self.scopes.len() - 1)
    }

    fn call_site(&self, entry: &Die<'a>) -> Option<SourceLine> {
        let AttributeValue::FileIndex(index) = entry.attr_value(dw::DW_AT_call_file)? else {
            return None;
        };
        let header = self.unit.unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let name = self.text(file.path_name())?;
        let name = match file.directory(header) {
            Some(folder) if file.directory_index() != 0 && !name.starts_with('/') => {
                format!("{}/{name}", self.text(folder)?)
            }
            _ => name,
        };
        Some(SourceLine { file: name.into(), line: self.number(entry, dw::DW_AT_call_line)? })
    }

    fn variable(&mut self, entry: &Die<'a>) -> Option<Variable> {
        let location = entry.attr_value(dw::DW_AT_location).and_then(|it| it.exprloc_value());
        entry.attr_value(dw::DW_AT_declaration).is_none().then_some(Variable {
            name: self.string(entry, dw::DW_AT_name)?,
            ty: self.type_of(entry),
            is_parameter: entry.tag() == dw::DW_TAG_formal_parameter,
            location: (location.map(|it| it.0.to_vec()).unwrap_or_default(), self.base),
        })
    }

    fn declare_type(&mut self, id: TypeId, ty: &Type) {
        if let Type::Enum { values, .. } = ty {
            let constants = values.iter().map(|(name, value)| (name.clone(), (id, *value)));
            self.declared.enumerators.extend(constants);
        }
        let name = match ty {
            Type::Typedef(name, _) => name.clone(),
            Type::Record { keyword, name: Some(name), size: 1.., .. } => {
                format!("{keyword} {name}")
            }
            Type::Enum { name: Some(name), .. } => format!("enum {name}"),
            _ => return,
        };
        self.declared.types.entry(name).or_insert(id);
    }

    fn read_type(&mut self, entry: &Die<'a>) -> Option<Type> {
        let name = self.string(entry, dw::DW_AT_name);
        let inner = self.type_of(entry);
        let size = self.number(entry, dw::DW_AT_byte_size).unwrap_or(0);
        let children = self.children(entry);
        Some(match entry.tag() {
            dw::DW_TAG_base_type => Type::Base { name: name?, size, number: encoding(entry)? },
            dw::DW_TAG_pointer_type => Type::Pointer(inner, super::types::Space::Local),
            dw::DW_TAG_const_type => Type::Qualified("const", inner),
            dw::DW_TAG_volatile_type => Type::Qualified("volatile", inner),
            dw::DW_TAG_restrict_type => Type::Qualified("restrict", inner),
            dw::DW_TAG_typedef => Type::Typedef(name?, inner),
            dw::DW_TAG_array_type => {
                let is_vector = entry.attr_value(dw::DW_AT_GNU_vector).is_some();
                let mut array = None;
                for range in children.iter().rev() {
                    let last = self.number(range, dw::DW_AT_upper_bound);
                    let length =
                        self.number(range, dw::DW_AT_count).or_else(|| last?.checked_add(1));
                    let element = array.map_or(inner, |array| self.types.intern(array));
                    array = Some(Type::Array { element, length, is_vector });
                }
                array?
            }
            tag @ (dw::DW_TAG_structure_type | dw::DW_TAG_union_type) => Type::Record {
                keyword: if tag == dw::DW_TAG_union_type { "union" } else { "struct" },
                name,
                size,
                members: children.iter().filter_map(|child| self.member(child)).collect(),
            },
            dw::DW_TAG_enumeration_type => {
                let value = |child: &Die<'a>| {
                    let value = child.attr_value(dw::DW_AT_const_value)?;
                    let value = value.udata_value().map(|it| it as i64).or(value.sdata_value())?;
                    Some((self.string(child, dw::DW_AT_name)?, value))
                };
                let values: Vec<_> = children.iter().filter_map(value).collect();
                Type::Enum {
                    name,
                    size,
                    is_signed: values.iter().any(|&(_, value)| value < 0),
                    values,
                }
            }
            dw::DW_TAG_subroutine_type => {
                let named = children.iter().filter(|it| it.tag() == dw::DW_TAG_formal_parameter);
                Type::Function {
                    result: inner,
                    parameters: named.map(|it| self.type_of(it)).collect(),
                }
            }
            _ => return None,
        })
    }

    fn member(&mut self, entry: &Die<'a>) -> Option<Member> {
        let bytes = match entry.attr_value(dw::DW_AT_data_member_location) {
            None => 0,
            // Before version 4 an offset is an expression.
            Some(AttributeValue::Exprloc(sum)) => {
                match sum.operations(self.unit.encoding()).next().ok()?? {
                    gimli::Operation::PlusConstant { value } => value,
                    _ => return None,
                }
            }
            Some(offset) => offset.udata_value()?,
        };
        let bits = self.number(entry, dw::DW_AT_data_bit_offset);
        let bits = bits.or(self.number(entry, dw::DW_AT_bit_offset)).unwrap_or(0);
        (entry.tag() == dw::DW_TAG_member).then_some(Member {
            name: self.string(entry, dw::DW_AT_name),
            ty: self.type_of(entry),
            bit_offset: u32::try_from(bytes).ok()?.checked_mul(8)?.checked_add(bits)?,
            bit_width: self.number(entry, dw::DW_AT_bit_size).filter(|it| (1..=64).contains(it)),
        })
    }
}

fn encoding(entry: &Die<'_>) -> Option<Number> {
    let AttributeValue::Encoding(encoding) = entry.attr_value(dw::DW_AT_encoding)? else {
        return None;
    };
    Some(match encoding {
        dw::DW_ATE_boolean => Number::Boolean,
        dw::DW_ATE_float => Number::Float,
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => Number::Signed,
        _ => Number::Unsigned,
    })
}
