//! Dependencies point down the table of folders in `ARCHITECTURE.md`.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// From the top. The root crate is `src`.
pub const LAYERS: [&str; 6] = ["src", "demos", "tools", "jobsys", "fragments", "spu-sim"];
/// These serve several layers, so they depend on no crate of ours but the one named.
const LEAVES: [(&str, &str); 4] =
    [("spu-isa", ""), ("spu-source", ""), ("spu-derive", ""), ("spu-data", "spu-derive")];

fn layer(root: &Path, folder: &Path) -> usize {
    let top = folder.strip_prefix(root).unwrap().iter().next().unwrap_or("src".as_ref());
    let layer = LAYERS.iter().position(|name| top == *name);
    layer.unwrap_or_else(|| panic!("{} is in none of {LAYERS:?}", folder.display()))
}

#[test]
fn no_crate_depends_on_one_above_it() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version", "1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let root = Path::new(metadata["workspace_root"].as_str().unwrap());
    let mut edges = 0;
    for package in metadata["packages"].as_array().unwrap() {
        let name = package["name"].as_str().unwrap();
        let folder = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let own_layer = layer(root, folder);
        for dependency in package["dependencies"].as_array().unwrap() {
            let Some(path) = dependency["path"].as_str() else { continue };
            let other = dependency["name"].as_str().unwrap();
            assert!(layer(root, Path::new(path)) >= own_layer, "{name} depends on {other}");
            let is_forbidden =
                LEAVES.iter().any(|&(leaf, allowed)| leaf == name && other != allowed);
            assert!(!is_forbidden, "{name} is a leaf, but depends on {other}");
            edges += 1;
        }
    }
    assert!(edges > LAYERS.len(), "cargo names no paths");
}
