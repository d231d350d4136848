//! Turns channel writes into checked commands, and lists into elements.

use std::ops::Range;

use spu_isa::image::DebugInfo;

use super::command::{
    ATOMIC_TAG, Action, Breach, Command, Kind, Order, TAGS, check_list, check_transfer,
};
use super::elements::{Element, Elements};
use super::transfer::{List, Transfer};
use super::{Context, LaterAccess, Mfc, Port, settle, tags_of};
use crate::address_map::{self, Target};
use crate::core::{ADDRESS_MASK, Span};
use crate::fault::{Fault, FaultKind, Site};
use crate::memory::{LINE, Permission, Refusal};

const STALL_AND_NOTIFY: u32 = 1 << 31;
const ELEMENT_SIZE: u32 = 0x7FFF;

/// What a program wrote to the command channels.
pub(crate) struct Parameters {
    pub ls: u32,
    pub high_address: u32,
    pub low_address: u32,
    pub size: u32,
    pub tag: u32,
    pub command: u32,
    pub site: Site,
}

impl Mfc {
    /// Checks a command and puts it in flight. It is then the [latest](Mfc::latest) of the tag that this gives.
    #[inline(always)]
    pub fn issue<P: Port>(
        &mut self,
        parameters: &Parameters,
        context: &mut Context<'_, P>,
    ) -> Result<u8, Box<Fault>> {
        let mut transfer = Transfer::new(self.begin(parameters, context.debug)?, None);
        let &Parameters { ls, high_address, low_address, size, .. } = parameters;
        let kind = transfer.command.kind;
        let ls = ls & ADDRESS_MASK;
        let ea = u64::from(high_address) << 32 | u64::from(low_address);
        let command = &mut transfer.command;
        if kind.list {
            check_list(low_address, size)
                .map_err(|breach| refuse(command, None, breach, context.debug))?;
            let (start, end) = (low_address & ADDRESS_MASK, (low_address & ADDRESS_MASK) + size);
            transfer.list =
                Some(List { base: start, start, next: start, end, data: ls, high_address });
            self.read_list(&mut transfer, context)?;
        } else if kind.action.is_atomic() {
            set_element(command, ls & !(LINE - 1), ea & !u64::from(LINE - 1), LINE, context)?;
        } else if kind.is_signal() && size != 4 {
            let breach =
                (FaultKind::DmaSize, format!("its size is {size}"), "a signal has 4 bytes");
            return Err(refuse(command, None, breach, context.debug));
        } else if kind.action != Action::Nothing {
            let ls = if kind.action == Action::Zero { low_address % LINE } else { ls };
            set_element(command, ls, ea, size, context)?;
        }
        context.port.expect(&transfer.command);
        self.check(&mut transfer, context)?;

        if kind.action == Action::Putqlluc && context.port.runs_ahead() {
            self.settle_predecessors(&transfer.command, context);
            settle(&mut transfer, self.next_id, context);
        }
        if kind.action.is_atomic() {
            context.port.issue_atomic(&transfer.command, context.store);
        }
        self.next_id += 1;
        let tag = transfer.command.tag;
        self.tags[usize::from(tag)].push_back(transfer);
        self.limit_backlog(tag, context)?;
        Ok(tag)
    }

    /// The last command that was issued with this tag, which must be in flight.
    #[inline(always)]
    pub fn latest(&self, tag: u8) -> &Command {
        &self.tags[usize::from(tag)].back().expect("it is in flight").command
    }

    /// Reads the next stretch of a list that [`Mfc::retire_stalled`] has seen stall.
    pub fn resume<P: Port>(
        &mut self,
        id: u64,
        tag: u8,
        context: &mut Context<'_, P>,
    ) -> Result<Option<Command>, Box<Fault>> {
        let Some(index) = self.position(id, tag) else { return Ok(None) };
        let stalled = &self.tags[usize::from(tag)][index];
        let mut transfer = Transfer::new(stalled.command.clone(), stalled.list);
        self.read_list(&mut transfer, context)?;
        let command = transfer.command.clone();
        self.check(&mut transfer, context)?;
        self.tags[usize::from(tag)][index] = transfer;
        self.settled_below[usize::from(tag)] = self.settled_below[usize::from(tag)].min(id);
        Ok(Some(command))
    }

