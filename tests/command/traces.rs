//! Traces that Perfetto loads, however their process ended.

use std::fs::{self, File};

use spu_jobs::{Access, Config, Graph, Group, JobSystem, Stage, Stream, Task, UpdateType};

use crate::{Desk, perfetto};

const AGE: &str = r#"#include "update_type.h"
static void update(const instance_t *self, u32 *age) { *age += 1; }
FOR_EACH_INSTANCE(update)"#;

#[test]
fn the_trace_of_a_game_that_is_still_running_has_every_frame_so_far() {
    let desk = Desk::new(&[]);
    let mut system = JobSystem::new(Config::default()).unwrap();
    let age = UpdateType::new("age").stream::<u32>("age", Access::ReadWrite).source("age.c", AGE);
    let age = system.register(age).unwrap();
    let mut ages = system.memory().alloc::<u32>("ages", 3000).unwrap();
    system.simulator_mut().start_trace(File::create(desk.path("trace.json")).unwrap());
    for frames in 1..=3 {
        let mut stage = Stage::update();
        let stream = Stream::direct(stage.lend_mut(&mut ages));
        stage.add(Group::new(&age).stream("age", stream)).unwrap();
        system.run(stage).unwrap();
        system.end_frame(&mut ());

        // What is on disk now is what `process::exit` or SIGKILL would leave.
        let text = fs::read_to_string(desk.path("trace.json")).unwrap();
        let events: Vec<serde_json::Value> = serde_json::from_str(&format!("{text}]")).unwrap();
        assert_eq!(events.iter().filter(|event| event["cat"] == "frame").count(), frames);
    }
    let query = "select count(*) from slice where category = 'frame'";
    if let Some([frames]) = perfetto::query(&desk.path("trace.json"), [query]) {
        assert_eq!(frames, "3");
    }
}

#[test]
fn a_graphs_edges_are_arrows_between_jobs() {
    let desk = Desk::new(&[]);
    let mut system = JobSystem::new(Config::default()).unwrap();
    let [first, second, last] = ["first", "second", "last"].map(|name| {
        let update = UpdateType::new(name).stream::<u32>("age", Access::ReadWrite).batch(400);
        system.register(update.source("age.c", AGE)).unwrap()
    });
    let mut ages = system.memory().alloc::<u32>("ages", 4000).unwrap();
    system.simulator_mut().start_trace(File::create(desk.path("trace.json")).unwrap());
    system.simulator_mut().trace_frames(1..3);
    for _ in 0..4 {
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut ages);
        graph.add(Group::new(&first).stream("age", all)).unwrap();
        graph.add(Group::new(&second).stream("age", all)).unwrap();
        graph.add_task(Task::new("count", 500).writes(all), |_| Ok(())).unwrap();
        graph.add(Group::new(&last).stream("age", all)).unwrap();
        // A task of no length has no slice that an arrow could end in.
        graph.add_task(Task::new("nothing", 0).reads(all), |_| Ok(())).unwrap();
        system.run(graph).unwrap();
        system.end_frame(&mut ());
    }
    system.simulator_mut().finish_trace().unwrap();

    let trace = desk.json("trace.json");
    let starts = trace.as_array().unwrap().iter().filter(|event| event["ph"] == "s");
    let names: Vec<&str> = starts.filter_map(|event| event["name"].as_str()).collect();
    assert_eq!(names, ["ages"; 2 * 12]);

    let problems = "select group_concat(name) from stats where value > 0 and severity in ('error', 'data_loss')";
    let arrows = "select group_concat(it, ', ') from (
        select count(*) || ' from ' || a.name || ' to ' || b.name as it
        from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
        where a.category != 'dma' and a.ts + a.dur <= b.ts group by a.name, b.name order by a.name)";
    if let Some(found) = perfetto::query(&desk.path("trace.json"), [problems, arrows]) {
        assert_eq!(
            found,
            ["", "2 from count to last, 20 from first to second, 2 from second to count"]
        );
    }
}

#[test]
fn each_thread_of_the_host_has_a_track_of_its_own() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo truck --frames 20 --instances 5000 --threads 3 --host-trace host.json");
    let trace = desk.json("host.json");
    let events = trace.as_array().unwrap();
    let threads = events.iter().filter(|event| event["name"] == "thread_name").count();
    assert!(threads >= 2 && events.iter().all(|event| event["tid"] != 0), "{threads}");
    let query = "select count(distinct track_id) from slice";
    if let Some([tracks]) = perfetto::query(&desk.path("host.json"), [query]) {
        assert_eq!(tracks, threads.to_string());
    }
}
