//! The frame in plain Rust, one step after another, for `--verify`.

use glam::Vec3A;
use spu_harness::verify::{self, Mismatch};
use spu_jobsys::{Collider, Grid, SweptSphere};

use super::Skirmish;
use super::data::{Aim, Blip, Company, FULL_HEALTH, Field, Figure, RELOAD, Shell, Tally, Unit};
use super::map::CELL;
use super::scene::POSES;
use crate::vectors::{direction, inside, roll};

/// With a million units, coordinates reach 5,100, where a float's last place is 0.0005.
const TOLERANCE: f32 = 0.001;
const GRAVITY: f32 = 30.0;

fn level(vector: Vec3A) -> Vec3A {
    vector.with_y(0.0)
}

fn snapped(point: Vec3A) -> Vec3A {
    (point * 16.0).trunc() / 16.0
}

fn turned_to(forward: Vec3A, wish: Vec3A, angle: f32) -> Vec3A {
    (forward + direction(wish) * angle).normalize()
}

fn on_field(field: &Field, point: Vec3A) -> Vec3A {
    point.clamp(Vec3A::ZERO, field.corner)
}

/// The number of an army's cell at a point.
fn cell(field: &Field, army: u8, point: Vec3A) -> u32 {
    let place = (on_field(field, point) / CELL as f32).as_uvec3();
    (u32::from(army) * u32::from(field.rows) + place.z) * u32::from(field.columns) + place.x
}

/// Where the units are at the start of a frame.
struct Radar {
    field: Field,
    cells: Vec<u32>,
    /// By cell.
    blips: Vec<Blip>,
}

impl Radar {
    fn new(field: Field, units: &[Unit]) -> Radar {
        let cell = |unit: &Unit| match unit.health {
            0 => Grid::NO_CELL,
            _ => cell(&field, unit.army, unit.position),
        };
        let cells: Vec<u32> = units.iter().map(cell).collect();
        let blip = |(unit, it): (u32, &Unit)| Blip { position: snapped(it.position), unit };
        let mut blips: Vec<Blip> = (0..).zip(units).map(blip).collect();
        blips.sort_by_key(|blip| cells[blip.unit as usize]);
        Radar { field, cells, blips }
    }

    /// The blips that `get_near` gets.
    fn near(&self, army: u8, centre: Vec3A, reach: f32) -> impl Iterator<Item = &Blip> {
        let cell = |x: f32, z: f32| cell(&self.field, army, centre + Vec3A::new(x, 0.0, z) * reach);
        let length = cell(1.0, -1.0) - cell(-1.0, -1.0) + 1;
        let start =
            |cell: u32| self.blips.partition_point(|it| self.cells[it.unit as usize] < cell);
        (cell(-1.0, -1.0)..=cell(-1.0, 1.0))
            .step_by(self.field.columns.into())
            .flat_map(move |first| self.blips[start(first)..start(first + length)].iter().take(24))
    }
}

/// The update of each type, but for `locate`, `gather`, `census` and `cull`.
struct Rules<'a> {
    game: &'a Skirmish,
    radar: Radar,
    frame: u32,
    step: f32,
}

