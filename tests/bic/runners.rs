//! How the runners are driven, and the helpers that hold them against each other.

use std::time::Duration;

use spu_bic::{ExternalRunner, InternalRunner, Outcome, Program, RunError, Status, Task, Value};
use spu_jobsys::{Config, JobSystem, Stage};

pub type Results = Vec<Result<Outcome, RunError>>;

pub fn on_ppu(program: &Program, tasks: &[Task]) -> Results {
    tasks.iter().map(|task| InternalRunner::new(program, task.clone()).finish()).collect()
}

fn system() -> JobSystem {
    JobSystem::new(Config::default()).unwrap()
}

/// Also says whether the program was translated to SPU code.
pub fn on_spus(program: &Program, tasks: &[Task]) -> (bool, Results) {
    let mut system = system();
    let mut runner = ExternalRunner::new(&mut system, program).unwrap();
    (runner.is_translated(), runner.run(&mut system, tasks.to_vec()).unwrap())
}

/// Equality that tells 0.0 from -0.0, and takes a NaN to be itself.
pub fn identical(a: &Value, b: &Value) -> bool {
    a.as_float().zip(b.as_float()).map_or(a == b, |(a, b)| a.to_bits() == b.to_bits())
}

fn assert_alike(ppu: &Results, spus: &Results, how: &str) {
    assert_eq!(ppu.len(), spus.len());
    for (task, pair) in ppu.iter().zip(spus).enumerate() {
        let (Ok(ppu), Ok(spu)) = pair else {
            assert_eq!(pair.0.as_ref().err(), pair.1.as_ref().err(), "task {task}, {how}");
            continue;
        };
        assert!(ppu.ports.keys().eq(spu.ports.keys()), "task {task}, {how}: other ports are set");
        for ((port, ppu), spu) in ppu.ports.iter().zip(spu.ports.values()) {
            assert!(identical(ppu, spu), "task {task}, {how}: port {port} is {spu}, not {ppu}");
        }
        assert_eq!(ppu.commands, spu.commands, "task {task}, {how}");
    }
}

/// Runs the tasks on the PPU, as SPU code and through the SPU's interpreter. All three must agree.
pub fn on_every_runner(source: &str, tasks: &[Task]) -> Results {
    let plain = Program::compile("test.bic", source).unwrap();
    let results = on_ppu(&plain, tasks);
    assert_alike(&results, &on_spus(&plain, tasks).1, "as it is");
    let padded =
        Program::compile("test.bic", &format!("{source}\n{}", "end\n".repeat(3000))).unwrap();
    let (translated, interpreted) = on_spus(&padded, tasks);
    assert!(!translated);
    assert_alike(&on_ppu(&padded, tasks), &interpreted, "padded until it is interpreted");
    results
}

const COUNTER: &str = "rcpi 1 1\n.again\nsinr 0 0\nradd 0 1\nsrout 0 0\njumpnn .again";

fn counter(start: i64) -> InternalRunner {
    InternalRunner::new(
        &Program::compile("counter.bic", COUNTER).unwrap(),
        Task::new().port(0, start),
    )
}

#[test]
fn stepping_shows_each_command() {
    let mut runner = counter(-2);
    let mut seen = Vec::new();
    while let Some(line) = runner.line() {
        let status = runner.step().unwrap();
        assert_eq!(status == Status::Finished, runner.line().is_none());
        seen.push((line, runner.register(0).as_int().unwrap()));
    }
    assert_eq!(seen, [(1, 0), (3, -2), (4, -1), (5, -1), (6, -1), (3, -1), (4, 0), (5, 0), (6, 0)]);
    assert_eq!((runner.step(), runner.commands()), (Ok(Status::Finished), 9));
}

#[test]
fn a_budget_pauses_and_the_next_call_resumes() {
    let mut runner = counter(-100_000);
    assert_eq!((runner.run_commands(0), runner.commands()), (Ok(Status::Paused), 0));
    assert_eq!(
        (runner.run_commands(41), runner.port(0)),
        (Ok(Status::Paused), Some(&Value::Int(-99_990)))
    );
    let mut frames = 1;
    while runner.run_for(Duration::ZERO).unwrap() == Status::Paused {
        frames += 1;
    }
    assert!(frames > 10);
    assert_eq!(runner.finish(), counter(-100_000).finish());
}

