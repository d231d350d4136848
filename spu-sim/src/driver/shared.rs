//! Runs shared work on the caller's thread, in strict simulated-time order.
//!
//! Such work may talk to its like through plain DMA. So data moves at the moment that its transfer
//! completes, and no SPU runs further than the next thing that could reach it, unless it can
//! [go back](super::ahead).

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::channel::{RD_IN_MBOX, WR_OUT_INTR_MBOX, WR_OUT_MBOX};

use super::ahead::Lead;
use super::port::{Signal, Surroundings};
use super::{Active, Driver, Slot, SlotCore};
use crate::event::Event;
use crate::grant::{GrantId, Ticket};
use crate::isolated::Scope;
use crate::request::{Answer, Entry, Request};
use crate::services::Call;
use crate::spu::{Ending, Spu};
use crate::timeline::{INBOX_DEPTH, Mailbox, NEVER};

/// The longest that one SPU runs without the caller hearing from it.
pub(super) const LONGEST_SLICE: u64 = 1 << 20;

/// An SPU's core, while it holds shared work.
pub(crate) struct SharedCore {
    pub spu: Spu,
    pub(super) ticket: Ticket,
    scope: Arc<Scope>,
    pub(super) signals_accumulate: [bool; 2],
    /// The SPUs of its lv2 group, if it is in one.
    pub(super) group: Vec<usize>,
    pub(super) lead: Lead,
    /// What its last request means to the PPU.
    notice: Option<Notice>,
    /// The inbound mail that it gets, if the next thing that it does is to wait for some.
    pub(super) standing_answer: Option<u32>,
    /// Set from the program's exit, though its last transfers may still be under way.
    exit: Option<Exit>,
    /// Other SPUs' transfers reach it, until its SPU is given isolated work.
    pub(super) is_reachable: bool,
    /// The debugger has been told that it has begun.
    pub(super) is_announced: bool,
    /// Kept between transfers to reuse its allocation.
    scratch: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Notice {
    WritesMail(Mailbox, u32),
    ReadsMail,
    Stops(u16),
}

#[derive(Clone, Copy)]
pub(super) struct Exit {
    status: u32,
    pub cycle: u64,
    /// The program has asked for its whole group to end.
    pub ends_group: bool,
}

impl Slot {
    /// Its core, if that holds shared work that is running or has run.
    #[inline]
    pub(super) fn shared(&mut self) -> Option<&mut SharedCore> {
        match &mut self.core {
            SlotCore::Shared(core) if core.is_reachable => Some(core),
            _ => None,
        }
    }

    pub(super) fn exit(&mut self) -> Option<Exit> {
        self.shared()?.exit
    }

    pub(super) fn replace_core(&mut self, core: SlotCore) {
        if let SlotCore::Stepped(stepped) = std::mem::replace(&mut self.core, core) {
            stepped.retire();
        }
    }
}

impl Driver {
    #[inline]
    pub(super) fn shared(&mut self, spu: usize) -> &mut SharedCore {
        self.slots[spu].shared().expect("the SPU has shared work")
    }

    /// Loads the work that an SPU has just been given.
    pub(super) fn begin_shared(&mut self, spu: usize) {
        let Active { ticket, work, is_watched, started, .. } = self.active(spu);
        let next_report = started + LONGEST_SLICE;
        let mut core = Box::new(SharedCore {
            spu: Spu::new(&self.config, &self.engines),
            ticket: *ticket,
            scope: self.grant(ticket.grant).scope.clone(),
            signals_accumulate: work.signals_accumulate,
            group: Vec::new(),
            lead: Lead::default(),
            notice: None,
            standing_answer: None,
            exit: None,
            is_reachable: true,
            is_announced: false,
            scratch: Vec::new(),
        });
        core.spu.start(work);
        core.spu.moved = is_watched.then(Vec::new);
        let work = work.clone();
        if let Some(order) = &mut self.order {
            order.begin(spu, work);
        }
        self.slots[spu].replace_core(SlotCore::Shared(core));
        self.slots[spu].uploaded = Default::default();
        self.next_report = self.next_report.min(next_report);
        self.timeline.submit(spu, &mut Entry::blank());
    }

