//! An update does on an SPU what it does on the host.

use spu_jobs::glam::{UVec4, Vec3A, Vec4};
use spu_jobs::update::{Atomics, Context, LargeTable, List};
use spu_jobs::*;

use crate::update_in;
use crate::updates::maths::{self, Operands};
use crate::updates::services::{self, Landed, Note, Probe, Rows, Scale, Total};
use crate::updates::{language, shapes};

/// Runs an update of one stream in both places.
#[track_caller]
fn assert_same<T: SpuData + Clone + PartialEq + std::fmt::Debug>(
    update_type: UpdateType,
    update: fn(&Context, &mut T),
    mut instances: Vec<T>,
) {
    let (mut cx, mut expected) = (Context::new(), instances.clone());
    for (index, instance) in expected.iter_mut().enumerate() {
        cx.set_index(index);
        update(&cx, instance);
    }
    let update_type = update_type.stream::<T>("it", Access::ReadWrite);
    FragmentTest::new(update_type).stream("it", &mut instances).run().unwrap();
    assert_eq!(instances, expected);
}

fn operands() -> Vec<Operands> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lane = || (0.25 + 3.0 * random.f32()) * if random.bool() { 1.0 } else { -1.0 };
    let mut vector = || Vec4::new(lane(), lane(), lane(), lane());
    (0..64).map(|_| Operands { a: vector(), b: vector(), c: vector() }).collect()
}

/// What the SPU and the host make of each of the [`operands`].
fn results<T: SpuData + Copy>(
    name: &str,
    update: fn(&Context, &Operands, &mut T),
    zero: T,
) -> Option<Vec<[T; 2]>> {
    let update_type = update_in("maths", name)?.stream::<Operands>("it", Access::Read);
    let (mut operands, mut found) = (operands(), vec![zero; 64]);
    let test = FragmentTest::new(update_type.stream::<T>("out", Access::ReadWrite));
    test.stream("it", &mut operands).stream("out", &mut found).run().unwrap();
    let both = |(it, found)| {
        let mut expected = zero;
        update(&Context::new(), it, &mut expected);
        [found, expected]
    };
    Some(operands.iter().zip(found).map(both).collect())
}

macro_rules! like_glam {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            for [found, expected] in results(stringify!($name), maths::$name, [Vec4::ZERO; 64]).into_iter().flatten() {
                for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
                    let tolerance = 2e-5 * expected.length().max(1.0);
                    assert!(found.abs_diff_eq(expected, tolerance), "result {index} is {found}, not {expected}");
                }
            }
        }
    )*};
}

like_glam!(vec2s vec3s vec3as vec4s rotations matrices scalars conveniences);

#[test]
fn instructions_give_the_same_bits() {
    for [found, expected] in
        results("instructions", maths::instructions, [UVec4::ZERO; 16]).into_iter().flatten()
    {
        assert_eq!(found, expected);
    }
}

#[test]
fn structs_have_the_layout_of_main_memory() {
    let Some(update_type) = update_in("shapes", "change_all") else { return };
    let mut first =
        shapes::Awkward { thirds: [1, -2, 3], next: Ea::new(0x1000), ..Default::default() };
    let mut second = first;
    first.events.raise(shapes::Event::Woke);
    second.mood = shapes::Mood::Angry;
    assert_same(update_type, shapes::change_all, [first, second].repeat(20));
}

#[test]
fn the_language_works_at_every_level() {
    let mut random = fastrand::Rng::with_seed(2);
    let numbers: Vec<[u32; 16]> =
        (0..50).map(|_| std::array::from_fn(|_| random.u32(..))).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rust/updates/language.rs");
    let Some(sorts) = update_in("language", "sorts") else { return };
    assert_same(sorts, language::sorts, numbers.clone());
    assert_same(
        update_in("language", "multiplies").unwrap(),
        language::multiplies,
        numbers.clone(),
    );
    for level in [fragments::OptLevel::O2, fragments::OptLevel::Os, fragments::OptLevel::O0] {
        let build = Build::new().file(path).entry("computes").optimize(level);
        assert_same(UpdateType::new("computes").build(build), language::computes, numbers.clone());
    }
}