    /// Decodes the opcode and tag, and places the command in the queue's order.
    #[inline(always)]
    fn begin(&mut self, parameters: &Parameters, debug: &DebugInfo) -> Result<Command, Box<Fault>> {
        let &Parameters { tag, command, site, .. } = parameters;
        let fault =
            |kind, cause: String, help| Err(Fault::new(kind, site.place(debug), cause, help));
        let Some(kind) = Kind::decode(command as u16) else {
            let cause = format!("{:#x} is not an MFC command", command as u16);
            return fault(
                FaultKind::DmaCommand,
                cause,
                "write an opcode such as 0x40 (get) or 0x20 (put) to MFC_Cmd",
            );
        };
        if kind.action.bypasses_queue() {
            if let Some((old, old_site)) = self.unread_atomic.replace((kind.name, site)) {
                let place = old_site.place(debug);
                let cause =
                    format!("a {} is issued while the {old} at {place} is pending", kind.name);
                return fault(
                    FaultKind::DmaCommand,
                    cause,
                    "read the atomic status after each atomic command",
                );
            }
            return Ok(Command::new(kind, self.next_id, ATOMIC_TAG, site));
        }
        if tag >= TAGS.into() {
            let cause = format!("a {} has tag {tag}, and tags go from 0 to 31", kind.name);
            return fault(
                FaultKind::DmaTag,
                cause,
                "give the tag's number, not its bit in the mask",
            );
        }
        let mut command = Command::new(kind, self.next_id, tag as u8, site);
        match kind.order {
            Order::Barrier => self.tag_barriers[tag as usize] = command.id,
            Order::Sync => self.tag_syncs[tag as usize] = command.id,
            Order::Queue => self.queue_barrier = command.id,
            Order::Free | Order::Fence => {}
        }
        command.after_all = self.queue_barrier.max(self.tag_syncs[tag as usize]);
        command.after_tag =
            if kind.order == Order::Fence { command.id } else { self.tag_barriers[tag as usize] };
        Ok(command)
    }

    /// Fills in the elements up to the list's next stall.
    #[inline(never)]
    fn read_list<P: Port>(
        &mut self,
        transfer: &mut Transfer,
        context: &mut Context<'_, P>,
    ) -> Result<(), Box<Fault>> {
        let (Some(list), command) = (&mut transfer.list, &mut transfer.command) else {
            return Ok(());
        };
        if self.awaits_list(command, list) {
            self.settle_predecessors(command, context);
        }
        command.stalls = false;
        let mut admitted = 0..0;
        if let Some(elements) = self.lists.read_plain(list, context.store) {
            let Element { ls, ea, size } = elements[0];
            let bounds = elements.bounds();
            if admit(command, Some(0), (ls, ea.into(), size), &mut admitted, context).is_ok()
                && admitted.start <= bounds.start
                && bounds.end <= admitted.end
            {
                list.next = list.end;
                command.elements = elements;
                return Ok(());
            }
        }
        let mut listed = Vec::new();
        while list.next < list.end && !command.stalls {
            let header = context.store.word(list.next);
            let low = context.store.word(list.next + 4);
            let size = header & ELEMENT_SIZE;
            let ea = u64::from(list.high_address) << 32 | u64::from(low);
            let ls = if size < 16 { list.data & !15 | low & 15 } else { list.data };
            let index = Some((list.next - list.base) / 8);
            if let Err(refusal) = admit(command, index, (ls, ea, size), &mut admitted, context) {
                command.elements = Elements::new(&listed);
                // An element that has yet to arrive is a race, whatever is in its place.
                let later = LaterAccess::Command(command);
                let site = command.site;
                let race = |span| self.race(later, span, site, context.debug);
                return Err(Span::wrapping(list.next, 8)
                    .find_map(race)
                    .filter(|_| self.checks())
                    .unwrap_or(refusal));
            }
            if size > 0 {
                listed.push(Element { ls, ea: context.port.resolve(low), size });
                list.data = (ls + size).next_multiple_of(16);
            }
            list.next += 8;
            command.stalls = header & STALL_AND_NOTIFY != 0 && list.next < list.end;
        }
        command.elements = Elements::new(&listed);
        Ok(())
    }

    /// For each tag, the places of the transfers that `command` is ordered behind and that may have
    /// data to move.
    fn predecessors(&self, command: &Command) -> impl Iterator<Item = (usize, Range<usize>)> {
        let tags = if command.after_all > 0 { u32::MAX } else { 1 << command.tag };
        tags_of(tags).map(|tag| {
            let transfers = &self.tags[tag];
            let end =
                transfers.partition_point(|old| command.follows(old.command.id, old.command.tag));
            let start = transfers.partition_point(|old| old.command.id < self.settled_below[tag]);
            (tag, start.min(end)..end)
        })
    }

