//! A command from its issue until the program has seen it complete.

use super::command::{Action, Command};
use crate::core::Span;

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
}

impl Transfer {
    /// The parts of the local store that it uses.
    pub fn spans(&self) -> impl Iterator<Item = (Span, Use)> + use<> {
        let (elements, action) = (&self.command.elements, self.command.action());
        let data = match (elements.first(), elements.last()) {
            (Some(first), Some(last)) if action != Action::Zero => {
                Span::wrapping(first.ls, last.ls + last.size - first.ls)
            }
            _ => Span::wrapping(0, 0),
        };
        let usage = if action.is_get() { Use::Fills } else { Use::Sends };
        data.map(move |span| (span, usage))
            .chain(self.list_spans().map(|span| (span, Use::ReadsList)))
    }

    pub fn list_spans(&self) -> impl Iterator<Item = Span> + use<> {
        let (start, size) = self.list.map_or((0, 0), |list| (list.start, list.next - list.start));
        Span::wrapping(start, size)
    }
}
