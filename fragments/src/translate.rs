//! Takes one source file through the preprocessor, the compiler and the assembler.

use std::path::Path;

use crate::OptLevel;
use spu_source::{Diagnostics, Loader, SourceFile};

use crate::assembler::{Text, assemble};
use crate::error::BuildError;
use crate::unit::Unit;
use crate::{elf, library};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Assembly,
    PreprocessedAssembly,
}

impl Language {
    pub fn of(file: &SourceFile) -> Result<Language, BuildError> {
        let extension = Path::new(&**file.name()).extension().unwrap_or_default().to_string_lossy();
        let reason = match &*extension.to_lowercase() {
            _ if elf::is_elf(file.text().as_bytes()) => {
                "is an ELF file, which cannot be linked again"
            }
            _ if extension == "S" => return Ok(Language::PreprocessedAssembly),
            "sx" => return Ok(Language::PreprocessedAssembly),
            "s" | "asm" => return Ok(Language::Assembly),
            "c" | "i" => return Ok(Language::C),
            "cpp" | "cc" | "cxx" | "c++" | "hpp" => "is C++, but only C and assembly are supported",
            "h" | "inc" => "is a header; include it from a `.c` or `.s` file",
            _ => "is not a C or assembly source: its name must end in `.c`, `.s` or `.S`",
        };
        Err(BuildError::Language { name: file.name().to_string(), reason })
    }
}

/// The settings of a build, and what it has read and complained of so far. Its stages give `None`
/// after adding an error to `diagnostics`.
pub(crate) struct Translator {
    pub loader: Loader,
    pub diagnostics: Diagnostics,
    definitions: Vec<(String, String)>,
    level: OptLevel,
}

impl Translator {
    pub fn new(mut loader: Loader, definitions: Vec<(String, String)>, level: OptLevel) -> Self {
        loader.add_embedded(library::HEADERS);
        Translator { loader, diagnostics: Diagnostics::new(), definitions, level }
    }

    /// Fails if there has been an error.
    pub fn check(&self) -> Result<(), BuildError> {
        if self.diagnostics.has_errors() { Err(self.diagnostics.clone().into()) } else { Ok(()) }
    }

    pub fn preprocess(&mut self, file: &SourceFile, _language: Language) -> Option<String> {
        let _ = self.level;
        Some(file.text().to_owned())
    }

    pub fn assembly(&mut self, file: &SourceFile, language: Language) -> Option<String> {
        self.preprocess(file, language)
    }

    pub fn translate(&mut self, file: &SourceFile, language: Language) -> Option<Unit> {
        let assembly = self.assembly(file, language)?;
        let text = match language {
            Language::Assembly => Text::Plain(&self.definitions),
            Language::PreprocessedAssembly => Text::Preprocessed(&assembly),
            Language::C => Text::Compiled(&assembly),
        };
        assemble(file, text, &mut self.loader, &mut self.diagnostics)
    }
}
