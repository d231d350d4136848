//! What a job's transfers have done to the memory that jobs may change.

use std::fmt;
use std::ops::Range;

use super::spares::Reusable;
use crate::fault::Site;
use crate::mfc::{Command, Kind};

/// What the elements of one transfer have in common.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub kind: &'static Kind,
    pub site: Site,
    pub id: u32,
    /// The job's commands from this id on were issued after it had completed.
    pub settled: u32,
    pub writes: bool,
}

impl Origin {
    #[inline]
    pub fn new(command: &Command, writes: bool, next_id: u64) -> Origin {
        let Command { kind, site, .. } = *command;
        let id = command.id as u32;
        // An atomic store publishes its own line too.
        let settled = if writes && kind.action.is_atomic() { id } else { next_id as u32 };
        Origin { kind, site, id, settled, writes }
    }

    pub fn is_atomic(&self) -> bool {
        self.kind.action.is_atomic()
    }

    pub fn verb(&self) -> &'static str {
        if self.writes { "writes" } else { "reads" }
    }
}

/// One element of a transfer.
#[derive(Clone)]
pub(crate) struct Access {
    pub origin: Origin,
    pub bytes: Range<u32>,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} bytes", self.origin.kind.name, self.bytes.len())
    }
}

/// Accesses, by their transfers.
#[derive(Default)]
pub(crate) struct Accesses {
    /// Each with how many of `bytes` are its own.
    transfers: Vec<(Origin, u32)>,
    bytes: Vec<Range<u32>>,
}

impl Accesses {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn push(&mut self, origin: Origin, bytes: impl IntoIterator<Item = Range<u32>>) {
        let earlier = self.bytes.len();
        self.bytes.extend(bytes);
        if self.bytes.len() > earlier {
            self.transfers.push((origin, (self.bytes.len() - earlier) as u32));
        }
    }

    pub fn append(&mut self, other: Accesses) {
        if self.bytes.capacity() == 0 {
            *self = other;
        } else {
            self.transfers.extend(other.transfers);
            self.bytes.extend(other.bytes);
        }
    }

    pub fn transfers(&self) -> impl Iterator<Item = (&Origin, &[Range<u32>])> + Clone {
        self.transfers.iter().scan(&self.bytes[..], |rest, (origin, count)| {
            Some((origin, rest.split_off(..*count as usize)?))
        })
    }
}

impl Reusable for Accesses {
    fn empty(&mut self) -> usize {
        self.transfers.empty() + self.bytes.empty()
    }
}

/// The elements of some transfers.
pub(super) fn elements<'a>(
    transfers: impl Iterator<Item = (&'a Origin, &'a [Range<u32>])>,
) -> impl Iterator<Item = Access> {
    transfers.flat_map(|(&origin, bytes)| {
        bytes.iter().map(move |bytes| Access { origin, bytes: bytes.clone() })
    })
}
