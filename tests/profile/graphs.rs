//! The two bounds, what idle SPUs wait for, and the advice that leads to a graph and on from there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use spu_jobs::profile::Bound;
use spu_jobs::{
    Access, Background, Buffer, CycleClass, Graph, Group, JobSystem, Stage, Task, UpdateHandle,
    UpdateType,
};
use spu_report::record::{Outcome, RunRecord};
use spu_sim::graph::Awaited;
use spu_sim::trace::{Event, observe};

use super::advice::check;
use super::profiled;

const FRAMES: usize = 3;
const INSTANCES: usize = 1200;

/// One step of a frame, which changes one of the game's buffers.
#[derive(Clone, Copy)]
enum Step {
    /// An update of so many rounds for each instance, in jobs of this size.
    Update {
        name: &'static str,
        buffer: usize,
        rounds: u32,
        batch: usize,
    },
    Task {
        name: &'static str,
        buffer: usize,
        cycles: u64,
    },
}

const fn serial(name: &'static str, buffer: usize, rounds: u32) -> Step {
    Step::Update { name, buffer, rounds, batch: INSTANCES }
}

const fn parallel(name: &'static str, buffer: usize, rounds: u32) -> Step {
    Step::Update { name, buffer, rounds, batch: 50 }
}

/// What the timeline was heard to have.
#[derive(Default)]
struct Heard {
    /// The lengths of jobs, by their names.
    jobs: BTreeMap<String, Vec<u64>>,
    /// By SPU, its jobs and its gaps.
    lanes: BTreeMap<usize, Vec<Range<u64>>>,
    /// The gaps' cycles, by what they waited for.
    gaps: BTreeMap<String, u64>,
}

struct Game {
    system: JobSystem,
    steps: Vec<(Step, Option<UpdateHandle>)>,
    buffers: Vec<Buffer<f32>>,
    frames: Vec<u64>,
    heard: Arc<Mutex<Heard>>,
}

impl Heard {
    fn add(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        let length = cycles.end - cycles.start;
        match *event {
            Event::Work { spu, name, .. } => {
                self.jobs.entry(name.into()).or_default().push(length);
                self.lanes.entry(spu).or_default().push(cycles);
            }
            Event::Idle { spu, graph, awaited, .. } => {
                let name = |node: usize| &graph.unwrap().nodes[node].name;
                let what = match awaited {
                    Awaited::Edge { next, cause } => {
                        format!(
                            "{} before {} for {}",
                            name(cause.job.node),
                            name(next),
                            cause.reason.name()
                        )
                    }
                    Awaited::Barrier(last) => format!("{} at the end", name(last.node)),
                    other => format!("{other:?}"),
                };
                *self.gaps.entry(what).or_default() += length;
                self.lanes.entry(spu).or_default().push(cycles);
            }
            _ => {}
        }
    }
}

impl Game {
    fn new(spus: usize, steps: &[Step]) -> Game {
        let mut system = JobSystem::new(profiled(spus)).unwrap();
        let heard = Arc::new(Mutex::new(Heard::default()));
        let listener = heard.clone();
        observe(system.simulator_mut(), move |cycles, event| {
            listener.lock().unwrap().add(cycles, event)
        });
        let mut register = |step: &Step| {
            let &Step::Update { name, rounds, batch, .. } = step else { return None };
            let text = format!(
                "#include \"update_type.h\"
                static void update(const instance_t *self, f32 *it) {{
                    f32 x = *it;
                    for (u32 i = 0; i < {rounds}; i++) x = (x * x - 0.25f) * x - 0.125f;
                    *it = x;
                }}
                FOR_EACH_INSTANCE(update)"
            );
            let update = UpdateType::new(name).stream::<f32>("it", Access::ReadWrite).batch(batch);
            Some(system.register(update.source("game.c", &text)).unwrap())
        };
        let steps = steps.iter().map(|step| (*step, register(step))).collect();
        let buffers = ["a", "b", "c"].map(|name| system.memory().alloc(name, INSTANCES).unwrap());
        Game { system, steps, buffers: buffers.into(), frames: Vec::new(), heard }
    }

