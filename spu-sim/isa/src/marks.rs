//! The zones and counters that a program marks for the profile and the trace.
//!
//! They are part of the [side table](crate::checks::SideTable), so they are no code. A zone is a set
//! of addresses, as a source line is. A counter is a note that reads a register.

use serde::{Deserialize, Serialize};

use crate::Quad;
use crate::semantics::single_value;

/// The marks of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    /// Every mark. A zone that was inlined has one for each copy.
    pub list: Vec<Mark>,
    /// In address order: from here on, the instructions lie in this zone of `list`, or in none.
    pub zones: Vec<(u32, Option<u32>)>,
}

/// One `SPU_ZONE`, `SPU_COUNT` or `SPU_PLOT`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark {
    /// What the source calls it.
    pub name: String,
    /// Its file, named as it was to the build.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Which of the three it is.
    pub kind: MarkKind,
}

impl Mark {
    /// The longest name, in bytes.
    pub const LONGEST_NAME: usize = 200;
}

/// What a [`Mark`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MarkKind {
    /// It names a stretch of code, which may lie within an earlier zone of the list.
    Zone(Option<u32>),
    /// It adds a number to a sum.
    Count(Number),
    /// It records a number.
    Plot(Number),
}

/// The type of a number in a register's preferred slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs)]
pub enum Number {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Number {
    /// The number that `register` holds.
    pub fn read(self, register: Quad) -> f64 {
        let word = register.preferred();
        let doubleword = (register.to_u128() >> 64) as u64;
        match self {
            Number::I32 => (word as i32).into(),
            Number::U32 => word.into(),
            Number::I64 => doubleword as i64 as f64,
            Number::U64 => doubleword as f64,
            Number::F32 => single_value(word),
            Number::F64 => f64::from_bits(doubleword),
        }
    }
}

impl Marks {
    /// The innermost zone of the instruction at `address`.
    pub fn zone_at(&self, address: u32) -> Option<u32> {
        let next = self.zones.partition_point(|&(start, _)| start <= address);
        self.zones[..next].last()?.1
    }

    /// The zone that lies around `zone`.
    pub fn around(&self, zone: u32) -> Option<u32> {
        match self.list.get(zone as usize)?.kind {
            // A damaged file must not make a ring.
            MarkKind::Zone(outer) => outer.filter(|&outer| outer < zone),
            _ => None,
        }
    }

    /// Adds the marks of other code, after its own.
    pub(crate) fn merge(&mut self, other: Marks) {
        let first = self.list.len() as u32;
        let moved = |zone: Option<u32>| zone.map(|zone| zone.wrapping_add(first));
        for mut mark in other.list {
            if let MarkKind::Zone(outer) = &mut mark.kind {
                *outer = moved(*outer);
            }
            self.list.push(mark);
        }
        self.zones.extend(other.zones.into_iter().map(|(start, zone)| (start, moved(zone))));
        // One function's end may be the next one's start.
        self.zones.sort_by_key(|&(start, zone)| (start, zone.is_some()));
    }
}
