//! The starting state: a battle that is under way, so that the first frames have every event.

use glam::Vec3A;

use super::data::{Company, FULL_HEALTH, Shell, Unit};
use super::map::Map;
use crate::random::Random;

/// The most units in a company, and in one of its ranks.
const COMPANY: usize = 128;
const RANK: usize = 16;

/// The number of plots that so many units need.
pub(super) fn plots(units: usize) -> usize {
    units.div_ceil(2 * COMPANY).max(1)
}

/// The units are shared out evenly. Company `n` is in plot `n / 2`, and of army `n % 2`.
pub(super) fn companies(units: usize, map: &Map, random: &mut Random) -> Vec<Company> {
    let count = 2 * map.plots;
    let first_unit = |company: usize| (company as u64 * units as u64 / count as u64) as u32;
    let company = |n: usize| {
        let plot = n / 2;
        let (middle, forward) = map.plot(plot);
        let forward = if n.is_multiple_of(2) { forward } else { -forward };
        // It faces the other army in its own plot, and in the two beside it on its front.
        let front = plot - plot % map.plots_per_front;
        let last = (front + map.plots_per_front).min(map.plots) - 1;
        let faced = [plot, plot.saturating_sub(1).max(front), (plot + 1).min(last)];
        let foes = faced.map(|plot| (2 * plot + 1 - n % 2) as u32);
        Company {
            camp: middle - forward * 40.0,
            banner: middle - forward * random.between(5.0, 12.0),
            forward,
            first: first_unit(n),
            count: first_unit(n + 1) - first_unit(n),
            foes,
            foe: foes[0],
            resolve: 1 + random.below(256) as u32,
        }
    };
    (0..count).map(company).collect()
}

/// Ranks fill from the middle outwards, with two metres between units.
pub(super) fn units(companies: &[Company], map: &Map, random: &mut Random) -> Vec<Unit> {
    let mut units = Vec::new();
    for (number, company) in (0..).zip(companies) {
        for place in 0..company.count as usize {
            let file = (place % RANK) as i8;
            let across = if file % 2 == 0 { file + 1 } else { -file };
            let behind = 2 * (place / RANK) as i8;
            let position = company.banner + Vec3A::Y.cross(company.forward) * f32::from(across)
                - company.forward * f32::from(behind)
                + random.point([-1.0, 0.0, -1.0], [1.0, 0.0, 1.0]);
            units.push(Unit {
                position: map.on_ground(position),
                velocity: Vec3A::ZERO,
                facing: company.forward,
                company: number,
                fell_frame: 0,
                falls: 0,
                army: (number % 2) as u8,
                health: 1 + random.below(FULL_HEALTH.into()) as u8,
                across,
                behind,
            });
        }
    }
    units
}

/// Some of the front ranks' shells are coming down already.
pub(super) fn shell(unit: &Unit, map: &Map, random: &mut Random) -> Shell {
    let is_flying = unit.behind < 8 && random.below(3) == 0;
    let height = random.between(0.1, 6.0);
    let below = map.on_ground(unit.position + unit.facing * (22.0 - 2.0 * height));
    let position = below + Vec3A::Y * height;
    Shell {
        tail: position,
        position,
        velocity: unit.facing * 20.0 + Vec3A::Y * (2.0 * height - 12.0),
        query: 0,
        dice: random.word(),
        reload: if is_flying { 0 } else { random.below(70) as u16 },
        army: unit.army,
        is_flying,
    }
}
