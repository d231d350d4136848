//! Takes one source file to an object, or part of the way.

use std::path::Path;

use spu_asm::{Input, Object, assemble};
use spu_cc::{OptLevel, Output};
use spu_codegen::Generated;
use spu_source::{Diagnostics, Loader, Severity, SourceFile, SourceMap};

use crate::clang::{self, Goal, Place};
use crate::error::BuildError;
use crate::settings::{ClangSettings, Settings};
use crate::{elf, library};

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C, which may have been preprocessed already.
    C,
    /// C++, which an installed Clang compiles.
    Cxx,
    /// The text of LLVM's IR, for 32-bit PowerPC.
    LlvmIr,
    /// Assembly as it stands.
    Assembly,
    /// Assembly that goes through the C preprocessor first.
    PreprocessedAssembly,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of_name(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_string_lossy();
        match &*extension.to_lowercase() {
            _ if extension == "S" => Some(Language::PreprocessedAssembly),
            "cpp" | "cc" | "cxx" | "c++" | "ii" => Some(Language::Cxx),
            "ll" => Some(Language::LlvmIr),
            "sx" => Some(Language::PreprocessedAssembly),
            "s" | "asm" => Some(Language::Assembly),
            "c" | "i" => Some(Language::C),
            _ => None,
        }
    }

    pub(crate) fn of(file: &SourceFile) -> Result<Language, BuildError> {
        let extension = Path::new(&**file.name()).extension().unwrap_or_default().to_string_lossy();
        let reason = match &*extension.to_lowercase() {
            "o" => "is an object file, which has no source text",
            "a" => "is an archive, which has no source text",
            _ if elf::is_elf(file.text().as_bytes()) => {
                "is an ELF file, which cannot be linked again; an object file's name must end in `.o`"
            }
            _ if let Some(language) = Language::of_name(Path::new(&**file.name())) => {
                return Ok(language);
            }
            "rs" => "is Rust, which can only be the update of an `UpdateType`",
            "hpp" | "hh" | "hxx" => "is a header; include it from a `.cpp` file",
            "h" | "inc" => "is a header; include it from a `.c` or `.s` file",
            _ => {
                "is not a C, C++ or assembly source: its name must end in `.c`, `.cpp`, `.s` or `.S`"
            }
        };
        Err(BuildError::Language { name: file.name().to_string(), reason })
    }
}

/// Whether a file is named as an object file is, or an archive of them.
pub fn names_object(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("o") || it.eq_ignore_ascii_case("a"))
}

/// The settings of a build, and what it has read and complained of so far. Its stages give `None`
/// after adding an error to `diagnostics`.
pub(crate) struct Translator {
    pub loader: Loader,
    pub diagnostics: Diagnostics,
    options: spu_cc::Options,
    clang: ClangSettings,
    assembler_symbols: Vec<(String, String)>,
}

