//! Two armies shell each other over hills, in a frame of many steps that depend on one another.
//!
//! `types.rs` declares the steps. `graph.rs` and `staged.rs` are the same frame, without and with barriers.

mod data;
mod deploy;
mod graph;
mod map;
mod reference;
mod scene;
mod staged;
mod types;

use spu_harness::{Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{Grid, JobSystem, TriangleMesh, Worklist};
use spu_report::Scene;

use self::data::{Damage, Shell, World};
use self::map::Map;
use self::types::Types;
use crate::random::Random;
use crate::{demo, vectors};

const SOURCES: &[Source] = &[
    source!("locate.c"),
    source!("gather.c"),
    source!("fly.c"),
    source!("burst.c"),
    source!("target.c"),
    source!("steer.c"),
    source!("advance.c"),
    source!("fire.c"),
    source!("census.c"),
    source!("lead.c"),
    source!("cull.c"),
    source!("animate.c"),
    source!("field.h"),
    source!("near.h"),
    source!("plane.h"),
    source!("shell.h"),
    vectors::HEADER,
];

pub(crate) const DEMO: GameInfo = demo::<Skirmish>("skirmish")
    .about(
        "two armies shell each other: a frame graph with a grid, PPU nodes and SPU-driven streams",
    )
    .variants(&[
        Variant {
            name: "graph",
            about: "starts each job when its data is ready",
            sources: SOURCES,
        },
        Variant {
            name: "staged",
            about: "has the fewest barriers that are right",
            sources: SOURCES,
        },
    ])
    .instances(1000)
    .frames(240);

/// What it costs the PPU to answer one swept sphere, and to deal one `Damage`, which misses its cache.
const QUERY_CYCLES: u64 = 100;
const DAMAGE_CYCLES: u64 = 500;

struct Skirmish {
    system: JobSystem<World>,
    types: Types,
    world: World,
    map: Map,
    terrain: TriangleMesh,
    is_staged: bool,
}

impl Skirmish {
    /// How many units of each army the census found standing.
    fn standing(&self) -> [u64; 2] {
        let of = |army| {
            let tallies = self.world.tallies.iter().skip(army).step_by(2);
            tallies.map(|tally| u64::from(tally.standing)).sum()
        };
        [of(0), of(1)]
    }

    /// `--watch` plays a frame again after a fault. The shells may have asked their queries by then, and
    /// those have no answers before the next frame.
    fn forget_queries(&mut self) {
        for shell in 0..self.world.shells.len() {
            self.world.shells.set_field(shell, Shell::QUERY, &0);
        }
    }
}

impl Game for Skirmish {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Skirmish> {
        let mut system = options.job_system()?;
        let types = Types::register(&mut system, options)?;
        system.on_command(|world: &mut World, _, damage: Damage| {
            damage.deal(&mut world.wounds, &mut world.hits);
        });

        let count = options.instances;
        let mut random = Random(options.seed);
        let map = Map::new(deploy::plots(count), &mut random);
        let companies = deploy::companies(count, &map, &mut random);
        let units = deploy::units(&companies, &map, &mut random);
        let shells: Vec<_> = units.iter().map(|it| deploy::shell(it, &map, &mut random)).collect();

        let cells = 2 * usize::from(map.field.columns) * usize::from(map.field.rows);
        let grid = Grid::new(&mut system, "grid", cells)?;
        let memory = system.memory();
        let world = World {
            patches: memory.alloc_from("patches", &map.patches())?,
            grid,
            units: memory.alloc_from("units", &units)?,
            shells: memory.alloc_from("shells", &shells)?,
            aims: memory.alloc("aims", count)?,
            cells: memory.alloc("cells", count)?,
            blips: memory.alloc("blips", count)?,
            urges: memory.alloc("urges", count)?,
            wounds: memory.alloc("wounds", count)?,
            companies: memory.alloc_from("companies", &companies)?,
            tallies: memory.alloc("tallies", companies.len())?,
            landed: Worklist::new(memory, "landed", count)?,
            visible: Worklist::new(memory, "visible", count)?,
            figures: memory.alloc("figures", count)?,
            hits: 0,
        };
        Ok(Skirmish {
            system,
            types,
            world,
            terrain: map.mesh(),
            map,
            is_staged: options.variant == "staged",
        })
    }

    fn frame(&mut self) -> Result<u64> {
        let outcome = if self.is_staged { staged::run(self) } else { graph::run(self) };
        outcome.inspect_err(|_| self.forget_queries())?;
        Ok(self.system.end_frame(&mut self.world))
    }

    fn verified_frame(&mut self) -> Result<u64> {
        let before = reference::State::of(self);
        let cycles = self.frame()?;
        before.check(self)?;
        Ok(cycles)
    }

    fn score(&self) -> String {
        let World { units, hits, .. } = &self.world;
        let falls: u64 = units.iter().map(|unit| u64::from(unit.falls)).sum();
        let [red, blue] = self.standing();
        format!(
            "{} units took {hits} hits and fell {falls} times; {red} red and {blue} blue are standing",
            units.len()
        )
    }

    fn draw(&self, scene: &mut Scene) {
        scene::draw(self, scene);
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}

#[test]
fn both_armies_in_one_corner_verify() -> Result<()> {
    for variant in DEMO.variants {
        let mut options = DEMO.options();
        options.variant = variant.name;
        let mut game = Skirmish::start(&options, ())?;
        let corner = game.map.on_ground(game.map.field.corner);
        for _ in 0..70 {
            for unit in 0..options.instances {
                game.world.units.set_field(unit, data::Unit::POSITION, &corner);
            }
            game.verified_frame()?;
        }
        assert!(game.world.hits > 0);
    }
    Ok(())
}
