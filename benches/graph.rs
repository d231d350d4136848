//! The host's time for a frame of 10,000 groups, over that for 1,000.

use std::time::{Duration, Instant};

use spu_jobs::{
    Access, Buffer, Config, Graph, Group, JobSystem, Lent, Result, Task, UpdateHandle, UpdateType,
};

const ROUNDS: usize = 7;
const GROUPS: [usize; 2] = [1000, 10_000];
/// Of each group.
const INSTANCES: usize = 30;

/// How a frame's groups depend on one another.
#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Each has a buffer of its own.
    Apart,
    /// Each has a range of one buffer.
    Ranges,
    /// All have the same range.
    Chain,
    /// Half write ranges of a buffer, and then each of the others reads all of that.
    AllToAll,
    /// Each has a range at random, and is `after` all the earlier ones of some name.
    Random,
    /// Every tenth node is a task.
    Tasks,
    /// Each has a range of one buffer, in a stage of its own name.
    Stages,
}

fn main() -> Result<()> {
    use Shape::{AllToAll, Apart, Chain, Random, Ranges, Stages, Tasks};
    for shape in [Apart, Ranges, Chain, AllToAll, Random, Tasks, Stages] {
        let mut games = [Game::new(shape, GROUPS[0])?, Game::new(shape, GROUPS[1])?];
        let mut ratios = Vec::new();
        let mut least = Duration::MAX;
        // The two take turns, with as many groups in each turn. The first round warms up.
        for _ in 0..=ROUNDS {
            let frames = (GROUPS[1] / GROUPS[0]) as u32;
            let small = (0..frames).map(|_| games[0].frame()).sum::<Result<Duration>>()? / frames;
            let large = games[1].frame()?;
            ratios.push(large.div_duration_f64(small));
            least = least.min(large);
        }
        ratios[1..].sort_by(f64::total_cmp);
        println!(
            "{shape:?}: {:.1} times (target: at most 12), {:.0} µs a group",
            ratios[1 + ROUNDS / 2],
            least.as_secs_f64() * 1e6 / GROUPS[1] as f64
        );
    }
    Ok(())
}

struct Game {
    shape: Shape,
    groups: usize,
    system: JobSystem,
    count: UpdateHandle,
    buffers: Vec<Buffer<u32>>,
}

impl Game {
    fn new(shape: Shape, groups: usize) -> Result<Game> {
        let mut system = JobSystem::new(Config::default().threads(1))?;
        let text = "#include \"update_type.h\"
            static void update(const instance_t *self, u32 *n) { *n += 1; }
            FOR_EACH_INSTANCE(update)";
        let count = UpdateType::new("count").stream::<u32>("n", Access::ReadWrite);
        let count = system.register(count.source("count.c", text))?;
        let lengths = match shape {
            Shape::Apart => vec![INSTANCES; groups],
            _ => vec![INSTANCES * groups; 2],
        };
        let buffers = lengths.into_iter().map(|length| system.memory().alloc("numbers", length));
        let buffers = buffers.collect::<Result<_, _>>()?;
        Ok(Game { shape, groups, system, count, buffers })
    }

    /// Builds the graph, runs it and ends the frame.
    fn frame(&mut self) -> Result<Duration> {
        let start = Instant::now();
        let mut random = fastrand::Rng::with_seed(1);
        let mut graph = Graph::new("frame");
        let lent: Vec<Lent<u32>> = self.buffers.iter_mut().map(|it| graph.lend_mut(it)).collect();
        for index in 0..self.groups {
            let over = |buffer: usize, first: usize| {
                Group::new(&self.count)
                    .stream("n", lent[buffer].stream().range(first..first + INSTANCES))
            };
            let own = INSTANCES * index;
            let group = match self.shape {
                Shape::Apart => over(index, 0),
                Shape::Chain => over(0, 0),
                Shape::AllToAll if index >= self.groups / 2 => over(1, own).reads(lent[0]),
                Shape::Random => {
                    let group =
                        over(random.usize(..2), random.usize(..=INSTANCES * (self.groups - 1)));
                    let group = group.named(&(index % 50).to_string());
                    if index < 50 { group } else { group.after(&random.usize(..50).to_string()) }
                }
                Shape::Tasks if index % 10 == 0 => {
                    let scratch = lent[1];
                    graph.add_task(Task::new("think", 1000).writes(scratch), move |ppu| {
                        ppu.write(scratch)?.set(own, &1);
                        Ok(())
                    })?;
                    continue;
                }
                Shape::Stages => {
                    graph.stage(&index.to_string(), |stage| stage.add(over(0, own)))?;
                    continue;
                }
                Shape::Tasks => over(0, own).reads(lent[1]),
                Shape::Ranges | Shape::AllToAll => over(0, own),
            };
            graph.add(group)?;
        }
        self.system.run(graph)?;
        self.system.end_frame(&mut ());
        Ok(start.elapsed())
    }
}
