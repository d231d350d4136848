//! The HTML report. What needs a browser is in `scenarios.mjs`.

#[path = "../common/mod.rs"]
mod common;

use std::path::Path;
use std::process::Command;

use common::Desk;
use spu_demos::DEMOS;
use spu_jobs::glam::Vec3;
use spu_jobs::{
    Access, Config, Graph, Group, JobSystem, Mark, Report, Scene, Stage, Stream, Task,
    UpdateHandle, UpdateType,
};

const MOST_BYTES: usize = 10_000_000;
const MARKUP: &str = r#"</script><!--<img src=x onerror='window.injected=1'>&amp;"\"#;

/// Runs a scenario on each of these pages.
fn in_chromium(scenario: &str, desk: &Desk, pages: &[impl AsRef<str>]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let runs = |program: &str| Command::new(program).arg("--version").output().is_ok();
    let chromium = std::env::var("CHROMIUM").unwrap_or("chromium".into());
    if !(root.join(".ci/node_modules/playwright-core").exists() && runs("node") && runs(&chromium))
    {
        return common::skip("Node, Chromium and `npm ci --prefix .ci`");
    }
    let output = Command::new("node")
        .arg(root.join("tests/report/scenarios.mjs"))
        .arg(scenario)
        .args(pages.iter().map(|page| desk.path(page.as_ref())))
        .env("MARKUP", MARKUP)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
}

#[test]
fn every_demo_has_a_whole_report_under_ten_megabytes() {
    let desk = Desk::new(&[]);
    let pages = DEMOS.iter().map(|demo| {
        let page = format!("{}.html", demo.name);
        // A frame of `noise` paints its whole picture.
        let frames = if demo.name == "noise" { demo.frames } else { 120 };
        desk.spu(0, &format!("demo {} --frames {frames} --report {page}", demo.name));
        assert!(desk.read(&page).len() < MOST_BYTES, "{page}");
        page
    });
    in_chromium("demo", &desk, &pages.collect::<Vec<_>>());
}

#[test]
fn a_stall_leads_to_its_line() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo truck --variant naive --frames 20 --report stall.html");
    for scenario in ["stall", "choice", "widths"] {
        in_chromium(scenario, &desk, &["stall.html"]);
    }
}

/// Plays a game of 96 `ages` through the Rust API until its frames end or it faults, and saves its report.
fn play(desk: &Desk, page: &str, update: &str, draw: impl Fn(u32, &mut Scene)) {
    let mut system = JobSystem::new(Config::default().profile(true)).unwrap();
    let mut report = Report::start("ages", system.simulator_mut());
    report.set_about("Everything gets older.");
    let source = format!("#include \"update_type.h\"\n{update}\nFOR_EACH_INSTANCE(update)");
    let update = UpdateType::new("age").stream::<u32>("age", Access::ReadWrite);
    let update = system.register(update.source("age.c", &source)).unwrap();
    let mut ages = system.memory().alloc::<u32>("ages", 96).unwrap();
    for frame in 0..10 {
        let mut stage = Stage::update();
        let stream = Stream::direct(stage.lend_mut(&mut ages));
        stage.add(Group::new(&update).stream("age", stream)).unwrap();
        if system.run(stage).is_err() {
            break;
        }
        system.end_frame(&mut ());
        report.draw(|scene| draw(frame, scene));
    }
    report.save(system.simulator(), desk.path(page)).unwrap();
}

#[test]
fn a_game_of_ones_own_has_the_table_and_its_things_can_be_followed() {
    let desk = Desk::new(&[]);
    let update = "static void update(const instance_t *self, u32 *age) { ++*age; }";
    play(&desk, "own.html", update, |frame, scene| {
        let balloon = Mark::ball(Vec3::new(0.0, 4.0, 0.01 * frame as f32), 4.0).id(7);
        scene.add(if frame < 5 { "rising" } else { "sinking" }, balloon);
        scene.add("stones", Mark::ball(Vec3::ZERO, 0.01).id(7));
    });
    in_chromium("own", &desk, &["own.html"]);
}

