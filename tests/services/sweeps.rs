//! Swept spheres at every size, asked from Rust and from a fragment.
//!
//! The reference knows only the distance from a point to a triangle, and searches along the way.

use fastrand::Rng;
use spu_jobs::glam::{DQuat, DVec3, Vec3A};
use spu_jobs::{Collider, FragmentTest, Hit, Result, SpuData, SweptSphere, Triangle, TriangleMesh};

use crate::mesh::distance;
use crate::{assert_fault, each, over};

/// In metres.
const SIZES: [f64; 5] = [0.001, 0.1, 1.0, 100.0, 10_000.0];

type Corners = [DVec3; 3];

/// No two of its triangles share a vertex, and each is its own object.
fn mesh_of(faces: &[Corners]) -> TriangleMesh {
    let triangle = |n| Triangle::new([3 * n, 3 * n + 1, 3 * n + 2]).object(n);
    let vertices = faces.concat().into_iter().map(DVec3::as_vec3a);
    TriangleMesh::new(vertices, (0..faces.len() as u32).map(triangle)).unwrap()
}

fn query(from: DVec3, to: DVec3, radius: f64) -> SweptSphere {
    SweptSphere::new(from.as_vec3a(), to.as_vec3a(), radius as f32)
}

fn in_cube(random: &mut Rng, side: f64) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| (random.f64() - 0.5) * side))
}

#[derive(SpuData, Clone, Copy, Default)]
struct Question {
    #[spu(any_bits)]
    from: Vec3A,
    #[spu(any_bits)]
    to: Vec3A,
    point: Vec3A,
    normal: Vec3A,
    #[spu(any_bits)]
    radius: f32,
    handle: u32,
    hit: u32,
    fraction: f32,
    object: u32,
}

fn ask_on_spus(mesh: &TriangleMesh, queries: &[SweptSphere]) -> Result<Vec<Option<Hit>>> {
    let body =
        "coll_result_t r; gt->coll_get_result(&r, it->handle, self->tag); gt->dma_wait(self->tag);
        it->handle = sweep_sphere(gt, it->from, it->to, it->radius, 0);
        it->hit = r.m_hit, it->fraction = r.m_fraction, it->object = r.m_object;
        it->point = r.m_point, it->normal = r.m_normal;";
    let question = |&SweptSphere { from, to, radius, .. }| Question {
        from,
        to,
        radius,
        ..Question::default()
    };
    let mut questions: Vec<Question> = queries.iter().map(question).collect();
    let test = FragmentTest::new(each(over::<Question>(), "Question *it", body));
    test.collider(mesh.clone()).frames(2).stream("it", &mut questions).run()?;
    let hit = |it: &Question| Hit::new(it.fraction, it.point, it.normal, it.object);
    Ok(questions.iter().map(|it| (it.hit != 0).then(|| hit(it))).collect())
}

/// The answers, which are the same in Rust and on the SPUs.
fn answers(faces: &[Corners], queries: &[SweptSphere]) -> Vec<Option<Hit>> {
    let mesh = mesh_of(faces);
    let hits: Vec<_> = queries.iter().map(|query| mesh.sweep(query)).collect();
    assert_eq!(ask_on_spus(&mesh, queries).unwrap(), hits);
    hits
}

/// The first fraction at which the centre is within `reach` of a triangle. The distance is convex.
fn first_within(reach: f64, query: &SweptSphere, face: Corners) -> Option<f64> {
    let at = |fraction| distance(query.from.as_dvec3().lerp(query.to.as_dvec3(), fraction), face);
    let (mut low, mut nearest) = (0.0, 1.0);
    for _ in 0..100 {
        let third = (nearest - low) / 3.0;
        if at(low + third) < at(nearest - third) { nearest -= third } else { low += third }
    }
    let (mut outside, mut inside) = (0.0, Some(nearest).filter(|&it| at(it) <= reach)?);
    for _ in 0..60 {
        let middle = f64::midpoint(outside, inside);
        if at(middle) <= reach { inside = middle } else { outside = middle }
    }
    Some(inside)
}

