//! Says which marks show the same thing from shot to shot, and which things are drawn.
//!
//! A game may number each kind of thing from 0, so an id alone names nothing. It may also have a layer
//! for each state, so a layer and an id name too little. Two layers that ever hold one id at the same
//! time have different kinds of thing. Between any others, a thing takes its id along.

use rustc_hash::FxHashMap;

use super::film::Shot;
use super::{MAX_NAMES, Mark, survives};

/// A bit for each layer, of which `others` is the last.
type Layers = u64;
const LAYERS: usize = MAX_NAMES + 1;

/// A mark that is drawn, and the number of its thing.
pub(super) struct Role<'a> {
    pub mark: &'a Mark,
    pub thing: u32,
}

/// The roles in each layer of one shot.
pub(super) type Roles<'a> = Vec<Vec<Role<'a>>>;

/// Each shot's roles. A thing that thinning would remove at any time in its life has none at all, so
/// that nothing vanishes or appears but by the game's doing.
pub(super) fn cast<'a>(shots: &[&'a Shot]) -> Vec<Roles<'a>> {
    let mut numbering = Numbering::new(shots);
    let mut cast: Vec<Roles<'a>> = shots.iter().map(|shot| numbering.next_shot(shot)).collect();

    let mut is_drawn = vec![true; numbering.things as usize];
    for (index, roles) in cast.iter().enumerate() {
        let neighbours = &shots[index.saturating_sub(1)..shots.len().min(index + 2)];
        for (roles, &kin) in roles.iter().zip(&numbering.kin) {
            let crowds = neighbours.iter().flat_map(|shot| shot.layers.iter().enumerate());
            let of_kin = crowds.filter(|(layer, _)| kin >> layer & 1 != 0);
            let thinning = of_kin.map(|(_, crowd)| crowd.thinning).max().unwrap_or(0);
            for role in roles {
                is_drawn[role.thing as usize] &= survives(role.mark, thinning);
            }
        }
    }
    for roles in cast.iter_mut().flatten() {
        roles.retain(|role| is_drawn[role.thing as usize]);
    }
    cast
}

/// The layers in which a shot has each id.
fn layers_by_id(shot: &Shot) -> FxHashMap<Option<u64>, Layers> {
    let mut layers: FxHashMap<_, Layers> = FxHashMap::default();
    for (layer, crowd) in shot.layers.iter().enumerate() {
        for mark in &crowd.marks {
            *layers.entry(mark.id).or_default() |= 1 << layer;
        }
    }
    layers
}

fn members(layers: Layers) -> impl Iterator<Item = usize> {
    (0..LAYERS).filter(move |layer| layers >> layer & 1 != 0)
}

struct Numbering {
    /// For each layer, those that have held one of its ids at the same time as it.
    strangers: [Layers; LAYERS],
    /// For each layer, itself and those that it exchanges things with, directly or not.
    kin: [Layers; LAYERS],
    /// How many numbers have been given out.
    things: u32,
    /// The shot before: where it had each id, and its things by layer and id.
    earlier_layers: FxHashMap<Option<u64>, Layers>,
    earlier: FxHashMap<(usize, Option<u64>), u32>,
}

impl Numbering {
    fn new(shots: &[&Shot]) -> Numbering {
        let mut strangers = [0; LAYERS];
        let together = shots.iter().flat_map(|shot| layers_by_id(shot).into_values());
        for layers in together.filter(|layers| layers.count_ones() > 1) {
            for layer in members(layers) {
                strangers[layer] |= layers;
            }
        }
        Numbering {
            strangers,
            kin: std::array::from_fn(|layer| 1 << layer),
            things: 0,
            earlier_layers: FxHashMap::default(),
            earlier: FxHashMap::default(),
        }
    }

