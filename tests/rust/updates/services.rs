//! Updates that reach beyond their instances.

use spu_jobs::glam::{Vec2, Vec3, Vec3A};
use spu_jobs::update::{Atomics, Context, LargeTable, List, Query};
use spu_jobs::{Ea, SpuData, SweptSphere};

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
pub struct Probe {
    pub position: Vec3A,
    pub query: Query,
    pub landings: u32,
}

#[derive(SpuData, Debug, PartialEq)]
pub struct Landed {
    pub point: Vec3A,
    pub object: u32,
    pub frame: u32,
}

pub fn falls(cx: &Context, probe: &mut Probe) {
    if !cx.has_expired(probe.query)
        && let Some(hit) = cx.answer(probe.query)
    {
        probe.landings += 1;
        cx.send(Landed { point: hit.point, object: hit.object, frame: cx.frame() });
    }
    let next = probe.position - Vec3A::Y;
    probe.query =
        cx.sweep(SweptSphere::new(probe.position, next, 0.25).ignoring(cx.index() as u32));
    probe.position = next;
}

#[derive(SpuData, Debug, PartialEq)]
pub struct Total {
    pub sum: u32,
}

pub fn shares(
    _: &Context,
    total: &mut Total,
    small: &[u16],
    large: &LargeTable<[u8; 3]>,
    counts: &Atomics<u64>,
    path: &List<u32>,
    trail: &mut List<u16>,
) {
    for &step in path.iter() {
        let value = small[step as usize % small.len()]
            + u16::from(large.at(step as usize % large.count())[2]);
        total.sum += u32::from(value);
        counts.update(usize::from(value) % counts.count(), |it| it + u64::from(step));
        if let Err(value) = trail.push(value) {
            let oldest = trail.remove(0);
            trail[0] = value ^ oldest;
        }
    }
    trail.truncate(2 + path.len() % 2);
}

#[derive(SpuData)]
pub struct Scale {
    pub by: u8,
    pub small: Vec3,
    pub weights: Vec2,
}

#[derive(SpuData, Debug, PartialEq)]
pub struct Note {
    pub number: u32,
}

pub fn calls(cx: &Context, vector: &mut Vec3A) {
    *vector = cx.call(Scale { by: 3, small: (*vector).into(), weights: Vec2::new(0.5, 8.0) });
    cx.send(Note { number: cx.index() as u32 });
}

/// Some rows in main memory, and a total that lies apart from them.
#[derive(SpuData, Clone, Copy)]
pub struct Rows {
    pub first: Ea<[u32; 8]>,
    pub count: u32,
    pub total: Ea<u16>,
    pub corner: Ea<Vec3A>,
}

/// Doubles each row while the next is on its way.
#[expect(clippy::forget_non_drop, reason = "it shows that this does no harm")]
pub fn moves(cx: &Context, rows: &Rows) {
    let (mut one, mut other, mut corner) = ([0; 8], [0; 8], Vec3A::ZERO);
    let mut total = cx.read(rows.total);
    cx.dma(|dma| {
        std::mem::forget(dma.get(&mut corner, rows.corner));
        let (mut coming, mut spare) = (dma.get(&mut one, rows.first), &mut other);
        for index in 0..rows.count as usize {
            let row = coming.wait();
            coming = dma.get(spare, rows.first.at((index + 1) % rows.count as usize));
            total += row.iter().sum::<u32>() as u16;
            *row = row.map(|it| it * 2);
            spare = dma.put(rows.first.at(index), row).wait();
        }
    });
    cx.write(rows.total, total);
    cx.write(rows.corner, corner + Vec3A::ONE);
}

/// Uses the neighbours of buffers that start and end inside quadwords.
pub fn splits(cx: &Context, first: &Ea<u8>, bytes: &mut [u8; 48]) {
    cx.dma(|dma| {
        let (head, rest) = bytes.split_at_mut(7);
        let (middle, tail) = rest.split_at_mut(14);
        let (get, put) = (dma.get_slice(head, *first), dma.put_slice(first.at(21), tail));
        middle.reverse();
        get.wait()[6] += put.wait()[0];
    });
}
