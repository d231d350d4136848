//! Lost updates between SPUs that run shared work: a put over another's put that it does not come after.
//! The [PPU's](ppu) stores count as puts.
//!
//! ```c
//! // SPU 0                        // SPU 1
//! put(counter); wait();           do { get(flag); wait(); } while (!flag);
//! put(flag);                      put(counter);
//! ```
//!
//! Each SPU, and the PPU, is a *party* with a vector clock of the puts that it knows to be complete.
//! SPU 0 knows of its counter's put once it has waited. The flag's put carries that clock, SPU 1's get
//! of the flag takes it in, and so SPU 1's put comes after SPU 0's. Signals, mail, and the start and end
//! of work carry clocks too. A get races with nothing here, since that is how a flag is polled.
//!
//! Where it cannot be told what a program knows, it is taken to know more, which can hide a race and
//! never makes one up. Loads and stores are not seen, so an SPU knows of whatever lands in its local
//! store, and a get from there learns all that the owner knows.

mod clock;
mod last_puts;
mod ppu;

use std::ops::Range;
use std::sync::Arc;

use spu_isa::channel::*;

use clock::{Clock, Stream};
use last_puts::LastPuts;
use ppu::Unfinished;

use crate::address_map::{self, SIGNALS, Target};
use crate::fault::{Fault, FaultKind, RacingTransfer, Site};
use crate::memory::Regions;
use crate::mfc::{Action, Command, Element, Mfc};
use crate::request::{Answer, Request};
use crate::timeline::Mailbox;
use crate::work::Work;

/// All puts are forgotten when they take about this much of the host's memory. Only what happens after a
/// put can order it before another, so the later ones are still judged rightly.
const MOST_BYTES: usize = 64 << 20;
/// What a remembered put takes, besides its clock.
const PUT_BYTES: usize = 160;

/// The channels through which an SPU hears from others.
const INCOMING: [u8; 5] =
    [RD_SIG_NOTIFY_1, RD_SIG_NOTIFY_2, RD_IN_MBOX, WR_OUT_MBOX, WR_OUT_INTR_MBOX];

pub(crate) struct Order {
    /// The SPUs, and then the PPU.
    parties: Vec<Party>,
    streams: usize,
    /// Whether the PPU loads and stores while SPUs run.
    has_ppu: bool,
    /// By effective address, so local stores are here too.
    puts: LastPuts<Arc<Put>>,
}

#[derive(Default)]
struct Party {
    clock: Clock,
    work: Option<Arc<Work>>,
    /// Each tag that it has put with, and that tag's stream.
    streams: Vec<(u8, Stream)>,
    /// A command's number is this plus its id, so numbers go on from one piece of work to the next.
    first_number: u64,
    next_number: u64,
    /// The id of each put whose data has yet to move, and the clock at its issue.
    issued: Vec<(u64, Clock)>,
    /// What it learns by finding each of [`INCOMING`] ready.
    incoming: [Clock; INCOMING.len()],
    /// The channel that its request waits for, or counts.
    asked: Option<Asked>,
    /// The addresses of its last get, unless it has put since.
    last_get: Range<u32>,
    /// The addresses of its last `getllar`.
    reserved: Range<u32>,
    race: Option<Box<Fault>>,
    /// Its puts that were in flight at its last mail, and at the last that the PPU has read.
    mailed: Vec<Unfinished>,
    announced: Vec<Unfinished>,
}

#[derive(Clone, Copy)]
enum Asked {
    Wait(u8),
    Count(u8),
}

/// A put whose data has moved.
pub(crate) struct Put {
    party: usize,
    stream: Stream,
    number: u64,
    /// What is known to whoever sees it, apart from the put itself.
    clock: Clock,
    action: Action,
    /// A store of the PPU's has none.
    origin: Option<Origin>,
}

/// The command of an SPU's put.
struct Origin {
    id: u64,
    name: &'static str,
    site: Site,
    work: Arc<Work>,
}

