//! The PPU's own loads and stores.
//!
//! A store is a put that is complete at once. A load races with nothing, since that is how a flag is
//! polled, but for one mistake: an SPU mails that it is done before it has waited for its results to arrive.

use std::ops::Range;
use std::sync::Arc;

use super::clock::Stream;
use super::{Order, Origin, Put, is_put, lost_update, name_of};
use crate::address_map::{self, Target};
use crate::fault::Fault;
use crate::memory::Regions;
use crate::mfc::{Action, Command, LARGEST_FLAG, Mfc};

pub(super) const STREAM: Stream = 0;

/// A fault, and the SPU whose transfer it is placed at.
type Race = Option<(usize, Box<Fault>)>;

/// A put that its SPU has not waited for.
pub(super) struct Unfinished {
    command: Command,
    stream: Stream,
    number: u64,
}

impl Order {
    pub fn expect_ppu(&mut self) {
        self.has_ppu = true;
    }

    /// An SPU has sent mail.
    pub fn mail(&mut self, spu: usize, mfc: &Mfc) {
        if !self.has_ppu {
            return;
        }
        let party = &mut self.parties[spu];
        let is_data =
            |it: &&Command| is_put(it) && !it.action().is_atomic() && it.bytes() > LARGEST_FLAG;
        let unfinished = mfc.in_flight().into_iter().filter(is_data).filter_map(|command| {
            let &(_, stream) = party.streams.iter().find(|&&(tag, _)| tag == command.tag)?;
            let number = party.first_number + command.id;
            Some(Unfinished { command: command.clone(), stream, number })
        });
        party.mailed = unfinished.collect();
    }

    pub fn ppu_reads(&mut self, addresses: Range<u32>, regions: &Regions) -> Race {
        if let Target::Spu { spu, .. } = address_map::target(addresses.start) {
            self.tell_ppu(spu);
        }
        let race = (0..self.ppu()).find_map(|spu| self.early_read(spu, &addresses, regions));
        self.see(self.ppu(), addresses);
        race
    }

    fn early_read(&self, spu: usize, addresses: &Range<u32>, regions: &Regions) -> Race {
        let (party, known) = (&self.parties[spu], &self.parties[self.ppu()].clock);
        let mut unknown = party.announced.iter().filter(|put| !known.knows(put.stream, put.number));
        let (command, address) = unknown.find_map(|Unfinished { command, .. }| {
            let mut shared = (command.elements.iter())
                .map(|it| it.ea.max(addresses.start)..it.ea_end().min(addresses.end));
            Some((command, shared.find(|shared| !shared.is_empty())?.start))
        })?;
        let cause = format!(
            "the PPU reads {} after mail that was sent while the {command} may still be writing it",
            name_of(address, regions)
        );
        let help = format!("wait for tag {} before sending the mail", command.tag);
        Some((spu, Origin::new(command, party.work.clone()?).race(cause, &help)))
    }

    pub fn ppu_writes(&mut self, addresses: Range<u32>, regions: &Regions) -> Race {
        if addresses.is_empty() {
            return None;
        }
        let ppu = self.ppu();
        let party = &mut self.parties[ppu];
        let number = party.next_number;
        party.next_number += 1;
        party.clock.advance(STREAM, party.next_number);
        // The PPU's cache keeps its stores coherent with the SPUs' atomic commands.
        let (clock, action) = (party.clock.clone(), Action::Putlluc);
        let store =
            Arc::new(Put { party: ppu, stream: STREAM, number, clock, action, origin: None });
        let is_lost =
            |old: &Put| !old.action.is_atomic() && !store.clock.knows(old.stream, old.number);
        let lost = self.puts.within(addresses.clone()).find(|(_, old)| is_lost(old));
        let race = lost.and_then(|(part, old)| {
            Some((old.party, lost_update(&store, old, part.start, regions)?))
        });
        self.see(ppu, addresses.clone());
        if let Target::Spu { spu, .. } = address_map::target(addresses.start) {
            self.tell_spu(spu);
        }
        self.make_room();
        self.puts.set(addresses, store);
        race
    }
}
