//! What the PPU can do to shared work, and to the memory that it has lent. All of it happens at the SPUs'
//! present, so an SPU that has run ahead is called back first.

use super::Driver;
use super::grants::{Prepared, Status};
use crate::address_map::{self, Target};
use crate::core::Span;
use crate::event::RunError;
use crate::fault::{Fault, FaultKind};
use crate::grant::{GrantId, Ticket};
use crate::memory::Permission;
use crate::mfc::{Action, Element};
use crate::order::Order;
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

    /// Whether the SPU on which shared work was started still has its local store and channels.
    pub fn holds(&mut self, ticket: Ticket) -> bool {
        let spu = self.prepared_mut(ticket).spu;
        self.slots[spu].shared().is_some_and(|core| core.ticket == ticket)
    }

    /// Whether an SPU's shared work has ended with a group exit of its own.
    pub fn has_ended_group(&mut self, spu: usize) -> bool {
        self.slots[spu].exit().is_some_and(|exit| exit.ends_group)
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

    pub fn signal(&mut self, spu: usize, register: SignalRegister, value: u32) {
        let register = register as usize;
        self.call_back(spu);
        if let Some(order) = &mut self.order {
            order.signal(spu, register);
        }
        let accumulates = self.shared(spu).signals_accumulate[register];
        self.timeline.signal(spu, register, value, accumulates);
        self.timeline.touch(spu);
    }

    /// Writes a signal register of an SPU that has yet to run, as soon as that loses no value.
    pub fn signal_in_turn(&mut self, spu: usize, register: SignalRegister, value: u32) {
        if self.shared(spu).signals_accumulate[register as usize] {
            self.signal(spu, register, value);
        } else {
            self.timeline.signal_in_turn(spu, register as usize, value);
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

    /// Checks that a grant's loans allow this use of main memory. A refusal has the reason and the fix.
    pub fn admit(
        &self,
        id: GrantId,
        address: u32,
        size: usize,
        needed: Permission,
    ) -> Result<(), (String, &'static str)> {
        let size = size.min((u32::MAX - address) as usize) as u32;
        match self.grant(id).scope.regions.admit(address.into(), size, needed) {
            Ok(_) => Ok(()),
            Err(refusal) => Err(refusal.unwrap_or_else(|| self.memory.explain(address.into()))),
        }
    }

    pub fn has_faulted(&self, id: GrantId) -> bool {
        self.grant(id).fault.is_some()
    }

    /// Tells the threads on these SPUs that they are a group, in this order.
    pub fn form_group(&mut self, spus: &[usize]) {
        for &spu in spus {
            if let Some(core) = self.slots[spu].shared() {
                core.group = spus.to_vec();
            }
        }
    }

    /// Has the checker follow the PPU's loads and stores from now on, even beside a single SPU.
    pub fn check_ppu(&mut self) {
        if self.config.check {
            self.order.get_or_insert_with(|| Order::new(self.config.spus)).expect_ppu();
        }
    }

    /// Starts or ends the watch for an SPU's loads and stores in bytes that a proxy transfer uses.
    pub fn watch_proxy(&mut self, spu: usize, span: Span, writes: bool, is_on: bool) {
        self.call_back(spu);
        let store = &mut self.core(spu).core.state.store;
        if is_on { store.watch(span, writes) } else { store.unwatch(span, writes) }
    }

    /// Reads main memory that is lent, or the local store of shared work. The address is resolved.
    pub fn ppu_read(&mut self, id: GrantId, address: u32, bytes: &mut [u8]) {
        let owner = self.call_back_owner(address);
        let addresses = address..address + bytes.len() as u32;
        let scope = self.grant(id).scope.clone();
        let race = self.order.as_mut().and_then(|order| order.ppu_reads(addresses, &scope.regions));
        self.fail_in_race(race);
        match owner {
            None => self.memory.read(address, bytes),
            Some((spu, offset)) => {
                if let Some(core) = self.slots[spu].shared() {
                    core.spu.core.state.store.read(offset, bytes);
                }
            }
        }
    }

    /// Writes either.
    pub fn ppu_write(&mut self, id: GrantId, address: u32, bytes: &[u8]) {
        let owner = self.call_back_owner(address);
        let addresses = address..address + bytes.len() as u32;
        let scope = self.grant(id).scope.clone();
        let race = (self.order.as_mut())
            .and_then(|order| order.ppu_writes(addresses.clone(), &scope.regions));
        let Some((spu, offset)) = owner else {
            self.memory.write(address, bytes);
            self.timeline.store(addresses);
            return self.fail_in_race(race);
        };
        let Some(core) = self.slots[spu].shared() else { return };
        core.spu.core.state.store.write(offset, bytes);
        let span = Span { start: offset, end: offset + bytes.len() as u32 };
        let race = race.or_else(|| Some((spu, race_in_local_store(&core.spu, span)?)));
        self.timeline.touch(spu);
        self.fail_in_race(race);
    }

    /// The SPU in whose local store an address lies, and its offset there.
    fn call_back_owner(&mut self, address: u32) -> Option<(usize, u32)> {
        let Target::Spu { spu, offset } = address_map::target(address) else { return None };
        self.call_back(spu);
        Some((spu, offset))
    }

    fn fail_in_race(&mut self, race: Option<(usize, Box<Fault>)>) {
        if let Some((spu, fault)) = race.filter(|(spu, _)| self.slots[*spu].active.is_some()) {
            self.fail(spu, fault);
        }
    }
}

/// The race of the PPU's store with a transfer of the SPU's own that nobody can know to be complete.
fn race_in_local_store(spu: &Spu, span: Span) -> Option<Box<Fault>> {
    let meets =
        |element: &Element| Span::wrapping(element.ls, element.size).any(|it| it.overlaps(span));
    let mut commands = spu.mfc.unsettled().filter(|it| it.action() != Action::Zero);
    let command = commands.find(|it| it.elements.iter().any(meets)).filter(|_| spu.mfc.checks())?;
    let cause = format!(
        "the PPU writes local store {:#07x} while the {command} may still be using it",
        span.start
    );
    let help = format!("have the SPU wait for tag {} before it lets the PPU go on", command.tag);
    Some(spu.fault(FaultKind::DmaRace, command.site, cause, &help))
}
