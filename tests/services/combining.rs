//! Common fields: read-only, or combining.

use spu_jobs::{Combine, FragmentTest, Group, Result, SpuData, Stage, Stream, UpdateType};

use crate::{assert_fault, assert_refused, each, over, run, system};

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Wheel {
    grip: f32,
}

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Common {
    m_active_bolt_delta: i32,
    limit: u32,
    lowest: i16,
    highest: u8,
    spare: u8,
    seen: u32,
    total: u64,
    wheels: [Wheel; 3],
    /// More than the command buffer holds.
    histogram: [u32; 1500],
}

const START: Common = Common {
    m_active_bolt_delta: 100,
    limit: 9,
    lowest: 5,
    highest: 1,
    spare: 2,
    seen: 1 << 31,
    total: u32::MAX as u64,
    wheels: [Wheel { grip: 1.0 }; 3],
    histogram: [1; 1500],
};

fn declaration(body: &str) -> UpdateType {
    let update_type = over::<i32>()
        .common::<Common>("common")
        .combine("common", Common::M_ACTIVE_BOLT_DELTA, Combine::Add)
        .combine("common", Common::LOWEST, Combine::Min)
        .combine("common", Common::HIGHEST, Combine::Max)
        .combine("common", Common::SEEN, Combine::Or)
        .combine("common", Common::TOTAL, Combine::Add)
        .combine("common", Common::HISTOGRAM, Combine::Add);
    each(update_type, "Common *common, int *it", body)
}

fn once(update_type: UpdateType) -> Result<Common> {
    let mut common = START;
    let run =
        FragmentTest::new(update_type).common("common", &START).stream("it", &mut [1]).run()?;
    run.combine("common", &mut common).map(|()| common)
}

#[test]
fn no_jobs_change_is_lost_however_the_group_is_cut() -> Result<()> {
    let body = "common->m_active_bolt_delta--;
        if (-*it < common->lowest) common->lowest = -*it;
        if (*it % 200 > common->highest) common->highest = *it % 200;
        common->seen |= 1 << *it % common->limit;
        common->total += (u64)*it << 24;
        common->histogram[*it % 1500]++;";
    let expected = Common {
        m_active_bolt_delta: -2900,
        lowest: -2999,
        highest: 199,
        seen: 1 << 31 | 0x1ff,
        total: START.total + ((2999 * 1500) << 24),
        histogram: [3; 1500],
        ..START
    };
    for (spus, batch) in [(1, 1024), (6, 37), (8, 500)] {
        let mut system = system::<()>(spus);
        let update_type = system.register(declaration(body).batch(batch))?;
        let mut numbers = system.memory().alloc_from("numbers", &Vec::from_iter(0..3000_i32))?;
        let (group, mut common) = (Group::new(&update_type).common("common", &START), START);
        let report = run(&mut system, Stage::update(), group, &mut numbers)?;
        report.combine(&update_type, "common", &mut common)?;
        assert_eq!(common, expected);
    }
    Ok(())
}

#[test]
fn the_groups_of_a_type_and_the_ppu_all_count() -> Result<()> {
    let mut system = system::<()>(3);
    let update_type = system.register(declaration("common->m_active_bolt_delta--;"))?;
    let mut numbers = system.memory().alloc::<i32>("numbers", 50)?;
    let (mut stage, mut common) = (Stage::update(), START);
    let all = stage.lend_mut(&mut numbers);
    for part in [0..20, 20..20, 20..50] {
        let stream = Stream::direct(all).range(part);
        stage.add(Group::new(&update_type).common("common", &common).stream("it", stream))?;
    }
    let running = system.kick(stage)?;
    (common.m_active_bolt_delta, common.lowest) = (1000, 70);
    running.wait()?.combine(&update_type, "common", &mut common)?;
    assert_eq!((common.m_active_bolt_delta, common.lowest), (950, 70));
    Ok(())
}

#[test]
fn sums_wrap() -> Result<()> {
    let common = once(declaration("common->total -= 1ull << 33; common->histogram[0] -= 2;"))?;
    assert_eq!((common.total, common.histogram[0]), (START.total.wrapping_sub(1 << 33), u32::MAX));
    Ok(())
}

#[test]
fn changing_any_other_field_is_a_fault_at_its_line() {
    for field in ["limit", "spare", "wheels[2].grip"] {
        let result = once(declaration(&format!("common->total++;\n common->{field} += *it;")));
        assert_fault(result, "read-only", Some(2), &format!("`common.{field}`"));
    }
    let plain = |body| {
        once(each(over::<i32>().common::<Common>("common"), "const Common *common, int *it", body))
    };
    assert_fault(plain("((Common *)common)->total++;"), "read-only", Some(1), "`common.total`");
    let transfer = "gt->dma_get((void *)common, stream_ea(self->streams, 0), 4, self->tag); gt->dma_wait(self->tag);";
    assert_fault(plain(transfer), "read-only", None, "`common.m_active_bolt_delta`");
}

#[test]
fn a_change_that_combining_would_lose_is_a_fault() {
    for (body, words) in [
        ("common->lowest = 6;", "`common.lowest` from 5 to 6"),
        ("common->highest = 0;", "`common.highest` from 1 to 0"),
        ("common->seen = 1;", "`common.seen` from 2147483648 to 1"),
    ] {
        assert_fault(once(declaration(body)), "read-only", None, words);
    }
}

#[test]
fn bad_declarations_are_refused() {
    let also = |name| once(declaration("").combine(name, Common::SEEN, Combine::Add));
    assert_refused(also("common"), "field `seen` combines twice");
    assert_refused(also("other"), "no common block `other`");
}
