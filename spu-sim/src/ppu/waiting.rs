//! What the PPU can wait for, and how a wait that cannot end is found.

use super::{EventFlag, EventQueue, Process, Result, Thread, ThreadGroup, refuse};
use crate::timeline::Mailbox;

/// A question that is asked this often, while nothing can change its answer, is asked in an endless loop.
const MOST_POLLS: u32 = 100_000;
/// No such loop asks more different questions than this.
const MOST_QUESTIONS: usize = 4096;

/// Which of a mask's bits are waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    /// Every one.
    All,
    /// At least one.
    Any,
}

impl Wait {
    fn is_met(self, bits: u64, mask: u64) -> bool {
        match self {
            Wait::All => bits & mask == mask,
            Wait::Any => bits & mask != 0,
        }
    }
}

/// Something that the PPU can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Condition {
    /// One of a thread's outbound mailboxes has a word.
    Mail(Thread, Mailbox),
    /// Its inbound mailbox has room.
    MailRoom(Thread),
    /// Its proxy tags of this mask are idle.
    Tags(Thread, u32, Wait),
    /// It has exited, or has stopped with a code.
    Stopped(Thread),
    /// All the threads of a group have ended.
    Ended(ThreadGroup),
    /// A queue has an event.
    Event(EventQueue),
    /// These bits of a flag are set.
    Flag(EventFlag, u64, Wait),
}

/// A question that does not wait for its answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Poll {
    Condition(Condition),
    Memory(u32),
}

impl Process<'_> {
    /// Whether a condition holds now.
    pub fn is_met(&mut self, condition: Condition) -> Result<bool> {
        self.poll(Poll::Condition(condition))?;
        self.check(condition)?;
        self.learn_from(&[condition]);
        Ok(self.holds(condition))
    }

    /// Waits until one of the conditions holds, and gives the place of the first that does. With a
    /// `timeout`, it gives `None` after so many cycles.
    pub fn wait_any(
        &mut self,
        conditions: &[Condition],
        timeout: Option<u64>,
    ) -> Result<Option<usize>> {
        match (timeout, conditions.first()) {
            (Some(_), Some(&first)) => self.poll(Poll::Condition(first))?,
            _ => self.pass(0)?,
        }
        conditions.iter().try_for_each(|&condition| self.check(condition))?;
        let met = |process: &Self| conditions.iter().position(|&it| process.holds(it));
        let is_hopeless =
            |process: &Self| timeout.is_none() && conditions.iter().all(|&it| process.is_final(it));
        let deadline = timeout.map(|cycles| self.simulator.cycles().saturating_add(cycles));
        self.run(deadline, |process| met(process).is_some() || is_hopeless(process))?;
        let met = met(self);
        self.learn_from(conditions);
        if met.is_some() || timeout.is_some() {
            return Ok(met);
        }
        let awaited: Vec<String> = conditions.iter().map(|&it| self.describe(it)).collect();
        let awaited = if awaited.is_empty() { "nothing".into() } else { awaited.join(" or ") };
        refuse(format!(
            "the PPU waits for {awaited}, and every thread that could bring that has ended"
        ))
    }

    pub(super) fn wait_for(&mut self, condition: Condition) -> Result<()> {
        self.wait_any(&[condition], None).map(drop)
    }

    /// Spends the time of a question. A loop of them that can never end is an error, as a wait would be.
    pub(super) fn poll(&mut self, question: Poll) -> Result<()> {
        let was_still =
            self.next_proxy_step().is_none() && self.simulator.driver().timeline.is_still();
        if !was_still || self.polls.len() > MOST_QUESTIONS {
            self.polls.clear();
        }
        self.access()?;
        let count = self.polls.entry(question).or_default();
        *count += 1;
        if *count < MOST_POLLS {
            return Ok(());
        }
        // If a thread is stuck, this finds its deadlock.
        self.run(None, |_| false)?;
        let asked = match question {
            Poll::Condition(condition) => format!("for {}", self.describe(condition)),
            Poll::Memory(address) => format!("the address {address:#x}"),
        };
        refuse(format!("the PPU has polled {asked} {MOST_POLLS} times since the last thread ended"))
    }

    fn learn_from(&mut self, asked: &[Condition]) {
        if asked.iter().any(|condition| matches!(condition, Condition::Tags(..))) {
            self.confirm_proxies();
        }
    }

    fn check(&self, condition: Condition) -> Result<()> {
        match condition {
            Condition::Mail(thread, _) => self.check_outbound_mailboxes(thread),
            Condition::MailRoom(thread) | Condition::Tags(thread, ..) => {
                self.find(thread).map(drop)
            }
            Condition::Stopped(thread) => self.check_owner(thread.ticket.grant(), "thread"),
            Condition::Ended(group) => self.check_owner(group.0.grant, "group"),
            Condition::Event(queue) => self.check_owner(queue.0.grant, "queue"),
            Condition::Flag(flag, ..) => self.check_owner(flag.0.grant, "flag"),
        }
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Mail(thread, mailbox) => {
                self.simulator.driver().timeline.outbound(thread.spu, mailbox).is_some()
            }
            Condition::MailRoom(thread) => self.room(thread) > 0,
            Condition::Tags(thread, mask, wait) => {
                wait.is_met((!self.state(thread).proxy.busy_tags()).into(), mask.into())
            }
            Condition::Stopped(thread) => self.has_stopped(thread),
            Condition::Ended(group) => {
                self.groups[group.0.index].threads.iter().all(|&it| self.has_ended(it))
            }
            Condition::Event(queue) => !self.queues[queue.0.index].events.is_empty(),
            Condition::Flag(flag, mask, wait) => wait.is_met(self.flags[flag.0.index], mask),
        }
    }

    /// Whether it stays as it is, however long other threads run.
    fn is_final(&self, condition: Condition) -> bool {
        matches!(condition, Condition::Mail(thread, _) | Condition::MailRoom(thread) if self.has_ended(thread))
    }

    fn describe(&self, condition: Condition) -> String {
        let name = |thread: Thread| format!("`{}` on SPU {}", self.state(thread).label, thread.spu);
        match condition {
            Condition::Mail(thread, Mailbox::Plain) => format!("mail from {}", name(thread)),
            Condition::Mail(thread, _) => format!("interrupt mail from {}", name(thread)),
            Condition::MailRoom(thread) => format!("room in the mailbox of {}", name(thread)),
            Condition::Tags(thread, mask, _) => {
                format!("the proxy tags {mask:#x} of {}", name(thread))
            }
            Condition::Stopped(thread) => format!("the end of {}", name(thread)),
            Condition::Ended(_) => "the end of a group".into(),
            Condition::Event(_) => "an event".into(),
            Condition::Flag(flag, mask, _) => {
                format!("the bits {mask:#x} of the flag {}", flag.id())
            }
        }
    }
}