impl Rules<'_> {
    /// Says whether the shell has landed.
    fn fly(&self, shell: &mut Shell) -> bool {
        let last_step = SweptSphere::new(shell.tail, shell.position, 0.0);
        let hit = if shell.query == 0 { None } else { self.game.terrain.sweep(&last_step) };
        if hit.is_some() || shell.position.y < 0.0 {
            let position = hit.map_or(shell.position, |hit| hit.point);
            *shell = Shell { position, is_flying: false, query: 0, reload: RELOAD, ..*shell };
        } else {
            shell.tail = shell.position;
            shell.velocity.y -= GRAVITY * self.step;
            shell.position += shell.velocity * self.step;
            shell.query = 1;
        }
        hit.is_some()
    }

    /// The units that the shell hits.
    fn burst(&self, shell: &Shell) -> impl Iterator<Item = usize> {
        let centre = snapped(shell.position);
        let near = self.radar.near(u8::from(shell.army == 0), centre, 2.0);
        near.filter(move |it| it.position.distance_squared(centre) < 4.0).map(|it| it.unit as usize)
    }

    fn target(&self, index: usize, unit: &Unit, aim: &mut Aim) {
        if unit.health == 0 {
            aim.has_target = false;
        } else if self.frame.wrapping_add(index as u32).is_multiple_of(16) {
            let centre = snapped(unit.position);
            let distance = |enemy: &Vec3A| enemy.distance_squared(centre);
            let nearest =
                (self.radar.near(u8::from(unit.army == 0), centre, 20.0).map(|it| it.position))
                    .filter(|enemy| distance(enemy) < 400.0)
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            *aim = Aim { point: nearest.unwrap_or(aim.point), has_target: nearest.is_some() };
        }
    }

    fn steer(&self, unit: &Unit, company: &Company) -> Vec3A {
        if unit.health == 0 {
            return Vec3A::ZERO;
        }
        let centre = snapped(unit.position);
        let push: Vec3A = (self.radar.near(unit.army, centre, 2.0))
            .map(|comrade| level(centre - comrade.position))
            .map(|away| away * (4.0 - away.length_squared()).max(0.0))
            .sum();
        let place = Vec3A::Y.cross(company.forward) * f32::from(unit.across)
            - company.forward * f32::from(unit.behind);
        let pull = level(company.banner - unit.position) + place;
        (direction(pull / 8.0) + direction(push / 16.0)) * 12.0
    }

    fn suffer(&self, unit: &mut Unit, company: &Company, wound: u32) {
        if unit.health > 0 {
            unit.health = u32::from(unit.health).saturating_sub(wound) as u8;
            if unit.health == 0 {
                unit.fell_frame = self.frame;
                unit.falls += 1;
            }
        } else if self.frame.wrapping_sub(unit.fell_frame) >= 90 {
            unit.health = FULL_HEALTH;
            unit.position = company.camp + Vec3A::Z * f32::from(unit.across);
        }
    }

    fn advance(&self, unit: &mut Unit, urge: Vec3A, aim: &Aim) {
        let map = &self.game.map;
        unit.velocity = unit.velocity.lerp(urge, 8.0 * self.step);
        let step = unit.velocity * self.step;
        let gaze = if aim.has_target { level(aim.point - unit.position) } else { urge };
        unit.facing = turned_to(unit.facing, gaze, 8.0 * self.step);
        unit.position = map.on_ground(on_field(&map.field, unit.position + step));
    }

    fn fire(&self, unit: &Unit, aim: &Aim, shell: &mut Shell) {
        if shell.reload > 0 {
            shell.reload -= 1;
        } else if !shell.is_flying && aim.has_target && unit.health > 0 {
            let dice = roll(shell.dice);
            let [x, z] = [24, 16].map(|shift| f32::from((dice >> shift) as i8) / 32.0);
            let position = unit.position + Vec3A::Y * 2.0;
            let way = aim.point - position + Vec3A::new(x, 0.0, z);
            let velocity = way / 0.8 + Vec3A::Y * GRAVITY * 0.4;
            *shell = Shell { tail: position, position, velocity, dice, is_flying: true, ..*shell };
        }
    }

    fn lead(&self, company: &mut Company, own: &Tally, tallies: &[Tally]) {
        company.resolve = company.resolve.wrapping_sub(1);
        if company.resolve == 0 {
            company.resolve = 256;
            for foe in company.foes {
                if tallies[foe as usize].standing < tallies[company.foe as usize].standing {
                    company.foe = foe;
                }
            }
        }
        let strength = (own.standing + 1) as f32 / (company.count + 1) as f32;
        let way = tallies[company.foe as usize].centre - company.camp;
        let to_goal = company.camp - company.banner + way * (0.25 + 0.5 * strength);
        company.banner += direction(to_goal) * 5.0 * self.step;
        company.forward = turned_to(company.forward, way, self.step);
    }

    fn animate(&self, unit: &Unit) -> Figure {
        let phase = self.frame.wrapping_add_signed(5 * i32::from(unit.across)) % 32;
        let swing = (phase as f32 / 8.0 - 2.0).abs() - 1.0;
        let stride = unit.velocity.dot(unit.facing) / 12.0 * swing;
        let frames_down =
            if unit.health > 0 { 0 } else { self.frame.wrapping_sub(unit.fell_frame) };
        let joints = std::array::from_fn(|n| {
            let upright = POSES.standing.joints[n] + POSES.stride.joints[n] * stride;
            let joint = upright.lerp(POSES.fallen.joints[n], frames_down.min(16) as f32 / 16.0);
            let right = Vec3A::Y.cross(unit.facing);
            unit.position + (right * joint.x + Vec3A::Y * joint.y + unit.facing * joint.z)
        });
        Figure { joints }
    }
}

