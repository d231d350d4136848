//! What it costs an SPU to take isolated work. The bytes themselves are in place before it runs ahead.
//!
//! An SPU takes work from the shared queue, gets its code and data, and waits for those. Two things
//! spare it most of that:
//!
//! - Code and constant inputs stay where they are until other work uses those addresses.
//! - If it knows its next work, it starts the gets for that before it runs this one. Code and constants
//!   go to their own addresses if this work does not use those. The rest goes to this work's staging
//!   area, as far as it fits, and is copied from there.

use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::Image;

use crate::address_map::UPLOADS;
use crate::fault::Site;
use crate::grant::Ticket;
use crate::machine::SystemTiming;
use crate::mfc::{Command, Element, Elements, Kind};
use crate::profile::Uploaded;
use crate::request::{Entry, Request};
use crate::span_index::overlap;
use crate::stats::CycleClass;
use crate::work::Work;

const LARGEST_TRANSFER: u32 = 16 * 1024;
const UPLOAD_TAG: u8 = 31;
/// The id of every get of an upload. Some are in flight beside the work's commands, and none of those
/// has it.
pub(crate) const UPLOAD_ID: u64 = 1 << 48;
/// A load and a store, which share the odd pipe.
const CYCLES_TO_COPY_QUADWORD: u32 = 2;

/// Where a [`Piece`] comes from.
#[derive(Clone)]
enum Origin {
    Code(Arc<Image>),
    ConstantInput(Arc<[u8]>),
    WritableData,
    Input,
}

/// One of the segments or inputs of some work.
#[derive(Clone)]
struct Piece {
    addresses: Range<u32>,
    origin: Origin,
}

impl Piece {
    fn all_of(work: &Work) -> impl Iterator<Item = Piece> {
        let inputs = work.inputs.iter().map(|input| Piece {
            addresses: input.address..input.address + input.bytes.len() as u32,
            origin: if input.is_constant {
                Origin::ConstantInput(input.bytes.clone())
            } else {
                Origin::Input
            },
        });
        let segments = work.image.segments.iter().map(|segment| Piece {
            addresses: segment.range(),
            origin: if segment.writable {
                Origin::WritableData
            } else {
                Origin::Code(work.image.clone())
            },
        });
        inputs.chain(segments).filter(|piece| !piece.addresses.is_empty())
    }

    fn is_constant(&self) -> bool {
        matches!(self.origin, Origin::Code(_) | Origin::ConstantInput(_))
    }

    /// Whether the two are the same constant.
    fn is(&self, other: &Piece) -> bool {
        self.addresses == other.addresses
            && match (&self.origin, &other.origin) {
                (Origin::Code(ours), Origin::Code(theirs)) => Arc::ptr_eq(ours, theirs),
                (Origin::ConstantInput(ours), Origin::ConstantInput(theirs)) => {
                    Arc::ptr_eq(ours, theirs)
                }
                _ => false,
            }
    }

    /// In whole quadwords.
    fn size(&self) -> u32 {
        (self.addresses.len() as u32).next_multiple_of(16)
    }
}

/// What an SPU has begun to fetch for its next work.
struct Prefetch {
    ticket: Ticket,
    /// The places of the pieces that it has put in the staging area, among [`Piece::all_of`] that work.
    staged: Vec<usize>,
    /// Taking the work from the shared queue goes on in the background until this cycle.
    taken_at: u64,
}

/// What isolated work leaves in a local store for the next.
#[derive(Default)]
pub(crate) struct Leftovers {
    constants: Vec<Piece>,
    prefetch: Option<Prefetch>,
    /// What has been fetched ahead since the last work began.
    prefetched: Uploaded,
}

impl Leftovers {
    fn has(&self, piece: &Piece) -> bool {
        self.constants.iter().any(|kept| kept.is(piece))
    }

    /// Notes that a piece is at its own addresses.
    fn place(&mut self, piece: Piece) {
        self.constants.retain(|kept| !overlap(&kept.addresses, &piece.addresses));
        if piece.is_constant() {
            self.constants.push(piece);
        }
    }
}

/// The requests that an SPU makes before it runs some work.
pub(crate) struct Upload {
    /// Whether it waits for any code.
    pub with_code: bool,
    /// What its gets move, for this work and for the next.
    pub bytes: u32,
    /// What has been loaded for this work, now or ahead.
    pub sizes: Uploaded,
    pub entries: Vec<Entry>,
    timing: SystemTiming,
}

