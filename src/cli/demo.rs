//! `spu demo`: lists the demos, or runs one.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use spu_demos::{DEMOS, Demo, DemoError, Options};

use super::output::write_atomically;
use super::simulation::{Outcome, SimulationArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The demo; without one, they are listed with their variants
    name: Option<String>,
    /// Frames to run [default: the demo's own]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Instances to update [default: the demo's own]
    #[arg(long, value_name = "N")]
    instances: Option<u32>,
    /// Which of its fragments to use [default: the first listed]
    #[arg(long, value_name = "V")]
    variant: Option<String>,
    /// Hold each frame against a plain Rust version, and fail on a difference
    #[arg(long)]
    verify: bool,
    /// Chooses the starting state
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where a demo that draws saves its picture [default: NAME.png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    simulation: SimulationArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Some(name) = &args.name else { return super::print(&listing()) };
    let demo = choose("demo", name, DEMOS, |demo| demo.name);
    let variant = args
        .variant
        .as_ref()
        .map_or(&demo.variants[0], |name| choose("variant", name, demo.variants, |v| v.name));
    let instances = args.instances.unwrap_or(demo.instances) as usize;
    let options =
        Options { variant, instances, verify: args.verify, seed: args.seed, ..demo.options() };

    let config = args.simulation.config(6)?;
    let recording = args.simulation.open()?;
    let mut game = (demo.start)(&options, config)?;
    recording.attach(game.simulator())?;
    let (mut frames, mut failure) = (Vec::new(), None);
    while frames.len() < args.frames.unwrap_or(demo.frames) as usize
        && failure.is_none()
        && !game.simulator().trace_has_failed()
    {
        match game.frame() {
            Ok(cycles) => frames.push(cycles),
            Err(error) => failure = Some(error),
        }
    }
    let fault = failure.as_ref().and_then(DemoError::fault);
    match (
        recording
            .finish(game.simulator(), &Outcome { fault, frames: &frames, ..Outcome::default() })?,
        failure,
    ) {
        (Some(faulted), _) => Ok(faulted),
        (None, Some(error)) => Err(error.into()),
        (None, None) => {
            if let Some(picture) = game.picture() {
                let path = args.output.unwrap_or_else(|| format!("{name}.png").into());
                write_atomically(&path, &picture)?;
                super::print(&format!("saved {}\n", path.display()))?;
            }
            let verified = if args.verify { "; every frame matches the Rust version" } else { "" };
            super::print(&format!("{name} ({}): {}{verified}\n", variant.name, game.score()))
        }
    }
}

/// The choice with this name. Any other name is bad usage.
fn choose<'a, T>(
    what: &str,
    name: &str,
    choices: &'a [T],
    name_of: fn(&T) -> &'static str,
) -> &'a T {
    choices.iter().find(|choice| name_of(choice) == name).unwrap_or_else(|| {
        let names: Vec<&str> = choices.iter().map(name_of).collect();
        let tip = spu_source::did_you_mean(name, names.iter().copied())
            .map(|near| format!("; did you mean `{near}`?"));
        let message = format!(
            "there is no {what} `{name}`{}\n  the choices: {}\n",
            tip.unwrap_or_default(),
            names.join(", ")
        );
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).exit()
    })
}

fn listing() -> String {
    let mut text = String::new();
    for Demo { name, about, variants, .. } in DEMOS {
        let _ = writeln!(text, "{name}: {about}");
        for variant in *variants {
            let _ = writeln!(text, "  --variant {:<16} {}", variant.name, variant.about);
        }
    }
    text
}
