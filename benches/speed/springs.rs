//! Simulated instructions per host second, beside the same loop in native SIMD.

use std::hint::black_box;

use spu_jobs::glam::Vec4;
use spu_jobs::sim::run_program;
use spu_jobs::{Build, Config, Engine, Machine};

use crate::{Rounds, seconds};

/// Three rounds of six springs with two multiply-adds each, two loads, the count and the branch.
const INSTRUCTIONS: u32 = 3 * 6 * 2 + 4;
const ITERATIONS: u32 = 2_000_000;

const SPRINGS: &str = r"
    .global _start
_start:
    ilhu $10, ITERATIONS >> 16
    iohl $10, ITERATIONS & 0xFFFF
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

pub fn run() {
    let build =
        Build::new().define("ITERATIONS", ITERATIONS.to_string()).source("springs.s", SPRINGS);
    let program = build.program().unwrap_or_else(|error| panic!("{error}"));
    let simulate = |engine| {
        let config = Config::default().spus(1).threads(1).engine(engine);
        let stats = run_program(program.image(), config, &[]).stats;
        assert_eq!(stats.total().instructions / u64::from(ITERATIONS), u64::from(INSTRUCTIONS));
        stats.cycles
    };
    let ps3 = Machine::default().milliseconds(simulate(Engine::Jit)) / 1e3;
    let rounds = Rounds::new(7, || {
        let time = |engine| seconds(|| simulate(engine));
        [seconds(native), time(Engine::Interpreter), time(Engine::Jit)]
    });
    let millions = f64::from(INSTRUCTIONS * ITERATIONS) / 1e6;
    println!("a loop of {INSTRUCTIONS} instructions, with exact floats, timing and the checker");
    println!("  native SIMD  {:6.0} million instructions a second", millions / rounds.of(0));
    for (name, side, target) in [("interpreter", 1, 40.0), ("JIT", 2, 2.5)] {
        println!(
            "  {name:<12} {:6.0} million: 1/{:.1} of native (target 1/{target}), {:.2} of a PS3's SPU",
            millions / rounds.of(side),
            rounds.ratio(side, 0),
            ps3 / rounds.of(side)
        );
    }
}
