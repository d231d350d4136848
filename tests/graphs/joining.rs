//! All that joins a stage joins a graph.

use spu_jobs::bic::{ExternalRunner, Program, Task as BicTask};
use spu_jobs::glam::{Vec3A, Vec4};
use spu_jobs::{
    Access, AtomicPool, Buffer, Ea, Effect, Effects, Error, Graph, Grid, Group, Guppy, Instance,
    JobSystem, Join, Lists, Pool, PrefixSum, School, Stage, UpdateHandle, UpdateType, Updater,
};

use crate::{assert_refused, counting, of_numbers, register, system, updating, zeros};

#[test]
fn a_grid_and_a_prefix_sum_take_and_give_within_one_graph() -> Result<(), Error> {
    const COUNT: u32 = 3000;
    let cell_of = |n: u32| n * 7919 % 100;
    let mut system: JobSystem = system(6);
    let mut grid = Grid::new(&mut system, "map", 100)?;
    let mut prefix_sum = PrefixSum::new(&mut system, "sum")?;
    let locate = register(&mut system, of_numbers("locate"), "*n = *n * 7919 % 100;");
    let gather = of_numbers("gather").stream::<u32>("cell", Access::Read).table::<u32>("starts");
    let gather = system.register(updating(
        gather,
        "const u32 *starts, u32 *n, const u32 *cell",
        "*n = starts[*cell];",
    ))?;
    let mut cells = counting(&system, "cells", COUNT);
    let mut firsts = zeros(&system, "firsts", COUNT as usize);

    let mut graph = Graph::new("frame");
    let (cells, output) = (graph.lend_mut(&mut cells), graph.lend_mut(&mut firsts));
    graph.add(Group::new(&locate).stream("n", cells))?;
    let built = grid.add_to(&mut graph, cells)?;
    let group = Group::new(&gather).table("starts", built.starts).stream("n", output);
    graph.add(group.stream("cell", cells.stream().indexed_by(built.order)))?;
    prefix_sum.add_to(&mut graph, output)?;
    system.run(graph)?;

    let mut order = Vec::from_iter(0..COUNT);
    order.sort_by_key(|&n| cell_of(n));
    assert_eq!(grid.order().to_vec(), order);
    let mut sum = 0;
    for (n, first) in order.into_iter().zip(firsts.iter()) {
        assert_eq!(first, sum);
        sum += cell_of(n) * COUNT / 100;
    }
    assert_eq!(prefix_sum.total(), sum);
    Ok(())
}

#[test]
fn a_cell_outside_the_grid_fails_the_graph_there() -> Result<(), Error> {
    let mut system: JobSystem = system(6);
    let mut grid = Grid::new(&mut system, "map", 2000)?;
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let mut cells = counting(&system, "cells", 2000);
    let mut graph = Graph::new("frame");
    let all = graph.lend_mut(&mut cells);
    graph.add(Group::new(&count).stream("n", all))?;
    grid.add_to(&mut graph, all)?;
    graph.add(Group::new(&count).stream("n", all))?;
    assert_refused(system.run(graph), "object 1999 is in cell 2000");
    assert!(cells.iter().eq(1..2001));
    Ok(())
}

#[test]
fn lists_that_one_group_lengthens_fit_in_the_next() -> Result<(), Error> {
    let mut system: JobSystem = system(3);
    let grow = UpdateType::new("grow").list::<u32>("path", Access::ReadWrite);
    let grow =
        system.register(updating(grow, "path_list_t *path", "while (list_push(path, 2)) {}"))?;
    let add = of_numbers("add").list::<u32>("path", Access::Read);
    let body = "for (u32 i = 0; i < path->count; i++) *n += path->items[i];";
    let add = system.register(updating(add, "u32 *n, const path_list_t *path", body))?;
    let mut paths = Lists::<u32>::new(system.memory(), "paths", 200, 60)?;
    let mut sums = zeros(&system, "sums", 200);
    let mut graph = Graph::new("frame");
    let (lists, all) = (graph.add(&mut paths), graph.lend_mut(&mut sums));
    graph.add(Group::new(&grow).stream("path", &lists))?;
    graph.add(Group::new(&add).stream("n", all).stream("path", lists))?;
    system.run(graph)?;
    assert_eq!(sums.to_vec(), [120; 200]);
    Ok(())
}

#[test]
fn an_updater_is_one_node_over_a_pool() -> Result<(), Error> {
    let mut system: JobSystem = system(4);
    let halve = register(&mut system, of_numbers("halve"), "*n = *n / 2 + self->info->m_stage;");
    let triple = register(&mut system, of_numbers("triple"), "*n *= 3;");
    let mut updater = Updater::new().state(0, halve).state(1, triple.clone());
    let mut pool = Pool::new(system.memory(), "numbers", 500)?;
    for n in 0..400_u32 {
        pool.spawn(&n)?;
    }
    updater.regroup(0, pool.iter().map(|(it, n)| Instance::in_state(it.index(), n % 2)));

    let mut graph = Graph::new("frame");
    let all = graph.add(&mut pool);
    graph.stage("update", |stage| {
        updater.add_to(stage, |group, it| group.stream("n", all.clone().indexed(it.indices)))
    })?;
    graph.add(Group::new(&triple).stream("n", &all).after("halve"))?;
    system.run(graph)?;
    assert!(pool.buffer().iter().take(400).eq((0..400).map(|n| 3 * if n % 2 == 0 {
        n / 2 + 1
    } else {
        3 * n
    })));
    Ok(())
}

