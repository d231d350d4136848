//! What a job finds in its local store, and where. `spu/spu_fragment.h` is the same in C.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use spu_data::{Declarations, SpuData};
use spu_fragments::Build;
use spu_isa::image::Image;
use spu_isa::service;
use spu_sim::batch::OUTBOX;

// The local store, from the bottom: the job manager, the command buffer, the fragment, the job's
// data, the work buffer and the stack.
pub(crate) const COMMAND_BUFFER: u32 = 0x1000;
pub(crate) const COMMAND_BUFFER_SIZE: u32 = 0x1000;
pub(crate) const FRAGMENT: u32 = COMMAND_BUFFER + COMMAND_BUFFER_SIZE;
pub(crate) const JOB_DATA: u32 = FRAGMENT + 32 * 1024;

/// The four tags of a fragment. They are high, so that its own choices do not meet them.
pub(crate) const TAGS: [u32; 4] = [24, 25, 26, 27];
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
    pub m_reserved: [u32; 6],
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
    pub m_reserved: [u32; 6],
}

/// What comes before each command's payload.
#[derive(SpuData)]
pub(crate) struct CommandHeader {
    pub command: u32,
    pub instance: u32,
    pub length: u32,
    pub return_address: u32,
}

/// The entries of `global_funcs_t`, in order.
const FUNCTIONS: [&str; 10] = [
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
];

const FRAGMENT_HEADER: &str = include_str!("../spu/spu_fragment.h");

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

/// The headers that every fragment can include, by name: `spu_fragment.h` for C and
/// `spu_fragment.inc` for assembly.
pub fn fragment_headers() -> [(&'static str, String); 2] {
    [("spu_fragment.h", FRAGMENT_HEADER.into()), ("spu_fragment.inc", fragment_symbols())]
}

/// Adds [`fragment_headers`] and the stream helper to a build. Registering an
/// [`UpdateType`](crate::UpdateType) does this itself.
pub fn with_fragment_library(build: Build) -> Build {
    let build = fragment_headers()
        .into_iter()
        .fold(build, |build, (name, text)| build.system_header(name, text));
    build.library_source("streams.c", include_str!("../spu/streams.c"))
}

pub(crate) struct JobManager {
    pub image: Arc<Image>,
    pub function_table: u32,
}

pub(crate) static JOB_MANAGER: LazyLock<JobManager> = LazyLock::new(|| {
    let constants = [
        ("COMMAND_BUFFER", COMMAND_BUFFER),
        ("COMMAND_BUFFER_SIZE", COMMAND_BUFFER_SIZE),
        ("JOB_DATA", JOB_DATA),
        ("OUTBOX", OUTBOX),
        ("SYSTEM_TAG", SYSTEM_TAG),
        ("EXIT", service::EXIT.into()),
        ("PRINTF", service::PRINTF.into()),
        ("FAIL", service::FAIL.into()),
    ];
    let symbols = constants
        .iter()
        .fold(fragment_symbols(), |text, (name, value)| text + &format!(".equ {name}, {value}\n"));
    let build = Build::new()
        .header("job_manager.inc", symbols)
        .source("job_manager.s", include_str!("../spu/job_manager.s"));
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
