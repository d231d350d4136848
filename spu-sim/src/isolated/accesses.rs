//! What a job's transfers have done to the memory that jobs may change.

use std::fmt;
use std::ops::Range;

use crate::fault::Site;
use crate::mfc::{Command, Elements, Kind};

/// Most jobs have no more.
const USUAL_TRANSFERS: usize = 32;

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

/// One transfer, with those of its elements that lie where jobs may write.
pub(crate) struct Logged {
    pub origin: Origin,
    pub elements: Elements,
    /// A later put of the job has the same bytes. What meets it meets that too.
    pub is_covered: bool,
}

impl Logged {
    pub fn accesses(&self) -> impl Iterator<Item = Access> {
        self.elements.iter().map(|it| Access { origin: self.origin, bytes: it.addresses() })
    }
}

/// Accesses, by their transfers.
#[derive(Default)]
pub(crate) struct Accesses {
    transfers: Vec<Logged>,
    elements: usize,
}

impl Accesses {
    pub fn with_usual_room() -> Accesses {
        Accesses { transfers: Vec::with_capacity(USUAL_TRANSFERS), elements: 0 }
    }

    pub fn len(&self) -> usize {
        self.elements
    }

    #[inline(always)]
    pub fn push(&mut self, origin: Origin, elements: Elements) {
        /// A stream's put comes within so many transfers of its get.
        const SEARCHED: usize = 16;
        if elements.is_empty() {
            return;
        }
        if origin.writes && !origin.is_atomic() {
            let mut recent = self.transfers.iter_mut().rev().take(SEARCHED);
            if let Some(earlier) = recent.find(|it| it.elements.is(&elements)) {
                earlier.is_covered = !earlier.origin.is_atomic();
            }
        }
        self.elements += elements.len();
        self.transfers.push(Logged { origin, elements, is_covered: false });
    }

    pub fn append(&mut self, other: Accesses) {
        if self.transfers.is_empty() {
            *self = other;
        } else {
            self.transfers.extend(other.transfers);
            self.elements += other.elements;
        }
    }

    pub fn transfers(&self) -> &[Logged] {
        &self.transfers
    }

    pub fn into_transfers(self) -> Vec<Logged> {
        self.transfers
    }
}
