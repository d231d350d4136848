//! What the PPU can do to shared work, and to the memory that it has lent. All of it happens at the SPUs'
//! present, so an SPU that has run ahead is called back first.

use super::Driver;
use super::grants::{Prepared, Status};
use crate::event::RunError;
use crate::grant::Ticket;
use crate::spu::Spu;
use crate::timeline::{Hold, Mailbox, SignalRegister};

impl Driver {
    /// The SPU of shared work that is running. The refusal says that the PPU cannot `action` it.
    pub fn running(&self, ticket: Ticket, action: &str) -> Result<usize, RunError> {
        let Prepared { work, status, spu, .. } = self.find(ticket)?;
        let reason = if work.is_isolated() {
            "it is isolated, and may have run ahead".into()
        } else if *status != Status::Running {
            status.to_string()
        } else {
            return Ok(*spu);
        };
        Err(RunError::Refused(format!("cannot {action} `{}`: {reason}", work.label)))
    }

    /// The core of an SPU that has, or last had, shared work.
    pub fn core(&mut self, spu: usize) -> &mut Spu {
        &mut self.shared(spu).spu
    }

    pub fn exchange_mail(
        &mut self,
        ticket: Ticket,
        collected: Option<Mailbox>,
        words: &[u32],
    ) -> Result<(), RunError> {
        let spu = self.running(ticket, "use the mailboxes of")?;
        self.use_mailboxes(spu, collected, words);
        Ok(())
    }

    /// Reads an outbound mailbox, if one is named, and writes to the inbound one as it has room.
    pub fn use_mailboxes(&mut self, spu: usize, collected: Option<Mailbox>, words: &[u32]) {
        self.call_back(spu);
        if let Some(order) = &mut self.order {
            if collected.is_some() {
                order.use_mailbox(spu, collected);
            }
            if !words.is_empty() {
                order.use_mailbox(spu, None);
            }
        }
        self.timeline.exchange_mail(spu, collected, words);
    }

    /// Mails `word` to the SPU if, and only if, the next thing that it does is to wait for mail.
    pub fn answer_if_awaited(&mut self, spu: usize, word: u32) {
        self.shared(spu).standing_answer = Some(word);
    }

    /// Writes a signal register of an SPU that has yet to run, as soon as that loses no value.
    pub fn signal_in_turn(&mut self, spu: usize, register: SignalRegister, value: u32) {
        let register = register as usize;
        if self.shared(spu).signals_accumulate[register] {
            self.timeline.signal(spu, register, value, true);
        } else {
            self.timeline.signal_in_turn(spu, register, value);
        }
    }

    /// Keeps an SPU from its next request, or lets it go on.
    pub fn hold(&mut self, spu: usize, hold: Option<Hold>) {
        self.call_back(spu);
        if let Some(order) = self.order.as_mut().filter(|_| hold.is_none()) {
            order.tell_spu(spu);
        }
        self.timeline.hold(spu, hold);
    }
}
