//! When a graph's jobs and tasks run. A job's time is measured here by the whole graph's cycles.

use std::cell::RefCell;

use spu_jobs::{CycleClass, Error, Graph, Group, JobSystem, Stage, Task, UpdateHandle};

use crate::{assert_refused, of_numbers, register, system, zeros};

/// About the cycles of an instance whose number is 1.
const UNIT: u64 = 100_000;

/// Each instance is a job, and takes as many units of time as its number says.
fn spinning(system: &mut JobSystem, name: &str) -> UpdateHandle {
    let body =
        "spu_writech(SPU_WrDec, -1); while (~self->gt->read_decrementer() < *n * 2500) spin(10);";
    register(system, of_numbers(name).batch(1), body)
}

fn units(cycles: u64) -> u64 {
    cycles / UNIT
}

#[test]
fn groups_wait_for_what_they_conflict_with_and_for_nothing_else() -> Result<(), Error> {
    let mut system = system(4);
    let spin = spinning(&mut system, "spin");
    let mut first = system.memory().alloc_from("first", &[1_u32, 1])?;
    let mut second = system.memory().alloc_from("second", &[1_u32])?;
    // The ranges of the first buffer, which each come before one group over the second.
    for (ranges, after, expected) in
        [([0..1, 1..2], None, 1), ([0..1, 0..1], None, 2), ([0..1, 0..1], Some("spin"), 3)]
    {
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut first);
        for range in ranges {
            graph.add(Group::new(&spin).stream("n", all.stream().range(range)))?;
        }
        let last = Group::new(&spin).named("last").stream("n", graph.lend_mut(&mut second));
        graph.add(after.into_iter().fold(last, Group::after))?;
        assert_eq!(units(system.run(graph)?.cycles), expected);
    }
    Ok(())
}

#[test]
fn a_job_starts_when_its_own_range_is_done() -> Result<(), Error> {
    let mut system = system(3);
    let spin = spinning(&mut system, "spin");
    let flip = register(&mut system, of_numbers("flip").batch(1), "*n = 4 - *n;");
    for indices in [[0, 1], [1, 0]] {
        // With barriers each round would take as long as its slower instance.
        let mut numbers = system.memory().alloc_from("numbers", &[4_u32, 0])?;
        let mut graph = Graph::new("frame");
        let all = graph.add(&mut numbers).indexed(&indices);
        for update_type in [&spin, &flip, &spin] {
            graph.add(Group::new(update_type).stream("n", &all))?;
        }
        assert_eq!(units(system.run(graph)?.cycles), 4);
        assert_eq!(numbers.to_vec(), [0, 4]);
    }
    Ok(())
}

#[test]
fn the_longest_path_goes_first_unless_a_priority_says_otherwise() -> Result<(), Error> {
    for (priority, expected) in [(0, 4), (1, 6)] {
        let mut system = system(2);
        let spin = spinning(&mut system, "spin");
        let mut wide = system.memory().alloc_from("wide", &[1_u32; 4])?;
        let mut chain = system.memory().alloc_from("chain", &[1_u32])?;
        let mut graph = Graph::new("frame");
        let wide = graph.lend_mut(&mut wide);
        graph.add(Group::new(&spin).stream("n", wide).priority(priority))?;
        let chain = graph.lend_mut(&mut chain);
        for _ in 0..4 {
            graph.add(Group::new(&spin).stream("n", chain))?;
        }
        assert_eq!(units(system.run(graph)?.cycles), expected);
    }
    Ok(())
}

#[test]
fn a_path_is_as_long_as_its_types_took_in_the_last_frame() -> Result<(), Error> {
    let mut system = system(2);
    let [short, long] = ["short", "long"].map(|name| spinning(&mut system, name));
    let mut many = system.memory().alloc_from("many", &[1_u32; 4])?;
    let mut one = system.memory().alloc_from("one", &[4_u32, 0])?;
    for expected in [6, 4] {
        let mut graph = Graph::new("frame");
        let (many, one) = (graph.lend_mut(&mut many), graph.lend_mut(&mut one));
        graph.add(Group::new(&short).stream("n", many))?;
        graph.add(Group::new(&long).stream("n", one))?;
        assert_eq!(units(system.run(graph)?.cycles), expected);
    }
    Ok(())
}

