//! Who has last written each stretch of main memory, and who has read it since.

use std::collections::BTreeMap;
use std::ops::Range;

use spu_sim::graph::Reason;

use super::net::{FEW, Net};
use crate::stage::Use;

/// A read of more stretches than this makes them one, so that the next costs less. A later reader of a
/// part then waits for all their writers.
const MOST_STRETCHES: usize = 64;

/// Both are points of the net.
#[derive(Clone, Default)]
struct Stretch {
    end: u32,
    writer: Option<usize>,
    readers: Vec<usize>,
}

/// By their first address.
#[derive(Default)]
pub(super) struct Conflicts(BTreeMap<u32, Stretch>);

impl Conflicts {
    /// Has `point` wait for all that a use conflicts with.
    pub fn wait(&mut self, net: &mut Net, point: usize, used: &Use, reason: &Reason) {
        let addresses = &used.addresses;
        self.cover(net, addresses, reason);
        if !used.writes() && self.0.range(addresses.clone()).nth(MOST_STRETCHES).is_some() {
            self.merge(net, addresses, reason);
        }
        let mut sources = Vec::new();
        for (_, stretch) in self.0.range(addresses.clone()) {
            sources.extend(stretch.writer);
            if used.writes() {
                sources.extend(&stretch.readers);
            }
        }
        net.link_all(&mut sources, point, reason);
    }

    /// Notes a use, which is over at `point`.
    pub fn add(&mut self, net: &mut Net, point: usize, used: &Use, reason: &Reason) {
        let addresses = &used.addresses;
        self.cover(net, addresses, reason);
        if used.writes() {
            self.0.extract_if(addresses.clone(), |_, _| true).for_each(drop);
            let stretch = Stretch { end: addresses.end, writer: Some(point), readers: Vec::new() };
            self.0.insert(addresses.start, stretch);
        } else {
            for (_, stretch) in self.0.range_mut(addresses.clone()) {
                stretch.readers.push(point);
            }
        }
    }

    /// Has these addresses be whole stretches, with no gap.
    fn cover(&mut self, net: &mut Net, addresses: &Range<u32>, reason: &Reason) {
        for address in [addresses.start, addresses.end] {
            if let Some((_, stretch)) = self.0.range_mut(..address).next_back()
                && stretch.end > address
            {
                net.join(&mut stretch.readers, FEW, reason);
                let upper = stretch.clone();
                stretch.end = address;
                self.0.insert(address, upper);
            }
        }
        let mut next = addresses.start;
        let mut gaps = Vec::new();
        let stretches = self.0.range(addresses.clone()).map(|(&start, it)| start..it.end);
        for stretch in stretches.chain(std::iter::once(addresses.end..addresses.end)) {
            if next < stretch.start {
                gaps.push((next, Stretch { end: stretch.start, ..Stretch::default() }));
            }
            next = stretch.end;
        }
        self.0.extend(gaps);
    }

    fn merge(&mut self, net: &mut Net, addresses: &Range<u32>, reason: &Reason) {
        let mut writers = Vec::new();
        let mut readers = Vec::new();
        for (_, stretch) in self.0.extract_if(addresses.clone(), |_, _| true) {
            writers.extend(stretch.writer);
            readers.extend(stretch.readers);
        }
        net.join(&mut writers, 1, reason);
        net.join(&mut readers, FEW, reason);
        self.0.insert(
            addresses.start,
            Stretch { end: addresses.end, writer: writers.pop(), readers },
        );
    }
}
