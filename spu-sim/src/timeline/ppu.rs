//! What the PPU does to an SPU's channels, and to its running.

use std::ops::Range;

use super::{Mailbox, NEVER, Timeline};

/// Why an SPU's next request waits for the PPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    NotStarted,
    /// At a `stop` with this code.
    Stopped(u16),
    /// With the rest of its group.
    Suspended,
}

impl Timeline {
    /// Writes one of an SPU's signal registers.
    pub fn signal(&mut self, spu: usize, register: usize, value: u32, accumulate: bool) {
        self.lanes[spu].channels.signal(register, value, accumulate);
        self.wake(spu);
    }

    /// The PPU reads an outbound mailbox, if one is named, and writes to the inbound one.
    pub fn exchange_mail(&mut self, spu: usize, collected: Option<Mailbox>, words: &[u32]) {
        let channels = &mut self.lanes[spu].channels;
        if let Some(mailbox) = collected {
            channels.collect(mailbox);
        }
        channels.mail(words);
        self.touch(spu);
    }

    /// Writes one as soon as the SPU has read the values before.
    pub fn signal_in_turn(&mut self, spu: usize, register: usize, value: u32) {
        self.lanes[spu].channels.signal_in_turn(register, value);
        self.touch(spu);
    }

    /// How many words of inbound mail the SPU has yet to read.
    pub fn unread_mail(&self, spu: usize) -> usize {
        self.lanes[spu].channels.unread_mail()
    }

    /// The word that is in an outbound mailbox.
    pub fn outbound(&self, spu: usize, mailbox: Mailbox) -> Option<u32> {
        self.lanes[spu].channels.outbound(mailbox)
    }

    pub fn hold_of(&self, spu: usize) -> Option<Hold> {
        self.lanes[spu].hold
    }

    /// Keeps the SPU from its next request, or lets it go on.
    pub fn hold(&mut self, spu: usize, hold: Option<Hold>) {
        self.lanes[spu].hold = hold;
        self.touch(spu);
    }

    /// The PPU has stored to main memory.
    pub fn store(&mut self, addresses: Range<u32>) {
        self.atomics.written(addresses.start, addresses.end, self.now);
        self.after_store();
    }

    /// Whether nothing will happen until the PPU acts.
    pub fn is_still(&self) -> bool {
        self.mfcs.earliest().0.min(self.requests.earliest().0) == NEVER
    }

    /// Something that the SPU can see has changed.
    pub fn touch(&mut self, spu: usize) {
        self.touched |= 1 << spu;
        self.wake(spu);
    }
}
