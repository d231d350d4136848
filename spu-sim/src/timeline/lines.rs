//! Cuts the commands of one MFC into lines, and books those on the bus in the order that the MFC sends them.

use std::hint::select_unpredictable;

use super::bus::{Bus, FINE, Fine, Route, fine};
use crate::machine::DmaTiming;
use crate::memory::LINE;
use crate::mfc::{Command, Element};

/// How far ahead lines are booked at once. Longer is cheaper to simulate; shorter lets other SPUs
/// and newer commands in sooner.
const BURST: Fine = 128 * FINE;
/// Later than any line starts, and low enough to be [ranked](Sender::rank).
const NO_START: Fine = Fine::MAX >> 1;

/// A command that has lines to send.
struct Mover {
    /// Its entry in the hardware's queue.
    slot: u32,
    ready: Fine,
    /// What is left of the element that it is in.
    rest: Element,
    /// The elements after that, the last first.
    later: Vec<Element>,
    /// When the lines so far are done.
    done: Fine,
}

/// Sets of movers, with a bit for each.
#[derive(Clone, Copy, Default)]
struct Sets {
    gets: u64,
    puts: u64,
    /// Those whose next line starts a list element.
    starting: u64,
}

impl Sets {
    #[inline]
    fn map(self, change: impl Fn(u64) -> u64) -> Sets {
        Sets { gets: change(self.gets), puts: change(self.puts), starting: change(self.starting) }
    }
}

/// The line that goes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Choice {
    /// Its mover's bit.
    bit: u64,
    start: Fine,
}

/// What [`Sender::send`] has booked.
pub(super) struct Burst {
    pub bytes: u32,
    /// The cycle at which the next line could start, if there is one.
    pub next: Option<u64>,
}

pub(super) struct Sender {
    /// In order of issue.
    moving: Vec<Mover>,
    sets: Sets,
    /// When the last of them is ready.
    all_ready: Fine,
    /// When each of the latest lines is done, by the low byte of its number.
    window: Box<[Fine; 256]>,
    /// The number of the next line.
    sent: u8,
    /// How many lines may be in flight, modulo 256.
    in_flight: u8,
    /// When the next get's line and the next put's may start.
    next_line: [Fine; 2],
    next_element: Fine,
    last_was_put: bool,
    /// The line that was too late for the last burst, unless a command has come since.
    chosen: Option<Choice>,
    /// The slots whose last line has been booked, each with the cycle at which that is done.
    pub finished: Vec<(u32, u64)>,
    /// Room for [`Mover::later`].
    spare_lists: Vec<Vec<Element>>,
    line_interval: Fine,
    list_element: Fine,
    /// The bits of a local-store address that may cut a line in two.
    local_offset: u32,
}

impl Sender {
    pub fn new(timing: &DmaTiming) -> Sender {
        Sender {
            moving: Vec::new(),
            sets: Sets::default(),
            all_ready: 0,
            window: Box::new([0; _]),
            sent: 0,
            in_flight: timing.lines_in_flight as u8,
            next_line: [0; 2],
            next_element: 0,
            last_was_put: false,
            chosen: None,
            finished: Vec::new(),
            spare_lists: Vec::new(),
            line_interval: fine(timing.line_interval),
            list_element: fine(timing.list_element),
            local_offset: if timing.split_unlike_offsets { LINE - 1 } else { 0 },
        }
    }

    pub fn clear(&mut self) {
        self.moving.clear();
        self.sets = Sets::default();
        self.chosen = None;
    }

    /// It must have no command.
    pub fn start_none_before(&mut self, time: Fine) {
        self.next_line = self.next_line.map(|next| next.max(time));
    }

    /// Takes on a command with elements. Of those that it has, so many are `older`.
    pub fn add(&mut self, command: &Command, slot: u32, ready: Fine, older: usize) {
        let (&rest, others) = command.elements.split_first().expect("it has elements");
        let mut later = self.spare_lists.pop().unwrap_or_default();
        later.extend(others.iter().rev());
        self.moving.insert(older, Mover { slot, ready, rest, later, done: 0 });
        self.all_ready = self.all_ready.max(ready);
        self.chosen = None;

        let bit = |is_set: bool| u64::from(is_set) << older;
        self.sets = self.sets.map(|bits| bits + (bits >> older << older));
        self.sets.gets |= bit(command.action().is_get());
        self.sets.puts |= bit(!command.action().is_get());
        self.sets.starting |= bit(command.kind.list);
    }

