//! Skips the rounds of an [`IdleLoop`], and charges just what running them would have.
//!
//! The SPU is *parked* at the poll that ends a round, and goes on from that same poll a whole number
//! of rounds later. It must be running again before anything changes for it:
//!
//! - Its own MFC, its decrementer and its deadline act at known times, and it wakes before those.
//! - Another SPU's command that could reach it wakes it when it is submitted. That leaves the
//!   command's latency in which to finish the round. An SPU whose round is longer than that, or for
//!   which such a command is already under way, is parked only up to its horizon.

use super::{NEVER, Timeline};
use crate::mfc::Command;
use crate::request::{IdleLoop, Request};

/// A time later than this, some two weeks, is as good as never. Sums of such times could overflow.
const FAR_FUTURE: u64 = 1 << 52;

impl Timeline {
    /// Tries the request of an SPU in an idle loop. It is either parked, or left with a plain poll.
    #[cold]
    pub(super) fn try_parking(&mut self, spu: usize) -> bool {
        if self.parked >> spu & 1 == 0
            && let Some(until) = self.parking_time(spu)
        {
            self.parked |= 1 << spu;
            self.requests.set(spu, until);
            if let &IdleLoop { channel, poll_interval: Some(_), .. } = self.idle_loop(spu) {
                let count = self.lanes[spu].count(channel, self.now);
                self.note_poll(spu, channel, count == 0);
            }
            return true;
        }
        self.leave_idle_loop(spu);
        false
    }

    /// Charges the rounds up to now, and turns the request into the poll that ends the last of them.
    pub(super) fn leave_idle_loop(&mut self, spu: usize) {
        let rounds = self.rounds_until_now(spu);
        self.parked &= !(1 << spu);
        let lane = &mut self.lanes[spu];
        let Some(Request::Idle(idle)) = lane.request.take() else { return };
        let IdleLoop { channel, round, poll_interval, mut counts, .. } = *idle;
        lane.request = Some(Request::Count(channel));
        lane.clock += rounds * u64::from(round.cycles());
        lane.stats.cycles += round.times(rounds);
        lane.stats.instructions += rounds * u64::from(round.instructions());
        if let Some(profile) = self.profile.as_mut().filter(|_| rounds > 0) {
            for count in counts.iter_mut().flat_map(|(_, counts)| counts) {
                count.times *= rounds;
            }
            profile.add_counts(spu, counts);
            if let Some(instructions) = poll_interval {
                profile.skipped_polls(spu, instructions, &lane.stats);
            }
        }
    }

    /// Has a parked SPU go on at the end of the round that it is in.
    pub(super) fn end_parking(&mut self, spu: usize) {
        let period = u64::from(self.idle_loop(spu).round.cycles());
        let next_poll = self.lanes[spu].clock + self.rounds_until_now(spu) * period;
        self.requests.set(spu, next_poll.min(self.requests.of(spu)));
    }

    /// The parked SPUs that `command` could reach, a bit for each.
    pub(super) fn parked_in_reach(&self, command: &Command) -> u64 {
        let stores = !command.action().is_get();
        let reservations = (0..self.lanes.len()).filter(|&spu| stores && self.has_reservation(spu));
        self.parked & reservations.fold(command.spus(), |spus, spu| spus | 1 << spu)
    }

    fn idle_loop(&self, spu: usize) -> &IdleLoop {
        match &self.lanes[spu].request {
            Some(Request::Idle(idle)) => idle,
            _ => unreachable!("only an SPU in an idle loop is parked"),
        }
    }

    fn rounds_until_now(&self, spu: usize) -> u64 {
        (self.now - self.lanes[spu].clock).div_ceil(self.idle_loop(spu).round.cycles().into())
    }

    /// The last poll before anything is known to change, unless that is this one.
    fn parking_time(&self, spu: usize) -> Option<u64> {
        let lane = &self.lanes[spu];
        let idle = self.idle_loop(spu);
        let is_as_before = |&(channel, count): &(u8, u32)| lane.count(channel, self.now) == count;
        if self.touched >> spu & 1 != 0 || !idle.answers.iter().all(is_as_before) {
            return None;
        }
        let period = u64::from(idle.round.cycles());
        let is_exposed =
            period > self.least_latency || self.is_addressed(spu) || self.may_lose_reservation(spu);
        let horizon = if is_exposed { self.horizon(spu) } else { self.own_horizon(spu) };
        let status = lane.channels.tag_status.map(|status| status.ready);
        let change = horizon.min(status.filter(|&ready| ready > self.now).unwrap_or(NEVER));
        if change > FAR_FUTURE {
            return Some(NEVER);
        }
        let rounds = change.saturating_sub(self.now) / period;
        (rounds > 0).then_some(self.now + rounds * period)
    }
}
