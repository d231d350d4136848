//! Finds writable elements that overlap, whether or not the cut into jobs would make them race.
//!
//! One bit stands for each unit of memory, so a million instances in any order take linear time.

use std::ops::Range;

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
    words: Vec<u64>,
}

impl Bitmap {
    fn covering<'a>(streams: impl Iterator<Item = &'a BoundStream>) -> Bitmap {
        let (mut start, mut end, mut low_bits) = (u32::MAX, 0, 1 << 16);
        for stream in streams {
            for bytes in (0..stream.objects.len())
                .map(|instance| stream.element(instance))
                .filter(|bytes| !bytes.is_empty())
            {
                (start, end, low_bits) = (
                    start.min(bytes.start),
                    end.max(bytes.end),
                    low_bits | bytes.start | bytes.end,
                );
            }
        }
        let unit_bits = low_bits.trailing_zeros();
        Bitmap {
            start,
            unit_bits,
            words: vec![0; (end.saturating_sub(start) >> unit_bits) as usize / 64 + 1],
        }
    }

    /// How many of these bytes were marked. With `mark`, all are afterwards.
    #[inline]
    fn marked(&mut self, bytes: Range<u32>, mark: bool) -> u32 {
        let [mut unit, end] = [bytes.start, bytes.end]
            .map(|address| address.saturating_sub(self.start) >> self.unit_bits);
        let mut count = 0;
        while unit < end {
            let run = (end - unit).min(64 - unit % 64);
            let (word, mask) =
                (&mut self.words[unit as usize / 64], u64::MAX >> (64 - run) << (unit % 64));
            count += (*word & mask).count_ones();
            *word |= if mark { mask } else { 0 };
            unit += run;
        }
        count << self.unit_bits
    }
}

/// Whether a stream stands for its elements, and they are written through it or another view.
fn is_written(group: &BoundGroup, index: usize) -> bool {
    group.streams.iter().any(|view| view.same_as == index && view.access.writes())
}

fn shared_bytes(a: &Range<u32>, b: &Range<u32>) -> u32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

pub(super) fn check(groups: &[BoundGroup]) -> Result<()> {
    let all = groups
        .iter()
        .enumerate()
        .flat_map(|(g, group)| (0..group.streams.len()).map(move |s| (g, s)));
    let distinct =
        all.filter(|&(g, s)| groups[g].streams[s].same_as == s && groups[g].streams[s].changeable);
    let (written, read): (Vec<_>, Vec<_>) = distinct.partition(|&(g, s)| is_written(&groups[g], s));
    let mut bitmap =
        Bitmap::covering(written.iter().chain(&read).map(|&(g, s)| &groups[g].streams[s]));

    for (streams, writes) in [(&written, true), (&read, false)] {
        for &(group, stream) in streams {
            let bound = &groups[group];
            // An instance may read what it writes itself, as slide 50 does.
            let own: Vec<_> = written
                .iter()
                .filter(|own| !writes && own.0 == group)
                .map(|own| &bound.streams[own.1])
                .collect();
            for instance in 0..bound.len() {
                let bytes = bound.streams[stream].element(instance);
                let allowed: u32 =
                    own.iter().map(|own| shared_bytes(&own.element(instance), &bytes)).sum();
                if bitmap.marked(bytes, writes) > allowed {
                    return Err(explain(
                        groups,
                        &written,
                        Place { group, stream, instance },
                        writes,
                    ));
                }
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
        writer.streams[other.stream].0.name,
        if writes { "give each its own element" } else { "read from a copy, or in a later stage" },
    );
    groups[place.group].update_type.declaration().stream_error(place.stream, problem)
}