#[test]
fn text_is_formatted_as_on_the_host() {
    let Some(update_type) = update_in("language", "prints") else { return };
    let mut numbers = [0, 1, 0x3F00_0000, 0xBD4C_CCCD, 0x7F00_0001, 123_456_789];
    let test = FragmentTest::new(update_type.stream::<u32>("number", Access::Read));
    let printed = test.stream("number", &mut numbers).run().unwrap().printed;
    let mut expected = String::new();
    for number in numbers {
        language::describe(&mut expected, number).unwrap();
        expected.push('\n');
    }
    assert_eq!(printed, expected);
    language::prints(&Context::new(), &0);
}

fn floor(sphere: &SweptSphere) -> Option<Hit> {
    (sphere.to.y < sphere.radius)
        .then(|| Hit::new(0.5, sphere.to.with_y(0.0), Vec3A::Y, sphere.flags))
}

#[test]
fn queries_and_commands_can_be_verified_and_tested() -> Result<()> {
    let Some(update_type) = update_in("services", "falls") else { return Ok(()) };
    let mut system = JobSystem::new(Config::default())?;
    let falls = system
        .register(update_type.stream::<Probe>("probe", Access::ReadWrite).command::<Landed>())?;
    system
        .on_command(|all: &mut Vec<_>, sender, landed: Landed| all.push((sender.instance, landed)));
    let probe =
        |n| Probe { position: Vec3A::new(n as f32, (n % 5) as f32, 0.0), ..Probe::default() };
    let mut alone: Vec<Probe> = (0..100).map(probe).collect();
    let mut probes = system.memory().alloc_from("probes", &alone)?;
    let mut test = Context::new();
    for frame in 0..4 {
        let mut reference = system.context();
        for (index, mut probe) in probes.iter().enumerate() {
            reference.set_index(index);
            services::falls(&reference, &mut probe);
            test.set_index(index);
            services::falls(&test, &mut alone[index]);
        }
        test.end_frame(&floor);
        let (mut stage, mut landed) = (Stage::update(), Vec::new());
        let stream = stage.add(&mut probes);
        stage.add(Group::new(&falls).stream("probe", stream))?;
        system.run(stage)?;
        system.answer_queries(&floor)?;
        system.end_frame(&mut landed);
        assert_eq!(landed.len(), [0, 40, 60, 80][frame]);
        assert!(landed == reference.take_commands() && landed == test.take_commands());
    }
    Ok(())
}

#[test]
fn tables_lists_atomics_and_combining_fields() -> Result<()> {
    let Some(update_type) = update_in("services", "shares") else { return Ok(()) };
    let update_type =
        (update_type.common::<Total>("total").combine("total", Total::SUM, Combine::Add))
            .table::<u16>("small")
            .large_table::<[u8; 3]>("large")
            .atomics::<u64>("counts")
            .list::<u32>("path", Access::Read)
            .list::<u16>("trail", Access::ReadWrite);
    let mut random = fastrand::Rng::with_seed(3);
    let (small, large): (_, Vec<_>) =
        ([5_u16, 700, 31], (0..50_000).map(|_| [0, 1, random.u8(..)]).collect());
    let mut paths: Vec<Vec<u32>> =
        (0..40).map(|n| (0..n % 7).map(|_| random.u32(..)).collect()).collect();
    let (mut trails, mut counts, mut total) = (vec![vec![9_u16]; 40], [0_u64; 5], Total { sum: 0 });

    let (mut sum, table, atomics) =
        (Total { sum: 0 }, LargeTable::new(large.clone()), Atomics::new(counts.into()));
    let trail_after = |path: &Vec<u32>| {
        let (path, mut trail) = (List::new(path.clone(), 0), List::new(vec![9], 3));
        services::shares(&Context::new(), &mut sum, &small, &table, &atomics, &path, &mut trail);
        trail.to_vec()
    };
    let expected: Vec<_> = paths.iter().map(trail_after).collect();

    let test =
        FragmentTest::new(update_type).common("total", &Total { sum: 0 }).table("small", &small);
    let test = test.table("large", &large).atomics("counts", &mut counts);
    test.lists("path", &mut paths, 0)
        .lists("trail", &mut trails, 3)
        .run()?
        .combine("total", &mut total)?;
    assert_eq!(
        (trails, total, counts),
        (expected, sum, std::array::from_fn(|it| atomics.load(it)))
    );
    Ok(())
}

