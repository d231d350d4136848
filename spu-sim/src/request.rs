//! What an SPU asks of the timeline, and what it hears back.

use std::ops::Range;

use crate::core::Counts;
use crate::fault::Site;
use crate::marks::MarkLog;
use crate::mfc::Command;
use crate::stats::{Cost, CycleClass};

/// A stretch of computation, and the request that ends it.
pub(crate) struct Entry {
    pub cost: Cost,
    pub site: Site,
    pub request: Request,
    /// Interrupts are enabled, so an event ends a wait.
    pub interruptible: bool,
    /// What the program's zones and counters have recorded, if it has any.
    pub marks: Option<Box<MarkLog>>,
}

// Entries are moved all the time, and a larger move is a call to `memcpy`.
const _: () = assert!(size_of::<Entry>() <= 128);

impl Entry {
    /// With no cost and no request.
    #[inline(always)]
    pub fn blank() -> Entry {
        Entry::bare(Request::Nothing)
    }

    /// A request that no instruction made.
    #[inline(always)]
    pub fn bare(request: Request) -> Entry {
        let (cost, site) = Default::default();
        Entry { cost, site, request, interruptible: false, marks: None }
    }
}

/// What a tag status request waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagMode {
    Immediate,
    Any,
    All,
}

/// A tag status request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TagQuery {
    pub mask: u32,
    pub mode: TagMode,
    /// Its answer speaks of the commands with lower ids.
    pub before: u64,
}

impl TagQuery {
    /// Whether it is answered only once every tag of its mask is idle.
    pub fn waits_for_all(&self) -> bool {
        self.mode == TagMode::All || self.mode == TagMode::Any && self.mask.is_power_of_two()
    }
}

/// The commands that have one of these tags, and an id below `before`, are complete.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct IdleTags {
    pub mask: u32,
    pub before: u64,
}

/// A loop that polls, and leaves the core as it was for as long as the answers stay the same.
pub(crate) struct IdleLoop {
    /// The channel of the poll that ends a round.
    pub channel: u8,
    pub round: Cost,
    /// If one instruction makes all the polls, how many instructions there are from one to the next.
    pub poll_interval: Option<u32>,
    /// The channels that a round depends on, and their counts.
    pub answers: Vec<(u8, u32)>,
    /// The code in a round, if it is profiled.
    pub counts: Counts,
}

pub(crate) enum Request {
    /// Nothing but the time.
    Nothing,
    /// Waits for room in the MFC's queue, where an interrupt may end the wait.
    Room,
    Issue(Command),
    /// Without timing, the commands with these ids have been issued and are complete.
    Transferred {
        ids: Range<u64>,
        bytes: u64,
    },
    /// Goes on with a stalled list, whose next stretch this is.
    Resume(Box<Command>),
    TagUpdate(TagQuery),
    /// A [`Request::TagUpdate`] that [waits for all](TagQuery::waits_for_all), `lead` cycles before the end of
    /// the entry, and at its end the read of the status.
    TagWait {
        query: TagQuery,
        lead: u32,
    },
    /// A new mask for the request that may be pending, and the id of the next command.
    TagMask {
        mask: u32,
        before: u64,
    },
    Read(u8),
    Count(u8),
    /// A [`Request::Count`] that may be answered any number of rounds later.
    Idle(Box<IdleLoop>),
    Write(u8, u32),
    /// Asks which lists of this tag are stalled.
    StalledLists(u8),
    /// The PPU takes a `spu_printf` from the outbound mailboxes and mails back this length.
    Printed(u32),
    Delay(u32, CycleClass),
    /// Waits until the MFC is idle.
    Drain,
    /// The SPU stops with this code, and its next request waits until the PPU resumes it.
    Stop(u16),
    /// The SPU has stopped for good.
    End,
}

impl Request {
    /// The command that it gives to the MFC.
    pub fn command(&self) -> Option<&Command> {
        match self {
            Request::Issue(command) => Some(command),
            Request::Resume(command) => Some(command),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    /// What a read or a count gives.
    pub value: u32,
    /// The count of events is not 0.
    pub event_pending: bool,
    /// That event ended the wait, and the request was not served.
    pub interrupted: bool,
    /// What the value tells the program of its transfers.
    pub shown: IdleTags,
    /// The request that a tag status answers.
    pub query: Option<TagQuery>,
    /// The tags that are idle, whether the program can tell or not. Only reads and counts say.
    pub idle_tags: u32,
    /// A tag status has been read, and a later request is still pending.
    pub request_remains: bool,
    /// The ids and tags of the stalled lists that the program has learnt of.
    pub stalled: Vec<(u64, u8)>,
}
