//! A game's mistakes over the course of its frames, which no one call can see.
//!
//! Each is the error of a kick. One that is made where no error can be given, as in a `drop`, waits for
//! the next.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use spu_sim::{MainMemory, identity};

use crate::error::{Error, Result};
use crate::stage::{BoundGroup, STANDARD, Stage};

/// How often in one frame a standard stage may run one type from the same first instance on.
const MOST_UPDATES: u32 = 32;
/// How often in one frame stages of one name may be kicked.
const MOST_KICKS: u32 = 512;

/// Mistakes that wait for the next kick. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unreported(Arc<Mutex<VecDeque<String>>>);

impl Unreported {
    /// What is dropped in a panic is no mistake of its own.
    pub fn add(&self, problem: String) {
        if !thread::panicking() {
            self.problems().push_back(problem);
        }
    }

    fn problems(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Data that the game must renew before each frame that uses it.
#[derive(Debug)]
pub(crate) struct Renewal {
    /// As "snapshot `positions`".
    subject: String,
    /// The method that renews it.
    method: &'static str,
    age: Mutex<Age>,
}

/// Where the elements of a copy came from. While they are still the same there, it needs no renewing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub copy: u32,
    pub source: u32,
    pub source_stride: usize,
    pub element_size: usize,
    pub count: usize,
}

impl Origin {
    fn is_unchanged(self, memory: &MainMemory) -> bool {
        (0..self.count).all(|index| {
            let copy = self.copy + (index * self.element_size) as u32;
            let source = self.source + (index * self.source_stride) as u32;
            identity::same_bytes(memory, [copy, source], self.element_size)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Age {
    NeverRenewed,
    /// With its origin, if it is a copy.
    Renewed(Option<Origin>),
    /// The same, and a stage has used it in this frame.
    Used(u32, Option<Origin>),
    /// The game means to use it as it is.
    Kept,
}

impl Renewal {
    pub fn new(subject: String, method: &'static str, age: Age) -> Arc<Renewal> {
        Arc::new(Renewal { subject, method, age: Mutex::new(age) })
    }

    pub fn set(&self, age: Age) {
        *self.age() = age;
    }

    pub fn use_in(&self, frame: u32) {
        let mut age = self.age();
        if let Age::Renewed(origin) = *age {
            *age = Age::Used(frame, origin);
        }
    }

    fn check(&self, frame: u32, memory: &MainMemory) -> Result<()> {
        let age = *self.age();
        let since = match age {
            Age::NeverRenewed => "yet".into(),
            Age::Used(used, origin) if used != frame => {
                if origin.is_some_and(|origin| origin.is_unchanged(memory)) {
                    self.set(Age::Renewed(origin));
                    return Ok(());
                }
                format!("since its use in frame {used}")
            }
            _ => return Ok(()),
        };
        let Renewal { subject, method, .. } = self;
        Err(Error::Frame(format!(
            "{subject} is used in frame {frame}, and has had no `{method}` {since}; call that once a \
             frame before its first stage, or `keep` to use it as it is"
        )))
    }

    fn age(&self) -> MutexGuard<'_, Age> {
        self.age.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How the data that a graph has borrowed hears that it has run.
pub(crate) struct Marks {
    pub ran: Vec<Arc<AtomicBool>>,
    pub renewals: Vec<Arc<Renewal>>,
}

impl Marks {
    pub fn set(flags: &[Arc<AtomicBool>]) {
        for flag in flags {
            flag.store(true, Relaxed);
        }
    }

    /// Some of its nodes have taken effect, or the whole of it.
    pub fn note_use(&self, frame: u32, is_whole: bool) {
        if is_whole {
            Marks::set(&self.ran);
        }
        for renewal in &self.renewals {
            renewal.use_in(frame);
        }
    }
}

/// What a job system remembers, to find those mistakes.
#[derive(Default)]
pub(crate) struct FrameCheck {
    pub unreported: Unreported,
    /// How many of those have outlasted the end of a frame.
    overdue: usize,
    /// This frame's kicks, by stage name.
    kicks: HashMap<String, Kicks>,
}

#[derive(Default)]
struct Kicks {
    count: u32,
    /// How many of them had a group with this type's name and first instance.
    updates: HashMap<(Arc<str>, u32), u32>,
}

impl FrameCheck {
    pub fn kick<'g>(
        &mut self,
        stage: &mut Stage<'_>,
        groups: impl Iterator<Item = &'g BoundGroup>,
        frame: u32,
        memory: &MainMemory,
    ) -> Result<()> {
        if let Some(problem) = self.unreported.problems().pop_front() {
            self.overdue = self.overdue.saturating_sub(1);
            return Err(Error::Frame(problem));
        }
        if let Some(mistake) = stage.mistake.take() {
            return Err(mistake);
        }
        for renewal in &stage.renewals {
            renewal.check(frame, memory)?;
        }
        if stage.is_repeated { Ok(()) } else { self.count(&stage.name, groups, frame) }
    }

    fn count<'g>(
        &mut self,
        name: &str,
        groups: impl Iterator<Item = &'g BoundGroup>,
        frame: u32,
    ) -> Result<()> {
        let endless = |symptom: String| {
            Err(Error::Frame(format!(
                "frame {frame} never ends: stage `{name}` {symptom} in it, while time stands still and \
                 commands and queries wait; call `JobSystem::end_frame` after each frame's last stage, \
                 or make the stage `repeated`"
            )))
        };
        let kicks = self.kicks.entry(name.into()).or_default();
        if kicks.count == MOST_KICKS {
            return endless(format!("has been kicked {MOST_KICKS} times"));
        }
        kicks.count += 1;
        if !STANDARD.contains(&name) {
            return Ok(());
        }
        let firsts = groups.filter_map(|group| {
            Some((&group.update_type.declaration().name, group.first_object()?))
        });
        let mut firsts: Vec<_> = firsts.collect();
        firsts.sort_unstable();
        firsts.dedup();
        for (update_type, first) in firsts {
            let updates = kicks.updates.entry((update_type.clone(), first)).or_default();
            if *updates == MOST_UPDATES {
                return endless(format!(
                    "has updated the same `{update_type}` {MOST_UPDATES} times"
                ));
            }
            *updates += 1;
        }
        Ok(())
    }

    /// After a fault a game may play the same frame again, any number of times.
    pub fn forget_kicks(&mut self) {
        self.kicks.clear();
    }

    pub fn end_frame(&mut self) {
        self.forget_kicks();
        self.overdue = self.unreported.problems().len();
    }
}

/// No kick is left to report the last frame's mistake. A game that leaves in the middle of a frame has
/// an error of its own, which this must not hide.
impl Drop for FrameCheck {
    fn drop(&mut self) {
        let problem = self.unreported.problems().pop_front();
        if let Some(problem) = problem.filter(|_| self.overdue > 0 && !thread::panicking()) {
            panic!("{problem}");
        }
    }
}
