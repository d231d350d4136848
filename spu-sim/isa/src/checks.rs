//! The side table: what the compiler tells the memory checker about its code.
//!
//! Each register has a *tag* beside it, which names the object that the pointer in it came from. The
//! table's [`Note`]s say how instructions pass tags on, when locals begin and end, and which bytes of
//! a quadword the source really reads or writes. None of this is code, so it costs no cycles.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Tag;
use crate::marks::Marks;

/// The side table of an image, or of an object file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SideTable {
    /// The code that the notes describe, in address order. Any other code is *foreign*.
    pub described: Vec<Range<u32>>,
    /// In address order, and for one instruction in the order in which they apply.
    pub notes: Vec<Note>,
    /// Where each object with static storage is, and its index in `objects`.
    pub statics: Vec<(Range<u32>, u32)>,
    /// The pointers in static storage that start outside their objects.
    pub strays: Vec<StrayPointer>,
    /// What messages call the statics and locals.
    pub objects: Vec<Object>,
    /// The files that [`Part`]s name.
    pub files: Vec<String>,
    /// The zones and counters.
    pub marks: Marks,
    /// What the compiler says of its inner loops, in no order.
    pub loops: Vec<LoopNote>,
    /// Differs between tables that differ, once they are loaded.
    #[serde(skip)]
    pub fingerprint: u64,
}

/// What the compiler has done with a loop, and why it has not done more.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LoopNote {
    /// The address of one of its instructions.
    pub address: u32,
    /// How many of the source's iterations a pass does.
    pub iterations: u32,
    /// Lines for the user.
    pub remarks: Vec<String>,
}

/// An initialiser such as `table - 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StrayPointer {
    /// Its value.
    pub pointer: u32,
    /// The address of the object that it was made from.
    pub object: u32,
}

/// A static, a local, or another value that can be left unwritten.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Object {
    /// Such as "the local `sum`".
    pub name: String,
    /// Whether it has no padding, so that every scalar read from it is a value.
    pub is_dense: bool,
}

/// A check that goes with one instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Note {
    /// The instruction's address.
    pub address: u32,
    /// Whether it follows the instruction, which is then no branch. Otherwise it comes first.
    pub is_after: bool,
    /// What to do.
    pub check: Check,
    /// For [`Check::Access`], the source's loads or stores that the instruction serves.
    pub parts: Vec<Part>,
}

/// One step of the checker. Numbers of the type `u8` are registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Check {
    /// The instruction is a load or a store of these bytes.
    Access(Access),
    /// Gives a register its tag.
    Tag(u8, Source),
    /// The instruction stores this register's pointer at the start of a quadword, and the tag with it.
    KeepTag(u8),
    /// The registers with these bits hold no pointer that is known.
    Forget([u64; 2]),
    /// A local comes into scope, unwritten.
    Begin(Local),
    /// It goes out of scope.
    End(Local),
    /// The local is handed on. Bit `n` of the number is set if its byte `n` is no padding.
    Send(Local, u64),
    /// The register's pointer is about to be stored without its tag.
    Escape(u8),
    /// The instruction subtracts the pointers in these registers.
    Difference([u8; 2]),
    /// The register stands for this object, which nothing has written.
    Unwritten(u8, u32),
    /// What the library says that it does, with the registers of its operands.
    Effect(Effect, [u8; 3]),
    /// A stretch of the stack belongs to no object, whatever locals have been there before.
    Disown(Stretch),
    /// Gives the number in `value` to this one of the [`Marks`], unless the word in `mask` is zero.
    #[expect(missing_docs)]
    Count { mark: u32, value: u8, mask: Option<u8> },
    /// Runs this instruction, which only a counter needs.
    Free(u32),
}

/// A part of the stack that holds no local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stretch {
    /// These bytes above the stack pointer, which pass arguments.
    #[expect(missing_docs)]
    Arguments { offset: u32, size: u32 },
    /// The bytes that the instruction, which is foreign, lowers the stack pointer past.
    Frame,
}

/// A check, with the place in a run of instructions of the one that it goes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockCheck {
    /// That place.
    pub index: u8,
    /// As in [`Note`].
    pub is_after: bool,
    /// What to do.
    pub check: Check,
}

