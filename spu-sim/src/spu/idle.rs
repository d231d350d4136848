//! Notices that a program is in an [`IdleLoop`], as in `while (!spu_stat_signal1()) {}`.
//!
//! After many polls with no other request between them, the core is saved. If a later poll finds it
//! just the same, what ran between the two is a round that repeats until an answer differs.

use smallvec::SmallVec;
use spu_isa::channel::RD_EVENT_STAT;

use crate::core::Core;
use crate::request::{Answer, IdleLoop};
use crate::stats::Cost;

/// A round is looked for after this many polls, and again each time that their number has doubled.
/// So a loop that does work between its polls pays next to nothing.
const FIRST_TRY: u64 = 32;
/// The most polls in a round, and the most cycles.
const MOST_POLLS: u32 = 16;
const MOST_CYCLES: u32 = 1 << 24;

#[derive(Default)]
pub(super) struct IdleWatch {
    /// The polls since the last request of another kind.
    polls: u64,
    /// What has happened since the core was saved.
    round: Option<Round>,
}

#[derive(Default)]
struct Round {
    cost: Cost,
    polls: u32,
    /// The pc after each of those polls, if it was always the same.
    only_pc: Option<u32>,
    answers: SmallVec<[(u8, u32); 4]>,
    /// The channel whose count is the next answer.
    asked: Option<u8>,
}

impl IdleWatch {
    #[inline]
    pub fn see_answer(&mut self, answer: &Answer) {
        let Some(round) = &mut self.round else { return };
        let polled = round.asked.take().map(|channel| (channel, answer.value));
        // The count of events decides interrupts, so every answer holds it.
        for seen in polled.into_iter().chain([(RD_EVENT_STAT, answer.event_pending.into())]) {
            if !round.answers.contains(&seen) {
                round.answers.push(seen);
            }
        }
    }

    /// The core has made a request that an idle loop does not.
    #[inline]
    pub fn reset(&mut self, core: &mut Core) {
        self.polls = 0;
        self.give_up_round(core);
    }

    /// The core polls, and its cost has yet to be taken. Gives its loop if this closes a round.
    pub fn poll(&mut self, channel: u8, core: &mut Core) -> Option<Box<IdleLoop>> {
        self.polls += 1;
        self.add_cost(core);
        let Some(round) = &mut self.round else {
            if self.polls >= FIRST_TRY && self.polls.is_power_of_two() {
                core.save();
                self.round = Some(Round {
                    asked: Some(channel),
                    only_pc: Some(core.pc),
                    ..Round::default()
                });
            }
            return None;
        };
        round.polls += 1;
        round.asked = Some(channel);
        round.only_pc = round.only_pc.filter(|&pc| pc == core.pc);
        if !core.is_at_checkpoint() {
            if round.polls == MOST_POLLS {
                self.give_up_round(core);
            }
            return None;
        }
        let idle = Box::new(IdleLoop {
            channel,
            round: round.cost,
            poll_interval: round.only_pc.map(|_| round.cost.instructions() / round.polls),
            answers: round.answers.to_vec(),
            counts: core.close_checkpoint_with_counts(),
        });
        self.reset(core);
        Some(idle)
    }

    /// The core's cost is about to be taken, for an entry that asks nothing.
    #[inline]
    pub fn add_cost(&mut self, core: &mut Core) {
        if let Some(round) = &mut self.round {
            round.cost.add(&core.cost);
            if round.cost.cycles() > MOST_CYCLES {
                self.give_up_round(core);
            }
        }
    }

    #[inline]
    fn give_up_round(&mut self, core: &mut Core) {
        if self.round.is_some() {
            self.round = None;
            core.close_checkpoint();
        }
    }
}
