//! One MFC's command queue, which cuts commands into lines and feeds them to the bus.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::NEVER;
use super::bus::{Bus, FINE, Fine, Route, fine};
use crate::debug;
use crate::machine::DmaTiming;
use crate::memory::{HEAP_END, LINE};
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
    /// What is left of the element that it is in, and that element's place.
    rest: Element,
    element: usize,
    /// When the lines so far are done.
    done: Fine,
}

/// The line that has been chosen to go next.
#[derive(Clone, Copy)]
struct Run {
    /// Its place in [`Queue::moving`].
    index: usize,
    spu: usize,
    now: Fine,
    start: Fine,
}

pub(super) struct Queue {
    /// In order of issue.
    entries: Vec<Queued>,
    /// Those that are moving, in the same order.
    moving: Vec<Mover>,
    /// A bit for each of those: the gets and the puts, and those whose next line starts a list element.
    directions: [u64; 2],
    starting: u64,
    /// When the last of them is ready.
    all_ready: Fine,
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
    /// The bits of a local-store address that may cut a line in two.
    local_offset: u32,
    /// What every command takes, if it does not go over the bus.
    pub fixed_time: Option<u64>,
}

impl Queue {
    pub fn new(timing: &DmaTiming) -> Queue {
        Queue {
            entries: Vec::new(),
            moving: Vec::new(),
            directions: [0; 2],
            starting: 0,
            all_ready: 0,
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
            local_offset: if timing.split_unlike_offsets { LINE - 1 } else { 0 },
            fixed_time: timing.instant.then_some(0),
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
        self.directions = [0; 2];
        self.starting = 0;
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
        if self.fixed_time.is_some() || entry.command.elements.is_empty() {
            let at = now + self.fixed_time.unwrap_or(1);
            (entry.phase, self.next_landing) = (Phase::Landing(at), self.next_landing.min(at));
        } else {
            (entry.phase, self.next_burst) = (Phase::Moving, now);
            let Command { kind, ref elements, .. } = entry.command;
            let mover = Mover {
                entry: index,
                ready: entry.ready,
                put: !kind.action.is_get(),
                rest: elements[0],
                element: 0,
                done: 0,
            };
            let place = self.moving.iter().take_while(|it| it.entry < index).count();
            self.moving.insert(place, mover);
            let [gets, puts] = self.directions;
            self.directions = [with_bit(gets, place, !mover.put), with_bit(puts, place, mover.put)];
            self.starting = with_bit(self.starting, place, kind.list);
            self.all_ready = self.all_ready.max(mover.ready);
        }
    }

    /// Whether an entry's last line is done by `now`.
    #[inline]
    pub fn has_landed(&self, now: u64) -> bool {
        self.next_landing <= now
    }

    /// The entry whose last line is done by `now`, if any. [`Queue::finish`] must follow.
    #[inline]
    pub fn landed(&self, now: u64) -> Option<(usize, &Queued)> {
        if !self.has_landed(now) {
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
    #[inline(always)]
    pub fn send_lines(&mut self, spu: usize, now: u64, bus: &mut Bus) -> u32 {
        if self.next_burst > now {
            return 0;
        }
        let now = now * FINE;
        let mut bytes = 0;
        self.next_burst = loop {
            if let Some(start) = self.send_short_elements(spu, now, bus, &mut bytes) {
                break start / FINE;
            }
            let (index, start) = self.choose(now);
            if start > now + BURST {
                break if self.moving.is_empty() { NEVER } else { start / FINE };
            }
            let Mover { put, rest, .. } = self.moving[index];
            let run = Run { index, spu, now, start };
            bytes += match (put, rest.ea < HEAP_END) {
                (false, true) => self.send_run::<false>(run, bus.heap_route(spu, false, now)),
                (true, true) => self.send_run::<true>(run, bus.heap_route(spu, true, now)),
                (false, false) => self.send_run::<false>(run, &mut *bus),
                (true, false) => self.send_run::<true>(run, &mut *bus),
            };
        };
        bytes
    }

    /// The common case of scattered streams: every entry is a list, and its next element is one line of
    /// the heap. All could then start at once, so there is little to choose. This books such lines while
    /// that holds, and gives the next one's start if that is beyond the burst.
    #[inline(always)]
    fn send_short_elements(
        &mut self,
        spu: usize,
        now: Fine,
        bus: &mut Bus,
        bytes: &mut u32,
    ) -> Option<Fine> {
        let [gets, puts] = self.directions;
        let mut start = now.max(self.window[self.next_in_window]).max(self.next_element);
        let is_tie = self.starting == gets | puts
            && self.starting != 0
            && self.all_ready.max(self.next_line[0]).max(self.next_line[1]) <= start
            && self.line_interval <= self.list_element;
        if !is_tie {
            return None;
        }
        while start <= now + BURST {
            let put = gets == 0 || puts != 0 && !self.last_was_put;
            let mover = &mut self.moving[if put { puts } else { gets }.trailing_zeros() as usize];
            let Element { ls, ea, size } = mover.rest;
            let elements = &self.entries[mover.entry].command.elements;
            let is_short = (ea % LINE).max(ls & self.local_offset) + size <= LINE && ea < HEAP_END;
            mover.rest = *elements.get(mover.element + 1).filter(|_| is_short)?;
            mover.element += 1;
            let done = bus.heap_route(spu, put, now).line(spu, ea, put, now, start);
            mover.done = mover.done.max(done);
            *bytes += size;
            self.window[self.next_in_window] = done;
            self.next_in_window += 1;
            if self.next_in_window == self.window.len() {
                self.next_in_window = 0;
            }
            self.next_line[usize::from(put)] = start + self.line_interval;
            self.next_element = start + self.list_element;
            self.last_was_put = put;
            start = self.next_element.max(self.window[self.next_in_window]);
        }
        Some(start)
    }

    /// Books an entry's next line, and those after it in its element for as long as they would be chosen
    /// too. It gives their size.
    #[inline(always)]
    fn send_run<const PUT: bool>(&mut self, run: Run, mut route: impl Route) -> u32 {
        let Run { index, spu, now, mut start } = run;
        let bit = 1 << index;
        if self.starting & bit != 0 {
            self.next_element = start + self.list_element;
            self.starting ^= bit;
        }
        // From here on another entry may have its turn. None that is older and going the same way was
        // within an element, or that would have been chosen.
        let mut contested = now + BURST + 1;
        let opposite = self.directions[usize::from(!PUT)];
        let older = self.directions[usize::from(PUT)] & (bit - 1);
        if opposite & !self.starting != 0 {
            contested = contested.min(self.next_line[usize::from(!PUT)]);
        }
        if opposite | older != 0 {
            contested = contested.min(self.next_element);
        }

        let mover = &mut self.moving[index];
        let Element { mut ls, mut ea, size: whole } = mover.rest;
        let mut left = whole;
        let mut place = self.next_in_window;
        let window = &mut self.window[..];
        loop {
            let size = (LINE - (ea % LINE).max(ls & self.local_offset)).min(left);
            let done = route.line(spu, ea, PUT, now, start);
            mover.done = mover.done.max(done);
            window[place] = done;
            place = if place + 1 == window.len() { 0 } else { place + 1 };
            start += self.line_interval;
            left -= size;
            if left == 0 {
                break;
            }
            ls += size;
            ea += size;
            let next = start.max(window[place]);
            if next >= contested {
                break;
            }
            start = next;
        }
        self.next_in_window = place;
        self.next_line[usize::from(PUT)] = start;
        self.last_was_put = PUT;
        if left > 0 {
            mover.rest = Element { ls, ea, size: left };
            return whole - left;
        }

        let entry = &mut self.entries[mover.entry];
        mover.element += 1;
        if let Some(&next) = entry.command.elements.get(mover.element) {
            mover.rest = next;
            self.starting |= bit;
        } else {
            let at = mover.done.div_ceil(FINE);
            (entry.phase, self.next_landing) = (Phase::Landing(at), self.next_landing.min(at));
            self.moving.remove(index);
            self.directions = self.directions.map(|bits| without_bit(bits, index));
            self.starting = without_bit(self.starting, index);
        }
        whole
    }

    /// The one of `moving` whose next line can start first, and when, or a time that never comes. Gets and
    /// puts take turns, and otherwise the oldest goes first.
    #[inline(always)]
    fn choose(&self, now: Fine) -> (usize, Fine) {
        let earliest = now.max(self.window[self.next_in_window]);
        // Only a list is ever not ready, and its first element may have to wait longer than that.
        if self.all_ready > earliest.max(self.next_element) {
            return self.search(earliest);
        }
        let best_of = |put: bool| {
            let movers = self.directions[usize::from(put)];
            let line = earliest.max(self.next_line[usize::from(put)]);
            let continuing = movers & !self.starting;
            match continuing {
                _ if line >= self.next_element => (movers, line),
                0 => (movers, self.next_element),
                _ => (continuing, line),
            }
        };
        let (first, start) = match self.directions {
            [0, 0] => return (0, Fine::MAX),
            [_, 0] => best_of(false),
            [0, _] => best_of(true),
            _ => {
                let (get, put) = (best_of(false), best_of(true));
                if self.rank(put.1, true) < self.rank(get.1, false) { put } else { get }
            }
        };
        let index = first.trailing_zeros() as usize;
        debug_assert_eq!((index, start), self.search(earliest));
        (index, start)
    }

    /// The same, by looking at each.
    #[inline(never)]
    fn search(&self, earliest: Fine) -> (usize, Fine) {
        let mut best = (0, u64::MAX);
        for (index, mover) in self.moving.iter().enumerate() {
            let element = if self.starting >> index & 1 != 0 { self.next_element } else { 0 };
            let line = self.next_line[usize::from(mover.put)];
            let rank = self.rank(earliest.max(mover.ready).max(line).max(element), mover.put);
            best = select_unpredictable(rank < best.1, (index, rank), best);
        }
        (best.0, best.1 >> 1)
    }

    /// The line with the lowest goes next.
    #[inline(always)]
    fn rank(&self, start: Fine, put: bool) -> u64 {
        start << 1 | u64::from(put == self.last_was_put)
    }
}

/// Inserts a bit at `place`, and moves those above it up.
fn with_bit(bits: u64, place: usize, bit: bool) -> u64 {
    let above = bits >> place << place;
    bits ^ above | above << 1 | u64::from(bit) << place
}

fn without_bit(bits: u64, place: usize) -> u64 {
    bits & !(u64::MAX << place) | bits >> place >> 1 << place
}

impl Queued {
    /// When its first line would be on its way on an idle bus.
    pub fn first_line(&self, bus: &Bus) -> Range<u64> {
        let released = self.ready / FINE;
        released..released + bus.latency(&self.command)
    }
}
