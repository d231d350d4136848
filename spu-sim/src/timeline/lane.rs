//! One SPU's place in time: its clock, its request, and what it is charged.

use spu_isa::channel::*;

use super::Hold;
use super::channels::Channels;
use super::marks::LaneMarks;
use super::queue::Queue;
use crate::fault::Site;
use crate::machine::Machine;
use crate::mfc::Command;
use crate::request::{Answer, Request};
use crate::stats::{CycleClass, SpuStats};
use crate::work::Feeder;

pub(super) struct Lane {
    /// Every cycle before this one has been charged.
    pub clock: u64,
    pub stats: SpuStats,
    /// It has a program.
    pub active: bool,
    /// What it asked at `clock`, until that is served.
    pub request: Option<Request>,
    /// The request has been tried, and must wait.
    pub blocked: bool,
    pub site: Site,
    pub interruptible: bool,
    /// Its data moves apart from the timeline, so few of its landings are the driver's concern.
    pub is_isolated: bool,
    pub feeder: Feeder,
    pub hold: Option<Hold>,
    /// Its job is being loaded, so all waiting is [`CycleClass::Upload`].
    pub loading: bool,
    pub deadline: u64,
    /// The mask of the last tag status request.
    pub awaited_tags: u32,
    /// When that request was made, which may be yet to come.
    pub asked_for_tags: u64,
    /// That request was to be answered at once.
    pub polls_tags: bool,
    pub channels: Channels,
    pub queue: Queue,
    pub marks: Option<Box<LaneMarks>>,
}

impl Lane {
    pub fn new(machine: &Machine) -> Lane {
        Lane {
            clock: 0,
            stats: SpuStats::default(),
            active: false,
            request: None,
            blocked: false,
            site: Site::default(),
            interruptible: false,
            is_isolated: false,
            feeder: Feeder::Nobody,
            hold: None,
            loading: false,
            deadline: super::NEVER,
            awaited_tags: 0,
            asked_for_tags: 0,
            polls_tags: false,
            channels: Channels::new(machine),
            queue: Queue::new(&machine.dma),
            marks: None,
        }
    }

    /// Charges the time up to `until`.
    pub fn pass(&mut self, until: u64, class: CycleClass) {
        self.stats.cycles[class] += until.saturating_sub(self.clock);
        self.clock = self.clock.max(until);
    }

    pub fn count(&self, channel: u8, now: u64) -> u32 {
        self.channels.count(channel, now, self.queue.room())
    }

    /// The commands in its queue, and the one that it is about to put there.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.queue.commands().chain(self.request.as_ref().and_then(Request::command))
    }

    /// The program learns that a tag status is there, without reading it. If its request had only one
    /// possible answer, that is to know it.
    pub fn show_tag_status(&self, answer: &mut Answer) {
        if let Some(status) = self.channels.tag_status.filter(|status| status.query.waits_for_all())
        {
            answer.shown = status.idle;
        }
    }

    /// The program learns of the lists that have stalled since it last read their tags.
    pub fn show_stalls(&self, answer: &mut Answer) {
        let new = self.queue.stalled().filter(|it| self.channels.stalled_tags >> it.tag & 1 != 0);
        answer.stalled = new.map(|list| (list.id, list.tag)).collect();
    }

    /// What waiting for the current request counts as.
    pub fn wait_class(&self) -> CycleClass {
        match self.request {
            _ if !self.active => CycleClass::Idle,
            _ if self.loading => CycleClass::Upload,
            Some(Request::Room | Request::Issue(_)) => CycleClass::QueueFull,
            Some(Request::Read(RD_TAG_STAT | RD_LIST_STALL_STAT) | Request::Drain) => {
                CycleClass::DmaWait
            }
            Some(Request::Read(RD_ATOMIC_STAT)) => CycleClass::Atomic,
            _ => CycleClass::Channel,
        }
    }

    /// Whether the SPU is blocked until, among others, a command with this tag is done.
    pub fn awaits(&self, tag: u8) -> bool {
        self.blocked
            && matches!(self.wait_class(), CycleClass::DmaWait | CycleClass::QueueFull)
            && (!matches!(self.request, Some(Request::Read(RD_TAG_STAT)))
                || self.awaited_tags >> tag & 1 != 0)
    }

    /// Whether another SPU, or the PPU, could end the wait.
    pub fn waits_for_others(&self) -> bool {
        let waits_for_mailbox = matches!(
            self.request,
            Some(Request::Read(RD_IN_MBOX) | Request::Write(WR_OUT_MBOX | WR_OUT_INTR_MBOX, _))
        );
        self.interruptible
            || self.hold.is_some()
            || waits_for_mailbox && self.feeder == Feeder::Caller
            || matches!(
                self.request,
                Some(Request::Read(RD_EVENT_STAT | RD_SIG_NOTIFY_1 | RD_SIG_NOTIFY_2))
            )
    }
}
