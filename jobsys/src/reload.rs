//! Hot reload: fragments are built anew when their files change.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use spu_fragments::Fragment;

use crate::error::Result;
use crate::system::JobSystem;
use crate::update_type::{Registration, UpdateHandle};

/// A build that fails does not say which files it needs, so it is tried this often whatever changes.
const RETRY: Duration = Duration::from_millis(500);

/// What came of a change to one type's files. It prints as a message for whoever made the change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reload {
    /// The type.
    pub update_type: UpdateHandle,
    /// After an error, the type still has the fragment that it had.
    pub result: Result<()>,
}

impl fmt::Display for Reload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.update_type.name();
        let (details, outcome) = match &self.result {
            Ok(()) => (self.update_type.fragment().warnings().to_string(), "has been reloaded"),
            Err(error) => (error.to_string(), "keeps its old fragment"),
        };
        let gap = if details.trim().is_empty() { "" } else { "\n" };
        write!(f, "{}{gap}`{name}` {outcome}", details.trim_end())
    }
}

/// A registered type whose sources are on disk.
pub(crate) struct Watch {
    registration: Weak<Registration>,
    /// What its sources last built to.
    built: Fragment,
    /// A hash of each of that build's files, taken before the latest attempt.
    seen: BTreeMap<PathBuf, Option<u64>>,
    /// When the latest attempt failed, and why.
    failure: Option<(Instant, String)>,
}

/// Times of change are too coarse, and editors' ways of saving too many, to go by anything else.
fn contents(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    path.is_file().then(|| fs::read(path).ok())??.hash(&mut hasher);
    Some(hasher.finish())
}

impl Watch {
    fn update_type(&self) -> Option<UpdateHandle> {
        self.registration.upgrade().map(UpdateHandle)
    }

    /// A new fragment or a new error, if there is one.
    fn poll(&mut self, update_type: &UpdateHandle) -> Option<Result<Fragment>> {
        let files = self.built.files_read().iter();
        let now: BTreeMap<_, _> = files.map(|path| (path.clone(), contents(path))).collect();
        if now == self.seen && self.failure.as_ref().is_none_or(|(when, _)| when.elapsed() < RETRY)
        {
            return None;
        }
        self.seen = now;
        let earlier_error = self.failure.take().map(|(_, message)| message);
        match update_type.declaration().compile() {
            Ok(fragment) => {
                let is_new = earlier_error.is_some() || fragment.to_elf() != self.built.to_elf();
                self.built = fragment.clone();
                is_new.then_some(Ok(fragment))
            }
            Err(error) => {
                let (_, message) = self.failure.insert((Instant::now(), error.to_string()));
                (earlier_error.as_ref() != Some(message)).then_some(Err(error))
            }
        }
    }
}

impl<G> JobSystem<G> {
    /// Builds anew each fragment whose files have changed on disk, headers included, and uses it from
    /// the next stage on. Instances are not touched. A change that does not build is reported once, and
    /// leaves the old fragment running.
    ///
    /// Call it between frames. When nothing has changed it only reads the files, but for its first
    /// call, which builds them all. An SPU API's own code is not reloaded.
    ///
    /// ```no_run
    /// # use spu_jobsys::*;
    /// # let mut system = JobSystem::<()>::new(Config::default())?;
    /// for reload in system.reload() {
    ///     eprintln!("{reload}");
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reload(&mut self) -> Vec<Reload> {
        let poll = |watch: &mut Watch| {
            let update_type = watch.update_type()?;
            Some((watch.poll(&update_type)?, update_type))
        };
        let changes: Vec<_> = self.watches.iter_mut().filter_map(poll).collect();
        let apply = |(built, update_type): (Result<Fragment>, UpdateHandle)| {
            let result = built.and_then(|fragment| self.replace_fragment(&update_type, fragment));
            Reload { update_type, result }
        };
        changes.into_iter().map(apply).collect()
    }

    /// The types with sources on disk that the game still has.
    pub(crate) fn watched(&self) -> impl Iterator<Item = UpdateHandle> {
        self.watches.iter().filter_map(Watch::update_type)
    }

    pub(crate) fn watch(&mut self, update_type: &UpdateHandle) {
        self.watches.retain(|watch| watch.registration.strong_count() > 0);
        let (registration, built) = (Arc::downgrade(&update_type.0), update_type.fragment());
        if !built.files_read().is_empty() {
            self.watches.push(Watch { registration, built, seen: BTreeMap::new(), failure: None });
        }
    }
}
