//! What is public is documented: no crate hides an item so that another can reach it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::layers::LAYERS;

/// The two ends of the path by which `#[derive(SpuData)]`'s output finds its support module.
const DERIVE_SUPPORT: [&str; 2] = ["spu-sim/data/src/lib.rs", "src/lib.rs"];

/// Lists each Rust file once for each item that it hides.
fn find_hidden(path: &Path, found: &mut Vec<PathBuf>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            find_hidden(&entry.unwrap().path(), found);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text = fs::read_to_string(path).unwrap();
        found.extend(text.matches("doc(hidden)").map(|_| path.to_owned()));
    }
}

#[test]
fn only_the_derive_macros_support_is_hidden() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut found = Vec::new();
    for folder in LAYERS {
        find_hidden(&root.join(folder), &mut found);
    }
    found.sort();
    assert_eq!(found, DERIVE_SUPPORT.map(|file| root.join(file)));
}