impl Origin {
    fn new(command: &Command, work: Arc<Work>) -> Origin {
        Origin { id: command.id, name: command.kind.name, site: command.site, work }
    }

    fn race(&self, cause: String, help: &str) -> Box<Fault> {
        Fault::new(FaultKind::DmaRace, self.site.place(&self.work.image.debug), cause, help)
    }
}

impl Put {
    fn show_to(&self, clock: &mut Clock) {
        clock.join(&self.clock);
        clock.advance(self.stream, self.number + 1);
    }
}

impl Order {
    pub fn new(spus: usize) -> Order {
        let parties = (0..=spus).map(|_| Party::default()).collect();
        Order { parties, streams: ppu::STREAM + 1, has_ppu: false, puts: LastPuts::new() }
    }

    fn ppu(&self) -> usize {
        self.parties.len() - 1
    }

    fn tell(&mut self, speaker: usize, listener: usize) {
        if let Ok([speaker, listener]) = self.parties.get_disjoint_mut([speaker, listener]) {
            listener.clock.join(&speaker.clock);
        }
    }

    /// The PPU starts shared work.
    pub fn begin(&mut self, spu: usize, work: Arc<Work>) {
        let clock = self.parties[self.ppu()].clock.clone();
        let Party { streams, next_number, .. } = std::mem::take(&mut self.parties[spu]);
        self.parties[spu] = Party {
            clock,
            work: Some(work),
            streams,
            first_number: next_number,
            next_number,
            ..Party::default()
        };
    }

    /// The PPU finds that an SPU and its MFC have stopped.
    pub fn end(&mut self, spu: usize) {
        let party = &mut self.parties[spu];
        if party.work.take().is_some() {
            for &(_, stream) in &party.streams {
                party.clock.advance(stream, party.next_number);
            }
            self.tell_ppu(spu);
        }
    }

    /// No work is left that could race with the puts so far.
    pub fn forget_puts(&mut self) {
        self.puts.clear();
    }

    /// The PPU gets mail or text from an SPU.
    pub fn tell_ppu(&mut self, spu: usize) {
        self.tell(spu, self.ppu());
    }

    /// The PPU resumes an SPU, or writes to its local store.
    pub fn tell_spu(&mut self, spu: usize) {
        self.tell(self.ppu(), spu);
    }

    /// The PPU writes one of an SPU's signal registers.
    pub fn signal(&mut self, spu: usize, register: usize) {
        let clock = self.parties[self.ppu()].clock.clone();
        self.send(spu, [RD_SIG_NOTIFY_1, RD_SIG_NOTIFY_2][register], &clock);
    }

    /// The PPU reads one of an SPU's outbound mailboxes, or else writes to its inbound one.
    pub fn use_mailbox(&mut self, spu: usize, collected: Option<Mailbox>) {
        let channel = match collected {
            Some(Mailbox::Plain) => WR_OUT_MBOX,
            Some(Mailbox::Interrupt) => WR_OUT_INTR_MBOX,
            None => RD_IN_MBOX,
        };
        let party = &mut self.parties[spu];
        if collected.is_some() && !party.mailed.is_empty() {
            party.announced = std::mem::take(&mut party.mailed);
        }
        let clock = self.parties[self.ppu()].clock.clone();
        self.send(spu, channel, &clock);
    }

    fn send(&mut self, spu: usize, channel: u8, clock: &Clock) {
        let place = INCOMING.iter().position(|&incoming| incoming == channel);
        self.parties[spu].incoming[place.expect("others reach an SPU through these")].join(clock);
    }

