//! The MFC as its program sees it: which commands are valid, and which are still in flight.
//!
//! A transfer is in flight from its issue until the program has seen its tag, or a command ordered
//! behind it, complete. When it really completes is the [timeline](crate::timeline)'s business.

mod backlog;
mod checker;
mod command;
mod elements;
mod issue;
mod lists;
mod ranges;
mod transfer;

use std::collections::VecDeque;
use std::ops::Range;

use spu_isa::image::DebugInfo;

use checker::Checker;
pub(crate) use checker::{LaterAccess, proxy_race};
pub(crate) use command::{
    ATOMIC_TAG, Action, Command, Kind, LARGEST_FLAG, Order, TAGS, ZEROS, check_transfer,
};
pub(crate) use elements::{Element, Elements};
pub(crate) use issue::Parameters;
use lists::Lists;
use transfer::Transfer;

use crate::core::{LocalStore, Span};
use crate::fault::{Fault, Site};
use crate::memory::{Permission, Refusal};

/// What an SPU's transfers reach.
pub(crate) trait Port {
    /// Checks that `size` bytes at `ea` may be used so. It gives the addresses around them, if it knows of
    /// any, at which all such transfers would be admitted too.
    fn admit(&self, ea: u64, size: u32, needed: Permission) -> Result<Range<u32>, Refusal>;

    /// The one address that the machine knows a place by, which the program calls `ea`.
    #[inline(always)]
    fn resolve(&self, ea: u32) -> u32 {
        ea
    }

    /// The effective addresses of the SPU's own local store, if its transfers can reach that.
    fn alias(&self) -> Range<u32> {
        0..0
    }

    /// Hears of a command whose data will move before long.
    fn expect(&self, _command: &Command) {}

    /// Moves a command's data, once. Commands with an id from `next_id` up come after that.
    fn settle(&mut self, command: &Command, store: &mut LocalStore, next_id: u64);

    /// Whether a queued atomic store must have its data when it is issued.
    fn runs_ahead(&self) -> bool;

    /// Hears of an atomic command that is about to go to the timeline.
    fn issue_atomic(&mut self, command: &Command, store: &LocalStore);
}

/// What the MFC works on.
pub(crate) struct Context<'a, P> {
    pub store: &'a mut LocalStore,
    pub port: &'a mut P,
    pub debug: &'a DebugInfo,
    /// Where a debugger is told of each command whose data moves.
    pub moved: Option<&'a mut Vec<Command>>,
}

/// Transfers in flight by tag, in order of issue.
type InFlight = [VecDeque<Transfer>; TAGS as usize + 1];

pub(crate) struct Mfc {
    tags: InFlight,
    /// For each tag, the id of its last `mfcsync` or `mfceieio`.
    tag_syncs: [u64; TAGS as usize],
    /// For each tag, the id of its last barrier.
    tag_barriers: [u64; TAGS as usize + 1],
    /// For each tag, an id below which all its transfers have moved their data.
    settled_below: [u64; TAGS as usize + 1],
    /// The name and site of the atomic command whose status has yet to be read.
    unread_atomic: Option<(&'static str, Site)>,
    queue_barrier: u64,
    next_id: u64,
    /// How many more commands and elements may be issued before repeats are looked for.
    backlog_room: usize,
    checker: Option<Checker>,
    /// Room for the transfers that one wait ends.
    retired: Vec<Transfer>,
    lists: Lists,
}

impl Mfc {
    pub fn new(check: bool) -> Mfc {
        Mfc {
            tags: std::array::from_fn(|_| VecDeque::new()),
            tag_barriers: [0; TAGS as usize + 1],
            settled_below: [0; TAGS as usize + 1],
            tag_syncs: [0; TAGS as usize],
            unread_atomic: None,
            queue_barrier: 0,
            next_id: 0,
            backlog_room: backlog::LEAST_GROWTH,
            checker: check.then(Checker::new),
            retired: Vec::new(),
            lists: Lists::default(),
        }
    }

    /// Drops whatever is in flight.
    pub fn reset(&mut self, store: &mut LocalStore) {
        for transfer in
            self.tags.iter_mut().filter(|tag| !tag.is_empty()).flat_map(|tag| tag.drain(..))
        {
            if let Some(checker) = &mut self.checker {
                checker.unwatch(&transfer, store);
            }
        }
        self.tag_barriers = [0; TAGS as usize + 1];
        self.queue_barrier = 0;
        self.next_id = 0;
        self.settled_below.fill(0);
        self.backlog_room = backlog::LEAST_GROWTH;
        self.tag_syncs.fill(0);
        self.unread_atomic = None;
        if let Some(checker) = &mut self.checker {
            checker.restart();
        }
    }

