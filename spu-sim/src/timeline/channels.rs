//! The state behind one SPU's channels: mailboxes, signals and statuses, and the events that they raise.
//!
//! An event that belongs to a channel comes when that channel's count leaves 0, and not with each word.

use std::collections::VecDeque;

use spu_isa::channel::*;

use super::NEVER;
use super::decrementer::Decrementer;
use super::events::{self, Events};
use crate::machine::Machine;
use crate::request::{IdleTags, TagMode, TagQuery};

pub(crate) const INBOX_DEPTH: usize = 4;

/// One of an SPU's two outbound mailboxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mailbox {
    /// `SPU_WrOutMbox`.
    Plain,
    /// `SPU_WrOutIntrMbox`.
    Interrupt,
}

/// One of an SPU's two signal notification registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalRegister {
    /// `SPU_RdSigNotify1`.
    One,
    /// `SPU_RdSigNotify2`.
    Two,
}

/// The answer to a tag status request.
#[derive(Clone, Copy)]
pub(super) struct TagStatus {
    pub idle: IdleTags,
    /// When it can be read.
    pub ready: u64,
    pub query: TagQuery,
}

pub(super) struct Channels {
    pub events: Events,
    decrementer: Decrementer,
    signals: [Option<u32>; 2],
    /// Values that the PPU writes as soon as their register has been read.
    later_signals: [VecDeque<u32>; 2],
    /// Past the fourth, words are ones that the PPU writes as soon as there is room.
    inbox: VecDeque<u32>,
    outbox: [Option<u32>; 2],
    /// The request that has yet to be met.
    pub tag_query: Option<TagQuery>,
    pub tag_status: Option<TagStatus>,
    /// The tags whose lists have stalled since the last read.
    pub stalled_tags: u32,
    pub atomic_status: Option<u32>,
}

impl Channels {
    pub fn new(machine: &Machine) -> Channels {
        Channels {
            events: Events::default(),
            decrementer: Decrementer::new(machine.clock.decrementer_tick),
            signals: [None; 2],
            later_signals: Default::default(),
            inbox: VecDeque::new(),
            outbox: [None; 2],
            tag_query: None,
            tag_status: None,
            stalled_tags: 0,
            atomic_status: None,
        }
    }

    /// Brings the decrementer's event up to date.
    pub fn catch_up(&mut self, now: u64) {
        if self.decrementer.catch_up(now) {
            self.events.raise(events::DECREMENTER);
        }
    }

    /// When the decrementer will set the count of events.
    pub fn alarm(&self) -> u64 {
        let is_armed = self.events.mask() & events::DECREMENTER != 0 && !self.events.count();
        if is_armed { self.decrementer.due } else { NEVER }
    }

    /// Answers the tag status request if it is met, for reading from `ready` on. The channel holds
    /// one answer, so while an older one is unread the new one is lost.
    pub fn update_tag_status(&mut self, busy_tags: u32, ready: u64) {
        let is_met = |query: &mut TagQuery| match query.mode {
            TagMode::Immediate => true,
            TagMode::Any => query.mask & !busy_tags != 0,
            TagMode::All => query.mask & busy_tags == 0,
        };
        if let Some(query) = self.tag_query.take_if(is_met)
            && self.tag_status.is_none()
        {
            let idle = IdleTags { mask: query.mask & !busy_tags, before: query.before };
            self.tag_status = Some(TagStatus { idle, ready, query });
            self.events.raise(events::TAG_STATUS);
        }
    }

    pub fn list_stalled(&mut self, tag: u8) {
        if self.stalled_tags == 0 {
            self.events.raise(events::LIST_STALL);
        }
        self.stalled_tags |= 1 << tag;
    }

    pub fn signal(&mut self, register: usize, value: u32, accumulate: bool) {
        let old = self.signals[register];
        if old.is_none() {
            self.events.raise(events::SIGNALS[register]);
        }
        self.signals[register] = Some(value | old.filter(|_| accumulate).unwrap_or(0));
    }

