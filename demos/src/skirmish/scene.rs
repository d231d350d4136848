//! The renderer's side of the game.

use glam::Vec3A;
use spu_report::{Mark, Scene};

use super::Skirmish;
use super::data::{Camera, Figure, Poses, RELOAD, Shell, Unit};

const ARMIES: [&str; 2] = ["red", "blue"];
const COLOURS: [[u8; 3]; 2] = [[214, 62, 48], [52, 116, 222]];

/// A shell's burst is drawn for the first frames of its reloading.
const BURST_FRAMES: u16 = 10;

pub(super) const POSES: Poses = Poses {
    standing: figure([
        [-0.25, 0.0, 0.0],
        [0.25, 0.0, 0.0],
        [0.0, 1.1, 0.0],
        [0.0, 2.2, 0.0],
        [0.3, 1.4, -0.4],
        [0.3, 2.1, 0.9],
    ]),
    stride: figure([
        [0.0, 0.0, 0.9],
        [0.0, 0.0, -0.9],
        [0.0, 0.0, 0.0],
        [0.1, 0.0, 0.0],
        [0.0, 0.0, -0.3],
        [0.0, -0.2, -0.3],
    ]),
    fallen: figure([
        [-0.4, 0.2, 0.3],
        [0.4, 0.2, 0.3],
        [0.0, 0.2, -0.7],
        [0.0, 0.2, -1.8],
        [0.7, 0.1, -1.2],
        [1.4, 0.1, 0.0],
    ]),
};

const fn figure([a, b, c, d, e, f]: [[f32; 3]; 6]) -> Figure {
    let at = Vec3A::from_array;
    Figure { joints: [at(a), at(b), at(c), at(d), at(e), at(f)] }
}

pub(super) fn draw(game: &Skirmish, scene: &mut Scene) {
    let Skirmish { system, world, map, .. } = game;
    scene.mesh("terrain", map.vertices.iter().copied(), map.triangles());

    // The list of visible units is in the order of the units.
    let mut figures = world.visible.to_vec().into_iter().zip(world.figures.iter()).peekable();
    for (id, (unit, shell)) in (0..).zip(world.units.iter().zip(world.shells.iter())) {
        let figure = figures.next_if(|&(visible, _)| visible == id).map(|(_, figure)| figure);
        draw_unit(id.into(), &unit, figure, scene);
        draw_shell(id.into(), &shell, scene);
    }
    for (id, company) in (0..).zip(world.companies.iter()).filter(|(_, it)| it.count > 0) {
        let foot = map.on_ground(company.banner.clamp(Vec3A::ZERO, map.field.corner));
        let top = foot + Vec3A::Y * 9.0;
        let flag = Mark::cuboid(top - company.forward * 2.0, [0.2, 2.4, 4.0]);
        for mark in [Mark::rod(foot, top, 0.15), flag.facing(company.forward)] {
            scene.add("banners", mark.color(COLOURS[id as usize % 2]).id(id));
        }
    }
    draw_view(map.camera(system.frame().saturating_sub(1)), scene);

    for (army, standing) in ARMIES.iter().zip(game.standing()) {
        scene.counter(&format!("{army} standing"), standing as f64);
    }
    scene.counter("animated", world.visible.len() as f64);
}

/// A unit that was not animated is a box.
fn draw_unit(id: u64, unit: &Unit, figure: Option<Figure>, scene: &mut Scene) {
    let army = usize::from(unit.army) % 2;
    let is_standing = unit.health > 0;
    let mut add = |mark: Mark| {
        let mark = mark.color(COLOURS[army]).opacity(if is_standing { 1.0 } else { 0.4 });
        scene.add("units", mark.id(id));
    };
    if let Some(Figure { joints: [left_foot, right_foot, hips, head, butt, muzzle] }) = figure {
        add(Mark::rod(left_foot, hips, 0.16));
        add(Mark::rod(right_foot, hips, 0.16));
        add(Mark::rod(hips, head, 0.3));
        add(Mark::rod(butt, muzzle, 0.1));
    } else {
        let size = if is_standing { Vec3A::new(0.9, 2.2, 0.6) } else { Vec3A::new(0.9, 0.4, 2.2) };
        add(Mark::cuboid(unit.position + Vec3A::Y * size.y / 2.0, size).facing(unit.facing));
    }
}

fn draw_shell(id: u64, shell: &Shell, scene: &mut Scene) {
    if shell.is_flying {
        let streak = Mark::rod(shell.position - shell.velocity * 0.06, shell.position, 0.15);
        scene.add("shells", streak.color([255, 214, 90]).id(id));
    } else if shell.reload >= RELOAD - BURST_FRAMES {
        let age = f32::from(RELOAD.saturating_sub(shell.reload)) / f32::from(BURST_FRAMES);
        let ball = Mark::ball(shell.position, 0.5 + 1.5 * age).opacity(0.9 - 0.7 * age);
        scene.add("shells", ball.color([255, 150, 40]).id(id));
    }
}

/// The outline of what the camera sees.
fn draw_view(Camera { focus, reach }: Camera, scene: &mut Scene) {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]];
    let corners = corners.map(|[x, z]| focus + Vec3A::new(x * reach, 10.0, z * reach));
    for &[from, to] in corners.array_windows() {
        scene.add("the camera's view", Mark::rod(from, to, 0.2).color([128; 3]).id(0));
    }
}
