//! The same frame as a row of stages, to compare with.
//!
//! It cannot do with fewer: `locate`, the grid, `gather`, `steer`, `advance`, `cull` and
//! `animate` each need the one before. Every other group shares a stage with one of those.

use spu_harness::Result;
use spu_jobsys::{Group, Stage};

use super::data::Unit;
use super::scene::POSES;
use super::{DAMAGE_CYCLES, QUERY_CYCLES, Skirmish};

pub(super) fn run(game: &mut Skirmish) -> Result<()> {
    let Skirmish { system, types, world, map, terrain, .. } = game;
    let camera = map.camera(system.frame());
    let on_field = |update_type| Group::new(update_type).common("field", &map.field);

    let mut stage = Stage::named("locate");
    let fly = Group::new(&types.fly)
        .stream("shells", stage.add(&mut world.shells))
        .worklist("landed", stage.add(&mut world.landed));
    let locate = on_field(&types.locate)
        .stream("unit", stage.add(&world.units))
        .stream("cell", stage.add(&mut world.cells));
    stage.add(fly)?;
    stage.add(locate)?;
    system.run(stage)?;

    world.grid.build(system, &world.cells)?;

    let mut stage = Stage::named("gather");
    let order = stage.lend(world.grid.order());
    let gather = Group::new(&types.gather)
        .stream("unit", order)
        .stream("position", stage.add(&world.units).field(Unit::POSITION).indexed_by(order))
        .stream("blip", stage.add(&mut world.blips));
    stage.add(gather)?;
    system.run(stage)?;

    // This is the longest stage, so the PPU answers the shells' queries meanwhile.
    let mut stage = Stage::named("search");
    let starts = stage.lend(world.grid.starts());
    let blips = stage.lend(&world.blips);
    let units = stage.lend(&world.units);
    let landed = stage.add(&world.landed);
    let searching =
        |update_type| on_field(update_type).table("starts", starts).table("blips", blips);
    let steer = searching(&types.steer)
        .table("companies", stage.add(&world.companies))
        .stream("units", units)
        .stream("urges", stage.add(&mut world.urges));
    let target =
        searching(&types.target).stream("unit", units).stream("aim", stage.add(&mut world.aims));
    let burst =
        searching(&types.burst).stream("shell", stage.add(&world.shells).indexed_by(landed));
    stage.add(steer)?;
    stage.add(target)?;
    stage.add(burst)?;
    let mut running = system.kick(stage)?;
    running.ppu_work("collision", QUERY_CYCLES * system.answer_queries(terrain)? as u64);
    running.wait()?;
    let commands = system.deliver(world);
    system.ppu_work("damage", DAMAGE_CYCLES * commands as u64);

    let mut stage = Stage::named("advance");
    let advance = on_field(&types.advance)
        .table("patches", stage.add(&world.patches))
        .table("companies", stage.add(&world.companies))
        .stream("unit", stage.add(&mut world.units))
        .stream("wound", stage.add(&mut world.wounds))
        .stream("urge", stage.add(&world.urges))
        .stream("aim", stage.add(&world.aims));
    stage.add(advance)?;
    system.run(stage)?;

    let mut stage = Stage::named("cull");
    let units = stage.lend(&world.units);
    let fire = Group::new(&types.fire)
        .stream("unit", units)
        .stream("aim", stage.add(&world.aims))
        .stream("shell", stage.add(&mut world.shells));
    let cull = Group::new(&types.cull)
        .common("camera", &camera)
        .stream("unit", units)
        .worklist("visible", stage.add(&mut world.visible));
    let census = Group::new(&types.census)
        .table("units", units)
        .stream("company", stage.add(&world.companies))
        .stream("tally", stage.add(&mut world.tallies));
    stage.add(fire)?;
    stage.add(cull)?;
    stage.add(census)?;
    system.run(stage)?;

    let mut stage = Stage::named("animate");
    let visible = stage.add(&world.visible);
    let animate = Group::new(&types.animate)
        .common("poses", &POSES)
        .stream("unit", stage.add(&world.units).indexed_by(visible))
        .stream("figure", stage.add(&mut world.figures));
    let lead = Group::new(&types.lead)
        .table("tallies", stage.add(&world.tallies))
        .stream("company", stage.add(&mut world.companies));
    stage.add(animate)?;
    stage.add(lead)?;
    system.run(stage)?;
    Ok(())
}
