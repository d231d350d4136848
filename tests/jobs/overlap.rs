//! Stages that run side by side.

use spu_jobs::sim::{Event, Until, Work};
use spu_jobs::{
    Access, Buffer, Build, FaultKind, Group, Hit, JobSystem, Stage, Stream, SweptSphere,
    UpdateHandle, UpdateType,
};

use crate::{each_instance, register, system};

fn counting(system: &mut JobSystem, body: &str) -> UpdateHandle {
    let declaration = UpdateType::new("count").stream::<u32>("n", Access::ReadWrite);
    register(system, each_instance(declaration, "u32 *n", body))
}

fn stage<'a>(update_type: &UpdateHandle, numbers: &'a mut Buffer<u32>) -> Stage<'a> {
    let mut stage = Stage::update();
    let stream = Stream::direct(stage.lend_mut(numbers));
    stage.add(Group::new(update_type).stream("n", stream)).unwrap();
    stage
}

#[test]
fn a_second_stage_takes_the_spus_that_the_first_leaves_idle() {
    let frame = |overlaps: bool, polls: bool, threads: usize| {
        let mut system: JobSystem = system(2, threads);
        let slow = counting(&mut system, "for (volatile int i = 0; i < 5000; i++) *n += 1;");
        let [mut first, mut second] = [0; 2].map(|_| system.memory().alloc("n", 1).unwrap());
        let mut running = system.kick(stage(&slow, &mut first)).unwrap();
        running.ppu_work("between", 3000);
        assert!(!(polls && running.is_finished()));
        if overlaps {
            system.run(stage(&slow, &mut second)).unwrap();
            running.wait().unwrap();
        } else {
            running.wait().unwrap();
            system.run(stage(&slow, &mut second)).unwrap();
        }
        assert_eq!((first.get(0), second.get(0)), (5000, 5000));
        system.end_frame(&mut ())
    };
    let together = frame(true, false, 1);
    assert_eq!(frame(true, true, 3), together);
    assert!(together * 10 < frame(false, false, 1) * 6);
}

#[test]
fn a_fault_in_one_stage_spares_the_other() {
    let mut system: JobSystem = system(3, 2);
    let good = counting(&mut system, "*n += 1;");
    let bad = counting(&mut system, "*n += 1; __builtin_trap();");
    let [mut kept, mut lost] = [0; 2].map(|_| system.memory().alloc("n", 4000).unwrap());
    let failing = system.kick(stage(&bad, &mut lost)).unwrap();
    system.run(stage(&good, &mut kept)).unwrap();
    assert_eq!(failing.wait().unwrap_err().fault().unwrap().kind, FaultKind::Halt);
    assert!(kept.iter().all(|n| n == 1) && lost.iter().all(|n| n == 0));
}

#[test]
fn their_queries_get_their_own_answers_in_whatever_order_they_are_waited_for() {
    let mut system: JobSystem = system(2, 2);
    let ask = counting(
        &mut system,
        "vec_float4 from = {*n, 0, 0, 0}; *n = sweep_sphere(self->gt, from, from, 1, 0);",
    );
    let read = counting(
        &mut system,
        "coll_result_t hit; self->gt->coll_get_result(&hit, *n, 0); self->gt->dma_wait(0); *n = hit.m_object;",
    );
    let numbers = |range: std::ops::Range<u32>| Vec::from_iter(range);
    let mut first = system.memory().alloc_from("first", &numbers(0..300)).unwrap();
    let mut second = system.memory().alloc_from("second", &numbers(300..600)).unwrap();
    let running = system.kick(stage(&ask, &mut first)).unwrap();
    system.run(stage(&ask, &mut second)).unwrap();
    running.wait().unwrap();
    let echo =
        |query: &SweptSphere| Some(Hit::new(0.0, query.from, query.from, query.from.x as u32));
    system.answer_queries(&echo).unwrap();
    system.end_frame(&mut ());
    system.run(stage(&read, &mut first)).unwrap();
    system.run(stage(&read, &mut second)).unwrap();
    assert!(first.iter().chain(second.iter()).eq(0..600));
}

#[test]
fn a_thread_of_the_games_own_keeps_its_events_while_a_stage_runs() {
    let mut system: JobSystem = system(2, 2);
    let count = counting(&mut system, "*n += 1;");
    let mut numbers = system.memory().alloc("n", 4000).unwrap();
    let text = "#include <spu_mfcio.h>\nint main(void) { spu_write_out_mbox(7); return spu_read_in_mbox(); }";
    let program = Build::new().source("thread.c", text).program().unwrap();
    let simulator = system.simulator();
    let grant = simulator.grant("thread", []);
    let thread = grant.prepare(Work::shared("thread", program.image().clone())).unwrap();
    simulator.start(thread, 0).unwrap();
    system.run(stage(&count, &mut numbers)).unwrap();
    assert!(matches!(simulator.run_until(Until::Event), Event::Mail { word: 7, .. }));
    simulator.send_mail(thread, &[5]).unwrap();
    assert!(matches!(simulator.run_until(Until::Event), Event::Ended { status: 5, .. }));
    assert!(numbers.iter().all(|n| n == 1));
}

#[test]
fn much_text_is_passed_on_in_job_order_before_the_stage_ends() {
    let mut system: JobSystem = system(2, 2);
    let loud = counting(&mut system, r#"self->gt->print("%-4000000u", *n);"#);
    system.set_batch(std::num::NonZero::new(1));
    let (sender, heard) = std::sync::mpsc::channel();
    system.on_print(move |text| sender.send(text.trim_end().parse::<u32>().unwrap()).unwrap());
    let mut numbers = system.memory().alloc_from("n", &Vec::from_iter(0..12)).unwrap();
    let mut running = system.kick(stage(&loud, &mut numbers)).unwrap();
    while !running.is_finished() {
        running.ppu_work("other things", 1000);
    }
    assert!(heard.try_iter().eq(0..8));
    running.wait().unwrap();
    assert!(heard.try_iter().eq(8..12));
}
