//! The disassembly of a whole file, with its symbols and source lines.

use std::ops::Range;
use std::path::Path;

use spu_isa::image::{Image, SourceLine};
use spu_isa::{Instruction, Opcode};

use crate::disassemble::{disassemble, target};
use crate::elf;
use crate::error::LoadError;

/// The code of a fragment or a program. A fragment is shown at address 0.
#[derive(Clone, Debug)]
pub struct Listing {
    image: Image,
    code: Vec<Range<u32>>,
    /// The words that hold an address, if the file tells.
    relocated: Vec<u32>,
}

impl Listing {
    /// Reads a fragment file or an SPU executable.
    pub fn from_elf(bytes: &[u8]) -> Result<Listing, LoadError> {
        elf::read(bytes, elf::Origin::Memory).map(Self::new)
    }

    /// Reads a fragment file or an SPU executable from disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Listing, LoadError> {
        elf::read_file(path.as_ref()).map(Self::new)
    }

    fn new(contents: elf::Contents) -> Listing {
        let elf::Contents { image, code, relocations, .. } = contents;
        let mut relocated: Vec<_> = relocations.iter().flatten().map(|it| it.place).collect();
        relocated.sort_unstable();
        Listing { image, code, relocated }
    }

    /// The file's contents, names and source lines.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// The address and word of each instruction, in address order.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        let words = self.image.segments.iter().flat_map(|segment| {
            let words = segment.bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word));
            (segment.address..).step_by(4).zip(words)
        });
        words.filter(|(address, _)| {
            let next = self.code.partition_point(|range| range.end <= *address);
            self.code.get(next).is_some_and(|range| range.contains(address))
        })
    }

    /// The listing. `source_text` gives the text of a source line, if that can be had.
    pub fn render(&self, source_text: impl FnMut(&SourceLine) -> Option<String>) -> String {
        self.render_with(source_text, |address, word, comment| {
            let text = disassemble(word);
            Some(match comment {
                Some(comment) => format!("  {address:05x}:  {word:08x}  {text:32} # {comment}"),
                None => format!("  {address:05x}:  {word:08x}  {text}"),
            })
        })
    }

    /// The listing with other rows for its instructions. `row` is given the address, the word and the
    /// name of what that refers to, and may leave the instruction out.
    pub fn render_with(
        &self,
        mut source_text: impl FnMut(&SourceLine) -> Option<String>,
        mut row: impl FnMut(u32, u32, Option<String>) -> Option<String>,
    ) -> String {
        let debug = &self.image.debug;
        let mut rows = Vec::new();
        let mut last_line = None;
        for (address, word) in self.instructions() {
            let Some(row) = row(address, word, self.comment(address, word)) else { continue };
            let first = debug.symbols.partition_point(|symbol| symbol.address < address);
            let labels = debug.symbols[first..].iter().take_while(|it| it.address == address);
            rows.extend(labels.map(|symbol| format!("\n{}:", symbol.name)));
            let line = debug.line(address);
            if let Some(line) = line.filter(|_| line != last_line) {
                rows.push(match source_text(line) {
                    Some(text) => format!("# {line}: {}", text.trim()),
                    None => format!("# {line}"),
                });
            }
            last_line = line;
            rows.push(row);
        }
        rows.join("\n").trim_start_matches('\n').to_owned() + "\n"
    }

    /// Names the address that an instruction refers to.
    fn comment(&self, address: u32, word: u32) -> Option<String> {
        let instruction = Instruction::decode(word)?;
        let loads_address =
            instruction.opcode == Opcode::Ila && self.relocated.binary_search(&address).is_ok();
        let target =
            target(&instruction, address).or(loads_address.then_some(instruction.imm as u32))?;
        Some(match self.image.debug.symbol_at(target) {
            Some(symbol) if symbol.address == target => format!("{target:05x} {}", symbol.name),
            Some(symbol) => format!("{target:05x} {}+{:#x}", symbol.name, target - symbol.address),
            None => format!("{target:05x}"),
        })
    }
}
