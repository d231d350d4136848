//! Watchpoints: what they cover, and which accesses touch that.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use spu_sim::debug::{Cell, MfcCommand};

use crate::expression::Value;
use crate::symbols::Program;
use crate::symbols::types::Space;
use crate::thread::Thread;

pub struct Watch {
    pub text: String,
    /// It is in memory, at `bytes` of `space`.
    pub value: Value,
    pub space: Space,
    pub bytes: Range<u32>,
    pub on_read: bool,
    pub on_write: bool,
    pub owner: Owner,
    /// What it last held: by SPU, or under `None` in main memory.
    pub known: BTreeMap<Option<usize>, Vec<u8>>,
}

/// Whose memory a watchpoint is on.
pub enum Owner {
    Anyone,
    /// Every SPU that runs this program.
    Program(Arc<Program>),
    /// One SPU, until the call with this depth and serial returns.
    Call(usize, (usize, u64)),
}

/// An access to watched bytes.
pub struct Touch {
    /// What they held before, if that may have changed.
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
    /// The transfer that did it, if one did.
    pub transfer: Option<MfcCommand>,
}

impl Watch {
    pub fn covers(&self, thread: &Thread) -> bool {
        match &self.owner {
            Owner::Anyone => true,
            Owner::Program(program) => Arc::ptr_eq(program, &thread.program),
            Owner::Call(spu, _) => *spu == thread.spu,
        }
    }

    pub fn has_expired(&self, thread: &Thread) -> bool {
        matches!(self.owner, Owner::Call(spu, call)
            if spu == thread.spu && (thread.has_ended || !thread.calls.holds(call)))
    }

    /// Reads the bytes as an SPU sees them, and gives what they were last time and are now.
    pub fn look(&mut self, cell: &mut Cell<'_>, spu: Option<usize>) -> (Option<Vec<u8>>, Vec<u8>) {
        let mut new = vec![0; self.bytes.len()];
        let key = spu.filter(|_| self.space == Space::Local);
        match key {
            Some(spu) => cell.read_local(spu, self.bytes.start, &mut new),
            None if cell.read_main(spu, self.bytes.start, &mut new) => {}
            None => return (None, new),
        }
        (self.known.insert(key, new.clone()), new)
    }

    fn overlaps(&self, start: u32, size: u32) -> bool {
        start < self.bytes.end && self.bytes.start < start.saturating_add(size)
    }

    /// What the thread's last instruction and its `moved` transfers have done to the bytes. Another
    /// SPU may have written them if `is_disturbed`.
    pub fn touch(
        &mut self,
        cell: &mut Cell<'_>,
        thread: &Thread,
        (moved, is_disturbed): (&[MfcCommand], bool),
    ) -> Option<Touch> {
        let is_local = self.space == Space::Local;
        let transfer = |writes: bool| {
            moved.iter().rfind(|transfer| {
                let mut pieces = transfer.pieces.iter();
                (transfer.is_get == is_local) == writes
                    && pieces.any(|it| self.overlaps(if is_local { it.ls } else { it.ea }, it.size))
            })
        };
        let (writer, reader) = (transfer(true), transfer(false));
        let last = thread.last.filter(|_| is_local);
        let access = last.filter(|it| it.quadword.is_some_and(|start| self.overlaps(start, 16)));
        let is_read = self.on_read && (reader.is_some() || access.is_some_and(|it| it.loads()));
        let is_written = writer.is_some() || access.is_some_and(|it| !it.loads());
        let may_differ = is_local && (is_disturbed || last.is_none_or(|it| it.is_external()));
        if !(is_read || is_written || may_differ) {
            return None;
        }
        let (old, new) = self.look(cell, Some(thread.spu));
        let old = old.filter(|old| self.on_write && *old != new);
        let transfer = if old.is_some() { writer } else { reader.or(writer) }.cloned();
        let is_access = is_read || is_written && self.on_read && self.on_write;
        (old.is_some() || is_access).then_some(Touch { old, new, transfer })
    }
}