    fn run_graph(&mut self) {
        let mut graph = Graph::new("frame");
        let lent: Vec<_> = self.buffers.iter_mut().map(|buffer| graph.lend_mut(buffer)).collect();
        for (step, update) in &self.steps {
            match *step {
                Step::Update { buffer, .. } => {
                    graph
                        .add(Group::new(update.as_ref().unwrap()).stream("it", lent[buffer]))
                        .unwrap();
                }
                Step::Task { name, buffer, cycles } => {
                    graph
                        .add_task(Task::new(name, cycles).writes(lent[buffer]), |_| Ok(()))
                        .unwrap();
                }
            }
        }
        self.system.run(graph).unwrap();
    }

    fn run_stages(&mut self) {
        for (step, update) in &self.steps {
            match *step {
                Step::Update { name, buffer, .. } => {
                    let mut stage = Stage::named(name);
                    let it = stage.add(&mut self.buffers[buffer]);
                    stage.add(Group::new(update.as_ref().unwrap()).stream("it", it)).unwrap();
                    self.system.run(stage).unwrap();
                }
                Step::Task { name, cycles, .. } => self.system.ppu_work(name, cycles),
            }
        }
    }

    fn play(mut self, frames: usize, mut frame: impl FnMut(&mut Game)) -> Game {
        for _ in 0..frames {
            frame(&mut self);
            self.frames.push(self.system.end_frame(&mut ()));
        }
        self
    }

    fn record(&self) -> RunRecord {
        RunRecord::new(self.system.simulator(), Outcome::default(), self.frames.clone())
    }
}

fn as_graph(steps: &[Step]) -> RunRecord {
    Game::new(6, steps).play(FRAMES, Game::run_graph).record()
}

fn as_stages(steps: &[Step]) -> RunRecord {
    Game::new(6, steps).play(FRAMES, Game::run_stages).record()
}

#[test]
fn the_critical_path_is_the_longest_chain_of_jobs_on_any_number_of_spus() {
    let steps = [
        serial("first", 0, 80),
        serial("beside", 1, 120),
        Step::Task { name: "task", buffer: 0, cycles: 70_000 },
        serial("last", 0, 80),
    ];
    for spus in [1, 2, 6] {
        let game = Game::new(spus, &steps).play(1, Game::run_graph);
        let jobs = &game.heard.lock().unwrap().jobs;
        let verdict = game.system.simulator().profile().unwrap().verdict;
        let path = jobs["first"][0] + 70_000 + jobs["last"][0];
        assert_eq!(verdict.critical_path, Some(path), "{spus}");
        assert_eq!(verdict.total_work, jobs.values().flatten().sum::<u64>().div_ceil(spus as u64));
        // One of the two is all that there is to this frame.
        assert!(verdict.cycles - verdict.total_work.max(path) <= 70_000, "{verdict:?}");
    }
}

#[test]
fn the_critical_path_leads_through_barriers_and_single_ranges() {
    let steps = [parallel("first", 0, 20), parallel("second", 0, 20), parallel("apart", 1, 10)];
    let longest =
        |game: &Game, name: &str| *game.heard.lock().unwrap().jobs[name].iter().max().unwrap();
    let path = |game: &Game| game.record().verdict.unwrap().critical_path_cycles.unwrap();

    let staged = Game::new(6, &steps).play(1, |game| {
        game.run_stages();
        game.system.ppu_work("sound", 1000);
    });
    assert_eq!(
        path(&staged),
        ["first", "second", "apart"].map(|it| longest(&staged, it)).iter().sum::<u64>() + 1000
    );

    let graph = Game::new(6, &steps).play(1, Game::run_graph);
    let (first, second) = (longest(&graph, "first"), longest(&graph, "second"));
    assert!((first.max(second) * 3 / 2..=first + second).contains(&path(&graph)));
}