    /// The SPU's request has been served. If the caller is to hear of that, it may answer before the
    /// SPU goes on.
    pub(super) fn serve_shared(&mut self, spu: usize, answer: &Answer) {
        self.confirm(spu);
        let ticket = self.active(spu).ticket;
        let core = self.slots[spu].shared().expect("the SPU has shared work");
        let event = match core.notice.take().filter(|_| !answer.interrupted) {
            Some(Notice::WritesMail(mailbox, word)) => {
                Some(Event::Mail { ticket, spu, mailbox, word })
            }
            Some(Notice::ReadsMail) if self.timeline.unread_mail(spu) == INBOX_DEPTH - 1 => {
                Some(Event::MailRoom { ticket, spu })
            }
            Some(Notice::Stops(code)) => Some(Event::Stopped { ticket, spu, code }),
            Some(Notice::ReadsMail) | None => None,
        };
        if let Some(order) = &mut self.order {
            order.answer(spu, answer, core.spu.core.interrupts_enabled);
            if event.is_some() || !core.spu.printed.is_empty() {
                order.tell_ppu(spu);
            }
            if matches!(event, Some(Event::Mail { .. })) {
                order.mail(spu, &core.spu.mfc);
            }
        }
        for (stream, text) in core.spu.printed.drain(..) {
            self.events.push_back(Event::Printed { ticket, spu, stream, text });
        }
        if let Some(event) = event {
            self.events.push_back(event);
        }
        if self.events.is_empty() {
            self.advance_shared(spu, answer);
        } else {
            self.held = Some((spu, answer.clone()));
        }
    }

    /// Completes the SPU's request, and runs it as far as is safe.
    pub(super) fn advance_shared(&mut self, spu: usize, answer: &Answer) {
        let clock = self.timeline.clock(spu);
        let horizon = self.timeline.horizon(spu).min(self.limit);
        // After a long request, others may have to catch up first.
        let may_run = clock == self.timeline.now() || clock < horizon;
        let budget = horizon.saturating_sub(clock).min(LONGEST_SLICE) as u32;
        self.shared(spu).spu.clock = clock;
        self.with_port(spu, false, |core, port| core.answer(answer, port));
        let mut entry = if !may_run {
            let site = self.timeline.site(spu);
            self.shared(spu).spu.pause(site)
        } else if self.active(spu).is_watched {
            self.step_shared(spu, budget)
        } else if let Some(cycles) = self.lead(spu, horizon) {
            self.run_ahead(spu, cycles)
        } else {
            let mut entry = Entry::blank();
            self.with_port(spu, false, |core, port| core.advance(budget, port, &mut entry));
            entry
        };
        let core = self.shared(spu);
        core.notice = match entry.request {
            Request::Write(WR_OUT_MBOX, word) => Some(Notice::WritesMail(Mailbox::Plain, word)),
            Request::Write(WR_OUT_INTR_MBOX, word) => {
                Some(Notice::WritesMail(Mailbox::Interrupt, word))
            }
            Request::Read(RD_IN_MBOX) => Some(Notice::ReadsMail),
            Request::Stop(code) => Some(Notice::Stops(code)),
            _ => None,
        };
        if let Some(word) =
            core.standing_answer.take_if(|_| !matches!(entry.request, Request::Nothing))
            && matches!(entry.request, Request::Read(RD_IN_MBOX))
            && self.timeline.unread_mail(spu) == 0
        {
            self.timeline.exchange_mail(spu, None, &[word]);
        }
        if let (Some(order), Some(core)) = (&mut self.order, self.slots[spu].shared()) {
            order.request(spu, &entry.request, &core.spu.mfc);
        }
        self.announce(spu, &entry);
        self.timeline.submit(spu, &mut entry);
    }

    /// Makes the SPU's next entry under the debugger.
    #[cold]
    fn step_shared(&mut self, spu: usize, budget: u32) -> Entry {
        let ControlFlow::Continue(exit) = self.run_watched(spu, budget, |_| false) else {
            return self.shared(spu).spu.kill();
        };
        let mut entry = Entry::blank();
        self.with_port(spu, false, |core, port| core.advance_by(|_| exit, port, &mut entry));
        if matches!(self.shared(spu).spu.ending, Some(Ending::Exit(_) | Ending::GroupExit(_))) {
            self.with_hook(|hook, cell| hook.end(cell, spu));
        }
        entry
    }

