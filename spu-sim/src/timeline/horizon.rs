//! How far an SPU can go before something could reach it.

use super::{NEVER, Timeline};
use crate::machine::Machine;

/// The least time from an SPU's request to any effect on another.
pub(super) fn least_latency(machine: &Machine, is_timed: bool) -> u64 {
    let dma = &machine.dma;
    let atomic = machine.atomic.own_line_unconditional.into();
    if dma.instant && is_timed {
        0
    } else {
        dma.local_store_latency.min(dma.put_latency).min(atomic) as u64
    }
}

impl Timeline {
    /// How far the SPU can run, whatever the others do next.
    pub fn horizon(&self, spu: usize) -> u64 {
        let spus = 0..self.lanes.len();
        let landing = spus.map(|other| self.earliest_landing(other)).fold(NEVER, u64::min);
        // A landing may also wake its SPU, which then makes a request.
        let request = self.requests.earliest().0.min(landing);
        let horizon = self.own_horizon(spu).min(request.saturating_add(self.least_latency));
        let is_exposed = || self.has_reservation(spu) || self.is_addressed(spu);
        if landing < horizon && is_exposed() { landing } else { horizon }
    }

    /// How far it can run if no command reaches it but its own.
    pub fn own_horizon(&self, spu: usize) -> u64 {
        let lane = &self.lanes[spu];
        self.earliest_landing(spu).min(lane.channels.alarm()).min(lane.deadline)
    }

    /// No command that the SPU has issued takes effect before this.
    fn earliest_landing(&self, spu: usize) -> u64 {
        self.lanes[spu].queue.earliest_landing().min(self.atomics.due(spu))
    }

    /// Whether a command that is under way is for the SPU's local store or signal registers.
    pub fn is_addressed(&self, spu: usize) -> bool {
        let mut commands = self.lanes.iter().flat_map(|lane| lane.commands());
        commands.any(|command| command.spus() >> spu & 1 != 0)
    }

    pub fn has_reservation(&self, spu: usize) -> bool {
        self.atomics.has_reservation(spu)
    }

    /// Whether a command that is under way could end the SPU's reservation.
    pub(super) fn may_lose_reservation(&self, spu: usize) -> bool {
        let mut commands = self.lanes.iter().flat_map(|lane| lane.commands());
        self.has_reservation(spu)
            && (self.atomics.is_storing() || commands.any(|command| !command.action().is_get()))
    }
}
