//! Reads the layouts of structs. What cannot be understood is left out.

use gimli::{AttributeValue, BigEndian, DwAt, EndianSlice, constants as dw};
use spu_isa::image;

type Reader<'a> = EndianSlice<'a, BigEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Unit<'a> = gimli::UnitRef<'a, Reader<'a>>;

/// Bounds on what a damaged file can make us do.
const MOST_DIMENSIONS: usize = 16;
const LONGEST_NAME: usize = 512;

/// A struct with a tag, as a fragment was compiled with it.
#[derive(Clone, Debug)]
pub struct StructLayout {
    /// Its tag.
    pub name: String,
    /// C's `sizeof`.
    pub size: u64,
    /// Its members that have a name and start on a byte.
    pub members: Vec<MemberLayout>,
}

/// A member of a [`StructLayout`].
#[derive(Clone, Debug)]
pub struct MemberLayout {
    /// Its name.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u64,
    /// Its type as C spells it, such as `float[3]`. Empty for a pointer or a qualified type.
    pub type_name: String,
}

pub(crate) fn read_structs(file: &image::Dwarf) -> Vec<StructLayout> {
    let section = |id: gimli::SectionId| {
        let bytes = file.sections.get(id.name()).map_or(&[][..], |bytes| bytes);
        Ok::<_, std::convert::Infallible>(Reader::new(bytes, BigEndian))
    };
    let Ok(dwarf) = gimli::Dwarf::load(section);
    let mut structs = Vec::new();
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        if let Ok(unit) = dwarf.unit(header) {
            read_unit(unit.unit_ref(&dwarf), &mut structs);
        }
    }
    structs
}

fn read_unit(unit: Unit<'_>, structs: &mut Vec<StructLayout>) {
    // The depth of the members of the last of `structs`, while they are being read.
    let mut member_depth = None;
    let mut entries = unit.entries();
    while let Ok(Some(entry)) = entries.next_dfs() {
        member_depth = member_depth.filter(|&depth| depth <= entry.depth());
        match entry.tag() {
            dw::DW_TAG_structure_type if member_depth.is_none() => {
                if let Some((name, size)) =
                    name(unit, entry).zip(number(entry, dw::DW_AT_byte_size))
                {
                    structs.push(StructLayout { name, size, members: Vec::new() });
                    member_depth = Some(entry.depth() + 1);
                }
            }
            dw::DW_TAG_member if member_depth == Some(entry.depth()) => {
                if let Some(layout) = structs.last_mut() {
                    layout.members.extend(member(unit, entry));
                }
            }
            _ => {}
        }
    }
}

fn member<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<MemberLayout> {
    Some(MemberLayout {
        name: name(unit, entry)?,
        offset: number(entry, dw::DW_AT_data_member_location)?,
        type_name: type_name(unit, entry).unwrap_or_default(),
    })
}

/// Spells the type of a member.
fn type_name<'a>(unit: Unit<'a>, member: &Entry<'a>) -> Option<String> {
    let mut ty = type_of(unit, member)?;
    let mut prefix = "";
    let mut dimensions = String::new();
    for _ in 0..MOST_DIMENSIONS {
        if ty.tag() != dw::DW_TAG_array_type {
            return Some(format!("{prefix}{}{dimensions}", name(unit, &ty)?));
        }
        if ty.attr_value(dw::DW_AT_GNU_vector).is_some() {
            prefix = "vector ";
        } else {
            let mut tree = unit.entries_tree(Some(ty.offset())).ok()?;
            let mut ranges = tree.root().ok()?.children();
            let count = number(ranges.next().ok()??.entry(), dw::DW_AT_count)?;
            dimensions += &format!("[{count}]");
        }
        ty = type_of(unit, &ty)?;
    }
    None
}

fn type_of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<Entry<'a>> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(dw::DW_AT_type)? else { return None };
    unit.entry(offset).ok()
}

fn name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<String> {
    let bytes = unit.attr_string(entry.attr_value(dw::DW_AT_name)?).ok()?.slice();
    (bytes.len() <= LONGEST_NAME).then(|| String::from_utf8_lossy(bytes).into_owned())
}

fn number(entry: &Entry<'_>, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}
