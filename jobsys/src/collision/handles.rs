//! Which handles a job may give out, and how old one is.
//!
//! A handle is the talk's: three bits of stage and five of job make its *lane*, and the low 24 bits
//! number the request. Jobs that share a lane get ranges of their own. A lane's numbers go on from
//! frame to frame and wrap, never through 0.
//!
//! Jobs that share a lane use only the start of each range, so its numbers can go round in a few frames.
//! Each lap therefore starts a little further on, where a game that repeats itself has used none.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

pub(super) const LANES: usize = 256;
const JOB_LANES: usize = 32;
const REQUESTS: u64 = 1 << 24;
/// The most numbers of a lane that one frame uses. The SPU compares them by their difference, so this
/// must stay below half of them even with a wrap's waste.
const FRAME_REQUESTS: u64 = REQUESTS / 4;
/// A lap starts less than this far from 0.
const LAP_STARTS: u64 = 1 << 16;

/// Counts of the numbers that a lane has used, which do not wrap.
#[derive(Clone, Copy, Default)]
struct Lane {
    this_frame: u64,
    next: u64,
    /// How far from 1 this lap started, and the most numbers that one job has used in it.
    lap_start: u64,
    most_used: u64,
}

impl Lane {
    fn next_lap_start(&self) -> u64 {
        (self.lap_start + self.most_used) % LAP_STARTS
    }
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

    /// One of so many equal parts of it.
    pub fn part(self, part: usize, parts: usize) -> Quota {
        let count = self.count / parts as u32;
        Quota { start: self.start + part as u64 * u64::from(count), count, ..self }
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

/// The handles that the jobs of one frame or graph have given out. Clones share them, and see none that
/// come later.
#[derive(Clone, Default)]
pub(crate) struct Given {
    /// By their first handle.
    runs: Arc<RwLock<BTreeMap<u32, GivenRun>>>,
    len: usize,
}

struct GivenRun {
    count: u32,
    /// How many runs came before it.
    place: usize,
}

impl Given {
    pub fn add(&mut self, first: u32, count: u32) {
        if count == 0 {
            return;
        }
        let mut runs = self.runs.write().unwrap_or_else(PoisonError::into_inner);
        runs.insert(first, GivenRun { count, place: self.len });
        self.len += 1;
    }

    pub fn contains(&self, handle: u32) -> bool {
        let runs = self.runs.read().unwrap_or_else(PoisonError::into_inner);
        let nearest = runs.range(..=handle).next_back();
        nearest.is_some_and(|(first, run)| handle - first < run.count && run.place < self.len)
    }
}

pub(crate) struct Handles {
    lanes: Box<[Lane; LANES]>,
    this_frame: Given,
    /// The last frame's, if the game left queries unanswered in it.
    unanswered: Option<Given>,
}

impl Handles {
    pub(super) fn new() -> Handles {
        let lanes = Box::new([Lane::default(); LANES]);
        Handles { lanes, this_frame: Given::default(), unanswered: None }
    }

    /// A copy in which all that `reserved` has set aside stays so.
    pub fn beside(&self, reserved: Option<&Handles>) -> Handles {
        let lanes = reserved.unwrap_or(self).lanes.clone();
        Handles { lanes, this_frame: self.this_frame.clone(), unanswered: self.unanswered.clone() }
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
            lane.next = lane.next.next_multiple_of(REQUESTS) + 1 + lane.next_lap_start();
        }
        lane.next += count;
        Quota { lane: index, start: lane.next - count, count: count as u32 }
    }

    /// Notes that a job has given out `count` handles. What it left can be set aside again.
    pub(super) fn spend(&mut self, quota: Quota, count: u32) {
        self.this_frame.add(quota.first(), count);
        let lane = &mut self.lanes[quota.lane];
        if quota.start / REQUESTS > lane.next / REQUESTS {
            lane.lap_start = lane.next_lap_start();
            lane.most_used = 0;
        }
        lane.most_used = lane.most_used.max(count.into());
        lane.next = lane.next.max(quota.start + u64::from(count));
    }

    /// What is set aside for the graphs that stay `in_flight` counts as used.
    pub(super) fn end_frame(&mut self, left_unanswered: bool, in_flight: Option<&Handles>) {
        for (lane, reserved) in
            self.lanes.iter_mut().zip(in_flight.iter().flat_map(|it| it.lanes.iter()))
        {
            lane.next = lane.next.max(reserved.next);
        }
        self.unanswered = Some(std::mem::take(&mut self.this_frame)).filter(|_| left_unanswered);
        for lane in self.lanes.iter_mut() {
            lane.this_frame = lane.next;
        }
    }

    /// The age of a handle that has no answer, to a job that has given out `own` so far.
    pub fn age(&self, handle: u32, own: Range<u32>) -> Age {
        if own.contains(&handle) || self.this_frame.contains(handle) {
            Age::ThisFrame
        } else if self.unanswered.as_ref().is_some_and(|given| given.contains(handle)) {
            Age::Unanswered
        } else {
            Age::Expired
        }
    }
}
