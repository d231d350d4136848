//! Reads the source lines of any version of DWARF.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use gimli::{BigEndian, DebugLineOffset, Dwarf, EndianSlice, Error, LineProgramHeader};
use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::SourceLine;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Reader<'a> = EndianSlice<'a, BigEndian>;
type Lines = Vec<(Range<u32>, SourceLine)>;

/// Bounds on what a damaged file can make us hold.
const MOST_NAME_BYTES: usize = 16 << 20;
const MOST_LINES: usize = 1 << 20;

/// The lines in address order, without overlap. `section` gives a section's contents by name.
pub(crate) fn read_lines<'a>(section: impl Fn(&str) -> &'a [u8]) -> Result<Lines> {
    let dwarf = Dwarf::load(|id| Ok::<_, Error>(EndianSlice::new(section(id.name()), BigEndian)))?;
    let mut reader = LineReader { dwarf, sequences: Vec::new(), name_bytes: 0, lines: 0 };
    let (mut offset, end) = (0, section(".debug_line").len());
    while offset < end {
        offset += reader.read_program(offset)?;
    }
    let mut sequences = reader.sequences;
    // GNU ld leaves the lines of the functions that it drops at address 0.
    let starts_at_zero = |lines: &Lines| lines[0].0.start == 0;
    if sequences.iter().filter(|lines| starts_at_zero(lines)).count() > 1 {
        sequences.retain(|lines| !starts_at_zero(lines));
    }
    let mut lines = sequences.concat();
    lines.sort_by_key(|(range, _)| range.start);
    lines.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    Ok(lines)
}

struct LineReader<'a> {
    dwarf: Dwarf<Reader<'a>>,
    /// None is empty.
    sequences: Vec<Lines>,
    name_bytes: usize,
    lines: usize,
}

impl<'a> LineReader<'a> {
    /// Gives the program's length.
    fn read_program(&mut self, offset: usize) -> Result<usize> {
        let program = self.dwarf.debug_line.program(DebugLineOffset(offset), 4, None, None)?;
        let header = program.header();
        let length = header.unit_length() + usize::from(header.format().initial_length_size());
        let mut names: BTreeMap<u64, Arc<str>> = BTreeMap::new();
        let mut sequence = Lines::new();
        let mut open: Option<(u32, SourceLine)> = None;
        let mut rows = program.rows();
        while let Some((header, row)) = rows.next_row()?
            && self.lines < MOST_LINES
        {
            let address = row.address().min(LOCAL_STORE_SIZE.into()) as u32;
            if let Some((start, line)) = open.take().filter(|(start, _)| *start < address) {
                sequence.push((start..address, line));
                self.lines += 1;
            }
            if row.end_sequence() {
                self.sequences
                    .extend(Some(std::mem::take(&mut sequence)).filter(|it| !it.is_empty()));
            } else if let Some(line) = row.line().and_then(|line| line.get().try_into().ok()) {
                let index = row.file_index();
                let known = names.get(&index).cloned();
                let file = known.map_or_else(|| self.file_name(header, index), Ok)?;
                names.insert(index, file.clone());
                open = Some((address, SourceLine { file, line }));
            }
        }
        Ok(length)
    }

    fn file_name(
        &mut self,
        header: &LineProgramHeader<Reader<'a>>,
        index: u64,
    ) -> Result<Arc<str>> {
        let file = header.file(index).ok_or("a line belongs to no file")?;
        let mut name =
            self.dwarf.attr_line_string(file.path_name())?.to_string_lossy().into_owned();
        let directory = file.directory(header).filter(|_| file.directory_index() != 0);
        if let Some(directory) = directory.filter(|_| !name.starts_with('/')) {
            name = format!("{}/{name}", self.dwarf.attr_line_string(directory)?.to_string_lossy());
        }
        self.name_bytes += name.len();
        if self.name_bytes > MOST_NAME_BYTES {
            Err("the names of files are too long".into())
        } else {
            Ok(name.into())
        }
    }
}