#[test]
fn random_sweeps_agree_with_the_reference_to_a_floats_precision() {
    let mut random = Rng::with_seed(1);
    let far_out = SIZES[1..4].iter().map(|&size| (size, 10_000.0));
    for (size, offset) in SIZES.map(|size| (size, 0.0)).into_iter().chain(far_out) {
        let centre = DVec3::new(offset, offset / 8.0, -offset);
        let triangle = |n: usize| {
            let [a, b, c] = [(); 3].map(|()| centre + in_cube(&mut random, size));
            let thinness = [1.0, 0.03, 0.001][n % 3];
            [a, b, a.midpoint(b).lerp(c, thinness)].map(|corner| corner.as_vec3().as_dvec3())
        };
        let mut faces: Vec<Corners> = (0..9).map(triangle).collect();
        faces.retain(|&[a, b, c]| (b - a).cross(c - a) != DVec3::ZERO);
        let sweep = |n: usize| {
            let [a, b, c] = faces[n % faces.len()];
            let radius = size * [0.0, 1e-5, 0.01, 0.2][n % 4];
            let aim =
                a.lerp(b, random.f64()).lerp(c, random.f64()) + in_cube(&mut random, 4.0 * radius);
            let from = centre + in_cube(&mut random, 1.0).normalize() * 2.0 * size;
            query(from, from.lerp(aim, [0.9, 1.5, 30.0, 1000.0, 2.0][n % 5]), radius)
        };
        let queries: Vec<SweptSphere> = (0..300).map(sweep).collect();

        let hits = answers(&faces, &queries);
        for (query, hit) in queries.iter().zip(&hits) {
            let radius = f64::from(query.radius);
            let first = |&face| first_within(radius + 1e-13 * offset + 1e-11 * size, query, face);
            let expected = faces.iter().filter_map(first).min_by(f64::total_cmp);
            assert_eq!(hit.is_some(), expected.is_some(), "{query:?}");
            let (Some(hit), Some(fraction)) = (hit, expected) else { continue };
            assert!((f64::from(hit.fraction) / fraction - 1.0).abs() < 1e-6, "{query:?}: {hit:?}");
            let sphere = query.from.as_dvec3().lerp(query.to.as_dvec3(), fraction);
            let (point, tolerance) = (hit.point.as_dvec3(), 2e-7 * (offset + size));
            assert!(distance(point, faces[hit.object as usize]) < tolerance, "{query:?}: {hit:?}");
            let from_hit = point + hit.normal.as_dvec3() * radius;
            assert!(from_hit.distance(sphere) < tolerance, "{query:?}: {hit:?}");
            assert!(hit.normal.is_normalized() && hit.normal.dot(query.to - query.from) < 0.0);
        }
        assert!((100..290).contains(&hits.iter().flatten().count()));
    }
}

/// Where a scene is put.
#[derive(Clone, Copy, Debug)]
struct Placing {
    size: f64,
    turn: DQuat,
    origin: DVec3,
}

impl Placing {
    /// Level, sloping and turned on its side at each size, and level far from the origin.
    fn all() -> impl Iterator<Item = Placing> {
        let slope = DQuat::from_scaled_axis(DVec3::new(0.3, 0.9, -0.2));
        let turns = [DQuat::IDENTITY, slope, DQuat::from_rotation_z(90_f64.to_radians())];
        let at_origin = move |size| turns.map(|turn| Placing { size, turn, origin: DVec3::ZERO });
        let far = Placing { size: 1.0, turn: turns[0], origin: DVec3::new(1e4, 0.0, -1e4) };
        SIZES.into_iter().flat_map(at_origin).chain([far])
    }

    fn at(self, x: f64, y: f64, z: f64) -> DVec3 {
        self.origin + self.turn * DVec3::new(x, y, z) * self.size
    }

    fn quad(self, corners: [[f64; 3]; 4]) -> [Corners; 2] {
        let [a, b, c, d] = corners.map(|[x, y, z]| self.at(x, y, z));
        [[a, b, c], [a, c, d]]
    }

    /// Eight by eight, of tiles whose corners meet the middles of their neighbours' edges.
    fn floor(self) -> Vec<Corners> {
        let tile = |n: u32| {
            let (x, z) =
                (f64::from(n / 8) - 4.0, f64::from(n % 8) - 4.0 + f64::from(n / 8 % 2) / 2.0);
            self.quad([[x, 0.0, z], [x + 1.0, 0.0, z], [x + 1.0, 0.0, z + 1.0], [x, 0.0, z + 1.0]])
        };
        (0..64).flat_map(tile).collect()
    }
}

#[test]
fn a_resting_sphere_slides_over_seams_and_sinks_no_further() {
    let mut random = Rng::with_seed(2);
    for place in Placing::all() {
        // Every other one is pressed down as it goes.
        let slide = |n: usize| {
            let (from, to) = (in_cube(&mut random, 6.0), in_cube(&mut random, 6.0));
            let height = [0.5, 0.499_999, 0.499, 0.45, 0.1][n % 5];
            let end = place.at(to.x, height - [0.0, 0.01][n % 2], to.z);
            query(place.at(from.x, height, from.z), end, 0.5 * place.size)
        };
        let queries: Vec<SweptSphere> = (0..400).map(slide).collect();
        let up = (place.turn * DVec3::Y).as_vec3a();
        for (n, hit) in answers(&place.floor(), &queries).into_iter().enumerate() {
            let stops = hit.is_some_and(|it| it.fraction < 0.001 && it.normal.dot(up) > 0.9999);
            assert!(if n % 2 == 0 { hit.is_none() } else { stops }, "{place:?}, {n}: {hit:?}");
        }
    }
}