#[test]
fn an_spu_stays_with_the_fragment_that_it_holds() -> Result<(), Error> {
    let uploads = |is_alternating: bool| -> Result<u64, Error> {
        let mut system: JobSystem = system(1);
        let types = ["even", "odd"].map(|name| register(&mut system, of_numbers(name), "*n += 1;"));
        let mut numbers = zeros(&system, "numbers", 40);
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut numbers);
        for index in 0..40 {
            let update_type = &types[if is_alternating { index % 2 } else { index / 20 }];
            graph.add(Group::new(update_type).stream("n", all.stream().range(index..index + 1)))?;
        }
        Ok(system.run(graph)?.cycles)
    };
    assert!(uploads(true)?.abs_diff(uploads(false)?) < 500);
    Ok(())
}

#[test]
fn an_spu_keeps_the_fragments_of_a_frame_and_fetches_its_next_job_ahead() -> Result<(), Error> {
    let mut system: JobSystem = system(1);
    // Together they need more than the 32 KiB that any fragment may have.
    let body = "static const u32 steps[1000] = {1}; *n += steps[*n >> 8];";
    let names = ["a", "b", "c", "d", "e", "f"];
    let types = names.map(|name| register(&mut system, of_numbers(name).batch(2), body));
    let mut numbers = zeros(&system, "numbers", 20);
    let mut uploads = Vec::new();
    for update_type in types.iter().chain(&types) {
        let uploaded = || system.simulator().stats().total().cycles[CycleClass::Upload];
        let before = uploaded();
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut numbers);
        graph.add(Group::new(update_type).stream("n", all))?;
        system.run(graph)?;
        uploads.push(uploaded() - before);
    }
    assert_eq!(numbers.to_vec(), [12; 20]);
    // Of ten jobs, only the first waits the 1,100 cycles that it takes to get one with no code.
    let (first, again) = uploads.split_at(types.len());
    assert!(first.iter().all(|&it| it > 2500) && again.iter().all(|&it| it < 2200), "{uploads:?}");
    Ok(())
}

#[test]
fn a_task_overlaps_with_the_groups_that_it_does_not_conflict_with() -> Result<(), Error> {
    let mut system = system(2);
    let spin = spinning(&mut system, "spin");
    let mut other = system.memory().alloc_from("other", &[2_u32])?;
    let mut own = system.memory().alloc_from("own", &[1_u32])?;
    let mut graph = Graph::new("frame");
    let (other, lent) = (graph.lend_mut(&mut other), graph.lend_mut(&mut own));
    for buffer in [other, other, other, lent] {
        graph.add(Group::new(&spin).stream("n", buffer))?;
    }
    graph.add_task(Task::new("think", UNIT).writes(lent), move |ppu| {
        ppu.write(lent)?.set(0, &2);
        ppu.work(2 * UNIT);
        Ok(())
    })?;
    graph.add(Group::new(&spin).stream("n", lent))?;
    // Both chains take six units, and the first must go on while the PPU is busy.
    assert_eq!(units(system.run(graph)?.cycles), 6);
    assert_eq!(system.simulator().stats().ppu_cycles, 3 * UNIT);
    Ok(())
}

#[test]
fn what_a_task_needs_goes_before_wide_work_that_can_then_cover_the_task() -> Result<(), Error> {
    let mut system = system(2);
    let [wide, feed, last] = ["wide", "feed", "last"].map(|name| spinning(&mut system, name));
    let mut many = system.memory().alloc_from("many", &[6_u32; 2])?;
    let mut few = system.memory().alloc_from("few", &[1_u32; 2])?;
    for _ in 0..2 {
        let mut graph = Graph::new("frame");
        let (many, few) = (graph.lend_mut(&mut many), graph.lend_mut(&mut few));
        graph.add(Group::new(&wide).stream("n", many))?;
        graph.add(Group::new(&feed).stream("n", few))?;
        graph.add_task(Task::new("think", 0).writes(few), |ppu| {
            ppu.work(2 * UNIT);
            Ok(())
        })?;
        graph.add(Group::new(&last).stream("n", many).reads(few))?;
        assert_eq!(units(system.run(graph)?.cycles), 1 + 6 + 6);
    }
    Ok(())
}

