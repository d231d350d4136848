//! `spu build`, and the options of every command that takes sources.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use spu_fragments::{Build, Diagnostics, LoadError, Program, is_elf, names_object};
use spu_harness::simulation::Level;
use spu_harness::terminal::{BadUsage, forgive_closed_pipe, print_bytes, say};
use spu_source::write_file;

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
    #[arg(short = 'S', conflicts_with_all = ["preprocess", "entry"])]
    assembly: bool,
    /// Stop after the C preprocessor
    #[arg(short = 'E', conflicts_with = "entry")]
    preprocess: bool,
}

/// Source files and how to build them.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// C (.c), assembly (.s; .S for the C preprocessor) and object (.o) files, and archives (.a)
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Look for included files in DIR
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro, or a symbol in assembly; VALUE is 1 if left out
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
    /// How to optimise C [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "level")]
    level: Option<Level>,
    /// Start at SYMBOL
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<String>,
}

impl SourceArgs {
    /// The files' names, as a heading.
    pub fn title(&self) -> String {
        self.files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }

    /// The build that the options describe.
    pub fn build(&self) -> Build {
        let level = self.level.unwrap_or(Level::Speed);
        let mut build = spu_jobsys::with_fragment_library(Build::new()).optimize(level.into());
        build = self.files.iter().fold(build, Build::file);
        build = self.include_dirs.iter().fold(build, Build::include_dir);
        for definition in &self.definitions {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            build = build.define(name, value);
        }
        self.entry.iter().fold(build, Build::entry)
    }

    /// The file, if the only one given is a linked ELF file or is named like one.
    pub fn elf(&self) -> Result<Option<&Path>, BadUsage> {
        let [path] = &self.files[..] else { return Ok(None) };
        if names_object(path) {
            return Ok(None);
        }
        let mut magic = [0; 4];
        let read =
            path.is_file() && File::open(path).and_then(|mut it| it.read_exact(&mut magic)).is_ok();
        if !(read && is_elf(&magic) || path.extension().is_some_and(|it| it == "elf")) {
            return Ok(None);
        }
        let flags = [
            ("-I", !self.include_dirs.is_empty()),
            ("-D", !self.definitions.is_empty()),
            ("-O", self.level.is_some()),
            ("--entry", self.entry.is_some()),
        ];
        match flags.into_iter().find(|&(_, is_given)| is_given) {
            Some((flag, _)) => Err(BadUsage(format!(
                "{flag} says how to build, but {} is an ELF file, which is built already; give it \
                 to `spu build`, or name the sources here",
                path.display()
            ))),
            None => Ok(Some(path)),
        }
    }

    /// Loads the ELF file or builds the sources, and prints any warnings.
    pub fn program(&self) -> Result<Program> {
        let program = match self.elf()? {
            Some(path) => Program::open(path).map_err(|error| load_error(path, error))?,
            None => self.build().program()?,
        };
        warn(program.warnings());
        Ok(program)
    }
}

pub fn warn(warnings: &Diagnostics) {
    if !warnings.is_empty() {
        say(format_args!("{warnings}"));
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let build = args.sources.build();
    let bytes = if args.preprocess {
        build.preprocessed()?.into_bytes()
    } else if args.assembly {
        build.assembly()?.into_bytes()
    } else if args.program {
        args.sources.program()?.to_elf()
    } else {
        let fragment = build.fragment()?;
        warn(fragment.warnings());
        fragment.to_elf()
    };
    match args.output.filter(|path| path != Path::new("-")) {
        Some(path) => write_file(&path, bytes)?,
        None => forgive_closed_pipe(print_bytes(&bytes))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// `error`, with the name of the file that it is about.
pub fn load_error(path: &Path, error: LoadError) -> anyhow::Error {
    match error {
        LoadError::Read { .. } => error.into(),
        _ => anyhow::Error::new(error).context(format!("cannot load {}", path.display())),
    }
}
