//! MFC commands, and the rules for their sizes and addresses.

use std::fmt;

use super::elements::Elements;
use crate::address_map::{self, Target};
use crate::core::Span;
use crate::fault::{FaultKind, Site};

pub(super) const MAX_SIZE: u32 = 16 * 1024;
/// What the largest `sdcrz` writes.
pub(crate) static ZEROS: [u8; MAX_SIZE as usize] = [0; _];
/// A transfer of up to this size arrives whole, so its bytes may be polled while it is in flight.
pub(crate) const LARGEST_FLAG: u32 = 16;
pub(crate) const TAGS: u8 = 32;
/// Atomic commands have no tag, and are filed under this one.
pub(crate) const ATOMIC_TAG: u8 = TAGS;

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Get,
    Put,
    /// `sdcrz`.
    Zero,
    /// Ordering or cache control, which moves no data.
    Nothing,
    Getllar,
    Putllc,
    Putlluc,
    Putqlluc,
}

impl Action {
    /// Whether it writes the local store and reads main memory, not the reverse.
    pub fn is_get(self) -> bool {
        matches!(self, Action::Get | Action::Getllar)
    }

    /// Whether it moves one whole line atomically.
    pub fn is_atomic(self) -> bool {
        self.bypasses_queue() || self == Action::Putqlluc
    }

    pub fn bypasses_queue(self) -> bool {
        matches!(self, Action::Getllar | Action::Putllc | Action::Putlluc)
    }
}

/// Which earlier commands a command waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Free,
    /// Those of its tag.
    Fence,
    /// Those of its tag, for which later commands of the tag wait too.
    Barrier,
    /// All, for which later commands of its tag wait too. The architecture promises only a
    /// [`Order::Barrier`], and this is what a PS3 does.
    Sync,
    /// All, for which all later commands wait too.
    Queue,
}

/// One row of the MFC's command table.
#[derive(Debug)]
pub(crate) struct Kind {
    pub opcode: u16,
    pub name: &'static str,
    pub action: Action,
    pub order: Order,
    pub list: bool,
}

macro_rules! kinds {
    (@list) => { false };
    (@list list) => { true };
    ($($opcode:literal $name:ident $action:ident $order:ident $($list:ident)?;)*) => {
        static KINDS: &[Kind] = &[$(Kind {
            opcode: $opcode,
            name: stringify!($name),
            action: Action::$action,
            order: Order::$order,
            list: kinds!(@list $($list)?),
        }),*];
    };
}

kinds! {
    0x40 get Get Free;          0x41 getb Get Barrier;          0x42 getf Get Fence;
    0x20 put Put Free;          0x21 putb Put Barrier;          0x22 putf Put Fence;
    0x44 getl Get Free list;    0x45 getlb Get Barrier list;    0x46 getlf Get Fence list;
    0x24 putl Put Free list;    0x25 putlb Put Barrier list;    0x26 putlf Put Fence list;
    0x30 putr Put Free;         0x31 putrb Put Barrier;         0x32 putrf Put Fence;
    0x34 putrl Put Free list;   0x35 putrlb Put Barrier list;   0x36 putrlf Put Fence list;
    0xA0 sndsig Put Free;       0xA1 sndsigb Put Barrier;       0xA2 sndsigf Put Fence;
    0xD0 getllar Getllar Free;  0xB4 putllc Putllc Free;        0xB0 putlluc Putlluc Free;
    0xB8 putqlluc Putqlluc Fence;
    0xC0 barrier Nothing Queue; 0xC8 mfceieio Nothing Sync;     0xCC mfcsync Nothing Sync;
    0x80 sdcrt Nothing Free;    0x81 sdcrtst Nothing Free;      0x89 sdcrz Zero Free;
    0x8D sdcrst Nothing Free;   0x8F sdcrf Nothing Free;
}

impl Kind {
    pub fn decode(opcode: u16) -> Option<&'static Kind> {
        static BY_OPCODE: [Option<&Kind>; 256] = {
            let mut table = [None; _];
            let mut row = 0;
            while row < KINDS.len() {
                table[KINDS[row].opcode as usize] = Some(&KINDS[row]);
                row += 1;
            }
            table
        };
        *BY_OPCODE.get(usize::from(opcode))?
    }

    pub fn get() -> &'static Kind {
        &KINDS[0]
    }

    pub fn is_signal(&self) -> bool {
        self.opcode & 0xFC == 0xA0
    }
}

/// An issued command. A list that stalls is one of these for each stretch between stalls.
#[derive(Clone, Debug)]
pub(crate) struct Command {
    pub kind: &'static Kind,
    /// Its place in its SPU's order of issue.
    pub id: u64,
    pub tag: u8,
    /// It is ordered behind every command with a lower id than this.
    pub after_all: u64,
    /// It is ordered behind every command of its tag with a lower id than this.
    pub after_tag: u64,
    pub site: Site,
    pub elements: Elements,
    /// The list stalls after these elements.
    pub stalls: bool,
    /// An element is for an SPU's local store or signal register.
    pub addresses_spus: bool,
}