#[test]
fn a_later_graph_overtakes_an_earlier_one_only_by_priority() -> Result<(), Error> {
    for (priority, expected) in [(0, 5), (-1, 2)] {
        let mut system = system(1);
        let spin = spinning(&mut system, "spin");
        let mut many = system.memory().alloc_from("many", &[1_u32; 4])?;
        let mut one = system.memory().alloc_from("one", &[1_u32])?;
        let mut graph = Graph::new("background").priority(priority);
        let many = graph.lend_mut(&mut many);
        graph.add(Group::new(&spin).stream("n", many))?;
        let running = system.kick(graph)?;
        let mut stage = Stage::update();
        let one = stage.lend_mut(&mut one);
        stage.add(Group::new(&spin).stream("n", one))?;
        assert_eq!(units(system.run(stage)?.cycles), expected);
        running.wait()?;
    }
    Ok(())
}

#[test]
fn a_node_that_is_after_a_later_one_counts_as_added_after_it() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let say = register(&mut system, of_numbers("say"), r#"self->gt->print("%u", *n);"#);
    let (texts, printed) = std::sync::mpsc::channel();
    system.on_print(move |text| texts.send(text.to_owned()).unwrap());
    let mut numbers = crate::counting(&system, "numbers", 4);
    let tasks = RefCell::new(Vec::new());

    let mut graph = Graph::new("frame");
    let all = graph.lend_mut(&mut numbers);
    let group = |index: usize| {
        Group::new(&say).named(&index.to_string()).stream("n", all.stream().range(index..index + 1))
    };
    graph.add(group(0).after("2"))?;
    graph.add_task(Task::new("task", 0).after("0"), |_| {
        tasks.borrow_mut().push("task");
        Ok(())
    })?;
    for index in 1..4 {
        graph.add(group(index))?;
    }
    system.run(graph)?;
    assert_eq!(printed.try_iter().collect::<String>(), "1203");
    assert_eq!(tasks.into_inner(), ["task"]);
    Ok(())
}

#[test]
fn a_cycle_and_an_unknown_name_are_errors_that_name_the_groups() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let mut numbers = zeros(&system, "units", 400);
    for (after, words) in [
        (
            "fire",
            "a cycle: `aim` (node 1) is `after` `fire` (node 2), and `fire` (node 2) uses `units` after `aim` (node 1)",
        ),
        ("aim", "a cycle: `aim` (node 1) is `after` `aim` (node 1)"),
        (
            "fier",
            "graph `frame`: `aim` is after `fier`, and no other node has that name; did you mean `fire`?",
        ),
    ] {
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut numbers);
        let group = |name| Group::new(&count).named(name).stream("n", all);
        graph.add(group("walk"))?;
        graph.add(group("aim").after(after))?;
        graph.add(group("fire"))?;
        assert_refused(system.run(graph), words);
    }
    assert!(numbers.iter().all(|n| n == 0));
    Ok(())
}

#[test]
fn many_readers_of_many_writers_see_all_their_writes() -> Result<(), Error> {
    let mut system: JobSystem = system(6);
    let count = register(&mut system, of_numbers("count"), "spin(*n % 7 * 100); *n += 1;");
    let sum = crate::updating(
        of_numbers("sum").table::<u32>("all"),
        "const u32 *all, u32 *n",
        "for (u32 i = 0; i < table_count(self, all); i++) *n += all[i];",
    );
    let sum = system.register(sum)?;
    let mut numbers = crate::counting(&system, "numbers", 100);
    let mut sums = zeros(&system, "sums", 20);
    let mut graph = Graph::new("frame");
    let (all, each_sum) = (graph.lend_mut(&mut numbers), graph.lend_mut(&mut sums));
    for _ in 0..2 {
        for index in 0..100 {
            graph.add(Group::new(&count).stream("n", all.stream().range(index..index + 1)))?;
        }
        for index in 0..20 {
            graph.add(
                Group::new(&sum)
                    .table("all", all)
                    .stream("n", each_sum.stream().range(index..index + 1)),
            )?;
        }
    }
    system.run(graph)?;
    assert_eq!(sums.to_vec(), [5050 + 5150; 20]);
    Ok(())
}
