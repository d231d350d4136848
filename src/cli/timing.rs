//! `spu timing`: the pipeline listing of sources or an ELF file.

use std::process::ExitCode;

use anyhow::Result;
use spu_fragments::{BuildError, BuildExt, Listing};
use spu_harness::pipeline::{self, ListingArgs, STAND_IN};
use spu_harness::terminal::end_with;

use super::build::{SourceArgs, warn};
use super::disasm;

/// List instructions with their pipes, pairing and stalls, and the cycles of each inner loop.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu timing kernel.s
  spu timing truck.c --function update_truck
  spu timing game.elf --loops

Nothing is run. A branch counts as taken if it is unconditional, is hinted, or closes an inner loop.
Calls and waits on channels count for nothing.")]
pub struct Args {
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    listing: ListingArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    end_with(&pipeline::render(&listing(&args.sources)?, &args.listing)?)
}

/// Sources that are neither a program nor a fragment are listed whole.
fn listing(sources: &SourceArgs) -> Result<Listing> {
    match disasm::listing(sources) {
        Err(error) if matches!(error.downcast_ref(), Some(BuildError::NoEntry(_))) => {
            let build =
                sources.build().keep_unused().source(STAND_IN, ".align 3\n_start: stop 0x2000");
            let program = build.program()?;
            warn(program.warnings());
            Ok(Listing::from_elf(&program.to_elf())?)
        }
        listing => listing,
    }
}
