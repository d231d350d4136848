//! What a group may reach, and what is left when a node fails. `random.rs` has faults in all places.

use spu_jobs::{Access, Ea, Error, FaultKind, Graph, Group, JobSystem, SpuData, Task, UpdateType};

use crate::{
    assert_faulted, assert_refused, counting, of_numbers, register, system, updating, zeros,
};

/// Each instance gets or puts the word at one address.
fn by_address(name: &str, transfer: &str) -> UpdateType {
    let body = format!("u32 word = 7; dma_{transfer}(&word, *at, 4, self->tag); *n = word;");
    updating(of_numbers(name).common::<Ea<u32>>("at"), "const u32 *at, u32 *n", &body)
}

#[test]
fn a_group_reaches_only_what_it_declares() -> Result<(), Error> {
    let mut system: JobSystem = system(3);
    let peek = system.register(by_address("peek", "read"))?;
    let poke = system.register(by_address("poke", "write"))?;
    let mut own = zeros(&system, "own", 1);
    let mut shared = counting(&system, "shared", 100);
    let constant = counting(&system, "constant", 100);
    let [in_shared, in_constant] = [shared.address(50), constant.address(50)];
    for (update_type, at, reads, expected) in [
        (&peek, in_constant, 0..0, Ok(50)),
        (&peek, in_shared, 50..51, Ok(50)),
        (
            &peek,
            in_shared,
            0..0,
            Err(
                "byte 200 of `shared`, which is on loan for other groups to change, and this job has none of it",
            ),
        ),
        (&peek, in_shared, 0..40, Err("this job has bytes 0..160 to read")),
        (&poke, in_shared, 0..100, Err("`Group::writes`")),
    ] {
        let mut graph = Graph::new("frame");
        graph.lend(&constant);
        let group = Group::new(update_type).common("at", &at).stream("n", graph.lend_mut(&mut own));
        let group = group.reads(graph.add(&mut shared).range(reads));
        graph.add(group)?;
        match (system.run(graph), expected) {
            (result, Ok(value)) => assert_eq!(result.map(|_| own.get(0))?, value),
            (result, Err(words)) => assert_faulted(result, words),
        }
    }
    Ok(())
}

#[test]
fn a_job_may_not_leave_its_own_range_of_a_stream() -> Result<(), Error> {
    let mut system: JobSystem = system(3);
    let peek = system.register(by_address("peek", "read").batch(4))?;
    let mut numbers = counting(&system, "numbers", 8);
    let at = numbers.address(7);
    for (declares, kind) in [(false, FaultKind::BadAddress), (true, FaultKind::DmaRace)] {
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut numbers);
        let group = Group::new(&peek).common("at", &at).stream("n", all);
        graph.add(if declares { group.reads(all) } else { group })?;
        let error = system.run(graph).unwrap_err();
        assert_eq!(error.fault().unwrap().kind, kind, "{error}");
        assert!(error.to_string().contains("graph frame, node 0 (peek), job "), "{error}");
    }
    assert!(numbers.iter().eq(0..8));
    Ok(())
}

#[test]
fn a_race_takes_back_what_its_jobs_have_passed_on() -> Result<(), Error> {
    let mut system: JobSystem = system(4);
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let poke = system.register(by_address("poke", "write"))?;
    let mut numbers = zeros(&system, "numbers", 2000);
    let mut contested = zeros(&system, "contested", 1);
    let at = contested.address(0);
    let mut graph = Graph::new("frame");
    let (all, word) = (graph.lend_mut(&mut numbers), graph.lend_mut(&mut contested));
    graph.add(Group::new(&count).stream("n", all))?;
    graph.add(Group::new(&poke).common("at", &at).stream("n", all).writes(word))?;
    graph.add(Group::new(&count).stream("n", all).priority(1))?;
    assert_eq!(system.run(graph).unwrap_err().fault().unwrap().kind, FaultKind::DmaRace);
    assert!(numbers.iter().all(|n| n == 1) && contested.get(0) == 0);
    Ok(())
}

