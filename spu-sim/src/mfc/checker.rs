//! Races within one SPU: a load, store or transfer against a transfer in flight.
//!
//! This works from what the program has seen complete, never from simulated time, so it also finds
//! races that happened to be won.

use std::ops::Range;

use smallvec::SmallVec;
use spu_isa::image::DebugInfo;

use super::command::{ATOMIC_TAG, Command};
use super::elements::Elements;
use super::ranges::Ranges;
use super::transfer::{Transfer, Use};
use super::{InFlight, position};
use crate::core::{LocalStore, Span};
use crate::fault::{Fault, FaultKind, RacingTransfer, Site};

/// With this many transfers of its tag in flight, a new one is worth holding against them for ranges
/// that it makes needless.
const CROWD: usize = 8;
/// Beyond so many transfers, or pairs of their elements, an index is quicker than a search.
const MOST_UNFILED: usize = 16;
const MOST_PAIRS: usize = 1 << 17;

/// A transfer in flight whose elements are in no index.
struct Unfiled {
    id: u64,
    tag: u8,
    writes: bool,
    bounds: Range<u32>,
}

/// The bytes that transfers in flight use. For loads and stores, the local store keeps its own watch.
pub(super) struct Checker {
    /// Transfers that are few and keep apart, as a stream's do, are only listed. Once one may meet
    /// another, they all move to `main`, and later ones go there too until that is empty again.
    unfiled: Vec<Unfiled>,
    main: Ranges,
    /// Wanted only when a transfer meets that watch, which is seldom, and brought up to date then.
    local: Ranges,
    /// `local` has the transfers with lower ids than this.
    local_below: u64,
}

impl Checker {
    pub fn new() -> Checker {
        Checker { unfiled: Vec::new(), main: Ranges::new(), local: Ranges::new(), local_below: 0 }
    }

    /// Holds a new transfer, or the next stretch of a list, against those in flight, and starts
    /// watching it.
    pub fn admit(
        &mut self,
        new: &Transfer,
        in_flight: &InFlight,
        store: &mut LocalStore,
        debug: &DebugInfo,
    ) -> Result<(), Box<Fault>> {
        let command = &new.command;
        if new.list.is_some() && overwrites_own_list(new) {
            return Err(own_list_race(command, debug));
        }
        if let Some(address) = overlap_of_ends(new) {
            return Err(own_data_race(command, address, debug));
        }
        if new.any_span(|span, usage| store.is_watched(span, usage.writes())) {
            self.admit_locally(new, in_flight, debug)?;
        }
        let writes = !command.action().is_get();
        let bounds = command.elements.bounds();
        if self.main.is_empty() && self.keeps_apart(command, &bounds, in_flight) {
            self.unfiled.push(Unfiled { id: command.id, tag: command.tag, writes, bounds });
        } else {
            self.admit_by_index(command, in_flight, debug)?;
        }

        new.each_span(|span, usage| store.watch(span, usage.writes()));
        if command.id < self.local_below {
            self.add_local(new);
        }
        Ok(())
    }

    /// Holds a transfer that has met the local store's watch against each that has set it.
    #[inline(never)]
    fn admit_locally(
        &mut self,
        new: &Transfer,
        in_flight: &InFlight,
        debug: &DebugInfo,
    ) -> Result<(), Box<Fault>> {
        let command = &new.command;
        self.update_local(in_flight);
        for (span, usage) in new.pieces() {
            let range = span.start..span.end;
            let unordered = |id, tag| unordered(command, id, tag, in_flight);
            if let Some((old, _)) = self.local.find(range, usage.writes(), unordered) {
                let old_piece = old.pieces().find(|&(other, old_usage)| {
                    other.overlaps(span) && (usage.writes() || old_usage.writes())
                });
                let old_piece = old_piece.expect("the index holds its pieces");
                let later = LaterAccess::Command(command);
                return Err(local_race(later, span, command.site, old, old_piece, debug));
            }
        }
        Ok(())
    }

    /// Whether a short search shows that `new` races with no unfiled transfer in main memory.
    #[inline]
    fn keeps_apart(&self, new: &Command, bounds: &Range<u32>, in_flight: &InFlight) -> bool {
        let writes = !new.action().is_get();
        let mut near = SmallVec::<[&Elements; MOST_UNFILED]>::new();
        let mut pairs = 0;
        for old in &self.unfiled {
            if (writes | old.writes)
                & (old.bounds.start < bounds.end)
                & (bounds.start < old.bounds.end)
                && let Some(old) = unordered(new, old.id, old.tag, in_flight)
            {
                pairs += new.elements.len() * old.command.elements.len();
                near.push(&old.command.elements);
            }
        }
        self.unfiled.len() < MOST_UNFILED
            && (pairs == 0 || pairs <= MOST_PAIRS && !new.elements.overlap(&near))
    }

