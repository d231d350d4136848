//! What the edges of one compiled graph cost on one SPU.
//!
//! A node's cost depends on the state of the pipeline in which it is entered. A node in one such state is a
//! *visit*, and has a row of a table with a [`Way`] for each of its edges. Generated code goes from row to
//! row as it goes from node to node. So one piece of code serves all states, and a new state needs only a
//! new row.

use std::sync::Arc;

use crate::code::Code;
use crate::graph::Charge;

/// One edge, as it is taken from one visit.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Way {
    /// The two words of its [`Charge`].
    pub high_charge: i64,
    pub low_charge: i64,
    /// How often it was taken, for [`Options::counts_edges`](crate::Options::counts_edges).
    pub times: u64,
    /// How many bytes the next visit's row lies above this one's.
    pub step: i32,
    /// The visit whose row this is.
    visit: u32,
}

/// No budget covers this, so generated code stops at a way that has not been linked.
const UNLINKED: i64 = (Charge::MOST_CYCLES as i64) << 48;

/// Compiled code, and the visits that one SPU has made to its nodes. They are numbered from 0.
pub struct Visits {
    pub(crate) code: Arc<Code>,
    pub(crate) ways: Vec<Way>,
    /// For each visit, its node and the place of its first way.
    rows: Vec<(u32, u32)>,
}

impl Visits {
    /// With no visit yet.
    pub fn new(code: Arc<Code>) -> Visits {
        Visits { code, ways: Vec::new(), rows: Vec::new() }
    }

    /// Adds a visit to a node, and gives its number.
    pub fn add(&mut self, node: usize) -> usize {
        let visit = self.rows.len() as u32;
        let way = Way { high_charge: UNLINKED, low_charge: 0, times: 0, step: 0, visit };
        self.rows.push((node as u32, self.ways.len() as u32));
        self.ways.resize(self.ways.len() + self.code.targets[node].len().max(1), way);
        assert!(i32::try_from(size_of_val(&self.ways[..])).is_ok(), "a step spans the table");
        visit as usize
    }

    /// The node of a visit.
    #[inline]
    pub fn node(&self, visit: usize) -> usize {
        self.rows[visit].0 as usize
    }

    /// Whether generated code can take this edge of the visit's node.
    #[inline]
    pub fn is_linked(&self, visit: usize, edge: usize) -> bool {
        self.ways[self.row(visit) + edge].high_charge != UNLINKED
    }

    /// Has an edge lead from one visit to another, and gives the number of that way.
    ///
    /// # Panics
    /// If the edge does not join their nodes, or costs [`Charge::MOST_CYCLES`].
    pub fn link(&mut self, from: usize, edge: usize, to: usize, charge: Charge) -> usize {
        assert_eq!(self.code.targets[self.node(from)][edge], self.node(to));
        assert!(charge.cycles() < Charge::MOST_CYCLES);
        let number = self.row(from) + edge;
        let step = (self.row(to) as i32 - self.row(from) as i32) * size_of::<Way>() as i32;
        let way = &mut self.ways[number];
        [way.low_charge, way.high_charge] = charge.to_words();
        way.step = step;
        number
    }

    /// How often a way has been taken since the last call.
    #[inline]
    pub fn take_times(&mut self, way: usize) -> u64 {
        std::mem::take(&mut self.ways[way].times)
    }

    /// The place of a visit's first way.
    #[inline]
    pub(crate) fn row(&self, visit: usize) -> usize {
        self.rows[visit].1 as usize
    }

    /// The visit whose row is at this address.
    #[inline]
    pub(crate) fn at(&self, row: usize) -> usize {
        self.ways[(row - self.ways.as_ptr().addr()) / size_of::<Way>()].visit as usize
    }
}
