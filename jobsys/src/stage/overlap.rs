//! Finds writable elements that overlap, whether or not the cut into jobs would make them race.
//!
//! One bit stands for each unit of memory, so a million instances in any order take linear time.

use std::ops::Range;

use fixedbitset::{Block, FixedBitSet};

use super::{BoundGroup, BoundStream};
use crate::error::{Error, Result};

/// One element of the stage.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    group: usize,
    stream: usize,
    instance: usize,
}

/// The written units of memory, from `start` on.
struct Bitmap {
    start: u32,
    /// The unit is the largest power of two that divides every address and size.
    unit_bits: u32,
    units: FixedBitSet,
}

impl Bitmap {
    fn covering<'a>(streams: impl Iterator<Item = &'a BoundStream>) -> Bitmap {
        let mut start = u32::MAX;
        let mut end = 0;
        let mut low_bits = 1 << 16;
        for stream in streams {
            start = start.min(span(stream).start);
            end = end.max(span(stream).end);
            low_bits |= stream.extent.bits | stream.offset | stream.size;
        }
        let unit_bits = low_bits.trailing_zeros();
        let units = FixedBitSet::with_capacity((end.saturating_sub(start) >> unit_bits) as usize);
        Bitmap { start, unit_bits, units }
    }

    /// The bits that stand for these bytes. A null element has none.
    #[inline]
    fn units_of(&self, bytes: Range<u32>) -> Range<usize> {
        let unit = |address: u32| (address.saturating_sub(self.start) >> self.unit_bits) as usize;
        unit(bytes.start)..unit(bytes.end)
    }

    /// How many of these bytes are marked.
    #[inline]
    fn marked(&self, bytes: Range<u32>) -> u32 {
        (self.units.count_ones(self.units_of(bytes)) as u32) << self.unit_bits
    }

    /// Marks these units unless one is marked, and says whether it has.
    #[inline]
    fn mark_if_clear(&mut self, units: Range<usize>) -> bool {
        const BITS: usize = Block::BITS as usize;
        // Most elements lie within one block, and a range's methods take far longer over those.
        if !units.is_empty() && units.start % BITS + units.len() < BITS {
            let bits = ((1 << units.len()) - 1) << (units.start % BITS);
            let block = &mut self.units.as_mut_slice()[units.start / BITS];
            let is_clear = *block & bits == 0;
            *block |= if is_clear { bits } else { 0 };
            return is_clear;
        }
        let is_clear = !self.units.contains_any_in_range(units.clone());
        if is_clear {
            self.units.insert_range(units);
        }
        is_clear
    }

    /// Marks a stream's elements, up to the first that has a marked byte, which it gives.
    fn claim(&mut self, stream: &BoundStream) -> Option<usize> {
        let mut first = 0;
        for run in stream.objects.chunk_by(|&a, &b| a != 0 && a + stream.size == b) {
            let instances = first..first + run.len();
            let bytes = stream.element(first).start..stream.element(instances.end - 1).end;
            if !self.mark_if_clear(self.units_of(bytes)) {
                return instances.into_iter().find(|&it| self.marked(stream.element(it)) > 0);
            }
            first = instances.end;
        }
        None
    }
}

/// Whether a stream stands for its elements, and they are written through it or another view.
fn is_written(group: &BoundGroup, index: usize) -> bool {
    group.streams.iter().any(|view| view.same_as == index && view.access.writes())
}

fn shared_bytes(a: &Range<u32>, b: &Range<u32>) -> u32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

/// The bytes from a stream's lowest element to its highest.
fn span(BoundStream { extent, offset, size, .. }: &BoundStream) -> Range<u32> {
    extent.lowest + offset..extent.highest + offset + size
}

/// Refuses elements that two instances of one node share, if one of them may write.
pub(crate) fn check(groups: &[BoundGroup]) -> Result<()> {
    let stream = |&(g, s): &(usize, usize)| &groups[g].streams[s];
    let all = groups
        .iter()
        .enumerate()
        .flat_map(|(g, group)| (0..group.streams.len()).map(move |s| (g, s)));
    let mut distinct: Vec<_> =
        all.filter(|it| stream(it).same_as == it.1 && stream(it).changeable).collect();

    // Streams that lie apart get bitmaps of their own, which then need not cover what is between.
    distinct.sort_by_key(|it| span(stream(it)).start);
    let mut rest = &mut distinct[..];
    while let Some(first) = rest.first() {
        let mut end = span(stream(first)).end;
        let is_near = |it: &&(usize, usize)| {
            let span = span(stream(it));
            let is_near = span.start < end;
            end = end.max(span.end);
            is_near
        };
        let (near, others) = rest.split_at_mut(rest.iter().take_while(is_near).count());
        near.sort_unstable();
        check_streams(groups, near)?;
        rest = others;
    }
    Ok(())
}

/// Each stream is given by its group's place and its own.
fn check_streams(groups: &[BoundGroup], streams: &[(usize, usize)]) -> Result<()> {
    let (written, read): (Vec<_>, Vec<_>) =
        streams.iter().partition(|&&(g, s)| is_written(&groups[g], s));
    if written.is_empty() {
        return Ok(());
    }
    let mut bitmap =
        Bitmap::covering(written.iter().chain(&read).map(|&(g, s)| &groups[g].streams[s]));

    for &(group, stream) in &written {
        if let Some(instance) = bitmap.claim(&groups[group].streams[stream]) {
            return Err(explain(groups, &written, Place { group, stream, instance }, true));
        }
    }
    for &(group, stream) in &read {
        let bound = &groups[group];
        // An instance may read what it writes itself, as slide 50 does.
        let is_own = |&s: &usize| bound.streams[s].same_as == s && is_written(bound, s);
        let own: Vec<_> =
            (0..bound.streams.len()).filter(is_own).map(|s| &bound.streams[s]).collect();
        for instance in 0..bound.len() {
            let bytes = bound.streams[stream].element(instance);
            let allowed: u32 =
                own.iter().map(|it| shared_bytes(&it.element(instance), &bytes)).sum();
            if bitmap.marked(bytes) > allowed {
                return Err(explain(groups, &written, Place { group, stream, instance }, false));
            }
        }
    }
    Ok(())
}

fn explain(groups: &[BoundGroup], written: &[(usize, usize)], place: Place, writes: bool) -> Error {
    let element = |place: Place| groups[place.group].streams[place.stream].element(place.instance);
    let places = written.iter().flat_map(|&(group, stream)| {
        (0..groups[group].len()).map(move |instance| Place { group, stream, instance })
    });
    let is_own = |other: &Place| {
        if writes {
            *other == place
        } else {
            (other.group, other.instance) == (place.group, place.instance)
        }
    };
    let other = places
        .filter(|other| !is_own(other))
        .find(|&other| shared_bytes(&element(other), &element(place)) > 0);
    let other = other.expect("a marked byte belongs to a written element");

    let writer = groups[other.group].update_type.declaration();
    let elsewhere = if other.group == place.group {
        String::new()
    } else {
        format!(" in group {} (`{}`)", other.group, writer.name)
    };
    let problem = format!(
        "instance {} {} {:#x}, which instance {} of stream `{}`{elsewhere} writes; {}",
        place.instance,
        if writes { "writes" } else { "reads" },
        element(place).start.max(element(other).start),
        other.instance,
        writer.stream_name(other.stream),
        if writes { "give each its own element" } else { "read from a copy, or in a later stage" },
    );
    groups[place.group].update_type.declaration().stream_error(place.stream, problem)
}
