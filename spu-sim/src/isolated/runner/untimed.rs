//! Shortens the log of work that runs without timing.
//!
//! There a command is complete as soon as it is issued. So the timeline need not hear of it, nor of the
//! wait for its tag, and a stream's whole loop becomes a few long entries.

use std::collections::VecDeque;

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
    /// Adds an entry to a log, or to the log's last entries. `is_certain` says that its answer is known.
    pub fn add(
        &mut self,
        mut entry: Entry,
        is_certain: bool,
        log: &mut VecDeque<Entry>,
        scope: &Scope,
    ) {
        self.has_stalled |= entry.request.command().is_some_and(|command| command.stalls);
        let (ids, bytes) = match &entry.request {
            _ if self.has_stalled || !is_certain => {
                self.has_tag_event = false;
                return log.push_back(entry);
            }
            Request::Nothing => (0..0, 0),
            Request::Issue(command) if concerns_no_other(command, scope) => {
                (command.id..command.id + 1, command.bytes().into())
            }
            Request::Read(RD_TAG_STAT) => {
                let has_tag_event = std::mem::replace(&mut self.has_tag_event, true);
                let asks = |last: &mut Entry| matches!(last.request, Request::TagUpdate(_));
                let Some(asked) = log.pop_back_if(|last| has_tag_event && asks(last)) else {
                    return log.push_back(entry);
                };
                entry.cost.add(&asked.cost);
                (0..0, 0)
            }
            request => {
                self.has_tag_event &= !matches!(request, Request::Write(..));
                return log.push_back(entry);
            }
        };
        match log.back_mut() {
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
            }
            _ => log.push_back(Entry { request: Request::Transferred { ids, bytes }, ..entry }),
        }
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
