//! The time from the opening of a grant until none is open. For a game that is mostly one stage.

use std::collections::{BTreeMap, BTreeSet};

use super::verdict::Causes;
use crate::stats::Cycles;

/// What work had to wait for before it could be prepared.
#[derive(Clone, Copy, Default)]
pub(crate) struct Readiness {
    /// Its stage's place among the profile's.
    pub(super) stage: usize,
    /// The number of the period that the rest is about.
    pub(super) period: u64,
    /// The PPU's declared cycles since the period began.
    pub(super) ppu_cycles: u64,
    /// How much of the period's work had ended. It may depend on any of that.
    pub(super) ended: usize,
}

impl Readiness {
    /// Of work of this stage that was ready when the period began.
    pub(super) fn at_start(self) -> Readiness {
        Readiness { stage: self.stage, ..Readiness::default() }
    }
}

/// One piece of a period's work.
#[derive(Clone, Default)]
pub(super) struct Piece {
    pub spu: usize,
    pub ledger: usize,
    pub readiness: Readiness,
    pub causes: Causes,
    pub instances: u64,
    /// What it has moved, and what was loaded to start it.
    pub bytes: u64,
    pub uploaded: u64,
    /// How long it had run when the period began.
    pub earlier_cycles: u64,
    /// Its cycles in the period, without DMA waits.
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
    pub has_crossed_frame: bool,
    /// All the cycles of the work that has ended in it, and those so far of the work that will end later.
    pub cycles: Cycles,
    pub later_cycles: u64,
    /// In the order of their starts.
    pub work: Vec<Piece>,
    /// Places in `work`, in the order of their ends.
    pub ended: Vec<usize>,
}

impl Piece {
    /// What it has moved since it started.
    pub fn own_bytes(&self) -> u64 {
        self.bytes.saturating_sub(self.uploaded)
    }
}

impl Period {
    /// The cycles in which SPUs had work, from its start to its end.
    pub fn busy_cycles(&self) -> u64 {
        let earlier: u64 = self.work.iter().map(|piece| piece.earlier_cycles).sum();
        (self.cycles.total() + self.later_cycles).saturating_sub(earlier)
    }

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
