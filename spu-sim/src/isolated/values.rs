//! Holds what a job gets and puts against the Rust types that lie in main memory there.
//!
//! A NaN that it gets is a fault at once. What it puts is only *suspect* until it ends, since a later
//! put may mend that. Without checks only enums are looked at, because Rust cannot hold an invalid one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use spu_data::{CheckedField, Flaw, ValueCheck};
use spu_isa::LOCAL_STORE_SIZE;

use super::Scope;
use super::loans::Loans;
use crate::core::{ADDRESS_MASK, LocalStore, Span};
use crate::fault::{Fault, FaultKind, Place, Site};
use crate::memory::Region;
use crate::mfc::{Action, Command, Element, ZEROS};
use crate::services::Overlay;
use crate::span_index::overlap;
use crate::work::Work;

/// A field with a flaw, in a transfer.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    flaw: Flaw,
    check: &'static ValueCheck,
    field: &'static CheckedField,
    is_overlaid: bool,
    bytes: [u8; 8],
    /// Where the field is, in main memory and in the local store.
    ea: u32,
    pub ls: u32,
    /// The id of the command.
    pub command: u64,
    site: Site,
}

/// A field of a type, in whatever value: the address of the type's checks, and the field's offset.
type FieldId = (usize, usize);

impl Finding {
    pub fn value(&self) -> &[u8] {
        &self.bytes[..self.field.size]
    }

    /// The name of the innermost member that it is, or is an element of.
    pub fn field_name(&self) -> Option<String> {
        let path = self.check.ty().path_at("", self.field.offset);
        let (_, last) = path.rsplit_once('.')?;
        last.split('[').next().map(String::from)
    }

    fn field_id(&self) -> FieldId {
        (std::ptr::from_ref(self.check).addr(), self.field.offset)
    }

    /// The fault of a value that Rust has handed over.
    pub fn handed_over(&self, scope: &Scope, work: &Work) -> Box<Fault> {
        let cause = format!("Rust hands over a NaN in {}", self.subject(scope, work));
        let place = self.site.place(&work.image.debug);
        Fault::new(FaultKind::BadValue, place, cause, Flaw::HANDED_OVER_HELP)
    }

    /// The fault of a value that comes back. Without the `store` that made it, its put is blamed.
    pub fn came_back(&self, store: Option<Place>, scope: &Scope, work: &Work) -> Box<Fault> {
        let subject = self.subject(scope, work);
        let cause = format!("{subject} comes back as {}", self.field.explain(self.value()));
        let place = store.unwrap_or_else(|| self.site.place(&work.image.debug));
        Fault::new(FaultKind::BadValue, place, cause, self.flaw.help())
    }

    fn subject(&self, scope: &Scope, work: &Work) -> String {
        let field = self.check.name(self.field);
        let region = scope.regions.containing(self.ea).expect("the field was found in a loan");
        let offset = (self.ea - region.address) as usize;
        let place = if self.is_overlaid {
            format!("byte {offset} of `{}`", region.name)
        } else {
            format!("element {} of `{}`", offset / self.check.ty().size(), region.name)
        };
        match work.services.as_ref().and_then(|services| services.owner(self.ea)) {
            Some(owner) => format!("{field} of {owner} ({place})"),
            None => format!("{field} of {place}"),
        }
    }
}

/// What one job's transfers have shown so far.
pub(super) struct Values {
    checks_all: bool,
    /// In address order.
    overlays: Vec<Overlay>,
    largest_overlay: u32,
    /// The first NaN that it has got.
    pub handed_over: Option<Finding>,
    /// By their address.
    suspects: BTreeMap<u32, Finding>,
    /// The fields in which it has got an infinity, each with the address of the buffer.
    infinities: BTreeSet<(FieldId, u32)>,
}

/// Some bytes of a transfer, all in one loan.
struct Piece<'a> {
    command: &'a Command,
    region: &'a Region,
    ea: u32,
    ls: u32,
    bytes: &'a [u8],
}

impl Values {
    pub fn new(scope: &Scope, work: &Work) -> Values {
        let mut overlays = work.services.as_ref().map(|it| it.overlays()).unwrap_or_default();
        overlays.sort_by_key(|overlay| overlay.address);
        let sizes = overlays.iter().map(|overlay| overlay.check.ty().size() as u32);
        Values {
            checks_all: scope.config.check,
            largest_overlay: sizes.max().unwrap_or(0),
            overlays,
            handed_over: None,
            suspects: BTreeMap::new(),
            infinities: BTreeSet::new(),
        }
    }

    fn wants(&self, check: &ValueCheck) -> bool {
        if self.checks_all { !check.is_empty() } else { check.has_enum() }
    }

    /// Looks over a command whose data has just moved. If it lies in one `loan`, that is given by its address
    /// and its checks.
    pub fn inspect(
        &mut self,
        command: &Command,
        loan: Option<(u32, &ValueCheck)>,
        store: &LocalStore,
        scope: &Scope,
    ) {
        let action = command.action();
        if action.is_get() && !self.checks_all {
            return;
        }
        if loan.is_some_and(|loan| self.is_surely_right(command, loan, store)) {
            return;
        }
        let mut loans = Loans::new(scope);
        for element in &command.elements {
            let holds = |region: &&Region| element.ea.wrapping_sub(region.address) < region.size;
            let Some(region) = loans.containing(element.ea).filter(holds) else { continue };
            if !self.wants(region.check) && self.overlays.is_empty() {
                continue;
            }
            // A loan is rounded up to whole quadwords or lines, and no element lies in the rest.
            let size = element.size.min(region.address + region.size - element.ea);
            let ls = element.ls & ADDRESS_MASK;
            let before_wrap = size.min(LOCAL_STORE_SIZE - ls);
            let piece = |ea: u32, ls: u32, size: u32| {
                let bytes = match action {
                    Action::Zero => &ZEROS[..size as usize],
                    _ => store.bytes(Span { start: ls, end: ls + size }),
                };
                Piece { command, region, ea, ls, bytes }
            };
            self.inspect_piece(&piece(element.ea, ls, before_wrap), scope);
            if before_wrap < size {
                self.inspect_piece(&piece(element.ea + before_wrap, 0, size - before_wrap), scope);
            }
        }
    }

