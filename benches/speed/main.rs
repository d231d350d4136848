//! The host's speed and memory, as ratios within one run. `docs/performance.md` has the method.
//!
//! `cargo bench --bench speed -- [PART...]` runs some of the parts, or all.

mod demos;
mod kernels;
mod scale;
mod springs;

use std::hint::black_box;
use std::time::Instant;

const PARTS: [(&str, fn()); 4] = [
    ("loop", springs::run),
    ("kernels", kernels::run),
    ("demos", demos::run),
    ("scale", scale::run),
];

fn main() {
    if scale::serve() {
        return;
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for (name, run) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            run();
            println!();
        }
    }
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The least of each time. The sides of a ratio take turns, so that it holds on a busy machine.
fn best_of<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    (0..rounds).fold([f64::MAX; N], |best, _| {
        let times = round();
        std::array::from_fn(|index| best[index].min(times[index]))
    })
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}
