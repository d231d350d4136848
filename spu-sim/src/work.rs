//! What an SPU is given to run.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::Image;
use spu_isa::{LOCAL_STORE_SIZE, Quad};

use crate::files::Files;
use crate::nested::Window;
use crate::profile::{Area, Workload};
use crate::services::Services;
use crate::span_index::overlap;

/// Arguments are passed in `$3` to `$74`.
const MOST_ARGUMENTS: usize = 72;

/// How [`Work`] sees main memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    Isolated,
    Shared,
}

/// What [`Work`] can expect of the PPU while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feeder {
    /// Nothing, as it is isolated.
    Nobody,
    /// What a [`Launch`](crate::Launch) holds, and answers to its own mail.
    Launch,
    /// Anything at any time. So a wait on a mailbox is no deadlock while other SPUs run.
    Caller,
}

/// One run of a program on one SPU, with a local store that is otherwise zero.
///
/// Clones share their image. An SPU that has run isolated work with the same one does not upload the
/// code again, unless other work has used those addresses since.
#[derive(Clone)]
#[must_use = "work does nothing until it is prepared and started"]
pub struct Work {
    pub(crate) isolation: Isolation,
    pub(crate) name: Arc<str>,
    pub(crate) label: String,
    pub(crate) image: Arc<Image>,
    pub(crate) resident: Option<Resident>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) arguments: Vec<Quad>,
    pub(crate) stack_limit: Option<u32>,
    pub(crate) areas: Vec<Area>,
    pub(crate) scratch: Range<u32>,
    pub(crate) staging: Range<u32>,
    pub(crate) workload: Workload,
    pub(crate) cycle_budget: u64,
    pub(crate) services: Option<Arc<dyn Services>>,
    pub(crate) signals_accumulate: [bool; 2],
    pub(crate) feeder: Feeder,
    pub(crate) files: Option<Files>,
    /// A group exit ends the work of its grant that has the same number here.
    pub(crate) group: usize,
    /// It is loaded, and waits for the PPU before its first instruction.
    pub(crate) awaits_start: bool,
    /// What a debugger calls it, if not the index of its ticket.
    pub(crate) number: Option<usize>,
    /// All that it may use of the writable loans, if that is not all of them.
    pub(crate) windows: Option<Vec<Window>>,
}

/// Code that is in the local store already.
#[derive(Clone)]
pub(crate) struct Resident {
    name: &'static str,
    image: Arc<Image>,
}

/// Bytes that are put in the local store before the work starts.
#[derive(Clone)]
pub(crate) struct Input {
    pub address: u32,
    pub bytes: Arc<[u8]>,
    /// It need not be uploaded to an SPU that still has it.
    pub is_constant: bool,
}

impl Work {
    /// Work that reads what was committed before it was prepared, and keeps its puts aside until it is
    /// committed itself. So it can run ahead on any host thread. Its SPU pays for uploading it.
    ///
    /// It must wait for its transfers and exit with status 0; anything else is a fault. `name` is
    /// what the trace and the profile call it.
    pub fn isolated(name: impl Into<Arc<str>>, image: impl Into<Arc<Image>>) -> Work {
        Work::new(Isolation::Isolated, name.into(), image.into())
    }

    /// Work that sees every transfer in simulated order, as a stand-alone program does. It can use
    /// mailboxes, and reach the local stores and signal registers of other shared work.
    pub fn shared(name: impl Into<Arc<str>>, image: impl Into<Arc<Image>>) -> Work {
        Work::new(Isolation::Shared, name.into(), image.into())
    }

    fn new(isolation: Isolation, name: Arc<str>, image: Arc<Image>) -> Work {
        Work {
            isolation,
            label: name.to_string(),
            name,
            image,
            resident: None,
            inputs: Vec::new(),
            arguments: Vec::new(),
            stack_limit: None,
            areas: Vec::new(),
            scratch: 0..0,
            staging: 0..0,
            workload: Workload::default(),
            cycle_budget: u64::MAX,
            services: None,
            signals_accumulate: [false; 2],
            feeder: match isolation {
                Isolation::Isolated => Feeder::Nobody,
                Isolation::Shared => Feeder::Caller,
            },
            files: None,
            group: 0,
            awaits_start: false,
            number: None,
            windows: None,
        }
    }

    /// Sets what tells it from other work of its name, in faults and the trace.
    pub fn label(self, label: impl Into<String>) -> Work {
        Work { label: label.into(), ..self }
    }

    /// Passes a C `int`, `unsigned` or pointer in the next register, from `$3` on.
    pub fn argument_u32(mut self, value: u32) -> Work {
        self.arguments.push(Quad::from_preferred(value));
        self
    }

    /// Passes a C `unsigned long long` in the next register, as a PS3 passes a thread's arguments.
    pub fn argument_u64(mut self, value: u64) -> Work {
        self.arguments.push(Quad::from_u128(u128::from(value) << 64));
        self
    }

    /// Passes several of those, such as the four of a thread of lv2.
    pub fn arguments(self, values: impl IntoIterator<Item = u64>) -> Work {
        values.into_iter().fold(self, Work::argument_u64)
    }

    /// Passes a whole register, such as a C `vector`. Its first byte is the value's highest.
    pub fn argument_u128(mut self, value: u128) -> Work {
        self.arguments.push(Quad::from_u128(value));
        self
    }

    /// Puts `bytes` at this address of the local store before it starts.
    pub fn input(mut self, address: u32, bytes: impl Into<Vec<u8>>) -> Work {
        self.inputs.push(Input { address, bytes: bytes.into().into(), is_constant: false });
        self
    }

