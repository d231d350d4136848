//! An object's part of the side table, before its code and data have addresses.

use serde::{Deserialize, Serialize};
use spu_isa::checks::{LoopNote, Note, Object, SideTable};
use spu_isa::marks::Mark;

/// What one translation unit tells the memory checker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Its compiled code. Inline assembly lies between the pieces.
    pub pieces: Vec<Piece>,
    /// Its objects with static storage.
    pub statics: Vec<Static>,
    /// See [`SideTable::objects`].
    pub objects: Vec<Object>,
    /// See [`SideTable::files`].
    pub files: Vec<String>,
    /// Its zones and counters.
    pub marks: Vec<Mark>,
    /// Where its code passes from one zone to another.
    pub zones: Vec<ZoneStart>,
}

/// The start of a run of instructions that lie in one zone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ZoneStart {
    /// A label in the code.
    pub label: String,
    /// How many bytes after that it is.
    pub offset: u32,
    /// An index into [`Unit::marks`], or none.
    pub zone: Option<u32>,
}

/// A run of instructions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// The label of the first.
    pub label: String,
    /// In bytes.
    pub size: u32,
    /// Their addresses count from the label.
    pub notes: Vec<Note>,
    /// So do these.
    pub loops: Vec<LoopNote>,
}

/// An object with static storage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Static {
    /// Its symbol.
    pub label: String,
    /// In bytes.
    pub size: u32,
    /// An index into [`Unit::objects`].
    pub object: u32,
}

impl Unit {
    /// The table of what was linked, which is whatever has an address.
    pub fn link(&self, address_of: impl Fn(&str) -> Option<u32>) -> SideTable {
        let mut table = SideTable::default();
        for piece in &self.pieces {
            let Some(start) = address_of(&piece.label) else { continue };
            table.described.push(start..start.saturating_add(piece.size));
            for note in &piece.notes {
                table
                    .notes
                    .push(Note { address: start.wrapping_add(note.address), ..note.clone() });
            }
            for note in &piece.loops {
                table
                    .loops
                    .push(LoopNote { address: start.wrapping_add(note.address), ..note.clone() });
            }
        }
        for Static { label, size, object } in &self.statics {
            if let Some(start) = address_of(label) {
                table.statics.push((start..start.saturating_add(*size), *object));
            }
        }
        for ZoneStart { label, offset, zone } in &self.zones {
            let start = address_of(label).map(|start| start.wrapping_add(*offset));
            table.marks.zones.extend(start.map(|start| (start, *zone)));
        }
        table.marks.list = self.marks.clone();
        table.objects = self.objects.clone();
        table.files = self.files.clone();
        table
    }
}
