//! `spu build`, and the options of every command that takes sources.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use spu_fragments::{Build, Diagnostics, OptLevel, Program, is_elf};

use super::output::write_atomically;

/// Build a fragment, or a stand-alone program, from C and assembly.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu build truck.c -o truck.elf
  spu build --program main.c kernel.s -I include -D COUNT=100 -o main.elf
  spu build -S truck.c")]
pub struct Args {
    #[command(flatten)]
    sources: SourceArgs,
    /// Where to write the result [with -S or -E, the default is standard output]
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["assembly", "preprocess"])]
    output: Option<PathBuf>,
    /// Build a stand-alone program, which starts at `_start` or `main`
    #[arg(long)]
    program: bool,
    /// Stop after compiling, and write assembly
    #[arg(short = 'S', conflicts_with = "preprocess")]
    assembly: bool,
    /// Stop after the C preprocessor
    #[arg(short = 'E')]
    preprocess: bool,
}

/// Source files and how to build them.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// C (.c) and assembly (.s; .S for the C preprocessor) files
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Look for included files in DIR
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro, or a symbol in assembly; VALUE is 1 if left out
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
    /// How to optimise C
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    level: Level,
    /// Start at SYMBOL
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    /// As written
    #[value(name = "0")]
    None,
    /// Lightly
    #[value(name = "1")]
    Light,
    /// For speed
    #[value(name = "2", alias = "3")]
    Speed,
    /// For size
    #[value(name = "s", alias = "z")]
    Size,
}

impl From<Level> for OptLevel {
    fn from(level: Level) -> OptLevel {
        match level {
            Level::None => OptLevel::O0,
            Level::Light => OptLevel::O1,
            Level::Speed => OptLevel::O2,
            Level::Size => OptLevel::Os,
        }
    }
}

impl SourceArgs {
    /// The files' names, as a heading.
    pub fn title(&self) -> String {
        self.files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }

    /// The build that the options describe.
    pub fn build(&self) -> Build {
        let mut build = spu_jobsys::with_fragment_library(Build::new()).optimize(self.level.into());
        build = self.files.iter().fold(build, Build::file);
        build = self.include_dirs.iter().fold(build, Build::include_dir);
        for definition in &self.definitions {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            build = build.define(name, value);
        }
        self.entry.iter().fold(build, Build::entry)
    }

    /// The file, if the only one given is an ELF file or is named like one.
    pub fn elf(&self) -> Option<&Path> {
        let [path] = &self.files[..] else { return None };
        let mut magic = [0; 4];
        let read =
            path.is_file() && File::open(path).and_then(|mut it| it.read_exact(&mut magic)).is_ok();
        (read && is_elf(&magic) || path.extension().is_some_and(|it| it == "elf")).then_some(path)
    }

    /// Loads the ELF file or builds the sources, and prints any warnings.
    pub fn program(&self) -> Result<Program> {
        let program = match self.elf() {
            Some(path) => {
                Program::open(path).with_context(|| format!("cannot load {}", path.display()))?
            }
            None => self.build().program()?,
        };
        warn(program.warnings());
        Ok(program)
    }
}

pub fn warn(warnings: &Diagnostics) {
    if !warnings.is_empty() {
        // There is nowhere left to report a failure to write to standard error.
        let _ = writeln!(io::stderr(), "{warnings}\n");
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let build = args.sources.build();
    let mut inputs = args.sources.files.clone();
    let bytes = if args.preprocess {
        build.preprocessed()?.into_bytes()
    } else if args.assembly {
        build.assembly()?.into_bytes()
    } else if args.program {
        let program = args.sources.program()?;
        inputs.extend_from_slice(program.files_read());
        program.to_elf()
    } else {
        let fragment = build.fragment()?;
        warn(fragment.warnings());
        inputs.extend_from_slice(fragment.files_read());
        fragment.to_elf()
    };
    match args.output.filter(|path| path != Path::new("-")) {
        Some(path) if inputs.iter().any(|input| is_same_file(input, &path)) => {
            bail!("the output, {}, is one of the sources", path.display())
        }
        Some(path) => write_atomically(&path, &bytes)?,
        None => return super::print(&bytes),
    }
    Ok(ExitCode::SUCCESS)
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
