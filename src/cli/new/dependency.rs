//! Finds the source that this command was built from, for a game to depend on.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::workspace::{Workspace, package_in};

const BUILT_IN: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Dependency {
    folder: PathBuf,
    origin: Origin,
}

enum Origin {
    Checkout,
    /// Cargo clears out its own checkouts in time, so a game names the repository instead.
    Git {
        url: String,
        revision: String,
    },
    Registry,
    /// Unpacked crates, side by side: their names and folders.
    Packages(Vec<(String, PathBuf)>),
}

impl Dependency {
    pub fn find(chosen: Option<&Path>) -> Result<Dependency> {
        let folder = match chosen {
            Some(path) => {
                path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?
            }
            None => PathBuf::from(BUILT_IN),
        };
        let installed = if chosen.is_none() { git_origin().or_else(registry_origin) } else { None };
        let origin = match installed {
            Some(origin) => origin,
            None if package_in(&folder).as_deref() != Some("spu-jobs") => bail!(
                "the source of spu-jobs is not in {}; name a checkout with --source",
                folder.display()
            ),
            None if folder.join("jobsys/Cargo.toml").is_file() => Origin::Checkout,
            None => Origin::Packages(packages_beside(&folder)),
        };
        Ok(Dependency { folder, origin })
    }

    /// The keys of its entry in `[dependencies]` that say where it is.
    pub fn location(&self) -> String {
        match &self.origin {
            Origin::Checkout | Origin::Packages(_) => path_key(&self.folder),
            Origin::Git { url, revision } => format!("git = {}, rev = \"{revision}\"", quote(url)),
            Origin::Registry => format!("version = \"={VERSION}\""),
        }
    }

    /// A packaged crate asks the registry for the others, unless it is told where they are.
    pub fn patches(&self) -> String {
        let Origin::Packages(packages) = &self.origin else { return String::new() };
        let patch = |(name, folder): &(String, PathBuf)| format!("{name}.{}\n", path_key(folder));
        format!("\n[patch.crates-io]\n{}", packages.iter().map(patch).collect::<String>())
    }

    /// Refuses if cargo could not load `workspace` once a member depends on this.
    pub fn check_for(&self, workspace: &Workspace) -> Result<()> {
        let manifest = workspace.manifest_path();
        let folder = &self.folder;
        let reason = format!("{} would make it a member", manifest.display());
        match &self.origin {
            Origin::Checkout if workspace.would_take_in(folder) => {
                bail!("{reason}, and {} too; add that to its `exclude`", folder.display())
            }
            Origin::Packages(all) if !all.iter().all(|(name, _)| workspace.patches(name)) => {
                bail!("{reason}, so that file first needs these lines:\n{}", self.patches())
            }
            _ => Ok(()),
        }
    }

    /// Its `Cargo.lock`, if that is still there.
    pub fn lock(&self) -> Option<Vec<u8>> {
        spu_source::read_bytes(&self.folder.join("Cargo.lock")).ok()
    }
}

/// `cargo install` lists what it has installed, and from where, above its `bin` folder.
fn git_origin() -> Option<Origin> {
    let list = env::current_exe().ok()?.parent()?.parent()?.join(".crates.toml");
    let list = fs::read_to_string(list).ok()?;
    let (_, entry) = list.split_once(&format!("\"spu-jobs {VERSION} (git+"))?;
    let (url, revision) = entry.split_once(")\"")?.0.rsplit_once('#')?;
    // Its checkouts are named by the start of their revision.
    let is_ours = revision.starts_with(Path::new(BUILT_IN).file_name()?.to_str()?);
    let url = url.split_once('?').map_or(url, |(url, _branch)| url);
    is_ours.then(|| Origin::Git { url: url.into(), revision: revision.into() })
}

fn registry_origin() -> Option<Origin> {
    Path::new(BUILT_IN).ancestors().nth(2)?.ends_with("registry/src").then_some(Origin::Registry)
}

/// Ours among the folders beside `folder`, which are `NAME-VERSION`, or `NAME` where they are vendored.
fn packages_beside(folder: &Path) -> Vec<(String, PathBuf)> {
    let neighbours = folder.parent().and_then(|parent| fs::read_dir(parent).ok());
    let package = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let name = name.strip_suffix(&format!("-{VERSION}")).unwrap_or(&name);
        let is_needed = name.starts_with("spu-") && !["spu-jobs", "spu-demos"].contains(&name);
        (is_needed && package_in(&entry.path())? == name).then(|| (name.into(), entry.path()))
    };
    let mut packages: Vec<_> =
        neighbours.into_iter().flatten().flatten().filter_map(package).collect();
    packages.sort();
    packages.dedup_by(|(a, _), (b, _)| a == b);
    packages
}

fn path_key(folder: &Path) -> String {
    format!("path = {}", quote(&folder.to_string_lossy()))
}

fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}
