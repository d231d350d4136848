//! Simulated instructions per host second, beside the same loop in native SIMD.
//!
//! Run with `cargo bench --bench interpreter`. Each figure is the best of several rounds, and the two
//! sides take turns, so that the ratio holds on a busy machine.

use std::hint::black_box;
use std::time::Instant;

use spu_jobs::glam::Vec4;
use spu_jobs::sim::run_program;
use spu_jobs::{Build, Config};

/// Three rounds of six springs with two multiply-adds each, two loads, the count and the branch.
const INSTRUCTIONS: u32 = 3 * 6 * 2 + 4;
const ITERATIONS: u32 = 250_000;
const ROUNDS: usize = 15;

const SPRINGS: &str = r"
    .global _start
_start:
    ila $10, ITERATIONS
    .irp position, 20, 21, 22, 23, 24, 25
    ilhu \position, 0x3f80 + \position
    .endr
    hbrr again, top
    .align 3
top:
    lqr $11, step
    lqr $12, pull
    .rept 3
    .irp spring, 0, 1, 2, 3, 4, 5
    fma 30 + \spring, 20 + \spring, $12, 30 + \spring
    .endr
    .irp spring, 0, 1, 2, 3, 4, 5
    fma 20 + \spring, 30 + \spring, $11, 20 + \spring
    .endr
    .endr
    ai $10, $10, -1
again:
    brnz $10, top
    stop 0x2000
    .data
    .align 4
step: .float 0.01, 0.02, 0.03, 0.04
pull: .float -0.01, -0.02, -0.03, -0.04
";

/// The host's best: fused multiply-adds where it has them, and IEEE floats.
fn native() {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn fused() {
            springs(|a, b, c| std::arch::x86_64::_mm_fmadd_ps(a.into(), b.into(), c.into()).into());
        }
        // SAFETY: the host has just said that it has FMA.
        return unsafe { fused() };
    }
    springs(|a, b, c| a * b + c);
}

#[inline(always)]
fn springs(multiply_add: impl Fn(Vec4, Vec4, Vec4) -> Vec4) {
    let constants = [Vec4::new(0.01, 0.02, 0.03, 0.04), Vec4::new(-0.01, -0.02, -0.03, -0.04)];
    let (mut positions, mut speeds) = black_box(([Vec4::ONE; 6], [Vec4::ZERO; 6]));
    for _ in 0..ITERATIONS {
        let [step, pull] = *black_box(&constants);
        for _ in 0..3 {
            speeds =
                std::array::from_fn(|spring| multiply_add(positions[spring], pull, speeds[spring]));
            positions =
                std::array::from_fn(|spring| multiply_add(speeds[spring], step, positions[spring]));
        }
    }
    black_box(positions);
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn main() {
    let build =
        Build::new().define("ITERATIONS", ITERATIONS.to_string()).source("springs.s", SPRINGS);
    let program = build.program().unwrap_or_else(|error| panic!("{error}"));
    let (mut simulated, mut host, mut cycles) = (f64::MAX, f64::MAX, 0);
    for _ in 0..ROUNDS {
        simulated = simulated.min(seconds(|| {
            let run = run_program(program.image(), Config::default().spus(1).threads(1), &[]);
            assert_eq!(
                run.stats.total().instructions / u64::from(ITERATIONS),
                u64::from(INSTRUCTIONS)
            );
            cycles = run.stats.cycles;
        }));
        host = host.min(seconds(native));
    }
    let millions = f64::from(INSTRUCTIONS * ITERATIONS) / 1e6;
    let ps3 = spu_jobs::Machine::default().milliseconds(cycles) / 1e3;
    println!("a loop of {INSTRUCTIONS} instructions, with exact floats, timing and the checker");
    println!("  native SIMD  {:8.0} million instructions a second", millions / host);
    println!(
        "  interpreter  {:8.0} million: 1/{:.0} of native, 1/{:.0} of a PS3's SPU",
        millions / simulated,
        simulated / host,
        simulated / ps3
    );
}
