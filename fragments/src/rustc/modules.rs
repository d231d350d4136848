//! The part of a game's tree of modules that a fragment uses.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::messages::Messages;

const CRATE_ROOTS: [&str; 2] = ["main", "lib"];

pub struct Modules {
    /// Each module's path, and whether it is read from its file. The others only hold some that are.
    tree: BTreeMap<PathBuf, bool>,
    /// The source's file, from the root's folder.
    file: PathBuf,
    /// Its module, unless no `mod` could name that file.
    main: Option<PathBuf>,
}

/// A name as a path that stays within its folder.
pub fn inside(name: &Path) -> PathBuf {
    name.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

fn can_name_module(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !["crate", "self", "Self", "super", "std", "core"].contains(&name)
}

/// The two places where a module's text may be.
fn files_of(module: &Path) -> [PathBuf; 2] {
    [module.with_extension("rs"), module.join("mod.rs")]
}

/// The module that a file is, if it is one.
fn module_of(file: &Path) -> Option<PathBuf> {
    let module =
        if file.ends_with("mod.rs") { file.parent()?.into() } else { file.with_extension("") };
    let is_root = CRATE_ROOTS.iter().any(|root| module == Path::new(root));
    let is_named = module.iter().all(|name| name.to_str().is_some_and(can_name_module));
    (is_named
        && !is_root
        && module.file_name().is_some()
        && files_of(&module).contains(&file.into()))
    .then_some(module)
}

impl Modules {
    fn new(file: PathBuf) -> Modules {
        let main = module_of(&file);
        let modules =
            main.iter().flat_map(|it| it.ancestors()).filter(|it| it.file_name().is_some());
        let tree = modules.map(|it| (it.to_owned(), Some(it) == main.as_deref())).collect();
        Modules { tree, file, main }
    }

    pub fn in_memory(name: &str) -> Modules {
        Modules::new(inside(Path::new(name)))
    }

    /// Also gives the root's folder: the nearest in the package that has a crate's root, or else the file's own.
    pub fn on_disk(path: &Path) -> (Modules, PathBuf) {
        let has_root = |folder: &Path| {
            CRATE_ROOTS.iter().any(|it| folder.join(it).with_extension("rs").is_file())
        };
        let mut folders = path.ancestors().skip(1).take_while(|it| !it.join("Cargo.toml").exists());
        let below = |folder| path.strip_prefix(folder).unwrap_or(path);
        let root = folders.find(|it| has_root(it)).filter(|&it| module_of(below(it)).is_some());
        let folder = root.or(path.parent()).unwrap_or(Path::new(""));
        (Modules::new(below(folder).into()), folder.into())
    }

    /// The files that they may be in.
    pub fn files(&self) -> Vec<PathBuf> {
        let modules = self.tree.iter().filter(|(_, is_read)| **is_read);
        modules.flat_map(|(module, _)| files_of(module)).chain([self.file.clone()]).collect()
    }

    /// Adds the modules that rustc may have missed, and says whether there were any. It also gives the
    /// files that it looked for.
    pub fn grow(&mut self, messages: &Messages, folder: &Path) -> (bool, Vec<PathBuf>) {
        let (names, complaints) = (messages.unresolved_names(), messages.complaints());
        let before = self.tree.clone();
        let holders = before.iter().filter(|(_, is_read)| !**is_read).map(|(it, _)| it.as_path());
        let mut sought = Vec::new();
        for holder in holders.clone().chain([Path::new("")]) {
            for &name in names.iter().filter(|it| can_name_module(it) && !CRATE_ROOTS.contains(it))
            {
                let module = holder.join(name);
                sought.extend(files_of(&module));
                let is_folder = folder.join(&module).is_dir();
                if is_folder || folder.join(&module).with_extension("rs").is_file() {
                    self.tree.entry(module).or_insert(!is_folder);
                }
            }
        }
        // A folder's own file is often the host's, so it is read only if its other files have not served.
        if self.tree == before && !complaints.is_empty() {
            let is_wanted = |holder: &&Path| {
                let name = format!("{}`", holder.file_name().unwrap_or_default().display());
                let is_blamed =
                    complaints.contains(&name) || complaints.contains(&name.replace('`', "::"));
                let is_empty = before.keys().all(|it| it.parent() != Some(holder));
                (is_empty || is_blamed && !self.file.starts_with(holder))
                    && files_of(holder).iter().any(|it| folder.join(it).is_file())
            };
            if let Some(holder) = holders.rev().find(is_wanted) {
                self.tree.retain(|module, _| !module.starts_with(holder));
                self.tree.insert(holder.into(), true);
            }
        }
        (self.tree != before, sought)
    }

    /// How the root names the source's module.
    pub fn main_path(&self) -> String {
        let Some(main) = &self.main else { return "crate::__source".into() };
        main.iter().fold("crate".into(), |path, name| format!("{path}::r#{}", name.display()))
    }

    pub fn declarations(&self) -> String {
        let own = self
            .main
            .is_none()
            .then(|| format!("#[path = {:?}]\nmod __source;\n", self.file.to_string_lossy()));
        own.unwrap_or_default() + &self.declarations_in(Path::new(""))
    }

    fn declarations_in(&self, holder: &Path) -> String {
        let declaration = |(module, &is_read): (&PathBuf, &bool)| {
            let body = if is_read {
                ";".into()
            } else {
                format!(" {{\n{}}}", self.declarations_in(module))
            };
            format!("pub(crate) mod r#{}{body}\n", module.file_name().unwrap_or_default().display())
        };
        self.tree.iter().filter(|(it, _)| it.parent() == Some(holder)).map(declaration).collect()
    }
}
