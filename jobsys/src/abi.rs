//! What a job finds in its local store, and where. `spu/spu_fragment.h` is the same in C.

use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use spu_data::{Declarations, SpuData};
use spu_fragments::Build;
use spu_isa::image::Image;
use spu_isa::service;

use crate::collision::TableEntry;
use crate::guppys::{Guppy, GuppyDraw};
use crate::lists;

// The local store, from the bottom: the job manager, the command buffer, the fragments, the job's
// data, the work buffer, the staging area for the next job, the annex, tables and lists, the libraries
// of SPU APIs, and the stack.
pub(crate) const COMMAND_BUFFER: u32 = 0x1000;
pub(crate) const COMMAND_BUFFER_SIZE: u32 = 0x1000;
pub(crate) const FRAGMENTS: Range<u32> = COMMAND_BUFFER + COMMAND_BUFFER_SIZE..JOB_DATA;
pub(crate) const JOB_DATA: u32 = COMMAND_BUFFER + COMMAND_BUFFER_SIZE + 32 * 1024;
/// More room for fragments. A job that needs these addresses for its data takes them.
pub(crate) const ANNEX: Range<u32> = 0x2_4000..0x3_4000;
pub(crate) const SYSTEM_INFO: u32 = JOB_DATA + JobInfo::SIZE as u32;

/// The four tags of a fragment. They are high, so that its own choices do not meet them.
pub(crate) const TAGS: [u32; 4] = [24, 25, 26, 27];
/// The writers of its atomic pools take turns with these.
pub(crate) const POOL_TAGS: [u32; 3] = [28, 29, 30];
/// The list helper has this one and the next.
const LIST_TAG: u32 = 22;
const SYSTEM_TAG: u32 = 31;
pub(crate) const MAX_STREAMS: usize = 8;

/// The job.
#[derive(SpuData, Default)]
#[spu(name = "update_set_info_t", align = 16)]
pub(crate) struct JobInfo {
    pub m_count: u32,
    pub m_first: u32,
    pub m_group_count: u32,
    pub m_job: u32,
    pub m_frame: u32,
    pub m_stage: u32,
    pub m_time: f32,
    pub m_time_step: f32,
    pub m_num_common_blocks: u32,
    pub m_num_streams: u32,
    pub m_common_blocks: u32,
    pub m_list_room: u32,
    pub m_list_run_length: u32,
    pub m_list_run_size: u32,
    pub m_reserved: [u32; 2],
}

/// One common block.
#[derive(SpuData)]
#[spu(name = "common_blocks_t", align = 16)]
pub(crate) struct CommonInfo {
    pub m_data: u32,
    pub m_size: u32,
    pub m_reserved: [u32; 2],
}

/// How a job's elements lie in main memory.
#[derive(SpuData, Clone, Copy, PartialEq, Eq)]
#[spu(name = "stream_layout_t")]
pub(crate) enum Layout {
    Packed,
    Scattered,
    Ragged,
}

/// The quickest way to move a job's scattered elements.
#[derive(SpuData, Clone, Copy, PartialEq, Eq)]
#[spu(name = "stream_method_t")]
pub(crate) enum Method {
    /// A list with an element for each.
    List,
    /// A list with an element for each run of neighbours.
    Runs,
    /// Partly a list, and partly a command for each.
    Commands,
}

/// One instance stream.
#[derive(SpuData)]
#[spu(name = "instance_streams_t", align = 16)]
pub(crate) struct StreamInfo {
    pub m_ea_array: u32,
    pub m_indices: u32,
    pub m_count: u32,
    pub m_offset: u32,
    pub m_stride: u32,
    pub m_size: u32,
    pub m_ea_base: u32,
    pub m_access: u32,
    pub m_layout: Layout,
    pub m_same_as: u32,
    pub m_item_size: u32,
    pub m_item_access: u32,
    pub m_item_has_enum: u32,
    pub m_method: Method,
    pub m_reserved: [u32; 2],
}

/// What only the job manager reads.
#[derive(SpuData, Clone, Copy, Default)]
#[spu(align = 16)]
pub(crate) struct SystemInfo {
    /// A list of [`ReturnInfo`].
    pub returns: u32,
    pub next_query: u32,
    pub query_limit: u32,
    pub offset_table: u32,
    /// A list of [`ApiInfo`].
    pub apis: u32,
}

