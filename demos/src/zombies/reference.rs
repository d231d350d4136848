//! The zombies and their limbs in plain Rust, for `--verify`.

use std::hint::black_box;

use glam::{Quat, Vec3A};
use spu_data::{Ea, SpuData, Word};
use spu_harness::verify::{self, Mismatch};
use spu_jobsys::{Collider, Guppy, GuppyDraw, Joint, SweptSphere, TriangleMesh};

use super::world::{JOINTS, LIMBS, POSES, Yard};
use super::{Body, Tally, Zombie, Zombies};
use crate::vectors::{inside, roll};
use crate::{Plain, Task};

/// Coordinates reach 48, where a float's last place is 0.000004.
const TOLERANCE: f32 = 0.00005;

// The words of `limb.h`.
const ID: usize = 0;
const FRAMES_LEFT: usize = 1;
const QUERY: usize = 2;

/// A guppy and its body, without the address and the handle, which depend on simulated time.
#[derive(SpuData, Clone, Copy)]
struct Limb {
    guppy: Guppy,
    has_body: bool,
    has_query: bool,
    body: Body,
}

impl Limb {
    fn id(&self) -> u32 {
        self.guppy.misc[ID].as_u32()
    }

    fn draw(&self) -> GuppyDraw {
        let Guppy { position, orientation, flags, model, joint_count, joints, remap, misc, .. } =
            self.guppy;
        let user = misc[ID];
        GuppyDraw { position, orientation, flags, model, joint_count, joints, user, remap }
    }
}

fn limbs(game: &Zombies) -> Vec<Limb> {
    let limb = |mut guppy: Guppy| {
        let body = game.bodies.get(guppy.body.cast());
        let has_query = guppy.misc[QUERY].as_u32() != 0;
        guppy.misc[QUERY] = Word::default();
        // An address that leads to no body stays, and is a difference.
        guppy.body = body.map_or(guppy.body, |_| Ea::NULL);
        Limb { guppy, has_body: body.is_some(), has_query, body: body.unwrap_or_default() }
    };
    let mut limbs: Vec<Limb> = game.limbs.iter().map(limb).collect();
    limbs.sort_by_cached_key(Limb::id);
    limbs
}

fn turned(orientation: Quat, angle: Vec3A) -> Quat {
    (Quat::from_vec4((angle / 2.0).extend(1.0)) * orientation).normalize()
}

struct Rules {
    yard: Yard,
    poses: Vec<Joint>,
    terrain: TriangleMesh,
    step: f32,
}

impl Rules {
    fn cleave(&self, index: usize, zombie: &Zombie) -> Limb {
        let Zombie { position, orientation, lost, dice, .. } = *zombie;
        let first = zombie.pose as usize * JOINTS;
        let part = LIMBS[lost as usize];
        let mut guppy = Guppy { position, orientation, model: lost as u16, ..Guppy::default() };
        guppy.joints = Ea::new(self.yard.poses.address() + (first * Joint::SIZE) as u32);
        guppy.joint_count = part.len() as u16;
        guppy.remap[..part.len()].copy_from_slice(part);
        guppy.misc[ID] = (index as u32 * 4 + lost).into();
        guppy.misc[FRAMES_LEFT] = 200_u32.into();

        let joint = |n: usize| self.poses[first + usize::from(part[n])].position;
        let centre = joint(0).midpoint(joint(part.len() - 1));
        let position = position + orientation * centre;
        let [x, z] = [16, 8].map(|shift| f32::from((dice >> shift) as i8) / 64.0);
        let velocity = Vec3A::new(x, 2.0, z);
        let spin = Vec3A::Y.cross(velocity) * 5.0;
        let body = Body { position, goal: position, velocity, orientation, spin, centre };
        Limb { guppy, has_body: true, has_query: false, body }
    }

    fn walk(&self, index: usize, zombie: &mut Zombie) -> Option<Limb> {
        let mut limb = None;
        zombie.hidden = zombie.lost;
        zombie.wound = zombie.wound.wrapping_sub(1);
        if zombie.wound == 0 {
            zombie.dice = roll(zombie.dice);
            zombie.wound = 101 + (zombie.dice >> 25);
            limb = (zombie.lost < LIMBS.len() as u32).then(|| self.cleave(index, zombie));
            zombie.lost = if limb.is_some() { zombie.lost + 1 } else { 0 };
        }
        zombie.position += zombie.orientation * Vec3A::Z * zombie.speed * self.step;
        zombie.position.y = self.yard.ground(zombie.position);
        zombie.orientation = turned(zombie.orientation, Vec3A::Y * zombie.turn * self.step);
        zombie.pose = zombie.pose.wrapping_add(1) % POSES as u32;
        limb
    }

