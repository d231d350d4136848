//! The saved form of a program. `docs/bic.md` has the layout.

use xxhash_rust::xxh3::xxh3_64;

use crate::program::Program;

/// No text file starts with the first byte.
const MAGIC: &[u8] = b"\x89BIC";
const VERSION: u16 = 1;

/// Why bytes are not a saved program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// They do not start as one does.
    #[error("this is not a compiled BIC buffer")]
    NotBic,
    /// They have this version of the format.
    #[error(
        "the BIC buffer has format version {0}, but only version {VERSION} can be read; compile it again from its source"
    )]
    Version(u16),
    /// They are cut short, or do not match their checksum.
    #[error("the BIC buffer is cut short or corrupt")]
    Damaged,
    /// A command is unknown or incomplete.
    #[error("the BIC buffer has an invalid command at byte {location} of its code")]
    BadCommand {
        /// Where it starts.
        location: usize,
    },
    /// A label is not at the start of a command.
    #[error(
        "the command at byte {location} of the BIC buffer's code refers to byte {target}, where no command starts"
    )]
    BadLabel {
        /// Where the command that holds the label starts.
        location: usize,
        /// The label's value.
        target: usize,
    },
    /// There is not one line number for each command.
    #[error("the BIC buffer's line numbers do not match its code")]
    BadLines,
}

/// Whether `bytes` are meant as a saved program, however short they were cut.
pub fn is_buffer(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).all(|(found, wanted)| found == wanted)
}

pub fn write(program: &Program) -> Vec<u8> {
    let mut bytes = [MAGIC, &VERSION.to_le_bytes()].concat();
    let name = program.name();
    push_counted(&mut bytes, &name.as_bytes()[..name.floor_char_boundary(u16::MAX.into())]);
    push_counted(&mut bytes, program.code());
    let mut previous = 0;
    for &line in program.lines() {
        let step = line - previous;
        bytes.extend(std::iter::repeat_n(u8::MAX, (step / 255) as usize));
        bytes.push((step % 255) as u8);
        previous = line;
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Appends at most 65,535 bytes, after their count.
pub fn push_counted(bytes: &mut Vec<u8>, contents: &[u8]) {
    bytes.extend((contents.len() as u16).to_le_bytes());
    bytes.extend(contents);
}

pub fn read(bytes: &[u8]) -> Result<Program, FormatError> {
    if !is_buffer(bytes) {
        return Err(FormatError::NotBic);
    }
    let (contents, checksum) = bytes.split_last_chunk().ok_or(FormatError::Damaged)?;
    let mut reader = Reader::new(contents);
    let version =
        reader.take(MAGIC.len()).and_then(|_| reader.u16()).ok_or(FormatError::Damaged)?;
    if version != VERSION {
        return Err(FormatError::Version(version));
    }
    if xxh3_64(contents) != u64::from_le_bytes(*checksum) {
        return Err(FormatError::Damaged);
    }
    let name = String::from_utf8_lossy(reader.counted().ok_or(FormatError::Damaged)?);
    let code = reader.counted().ok_or(FormatError::Damaged)?;
    Program::new(&name, code.to_vec(), read_lines(reader.0).ok_or(FormatError::BadLines)?)
}

fn read_lines(steps: &[u8]) -> Option<Vec<u32>> {
    let mut lines = Vec::new();
    let mut line: u32 = 0;
    for &step in steps {
        line = line.checked_add(step.into()).filter(|&line| line > 0 && line < i32::MAX as u32)?;
        if step != u8::MAX {
            lines.push(line);
        }
    }
    Some(lines)
}

/// Takes little-endian numbers from the front of a slice.
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader(bytes)
    }

    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn byte(&mut self) -> Option<u8> {
        Some(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.take(2)?.try_into().ok().map(u16::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.take(8)?.try_into().ok().map(u64::from_le_bytes)
    }

    /// The inverse of [`push_counted`].
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.u16()?;
        self.take(count.into())
    }
}
