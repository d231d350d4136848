//! Finds the files that `#include`, `.include` and `.incbin` name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use crate::diagnostic::Diagnostic;
use crate::file::SourceFile;
use crate::input::read_bytes;
use crate::lookups::{FileState, Lookups};
use crate::map::Span;
use crate::suggest::did_you_mean;

/// How an included name was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncludeStyle {
    /// `"name"`: the including file's directory is searched first.
    Quoted,
    /// `<name>`.
    Angled,
}

/// Why a file could not be included.
#[derive(Debug)]
#[non_exhaustive]
pub enum IncludeError {
    /// It is nowhere on the search path.
    NotFound {
        /// The name as written.
        name: String,
        /// A file with a like name.
        similar: Option<String>,
    },
    /// It exists, but reading it failed.
    Unreadable(PathBuf, io::Error),
}

impl IncludeError {
    /// The error as a diagnostic at the directive.
    pub fn at(&self, span: Span) -> Diagnostic {
        let diagnostic = Diagnostic::error(span, self.to_string());
        match self {
            Self::NotFound { similar: Some(similar), .. } => {
                diagnostic.help(format!("did you mean `{similar}`?"))
            }
            Self::NotFound { .. } => diagnostic.help("add its directory with -I or `include_dir`"),
            Self::Unreadable(..) => diagnostic,
        }
    }
}

impl fmt::Display for IncludeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { name, .. } => write!(f, "cannot find `{name}`"),
            Self::Unreadable(path, error) => write!(f, "cannot read `{}`: {error}", path.display()),
        }
    }
}

impl std::error::Error for IncludeError {}

/// Looks for a name beside the including file (if quoted), then among the user's in-memory files,
/// then in the include directories, and last among the system files.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    directories: Vec<PathBuf>,
    memory: BTreeMap<String, SourceFile>,
    embedded: BTreeMap<&'static str, &'static str>,
    /// By canonical path.
    opened: BTreeMap<PathBuf, (SourceFile, FileState)>,
    read: BTreeSet<PathBuf>,
    lookups: Option<Lookups>,
}

enum Found {
    Memory(SourceFile),
    Disk(PathBuf),
}

impl Loader {
    /// A loader with no directories and no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends an include directory.
    pub fn add_directory(&mut self, directory: impl Into<PathBuf>) {
        self.directories.push(directory.into());
    }

    /// The include directories, in order.
    pub fn directories(&self) -> &[PathBuf] {
        &self.directories
    }

    /// Adds an in-memory file, a user's or a system one, under its name.
    pub fn add_file(&mut self, file: SourceFile) {
        self.memory.insert(file.name().to_string(), file);
    }

    /// Adds system headers as `(name, text)`. They cost nothing until they are included.
    pub fn add_embedded(&mut self, headers: &[(&'static str, &'static str)]) {
        self.embedded.extend(headers.iter().copied());
    }

    /// Has it note in `lookups` each path that it tries from now on.
    pub fn note_lookups(&mut self, lookups: &Lookups) {
        self.lookups = Some(lookups.clone());
    }

    /// Reads a file from disk, once however often it is asked for.
    pub fn open(&mut self, path: &Path) -> io::Result<SourceFile> {
        let key = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if let Some((file, state)) = self.opened.get(&key) {
            self.note(path, state.clone());
            return Ok(file.clone());
        }
        let (bytes, state) = self.read(path)?;
        let file = SourceFile::from_bytes(path, &bytes);
        self.opened.insert(key, (file.clone(), state));
        Ok(file)
    }

    /// Reads a file from disk without decoding it.
    pub fn open_bytes(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.read(path).map(|(bytes, _)| bytes)
    }

    /// Finds and reads the file that `from` includes as `name`.
    pub fn include(
        &mut self,
        name: &str,
        style: IncludeStyle,
        from: &SourceFile,
    ) -> Result<SourceFile, IncludeError> {
        match self.find(name, style, from)? {
            Found::Memory(file) => Ok(file),
            Found::Disk(path) => self.open(&path).map_err(|e| IncludeError::Unreadable(path, e)),
        }
    }

    /// Like [`Loader::include`] for a quoted name, but gives the bytes undecoded.
    pub fn include_bytes(
        &mut self,
        name: &str,
        from: &SourceFile,
    ) -> Result<Vec<u8>, IncludeError> {
        match self.find(name, IncludeStyle::Quoted, from)? {
            Found::Memory(file) => Ok(file.text().into()),
            Found::Disk(path) => match self.read(&path) {
                Ok((bytes, _)) => Ok(bytes),
                Err(error) => Err(IncludeError::Unreadable(path, error)),
            },
        }
    }