    /// The same for bytes that the work does not change. Like code, they are not uploaded again if the
    /// SPU still has a clone of this `Arc` at this address.
    pub fn constant_input(mut self, address: u32, bytes: Arc<[u8]>) -> Work {
        self.inputs.push(Input { address, bytes, is_constant: true });
        self
    }

    /// Adds code that every SPU is taken to hold already, such as a job manager. The work starts at
    /// its entry, and its cycles count for the lines that call it.
    pub fn resident(self, name: &'static str, image: Arc<Image>) -> Work {
        Work { resident: Some(Resident { name, image }), ..self }
    }

    /// Sets the lowest address of the stack, and leaves the work without a heap. By default the two
    /// share all that lies above the image.
    pub fn stack_limit(self, address: u32) -> Work {
        Work { stack_limit: Some(address), ..self }
    }

    /// Names a stretch of its local store, for the map in the profile and the report.
    pub fn area(mut self, name: &'static str, addresses: Range<u32>) -> Work {
        self.areas.push(Area { name, addresses });
        self
    }

    /// Gives it a work buffer: whole quadwords of its local store that it must write before it uses
    /// them, and that pointers into them may not leave.
    pub fn work_buffer(self, addresses: Range<u32>) -> Work {
        let end = addresses.end.min(LOCAL_STORE_SIZE);
        let scratch = addresses.start.min(end)..end;
        Work { scratch, ..self.area("work buffer", addresses) }
    }

    /// Sets aside whole lines of its local store, where its SPU can
    /// [fetch its next work](crate::Simulator::start_with_next) while it runs.
    pub fn staging(self, addresses: Range<u32>) -> Work {
        let end = addresses.end.min(LOCAL_STORE_SIZE);
        let staging = addresses.start.min(end).next_multiple_of(128)..end;
        Work { staging, ..self.area("next job", addresses) }
    }

    /// Says what it is for, to the profile.
    pub fn workload(self, workload: Workload) -> Work {
        Work { workload, ..self }
    }

    /// Makes it a `cycle-limit` fault to run for longer than this.
    pub fn cycle_budget(self, cycles: u64) -> Work {
        Work { cycle_budget: cycles, ..self }
    }

    /// Gives it a side on the host.
    pub fn services(self, services: Arc<dyn Services>) -> Work {
        Work { services: Some(services), ..self }
    }

    /// Sets whether each of the two signal registers ORs new values in. By default they overwrite.
    pub fn signals_accumulate(self, signals_accumulate: [bool; 2]) -> Work {
        Work { signals_accumulate, ..self }
    }

    /// Gives shared work an input and a folder. Without this it can only print.
    pub fn files(self, files: Files) -> Work {
        Work { files: Some(files), ..self }
    }

    pub(crate) fn is_isolated(&self) -> bool {
        self.isolation == Isolation::Isolated
    }

    pub(crate) fn resident_image(&self) -> Option<&Arc<Image>> {
        self.resident.as_ref().map(|resident| &resident.image)
    }

    pub(crate) fn lowest_stack_address(&self) -> u32 {
        self.stack_limit.unwrap_or_else(|| self.image.end())
    }

    /// Whether any of these addresses is in its stack, its heap or one of its areas.
    pub(crate) fn may_change(&self, addresses: &Range<u32>) -> bool {
        addresses.end > self.lowest_stack_address()
            || self.areas.iter().any(|area| overlap(&area.addresses, addresses))
    }

    /// Why no SPU could run it, if none could.
    pub(crate) fn problem(&self) -> Option<String> {
        if self.arguments.len() > MOST_ARGUMENTS {
            let count = self.arguments.len();
            return Some(format!("it has {count} arguments, and registers hold {MOST_ARGUMENTS}"));
        }
        if self.is_isolated() && self.files.is_some() {
            return Some("it is isolated and may run ahead, so it cannot have files".into());
        }
        if let Some(limit) = self.stack_limit.filter(|&limit| limit > LOCAL_STORE_SIZE) {
            return Some(format!("its stack limit, {limit:#x}, is beyond the local store"));
        }
        self.inputs.iter().find_map(|Input { address, bytes, .. }| {
            let size = bytes.len();
            let problem = if *address as usize + size > LOCAL_STORE_SIZE as usize {
                "goes past the end of the local store"
            } else if !address.is_multiple_of(16) {
                "is not aligned to 16 bytes, as DMA needs"
            } else {
                return None;
            };
            Some(format!("its input of {size} bytes at {address:#x} {problem}"))
        })
    }

    /// What its local store holds, in address order.
    pub(crate) fn map(&self) -> Vec<Area> {
        let mut map = Vec::new();
        if let Some(Resident { name, image }) = &self.resident {
            map.push(Area { name, addresses: 0..image.end() });
        }
        for segment in &self.image.segments {
            let name = if segment.writable { "data" } else { "code and constants" };
            map.push(Area { name, addresses: segment.range() });
        }
        map.push(Area { name: "stack", addresses: self.lowest_stack_address()..LOCAL_STORE_SIZE });
        map.extend(self.areas.iter().cloned());
        map.retain(|area| !area.addresses.is_empty());
        map.sort_by_key(|area| area.addresses.start);
        map
    }
}

impl fmt::Debug for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Work")
            .field("isolation", &self.isolation)
            .field("label", &self.label)
            .finish_non_exhaustive()
    }
}