    /// Writes a signal register as soon as that overwrites nothing.
    pub fn signal_in_turn(&mut self, register: usize, value: u32) {
        match self.signals[register] {
            Some(_) => self.later_signals[register].push_back(value),
            None => self.signal(register, value, false),
        }
    }

    fn take_signal(&mut self, register: usize) -> Option<u32> {
        let value = self.signals[register].take();
        if let Some(next) = self.later_signals[register].pop_front() {
            self.signal(register, next, false);
        }
        value
    }

    /// How many words the SPU has yet to read.
    pub fn unread_mail(&self) -> usize {
        self.inbox.len()
    }

    pub fn outbound(&self, mailbox: Mailbox) -> Option<u32> {
        self.outbox[mailbox as usize]
    }

    pub fn mail(&mut self, words: &[u32]) {
        if self.inbox.is_empty() && !words.is_empty() {
            self.events.raise(events::INBOUND_MAIL);
        }
        self.inbox.extend(words);
    }

    /// False once so many words are waiting that replies to a loop of prints would only pile up. A
    /// real mailbox loses words from the fifth on.
    pub fn reads_its_mail(&self) -> bool {
        self.inbox.len() < 1 << 20
    }

    /// The PPU reads an outbound mailbox.
    pub fn collect(&mut self, mailbox: Mailbox) {
        self.outbox[mailbox as usize] = None;
        self.events.raise(match mailbox {
            Mailbox::Plain => events::MAILBOX_ROOM,
            Mailbox::Interrupt => events::INTERRUPT_MAILBOX_ROOM,
        });
    }

    pub fn count(&self, channel: u8, now: u64, queue_room: usize) -> u32 {
        let ready = match channel {
            MFC_CMD => return queue_room as u32,
            RD_IN_MBOX => return self.inbox.len().min(INBOX_DEPTH) as u32,
            RD_EVENT_STAT => self.events.count(),
            RD_SIG_NOTIFY_1 => self.signals[0].is_some(),
            RD_SIG_NOTIFY_2 => self.signals[1].is_some(),
            // A program that can see the event must find the status too.
            RD_TAG_STAT => self.tag_status.is_some_and(|status| {
                status.ready <= now || self.events.mask() & events::TAG_STATUS != 0
            }),
            RD_LIST_STALL_STAT => self.stalled_tags != 0,
            RD_ATOMIC_STAT => self.atomic_status.is_some(),
            WR_OUT_MBOX => self.outbox[0].is_none(),
            WR_OUT_INTR_MBOX => self.outbox[1].is_none(),
            _ => describe(channel).is_some(),
        };
        ready.into()
    }

    /// Reads a channel whose count is not 0.
    pub fn read(&mut self, channel: u8, now: u64) -> u32 {
        let value = match channel {
            RD_EVENT_STAT => Some(self.events.read()),
            RD_EVENT_MASK => Some(self.events.mask()),
            RD_SIG_NOTIFY_1 => self.take_signal(0),
            RD_SIG_NOTIFY_2 => self.take_signal(1),
            RD_DEC => Some(self.decrementer.value(now)),
            RD_TAG_STAT => self.tag_status.take().map(|status| status.idle.mask),
            RD_LIST_STALL_STAT => Some(std::mem::take(&mut self.stalled_tags)),
            RD_ATOMIC_STAT => self.atomic_status.take(),
            _ => self.inbox.pop_front(),
        };
        value.unwrap_or_default()
    }

    /// Writes a channel whose count is not 0.
    pub fn write(&mut self, channel: u8, value: u32, now: u64) {
        match channel {
            WR_EVENT_MASK => self.events.set_mask(value),
            WR_EVENT_ACK => {
                if value & !self.events.mask() & events::DECREMENTER != 0 {
                    self.decrementer.stop(now);
                }
                self.events.acknowledge(value);
            }
            WR_DEC => {
                if self.decrementer.load(value, now) {
                    self.events.raise(events::DECREMENTER);
                }
            }
            // Transfers land whole, so none is ever part of the way to this SPU.
            WR_MS_SYNC_REQ => self.events.raise(events::MULTISOURCE_SYNC),
            _ => self.outbox[usize::from(channel == WR_OUT_INTR_MBOX)] = Some(value),
        }
    }
}
