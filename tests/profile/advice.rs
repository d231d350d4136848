//! Small games that are each bound by one cause get that verdict, and following its advice saves between
//! half of what it said and all of it.

use spu_jobs::profile::Bound;
use spu_jobs::{Access, Group, JobSystem, SpuData, Stage, Stream, UpdateType};
use spu_report::record::{Advice, Outcome, RunRecord};

use super::profiled;

const FRAMES: usize = 3;

/// A game of one stage, over one stream called `it`.
#[derive(Clone, Copy)]
struct Game<'a> {
    /// The fragment, whose first line is `game.c:1`.
    code: &'a str,
    instances: usize,
    batch: Option<usize>,
    /// Whether it has a stream helper of its own, with two buffers.
    is_tuned: bool,
    is_one_job: bool,
    /// If not 0, each element lies in an object of so many bytes.
    stride: usize,
    /// The PPU's work during the stage, and after it.
    ppu: [u64; 2],
}

impl Game<'_> {
    fn new(instances: usize, code: &str) -> Game<'_> {
        Game {
            code,
            instances,
            batch: None,
            is_tuned: false,
            is_one_job: false,
            stride: 0,
            ppu: [0; 2],
        }
    }

    fn play<T: SpuData>(self) -> RunRecord {
        let mut system = JobSystem::new(profiled(6)).unwrap();
        let text = format!(
            "#include \"update_type.h\"\n#include <spu_intrinsics.h>\n#line 1\n{}",
            self.code
        );
        let mut update = UpdateType::new("unit").stream::<T>("it", Access::ReadWrite);
        if let Some(batch) = self.batch {
            update = update.batch(batch);
        }
        if self.is_one_job {
            update = update.one_job();
        }
        if self.is_tuned {
            update = update.stream_batch(16).buffers(2);
        }
        let update = system.register(update.source("game.c", &text));
        let update = update.unwrap_or_else(|error| panic!("{error}"));
        let stride = self.stride.max(T::SIZE);
        let mut objects = system.memory().alloc::<u8>("objects", self.instances * stride).unwrap();
        let mut frames = Vec::new();
        for _ in 0..FRAMES {
            let start = system.simulator().cycles();
            let mut stage = Stage::update();
            let it = Stream::<T>::strided(stage.lend_mut(&mut objects), self.instances, stride, 0);
            stage.add(Group::new(&update).stream("it", it)).unwrap();
            let mut running = system.kick(stage).unwrap();
            if self.ppu[0] > 0 {
                running.ppu_work("paths", self.ppu[0]);
            }
            running.wait().unwrap_or_else(|error| panic!("{error}"));
            if self.ppu[1] > 0 {
                system.ppu_work("paths", self.ppu[1]);
            }
            system.end_frame(&mut ());
            frames.push(system.simulator().cycles() - start);
        }
        RunRecord::new(system.simulator(), Outcome::default(), frames)
    }
}

/// Checks a game's verdict and the words of its first advice. `follow` plays the game as advised.
#[track_caller]
pub fn check(
    before: RunRecord,
    bound: Bound,
    words: &[&str],
    follow: impl Fn(&Advice) -> RunRecord,
) {
    let verdict = before.verdict.unwrap();
    let advice = &verdict.advice[0];
    let text = format!("{} {}", advice.finding, advice.change);
    let shares: Vec<_> = Bound::ALL.iter().map(|&it| (it, verdict.share(it))).collect();
    assert_eq!((verdict.bound, advice.cause), (bound, bound), "{shares:.2?}\n{text}");
    assert!(words.iter().all(|word| text.contains(word)), "{text}");

    let said = advice.most_saved_cycles;
    let saved = verdict.cycles.saturating_sub(follow(advice).cycles.unwrap());
    println!(
        "{bound}: {saved} of {said} cycles, {:.2}, in a run of {}\n{text}",
        saved as f64 / said as f64,
        verdict.cycles
    );
    assert!((said / 2..=said).contains(&saved));
    assert!(saved > verdict.cycles / 4, "the cause did not bound it");
}

fn with_batch<T: SpuData>(game: Game<'_>, advice: &Advice) -> RunRecord {
    Game { batch: Some(advice.batch.unwrap() as usize), ..game }.play::<T>()
}

