//! Seeded random graphs, held against their nodes done one after another in plain Rust.

use std::ops::Range;
use std::sync::{Mutex, mpsc};

use fastrand::Rng;
use spu_jobs::{
    Access, Config, Ea, Engine, Error, Graph, Group, JobSystem, Lent, LentWorklist, SpuData,
    Stream, Task, UpdateHandle, UpdateType, Worklist,
};

use crate::updating;

const BUFFERS: usize = 4;
const LENGTH: usize = 500;
const COUNTERS: usize = 40;
const GRAPHS: u64 = 16;

#[derive(SpuData, Clone, Copy, Default)]
struct Given {
    salt: u32,
    /// The group's instance that traps, if it has that many.
    trap: u32,
    /// For the type that goes by address.
    first: Ea<u32>,
    count: u32,
}

#[derive(SpuData)]
struct Note {
    value: u32,
}

/// Which elements of a buffer a stream has.
#[derive(Clone, Debug)]
enum Pick {
    Range(Range<usize>),
    Indices(Vec<u32>),
    Worklist,
}

#[derive(Clone, Debug)]
enum Kind {
    /// Mixes the other buffer's elements in, from this one on. It sends commands, and prints.
    Mix(usize),
    /// Mixes in what it looks up in the other buffer.
    Table,
    LargeTable,
    /// Mixes in what an atomic counter of its own had.
    Count,
    /// Changes a range by address.
    Poke,
    /// Only reads, and appends some of its instances to the worklist.
    Append,
    /// On the PPU: mixes in the other buffer's sum, and perhaps the commands so far.
    Task {
        takes: bool,
    },
    Flush,
}

#[derive(Clone, Debug)]
struct Node {
    kind: Kind,
    buffer: usize,
    other: usize,
    pick: Pick,
    salt: u32,
    trap: u32,
    after: Option<usize>,
    priority: i32,
}

fn mixed(value: u32, with: u32, salt: u32) -> u32 {
    (value ^ value >> 7).wrapping_mul(31).wrapping_add(with).wrapping_add(salt)
}

/// Some instances are slow, so that jobs end out of order.
const PRELUDE: &str = "
#define mixed(value, with) (((value) ^ (value) >> 7) * 31 + (with) + given->salt)
    if (self->info->m_first + self->index == given->trap) __builtin_trap();
    if ((self->info->m_first + self->index + given->salt) % 150 == 0) spin(1500);
";

fn random_pick(random: &mut Rng, most: usize) -> Pick {
    let start = if random.bool() { 0 } else { random.usize(..LENGTH) };
    let end = if random.bool() { LENGTH } else { random.usize(start..=LENGTH) };
    let range = start..end.min(start + most);
    let mut indices: Vec<u32> =
        range.clone().map(|it| it as u32).filter(|_| random.u8(..4) > 0).collect();
    match random.u8(..8) {
        0 => random.shuffle(&mut indices),
        1 => indices.reverse(),
        2 => {}
        _ => return Pick::Range(range),
    }
    Pick::Indices(indices)
}

fn random_graph(seed: u64) -> Vec<Node> {
    let random = &mut Rng::with_seed(seed);
    let mut has_appended = false;
    let node = |place: usize| {
        let buffer = random.usize(..BUFFERS);
        let other = (buffer + random.usize(1..BUFFERS)) % BUFFERS;
        let mut pick = random_pick(random, LENGTH);
        let kind = match random.u8(..14) {
            0 => Kind::Table,
            1 => Kind::LargeTable,
            2 => {
                pick = random_pick(random, COUNTERS);
                Kind::Count
            }
            3 => {
                let start = random.usize(..LENGTH);
                pick = Pick::Range(start..random.usize(start..=LENGTH));
                Kind::Poke
            }
            4 => Kind::Task { takes: random.bool() },
            5 => Kind::Flush,
            // One list may name no instance twice.
            6 | 7 if !std::mem::replace(&mut has_appended, true) => Kind::Append,
            6..=8 => {
                pick = Pick::Worklist;
                Kind::Mix(0)
            }
            _ => Kind::Mix(random.usize(..=LENGTH - indices_of(&pick, &[]).len())),
        };
        let trap = if seed.is_multiple_of(3) && random.u8(..8) == 0 {
            random.u32(..100)
        } else {
            u32::MAX
        };
        let after = (place > 0 && random.u8(..6) == 0).then(|| random.usize(..place));
        let priority = if random.u8(..4) == 0 { random.i32(-2..3) } else { 0 };
        Node { kind, buffer, other, pick, salt: random.u32(..1 << 20), trap, after, priority }
    };
    (0..20).map(node).collect()
}

