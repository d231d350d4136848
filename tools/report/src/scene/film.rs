//! The scenes of a run, as `page/film.js` reads them.

use std::mem;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::cast::{Role, Roles, cast};
use super::mesh::Mesh;
use super::{Image, MAX_MARKS, MAX_NAMES, Mark, Scene};
use crate::frames::Frame;
use crate::packed::{Packed, clip, ordinal};
use crate::sampler::Sampler;

/// What the shots may take in memory, and on the page before base64.
const MEMORY: usize = 48 << 20;
const PAGE_BYTES: usize = 3_000_000;
const MAX_SHOTS: usize = 1500;
/// A quaternion's components are kept as whole multiples of one over this.
const TURN: f32 = 250.0;

/// One frame's scene.
#[derive(Debug)]
pub(super) struct Shot {
    frame: Option<Frame>,
    pub layers: Vec<Crowd>,
    counters: Vec<Option<f64>>,
    images: Vec<Image>,
}

/// One layer of a shot.
#[derive(Debug)]
pub(super) struct Crowd {
    /// How many marks it was given, and how many things those show.
    added: u64,
    things: u64,
    /// Those that have survived its thinning.
    pub marks: Vec<Mark>,
    pub thinning: u32,
}

/// A shot with the marks of it that are drawn.
type Take<'a> = (&'a Shot, Roles<'a>);

#[derive(Debug)]
pub(crate) struct Film {
    scene: Scene,
    shots: Sampler<Shot>,
}

impl Film {
    pub fn new() -> Film {
        Film { scene: Scene::new(), shots: Sampler::new(MEMORY) }
    }

    pub fn shoot(&mut self, frame: Option<Frame>, draw: impl FnOnce(&mut Scene)) {
        let scene = &mut self.scene;
        draw(scene);
        let kept = mem::take(&mut scene.kept);
        let layers = scene.layers.iter_mut().map(|layer| {
            let thinning = layer.thinning;
            // Only well below the limit, so that the sample does not flicker.
            layer.thinning = thinning.saturating_sub(u32::from(kept < MAX_MARKS / 3));
            let [added, things] = [&mut layer.added, &mut layer.things].map(mem::take);
            Crowd { added, things, marks: mem::take(&mut layer.marks), thinning }
        });
        let mut shot = Shot {
            frame,
            layers: layers.collect(),
            counters: scene.counters.iter_mut().map(|(_, value)| value.take()).collect(),
            images: mem::take(&mut scene.images),
        };
        for layer in shot.layers.iter_mut() {
            layer.marks.shrink_to_fit();
        }
        let pixels: usize = shot.images.iter().map(|image| size_of_val(&*image.pixels)).sum();
        self.shots.offer(shot, (kept * size_of::<Mark>() + pixels).max(MEMORY / MAX_SHOTS));
    }

    pub(super) fn shots(&self) -> Vec<&Shot> {
        self.shots.iter().collect()
    }

    /// `null` if nothing was drawn.
    pub fn to_json(&self, left_out: &mut Vec<String>) -> Value {
        let Scene { layers, meshes, counters, .. } = &self.scene;
        let has_images = self.shots.iter().any(|shot| !shot.images.is_empty());
        let (takes, packed) = self.edit();
        self.explain(&takes, left_out);
        let shots: Vec<&Shot> = takes.iter().map(|&(shot, _)| shot).collect();
        if layers.is_empty() && meshes.is_empty() && counters.is_empty() && !has_images {
            return Value::Null;
        }
        let counters = counters.iter().enumerate().map(|(index, (name, _))| {
            let values = shots.iter().map(|shot| shot.counters.get(index).copied().flatten());
            json!({ "name": clip(name), "values": values.collect::<Value>() })
        });
        json!({
            "layers": layers.iter().map(|layer| clip(&layer.name)).collect::<Value>(),
            "meshes": meshes.iter().map(mesh_json).collect::<Value>(),
            "counters": counters.collect::<Value>(),
            "frames": shots.iter().map(|shot| shot.frame.as_ref().map(Frame::to_json)).collect::<Value>(),
            "shots": packed.to_base64(),
        })
    }

    /// As many of the shots as fit the page, evenly chosen and with the last.
    fn edit(&self) -> (Vec<Take<'_>>, Packed) {
        let shots = self.shots();
        let all: Vec<Take<'_>> = shots.iter().copied().zip(cast(&shots)).collect();
        let mut step = 1;
        loop {
            let is_chosen = |index: usize| index.is_multiple_of(step) || index + 1 == shots.len();
            let chosen = all.iter().enumerate().filter(|&(index, _)| is_chosen(index));
            let mut writer = Writer::default();
            for (_, (shot, roles)) in chosen.clone() {
                writer.shot(shot, roles);
            }
            if writer.packed.len() <= PAGE_BYTES || chosen.count() <= 2 {
                let takes = all.into_iter().enumerate().filter(|&(index, _)| is_chosen(index));
                return (takes.map(|(_, take)| take).collect(), writer.packed);
            }
            step = (step + 1).max(step * writer.packed.len() / PAGE_BYTES);
        }
    }