    pub fn checks(&self) -> bool {
        self.checker.is_some()
    }

    pub fn next_id(&self) -> u64 {
        self.next_id
    }

    /// The oldest command in flight.
    pub fn oldest(&self) -> Option<&Command> {
        self.tags.iter().filter_map(|tag| tag.front()).map(|t| &t.command).min_by_key(|c| c.id)
    }

    /// Every command in flight, oldest first.
    pub fn in_flight(&self) -> Vec<&Command> {
        let mut commands: Vec<_> = self.tags.iter().flatten().map(|t| &t.command).collect();
        commands.sort_unstable_by_key(|command| command.id);
        commands
    }

    /// The queued commands whose data has yet to move.
    pub fn unsettled(&self) -> impl Iterator<Item = &Command> {
        let queued = self.tags[..usize::from(TAGS)].iter().flatten();
        queued.filter(|transfer| !transfer.settled).map(|transfer| &transfer.command)
    }

    /// Whether any tag of `mask` has a command in flight.
    pub fn is_busy(&self, mask: u32) -> bool {
        tags_of(mask).any(|tag| !self.tags[tag].is_empty())
    }

    /// The commands of a tag that are in flight, and have ids below `before`.
    pub fn in_flight_before(&self, tag: usize, before: u64) -> impl Iterator<Item = &Command> {
        self.tags[tag].iter().map(|it| &it.command).take_while(move |command| command.id < before)
    }

    /// The program has seen every command of this tag complete whose id is below this.
    pub fn complete_below(&self, tag: u8) -> u64 {
        self.tags[usize::from(tag)].front().map_or(self.next_id, |oldest| oldest.command.id)
    }

    /// Whether a command in flight may be ordered behind one of another tag.
    pub fn orders_across_tags(&self) -> bool {
        let ordered = self.tag_syncs.iter().fold(self.queue_barrier, |last, &id| last.max(id));
        ordered > 0 && self.oldest().is_some_and(|oldest| oldest.id < ordered)
    }

    /// Whether a list in flight has stalled, or will.
    pub fn has_stalling_list(&self) -> bool {
        self.tags.iter().flatten().any(|transfer| transfer.command.stalls)
    }

    /// Moves the data of a command that the timeline has completed.
    pub fn land<P: Port>(&mut self, id: u64, tag: u8, context: &mut Context<'_, P>) {
        let Some(index) = self.position(id, tag) else { return };
        let transfers = &mut self.tags[usize::from(tag)];
        settle(&mut transfers[index], self.next_id, context);
        let below = &mut self.settled_below[usize::from(tag)];
        let later = transfers.range(transfers.partition_point(|it| it.command.id < *below)..);
        *below = later.take_while(|it| it.settled).last().map_or(*below, |it| it.command.id + 1);
        if self.checker.is_none() && !transfers[index].command.stalls && tag != ATOMIC_TAG {
            transfers.remove(index);
        }
    }

    /// The program has seen that the tags of `mask` were idle once the commands below `before` had
    /// been issued.
    pub fn retire_tags<P: Port>(&mut self, mask: u32, before: u64, context: &mut Context<'_, P>) {
        let tag = mask.trailing_zeros() as usize;
        if mask.is_power_of_two() && self.queue_barrier | self.tag_syncs[tag] == 0 {
            // These are in order as they are, and end no others.
            let transfers = &mut self.tags[tag];
            while let Some(transfer) = transfers.front_mut().filter(|it| it.command.id < before) {
                retire(transfer, self.next_id, &mut self.checker, context);
                transfers.pop_front();
            }
            return;
        }
        for tag in tags_of(mask) {
            self.take(tag, before);
        }
        let ordered = self.retired.iter().map(|transfer| transfer.command.after_all).max();
        self.retire_taken(ordered.unwrap_or(0), context);
    }

    /// The same for one tag, once [`Mfc::settle_tag`] has moved the data.
    pub fn retire_settled(&mut self, tag: usize, before: u64, store: &mut LocalStore) {
        while let Some(transfer) = self.tags[tag].pop_front_if(|it| it.command.id < before) {
            if let Some(checker) = &mut self.checker {
                checker.unwatch(&transfer, store);
            }
        }
    }