fn indices_of(pick: &Pick, worklist: &[u32]) -> Vec<u32> {
    match pick {
        Pick::Range(range) => (range.start as u32..range.end as u32).collect(),
        Pick::Indices(indices) => indices.clone(),
        Pick::Worklist => worklist.into(),
    }
}

/// All that a graph leaves.
#[derive(Clone, Debug, Default, PartialEq)]
struct Outcome {
    buffers: Vec<Vec<u32>>,
    counters: Vec<u32>,
    worklist: Vec<u32>,
    /// The sender and the value of those that reach their handler.
    commands: Vec<(usize, u32)>,
    /// Up to the node that fails.
    printed: String,
    failed: Option<usize>,
}

fn first_values(buffer: usize) -> Vec<u32> {
    (0..LENGTH as u32).map(|it| mixed(it, buffer as u32, 5)).collect()
}

fn serial_outcome(nodes: &[Node]) -> Outcome {
    let buffers = (0..BUFFERS).map(first_values).collect();
    let mut outcome = Outcome { buffers, counters: vec![0; COUNTERS], ..Outcome::default() };
    let last_taker = nodes.iter().rposition(|it| matches!(it.kind, Kind::Task { takes: true }));
    let mut untaken: u32 = 0;
    for (place, &Node { ref kind, buffer, other, ref pick, salt, trap, .. }) in
        nodes.iter().enumerate()
    {
        let indices = indices_of(pick, &outcome.worklist);
        let instances = match kind {
            Kind::Poke => 1,
            Kind::Task { .. } | Kind::Flush => 0,
            _ => indices.len(),
        };
        if (trap as usize) < instances {
            outcome.failed = Some(place);
            break;
        }
        let other = outcome.buffers[other].clone();
        let mut sum = other.iter().fold(0, |sum: u32, &it| sum.wrapping_add(it));
        if let Kind::Task { takes: true } = kind {
            sum = sum.wrapping_add(std::mem::take(&mut untaken));
        }
        for (instance, &index) in indices.iter().enumerate() {
            let value = &mut outcome.buffers[buffer][index as usize];
            let with = match *kind {
                Kind::Mix(first) => other[first + instance],
                Kind::Table | Kind::LargeTable => other[*value as usize % LENGTH],
                Kind::Count => {
                    let old = outcome.counters[instance];
                    outcome.counters[instance] = old.wrapping_add(*value);
                    old
                }
                Kind::Poke => 0,
                Kind::Task { .. } => sum,
                Kind::Append | Kind::Flush => {
                    let is_appended = matches!(kind, Kind::Append) && !value.is_multiple_of(3);
                    outcome.worklist.extend(is_appended.then_some(index));
                    continue;
                }
            };
            *value = mixed(*value, with, salt);
            if matches!(kind, Kind::Mix(_)) && value.is_multiple_of(11) {
                untaken = mixed(untaken, *value, index);
                if last_taker.is_none_or(|taker| taker < place) {
                    outcome.commands.push((index as usize, *value));
                }
                if value.is_multiple_of(5) {
                    outcome.printed += &format!("{salt}:{value} ");
                }
            }
        }
    }
    outcome
}

