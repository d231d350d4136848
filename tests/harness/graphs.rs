//! A game whose frame is a graph, and which has another in flight when each frame ends.

use spu_jobs::harness::{Game, Options, Result, System, clap};
use spu_jobs::{
    Access, Background, Buffer, Graph, Group, JobSystem, Task, UpdateHandle, UpdateType,
};

use crate::common::Desk;
use crate::{play, tests};

tests![
    the_last_frames_graph_is_waited_for,
    a_fault_in_the_last_frames_graph_ends_the_run,
    it_can_be_swept_and_tuned,
    the_debugger_stops_in_a_later_node_and_in_the_background,
];

#[derive(clap::Args)]
pub struct FarmFlags {
    /// The height at which a cloud makes a bad transfer.
    #[arg(long, default_value_t = 1000)]
    ceiling: u32,
}

pub struct Farm {
    system: JobSystem,
    sow: UpdateHandle,
    reap: UpdateHandle,
    drift: UpdateHandle,
    fields: Buffer<u32>,
    clouds: Background<Buffer<u32>>,
    harvest: u32,
}

impl Game for Farm {
    type Flags = FarmFlags;

    fn start(options: &Options, flags: FarmFlags) -> Result<Farm> {
        let mut system = options.job_system()?;
        let mut register = |name: &str, body: &str| {
            let text = format!(
                "#include \"update_type.h\"\n\
                 static void update(const instance_t *self, u32 *it) {{\n{body}\n}}\n\
                 FOR_EACH_INSTANCE(update)"
            );
            let update = UpdateType::new(name).stream::<u32>("it", Access::ReadWrite).batch(8);
            system.register(update.source(&format!("{name}.c"), &text))
        };
        let sow = register("sow", "*it += 3;")?;
        let reap = register("reap", "*it -= 1;")?;
        let drift = format!("if (++*it == {}) self->gt->dma_get(it, 1, 16, 0);", flags.ceiling);
        let drift = register("drift", &drift)?;
        let fields = system.memory().alloc("fields", 240)?;
        let clouds = Background::new(system.memory().alloc("clouds", 96)?);
        Ok(Farm { system, sow, reap, drift, fields, clouds, harvest: 0 })
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }

    fn frame(&mut self) -> Result<u64> {
        let Farm { system, sow, reap, drift, fields, clouds, harvest } = self;
        let mut graph = Graph::new("work");
        let all = graph.lend_mut(fields);
        graph.add(Group::new(sow).stream("it", all))?;
        graph.add(Group::new(reap).stream("it", all))?;
        graph.add_task(Task::new("count", 500).reads(all), move |ppu| {
            *harvest = ppu.read(all)?.iter().sum();
            Ok(())
        })?;
        system.run(graph)?;
        clouds.wait(system)?;
        clouds.kick(system, |clouds| {
            let mut graph = Graph::new("weather");
            let all = graph.lend_mut(clouds);
            graph.add(Group::new(drift).stream("it", all))?;
            Ok(graph)
        })?;
        Ok(system.end_frame(&mut ()))
    }

    fn score(&self) -> String {
        let height = self.clouds.get().map_or(0, |clouds| clouds.get(0));
        format!("a harvest of {} under clouds at {height}", self.harvest)
    }
}

fn the_last_frames_graph_is_waited_for() {
    let desk = Desk::new(&[]);
    let run = play(&desk, 0, "farm --stats run.json --report run.html");
    assert_eq!(run.stdout, "farm: a harvest of 1440 under clouds at 3\n");
    for words in ["lower bounds: total work", "on that path: `", "idle SPUs wait for: `"] {
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
    let verdict = &desk.json("run.json")["verdict"];
    let stages = verdict["stages"].as_array().unwrap();
    assert!(stages.len() == 2 && stages.iter().all(|stage| stage["runs"] == 3), "{stages:?}");
    assert_eq!(stages[0]["nodes"][2]["critical_path_cycles"], 3 * 500);
}

fn a_fault_in_the_last_frames_graph_ends_the_run() {
    for command in ["farm", "farm sweep --spus 2", "farm tune"] {
        let error = play(&Desk::new(&[]), 125, &format!("{command} --ceiling 3")).stderr;
        assert!(error.contains("drift.c:3"), "{command}: {error}");
    }
}

fn it_can_be_swept_and_tuned() {
    let desk = Desk::new(&[]);
    play(&desk, 0, "farm --stats run.json");
    let stats = desk.json("run.json");
    let csv = play(&desk, 0, "farm sweep --csv --spus 1,3,6").stdout;
    assert_eq!(csv.matches(stats["digest"].as_str().unwrap()).count(), 3, "{csv}");

    let tuned = play(&desk, 0, "farm tune --type reap --type drift");
    assert!(!tuned.stderr.contains("passed over"), "{}", tuned.stderr);
    assert!(
        tuned.stdout.contains("\"reap\" saves") && tuned.stdout.contains("\"drift\" saves"),
        "{}",
        tuned.stdout
    );
}

fn the_debugger_stops_in_a_later_node_and_in_the_background() {
    let commands = [
        "tbreak reap.c:3 frame 1 job 2",
        "run",
        "print *it",
        "print self->info->m_first",
        "tbreak drift.c:3 frame 2 job 0",
        "continue",
        "print *it + 100",
        "continue",
    ];
    let commands = commands.map(|command| format!("-e '{command}'")).join(" ");
    let session = play(&Desk::new(&[]), 0, &format!("farm debug -O0 {commands}")).stdout;
    for words in ["*it = 5\n", "m_first = 16\n", "= 102\n", "clouds at 3"] {
        assert!(session.contains(words), "{words}: {session}");
    }
}