/// A combining field, which goes back to the PPU when the job ends.
#[derive(SpuData, Default)]
pub(crate) struct ReturnInfo {
    pub address: u32,
    pub length: u32,
}

/// One SPU API.
#[derive(SpuData, Default)]
pub(crate) struct ApiInfo {
    pub name: u32,
    pub fixup: u32,
    pub commons: u32,
}

/// What the job system's C asks of the host. All but the first two are faults.
#[derive(SpuData)]
pub(crate) enum JobCall {
    Function,
    QueryStatus,
    NoAnswer,
    TooManyQueries,
    NegativeRadius,
    UnknownApi,
    FreedSlot,
    SentSlot,
    SmallBuffer,
    QueryOutOfRange,
    OutsideArray,
    LongList,
    NoSuchItem,
}

/// Slide 60's command. Its first quadword has the flags and the handle, and two points follow.
pub(crate) const CMD_SWEPT_SPHERE: u32 = 0xC011_0001;
/// A combining field, with its number in place of an instance.
pub(crate) const CMD_COMBINE: u32 = 0xC011_0002;
/// Two for each common block that is a worklist. In place of an instance, the first has a value to
/// append. The second appends its instance. Neither has a payload.
pub(crate) const CMD_APPEND: Range<u32> = 0xC011_0200..0xC011_0400;
/// In place of an instance, this marks an API's command. The low bits are the caller's address.
pub(crate) const FROM_API: u32 = 1 << 31;

/// What comes before each command's payload.
#[derive(SpuData)]
pub(crate) struct CommandHeader {
    pub command: u32,
    pub instance: u32,
    pub length: u32,
    pub return_address: u32,
}

/// One of [`CMD_APPEND`].
pub(crate) struct Append {
    pub block: usize,
    /// `value` is one of the job's instances.
    pub is_of_self: bool,
    pub value: u32,
}

/// Whether a command is one that the job system takes itself.
pub(crate) fn is_system_command(command: u32) -> bool {
    matches!(command, CMD_SWEPT_SPHERE | CMD_COMBINE) || CMD_APPEND.contains(&command)
}

impl CommandHeader {
    pub fn append(&self) -> Option<Append> {
        let number = CMD_APPEND.contains(&self.command).then(|| self.command - CMD_APPEND.start)?;
        Some(Append {
            block: number as usize / 2,
            is_of_self: number % 2 == 1,
            value: self.instance,
        })
    }

    pub fn query_flags(&self) -> u32 {
        self.instance
    }

    pub fn query_handle(&self) -> u32 {
        self.length
    }

    pub fn payload_length(&self) -> usize {
        if self.command == CMD_SWEPT_SPHERE { 32 } else { self.length as usize }
    }
}

/// The entries of `global_funcs_t`, in order.
const FUNCTIONS: [&str; 16] = [
    "print",
    "dma_get",
    "dma_put",
    "dma_get_list",
    "dma_put_list",
    "dma_wait",
    "get_current_time",
    "get_time_step",
    "read_decrementer",
    "send_command",
    "coll_swept_sphere",
    "coll_get_result",
    "coll_get_results",
    "coll_status",
    "get_spu_api",
    "end_commands_",
];

/// Assembly symbols for the offsets in the structs that a fragment is given.
fn fragment_symbols() -> String {
    let mut declarations = Declarations::new();
    declarations.add::<JobInfo>().add::<CommonInfo>().add::<StreamInfo>();
    let mut text = declarations.assembly().expect("the job system's own types have distinct names");
    for (index, name) in FUNCTIONS.iter().enumerate() {
        let _ = writeln!(text, ".equ global_funcs_t_{name}, {}", 4 * index);
    }
    text
}

fn c_header(declarations: &Declarations) -> String {
    declarations.c_header().expect("the job system's own types have distinct names")
}

/// The headers that every fragment can include, by name: `spu_fragment.h`, `spu_arrays.h`, `spu_list.h`,
/// `spu_pool.h` and `spu_guppy.h` with its types for C, and `spu_fragment.inc` for assembly.
pub fn fragment_headers() -> Vec<(&'static str, String)> {
    vec![
        ("spu_fragment.h", include_str!("../spu/spu_fragment.h").into()),
        ("spu_arrays.h", include_str!("../spu/spu_arrays.h").into()),
        ("spu_list.h", include_str!("../spu/spu_list.h").into()),
        ("spu_pool.h", include_str!("../spu/spu_pool.h").into()),
        ("spu_guppy.h", include_str!("../spu/spu_guppy.h").into()),
        ("spu_guppy_types.h", c_header(Declarations::new().add::<Guppy>().add::<GuppyDraw>())),
        ("spu_fragment.inc", fragment_symbols()),
    ]
}

