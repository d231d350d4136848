//! Answers a stand-alone program while it runs, without knowing whether it was written for libspe2 or for
//! lv2. A word of plain mail is a message to the first, and an argument of the next call to the second. So
//! each is held back for a moment, to see whether a call follows.

use std::collections::VecDeque;

use super::Host;
use super::launch::EventQueues;
use crate::event::{Event, RunError};
use crate::fault::FaultKind;
use crate::lv2::{self, KernelCall};
use crate::simulator::Simulator;
use crate::spu::unanswered_stop;
use crate::timeline::Mailbox;

/// A call follows its argument within this many cycles, however it was compiled.
const LONGEST_CALL: u64 = 1000;

/// A word that an SPU has sent to the PPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SentMail {
    /// The sender.
    pub spu: usize,
    /// Which of its mailboxes.
    pub mailbox: Mailbox,
    /// What it wrote.
    pub word: u32,
    /// For interrupt mail right after plain mail, what the two mean to lv2. If the SPU goes on to wait
    /// for the answer and has no mail, it gets 0, which is success.
    pub call: Option<KernelCall>,
}

pub(super) struct Post<'a> {
    simulator: &'a Simulator,
    host: &'a mut dyn Host,
    events: EventQueues,
    /// Plain mail that has yet to be shown, with its cycle. It is in order, and has one word at most
    /// from each SPU.
    held: VecDeque<(u64, SentMail)>,
}

impl<'a> Post<'a> {
    pub fn new(simulator: &'a Simulator, host: &'a mut dyn Host, events: EventQueues) -> Self {
        Post { simulator, host, events, held: VecDeque::new() }
    }

    pub fn handle(&mut self, event: Event) -> Result<(), RunError> {
        let now = self.simulator.cycles();
        while let Some((_, mail)) = self.held.pop_front_if(|(cycle, _)| *cycle + LONGEST_CALL < now)
        {
            self.show(mail);
        }
        match event {
            Event::Printed { spu, stream, text, .. } => {
                self.show_held(spu);
                self.host.print(spu, stream, &text)?;
            }
            Event::Mail { spu, mailbox, word, .. } => self.read_mail(spu, mailbox, word, now),
            Event::Stopped {
                spu,
                code: code @ (lv2::RECEIVE_EVENT | lv2::TRY_RECEIVE_EVENT),
                ..
            } => {
                self.receive_event(spu, code);
            }
            Event::Stopped { spu, code, .. } => {
                let (cause, help) = unanswered_stop(code);
                self.simulator.driver().refuse(spu, FaultKind::Halt, cause, help);
            }
            Event::Running => self.host.progress(now)?,
            Event::Ended { .. }
            | Event::Faulted { .. }
            | Event::MailRoom { .. }
            | Event::Reached
            | Event::Idle => {}
        }
        Ok(())
    }

    pub fn show_all(&mut self) {
        while let Some((_, mail)) = self.held.pop_front() {
            self.show(mail);
        }
    }

    fn read_mail(&mut self, spu: usize, mailbox: Mailbox, word: u32, now: u64) {
        let argument = self.show_held(spu);
        let Some(reply) = self.host.mail(spu, mailbox, word) else { return };
        self.simulator.driver().use_mailboxes(spu, Some(mailbox), &reply);
        let mail = SentMail { spu, mailbox, word, call: None };
        if mailbox == Mailbox::Plain {
            return self.held.push_back((now, mail));
        }
        let call = argument.and_then(|argument| KernelCall::decode(argument, word));
        if call.is_some_and(KernelCall::is_answered) {
            self.simulator.driver().answer_if_awaited(spu, lv2::OK);
        }
        self.host.show_mail(SentMail { call, ..mail });
    }

    fn receive_event(&mut self, spu: usize, code: u16) {
        let mut driver = self.simulator.driver();
        let queue = driver.core(spu).last_mail().take().unwrap_or(0);
        let answer = match self.events.get_mut(&(spu, queue)).and_then(VecDeque::pop_front) {
            Some([first, second, third]) => &[lv2::OK, first, second, third][..],
            None if code == lv2::TRY_RECEIVE_EVENT => &[lv2::EBUSY],
            None => {
                let cause =
                    format!("it waits for an event on queue {queue} that nothing will send");
                let help = format!(
                    "feed it with `--event {queue}=WORD,WORD,WORD`, adding `@{spu}` for this SPU alone"
                );
                return driver.refuse(spu, FaultKind::Deadlock, cause, &help);
            }
        };
        driver.use_mailboxes(spu, Some(Mailbox::Plain), answer);
        driver.hold(spu, None);
    }

    /// Shows what is held from one SPU, and gives its word if that was a message.
    fn show_held(&mut self, spu: usize) -> Option<u32> {
        let place = self.held.iter().position(|(_, mail)| mail.spu == spu)?;
        let (_, mail) = self.held.remove(place)?;
        self.show(mail).then_some(mail.word)
    }

    /// Shows plain mail unless a call has taken it, and says whether it did.
    fn show(&mut self, mail: SentMail) -> bool {
        let is_message = self.simulator.driver().core(mail.spu).last_mail().is_some();
        if is_message {
            self.host.show_mail(mail);
        }
        is_message
    }
}
