//! The frame as one graph. Its steps are added in an order that would be right on one processor, and
//! each job starts as soon as the data that it uses is ready.

use spu_harness::Result;
use spu_jobsys::{Graph, Group, Task};

use super::data::{Damage, Unit};
use super::scene::POSES;
use super::{DAMAGE_CYCLES, QUERY_CYCLES, Skirmish};

pub(super) fn run(game: &mut Skirmish) -> Result<()> {
    let Skirmish { system, types, world, map, terrain, .. } = game;
    let camera = map.camera(system.frame());

    let mut graph = Graph::new("frame");
    let patches = graph.lend(&world.patches);
    let blips = graph.lend_mut(&mut world.blips);
    let units = graph.lend_mut(&mut world.units);
    let shells = graph.lend_mut(&mut world.shells);
    let aims = graph.lend_mut(&mut world.aims);
    let cells = graph.lend_mut(&mut world.cells);
    let urges = graph.lend_mut(&mut world.urges);
    let wounds = graph.lend_mut(&mut world.wounds);
    let companies = graph.lend_mut(&mut world.companies);
    let tallies = graph.lend_mut(&mut world.tallies);
    let figures = graph.lend_mut(&mut world.figures);
    let landed = graph.add(&mut world.landed);
    let visible = graph.add(&mut world.visible);

    // The shells do not need the grid, so they and their queries fill the gaps in its sort.
    graph.add(Group::new(&types.fly).stream("shells", shells).worklist("landed", landed))?;
    graph.add_task(Task::new("collision", 0).flushes().after("fly"), |ppu| {
        ppu.work(QUERY_CYCLES * system.answer_queries(terrain)? as u64);
        Ok(())
    })?;

    let on_field = |update_type| Group::new(update_type).common("field", &map.field);
    graph.add(on_field(&types.locate).stream("unit", units).stream("cell", cells))?;
    let grid = world.grid.add_to(&mut graph, cells)?;
    graph.add(
        Group::new(&types.gather)
            .stream("unit", grid.order)
            .stream("position", units.stream().field(Unit::POSITION).indexed_by(grid.order))
            .stream("blip", blips),
    )?;

    // The PPU deals the damage while the SPUs aim and steer.
    let searching =
        |update_type| on_field(update_type).table("starts", grid.starts).table("blips", blips);
    graph.add(searching(&types.burst).stream("shell", shells.stream().indexed_by(landed)))?;
    let hits = &mut world.hits;
    graph.add_task(Task::new("damage", 0).takes::<Damage>().writes(wounds), move |ppu| {
        let mut wounds = ppu.write(wounds)?;
        for (_, damage) in ppu.commands::<Damage>()? {
            damage.deal(&mut wounds, hits);
            ppu.work(DAMAGE_CYCLES);
        }
        Ok(())
    })?;
    graph.add(searching(&types.target).stream("unit", units).stream("aim", aims))?;
    graph.add(
        searching(&types.steer)
            .table("companies", companies)
            .stream("units", units)
            .stream("urges", urges),
    )?;

    // These go through the units in the same order, so each follows the one before range by range.
    graph.add(
        on_field(&types.advance)
            .table("patches", patches)
            .table("companies", companies)
            .stream("unit", units)
            .stream("wound", wounds)
            .stream("urge", urges)
            .stream("aim", aims),
    )?;
    graph.add(
        Group::new(&types.fire).stream("unit", units).stream("aim", aims).stream("shell", shells),
    )?;
    graph.add(
        Group::new(&types.cull)
            .common("camera", &camera)
            .stream("unit", units)
            .worklist("visible", visible),
    )?;

    graph.add(
        Group::new(&types.animate)
            .common("poses", &POSES)
            .stream("unit", units.stream().indexed_by(visible))
            .stream("figure", figures),
    )?;
    graph.add(
        Group::new(&types.census)
            .table("units", units)
            .stream("company", companies)
            .stream("tally", tallies),
    )?;
    graph.add(Group::new(&types.lead).table("tallies", tallies).stream("company", companies))?;
    system.run(graph)?;
    Ok(())
}
