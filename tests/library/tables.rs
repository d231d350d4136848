//! Tables that a group shares.

use std::fmt::Debug;

use spu_jobs::{
    Access, Config, CycleClass, FragmentTest, Group, JobSystem, SpuData, Stage, UpdateType,
};

use crate::{assert_faulted, assert_refused, on_both_engines, updating};

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Kind {
    speed: f32,
    armour: u16,
    range: u32,
}

/// Each instance copies one element out of a part of a buffer, in each of the three ways.
fn looks_up<T: SpuData + Debug + PartialEq + Copy>(c_type: &str, make: fn(u32) -> T) {
    let small = UpdateType::new("small").table::<T>("t");
    let large = UpdateType::new("large").large_table::<T>("t");
    let count = "assert(*length == table_count(self, t));";
    let fetch = "table_get(t, out, *index, 1, self->tag); dma_wait_tag(self->tag);";
    let ways = [
        (small, format!("const {c_type}"), format!("{count} *out = t[*index];"), 100_000),
        (large.clone(), "const t_table_t".into(), "*out = table_at(t, *index);".into(), 400_000),
        (large, "const t_table_t".into(), format!("assert(*length == t->count); {fetch}"), 400_000),
    ];
    on_both_engines(|system| {
        for (update, given_as, body, most_bytes) in &ways {
            let update = update.clone().common::<u32>("length");
            let update =
                update.stream::<u32>("index", Access::Read).stream::<T>("out", Access::Write);
            let parameters =
                format!("{given_as} *t, const u32 *length, const u32 *index, {c_type} *out");
            let update = system.register(updating(update, &parameters, body))?;
            let longest = (most_bytes / T::SIZE) as u32;
            let elements: Vec<T> = (0..longest + 3).map(make).collect();
            let table = system.memory().alloc_from("table", &elements)?;
            for (start, length) in [(0, 1), (1, 2), (3, 17), (0, 257), (1, longest), (0, longest)] {
                let mut random = fastrand::Rng::with_seed(length.into());
                let indices = (0..200).map(|_| random.u32(..length)).chain([0, length - 1]);
                let indices =
                    system.memory().alloc_from("indices", &indices.collect::<Vec<_>>())?;
                let mut outs = system.memory().alloc::<T>("outs", indices.len())?;
                let mut stage = Stage::update();
                let group = Group::new(&update)
                    .table("t", stage.add(&table).range(start..start + length as usize))
                    .common("length", &length)
                    .stream("index", stage.add(&indices))
                    .stream("out", stage.add(&mut outs));
                stage.add(group)?;
                system.run(stage)?;
                let expected: Vec<T> =
                    indices.iter().map(|it| elements[start + it as usize]).collect();
                assert_eq!(outs.to_vec(), expected, "{body} from {start}, of {length}");
            }
        }
        Ok(())
    });
}

#[test]
fn elements_of_any_size_are_found_from_any_start() {
    looks_up("u8", |it| (it % 251) as u8);
    looks_up("Kind", |it| Kind { speed: it as f32, armour: it as u16, range: !it });
    #[derive(SpuData, Clone, Copy, Debug, PartialEq)]
    struct Wide {
        bytes: [u8; 301],
    }
    looks_up("Wide", |it| Wide { bytes: std::array::from_fn(|byte| (it + byte as u32) as u8) });
}

#[test]
fn elements_may_be_arrays_and_lookups_may_nest() {
    let update = UpdateType::new("t").table::<[u16; 3]>("rows").large_table::<[u32; 2]>("links");
    let update = updating(
        update.stream::<u32>("n", Access::ReadWrite),
        "const u16 (*rows)[3], const links_table_t *links, u32 *n",
        "*n = rows[1][2] + table_at(links, table_at(links, *n)[1])[0] + table_at(links, 4096)[0];",
    );
    let links: Vec<[u32; 2]> = (0..5000).map(|it| [10 * it, 4999 - it]).collect();
    let mut numbers = [0_u32, 4999];
    let test = FragmentTest::new(update).table("rows", &[[1_u16, 2, 3], [4, 5, 6]]);
    test.table("links", &links).stream("n", &mut numbers).run().unwrap();
    assert_eq!(numbers, [6 + 49_990 + 40_960, 6 + 40_960]);
}

fn reader() -> UpdateType {
    let update = UpdateType::new("read").table::<f32>("t").stream::<f32>("x", Access::Write);
    updating(update, "const f32 *t, f32 *x", "*x = table_count(self, t) ? t[0] : -1;")
}

#[test]
fn an_spu_loads_a_table_once_for_a_groups_jobs() {
    let upload = |length: usize, jobs: usize| {
        let table = vec![1.0_f32; length];
        let mut outs = vec![0.0_f32; jobs];
        let test = FragmentTest::new(reader().batch(1)).table("t", &table);
        test.stream("x", &mut outs).run().unwrap().stats.spus[0].cycles[CycleClass::Upload]
    };
    let for_one_job = upload(20_000, 1) - upload(0, 1);
    assert!(for_one_job > 80_000 / 16, "{for_one_job}");
    assert!(upload(20_000, 10) - upload(0, 10) < for_one_job * 11 / 10);
}

#[test]
fn each_group_and_each_frame_sees_its_own_table() {
    on_both_engines(|system| {
        let update = system.register(reader())?;
        let mut table = system.memory().alloc::<f32>("table", 2)?;
        let mut outs = system.memory().alloc::<f32>("outs", 300)?;
        for frame in [1.0, 5.0] {
            table.copy_from(0, &[frame, 2.0 * frame]);
            let mut stage = Stage::update();
            let table = stage.add(&table);
            let stream = stage.add(&mut outs);
            for (group, part) in [0..1, 1..2, 2..2].into_iter().enumerate() {
                let own = stream.clone().range(100 * group..100 * group + 100);
                stage.add(
                    Group::new(&update).table("t", table.clone().range(part)).stream("x", own),
                )?;
            }
            system.run(stage)?;
            system.end_frame(&mut ());
            assert_eq!(outs.to_vec(), [[frame; 100], [2.0 * frame; 100], [-1.0; 100]].concat());
        }
        Ok(())
    });
}

#[test]
fn a_table_that_cannot_be_shared_is_refused() {
    let run = |table: &[f32]| {
        FragmentTest::new(reader()).table("t", table).stream("x", &mut [0.0_f32]).run()
    };
    assert_refused(run(&vec![0.0; 40_000]), "table `t`: its 40000 elements have 160000 bytes");
    assert_faulted(run(&[0.0, f32::NAN]), "of element 1 of table `t`");

    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let update = system.register(reader()).unwrap();
    let [mut written, read] =
        ["written", "read"].map(|it| system.memory().alloc::<f32>(it, 4).unwrap());
    let mut stage = Stage::update();
    let written = stage.add(&mut written);
    let read = stage.add(&read);
    let mut add =
        |table| stage.add(Group::new(&update).table("t", table).stream("x", written.clone()));
    assert_refused(add(written.clone()), "`written` was lent for writing");
    assert_refused(add(read.clone().indexed(&[1])), "must lie side by side");
    assert_refused(add(read.range(2..5)), "the range 2..5 is not within its 4 objects");
    assert_refused(
        stage.add(Group::new(&update).common("t", &1.0_f32)),
        "declared as `Table<float>`",
    );
}