    /// The program has seen that an atomic command's status is there, and perhaps read it.
    pub fn retire_atomic<P: Port>(&mut self, is_read: bool, context: &mut Context<'_, P>) {
        if is_read {
            self.unread_atomic = None;
        }
        self.take(ATOMIC_TAG.into(), u64::MAX);
        self.retire_taken(0, context);
    }

    /// The program has seen a list stall: the elements so far are done, and the rest may be edited.
    pub fn retire_stalled<P: Port>(&mut self, id: u64, tag: u8, context: &mut Context<'_, P>) {
        let Some(index) = self.position(id, tag) else { return };
        let transfer = &mut self.tags[usize::from(tag)][index];
        let (after_all, after_tag) = (transfer.command.after_all, transfer.command.after_tag);
        let mut rest =
            Transfer { settled: true, ..Transfer::new(transfer.command.clone(), transfer.list) };
        rest.command.elements = Elements::None;
        if let Some(list) = &mut rest.list {
            list.start = list.next;
        }
        self.retired.push(std::mem::replace(transfer, rest));
        self.take(tag.into(), after_tag);
        self.retire_taken(after_all, context);
    }

    /// Words the race of a load, a store, a fetch or the reading of a list that met a transfer in
    /// flight, if it did.
    pub fn race(
        &self,
        later: LaterAccess<'_>,
        span: Span,
        site: Site,
        debug: &DebugInfo,
    ) -> Option<Box<Fault>> {
        let writes = matches!(later, LaterAccess::Store);
        let unordered = self.tags.iter().flatten().filter(|old| match later {
            LaterAccess::Command(new) => !new.follows(old.command.id, old.command.tag),
            _ => true,
        });
        let (old, old_span) = unordered
            .filter_map(|old| {
                let clashes = |&(other, usage): &(Span, transfer::Use)| {
                    (writes || usage.writes()) && other.shares_quad_with(span)
                };
                Some((old, old.spans().find(clashes)?))
            })
            .max_by_key(|(old, _)| old.command.id)?;
        Some(checker::local_race(later, span, site, old, old_span, debug))
    }

    /// Holds a new transfer against those in flight, and starts watching it.
    fn check<P: Port>(
        &mut self,
        new: &mut Transfer,
        context: &mut Context<'_, P>,
    ) -> Result<(), Box<Fault>> {
        if new.command.addresses_spus {
            new.find_aliased(context.port.alias());
        }
        match &mut self.checker {
            Some(checker) => checker.admit(new, &self.tags, context.store, context.debug),
            None => Ok(()),
        }
    }

    fn position(&self, id: u64, tag: u8) -> Option<usize> {
        position(&self.tags, id, tag)
    }

    fn take(&mut self, tag: usize, before: u64) {
        while let Some(transfer) = self.tags[tag].pop_front_if(|t| t.command.id < before) {
            self.retired.push(transfer);
        }
    }

    /// Ends the transfers taken, and those of any tag below `after_all`, in order of issue.
    fn retire_taken<P: Port>(&mut self, after_all: u64, context: &mut Context<'_, P>) {
        if after_all > 0 {
            for tag in tags_of(u32::MAX) {
                self.take(tag, after_all);
            }
        }
        self.retired.sort_unstable_by_key(|transfer| transfer.command.id);
        for mut transfer in self.retired.drain(..) {
            retire(&mut transfer, self.next_id, &mut self.checker, context);
        }
    }
}

/// The place of a transfer among those of its tag.
fn position(in_flight: &InFlight, id: u64, tag: u8) -> Option<usize> {
    in_flight[usize::from(tag)].binary_search_by_key(&id, |transfer| transfer.command.id).ok()
}

#[inline(always)]
fn retire<P: Port>(
    transfer: &mut Transfer,
    next_id: u64,
    checker: &mut Option<Checker>,
    context: &mut Context<'_, P>,
) {
    settle(transfer, next_id, context);
    if let Some(checker) = checker {
        checker.unwatch(transfer, context.store);
    }
}

#[inline(always)]
fn settle<P: Port>(transfer: &mut Transfer, next_id: u64, context: &mut Context<'_, P>) {
    if !std::mem::replace(&mut transfer.settled, true) {
        context.port.settle(&transfer.command, context.store, next_id);
        if let Some(moved) = &mut context.moved {
            moved.push(transfer.command.clone());
        }
    }
}

pub(crate) fn tags_of(mask: u32) -> impl Iterator<Item = usize> {
    let remaining = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    remaining.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
}
