//! Graphs that are in flight when a frame ends, and the collision queries of graphs.

use spu_jobs::{
    Background, Buffer, Error, Graph, Group, Hit, JobSystem, Stream, SweptSphere, Task,
    UpdateHandle,
};

use crate::{assert_faulted, assert_refused, counting, of_numbers, register, system, zeros};

const ASK: &str = "vec_float4 from = {*n, 0, 0, 0}; *n = sweep_sphere(self->gt, from, from, 1, 0);";
const READ: &str = "coll_result_t hit; self->gt->coll_get_result(&hit, *n, 0); self->gt->dma_wait(0); *n = hit.m_object;";

fn one_more(query: &SweptSphere) -> Option<Hit> {
    Some(Hit::new(0.0, query.from, query.from, query.from.x as u32 + 1))
}

fn graph_of<'a>(types: &[&UpdateHandle], numbers: &'a mut Buffer<u32>) -> Result<Graph<'a>, Error> {
    let mut graph = Graph::new("chain");
    let all = graph.lend_mut(numbers);
    for update_type in types {
        graph.add(Group::new(update_type).stream("n", all))?;
    }
    Ok(graph)
}

#[test]
fn query_handles_are_the_same_on_any_number_of_spus_and_pending_in_later_nodes() -> Result<(), Error>
{
    let handles = |spus| -> Result<Vec<u32>, Error> {
        let mut system: JobSystem = system(spus);
        let ask = register(&mut system, of_numbers("ask"), ASK);
        let read = register(&mut system, of_numbers("read"), READ);
        let pending = "if (self->gt->coll_status(*n) != COLL_PENDING) __builtin_trap();";
        let pending = register(&mut system, of_numbers("pending"), pending);
        let mut numbers = counting(&system, "numbers", 900);
        let mut order = zeros(&system, "order", 900);

        let mut graph = Graph::new("frame");
        let (all, indices) = (graph.lend_mut(&mut numbers), graph.lend_mut(&mut order));
        graph.add_task(Task::new("reverse", 0).writes(indices), move |ppu| {
            ppu.write(indices)?.copy_from(0, &Vec::from_iter((0..900).rev()));
            Ok(())
        })?;
        graph.add(Group::new(&ask).stream("n", all.stream().indexed_by(indices)))?;
        graph.add(Group::new(&pending).stream("n", all))?;
        graph.add_task(Task::new("answer", 0).flushes().after("ask"), |_| {
            assert_eq!(system.answer_queries(&one_more)?, 900);
            Ok(())
        })?;
        system.run(graph)?;
        system.end_frame(&mut ());
        let handles = numbers.to_vec();
        system.run(graph_of(&[&read], &mut numbers)?)?;
        assert!(numbers.iter().eq(1..901));
        Ok(handles)
    };
    assert_eq!(handles(1)?, handles(7)?);
    Ok(())
}

#[test]
fn graphs_that_always_cross_the_frames_end_keep_their_own_answers() -> Result<(), Error> {
    let mut system: JobSystem = system(3);
    let ask = register(&mut system, of_numbers("ask"), ASK);
    let read = register(&mut system, of_numbers("read"), READ);
    let mut near = counting(&system, "near", 400);
    let mut far = Background::new(counting(&system, "far", 400));
    const FRAMES: u32 = 8;
    for frame in 0..FRAMES {
        // Its queries belong to the frame of its wait, so it runs in every other one.
        if frame % 2 == 0 {
            let types = if frame == 0 { vec![&ask] } else { vec![&read, &ask] };
            far.kick(&system, |far| Ok(graph_of(&types, far)?.priority(-1)))?;
        }
        let types = if frame == 0 { vec![&ask] } else { vec![&read, &ask] };
        system.run(graph_of(&types, &mut near)?)?;
        if frame % 2 == 1 {
            system.answer_queries(&one_more)?;
            assert!(far.wait(&system)?.is_some());
        }
        system.answer_queries(&one_more)?;
        system.end_frame(&mut ());
    }
    system.run(graph_of(&[&read], &mut near)?)?;
    system.run(graph_of(&[&read], far.get_mut()?)?)?;
    assert!(near.iter().eq(FRAMES..400 + FRAMES));
    assert!(far.get()?.iter().eq(FRAMES / 2..400 + FRAMES / 2));
    Ok(())
}

#[test]
fn a_running_graph_works_on_while_frames_end() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let note = register(&mut system, of_numbers("note"), "*n += 1 + self->info->m_frame;");
    let mut numbers = zeros(&system, "numbers", 500);
    let mut running = system.kick(graph_of(&[&note, &note], &mut numbers)?)?;
    for _ in 0..3 {
        system.ppu_work("render", 1_000_000);
        assert_eq!(system.end_frame(&mut ()), 1_000_000);
    }
    assert!(running.is_finished());
    running.wait()?;
    assert_eq!(system.end_frame(&mut ()), 0);
    assert!(numbers.iter().all(|n| n == 2));
    Ok(())
}

#[test]
fn what_is_in_the_background_is_refused_until_it_has_been_waited_for() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let [age, drift] =
        ["age", "drift"].map(|name| register(&mut system, of_numbers(name), "*n += 1;"));
    let mut smoke = Background::new(zeros(&system, "smoke", 500));
    smoke.kick(&system, |smoke| graph_of(&[&age, &drift], smoke))?;
    let words = "`smoke` is still on loan to `age` and `drift` of graph `chain`, which was kicked in frame 0";
    assert_refused(smoke.get(), words);
    assert_refused(smoke.kick(&system, |smoke| graph_of(&[&age], smoke)), words);
    assert_refused(smoke.wait(&crate::system::<()>(1)), "the job system that kicked it");

    system.wait_for_all()?;
    assert!(smoke.get()?.iter().all(|n| n == 2));
    assert!(smoke.wait(&system)?.is_some_and(|report| report.jobs > 2));
    assert!(smoke.wait(&system)?.is_none());
    Ok(())
}

#[test]
fn dropping_the_background_stops_its_graph() -> Result<(), Error> {
    let mut system: JobSystem = system(1);
    let endless = register(&mut system, of_numbers("endless"), "for (;;) spin(9);");
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let mut smoke = Background::new(zeros(&system, "smoke", 1));
    smoke.kick(&system, |smoke| graph_of(&[&endless], smoke))?;
    system.ppu_work("render", 50_000);
    system.end_frame(&mut ());
    drop(smoke);
    let mut numbers = zeros(&system, "numbers", 1);
    assert!(system.run(graph_of(&[&count], &mut numbers)?)?.cycles < 50_000);
    Ok(())
}

#[test]
fn a_group_that_uses_another_graphs_buffer_is_told_whose_it_is() -> Result<(), Error> {
    let mut system: JobSystem = system(2);
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let peek = register(&mut system, of_numbers("peek"), "dma_read(n, *n, 4, self->tag);");
    let mut units = zeros(&system, "units", 500);
    let address = units.address(7);
    let mut addresses = system.memory().alloc_from("addresses", &[address.address()])?;
    let mut first = Graph::new("first");
    let lent = first.lend_mut(&mut units);
    first.add(Group::new(&count).named("walk").stream("n", lent))?;
    let running = system.kick(first)?;

    let words = "`units` is still on loan to `walk` of graph `first`, which was kicked in frame 0";
    for stream in [lent.stream(), Stream::indirect(&[address])] {
        let added = Graph::new("second").add(Group::new(&count).stream("n", stream));
        assert_refused(added, &format!("`count` cannot be added to `second`: {words}"));
    }
    assert_faulted(system.run(graph_of(&[&peek], &mut addresses)?), words);
    running.wait().map(drop)
}
