//! The profile, the verdict, and the commands that show them.

mod accounting;
mod advice;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod graphs;
mod marks;
mod progress;
mod summary;
mod sweep;
mod timing;
mod trace_frames;
mod verdicts;

use spu_jobs::sim::{ProgramRun, run_program};
use spu_jobs::{Access, Build, Config, Group, JobSystem, Stage, Stream, UpdateType};

/// What the programs and fragments of these tests can use.
const PRELUDE: &str = r#"
#include <spu_mfcio.h>
#include <stdio.h>
#include <string.h>
static volatile unsigned ls[LS_WORDS] __attribute__((aligned(128)));
static volatile vec_float4 seed;
#define wait(tag) (mfc_write_tag_mask(1 << (tag)), mfc_read_tag_status_all())
#define repeat(n) for (unsigned i = 0, end = (n); i < end; i++)
/* A chain of results that the compiler cannot work out. */
#define compute(n) { vec_float4 x = seed; \
    repeat(n) { x = spu_madd(x, x, x); x = spu_madd(x, x, x); x = spu_madd(x, x, x); } \
    seed = x; }
"#;

/// Runs `body`, whose first line is `test.c:1`, as a program with 1 MiB of main memory at `ea`.
fn program(config: Config, body: &str) -> ProgramRun {
    let text = format!(
        "#define LS_WORDS 8192\n{PRELUDE}int main(unsigned long long spu, unsigned long long ea) {{\n#line 1\n{body}\n}}"
    );
    let program = Build::new().source("test.c", text).program().unwrap_or_else(|e| panic!("{e}"));
    run_program(program.image(), config, &vec![0; 1 << 20])
}

/// A game of one stage, in which every instance is a job.
struct Game<'a> {
    /// In it, `job` is the job's number and `ea` the address of its own 16 KiB.
    body: &'a str,
    jobs: usize,
    /// The PPU's work during the stage, and after it.
    ppu: [u64; 2],
}

impl Game<'_> {
    const FRAMES: u64 = 2;

    fn new(jobs: usize, body: &str) -> Game<'_> {
        Game { body, jobs, ppu: [0; 2] }
    }

    /// The system after its frames, whether they faulted or not, and the digest of its memory.
    fn play(&self, config: Config) -> (JobSystem, u64) {
        let text = format!(
            "#include \"update_type.h\"\n#define LS_WORDS 64\n{PRELUDE}void fragment_main(FRAGMENT_PARAMETERS) {{\n\
             const u32 job = info->m_job, ea = stream_ea(instance_streams, 0);\n#line 1\n{}\n}}",
            self.body
        );
        let mut system = JobSystem::new(config).unwrap();
        system.on_print(|_| {});
        let update = UpdateType::new("test").stream::<[u32; 4096]>("own", Access::ReadWrite);
        let update = system.register(update.batch(1).source("test.c", &text));
        let update = update.unwrap_or_else(|error| panic!("{error}"));
        let mut memory = system.memory().alloc::<[u32; 4096]>("own", self.jobs).unwrap();
        for _ in 0..Self::FRAMES {
            let mut stage = Stage::update();
            let own = Stream::direct(stage.lend_mut(&mut memory));
            stage.add(Group::new(&update).stream("own", own)).unwrap();
            let mut running = system.kick(stage).unwrap();
            running.ppu_work("during", self.ppu[0]);
            let faults = running.wait().is_err();
            assert_eq!(faults, self.body.contains("FAULT"), "{}", self.body);
            system.ppu_work("after", self.ppu[1]);
            system.end_frame(&mut ());
        }
        let digest = system.memory().digest();
        (system, digest)
    }
}

fn profiled(spus: usize) -> Config {
    Config::default().spus(spus).profile(true)
}
