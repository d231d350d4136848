//! What the whole-product tests share.
#![allow(dead_code, unused_imports, reason = "each test binary uses its own part")]

pub mod clang;
pub mod dap;
pub mod demos;
mod desk;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub use desk::Desk;
use spu_fragments::RUST_TARGET;
use spu_jobs::harness::{GameInfo, Variant};

/// Says that a test is skipped for want of `what`, or fails it where `SPU_NO_SKIP` is set.
pub fn skip(what: &str) {
    assert!(std::env::var_os("SPU_NO_SKIP").is_none(), "{what} is missing, and SPU_NO_SKIP is set");
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    // Straight to the stream: the test harness hides what `eprintln!` writes.
    let _ = writeln!(std::io::stderr(), "skipped {test}: it needs {what}");
}

/// Whether rustc has the target that Rust fragments need; `false` after [`skip`].
pub fn has_rust_target() -> bool {
    static HAS_IT: LazyLock<bool> = LazyLock::new(|| {
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        let folder =
            Output::of(rustc.args(["--print=target-libdir", "--target", RUST_TARGET])).stdout;
        Path::new(folder.trim_end()).is_dir()
    });
    if !*HAS_IT {
        skip(&format!("`rustup target add {RUST_TARGET}`"));
    }
    *HAS_IT
}

/// The variants of a demo that can be built here.
pub fn variants_of(demo: &GameInfo) -> impl Iterator<Item = &'static Variant> + use<> {
    demo.variants.iter().filter(|it| it.name != "rust" || has_rust_target())
}

/// A path in the reference material beside the checkout, or `None` after [`skip`].
pub fn shared(path: &str) -> Option<PathBuf> {
    let full = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    if !full.exists() {
        skip(&format!("../shared/{path}"));
        return None;
    }
    Some(full)
}

/// The rows of a tab-separated file of the reference material, without the header.
pub fn shared_table(path: &str) -> Option<Vec<Vec<String>>> {
    let text = std::fs::read_to_string(shared(path)?).unwrap();
    Some(text.lines().skip(1).map(|row| row.split('\t').map(String::from).collect()).collect())
}

/// What a run of a command did.
#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().expect("the command was killed by a signal");
        Output { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

/// Runs the `spu` command in `folder`.
pub fn spu(folder: &Path, args: &[&str]) -> Output {
    Output::of(Command::new(env!("CARGO_BIN_EXE_spu")).current_dir(folder).args(args))
}

/// Checks that the job system has refused something in these words, and that no SPU has faulted.
#[track_caller]
pub fn assert_refused(result: Result<impl std::fmt::Debug, spu_jobs::Error>, words: &str) {
    let error = result.expect_err(words);
    assert!(error.fault().is_none() && error.to_string().contains(words), "{error}");
}

/// The result is a fault with these words.
#[track_caller]
pub fn assert_faulted(result: Result<impl std::fmt::Debug, spu_jobs::Error>, words: &str) {
    let error = result.expect_err(words);
    assert!(error.fault().is_some() && error.to_string().contains(words), "{error}");
}
