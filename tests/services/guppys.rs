//! Guppys and their schools.

use spu_jobs::glam::Vec3A;
use spu_jobs::{
    Group, Guppy, JobSystem, Joint, Result, School, SpuData, Stage, StageReport, UpdateHandle,
};

use crate::{assert_fault, each, over, run, system};

fn school_type(system: &mut JobSystem, body: &str) -> Result<UpdateHandle> {
    let parameters = "const u32 *common, Guppy *guppy, pool_writer_t *school";
    system.register(each(School::<u32>::update_type("swim"), parameters, body))
}

fn numbered(number: u32) -> Guppy {
    let mut guppy = Guppy::default();
    guppy.misc[0] = number.into();
    guppy
}

fn school_of(system: &JobSystem, count: u32, capacity: usize, common: u32) -> Result<School<u32>> {
    let mut school = School::new(system.memory(), "school", capacity, common)?;
    assert!((0..count).all(|number| school.spawn(&numbered(number))));
    Ok(school)
}

fn swim(
    system: &mut JobSystem,
    update: &UpdateHandle,
    school: &mut School<u32>,
) -> Result<StageReport> {
    let mut stage = Stage::update();
    let (group, _) = school.update(&mut stage, update);
    stage.add(group)?;
    system.run(stage)
}

/// One word of `misc` of each guppy, sorted.
fn words(school: &School<u32>, index: usize) -> Vec<u32> {
    let mut words = Vec::from_iter(school.iter().map(|guppy| guppy.misc[index].as_u32()));
    words.sort_unstable();
    words
}

#[test]
fn a_guppy_is_one_line_in_both_languages() -> Result<()> {
    assert_eq!((Guppy::SIZE, Guppy::ALIGN), (128, 128));
    school_type(&mut system(1), "_Static_assert(sizeof(Guppy) == 128, \"\");").map(drop)
}

#[test]
fn schools_share_an_update_and_have_their_own_common_data() -> Result<()> {
    let mut system = system(6);
    let update = school_type(&mut system, "guppy->misc[15].u += *common;")?;
    let mut schools = [school_of(&system, 700, 700, 3)?, school_of(&system, 1, 1, 50)?];
    for _ in 0..2 {
        let mut stage = Stage::update();
        for school in &mut schools {
            let (group, _) = school.update(&mut stage, &update);
            stage.add(group)?;
        }
        system.run(stage)?;
    }
    assert_eq!(words(&schools[0], 0), Vec::from_iter(0..700));
    assert_eq!((words(&schools[0], 15), words(&schools[1], 15)), (vec![6; 700], vec![100]));
    Ok(())
}

#[test]
fn guppys_breed_and_retire_with_no_word_to_the_ppu() -> Result<()> {
    let body = "guppy->flags |= GUPPY_RETIRED;
        for (u32 child = 0; child < *common; child++)
            *(Guppy *)pool_add(school) = (Guppy){.misc[0].u = 2 * guppy->misc[0].u + child};";
    let mut system = system(8);
    let (update, mut school) = (school_type(&mut system, body)?, school_of(&system, 1, 2048, 2)?);
    for generation in 1..=11 {
        swim(&mut system, &update, &mut school)?;
        assert_eq!(words(&school, 0), Vec::from_iter(0..1 << generation));
        assert_eq!((system.deliver(&mut ()), school.refused()), (0, 0));
    }
    swim(&mut system, &update, &mut school)?;
    assert_eq!((school.len(), school.refused(), school.spawn(&numbered(0))), (2048, 2048, false));
    school.common = 0;
    for _ in 0..2 {
        swim(&mut system, &update, &mut school)?;
        assert_eq!((school.len(), school.draw_list().len(), school.refused()), (0, 0, 2049));
    }
    Ok(())
}

#[test]
fn other_types_spawn_guppys_in_any_stage() -> Result<()> {
    let mut system = system(4);
    let update = school_type(&mut system, "guppy->misc[1].u++;")?;
    let body = "*(Guppy *)pool_add(school) = (Guppy){0};";
    let spawner =
        each(over::<u32>().pool::<Guppy>("school"), "u32 *it, pool_writer_t *school", body);
    let (spawner, mut school) = (system.register(spawner)?, school_of(&system, 0, 200, 0)?);
    let mut spawners = system.memory().alloc::<u32>("spawners", 100)?;

    let mut stage = Stage::preupdate();
    let group = Group::new(&spawner).pool("school", school.lend(&mut stage));
    run(&mut system, stage, group, &mut spawners)?;
    let mut stage = Stage::update();
    let (group, pool) = school.update(&mut stage, &update);
    stage.add(group)?;
    run(&mut system, stage, Group::new(&spawner).pool("school", pool), &mut spawners)?;
    assert_eq!(words(&school, 1), [[0; 100], [1; 100]].concat());
    Ok(())
}

