//! Writes DWARF 4, with one compilation unit for each of the user's files.

use std::ops::Range;

use gimli::write::{
    Address, AttributeValue, Dwarf, EndianVec, LineProgram, LineString, RangeList, Result,
    Sections, Unit,
};
use gimli::{BigEndian, Encoding, Format, LineEncoding};
use spu_isa::image::SourceLine;

use super::declarations::describe;
use crate::linker::{Linked, LinkedUnit};

const ENCODING: Encoding = Encoding { address_size: 4, format: Format::Dwarf32, version: 4 };

type Line = (Range<u32>, SourceLine);

/// The name and contents of each section that is not empty. Relative file names start from `folder`.
pub(crate) fn write(linked: &Linked, folder: &str) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut dwarf = Dwarf::new();
    for (index, linked_unit) in linked.units.iter().enumerate() {
        let own_folder = linked_unit.unit.checksums.first().map(|it| &*it.folder);
        let mut unit = compilation_unit(linked_unit, own_folder.unwrap_or(folder));
        if let Some(declarations) = &linked_unit.unit.declarations {
            let symbols = linked.symbols.iter().filter(|it| it.unit == index);
            describe(&mut unit, linked_unit, declarations, symbols.map(|it| &it.symbol));
        }
        dwarf.units.add(unit);
    }
    let mut sections = Sections::new(EndianVec::new(BigEndian));
    dwarf.write(&mut sections)?;
    let mut written = Vec::new();
    sections.for_each_mut(|id, contents| -> Result<()> {
        written.push((id.name(), contents.take()));
        Ok(())
    })?;
    written.retain(|(_, contents)| !contents.is_empty());
    Ok(written)
}

/// A name as DWARF can hold it: not empty, and without a zero byte.
pub(super) fn clean(name: &str) -> Vec<u8> {
    if name.is_empty() { "?".into() } else { name.replace('\0', "?").into() }
}

fn compilation_unit(linked: &LinkedUnit, folder: &str) -> Unit {
    let name = linked.unit.source.name();
    let mut unit = Unit::new(ENCODING, line_program(name, &linked.lines));
    let ranges = sequences(&linked.lines).map(|(range, _)| gimli::write::Range::StartLength {
        begin: Address::Constant(range.start.into()),
        length: range.len() as u64,
    });
    let ranges = RangeList(ranges.collect());
    let ranges = (!ranges.0.is_empty()).then(|| unit.ranges.add(ranges));
    let root = unit.get_mut(unit.root());
    let producer = concat!("spu-jobs ", env!("CARGO_PKG_VERSION"));
    root.set(gimli::DW_AT_producer, AttributeValue::String(producer.into()));
    root.set(gimli::DW_AT_name, AttributeValue::String(clean(name)));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(clean(folder)));
    if let Some(ranges) = ranges {
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    }
    unit
}

/// The runs of lines without a gap, each with the addresses that it covers.
fn sequences(lines: &[Line]) -> impl Iterator<Item = (Range<u32>, &[Line])> {
    let runs = lines.chunk_by(|a, b| a.0.end == b.0.start);
    runs.map(|run| (run[0].0.start..run[run.len() - 1].0.end, run))
}

fn line_program(name: &str, lines: &[Line]) -> LineProgram {
    let string = |text: &str| LineString::String(clean(text));
    let mut program =
        LineProgram::new(ENCODING, LineEncoding::default(), string("."), None, string(name), None);
    for (range, run) in sequences(lines) {
        program.begin_sequence(Some(Address::Constant(range.start.into())));
        for (addresses, line) in run {
            let file = program.add_file(string(&line.file), program.default_directory(), None);
            let row = program.row();
            row.address_offset = (addresses.start - range.start).into();
            (row.file, row.line) = (file, line.line.into());
            program.generate_row();
        }
        program.end_sequence(range.len() as u64);
    }
    program
}
