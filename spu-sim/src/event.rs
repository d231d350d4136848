//! What the caller of [`Simulator::run_until`](crate::Simulator::run_until) waits for and hears.

use std::io;
use std::ops::Range;

use crate::fault::Fault;
use crate::grant::Ticket;
use crate::spu::TextStream;
use crate::timeline::Mailbox;

/// How far the SPUs may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// To their next [`Event`], however long that takes.
    Event,
    /// To their next [`Event`], or else to this cycle.
    Cycle(u64),
}

/// Something that has happened on the SPUs. Events come in simulated order.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// Work has come to its end, and its SPU is free.
    #[non_exhaustive]
    Ended {
        /// Which work.
        ticket: Ticket,
        /// Where it ran.
        spu: usize,
        /// Its exit status, or that of the SPU which ended its whole group. For isolated work it is 0.
        status: u32,
        /// From its start until its end.
        cycles: Range<u64>,
    },
    /// Work has made a mistake. All the work of its grant has stopped, and closing that gives the fault.
    #[non_exhaustive]
    Faulted {
        /// Which work.
        ticket: Ticket,
        /// The mistake, or a race that came before it.
        fault: Box<Fault>,
    },
    /// Work has printed.
    #[non_exhaustive]
    Printed {
        /// Which work.
        ticket: Ticket,
        /// Where it runs.
        spu: usize,
        /// Where the text was meant to go.
        stream: TextStream,
        /// The text.
        text: Vec<u8>,
    },
    /// Shared work has written to an outbound mailbox, which stays full until it is
    /// [emptied](crate::Simulator::collect_mail).
    #[non_exhaustive]
    Mail {
        /// Which work.
        ticket: Ticket,
        /// Where it runs.
        spu: usize,
        /// Which of the two mailboxes.
        mailbox: Mailbox,
        /// What it wrote.
        word: u32,
    },
    /// Shared work has read from its inbound mailbox, which was full and now has room.
    #[non_exhaustive]
    MailRoom {
        /// Which work.
        ticket: Ticket,
        /// Where it runs.
        spu: usize,
    },
    /// Shared work has met a `stop` whose code the simulator does not answer. It keeps its SPU, and waits
    /// to be [resumed](crate::Simulator::resume).
    #[non_exhaustive]
    Stopped {
        /// Which work.
        ticket: Ticket,
        /// Where it runs.
        spu: usize,
        /// The instruction's 14 bits.
        code: u16,
    },
    /// Shared work is still running. This comes about once in a million cycles.
    Running,
    /// The SPUs have reached the [cycle](Until::Cycle) that was asked for.
    Reached,
    /// No SPU has any work.
    Idle,
}

impl Event {
    /// The work that it is about, if it is about any.
    pub fn ticket(&self) -> Option<Ticket> {
        match self {
            Event::Ended { ticket, .. }
            | Event::Faulted { ticket, .. }
            | Event::Printed { ticket, .. }
            | Event::Mail { ticket, .. }
            | Event::MailRoom { ticket, .. }
            | Event::Stopped { ticket, .. } => Some(*ticket),
            Event::Running | Event::Reached | Event::Idle => None,
        }
    }
}

/// Why work has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// An SPU faulted.
    #[error(transparent)]
    Fault(Box<Fault>),
    /// The [`Host`](crate::Host) gave an error.
    #[error(transparent)]
    Host(#[from] io::Error),
    /// The caller asked for something that cannot be done, such as starting work on a busy SPU.
    #[error("{0}")]
    Refused(String),
}
