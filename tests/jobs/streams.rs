//! Addressing modes, element shapes, and the stream helper that moves them.

use std::convert::identity;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use spu_jobs::{Access, Buffer, Ea, FragmentTest, Group, SpuData, Stage, Stream, UpdateType};

use crate::{each_instance, register, system};

#[derive(SpuData, Clone, Copy, Default, Debug, PartialEq)]
struct Moby {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(SpuData, Clone, Copy, Default, Debug, PartialEq)]
struct Drone {
    flags: u32,
    stuff: u32,
    moby: Ea<Moby>,
}

/// Bytes of `N` each, anywhere in a blob, must each gain their instance's place and nothing else change.
fn check_shapes<const N: usize>(tune: impl FnOnce(UpdateType) -> UpdateType) {
    let mut system = system::<()>(3, 2);
    let body = format!(
        "for (int i = 0; i < {N}; i++) (*bytes)[i] += self->info->m_first + self->index + 1;"
    );
    let declaration =
        UpdateType::new("shapes").stream::<[u8; N]>("bytes", Access::ReadWrite).batch(50);
    let declaration = tune(declaration);
    let update_type =
        register(&mut system, each_instance(declaration, &format!("u8 (*bytes)[{N}]"), &body));
    let system = std::cell::RefCell::new(system);

    let gap = || prop_oneof![Just(0usize), Just(16), Just(N), 0..20usize];
    let shape = (gap(), gap(), 0..(120usize).min(200_000 / N), any::<bool>());
    let config = ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Default::default()
    };
    let result = TestRunner::new(config).run(&shape, |(offset, after, count, reversed)| {
        let system = system.borrow();
        let stride = offset + N + after;
        let mut expected: Vec<u8> = (0..count * stride).map(|at| (at * 7) as u8).collect();
        let mut blob = system.memory().alloc_from("blob", &expected).unwrap();
        let indices: Vec<u32> =
            (0..count as u32).map(|n| if reversed { count as u32 - 1 - n } else { n }).collect();
        for (place, &index) in indices.iter().enumerate() {
            let element = &mut expected[index as usize * stride + offset..][..N];
            element.iter_mut().for_each(|byte| *byte = byte.wrapping_add(place as u8 + 1));
        }
        let mut stage = Stage::update();
        let stream = Stream::<[u8; N]>::strided(stage.lend_mut(&mut blob), count, stride, offset)
            .indexed(&indices);
        stage.add(Group::new(&update_type).stream("bytes", stream))?;
        system.run(stage)?;
        prop_assert!(blob.to_vec() == expected);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("elements of {N} bytes: {error}"));
}

#[test]
fn the_helper_moves_elements_of_any_size_and_place() {
    check_shapes::<1>(identity);
    check_shapes::<4>(identity);
    check_shapes::<13>(identity);
    check_shapes::<48>(identity);
    check_shapes::<17_000>(identity);
}

/// Long jobs of elements of `N` words, in each order that the helper moves in a way of its own.
fn check_orders<const N: usize>(spus: usize) {
    let mut system = system::<()>(spus, 2);
    let declaration = UpdateType::new("orders")
        .stream::<[u32; N]>("sum", Access::ReadWrite)
        .stream::<[u32; N]>("out", Access::Write);
    let parameters = format!("u32 (*sum)[{N}], u32 (*out)[{N}]");
    let body =
        format!("if (((*sum)[{N} - 1] += self->info->m_first + self->index) & 1) **out = 5;");
    let update_type =
        register(&mut system, each_instance(declaration.batch(1500), &parameters, &body));
    let mut random = fastrand::Rng::with_seed(N as u64);
    for (count, holes, is_shuffled) in
        [(2999, 0, false), (3000, 0, false), (2001, 2, false), (1000, 30, false), (1601, 0, true)]
    {
        let mut indices: Vec<u32> =
            (3..).filter(|_| random.u32(..100) >= holes).take(count).collect();
        if is_shuffled {
            random.shuffle(&mut indices);
        }
        let mut expected = [(); 2].map(|()| vec![[7_u32; N]; 2 * count]);
        let [mut sums, mut outs] =
            ["sums", "outs"].map(|name| system.memory().alloc_from(name, &expected[0]).unwrap());
        for (&index, place) in indices.iter().zip(0..) {
            let [sum, out] = expected.each_mut().map(|it| &mut it[index as usize]);
            sum[N - 1] += place;
            *out = [0; N];
            out[0] = sum[N - 1] % 2 * 5;
        }
        let mut stage = Stage::update();
        let (sum, out) =
            (stage.add(&mut sums).indexed(&indices), stage.add(&mut outs).indexed(&indices));
        stage.add(Group::new(&update_type).stream("sum", sum).stream("out", out)).unwrap();
        system.run(stage).unwrap_or_else(|error| panic!("{error}"));
        assert!([sums.to_vec(), outs.to_vec()] == expected, "{count} of {N} words on {spus} SPUs");
    }
}