    #[inline(never)]
    fn admit_by_index(
        &mut self,
        new: &Command,
        in_flight: &InFlight,
        debug: &DebugInfo,
    ) -> Result<(), Box<Fault>> {
        let mut unfiled = std::mem::take(&mut self.unfiled);
        unfiled.sort_unstable_by_key(|it| it.id);
        for Unfiled { id, tag, .. } in unfiled {
            let place =
                position(in_flight, id, tag).expect("it is in flight until it is unwatched");
            self.add_main(&in_flight[usize::from(tag)][place].command, in_flight);
        }
        let writes = !new.action().is_get();
        for element in &new.elements {
            let unordered = |id, tag| unordered(new, id, tag, in_flight);
            if let Some((old, at)) = self.main.find(element.ea..element.ea_end(), writes, unordered)
            {
                return Err(main_race(new, at, &old.command, debug));
            }
        }
        self.add_main(new, in_flight);
        Ok(())
    }

    fn add_main(&mut self, command: &Command, in_flight: &InFlight) {
        let writes = !command.action().is_get();
        let is_crowded = in_flight[usize::from(command.tag)].len() >= CROWD;
        for element in &command.elements {
            if is_crowded {
                self.main.remove_covered(element.ea..element.ea_end(), writes, command);
            }
            self.main.insert(element.ea..element.ea_end(), writes, command);
        }
    }

    pub fn unwatch(&mut self, transfer: &Transfer, store: &mut LocalStore) {
        transfer.each_span(|span, usage| store.unwatch(span, usage.writes()));
        let command = &transfer.command;
        if let Some(place) = self.unfiled.iter().position(|it| it.id == command.id) {
            self.unfiled.swap_remove(place);
        } else {
            for element in &command.elements {
                self.main.remove(element.ea..element.ea_end(), !command.action().is_get(), command);
            }
        }
        if command.id < self.local_below {
            for (span, usage) in transfer.pieces() {
                self.local.remove(span.start..span.end, usage.writes(), command);
            }
        }
    }

    /// Ids start again. Nothing may be watched.
    pub fn restart(&mut self) {
        self.local_below = 0;
    }

    fn update_local(&mut self, in_flight: &InFlight) {
        let first = self.local_below;
        for transfers in in_flight {
            for transfer in transfers.range(transfers.partition_point(|it| it.command.id < first)..)
            {
                self.add_local(transfer);
                self.local_below = self.local_below.max(transfer.command.id + 1);
            }
        }
    }

    fn add_local(&mut self, transfer: &Transfer) {
        for (span, usage) in transfer.pieces() {
            self.local.remove_covered(span.start..span.end, usage.writes(), &transfer.command);
            self.local.insert(span.start..span.end, usage.writes(), &transfer.command);
        }
    }
}

/// The transfer with this id and tag, unless it and `new` are in order. It is the later of the two if
/// `new` is the next stretch of a stalled list.
fn unordered<'a>(new: &Command, id: u64, tag: u8, in_flight: &'a InFlight) -> Option<&'a Transfer> {
    if new.follows(id, tag) {
        return None;
    }
    let old = &in_flight[usize::from(tag)][position(in_flight, id, tag)?];
    (!old.command.follows(new.id, new.tag)).then_some(old)
}

fn overwrites_own_list(transfer: &Transfer) -> bool {
    transfer.list_spans().any(|list| {
        let lands_on_list = |(span, usage): (Span, Use)| usage.writes() && span.overlaps(list);
        transfer.spans().any(lands_on_list) && transfer.pieces().any(lands_on_list)
    })
}

/// A byte that a transfer both reads and writes, one of them through the local store's alias.
fn overlap_of_ends(transfer: &Transfer) -> Option<u32> {
    let last = transfer.command.elements.last().filter(|_| !transfer.aliased.is_empty())?;
    let start = transfer.command.elements[0].ls;
    let data = || Span::wrapping(start, last.ls + last.size - start);
    let mut near = transfer.aliased.iter().filter(|&&end| data().any(|span| span.overlaps(end)));
    near.find_map(|&end| {
        let piece = transfer.data_pieces().find(|piece| piece.overlaps(end))?;
        Some(piece.start.max(end.start))
    })
}

