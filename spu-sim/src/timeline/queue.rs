//! One MFC's command queue, which cuts commands into lines and feeds them to the bus.

use std::ops::Range;

use super::NEVER;
use super::bus::{Bus, FINE, Fine, fine};
use crate::debug;
use crate::machine::DmaTiming;
use crate::memory::LINE;
use crate::mfc::Command;

/// How far ahead lines are booked at once. Longer is cheaper to simulate; shorter lets other SPUs
/// and newer commands in sooner.
const BURST: Fine = 128 * FINE;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Behind a fence or barrier.
    Ordered,
    Moving,
    /// Every line is booked, and the last is done at this cycle.
    Landing(u64),
    /// At a stall-and-notify element.
    Stalled,
}

pub(super) struct Queued {
    pub command: Command,
    /// Its entry in the hardware's queue, and so its lane in a trace.
    pub slot: u32,
    /// When it was issued, or resumed.
    pub issued: u64,
    phase: Phase,
    /// The next line is `offset` bytes into this element.
    element: usize,
    offset: u32,
    ready: Fine,
    done: Fine,
}

pub(super) struct Queue {
    /// In order of issue.
    entries: Vec<Queued>,
    depth: usize,
    /// When each of the lines that may be in flight is done. They are reused in turn.
    window: Vec<Fine>,
    next_in_window: usize,
    /// When the next get's line and the next put's may start.
    next_line: [Fine; 2],
    next_element: Fine,
    last_was_put: bool,
    /// When [`Queue::send_lines`] has more to do.
    next_burst: u64,
    line_interval: Fine,
    list_element: Fine,
    list_start: Fine,
    split_unlike_offsets: bool,
    instant: bool,
}

