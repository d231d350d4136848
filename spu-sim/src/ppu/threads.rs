//! A thread from its loading to its end: libspe2's context.

use std::collections::BTreeMap;

use spu_data::Ea;
use spu_isa::LOCAL_STORE_SIZE;

use super::{Condition, Process, Result, refuse};
use crate::address_map::{self, SIGNALS};
use crate::grant::Ticket;
use crate::timeline::{ProxyQueue, SignalRegister};
use crate::work::Work;

/// `stop` this plus n calls the callback n.
const CALLBACKS: u16 = 0x2100;
/// libspe2 keeps those before this one for the C library.
const FIRST_CALLBACK: u8 = 4;

pub(super) type Callback<'a> = Box<dyn FnMut(&mut Process<'a>, Thread, u32) -> Result<()> + 'a>;

/// A program that a [`Process`] has loaded on an SPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub(super) ticket: Ticket,
    pub(super) spu: usize,
}

impl Thread {
    /// Where it runs.
    pub fn spu(self) -> usize {
        self.spu
    }

    /// What its events know it by. A process numbers its threads from 1.
    pub fn id(self) -> u64 {
        self.ticket.index() as u64 + 1
    }

    /// Where the PPU and other SPUs reach this address of its local store.
    pub fn local<T>(self, address: u32) -> Ea<T> {
        // Any use of the address just past the end is refused, where a higher one may be another SPU's.
        Ea::new(address_map::raw_spu(self.spu) + address.min(LOCAL_STORE_SIZE))
    }

    /// Where other SPUs reach one of its signal registers, with `mfc_sndsig`.
    pub fn signal_address(self, register: SignalRegister) -> Ea<u32> {
        Ea::new(address_map::raw_spu(self.spu) + SIGNALS[register as usize])
    }
}

/// Why a thread no longer runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has ended, with this status.
    Exited(u32),
    /// It has met a `stop` with this code, and can be [started](Process::start) again from there.
    Code(u16),
    /// The same for a `stop 0x2100 + number` that has no [callback](Process::on_callback).
    Callback {
        /// The low byte of the code.
        number: u8,
        /// The word after the `stop`, which will be skipped.
        word: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Loaded,
    /// Or suspended with its group.
    Running,
    Stopped(u16),
    InCallback,
    /// It waits for an event.
    Receiving,
    Ended(u32),
}

pub(super) struct ThreadState {
    pub label: String,
    pub state: State,
    /// lv2 serves a thread that has one.
    pub group: Option<usize>,
    pub proxy: ProxyQueue,
    /// The event queues, by the port that it sends on and by the number that it receives with.
    pub ports: BTreeMap<u8, usize>,
    pub bound: BTreeMap<u32, usize>,
}

impl<'a> Process<'a> {
    /// Loads shared work on a free SPU, as libspe2 does a context. Its local store and its channels can
    /// be used from now on, and until the next load there.
    pub fn load(&mut self, spu: usize, work: Work) -> Result<Thread> {
        self.load_thread(spu, work, None)
    }

    pub(super) fn load_thread(
        &mut self,
        spu: usize,
        mut work: Work,
        group: Option<usize>,
    ) -> Result<Thread> {
        self.pass(0)?;
        let label = work.label.clone();
        let spus = self.occupants.len();
        let problem = if work.is_isolated() {
            Some("it is isolated; make it with `Work::shared`".into())
        } else if spu >= spus {
            Some(format!("the machine has {spus} SPUs"))
        } else if self.simulator.driver().free_spus() >> spu & 1 == 0 {
            Some("that SPU has work that has not ended".into())
        } else if self.occupants[spu].is_some_and(|last| self.is_busy(last)) {
            Some("a proxy transfer is under way there".into())
        } else {
            None
        };
        if let Some(problem) = problem {
            return refuse(format!("cannot load `{label}` on SPU {spu}: {problem}"));
        }
        self.confirm_proxies();
        work.awaits_start = true;
        // A thread that is in no group is one by itself.
        work.group = group.unwrap_or(usize::MAX - self.threads.len());
        let ticket = self.grant.prepare(work)?;
        self.threads.push(ThreadState {
            label,
            state: State::Loaded,
            group,
            proxy: ProxyQueue::new(self.simulator.config()),
            ports: BTreeMap::new(),
            bound: BTreeMap::new(),
        });
        self.simulator.start(ticket, spu)?;
        Ok(*self.occupants[spu].insert(Thread { ticket, spu }))
    }

    /// Lets a thread run: from its entry, or on from its last `stop` with its registers as they were.
    pub fn start(&mut self, thread: Thread) -> Result<()> {
        self.pass(0)?;
        let ThreadState { label, state, group, .. } = self.find(thread)?;
        let problem = match state {
            _ if group.is_some() => "it starts with its group",
            State::Running | State::InCallback | State::Receiving => "it is running",
            State::Ended(_) => "it has ended; load it again",
            State::Loaded | State::Stopped(_) => {
                self.let_run(thread);
                return Ok(());
            }
        };
        refuse(format!("cannot start `{label}`: {problem}"))
    }