    /// Whether it has no lines to send.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.moving.is_empty()
    }

    /// Takes on a command of one element while it is idle, and books its lines that start soon after `now`. They
    /// have nothing to take turns with. It gives their size and, if they are all, the cycle at which they are done.
    #[inline(always)]
    pub fn send_alone(
        &mut self,
        command: &Command,
        slot: u32,
        spu: usize,
        now: Fine,
        bus: &mut Bus,
    ) -> (u32, Option<u64>) {
        let put = !command.action().is_get();
        let whole = command.elements[0];
        let (rest, done) = match bus.memory_route(now) {
            Some(route) => self.send_element(whole, put, route, now),
            None => self.send_element(whole, put, bus.any_route(spu, now), now),
        };
        if rest.size == 0 {
            return (whole.size, Some(done.div_ceil(FINE)));
        }
        self.add(command, slot, now, 0);
        self.moving[0].rest = rest;
        self.moving[0].done = done;
        (whole.size - rest.size, None)
    }

    /// Gives what is left of the element after one burst, and when the lines before that are done.
    #[inline(always)]
    fn send_element(
        &mut self,
        mut rest: Element,
        put: bool,
        mut route: impl Route,
        now: Fine,
    ) -> (Element, Fine) {
        let mut done = 0;
        while rest.size > 0 {
            let start = now.max(self.window_opens()).max(self.next_line[usize::from(put)]);
            if start > now + BURST {
                break;
            }
            self.last_was_put = put;
            done = done.max(self.send_line(&mut rest, put, start, &mut route));
        }
        (rest, done)
    }

    /// Books the first line of `rest`, takes it from that, and gives when it is done.
    #[inline(always)]
    fn send_line(
        &mut self,
        rest: &mut Element,
        put: bool,
        start: Fine,
        route: &mut impl Route,
    ) -> Fine {
        let Element { ls, ea, size } = *rest;
        let done = route.line(ea, put, start);
        self.window[usize::from(self.sent)] = done;
        self.sent = self.sent.wrapping_add(1);
        self.next_line[usize::from(put)] = start + self.line_interval;
        let line = LINE - (ea % LINE).max(ls & self.local_offset);
        *rest =
            Element { ls: ls + line, ea: ea.wrapping_add(line), size: size.saturating_sub(line) };
        done
    }

    /// Books the lines that start soon after `now`.
    #[inline(always)]
    pub fn send(&mut self, spu: usize, now: Fine, bus: &mut Bus) -> Burst {
        match bus.memory_route(now) {
            Some(route) => self.send_by(route, now),
            None => self.send_by_any_route(spu, now, bus),
        }
    }

    #[inline(never)]
    fn send_by_any_route(&mut self, spu: usize, now: Fine, bus: &mut Bus) -> Burst {
        self.send_by(bus.any_route(spu, now), now)
    }

    #[inline(always)]
    fn send_by(&mut self, mut route: impl Route, now: Fine) -> Burst {
        let last_start = now + BURST;
        let mut bytes = 0;
        let mut choice = match self.chosen.take() {
            Some(chosen) if chosen.start >= now => chosen,
            _ => self.search(now.max(self.window_opens())),
        };
        while choice.start <= last_start {
            bytes += if choice.bit & self.sets.puts != 0 {
                self.send_run::<true>(choice, last_start, &mut route)
            } else {
                self.send_run::<false>(choice, last_start, &mut route)
            };
            choice = self.choose(now.max(self.window_opens()));
        }
        self.chosen = Some(choice);
        Burst { bytes, next: (choice.bit != 0).then_some(choice.start / FINE) }
    }

    /// When there is room for another line in flight.
    #[inline(always)]
    fn window_opens(&self) -> Fine {
        self.window[usize::from(self.sent.wrapping_sub(self.in_flight))]
    }

    /// Books a mover's next line, and those after it in its element for as long as they would be chosen
    /// too. It gives their size.
    #[inline(always)]
    fn send_run<const PUT: bool>(
        &mut self,
        Choice { bit, mut start }: Choice,
        last_start: Fine,
        route: &mut impl Route,
    ) -> u32 {
        if self.sets.starting & bit != 0 {
            self.next_element = start + self.list_element;
        }
        self.last_was_put = PUT;
        let place = bit.trailing_zeros() as usize;
        let Mover { mut rest, mut done, .. } = self.moving[place];
        let whole = rest.size;
        loop {
            done = done.max(self.send_line(&mut rest, PUT, start, route));
            if rest.size == 0 {
                break;
            }
            start = self.window_opens().max(start + self.line_interval);

            // No older mover that goes the same way is within an element, or that would have been chosen.
            let Sets { gets, puts, starting } = self.sets;
            let (alike, opposite) = if PUT { (puts, gets) } else { (gets, puts) };
            let is_contested = start >= self.next_element && opposite | alike & (bit - 1) != 0
                || start >= self.next_line[usize::from(!PUT)] && opposite & !starting != 0;
            if is_contested || start > last_start {
                let mover = &mut self.moving[place];
                mover.rest = rest;
                mover.done = done;
                self.sets.starting &= !bit;
                return whole - rest.size;
            }
        }
        let mover = &mut self.moving[place];
        mover.done = done;
        match mover.later.pop() {
            Some(next) => {
                mover.rest = next;
                self.sets.starting |= bit;
            }
            None => self.finish(place),
        }
        whole
    }

    #[inline(never)]
    fn finish(&mut self, place: usize) {
        let Mover { slot, later, done, .. } = self.moving.remove(place);
        self.finished.push((slot, done.div_ceil(FINE)));
        self.spare_lists.push(later);
        self.sets = self.sets.map(|bits| bits & !(u64::MAX << place) | bits >> place >> 1 << place);
    }

    /// The line that can start first from `earliest` on. Gets and puts take turns, and otherwise the oldest
    /// goes first.
    #[inline(always)]
    fn choose(&self, earliest: Fine) -> Choice {
        // Only a list is ever not ready, and its first element may have to wait longer than that.
        if self.all_ready > earliest.max(self.next_element) {
            return self.search(earliest);
        }
        let Sets { gets, puts, starting } = self.sets;
        let best_of = |movers: u64, next_line: Fine| {
            let line = earliest.max(next_line);
            let continuing = movers & !starting;
            let waits_for_list = line < self.next_element;
            let (movers, start) = match continuing {
                0 => (movers, line.max(self.next_element)),
                _ => (select_unpredictable(waits_for_list, continuing, movers), line),
            };
            Choice { bit: movers & movers.wrapping_neg(), start }
        };
        let choice = match (gets, puts) {
            (0, 0) => Choice { bit: 0, start: NO_START },
            (_, 0) => best_of(gets, self.next_line[0]),
            (0, _) => best_of(puts, self.next_line[1]),
            _ => {
                let get = best_of(gets, self.next_line[0]);
                let put = best_of(puts, self.next_line[1]);
                if self.rank(put.start, true) < self.rank(get.start, false) { put } else { get }
            }
        };
        debug_assert_eq!(choice, self.search(earliest));
        choice
    }

    /// The same, by looking at each.
    #[inline(never)]
    fn search(&self, earliest: Fine) -> Choice {
        let mut best = (0, u64::MAX);
        for (place, mover) in self.moving.iter().enumerate() {
            let bit = 1 << place;
            let put = self.sets.puts & bit != 0;
            let element = if self.sets.starting & bit != 0 { self.next_element } else { 0 };
            let line = self.next_line[usize::from(put)];
            let rank = self.rank(earliest.max(mover.ready).max(line).max(element), put);
            best = select_unpredictable(rank < best.1, (bit, rank), best);
        }
        Choice { bit: best.0, start: best.1 >> 1 }
    }

    /// The line with the lowest goes next.
    #[inline(always)]
    fn rank(&self, start: Fine, put: bool) -> u64 {
        start << 1 | u64::from(put == self.last_was_put)
    }
}
