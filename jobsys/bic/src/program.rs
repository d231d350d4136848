//! A checked program.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use spu_source::{Diagnostics, SourceFile};

use crate::command::{Command, MAX_REGISTERS, Opcode, Operand};
use crate::error::{RunError, RunErrorKind};
use crate::format::{self, FormatError, Reader};
use crate::{compiler, disassembler};

/// Jumps hold a location in two bytes, and the end of the code is a location too.
pub(crate) const MAX_CODE_SIZE: usize = u16::MAX as usize;

/// A compiled BIC program. Clones share it.
#[derive(Clone)]
pub struct Program {
    contents: Arc<Contents>,
    source: Option<SourceFile>,
}

/// A saved buffer is the same program, though it has lost its source text.
impl PartialEq for Program {
    fn eq(&self, other: &Program) -> bool {
        self.contents == other.contents
    }
}

impl Eq for Program {}

#[derive(PartialEq, Eq)]
struct Contents {
    name: Arc<str>,
    code: Vec<u8>,
    commands: Vec<Command>,
    /// The source line of each command.
    lines: Vec<u32>,
    /// For each location up to the end of the code, the index of the command that starts there.
    indices: Vec<Option<u16>>,
}

/// Why [`Program::open`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file cannot be read.
    #[error("cannot read {path}")]
    Io {
        /// The file.
        path: String,
        /// The reason.
        source: io::Error,
    },
    /// The file is a damaged buffer.
    #[error("cannot load {path}")]
    Format {
        /// The file.
        path: String,
        /// The damage.
        source: FormatError,
    },
    /// The file is source text with errors.
    #[error(transparent)]
    Source(#[from] Diagnostics),
}

impl Program {
    /// Compiles source text. `name` stands for it in messages and traces.
    pub fn compile(name: &str, text: &str) -> Result<Program, Diagnostics> {
        compiler::compile(&SourceFile::new(name, text))
    }

    /// Reads a file, which holds either source text or a [saved](Self::to_bytes) buffer.
    pub fn open(path: impl AsRef<Path>) -> Result<Program, OpenError> {
        let path = path.as_ref();
        let name = || path.display().to_string();
        let bytes = spu_source::read_bytes(path)
            .map_err(|source| OpenError::Io { path: name(), source })?;
        if format::is_buffer(&bytes) {
            Self::from_bytes(&bytes).map_err(|source| OpenError::Format { path: name(), source })
        } else {
            Ok(compiler::compile(&SourceFile::from_bytes(path, &bytes))?)
        }
    }

    /// Loads a [saved](Self::to_bytes) buffer, and checks every command in it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Program, FormatError> {
        format::read(bytes)
    }

    /// The program as one buffer, with its name and line numbers.
    pub fn to_bytes(&self) -> Vec<u8> {
        format::write(self)
    }

    /// Source text that compiles to the same code, with each command's location and line.
    pub fn disassemble(&self) -> String {
        disassembler::Listing(self).to_string()
    }

    /// The name of its source file.
    pub fn name(&self) -> &str {
        &self.contents.name
    }

    /// The ports that it has a command to read, in rising order.
    pub fn input_ports(&self) -> Vec<u8> {
        self.ports_of(Opcode::PortIn)
    }

    /// The ports that it has a command to write, in rising order.
    pub fn output_ports(&self) -> Vec<u8> {
        self.ports_of(Opcode::PortOut)
    }

    fn ports_of(&self, opcode: Opcode) -> Vec<u8> {
        let commands = self.commands().iter().filter(|command| command.opcode == opcode);
        Vec::from_iter(commands.map(|command| command.registers[0]).collect::<BTreeSet<_>>())
    }

    /// Checks `code`, which is at most [`MAX_CODE_SIZE`] bytes.
    pub(crate) fn new(name: &str, code: Vec<u8>, lines: Vec<u32>) -> Result<Program, FormatError> {
        let mut commands = Vec::new();
        let mut indices = vec![None; code.len() + 1];
        let mut reader = Reader::new(&code);
        loop {
            let location = code.len() - reader.remaining();
            indices[location] = Some(commands.len() as u16);
            if reader.remaining() == 0 {
                break;
            }
            let command = decode(&mut reader, location as u16);
            commands.push(command.ok_or(FormatError::BadCommand { location })?);
        }
        for command in &mut commands {
            if let Some(target) = command.target() {
                let index = indices.get(target).copied().flatten();
                let location = command.location.into();
                command.literal = index.ok_or(FormatError::BadLabel { location, target })?.into();
            }
        }
        if lines.len() != commands.len() {
            return Err(FormatError::BadLines);
        }
        let contents = Arc::new(Contents { name: name.into(), code, commands, lines, indices });
        Ok(Program { contents, source: None })
    }

    /// Keeps the text that it was compiled from, which profiles show.
    pub(crate) fn with_source(self, source: &SourceFile) -> Program {
        Program { source: Some(source.clone()), ..self }
    }

    /// The text of a line, counted from 1. A program that was loaded from a buffer has none.
    pub fn source_line(&self, line: u32) -> Option<&str> {
        let source = self.source()?;
        Some(&source.text()[source.line_range(line)?])
    }

    pub(crate) fn source(&self) -> Option<&SourceFile> {
        self.source.as_ref()
    }

    pub(crate) fn code(&self) -> &[u8] {
        &self.contents.code
    }

    pub(crate) fn commands(&self) -> &[Command] {
        &self.contents.commands
    }

    pub(crate) fn lines(&self) -> &[u32] {
        &self.contents.lines
    }

    /// The index of the command at `location`. At the end of the code it is one past the last.
    pub(crate) fn index_at(&self, location: i64) -> Option<usize> {
        let index = self.contents.indices.get(usize::try_from(location).ok()?)?;
        index.map(usize::from)
    }

    /// The inverse of [`index_at`](Self::index_at).
    pub(crate) fn location_of(&self, index: usize) -> usize {
        self.commands().get(index).map_or(self.code().len(), |command| command.location.into())
    }

    /// The text operand of the command `index`, which is the last thing in that command.
    pub(crate) fn text(&self, index: usize) -> &[u8] {
        let end = self.location_of(index + 1);
        &self.code()[end - self.commands()[index].literal as usize..end]
    }

    pub(crate) fn error(&self, index: usize, kind: RunErrorKind) -> RunError {
        let opcode = self.commands()[index].opcode;
        RunError { file: self.contents.name.clone(), line: self.lines()[index], kind, opcode }
    }
}

/// Leaves a label operand as a location.
fn decode(reader: &mut Reader, location: u16) -> Option<Command> {
    let opcode = *Opcode::ALL.get(usize::from(reader.byte()?))?;
    let mut command = Command { opcode, registers: [0; MAX_REGISTERS], location, literal: 0 };
    for (position, operand) in opcode.operands().iter().enumerate() {
        match operand {
            Operand::Register | Operand::Port => command.registers[position] = reader.byte()?,
            Operand::Count => command.literal |= u64::from(reader.u16()?) << (16 * position),
            Operand::Integer => command.literal = reader.u64()?,
            Operand::Float => {
                command.literal = reader.u64().filter(|&bits| f64::from_bits(bits).is_finite())?
            }
            Operand::Label => command.literal = reader.u16()?.into(),
            Operand::Text => command.literal = reader.counted()?.len() as u64,
        }
    }
    Some(command)
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.commands().len();
        f.debug_struct("Program").field("name", &self.name()).field("commands", &commands).finish()
    }
}
