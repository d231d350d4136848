//! Gives the zones and counters of each entry their times, and tells the trace and the profile.

use std::sync::Arc;

use super::Timeline;
use crate::marks::{Label, MarkLog, Marked, Zone, outwards};
use crate::stats::{Cost, Cycles};
use crate::trace::Event;

/// An SPU's zones, while it runs a program that has marks.
pub(super) struct LaneMarks {
    /// The log of the entry that it has submitted, until the timeline has come to that entry's end.
    pub pending: Option<Box<MarkLog>>,
    /// The open zones from the outside in, each with its first cycle.
    open: Vec<(Arc<Label>, u64)>,
    /// The time up to which its cycles have been given to zones, and what the SPU had done by then.
    clock: u64,
    cycles: Cycles,
}

impl Timeline {
    /// Keeps the log of an entry that is about to be charged.
    #[inline(never)]
    pub(super) fn submit_marks(&mut self, spu: usize, log: Box<MarkLog>) {
        let mut marks = self.settled_marks(spu).unwrap_or_else(|| {
            let lane = &self.lanes[spu];
            let (clock, cycles) = (lane.clock, lane.stats.cycles);
            Box::new(LaneMarks { pending: None, open: Vec::new(), clock, cycles })
        });
        marks.pending = Some(log);
        self.lanes[spu].marks = Some(marks);
    }

    /// Passes on all that the SPU's marks have recorded so far.
    #[inline(never)]
    pub(super) fn settle_marks(&mut self, spu: usize) {
        self.lanes[spu].marks = self.settled_marks(spu);
    }

    /// The SPU's program has ended, and its zones with it.
    pub(super) fn end_marks(&mut self, spu: usize) {
        if let Some(mut marks) = self.settled_marks(spu) {
            self.change_zone(spu, &mut marks, &None);
        }
    }

    fn settled_marks(&mut self, spu: usize) -> Option<Box<LaneMarks>> {
        let mut marks = self.lanes[spu].marks.take()?;
        if let Some(log) = marks.pending.take() {
            for step in &log.steps {
                self.take_step(spu, &mut marks, step);
            }
            self.change_zone(spu, &mut marks, &log.zone);
        }
        // What the SPU has been charged beyond its instructions, it has waited.
        let waited = self.lanes[spu].stats.cycles.saturating_sub(marks.cycles);
        self.spend(spu, &mut marks, waited);
        Some(marks)
    }

    fn take_step(&mut self, spu: usize, marks: &mut LaneMarks, step: &Marked) {
        match step {
            Marked::Ran(zone, cost) => {
                self.change_zone(spu, marks, zone);
                self.spend(spu, marks, Cost::times(cost, 1));
            }
            Marked::Counted(label, samples) => {
                let (name, is_plot) = (&label.name[..], label.is_plot);
                let value = if is_plot { samples.last } else { samples.sum };
                let event = Event::Counter { spu, name, is_plot, value };
                self.record(marks.clock..marks.clock, &event);
                if let Some(profile) = &mut self.profile {
                    profile.marks(spu).count(label, samples);
                }
            }
        }
    }

    fn spend(&mut self, spu: usize, marks: &mut LaneMarks, cycles: Cycles) {
        marks.clock += cycles.total();
        marks.cycles += cycles;
        if let (Some((zone, _)), Some(profile)) = (marks.open.last(), &mut self.profile) {
            profile.marks(spu).spend(zone, cycles);
        }
    }

    fn change_zone(&mut self, spu: usize, marks: &mut LaneMarks, zone: &Zone) {
        let mut entered = Vec::new();
        let mut depth = 0;
        for label in outwards(zone) {
            if let Some(place) = marks.open.iter().rposition(|(open, _)| open.key == label.key) {
                depth = place + 1;
                break;
            }
            entered.push((label.clone(), marks.clock));
        }
        while marks.open.len() > depth
            && let Some((label, start)) = marks.open.pop()
        {
            let (name, line, depth) = (&label.name[..], &label.line, marks.open.len());
            if start < marks.clock {
                self.record(start..marks.clock, &Event::Zone { spu, name, line, depth });
            }
        }
        marks.open.extend(entered.into_iter().rev());
    }
}