#[test]
fn the_helper_moves_packed_holed_and_shuffled_elements() {
    for spus in [1, 6] {
        check_orders::<1>(spus);
        check_orders::<4>(spus);
        check_orders::<12>(spus);
    }
    check_orders::<3>(1);
    check_orders::<260>(6);
}

#[test]
fn the_helper_works_with_any_batch_and_buffers() {
    for (batch, buffers) in [(1, 1), (7, 1), (128, 1), (1, 2), (6, 2), (16, 2), (5, 3), (128, 3)] {
        let tune = |it: UpdateType| it.batch(120).stream_batch(batch).buffers(buffers);
        check_shapes::<13>(tune);
        check_shapes::<48>(tune);
    }
    check_shapes::<17_000>(|it| it.stream_batch(128).buffers(2));
}

#[test]
fn a_type_sets_its_batch_and_each_buffer_hides_more_waiting() {
    let source = r#"
        #include "update_type.h"
        static void update(const instance_t *self, u32 count, u32 *const *sizes) {
            for (u32 i = 0; i < count; i++) *sizes[i] = count;
            for (volatile int delay = 0; delay < 200; delay++) {}
        }
        FOR_EACH_BATCH(update)"#;
    let cycles = [1, 2, 3].map(|buffers| {
        let declaration = UpdateType::new("sizes").stream::<u32>("sizes", Access::ReadWrite);
        let declaration = declaration.batch(1000).stream_batch(20).buffers(buffers);
        let mut sizes = [0u32; 1000];
        let test = FragmentTest::new(declaration.source("sizes.c", source));
        let cycles = test.stream("sizes", &mut sizes).run().unwrap().cycles;
        assert_eq!(sizes, [20; 1000]);
        cycles
    });
    assert!(cycles[0] > cycles[1] && cycles[1] > cycles[2], "{cycles:?}");
}

#[test]
fn modes_mix_and_null_addresses_have_no_element() {
    let mut system = system::<()>(6, 2);
    let declaration = UpdateType::new("drone")
        .stream::<Drone>("drone", Access::Read)
        .stream::<Moby>("moby", Access::ReadWrite)
        .stream::<u16>("speed", Access::Read)
        .stream::<Moby>("out", Access::Write);
    let body = "if (moby) moby->y += drone->stuff * *speed, out->x = moby->y;";
    let update_type = register(
        &mut system,
        each_instance(
            declaration,
            "const Drone *drone, Moby *moby, const u16 *speed, Moby *out",
            body,
        ),
    );

    let memory = system.memory().clone();
    let mut mobys = memory.alloc_from("mobys", &[Moby { x: 1.0, y: 2.0, z: 3.0 }; 500]).unwrap();
    let drone = |n: usize| Drone {
        flags: 0,
        stuff: n as u32,
        moby: if n.is_multiple_of(7) { Ea::NULL } else { mobys.address(n * 3 % 500) },
    };
    let pools: Vec<Buffer<Drone>> = (0..5)
        .map(|pool| {
            memory
                .alloc_from("drones", &Vec::from_iter((0..100).map(|n| drone(100 * pool + n))))
                .unwrap()
        })
        .collect();
    let addresses: Vec<Ea<Drone>> = (0..500).map(|n| pools[n / 100].address(n % 100)).collect();
    let speeds = memory.alloc_from("speeds", &[10u16, 20, 30]).unwrap();
    let mut outs = memory.alloc_from("outs", &[Moby { x: 9.0, y: 9.0, z: 9.0 }; 400]).unwrap();
    let (chosen, kinds): (Vec<u32>, Vec<u32>) = (0..300).map(|n| (n * 11 % 500, n % 3)).unzip();

    let mut stage = Stage::update();
    pools.iter().for_each(|pool| _ = stage.lend(pool));
    stage.lend_mut(&mut mobys);
    let group = Group::new(&update_type)
        .stream("drone", Stream::indirect(&addresses).indexed(&chosen))
        .stream("moby", Stream::follow("drone", Drone::MOBY))
        .stream("speed", Stream::direct(stage.lend(&speeds)).indexed(&kinds))
        .stream("out", Stream::direct(stage.lend_mut(&mut outs)).range(50..350));
    stage.add(group).unwrap();
    system.run(stage).unwrap_or_else(|error| panic!("{error}"));

    for (place, (&n, kind)) in chosen.iter().zip(kinds).enumerate() {
        let y = if n % 7 == 0 { 2.0 } else { 2.0 + (n * 10 * (kind + 1)) as f32 };
        assert_eq!(mobys.get(n as usize * 3 % 500), Moby { x: 1.0, y, z: 3.0 });
        assert_eq!(
            outs.get(50 + place),
            Moby { x: if n % 7 == 0 { 0.0 } else { y }, ..Moby::default() }
        );
    }
    assert_eq!([outs.get(49).x, outs.get(350).x], [9.0; 2]);
}

