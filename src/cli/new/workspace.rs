//! The cargo workspaces above a new game's folder, which must build afterwards as they did before.
//!
//! If one's `members` take in the folder, as `games/*` would, the game must be a plain member: cargo
//! refuses a member that is a workspace itself. Anywhere else it must be a workspace of its own.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

pub struct Workspace {
    pub root: PathBuf,
    manifest: Table,
}

impl Workspace {
    /// The nearest one that has `folder` as a member. The folder must exist, and its path be canonical.
    pub fn claiming(folder: &Path) -> Option<Workspace> {
        let open =
            |root: &Path| Some(Workspace { root: root.into(), manifest: manifest_in(root)? });
        folder.ancestors().skip(1).filter_map(open).find(|workspace| {
            workspace.members().any(|member| member == folder) && !workspace.excludes(folder)
        })
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.root.join("Cargo.toml")
    }

    /// Whether a package in `folder` would become a member if a member depended on it.
    pub fn would_take_in(&self, folder: &Path) -> bool {
        folder.starts_with(&self.root) && folder != self.root && !self.excludes(folder)
    }

    /// Whether its `[patch.crates-io]` says where this package is.
    pub fn patches(&self, package: &str) -> bool {
        let patches = self.manifest.get("patch").and_then(|patch| patch.get("crates-io"));
        patches.is_some_and(|patches| patches.get(package).is_some())
    }

    /// The names of its packages, which a new one must not have.
    pub fn package_names(&self) -> Vec<String> {
        let mut seen = Vec::new();
        let mut waiting: Vec<PathBuf> = self.members().chain([self.root.clone()]).collect();
        while let Some(folder) = waiting.pop() {
            if !seen.contains(&folder) {
                // What a member depends on by its path is a member too.
                let mut paths = Vec::new();
                collect_paths(&manifest_in(&folder).unwrap_or_default(), &mut paths);
                let found = paths.iter().filter_map(|path| folder.join(path).canonicalize().ok());
                waiting.extend(found.filter(|path| self.would_take_in(path)));
                seen.push(folder);
            }
        }
        seen.iter().filter_map(|folder| package_in(folder)).collect()
    }

    fn members(&self) -> impl Iterator<Item = PathBuf> {
        let root = PathBuf::from(glob::Pattern::escape(&self.root.to_string_lossy()));
        let matches = move |member| glob::glob(&root.join(member).to_string_lossy()).ok();
        let paths = self.list("members").filter_map(matches).flatten().flatten();
        paths.filter_map(|path| path.canonicalize().ok())
    }

    /// As in cargo, a member that is named without a pattern wins over `exclude`.
    fn excludes(&self, folder: &Path) -> bool {
        let is_under = |key| self.list(key).any(|path| folder.starts_with(self.root.join(path)));
        is_under("exclude") && !is_under("members")
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        let list = self.manifest.get("workspace").and_then(|workspace| workspace.get(key));
        list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }
}

/// The name of the package in `folder`.
pub fn package_in(folder: &Path) -> Option<String> {
    Some(manifest_in(folder)?.get("package")?.get("name")?.as_str()?.into())
}

fn manifest_in(folder: &Path) -> Option<Table> {
    fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()
}

/// Every `path` key, in whichever table of dependencies.
fn collect_paths(table: &Table, paths: &mut Vec<String>) {
    paths.extend(table.get("path").and_then(Value::as_str).map(String::from));
    for inner in table.values().filter_map(Value::as_table) {
        collect_paths(inner, paths);
    }
}
