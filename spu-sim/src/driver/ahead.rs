//! Lets shared work that only computes run past its horizon.
//!
//! Any SPU may write to another's local store, so each can safely run only a transfer's latency ahead
//! of the rest, and slices that short cost more than the code in them. Few programs do write there. So
//! an SPU that has computed for a while saves its core and runs on. If a command is then addressed to
//! it, it goes back and runs again up to the present. Nothing outside the core changes meanwhile: the
//! request that it ran into waits until its time has come.

use super::Driver;
use super::shared::LONGEST_SLICE;
use crate::request::{Entry, Request};
use crate::timeline::Mark;

/// An SPU runs ahead once it has computed for this many cycles. Sooner, saving costs more than it gains.
const LEAST_STREAK: u64 = 4096;
/// It goes this many times as far as it has come, which bounds the work that is done in vain.
const LEAD: u64 = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Lead {
    /// The cycles since it last made a request, or was addressed by another's.
    streak: u64,
    /// While it is ahead, where it set out.
    start: Option<Mark>,
}

impl Driver {
    /// How many cycles the SPU should run ahead, if that is worth more than going to its `horizon`.
    pub(super) fn lead(&mut self, spu: usize, horizon: u64) -> Option<u32> {
        let core = self.slots[spu].shared()?;
        let streak = core.lead.streak;
        if streak < LEAST_STREAK || core.spu.has_follow_up() || core.spu.is_in_doubt() {
            return None;
        }
        let timeline = &self.timeline;
        let clock = timeline.clock(spu);
        let room = timeline.own_horizon(spu).saturating_sub(clock);
        let cycles = streak.saturating_mul(LEAD).min(LONGEST_SLICE).min(room);
        let is_worth = cycles >= LEAST_STREAK && cycles / 2 > horizon.saturating_sub(clock);
        let may_be_interrupted = core.spu.core.interrupts_enabled && timeline.has_reservation(spu);
        (is_worth && !may_be_interrupted && !timeline.is_addressed(spu)).then_some(cycles as u32)
    }

    pub(super) fn run_ahead(&mut self, spu: usize, cycles: u32) -> Entry {
        let start = self.timeline.mark(spu);
        let core = self.shared(spu);
        core.lead.start = Some(start);
        core.spu.run_ahead(cycles)
    }

    /// The timeline has reached the SPU, so what it has run stands.
    pub(super) fn confirm(&mut self, spu: usize) {
        let core = self.shared(spu);
        if core.lead.start.take().is_some() {
            core.spu.core.close_checkpoint();
        }
    }

    /// Notes the SPU's next entry, and calls back the SPUs that it is addressed to.
    pub(super) fn announce(&mut self, spu: usize, entry: &Entry) {
        let streak = &mut self.shared(spu).lead.streak;
        let computes = matches!(entry.request, Request::Nothing);
        *streak = if computes { *streak + u64::from(entry.cost.cycles()) } else { 0 };
        let addressed = entry.request.command().map_or(0, |command| command.spus());
        if addressed != 0 {
            for other in (0..self.slots.len()).filter(|other| addressed >> other & 1 != 0) {
                self.call_back(other);
            }
        }
    }

    /// Brings the SPU back to the present, if it has shared work that is ahead.
    pub(super) fn call_back(&mut self, spu: usize) {
        let Some(core) = self.slots[spu].shared() else { return };
        let timeline = &mut self.timeline;
        if let Some(start) = core.lead.start
            && timeline.clock(spu) > timeline.now()
        {
            timeline.retract(spu, start);
            let cycles = timeline.now().saturating_sub(timeline.clock(spu));
            timeline.submit(spu, &mut core.spu.run_again(cycles as u32));
        }
        core.lead.streak = 0;
        self.confirm(spu);
    }
}
