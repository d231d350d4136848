//! Traces that Perfetto loads, however their process ended.

use std::fs::{self, File};

use spu_jobs::{Access, Config, Group, JobSystem, Stage, Stream, UpdateType};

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