/// Mix, table, large table, count, poke and append.
fn update_types() -> [UpdateType; 6] {
    let new = |name: &str| UpdateType::new(name).common::<Given>("given");
    let changing = |it: UpdateType| it.stream::<u32>("n", Access::ReadWrite);
    let declared = [
        (
            changing(new("mix")).stream::<u32>("other", Access::Read).command::<Note>(),
            ", u32 *n, const u32 *other",
            r#"*n = mixed(*n, *other);
            if (*n % 11 == 0) send_Note(self, (Note){*n});
            if (*n % 55 == 0) self->gt->print("%u:%u ", given->salt, *n);"#,
        ),
        (
            changing(new("table").table::<u32>("other")),
            ", const u32 *other, u32 *n",
            "*n = mixed(*n, other[*n % table_count(self, other)]);",
        ),
        (
            changing(new("large").large_table::<u32>("other")),
            ", const other_table_t *other, u32 *n",
            "*n = mixed(*n, table_at(other, *n % other->count));",
        ),
        (
            changing(new("count").atomics::<u32>("counters").batch(7)),
            ", const counters_atomics_t *counters, u32 *n",
            "*n = mixed(*n, atomics_add(counters, self->info->m_first + self->index, *n));",
        ),
        (
            new("poke").one_job(),
            "",
            "u32 *values = (u32 *)self->work_buffer;
            dma_read(values, given->first, 4 * given->count, self->tag);
            for (u32 i = 0; i < given->count; i++) values[i] = mixed(values[i], 0);
            dma_write(values, given->first, 4 * given->count, self->tag);",
        ),
        (
            new("append").worklist::<u32>("list").stream::<u32>("n", Access::Read),
            ", const u32 *n",
            "if (*n % 3) append_self_to_list(self);",
        ),
    ];
    declared.map(|(declaration, parameters, body)| {
        let parameters = format!("const Given *given{parameters}");
        let update_type = updating(declaration, &parameters, &format!("{PRELUDE}{body}"));
        let fragment = update_type.compile().unwrap();
        update_type.fragment(fragment)
    })
}

type Commands = Vec<(usize, u32)>;

/// What a graph has borrowed.
#[derive(Clone, Copy)]
struct Loans {
    buffers: [Lent<u32>; BUFFERS],
    addresses: [Ea<u32>; BUFFERS],
    counters: Lent<u32>,
    worklist: LentWorklist<u32>,
}

fn group_of<'a>(node: &'a Node, loans: Loans, types: &[UpdateHandle; 6]) -> Group<'a> {
    let [mix, table, large, count, poke, append] = types;
    let all = loans.buffers[node.buffer].stream();
    let own: Stream<'a, u32> = match &node.pick {
        Pick::Range(range) => all.range(range.clone()),
        Pick::Indices(indices) => all.indexed(indices),
        Pick::Worklist => all.indexed_by(loans.worklist),
    };
    let indices = indices_of(&node.pick, &[]);
    let other = loans.buffers[node.other];
    let first = loans.addresses[node.buffer].address() + 4 * indices.first().unwrap_or(&0);
    let given = Given {
        salt: node.salt,
        trap: node.trap,
        first: Ea::new(first),
        count: indices.len() as u32,
    };
    let new = |update_type| Group::new(update_type).common("given", &given);
    match (&node.kind, &node.pick) {
        (Kind::Mix(_), Pick::Worklist) => new(mix).stream("n", own).stream("other", other),
        (&Kind::Mix(first), _) => new(mix)
            .stream("n", own)
            .stream("other", other.stream().range(first..first + indices.len())),
        (Kind::Table, _) => new(table).table("other", other).stream("n", own),
        (Kind::LargeTable, _) => new(large).table("other", other).stream("n", own),
        (Kind::Count, _) => new(count).atomics("counters", loans.counters).stream("n", own),
        (Kind::Poke, _) => new(poke).writes(own),
        _ => new(append).worklist("list", loans.worklist).stream("n", own),
    }
}

fn add_node<'a>(
    graph: &mut Graph<'a>,
    (place, node): (usize, &'a Node),
    loans: Loans,
    types: &[UpdateHandle; 6],
    flush: &'a dyn Fn(),
) -> Result<(), Error> {
    let name = place.to_string();
    let after = node.after.map(|it| it.to_string());
    let mut task = Task::new(&name, u64::from(node.salt % 30_000)).priority(node.priority);
    task = after.iter().fold(task, |task, name| task.after(name));
    let (own, other) = (loans.buffers[node.buffer], loans.buffers[node.other]);
    match node.kind {
        Kind::Flush => graph.add_task(task.flushes(), |_| {
            flush();
            Ok(())
        }),
        Kind::Task { takes } => {
            let task = if takes { task.takes::<Note>() } else { task };
            graph.add_task(task.reads(other).writes(own), move |ppu| {
                let mut sum = ppu.read(other)?.iter().fold(0, u32::wrapping_add);
                if takes {
                    let notes = ppu.commands::<Note>()?;
                    sum = sum.wrapping_add(
                        notes.fold(0, |all, (from, it)| mixed(all, it.value, from.index as u32)),
                    );
                }
                let mut own = ppu.write(own)?;
                for index in indices_of(&node.pick, &[]) {
                    own.update(index as usize, |value| *value = mixed(*value, sum, node.salt));
                }
                Ok(())
            })
        }
        _ => {
            let group = group_of(node, loans, types).named(&name).priority(node.priority);
            graph.add(after.iter().fold(group, |group, name| group.after(name)))
        }
    }
}

