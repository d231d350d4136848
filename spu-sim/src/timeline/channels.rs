//! The state behind one SPU's channels: events, the decrementer, mailboxes, signals and statuses.

use std::collections::VecDeque;

use spu_isa::channel::*;

use super::NEVER;
use crate::request::TagMode;

pub(super) mod event {
    pub const TAG_STATUS: u32 = 0x1;
    pub const LIST_STALL: u32 = 0x2;
    pub const QUEUE_ROOM: u32 = 0x8;
    pub const INBOUND_MAIL: u32 = 0x10;
    pub const DECREMENTER: u32 = 0x20;
    pub const INTERRUPT_MAILBOX_ROOM: u32 = 0x40;
    pub const MAILBOX_ROOM: u32 = 0x80;
    pub const SIGNALS: [u32; 2] = [0x200, 0x100];
    pub const RESERVATION_LOST: u32 = 0x400;
    pub const MULTISOURCE_SYNC: u32 = 0x1000;
}

const INBOX_DEPTH: usize = 4;

/// One of an SPU's two outbound mailboxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mailbox {
    /// `SPU_WrOutMbox`.
    Plain,
    /// `SPU_WrOutIntrMbox`.
    Interrupt,
}

#[derive(Default)]
pub(super) struct Channels {
    pub events: u32,
    event_mask: u32,
    /// The decrementer's value at tick 0.
    decrementer: u32,
    /// When its top bit next rises. It raises no event until it has been loaded.
    decrementer_due: Option<u64>,
    signals: [Option<u32>; 2],
    /// Past the fourth, words are ones that the PPU writes as soon as there is room.
    inbox: VecDeque<u32>,
    outbox_full: [bool; 2],
    pub tag_query: Option<(u32, TagMode)>,
    /// The status, and when it can be read.
    pub tag_status: Option<(u32, u64)>,
    pub stalled_tags: u32,
    pub atomic_status: Option<u32>,
}

impl Channels {
    /// Brings the decrementer's event up to date. `tick` is its period.
    pub fn catch_up(&mut self, now: u64, tick: u64) {
        if let Some(due) = self.decrementer_due.filter(|&due| due <= now) {
            self.events |= event::DECREMENTER;
            self.decrementer_due = Some(due + (now - due + 1).next_multiple_of(tick << 32));
        }
    }

    pub fn pending_events(&self) -> u32 {
        self.events & self.event_mask
    }

    /// When the decrementer raises an enabled event.
    pub fn alarm(&self) -> u64 {
        self.decrementer_due.filter(|_| self.event_mask & event::DECREMENTER != 0).unwrap_or(NEVER)
    }

    /// Answers the tag status request if it is met, for reading from `ready` on.
    pub fn update_tag_status(&mut self, busy_tags: u32, ready: u64) {
        let met = |&mut (mask, mode): &mut (u32, TagMode)| match mode {
            TagMode::Immediate => true,
            TagMode::Any => mask & !busy_tags != 0,
            TagMode::All => mask & busy_tags == 0,
        };
        if let Some((mask, _)) = self.tag_query.take_if(met) {
            self.tag_status = Some((mask & !busy_tags, ready));
            self.events |= event::TAG_STATUS;
        }
    }

    pub fn signal(&mut self, register: usize, value: u32, accumulate: bool) {
        let old = self.signals[register].filter(|_| accumulate);
        self.signals[register] = Some(value | old.unwrap_or(0));
        self.events |= event::SIGNALS[register];
    }

    pub fn mail(&mut self, words: &[u32]) {
        self.inbox.extend(words);
        self.events |= if words.is_empty() { 0 } else { event::INBOUND_MAIL };
    }

    /// The PPU reads an outbound mailbox.
    pub fn collect(&mut self, mailbox: Mailbox) {
        self.outbox_full[mailbox as usize] = false;
        self.events |= [event::MAILBOX_ROOM, event::INTERRUPT_MAILBOX_ROOM][mailbox as usize];
    }

    pub fn count(&self, channel: u8, now: u64, queue_room: usize) -> u32 {
        let ready = match channel {
            MFC_CMD => return queue_room as u32,
            RD_IN_MBOX => return self.inbox.len().min(INBOX_DEPTH) as u32,
            RD_EVENT_STAT => self.pending_events() != 0,
            RD_SIG_NOTIFY_1 => self.signals[0].is_some(),
            RD_SIG_NOTIFY_2 => self.signals[1].is_some(),
            RD_TAG_STAT => self.tag_status.is_some_and(|(_, ready)| ready <= now),
            RD_LIST_STALL_STAT => self.stalled_tags != 0,
            RD_ATOMIC_STAT => self.atomic_status.is_some(),
            WR_OUT_MBOX => !self.outbox_full[0],
            WR_OUT_INTR_MBOX => !self.outbox_full[1],
            _ => describe(channel).is_some(),
        };
        ready.into()
    }

    /// Reads a channel whose count is not 0.
    pub fn read(&mut self, channel: u8, now: u64, tick: u64) -> u32 {
        let value = match channel {
            RD_EVENT_STAT => Some(self.pending_events()),
            RD_EVENT_MASK => Some(self.event_mask),
            RD_SIG_NOTIFY_1 => self.signals[0].take(),
            RD_SIG_NOTIFY_2 => self.signals[1].take(),
            RD_DEC => Some(self.decrementer.wrapping_sub((now / tick) as u32)),
            RD_TAG_STAT => self.tag_status.take().map(|(status, _)| status),
            RD_LIST_STALL_STAT => Some(std::mem::take(&mut self.stalled_tags)),
            RD_ATOMIC_STAT => self.atomic_status.take(),
            _ => self.inbox.pop_front(),
        };
        value.unwrap_or_default()
    }

    /// Writes a channel whose count is not 0.
    pub fn write(&mut self, channel: u8, value: u32, now: u64, tick: u64) {
        match channel {
            WR_EVENT_MASK => self.event_mask = value,
            WR_EVENT_ACK => self.events &= !value,
            WR_DEC => {
                let was_negative = (self.decrementer.wrapping_sub((now / tick) as u32) as i32) < 0;
                if self.decrementer_due.is_some() && !was_negative && (value as i32) < 0 {
                    self.events |= event::DECREMENTER;
                }
                self.decrementer = value.wrapping_add((now / tick) as u32);
                self.decrementer_due = Some((now / tick + u64::from(value) + 1) * tick);
            }
            // Transfers land whole, so none is ever part of the way to this SPU.
            WR_MS_SYNC_REQ => self.events |= event::MULTISOURCE_SYNC,
            _ => self.outbox_full[usize::from(channel == WR_OUT_INTR_MBOX)] = true,
        }
    }
}