impl Check {
    /// The index into [`SideTable::objects`] that it holds, if any.
    pub fn object_mut(&mut self) -> Option<&mut u32> {
        match self {
            Check::Tag(_, Source::Local { object, .. })
            | Check::Begin(Local { object, .. })
            | Check::End(Local { object, .. })
            | Check::Send(Local { object, .. }, _)
            | Check::Unwritten(_, object) => Some(object),
            _ => None,
        }
    }
}

/// Where a register's tag comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// Nowhere: it may point at anything.
    Unknown,
    /// Code that is not checked made it, and vouches for it.
    Trusted,
    /// Another register.
    Register(u8),
    /// `if_set` if the preferred word of `mask` is not zero, and otherwise `if_clear`.
    #[expect(missing_docs)]
    Select { mask: u8, if_set: u8, if_clear: u8 },
    /// What [`Check::KeepTag`] left with the quadword that the instruction loads, if anything.
    Kept,
    /// The object that the register points into.
    Value,
    /// The same, unless the register has a tag already.
    ValueIfUnknown,
    /// The static that starts this many bytes below the register's value.
    Static(i32),
    /// The local of this object and size that starts at the register's value.
    #[expect(missing_docs)]
    Local { object: u32, size: u32 },
    /// The instance of this size that starts there, within its stream's batch.
    Instance(u32),
    /// It is null, or null plus a member's offset.
    Null,
}

impl Source {
    /// Whether the tag depends on the value of its register.
    pub fn reads_value(self) -> bool {
        use Source::*;
        matches!(self, Value | ValueIfUnknown | Static(_) | Local { .. } | Instance(_))
    }
}

/// The bytes of a quadword that an instruction reads or writes for the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// The register whose tag must cover the bytes, unless the compiler has seen that it does.
    pub pointer: Option<u8>,
    /// Whether offsets count from the start of the quadword, and not from the very address.
    pub is_aligned: bool,
    /// Bit `16 + n` stands for the byte at offset `n`. Those outside the quadword do not count.
    pub bytes: u32,
    /// The byte at this offset may not lie below the object.
    pub first: i8,
    /// The byte at this offset may not lie above it.
    pub last: i8,
    /// Whose access it is.
    pub mode: Mode,
}

/// Whose load or store an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mode {
    /// The source's.
    Source,
    /// The compiler's, which saves or restores a register as it is.
    Spill,
    /// That of code with no side table.
    Foreign,
}

impl Access {
    /// An access to all 16 bytes, through no pointer.
    pub const fn whole(mode: Mode) -> Access {
        Access { pointer: None, is_aligned: true, bytes: 0xFFFF_0000, first: 0, last: 15, mode }
    }

    /// Whether, as a store, it must keep off read-only objects. The compiler's own and the library's need not.
    #[inline(always)]
    pub fn heeds_read_only(&self) -> bool {
        self.pointer.is_some() || self.mode == Mode::Foreign
    }

    /// The address that offsets count from.
    #[inline(always)]
    pub fn base(&self, address: u32) -> u32 {
        if self.is_aligned { address & !15 } else { address }
    }

    /// Bit `n` for byte `n` of the quadword at `address`.
    #[inline(always)]
    pub fn bytes_at(&self, address: u32) -> u16 {
        (self.bytes << (self.base(address) & 15) >> 16) as u16
    }
}

/// One load or store of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    /// Where it starts, counted as in [`Access`].
    pub offset: i8,
    /// In bytes.
    pub size: u8,
    /// What it moves.
    pub cargo: Cargo,
    /// Whether the source makes it whenever the instruction runs.
    pub is_certain: bool,
    /// An index into [`SideTable::files`].
    pub file: u32,
    /// Counted from 1; 0 is no line.
    pub line: u32,
}

/// What a load or store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cargo {
    /// A number or a pointer.
    Scalar,
    /// A vector, which SPU code also uses to reach the bytes around a scalar.
    Vector,
    /// Bytes that are being copied, which may be padding.
    Bytes,
}

/// A local in its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Local {
    /// The register that the frame is addressed from.
    pub base: u8,
    /// It starts at the first multiple of `align` from here on.
    pub offset: u32,
    /// A power of two, at least 16.
    pub align: u32,
    /// In bytes.
    pub size: u32,
    /// An index into [`SideTable::objects`].
    pub object: u32,
}

