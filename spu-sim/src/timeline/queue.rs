//! One MFC's command queue: which commands may move, and when each has landed.

use std::ops::Range;

use super::NEVER;
use super::bus::{Bus, FINE, Fine, fine};
use super::lines::Sender;
use crate::debug;
use crate::machine::DmaTiming;
use crate::mfc::{Command, Elements};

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

pub(super) struct Queue {
    /// In order of issue.
    entries: Vec<Queued>,
    depth: usize,
    /// It has those that are moving.
    sender: Sender,
    /// When [`Queue::send_lines`] has more to do.
    next_burst: u64,
    /// The earliest of the entries' landings.
    next_landing: u64,
    list_start: Fine,
    /// The least that a line takes.
    least_latency: u64,
    /// What every command takes, if it does not go over the bus.
    pub fixed_time: Option<u64>,
}

impl Queue {
    pub fn new(timing: &DmaTiming) -> Queue {
        Queue {
            entries: Vec::new(),
            depth: timing.queue_depth as usize,
            sender: Sender::new(timing),
            next_burst: NEVER,
            next_landing: NEVER,
            list_start: fine(timing.list_start),
            least_latency: timing
                .get_latency
                .min(timing.put_latency)
                .min(timing.local_store_latency) as u64,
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
        self.sender.clear();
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

    /// None of its commands lands before this.
    #[inline]
    pub fn earliest_landing(&self) -> u64 {
        self.next_landing.min(self.next_burst.saturating_add(self.least_latency))
    }

    /// There must be room.
    pub fn push(&mut self, command: Command, now: u64, bus: &Bus) {
        self.add(command, now, bus);
        self.release(self.entries.len() - 1, now);
    }

    #[inline(always)]
    fn add(&mut self, command: Command, now: u64, bus: &Bus) {
        if let Some(first) = command.elements.first().filter(|_| self.entries.is_empty()) {
            self.sender.start_none_before(now * FINE + bus.cold_start(first.ea, now * FINE));
        }
        let slot =
            self.entries.iter().fold(0u32, |used, entry| used | 1 << entry.slot).trailing_ones();
        self.entries.push(Queued { command, slot, issued: now, phase: Phase::Ordered, ready: 0 });
    }

    /// [`Queue::push`], for a caller that is about to send the burst at `now`. A plain command that has the MFC
    /// to itself is sent here, and this gives the bytes of that.
    #[inline(always)]
    pub fn push_and_send(&mut self, spu: usize, command: Command, now: u64, bus: &mut Bus) -> u32 {
        let is_plain = matches!(command.elements, Elements::One(_))
            && !command.kind.list
            && command.after_all | command.after_tag == 0;
        if !is_plain || !self.sender.is_idle() || self.fixed_time.is_some() {
            self.push(command, now, bus);
            return 0;
        }
        self.add(command, now, bus);
        let entry = self.entries.last_mut().expect("it has just been added");
        entry.ready = now * FINE;
        let (bytes, landing) =
            self.sender.send_alone(&entry.command, entry.slot, spu, entry.ready, bus);
        entry.phase = landing.map_or(Phase::Moving, Phase::Landing);
        match landing {
            Some(at) => self.next_landing = self.next_landing.min(at),
            None => self.next_burst = now,
        }
        bytes
    }

    pub fn resume(&mut self, command: Command, now: u64) {
        if let Some(index) = self.entries.iter().position(|entry| entry.command.id == command.id) {
            let entry = &mut self.entries[index];
            (entry.command, entry.issued, entry.phase) = (command, now, Phase::Ordered);
            self.release(index, now);
        }
    }

    /// Starts the waiting entry at `index` unless it is ordered behind one that is still here.
    fn release(&mut self, index: usize, now: u64) {
        let (earlier, [entry, ..]) = self.entries.split_at_mut(index) else { return };
        if earlier.iter().any(|old| entry.command.follows(old.command.id, old.command.tag)) {
            return;
        }
        entry.ready = now * FINE + if entry.command.kind.list { self.list_start } else { 0 };
        if self.fixed_time.is_some() || entry.command.elements.is_empty() {
            let at = now + self.fixed_time.unwrap_or(1);
            (entry.phase, self.next_landing) = (Phase::Landing(at), self.next_landing.min(at));
        } else {
            (entry.phase, self.next_burst) = (Phase::Moving, now);
            let older = earlier.iter().filter(|old| old.phase == Phase::Moving).count();
            self.sender.add(&entry.command, entry.slot, entry.ready, older);
        }
    }

    /// Whether [`Queue::send_lines`] has something to do by `now`.
    #[inline]
    pub fn has_burst(&self, now: u64) -> bool {
        self.next_burst <= now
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
            for later in index..self.entries.len() {
                if self.entries[later].phase == Phase::Ordered {
                    self.release(later, now);
                }
            }
        }
        let landing =
            |entry: &Queued| if let Phase::Landing(at) = entry.phase { at } else { NEVER };
        self.next_landing = self.entries.iter().map(landing).fold(NEVER, u64::min);
    }

    /// Books the lines that start soon, and gives how many bytes they hold.
    #[inline(always)]
    pub fn send_lines(&mut self, spu: usize, now: u64, bus: &mut Bus) -> u32 {
        if !self.has_burst(now) {
            return 0;
        }
        let burst = self.sender.send(spu, now * FINE, bus);
        self.next_burst = burst.next.unwrap_or(NEVER);
        while let Some((slot, at)) = self.sender.finished.pop() {
            let entry = self.entries.iter_mut().find(|entry| entry.slot == slot);
            entry.expect("it stays until it has landed").phase = Phase::Landing(at);
            self.next_landing = self.next_landing.min(at);
        }
        burst.bytes
    }
}

impl Queued {
    /// When its first line would be on its way on an idle bus.
    pub fn first_line(&self, bus: &Bus) -> Range<u64> {
        let released = self.ready / FINE;
        released..released + bus.latency(&self.command)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::machine::Machine;
    use crate::mfc::{Element, Kind};

    /// Two MFCs on one bus, and all that they have done.
    struct Pair {
        bus: Bus,
        queues: [Queue; 2],
        history: Vec<(u64, usize, &'static str, u64)>,
    }

    impl Pair {
        fn run_until(&mut self, end: u64) {
            loop {
                let (now, spu) = (self.queues.iter().map(Queue::due).zip(0..)).min().unwrap();
                if now > end {
                    return;
                }
                let queue = &mut self.queues[spu];
                if let Some((index, landed)) = queue.landed(now) {
                    self.history.push((now, spu, "landed", landed.command.id));
                    queue.finish(index, now);
                } else {
                    let bytes = queue.send_lines(spu, now, &mut self.bus);
                    self.history.push((now, spu, "sent", bytes.into()));
                }
            }
        }
    }

    fn random_command(random: &mut Rng, id: u64) -> Command {
        let kind = Kind::decode([0x20, 0x40, 0x40, 0x44][random.usize(..4)]).unwrap();
        let most_quadwords = [1, 8, 64, 1024][random.usize(..4)];
        let [ls, ea] = [(); 2].map(|()| 16 * random.u32(..64));
        let size = 16 * random.u32(1..=most_quadwords);
        Command {
            elements: Elements::One(Element { ls, ea: 0x10_0000 + ea, size }),
            after_tag: if random.u8(..8) == 0 { id } else { 0 },
            ..Command::new(kind, id, 0, Default::default())
        }
    }

    fn history(seed: u64, sends_alone: bool) -> Vec<(u64, usize, &'static str, u64)> {
        let random = &mut Rng::with_seed(seed);
        let mut timing = Machine::default().dma;
        timing.lines_in_flight = [1, 3, 16, 256][random.usize(..4)];
        timing.line_interval = [1.5, 16.0, 200.0][random.usize(..3)];
        let queues = [(); 2].map(|()| Queue::new(&timing));
        let mut pair = Pair { bus: Bus::new(&timing, 2), queues, history: Vec::new() };
        pair.bus.has_traffic_between_spus = random.bool();
        let mut now = 0;
        for id in 0..200 {
            let most_cycles = [20, 300, 5000][random.usize(..3)];
            now += random.u64(..most_cycles);
            pair.run_until(now);
            let (spu, command) = (random.usize(..2), random_command(random, id));
            let Pair { bus, queues, history } = &mut pair;
            let queue = &mut queues[spu];
            let mut bytes = 0;
            match (queue.room(), sends_alone) {
                (0, _) => {}
                (_, true) => bytes = queue.push_and_send(spu, command, now, bus),
                (_, false) => queue.push(command, now, bus),
            }
            history.push((now, spu, "sent", (bytes + queue.send_lines(spu, now, bus)).into()));
        }
        pair.run_until(NEVER - 1);
        pair.history
    }

    #[test]
    fn a_command_that_is_sent_alone_takes_the_same_time() {
        for seed in 0..100 {
            assert_eq!(history(seed, true), history(seed, false), "seed {seed}");
        }
    }
}