fn census(company: &Company, units: &[Unit]) -> Tally {
    let members = &units[company.first as usize..][..company.count as usize];
    let places = members.iter().filter(|it| it.health > 0).map(|it| snapped(level(it.position)));
    match places.clone().count() as u32 {
        0 => Tally { centre: company.camp, standing: 0 },
        standing => Tally { centre: places.sum::<Vec3A>() / standing as f32, standing },
    }
}

/// The state that one frame hands to the next.
pub(super) struct State {
    frame: u32,
    units: Vec<Unit>,
    shells: Vec<Shell>,
    aims: Vec<Aim>,
    wounds: Vec<u32>,
    companies: Vec<Company>,
    hits: u64,
}

impl State {
    pub fn of(game: &Skirmish) -> State {
        let world = &game.world;
        // Only whether a shell has a query counts, and not its handle.
        let shells = world.shells.iter().map(|it| Shell { query: it.query.min(1), ..it });
        State {
            frame: game.system.frame(),
            units: world.units.to_vec(),
            shells: shells.collect(),
            aims: world.aims.to_vec(),
            wounds: world.wounds.to_vec(),
            companies: world.companies.to_vec(),
            hits: world.hits,
        }
    }

    /// Plays a frame from this state, and holds it against the one that `game` has just played.
    pub fn check(mut self, game: &Skirmish) -> Result<(), Mismatch> {
        let radar = Radar::new(game.map.field, &self.units);
        let rules = Rules { game, radar, frame: self.frame, step: game.system.time_step() };
        let found = State::of(game);
        let world = &game.world;
        verify::instances("cells", rules.radar.cells.clone(), world.cells.iter(), 0.0)?;
        verify::instances("blips", rules.radar.blips.clone(), world.blips.iter(), 0.0)?;

        let mut landed = Vec::new();
        for (index, shell) in (0..).zip(&mut self.shells) {
            if shell.is_flying && rules.fly(shell) {
                landed.push(index);
                for unit in rules.burst(shell) {
                    self.wounds[unit] += 20;
                    self.hits += 1;
                }
            }
        }
        verify::events("landed shell", &landed, &world.landed.to_vec())?;
        verify::equal("the number of hits", self.hits, found.hits)?;

        let mut urges = Vec::new();
        for (index, (unit, aim)) in self.units.iter_mut().zip(&mut self.aims).enumerate() {
            let company = &self.companies[unit.company as usize];
            rules.target(index, unit, aim);
            urges.push(rules.steer(unit, company));
            rules.suffer(unit, company, std::mem::take(&mut self.wounds[index]));
            rules.advance(unit, urges[index], aim);
        }
        verify::instances("aims", self.aims, found.aims.iter().copied(), 0.0)?;
        verify::instances("urges", urges, world.urges.iter(), TOLERANCE)?;
        verify::instances("units", self.units, found.units.iter().copied(), TOLERANCE)?;
        verify::instances("wounds", self.wounds, found.wounds, 0.0)?;

        // The rest decides by the units' new positions, so it starts from those that the SPUs made.
        let units = &found.units;
        for ((unit, aim), shell) in units.iter().zip(&found.aims).zip(&mut self.shells) {
            rules.fire(unit, aim, shell);
        }
        verify::instances("shells", self.shells, found.shells, TOLERANCE)?;

        let tallies: Vec<Tally> = self.companies.iter().map(|it| census(it, units)).collect();
        for (company, own) in self.companies.iter_mut().zip(&tallies) {
            rules.lead(company, own, &tallies);
        }
        verify::instances("tallies", tallies, world.tallies.iter(), TOLERANCE)?;
        verify::instances("companies", self.companies, found.companies, TOLERANCE)?;

        let camera = game.map.camera(self.frame);
        let is_seen =
            |&unit: &u32| inside(units[unit as usize].position, camera.focus, camera.reach);
        let visible: Vec<u32> = (0..units.len() as u32).filter(is_seen).collect();
        verify::events("visible unit", &visible, &world.visible.to_vec())?;
        let figures = visible.iter().map(|&unit| rules.animate(&units[unit as usize]));
        verify::instances("figures", figures, world.figures.iter().take(visible.len()), TOLERANCE)
    }
}
