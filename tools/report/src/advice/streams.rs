//! Advice on an update type's streams.

use spu_sim::profile::{Bound, StreamLayout, StreamShape};

use super::Draft;
use super::subject::{Subject, relief};
use crate::figures::count;

/// The bytes that main memory moves at a time.
const LINE: u32 = 128;
/// An element of fewer bytes has hardly any fields to leave out.
const NARROW: u32 = 32;

/// How much of main memory's time one element takes, in bytes.
fn traffic(stream: &StreamShape) -> u64 {
    let bytes = match stream.layout {
        StreamLayout::Packed => stream.size,
        _ => stream.size.next_multiple_of(LINE),
    };
    u64::from(bytes) * (u64::from(stream.is_read) + u64::from(stream.is_written))
}

fn names<'a>(streams: impl IntoIterator<Item = &'a StreamShape>) -> Vec<String> {
    streams.into_iter().map(|stream| stream.name.clone()).collect()
}

/// "stream `a`", "streams `a` and `b`".
fn phrase(names: &[String]) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => {
            format!("streams `{}` and `{last}`", most.join("`, `"))
        }
        _ => format!("stream `{}`", names.concat()),
    }
}

/// The cycles that go to moving streams.
fn streaming(subject: &Subject<'_>) -> u64 {
    subject.causes[Bound::Streaming] + subject.stream_waits
}

/// The causes of those cycles, the largest first.
fn causes(subject: &Subject<'_>) -> Vec<Bound> {
    if subject.stream_waits < subject.own_dma_waits() {
        return vec![Bound::Streaming];
    }
    subject.ranked(&[Bound::Streaming, Bound::DmaBandwidth, Bound::DmaLatency])
}

/// Elements that lie apart each need a place in a DMA list.
pub fn unpacked(subject: &Subject<'_>) -> Option<Draft> {
    let is_ragged = |stream: &StreamShape| stream.layout == StreamLayout::Ragged;
    // A list of long elements is as quick as one range.
    let is_dear = |stream: &&StreamShape| {
        is_ragged(stream) || stream.layout == StreamLayout::Scattered && stream.size <= 2 * LINE
    };
    let streams: Vec<&StreamShape> = subject.streams().iter().filter(is_dear).collect();
    let cycles = streaming(subject);
    if streams.is_empty() || subject.causes[Bound::Streaming] == 0 {
        return None;
    }
    let names = names(streams.iter().copied());
    let mut finding = format!(
        "{} spends {} on streaming and waiting for it. The elements of {} lie apart, so each moves by itself",
        subject.name(),
        subject.cost(cycles),
        phrase(&names),
    );
    if streams.iter().copied().any(is_ragged) {
        finding += ", and some are null or move in several pieces";
    }
    let part = streams.iter().copied().map(traffic).sum();
    let whole = subject.streams().iter().map(traffic).sum();
    Some(Draft {
        causes: causes(subject),
        finding: finding + ".",
        change: "Keep them side by side in a buffer of their own, in the group's order.".into(),
        most_saved: subject.most_saved(relief(
            cycles + subject.causes[Bound::Uploads],
            part,
            whole,
        )),
        streams: names,
        ..Draft::default()
    })
}

/// An update that does less with an instance than it takes to hand it one.
pub fn light(subject: &Subject<'_>) -> Option<Draft> {
    let own = subject.causes.sum(&[Bound::Compute, Bound::Branches]);
    let streams = subject.streams();
    let is_packed = streams.iter().all(|stream| stream.layout == StreamLayout::Packed);
    let bytes: u32 = streams.iter().map(|stream| stream.size).sum();
    let waits = if bytes < NARROW { subject.stream_waits } else { 0 };
    let cost = subject.causes[Bound::Streaming] + waits;
    // To change part of a quadword takes several instructions, and waits for the neighbour's store.
    let is_tiny = streams.iter().any(|stream| stream.is_written && stream.size < 16);
    let is_light = cost > own / if is_tiny { 4 } else { 2 } && subject.is_much(cost);
    if !is_packed || !is_light || !(1..=LINE).contains(&bytes) || subject.has_small_jobs() {
        return None;
    }
    let names = names(streams);
    let finding = format!(
        "{} spends {} on streaming the {} of {}, and {} on its own code.",
        subject.name(),
        subject.cost(cost),
        count(bytes.into(), "byte"),
        phrase(&names),
        subject.cost(own),
    );
    // Longer elements make fewer instances, so fewer addresses, and the loop over an element's parts is
    // simpler than one that follows a pointer to each. But they are as many bytes to move.
    let cycles = subject.causes.total() - subject.own_dma_waits();
    let by_merging = subject.most_saved(cycles);
    let by_arrays = subject.most_saved_with_same_traffic(cycles);
    let several = (4 * LINE / bytes).next_power_of_two().min(32);
    let arrays_per_spu = subject.instances / (subject.runs * subject.spus * u64::from(several));
    let can_be_arrays = arrays_per_spu >= 32 && streams.iter().all(|stream| !stream.has_lists);
    let (change, most_saved) = if 5 * by_arrays > 2 * by_merging && can_be_arrays {
        (
            format!("Stream {several} as one element, an array that the update loops over."),
            by_arrays,
        )
    } else {
        (
            "Do this work in another update of the same instances, or only every few frames."
                .into(),
            by_merging,
        )
    };
    let mut causes = vec![Bound::Streaming];
    causes.extend(is_tiny.then_some(Bound::Compute));
    causes.extend((waits > 0).then_some(Bound::DmaBandwidth));
    Some(Draft { causes, finding, change, most_saved, streams: names, ..Draft::default() })
}

/// Streams that main memory cannot deliver as fast as they are updated.
pub fn wide(subject: &Subject<'_>) -> Option<Draft> {
    let widest = subject.streams().iter().max_by_key(|stream| traffic(stream))?;
    let is_short = widest.layout != StreamLayout::Packed && widest.size <= 2 * LINE;
    // Nothing hides a job's first get and last put, however narrow its streams are.
    let is_held_up = subject.stream_waits > subject.causes[Bound::DmaLatency]
        && subject.stream_waits > subject.causes[Bound::Dispatch]
        && subject.is_much(subject.stream_waits);
    if is_short || widest.size < NARROW || !is_held_up {
        return None;
    }
    let finding = format!(
        "{} waits {} for its streams, most for the {} of `{}`.",
        subject.name(),
        subject.cost(subject.stream_waits),
        count(widest.size.into(), "byte"),
        widest.name,
    );
    let mut change = String::from(
        "Move the fields that the update uses to a buffer of their own, and stream only that",
    );
    if widest.is_read && widest.is_written {
        change += "; what it only reads can be `Access::Read`";
    }
    let whole = subject.streams().iter().map(traffic).sum();
    let cycles = streaming(subject) + subject.causes[Bound::Uploads];
    Some(Draft {
        causes: vec![Bound::DmaBandwidth],
        finding,
        change: change + ".",
        most_saved: subject.most_saved(relief(cycles, traffic(widest), whole)),
        streams: names([widest]),
        ..Draft::default()
    })
}