    /// Moves the data of a command that has completed.
    pub(super) fn land(&mut self, spu: usize, id: u64, tag: u8, store_failed: bool) {
        self.with_port(spu, store_failed, |core, port| {
            let (mfc, mut context) = core.split(port);
            mfc.land(id, tag, &mut context);
        });
        match self.order.as_mut().and_then(|order| order.take_race(spu)) {
            Some(race) => self.fail(spu, race),
            None => self.end_if_drained(spu),
        }
    }

    /// The SPU has stopped.
    pub(super) fn end_shared(&mut self, spu: usize) {
        self.pause_shared(spu);
        let cycle = self.timeline.now();
        let (status, ends_group) = match self.shared(spu).spu.ending.take() {
            Some(Ending::Exit(status)) => (status, false),
            Some(Ending::GroupExit(status)) => (status, true),
            Some(Ending::Fault(fault)) => return self.fail(spu, fault),
            None => unreachable!("an SPU stops only at its program's end"),
        };
        let &Active { ticket, ref work, .. } = self.active(spu);
        let group = work.group;
        if let Some(services) = work.services.clone() {
            let site = self.timeline.site(spu);
            if let Err(fault) = services.finish(&Call { spu: &mut self.shared(spu).spu, site }) {
                return self.fail(spu, fault);
            }
        }
        self.shared(spu).exit = Some(Exit { status, cycle, ends_group });
        self.end_if_drained(spu);
        if ends_group {
            self.end_group(ticket.grant, group, status);
        }
    }

    fn end_group(&mut self, id: GrantId, group: usize, status: u32) {
        let grant = self.grant_mut(id);
        grant.group_status = Some(status);
        grant.stop_unstarted();
        for spu in self.spus_of(id) {
            if self.active(spu).work.group == group {
                self.force_exit(spu, status);
            }
        }
    }

    /// Has a program exit where it stands, unless it has already. Its MFC goes on, as after any exit.
    pub fn force_exit(&mut self, spu: usize, status: u32) {
        if self.shared(spu).exit.is_none() {
            self.held.take_if(|(held, _)| *held == spu);
            self.pause_shared(spu);
            let cycle = self.timeline.stop_program(spu, self.timeline.now());
            self.shared(spu).exit = Some(Exit { status, cycle, ends_group: false });
            self.end_if_drained(spu);
        }
    }

    /// The MFC goes on after its program's exit, and the SPU is free only when that has stopped too.
    #[inline]
    fn end_if_drained(&mut self, spu: usize) {
        if let Some(Exit { status, cycle, .. }) = self.shared(spu).exit
            && self.timeline.drain(spu)
        {
            self.end_work(spu, status, cycle);
        }
    }

    /// Brings an SPU that has shared work back to the present, and its profile up to date.
    pub(super) fn pause_shared(&mut self, spu: usize) {
        self.call_back(spu);
        if let Some(core) = self.slots[spu].shared() {
            core.spu.core.close_checkpoint();
            self.timeline.add_counts(spu, core.spu.core.take_counts());
        }
    }

    #[cold]
    pub(super) fn report_progress(&mut self) {
        self.next_report = NEVER;
        for (spu, slot) in self.slots.iter_mut().enumerate() {
            if slot.active.is_some()
                && let Some(core) = slot.shared()
            {
                self.timeline.add_counts(spu, core.spu.core.take_counts());
                self.next_report = self.timeline.now() + LONGEST_SLICE;
            }
        }
        if self.next_report != NEVER {
            self.events.push_back(Event::Running);
        }
    }

    /// Has `act` work on an SPU with what its transfers can reach, and then sends its signals.
    #[inline]
    fn with_port<R>(
        &mut self,
        spu: usize,
        store_failed: bool,
        act: impl FnOnce(&mut Spu, &mut Surroundings<'_>) -> R,
    ) -> R {
        let (before, rest) = self.slots.split_at_mut(spu);
        let (own, after) = rest.split_at_mut(1);
        let own = own[0].shared().expect("the SPU has shared work");
        let mut port = Surroundings {
            memory: &self.memory,
            regions: &own.scope.regions,
            peers: [before, after],
            group: &own.group,
            signals: Vec::new(),
            scratch: &mut own.scratch,
            store_failed,
            order: self.order.as_mut(),
        };
        let result = act(&mut own.spu, &mut port);
        for Signal { spu, register, value } in port.signals {
            if let Some(receiver) = self.slots[spu].shared() {
                self.timeline.signal(spu, register, value, receiver.signals_accumulate[register]);
            }
        }
        result
    }
}
