//! Changes to main memory that can be taken back.

use super::MainMemory;

/// What some writes have replaced.
#[derive(Debug, Default)]
pub struct Undo {
    /// The address and size of each, in order.
    places: Vec<(u32, usize)>,
    old: Vec<u8>,
    /// What came before those.
    earlier: Vec<Undo>,
}

impl Undo {
    /// Writes to main memory, and notes what was there.
    pub fn write(&mut self, memory: &MainMemory, address: u32, bytes: &[u8]) {
        let start = self.old.len();
        self.old.resize(start + bytes.len(), 0);
        memory.read(address, &mut self.old[start..]);
        self.places.push((address, bytes.len()));
        memory.write(address, bytes);
    }

    /// Adds writes that were made after those so far.
    pub(crate) fn append(&mut self, later: Undo) {
        let mut earlier = std::mem::take(&mut self.earlier);
        earlier.extend([std::mem::take(self), later]);
        self.earlier = earlier;
    }

    /// Puts back what was there before the first write.
    pub fn restore(self, memory: &MainMemory) {
        let mut end = self.old.len();
        for &(address, size) in self.places.iter().rev() {
            memory.write(address, &self.old[end - size..end]);
            end -= size;
        }
        for earlier in self.earlier.into_iter().rev() {
            earlier.restore(memory);
        }
    }
}

/// Writes to main memory, in a way that can be taken back if it has an [`Undo`].
pub(crate) struct Writer<'a> {
    pub memory: &'a MainMemory,
    pub undo: Option<&'a mut Undo>,
}

impl Writer<'_> {
    #[inline]
    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        match &mut self.undo {
            Some(undo) => undo.write(self.memory, address, bytes),
            None => self.memory.write(address, bytes),
        }
    }
}
