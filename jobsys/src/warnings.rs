//! Shows the compiler's warnings to whoever builds or runs a game.

use std::collections::BTreeSet;
use std::env;
use std::sync::{Mutex, PoisonError};

use spu_fragments::Fragment;
use spu_source::printable;

/// Prints the warnings of a fragment's build on standard error or, in a build script, through cargo.
/// Types often share a header, so a process prints each warning once.
pub(crate) fn show(fragment: &Fragment) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    for warning in fragment.warnings().iter() {
        let text = printable(&warning.to_string()).into_owned();
        // Its notes differ with the file that includes the header.
        let key = text.split("\nnote: ").next().unwrap_or_default().to_owned();
        if !SHOWN.lock().unwrap_or_else(PoisonError::into_inner).insert(key) {
            continue;
        }
        if is_build_script() {
            // Cargo hides what else a script prints, and starts each line with `warning:` itself.
            for line in text.trim_start_matches("warning: ").lines() {
                println!("cargo::warning={line}");
            }
        } else {
            eprintln!("{text}\n");
        }
    }
}

/// Cargo gives these variables to build scripts alone.
fn is_build_script() -> bool {
    ["OUT_DIR", "CARGO_CFG_TARGET_ARCH"].iter().all(|name| env::var_os(name).is_some())
}