#[test]
fn a_later_group_allocates_after_an_earlier_one() -> Result<(), Error> {
    let mut system: JobSystem = system(5);
    let body = "*n += 1; *(vec_float4 *)pool_add(sparks) = spu_splats((float)*n);";
    let emit =
        updating(of_numbers("emit").pool::<Vec4>("sparks"), "u32 *n, pool_writer_t *sparks", body);
    let emit = system.register(emit)?;
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    let mut numbers = zeros(&system, "numbers", 999);
    let mut sparks = AtomicPool::<Vec4>::new(system.memory(), "sparks", 2000)?;
    let mut graph = Graph::new("frame");
    let (all, pool) = (graph.lend_mut(&mut numbers), graph.add(&mut sparks));
    for _ in 0..2 {
        graph.add(Group::new(&emit).stream("n", all).pool("sparks", pool))?;
        graph.add(Group::new(&count).stream("n", all))?;
    }
    system.run(graph)?;
    assert!(sparks.iter().map(|spark| spark.x).eq([[1.0; 999], [3.0; 999]].concat()));
    assert_eq!(numbers.to_vec(), [4; 999]);
    Ok(())
}

#[test]
fn a_later_group_reads_a_pools_slots_and_a_lists_items_by_address() -> Result<(), Error> {
    let mut system: JobSystem = system(3);
    let keep = of_numbers("keep").pool::<Vec4>("bodies").list::<u32>("path", Access::Write);
    let body = "*(vec_float4 *)pool_forward(bodies, n) = spu_splats(5.0f); list_push(path, 2);";
    let keep = system.register(updating(
        keep,
        "u32 *n, path_list_t *path, pool_writer_t *bodies",
        body,
    ))?;
    let body = "float x; u32 items, item;
        dma_read(&x, *n, 4, self->tag), dma_read(&items, *path, 4, self->tag), dma_read(&item, items, 4, self->tag);
        *n = x + item;";
    let look = system.register(updating(
        of_numbers("look").common::<u32>("path"),
        "const u32 *path, u32 *n",
        body,
    ))?;
    let mut numbers = zeros(&system, "numbers", 100);
    let mut bodies = AtomicPool::<Vec4>::new(system.memory(), "bodies", 100)?;
    let mut paths = Lists::<u32>::new(system.memory(), "paths", 100, 1)?;
    let last_path = paths.address(99).address();

    let mut graph = Graph::new("frame");
    let (all, pool, lists) =
        (graph.lend_mut(&mut numbers), graph.add(&mut bodies), graph.add(&mut paths));
    graph.add(Group::new(&keep).stream("n", all).stream("path", &lists).pool("bodies", pool))?;
    graph.add(
        Group::new(&look).common("path", &last_path).stream("n", all).reads(pool).reads(lists),
    )?;
    system.run(graph)?;
    assert_eq!(numbers.to_vec(), [7; 100]);
    Ok(())
}

/// A system of the game's own, written for stages: its group reaches a buffer by address.
struct Beacon {
    light: Buffer<u32>,
    shine: UpdateHandle,
}

impl<'a> Join<'a> for &'a mut Beacon {
    type Output = Result<(), Error>;

    fn join(self, stage: &mut Stage<'a>) -> Result<(), Error> {
        let at = self.light.address(0);
        stage.lend_mut(&mut self.light);
        stage.add(Group::new(&self.shine).common("at", &at))
    }
}

#[test]
fn effects_guppys_bic_and_a_games_own_system_run_side_by_side()
-> Result<(), Box<dyn std::error::Error>> {
    let mut system = system(4);
    let mut effects = Effects::new(&mut system, 10, |effects| effects)?;
    let spark = effects.spawn(&Effect::linear(7, Vec3A::X).lifespan(20.0))?;
    let parameters = "const float *speed, Guppy *guppy, pool_writer_t *school";
    let rise = system.register(updating(
        School::<f32>::update_type("rise"),
        parameters,
        "guppy->position[1] += *speed;",
    ))?;
    let mut bubbles = School::new(system.memory(), "bubbles", 100, 2.0_f32)?;
    bubbles.spawn(&Guppy::default());
    let mut runner = ExternalRunner::new(&mut system, &Program::compile("nothing.bic", "end")?)?;
    let ticket = runner.submit(BicTask::new());
    let shine = UpdateType::new("shine").one_job().common::<Ea<u32>>("at");
    let shine = system.register(updating(
        shine,
        "const u32 *at",
        "u32 word = 7; dma_write(&word, *at, 4, self->tag);",
    ))?;
    let mut beacon = Beacon { light: zeros(&system, "light", 1), shine };

    let mut graph = Graph::new("frame");
    graph.add(&mut effects)?;
    let (group, _) = bubbles.update(&mut graph, &rise);
    graph.add(group)?;
    runner.add_to(&mut graph)?;
    graph.add(&mut beacon)?;
    system.run(graph)?;
    system.end_frame(&mut effects);

    assert!(effects.get(spark).is_some_and(|it| it.position.x > 0.0));
    assert!(bubbles.draw_list().map(|draw| draw.position.y).eq([2.0]));
    assert!(runner.poll(ticket).is_some_and(|result| result.is_ok()));
    assert_eq!(beacon.light.get(0), 7);
    Ok(())
}
