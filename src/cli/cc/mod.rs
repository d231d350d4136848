//! `spu cc`: the compiler, assembler and linker behind GCC's command line.
//!
//! A flag that would change what a program computes is honoured or refused. `harmless` lists those that
//! only bear on its speed, its size or the messages, and a flag that is not known at all is refused.

mod dependencies;
mod dialect;
mod flags;
mod harmless;
mod linker;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use spu_fragments::{Build, BuildExt, Diagnostics, FileKind, Language, Program, Stage};
use spu_harness::terminal::{BadUsage, end_with, forgive_closed_pipe, print_bytes, say};
use spu_source::{SourceFile, read_bytes, write_file};

use self::flags::{Goal, Input, Request, Warnings};
use super::build::warn;

/// Compile, assemble and link with GCC's flags, for the Makefile of an existing project.
#[derive(clap::Args)]
#[command(
    override_usage = "spu cc [FLAG]... FILE...",
    after_help = "The main flags:
  -c -S -E -M -MM -r      stop after an object, assembly, preprocessing, dependencies or a partial link
  -o FILE                 where to write the result
  -O0 -O1 -O2 -O3 -Os     how to optimise [default: -O0]
  -I -D -U -include -x    directories, macros, a first header and the language
  -MD -MMD -MP -MF -MT    write a dependency file too
  -L -l -Wl,OPTION        libraries, and options of the linker
  -w -Werror              drop warnings, or fail on them

A flag that would change the result is honoured or refused. Under the name spu-gcc, `spu` is this command.

