//! Mailboxes and signals.

use super::waiting::Poll;
use super::{Condition, Process, Result, Thread, refuse};
use crate::timeline::{INBOX_DEPTH, Mailbox, SignalRegister};

impl Process<'_> {
    /// Writes all these words to a thread's inbound mailbox, waiting for room as needed.
    pub fn write_mail(&mut self, thread: Thread, mut words: &[u32]) -> Result<()> {
        while !words.is_empty() {
            self.wait_for(Condition::MailRoom(thread))?;
            words = &words[self.try_write_mail(thread, words)?..];
        }
        Ok(())
    }

    /// Writes as many as it has room for, and gives their number.
    pub fn try_write_mail(&mut self, thread: Thread, words: &[u32]) -> Result<usize> {
        let count = self.mail_room(thread)?.min(words.len());
        self.simulator.driver().use_mailboxes(thread.spu, None, &words[..count]);
        Ok(count)
    }

    /// How many more words a thread's inbound mailbox holds, of four.
    pub fn mail_room(&mut self, thread: Thread) -> Result<usize> {
        self.poll(Poll::Condition(Condition::MailRoom(thread)))?;
        self.find(thread)?;
        Ok(self.room(thread))
    }

    /// Waits for a word in one of a thread's outbound mailboxes, and takes it.
    pub fn read_mail(&mut self, thread: Thread, mailbox: Mailbox) -> Result<u32> {
        loop {
            self.wait_for(Condition::Mail(thread, mailbox))?;
            // A callback may take it first.
            if let Some(word) = self.try_read_mail(thread, mailbox)? {
                return Ok(word);
            }
        }
    }

    /// Takes the word, if there is one.
    pub fn try_read_mail(&mut self, thread: Thread, mailbox: Mailbox) -> Result<Option<u32>> {
        if !self.is_met(Condition::Mail(thread, mailbox))? {
            return Ok(None);
        }
        let mut driver = self.simulator.driver();
        let word = driver.timeline.outbound(thread.spu, mailbox);
        driver.use_mailboxes(thread.spu, Some(mailbox), &[]);
        Ok(word)
    }

    /// Writes one of a thread's signal registers. The value replaces one that is unread, or is
    /// [ORed](crate::Work::signals_accumulate) into it.
    pub fn write_signal(
        &mut self,
        thread: Thread,
        register: SignalRegister,
        value: u32,
    ) -> Result<()> {
        self.access()?;
        self.find(thread)?;
        self.simulator.driver().signal(thread.spu, register, value);
        Ok(())
    }

    pub(super) fn room(&self, thread: Thread) -> usize {
        INBOX_DEPTH.saturating_sub(self.simulator.driver().timeline.unread_mail(thread.spu))
    }

    pub(super) fn check_outbound_mailboxes(&self, thread: Thread) -> Result<()> {
        let state = self.find(thread)?;
        if state.group.is_none() {
            return Ok(());
        }
        refuse(format!(
            "cannot read the mail of `{}`: lv2 owns the outbound mailboxes of a group's threads. \
             Connect an event queue, or load it outside a group",
            state.label
        ))
    }
}