impl Command {
    /// A command that is ordered behind nothing, and has no elements yet.
    pub fn new(kind: &'static Kind, id: u64, tag: u8, site: Site) -> Command {
        Command {
            kind,
            id,
            tag,
            after_all: 0,
            after_tag: 0,
            site,
            elements: Elements::None,
            stalls: false,
            addresses_spus: false,
        }
    }

    /// The local store that its data takes, with the gaps between a list's small elements.
    pub fn local_bytes(&self) -> impl Iterator<Item = Span> + use<> {
        match (self.elements.first(), self.elements.last()) {
            (Some(first), Some(last)) if self.action() != Action::Zero => {
                Span::wrapping(first.ls, last.ls + last.size - first.ls)
            }
            _ => Span::wrapping(0, 0),
        }
    }

    pub fn action(&self) -> Action {
        self.kind.action
    }

    /// Whether a fence or barrier puts this behind the command with that id and tag.
    pub fn follows(&self, id: u64, tag: u8) -> bool {
        id < self.follows_below(tag)
    }

    /// It is ordered behind the commands of `tag` with lower ids than this.
    pub fn follows_below(&self, tag: u8) -> u64 {
        match tag {
            ATOMIC_TAG => 0,
            _ if tag == self.tag => self.after_all.max(self.after_tag),
            _ => self.after_all,
        }
    }

    /// A bit for each SPU whose local store or signal register it reaches.
    #[inline]
    pub fn spus(&self) -> u64 {
        if !self.addresses_spus {
            return 0;
        }
        self.elements.iter().fold(0, |spus, element| match address_map::target(element.ea) {
            Target::Spu { spu, .. } => spus | 1 << spu,
            _ => spus,
        })
    }

    pub fn bytes(&self) -> u32 {
        self.elements.bytes()
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} bytes", self.kind.name, self.bytes())?;
        if self.tag != ATOMIC_TAG {
            write!(f, " with tag {}", self.tag)?;
        }
        Ok(())
    }
}

/// A broken rule: its kind, what is wrong, and the fix.
pub(crate) type Breach = (FaultKind, String, &'static str);

/// Checks the size and alignment of one transfer.
#[inline(always)]
pub(crate) fn check_transfer(ls: u32, ea: u64, size: u32) -> Result<(), Breach> {
    let is_quadwords = (ls | ea as u32 | size).is_multiple_of(16) && size <= MAX_SIZE;
    if is_quadwords { Ok(()) } else { check_any_transfer(ls, ea, size) }
}

fn check_any_transfer(ls: u32, ea: u64, size: u32) -> Result<(), Breach> {
    let misaligned = |cause, help| Err((FaultKind::DmaAlignment, cause, help));
    let unit = size.min(16);
    let ls = ls & crate::core::ADDRESS_MASK;
    if size > MAX_SIZE {
        let cause = format!("its size is {size}, and the most is {MAX_SIZE}");
        Err((FaultKind::DmaSize, cause, "split it into several transfers, or use a list"))
    } else if size == 0 {
        Ok(())
    } else if !unit.is_power_of_two() || !size.is_multiple_of(unit) {
        let cause = format!("its size is {size}, which is not 1, 2, 4, 8 or a multiple of 16");
        Err((FaultKind::DmaSize, cause, "pad the data to a multiple of 16 bytes"))
    } else if !ls.is_multiple_of(unit) {
        let cause = format!("its local-store address {ls:#07x} is not a multiple of {unit}");
        misaligned(
            cause,
            "align the buffer: `__attribute__((aligned(16)))` in C, `.align 4` in assembly",
        )
    } else if !ea.is_multiple_of(unit.into()) {
        let cause = format!("its effective address {ea:#x} is not a multiple of {unit}");
        misaligned(
            cause,
            "align the data in main memory, or transfer the whole quadwords around it",
        )
    } else if u64::from(ls % 16) != ea % 16 {
        let cause = format!(
            "under 16 bytes both addresses need the same low four bits, and they are {ls:#07x} and {ea:#x}"
        );
        misaligned(cause, "use a 16-byte-aligned buffer, and add `ea & 15` to its address")
    } else {
        Ok(())
    }
}

/// Checks the address and size of a list itself.
pub(super) fn check_list(address: u32, size: u32) -> Result<(), Breach> {
    if size > MAX_SIZE || !size.is_multiple_of(8) {
        let cause =
            format!("its list has {size} bytes, which is not a multiple of 8 up to {MAX_SIZE}");
        Err((
            FaultKind::DmaSize,
            cause,
            "give the list's size in bytes: 8 for each of up to 2048 elements",
        ))
    } else if !address.is_multiple_of(8) {
        let cause = format!("its list is at {address:#07x}, which is not a multiple of 8");
        Err((FaultKind::DmaAlignment, cause, "align the list to 8 bytes"))
    } else {
        Ok(())
    }
}