impl Translator {
    pub fn new(mut loader: Loader, settings: Settings) -> Self {
        library::headers().for_each(|headers| loader.add_embedded(headers));
        let Settings { compiler: options, clang, assembler_symbols, .. } = settings;
        Translator { loader, diagnostics: Diagnostics::new(), options, clang, assembler_symbols }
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
            Language::Cxx => {
                return self.run_clang(file, language, Goal::Preprocessed).map(|it| it.text);
            }
            Language::C => spu_cc::preprocess,
            Language::PreprocessedAssembly => spu_cc::preprocess_assembly,
            Language::Assembly | Language::LlvmIr => return Some(file.text().to_owned()),
        };
        let text = preprocess(file, &mut self.loader, &self.options);
        text.map_err(|errors| self.diagnostics.append(errors)).ok()
    }

    pub fn macros(&mut self, file: &SourceFile, language: Language) -> Option<String> {
        if language == Language::Cxx {
            return self.run_clang(file, language, Goal::Macros).map(|it| it.text);
        }
        let text = spu_cc::macros(file, &mut self.loader, &self.options);
        text.map_err(|errors| self.diagnostics.append(errors)).ok()
    }

    pub fn assembly(&mut self, file: &SourceFile, language: Language) -> Option<String> {
        match language {
            Language::C => self.compile_if(file, |_| true).map(|output| output.code.assembly()),
            Language::Cxx | Language::LlvmIr => {
                self.compile_with_llvm(file, language).map(|it| it.assembly())
            }
            _ => self.preprocess(file, language),
        }
    }

    fn run_clang(
        &mut self,
        file: &SourceFile,
        language: Language,
        goal: Goal,
    ) -> Option<clang::Output> {
        let job =
            clang::Job { file, language, goal, options: &self.options, settings: &self.clang };
        job.run(&mut self.loader, &mut self.diagnostics)
    }

    fn compile_with_llvm(&mut self, file: &SourceFile, language: Language) -> Option<Generated> {
        if language == Language::LlvmIr {
            return self.compile_ir(file, file.text(), &|path| Some(path.to_owned()));
        }
        let output = self.run_clang(file, language, Goal::Ir)?;
        self.compile_ir(file, &output.text, &|path| output.file_name(path))
    }

    /// Compiles the LLVM IR that was made of `file`. For `file_name`, see [`spu_llvm::Options`].
    pub fn compile_ir(
        &mut self,
        file: &SourceFile,
        ir: &str,
        file_name: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Generated> {
        let dialect = self.options.dialect;
        let ident = format!("\nmodule asm \".ident \\22{}\\22\"", spu_cc::POSITION_INDEPENDENT);
        let ir = if dialect.is_position_independent { &(ir.to_owned() + &ident) } else { ir };
        let options = spu_llvm::Options {
            codegen: self.options.codegen(),
            is_position_independent: dialect.is_position_independent,
            reserved_registers: dialect.fixed_registers,
            file_name,
            ..spu_llvm::Options::default()
        };
        let error = match spu_llvm::compile(ir, &options) {
            Ok(code) => return Some(code),
            Err(error) => error,
        };
        let (name, line) = error.place.unwrap_or((file.name().to_string(), 0));
        let mut map = SourceMap::new();
        let place = Place { name: &name, line, column: None };
        let diagnostic = place.diagnose(Severity::Error, &error.message, &self.loader, &mut map);
        self.diagnostics.push(&map, diagnostic);
        None
    }

    /// The object of what was compiled from `file`.
    pub fn assemble(&mut self, file: &SourceFile, code: Generated) -> Option<Object> {
        code.into_object(file, &mut self.loader)
            .map_err(|errors| self.diagnostics.append(errors))
            .ok()
    }

    fn compile_if(
        &mut self,
        file: &SourceFile,
        is_wanted: impl FnOnce(&dyn Fn() -> String) -> bool + Send,
    ) -> Option<Output> {
        let output = spu_cc::compile_if(file, &mut self.loader, &self.options, is_wanted);
        let output = output.map_err(|errors| self.diagnostics.append(errors)).ok()??;
        self.diagnostics.append(output.warnings.clone());
        Some(output)
    }

    /// The object of a C file. It also gives `None` if that is not wanted: see [`spu_cc::compile_if`].
    pub fn translate_c_if(
        &mut self,
        file: &SourceFile,
        is_wanted: impl FnOnce(&dyn Fn() -> String) -> bool + Send,
    ) -> Option<Object> {
        let code = self.compile_if(file, is_wanted)?.code;
        self.assemble(file, code)
    }

    pub fn translate(&mut self, file: &SourceFile, language: Language) -> Option<Object> {
        match language {
            Language::Assembly => {
                // GCC keeps its macros from the assembler.
                let macros =
                    self.options.defines.iter().filter(|_| !self.options.dialect.follows_gcc);
                let symbols: Vec<_> = macros.chain(&self.assembler_symbols).cloned().collect();
                assemble(file, Input::Plain(&symbols), &mut self.loader, &mut self.diagnostics)
            }
            Language::PreprocessedAssembly => {
                let text = self.preprocess(file, language)?;
                let input = Input::Preprocessed(&text, &self.assembler_symbols);
                assemble(file, input, &mut self.loader, &mut self.diagnostics)
            }
            Language::C if !self.clang.compiles_c => self.translate_c_if(file, |_| true),
            Language::C | Language::Cxx | Language::LlvmIr => {
                let code = self.compile_with_llvm(file, language)?;
                self.assemble(file, code)
            }
        }
    }
}