    /// Whether one pass over a command that lies in one loan finds no byte to doubt.
    #[inline]
    fn is_surely_right(
        &self,
        command: &Command,
        (start, check): (u32, &ValueCheck),
        store: &LocalStore,
    ) -> bool {
        let bounds = command.elements.bounds();
        let overlaid = self.overlays.first().zip(self.overlays.last());
        if overlaid.is_some_and(|(first, last)| {
            overlap(&(first.address..last.address + self.largest_overlay), &bounds)
        }) {
            return false;
        }
        if !self.wants(check) {
            return true;
        }
        let Some(last) = command.elements.last() else { return true };
        let bytes = store.bytes(Span { start: 0, end: LOCAL_STORE_SIZE });
        let passes = |(local, run): (Range<u32>, &[Element])| {
            let pieces = run.iter().map(|element| (element.ea - start, element.size));
            check.passes(&bytes[local.start as usize..local.end as usize], pieces)
        };
        command.action() != Action::Zero
            && last.ls + last.size <= LOCAL_STORE_SIZE
            && command.elements.stretches().all(passes)
    }

    #[inline(always)]
    fn inspect_piece(&mut self, piece: &Piece<'_>, scope: &Scope) {
        let &Piece { region, ea, bytes, .. } = piece;
        if self.wants(region.check) {
            region.check.sift(ea - region.address, bytes, &mut |offset, field| {
                self.judge(piece, region.address + offset as u32, region.check, field, scope);
            });
        }
        if !self.overlays.is_empty() {
            self.inspect_overlays(piece, scope);
        }
    }

    fn inspect_overlays(&mut self, piece: &Piece<'_>, scope: &Scope) {
        let &Piece { ea, bytes, .. } = piece;
        let end = ea + bytes.len() as u32;
        let first = self.overlays.partition_point(|it| it.address + self.largest_overlay <= ea);
        for index in first..self.overlays.len() {
            let Overlay { address, check } = self.overlays[index];
            if address >= end {
                break;
            }
            let from = address.max(ea);
            let to = end.min(address.saturating_add(check.ty().size() as u32));
            if from < to && self.wants(check) {
                let part = &bytes[(from - ea) as usize..(to - ea) as usize];
                check.sift(from - address, part, &mut |offset, field| {
                    self.judge(piece, address + offset as u32, check, field, scope);
                });
            }
        }
    }

    /// Decodes a doubtful field, which is at `ea`.
    #[cold]
    fn judge(
        &mut self,
        piece: &Piece<'_>,
        ea: u32,
        check: &'static ValueCheck,
        field: &'static CheckedField,
        scope: &Scope,
    ) {
        // Mostly it is whole, and right: a large float, or an enum whose numbers have gaps.
        let within = ea.wrapping_sub(piece.ea) as usize;
        let whole = piece.bytes.get(within..).and_then(|rest| rest.get(..field.size));
        if whole.is_some_and(|bytes| field.flaw(bytes).is_none()) {
            return;
        }
        let mut old = [0; 8];
        scope.memory.read(ea, &mut old[..field.size]);
        let mut bytes = old;
        super::puts::overlay(&mut bytes[..field.size], ea, piece.bytes, piece.ea);
        let flaw = field.flaw(&bytes).filter(|&flaw| self.checks_all || flaw == Flaw::Enum);
        let Some(flaw) = flaw else { return };
        let finding = Finding {
            flaw,
            check,
            field,
            is_overlaid: !std::ptr::eq(check, piece.region.check),
            bytes,
            ea,
            ls: piece.ls.wrapping_add(ea.wrapping_sub(piece.ea)),
            command: piece.command.id,
            site: piece.command.site,
        };
        let is_from_rust = bytes == old;
        match (piece.command.action().is_get(), is_from_rust, flaw) {
            (true, true, Flaw::NotANumber) => _ = self.handed_over.get_or_insert(finding),
            (true, true, Flaw::Infinite) => {
                self.infinities.insert((finding.field_id(), piece.region.address));
            }
            (true, ..) => {}
            (false, true, _) => _ = self.suspects.remove(&ea),
            (false, false, Flaw::Infinite) if self.is_carried_over(&finding, piece.region) => {
                self.suspects.remove(&ea);
            }
            (false, false, _) => _ = self.suspects.insert(ea, finding),
        }
    }

    /// Whether the job has got an infinity in the same field of another buffer. It has then left that
    /// alone in a copy of the struct, as when it forwards a pool's slot.
    fn is_carried_over(&self, finding: &Finding, to: &Region) -> bool {
        let field = finding.field_id();
        self.infinities.range((field, 0)..=(field, u32::MAX)).any(|&(_, from)| from != to.address)
    }

    pub fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// The first bad value that the job has put and not mended. `read` gives main memory as it sees that.
    pub fn left_behind(&self, read: impl Fn(u32, &mut [u8])) -> Option<Finding> {
        let remaining = self.suspects.values().filter_map(|suspect| {
            let mut bytes = [0; 8];
            read(suspect.ea, &mut bytes[..suspect.field.size]);
            Some(Finding { flaw: suspect.field.flaw(&bytes)?, bytes, ..*suspect })
        });
        remaining.min_by_key(|finding| finding.command)
    }
}
