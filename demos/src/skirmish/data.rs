//! The structs that Rust and C share, and the buffers that hold them.

use glam::{Vec3A, Vec4};
use spu_data::SpuData;
use spu_jobsys::{Buffer, Grid, Worklist};

pub(super) const FULL_HEALTH: u8 = 100;
/// The frames from a shell's landing until it can be fired again.
pub(super) const RELOAD: u16 = 90;

/// The size of the field, which starts at the origin.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Field {
    /// The furthest that a unit can go. It is in the last cell, at height 0.
    pub corner: Vec3A,
    /// Of one army's cells.
    pub columns: u16,
    pub rows: u16,
    pub patch_columns: u16,
}

#[derive(SpuData, Clone, Copy)]
pub(super) struct Unit {
    pub position: Vec3A,
    pub velocity: Vec3A,
    pub facing: Vec3A,
    pub company: u32,
    /// When it last fell, and how often it has.
    pub fell_frame: u32,
    pub falls: u32,
    /// 0 or 1.
    pub army: u8,
    /// At 0 it has fallen.
    pub health: u8,
    /// Its place, in metres from its company's banner.
    pub across: i8,
    pub behind: i8,
}

/// Where the others take a unit to be for one frame.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Blip {
    pub position: Vec3A,
    pub unit: u32,
}

#[derive(SpuData, Clone, Copy, Default)]
pub(super) struct Aim {
    pub point: Vec3A,
    pub has_target: bool,
}

/// Each unit has one, which it fires again and again.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Shell {
    /// Its last step was from its tail to its position, and `query` asks what that met.
    pub tail: Vec3A,
    pub position: Vec3A,
    pub velocity: Vec3A,
    pub query: u32,
    pub dice: u32,
    /// The frames until it can be fired.
    pub reload: u16,
    pub army: u8,
    pub is_flying: bool,
}

/// The command that a burst sends for each unit that it hits.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Damage {
    pub unit: u32,
    pub amount: u32,
}

impl Damage {
    /// It misses a unit that is not there, which an edited fragment may name.
    pub fn deal(self, wounds: &mut Buffer<u32>, hits: &mut u64) {
        if (self.unit as usize) < wounds.len() {
            wounds.update(self.unit as usize, |wound| *wound = wound.saturating_add(self.amount));
            *hits += 1;
        }
    }
}

/// Units that march in ranks behind a banner.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Company {
    /// These three are at height 0.
    pub camp: Vec3A,
    pub banner: Vec3A,
    pub forward: Vec3A,
    /// Its units are consecutive.
    pub first: u32,
    pub count: u32,
    /// The companies that it faces, the one that it attacks, and the frames until it chooses again.
    pub foes: [u32; 3],
    pub foe: u32,
    pub resolve: u32,
}

/// What the census finds of a company.
#[derive(SpuData, Clone, Copy, Default)]
pub(super) struct Tally {
    pub centre: Vec3A,
    pub standing: u32,
}

/// It sees a cube around its focus. Both fields are multiples of 1/16.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Camera {
    pub focus: Vec3A,
    pub reach: f32,
}

/// A skeleton: the two feet, the hips, the head, and the two ends of the gun.
#[derive(SpuData, Clone, Copy, Default)]
pub(super) struct Figure {
    pub joints: [Vec3A; 6],
}

/// What a figure is blended from.
#[derive(SpuData)]
pub(super) struct Poses {
    pub standing: Figure,
    /// How far each joint swings from there at full speed.
    pub stride: Figure,
    pub fallen: Figure,
}

/// The game's state.
pub(super) struct World {
    /// The heights at the four corners of each square of terrain.
    pub patches: Buffer<Vec4>,
    pub grid: Grid,
    /// In the grid's order.
    pub blips: Buffer<Blip>,

    // These have an element for each unit.
    pub units: Buffer<Unit>,
    pub shells: Buffer<Shell>,
    pub aims: Buffer<Aim>,
    pub cells: Buffer<u32>,
    pub urges: Buffer<Vec3A>,
    /// The damage that it has yet to take.
    pub wounds: Buffer<u32>,

    // These have one for each company.
    pub companies: Buffer<Company>,
    pub tallies: Buffer<Tally>,

    /// The shells that have landed in this frame.
    pub landed: Worklist<u32>,
    /// The units that the camera sees, and a figure for each of them in that order.
    pub visible: Worklist<u32>,
    pub figures: Buffer<Figure>,

    /// How many `Damage` commands there have been.
    pub hits: u64,
}
