//! The harness's commands, for the demo with some name.

use std::process::ExitCode;

use anyhow::Result;
use spu_demos::DEMOS;
use spu_harness::Options;
use spu_harness::commands::play::{self, PlayArgs};
use spu_harness::commands::{sweep, tune};
use spu_harness::invocation::Invocation;
use spu_harness::terminal::{choose, end_with};

#[derive(clap::Args)]
#[command(mut_args = needs_a_demo, after_help = "Examples:
  spu demo
  spu demo jets --fragments jets --watch
  spu demo truck --variant streamed --verify
  spu demo jets --report jets.html
  spu demo truck --spus 2 --frames 3 --trace truck.json")]
pub struct Args {
    /// The demo; without one, they are listed with their variants
    name: Option<String>,
    #[command(flatten)]
    pub play: PlayArgs,
}

/// Without a demo's name there is only the list, which no flag changes.
fn needs_a_demo(arg: clap::Arg) -> clap::Arg {
    if arg.is_positional() { arg } else { arg.requires("name") }
}

/// Run a demo over SPU counts, variants, sizes or timing parameters, and tabulate its frame times.
#[derive(clap::Args)]
#[command(after_help = format!("Examples:
  spu sweep truck --spus 1..=6 --variant naive,streamed
  spu sweep truck --variant streamed --batch 4,16,64,256
  spu sweep truck --set dma.get_latency=200,468,1000 --csv

{}", sweep::LISTS))]
pub struct Sweep {
    /// The demo; `spu demo` lists them
    name: String,
    #[command(flatten)]
    sweep: sweep::SweepArgs,
}

/// Find the best job size, stream batch and buffering for each of a demo's update types
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu tune truck --variant streamed --frames 2
  spu tune jets --type jet_circle --spus 4")]
pub struct Tune {
    /// The demo; `spu demo` lists them
    name: String,
    #[command(flatten)]
    tune: tune::TuneArgs,
}

pub fn run(args: &Args, invocation: &Invocation) -> Result<ExitCode> {
    match &args.name {
        Some(name) => play::run(options(name)?, &args.play, invocation),
        None => end_with(&listing()),
    }
}

pub fn sweep(args: &Sweep, invocation: &Invocation) -> Result<ExitCode> {
    sweep::run(options(&args.name)?, &args.sweep, invocation)
}

pub fn tune(args: &Tune, invocation: &Invocation) -> Result<ExitCode> {
    tune::run(options(&args.name)?, &args.tune, invocation)
}

fn options(name: &str) -> Result<Options> {
    Ok(choose("demo", name, DEMOS, |demo| demo.name)?.options())
}

fn listing() -> String {
    DEMOS.iter().map(|it| format!("{}: {}\n{}", it.name, it.about, play::variants(it))).collect()
}