/// The start of the stream helper that is made for one update type.
pub(crate) const OWN_STREAMS_BEGIN: &str = "own_streams_begin_";

/// What the job system's own sources include.
fn private_headers() -> [(&'static str, String); 4] {
    let mut types = Declarations::new();
    types
        .add::<SystemInfo>()
        .add::<ReturnInfo>()
        .add::<ApiInfo>()
        .add::<TableEntry>()
        .add::<JobCall>();
    let mut c = c_header(&types);
    c += "unsigned __job_call(JobCall request, ...);\nunsigned __job_caller(void);\n";
    let mut assembly = fragment_symbols();
    for (name, value) in [
        ("COMMAND_BUFFER", COMMAND_BUFFER),
        ("COMMAND_BUFFER_SIZE", COMMAND_BUFFER_SIZE),
        ("JOB_DATA", JOB_DATA),
        ("SYSTEM_INFO", SYSTEM_INFO),
        ("OUTBOX", crate::outbox::OUTBOX),
        ("SYSTEM_TAG", SYSTEM_TAG),
        ("LIST_TAG", LIST_TAG),
        ("LIST_RUN", lists::LONGEST_RUN as u32),
        ("LIST_HELPER_SIZE", lists::HELPER_SIZE as u32),
        ("MOST_BYTES_FOR_COMMANDS", crate::job::MOST_BYTES_FOR_COMMANDS as u32),
        ("CMD_SWEPT_SPHERE", CMD_SWEPT_SPHERE),
        ("CMD_COMBINE", CMD_COMBINE),
    ] {
        let _ = writeln!(c, "#define {name} {value}u");
        let _ = writeln!(assembly, ".equ {name}, {value}");
    }
    for (name, code) in [
        ("EXIT", service::EXIT),
        ("PRINTF", service::PRINTF),
        ("FAIL", service::FAIL),
        ("CALL", service::CALL),
    ] {
        let _ = writeln!(assembly, ".equ {name}, {code}");
    }
    [
        ("job_system.h", c),
        ("job_system.inc", assembly),
        ("least.h", include_str!("../spu/least.h").into()),
        ("stream_helper.h", include_str!("../spu/stream_helper.h").into()),
    ]
}

/// Adds [`fragment_headers`] to a build, and the code behind them. Registering an
/// [`UpdateType`](crate::UpdateType) does this itself.
pub fn with_fragment_library(build: Build) -> Build {
    let headers = fragment_headers().into_iter().chain(private_headers());
    // The linker compiles the first member whose text has a name, so definitions come before uses.
    headers
        .fold(build, |build, (name, text)| build.system_header(name, text))
        .library_source("job_call.s", include_str!("../spu/job_call.s"))
        .library_source("streams.c", include_str!("../spu/streams.c"))
        .library_source("own_streams.c", include_str!("../spu/own_streams.c"))
        .library_source("pools.c", include_str!("../spu/pools.c"))
        .library_source("guppys.c", include_str!("../spu/guppys.c"))
        .library_source("arrays.c", include_str!("../spu/arrays.c"))
        .library_source("lists.c", include_str!("../spu/lists.c"))
}

pub(crate) struct JobManager {
    pub image: Arc<Image>,
    pub function_table: u32,
}

pub(crate) static JOB_MANAGER: LazyLock<JobManager> = LazyLock::new(|| {
    let build = with_fragment_library(Build::new())
        .source("job_manager.s", include_str!("../spu/job_manager.s"))
        .source("job_services.c", include_str!("../spu/job_services.c"));
    let image = build
        .program()
        .unwrap_or_else(|error| panic!("the job manager does not build: {error}"))
        .image()
        .clone();
    assert!(image.end() <= COMMAND_BUFFER, "the job manager has outgrown its place");
    let function_table =
        image.debug.symbol("global_funcs").expect("the job manager has a function table").address;
    JobManager { image: Arc::new(image), function_table }
});