const INCREMENT: &str = "static void update(const instance_t *self, u32 *it) { ++*it; }
    FOR_EACH_INSTANCE(update)";

/// The steps of a [`chain`] whose first hundred instances have most of the work.
const CROWDED_CORNER: &str = "self->info->m_first + self->index < 100 ? 400 : 4";

/// A chain of so many results, each of which needs the last.
fn chain(steps: &str) -> String {
    format!(
        "static void update(const instance_t *self, f32 *it) {{
            f32 x = *it;
            for (u32 i = 0, steps = {steps}; i < steps; i++) x = (x * x - 0.25f) * x - 0.125f;
            *it = x;
        }}
        FOR_EACH_INSTANCE(update)"
    )
}

#[test]
fn tiny_elements() {
    let game = Game::new(49_152, INCREMENT);
    check(game.play::<u32>(), Bound::Compute, &["stream `it`", "Stream 32 as one"], |_| {
        let arrays = "static void update(const instance_t *self, u32 (*it)[32]) {
                for (int i = 0; i < 32; i++) ++(*it)[i];
            }
            FOR_EACH_INSTANCE(update)";
        Game::new(game.instances / 32, arrays).play::<[u32; 32]>()
    });
}

#[test]
fn one_increment_of_a_small_struct_is_never_told_to_use_vectors() {
    fn check<const WORDS: usize>(instances: usize) {
        let code = INCREMENT.replace("u32 *it", &format!("u32 (*it)[{WORDS}]"));
        let game =
            Game::new(instances, &code.replace("++*it", "++(*it)[1]")).play::<[u32; WORDS]>();
        let verdict = game.verdict.unwrap();
        let is_about_streams = verdict.advice[0].line.is_none();
        assert!(is_about_streams, "{instances} of {WORDS} words: {:?}", verdict.advice);
    }
    for instances in [12_000, 100_000] {
        check::<2>(instances);
        check::<3>(instances);
        check::<4>(instances);
    }
}

#[test]
fn a_tuned_stream_helper_is_not_taken_for_the_games_own_code() {
    let own_code = |is_tuned| {
        let run = Game { is_tuned, ..Game::new(12_288, INCREMENT) }.play::<u32>();
        run.verdict.unwrap().stages[0].parts[0].columns()[0]
    };
    let (plain, tuned) = (own_code(false), own_code(true));
    assert!(tuned.abs_diff(plain) < plain / 10, "{plain} and {tuned}");
}

#[test]
fn streaming_of_elements_that_move_in_pieces() {
    let code = "static void update(const instance_t *self, u32 (*it)[3]) { ++(*it)[0]; }
        FOR_EACH_INSTANCE(update)";
    let game = Game { stride: 100, ..Game::new(12_000, code) };
    let words = ["stream `it`", "a buffer of their own"];
    check(game.play::<[u32; 3]>(), Bound::Streaming, &words, |_| {
        Game { stride: 0, ..game }.play::<[u32; 3]>()
    });
}

#[test]
fn uploads() {
    let code = "static f32 curve[6000] = {1, 2};
        static void update(const instance_t *self, u32 *it) { curve[0] += 0; *it += curve[*it & 4095]; }
        FOR_EACH_INSTANCE(update)";
    let words = ["24,000 bytes of `curve`", "`const`"];
    let run = Game::new(2400, code).play::<u32>();
    let advice = &run.verdict.as_ref().unwrap().advice;
    assert!(advice.iter().all(|advice| advice.streams.is_empty()), "{advice:?}");
    check(run, Bound::Uploads, &words, |_| {
        let constant = code.replace("static f32", "static const f32").replace("curve[0] += 0;", "");
        Game::new(2400, &constant).play::<u32>()
    });
}

#[test]
fn tiny_jobs() {
    let game = Game { batch: Some(4), ..Game::new(2400, INCREMENT) };
    let words = ["600 jobs", "`.batch(400)`"];
    check(game.play::<u32>(), Bound::Dispatch, &words, |advice| with_batch::<u32>(game, advice));
}