#[test]
fn a_race_between_jobs_shows_both_transfers() {
    let desk = Desk::new(&[]);
    // In the third frame, each job also puts to the first instance.
    let update = "static void update(const instance_t *self, u32 *age) {
        static u32 zero[4] __attribute__((aligned(16)));
        if (++*age < 3 || self->index > 0) return;
        self->gt->dma_put(zero, stream_ea(self->streams, 0) - 4 * self->info->m_first, 4, self->tag);
        self->gt->dma_wait(self->tag);
    }";
    play(&desk, "jobs.html", update, |_, scene| scene.add("ages", Mark::ball(Vec3::ZERO, 1.0)));
    in_chromium("raceOfJobs", &desk, &["jobs.html"]);
}

#[test]
fn a_race_comes_first_with_both_sides() {
    let source = "#include <spu_mfcio.h>
        volatile int buffer[4] __attribute__((aligned(16)));
        int main(unsigned long long spu, unsigned long long input) {
            mfc_get(buffer, input, 16, 0, 0, 0);
            return buffer[0];
        }";
    let desk = Desk::new(&[("race.c", source)]);
    desk.spu(125, "run race.c --input race.c --report race.html");
    in_chromium("race", &desk, &["race.html"]);
}

#[test]
fn a_crowd_is_sampled_and_the_page_says_so() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo jets --variant naive --instances 20000 --frames 8 --report crowd.html");
    assert!(desk.read("crowd.html").len() < MOST_BYTES);
    in_chromium("sampled", &desk, &["crowd.html"]);
}

#[test]
fn a_run_of_nothing_has_a_page() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo jets --frames 0 --report no-frames.html");
    desk.spu(0, "demo zombies --instances 0 --frames 2 --report nobody.html");
    in_chromium("empty", &desk, &["no-frames.html", "nobody.html"]);
}

#[test]
fn a_report_changes_no_result_and_host_threads_change_no_report() {
    let desk = Desk::new(&[]);
    let run = "demo pickup --instances 300 --frames 5";
    desk.spu(0, &format!("{run} --stats plain.json"));
    desk.spu(0, &format!("{run} --threads 1 --report 1.html --stats reported.json"));
    desk.spu(0, &format!("{run} --threads 4 --report 4.html"));
    assert_eq!(desk.json("plain.json"), desk.json("reported.json"));
    assert!(desk.read("1.html") == desk.read("4.html"));
}

#[test]
fn names_and_source_stay_text_in_the_report_and_the_trace() {
    let desk = Desk::new(&[]);
    let mut system = JobSystem::new(Config::default().profile(true)).unwrap();
    system.simulator_mut().start_trace(std::fs::File::create(desk.path("trace.json")).unwrap());
    let mut report = Report::start(MARKUP, system.simulator_mut());
    let source = format!(
        "#include \"update_type.h\"
        static void update(const instance_t *self, u32 *age) {{ ++*age; /* {MARKUP} */ }}
        FOR_EACH_INSTANCE(update)"
    );
    let update = UpdateType::new(MARKUP).stream::<u32>("age", Access::ReadWrite);
    let update = system.register(update.source("<img>.c", &source)).unwrap();
    let mut ages = system.memory().alloc::<u32>(MARKUP, 100).unwrap();
    let mut stage = Stage::update();
    let stream = Stream::direct(stage.lend_mut(&mut ages));
    stage.add(Group::new(&update).stream("age", stream)).unwrap();
    system.run(stage).unwrap();
    system.ppu_work(MARKUP, 1000);
    system.end_frame(&mut ());
    report.draw(|scene| {
        scene.add(MARKUP, Mark::ball(Vec3::ZERO, 1.0));
        scene.counter(MARKUP, 1.0);
    });
    report.set_about(MARKUP);
    report.set_outcome(MARKUP);
    report.save(system.simulator(), desk.path("markup.html")).unwrap();
    system.simulator_mut().finish_trace().unwrap();

    let trace = desk.json("trace.json");
    let events = trace.as_array().unwrap();
    let names = events.iter().filter_map(|event| event["name"].as_str());
    assert!(names.filter(|name| name.contains(MARKUP)).count() >= 2);
    in_chromium("markup", &desk, &["markup.html"]);
}

