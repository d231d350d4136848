//! `GAME tune`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use spu_jobs::harness::{Game, Options, Result, System, clap};
use spu_jobs::{
    Access, Buffer, Group, Hit, JobSystem, SpuData, Stage, SweptSphere, UpdateHandle, UpdateType,
};

use crate::common::Desk;
use crate::{play, tests};

tests![
    the_printed_lines_give_the_printed_cycles,
    settings_that_change_results_are_passed_over,
    the_handles_of_queries_are_no_results,
    verify_judges_by_the_reference,
    a_group_that_is_one_job_has_no_job_size_to_try,
    what_cannot_be_tuned_is_said,
];

#[derive(clap::Args)]
pub struct MillFlags {
    /// The body of the update.
    #[arg(long, default_value = "*grain += 1;")]
    body: String,
    /// Calls on its type, as the tuner prints them.
    #[arg(long, default_value = "")]
    calls: String,
    /// Each start in a process gives another world.
    #[arg(long)]
    fickle: bool,
}

#[derive(SpuData)]
struct Ground {
    weight: u32,
}

/// A game of one type, `grain`, which its flags describe.
pub struct Mill {
    system: JobSystem,
    grain_type: UpdateHandle,
    grains: Buffer<u32>,
}

fn call(update_type: UpdateType, text: &str) -> UpdateType {
    match text.trim_end_matches(')').split_once('(').unwrap() {
        ("batch", number) => update_type.batch(number.parse().unwrap()),
        ("stream_batch", number) => update_type.stream_batch(number.parse().unwrap()),
        ("buffers", number) => update_type.buffers(number.parse().unwrap()),
        ("one_job", "") => update_type.one_job(),
        ("fixed", "") => update_type.fixed(),
        _ => panic!("`UpdateType` has no method for `{text}`"),
    }
}

impl Game for Mill {
    type Flags = MillFlags;

    fn start(options: &Options, flags: MillFlags) -> Result<Mill> {
        static STARTS: AtomicU32 = AtomicU32::new(0);
        let source = format!(
            "#include \"update_type.h\"\n\
             static void update(const instance_t *self, u32 *grain) {{ {} }}\n\
             FOR_EACH_INSTANCE(update)",
            flags.body
        );
        let grain_type = UpdateType::new("grain").stream::<u32>("grain", Access::ReadWrite);
        let grain_type = grain_type.command::<Ground>().source("grain.c", &source);
        let mut system = options.job_system()?;
        let grain_type = system.register(flags.calls.split('.').skip(1).fold(grain_type, call))?;
        system.on_command(|_, _, _: Ground| {});
        let first = if flags.fickle { STARTS.fetch_add(1, Relaxed) } else { 0 };
        let grains = system.memory().alloc_from("grains", &[first; 600])?;
        Ok(Mill { system, grain_type, grains })
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }

    fn frame(&mut self) -> Result<u64> {
        let mut stage = Stage::update();
        let grains = stage.add(&mut self.grains);
        stage.add(Group::new(&self.grain_type).stream("grain", grains))?;
        self.system.run(stage)?;
        self.system.answer_queries(&|_: &SweptSphere| None::<Hit>)?;
        Ok(self.system.end_frame(&mut ()))
    }

    /// Only the low byte of a grain matters.
    fn verified_frame(&mut self) -> Result<u64> {
        let cycles = self.frame()?;
        let low_bytes = self.grains.iter().map(|grain| grain & 0xFF);
        spu_jobs::harness::verify::instances("grains", [7; 600], low_bytes, 0.0)?;
        Ok(cycles)
    }
}

/// The one line of the tuner's output that is no comment.
fn calls(printed: &str) -> &str {
    printed.lines().find(|line| !line.starts_with("//")).unwrap_or_default()
}

fn the_printed_lines_give_the_printed_cycles() {
    let desk = Desk::new(&[]);
    let printed = play(&desk, 0, "mill tune --calls .batch(2)").stdout;
    assert!(printed.contains("in place of .batch(2):\n.batch("), "{printed}");
    assert!(printed.contains("relies on jobs of at most 2"), "{printed}");
    let [before, after] = [".batch(2)", calls(&printed)].map(|calls| {
        play(&desk, 0, &format!("mill --calls {calls} --stats run.json"));
        let stats = desk.json("run.json");
        (stats["cycles"].as_u64().unwrap() / 3, stats["digest"].clone())
    });
    let ((slow, old_digest), (fast, new_digest)) = (before, after);
    assert!(fast < slow / 4 && old_digest == new_digest);
    assert!(
        printed.replace(',', "").contains(&format!("from {slow} to {fast} cycles")),
        "{printed}"
    );

    let again = play(&desk, 0, &format!("mill tune --calls {}", calls(&printed))).stdout;
    assert!(again.starts_with("// \"grain\" is best as it is."), "{again}");
}

fn settings_that_change_results_are_passed_over() {
    for (body, reason) in [
        ("*grain = self->index;", "it changes buffer `grains`"),
        ("send_Ground(self, (Ground){self->index});", "it changes the commands"),
        ("if (self->index == 2) self->gt->dma_get(grain, 1, 16, self->tag);", "fault"),
    ] {
        let run = play(&Desk::new(&[]), 0, &format!("mill tune --calls .batch(2) --body '{body}'"));
        assert!(run.stderr.contains(reason), "{body}: {}", run.stderr);
        let calls = calls(&run.stdout);
        assert!(calls.is_empty() || calls.starts_with(".batch(2)"), "{body}: {}", run.stdout);
    }
}

fn the_handles_of_queries_are_no_results() {
    let query = "*grain = sweep_sphere(self->gt, spu_splats(0.0f), spu_splats(1.0f), RADIUS, 0);";
    let trials = |radius: &str| {
        let body = query.replace("RADIUS", radius);
        play(&Desk::new(&[]), 0, &format!("mill tune --body '{body}'")).stderr
    };
    assert!(!trials("1").contains("passed over"));
    assert!(trials("self->index").contains("it changes the collision queries"));
}

fn verify_judges_by_the_reference() {
    let tune = |body: &str| {
        play(&Desk::new(&[]), 0, &format!("mill tune --verify --calls .batch(2) --body '{body}'"))
    };
    assert!(!tune("*grain = self->index << 8 | 7;").stderr.contains("passed over"));
    assert!(tune("*grain = self->index / 2 + 7;").stderr.contains("differs from the Rust version"));
}

fn a_group_that_is_one_job_has_no_job_size_to_try() {
    let trials = play(&Desk::new(&[]), 0, "mill tune --calls .one_job()").stderr;
    assert!(trials.contains(".stream_batch(") && !trials.contains(".batch("), "{trials}");
}

fn what_cannot_be_tuned_is_said() {
    for (status, flags, message) in [
        (0, "--calls .fixed()", "No update type ran that can be tuned"),
        (2, "--type grian", "did you mean `grain`?"),
        (1, "--fickle", "two runs with the same settings differ in buffer `grains`"),
        (125, "--body 'self->gt->dma_get(grain, 1, 16, 0);'", "grain.c:2"),
        (1, "--calls .buffers(4)", "its `buffers` is 4, and must be from 1 to 3"),
        (1, "--calls .stream_batch(0)", "its `stream_batch` is 0, and must be from 1 to 128"),
    ] {
        let run = play(&Desk::new(&[]), status, &format!("mill tune {flags}"));
        assert!((run.stdout.clone() + &run.stderr).contains(message), "{flags}: {run:?}");
    }
}
