//! `GAME timing TYPE`: the pipeline listing of one update type's fragment.

use std::process::ExitCode;

use anyhow::Result;
use spu_fragments::Listing;
use spu_jobsys::UpdateHandle;

use super::start::StartArgs;
use crate::options::Options;
use crate::pipeline::{self, ListingArgs};
use crate::terminal::{choose, end_with};

#[derive(clap::Args)]
pub struct TimingArgs {
    /// The update type, by the name that it was registered with
    #[arg(value_name = "TYPE")]
    update_type: String,
    #[command(flatten)]
    listing: ListingArgs,
    #[command(flatten)]
    start: StartArgs,
}

pub fn run(mut options: Options, args: &TimingArgs) -> Result<ExitCode> {
    args.start.apply(&mut options)?;
    options.is_quiet = true;
    let mut game = options.start()?;
    let types = game.system().update_types();
    let chosen = choose("update type", &args.update_type, &types, UpdateHandle::name)?;
    let listing = Listing::from_elf(&chosen.fragment().to_elf())?;
    end_with(&pipeline::render(&listing, &args.listing)?)
}
