//! Keeps a program that never waits from filling the host with transfers in flight.
//!
//! Whatever races with a transfer races with a later one that repeats it on the same tag, and no wait
//! ends the later one alone. So once many are in flight, those that have been repeated are ended.

use rustc_hash::FxHashSet;

use super::command::{ATOMIC_TAG, Command};
use super::transfer::Transfer;
use super::{Context, Mfc, Port, settle, tags_of};
use crate::fault::{Fault, FaultKind, Site};

/// Repeats are looked for each time that this many commands and elements have been issued.
pub(super) const LEAST_GROWTH: usize = 1 << 14;
/// A program that waits for its transfers seldom has more in flight. Up to this, all stay.
const FEW_TRANSFERS: usize = 64;
/// The most commands and elements in flight that are not repeats.
const MOST_IN_FLIGHT: usize = 1 << 21;

fn weight(command: &Command) -> usize {
    1 + command.elements.len()
}

impl Mfc {
    /// Counts the command that has just been put in flight with this tag.
    #[inline(always)]
    pub(super) fn limit_backlog<P: Port>(
        &mut self,
        tag: u8,
        context: &mut Context<'_, P>,
    ) -> Result<(), Box<Fault>> {
        self.backlog_room = self.backlog_room.saturating_sub(weight(self.latest(tag)));
        if self.backlog_room > 0 { Ok(()) } else { self.thin_out(self.latest(tag).site, context) }
    }

    #[cold]
    fn thin_out<P: Port>(
        &mut self,
        site: Site,
        context: &mut Context<'_, P>,
    ) -> Result<(), Box<Fault>> {
        if self.tags.iter().map(|tag| tag.len()).sum::<usize>() > FEW_TRANSFERS {
            for tag in tags_of(u32::MAX) {
                self.end_repeats(tag, context);
            }
        }
        let left: usize = self.tags.iter().flatten().map(|it| weight(&it.command)).sum();
        self.backlog_room = left.max(LEAST_GROWTH);
        if left <= MOST_IN_FLIGHT {
            return Ok(());
        }
        let cause = format!(
            "more than {MOST_IN_FLIGHT} different commands and list elements were issued and never waited for"
        );
        let place = site.place(context.debug);
        Err(Fault::new(FaultKind::DmaUnfinished, place, cause, "wait for their tags now and then"))
    }

    #[cold]
    fn end_repeats<P: Port>(&mut self, tag: usize, context: &mut Context<'_, P>) {
        let mut later = FxHashSet::default();
        let mut is_repeated = vec![false; self.tags[tag].len()];
        for (place, Transfer { command, list, .. }) in self.tags[tag].iter().enumerate().rev() {
            let list = list.map(|list| (list.start, list.next));
            let key = (command.kind.name, command.site, list, &command.elements[..]);
            is_repeated[place] = !command.stalls && !later.insert(key);
        }
        // Ahead of simulated time nothing else moves their data.
        if context.port.runs_ahead() {
            for place in (0..is_repeated.len()).filter(|&place| is_repeated[place]) {
                let command = self.tags[tag][place].command.clone();
                if !command.elements.is_empty() {
                    self.settle_predecessors(&command, context);
                }
                settle(&mut self.tags[tag][place], self.next_id, context);
            }
        }
        let mut is_repeated = is_repeated.into_iter();
        self.tags[tag].retain(|transfer| {
            let ends = is_repeated.next() == Some(true) && transfer.settled;
            if ends && let Some(checker) = &mut self.checker {
                checker.unwatch(transfer, context.store);
            }
            !ends
        });
    }

    /// The queued commands from this id on whose data has yet to move.
    pub fn unsettled_since(&self, id: u64) -> impl Iterator<Item = &Command> {
        let queued = self.tags[..usize::from(ATOMIC_TAG)].iter().filter(|tag| !tag.is_empty());
        let recent =
            queued.flat_map(move |tag| tag.iter().rev().take_while(move |it| it.command.id >= id));
        recent.filter(|it| !it.settled).map(|it| &it.command)
    }
}