#[test]
fn barrier_idling() {
    let crowded_corner = chain(CROWDED_CORNER);
    let game = Game::new(2400, &crowded_corner);
    let words = ["stage `update`", "`unit`", "`.batch("];
    check(game.play::<f32>(), Bound::Imbalance, &words, |advice| with_batch::<f32>(game, advice));
}

#[test]
fn barrier_idling_of_too_few_jobs() {
    let code = chain("40");
    for batch in [2400, 1200, 800] {
        let game = Game { batch: Some(batch), ..Game::new(2400, &code) };
        let follow = |advice: &Advice| with_batch::<f32>(game, advice);
        check(game.play::<f32>(), Bound::Imbalance, &["`.batch("], follow);
    }
}

#[test]
fn batches_save_what_they_say() {
    let table = "static f32 curve[5000] = {1};
        static void update(const instance_t *self, f32 *it) { curve[1] += 1; *it = curve[self->index & 255]; }
        FOR_EACH_INSTANCE(update)";
    let corner = chain("self->info->m_first + self->index < 50 ? 500 : 2");
    let mut followed = 0;
    for code in [&chain("1"), &chain("20"), &corner, table] {
        for (instances, batch) in [(100, 2), (100, 700), (1000, 16), (1000, 700), (6000, 64)] {
            let game = Game { batch: Some(batch), ..Game::new(instances, code) };
            let verdict = game.play::<f32>().verdict.unwrap();
            for advice in verdict.advice.iter().filter(|advice| advice.batch.is_some()) {
                let saved =
                    verdict.cycles.saturating_sub(with_batch::<f32>(game, advice).cycles.unwrap());
                let said = advice.most_saved_cycles;
                assert!(
                    (said / 2..=said).contains(&saved),
                    "{saved} of {instances} by {batch}: {advice:?}\n{code}"
                );
                followed += 1;
            }
        }
    }
    assert!(followed >= 15, "{followed}");
}

/// Plays a stage for each of these updates, all over the same numbers.
fn play_in_turn(instances: usize, updates: &[(&str, &str)]) -> RunRecord {
    let mut system = JobSystem::<()>::new(profiled(6)).unwrap();
    let mut register = |&(name, body): &(&str, &str)| {
        let text = format!(
            "#include \"update_type.h\"
            static void update(const instance_t *self, f32 *it) {{ {body} }}
            FOR_EACH_INSTANCE(update)"
        );
        let update =
            UpdateType::new(name).stream::<f32>("it", Access::ReadWrite).batch(instances / 6);
        system.register(update.source("game.c", &text)).unwrap()
    };
    let updates: Vec<_> = updates.iter().map(&mut register).collect();
    let mut numbers = system.memory().alloc::<f32>("numbers", instances).unwrap();
    for update in updates.iter().cycle().take(FRAMES * updates.len()) {
        let mut stage = Stage::update();
        let it = stage.add(&mut numbers);
        stage.add(Group::new(update).stream("it", it)).unwrap();
        system.run(stage).unwrap();
    }
    RunRecord::new(system.simulator(), Outcome::default(), Vec::new())
}

#[test]
fn an_update_that_is_all_overhead_joins_another() {
    let [grow, cool] = ["*it += 1;", "*it *= 0.5f;"];
    let apart = play_in_turn(192, &[("grow", grow), ("cool", cool)]);
    check(apart, Bound::Dispatch, &["in another update of the same instances"], |_| {
        play_in_turn(192, &[("both", &[grow, cool].concat())])
    });
}

