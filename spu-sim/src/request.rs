//! What an SPU asks of the timeline, and what it hears back.

use crate::fault::Site;
use crate::mfc::Command;
use crate::stats::{Cost, CycleClass};

/// A stretch of computation, and the request that ends it.
#[derive(Debug)]
pub(crate) struct Entry {
    pub cost: Cost,
    pub site: Site,
    pub request: Request,
    /// Interrupts are enabled, so an event ends a wait.
    pub interruptible: bool,
}

impl Entry {
    /// A request that no instruction made.
    pub fn bare(request: Request) -> Entry {
        Entry { cost: Cost::default(), site: Site::default(), request, interruptible: false }
    }
}

/// What a tag status request waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagMode {
    Immediate,
    Any,
    All,
}

#[derive(Debug)]
pub(crate) enum Request {
    /// Nothing but the time.
    Nothing,
    Issue(Command),
    /// Goes on with a stalled list, whose next stretch this is.
    Resume(Command),
    TagUpdate {
        mask: u32,
        mode: TagMode,
    },
    Read(u8),
    Count(u8),
    Write(u8, u32),
    /// Asks which lists of this tag are stalled.
    StalledLists(u8),
    /// The PPU takes a `spu_printf` from the outbound mailboxes and mails back this length.
    Printed(u32),
    Delay(u32, CycleClass),
    /// Waits until the MFC is idle.
    Drain,
    /// The SPU has stopped.
    End,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    /// What a read or a count gives.
    pub value: u32,
    /// An enabled event is pending.
    pub event_pending: bool,
    /// That event ended the wait, and the request was not served.
    pub interrupted: bool,
    /// The ids and tags of stalled lists, for the requests that ask.
    pub stalled: Vec<(u64, u8)>,
}