Examples:
  spu cc -O2 -MMD -MP -c main.c
  spu cc main.o -L. -lgame -o game.elf
  make CC=\"spu cc\" AR=\"spu ar\""
)]
pub struct Args {
    /// GCC's flags, and sources, objects and archives
    #[arg(value_name = "ARGUMENT", allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub const CXX_HELP: &str =
    "It takes the flags of `spu cc`, and -std=c++98 to -std=c++20 [default: gnu++17].
There are no exceptions and no RTTI. Under the name spu-g++, `spu` is this command.

Examples:
  spu c++ -O2 -MMD -MP -c main.cpp
  make CXX=\"spu c++\" AR=\"spu ar\"";

/// How deeply `@FILE` arguments may nest, and how many there may be.
const MOST_RESPONSE_FILES: usize = 200;

/// Replaces each `@FILE` by the words in that file.
pub fn expand_response_files(mut arguments: Vec<String>) -> Result<Vec<String>> {
    for _ in 0..MOST_RESPONSE_FILES {
        let is_file =
            |word: &String| word.strip_prefix('@').is_some_and(|it| Path::new(it).exists());
        let Some(index) = arguments.iter().position(is_file) else { return Ok(arguments) };
        let name = &arguments[index][1..];
        let bytes = read_bytes(Path::new(name)).with_context(|| format!("cannot read {name}"))?;
        let words = shlex::split(SourceFile::from_bytes(Path::new(name), &bytes).text());
        let words = words.with_context(|| format!("{name} has a quote that is not closed"))?;
        arguments.splice(index..=index, words);
    }
    bail!("there are over {MOST_RESPONSE_FILES} `@FILE` arguments; does one name itself?")
}

/// `is_cxx` is for `spu c++`.
pub fn run(args: Args, is_cxx: bool) -> Result<ExitCode> {
    super::help_if_asked(if is_cxx { "c++" } else { "cc" }, &args.arguments)?;
    let mut request = Request::parse(expand_response_files(args.arguments)?)?;
    request.is_cxx = is_cxx;
    if let Some(answer) = &request.answer {
        return end_with(answer);
    }
    if request.inputs.is_empty() {
        if request.is_verbose {
            say(flags::version());
            return Ok(ExitCode::SUCCESS);
        }
        bail!(BadUsage("there are no input files".into()));
    }
    match request.goal {
        Goal::Each(stage) => request.translate_each(stage)?,
        Goal::Program | Goal::Relocatable => request.link()?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes a file, or standard output for `-`.
fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if path == Path::new("-") {
        return forgive_closed_pipe(print_bytes(bytes));
    }
    Ok(write_file(path, bytes)?)
}

/// A file in the working folder that is named after `source`.
fn named_after(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}

impl Request {
    /// The inputs that are not only for the linker.
    fn sources(&self) -> impl Iterator<Item = (&Path, Option<Language>)> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, language) => Some((&**path, *language)),
            Input::Binary(..) | Input::Library(..) => None,
        })
    }

    fn empty_build(&self) -> Build {
        let directories = self.include_dirs.iter().chain(&self.system_dirs);
        directories.fold(Build::new().settings(self.settings.clone()), Build::include_dir)
    }

    fn add_source(&self, build: Build, path: &Path, language: Option<Language>) -> Result<Build> {
        let is_only_preprocessed =
            matches!(self.goal, Goal::Each(Stage::Preprocessed | Stage::Macros));
        let is_header = path.extension().is_some_and(|extension| extension == "h");
        let is_stdin = path == Path::new("-");
        let own = if self.is_cxx { Language::Cxx } else { Language::C };
        let is_c = Language::of_name(path) == Some(Language::C);
        let language =
            language.or((is_c || is_only_preprocessed && (is_header || is_stdin)).then_some(own));
        Ok(match language {
            None if is_stdin => bail!(BadUsage("standard input needs -x or -E".into())),
            None => build.file(path),
            Some(language) if is_stdin => {
                let mut text = String::new();
                io::stdin().read_to_string(&mut text).context("cannot read standard input")?;
                let name = match language {
                    Language::Assembly => "<stdin>.s",
                    Language::PreprocessedAssembly => "<stdin>.S",
                    Language::Cxx => "<stdin>.cpp",
                    _ => "<stdin>.c",
                };
                build.source(name, text).include_dir(".")
            }
            Some(language) => build.file_as(path, FileKind::Source(language)),
        })
    }

    fn heed(&self, warnings: &Diagnostics) -> Result<()> {
        if self.warnings != Warnings::Dropped {
            warn(warnings);
        }
        if self.warnings == Warnings::Fatal && !warnings.is_empty() {
            bail!("-Werror makes these warnings errors");
        }
        Ok(())
    }

    /// `-c`, `-S`, `-E`, `-M` and `-fsyntax-only`.
    fn translate_each(&self, stage: Stage) -> Result<()> {
        let is_text = matches!(stage, Stage::Preprocessed | Stage::Macros);
        if self.output.is_some() && !is_text && self.sources().count() > 1 {
            bail!(BadUsage("-o names one file, but -c and -S make one for each source".into()));
        }
        for input in &self.inputs {
            if let Input::Binary(path, _) = input {
                path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
                say(format_args!(
                    "warning: {} is not used, since nothing is linked",
                    path.display()
                ));
            }
        }
        let mut text = Vec::new();
        for (path, language) in self.sources() {
            let built = self.add_source(self.empty_build(), path, language)?.up_to(stage)?;
            self.heed(&built.warnings)?;
            let extension = if stage == Stage::Assembly { "s" } else { "o" };
            let output = self.output.clone().filter(|_| !is_text);
            let output = output.unwrap_or_else(|| named_after(path, extension));
            if self.dependencies.are_the_output {
                text.extend(self.dependencies.rule(&output, path, &built.files_read).bytes());
                continue;
            }
            if is_text && self.drops_line_markers {
                let lines = built.bytes.split_inclusive(|&byte| byte == b'\n');
                text.extend(lines.filter(|line| !line.starts_with(b"# ")).flatten());
            } else if is_text {
                text.extend(built.bytes);
            } else if !self.only_checks {
                write_output(&output, &built.bytes)?;
            }
            self.write_dependencies(&output, path, &built.files_read)?;
        }
        if is_text {
            let file = self.dependencies.file.as_ref().filter(|_| self.dependencies.are_the_output);
            write_output(file.or(self.output.as_ref()).map_or(Path::new("-"), |it| it), &text)?;
        }
        Ok(())
    }

    /// `-MD` and `-MMD`.
    fn write_dependencies(&self, target: &Path, source: &Path, read: &[PathBuf]) -> Result<()> {
        if !self.dependencies.are_written_too {
            return Ok(());
        }
        let file = self.dependencies.file.clone().unwrap_or_else(|| target.with_extension("d"));
        write_output(&file, self.dependencies.rule(target, source, read).as_bytes())
    }

    fn link(&self) -> Result<()> {
        let (mut build, mut settings) = (self.empty_build(), self.settings.clone());
        for input in &self.inputs {
            build = match input {
                Input::Source(path, language) => self.add_source(build, path, *language)?,
                Input::Binary(path, kind) => build.file_as(path, *kind),
                Input::Library(name, kind) => match self.find_library(name)? {
                    Some(path) => build.file_as(path, *kind),
                    None if name.starts_with("gcc") => {
                        settings.linker.joins_runtime = true;
                        build
                    }
                    None => {
                        settings.linker.joins_library = true;
                        build
                    }
                },
            };
        }
        let build = build.settings(settings);
        let output = self.output.as_deref().unwrap_or(Path::new("a.out"));
        let files_read = if self.goal == Goal::Relocatable {
            let built = build.up_to(Stage::Object)?;
            self.heed(&built.warnings)?;
            write_output(output, &built.bytes)?;
            built.files_read
        } else {
            let program = build.program()?;
            self.heed(program.warnings())?;
            self.check_bounds(&program)?;
            write_output(output, &program.to_elf())?;
            if let Some(path) = &self.map {
                write_output(path, linker::map(program.image()).as_bytes())?;
            }
            program.files_read().to_vec()
        };
        match self.sources().next() {
            Some((source, _)) => self.write_dependencies(output, source, &files_read),
            None => Ok(()),
        }
    }

    /// `--local-store`
    fn check_bounds(&self, program: &Program) -> Result<()> {
        let Some((low, high)) = self.local_store else { return Ok(()) };
        let (start, end) = (self.settings.linker.base, program.image().end());
        if start < low || end - 1 > high {
            bail!(
                "the program takes {start:#x} to {end:#x}, outside --local-store={low:#x}:{high:#x}"
            );
        }
        Ok(())
    }
}
