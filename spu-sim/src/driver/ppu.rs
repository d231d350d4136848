//! The PPU's time: its declared work, its waits and its frames.

use std::ops::Range;

use super::Driver;
use crate::graph::{GraphRun, Kick, PpuTime};
use crate::trace::Event;

/// No clock goes past this. The bus counts in fractions of a cycle, for which it leaves room.
pub(super) const LAST_CYCLE: u64 = 1 << 56;

pub(crate) struct Ppu {
    pub clock: u64,
    /// The cycles of its declared work. It has waited in all the others.
    pub worked: u64,
    pub frames: u64,
    pub traced_frames: Range<u64>,
    frame_start: u64,
    /// The start of the wait that it is in. One wait may span many events.
    waiting_since: Option<u64>,
}

impl Ppu {
    pub(super) fn new() -> Ppu {
        Ppu {
            clock: 0,
            worked: 0,
            frames: 0,
            traced_frames: 0..u64::MAX,
            frame_start: 0,
            waiting_since: None,
        }
    }

    pub fn time(&self) -> PpuTime {
        PpuTime { clock: self.clock, worked: self.worked }
    }

    pub(super) fn wait_until(&mut self, cycle: u64) {
        if cycle > self.clock {
            self.waiting_since.get_or_insert(self.clock);
            self.clock = cycle;
        }
    }
}

impl Driver {
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        self.record_wait(None);
        let start = self.ppu.clock;
        self.ppu.clock = start.saturating_add(cycles).min(LAST_CYCLE).max(start);
        self.ppu.worked += self.ppu.clock - start;
        let is_during_stage = self.has_open_grant();
        if let Some(profile) = &mut self.timeline.profile {
            profile.add_ppu_work(name, self.ppu.clock - start, is_during_stage);
        }
        self.timeline.record(start..self.ppu.clock, &Event::PpuWork { name });
    }

    pub fn begin_graph(&mut self) -> Option<Kick> {
        let is_heard = self.timeline.profile.is_some() || self.timeline.trace.is_some();
        is_heard.then(|| self.graphs.kick(self.ppu.time()))
    }

    pub fn record_graph(&mut self, kick: Kick, graph: GraphRun) {
        let is_last = !self.has_open_grant();
        self.graphs.record(kick, graph, self.ppu.time(), is_last, &mut self.timeline);
        self.flush_trace();
    }

    pub fn end_frame(&mut self, name: &str) -> u64 {
        self.record_wait(None);
        let start = std::mem::replace(&mut self.ppu.frame_start, self.ppu.clock);
        let has_work_in_flight = self.has_open_grant();
        let present = self.timeline.now();
        if let Some(profile) = self.timeline.profile.as_mut().filter(|_| has_work_in_flight) {
            profile.cross_frame(present, self.ppu.time());
        }
        let critical_path =
            self.graphs.end_frame(self.ppu.time(), has_work_in_flight, &mut self.timeline);
        self.timeline.record(start..self.ppu.clock, &Event::Frame { name, critical_path });
        self.flush_trace();
        self.ppu.frames += 1;
        self.mute_trace();
        self.ppu.clock - start
    }

    /// Ends the PPU's wait, if it is in one. Unless `awaited` is named, that is the oldest open grant.
    pub(super) fn record_wait(&mut self, awaited: Option<&str>) {
        if let Some(start) = self.ppu.waiting_since.take() {
            let oldest = self.outermost.first().and_then(|id| self.grants[id.place].as_ref());
            let name = awaited.or(oldest.map(|grant| &*grant.name)).unwrap_or("the SPUs");
            self.timeline.record(start..self.ppu.clock, &Event::PpuWait { name });
        }
    }

    pub(super) fn flush_trace(&mut self) {
        if let Some(trace) = &mut self.timeline.trace {
            trace.flush_file();
        }
    }

    /// Leaves the present frame out of the trace's file, unless it is among those asked for.
    pub fn mute_trace(&mut self) {
        if let Some(trace) = &mut self.timeline.trace {
            trace.mute_file(!self.ppu.traced_frames.contains(&self.ppu.frames), self.ppu.clock);
        }
    }
}
