//! One thing in a scene.

use glam::{Quat, Vec3};

/// The page knows these by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Ball,
    Cuboid,
    Dart,
    Rod,
    Ring,
}

/// A simple shape at a place, for [`Scene::add`](crate::Scene::add). Y is up, and Z is a shape's forward.
///
/// ```
/// # use {glam::Vec3, spu_report::Mark};
/// # let (position, velocity) = (Vec3::ZERO, Vec3::X);
/// let jet = Mark::dart(position, 12.0).facing(velocity).id(7).trail();
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Mark {
    pub(super) shape: Shape,
    pub(super) position: Vec3,
    /// Its extent along its own axes.
    pub(super) size: Vec3,
    pub(super) rotation: Quat,
    pub(super) color: Option<[u8; 3]>,
    pub(super) opacity: f32,
    pub(super) id: Option<u64>,
    pub(super) trail: bool,
}

impl Mark {
    fn new(shape: Shape, position: Vec3, size: Vec3) -> Mark {
        let size = size.abs();
        let rotation = Quat::IDENTITY;
        Mark { shape, position, size, rotation, color: None, opacity: 1.0, id: None, trail: false }
    }

    /// A sphere.
    pub fn ball(centre: impl Into<Vec3>, radius: f32) -> Mark {
        Mark::new(Shape::Ball, centre.into(), Vec3::splat(2.0 * radius))
    }

    /// A box with this width, height and length.
    pub fn cuboid(centre: impl Into<Vec3>, size: impl Into<Vec3>) -> Mark {
        Mark::new(Shape::Cuboid, centre.into(), size.into())
    }

    /// A paper aeroplane, which shows heading and bank.
    pub fn dart(centre: impl Into<Vec3>, length: f32) -> Mark {
        Mark::new(Shape::Dart, centre.into(), Vec3::splat(length))
    }

    /// A capsule between two points: a limb, a ray or a stretch of a path.
    pub fn rod(from: impl Into<Vec3>, to: impl Into<Vec3>, radius: f32) -> Mark {
        let (from, to) = (from.into(), to.into());
        let size = Vec3::new(2.0 * radius, 2.0 * radius, from.distance(to));
        Mark::new(Shape::Rod, from.midpoint(to), size).facing(to - from)
    }

    /// A level circle: a range, a goal or a blast.
    pub fn ring(centre: impl Into<Vec3>, radius: f32) -> Mark {
        Mark::new(Shape::Ring, centre.into(), Vec3::splat(2.0 * radius))
    }

    /// Points it along `direction`, upright. A zero direction changes nothing.
    pub fn facing(self, direction: impl Into<Vec3>) -> Mark {
        let Some(Vec3 { x, y, z }) = direction.into().try_normalize() else { return self };
        let (yaw, pitch) = (x.atan2(z), -y.atan2(x.hypot(z)));
        Mark { rotation: Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch), ..self }
    }

    /// Turns it about its centre, in the world's axes, after any earlier turn.
    pub fn rotated(self, rotation: Quat) -> Mark {
        Mark {
            rotation: Quat::from_vec4(glam::Vec4::from(rotation).normalize_or(glam::Vec4::W))
                * self.rotation,
            ..self
        }
    }

    /// Gives it an sRGB colour in place of its layer's.
    pub fn color(self, rgb: [u8; 3]) -> Mark {
        Mark { color: Some(rgb), ..self }
    }

    /// Makes it see-through: 0 is invisible and 1 is solid.
    pub fn opacity(self, opacity: f32) -> Mark {
        Mark { opacity, ..self }
    }

    /// Says which thing it shows, from frame to frame. The default is its place in the layer. A layer's
    /// marks in a row with one id count as one thing, and stay or go together when a crowd is thinned.
    ///
    /// A thing keeps its identity when it moves to another layer, unless the two layers ever hold one
    /// id in the same frame: then they are taken for different kinds of thing, each with its own ids.
    pub fn id(self, id: u64) -> Mark {
        Mark { id: Some(id), ..self }
    }

    /// Draws the way that it came.
    pub fn trail(self) -> Mark {
        Mark { trail: true, ..self }
    }

    pub(super) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.size.is_finite() && self.rotation.is_finite()
    }
}
