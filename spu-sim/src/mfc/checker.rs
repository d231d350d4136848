//! Races within one SPU: a load, store or transfer against a transfer in flight.
//!
//! This works from what the program has seen complete, never from simulated time, so it also finds
//! races that happened to be won.

use spu_isa::image::DebugInfo;

use super::command::{ATOMIC_TAG, Command, Element, Order};
use super::transfer::{Transfer, Use};
use crate::core::{LocalStore, Span};
use crate::fault::{Fault, FaultKind, Site};
use crate::span_index::SpanIndex;

/// A transfer's id and tag.
type Key = (u64, u8);

/// The main memory that transfers in flight read and write. The local store keeps its own watch.
pub(super) struct Checker {
    reads: SpanIndex<Key>,
    writes: SpanIndex<Key>,
}

/// What a new transfer runs into.
pub(super) enum Conflict {
    /// Its own data lands on its own list.
    OwnList,
    /// Some transfer in flight uses this part of the local store, perhaps in good order.
    LocalStore(Span, Use),
    MainMemory(Key, u32),
}

impl Checker {
    pub fn new() -> Checker {
        Checker { reads: SpanIndex::new(), writes: SpanIndex::new() }
    }

    /// Everything that may stand in the way of `new`.
    pub fn conflicts(&self, new: &Transfer, store: &LocalStore) -> impl Iterator<Item = Conflict> {
        let overwrites =
            |list| new.spans().any(|(span, usage)| usage.writes() && span.shares_quad_with(list));
        let own_list = new.list_spans().any(overwrites).then_some(Conflict::OwnList);
        let local = new.spans().filter(|&(span, usage)| store.is_watched(span, usage.writes()));
        let main = new
            .command
            .elements
            .iter()
            .find_map(|element| self.in_main_memory(&new.command, element));
        own_list
            .into_iter()
            .chain(local.map(|(span, usage)| Conflict::LocalStore(span, usage)))
            .chain(main)
    }

    #[inline]
    fn in_main_memory(&self, command: &Command, element: &Element) -> Option<Conflict> {
        let search = |index: &SpanIndex<Key>| {
            index.find(element.ea, element.ea_end(), |old| {
                let is_unordered = !command.follows(old.value.0, old.value.1);
                is_unordered.then(|| Conflict::MainMemory(old.value, old.start.max(element.ea)))
            })
        };
        search(&self.writes)
            .or_else(|| if command.action().is_get() { None } else { search(&self.reads) })
    }

    pub fn watch(&mut self, transfer: &Transfer, store: &mut LocalStore) {
        transfer.spans().for_each(|(span, usage)| store.watch(span, usage.writes()));
        let command = &transfer.command;
        let index = self.index(command);
        for element in &command.elements {
            let (start, end) = (element.ea, element.ea_end());
            if command.kind.order != Order::Free {
                // Whatever meets an older transfer that this one covers meets this one too. So a
                // long fenced chain stays cheap to search.
                index.remove(start, end, |old| {
                    old.value.1 == command.tag
                        && old.value.0 < command.id
                        && start <= old.start
                        && old.end <= end
                });
            }
            index.insert(start, end, (command.id, command.tag));
        }
    }

    pub fn unwatch(&mut self, transfer: &Transfer, store: &mut LocalStore) {
        transfer.spans().for_each(|(span, usage)| store.unwatch(span, usage.writes()));
        let command = &transfer.command;
        let index = self.index(command);
        for element in &command.elements {
            index.remove(element.ea, element.ea_end(), |old| old.value.0 == command.id);
        }
    }

    fn index(&mut self, command: &Command) -> &mut SpanIndex<Key> {
        if command.action().is_get() { &mut self.reads } else { &mut self.writes }
    }
}

/// The side of a race that came second.
#[derive(Clone, Copy)]
pub(crate) enum Latecomer<'a> {
    Load,
    Store,
    Fetch,
    Command(&'a Command),
}

/// Words a race in the local store. `span` is what the latecomer touches.
pub(super) fn local_race(
    late: Latecomer<'_>,
    span: Span,
    site: Site,
    old: &Transfer,
    old_span: (Span, Use),
    debug: &DebugInfo,
) -> Box<Fault> {
    let (old_span, usage) = old_span;
    let address = span.start.max(old_span.start);
    let what = match late {
        Latecomer::Load => "a load reads".into(),
        Latecomer::Store => "a store writes".into(),
        Latecomer::Fetch => "the SPU runs the code at".into(),
        Latecomer::Command(command) => format!("a {command} uses"),
    };
    let doing = match usage {
        Use::Fills => "writing it",
        Use::Sends => "reading it",
        Use::ReadsList => "reading its list from there",
    };
    let quad = address & !15;
    let partly = |span: Span| span.start > quad || span.end < quad + 16;
    let small = |command: &Command| command.elements.iter().any(|element| element.size < 16);
    let shared_quad = partly(old_span)
        || usage != Use::ReadsList && small(&old.command)
        || matches!(late, Latecomer::Command(command) if partly(span) || small(command));
    let mut fault = race(
        late,
        format!("{what} {}", local_name(address, debug)),
        site,
        &old.command,
        doing,
        debug,
    );
    if shared_quad {
        fault.help += ". Local-store conflicts are per quadword, as loads and stores are: if these are \
                       different objects, pad each to 16 bytes";
    }
    fault
}

/// Words a race in main memory.
pub(super) fn main_race(
    new: &Command,
    address: u32,
    old: &Command,
    debug: &DebugInfo,
) -> Box<Fault> {
    let verb = if new.action().is_get() { "reads" } else { "writes" };
    let doing = if old.action().is_get() { "reading it" } else { "writing it" };
    let what = format!("a {new} {verb} main memory at {address:#x}");
    race(Latecomer::Command(new), what, new.site, old, doing, debug)
}

pub(super) fn own_list_race(new: &Command, debug: &DebugInfo) -> Box<Fault> {
    let cause = format!("a {new} writes over its own list, which the MFC reads as it goes");
    Fault::new(
        FaultKind::DmaRace,
        new.site.place(debug),
        cause,
        "keep the list apart from the data",
    )
}

fn race(
    late: Latecomer<'_>,
    what: String,
    site: Site,
    old: &Command,
    doing: &str,
    debug: &DebugInfo,
) -> Box<Fault> {
    let other = old.site.place(debug);
    let cause = format!("{what} while the {old}, issued at {other}, may still be {doing}");
    let help = match late {
        _ if old.tag == ATOMIC_TAG => "read the atomic status first".into(),
        Latecomer::Command(new) if new.tag == old.tag => {
            format!(
                "one tag does not order two transfers: wait for tag {} first, or give the second a fence",
                old.tag
            )
        }
        Latecomer::Command(new) if new.tag != ATOMIC_TAG => {
            format!(
                "wait for tag {0} first, or give the second transfer tag {0} and a fence",
                old.tag
            )
        }
        _ => format!("wait for tag {} first", old.tag),
    };
    let mut fault = Fault::new(FaultKind::DmaRace, site.place(debug), cause, help);
    fault.other = Some(other);
    fault
}

fn local_name(address: u32, debug: &DebugInfo) -> String {
    match debug
        .symbol_at(address)
        .filter(|symbol| symbol.size > 0 || address - symbol.address < 0x1000)
    {
        Some(symbol) if symbol.address == address => {
            format!("`{}` (local store {address:#07x})", symbol.name)
        }
        Some(symbol) => {
            format!("`{}`+{} (local store {address:#07x})", symbol.name, address - symbol.address)
        }
        None => format!("local store {address:#07x}"),
    }
}