/// What the graph leaves, with all that it printed.
fn run(
    system: &mut JobSystem<Commands>,
    types: &[UpdateHandle; 6],
    nodes: &[Node],
    polls: bool,
) -> Outcome {
    let (texts, printed) = mpsc::channel();
    system.on_print(move |text| texts.send(text.to_owned()).unwrap());
    let memory = system.memory();
    let mut buffers: [_; BUFFERS] =
        std::array::from_fn(|it| memory.alloc_from("numbers", &first_values(it)).unwrap());
    let mut counters = memory.alloc("counters", COUNTERS).unwrap();
    let mut worklist = Worklist::new(memory, "list", LENGTH).unwrap();
    let commands = Mutex::new(Commands::new());
    let flush = || _ = system.deliver(&mut commands.lock().unwrap());

    let mut graph = Graph::new("random");
    let loans = Loans {
        addresses: buffers.each_ref().map(|it| it.address(0)),
        buffers: buffers.each_mut().map(|it| graph.lend_mut(it)),
        counters: graph.lend_atomic(&mut counters),
        worklist: graph.add(&mut worklist),
    };
    for node in nodes.iter().enumerate() {
        add_node(&mut graph, node, loans, types, &flush).unwrap();
    }
    let mut running = system.kick(graph).unwrap();
    while polls && !running.is_finished() {
        running.ppu_work("other things", 9000);
    }
    let failed = running.wait().err().map(|error| {
        let job =
            error.fault().and_then(|fault| fault.job.clone()).unwrap_or_else(|| panic!("{error}"));
        job.split(['(', ')']).nth(1).unwrap().parse().unwrap()
    });
    let mut commands = commands.into_inner().unwrap();
    system.end_frame(&mut commands);
    Outcome {
        buffers: buffers.iter().map(|it| it.to_vec()).collect(),
        counters: counters.to_vec(),
        worklist: worklist.to_vec(),
        commands,
        printed: printed.try_iter().collect(),
        failed,
    }
}

#[test]
fn random_graphs_give_the_memory_commands_and_prints_of_their_serial_order() {
    let update_types = update_types();
    let mut failures = 0;
    for spus in 1..=8 {
        let hosts = [(Engine::Interpreter, 1 + spus % 2), (Engine::EagerJit, 2 + spus % 3)];
        let [interpreted, compiled] = hosts.map(|(engine, threads)| {
            let config = Config::default().spus(spus).threads(threads).engine(engine);
            let mut system = JobSystem::new(config.profile(spus == 6)).unwrap();
            system
                .on_command(|all: &mut Commands, from, it: Note| all.push((from.index, it.value)));
            let types = update_types.clone().map(|it| system.register(it).unwrap());
            // Half of the graphs are the same on every machine.
            let own = (0..GRAPHS / 2).map(|it| it + GRAPHS * spus as u64);
            for seed in (0..GRAPHS / 2).chain(own) {
                let nodes = random_graph(seed);
                let expected = serial_outcome(&nodes);
                let mut outcome = run(&mut system, &types, &nodes, seed % 4 == 1);
                if let Some(failed) = expected.failed {
                    failures += 1;
                    let own_text = outcome.printed.split_off(expected.printed.len());
                    let start = format!("{}:", nodes[failed].salt);
                    assert!(
                        own_text.split_whitespace().all(|it| it.starts_with(&start)),
                        "seed {seed}"
                    );
                }
                assert!(outcome == expected, "seed {seed} on {spus} SPUs: {nodes:?}");
            }
            system.simulator().cycles()
        });
        assert_eq!(interpreted, compiled, "on {spus} SPUs");
    }
    assert!(failures > 30, "only {failures} graphs had a fault");
}
