//! `spu compare`: two `--stats` files side by side.

mod run;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use spu_harness::terminal::{end_with, say};

use run::{Metric, Run};

/// The exit status of a comparison that fails.
const REGRESSED: u8 = 3;

/// Show two runs side by side, and fail if the second is worse.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spu compare before.json after.json
  spu compare main.json branch.json --threshold 2 --metric cycles,worst-frame --same-memory

The status is 3 if a condition fails, or if either run did not finish well.")]
pub struct Args {
    /// The baseline, as --stats wrote it
    #[arg(value_name = "A.json")]
    before: PathBuf,
    /// The run to hold against it
    #[arg(value_name = "B.json")]
    after: PathBuf,
    /// Fail if B exceeds A by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// What the threshold applies to
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "cycles",
        requires = "threshold"
    )]
    metric: Vec<Metric>,
    /// Fail if main memory ended differently
    #[arg(long)]
    same_memory: bool,
}

fn percentage(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    let valid = number.filter(|number| number.is_finite() && *number >= 0.0);
    valid.ok_or_else(|| "it must be a percentage from 0 up, such as 2.5".into())
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut runs = [Run::open(&args.before)?, Run::open(&args.after)?];
    let both_have_frames = runs.iter().all(|run| !run.record.frame_cycles.is_empty());
    for run in &mut runs {
        run.counts_by_frame = both_have_frames;
    }
    let failures = failures(&args, &runs)?;
    let printed = end_with(&table::render(&runs));
    for failure in &failures {
        say(format_args!("failed: {failure}"));
    }
    if failures.is_empty() { printed } else { Ok(REGRESSED.into()) }
}

fn failures(args: &Args, runs: &[Run; 2]) -> Result<Vec<String>> {
    let mut failures: Vec<String> = runs.iter().filter_map(Run::failure).collect();
    if !failures.is_empty() {
        // The figures of a run that went wrong mean nothing.
        return Ok(failures);
    }
    if let Some(threshold) = args.threshold {
        if let Some(run) = runs.iter().find(|run| matches!(run.record.cycles, None | Some(0))) {
            return Ok(vec![format!(
                "{} took no simulated time or was run with --no-timing, so it measures nothing",
                run.name
            )]);
        }
        for &metric in &args.metric {
            let [before, after] = runs.each_ref().map(|run| {
                run.metric(metric).with_context(|| format!("{} has no {metric}", run.name))
            });
            let (before, after) = (before?, after?);
            if (after - before) * 100.0 > threshold * before {
                let (from, to) = (table::number(before), table::number(after));
                let change = table::change(before, after);
                failures.push(format!(
                    "{metric} went from {from} to {to} ({change}), and the threshold is {threshold}%"
                ));
            }
        }
    }
    if args.same_memory {
        let [before, after] = runs.each_ref().map(|run| {
            run.record.digest.as_ref().with_context(|| format!("{} has no digest", run.name))
        });
        let mut failure = "main memory ended differently".to_owned();
        if runs[0].record.first_address != runs[1].record.first_address {
            failure += ". These runs are from releases that give buffers different addresses, so if \
                        the data holds any, take the baseline again";
        }
        failures.extend((before? != after?).then_some(failure));
    }
    Ok(failures)
}
