//! Lets an SPU that only computes run past its horizon.
//!
//! Any SPU may write to another's local store, so each can safely run only a transfer's latency ahead
//! of the rest, and slices that short cost more than the code in them. Few programs do write there. So
//! an SPU that has computed for a while saves its core and runs on. If a command is then addressed to
//! it, it goes back and runs again up to the present. Nothing outside the core changes meanwhile: the
//! request that it ran into waits until its time has come.

use super::{LONGEST_SLICE, Run};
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

impl Run<'_> {
    /// How many cycles the SPU should run ahead, if that is worth more than going to its `horizon`.
    pub(super) fn lead(&self, index: usize, horizon: u64) -> Option<u32> {
        let (timeline, spu) = (&self.simulator.timeline, &self.spus[index]);
        let streak = self.leads[index].streak;
        if streak < LEAST_STREAK || spu.has_follow_up() {
            return None;
        }
        let clock = timeline.clock(index);
        let room = timeline.own_horizon(index).saturating_sub(clock);
        let cycles = streak.saturating_mul(LEAD).min(LONGEST_SLICE).min(room);
        let is_worth = cycles >= LEAST_STREAK && cycles / 2 > horizon.saturating_sub(clock);
        let may_be_interrupted = spu.core.interrupts_enabled && timeline.has_reservation(index);
        (is_worth && !may_be_interrupted && !timeline.is_addressed(index)).then_some(cycles as u32)
    }

    pub(super) fn run_ahead(&mut self, index: usize, cycles: u32) -> Entry {
        self.leads[index].start = Some(self.simulator.timeline.mark(index));
        self.spus[index].run_ahead(cycles)
    }

    /// The timeline has reached the SPU, so what it has run stands.
    pub(super) fn confirm(&mut self, index: usize) {
        if self.leads[index].start.take().is_some() {
            self.spus[index].core.close_checkpoint();
        }
    }

    /// Notes the SPU's next entry, and calls back the SPUs that it is addressed to.
    pub(super) fn announce(&mut self, index: usize, entry: &Entry) {
        let streak = &mut self.leads[index].streak;
        let computes = matches!(entry.request, Request::Nothing);
        *streak = if computes { *streak + u64::from(entry.cost.cycles()) } else { 0 };
        let addressed = entry.request.command().map_or(0, |command| command.spus());
        if addressed != 0 {
            for spu in (0..self.spus.len()).filter(|spu| addressed >> spu & 1 != 0) {
                self.call_back(spu);
            }
        }
    }

    /// Brings the SPU back to the present, if it is ahead.
    pub(super) fn call_back(&mut self, index: usize) {
        let timeline = &mut self.simulator.timeline;
        if let Some(start) = self.leads[index].start
            && timeline.clock(index) > timeline.now()
        {
            timeline.retract(index, start);
            let cycles = timeline.now().saturating_sub(timeline.clock(index));
            timeline.submit(index, self.spus[index].run_again(cycles as u32));
        }
        self.confirm(index);
        self.leads[index].streak = 0;
    }
}
