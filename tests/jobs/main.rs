//! The job system: streams, commands, what a job sees, and what stops one.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod faults;
mod kits;
mod long;
mod mismatches;
mod overlap;
mod refusals;
mod streams;
mod untimed;
mod values;
mod visibility;

use spu_jobs::{
    Access, Buffer, Config, Error, Group, JobSystem, SpuData, Stage, StageReport, Stream,
    UpdateHandle, UpdateType,
};

fn system<G>(spus: usize, threads: usize) -> JobSystem<G> {
    JobSystem::new(Config::default().spus(spus).threads(threads)).unwrap()
}

#[track_caller]
fn register<G>(system: &mut JobSystem<G>, update_type: UpdateType) -> UpdateHandle {
    system.register(update_type).unwrap_or_else(|error| panic!("{error}"))
}

/// A type whose fragment runs `body` for each instance, with `parameters` after `self`.
fn each_instance(update_type: UpdateType, parameters: &str, body: &str) -> UpdateType {
    let text = format!(
        "#include \"update_type.h\"\nstatic void update(const instance_t *self, {parameters}) {{\n#line 1\n{body}\n}}\nFOR_EACH_INSTANCE(update)"
    );
    update_type.source("test.c", &text)
}

/// The addresses that a [`Rig`] gives its jobs.
#[derive(SpuData)]
struct Places {
    shared: u32,
    constant: u32,
    unlent: u32,
    freed: u32,
}

/// Jobs of one instance each, for tests that do their own DMA.
struct Rig {
    system: JobSystem,
    update_type: UpdateHandle,
    /// A line for each job.
    results: Buffer<[u32; 32]>,
    /// Lent for atomics.
    shared: Buffer<u32>,
    constant: Buffer<u32>,
    _unlent: Buffer<u32>,
    places: Places,
}

impl Rig {
    /// In `body`, `job` is the job's number, `own` the address of its result line, `at` the
    /// [`Places`], and `a` and `b` are lines of local store.
    fn new(config: Config, jobs: usize, body: &str) -> Rig {
        Rig::with_budget(config, jobs, 3_000_000, body)
    }

    fn with_budget(config: Config, jobs: usize, cycles: u64, body: &str) -> Rig {
        let text = format!(
            r#"#include "update_type.h"
            #include <assert.h>
            #include <spu_mfcio.h>
            static volatile u32 a[32] __attribute__((aligned(128))), b[32] __attribute__((aligned(128)));
            #define get(ls, ea, size) (gt->dma_get(ls, ea, size, tags[0]), gt->dma_wait(tags[0]))
            #define put(ls, ea, size) (gt->dma_put(ls, ea, size, tags[0]), gt->dma_wait(tags[0]))
            #define atomic(command, ea) (mfc_##command(a, ea, 0, 0), mfc_read_atomic_status())
            #define spin(n) for (volatile u32 left = (n); left; left--)
            void fragment_main(FRAGMENT_PARAMETERS) {{
                Places *at = common_blocks[0].m_data;
                const u32 job = info->m_job, own = stream_ea(instance_streams, 0);
            #line 1
            {body}
            }}"#
        );
        let mut system = JobSystem::new(config).unwrap();
        let declaration = UpdateType::new("rig")
            .common::<Places>("at")
            .stream::<[u32; 32]>("own", Access::ReadWrite);
        let update_type = register(
            &mut system,
            declaration.batch(1).cycle_budget(cycles).source("test.c", &text),
        );
        let words = |name| system.memory().alloc::<u32>(name, 1024).unwrap();
        let [shared, constant, unlent, freed] =
            ["shared", "constant", "unlent", "freed"].map(words);
        let at = |buffer: &Buffer<u32>| buffer.address(0).address();
        let places = Places {
            shared: at(&shared),
            constant: at(&constant),
            unlent: at(&unlent),
            freed: at(&freed),
        };
        let results = system.memory().alloc("results", jobs).unwrap();
        Rig { system, update_type, results, shared, constant, _unlent: unlent, places }
    }

    fn run(&mut self) -> Result<StageReport, Error> {
        let mut stage = Stage::update();
        let results = stage.lend_mut(&mut self.results);
        stage.lend_atomic(&mut self.shared);
        stage.lend(&self.constant);
        stage.add(
            Group::new(&self.update_type)
                .common("at", &self.places)
                .stream("own", Stream::direct(results)),
        )?;
        self.system.run(stage)
    }

    #[track_caller]
    fn passes(mut self) -> Rig {
        self.run().unwrap_or_else(|error| panic!("{error}"));
        self
    }

    /// The first word of each job's line.
    fn firsts(&self) -> Vec<u32> {
        self.results.iter().map(|line| line[0]).collect()
    }
}