#[test]
fn the_draw_list_has_the_visible_ones_with_their_remapped_joints() -> Result<()> {
    let body = "Joint joints[GUPPY_JOINTS_MAX];
        guppy_get_joints(guppy, joints, self->tag); gt->dma_wait(self->tag);
        for (u32 i = 0; i < guppy->joint_count; i++) guppy->position[0] = 100 * guppy->position[0] + joints[i].position[1];
        guppy->flags |= guppy->misc[0].u == 1 ? GUPPY_HIDDEN : guppy->misc[0].u == 2 ? GUPPY_RETIRED : 4;";
    let mut system = system(2);
    let (update, mut school) = (school_type(&mut system, body)?, school_of(&system, 0, 3, 0)?);
    let joints = (0..40).map(|n| Joint { position: Vec3A::Y * n as f32, ..Joint::default() });
    let skeleton = system.memory().alloc_from("skeleton", &Vec::from_iter(joints))?;
    for number in 1..=3 {
        let mut guppy =
            Guppy { joints: skeleton.address(10), joint_count: 3, model: 8, ..numbered(number) };
        guppy.remap[..4].copy_from_slice(&[29, 1, 7, 200]);
        school.spawn(&guppy);
    }
    let mut stage = Stage::update();
    stage.lend(&skeleton);
    let (group, _) = school.update(&mut stage, &update);
    stage.add(group)?;
    system.run(stage)?;

    assert_eq!(words(&school, 0), [1, 3]);
    let [draw] = Vec::from_iter(school.draw_list())[..] else { panic!("one is drawn") };
    assert_eq!((draw.user.as_u32(), draw.model, draw.flags, draw.position.x), (3, 8, 4, 391_117.0));
    assert!(draw.joint_addresses().eq([39, 11, 17].map(|n| skeleton.address(n))));
    Ok(())
}

#[test]
fn a_faulted_or_abandoned_update_loses_no_guppy() -> Result<()> {
    let mut system = system(3);
    let update =
        school_type(&mut system, "guppy->misc[1].u++; assert(guppy->misc[0].u != *common);")?;
    let mut school = school_of(&system, 100, 101, 77)?;
    assert_fault(swim(&mut system, &update, &mut school), "halt", Some(1), "");
    drop(school.update(&mut Stage::update(), &update));
    assert_eq!((school.len(), words(&school, 1)), (100, vec![0; 100]));
    school.common = 1000;
    swim(&mut system, &update, &mut school)?;
    assert_eq!((words(&school, 0), words(&school, 1)), (Vec::from_iter(0..100), vec![1; 100]));
    Ok(())
}

#[test]
fn a_full_school_turns_new_guppys_away_and_keeps_its_own() -> Result<()> {
    let body = "if (guppy->misc[0].u < *common) guppy->flags |= GUPPY_RETIRED;
        for (u32 i = 0; i < 3; i++) *(Guppy *)pool_add(school) = (Guppy){.misc[0].u = 9999};";
    for spus in [1, 6] {
        let mut system = system(spus);
        let (update, mut school) =
            (school_type(&mut system, body)?, school_of(&system, 900, 1000, 0)?);
        for (first, refused) in [(0, 2600), (0, 5600), (250, 8350)] {
            school.common = first;
            swim(&mut system, &update, &mut school)?;
            let expected = (first..900).chain([9999; 1000]).take(1000);
            assert_eq!((words(&school, 0), school.refused()), (expected.collect(), refused));
        }
    }
    Ok(())
}

#[test]
fn after_a_fault_the_draw_list_stays_and_a_full_school_is_still_full() -> Result<()> {
    let mut system = system(2);
    let update = school_type(&mut system, "assert(*common);")?;
    let mut school = school_of(&system, 9, 10, 1)?;
    swim(&mut system, &update, &mut school)?;
    school.common = 0;
    assert_fault(swim(&mut system, &update, &mut school), "halt", Some(1), "");
    assert_eq!(school.draw_list().len(), 9);
    assert_eq!([9, 10].map(|number| school.spawn(&numbered(number))), [true, false]);
    school.common = 1;
    swim(&mut system, &update, &mut school)?;
    assert_eq!((words(&school, 0), school.refused()), (Vec::from_iter(0..10), 1));
    Ok(())
}
