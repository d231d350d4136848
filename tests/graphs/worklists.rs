//! Streams whose instances earlier groups choose.

use spu_jobs::{
    Access, Ea, Error, FragmentTest, Graph, Group, JobSystem, SpuData, Stage, Stream, Task,
    UpdateHandle, UpdateType, Worklist, WorklistItem,
};

use crate::{assert_refused, counting, of_numbers, register, system, updating, zeros};

fn appending<T: WorklistItem>(system: &mut JobSystem, body: &str) -> UpdateHandle {
    let declaration =
        UpdateType::new("cull").worklist::<T>("list").stream::<u32>("n", Access::Read);
    system.register(updating(declaration, "const u32 *n", body)).unwrap()
}

#[test]
fn addresses_come_in_the_order_of_groups_and_instances_on_any_number_of_spus() -> Result<(), Error>
{
    for spus in [1, 5] {
        let mut system = system(spus);
        let cull = appending::<Ea<u32>>(
            &mut system,
            "spin(*n % 97); if (*n % 3 == 0) append_self_to_list(self);",
        );
        let rank = register(
            &mut system,
            of_numbers("rank"),
            "*n = 10000 + self->info->m_first + self->index;",
        );
        let mut buffers = ["red", "blue"].map(|name| counting(&system, name, 900));
        let mut list = Worklist::<Ea<u32>>::new(system.memory(), "list", 600)?;
        let mut seen = Vec::new();

        let mut graph = Graph::new("frame");
        let lent = graph.add(&mut list);
        for buffer in buffers.iter_mut().rev() {
            let all = graph.lend_mut(buffer);
            graph.add(Group::new(&cull).stream("n", all).worklist("list", lent))?;
        }
        graph.add(Group::new(&rank).stream("n", Stream::indirect_by(lent)))?;
        let seen_by_task = &mut seen;
        graph.add_task(Task::new("look", 0).reads(lent), move |ppu| {
            *seen_by_task = ppu.worklist(lent)?;
            Ok(())
        })?;
        system.run(graph)?;

        assert_eq!(seen, list.to_vec());
        for (buffer, first) in buffers.iter().zip([10_300, 10_000]) {
            assert!(buffer.iter().eq((0..900).map(|n| if n % 3 == 0 { first + n / 3 } else { n })));
        }
    }
    Ok(())
}

#[test]
fn a_list_passes_from_one_stage_to_the_next() -> Result<(), Error> {
    let mut system = system(3);
    let cull = appending::<u32>(&mut system, "if (*n % 100 == 0) append_to_list(self, *n + 1);");
    let count = register(&mut system, of_numbers("count"), "*n = 0;");
    let mut numbers = counting(&system, "numbers", 300);
    let mut list = Worklist::<u32>::new(system.memory(), "list", 3)?;

    let mut stage = Stage::update();
    let (all, lent) = (stage.lend(&numbers), stage.add(&mut list));
    stage.add(Group::new(&cull).stream("n", all).worklist("list", lent))?;
    let too_soon = Group::new(&count).stream("n", all.stream().indexed_by(lent));
    assert_refused(stage.add(too_soon), "its worklist is only being filled in this stage");
    system.run(stage)?;

    let mut stage = Stage::postupdate();
    let (all, lent) = (stage.lend_mut(&mut numbers), stage.add(&list));
    stage.add(Group::new(&count).stream("n", all.stream().indexed_by(lent)))?;
    system.run(stage)?;
    assert!(numbers.iter().eq((0..300).map(|n| if n % 100 == 1 { 0 } else { n })));
    Ok(())
}

#[test]
fn a_list_that_is_too_long_or_has_a_bad_index_fails_its_node() -> Result<(), Error> {
    let mut system = system(3);
    let cull = appending::<u32>(&mut system, "append_to_list(self, *n);");
    let count = register(&mut system, of_numbers("count"), "*n += 1;");
    for (values, listed, words) in [
        (
            &[0_u32, 1, 2, 3][..],
            0,
            "worklist `list` has room for 3 values, and instances 0..4 bring it to 4",
        ),
        (
            &[0, 9],
            2,
            "stream `n` of update type `count`: instance 1 has index 9, and there are 9 objects",
        ),
        (&[4, 2, 4], 3, "instance 2 writes"),
    ] {
        let values = system.memory().alloc_from("values", values)?;
        let mut numbers = zeros(&system, "numbers", 9);
        let mut list = Worklist::<u32>::new(system.memory(), "list", 3)?;
        let mut graph = Graph::new("frame");
        let (values, all, lent) =
            (graph.lend(&values), graph.lend_mut(&mut numbers), graph.add(&mut list));
        graph.add(Group::new(&count).stream("n", all))?;
        graph.add(Group::new(&cull).stream("n", values).worklist("list", lent))?;
        graph.add(Group::new(&count).stream("n", all.stream().indexed_by(lent)))?;
        assert_refused(system.run(graph), words);
        assert_eq!((numbers.to_vec(), list.len()), (vec![1; 9], listed));
    }
    Ok(())
}

#[test]
fn a_stream_follows_the_addresses_that_an_earlier_group_has_left() -> Result<(), Error> {
    #[derive(SpuData)]
    struct Archer {
        target: Ea<u32>,
    }
    let mut system: JobSystem = system(3);
    let of_archers = |name, access| UpdateType::new(name).stream::<Archer>("archer", access);
    let aim = system.register(updating(
        of_archers("aim", Access::ReadWrite),
        "Archer *archer",
        "archer->target += 4;",
    ))?;
    let shoot = of_archers("shoot", Access::Read).stream::<u32>("target", Access::ReadWrite);
    let shoot =
        system.register(updating(shoot, "const Archer *archer, u32 *target", "*target += 1;"))?;
    let mut targets = zeros(&system, "targets", 400);
    let archers =
        Vec::from_iter((0..200).map(|index| Archer { target: targets.address(2 * index) }));
    let mut archers = system.memory().alloc_from("archers", &archers)?;

    let mut graph = Graph::new("frame");
    graph.lend_mut(&mut targets);
    let all = graph.lend_mut(&mut archers);
    let shots = || {
        Group::new(&shoot)
            .stream("archer", all)
            .stream("target", Stream::follow("archer", Archer::TARGET))
    };
    graph.add(shots())?;
    graph.add(Group::new(&aim).stream("archer", all))?;
    graph.add(shots())?;
    graph.add(shots())?;
    system.run(graph)?;
    assert!(targets.iter().eq((0..400).map(|index| 1 + index % 2)));
    Ok(())
}

#[test]
fn a_fragment_test_gives_what_was_appended() -> Result<(), Error> {
    let twice = updating(
        of_numbers("twice").worklist::<u32>("list"),
        "u32 *n",
        "append_self_to_list(self), append_to_list(self, *n);",
    );
    let mut values = Vec::<u32>::new();
    FragmentTest::new(twice)
        .stream("n", &mut [7_u32, u32::MAX])
        .worklist("list", &mut values, 4)
        .run()?;
    assert_eq!(values, [0, 7, 1, u32::MAX]);
    Ok(())
}