#[test]
fn idle_spus_have_waited_for_what_their_next_jobs_needed() {
    let steps = [
        serial("sort", 0, 20),
        parallel("use", 0, 20),
        Step::Task { name: "count", buffer: 0, cycles: 50_000 },
        parallel("draw", 0, 20),
    ];
    let game = Game::new(6, &steps).play(1, |game| {
        game.system.ppu_work("input", 700);
        game.run_graph();
        game.system.ppu_work("sound", 900);
    });
    let Heard { jobs, gaps, .. } = &*game.heard.lock().unwrap();
    assert_eq!(gaps["sort before use for a"], 5 * jobs["sort"][0]);
    assert_eq!(gaps["count before draw for a"], 6 * 50_000);
    assert_eq!((gaps["Kick"], gaps["FrameEnd"]), (6 * 700, 6 * 900));
    assert!(
        gaps["use before count for a"] + gaps["draw at the end"] < 12 * jobs["use"][0]
            && gaps.len() == 6,
        "{gaps:?}"
    );
}

#[test]
fn a_gap_behind_a_chain_of_jobs_is_shared_out_among_them() {
    let steps = [serial("long", 0, 30), serial("short", 0, 1), parallel("use", 0, 1)];
    for steps in [&steps[..], &steps[..2]] {
        let game = Game::new(6, steps).play(1, Game::run_graph);
        let Heard { jobs, gaps, .. } = &*game.heard.lock().unwrap();
        assert_eq!(gaps["long before short for a"], 5 * jobs["long"][0], "{gaps:?}");
    }
}

#[test]
fn every_idle_cycle_of_random_frames_is_explained_once() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let step = |name| match random.u32(..4) {
            0 => Step::Task { name, buffer: random.usize(..3), cycles: random.u64(..90_000) },
            _ => Step::Update {
                name,
                buffer: random.usize(..3),
                rounds: 4,
                batch: random.usize(40..1300),
            },
        };
        let steps = ["p", "q", "r", "s", "t"].map(step);
        let frame = if seed % 3 == 0 { Game::run_stages } else { Game::run_graph };
        let game = Game::new(random.usize(1..=8), &steps).play(2, frame);
        let stats = game.system.simulator().stats();
        let Heard { lanes, gaps, .. } = &mut *game.heard.lock().unwrap();
        assert_eq!(
            gaps.values().sum::<u64>(),
            stats.total().cycles[CycleClass::Idle],
            "{seed}: {gaps:?}"
        );
        for lane in lanes.values_mut() {
            lane.sort_by_key(|cycles| cycles.start);
            assert!(lane.windows(2).all(|pair| pair[0].end == pair[1].start), "{seed}: {lane:?}");
        }
        let verdict = game.record().verdict.unwrap();
        assert!(
            verdict.critical_path_cycles.unwrap().max(verdict.total_work_cycles.unwrap())
                <= verdict.cycles
        );
    }
}

#[test]
fn stages_that_need_not_wait_are_told_to_be_a_graph() {
    let steps = [
        serial("sort", 0, 20),
        serial("plan", 1, 20),
        serial("census", 2, 20),
        parallel("steer", 0, 20),
    ];
    let words = ["4 stages", "need not wait for the end of stage `", "one `Graph`"];
    // Smaller jobs would help these too, but each for one stage only.
    check(as_stages(&steps), Bound::Imbalance, &words, |_| as_graph(&steps));
}

#[test]
fn a_graph_saves_what_random_stages_were_told() {
    let mut followed = 0;
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let step = |name| Step::Update {
            name,
            buffer: random.usize(..3),
            rounds: random.u32(5..30),
            batch: [1200, 600, 300, 176, 50][random.usize(..5)],
        };
        let steps = ["p", "q", "r", "s"].map(step);
        let verdict = as_stages(&steps).verdict.unwrap();
        let saved = verdict.cycles.saturating_sub(as_graph(&steps).cycles.unwrap());
        match verdict.advice.iter().find(|advice| advice.change.contains("one `Graph`")) {
            Some(advice) => {
                let said = advice.most_saved_cycles;
                println!(
                    "{seed}: {:.2} of {:.2}",
                    saved as f64 / said as f64,
                    said as f64 / verdict.cycles as f64
                );
                assert!((said / 2..=said).contains(&saved), "{seed}: {saved} of {said}");
                followed += 1;
            }
            None => assert!(saved < verdict.cycles / 20, "{seed}: {saved} of {}", verdict.cycles),
        }
    }
    assert!(followed >= 8, "{followed}");
}