    /// Notes an SPU's next request, and which of its puts it has seen complete by then.
    pub fn request(&mut self, spu: usize, request: &Request, mfc: &Mfc) {
        let party = &mut self.parties[spu];
        party.next_number = party.first_number + mfc.next_id();
        for &(tag, stream) in &party.streams {
            party.clock.advance(stream, party.first_number + mfc.complete_below(tag));
        }
        party.asked = match request {
            Request::Read(channel) | Request::Write(channel, _) => Some(Asked::Wait(*channel)),
            Request::Count(channel) => Some(Asked::Count(*channel)),
            Request::Idle(idle) => Some(Asked::Count(idle.channel)),
            _ => None,
        };
        if let Some(put) = request.command().filter(|command| is_put(command)) {
            if party.streams.iter().all(|&(tag, _)| tag != put.tag) {
                party.streams.push((put.tag, self.streams));
                self.streams += 1;
            }
            party.issued.push((put.id, party.clock.clone()));
        }
    }

    /// That request has been served. With interrupts enabled, an event is heard unasked.
    pub fn answer(&mut self, spu: usize, answer: &Answer, interrupts_enabled: bool) {
        let party = &mut self.parties[spu];
        let ready = match party.asked.take() {
            _ if answer.event_pending && interrupts_enabled => RD_EVENT_STAT,
            Some(Asked::Wait(channel)) => channel,
            Some(Asked::Count(channel)) if answer.value != 0 => channel,
            _ => return,
        };
        for (&channel, clock) in INCOMING.iter().zip(&party.incoming) {
            if ready == channel || ready == RD_EVENT_STAT {
                party.clock.join(clock);
            }
        }
        if ready == RD_EVENT_STAT {
            let line = party.reserved.clone();
            self.see(spu, line);
        }
    }

    /// The data of a get has moved.
    pub fn get(&mut self, spu: usize, command: &Command) {
        for element in &command.elements {
            let addresses = element.ea..element.ea_end();
            match address_map::target(element.ea) {
                Target::Spu { spu: owner, .. } => self.tell(owner, spu),
                _ => self.see(spu, addresses.clone()),
            }
            let party = &mut self.parties[spu];
            if command.action() == Action::Getllar {
                party.reserved = addresses.clone();
            }
            party.last_get = addresses;
        }
    }

    fn see(&mut self, spu: usize, addresses: Range<u32>) {
        let clock = &mut self.parties[spu].clock;
        for (_, put) in self.puts.within(addresses).filter(|(_, put)| put.party != spu) {
            put.show_to(clock);
        }
    }

    /// The data of a command is about to move. If it is a put, each element then goes to [`Order::put`].
    pub fn begin_put(&mut self, spu: usize, command: &Command) -> Option<Arc<Put>> {
        let party = &mut self.parties[spu];
        let place = party.issued.iter().position(|&(id, _)| id == command.id)?;
        let (_, mut clock) = party.issued.swap_remove(place);
        let &(_, stream) = party.streams.iter().find(|&&(tag, _)| tag == command.tag)?;
        let number = party.first_number + command.id;
        if command.after_all | command.after_tag != 0 {
            // The gets that it has waited behind have brought more than was known at its issue.
            clock.join(&party.clock);
            for &(tag, stream) in &party.streams {
                clock.advance(stream, party.first_number + command.follows_below(tag));
            }
        }
        if command.stalls {
            // The program sees this stretch complete by its stall, which the tag does not show.
            party.clock.advance(stream, number + 1);
        }
        Some(Arc::new(Put {
            party: spu,
            stream,
            number,
            clock,
            action: command.action(),
            origin: Some(Origin::new(command, party.work.clone()?)),
        }))
    }

