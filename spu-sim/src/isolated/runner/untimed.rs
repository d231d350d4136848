//! Shortens the log of work that runs without timing.
//!
//! There a command is complete as soon as it is issued. So the timeline need not hear of it, nor of the
//! wait for its tag, and a stream's whole loop becomes a few long entries.

use std::ops::Range;

use spu_isa::channel::RD_TAG_STAT;

use super::ENTRY_CYCLES;
use crate::address_map::SERVICE_WINDOW;
use crate::isolated::Scope;
use crate::memory::Permission;
use crate::mfc::Command;
use crate::request::{Entry, Request};

#[derive(Default)]
pub(super) struct Folder {
    /// A list has stalled, so later commands may have to wait in the timeline's queue.
    has_stalled: bool,
    /// The timeline has served a wait for tags since the work could last have acknowledged its event.
    has_tag_event: bool,
}

impl Folder {
    /// Adds a log's last entry to the one before, if it can. `is_certain` says that its answer is known.
    #[inline]
    pub fn fold_last(&mut self, log: &mut Vec<Entry>, is_certain: bool, scope: &Scope) {
        let (entry, earlier) = log.split_last_mut().expect("an entry has just been made");
        let Some((ids, bytes)) = self.transferred_by(&entry.request, is_certain, scope) else {
            return;
        };
        match earlier.last_mut() {
            Some(Entry {
                request: Request::Transferred { ids: all, bytes: sum },
                cost,
                site,
                ..
            }) if cost.cycles() < ENTRY_CYCLES => {
                *all = match (all.is_empty(), ids.is_empty()) {
                    (true, _) => ids,
                    (false, true) => all.clone(),
                    (false, false) => all.start..ids.end,
                };
                *sum += bytes;
                cost.add(&entry.cost);
                *site = entry.site;
                log.pop();
            }
            _ => entry.request = Request::Transferred { ids, bytes },
        }
    }

    /// The ids and the bytes of what a request transfers, if that is all that the timeline need know of it.
    #[inline]
    fn transferred_by(
        &mut self,
        request: &Request,
        is_certain: bool,
        scope: &Scope,
    ) -> Option<(Range<u64>, u64)> {
        self.has_stalled |= request.command().is_some_and(|command| command.stalls);
        if self.has_stalled || !is_certain {
            self.has_tag_event = false;
            return None;
        }
        match request {
            Request::Nothing => return Some((0..0, 0)),
            Request::TagWait { .. } if self.has_tag_event => return Some((0..0, 0)),
            Request::Issue(command) if concerns_no_other(command, scope) => {
                return Some((command.id..command.id + 1, command.bytes().into()));
            }
            Request::Read(RD_TAG_STAT) | Request::TagWait { .. } => self.has_tag_event = true,
            Request::Write(..) => self.has_tag_event = false,
            _ => {}
        }
        None
    }
}

/// Whether it is no atomic command, and no put that could end a reservation.
fn concerns_no_other(command: &Command, scope: &Scope) -> bool {
    let bounds = command.elements.bounds();
    let is_plain = || match scope.regions.holding(bounds.clone()) {
        Some(region) => region.permission != Permission::Atomic,
        None => bounds.start >= SERVICE_WINDOW.start,
    };
    !command.action().is_atomic() && (command.action().is_get() || is_plain())
}
