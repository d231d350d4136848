//! What a game shows of its world, a frame at a time.

mod cast;
mod film;
mod mark;
mod mesh;

use glam::Vec3;

pub(crate) use film::Film;
pub use mark::Mark;
use mesh::Mesh;

/// The most marks that are kept of one frame.
const MAX_MARKS: usize = 4000;
/// The most layers, meshes and counters, each.
const MAX_NAMES: usize = 32;
const MAX_TRIANGLES: usize = 12_000;
const MAX_IMAGES: usize = 4;
const MAX_IMAGE_SIDE: u32 = 256;
/// The layer of the marks whose own names found no room.
const OTHERS: &str = "others";

/// One frame's picture of a game's world, which a report plays back.
///
/// Add everything: a crowd is thinned to a few thousand marks, and the page says so. A thing is drawn
/// for all its life or not at all.
///
/// ```
/// # use {glam::Vec3, spu_report::{Mark, Scene}};
/// # struct Jet { position: Vec3, velocity: Vec3, crashing: bool }
/// fn draw(jets: &[Jet], scene: &mut Scene) {
///     for (id, jet) in (0..).zip(jets) {
///         let layer = if jet.crashing { "crashing" } else { "flying" };
///         scene.add(layer, Mark::dart(jet.position, 12.0).facing(jet.velocity).id(id).trail());
///     }
///     scene.counter("jets", jets.len() as f64);
/// }
/// ```
#[derive(Debug)]
pub struct Scene {
    layers: Vec<Layer>,
    meshes: Vec<Mesh>,
    counters: Vec<(String, Option<f64>)>,
    images: Vec<Image>,
    /// How many marks the layers hold.
    kept: usize,
    /// Marks that were dropped for a NaN or an infinity, in all frames.
    not_finite: u64,
    /// Whether a mesh, counter or image has found no room.
    overflowed: bool,
}

#[derive(Debug, Default)]
struct Layer {
    name: String,
    /// Each has its id.
    marks: Vec<Mark>,
    /// How many were added in this frame.
    added: u64,
    /// How many things those show: marks in a row that share an id are one.
    things: u64,
    last_id: Option<u64>,
    /// One id in two to the power of this is kept.
    thinning: u32,
}

/// Fibonacci hashing spreads the kept ids evenly, and each thinning keeps a part of the one before.
fn survives(mark: &Mark, thinning: u32) -> bool {
    mark.id.unwrap_or(0).wrapping_mul(0x9E37_79B9_7F4A_7C15).leading_zeros() >= thinning
}

#[derive(Debug, PartialEq, Eq)]
struct Image {
    name: String,
    /// Its width and height as it was given, and as it is kept.
    given: [u32; 2],
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Scene {
    fn new() -> Scene {
        Scene {
            layers: Vec::new(),
            meshes: Vec::new(),
            counters: Vec::new(),
            images: Vec::new(),
            kept: 0,
            not_finite: 0,
            overflowed: false,
        }
    }

    /// Adds a mark to this frame. Each `layer` has its own colour, count and switch on the page, so
    /// name it for a kind of thing or for a state.
    pub fn add(&mut self, layer: &str, mark: Mark) {
        if !mark.is_finite() {
            self.not_finite += 1;
            return;
        }
        let layer = self.layer(layer);
        let mark = mark.id(mark.id.unwrap_or(layer.added));
        layer.things += u64::from(layer.added == 0 || layer.last_id != mark.id);
        layer.added += 1;
        layer.last_id = mark.id;
        if survives(&mark, layer.thinning) {
            layer.marks.push(mark);
            self.kept += 1;
        }
        while self.kept > MAX_MARKS {
            self.thin_largest_layer();
        }
    }

    /// Sets scenery that stays for the whole run, such as terrain. Only the first call with each name
    /// reads its arguments. A large mesh is coarsened.
    pub fn mesh(
        &mut self,
        name: &str,
        vertices: impl IntoIterator<Item = impl Into<Vec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) {
        if self.meshes.iter().any(|mesh| mesh.name == name) {
            return;
        }
        if self.meshes.len() == MAX_NAMES {
            self.overflowed = true;
            return;
        }
        let used: usize = self.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
        let room = MAX_TRIANGLES.saturating_sub(used).max(MAX_TRIANGLES / MAX_NAMES);
        let vertices: Vec<Vec3> = vertices.into_iter().map(Into::into).collect();
        self.meshes.push(Mesh::new(name, &vertices, triangles.into_iter().collect(), room));
    }

    /// Sets this frame's value of a number that the page plots, such as a score.
    pub fn counter(&mut self, name: &str, value: f64) {
        if let Some((_, latest)) = self.counters.iter_mut().find(|(known, _)| known == name) {
            *latest = Some(value);
        } else if self.counters.len() < MAX_NAMES {
            self.counters.push((name.into(), Some(value)));
        } else {
            self.overflowed = true;
        }
    }

    /// Adds a picture to this frame. `pixel` gives the sRGB colour at a column and a row, from the
    /// top left. A large picture is scaled down.
    pub fn image(
        &mut self,
        name: &str,
        width: u32,
        height: u32,
        mut pixel: impl FnMut(u32, u32) -> [u8; 3],
    ) {
        if width == 0 || height == 0 {
            return;
        }
        if self.images.len() == MAX_IMAGES {
            self.overflowed = true;
            return;
        }
        let step = width.max(height).div_ceil(MAX_IMAGE_SIDE);
        let size = [width.div_ceil(step), height.div_ceil(step)];
        let places = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (x * step, y * step)));
        let pixels = places.map(|(x, y)| pixel(x, y)).collect();
        self.images.push(Image { name: name.into(), given: [width, height], size, pixels });
    }

    fn layer(&mut self, name: &str) -> &mut Layer {
        let find = |name| self.layers.iter().position(|layer| layer.name == name);
        let is_full = self.layers.len() >= MAX_NAMES;
        let known = find(name).or_else(|| find(OTHERS).filter(|_| is_full));
        let index = known.unwrap_or_else(|| {
            let name = if is_full { OTHERS } else { name }.into();
            self.layers.push(Layer { name, ..Layer::default() });
            self.layers.len() - 1
        });
        &mut self.layers[index]
    }

    fn thin_largest_layer(&mut self) {
        if let Some(layer) = self.layers.iter_mut().max_by_key(|layer| layer.marks.len()) {
            layer.thinning += 1;
            layer.marks.retain(|mark| survives(mark, layer.thinning));
        }
        self.kept = self.layers.iter().map(|layer| layer.marks.len()).sum();
    }
}