#[test]
fn a_task_that_fails_or_takes_what_is_on_loan_stops_the_graph_there() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    for (case, words) in [
        "task `plan`: no plan",
        "task `plan` reads `units`, which is on loan to `count` and `march` of graph `frame`; declare that with `Task::reads`",
        "task `plan`: it asks for commands `unsigned int`; declare that with `Task::takes`",
    ]
    .into_iter()
    .enumerate()
    {
        let mut units = zeros(&system, "units", 300);
        let mut orders = zeros(&system, "orders", 3);
        let mut graph = Graph::new("frame");
        let (all, plan) = (graph.lend_mut(&mut units), graph.lend_mut(&mut orders));
        graph.add(Group::new(&count).stream("n", all))?;
        graph.add_task(Task::new("plan", 1_000_000).writes(plan), move |ppu| {
            ppu.write(plan)?.set(1, &9);
            match case {
                0 => return Err("no plan".into()),
                1 => drop(ppu.read(all)?),
                _ => drop(ppu.commands::<u32>()?),
            }
            Ok(())
        })?;
        graph.add(Group::new(&count).named("march").stream("n", all))?;
        assert_refused(system.run(graph), words);
        assert!(units.iter().all(|n| n == 1) && orders.iter().all(|n| n == 0));
    }
    Ok(())
}

#[test]
fn abandoning_takes_back_all_that_has_not_been_flushed() -> Result<(), Error> {
    #[derive(SpuData)]
    struct Tick {
        n: u32,
    }
    let mut system = system(2);
    let tick = register(
        &mut system,
        of_numbers("tick").command::<Tick>(),
        "*n += 1; send_Tick(self, (Tick){*n});",
    );
    system.on_command(|sum: &mut u32, _, Tick { n }| *sum += n);
    for (flushes, expected) in [(false, 0), (true, 1)] {
        let mut numbers = zeros(&system, "numbers", 300);
        let mut sum = 0;
        let mut graph = Graph::new("frame");
        let all = graph.lend_mut(&mut numbers);
        graph.add(Group::new(&tick).stream("n", all))?;
        if flushes {
            graph.add_task(Task::new("flush", 0).flushes(), |_| {
                assert_eq!(system.deliver(&mut sum), 300);
                Ok(())
            })?;
        }
        graph.add(Group::new(&tick).stream("n", all))?;
        let mut running = system.kick(graph)?;
        while !running.is_finished() {
            running.ppu_work("other things", 10_000);
        }
        running.abandon();
        system.end_frame(&mut sum);
        assert!(numbers.iter().all(|n| n == expected));
        assert_eq!(sum, 300 * expected);
    }
    Ok(())
}

#[test]
fn a_table_that_its_own_group_writes_is_refused() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let declaration =
        UpdateType::new("look").table::<u32>("all").stream::<u32>("n", Access::ReadWrite);
    let look = system.register(updating(declaration, "const u32 *all, u32 *n", "*n = all[0];"))?;
    let mut numbers = zeros(&system, "numbers", 30);
    let mut graph = Graph::new("frame");
    let all = graph.lend_mut(&mut numbers);
    graph.add(Group::new(&look).table("all", all).stream("n", all))?;
    assert_refused(system.run(graph), "table `all`: its own node writes `numbers`");
    Ok(())
}

#[test]
fn a_frame_that_faults_can_be_played_any_number_of_times() -> Result<(), Error> {
    let mut system: JobSystem = system(1);
    let trap = register(&mut system, of_numbers("trap"), "__builtin_trap();");
    let mut numbers = zeros(&system, "numbers", 1);
    for _ in 0..40 {
        let mut stage = spu_jobs::Stage::update();
        let all = stage.lend_mut(&mut numbers);
        stage.add(Group::new(&trap).stream("n", all))?;
        assert!(system.run(stage).unwrap_err().fault().is_some());
    }
    Ok(())
}

#[test]
fn an_empty_buffer_is_no_mistake() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let mut nothing = zeros(&system, "nothing", 0);
    let mut graph = Graph::new("frame");
    let all = graph.lend_mut(&mut nothing);
    graph.add(Group::new(&count).stream("n", all).writes(all))?;
    graph.add_task(Task::new("plan", 5).writes(all), move |ppu| {
        assert!(ppu.write(all)?.is_empty());
        Ok(())
    })?;
    assert_eq!(system.run(graph)?.cycles, 5);
    Ok(())
}