#[test]
fn an_api_is_called_by_its_arguments() -> Result<()> {
    let Some(update_type) = update_in("services", "calls") else { return Ok(()) };
    let api = SpuApi::new("maths").code::<Scale, Vec3A>("scale").command::<Note>("note").source(
        "maths.c",
        "#include \"maths_library.h\"
         vec_float4 scale(u8 by, Vec3 small, Vec2 weights) {
             return (vec_float4){small.x * by, small.y * weights.x, small.z * weights.y, 0};
         }",
    );
    let mut vectors = [Vec3A::new(1.0, 2.0, 3.0); 2];
    let test = FragmentTest::new(update_type.stream::<Vec3A>("vector", Access::ReadWrite));
    let run = test.api(api).stream("vector", &mut vectors).run()?;
    assert_eq!(vectors, [Vec3A::new(3.0, 1.0, 24.0); 2]);
    assert_eq!(run.api_commands::<Note>(), [0, 1].map(|number| Note { number }));

    let mut cx = Context::new();
    cx.on_call(|it: Scale| Vec3A::splat(it.weights[1]));
    services::calls(&cx, &mut vectors[0]);
    assert_eq!((vectors[0].x, cx.take_commands()), (8.0, vec![(0, Note { number: 0 })]));
    Ok(())
}

#[test]
fn transfers_have_ended_when_their_buffers_come_back() -> Result<()> {
    let Some(update_type) = update_in("services", "moves") else { return Ok(()) };
    let mut system = JobSystem::new(Config::default())?;
    let moves = system.register(update_type.stream::<Rows>("rows", Access::Read))?;
    let numbers: Vec<[u32; 8]> = (0..40).map(|n| [n, 1, 2, 3, n * n, 0, 0, 4]).collect();
    let mut grid = system.memory().alloc_from("grid", &numbers)?;
    let mut totals = system.memory().alloc_from("totals", &[0_u16, 7])?;
    let mut corners = system.memory().alloc_from("corners", &[Vec3A::X])?;
    let rows = Rows {
        first: grid.address(1),
        count: 39,
        total: totals.address(1),
        corner: corners.address(0),
    };
    let mut cx = Context::new();
    cx.lend(grid.address(0), &numbers);
    cx.lend(totals.address(0), &totals.to_vec());
    cx.lend(rows.corner, &corners.to_vec());
    services::moves(&cx, &rows);

    let instances = system.memory().alloc_from("rows", &[rows])?;
    let mut stage = Stage::update();
    stage.lend_mut(&mut grid);
    stage.lend_mut(&mut totals);
    stage.lend_mut(&mut corners);
    let stream = stage.add(&instances);
    stage.add(Group::new(&moves).stream("rows", stream))?;
    system.run(stage)?;
    system.end_frame(&mut ());
    assert_eq!(
        (grid.get(3), corners.get(0)),
        ([6, 2, 4, 6, 18, 0, 0, 8], Vec3A::new(2.0, 1.0, 1.0))
    );
    assert_eq!(totals.get(1), cx.read(rows.total));
    assert!((0..40).all(|index| grid.get(index) == cx.read(grid.address(index))));
    Ok(())
}

#[test]
fn a_buffer_may_share_a_quadword_with_what_is_in_use() -> Result<()> {
    let Some(update_type) = update_in("services", "splits") else { return Ok(()) };
    let update_type = update_type
        .stream::<Ea<u8>>("first", Access::Read)
        .stream::<[u8; 48]>("bytes", Access::ReadWrite);
    let mut system = JobSystem::new(Config::default())?;
    let splits = system.register(update_type)?;
    let mut expected: [u8; 48] = std::array::from_fn(|it| it as u8);
    let mut far = system.memory().alloc_from("far", &[100_u8; 48])?;
    let mut near = system.memory().alloc_from("near", &[expected])?;
    let first = far.address(0);
    let mut cx = Context::new();
    cx.lend(first, &far.to_vec());
    services::splits(&cx, &first, &mut expected);

    let firsts = system.memory().alloc_from("firsts", &[first])?;
    let mut stage = Stage::update();
    stage.lend_mut(&mut far);
    let group = Group::new(&splits)
        .stream("first", stage.add(&firsts))
        .stream("bytes", stage.add(&mut near));
    stage.add(group)?;
    system.run(stage)?;
    system.end_frame(&mut ());
    assert_eq!(near.get(0), expected);
    assert_eq!(far.to_vec(), cx.read(first.cast::<[u8; 48]>()));
    Ok(())
}
