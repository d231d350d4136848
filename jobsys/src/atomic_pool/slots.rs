//! An array that jobs allocate from, and what they are told about it.

use spu_data::{Ea, SpuData};
use spu_sim::{Buffer, MainMemory, identity};

use super::LentPool;
use crate::error::Result;
use crate::stage::Stage;
use crate::stream::Lent;

/// The line that jobs allocate through.
#[derive(SpuData, Default)]
struct Header {
    used: u32,
    refused: u32,
}

/// A pool's common block: `atomic_pool_t` in C.
#[derive(SpuData, Clone, Copy, Debug)]
#[spu(name = "atomic_pool_t", align = 16)]
pub(crate) struct PoolInfo {
    m_header: u32,
    m_slots: u32,
    m_previous: u32,
    m_previous_size: u32,
    m_capacity: u32,
    m_size: u32,
    m_kept_header: u32,
    m_kept_slots: u32,
}

impl PoolInfo {
    pub fn written_buffers(&self) -> [u32; 4] {
        [self.m_header, self.m_slots, self.m_kept_header, self.m_kept_slots]
    }

    /// Has `guppys_keep` put a school's own guppys in `kept`.
    pub fn keep_in(&mut self, kept: PoolInfo) {
        self.m_kept_header = kept.m_header;
        self.m_kept_slots = kept.m_slots;
    }
}

/// Which pool was lent, and as of which flip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PoolState {
    /// The serial number of the buffer that is being filled.
    slots: u64,
    previous: u32,
    previous_size: u32,
}

pub(crate) struct Slots<T> {
    header: Buffer<Header>,
    pub buffer: Buffer<T>,
}

impl<T: SpuData> Slots<T> {
    pub fn new(memory: &MainMemory, name: &str, capacity: usize) -> Result<Self> {
        let header = memory.alloc(&format!("{name} (header)"), 1)?;
        Ok(Slots { header, buffer: memory.alloc(name, capacity)? })
    }

    /// How many are allocated.
    pub fn len(&self) -> usize {
        (self.header.get(0).used as usize).min(self.buffer.len())
    }

    pub fn refused(&self) -> usize {
        self.header.get(0).refused as usize
    }

    pub fn clear(&mut self) {
        self.header.set(0, &Header::default());
    }

    pub fn push(&mut self, value: &T) -> Option<Ea<T>> {
        let index = self.len();
        if index == self.buffer.len() {
            self.header.update(0, |header| header.refused = header.refused.saturating_add(1));
            return None;
        }
        self.header.update(0, |header| header.used += 1);
        self.buffer.set(index, value);
        Some(self.buffer.address(index))
    }

    /// Lends them as a pool whose last frame's slots are `previous`.
    pub fn lend<'a>(&'a mut self, stage: &mut Stage<'a>, previous: Lent<T>) -> LentPool<T> {
        let m_previous = previous.address();
        let m_previous_size = previous.size();
        let serial = identity::of_buffer(&self.buffer);
        let state =
            PoolState { slots: serial, previous: m_previous, previous_size: m_previous_size };
        stage.pools.insert(state);
        let m_capacity = self.buffer.len() as u32;
        let m_header = stage.lend_atomic(&mut self.header).address();
        let slots = stage.lend_mut(&mut self.buffer);
        let m_slots = slots.address();
        let info = PoolInfo {
            m_header,
            m_slots,
            m_previous,
            m_previous_size,
            m_capacity,
            m_size: T::SIZE as u32,
            m_kept_header: m_header,
            m_kept_slots: m_slots,
        };
        LentPool { info, state, slots, previous }
    }
}
