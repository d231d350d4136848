//! The atomic units: who holds which line, and who has reserved it.
//!
//! A command on a line that its SPU holds stays inside the unit; otherwise the line comes from another
//! SPU or from memory. Either way it takes effect when its status is ready. After a store, every SPU
//! that wants the line takes a turn with it before the next store can, and of several `putllc` the
//! one whose SPU has gone longest without a success wins.

use smallvec::SmallVec;

use super::NEVER;
use super::bus::{Bus, FINE, LineTurns, Route};
use crate::machine::AtomicTiming;
use crate::memory::LINE;
use crate::mfc::Action;

/// The lines that one unit keeps.
const CACHED_LINES: usize = 4;

const PUTLLC_SUCCEEDED: u32 = 0;
const PUTLLC_FAILED: u32 = 1;
const PUTLLUC_DONE: u32 = 2;
const GETLLAR_DONE: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub id: u64,
    pub action: Action,
    pub line: u32,
    due: u64,
}

#[derive(Clone, Default)]
struct Unit {
    pending: Option<Pending>,
    /// The most recent is last.
    lines: SmallVec<[u32; CACHED_LINES]>,
    reservation: Option<u32>,
    last_store: u64,
}

impl Unit {
    fn wants(&self, line: u32) -> bool {
        self.lines.contains(&line) || self.pending.is_some_and(|pending| pending.line == line)
    }

    fn is_about_to_store(&self, line: u32) -> bool {
        self.reservation == Some(line)
            && self.pending.is_some_and(|p| p.action == Action::Putllc && p.line == line)
    }
}

/// What a command did.
pub(super) struct Effect {
    pub command: Pending,
    pub status: u32,
    pub stored: bool,
}

pub(super) struct Atomics {
    units: Vec<Unit>,
    turns: LineTurns,
    timing: AtomicTiming,
    /// Bit n: SPU n has lost its reservation, and has yet to be told.
    pub lost: u64,
    /// Bit n: SPU n may hold a line.
    holders: u64,
}

impl Atomics {
    pub fn new(timing: AtomicTiming, spus: usize) -> Atomics {
        Atomics {
            units: vec![Unit::default(); spus],
            turns: LineTurns::new(),
            timing,
            lost: 0,
            holders: 0,
        }
    }

    pub fn reset(&mut self, spu: usize) {
        self.units[spu] = Unit::default();
        self.holders &= !(1 << spu);
    }

    pub fn due(&self, spu: usize) -> u64 {
        self.units[spu].pending.map_or(NEVER, |pending| pending.due)
    }

    pub fn has_reservation(&self, spu: usize) -> bool {
        self.units[spu].reservation.is_some()
    }

    /// Whether any unit has a store pending.
    pub fn is_storing(&self) -> bool {
        self.units.iter().filter_map(|unit| unit.pending).any(|it| it.action != Action::Getllar)
    }

    pub fn issue(
        &mut self,
        spu: usize,
        id: u64,
        action: Action,
        line: u32,
        now: u64,
        bus: &mut Bus,
    ) {
        let holds = |unit: &Unit| unit.lines.contains(&line);
        let shared = self.units.iter().any(holds);
        let unit = &self.units[spu];
        let timing = self.timing;
        let own =
            if action == Action::Putlluc { timing.own_line_unconditional } else { timing.own_line };
        let doomed = action == Action::Putllc && unit.reservation != Some(line);
        let mut due = if doomed || holds(unit) {
            now + u64::from(own)
        } else if shared {
            now + u64::from(timing.other_spu)
        } else {
            bus.any_route(spu, now * FINE).line(line, false, now * FINE).div_ceil(FINE)
        };
        if action != Action::Getllar && !doomed {
            due = due.max(self.turns.free_at(line));
        }
        self.units[spu].pending = Some(Pending { id, action, line, due });
    }

    /// Carries out the command that is due.
    pub fn complete(&mut self, spu: usize, now: u64) -> Option<Effect> {
        let command = self.units[spu].pending.take_if(|pending| pending.due <= now)?;
        let line = command.line;
        let last_store = self.units[spu].last_store;
        let outranked = self
            .units
            .iter()
            .any(|other| other.last_store < last_store && other.is_about_to_store(line));
        let unit = &mut self.units[spu];
        let status = match command.action {
            Action::Getllar => {
                unit.reservation = Some(line);
                GETLLAR_DONE
            }
            Action::Putllc => {
                let is_reserved = unit.reservation.take() == Some(line);
                if !is_reserved || outranked {
                    self.lost |= u64::from(is_reserved) << spu;
                    return Some(Effect { command, status: PUTLLC_FAILED, stored: false });
                }
                PUTLLC_SUCCEEDED
            }
            _ => {
                self.release(spu, line);
                PUTLLUC_DONE
            }
        };
        let stored = status != GETLLAR_DONE;
        if stored {
            self.units[spu].last_store = now;
            let contenders = self.units.iter().filter(|unit| unit.wants(line)).count() as u64;
            self.turns.book(line, now, contenders * u64::from(self.timing.line_turn));
            self.written(line, line + LINE, now);
        }
        let lines = &mut self.units[spu].lines;
        lines.retain(|held| *held != line);
        if lines.len() == CACHED_LINES {
            lines.remove(0);
        }
        lines.push(line);
        self.holders |= 1 << spu;
        Some(Effect { command, status, stored })
    }

    /// Ends the SPU's reservation of a line that it stores atomically itself, which raises no event.
    pub fn release(&mut self, spu: usize, line: u32) {
        self.units[spu].reservation.take_if(|reserved| *reserved == line);
    }

    /// Whether [`Atomics::written`] could have any effect.
    pub fn in_use(&self) -> bool {
        self.holders != 0
    }

    /// Takes the lines of a range that was stored to from every SPU.
    pub fn written(&mut self, start: u32, end: u32, now: u64) {
        let hit = |line: u32| line < end && start < line + LINE;
        for (spu, unit) in self.units.iter_mut().enumerate() {
            self.lost |= u64::from(unit.reservation.take_if(|line| hit(*line)).is_some()) << spu;
            // A `getllar` that was going to find the line in the unit must now fetch it.
            let rereads = |p: &&mut Pending| {
                p.action == Action::Getllar && hit(p.line) && unit.lines.contains(&p.line)
            };
            if let Some(pending) = unit.pending.as_mut().filter(rereads) {
                pending.due = now + u64::from(self.timing.other_spu);
            }
            unit.lines.retain(|line| !hit(*line));
        }
    }
}
