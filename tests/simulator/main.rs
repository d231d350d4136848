//! Stand-alone programs: the core, channels, the MFC and the checker.

mod channels;
mod checker;
mod doubts;
mod instructions;
mod order;
mod rules;
mod scheduling;
mod shortcuts;
mod transfers;

use spu_jobs::sim::{ProgramRun, run_program};
use spu_jobs::{
    Access, Build, Config, CycleClass, Error, Fault, Group, JobSystem, SpuData, Stage, Stats,
    Stream, UpdateType,
};

/// Comes before every C body. `ea` is an input of 64 KiB whose word n holds n.
const PRELUDE: &str = r"#include <assert.h>
#include <spu_mfcio.h>
#include <stdio.h>
#include <string.h>
#ifndef WORDS
#define WORDS 4096
#endif
static volatile unsigned a[WORDS] __attribute__((aligned(128))), b[WORDS] __attribute__((aligned(128)));
static volatile unsigned list[64] __attribute__((aligned(128)));
#define wait(tag) (mfc_write_tag_mask(1u << (tag)), mfc_read_tag_status_all())
#define dma(command, ls, ea, size, tag) mfc_##command(ls, ea, size, tag, 0, 0)
#define dma_list(command, ls, count, tag) mfc_##command(ls, 0, list, 8 * (count), tag, 0, 0)
#define atomic(command, ls, ea) (mfc_##command(ls, ea, 0, 0), mfc_read_atomic_status())
#define element(n, size, ea) (list[2 * (n)] = (size), list[2 * (n) + 1] = (ea))
#define spin(n) for (volatile unsigned left = (n); left; left--)
#define STALL 0x80000000u
#define local_store(n) (0xF0000000u + 0x100000u * (n))
";

fn one_spu() -> Config {
    Config::default().spus(1).threads(1).max_cycles(50_000_000)
}

fn run(name: &str, text: &str, config: Config) -> ProgramRun {
    let program =
        Build::new().source(name, text).program().unwrap_or_else(|error| panic!("{error}"));
    let input: Vec<u8> = (0..16384u32).flat_map(u32::to_be_bytes).collect();
    let run = run_program(program.image(), config, &input);
    for spu in &run.stats.spus {
        assert_eq!(
            CycleClass::ALL.iter().map(|&class| spu.cycles[class]).sum::<u64>(),
            run.stats.cycles,
            "{text}"
        );
    }
    run
}

/// Runs `body` as `main`, on the lines from 1 on.
fn run_c(body: &str, config: Config) -> ProgramRun {
    run("test.c", &program_text(body), config)
}

fn program_text(body: &str) -> String {
    let main = "int main(unsigned long long spu, unsigned long long ea64) { unsigned ea = ea64;";
    format!("{PRELUDE}{main}\n#line 1\n{body}\nreturn 0; }}")
}

/// Runs `body` as one job, with the same input and with 256 words in `a` and `b`.
fn run_job(body: &str, config: Config) -> Result<Stats, Error> {
    run_job_on(JobSystem::new(config).unwrap(), body)
}

fn run_job_on(mut system: JobSystem, body: &str) -> Result<Stats, Error> {
    #[derive(SpuData)]
    struct Input {
        ea: u32,
    }
    let text = format!(
        "#include \"update_type.h\"\n#define WORDS 256\n{PRELUDE}
        void fragment_main(FRAGMENT_PARAMETERS) {{
        unsigned ea = ((Input *)common_blocks[0].m_data)->ea;\n#line 1\n{body}\n}}"
    );
    let declaration = UpdateType::new("test")
        .common::<Input>("input")
        .stream::<[u32; 4]>("unused", Access::ReadWrite)
        .cycle_budget(1 << 40);
    let update_type = system.register(declaration.source("test.c", &text))?;
    let words: Vec<u32> = (0..16384).collect();
    let mut words = system.memory().alloc_from("input", &words).unwrap();
    let mut instances = system.memory().alloc::<[u32; 4]>("instances", 1).unwrap();
    let input = Input { ea: words.address(0).address() };
    let mut stage = Stage::update();
    let stream = Stream::direct(stage.lend_mut(&mut instances));
    stage.lend_atomic(&mut words);
    stage.add(Group::new(&update_type).common("input", &input).stream("unused", stream))?;
    system.run(stage)?;
    Ok(system.simulator().stats())
}

fn run_assembly(text: &str) -> ProgramRun {
    run("test.s", &format!(".global _start; {text}"), one_spu())
}

#[track_caller]
fn passes(run: ProgramRun) -> ProgramRun {
    if let Err(fault) = &run.result {
        panic!("{fault}");
    }
    assert_eq!(run.result, Ok(0));
    run
}

/// Checks that `source` faulted with `kind` on its line marked `FAULT`, naming the one marked `OTHER`.
#[track_caller]
fn faulted(run: ProgramRun, source: &str, kind: &str) -> Fault {
    let fault = *run.result.expect_err(source);
    let marked =
        |mark| source.lines().position(|line| line.contains(mark)).map(|index| index as u32 + 1);
    let line = |place: &spu_jobs::sim::Place| place.line.as_ref().map(|line| line.line);
    let found = (fault.kind.name(), line(&fault.place), fault.other.as_ref().and_then(line));
    assert_eq!(found, (kind, marked("FAULT"), marked("OTHER")), "{source}\n{fault}");
    fault
}

#[track_caller]
fn faults(kind: &str, body: &str) -> Fault {
    faulted(run_c(body, one_spu()), body, kind)
}

fn word(run: &ProgramRun, index: usize) -> u32 {
    u32::from_be_bytes(run.output[4 * index..][..4].try_into().unwrap())
}
