//! Reads GCC's command line.

use std::collections::VecDeque;
use std::env;
use std::path::PathBuf;

use spu_fragments::{Dialect, FileKind, Language, OptLevel, Settings, Stage, names_object};
use spu_harness::terminal::BadUsage;

use super::dependencies::{Dependencies, quote};
use super::{harmless, linker};

pub type Result<T = ()> = std::result::Result<T, BadUsage>;

/// The release of GCC whose defaults are followed.
const GCC_VERSION: &str = "9.2.0";

/// The flags that take a value, joined to them or as the next word. None comes after one that it
/// starts with.
const WITH_VALUES: &[&str] = &[
    "-o",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-x",
    "-e",
    "-u",
    "-T",
    "-z",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "--param",
];

pub fn version() -> String {
    format!("spu cc {}, with the flags of spu-elf-gcc {GCC_VERSION}\n", env!("CARGO_PKG_VERSION"))
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Program,
    /// `-r`
    Relocatable,
    /// Each source by itself.
    Each(Stage),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Shown,
    Dropped,
    Fatal,
}

pub enum Input {
    /// Without a language, its name gives that, or the reason that it has none.
    Source(PathBuf, Option<Language>),
    Binary(PathBuf, FileKind),
    /// `-l`
    Library(String, FileKind),
}

/// What the command line asks for.
#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub settings: Settings,
    pub include_dirs: Vec<PathBuf>,
    pub system_dirs: Vec<PathBuf>,
    pub library_dirs: Vec<PathBuf>,
    pub dependencies: Dependencies,
    pub warnings: Warnings,
    /// `-Map`
    pub map: Option<PathBuf>,
    /// The first and last address that the program may take.
    pub local_store: Option<(u32, u32)>,
    /// What to print in place of building, as for `--version`.
    pub answer: Option<String>,
    pub is_verbose: bool,
    /// Whether a `.c` file is C++, as it is for g++.
    pub is_cxx: bool,
    /// `-P`
    pub drops_line_markers: bool,
    /// `-fsyntax-only`
    pub only_checks: bool,
    /// Whether `--whole-archive` is in force.
    pub takes_whole_archives: bool,
    /// A linker option whose value is the linker's next word.
    pub open_linker_option: Option<String>,
    /// What the last `-x` said.
    language: Option<Language>,
    wants_macros: bool,
    assembler_words: VecDeque<String>,
}

pub fn unsupported(flag: &str, reason: &str) -> BadUsage {
    BadUsage(format!("{flag} is not supported: {reason}"))
}

pub fn needs_value(flag: &str) -> BadUsage {
    BadUsage(format!("{flag} needs a value after it"))
}

/// The words after `-Wl,` or its like.
fn passed_on<'a>(word: &'a str, prefix: &str) -> Option<impl Iterator<Item = &'a str>> {
    Some(word.strip_prefix(prefix)?.split(',').filter(|word| !word.is_empty()))
}

impl Request {
    pub fn parse(arguments: Vec<String>) -> Result<Request> {
        let mut request = Request::default();
        request.settings.compiler.dialect = Dialect::gcc();
        request.settings.compiler.level = OptLevel::O0;
        request.settings.linker.keeps_globals = true;
        let mut words = VecDeque::from(arguments);
        while let Some(word) = words.pop_front() {
            request.word(&word, &mut words)?;
        }
        request.finish()?;
        Ok(request)
    }