    fn explain(&self, takes: &[Take<'_>], left_out: &mut Vec<String>) {
        let mut say = |text: String| left_out.push(text + ".");
        let kept = takes.len() as u64;
        let drawn = self.shots.offered();
        if kept < drawn {
            say(format!("{kept} of {drawn} frames are kept, evenly spaced"));
        }
        for (index, layer) in self.scene.layers.iter().enumerate() {
            let thinned = takes.iter().filter_map(|(shot, roles)| {
                Some((shot.layers.get(index)?.added, roles[index].len() as u64))
            });
            if let Some((added, kept)) = thinned.filter(|(added, kept)| kept < added).max() {
                say(format!("“{}” is thinned, from {added} marks to {kept}", clip(&layer.name)));
            }
        }
        for Mesh { name, triangles, given, .. } in &self.scene.meshes {
            if triangles.len() < *given {
                say(format!("“{}” has {} of {given} triangles", clip(name), triangles.len()));
            }
        }
        let images = takes.iter().map(|&(shot, _)| shot).rfind(|shot| !shot.images.is_empty());
        for Image { name, given, size, .. } in images.iter().flat_map(|shot| &shot.images) {
            if let ([w, h], [width, height], true) = (given, size, given != size) {
                say(format!("“{}” is scaled from {w}×{h} to {width}×{height}", clip(name)));
            }
        }
        if self.scene.not_finite > 0 {
            say(format!("{} marks had a NaN or an infinity", self.scene.not_finite));
        }
        if self.scene.overflowed {
            say(format!(
                "Only {MAX_NAMES} meshes, {MAX_NAMES} counters and a frame's first images are kept"
            ));
        }
    }
}

fn mesh_json(mesh: &Mesh) -> Value {
    let mut packed = Packed::default();
    packed.number(mesh.vertices.len() as u64);
    for it in mesh.vertices.iter().flat_map(|it| it.to_array()) {
        packed.signed(ordinal(it).into());
    }
    for &corner in mesh.triangles.iter().flatten() {
        packed.number(corner.into());
    }
    json!({ "name": clip(&mesh.name), "data": packed.to_base64() })
}

/// Position, rotation, size, colour, opacity, style and thing: those that change most come first.
type Fields = [i32; 14];

fn fields(&Role { mark, thing }: &Role<'_>) -> Fields {
    let [x, y, z] = mark.position.to_array().map(ordinal);
    let [i, j, k, w] = mark.rotation.to_array().map(|it| (it * TURN).round() as i32);
    let [width, height, length] = mark.size.to_array().map(ordinal);
    let color = mark.color.map_or(-1, |[r, g, b]| i32::from_be_bytes([0, r, g, b]));
    let opacity = (mark.opacity.clamp(0.0, 1.0) * 100.0).round() as i32;
    let style = mark.shape as i32 * 2 + i32::from(mark.trail);
    [x, y, z, i, j, k, w, width, height, length, color, opacity, style, thing as i32]
}

/// A thing, and how many of its marks came before in the shot.
type Key = (u32, u32);

/// Writes each mark as its difference from the same thing in the shot before, or else from the mark
/// before it.
#[derive(Default)]
struct Writer<'a> {
    packed: Packed,
    /// The shot before: each mark's place in it, and its fields.
    earlier: FxHashMap<Key, (i64, Fields)>,
    last: Fields,
    images: &'a [Image],
}

impl<'a> Writer<'a> {
    fn shot(&mut self, shot: &'a Shot, roles: &Roles<'_>) {
        let mut written = FxHashMap::default();
        let mut parts = FxHashMap::default();
        let mut expected = 0;
        self.packed.number(shot.layers.len() as u64);
        for (crowd, roles) in shot.layers.iter().zip(roles) {
            self.packed.number(crowd.things);
            self.packed.number(roles.len() as u64);
            for role in roles {
                let part = *parts.entry(role.thing).and_modify(|part| *part += 1).or_insert(0);
                self.mark(fields(role), (role.thing, part), &mut expected);
                written.insert((role.thing, part), (written.len() as i64, self.last));
            }
        }
        self.earlier = written;
        self.packed.number(shot.images.len() as u64);
        for (index, image) in shot.images.iter().enumerate() {
            self.image(index, image);
        }
        self.images = &shot.images;
    }

    /// `expected` is the place in the shot before that follows the last one used.
    fn mark(&mut self, fields: Fields, key: Key, expected: &mut i64) {
        let earlier = self.earlier.get(&key);
        let base = earlier.map_or(self.last, |&(_, fields)| fields);
        let changed = || (0..fields.len()).filter(|&field| fields[field] != base[field]);
        let mask: u64 = changed().map(|field| 1 << field).sum();
        self.packed.number(mask * 2 + u64::from(earlier.is_some()));
        if let Some(&(place, _)) = earlier {
            self.packed.signed(place - mem::replace(expected, place + 1));
        }
        for field in changed() {
            self.packed.signed((fields[field] - base[field]).into());
        }
        self.last = fields;
    }

    /// It starts with its channels: 1 for grey, 3, or 0 for the same as in the shot before.
    fn image(&mut self, index: usize, image: &Image) {
        if self.images.get(index) == Some(image) {
            return self.packed.number(0);
        }
        let channels = if image.pixels.iter().all(|[r, g, b]| r == g && g == b) { 1 } else { 3 };
        self.packed.number(channels as u64);
        self.packed.text(&clip(&image.name));
        for &side in image.size.iter() {
            self.packed.number(side.into());
        }
        self.packed.bytes(image.pixels.iter().flat_map(|&rgb| rgb.into_iter().take(channels)));
    }
}