#[test]
fn synchronisation() {
    let play = |before_the_loop: &str, in_the_loop: &str, after_the_loop: &str| {
        let text = format!(
            "#include \"update_type.h\"
            static void update(const instance_t *self, const total_atomics_t *total, const u32 *it) {{
                {before_the_loop} for (u32 i = 0; i < 16; i++) {{ {in_the_loop} }} {after_the_loop}
            }}
            FOR_EACH_INSTANCE(update)"
        );
        let mut system = JobSystem::<()>::new(profiled(6)).unwrap();
        let update =
            UpdateType::new("unit").atomics::<u32>("total").stream::<u32>("it", Access::Read);
        let update = system.register(update.source("game.c", &text)).unwrap();
        let numbers = system.memory().alloc_from("numbers", &[1_u32; 96]).unwrap();
        let mut total = system.memory().alloc::<u32>("total", 1).unwrap();
        let mut stage = Stage::update();
        let group = Group::new(&update).atomics("total", stage.lend_atomic(&mut total));
        let it = stage.add(&numbers);
        stage.add(group.stream("it", it)).unwrap();
        system.run(stage).unwrap();
        assert_eq!(total.get(0), 96 * 16);
        RunRecord::new(system.simulator(), Outcome::default(), Vec::new())
    };
    let shared = play("", "atomics_add(total, 0, *it);", "");
    check(shared, Bound::Synchronisation, &["game.c:3", "Share less"], |_| {
        play("u32 sum = 0;", "sum += *it;", "atomics_add(total, 0, sum);")
    });
}

#[test]
fn a_group_that_is_one_job_is_given_no_batch_size() {
    let code = chain("40");
    let verdict =
        Game { is_one_job: true, ..Game::new(2400, &code) }.play::<f32>().verdict.unwrap();
    assert!(verdict.advice[0].change.contains("always one job"), "{:?}", verdict.advice);
    assert!(verdict.advice.iter().all(|advice| advice.batch.is_none()), "{:?}", verdict.advice);
}

#[test]
fn uneven_instances_are_not_told_to_go_back_to_large_jobs() {
    let code = chain(CROWDED_CORNER);
    let game = Game::new(2400, &code);
    let mended = with_batch::<f32>(game, &game.play::<f32>().verdict.unwrap().advice[0]);
    let advice = mended.verdict.unwrap().advice;
    assert!(advice.iter().all(|advice| advice.batch.is_none_or(|batch| batch < 48)), "{advice:?}");
}

#[test]
fn dma_latency() {
    let one_at_a_time = "void fragment_main(FRAGMENT_PARAMETERS) {
            for (u32 i = 0; i < info->m_count; i++) {
                gt->dma_get(work_buffer, stream_ea(instance_streams, i), 16, tags[0]);
                gt->dma_wait(tags[0]);
                ++*(u32 *)work_buffer;
                gt->dma_put(work_buffer, stream_ea(instance_streams, i), 16, tags[0]);
                gt->dma_wait(tags[0]);
            }
        }";
    let words = ["at game.c:4 for the get of 16 bytes at game.c:3", "`FOR_EACH_INSTANCE`"];
    check(Game::new(2400, one_at_a_time).play::<[u32; 4]>(), Bound::DmaLatency, &words, |_| {
        let streamed = "static void update(const instance_t *self, u32 (*it)[4]) { ++(*it)[0]; }
            FOR_EACH_INSTANCE(update)";
        Game::new(2400, streamed).play::<[u32; 4]>()
    });
}

#[test]
fn dma_latency_of_transfers_that_are_batched_already() {
    let code = |ahead: u32| {
        format!(
            "static volatile u32 near[2][2][4] __attribute__((aligned(16)));
            void fragment_main(FRAGMENT_PARAMETERS) {{
                const u32 pairs = info->m_count / 2, ea = stream_ea(instance_streams, 0);
                for (u32 n = 0; n < pairs + {ahead}; n++) {{
                    for (u32 i = 0; i < 2 && n < pairs; i++)
                        gt->dma_get((void *)near[n & 1][i], ea + 32 * n + 16 * i, 16, tags[n & 1]);
                    if (n < {ahead}) continue;
                    gt->dma_wait(tags[(n - {ahead}) & 1]);
                    for (u32 i = 0; i < 16; i++) near[(n - {ahead}) & 1][0][0] += i;
                }}
            }}"
        )
    };
    let play = |ahead| Game::new(4800, &code(ahead)).play::<[u32; 4]>();
    check(play(0), Bound::DmaLatency, &["game.c:8", "Work while they move"], |_| play(1));
}

#[test]
fn dma_bandwidth() {
    let whole = "static void update(const instance_t *self, u32 (*it)[128]) { ++(*it)[0]; }
        FOR_EACH_INSTANCE(update)";
    let words = ["512 bytes of `it`", "the fields that the update uses"];
    check(Game::new(6000, whole).play::<[u32; 128]>(), Bound::DmaBandwidth, &words, |_| {
        Game::new(6000, INCREMENT).play::<u32>()
    });
}