    fn finish(&mut self) -> Result {
        if let Some(option) = &self.open_linker_option {
            return Err(needs_value(option));
        }
        while let Some(word) = self.assembler_words.pop_front() {
            self.assembler_option(&word)?;
        }
        if self.wants_macros && self.goal == Goal::Each(Stage::Preprocessed) {
            self.goal = Goal::Each(Stage::Macros);
        }
        let names_ours =
            |it: &Input| matches!(it, Input::Library(name, _) if linker::is_ours(name));
        self.settings.linker.lacks_library &= !self.inputs.iter().any(names_ours);
        let from_environment = |name| env::var_os(name).filter(|paths| !paths.is_empty());
        self.include_dirs.extend(from_environment("CPATH").iter().flat_map(env::split_paths));
        for name in ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"] {
            self.system_dirs.extend(from_environment(name).iter().flat_map(env::split_paths));
        }
        Ok(())
    }

    fn word(&mut self, word: &str, rest: &mut VecDeque<String>) -> Result {
        if word == "-" || !word.starts_with('-') {
            self.add_file(word);
        } else if let Some(mut words) = passed_on(word, "-Wl,") {
            words.try_for_each(|word| self.linker_word(word))?;
        } else if let Some(words) = passed_on(word, "-Wa,") {
            self.assembler_words.extend(words.map(str::to_owned));
        } else if let Some(words) = passed_on(word, "-Wp,") {
            let mut words: Vec<&str> = words.collect();
            // The preprocessor's own -MD takes the file.
            if matches!(words[..], ["-MD" | "-MMD", _, ..]) {
                words.insert(1, "-MF");
            }
            words.into_iter().rev().for_each(|word| rest.push_front(word.to_owned()));
        } else if self.switch(word)? || self.dialect_flag(word)? || harmless::is_for_compiler(word)
        {
        } else if let Some(refusal) = harmless::refusal(word) {
            return Err(refusal);
        } else if let Some(flag) = WITH_VALUES.iter().find(|flag| word.starts_with(**flag)) {
            let value = match &word[flag.len()..] {
                "" => rest.pop_front().ok_or_else(|| needs_value(flag))?,
                joined => joined.to_owned(),
            };
            self.flag_with_value(flag, value, rest)?;
        } else {
            return Err(harmless::unknown(word));
        }
        Ok(())
    }

    pub fn binary_kind(&self) -> FileKind {
        if self.takes_whole_archives { FileKind::WholeBinary } else { FileKind::Binary }
    }

    /// As with GCC, a file whose name means nothing is for the linker.
    pub fn add_file(&mut self, name: &str) {
        const OTHER_SOURCES: [&str; 4] = ["h", "hpp", "hh", "hxx"];
        let path = PathBuf::from(name);
        let is_source = name == "-"
            || Language::of_name(&path).is_some()
            || path.extension().is_some_and(|own| OTHER_SOURCES.iter().any(|it| own == *it));
        // A Makefile may leave `-x` in the flags that it links with.
        self.inputs.push(if is_source || self.language.is_some() && !names_object(&path) {
            Input::Source(path, self.language)
        } else {
            Input::Binary(path, self.binary_kind())
        });
    }

    /// The earliest stage that a flag names is the one to stop at.
    fn stop_at(&mut self, stage: Stage) {
        match self.goal {
            Goal::Each(earlier) if earlier < stage => {}
            _ => self.goal = Goal::Each(stage),
        }
    }

    /// Takes a flag that stands alone, and says whether it is one.
    fn switch(&mut self, flag: &str) -> Result<bool> {
        let Settings { compiler, linker, .. } = &mut self.settings;
        match flag {
            "-c" => self.stop_at(Stage::Object),
            "-S" => self.stop_at(Stage::Assembly),
            "-E" => self.stop_at(Stage::Preprocessed),
            "-fsyntax-only" => {
                self.only_checks = true;
                self.stop_at(Stage::Object);
            }
            "-M" | "-MM" => {
                self.dependencies.are_the_output = true;
                self.stop_at(Stage::Preprocessed);
            }
            "-MD" | "-MMD" => self.dependencies.are_written_too = true,
            "-MP" => self.dependencies.has_phony_rules = true,
            "-dM" => self.wants_macros = true,
            "-P" => self.drops_line_markers = true,
            "-O0" => compiler.level = OptLevel::O0,
            "-O" | "-O1" | "-Og" => compiler.level = OptLevel::O1,
            "-Os" | "-Oz" => compiler.level = OptLevel::Os,
            _ if flag
                .strip_prefix("-O")
                .is_some_and(|it| it == "fast" || it.parse::<u8>().is_ok()) =>
            {
                compiler.level = OptLevel::O2;
            }
            "-w" => self.warnings = Warnings::Dropped,
            "-Werror" | "-Wno-error" if self.warnings == Warnings::Dropped => {}
            "-Werror" => self.warnings = Warnings::Fatal,
            "-Wno-error" => self.warnings = Warnings::Shown,
            "-nostdinc" => compiler.headers.hides_library = true,
            "-mstdmain" | "-mno-stdmain" => linker.takes_command_line = flag == "-mstdmain",
            "-nostartfiles" => linker.lacks_start_up = true,
            "-nodefaultlibs" | "-nolibc" => linker.lacks_library = true,
            "-nostdlib" => (linker.lacks_start_up, linker.lacks_library) = (true, true),
            "-r" | "-s" | "-N" | "-n" => self.linker_word(flag)?,
            "-v" => self.is_verbose = true,
            "--version" => self.answer = Some(version()),
            "-dumpversion" | "-dumpfullversion" => self.answer = Some(format!("{GCC_VERSION}\n")),
            "-dumpmachine" => self.answer = Some("spu-elf\n".into()),
            // As GCC does for a file that it cannot find, these give the name back.
            "-print-libgcc-file-name" => self.answer = Some("-lgcc\n".into()),
            _ => match flag.trim_start_matches('-').split_once('=') {
                Some(("print-file-name" | "print-prog-name", name)) => {
                    self.answer = Some(format!("{name}\n"));
                }
                Some(("entry", name)) => linker.entry = Some(name.to_owned()),
                _ => return Ok(false),
            },
        }
        Ok(true)
    }

    fn flag_with_value(
        &mut self,
        flag: &str,
        value: String,
        rest: &mut VecDeque<String>,
    ) -> Result {
        let headers = &mut self.settings.compiler.headers;
        match flag {
            "-o" => self.output = Some(value.into()),
            "-I" if value == "-" => return Err(unsupported("-I-", "use -iquote")),
            "-I" => self.include_dirs.push(value.into()),
            "-isystem" => self.system_dirs.push(value.into()),
            "-iquote" => headers.quote_dirs.push(value.into()),
            "-idirafter" => headers.last_dirs.push(value.into()),
            "-include" => headers.first.push(value),
            "-D" => {
                let (name, value) = value.split_once('=').unwrap_or((&value, "1"));
                self.define(name, value);
            }
            "-U" => self.undefine(&value),
            "-MF" => self.dependencies.file = Some(value.into()),
            "-MT" => self.dependencies.targets.push(value),
            "-MQ" => self.dependencies.targets.push(quote(&value)),
            "-x" => {
                self.language = match &*value {
                    "none" => None,
                    "c" | "c-header" | "cpp-output" => Some(Language::C),
                    "c++" | "c++-header" | "c++-cpp-output" => Some(Language::Cxx),
                    "assembler" => Some(Language::Assembly),
                    "assembler-with-cpp" => Some(Language::PreprocessedAssembly),
                    _ => {
                        return Err(unsupported(
                            &format!("-x {value}"),
                            "only C, C++ and assembly are",
                        ));
                    }
                }
            }
            "-Xlinker" => self.linker_word(&value)?,
            "-Xassembler" => self.assembler_words.push_back(value),
            "-Xpreprocessor" => rest.push_front(value),
            "--param" => {}
            _ => self.linker_word(&format!("{flag}{value}"))?,
        }
        Ok(())
    }

    pub fn define(&mut self, name: &str, value: &str) {
        self.undefine(name.split('(').next().unwrap_or(name));
        self.settings.compiler.defines.push((name.to_owned(), value.to_owned()));
    }

    pub fn undefine(&mut self, name: &str) {
        let compiler = &mut self.settings.compiler;
        compiler.defines.retain(|(earlier, _)| earlier.split('(').next() != Some(name));
        compiler.undefines.push(name.to_owned());
    }

    fn assembler_option(&mut self, word: &str) -> Result {
        let (option, joined) = match word.strip_prefix("-I") {
            Some(directory) => ("-I", directory),
            None => word.split_once('=').unwrap_or((word, "")),
        };
        let mut value = || match joined {
            "" => self.assembler_words.pop_front().ok_or_else(|| needs_value(option)),
            joined => Ok(joined.to_owned()),
        };
        match option {
            "-I" => self.include_dirs.push(value()?.into()),
            "--defsym" | "-defsym" => {
                let value = value()?;
                let (name, value) = value.split_once('=').ok_or_else(|| needs_value(&value))?;
                self.settings.assembler_symbols.push((name.to_owned(), value.to_owned()));
            }
            "--fatal-warnings" => self.warnings = Warnings::Fatal,
            _ if harmless::is_for_assembler(option) => {}
            _ => return Err(BadUsage(format!("the assembler's option {word} is not supported"))),
        }
        Ok(())
    }
}