    fn next_shot<'a>(&mut self, shot: &'a Shot) -> Roles<'a> {
        let mut things = FxHashMap::default();
        let mut roles = Roles::new();
        for (layer, crowd) in shot.layers.iter().enumerate() {
            let role = |mark: &'a Mark| {
                let thing = things.entry((layer, mark.id));
                Role { mark, thing: *thing.or_insert_with(|| self.thing(layer, mark.id)) }
            };
            roles.push(crowd.marks.iter().map(role).collect());
        }
        self.earlier = things;
        self.earlier_layers = layers_by_id(shot);
        roles
    }

    /// The number that this thing had in the shot before, or else a new one.
    fn thing(&mut self, layer: usize, id: Option<u64>) -> u32 {
        if let Some(thing) = self.earlier.remove(&(layer, id)) {
            return thing;
        }
        let sources = self.earlier_layers.get(&id).map_or(0, |it| it & !self.strangers[layer]);
        for source in members(sources) {
            if let Some(thing) = self.earlier.remove(&(source, id)) {
                let kin = self.kin[layer] | self.kin[source];
                for member in members(kin) {
                    self.kin[member] = kin;
                }
                return thing;
            }
        }
        self.things += 1;
        self.things - 1
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use glam::Vec3;

    use super::super::{Film, Scene};
    use super::*;

    /// For each of so many frames, the layer, id and thing of each mark that is drawn.
    fn drawn(frames: u64, draw: impl Fn(u64, &mut Scene)) -> Vec<Vec<(usize, u64, u32)>> {
        let mut film = Film::new();
        for frame in 0..frames {
            film.shoot(None, |scene| draw(frame, scene));
        }
        let describe = |roles: &Roles<'_>| {
            let layers = roles.iter().enumerate();
            let all = layers.flat_map(|(layer, roles)| roles.iter().map(move |role| (layer, role)));
            all.map(|(layer, role)| (layer, role.mark.id.unwrap(), role.thing)).collect()
        };
        cast(&film.shots()).iter().map(describe).collect()
    }

    fn ball(id: u64) -> Mark {
        Mark::ball(Vec3::ZERO, 1.0).id(id)
    }

    #[test]
    fn a_thing_changes_its_state_but_not_its_kind() {
        let frames = drawn(3, |frame, scene| {
            scene.add(if frame == 0 { "flying" } else { "crashing" }, ball(7));
            scene.add("tanks", ball(if frame < 2 { 7 } else { 8 }));
            if frame > 0 {
                scene.add("shells", ball(8));
            }
        });
        assert_eq!(frames[0], [(0, 7, 0), (1, 7, 1)]);
        assert_eq!(frames[1], [(1, 7, 1), (2, 7, 0), (3, 8, 2)]);
        assert_eq!(frames[2], [(1, 8, 3), (2, 7, 0), (3, 8, 2)]);
    }

    #[test]
    fn a_crowd_has_the_same_things_while_others_come_and_go_and_its_states_change() {
        let frames = drawn(12, |frame, scene| {
            for id in 0..3900 {
                scene.add(if (id + frame) % 50 == 0 { "resting" } else { "walking" }, ball(id));
            }
            for id in 0..if (2..5).contains(&frame) { 3000 } else { 0 } {
                scene.add("sparks", ball(10_000 + id));
            }
        });
        let walkers = |frame: &[(usize, u64, u32)]| -> BTreeSet<_> {
            frame.iter().filter(|(_, id, _)| *id < 10_000).map(|&(_, id, it)| (id, it)).collect()
        };
        assert!((500..3900).contains(&walkers(&frames[0]).len()));
        assert!(frames.iter().all(|frame| walkers(frame) == walkers(&frames[0])));
    }

    #[test]
    fn a_burst_does_not_thin_the_things_of_other_times() {
        let frames = drawn(40, |frame, scene| {
            for id in 0..if frame == 3 { 100_000 } else { 10 } {
                scene.add("sparks", ball(frame * 100_000 + id));
            }
        });
        assert_eq!((frames[0].len(), frames[39].len()), (10, 10));
    }
}