    /// Waits until a thread has exited, or has stopped.
    pub fn wait(&mut self, thread: Thread) -> Result<Stop> {
        self.wait_for(Condition::Stopped(thread))?;
        Ok(match self.state(thread).state {
            State::Ended(status) => Stop::Exited(status),
            State::Stopped(code) if code & !0xFF == CALLBACKS => {
                Stop::Callback { number: code as u8, word: self.word_after_stop(thread) }
            }
            State::Stopped(code) => Stop::Code(code),
            _ => unreachable!("the wait ends with the thread in one of those states"),
        })
    }

    /// Ends a thread where it stands, with status 0, unless it has ended already.
    pub fn destroy(&mut self, thread: Thread) -> Result<()> {
        self.pass(0)?;
        self.check_owner(thread.ticket.grant(), "thread")?;
        self.force_exit(thread, 0);
        self.wait_for(Condition::Stopped(thread))
    }

    /// Has `callback` serve each `stop 0x2100 + number`, for a number from 4 on. It is given the thread and
    /// the word after the `stop`, and the thread then goes on after that word. Its error is that of the call
    /// that was waiting, and leaves the thread stopped.
    pub fn on_callback(
        &mut self,
        number: u8,
        callback: impl FnMut(&mut Process<'a>, Thread, u32) -> Result<()> + 'a,
    ) -> Result<()> {
        if number < FIRST_CALLBACK {
            return refuse(format!(
                "callback {number} is the C library's; use {FIRST_CALLBACK} to 255"
            ));
        }
        self.callbacks.insert(CALLBACKS + u16::from(number), Some(Box::new(callback)));
        self.serve_callbacks()
    }

    /// A callback may wait. A thread that calls it meanwhile is served once it has returned.
    pub(super) fn serve_callbacks(&mut self) -> Result<()> {
        while let Some((thread, code, mut callback)) = self.take_due_callback() {
            self.state_mut(thread).state = State::InCallback;
            let word = self.word_after_stop(thread);
            let result = callback(self, thread, word);
            self.callbacks.entry(code).or_default().get_or_insert(callback);
            if self.state(thread).state == State::InCallback && self.fault.is_none() {
                match result {
                    Ok(()) => self.let_run(thread),
                    Err(_) => self.state_mut(thread).state = State::Stopped(code),
                }
            }
            result?;
        }
        Ok(())
    }

    fn take_due_callback(&mut self) -> Option<(Thread, u16, Callback<'a>)> {
        self.occupants.iter().flatten().find_map(|&thread| {
            let State::Stopped(code) = self.threads[thread.ticket.index()].state else {
                return None;
            };
            Some((thread, code, self.callbacks.get_mut(&code)?.take()?))
        })
    }

    fn word_after_stop(&self, thread: Thread) -> u32 {
        let mut driver = self.simulator.driver();
        let pc = driver.timeline.site(thread.spu).pc;
        driver.core(thread.spu).core.state.store.word(pc + 4)
    }

    fn let_run(&mut self, thread: Thread) {
        self.state_mut(thread).state = State::Running;
        self.simulator.driver().hold(thread.spu, None);
    }

    /// It has ended once its MFC is done too.
    pub(super) fn force_exit(&mut self, thread: Thread, status: u32) {
        if !self.has_ended(thread) {
            self.state_mut(thread).state = State::Running;
            self.simulator.driver().force_exit(thread.spu, status);
        }
    }

    pub(super) fn has_ended(&self, thread: Thread) -> bool {
        matches!(self.state(thread).state, State::Ended(_))
    }

    /// Whether it has ended, or waits for the caller to start it again.
    pub(super) fn has_stopped(&self, thread: Thread) -> bool {
        match self.state(thread).state {
            State::Stopped(code) => !matches!(self.callbacks.get(&code), Some(None)),
            state => matches!(state, State::Ended(_)),
        }
    }

    /// Whether it, or a proxy transfer of its SPU, has been started and has yet to stop.
    pub(super) fn is_busy(&self, thread: Thread) -> bool {
        let ThreadState { state, proxy, .. } = self.state(thread);
        proxy.busy_tags() != 0 || *state != State::Loaded && !self.has_stopped(thread)
    }

    /// A thread that the caller has named, and that still has its SPU.
    pub(super) fn find(&self, thread: Thread) -> Result<&ThreadState> {
        self.check_owner(thread.ticket.grant(), "thread")?;
        let state = self.state(thread);
        if self.occupants[thread.spu] != Some(thread)
            || !self.simulator.driver().holds(thread.ticket)
        {
            return refuse(format!(
                "`{}` has ended, and SPU {} has other work",
                state.label, thread.spu
            ));
        }
        Ok(state)
    }

    pub(super) fn state(&self, thread: Thread) -> &ThreadState {
        &self.threads[thread.ticket.index()]
    }

    pub(super) fn state_mut(&mut self, thread: Thread) -> &mut ThreadState {
        &mut self.threads[thread.ticket.index()]
    }
}
