//! The checker's side of proxy DMA. A transfer keeps its bytes until the PPU may have seen it complete:
//! by asking about tags, by a load, or because a flag has arrived. Until then the PPU's own use of them is
//! refused, and the SPU's loads and stores meet the watch of its local store.

use std::ops::Range;

use super::{Process, Result, Thread, refuse};
use crate::address_map;
use crate::core::Span;
use crate::mfc::{Command, Element, Kind, LARGEST_FLAG, Order};

/// A PPU that never asks is taken to know of those that have landed, once there are this many.
const MOST_UNCONFIRMED: usize = 256;

pub(super) struct Unconfirmed {
    thread: Thread,
    id: u64,
    kind: &'static Kind,
    tag: u8,
    element: Element,
    /// All later commands of its tag come after it.
    is_before_barrier: bool,
    has_landed: bool,
    is_watched: bool,
}

impl Unconfirmed {
    /// The addresses that it reads, and those that it writes.
    fn ends(&self) -> [Range<u32>; 2] {
        let Element { ls, ea, size } = self.element;
        let local = address_map::local_store(self.thread.spu).start + ls;
        let ends = if self.kind.action.is_get() { [ea, local] } else { [local, ea] };
        ends.map(|start| start..start + size)
    }

    /// Why it races with a read or a write of these addresses, if it does.
    fn conflict(&self, addresses: &Range<u32>, writes: bool) -> Option<String> {
        let meets = |end: &Range<u32>| end.start.max(addresses.start) < end.end.min(addresses.end);
        let [source, target] = self.ends();
        let doing = if meets(&target) { "writing" } else { "reading" };
        let Unconfirmed { kind: Kind { name, .. }, element: Element { size, .. }, tag, .. } = self;
        (meets(&target) || writes && meets(&source)).then(|| {
            format!("the proxy {name} of {size} bytes may still be {doing} them; wait for tag {tag} first")
        })
    }

    fn is_flag(&self) -> bool {
        self.element.size <= LARGEST_FLAG
    }
}

impl Process<'_> {
    /// Refuses a command that races with an earlier one, and otherwise notes it.
    pub(super) fn begin_proxy(
        &mut self,
        thread: Thread,
        kind: &'static Kind,
        element: Element,
        tag: u8,
    ) -> Result<()> {
        if !self.simulator.config().check {
            return Ok(());
        }
        if self.unconfirmed.len() >= MOST_UNCONFIRMED {
            self.confirm_proxies();
        }
        let id = self.state(thread).proxy.next_id();
        let (is_before_barrier, has_landed, is_watched) = (false, false, false);
        let mut new = Unconfirmed {
            thread,
            id,
            kind,
            tag,
            element,
            is_before_barrier,
            has_landed,
            is_watched,
        };
        let shares_tag = |old: &Unconfirmed| old.thread == thread && old.tag == tag;
        let is_ordered = |old: &Unconfirmed| {
            shares_tag(old) && (kind.order != Order::Free || old.is_before_barrier)
        };
        let [source, target] = new.ends();
        let mut unordered = self.unconfirmed.iter().filter(|old| !is_ordered(old));
        if let Some(race) = unordered
            .find_map(|old| old.conflict(&target, true).or_else(|| old.conflict(&source, false)))
        {
            return refuse(format!("a proxy {} cannot use its bytes yet: {race}", kind.name));
        }
        for old in self.unconfirmed.iter_mut().filter(|old| shares_tag(old)) {
            old.is_before_barrier |= kind.order == Order::Barrier;
        }
        if !new.is_flag() {
            self.set_watch(&mut new, true);
        }
        self.unconfirmed.push(new);
        Ok(())
    }

    /// A command's data has moved.
    pub(super) fn land_proxy(&mut self, thread: Thread, command: &Command) {
        let is_it = |it: &Unconfirmed| it.thread == thread && it.id == command.id;
        let Some(place) = self.unconfirmed.iter().position(is_it) else { return };
        let mut landed = self.unconfirmed.swap_remove(place);
        landed.has_landed = true;
        // An SPU can find out by itself that a put has arrived.
        if !landed.kind.action.is_get() {
            self.set_watch(&mut landed, false);
        }
        let is_flag = landed.is_flag();
        self.unconfirmed.push(landed);
        if is_flag {
            self.confirm_proxies();
        }
    }

    /// Takes the transfers that have landed as known to be complete.
    pub(super) fn confirm_proxies(&mut self) {
        for mut landed in self.unconfirmed.extract_if(.., |it| it.has_landed).collect::<Vec<_>>() {
            self.set_watch(&mut landed, false);
        }
    }

    /// Refuses a load or a store of the PPU's that races with a transfer.
    pub(super) fn check_against_proxies(&self, addresses: Range<u32>, writes: bool) -> Result<()> {
        let mut transfers = self.unconfirmed.iter().filter(|it| writes || !it.is_flag());
        let Some(race) = transfers.find_map(|it| it.conflict(&addresses, writes)) else {
            return Ok(());
        };
        let verb = if writes { "write" } else { "read" };
        refuse(format!("the PPU cannot {verb} {} bytes yet: {race}", addresses.len()))
    }

    fn set_watch(&self, transfer: &mut Unconfirmed, is_on: bool) {
        let Unconfirmed { thread, kind, element: Element { ls, size, .. }, .. } = *transfer;
        let mut driver = self.simulator.driver();
        if std::mem::replace(&mut transfer.is_watched, is_on) != is_on
            && driver.holds(thread.ticket)
        {
            let span = Span { start: ls, end: ls + size };
            driver.watch_proxy(thread.spu, span, kind.action.is_get(), is_on);
        }
    }
}