    /// The system file with this name, passing over any of the user's: what `#include_next` wants.
    pub fn system_file(&mut self, name: &str) -> Option<SourceFile> {
        if let Some(file) = self.memory.get(name).filter(|file| file.is_system()) {
            return Some(file.clone());
        }
        let file = SourceFile::new(name, self.embedded.get(name)?).into_system();
        self.memory.entry(name.to_owned()).or_insert_with(|| file.clone());
        Some(file)
    }

    /// The file with this [name](SourceFile::name), among those added or read so far.
    pub fn file_named(&self, name: &str) -> Option<&SourceFile> {
        let mut opened = self.opened.values().map(|(file, _)| file);
        opened.find(|file| **file.name() == *name).or(self.memory.get(name))
    }

    /// The files that are not on disk: each one's name, its text, and whether it is a system file.
    pub fn files_in_memory(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        let embedded = self.embedded.iter().map(|(&name, &text)| (name, text, true));
        embedded
            .chain(self.memory.iter().map(|(name, file)| (&**name, file.text(), file.is_system())))
    }

    /// The files read from disk so far, in path order.
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        self.read.iter().map(PathBuf::as_path)
    }

    fn read(&mut self, path: &Path) -> io::Result<(Vec<u8>, FileState)> {
        let bytes = read_bytes(path);
        let state = FileState::of_reading(path, bytes.as_deref().ok());
        self.note(path, state.clone());
        let bytes = bytes?;
        self.read.insert(path.to_owned());
        Ok((bytes, state))
    }

    fn note(&self, path: &Path, state: FileState) {
        if let Some(lookups) = &self.lookups {
            lookups.note(path, state);
        }
    }

    fn file_in(&self, directory: &Path, name: &str) -> Option<PathBuf> {
        let path = directory.join(name);
        if path.is_file() {
            return Some(path);
        }
        self.note(&path, FileState::NoFile);
        None
    }

    fn find(
        &mut self,
        written: &str,
        style: IncludeStyle,
        from: &SourceFile,
    ) -> Result<Found, IncludeError> {
        let name = &written.replace('\\', "/");
        // The toolchain's headers must get each other, whatever the user's directories hold.
        if from.is_system()
            && let Some(file) = self.system_file(name)
        {
            return Ok(Found::Memory(file));
        }
        let beside = from.path().and_then(Path::parent).filter(|_| style == IncludeStyle::Quoted);
        if let Some(path) = beside.and_then(|directory| self.file_in(directory, name)) {
            return Ok(Found::Disk(path));
        }
        let sibling = from.name().rsplit_once('/').map(|(folder, _)| format!("{folder}/{name}"));
        let sibling = sibling.filter(|_| style == IncludeStyle::Quoted);
        let mut in_memory = sibling.iter().chain([name]).filter_map(|key| self.memory.get(key));
        if let Some(file) = in_memory.find(|file| !file.is_system()) {
            return Ok(Found::Memory(file.clone()));
        }
        let root = Path::new(name).is_absolute().then_some(Path::new(""));
        let mut directories = self.directories.iter().map(PathBuf::as_path).chain(root);
        if let Some(path) = directories.find_map(|directory| self.file_in(directory, name)) {
            return Ok(Found::Disk(path));
        }
        self.system_file(name).map(Found::Memory).ok_or_else(|| IncludeError::NotFound {
            name: written.to_owned(),
            similar: self.similar_name(name, beside),
        })
    }

    fn similar_name(&self, name: &str, beside: Option<&Path>) -> Option<String> {
        const MAX_ENTRIES: usize = 10_000;
        let directories = beside.into_iter().chain(self.directories.iter().map(PathBuf::as_path));
        let on_disk: BTreeSet<String> = directories
            .filter_map(|directory| fs::read_dir(Path::new(".").join(directory)).ok())
            .flat_map(|entries| entries.flatten().take(MAX_ENTRIES))
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let known = on_disk.iter().chain(self.memory.keys()).map(String::as_str);
        did_you_mean(name, known.chain(self.embedded.keys().copied())).map(str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_header_hides_ours_from_the_user_only() {
        let mut loader = Loader::new();
        loader.add_embedded(&[("math.h", "ours")]);
        loader.add_file(SourceFile::new("math.h", "theirs"));
        let user = SourceFile::new("a.c", "");
        let mut text = |from: &SourceFile| {
            loader.include("math.h", IncludeStyle::Angled, from).unwrap().text().to_owned()
        };
        assert_eq!(text(&user), "theirs\n");
        assert_eq!(text(&user.clone().into_system()), "ours\n");
    }

    #[test]
    fn a_missing_header_suggests_a_like_one() {
        let mut loader = Loader::new();
        loader.add_embedded(&[("stdio.h", "")]);
        let error = loader.include("stdoi.h", IncludeStyle::Angled, &SourceFile::new("a.c", ""));
        let Err(IncludeError::NotFound { similar, .. }) = error else { panic!("{error:?}") };
        assert_eq!(similar.as_deref(), Some("stdio.h"));
    }
}
