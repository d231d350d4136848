//! This build's `spu` command beside another, which `SPU_BASELINE` names.

use std::ffi::OsStr;
use std::process::Command;

use crate::demos::{FRAMES, GAMES, INSTANCES};
use crate::{Rounds, geometric_mean, seconds};

fn time(command: &OsStr, (demo, variant): (&str, &str), flags: &str) -> f64 {
    let line = format!(
        "demo {demo} --variant {variant} --instances {INSTANCES} --frames {FRAMES} {flags}"
    );
    seconds(|| {
        let output = Command::new(command).args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    })
}

pub fn run() {
    let Some(baseline) = std::env::var_os("SPU_BASELINE") else {
        return println!("skipped the baseline: set SPU_BASELINE to another build of `spu`");
    };
    let ours = OsStr::new(env!("CARGO_BIN_EXE_spu"));
    println!("{INSTANCES} instances for {FRAMES} frames, on 1 host thread");
    println!("demo     baseline's seconds  speed over the baseline's  the same with --no-timing");
    let ratios = GAMES.map(|game| {
        let rounds = Rounds::new(3, || {
            [
                time(&baseline, game, "--threads 1"),
                time(ours, game, "--threads 1"),
                time(ours, game, "--threads 1 --no-timing"),
            ]
        });
        let [exact, untimed] = [1, 2].map(|side| rounds.ratio(0, side));
        println!("{:<8} {:18.2} {exact:26.2} {untimed:26.2}", game.0, rounds.of(0));
        [exact, untimed]
    });
    let [exact, untimed] = [0, 1].map(|side| geometric_mean(&ratios.map(|it| it[side])));
    println!("geometric mean {exact:39.2} {untimed:26.2}");
}