impl Upload {
    /// The upload of `work`, which begins at the cycle `now` on an SPU with these leftovers.
    pub fn new(
        (ticket, work): (Ticket, &Work),
        next: Option<(Ticket, &Work)>,
        left: &mut Leftovers,
        now: u64,
        timing: SystemTiming,
    ) -> Upload {
        let sizes = std::mem::take(&mut left.prefetched);
        let mut upload = Upload { with_code: false, bytes: 0, sizes, entries: Vec::new(), timing };
        let staged = match left.prefetch.take().filter(|it| it.ticket == ticket) {
            Some(Prefetch { staged, taken_at, .. }) => {
                // The SPU itself only issues the atomic update's two commands.
                let rest = taken_at.saturating_sub(now) as u32;
                upload.delay(rest.max(timing.dispatch.min(2 * timing.load_issue)));
                upload.push(Request::Drain);
                staged
            }
            None => {
                upload.delay(timing.dispatch);
                Vec::new()
            }
        };
        upload.load(work, &staged, left);

        let addresses = work.workload.address_bytes.min(upload.sizes.inputs);
        upload.sizes.inputs -= addresses;
        upload.sizes.addresses = addresses;
        if let Some((ticket, next)) = next {
            let staged = upload.prefetch(work, next, left);
            let taken_at = now + u64::from(timing.dispatch);
            left.prefetch = Some(Prefetch { ticket, staged, taken_at });
        }
        upload
    }

    /// Copies the pieces that are `staged`, and gets those that are missing.
    fn load(&mut self, work: &Work, staged: &[usize], left: &mut Leftovers) {
        let pieces = Piece::all_of(work).enumerate().filter(|(_, piece)| !left.has(piece));
        let (copied, missing): (Vec<_>, Vec<_>) =
            pieces.partition(|(place, _)| staged.contains(place));
        let quadwords: u32 = copied.iter().map(|(_, piece)| piece.size() / 16).sum();
        self.delay(CYCLES_TO_COPY_QUADWORD * quadwords);
        for (_, piece) in &missing {
            self.with_code |= matches!(piece.origin, Origin::Code(_));
            count(piece, &mut self.sizes);
            self.get(piece, piece.addresses.start);
        }
        if !missing.is_empty() {
            self.push(Request::Drain);
        }
        for (_, piece) in copied.into_iter().chain(missing) {
            left.place(piece);
        }
        left.constants.retain(|kept| !work.may_change(&kept.addresses) || is_of(kept, work));
    }

    /// Starts the gets of `next` that there is room for beside `work`. Gives those that it has staged.
    fn prefetch(&mut self, work: &Work, next: &Work, left: &mut Leftovers) -> Vec<usize> {
        let mut staging = work.staging.clone();
        let mut staged = Vec::new();
        for (place, piece) in Piece::all_of(next).enumerate() {
            if left.has(&piece) {
                continue;
            }
            let is_taken = work.may_change(&piece.addresses)
                || Piece::all_of(work).any(|own| overlap(&own.addresses, &piece.addresses));
            if piece.is_constant() && !is_taken {
                self.get(&piece, piece.addresses.start);
                left.place(piece.clone());
            } else if piece.size() as usize <= staging.len() {
                self.get(&piece, staging.start);
                staging.start += piece.size().next_multiple_of(128);
                staged.push(place);
            } else {
                continue;
            }
            count(&piece, &mut left.prefetched);
        }
        staged
    }

    /// Starts to get a piece to `address`. Main memory has it at the same offset in a line.
    fn get(&mut self, piece: &Piece, address: u32) {
        let end = address + piece.size();
        for ls in (address..end).step_by(LARGEST_TRANSFER as usize) {
            let size = (end - ls).min(LARGEST_TRANSFER);
            let mut command = Command::new(Kind::get(), UPLOAD_ID, UPLOAD_TAG, Site::default());
            command.elements = Elements::One(Element { ls, ea: UPLOADS + ls, size });
            self.delay(self.timing.load_issue);
            self.push(Request::Issue(command));
        }
        self.bytes += piece.size();
    }

    fn delay(&mut self, cycles: u32) {
        match self.entries.last_mut().map(|entry| &mut entry.request) {
            Some(Request::Delay(earlier, _)) => *earlier += cycles,
            _ => self.push(Request::Delay(cycles, CycleClass::Upload)),
        }
    }

    fn push(&mut self, request: Request) {
        self.entries.push(Entry::bare(request));
    }
}

fn is_of(piece: &Piece, work: &Work) -> bool {
    Piece::all_of(work).any(|own| own.is(piece))
}

fn count(piece: &Piece, sizes: &mut Uploaded) {
    *match piece.origin {
        Origin::Code(_) | Origin::ConstantInput(_) => &mut sizes.code,
        Origin::WritableData => &mut sizes.data,
        Origin::Input => &mut sizes.inputs,
    } += piece.addresses.len() as u64;
}
