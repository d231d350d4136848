//! Hot reload: fragments and SPU APIs are built anew when their files change.

use std::fmt;
use std::sync::{Arc, Weak};

use spu_fragments::Fragment;
use spu_source::Lookups;

use crate::api::Library;
use crate::error::Result;
use crate::system::JobSystem;
use crate::update_type::{Linked, Registration, UpdateHandle};

/// What came of a change to the files of one type or SPU API. It prints as a message for whoever made
/// the change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reload {
    /// The type or, for an SPU API, the first type that loads it.
    pub update_type: UpdateHandle,
    /// The SPU API's name, if the files are an API's.
    pub api: Option<String>,
    /// After an error, the code is still what it was.
    pub result: Result<()>,
    warnings: String,
}

impl fmt::Display for Reload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, code) = match &self.api {
            Some(api) => (format!("SPU API `{api}`"), "code"),
            None => (format!("`{}`", self.update_type.name()), "fragment"),
        };
        let (details, outcome) = match &self.result {
            Ok(()) => (self.warnings.clone(), "has been reloaded".into()),
            Err(error) => (error.to_string(), format!("keeps its old {code}")),
        };
        let gap = if details.trim().is_empty() { "" } else { "\n" };
        write!(f, "{}{gap}{subject} {outcome}", details.trim_end())
    }
}

/// The latest attempt to build some sources.
struct Attempt {
    lookups: Lookups,
    /// The fragment, or the error's message.
    outcome: Result<Fragment, String>,
}

impl Attempt {
    /// Builds again if the files have changed, and gives the outcome if that is another.
    fn repeat(
        &mut self,
        build: impl FnOnce(&Lookups) -> Result<Fragment>,
    ) -> Option<Result<Fragment>> {
        if !self.lookups.have_changed() {
            return None;
        }
        self.lookups = Lookups::default();
        let result = build(&self.lookups);
        let outcome = result.as_ref().cloned().map_err(ToString::to_string);
        let is_same = match (&self.outcome, &outcome) {
            (Ok(old), Ok(new)) => old.to_elf() == new.to_elf() && warnings(old) == warnings(new),
            (Err(old), Err(new)) => old == new,
            _ => false,
        };
        self.outcome = outcome;
        (!is_same).then_some(result)
    }
}

fn warnings(fragment: &Fragment) -> String {
    fragment.warnings().to_string()
}

/// A system's types and APIs, each with the latest attempt to build it.
#[derive(Default)]
pub(crate) struct Watches {
    types: Vec<(Weak<Registration>, Attempt)>,
    apis: Vec<(Arc<Library>, Attempt)>,
}

impl Watches {
    pub fn add_type(&mut self, update_type: &UpdateHandle, lookups: Lookups) {
        self.types.retain(|(registration, _)| registration.strong_count() > 0);
        let attempt = Attempt { lookups, outcome: Ok(update_type.fragment()) };
        self.types.push((Arc::downgrade(&update_type.0), attempt));
    }

    pub fn add_api(&mut self, library: &Arc<Library>, lookups: Lookups) {
        self.apis.push((library.clone(), Attempt { lookups, outcome: Ok(library.code()) }));
    }

    /// The types that the game still has.
    pub fn types(&self) -> impl Iterator<Item = UpdateHandle> {
        self.types.iter().filter_map(|(registration, _)| registration.upgrade().map(UpdateHandle))
    }

    fn reload_apis(&mut self, reloads: &mut Vec<Reload>) {
        let types: Vec<UpdateHandle> = self.types().collect();
        for (library, attempt) in &mut self.apis {
            let loads_it = |handle: &&UpdateHandle| {
                handle.declaration().apis.iter().any(|it| Arc::ptr_eq(it, library))
            };
            let users: Vec<&UpdateHandle> = types.iter().filter(loads_it).collect();
            if let Some(&first) = users.first()
                && let Some(built) = attempt.repeat(|lookups| library.compile(lookups))
            {
                reloads.push(Reload {
                    update_type: first.clone(),
                    api: Some(library.api.name.clone()),
                    warnings: built.as_ref().map(warnings).unwrap_or_default(),
                    result: built.and_then(|code| replace_api_code(library, code, &users)),
                });
            }
        }
    }

    fn reload_types(&mut self, reloads: &mut Vec<Reload>) {
        for (registration, attempt) in &mut self.types {
            if let Some(registration) = registration.upgrade()
                && let Some(built) =
                    attempt.repeat(|it| registration.declaration.compile_noting(it))
            {
                reloads.push(Reload {
                    api: None,
                    warnings: built.as_ref().map(warnings).unwrap_or_default(),
                    result: built.and_then(|fragment| registration.replace(fragment)),
                    update_type: UpdateHandle(registration),
                });
            }
        }
    }
}

/// Gives all the types that load a library its new code or, if one has no room for it, none of them.
fn replace_api_code(library: &Library, code: Fragment, users: &[&UpdateHandle]) -> Result<()> {
    let old = library.replace_code(code);
    let relink = |user: &&UpdateHandle| {
        Linked::new(user.declaration(), user.fragment(), user.0.linked().address)
    };
    let relinked: Result<Vec<Linked>> = users.iter().map(relink).collect();
    if relinked.is_err() {
        library.replace_code(old);
    }
    for (user, linked) in users.iter().zip(relinked?) {
        user.0.set_linked(linked);
    }
    Ok(())
}

impl<G> JobSystem<G> {
    /// Builds anew each fragment and SPU API whose files have changed on disk, and uses it from the next
    /// stage on. Headers count, and so does a new file that an `#include` would now find. Instances are
    /// not touched. A change that does not build is reported once, and leaves the old code running.
    ///
    /// Call it between frames. When nothing has changed it only reads the files.
    ///
    /// ```no_run
    /// # use spu_jobsys::*;
    /// # let mut system = JobSystem::new(Config::default())?;
    /// system.end_frame(&mut ());
    /// for reload in system.reload() {
    ///     eprintln!("{reload}");
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reload(&mut self) -> Vec<Reload> {
        let mut reloads = Vec::new();
        self.watches.reload_apis(&mut reloads);
        self.watches.reload_types(&mut reloads);
        reloads
    }
}
