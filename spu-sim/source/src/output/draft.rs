//! The file that holds an output until it is whole.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// File systems allow 255 bytes, and a draft's name is longer than its output's.
const LONGEST_NAME: usize = 200;

/// The drafts that exist, for an exit that runs no destructors.
static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Tells this process's drafts from those of any other.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

fn drafts() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it removes the file.
#[derive(Debug)]
pub(super) struct Draft {
    path: PathBuf,
    name: PathBuf,
}

impl Draft {
    /// Makes an empty draft beside `name`, with the permissions of the file that it is to replace.
    pub fn create(name: PathBuf) -> io::Result<(File, Draft)> {
        let path = draft_path(&name);
        let mut drafts = drafts();
        let file = File::create_new(&path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => io::Error::new(error.kind(), "it is named for two outputs"),
            _ => error,
        })?;
        drafts.insert(path.clone());
        drop(drafts);
        let draft = Draft { path, name };
        if let Ok(older) = fs::metadata(&draft.name) {
            inherit(&file, &older)?;
        }
        Ok((file, draft))
    }

    pub fn rename(self) -> io::Result<()> {
        let mut drafts = drafts();
        let renamed = fs::rename(&self.path, &self.name);
        if renamed.is_ok() {
            drafts.remove(&self.path);
        }
        drop(drafts);
        renamed
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut drafts = drafts();
        if drafts.remove(&self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// `.NAME.1a2b3c4d.draft`. Two spellings of one output thus have one draft, by whatever rules the
/// file system has for capitals and accents, and the second finds it taken.
fn draft_path(name: &Path) -> PathBuf {
    let file_name = name.file_name().unwrap_or_default();
    let mut draft = OsString::from(".");
    if file_name.len() <= LONGEST_NAME {
        draft.push(file_name);
    } else {
        draft.push(format!("{:x}", HASHER.hash_one(file_name)));
    }
    draft.push(format!(".{:08x}.draft", HASHER.hash_one(()) as u32));
    name.with_file_name(draft)
}

fn inherit(file: &File, older: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away. For anyone else it becomes their own.
        let _ = fchown(file, None, Some(older.gid()));
        let _ = fchown(file, Some(older.uid()), None);
    }
    file.set_permissions(older.permissions())
}

/// Removes every draft, for a process that is about to end without unwinding. No thread can start or
/// commit an output for as long as the result is kept.
#[must_use]
pub fn abandon_drafts() -> impl Sized {
    let drafts = drafts();
    for draft in drafts.iter() {
        let _ = fs::remove_file(draft);
    }
    drafts
}
