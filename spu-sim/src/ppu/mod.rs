//! Plays the PPU for programs that were written for libspe2 or for lv2, the PS3's kernel.
//!
//! A [`Process`] is a caller of the machine like any other. It turns the machine's events into calls that
//! wait, as those of the two libraries do. One host thread is enough: while any call waits, all SPUs run,
//! and their prints, callbacks and calls of the kernel are served.

mod events;
mod groups;
mod mail;
mod memory;
mod proxy;
mod threads;
mod unconfirmed;
mod waiting;

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;

pub use events::{EventFlag, EventQueue, QueuedEvent};
pub use groups::{GroupEnd, ThreadGroup};
pub use memory::local_store;
pub use proxy::Proxy;
pub use threads::{Stop, Thread};
pub use waiting::{Condition, Wait};

use crate::event::{Event, RunError, Until};
use crate::fault::Fault;
use crate::grant::{Closed, Grant, GrantId};
use crate::memory::Loan;
use crate::program::Host;
use crate::simulator::Simulator;
use events::QueueState;
use groups::GroupState;
use threads::{Callback, State, ThreadState};
use unconfirmed::Unconfirmed;
use waiting::Poll;

type Result<T> = std::result::Result<T, RunError>;

/// A program on the PPU, with the memory that it has lent and the SPU threads that it has made.
///
/// Each call that reaches an SPU or lent memory takes `system.ppu_access` cycles, in which the SPUs run
/// on. So a loop that polls makes progress. After a fault, every call gives that fault.
#[must_use = "`close` waits for the threads, and gives their status"]
pub struct Process<'a> {
    simulator: &'a Simulator,
    grant: Grant<'a>,
    host: &'a mut dyn Host,
    /// By the index of their tickets.
    threads: Vec<ThreadState>,
    /// For each SPU, the last thread that was loaded there.
    occupants: Vec<Option<Thread>>,
    groups: Vec<GroupState>,
    queues: Vec<QueueState>,
    flags: Vec<u64>,
    /// By `stop` code. One is taken out while it runs.
    callbacks: BTreeMap<u16, Option<Callback<'a>>>,
    /// How often each question has been asked since any answer could last have changed.
    polls: FxHashMap<Poll, u32>,
    /// For the checker, the proxy transfers that the PPU has not seen complete.
    unconfirmed: Vec<Unconfirmed>,
    fault: Option<Box<Fault>>,
}

/// Stands for a group, a queue or a flag of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Handle {
    grant: GrantId,
    index: usize,
}

impl Simulator {
    /// Begins a [`Process`], whose threads can reach the buffers of `loans`. What they print goes to
    /// `host`, such as `&mut std::io::stdout()` or a `Vec<u8>`. The trace shows its waits under `name`.
    pub fn process<'a>(
        &'a self,
        name: &str,
        loans: impl IntoIterator<Item = Loan<'a>>,
        host: &'a mut dyn Host,
    ) -> Process<'a> {
        self.driver().check_ppu();
        Process {
            simulator: self,
            grant: self.grant(name, loans),
            host,
            threads: Vec::new(),
            occupants: vec![None; self.config().spus],
            groups: Vec::new(),
            queues: Vec::new(),
            flags: Vec::new(),
            callbacks: BTreeMap::new(),
            polls: FxHashMap::default(),
            unconfirmed: Vec::new(),
            fault: None,
        }
    }
}

impl Process<'_> {
    /// Waits for the threads that can run and for proxy transfers, ends the threads that are stopped, and
    /// gives the buffers back. To drop the process instead stops all where it stands.
    pub fn close(mut self) -> Result<Closed> {
        self.pass(0)?;
        self.run(None, |process| !process.occupants().any(|it| process.is_busy(it)))?;
        for thread in self.occupants().collect::<Vec<_>>() {
            self.destroy(thread)?;
        }
        self.grant.close()
    }

    fn occupants(&self) -> impl Iterator<Item = Thread> {
        self.occupants.iter().flatten().copied()
    }

    /// Runs the SPUs up to the PPU's time, and so many cycles more.
    fn pass(&mut self, cycles: u64) -> Result<()> {
        self.run(Some(self.simulator.cycles().saturating_add(cycles)), |_| false).map(drop)
    }

    /// Spends the time of one access to an SPU or to memory.
    fn access(&mut self) -> Result<()> {
        self.pass(self.simulator.config().machine.system.ppu_access.into())
    }

    /// Runs the SPUs until `is_done` holds, and says whether it does. It does not if the cycle `deadline`
    /// comes first or, without one, if no SPU has work.
    fn run(&mut self, deadline: Option<u64>, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        let mut others = Vec::new();
        let result = self.run_keeping(&mut others, deadline, is_done);
        self.simulator.put_back(others);
        result
    }

    /// The same, with the events of other grants left in `others`.
    fn run_keeping(
        &mut self,
        others: &mut Vec<Event>,
        deadline: Option<u64>,
        is_done: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        loop {
            if let Some(fault) = &self.fault {
                return Err(RunError::Fault(fault.clone()));
            }
            if is_done(self) {
                return Ok(true);
            }
            let limit = deadline.into_iter().chain(self.next_proxy_step()).min();
            match self.simulator.run_until(limit.map_or(Until::Event, Until::Cycle)) {
                Event::Idle => return Ok(false),
                Event::Reached => {
                    self.step_proxies();
                    if limit == deadline {
                        return Ok(is_done(self));
                    }
                }
                event if event.ticket().is_some_and(|it| it.grant() != self.grant.id()) => {
                    others.push(event);
                }
                event => self.handle(event)?,
            }
        }
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        if event.ticket().is_some() {
            self.polls.clear();
        }
        match event {
            Event::Printed { spu, stream, text, .. } => self.host.print(spu, stream, &text)?,
            Event::Running => self.host.progress(self.simulator.cycles())?,
            Event::Faulted { fault, .. } => self.fault = Some(fault),
            Event::Ended { ticket, spu, status, .. } => {
                self.note_end(Thread { ticket, spu }, status)
            }
            Event::Mail { ticket, spu, mailbox, word } => {
                self.serve_kernel_mail(Thread { ticket, spu }, mailbox, word);
            }
            Event::Stopped { ticket, spu, code } => {
                let thread = Thread { ticket, spu };
                if self.state(thread).group.is_some() {
                    self.serve_kernel_stop(thread, code);
                } else {
                    self.state_mut(thread).state = State::Stopped(code);
                    self.serve_callbacks()?;
                }
            }
            Event::MailRoom { .. } | Event::Reached | Event::Idle => {}
        }
        Ok(())
    }

    fn new_handle(&self, index: usize) -> Handle {
        Handle { grant: self.grant.id(), index }
    }

    /// The index of a handle that the caller has given us.
    fn index(&self, handle: Handle, what: &str) -> Result<usize> {
        self.check_owner(handle.grant, what).map(|()| handle.index)
    }

    fn check_owner(&self, owner: GrantId, what: &str) -> Result<()> {
        if owner == self.grant.id() {
            Ok(())
        } else {
            refuse(format!("the {what} belongs to another process"))
        }
    }
}

fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(RunError::Refused(reason.into()))
}

impl fmt::Debug for Process<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Process").field("threads", &self.threads.len()).finish_non_exhaustive()
    }
}
