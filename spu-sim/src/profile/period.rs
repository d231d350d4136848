//! The time from the opening of a grant until none is open. For a game that is mostly one stage.

use std::collections::{BTreeMap, BTreeSet};

use super::verdict::Causes;
use crate::stats::Cycles;

/// What work had to wait for before it could be prepared.
#[derive(Clone, Copy, Default)]
pub(crate) struct Readiness {
    /// Its stage's place among the profile's.
    pub(super) stage: usize,
    /// The PPU's declared cycles since the period began.
    pub(super) ppu_cycles: u64,
    /// How much of the period's work had ended. It may depend on any of that.
    pub(super) ended: usize,
}

/// One piece of a period's work.
#[derive(Default)]
pub(super) struct Piece {
    pub spu: usize,
    pub ledger: usize,
    pub readiness: Readiness,
    pub causes: Causes,
    /// Its cycles without DMA waits.
    pub free_length: u64,
}

/// What one ledger's work did in a period.
#[derive(Default)]
pub(super) struct Share {
    pub causes: Causes,
    pub by_spu: BTreeMap<usize, u64>,
    pub longest: u64,
}

#[derive(Default)]
pub(super) struct Period {
    pub start: u64,
    /// The PPU's declared cycles before it.
    pub ppu_cycles: u64,
    /// When the last of its work so far ended.
    pub end: u64,
    pub has_faulted: bool,
    pub cycles: Cycles,
    /// What its work has moved, and what was loaded to start that work.
    pub bytes: u64,
    pub uploaded: u64,
    /// In the order of their starts.
    pub work: Vec<Piece>,
    /// Places in `work`, in the order of their ends.
    pub ended: Vec<usize>,
}

impl Period {
    /// When its work would have ended without DMA waits, if dealt out anew to the SPUs that it used.
    pub fn free_end(&self) -> u64 {
        let used: BTreeSet<usize> = self.work.iter().map(|work| work.spu).collect();
        let mut free_at = vec![self.start; used.len()];
        let mut ends: Vec<u64> = Vec::with_capacity(self.work.len());
        // The latest end among the first n pieces that really ended.
        let mut latest = vec![self.start];
        for Piece { readiness, free_length, .. } in &self.work {
            while latest.len() <= readiness.ended {
                let last = latest.len() - 1;
                latest.push(latest[last].max(ends[self.ended[last]]));
            }
            let ready = latest[readiness.ended].max(self.start + readiness.ppu_cycles);
            let spu = free_at.iter_mut().min().expect("this work has used an SPU");
            *spu = ready.max(*spu) + free_length;
            ends.push(*spu);
        }
        free_at.into_iter().fold(self.start, u64::max)
    }

    /// Its work by ledger.
    pub fn shares(&self) -> BTreeMap<usize, Share> {
        let mut shares: BTreeMap<usize, Share> = BTreeMap::new();
        for piece in &self.work {
            let share = shares.entry(piece.ledger).or_default();
            let length = piece.causes.total();
            share.causes += piece.causes;
            *share.by_spu.entry(piece.spu).or_default() += length;
            share.longest = share.longest.max(length);
        }
        shares
    }

    /// The stage of the work that ended last.
    pub fn last_stage(&self) -> Option<usize> {
        self.ended.last().map(|&last| self.work[last].readiness.stage)
    }
}
