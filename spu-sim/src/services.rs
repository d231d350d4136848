//! What the owner of work does on the host while that runs.

use std::ops::Range;

use spu_data::ValueCheck;
use spu_isa::Quad;

use crate::core::WorkBuffer;
use crate::fault::{Fault, FaultKind, Site};
use crate::spu::Spu;

/// Bytes of the local store that a program's stores may not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// A quadword's address.
    pub address: u32,
    /// Bit n stands for byte n of that quadword.
    pub bytes: u16,
}

/// A value that lies in a buffer of another type, such as bytes.
#[derive(Clone, Copy, Debug)]
pub struct Overlay {
    /// Where it starts in main memory.
    pub address: u32,
    /// The checks of its type.
    pub check: &'static ValueCheck,
}

/// Something in the local store that the program's pointers may not leave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// What faults call it, such as "the common block `world`".
    pub name: String,
    /// Its bytes. No other object shares their quadwords.
    pub addresses: Range<u32>,
    /// Whether no store or get may change it.
    pub is_read_only: bool,
}

/// The elements that the program's library fetches in batches.
#[derive(Clone, Copy, Debug)]
pub struct StreamShape<'a> {
    /// What faults call it.
    pub name: &'a str,
    /// The size of an element.
    pub size: u32,
}

/// Why a put is not allowed. It becomes a `bad-address` fault.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// What is wrong.
    pub cause: String,
    /// What would fix it.
    pub help: &'static str,
}

/// The host's side of [`Work`](crate::Work). For isolated work it runs on any thread and ahead of
/// simulated time, so its answers must depend on that work alone.
pub trait Services: Send + Sync {
    /// Serves `stop` [`CALL`](spu_isa::service::CALL), and says how many cycles that takes.
    fn call(&self, call: &mut Call<'_>) -> Result<u32, Box<Fault>>;

    /// What the work may not change.
    fn guards(&self) -> &[Guard] {
        &[]
    }

    /// Words the fault of a store that would change the guarded byte at `address`.
    fn refuse_store(&self, call: &Call<'_>, address: u32) -> Box<Fault> {
        let cause = format!("a store changes the read-only byte at {address:#07x}");
        call.fault(FaultKind::ReadOnly, cause, "")
    }

    /// The objects among its inputs.
    fn objects(&self) -> &[Object] {
        &[]
    }

    /// Tells the memory checker of the objects that the program's library has arranged in its work buffer.
    /// `description` is the address that the library gives.
    fn arrange(&self, _buffer: &mut WorkBuffer<'_>, _description: u32) {}

    /// What faults call the object that was [arranged](WorkBuffer::arrange) under this number.
    fn arranged(&self, _number: u32) -> Option<String> {
        None
    }

    /// The stream of this number, if it has one.
    fn stream(&self, _number: usize) -> Option<StreamShape<'_>> {
        None
    }

    /// The name of the field at this offset of that stream's elements, unless it is padding.
    fn stream_field(&self, _number: usize, _offset: usize) -> Option<String> {
        None
    }

    /// Checks a put to these offsets in the [`SERVICE_WINDOW`](crate::SERVICE_WINDOW), when it is issued.
    fn admit_put(&self, _offsets: Range<u32>) -> Result<(), Refusal> {
        Err(Refusal { cause: "nothing takes puts there".into(), help: "check the address" })
    }

    /// Takes the bytes of a put that it has admitted. A debugger may have them put again.
    fn put(&self, _offset: u32, _bytes: &[u8]) {}

    /// What isolated work's transfers are checked against, besides the types of the buffers.
    fn overlays(&self) -> Vec<Overlay> {
        Vec::new()
    }

    /// What the byte at `address` of main memory belongs to, for a `bad-value` fault.
    fn owner(&self, _address: u32) -> Option<String> {
        None
    }

    /// Looks isolated work over before it starts.
    fn begin(&self, _call: &Call<'_>) -> Result<(), Box<Fault>> {
        Ok(())
    }

    /// Looks the work over once it has ended.
    fn finish(&self, _call: &Call<'_>) -> Result<(), Box<Fault>> {
        Ok(())
    }
}

/// An SPU that has stopped for its [`Services`].
pub struct Call<'a> {
    pub(crate) spu: &'a mut Spu,
    pub(crate) site: Site,
}

impl Call<'_> {
    /// Whether the [checks](crate::Config::check) are on.
    pub fn checks(&self) -> bool {
        self.spu.mfc.checks()
    }

    /// The address of the instruction that stopped it.
    pub fn pc(&self) -> u32 {
        self.site.pc
    }

    /// The address of that instruction or, inside library code, of the user's call that led there.
    pub fn user_pc(&self) -> u32 {
        self.site.user_pc
    }

    /// The preferred slots of `$3` onwards.
    pub fn arguments<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| self.spu.core.state.preferred(3 + index as u8))
    }

    /// Sets `$3`.
    pub fn set_result(&mut self, result: u32) {
        self.spu.core.state.set_result(3, Quad::from_preferred(result));
    }

    /// Reads the local store. That races with a transfer just as a load would.
    pub fn read(&self, address: u32, length: usize) -> Result<Vec<u8>, Box<Fault>> {
        let mut bytes = vec![0; length];
        self.spu.read_checked(address, &mut bytes, self.site)?;
        Ok(bytes)
    }

    /// Writes the local store. That races with a transfer just as a store would.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Box<Fault>> {
        self.spu.write_checked(address, bytes, self.site)
    }

    /// A fault at the user's line.
    pub fn fault(&self, kind: FaultKind, cause: impl Into<String>, help: &str) -> Box<Fault> {
        self.spu.fault(kind, self.site, cause, help)
    }

    /// A fault at the line of the instruction at `pc`, for a mistake that is found later.
    pub fn fault_at(
        &self,
        pc: u32,
        kind: FaultKind,
        cause: impl Into<String>,
        help: &str,
    ) -> Box<Fault> {
        self.spu.fault(kind, Site { pc, user_pc: pc }, cause, help)
    }
}
