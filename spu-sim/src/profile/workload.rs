//! What a scheduler tells the profile about a piece of work.

use std::ops::AddAssign;

/// What a piece of [`Work`](crate::Work::workload) is for, so that its cycles can be given for each
/// instance, and the scheduler's share can be told from the program's own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Workload {
    /// How many instances it updates.
    pub instances: u64,
    /// How many instances one such job has room for.
    pub most_instances: u64,
    /// The bytes among its inputs that say where its instances are.
    pub address_bytes: u64,
    /// Whether its group is always one job, so that no batch size changes it.
    pub is_whole_group: bool,
    /// Whether it is the first of the jobs that one group was cut into.
    pub begins_group: bool,
    /// The streams that bring its instances.
    pub streams: Vec<StreamShape>,
    /// The name and size of the largest block among its inputs that the whole group has in common.
    pub largest_common: Option<(String, u32)>,
    /// The library code that moves the streams.
    pub helpers: Helpers,
}

/// Library functions that work for the scheduler. Their cycles, with those of all that they call, are
/// [streaming](super::Bound::Streaming) or [dispatch](super::Bound::Dispatch).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Helpers {
    /// Those that run once in a job, whose own instructions are dispatch.
    pub each_job: &'static [&'static str],
    /// Those that run for each batch.
    pub each_batch: &'static [&'static str],
    /// A source line that starts with one of these has nothing but streaming in it.
    pub macros: &'static [&'static str],
}

/// One stream of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamShape {
    /// Its name.
    pub name: String,
    /// The bytes of one element.
    pub size: u32,
    /// The bytes of the object that holds an element.
    pub stride: u32,
    /// Whether elements are fetched.
    pub is_read: bool,
    /// Whether they are written back.
    pub is_written: bool,
    /// Whether each only says where a list of items is, which moves too.
    pub has_lists: bool,
    /// How they lie in main memory.
    pub layout: StreamLayout,
}

/// How a stream's elements lie in main memory. Each is dearer to move than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StreamLayout {
    /// One after another, so that a batch is one transfer.
    Packed,
    /// Apart, so that each is an element of a list.
    Scattered,
    /// Apart, and some need several elements of a list.
    Ragged,
}

/// The bytes that were loaded to start jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uploaded {
    /// Code and constants, which an SPU loads when it ran another program last.
    pub code: u64,
    /// Writable data, which every job loads.
    pub data: u64,
    /// The inputs that every job loads, such as common blocks.
    pub inputs: u64,
    /// The [addresses](Workload::address_bytes) of the instances.
    pub addresses: u64,
}

impl Uploaded {
    /// All four.
    pub fn total(&self) -> u64 {
        self.without_addresses() + self.addresses
    }

    /// The bytes that do not depend on the number of instances.
    pub fn without_addresses(&self) -> u64 {
        self.code + self.data + self.inputs
    }
}

impl AddAssign for Uploaded {
    fn add_assign(&mut self, other: Uploaded) {
        self.code += other.code;
        self.data += other.data;
        self.inputs += other.inputs;
        self.addresses += other.addresses;
    }
}
