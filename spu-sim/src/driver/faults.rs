//! Ends a grant's work with a fault, and words the faults that only the driver can see.

use super::grants::OpenGrant;
use super::{Active, Driver};
use crate::event::Event;
use crate::fault::{Fault, FaultKind, RacingTransfer, Site};
use crate::grant::GrantId;
use crate::isolated::Race;
use crate::timeline::{Hold, NEVER};
use crate::trace;
use crate::work::Feeder;

impl Driver {
    /// Places a fault on an SPU at the present time, and stops all the work of its grant.
    #[cold]
    pub(super) fn fail(&mut self, spu: usize, mut fault: Box<Fault>) {
        let Active { ticket, work, .. } = self.active(spu);
        let ticket = *ticket;
        fault.spu = spu;
        fault.cycle = self.timeline.now();
        fault.job = work.is_isolated().then(|| work.label.clone());
        // An address outside every loan is explained here, on the PPU's thread, where the allocator's
        // state does not depend on the host's timing.
        if let Some(address) = fault.address.filter(|_| fault.help.is_empty()) {
            let (reason, help) = self.memory.explain(address);
            fault.cause = format!("{}, and {reason}", fault.cause);
            fault.help = help.into();
        }
        self.conclude(ticket.grant, Some(fault));
        let fault = self.grant(ticket.grant).fault.clone().expect("it has just faulted");
        self.events.push_back(Event::Faulted { ticket, fault });
    }

    /// The same for a mistake that the caller has found in the SPU's last request.
    #[cold]
    pub fn refuse(&mut self, spu: usize, kind: FaultKind, cause: String, help: &str) {
        let place = self.timeline.site(spu).place(&self.active(spu).work.image.debug);
        self.fail(spu, Fault::new(kind, place, cause, help));
    }

    /// Searches a grant's work for races. The earlier of a race and `stopped` becomes its fault.
    pub(super) fn conclude(&mut self, id: GrantId, stopped: Option<Box<Fault>>) {
        let _span = tracing::info_span!("check races").entered();
        let grant = self.grant(id);
        let race = (grant.footprints.earliest_race())
            .filter(|race| stopped.as_ref().is_none_or(|fault| race.second.cycle <= fault.cycle));
        let Some(fault) = race.as_ref().map(|race| race_fault(grant, race)).or(stopped) else {
            return;
        };
        self.show_fault(id, &fault, race.as_ref());
        self.stop_work(id);
        // A job manager would have to be restarted, and its code with it.
        for slot in &mut self.slots {
            slot.uploaded = Default::default();
        }
        let end = self.grant(id).end;
        self.timeline.record(end..end, &trace::Event::Fault(&fault));
        self.grant_mut(id).fault = Some(fault);
    }

    /// The fault of a grant's shared work that has ended, if it has left an invalid value in memory.
    pub(super) fn bad_value_of_shared_work(&self, id: GrantId) -> Option<Box<Fault>> {
        let grant = self.grant(id);
        let image = &grant.work.first().filter(|first| !first.work.is_isolated())?.work.image;
        let mut regions = grant.scope.regions.iter();
        let (cause, flaw) =
            regions.find_map(|it| it.invalid_value(&self.memory, self.config.check))?;
        let place = Site { pc: image.entry, user_pc: image.entry }.place(&image.debug);
        let mut fault = Fault::new(FaultKind::BadValue, place, cause, flaw.help());
        fault.spu = grant.work[0].spu;
        fault.cycle = grant.end;
        Some(fault)
    }

    /// No SPU of those that are `stuck`, a bit for each, can go on by itself.
    #[cold]
    pub(super) fn stalled(&mut self, stuck: u64) {
        // A caller that has set a limit may yet send mail to shared work.
        let is_hopeless =
            |&spu: &usize| self.limit == NEVER || self.active(spu).work.feeder != Feeder::Caller;
        // An SPU that is suspended only shares the wait of another.
        let blame = |&spu: &usize| {
            (self.timeline.hold_of(spu) == Some(Hold::Suspended), self.timeline.clock(spu))
        };
        let stuck = (0..self.slots.len()).filter(|spu| stuck >> spu & 1 != 0);
        match stuck.filter(is_hopeless).min_by_key(blame) {
            Some(spu) => self.deadlock(spu),
            None => match self.timeline.overdue(self.limit + 1) {
                Some(spu) => self.overdue(spu),
                None => self.reach_limit(),
            },
        }
    }

    #[cold]
    pub(super) fn deadlock(&mut self, spu: usize) {
        let fault = self.timeline.deadlock(spu, &self.active(spu).work.image);
        self.fail(spu, fault);
    }

    #[cold]
    pub(super) fn overdue(&mut self, spu: usize) {
        let Active { work, started, .. } = self.active(spu);
        let limit = self.cycle_limit();
        let (cause, help) = if started.saturating_add(work.cycle_budget) >= limit {
            (
                format!("the run has reached its limit of {limit} cycles"),
                "look for an endless loop, or raise the limit (`--max-cycles`)",
            )
        } else {
            (
                format!(
                    "the job is still running after its budget of {} cycles",
                    work.cycle_budget
                ),
                "look for an endless loop, or raise its `cycle_budget`",
            )
        };
        let place = self.timeline.site(spu).place(&work.image.debug);
        self.fail(spu, Fault::new(FaultKind::CycleLimit, place, cause, help));
    }
}

fn race_fault(grant: &OpenGrant, Race { first, second, address }: &Race) -> Box<Fault> {
    let earlier = &grant.work[first.job];
    let later = &grant.work[second.job];
    let earlier_place = first.access.origin.site.place(&earlier.work.image.debug);
    let later_place = second.access.origin.site.place(&later.work.image.debug);
    let name = match grant.scope.regions.containing(*address) {
        Some(region) => format!(" (byte {} of `{}`)", address - region.address, region.name),
        None => String::new(),
    };
    let cause = format!(
        "a {} {} main memory at {address:#x}{name}, which another job {} with the {} at \
         {earlier_place} (SPU {}; {})",
        second.access,
        second.access.origin.verb(),
        first.access.origin.verb(),
        first.access,
        earlier.spu,
        earlier.work.label,
    );
    let help = "jobs run in any order: give each its own bytes, move one side to a later stage, or \
                publish through an atomic line with getllar and putllc";
    let mut fault = Fault::new(FaultKind::DmaRace, later_place, cause, help);
    fault.other = Some(earlier_place);
    for racer in [first, second] {
        fault.racers.push(RacingTransfer {
            id: racer.access.origin.id.into(),
            spu: Some(grant.work[racer.job].spu),
            cycle: Some(racer.cycle),
        });
    }
    fault.job = Some(later.work.label.clone());
    fault.spu = later.spu;
    fault.cycle = second.cycle;
    fault
}
