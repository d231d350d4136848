//! Puts the generated and embedded headers on disk, where an editor can find them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};
use spu_fragments::{BuildExt, EDITOR_CXX_FLAGS, Language, editor_flags, editor_headers};

use crate::abi::fragment_headers;
use crate::error::{Error, Result};
use crate::system::JobSystem;
use crate::update_type::UpdateHandle;

const INCLUDE: &str = "target/include";
const FLAGS: &str = "compile_flags.txt";
const DATABASE: &str = "compile_commands.json";
/// An argument that does nothing, by which we know a compilation database for our own.
const OURS: &str = "-D__SPU_JOBS_EDITOR__";

/// Stands for `update_type.h` where no one type is meant.
const NO_ONE_TYPE: &str = "#error \"each update type has its own update_type.h, which \
                           compile_commands.json names once the game has registered this file\"\n";

/// Cargo writes this only into a `target` that it makes itself, and will not clean one that lacks it.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55
# This file is a cache directory tag created by spu-jobs.
# For information about cache directory tags see https://bford.info/cachedir/
";

impl<G> JobSystem<G> {
    /// Has clangd, and the editors that use it, understand the fragments below `folder`, of the types
    /// registered so far. Builds do not read these files.
    ///
    /// The headers go to `target/include` there, with each type's `update_type.h` in `types/NAME`.
    /// `compile_commands.json` gives each source its type's header and macros, and the flags in
    /// `compile_flags.txt`. Neither file is written if the user has one of their own.
    pub fn write_editor_files(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let include = folder.join(INCLUDE);
        let target = folder.join("target");
        if !target.exists() {
            refresh(&target.join("CACHEDIR.TAG"), CACHE_TAG)?;
        }
        for (name, text) in editor_headers().into_iter().chain(fragment_headers()) {
            refresh(&include.join(name), &text)?;
        }
        if !folder.join(FLAGS).exists() {
            refresh(&folder.join(FLAGS), &editor_flags(INCLUDE))?;
        }

        let mut database = Database::new(folder);
        let mut headers = BTreeSet::new();
        for handle in self.watches.types() {
            let sources = sources_below(folder, &handle);
            if sources.is_empty() {
                continue;
            }
            let own = database.add(&handle, sources);
            let [(name, text), _] = handle.declaration().headers()?;
            refresh(&folder.join(own).join(name), &text)?;
            headers.insert(text);
            for library in &handle.declaration().apis {
                for (name, text) in library.api.headers()? {
                    refresh(&include.join(name), &text)?;
                }
            }
        }
        let Some(first) = headers.first() else { return Ok(()) };
        refresh(
            &include.join("update_type.h"),
            if headers.len() == 1 { first } else { NO_ONE_TYPE },
        )?;
        database.write()
    }
}

/// The C files and headers that a type is built from. An embedded one counts if the same text is in
/// the folder or its `src`.
fn sources_below(folder: &Path, handle: &UpdateHandle) -> Vec<PathBuf> {
    let fragment = handle.fragment();
    let image = handle.0.linked().image.clone();
    let embedded = image.debug.sources.iter().flat_map(|(name, text)| {
        let places = [folder.join(&**name), folder.join("src").join(&**name)];
        places.into_iter().filter(|path| fs::read(path).is_ok_and(|it| it == text.as_bytes()))
    });
    let is_not_c = |path: &Path| {
        path.extension()
            .is_some_and(|it| ["s", "S", "inc", "o", "rs"].iter().any(|kind| it == *kind))
    };
    let root = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let paths = fragment.files_read().iter().cloned().chain(embedded);
    let paths = paths.filter_map(|path| path.canonicalize().ok());
    paths.filter(|path| path.starts_with(&root) && !is_not_c(path)).collect()
}

/// A compilation database, as clangd reads it.
struct Database {
    folder: PathBuf,
    common_flags: Vec<String>,
    type_folders: BTreeSet<String>,
    files: BTreeSet<PathBuf>,
    entries: Vec<Value>,
}

impl Database {
    fn new(folder: &Path) -> Database {
        let flags =
            fs::read_to_string(folder.join(FLAGS)).unwrap_or_else(|_| editor_flags(INCLUDE));
        Database {
            folder: folder.canonicalize().unwrap_or_else(|_| folder.into()),
            common_flags: flags
                .lines()
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect(),
            type_folders: BTreeSet::new(),
            files: BTreeSet::new(),
            entries: Vec::new(),
        }
    }

    /// Gives the folder for the type's own header. A file that several types share goes with the first.
    fn add(&mut self, handle: &UpdateHandle, sources: Vec<PathBuf>) -> String {
        // Some file systems take names that differ in case for one.
        let name =
            handle.name().to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let mut own = format!("{INCLUDE}/types/{name}");
        while !self.type_folders.insert(own.clone()) {
            own.push('_');
        }
        let mut flags = vec!["clang".into(), OURS.into(), format!("-isystem{own}")];
        flags.extend(self.common_flags.iter().cloned());
        if let Some(build) = handle.declaration().build_of_sources() {
            flags.extend(
                build.definitions().iter().map(|(name, value)| format!("-D{name}={value}")),
            );
            let folders = build.include_dirs().iter().filter_map(|it| path::absolute(it).ok());
            flags.extend(folders.map(|folder| format!("-I{}", folder.display())));
        }
        // A header is read as the type's sources are.
        let has_cxx = sources.iter().any(|it| Language::of_name(it) == Some(Language::Cxx));
        for source in sources {
            let mut flags = flags.clone();
            if has_cxx && Language::of_name(&source) != Some(Language::C) {
                flags.extend(EDITOR_CXX_FLAGS.map(Into::into));
            }
            let file = source.display().to_string();
            if self.files.insert(source) {
                let arguments = [&flags[..], std::slice::from_ref(&file)].concat();
                let directory = self.folder.display().to_string();
                self.entries
                    .push(json!({ "directory": directory, "file": file, "arguments": arguments }));
            }
        }
        own
    }

    fn write(self) -> Result<()> {
        let path = self.folder.join(DATABASE);
        if path.exists() && !fs::read_to_string(&path).is_ok_and(|old| old.contains(OURS)) {
            return Ok(());
        }
        refresh(&path, &format!("{:#}\n", Value::Array(self.entries)))
    }
}

/// Leaves a file that is up to date alone, so that editors do not read it again.
fn refresh(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let error = |problem| Error::Write { path: path.into(), problem };
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(error)?;
    }
    spu_source::write_file(path, text).map_err(|failure| error(failure.problem))
}
