//! `TriangleMesh`, against geometry that is worked out here.

use spu_jobs::glam::{DVec3, Vec3A};
use spu_jobs::{Collider, Hit, MeshError, SweptSphere, Triangle, TriangleMesh};

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 0.0, 10.0]];

fn floor() -> TriangleMesh {
    TriangleMesh::new(CORNERS, [Triangle::new([0, 1, 2]).object(7)]).unwrap()
}

#[track_caller]
fn assert_hit(query: SweptSphere, fraction: f32, point: [f32; 3], normal: [f32; 3]) {
    let hit = floor().sweep(&query).expect("it hits");
    let is_right = (hit.fraction - fraction).abs() < 1e-4
        && hit.point.abs_diff_eq(point.into(), 1e-4)
        && hit.normal.abs_diff_eq(normal.into(), 1e-4);
    assert!(is_right && hit.object == 7, "{hit:?}");
}

#[test]
fn faces_edges_and_corners_are_hit() {
    let fall = |x, z, radius| SweptSphere::new([x, 10.0, z], [x, -10.0, z], radius);
    assert_hit(fall(1.0, 2.0, 5.0), 0.25, [1.0, 0.0, 2.0], [0.0, 1.0, 0.0]);
    assert_hit(fall(1.0, 2.0, 0.0), 0.5, [1.0, 0.0, 2.0], [0.0, 1.0, 0.0]);
    assert_hit(fall(-3.0, 2.0, 5.0), 0.3, [0.0, 0.0, 2.0], [-0.6, 0.8, 0.0]);
    assert_hit(fall(14.0, 0.0, 5.0), 0.35, [10.0, 0.0, 0.0], [0.8, 0.6, 0.0]);
    let rise = SweptSphere::new([1.0, -3.0, 1.0], [1.0, 1.0, 1.0], 1.0);
    assert_hit(rise, 0.5, [1.0, 0.0, 1.0], [0.0, -1.0, 0.0]);
    assert_eq!(floor().sweep(&fall(-5.1, 2.0, 5.0)), None);
}

#[test]
fn a_sphere_in_touch_may_leave_or_slide_but_not_sink() {
    let from_rest = |to: [f32; 3]| floor().sweep(&SweptSphere::new([2.0, 1.0, 2.0], to, 1.0));
    assert_eq!(from_rest([2.0, 0.5, 2.0]).map(|hit| hit.fraction), Some(0.0));
    assert_eq!([[2.0, 2.0, 2.0], [3.0, 1.0, 2.0], [2.0, 1.0, 2.0]].map(from_rest), [None; 3]);
}

#[test]
fn flags_filter_and_the_nearest_wins() {
    let vertices = [0.0, 1.0, 2.0].into_iter().flat_map(|y| CORNERS.map(|[x, _, z]| [x, y, z]));
    let layer = |n: u32| Triangle::new([3 * n, 3 * n + 1, 3 * n + 2]).object(n).flags(2 << n);
    let mesh = TriangleMesh::new(vertices, (0..3).map(layer)).unwrap();
    let fall = SweptSphere::new([1.0, 5.0, 1.0], [1.0, -5.0, 1.0], 0.5);
    let objects = [0, 8, 12, 14, 6, SweptSphere::IGNORE_TRIS]
        .map(|flags| mesh.sweep(&fall.ignoring(flags)).map(|hit| hit.object));
    assert_eq!(objects, [Some(2), Some(1), Some(0), None, Some(2), None]);

    let hero = |_: &SweptSphere| Some(Hit::new(0.3, Vec3A::ZERO, Vec3A::Y, 99));
    let both = [0, 8].map(|flags| (&mesh, &hero).sweep(&fall.ignoring(flags)).unwrap().object);
    assert_eq!(both, [2, 99]);
}

#[test]
fn bad_meshes_are_refused_and_empty_ones_miss() {
    let missing = TriangleMesh::new(CORNERS, [Triangle::new([0, 1, 3])]).unwrap_err();
    assert_eq!(missing.to_string(), "triangle 0 has vertex 3, and there are 3 vertices");
    let not_a_number = TriangleMesh::new([[0.0; 3], [f32::NAN; 3]], []).unwrap_err();
    assert_eq!(not_a_number, MeshError::BadVertex(1));
    let fall = SweptSphere::new([0.0, 5.0, 0.0], [0.0, -5.0, 0.0], 1.0);
    for triangles in [vec![], vec![Triangle::new([0, 1, 1])]] {
        assert_eq!(TriangleMesh::new(CORNERS, triangles).unwrap().sweep(&fall), None);
    }
    assert_eq!(floor().sweep(&SweptSphere::new([f32::NAN; 3], [0.0; 3], 1.0)), None);
}

pub fn distance(point: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    let (normal, edges) = ((b - a).cross(c - a).normalize(), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(p, q)| (q - p).cross(point - p).dot(normal) >= 0.0) {
        return (point - a).dot(normal).abs();
    }
    let to_edge = |(p, q): (DVec3, DVec3)| {
        point.distance(p.lerp(q, ((point - p).dot(q - p) / p.distance_squared(q)).clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f64::MAX, f64::min)
}

#[test]
fn random_sweeps_stop_at_the_first_touch() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut point = |reach: f32| Vec3A::from_array([(); 3].map(|()| (random.f32() - 0.5) * reach));
    let mut triangle = |_| [point(20.0); 3].map(|centre| centre + point(8.0));
    let faces: Vec<[Vec3A; 3]> = (0..40).map(&mut triangle).collect();
    let triangles = (0..40).map(|n| Triangle::new([3 * n, 3 * n + 1, 3 * n + 2]));
    let mesh = TriangleMesh::new(faces.concat(), triangles).unwrap();

    let mut hits = 0;
    for _ in 0..400 {
        let query = SweptSphere::new(point(24.0), point(24.0), 0.1 + point(3.0).x.abs());
        let gap = |fraction: f32| {
            let centre = query.from.lerp(query.to, fraction).as_dvec3();
            let distances = faces.iter().map(|face| distance(centre, face.map(|it| it.as_dvec3())));
            distances.fold(f64::MAX, f64::min) - f64::from(query.radius)
        };
        if gap(0.0) > 0.0 {
            let hit = mesh.sweep(&query);
            let end = hit.map_or(1.0, |hit| hit.fraction);
            assert!((0..=200).all(|step| gap(end * step as f32 / 200.0) > -1e-4), "{query:?}");
            assert!(hit.is_none() || gap(end) < 1e-4, "{query:?}");
            hits += usize::from(hit.is_some());
        }
    }
    assert!((100..350).contains(&hits), "{hits}");
}
