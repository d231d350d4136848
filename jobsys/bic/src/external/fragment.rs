//! A program as an update type.

use std::sync::OnceLock;

use spu_fragments::{Build, BuildError, Fragment, OptLevel};
use spu_jobsys::{Access, Error, Result, UpdateType};

use super::record::{BUFFER_ALIGN, LINE_SIZE, MAX_BUFFERS, Record};
use super::{interpreter, translate};
use crate::internal::maths::FRAC_2_PI_WORDS;
use crate::program::Program;

/// The name of the update type's one stream.
pub const STREAM: &str = "task";

/// Enough for the cache, and for the interpreter with the longest program.
const WORK_BUFFER_SIZE: usize = 160 * 1024;

const RUNTIME: [(&str, &str); 9] = [
    ("bic/buffers.h", include_str!("c/buffers.h")),
    ("bic/cache.h", include_str!("c/cache.h")),
    ("bic/denormals.h", include_str!("c/denormals.h")),
    ("bic/heap.h", include_str!("c/heap.h")),
    ("bic/interpreter.h", include_str!("c/interpreter.h")),
    ("bic/maths.h", include_str!("c/maths.h")),
    ("bic/numbers.h", include_str!("c/numbers.h")),
    ("bic/runtime.h", include_str!("c/runtime.h")),
    ("bic/state.h", include_str!("c/state.h")),
];

/// An update type without its fragment. BIC's own limit on commands stands in for a cycle budget,
/// whose fault would undo the other tasks of the stage.
pub fn update_type(name: &str) -> UpdateType {
    let update_type = UpdateType::new(name).stream::<Record>(STREAM, Access::ReadWrite);
    update_type.fixed().batch(1).work_buffer(WORK_BUFFER_SIZE).cycle_budget(u64::MAX)
}

/// The program as SPU code, if it can be translated and the result fits in a fragment.
pub fn translated(program: &Program) -> Result<Option<Fragment>> {
    // `#line` directives name the source, and the build keeps the text of such files.
    let build =
        program.source().iter().fold(Build::new(), |build, it| build.header(it.name(), it.text()));
    match translate::translate(program).map(|run| compile(build, &run)).transpose() {
        Err(Error::Build(BuildError::TooLarge { .. })) => Ok(None),
        result => result,
    }
}

/// The fragment that runs any program from its bytes.
pub fn interpreter() -> Result<Fragment> {
    static BUILT: OnceLock<Fragment> = OnceLock::new();
    if let Some(fragment) = BUILT.get() {
        return Ok(fragment.clone());
    }
    // With every command's code in it, it comes close to the 32 KiB of a fragment.
    let fragment = compile(Build::new().optimize(OptLevel::Os), &interpreter::source())?;
    Ok(BUILT.get_or_init(|| fragment).clone())
}

/// Builds the runtime with one definition of its function `run`.
fn compile(build: Build, run: &str) -> Result<Fragment> {
    let build = build
        .define("BUFFER_ALIGN", BUFFER_ALIGN)
        .define("LINE_SIZE", LINE_SIZE)
        .define("MAX_BUFFERS", MAX_BUFFERS)
        .define("TWO_OVER_PI_WORDS", FRAC_2_PI_WORDS.map(|word| format!("{word:#x}")).join(", "))
        .define("WORK_BUFFER_SIZE", WORK_BUFFER_SIZE)
        .source("bic.c", format!("#include <bic/runtime.h>\n{run}"));
    let build =
        RUNTIME.into_iter().fold(build, |build, (name, text)| build.system_header(name, text));
    update_type("bic").build(build).compile()
}
