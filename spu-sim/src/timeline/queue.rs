//! One MFC's command queue, which cuts commands into lines and feeds them to the bus.

use std::ops::Range;

use super::NEVER;
use super::bus::{Bus, FINE, Fine, fine};
use crate::debug;
use crate::machine::DmaTiming;
use crate::memory::LINE;
use crate::mfc::{Command, Element};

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
    ready: Fine,
}

/// An entry that has lines to send.
#[derive(Clone, Copy)]
struct Mover {
    /// Its place in [`Queue::entries`].
    entry: usize,
    ready: Fine,
    put: bool,
    is_list: bool,
    /// Its next line is the first of a list element.
    starts_element: bool,
    /// What is left of the element that it is in, and that element's place.
    rest: Element,
    element: usize,
    /// When the lines so far are done.
    done: Fine,
}

pub(super) struct Queue {
    /// In order of issue.
    entries: Vec<Queued>,
    /// Those that are moving, in the same order.
    moving: Vec<Mover>,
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
    /// The earliest of the entries' landings.
    next_landing: u64,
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
            moving: Vec::new(),
            depth: timing.queue_depth as usize,
            window: vec![0; timing.lines_in_flight as usize],
            next_in_window: 0,
            next_line: [0; 2],
            next_element: 0,
            last_was_put: false,
            next_burst: NEVER,
            next_landing: NEVER,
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
        self.moving.clear();
        (self.next_burst, self.next_landing) = (NEVER, NEVER);
    }

    pub fn busy_tags(&self) -> u32 {
        self.entries.iter().fold(0, |tags, entry| tags | 1 << entry.command.tag)
    }

    /// The oldest entry with one of these tags.
    pub fn oldest(&self, tags: u32) -> Option<&Queued> {
        self.entries.iter().find(|entry| tags >> entry.command.tag & 1 != 0)
    }

    pub fn entries(&self) -> &[Queued] {
        &self.entries
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.entries.iter().map(|entry| &entry.command)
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
    #[inline]
    pub fn due(&self) -> u64 {
        self.next_burst.min(self.next_landing)
    }

    /// There must be room.
    pub fn push(&mut self, command: Command, now: u64, bus: &Bus) {
        if let Some(first) = command.elements.first().filter(|_| self.entries.is_empty()) {
            let start = now * FINE + bus.cold_start(first.ea, now * FINE);
            self.next_line = self.next_line.map(|next| next.max(start));
        }
        let slot =
            self.entries.iter().fold(0u32, |used, entry| used | 1 << entry.slot).trailing_ones();
        self.entries.push(Queued { command, slot, issued: now, phase: Phase::Ordered, ready: 0 });
        self.release(self.entries.len() - 1, now);
    }

    pub fn resume(&mut self, command: Command, now: u64) {
        if let Some(index) = self.entries.iter().position(|entry| entry.command.id == command.id) {
            let entry = &mut self.entries[index];
            (entry.command, entry.issued, entry.phase) = (command, now, Phase::Ordered);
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
        if self.instant || entry.command.elements.is_empty() {
            let at = now + u64::from(!self.instant);
            (entry.phase, self.next_landing) = (Phase::Landing(at), self.next_landing.min(at));
        } else {
            (entry.phase, self.next_burst) = (Phase::Moving, now);
            let Command { kind, ref elements, .. } = entry.command;
            let mover = Mover {
                entry: index,
                ready: entry.ready,
                put: !kind.action.is_get(),
                is_list: kind.list,
                starts_element: kind.list,
                rest: elements[0],
                element: 0,
                done: 0,
            };
            self.moving.insert(self.moving.partition_point(|it| it.entry < index), mover);
        }
    }

    /// The entry whose last line is done by `now`, if any. [`Queue::finish`] must follow.
    #[inline]
    pub fn landed(&self, now: u64) -> Option<(usize, &Queued)> {
        if self.next_landing > now {
            return None;
        }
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
            for it in &mut self.moving {
                it.entry -= usize::from(it.entry > index);
            }
            for later in index..self.entries.len() {
                self.release(later, now);
            }
        }
        let landing =
            |entry: &Queued| if let Phase::Landing(at) = entry.phase { at } else { NEVER };
        self.next_landing = self.entries.iter().map(landing).fold(NEVER, u64::min);
    }

    /// Books the lines that start soon, and gives how many bytes they hold.
    pub fn send_lines(&mut self, spu: usize, now: u64, bus: &mut Bus) -> u32 {
        if self.next_burst > now {
            return 0;
        }
        let now = now * FINE;
        let mut bytes = 0;
        self.next_burst = loop {
            let Some((index, start)) = self.choose(now) else { break NEVER };
            if start > now + BURST {
                break start / FINE;
            }
            bytes += self.send_line(index, (spu, now, start), bus);
        };
        bytes
    }

    /// Books an entry's next line, and gives its size.
    #[inline(always)]
    fn send_line(
        &mut self,
        index: usize,
        (spu, now, start): (usize, Fine, Fine),
        bus: &mut Bus,
    ) -> u32 {
        let mover = &mut self.moving[index];
        let Mover { put, rest: Element { ls, ea, size: left }, .. } = *mover;
        let used = if self.split_unlike_offsets { (ea % LINE).max(ls % LINE) } else { ea % LINE };
        let size = (LINE - used).min(left);

        let done = bus.line(spu, ea, put, now, start);
        self.window[self.next_in_window] = done;
        self.next_in_window += 1;
        self.next_in_window *= usize::from(self.next_in_window < self.window.len());
        (self.next_line[usize::from(put)], self.last_was_put) = (start + self.line_interval, put);
        if mover.starts_element {
            self.next_element = start + self.list_element;
        }
        (mover.done, mover.starts_element) = (mover.done.max(done), mover.is_list && size == left);
        if size < left {
            mover.rest = Element { ls: ls + size, ea: ea + size, size: left - size };
            return size;
        }
        let entry = &mut self.entries[mover.entry];
        mover.element += 1;
        if let Some(&next) = entry.command.elements.get(mover.element) {
            mover.rest = next;
        } else {
            let at = mover.done.div_ceil(FINE);
            (entry.phase, self.next_landing) = (Phase::Landing(at), self.next_landing.min(at));
            self.moving.remove(index);
        }
        size
    }

    /// The one of `moving` whose next line can start first, and when. Gets and puts take turns, and
    /// otherwise the oldest goes first.
    #[inline(always)]
    fn choose(&self, now: Fine) -> Option<(usize, Fine)> {
        let earliest = now.max(self.window[self.next_in_window]);
        let mut best = u64::MAX;
        let mut chosen = None;
        for (index, mover) in self.moving.iter().enumerate() {
            let element = if mover.starts_element { self.next_element } else { 0 };
            let line = self.next_line[usize::from(mover.put)];
            let start = earliest.max(mover.ready).max(line).max(element);
            let rank = start << 1 | u64::from(mover.put == self.last_was_put);
            (best, chosen) = if rank < best { (rank, Some(index)) } else { (best, chosen) };
        }
        chosen.map(|index| (index, best >> 1))
    }
}

impl Queued {
    /// When its first line would be on its way on an idle bus.
    pub fn first_line(&self, bus: &Bus) -> Range<u64> {
        let released = self.ready / FINE;
        released..released + bus.latency(&self.command)
    }
}