#[test]
fn two_views_of_one_slice_count_as_one() {
    let mut system = system::<()>(2, 1);
    let declaration = UpdateType::new("views")
        .stream::<u32>("first", Access::ReadWrite)
        .stream::<u32>("second", Access::ReadWrite)
        .stream::<Drone>("whole", Access::Read);
    let update_type = register(
        &mut system,
        each_instance(
            declaration,
            "u32 *first, u32 *second, const Drone *whole",
            "*first += whole->flags; *second *= 2;",
        ),
    );
    let mut drones = system
        .memory()
        .alloc_from("drones", &[Drone { flags: 3, stuff: 4, moby: Ea::NULL }; 100])
        .unwrap();
    let mut stage = Stage::update();
    let whole = Stream::direct(stage.lend_mut(&mut drones));
    let slice = whole.clone().field(Drone::STUFF);
    stage
        .add(
            Group::new(&update_type)
                .stream("first", slice.clone())
                .stream("second", slice)
                .stream("whole", whole),
        )
        .unwrap();
    system.run(stage).unwrap_or_else(|error| panic!("{error}"));
    assert!(drones.iter().all(|drone| drone.stuff == 14));
}

#[test]
fn the_loop_of_the_slides_works_as_written() {
    let text = r#"#include <spu_fragment.h>
        void async_foo_update(global_funcs_t *gt, update_set_info_t *info, common_blocks_t *common_blocks,
                              instance_streams_t *instance_streams, u8 *work_buffer, u32 buf_size, u32 tags[4]) {
            u32 *earray = instance_streams[0].m_ea_array, offset = instance_streams[0].m_offset, inst[4];
            u16 *indices = instance_streams[0].m_indices;
            for (int i = 0; i < instance_streams[0].m_count; ++i) {
                gt->dma_get(&inst, earray[indices[i]] + offset, sizeof inst, tags[0]);
                gt->dma_wait(tags[0]);
                inst[0] += *(u16 *)common_blocks[1].m_data, inst[1] = instance_streams[0].m_stride;
                inst[2] = 600 * gt->get_time_step() + 0.5f, inst[3] = buf_size > 150000 && (work_buffer[buf_size - 1] = 1);
                gt->dma_put(&inst, earray[indices[i]] + offset, sizeof inst, tags[1]);
                gt->dma_wait(tags[1]);
            }
            u32 before = gt->read_decrementer();
            gt->print("%u+%u of %u in %u ticks\n", info->m_first, info->m_count, info->m_group_count, 0);
            if (before - gt->read_decrementer() < 25) __builtin_trap();
        }"#;
    let declaration = UpdateType::new("foo")
        .common::<u8>("unused")
        .common::<u16>("step")
        .stream::<[u32; 4]>("inst", Access::ReadWrite);
    let mut instances = [[1u32, 0, 0, 0]; 5];
    let test = FragmentTest::new(declaration.batch(3).source("foo.c", text))
        .common("unused", &0u8)
        .common("step", &5u16);
    let run = test.stream("inst", &mut instances).run().unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(instances, [[6, 16, 10, 1]; 5]);
    assert_eq!(run.printed, "0+3 of 5 in 0 ticks\n3+2 of 5 in 0 ticks\n");
}

