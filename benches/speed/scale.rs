//! How time and peak memory grow. Each run has a process of its own, so that the peak is its own.

use std::process::Command;

use crate::demos::{GAMES, Run};
use crate::{Rounds, seconds};

/// Tells a child what to run: a demo, its instances and frames, and whether it is traced.
const ORDER: &str = "SPU_BENCH_RUN";

/// Where Linux keeps it.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kilobytes.parse::<f64>().ok()? / 1024.0)
}

/// Carries out the parent's order, if this is a child.
pub fn serve() -> bool {
    let Ok(order) = std::env::var(ORDER) else { return false };
    let [name, instances, frames, traced] = order.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{ORDER} is `{order}`")
    };
    let run = Run::new(name, instances.parse().unwrap(), frames.parse().unwrap());
    let run = if traced == "true" { run.traced() } else { run };
    let mut game = run.start();
    print!("{} {}", seconds(|| run.play_frames(&mut *game)), peak_megabytes().unwrap());
    true
}

/// Seconds after the set-up, and peak megabytes.
fn measure(name: &str, instances: u32, frames: u32, traced: bool) -> [f64; 2] {
    let order = format!("{name} {instances} {frames} {traced}");
    let output = Command::new(std::env::current_exe().unwrap()).env(ORDER, order).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let (time, memory) = text.split_once(' ').unwrap();
    [time, memory].map(|number| number.parse().unwrap())
}

pub fn run() {
    if peak_megabytes().is_none() {
        return println!("skipped the scaling: it needs /proc");
    }
    println!("         1,000,000 instances over 100,000    10,000 traced frames over 1,000");
    println!("demo      time  peak memory                  peak memory");
    for (name, _) in GAMES {
        let rounds = Rounds::new(3, || {
            let [small, large] = [100_000, 1_000_000].map(|count| measure(name, count, 10, false));
            [small[0], small[1], large[0], large[1]]
        });
        let [small, large] = [1, 3].map(|side| rounds.of(side));
        let [short, long] = [1000, 10_000].map(|frames| measure(name, 100, frames, true)[1]);
        println!(
            "{name:<8} {:5.1} {:5.1} ({small:4.0} to {large:4.0} MB) {:14.2} ({short:.1} to {long:.1} MB)",
            rounds.ratio(2, 0),
            large / small,
            long / short
        );
    }
    println!("targets  {:5} {:5} {:32}", 11, 11, 1.1);
}
