//! What the IR keeps for the memory checker: where pointers start, and which of the source's accesses
//! each load and store serves. None of it changes the code.

use spu_isa::checks::Cargo;

use super::{Function, Int, Line, Op, Value};

/// What a value is to the pointers that are made from it. Of two claims, the greater holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Nothing is claimed: it is a pointer if it is made from one.
    #[default]
    Unclaimed,
    /// A pointer that is loaded, received or returned.
    Pointer,
    /// A sum of integers that may lead from one object to another.
    Sum,
    /// An integer that is cast to a pointer, which belongs to whatever it points into.
    Cast,
    /// A pointer to one instance, of this size, in a stream's batch.
    Instance(u32),
}

/// One load or store of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Where it starts, from the address of the instruction that serves it.
    pub offset: i8,
    /// In bytes.
    pub size: u8,
    /// What it moves.
    pub cargo: Cargo,
    /// Whether `offset` counts from that address rounded down to a quadword.
    pub is_aligned: bool,
    /// Whether the source makes it whenever the instruction runs.
    pub is_certain: bool,
    /// Where it came from.
    pub line: Line,
}

impl Part {
    /// Whether all the bytes of `other` are among its own.
    pub(crate) fn covers(&self, other: &Part) -> bool {
        self.is_aligned == other.is_aligned
            && self.offset <= other.offset
            && other.end() <= self.end()
    }

    pub(crate) fn end(&self) -> i32 {
        i32::from(self.offset) + i32::from(self.size)
    }
}

impl Function {
    /// Says what a value is to the pointers that are made from it.
    pub fn claim(&mut self, value: Value, origin: Origin) {
        if origin == Origin::Unclaimed || self[value].op.is_leaf() {
            return;
        }
        self[value].origin = self[value].origin.max(origin);
        // A later rule may fold the constant into another, and the cast must not be lost with it.
        let (base, _) = self.split_offset(value);
        if origin == Origin::Cast && matches!(self[base].op, Op::Int(Int::Add | Int::Sub)) {
            self[base].origin = self[base].origin.max(Origin::Sum);
        }
    }

    /// The source's accesses that a load or store serves.
    pub(crate) fn parts(&self, access: Value) -> Vec<Part> {
        let inst = &self[access];
        match inst.op {
            Op::Load(own) | Op::Store(own) if inst.parts.is_empty() => vec![Part {
                offset: 0,
                size: own.size,
                cargo: own.cargo,
                is_aligned: false,
                is_certain: true,
                line: inst.line,
            }],
            _ => inst.parts.clone(),
        }
    }

    /// Lets a quadword access serve the parts of one that it has made needless, which may lie on only
    /// some of the paths through it.
    pub(crate) fn inherit_parts(&mut self, heir: Value, parts: &[Part]) {
        for part in parts {
            if !self[heir].parts.iter().any(|old| old.covers(part)) {
                self[heir].parts.push(Part { is_certain: false, ..*part });
            }
        }
    }
}