#[test]
fn a_port_can_change_between_frames_and_an_error_stays() {
    let mut runner = counter(-100);
    runner.run_commands(5).unwrap();
    runner.set_port(0, 0.5);
    let error = runner.run_for(Duration::MAX).unwrap_err();
    assert_eq!((error.line, runner.line()), (4, Some(4)));
    assert_eq!(runner.step(), Err(error));
}

/// The last buffer fits only once the SPU has closed the gaps that the freed ones left.
#[test]
fn memory_can_be_used_up_to_its_limit() {
    let source = "sinr 0 1\nsinr 0 2\nsinr 0 3\nsinr 0 4\nrpfree 1\nrpfree 3\nrpcat 2 4\nrpfree 2\nrpfree 4\nsrout 1 0";
    let bytes: Vec<_> = (0..300_001_u32).map(|n| (n % 251) as u8).collect();
    let tasks =
        [0, 1].map(|less| Task::new().port(0, &bytes[..]).max_memory(4 * bytes.len() - less));
    let results = on_every_runner(source, &tasks);
    assert!(results[0].as_ref().unwrap().ports[&1] == bytes.repeat(2).into());
    assert_eq!(results[1].as_ref().unwrap_err().line, 4);
}

#[test]
fn overlapping_copies_span_cache_lines() {
    let bytes: Vec<_> = (0..100_000_u32).map(|n| (n % 251) as u8).collect();
    let places = [(3, 40_000), (40_000, 3), (1, 0)];
    let tasks = places.map(|(to, from)| Task::new().port(0, &bytes[..]).port(1, to).port(2, from));
    let source = "sinr 0 0\nsinr 1 1\nsinr 2 2\nrcpi 3 59999\nrpcopy 0 1 0 2 3\nsrout 0 0";
    for (result, (to, from)) in on_every_runner(source, &tasks).into_iter().zip(places) {
        let mut expected = bytes.clone();
        expected.copy_within(from as usize..from as usize + 59_999, to as usize);
        assert!(result.unwrap().ports[&0] == expected.into());
    }
}

#[test]
fn tasks_wait_for_a_stage_that_has_room_for_them() {
    let mut system = system();
    let program = Program::compile("double.bic", "sinr 0 0\nradd 0 0\nsrout 0 0").unwrap();
    let mut runner = ExternalRunner::new(&mut system, &program).unwrap();
    let tickets: Vec<_> = (0..40).map(|n| runner.submit(Task::new().port(0, n))).collect();
    runner.kick(&system).unwrap().abandon();
    assert_eq!(runner.poll(tickets[0]), None, "an abandoned stage has no effect");

    let mut stage = Stage::update();
    runner.add_to(&mut stage).unwrap();
    assert_eq!(system.run(stage).unwrap().jobs, 30);
    assert!(runner.poll(tickets[29]).is_some());
    assert_eq!((runner.poll(tickets[29]), runner.poll(tickets[30])), (None, None));
    for n in [39, 0, 30] {
        let outcome = runner.wait(&mut system, tickets[n]).unwrap().unwrap();
        assert_eq!(outcome.port(0), Some(&Value::Int(2 * n as i64)));
    }
    assert!(system.simulator().stats().spus.iter().all(|spu| spu.transfers > 0));
}

#[test]
fn a_program_too_large_for_a_fragment_is_interpreted() {
    let program = Program::compile(
        "long.bic",
        &("sinr 0 0\n".to_owned() + &"rmul 0 0\nsrout 0 0\n".repeat(600)),
    )
    .unwrap();
    let (translated, mut results) = on_spus(&program, &[Task::new().port(0, -1)]);
    assert_eq!((translated, results.remove(0).unwrap().port(0)), (false, Some(&Value::Int(1))));
}
