//! BIC's two runners on the reference material's simplex noise.

#[path = "../tests/bic/plain_noise.rs"]
mod plain_noise;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use plain_noise::{Chunk, Noise};
use spu_bic::{ExternalRunner, InternalRunner, Program};
use spu_jobsys::{Config, JobSystem};

const ROUNDS: usize = 15;
const CHUNK: Chunk = Chunk { x: -3.25, y: -1.5, width: 256, height: 256 };

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bic");
    let Ok(source) = std::fs::read_to_string(folder.join("simplex.bic")) else {
        return println!("skipped: it needs ../shared/bic");
    };
    let program = Program::compile("simplex.bic", &source).unwrap();
    let noise = Noise::open(&folder);
    internal(&program, &noise);

    let (one, six) =
        (cycles_per_command(&program, &noise, 1), cycles_per_command(&program, &noise, 6));
    println!(
        "external runner: {one:.2} cycles a command on 1 SPU; 6 SPUs are {:.2} times as fast (target: at least 5)",
        one / six
    );
    let too_long = Program::compile("simplex.bic", &(source + &"\nend".repeat(3000))).unwrap();
    println!(
        "interpreted on 1 SPU: {:.1} cycles a command",
        cycles_per_command(&too_long, &noise, 1)
    );
}

fn time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}

/// The two take turns, and the best round of each counts.
fn internal(program: &Program, noise: &Noise) {
    let (mut plain, mut interpreted, mut commands) = (Duration::MAX, Duration::MAX, 0);
    for _ in 0..ROUNDS {
        let (plain_time, bytes) = time(|| noise.bytes(black_box(CHUNK)));
        let (bic_time, outcome) =
            time(|| InternalRunner::new(program, noise.task(CHUNK)).finish().unwrap());
        assert!(outcome.ports[&0] == bytes.into());
        (plain, interpreted, commands) =
            (plain.min(plain_time), interpreted.min(bic_time), outcome.commands);
    }
    println!(
        "internal runner: {:.1} times plain Rust's time (target: at most 30), {:.2} ns a command",
        interpreted.div_duration_f64(plain),
        interpreted.as_secs_f64() * 1e9 / commands as f64
    );
}

/// Elapsed simulated time over the commands of 24 tasks.
fn cycles_per_command(program: &Program, noise: &Noise, spus: usize) -> f64 {
    let mut system: JobSystem = JobSystem::new(Config::default().spus(spus)).unwrap();
    let chunks = (0..24).map(|n| Chunk { x: f64::from(2 * n), width: 32, height: 32, ..CHUNK });
    let mut runner = ExternalRunner::new(&mut system, program).unwrap();
    let results = runner.run(&mut system, chunks.map(|chunk| noise.task(chunk))).unwrap();
    let commands: u64 = results.into_iter().map(|result| result.unwrap().commands).sum();
    system.simulator().stats().cycles as f64 / commands as f64
}