#[test]
fn stages_that_each_need_all_of_the_last_are_not() {
    let verdict = as_stages(&[serial("sort", 0, 20), parallel("use", 0, 20), serial("sum", 0, 20)])
        .verdict
        .unwrap();
    assert!(
        verdict.advice.iter().all(|it| !it.change.contains("one `Graph`")),
        "{:?}",
        verdict.advice
    );
}

#[test]
fn a_graph_is_told_which_node_to_cut_finer() {
    let steps = |batch| {
        [
            Step::Update { name: "sort", buffer: 0, rounds: 20, batch },
            parallel("use", 0, 20),
            serial("apart", 1, 4),
        ]
    };
    let words = ["graph `frame` as they wait for `sort`", "Give `sort` `.batch("];
    check(as_graph(&steps(INSTANCES)), Bound::Imbalance, &words, |advice| {
        as_graph(&steps(advice.batch.unwrap() as usize))
    });
}

#[test]
fn small_jobs_are_blamed_only_where_the_graph_waits_for_them() {
    let steps = |beside, batch| {
        [serial("sort", 0, beside), Step::Update { name: "tiny", buffer: 1, rounds: 1, batch }]
    };
    let hidden = as_graph(&steps(40, 4)).verdict.unwrap().advice;
    assert!(
        hidden.iter().all(|it| it.batch.is_none() || it.fragment.as_deref() == Some("sort")),
        "{hidden:?}"
    );

    let follows = |batch| [parallel("first", 1, 1), steps(0, batch)[1]];
    check(as_graph(&follows(4)), Bound::Dispatch, &["`tiny`", "`.batch("], |advice| {
        as_graph(&follows(advice.batch.unwrap() as usize))
    });
}

#[test]
fn a_graph_that_waits_for_a_task_is_bound_by_the_ppu() {
    let steps = |buffer| {
        [
            parallel("move", 0, 33),
            Step::Task { name: "paths", buffer, cycles: 250_000 },
            parallel("use", 0, 33),
        ]
    };
    check(as_graph(&steps(0)), Bound::Ppu, &["task `paths`", "do without its result"], |_| {
        as_graph(&steps(1))
    });
}

#[test]
fn graphs_that_are_always_in_flight_have_the_verdict_of_their_jobs() {
    let mut game = Game::new(6, &[parallel("drift", 0, 20)]);
    let update = game.steps[0].1.clone().unwrap();
    let mut sides: Vec<_> = game.buffers.drain(..2).map(Background::new).collect();
    let game = game.play(12, |game| {
        let side = &mut sides[game.frames.len() % 2];
        side.wait(&game.system).unwrap();
        let kicked = side.kick(&game.system, |buffer| {
            let mut graph = Graph::new("effects");
            let all = graph.lend_mut(buffer);
            graph.add(Group::new(&update).stream("it", all))?;
            Ok(graph)
        });
        kicked.unwrap();
        game.system.ppu_work("sound", 1000);
    });
    // The frames that are over have been shared out, though no moment has been without a graph.
    let so_far = game.system.simulator().profile().unwrap().verdict;
    assert_eq!(so_far.bound, Bound::Compute, "{so_far:?}");
    game.system.wait_for_all().unwrap();
    let verdict = game.system.simulator().profile().unwrap().verdict;
    let idle = game.system.simulator().stats().total().cycles[CycleClass::Idle];
    let idle_share = verdict.share(Bound::Imbalance) + verdict.share(Bound::Ppu);
    assert!((idle_share - idle as f64 / (6 * verdict.cycles) as f64).abs() < 1e-6, "{verdict:?}");
    assert!(
        (verdict.cycles * 3 / 4..verdict.cycles).contains(&verdict.cycles_without_dma_wait),
        "{verdict:?}"
    );
}
