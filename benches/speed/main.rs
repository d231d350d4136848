//! The host's speed and memory, as ratios within one run. `docs/performance.md` has the method.
//!
//! `cargo bench --bench speed -- [PART...]` runs some of the parts, or all.

mod baseline;
mod demos;
mod kernels;
mod scale;
mod springs;

use std::hint::black_box;
use std::time::Instant;

const PARTS: [(&str, fn()); 6] = [
    ("loop", springs::run),
    ("kernels", kernels::run),
    ("demos", demos::run),
    ("play", demos::play),
    ("baseline", baseline::run),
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

/// Several rounds of measurements, in each of which all sides take their turn.
struct Rounds<const N: usize>(Vec<[f64; N]>);

impl<const N: usize> Rounds<N> {
    fn new(count: usize, round: impl FnMut() -> [f64; N]) -> Self {
        Rounds(std::iter::repeat_with(round).take(count).collect())
    }

    /// The median of a figure. A ratio is taken within each round, so it holds on a machine whose speed drifts.
    fn median(&self, figure: impl Fn([f64; N]) -> f64) -> f64 {
        let mut figures: Vec<f64> = self.0.iter().copied().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    }

    fn of(&self, side: usize) -> f64 {
        self.median(|round| round[side])
    }

    fn ratio(&self, side: usize, other: usize) -> f64 {
        self.median(|round| round[side] / round[other])
    }
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}
