//! `spu disasm`.

use std::process::ExitCode;

use anyhow::Result;
use spu_fragments::{BuildError, Listing};
use spu_harness::terminal::end_with;
use spu_report::SourceText;

use super::build::{SourceArgs, load_error, warn};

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
    let listing = listing(&args.sources)?;
    let source = SourceText::new(&listing.image().debug);
    end_with(&listing.render(|line| source.line(line)))
}

/// Sources are built as a program if they can start as one, and otherwise as a fragment.
pub fn listing(sources: &SourceArgs) -> Result<Listing> {
    if let Some(path) = sources.elf()? {
        return Listing::open(path).map_err(|error| load_error(path, error));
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
