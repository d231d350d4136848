//! The text of the files in a line table, as they were when they were built.
//!
//! A build keeps the text itself. An ELF file has only a checksum of each, and a file on disk is
//! taken for a source only if it matches. So a namesake, a later edit, or a file that the line table
//! merely names is never quoted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use spu_asm::object::{Checksum, Object};
use spu_source::{Loader, SourceFile};
use xxhash_rust::xxh3::xxh3_128;

use crate::linker::Linked;

/// How much is read from disk in search of one ELF file's sources, whatever that names.
const MOST_BYTES: u64 = 64 << 20;

/// In how many folders of objects they are looked for.
const MOST_FOLDERS: usize = 64;

/// By the names that the line table uses.
pub(crate) type Texts = BTreeMap<Arc<str>, Arc<str>>;

/// What a build read.
pub(crate) struct Sources {
    /// The folder that relative names start from: `.` if nothing was read from disk.
    pub folder: String,
    /// The folders in which those of its objects were built that come from elsewhere.
    pub other_folders: BTreeSet<String>,
    pub texts: Texts,
}

fn working_folder() -> Option<String> {
    env::current_dir().ok().map(|folder| folder.display().to_string())
}

/// Notes in an object that has just been built the files on disk that its lines name.
pub(crate) fn add_checksums(object: &mut Object, loader: &Loader) {
    let Some(folder) = working_folder() else { return };
    let lines = object.sections.iter().flat_map(|section| &section.lines);
    let names: BTreeSet<&Arc<str>> = lines.map(|(_, line)| &line.file).collect();
    let files = names.into_iter().filter_map(|name| loader.file_named(name));
    for file in files.filter(|file| file.path().is_some() && !renumbers_itself(file)) {
        let (name, sum) = (file.name().to_string(), checksum(file.text()));
        object.checksums.push(Checksum { folder: folder.clone(), file: name, sum });
    }
}

impl Sources {
    pub fn of(linked: &Linked, loader: &Loader) -> Sources {
        let lines = linked.units.iter().flat_map(|unit| &unit.lines);
        let names: BTreeSet<&Arc<str>> = lines.map(|(_, line)| &line.file).collect();
        let mut texts = Texts::new();
        let mut other_folders = BTreeSet::new();
        let mut checksums: BTreeMap<&str, Vec<&Checksum>> = BTreeMap::new();
        for noted in linked.units.iter().flat_map(|it| &it.unit.checksums) {
            checksums.entry(&noted.file).or_default().push(noted);
        }
        let mut budget = MOST_BYTES;
        for name in names {
            let noted = checksums.get(&**name).map_or(&[][..], Vec::as_slice);
            let Some(file) = loader.file_named(name) else {
                let Some(Checksum { folder, sum, .. }) = noted.first() else { continue };
                if noted.iter().all(|other| other.sum == *sum)
                    && let Some(file) =
                        find_file(name, sum, &[folder.into(), "".into()], &mut budget)
                {
                    texts.insert(name.clone(), file.text().into());
                    other_folders.insert(folder.clone());
                }
                continue;
            };
            let mut inputs = linked.units.iter().map(|unit| &unit.unit.source);
            let has_namesake = inputs.any(|it| it.name() == name && it.text() != file.text());
            if !has_namesake && !renumbers_itself(file) {
                texts.insert(name.clone(), file.text().into());
            }
        }
        let folder = working_folder().filter(|_| loader.files_read().next().is_some());
        let folder = folder.unwrap_or(".".into());
        other_folders.remove(&folder);
        Sources { folder, other_folders, texts }
    }

    /// The folder and a zero byte, and then for each file its checksum, its name and a zero byte.
    pub fn to_section(&self) -> Vec<u8> {
        let mut section = format!("{}\0", self.folder).into_bytes();
        for (name, text) in self.texts.iter().filter(|(name, _)| !name.contains('\0')) {
            section.extend(checksum(text));
            section.extend(name.bytes().chain([0]));
        }
        section
    }
}

/// Whether `#line` gives the file's lines other numbers than their places in it.
fn renumbers_itself(file: &SourceFile) -> bool {
    let own_name = format!("{:?}", file.name());
    file.text().lines().any(|line| {
        let Some(directive) = line.trim_start().strip_prefix('#') else { return false };
        let words: Vec<&str> = directive.split_whitespace().collect();
        match words[..] {
            ["line", _] => true,
            ["line", _, name] | [_, name, ..] if name == own_name => words[0] != "include",
            _ => false,
        }
    })
}

/// Of the decoded text, so that a checkout with other line ends still matches.
fn checksum(text: &str) -> [u8; 16] {
    xxh3_128(text.as_bytes()).to_be_bytes()
}

/// The sources of an ELF file's [section](Sources::to_section) that are still to be found: where they
/// were built, from the working folder, or beside the ELF file if it has a `path`.
pub(crate) fn find(
    mut section: &[u8],
    other_folders: impl Iterator<Item = String>,
    path: Option<&Path>,
) -> Texts {
    let mut texts = Texts::new();
    let Some(built_in) = take_string(&mut section) else { return texts };
    let mut folders: Vec<PathBuf> = vec![built_in.into(), "".into()];
    folders.extend(path.and_then(Path::parent).map(Path::to_owned));
    folders.extend(other_folders.take(MOST_FOLDERS).map(PathBuf::from));
    let mut budget = MOST_BYTES;
    while let Some(wanted) = section.split_off(..16)
        && let Some(name) = take_string(&mut section)
    {
        if let Some(file) = find_file(name, wanted, &folders, &mut budget) {
            texts.insert(name.into(), file.text().into());
        }
    }
    texts
}

fn find_file(name: &str, sum: &[u8], folders: &[PathBuf], budget: &mut u64) -> Option<SourceFile> {
    let mut files = folders.iter().filter_map(|folder| read(folder.join(name), budget));
    files.find(|file| checksum(file.text()) == sum)
}

fn take_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let string = std::ffi::CStr::from_bytes_until_nul(bytes).ok()?;
    *bytes = &bytes[string.count_bytes() + 1..];
    string.to_str().ok()
}

fn read(path: PathBuf, budget: &mut u64) -> Option<SourceFile> {
    // Pipes and the kernel's own files have no length, and reading one might never end.
    let metadata = fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() > 0)?;
    *budget = budget.checked_sub(metadata.len())?;
    SourceFile::open(&path).ok()
}
