//! Gives each node a cycle, such that an iteration can start every *interval* cycles.

use std::cmp::Reverse;

use super::graph::{Dependence, Graph};
use crate::ir::{Line, Obstacle};
use crate::opt::obstacles::Refusal;

/// How often nodes are put off for the sake of the iteration before, at one interval.
const ROUNDS: usize = 8;
/// The registers that a loop may fill.
const REGISTERS: usize = 104;

pub struct Schedule {
    interval: u32,
    pub stages: u32,
    /// For each node, counted from its iteration's start.
    cycles: Vec<u32>,
}

impl Schedule {
    pub fn stage(&self, node: usize) -> u32 {
        self.cycles[node] / self.interval
    }

    /// The nodes in the order of one iteration.
    pub fn alone(&self) -> Vec<usize> {
        let mut nodes: Vec<usize> = (0..self.cycles.len()).collect();
        nodes.sort_by_key(|&node| self.cycles[node]);
        nodes
    }

    /// The nodes in the order of a pass. Within a cycle, the older iteration comes first.
    pub fn together(&self) -> Vec<usize> {
        let mut nodes: Vec<usize> = (0..self.cycles.len()).collect();
        nodes.sort_by_key(|&node| (self.cycles[node] % self.interval, Reverse(self.stage(node))));
        nodes
    }
}

/// The schedule with the least interval that is found, if that is well below an iteration's length.
/// `line` is the loop's own.
pub fn schedule(graph: &Graph, most_stages: u32, line: Line) -> Result<Schedule, Refusal> {
    let scheduler = Scheduler::new(graph, line);
    let busiest = scheduler.busy[0].max(scheduler.busy[1]);
    let length = scheduler.length_alone().max(busiest);
    let worthwhile = length.saturating_sub((length / 8).max(3));
    let mut refusal = (Obstacle::PipesFull, line);
    let mut interval = busiest;
    while interval <= worthwhile {
        match scheduler.attempt(interval, most_stages) {
            Ok(schedule) => return Ok(schedule),
            Err(reason) => refusal = reason,
        }
        interval += 1 + interval / 24;
    }
    Err(refusal)
}

struct Scheduler<'g> {
    graph: &'g Graph,
    line: Line,
    /// For each node, the dependences that lead to it, and from it.
    before: Vec<Vec<Dependence>>,
    after: Vec<Vec<Dependence>>,
    /// The most urgent node first. Each is after those that it depends on within an iteration.
    order: Vec<usize>,
    /// The instructions of an iteration, for each pipe.
    busy: [u32; 2],
}

/// Which pipes are taken in each cycle of a pass.
struct Slots(Vec<[bool; 2]>);

impl Slots {
    /// Takes the first of some cycles in which a pipe is free.
    fn take(&mut self, pipe: Option<usize>, mut cycles: impl Iterator<Item = u32>) -> Option<u32> {
        let Some(pipe) = pipe else { return cycles.next() };
        let interval = self.0.len();
        cycles.find(|&cycle| !std::mem::replace(&mut self.0[cycle as usize % interval][pipe], true))
    }

    fn release(&mut self, pipe: Option<usize>, cycle: u32) {
        if let Some(pipe) = pipe {
            let interval = self.0.len();
            self.0[cycle as usize % interval][pipe] = false;
        }
    }
}

impl<'g> Scheduler<'g> {
    fn new(graph: &'g Graph, line: Line) -> Scheduler<'g> {
        /// What the test waits for comes before all else.
        const URGENT: u32 = 1 << 20;
        let count = graph.nodes.len();
        let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &dependence in &graph.dependences {
            before[dependence.to].push(dependence);
            after[dependence.from].push(dependence);
        }
        let mut heights = vec![0; count];
        for &node in &graph.tested {
            heights[node] = URGENT;
        }
        for node in (0..count).rev() {
            let within = after[node].iter().filter(|it| it.distance == 0);
            heights[node] =
                within.map(|it| heights[it.to] + it.delay).fold(heights[node], u32::max);
        }
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&node| Reverse(heights[node]));
        let mut busy = graph.overhead;
        for pipe in graph.nodes.iter().filter_map(|node| node.pipe) {
            busy[pipe] += 1;
        }
        Scheduler { graph, line, before, after, order, busy }
    }

