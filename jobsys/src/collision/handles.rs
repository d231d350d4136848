//! Which handles a job may give out, and how old one is.
//!
//! A handle is the talk's: three bits of stage and five of job make its *lane*, and the low 24 bits
//! number the request. Jobs that share a lane get ranges of their own. A lane's numbers go on from
//! frame to frame and wrap, never through 0, so a handle's place among them tells its age.

use std::ops::Range;

pub(super) const LANES: usize = 256;
const JOB_LANES: usize = 32;
const REQUESTS: u64 = 1 << 24;
/// The most numbers of a lane that one frame uses. The SPU compares them by their difference, so this
/// must stay below half of them even with a wrap's waste.
const FRAME_REQUESTS: u64 = REQUESTS / 4;

/// Counts of the numbers that a lane has used, which do not wrap.
#[derive(Clone, Copy, Default)]
struct Lane {
    last_frame: u64,
    this_frame: u64,
    next: u64,
}

/// The handles of one job.
#[derive(Clone, Copy)]
pub(crate) struct Quota {
    lane: usize,
    start: u64,
    pub count: u32,
}

impl Quota {
    pub fn first(self) -> u32 {
        (self.lane as u32) << 24 | (self.start % REQUESTS) as u32
    }

    /// Orders quotas by lane, and within one as they were set aside.
    pub(super) fn order(self) -> (usize, u64) {
        (self.lane, self.start)
    }
}

/// Why a handle has no answer.
pub(crate) enum Age {
    ThisFrame,
    /// It is from the last frame, in which the game left queries unanswered.
    Unanswered,
    Expired,
}

#[derive(Clone)]
pub(crate) struct Handles {
    lanes: Box<[Lane; LANES]>,
    left_unanswered: bool,
}

impl Handles {
    pub(super) fn new() -> Handles {
        Handles { lanes: Box::new([Lane::default(); LANES]), left_unanswered: false }
    }

    /// Sets handles aside for a job that `wanted` so many, of a stage that has `jobs`. Half of what a
    /// lane has left stays for the frame's later stages.
    pub fn reserve(&mut self, stage: u32, job: usize, jobs: usize, wanted: usize) -> Quota {
        let index = (stage as usize * JOB_LANES + job % JOB_LANES) % LANES;
        let lane = &mut self.lanes[index];
        let room = (lane.this_frame + FRAME_REQUESTS).saturating_sub(lane.next);
        let sharers = (jobs - job).div_ceil(JOB_LANES) + jobs.div_ceil(JOB_LANES);
        let count = (room / sharers as u64).min(wanted as u64);
        if lane.next.is_multiple_of(REQUESTS) || lane.next % REQUESTS + count >= REQUESTS {
            lane.next = lane.next.next_multiple_of(REQUESTS) + 1;
        }
        lane.next += count;
        Quota { lane: index, start: lane.next - count, count: count as u32 }
    }

    /// Notes that a job has given out `count` handles. What it left can be set aside again.
    pub(super) fn spend(&mut self, quota: Quota, count: u32) {
        let lane = &mut self.lanes[quota.lane];
        lane.next = lane.next.max(quota.start + u64::from(count));
    }

    pub(super) fn end_frame(&mut self, left_unanswered: bool) {
        self.left_unanswered = left_unanswered;
        for lane in self.lanes.iter_mut() {
            lane.last_frame = lane.this_frame;
            lane.this_frame = lane.next;
        }
    }

    pub fn age(&self, handle: u32) -> Age {
        let lane = self.lanes[handle as usize >> 24];
        let among = |numbers: Range<u64>| {
            u64::from(handle).wrapping_sub(numbers.start) % REQUESTS < numbers.end - numbers.start
        };
        if among(lane.this_frame..lane.next) {
            Age::ThisFrame
        } else if self.left_unanswered && among(lane.last_frame..lane.this_frame) {
            Age::Unanswered
        } else {
            Age::Expired
        }
    }
}