    /// Says whether the limb lives on.
    fn tumble(&self, limb: &mut Limb, tally: &mut Tally) -> bool {
        let Limb { guppy, body, .. } = limb;
        let frames_left = guppy.misc[FRAMES_LEFT].as_u32().saturating_sub(1);
        guppy.misc[FRAMES_LEFT] = frames_left.into();
        if frames_left == 0 || !limb.has_body {
            return frames_left > 0;
        }
        let query = SweptSphere::new(body.position, body.goal, 0.125);
        body.position = body.goal;
        if let Some(hit) = limb.has_query.then(|| self.terrain.sweep(&query)).flatten() {
            limb.has_body = !inside(body.velocity, Vec3A::ZERO, 0.5);
            *(if limb.has_body { &mut tally.bounces } else { &mut tally.rested }) += 1;
            body.position = query.from.lerp(query.to, hit.fraction);
            body.velocity = body.velocity.reject_from_normalized(hit.normal) * 0.625
                - body.velocity.project_onto_normalized(hit.normal) * 0.375;
            body.spin *= 0.625;
        }
        body.velocity.y -= 10.0 * self.step;
        body.goal = body.position + body.velocity * self.step;
        body.orientation = turned(body.orientation, body.spin * self.step);
        guppy.orientation = body.orientation;
        guppy.position = body.position - body.orientation * body.centre;
        limb.has_query = limb.has_body;
        if !limb.has_body {
            *body = Body::default();
        }
        true
    }
}

/// A copy of the game's instances.
pub(super) struct Horde {
    rules: Rules,
    zombies: Vec<Zombie>,
    limbs: Vec<Limb>,
}

impl Horde {
    pub fn of(game: &Zombies) -> Horde {
        let poses = game.poses.to_vec();
        let terrain = game.terrain.clone();
        let rules = Rules { yard: game.yard, poses, terrain, step: game.system.time_step() };
        Horde { rules, zombies: game.zombies.to_vec(), limbs: limbs(game) }
    }
}

impl Plain for Horde {
    fn tasks(&mut self, chunk: usize) -> Vec<Task<'_>> {
        let rules = &self.rules;
        let chunk = chunk.max(1);
        let mut tasks = Vec::<Task<'_>>::new();
        for (zombies, first) in self.zombies.chunks_mut(chunk).zip((0..).step_by(chunk)) {
            tasks.push(Box::new(move || {
                black_box(
                    zombies.iter_mut().zip(first..).filter_map(|(it, n)| rules.walk(n, it)).count(),
                );
            }));
        }
        for limbs in self.limbs.chunks_mut(chunk) {
            tasks.push(Box::new(move || {
                let mut tally = Tally::default();
                for limb in limbs.iter_mut() {
                    _ = rules.tumble(limb, &mut tally);
                }
                black_box(tally);
            }));
        }
        tasks
    }
}

pub(super) struct Expected {
    horde: Horde,
    draws: Vec<GuppyDraw>,
    cleaved: u64,
    tally: Tally,
}

/// What the next frame should make of the game.
pub(super) fn frame(game: &Zombies) -> Expected {
    let mut horde = Horde::of(game);
    let mut tally = game.limbs.common;
    let Horde { rules, zombies, limbs } = &mut horde;
    let before = limbs.len();
    limbs.retain_mut(|limb| rules.tumble(limb, &mut tally));
    tally.expired += (before - limbs.len()) as u64;
    let draws: Vec<GuppyDraw> = limbs.iter().map(Limb::draw).collect();
    limbs.extend(zombies.iter_mut().enumerate().filter_map(|(n, zombie)| rules.walk(n, zombie)));
    limbs.sort_by_cached_key(Limb::id);
    let cleaved = game.yard.cleaved + (limbs.len() - draws.len()) as u64;
    Expected { horde, draws, cleaved, tally }
}

impl Expected {
    pub fn check(self, game: &Zombies, queries: usize) -> Result<(), Mismatch> {
        let Horde { zombies, limbs: expected, .. } = self.horde;
        let count = |has: fn(&Limb) -> bool| expected.iter().filter(|limb| has(limb)).count();
        let bodies = count(|limb| limb.has_body);
        let asking = count(|limb| limb.has_query);
        verify::instances("zombies", zombies, game.zombies.iter(), TOLERANCE)?;
        verify::equal("the number of limbs cleaved", self.cleaved, game.yard.cleaved)?;
        verify::instances("limbs", expected, limbs(game), TOLERANCE)?;
        verify::equal("the tally", self.tally, game.limbs.common)?;
        verify::equal("the number of bodies", bodies, game.bodies.len())?;
        verify::equal("the number of queries", asking, queries)?;

        let mut draws: Vec<GuppyDraw> = game.limbs.draw_list().collect();
        draws.sort_by_key(|draw| draw.user.as_u32());
        verify::instances("draw list", self.draws, draws, TOLERANCE)
    }
}
