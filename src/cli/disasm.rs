//! `spu disasm`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use spu_fragments::{BuildError, Listing};
use spu_source::{SourceFile, read_bytes};

use super::build::{SourceArgs, warn};

/// List the instructions of an ELF file, or of sources, with their symbols and source lines.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu disasm truck.elf
  spu disasm -Os truck.c")]
pub struct Args {
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut files = BTreeMap::new();
    let text = listing(&args.sources)?.render(|line| {
        let path = Path::new(&*line.file);
        let open = || path.is_file().then(|| SourceFile::open(path).ok()).flatten();
        let file = files.entry(line.file.clone()).or_insert_with(open).as_ref()?;
        Some(file.text()[file.line_range(line.line)?].to_owned())
    });
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Sources are built as a program if they can start as one, and otherwise as a fragment.
fn listing(sources: &SourceArgs) -> Result<Listing> {
    if let Some(path) = sources.elf() {
        let context = || format!("cannot load {}", path.display());
        return Listing::from_elf(&read_bytes(path).with_context(context)?).with_context(context);
    }
    let build = sources.build();
    let (elf, warnings) = match build.program() {
        Err(BuildError::NoEntry(_)) => {
            build.fragment().map(|it| (it.to_elf(), it.warnings().clone()))
        }
        program => program.map(|it| (it.to_elf(), it.warnings().clone())),
    }?;
    warn(&warnings);
    Ok(Listing::from_elf(&elf)?)
}