    /// Holds one element against the puts that it overwrites, and takes their place. For an atomic
    /// store, `changed` has bit n set if it changes byte n of its line.
    pub fn put(&mut self, put: &Arc<Put>, element: Element, changed: u128, regions: &Regions) {
        let addresses = element.ea..element.ea_end();
        if let Target::Spu { spu: owner, offset } = address_map::target(element.ea) {
            if let Some(register) = SIGNALS.iter().position(|&at| at == offset) {
                return self.send(owner, [RD_SIG_NOTIFY_1, RD_SIG_NOTIFY_2][register], &put.clock);
            }
            put.show_to(&mut self.parties[owner].clock);
        }
        let last_get = std::mem::take(&mut self.parties[put.party].last_get);
        let has_read = last_get.start < addresses.end && addresses.start < last_get.end;
        let is_lost = |(part, old): &(Range<u32>, &Arc<Put>)| {
            let is_unordered = old.party != put.party && !put.clock.knows(old.stream, old.number);
            let is_changed = |address| changed >> (address - element.ea) & 1 != 0;
            // Of atomic stores the last is meant to win, unless it was made from a line that is now old.
            is_unordered
                && (!put.action.is_atomic()
                    || !old.action.is_atomic()
                    || has_read && part.clone().any(is_changed))
        };
        // A `putllc` succeeds only on the line that its `getllar` saw.
        if put.action != Action::Putllc
            && let Some((part, old)) = self.puts.within(addresses.clone()).find(is_lost)
        {
            let race = &mut self.parties[put.party].race;
            *race = race.take().or_else(|| lost_update(put, old, part.start, regions));
        }

        self.make_room();
        if put.action != Action::Putllc {
            return self.puts.set(addresses, put.clone());
        }
        // The bytes that it leaves as they were stay another's to put, as in a ticket lock.
        let mut rest = changed;
        while rest != 0 {
            let start = rest.trailing_zeros();
            let end = start + (rest >> start).trailing_ones();
            self.puts.set(element.ea + start..element.ea + end, put.clone());
            rest &= u128::MAX.unbounded_shl(end);
        }
    }

    fn make_room(&mut self) {
        if self.puts.len() * (PUT_BYTES + size_of::<u64>() * self.streams) > MOST_BYTES {
            self.puts.clear();
        }
    }

    /// The first race that one of the SPU's puts has come second in.
    pub fn take_race(&mut self, spu: usize) -> Option<Box<Fault>> {
        self.parties[spu].race.take()
    }
}

fn is_put(command: &Command) -> bool {
    !command.action().is_get() && !command.elements.is_empty()
}

fn name_of(address: u32, regions: &Regions) -> String {
    match (address_map::target(address), regions.containing(address)) {
        (Target::Spu { spu, offset }, _) => format!("SPU {spu}'s local store at {offset:#07x}"),
        (_, Some(region)) => {
            let byte = address - region.address;
            format!("main memory at {address:#x} (byte {byte} of `{}`)", region.name)
        }
        _ => format!("main memory at {address:#x}"),
    }
}

/// The fault is at the later put, unless that is the PPU's.
#[cold]
fn lost_update(new: &Put, old: &Put, address: u32, regions: &Regions) -> Option<Box<Fault>> {
    let bytes = name_of(address, regions);
    let other = old.origin.as_ref().map(|it| it.site.place(&it.work.image.debug));
    let writer = new.origin.as_ref().map_or("the PPU".into(), |it| format!("a {}", it.name));
    let earlier = match old.origin.as_ref().zip(other.as_ref()) {
        Some((Origin { name, .. }, place)) => {
            format!("SPU {} wrote with the {name} at {place}", old.party)
        }
        None => "the PPU wrote".into(),
    };
    let cause = format!("{writer} writes {bytes} over what {earlier}, and nothing orders the two");
    let help = "one of the two updates is lost: change shared data with getllar and putllc, give each \
                SPU its own bytes, or wait for the first put and then tell the other SPU by a signal, \
                mail or a flag";
    let mut fault = new.origin.as_ref().or(old.origin.as_ref())?.race(cause, help);
    fault.other = other.filter(|_| new.origin.is_some());
    for put in [old, new] {
        let racer = |it: &Origin| RacingTransfer { id: it.id, spu: Some(put.party), cycle: None };
        fault.racers.extend(put.origin.as_ref().map(racer));
    }
    Some(fault)
}