    /// The cycles of an iteration that overlaps no other.
    fn length_alone(&self) -> u32 {
        let endless = self.graph.nodes.iter().map(|node| node.latency + 2).sum::<u32>() + 1;
        let (cycles, _) = self.place(endless, &vec![0; self.order.len()]);
        let issued = (0..cycles.len()).filter(|&node| self.graph.nodes[node].pipe.is_some());
        issued.map(|node| cycles[node]).fold(self.test_cycle(&cycles), u32::max) + 1
    }

    /// When the branch can issue.
    fn test_cycle(&self, cycles: &[u32]) -> u32 {
        let ready =
            self.graph.tested.iter().map(|&node| cycles[node] + self.graph.nodes[node].latency);
        ready.max().unwrap_or(0)
    }

    /// Puts each node as early as it can go. The interval must have room for them all.
    fn place(&self, interval: u32, earliest: &[u32]) -> (Vec<u32>, Slots) {
        let mut slots = Slots(vec![[false; 2]; interval as usize]);
        let mut cycles = earliest.to_vec();
        for &node in &self.order {
            let within = self.before[node].iter().filter(|it| it.distance == 0);
            let ready = within.map(|it| cycles[it.from] + it.delay).fold(cycles[node], u32::max);
            cycles[node] = slots.take(self.graph.nodes[node].pipe, ready..).expect("there is room");
        }
        (cycles, slots)
    }

    fn attempt(&self, interval: u32, most_stages: u32) -> Result<Schedule, Refusal> {
        let mut earliest = vec![0; self.order.len()];
        let mut refusal = (Obstacle::LateTest, self.line);
        for _ in 0..ROUNDS {
            let (mut cycles, mut slots) = self.place(interval, &earliest);
            if self.test_cycle(&cycles) >= interval {
                break;
            }
            let mut is_sound = true;
            for it in self.graph.dependences.iter().filter(|it| it.distance > 0) {
                let ready = (cycles[it.from] + it.delay).saturating_sub(it.distance * interval);
                if cycles[it.to] < ready {
                    earliest[it.to] = earliest[it.to].max(ready);
                    refusal = (it.obstacle, self.graph.nodes[it.from].line.or(self.line));
                    is_sound = false;
                }
            }
            if is_sound {
                self.shorten_lives(&mut cycles, &mut slots, interval);
                let stages = cycles.iter().max().map_or(1, |last| last / interval + 1);
                let schedule = Schedule { interval, stages, cycles };
                return match stages {
                    1 => Err((Obstacle::PipesFull, self.line)),
                    _ if stages <= most_stages && self.has_room(&schedule) => Ok(schedule),
                    _ => Err((Obstacle::TooLarge, self.line)),
                };
            }
        }
        Err(refusal)
    }

    /// Moves towards their users the nodes that make a value out of at most one other.
    fn shorten_lives(&self, cycles: &mut [u32], slots: &mut Slots, interval: u32) {
        for &index in self.order.iter().rev() {
            let (node, after) = (&self.graph.nodes[index], &self.after[index]);
            let is_used = after.iter().any(|it| self.graph.nodes[it.to].operands.contains(&index));
            if !is_used || node.operands.len() > 1 || self.graph.tested.contains(&index) {
                continue;
            }
            let due =
                after.iter().map(|it| cycles[it.to] + it.distance * interval - it.delay).min();
            slots.release(node.pipe, cycles[index]);
            let choices = (cycles[index]..=due.unwrap_or(cycles[index])).rev();
            cycles[index] = slots.take(node.pipe, choices).expect("it can stay where it is");
        }
    }

    /// Whether there are registers for the values, and cycles to copy those that outlive a pass.
    fn has_room(&self, Schedule { interval, cycles, .. }: &Schedule) -> bool {
        let mut lives = vec![0; cycles.len()];
        for (user, node) in self.graph.nodes.iter().enumerate().filter(|it| it.1.pipe.is_some()) {
            for &operand in &node.operands {
                lives[operand] = lives[operand].max(cycles[user] - cycles[operand]);
            }
        }
        let copies: u32 = lives.iter().map(|life| life.saturating_sub(1) / interval).sum();
        let live = (lives.iter().sum::<u32>() / interval) as usize;
        self.busy[0] + copies <= *interval && self.graph.invariants + live * 5 / 4 <= REGISTERS
    }
}