impl Local {
    /// Whether it has too many quadwords for compiled code to mark one by one.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.size > 512
    }

    /// What its quadwords hold when it begins at `start`, or ends.
    #[inline(always)]
    pub fn owner(&self, start: u32, begins: bool) -> Tag {
        let tag = Tag::of_object(self.object, start, self.size);
        let (flags, state) = if begins { (0, Tag::UNWRITTEN) } else { (Tag::DEAD, 0) };
        Tag { key: tag.key | Tag::BY_VALUE | flags, state, ..tag }
    }
}

/// What library code does to memory in ways that its loads and stores do not show. `__builtin_check`
/// takes these by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    /// `[to, from, size]`: copies bytes, written or not.
    Copy,
    /// `[to, size]`: writes bytes.
    Fill,
    /// `[address, fields]`: hands a local on. In a table it has become a [`Check::Send`].
    Send,
    /// `[address, size, kept]`: makes a block of the heap, of which `kept` bytes stay as they are.
    Allocate,
    /// `[address]`: frees it.
    Free,
    /// `[address, size]`: takes room on the stack.
    Alloca,
    /// `[address]`: has arranged objects in the work buffer, as the struct there says. The work's
    /// services know its layout.
    Arrange,
    /// `[from, size]`: sends bytes off, written or not.
    Read,
}

impl Effect {
    /// Each one, at its number.
    pub const ALL: [Effect; 8] = [
        Effect::Copy,
        Effect::Fill,
        Effect::Send,
        Effect::Allocate,
        Effect::Free,
        Effect::Alloca,
        Effect::Arrange,
        Effect::Read,
    ];

    /// How many of its first operands are pointers that it holds against their objects.
    pub fn pointers(self) -> usize {
        match self {
            Effect::Copy => 2,
            Effect::Fill | Effect::Read => 1,
            _ => 0,
        }
    }
}

impl SideTable {
    /// Whether the notes describe the instruction at `address`.
    pub fn describes(&self, address: u32) -> bool {
        let index = self.described.partition_point(|range| range.end <= address);
        self.described.get(index).is_some_and(|range| range.contains(&address))
    }

    /// The notes of the instructions at these addresses.
    pub fn notes_at(&self, addresses: Range<u32>) -> &[Note] {
        let start = self.notes.partition_point(|note| note.address < addresses.start);
        let end = self.notes.partition_point(|note| note.address < addresses.end);
        &self.notes[start..end.max(start)]
    }

    /// Makes the fingerprint depend on more.
    pub fn mix(&mut self, more: u64) {
        self.fingerprint =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((self.fingerprint, more));
    }

    /// Moves every address up.
    pub fn shift(&mut self, by: u32) {
        self.mix(by.into());
        let statics = self.statics.iter_mut().map(|(range, _)| range);
        for range in self.described.iter_mut().chain(statics) {
            *range = range.start.wrapping_add(by)..range.end.wrapping_add(by);
        }
        for note in &mut self.notes {
            note.address = note.address.wrapping_add(by);
        }
        for StrayPointer { pointer, object } in &mut self.strays {
            *pointer = pointer.wrapping_add(by);
            *object = object.wrapping_add(by);
        }
        for note in &mut self.loops {
            note.address = note.address.wrapping_add(by);
        }
        for (start, _) in &mut self.marks.zones {
            *start = start.wrapping_add(by);
        }
    }

    /// Adds the table of other code, which has its own numbers for objects and files.
    pub fn merge(&mut self, other: SideTable) {
        self.mix(other.fingerprint);
        let objects = self.objects.len() as u32;
        let files = self.files.len() as u32;
        for mut note in other.notes {
            if let Some(object) = note.check.object_mut() {
                *object = object.wrapping_add(objects);
            }
            if let Check::Count { mark, .. } = &mut note.check {
                *mark = mark.wrapping_add(self.marks.list.len() as u32);
            }
            for part in &mut note.parts {
                part.file = part.file.wrapping_add(files);
            }
            self.notes.push(note);
        }
        for (range, object) in other.statics {
            self.statics.push((range, object.wrapping_add(objects)));
        }
        self.strays.extend(other.strays);
        self.loops.extend(other.loops);
        self.described.extend(other.described);
        self.objects.extend(other.objects);
        self.files.extend(other.files);
        self.marks.merge(other.marks);
        self.described.sort_by_key(|range| range.start);
        self.notes.sort_by_key(|note| note.address);
    }
}
