//! The start of a job's data, which lies at the same addresses for every job of a type.

use spu_data::{SpuData, Type};
use spu_sim::{Guard, Object};

use crate::abi::{
    ApiInfo, CommonInfo, JOB_DATA, JobInfo, ReturnInfo, SYSTEM_INFO, SystemInfo, TAGS,
};
use crate::slot::Slot;
use crate::update_type::UpdateType;

/// The bytes that go at [`JOB_DATA`].
#[derive(Clone, Default)]
pub(crate) struct JobData(pub Vec<u8>);

impl JobData {
    pub fn end(&self) -> u32 {
        JOB_DATA + self.0.len() as u32
    }

    /// Adds whole quadwords for `size` bytes, and gives their address.
    fn reserve(&mut self, size: usize, align: usize) -> u32 {
        let start = (self.end() as usize).next_multiple_of(align);
        self.0.resize(start - JOB_DATA as usize + size.next_multiple_of(16), 0);
        start as u32
    }

    pub fn at(&mut self, address: u32) -> &mut [u8] {
        &mut self.0[(address - JOB_DATA) as usize..]
    }

    pub fn array<T: SpuData>(&mut self, values: impl ExactSizeIterator<Item = T>) -> u32 {
        let address = self.reserve(values.len() * T::SIZE, 16);
        for (value, bytes) in values.zip(self.at(address).chunks_exact_mut(T::SIZE)) {
            value.write(bytes);
        }
        address
    }

    /// A list that ends in an entry of zeros, or 0 for an empty one.
    fn list<T: SpuData + Default>(&mut self, mut values: Vec<T>) -> u32 {
        if values.is_empty() {
            return 0;
        }
        values.push(T::default());
        self.array(values.into_iter())
    }
}

/// Common data, of the type or of an API.
pub(crate) struct Block {
    pub name: String,
    pub ty: Type,
    pub address: u32,
}

#[derive(Default)]
pub(crate) struct Preamble {
    /// With zeros for the job's information and the contents of the blocks.
    pub data: JobData,
    pub tags: u32,
    /// The table of the type's own blocks.
    pub commons: u32,
    pub system: SystemInfo,
    /// The type's, and then each API's.
    pub blocks: Vec<Block>,
    pub guards: Vec<Guard>,
    /// The blocks again, for the memory checker.
    pub objects: Vec<Object>,
}

impl Preamble {
    pub fn new(update: &UpdateType) -> Preamble {
        let mut it = Preamble::default();
        it.data.reserve(JobInfo::SIZE + SystemInfo::SIZE, 16);
        debug_assert_eq!(it.data.end(), SYSTEM_INFO + SystemInfo::SIZE as u32);
        it.tags = it.data.array(TAGS.into_iter());
        it.commons = it.add_blocks(update.commons.iter());

        let returns = update.combining.iter().map(|field| ReturnInfo {
            address: it.blocks[field.block].address + field.bytes.start as u32,
            length: field.bytes.len() as u32,
        });
        it.system.returns = it.data.list(returns.collect());

        let apis = update.apis.iter().zip(crate::api::addresses(update));
        let apis = apis.map(|(library, address)| ApiInfo {
            name: it.data.array([library.api.name.as_bytes(), &[0]].concat().into_iter()),
            fixup: address + library.fixup(),
            commons: it.add_blocks(library.api.commons.iter().map(|(slot, _)| slot)),
        });
        let apis = apis.collect();
        it.system.apis = it.data.list(apis);

        for (index, block) in it.blocks.iter().enumerate() {
            it.objects.push(Object {
                name: format!("the common block `{}`", block.name),
                addresses: block.address..block.address + block.ty.size() as u32,
                is_read_only: false,
            });
            let mut read_only = vec![true; block.ty.size()];
            for field in update.combining.iter().filter(|field| field.block == index) {
                read_only[field.bytes.clone()].fill(false);
            }
            let quadwords = (block.address..).step_by(16).zip(read_only.chunks(16));
            it.guards.extend(quadwords.map(|(address, bytes)| Guard {
                address,
                bytes: bytes.iter().rfold(0, |mask, &byte| mask << 1 | u16::from(byte)),
            }));
        }
        it
    }

    /// Makes room for blocks, and gives the address of their table.
    fn add_blocks<'a>(&mut self, slots: impl Iterator<Item = &'a Slot>) -> u32 {
        let block = |Slot { name, ty, .. }: &Slot| {
            let address = self.data.reserve(ty.size(), ty.align());
            self.blocks.push(Block { name: name.clone(), ty: ty.clone(), address });
            CommonInfo { m_data: address, m_size: ty.size() as u32, m_reserved: [0; 2] }
        };
        let table: Vec<CommonInfo> = slots.map(block).collect();
        self.data.array(table.into_iter())
    }
}
