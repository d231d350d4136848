//! The shipped hand-off between host threads, built on loom's locks in place of the host's.

#[path = "../src/workers/handoff.rs"]
mod handoff;

mod sync {
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
}

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use handoff::{Handoff, Task};
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use loom::thread::{self, JoinHandle};

/// Counts its start and its end, and then gives 7 or panics.
struct Counted {
    steps: Arc<AtomicUsize>,
    fails: bool,
}

impl Task for Counted {
    type Output = usize;

    fn run(self) -> usize {
        self.steps.fetch_add(1, Relaxed);
        self.steps.fetch_add(1, Relaxed);
        if self.fails {
            panic::resume_unwind(Box::new("this task fails"));
        }
        7
    }
}

/// In every interleaving, two workers try to run a task while `owner` acts on it. `owner` gives the
/// count that must stand at the end.
fn model(fails: bool, owner: fn(&Handoff<Counted>, &AtomicUsize) -> usize) {
    loom::model(move || {
        let steps = Arc::new(AtomicUsize::new(0));
        let handoff = Arc::new(Handoff::new(Counted { steps: steps.clone(), fails }));
        let workers: [JoinHandle<()>; 2] = std::array::from_fn(|_| {
            let handoff = handoff.clone();
            thread::spawn(move || handoff.try_run())
        });
        let expected = owner(&handoff, &steps);
        for worker in workers {
            worker.join().unwrap();
        }
        assert_eq!(steps.load(Relaxed), expected);
    });
}

#[test]
fn a_task_runs_once_and_its_result_reaches_the_owner() {
    model(false, |handoff, _| {
        assert_eq!(handoff.take(), 7);
        assert!(!handoff.is_running());
        2
    });
}

#[test]
fn an_owner_that_helps_may_come_upon_its_own_task() {
    model(false, |handoff, _| {
        handoff.try_run();
        assert_eq!(handoff.take(), 7);
        2
    });
}

#[test]
fn after_a_cancel_a_task_has_ended_or_never_starts() {
    model(false, |handoff, steps| {
        handoff.cancel();
        let steps = steps.load(Relaxed);
        assert_ne!(steps, 1);
        steps
    });
}

#[test]
fn a_panic_reaches_the_owner_and_spares_the_workers() {
    model(true, |handoff, _| {
        assert!(panic::catch_unwind(AssertUnwindSafe(|| handoff.take())).is_err());
        2
    });
}
