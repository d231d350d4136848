//! Takes one source file through the preprocessor, the compiler and the assembler.

use std::path::Path;

use rustc_hash::FxHashMap;
use spu_cc::{OptLevel, Options, Output};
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
    options: Options,
}

impl Translator {
    pub fn new(mut loader: Loader, definitions: Vec<(String, String)>, level: OptLevel) -> Self {
        loader.add_embedded(library::HEADERS);
        let mut options = Options::default();
        (options.defines, options.level) = (definitions, level);
        Translator { loader, diagnostics: Diagnostics::new(), options }
    }

    /// Keeps float arithmetic where the source has it, for a program that uses the FPSCR.
    pub fn with_ordered_floats(mut self) -> Self {
        self.options.fpscr_is_used = true;
        self
    }

    pub fn level(&self) -> OptLevel {
        self.options.level
    }

    /// Fails if there has been an error.
    pub fn check(&self) -> Result<(), BuildError> {
        if self.diagnostics.has_errors() { Err(self.diagnostics.clone().into()) } else { Ok(()) }
    }

    pub fn preprocess(&mut self, file: &SourceFile, language: Language) -> Option<String> {
        let preprocess = match language {
            Language::C => spu_cc::preprocess,
            Language::PreprocessedAssembly => spu_cc::preprocess_assembly,
            Language::Assembly => return Some(file.text().to_owned()),
        };
        let text = preprocess(file, &mut self.loader, &self.options);
        text.map_err(|errors| self.diagnostics.append(errors)).ok()
    }

    pub fn assembly(&mut self, file: &SourceFile, language: Language) -> Option<String> {
        match language {
            Language::C => self.compile(file).map(|output| output.assembly),
            _ => self.preprocess(file, language),
        }
    }

    fn compile(&mut self, file: &SourceFile) -> Option<Output> {
        let output = spu_cc::compile(file, &mut self.loader, &self.options);
        let output = output.map_err(|errors| self.diagnostics.append(errors)).ok()?;
        self.diagnostics.append(output.warnings.clone());
        Some(output)
    }

    pub fn translate(&mut self, file: &SourceFile, language: Language) -> Option<Unit> {
        match language {
            Language::Assembly => {
                let text = Text::Plain(&self.options.defines);
                assemble(file, text, &mut self.loader, &mut self.diagnostics)
            }
            Language::PreprocessedAssembly => {
                let text = self.preprocess(file, language)?;
                assemble(file, Text::Preprocessed(&text), &mut self.loader, &mut self.diagnostics)
            }
            Language::C => {
                let Output { assembly, debug, alignments, .. } = self.compile(file)?;
                let text = Text::Compiled(&assembly);
                let mut unit = assemble(file, text, &mut self.loader, &mut self.diagnostics)?;
                let alignments: FxHashMap<String, u32> = alignments.into_iter().collect();
                for symbol in &mut unit.symbols {
                    symbol.assumed_alignment = alignments.get(&symbol.name).copied().unwrap_or(1);
                }
                Some(Unit { declarations: Some(debug), ..unit })
            }
        }
    }
}
