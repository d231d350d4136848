//! A command from its issue until the program has seen it complete.

use std::ops::Range;

use spu_isa::LOCAL_STORE_SIZE;

use super::command::{Action, Command};
use super::elements::{Element, Elements};
use crate::core::{ADDRESS_MASK, Span};

/// How a transfer uses part of the local store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Fills,
    Sends,
    /// Its list is there.
    ReadsList,
}

impl Use {
    pub fn writes(self) -> bool {
        self == Use::Fills
    }
}

/// How far the MFC has read a list.
#[derive(Clone, Copy)]
pub(super) struct List {
    /// The list's first element, for numbering them.
    pub base: u32,
    /// The current stretch of elements starts here and ends at `next`.
    pub start: u32,
    pub next: u32,
    pub end: u32,
    /// Where the next element's data goes.
    pub data: u32,
    pub high_address: u32,
}

pub(super) struct Transfer {
    pub command: Command,
    pub list: Option<List>,
    /// Its data has moved.
    pub settled: bool,
    /// The parts of its own SPU's local store that its effective addresses name.
    pub aliased: Box<[Span]>,
}

impl Transfer {
    pub fn new(command: Command, list: Option<List>) -> Transfer {
        Transfer { command, list, settled: false, aliased: Box::default() }
    }

    /// Notes the elements that lie in `alias`, the effective addresses of its own local store. One that
    /// copies bytes onto themselves, as a broadcast to every SPU does, changes nothing there.
    pub fn find_aliased(&mut self, alias: Range<u32>) {
        let is_zero = self.command.action() == Action::Zero;
        let aliased = |element: &Element| {
            let start = alias.contains(&element.ea).then(|| element.ea - alias.start)?;
            let is_change = is_zero || start != element.ls & ADDRESS_MASK;
            is_change.then_some(Span { start, end: start + element.size })
        };
        self.aliased = self.command.elements.iter().filter_map(aliased).collect();
    }

    #[inline(always)]
    fn use_of_data(&self) -> Use {
        if self.command.action().is_get() { Use::Fills } else { Use::Sends }
    }

    /// The very bytes of the local store that it uses.
    pub fn pieces(&self) -> impl Iterator<Item = (Span, Use)> {
        let usage = self.use_of_data();
        self.data_pieces().map(move |span| (span, usage)).chain(self.other_spans())
    }

    /// The bytes at its elements' local-store addresses.
    pub fn data_pieces(&self) -> impl Iterator<Item = Span> {
        let is_zero = self.command.action() == Action::Zero;
        let elements = self.command.elements.iter().filter(move |_| !is_zero);
        elements.flat_map(|element| Span::wrapping(element.ls, element.size))
    }

    /// The local store that it uses, with the gaps between a list's small elements. A gap reaches no
    /// quadword that its elements do not.
    pub fn spans(&self) -> impl Iterator<Item = (Span, Use)> {
        let data = self.command.local_bytes();
        let usage = self.use_of_data();
        data.map(move |span| (span, usage)).chain(self.other_spans())
    }

    /// Its one span, if it has one element and nothing else.
    #[inline(always)]
    fn only_span(&self) -> Option<(Span, Use)> {
        let Elements::One(Element { ls, size, .. }) = self.command.elements else { return None };
        let action = self.command.action();
        let span = Span { start: ls, end: ls + size };
        let is_only = self.list.is_none() && self.aliased.is_empty() && action != Action::Zero;
        (is_only && span.end <= LOCAL_STORE_SIZE).then_some((span, self.use_of_data()))
    }

    /// Whether `test` holds for any of its [spans](Transfer::spans).
    #[inline(always)]
    pub fn any_span(&self, mut test: impl FnMut(Span, Use) -> bool) -> bool {
        match self.only_span() {
            Some((span, usage)) => test(span, usage),
            None => self.spans().any(|(span, usage)| test(span, usage)),
        }
    }

    /// Calls `visit` with each of them.
    #[inline(always)]
    pub fn each_span(&self, mut visit: impl FnMut(Span, Use)) {
        self.any_span(|span, usage| {
            visit(span, usage);
            false
        });
    }

    /// Its list, and what it reaches through the alias.
    fn other_spans(&self) -> impl Iterator<Item = (Span, Use)> {
        let usage = if self.command.action().is_get() { Use::Sends } else { Use::Fills };
        let list = self.list_spans().map(|span| (span, Use::ReadsList));
        list.chain(self.aliased.iter().map(move |&span| (span, usage)))
    }

    pub fn list_spans(&self) -> impl Iterator<Item = Span> + use<> {
        let (start, size) = self.list.map_or((0, 0), |list| (list.start, list.next - list.start));
        Span::wrapping(start, size)
    }
}