/// The side of a race that came second.
#[derive(Clone, Copy)]
pub(crate) enum LaterAccess<'a> {
    Load,
    Store,
    Fetch,
    Command(&'a Command),
}

impl LaterAccess<'_> {
    fn describe(self) -> String {
        match self {
            LaterAccess::Load => "a load reads".into(),
            LaterAccess::Store => "a store writes".into(),
            LaterAccess::Fetch => "the SPU runs the code at".into(),
            LaterAccess::Command(command) => format!("a {command} uses"),
        }
    }
}

/// Words a race with a transfer of the PPU's.
pub(crate) fn proxy_race(
    later: LaterAccess<'_>,
    address: u32,
    site: Site,
    debug: &DebugInfo,
) -> Box<Fault> {
    let cause = format!(
        "{} {} while a proxy transfer may still be using it",
        later.describe(),
        local_name(address, debug)
    );
    let help = "have the PPU wait for the transfer's tag before it lets the SPU go on";
    Fault::new(FaultKind::DmaRace, site.place(debug), cause, help)
}

/// Words a race in the local store. `span` is what the later access touches.
pub(super) fn local_race(
    later: LaterAccess<'_>,
    span: Span,
    site: Site,
    old: &Transfer,
    old_span: (Span, Use),
    debug: &DebugInfo,
) -> Box<Fault> {
    let (old_span, usage) = old_span;
    let address = span.start.max(old_span.start);
    let what = later.describe();
    let doing = match usage {
        Use::Fills => "writing it",
        Use::Sends => "reading it",
        Use::ReadsList => "reading its list from there",
    };
    let quad = address & !15;
    let is_partial = old_span.start > quad
        || old_span.end < quad + 16
        || usage != Use::ReadsList && old.command.elements.iter().any(|element| element.size < 16);
    let shared_quad = is_partial && !matches!(later, LaterAccess::Command(_));
    let mut fault = race(
        later,
        format!("{what} {}", local_name(address, debug)),
        site,
        &old.command,
        doing,
        debug,
    );
    if shared_quad {
        fault.help += ". A load or store moves a whole quadword: if these are \
                       different objects, pad each to 16 bytes";
    }
    fault
}

/// Words a race in main memory.
fn main_race(new: &Command, address: u32, old: &Command, debug: &DebugInfo) -> Box<Fault> {
    let verb = if new.action().is_get() { "reads" } else { "writes" };
    let doing = if old.action().is_get() { "reading it" } else { "writing it" };
    let what = format!("a {new} {verb} main memory at {address:#x}");
    race(LaterAccess::Command(new), what, new.site, old, doing, debug)
}

fn own_list_race(new: &Command, debug: &DebugInfo) -> Box<Fault> {
    let cause = format!("a {new} writes over its own list, which the MFC reads as it goes");
    Fault::new(
        FaultKind::DmaRace,
        new.site.place(debug),
        cause,
        "keep the list apart from the data",
    )
}

fn own_data_race(new: &Command, address: u32, debug: &DebugInfo) -> Box<Fault> {
    let cause = format!(
        "a {new} both reads and writes {}, since its effective address is in its own local store",
        local_name(address, debug)
    );
    let help =
        "the MFC moves a transfer's lines in any order: copy with `memmove`, or to other bytes";
    Fault::new(FaultKind::DmaRace, new.site.place(debug), cause, help)
}

fn race(
    later: LaterAccess<'_>,
    what: String,
    site: Site,
    old: &Command,
    doing: &str,
    debug: &DebugInfo,
) -> Box<Fault> {
    let other = old.site.place(debug);
    let cause = format!("{what} while the {old}, issued at {other}, may still be {doing}");
    let help = match later {
        _ if old.tag == ATOMIC_TAG => "read the atomic status first".into(),
        LaterAccess::Command(new) if new.tag == old.tag => {
            format!(
                "one tag does not order two transfers: wait for tag {} first, or give the second a fence",
                old.tag
            )
        }
        LaterAccess::Command(new) if new.tag != ATOMIC_TAG => {
            format!(
                "wait for tag {0} first, or give the second transfer tag {0} and a fence",
                old.tag
            )
        }
        _ => format!("wait for tag {} first", old.tag),
    };
    let mut fault = Fault::new(FaultKind::DmaRace, site.place(debug), cause, help);
    fault.other = Some(other);
    fault.racers.push(RacingTransfer::own(old.id));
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