#[test]
fn zones_and_counters_have_a_table_and_lanes() {
    let desk = Desk::new(&[]);
    let update = format!(
        "#include <spu_profile.h>
        static void update(const instance_t *self, u32 *age) {{
            SPU_ZONE(\"grow\");
            {{ SPU_ZONE({MARKUP:?}); for (volatile int i = 0; i < 50; i++) {{}} }}
            SPU_COUNT(\"birthdays\", 1);
            SPU_PLOT(\"age\", ++*age);
        }}"
    );
    play(&desk, "zones.html", &update, |_, _| {});
    in_chromium("zones", &desk, &["zones.html"]);
}

/// A type that adds to a stream of numbers, in jobs of this size.
fn adding(system: &mut JobSystem, name: &str, batch: usize) -> UpdateHandle {
    let source = "#include \"update_type.h\"
        static void update(const instance_t *self, u32 *it) { ++*it; }
        FOR_EACH_INSTANCE(update)";
    let update = UpdateType::new(name).stream::<u32>("it", Access::ReadWrite).batch(batch);
    system.register(update.source("add.c", source)).unwrap()
}

#[test]
fn a_graph_is_drawn_with_its_critical_path_and_its_gaps_are_explained() {
    let desk = Desk::new(&[]);
    let mut system = JobSystem::new(Config::default().profile(true)).unwrap();
    let report = Report::start("a graph", system.simulator_mut());
    let sort = adding(&mut system, "sort", 6000);
    let [steer, draw, aside] = ["steer", "draw", MARKUP].map(|name| adding(&mut system, name, 500));
    let mut units = system.memory().alloc::<u32>("units", 6000).unwrap();
    let mut sparks = system.memory().alloc::<u32>(MARKUP, 500).unwrap();
    for _ in 0..3 {
        let mut graph = Graph::new("battle");
        let (units, sparks) = (graph.lend_mut(&mut units), graph.lend_mut(&mut sparks));
        graph.add(Group::new(&sort).stream("it", units)).unwrap();
        graph.add(Group::new(&aside).stream("it", sparks)).unwrap();
        graph.add(Group::new(&steer).stream("it", units)).unwrap();
        graph
            .add_task(Task::new("wounds", 40_000).writes(units).reads(sparks), |_| Ok(()))
            .unwrap();
        graph.add(Group::new(&draw).stream("it", units)).unwrap();
        system.run(graph).unwrap();
        system.end_frame(&mut ());
    }
    report.save(system.simulator(), desk.path("graph.html")).unwrap();
    in_chromium("graph", &desk, &["graph.html"]);
}

#[test]
fn a_graph_of_thousands_of_nodes_has_a_small_picture() {
    let desk = Desk::new(&[]);
    let mut system = JobSystem::new(Config::default().profile(true)).unwrap();
    let report = Report::start("squads", system.simulator_mut());
    let steps = ["look", "think", "act"].map(|name| adding(&mut system, name, 100));
    let mut squads: Vec<_> =
        (0..5).map(|_| system.memory().alloc::<u32>("squad", 8).unwrap()).collect();
    let mut graph = Graph::new("squads");
    let squads: Vec<_> = squads.iter_mut().map(|squad| graph.lend_mut(squad)).collect();
    for (round, step) in steps.iter().cycle().take(600).enumerate() {
        for &squad in &squads {
            graph.add(Group::new(step).stream("it", squad)).unwrap();
        }
        let task = Task::new(&format!("order {round}"), 100).writes(squads[round % 5]);
        graph.add_task(task, |_| Ok(())).unwrap();
    }
    system.run(graph).unwrap();
    system.end_frame(&mut ());
    report.save(system.simulator(), desk.path("squads.html")).unwrap();
    in_chromium("largeGraph", &desk, &["squads.html"]);
}