#[test]
fn dma_bandwidth_of_a_field_in_large_objects() {
    let game = Game { stride: 256, ..Game::new(12_000, INCREMENT) };
    let words = ["stream `it`", "a buffer of their own"];
    check(game.play::<u32>(), Bound::DmaBandwidth, &words, |_| {
        Game { stride: 0, ..game }.play::<u32>()
    });
}

#[test]
fn compute() {
    let words = ["at game.c:3", "four instances at once"];
    check(Game::new(2304, &chain("40")).play::<f32>(), Bound::Compute, &words, |_| {
        let fours = "static void update(const instance_t *self, u32 count, f32 *const *it) {
                for (u32 n = 0; n < count; n += 4) {
                    vec_float4 x = {*it[n], *it[n + 1], *it[n + 2], *it[n + 3]};
                    for (u32 i = 0; i < 40; i++)
                        x = (x * x - spu_splats(0.25f)) * x - spu_splats(0.125f);
                    for (u32 lane = 0; lane < 4; lane++) *it[n + lane] = spu_extract(x, lane);
                }
            }
            FOR_EACH_BATCH(update)";
        Game::new(2304, fours).play::<f32>()
    });
}

#[test]
fn branches() {
    // No select can stand for a volatile store. `kept` stops the loop from being vectorised as well.
    let code = "static void update(const instance_t *self, u32 *it) {
            u32 bits = self->index * 40503, sum = *it; volatile u32 last;
            if (bits & 256) { last = 1; sum += 3; } else { last = 2; sum ^= 5; }
            if (bits & 512) { last = 3; sum += 19; }
            if (bits & 1024) { last = 4; sum += 3; }
            if (bits & 2048) { last = 5; sum ^= 6; }
            if (bits & 4096) { last = 6; sum += 9; }
            if (bits & 8192) { last = 7; sum ^= 12; }
            volatile u32 kept = *it = sum;
        }
        FOR_EACH_INSTANCE(update)";
    check(Game::new(12_000, code).play::<u32>(), Bound::Branches, &["game.c:", "select"], |_| {
        Game::new(12_000, &code.replace("volatile u32 last", "u32 last")).play::<u32>()
    });
}

#[test]
fn the_ppu() {
    let code = chain("40");
    let game = Game::new(2400, &code);
    let stage = game.play::<f32>().frame_cycles[1];
    let words = ["`paths`", "between a stage's `kick` and `wait`"];
    check(Game { ppu: [0, stage], ..game }.play::<f32>(), Bound::Ppu, &words, |_| {
        Game { ppu: [stage, 0], ..game }.play::<f32>()
    });
}

#[test]
fn the_table_has_every_cycle_and_undeclared_ppu_work_is_noticed() {
    let game = Game::new(2400, INCREMENT);
    let run = game.play::<u32>();
    assert!(run.has_undeclared_ppu());
    let verdict = run.verdict.as_ref().unwrap();
    let [stage] = &verdict.stages[..] else { panic!("{:?}", verdict.stages) };
    let part = &stage.parts[0];
    assert_eq!((&*stage.name, stage.runs, Some(stage.cycles)), ("update", 3, run.cycles));
    assert_eq!((&*part.fragment, part.jobs, part.instances), ("unit", 3 * 24, 3 * 2400));
    assert_eq!(part.columns().iter().sum::<u64>() + stage.idle_cycles, 6 * stage.cycles);
    // The macro's line is the job system's, so only the update's own is named.
    assert_eq!(verdict.lines.iter().map(|it| it.line.line).collect::<Vec<_>>(), [Some(1)]);
    assert_eq!(
        RunRecord::from_json(run.to_json().as_bytes()).unwrap().verdict.unwrap().stages,
        verdict.stages
    );

    let declared = Game { ppu: [10, 20], ..game }.play::<u32>();
    assert!(!declared.has_undeclared_ppu());
    let work = &declared.verdict.unwrap().ppu_work[0];
    assert_eq!((work.cycles_during_stages, work.cycles_between_stages), (30, 60));
}