#[test]
fn a_sliding_sphere_still_meets_walls_and_kerbs() {
    for place in Placing::all() {
        let upright =
            |x, top| place.quad([[x, -1.0, -4.0], [x, -1.0, 4.0], [x, top, 4.0], [x, top, -4.0]]);
        // The one under the floor is the side of a solid tile.
        let faces =
            [&place.floor()[..], &upright(3.0, 2.0), &upright(-3.0, 0.1), &upright(1.0, 0.0)]
                .concat();
        let slide = |x| query(place.at(0.0, 0.4, 0.25), place.at(x, 0.4, 0.25), 0.5 * place.size);
        let hits = answers(&faces, &[slide(4.0), slide(-4.0)]);
        for (hit, way) in hits.into_iter().zip([2.5, 2.6]) {
            assert!((hit.unwrap().fraction * 4.0 - way).abs() < 1e-4, "{place:?}: {hit:?}");
        }
    }
}

#[test]
fn small_steps_do_not_sink_a_sphere_through_a_slope() {
    // Here floats are a millimetre apart, and each step presses down by half of that.
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 0.9, -0.2));
    let place = Placing { size: 1.0, turn, origin: DVec3::splat(10_000.0) };
    let slope =
        place.quad([[-9.0, 0.0, -9.0], [9.0, 0.0, -9.0], [9.0, 0.0, 9.0], [-9.0, 0.0, 9.0]]);
    let mesh = mesh_of(&slope);
    let mut centre = place.at(0.0, 0.05, 0.0);
    for step in 0..1000 {
        let height = (centre - place.origin).dot(turn * DVec3::Y);
        assert!(height > 0.005, "{height} after {step} steps");
        let to = place.at([2.0, -2.0][step % 2], height - 0.0005, 0.001 * step as f64);
        if mesh.sweep(&query(centre, to, 0.05)).is_none() {
            centre = to.as_vec3().as_dvec3();
        }
    }
}

#[test]
fn no_ray_slips_through_the_edges_or_corners_of_a_closed_shape() {
    let mut random = Rng::with_seed(3);
    for place in Placing::all() {
        // A spindle, whose triangles are a thousand times as long as they are wide.
        let rim = |n: u32| {
            let (sine, cosine) = (f64::from(n % 60) * 6.0).to_radians().sin_cos();
            place.at(0.0, 0.1 * sine, 0.1 * cosine).as_vec3().as_dvec3()
        };
        let tips = [-10.0, 10.0].map(|x| place.at(x, 0.0, 0.0).as_vec3().as_dvec3());
        let faces: Vec<Corners> =
            (0..60).flat_map(|n| tips.map(|tip| [tip, rim(n), rim(n + 1)])).collect();
        let ray = |n: usize| {
            let [tip, corner, _] = faces[n % faces.len()];
            let aim = corner.lerp(tip, [0.0, 1.0, random.f64()][n % 3]);
            query(place.origin, place.origin.lerp(aim, [2.0, 1024.0][n % 2]), 0.0)
        };
        let queries: Vec<SweptSphere> = (0..700).map(ray).collect();
        assert!(answers(&faces, &queries).iter().all(Option::is_some), "{place:?}");
    }
}

#[test]
fn a_way_of_any_length_finds_the_nearer_of_two_floors() {
    for size in SIZES {
        let floor = |y| Placing { size, turn: DQuat::IDENTITY, origin: DVec3::Y * y }.floor();
        let (lower, upper) = (floor(-0.001 * size), floor(0.0));
        let mut queries = Vec::new();
        for far in [1e5, 1e7, 1e20, f32::MAX.into(), f64::INFINITY] {
            let at = |y| DVec3::new(0.3 * size, y, size);
            for radius in [0.0, 0.25 * size] {
                queries.extend([2.0 * size, far].map(|top| query(at(top), at(-far), radius)));
            }
        }
        for (query, hit) in queries.iter().zip(answers(&[lower, upper].concat(), &queries)) {
            let found = hit.map(|hit| (hit.point, hit.normal));
            assert_eq!(found, Some((query.from.with_y(0.0), Vec3A::Y)), "{query:?}");
        }
    }
}

#[test]
fn a_ray_from_a_hit_does_not_hit_that_surface_again() {
    let mut random = Rng::with_seed(4);
    for place in Placing::all() {
        let mesh = mesh_of(&place.floor());
        for _ in 0..200 {
            let aim = in_cube(&mut random, 6.0);
            let down = query(place.at(0.0, 2.0, 0.0), place.at(aim.x, -1.0, aim.z), 0.0);
            let point = mesh.sweep(&down).unwrap().point;
            assert_eq!(mesh.sweep(&SweptSphere::new(point, down.from, 0.0)), None, "{place:?}");
        }
    }
}

#[test]
fn a_nan_in_a_fragments_query_is_a_fault_at_its_line() {
    let (mesh, nan) = (mesh_of(&[]), Vec3A::new(0.0, 0.0, f32::NAN));
    let zero = Vec3A::ZERO;
    for (from, to, radius) in [(nan, zero, 1.0), (zero, -nan, 1.0), (zero, zero, f32::NAN)] {
        let result = ask_on_spus(&mesh, &[SweptSphere::new(from, to, radius)]);
        assert_fault(result, "bad-call", Some(2), "NaN");
    }
}
