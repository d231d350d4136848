//! The engines on the reference material's kernels, each repeated for a billion cycles.

use std::path::Path;

use spu_jobs::sim::{ProgramRun, run_program};
use spu_jobs::{Build, Config, Engine, Machine};

use crate::{Rounds, geometric_mean, seconds};

const CYCLES: u64 = 1_000_000_000;

fn repeat(kernel: &str, times: u64, engine: Engine) -> ProgramRun {
    let source = format!(
        "#define main kernel\n{kernel}\n#undef main\n\
         int main(void) {{ for (volatile int n = 0; n < {times}; n++) kernel(); }}"
    );
    let program = Build::new().source("kernel.c", source).program().unwrap();
    let run = run_program(program.image(), Config::default().spus(1).engine(engine), &[]);
    assert_eq!(run.result, Ok(0));
    run
}

pub fn run() {
    let Ok(folder) = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/kernels").read_dir()
    else {
        return println!("skipped the kernels: they need ../shared/kernels");
    };
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "c"));
    paths.sort();
    println!("kernel      interpreter      JIT   ratio  JIT over a PS3's SPU");
    let mut ratios = Vec::new();
    for path in paths {
        let kernel = std::fs::read_to_string(&path).unwrap();
        let times = CYCLES / repeat(&kernel, 1, Engine::Interpreter).stats.cycles;
        let mut results = Vec::new();
        let rounds = Rounds::new(3, || {
            [Engine::Interpreter, Engine::Jit].map(|engine| {
                seconds(|| {
                    let run = repeat(&kernel, times, engine);
                    results.push((run.stats.cycles, run.text));
                })
            })
        });
        assert!(results.iter().all(|result| *result == results[0]), "the engines differ");
        let ps3 = Machine::default().milliseconds(results[0].0) / 1e3;
        let (name, ratio) = (path.file_stem().unwrap().display(), rounds.ratio(0, 1));
        let [interpreter, jit] = [0, 1].map(|side| rounds.of(side));
        println!("{name:<12} {interpreter:8.2} s {jit:6.2} s {ratio:7.1} {:21.2}", ps3 / jit);
        ratios.push(ratio);
    }
    println!("geometric mean {:.1} (target 6)", geometric_mean(&ratios));
}
