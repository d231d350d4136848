//! What a game that uses the library is left with after a panic, a stop or a failure.

use std::fs::{self, File};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use spu_jobs::sim::{FaultKind, StopSwitch};
use spu_jobs::{
    Access, Buffer, Config, Error, Group, JobSystem, Running, SpuData, Stage, Stream, UpdateHandle,
    UpdateType,
};

use crate::events;

const COUNTER: &str = r#"#include "update_type.h"
static void update(const instance_t *self, u32 *count) {
    for (volatile u32 *now = count; *now == 1000;) {}
    send_Tick(self, (Tick){++*count});
    if (!self->index) self->gt->print("tick");
}
FOR_EACH_INSTANCE(update)
"#;
/// A count at which the fragment loops for ever.
const STUCK: u32 = 1000;
const INSTANCES: usize = 200;

#[derive(SpuData)]
struct Tick {
    count: u32,
}

/// Its handler lists the senders.
struct Game {
    system: JobSystem<Vec<usize>>,
    counter: UpdateHandle,
    counts: Buffer<u32>,
}

impl Game {
    fn new(config: Config) -> Game {
        let mut system = JobSystem::new(config.threads(4)).unwrap();
        let counter = UpdateType::new("counter").stream::<u32>("count", Access::ReadWrite);
        let counter = counter.command::<Tick>().batch(8).cycle_budget(u64::MAX);
        let counter = system.register(counter.source("counter.c", COUNTER)).unwrap();
        system.on_command(|heard: &mut Vec<usize>, sender, _: Tick| heard.push(sender.index));
        system.on_print(|_| {});
        let counts = system.memory().alloc("counts", INSTANCES).unwrap();
        Game { system, counter, counts }
    }

    fn kick(&mut self) -> Running<'_, Vec<usize>> {
        let mut stage = Stage::update();
        let counts = Stream::direct(stage.lend_mut(&mut self.counts));
        stage.add(Group::new(&self.counter).stream("count", counts)).unwrap();
        self.system.kick(stage).unwrap()
    }

    /// Runs one more frame, which must leave every instance at `count`.
    #[track_caller]
    fn assert_goes_on(&mut self, count: u32) {
        let mut heard = Vec::new();
        self.kick().wait().unwrap();
        self.system.end_frame(&mut heard);
        assert_eq!((self.counts.to_vec(), heard.len()), (vec![count; INSTANCES], INSTANCES));
    }
}

fn panic_message(action: impl FnOnce()) -> &'static str {
    *catch_unwind(AssertUnwindSafe(action)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_panic_in_a_handler_reaches_the_game_and_loses_no_other_command() {
    let mut game = Game::new(Config::default());
    game.system.on_command(|heard, sender, _: Tick| {
        heard.push(sender.index);
        assert!(sender.index != 49, "the handler's bug");
    });
    game.kick().wait().unwrap();
    let mut heard = Vec::new();
    assert_eq!(panic_message(|| _ = game.system.deliver(&mut heard)), "the handler's bug");
    assert_eq!(game.system.deliver(&mut heard), INSTANCES - 50);
    assert_eq!(heard, Vec::from_iter(0..INSTANCES));
    game.system.on_command(|heard, sender, _: Tick| heard.push(sender.index));
    game.assert_goes_on(2);
}

#[test]
fn a_panic_in_the_print_handler_leaves_the_stage_complete() {
    let mut game = Game::new(Config::default());
    game.system.on_print(|_| panic!("the printer's bug"));
    assert_eq!(panic_message(|| drop(game.kick().wait())), "the printer's bug");
    assert_eq!(game.system.deliver(&mut Vec::new()), INSTANCES);
    game.system.on_print(|_| {});
    game.assert_goes_on(2);
}

#[test]
fn a_panic_during_a_stage_abandons_it_even_if_a_job_never_ends() {
    let mut game = Game::new(Config::default());
    game.counts.set(0, &STUCK);
    let message = panic_message(|| {
        let _running = game.kick();
        panic!("the game's bug");
    });
    assert_eq!(message, "the game's bug");
    game.counts.set(0, &0);
    game.assert_goes_on(1);
}

#[test]
fn a_panic_that_ends_the_game_leaves_a_valid_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    panic_message(|| {
        let mut game = Game::new(Config::default());
        game.system.simulator_mut().start_trace(File::create(&path).unwrap());
        game.system.on_command(|_, _, _: Tick| panic!("the handler's bug"));
        game.assert_goes_on(1);
    });
    assert_eq!(events(&fs::read(path).unwrap(), "job"), INSTANCES / 8);
}

#[test]
fn the_stop_switch_ends_an_endless_job_and_names_its_line() {
    let switch = StopSwitch::default();
    let mut game = Game::new(Config::default().spus(1).stop(switch.clone()));
    game.counts.set(0, &STUCK);
    // The trace is the one thing that the game hears from while it waits.
    let mut stopper = Some(switch.clone());
    spu_sim::trace::observe(game.system.simulator_mut(), move |_, event| {
        if let spu_sim::trace::Event::Wait { .. } = event {
            stopper.take().inspect(|switch| switch.set(true));
        }
    });
    let error = game.kick().wait().unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(fault.kind, FaultKind::Interrupted);
    assert!(fault.to_string().contains("counter.c:"), "{fault}");
    switch.set(false);
    game.counts.set(0, &0);
    game.assert_goes_on(1);
}

#[test]
fn a_trace_that_cannot_be_written_is_reported_and_harms_no_frame() {
    let mut game = Game::new(Config::default());
    game.system.simulator_mut().start_trace(io::Cursor::new([0; 100]));
    (1..=20).for_each(|count| game.assert_goes_on(count));
    assert!(game.system.simulator().trace_has_failed());
    let error = game.system.simulator_mut().finish_trace().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn full_main_memory_is_an_error_that_the_game_can_mend() {
    use spu_jobs::bic::{ExternalRunner, Program, Task};

    let mut game = Game::new(Config::default());
    let memory = game.system.memory().clone();
    let program = Program::compile("copy.bic", "sinr 0 0\nsrout 1 0").unwrap();
    let mut runner = ExternalRunner::new(&mut game.system, &program).unwrap();
    let ticket = runner.submit(Task::new().port(0, 7));

    let hoard: Vec<_> =
        std::iter::from_fn(|| memory.alloc_sparse::<u8>("hoard", 16 << 20).ok()).collect();
    assert!(matches!(runner.wait(&mut game.system, ticket), Err(Error::OutOfMemory(_))));
    game.assert_goes_on(1);
    drop(hoard);
    let outcome = runner.wait(&mut game.system, ticket).unwrap().unwrap();
    assert_eq!(outcome.port(1), Some(&7.into()));
}