#[test]
fn a_million_shuffled_instances_are_each_updated_once() {
    const COUNT: u32 = 1_000_000;
    let mut system = system::<()>(6, 2);
    let declaration = UpdateType::new("many").stream::<u32>("n", Access::ReadWrite);
    let update_type = register(
        &mut system,
        each_instance(declaration, "u32 *n", "*n += self->info->m_first + self->index + 1;"),
    );
    let mut numbers = system.memory().alloc::<u32>("numbers", COUNT as usize).unwrap();
    let order: Vec<u32> =
        (0..COUNT).map(|n| (u64::from(n) * 617_237 % u64::from(COUNT)) as u32).collect();
    let mut stage = Stage::update();
    let stream = Stream::direct(stage.lend_mut(&mut numbers)).indexed(&order);
    stage.add(Group::new(&update_type).stream("n", stream)).unwrap();
    assert_eq!(system.run(stage).unwrap().jobs % 24, 0);
    assert!(order.iter().zip(1..).all(|(&index, place)| numbers.get(index as usize) == place));
    let busy =
        system.simulator().stats().spus.iter().map(|spu| spu.instructions).collect::<Vec<_>>();
    assert!(busy.iter().max().unwrap() * 10 < busy.iter().min().unwrap() * 11, "{busy:?}");
}

/// The compiler mixes the instances of a batch, but may not take two streams to be apart.
#[test]
fn two_streams_of_the_same_elements_see_each_others_stores() {
    let mut system = system::<()>(1, 1);
    let declaration = UpdateType::new("twice")
        .stream::<u32>("first", Access::ReadWrite)
        .stream::<u32>("second", Access::ReadWrite);
    let body = "*first = *first * 3 + 1; *second = (*second ^ 5) * 7; *first += *second >> 2;";
    let twice = register(&mut system, each_instance(declaration, "u32 *first, u32 *second", body));
    let before: Vec<u32> = (0..99).collect();
    let mut numbers = system.memory().alloc_from("numbers", &before).unwrap();
    let mut stage = Stage::update();
    let lent = stage.lend_mut(&mut numbers);
    let group = Group::new(&twice).stream("first", Stream::direct(lent));
    stage.add(group.stream("second", Stream::direct(lent))).unwrap();
    system.run(stage).unwrap();
    let after = before.iter().map(|n| ((n * 3 + 1) ^ 5) * 7).map(|n| n + (n >> 2));
    assert_eq!(numbers.to_vec(), after.collect::<Vec<_>>());
}

#[test]
fn a_plain_update_is_vectorised_and_pipelined() {
    #[derive(spu_jobs::SpuData)]
    struct Spring {
        anchor: spu_jobs::glam::Vec3A,
        x: f32,
        rest: f32,
    }
    let declaration = UpdateType::new("spring")
        .common::<f32>("stiffness")
        .stream::<Spring>("spring", Access::ReadWrite);
    let body = "float d = spring->rest - spring->x, step = self->info->m_time_step * *stiffness;
        if (d > 0) spring->x += step / (1 + d * d);";
    let parameters = "const float *stiffness, Spring *spring";
    let fragment = each_instance(declaration, parameters, body).compile().unwrap();
    let debug = fragment.load(0).unwrap().debug;
    let is_update = |address| debug.symbol_at(address).is_some_and(|it| it.name == "fragment_main");
    let loops = debug.checks.loops.iter().filter(|it| is_update(it.address));
    let remarks: Vec<&String> = loops.flat_map(|it| &it.remarks).collect();
    for word in ["vectorised", "pipelined"] {
        assert!(remarks.iter().any(|it| it.starts_with(word)), "{remarks:#?}");
    }
}