    /// Whether the list may yet be fetched by a get that its command is ordered behind.
    fn awaits_list(&self, command: &Command, list: &List) -> bool {
        /// Only a program that never waits has more. Looking at all of them each time would be quadratic.
        const MOST_SEARCHED: usize = 256;
        let brings_list = |old: &Transfer| {
            let lands_on = |list| {
                old.spans().any(|(span, usage)| usage.writes() && span.shares_quad_with(list))
            };
            !old.settled && Span::wrapping(list.next, list.end - list.next).any(lands_on)
        };
        command.after_all | command.after_tag != 0
            && self.predecessors(command).any(|(tag, places)| {
                places.len() > MOST_SEARCHED || self.tags[tag].range(places).any(brings_list)
            })
    }

    /// Moves the data of the queued commands with ids below `before`. They stay in flight.
    pub fn settle_before<P: Port>(&mut self, before: u64, context: &mut Context<'_, P>) {
        let barrier = Command::new(Kind::get(), before, 0, Site::default());
        self.settle_predecessors(&Command { after_all: before, ..barrier }, context);
    }

    /// The same for one tag.
    pub fn settle_tag<P: Port>(&mut self, tag: usize, before: u64, context: &mut Context<'_, P>) {
        let fence = Command::new(Kind::get(), before, tag as u8, Site::default());
        self.settle_predecessors(&Command { after_tag: before, ..fence }, context);
    }

    /// Moves the data of the commands that `command` is ordered behind. They stay in flight.
    pub(super) fn settle_predecessors<P: Port>(
        &mut self,
        command: &Command,
        context: &mut Context<'_, P>,
    ) {
        let places = |(tag, places): (usize, Range<usize>)| places.map(move |place| (tag, place));
        let mut earlier: Vec<_> = self.predecessors(command).flat_map(places).collect();
        earlier.sort_unstable_by_key(|&(tag, place)| self.tags[tag][place].command.id);
        for (tag, place) in earlier {
            let transfer = &mut self.tags[tag][place];
            self.settled_below[tag] = transfer.command.id + 1;
            settle(transfer, self.next_id, context);
        }
    }
}

/// Checks the one transfer of a command that has no list, and gives it to that.
#[inline(always)]
fn set_element<P: Port>(
    command: &mut Command,
    ls: u32,
    ea: u64,
    size: u32,
    context: &Context<'_, P>,
) -> Result<(), Box<Fault>> {
    admit(command, None, (ls, ea, size), &mut (0..0), context)?;
    if size > 0 {
        command.elements = Elements::One(Element { ls, ea: context.port.resolve(ea as u32), size });
    }
    Ok(())
}

/// Checks one transfer of `command`. `index` is its place in a list, and `admitted` has the addresses
/// that the port has allowed along with an earlier one.
#[inline(always)]
fn admit<P: Port>(
    command: &mut Command,
    index: Option<u32>,
    (ls, ea, size): (u32, u64, u32),
    admitted: &mut Range<u32>,
    context: &Context<'_, P>,
) -> Result<(), Box<Fault>> {
    check_transfer(ls, ea, size).map_err(|breach| refuse(command, index, breach, context.debug))?;
    let is_admitted = u64::from(admitted.start) <= ea
        && ea.saturating_add(size.into()) <= u64::from(admitted.end);
    if size == 0 || is_admitted {
        return Ok(());
    }
    let needed = match command.action() {
        action if action.is_atomic() => Permission::Atomic,
        Action::Get => Permission::Read,
        _ => Permission::Write,
    };
    *admitted = (context.port.admit(ea, size, needed))
        .map_err(|refusal| refuse_address(command, index, (ea, size), refusal, context.debug))?;
    command.addresses_spus |=
        matches!(address_map::target(context.port.resolve(ea as u32)), Target::Spu { .. });
    Ok(())
}

#[cold]
fn refuse_address(
    command: &Command,
    index: Option<u32>,
    (ea, size): (u64, u32),
    refusal: Refusal,
    debug: &DebugInfo,
) -> Box<Fault> {
    let mut cause = format!("it has {size} bytes at {ea:#x}");
    let help = refusal.map_or("", |(reason, help)| {
        cause = format!("{cause}, and {reason}");
        help
    });
    let mut fault = refuse(command, index, (FaultKind::BadAddress, cause, help), debug);
    fault.address = Some(ea);
    fault
}

#[cold]
fn refuse(
    command: &Command,
    index: Option<u32>,
    (kind, cause, help): Breach,
    debug: &DebugInfo,
) -> Box<Fault> {
    let element = index.map(|index| format!("element {index} of ")).unwrap_or_default();
    let cause = format!("{element}a {} is refused: {cause}", command.kind.name);
    Fault::new(kind, command.site.place(debug), cause, help)
}