impl Queue {
    pub fn new(timing: &DmaTiming) -> Queue {
        Queue {
            entries: Vec::new(),
            depth: timing.queue_depth as usize,
            window: vec![0; timing.lines_in_flight as usize],
            next_in_window: 0,
            next_line: [0; 2],
            next_element: 0,
            last_was_put: false,
            next_burst: NEVER,
            line_interval: fine(timing.line_interval),
            list_element: fine(timing.list_element),
            list_start: fine(timing.list_start),
            split_unlike_offsets: timing.split_unlike_offsets,
            instant: timing.instant,
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn room(&self) -> usize {
        self.depth - self.entries.len()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.next_burst = NEVER;
    }

    pub fn busy_tags(&self) -> u32 {
        self.entries.iter().fold(0, |tags, entry| tags | 1 << entry.command.tag)
    }

    /// The oldest entry with one of these tags.
    pub fn oldest(&self, tags: u32) -> Option<&Queued> {
        self.entries.iter().find(|entry| tags >> entry.command.tag & 1 != 0)
    }

    pub fn stalled(&self) -> impl Iterator<Item = &Command> {
        self.entries
            .iter()
            .filter(|entry| entry.phase == Phase::Stalled)
            .map(|entry| &entry.command)
    }

    /// How far the command with this id has come.
    pub fn phase(&self, id: u64) -> debug::Phase {
        match self.entries.iter().find(|entry| entry.command.id == id).map(|entry| entry.phase) {
            Some(Phase::Ordered) => debug::Phase::Ordered,
            Some(Phase::Moving) => debug::Phase::Moving,
            Some(Phase::Landing(at)) => debug::Phase::Landing(at),
            Some(Phase::Stalled) => debug::Phase::Stalled,
            None => debug::Phase::Done,
        }
    }

    /// When it next has something to do.
    pub fn due(&self) -> u64 {
        let landings = self.entries.iter().filter_map(|entry| match entry.phase {
            Phase::Landing(at) => Some(at),
            _ => None,
        });
        landings.fold(self.next_burst, u64::min)
    }

    /// There must be room.
    pub fn push(&mut self, command: Command, now: u64, bus: &Bus) {
        if let Some(first) = command.elements.first().filter(|_| self.entries.is_empty()) {
            let start = now * FINE + bus.cold_start(first.ea, now * FINE);
            self.next_line = self.next_line.map(|next| next.max(start));
        }
        let slot =
            self.entries.iter().fold(0u32, |used, entry| used | 1 << entry.slot).trailing_ones();
        self.entries.push(Queued {
            command,
            slot,
            issued: now,
            phase: Phase::Ordered,
            element: 0,
            offset: 0,
            ready: 0,
            done: 0,
        });
        self.release(self.entries.len() - 1, now);
    }

    pub fn resume(&mut self, command: Command, now: u64) {
        if let Some(index) = self.entries.iter().position(|entry| entry.command.id == command.id) {
            let entry = &mut self.entries[index];
            (entry.command, entry.issued, entry.phase, entry.element) =
                (command, now, Phase::Ordered, 0);
            self.release(index, now);
        }
    }

    /// Starts the entry at `index` unless it is ordered behind one that is still here.
    fn release(&mut self, index: usize, now: u64) {
        let (earlier, [entry, ..]) = self.entries.split_at_mut(index) else { return };
        if entry.phase != Phase::Ordered
            || earlier.iter().any(|old| entry.command.follows(old.command.id, old.command.tag))
        {
            return;
        }
        entry.ready = now * FINE + if entry.command.kind.list { self.list_start } else { 0 };
        if self.instant {
            entry.phase = Phase::Landing(now);
        } else if entry.command.elements.is_empty() {
            entry.phase = Phase::Landing(now + 1);
        } else {
            (entry.phase, self.next_burst) = (Phase::Moving, now);
        }
    }

    /// The entry whose last line is done by `now`, if any. [`Queue::finish`] must follow.
    pub fn landed(&self, now: u64) -> Option<(usize, &Queued)> {
        self.entries
            .iter()
            .enumerate()
            .find(|(_, entry)| matches!(entry.phase, Phase::Landing(at) if at <= now))
    }

    pub fn finish(&mut self, index: usize, now: u64) {
        if self.entries[index].command.stalls {
            self.entries[index].phase = Phase::Stalled;
        } else {
            self.entries.remove(index);
            (index..self.entries.len()).for_each(|later| self.release(later, now));
        }
    }

    /// Books the lines that start soon, and gives how many bytes they hold.
    pub fn send_lines(&mut self, spu: usize, now: u64, bus: &mut Bus) -> u32 {
        if self.next_burst > now {
            return 0;
        }
        let (now, mut bytes) = (now * FINE, 0);
        self.next_burst = loop {
            let Some((index, start)) = self.choose(now) else { break NEVER };
            if start > now + BURST {
                break start / FINE;
            }
            let entry = &mut self.entries[index];
            let (element, put) =
                (entry.command.elements[entry.element], !entry.command.action().is_get());
            let (ea, ls) = (element.ea + entry.offset, element.ls + entry.offset);
            let used =
                if self.split_unlike_offsets { (ea % LINE).max(ls % LINE) } else { ea % LINE };
            let size = (LINE - used).min(element.size - entry.offset);

            let done = bus.line(spu, ea, put, now, start);
            self.window[self.next_in_window] = done;
            self.next_in_window = if self.next_in_window + 1 == self.window.len() {
                0
            } else {
                self.next_in_window + 1
            };
            (self.next_line[usize::from(put)], self.last_was_put) =
                (start + self.line_interval, put);
            if entry.command.kind.list && entry.offset == 0 {
                self.next_element = start + self.list_element;
            }
            bytes += size;
            entry.advance(size, done);
        };
        bytes
    }

    /// The entry whose next line can start first, and when. Gets and puts take turns, and otherwise
    /// the oldest goes first.
    #[inline]
    fn choose(&self, now: Fine) -> Option<(usize, Fine)> {
        let earliest = now.max(self.window[self.next_in_window]);
        let moving =
            self.entries.iter().enumerate().filter(|(_, entry)| entry.phase == Phase::Moving);
        let candidates = moving.map(|(index, entry)| {
            let put = !entry.command.action().is_get();
            let element =
                if entry.command.kind.list && entry.offset == 0 { self.next_element } else { 0 };
            let start =
                earliest.max(entry.ready).max(self.next_line[usize::from(put)]).max(element);
            (start, put == self.last_was_put, index)
        });
        candidates.min().map(|(start, _, index)| (index, start))
    }
}

impl Queued {
    /// When its first line would be on its way on an idle bus.
    pub fn first_line(&self, bus: &Bus) -> Range<u64> {
        let released = self.ready / FINE;
        released..released + bus.latency(&self.command)
    }

    fn advance(&mut self, bytes: u32, done: Fine) {
        self.done = self.done.max(done);
        self.offset += bytes;
        if self.offset == self.command.elements[self.element].size {
            (self.element, self.offset) = (self.element + 1, 0);
            if self.element == self.command.elements.len() {
                self.phase = Phase::Landing(self.done.div_ceil(FINE));
            }
        }
    }
}
