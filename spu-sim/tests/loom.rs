//! The shipped thread pool, built on loom's threads and locks in place of the host's.

#[path = "../src/batch/pool.rs"]
mod pool;

mod threads {
    pub use loom::sync::{Arc, Condvar, Mutex, MutexGuard};
    pub use loom::thread;
}

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pool::{Pool, Work};

/// Counts its runs, and gives its value.
struct Counted(Arc<AtomicUsize>, usize);

impl Work for Counted {
    type Output = usize;
    fn run(self) -> usize {
        self.0.fetch_add(1, Relaxed);
        if self.1 == usize::MAX {
            panic::resume_unwind(Box::new("this work fails"));
        }
        self.1
    }
}

/// Tries every interleaving with up to two preemptions.
fn model(test: fn(&Arc<AtomicUsize>)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || test(&Arc::new(AtomicUsize::new(0))));
}

#[test]
fn each_piece_runs_once_and_reaches_its_key() {
    model(|runs| {
        let mut pool = Pool::new(2);
        (0..3).for_each(|key| pool.submit(key, Counted(runs.clone(), 10 + key)));
        assert_eq!([2, 0, 1].map(|key| pool.take(key)), [12, 10, 11]);
        assert_eq!(runs.load(Relaxed), 3);
    });
}

#[test]
fn a_key_can_go_round_again() {
    model(|runs| {
        let mut pool = Pool::new(1);
        for round in 0..3 {
            pool.submit(7, Counted(runs.clone(), round));
            assert_eq!(pool.take(7), round);
        }
    });
}

#[test]
fn nothing_from_before_a_cancel_runs_or_comes_back_after_it() {
    model(|runs| {
        let mut pool = Pool::new(2);
        (0..2).for_each(|key| pool.submit(key, Counted(runs.clone(), 0)));
        pool.cancel();
        let before = runs.load(Relaxed);
        pool.submit(0, Counted(runs.clone(), 5));
        assert_eq!(pool.take(0), 5);
        drop(pool);
        assert_eq!(runs.load(Relaxed), before + 1);
    });
}

#[test]
fn dropping_the_pool_stops_its_workers() {
    model(|runs| {
        let mut pool = Pool::new(2);
        pool.submit(0, Counted(runs.clone(), 0));
        drop(pool);
        assert_eq!(Arc::strong_count(runs), 1);
    });
}

#[test]
fn a_panic_reaches_the_owner_and_spares_the_pool() {
    model(|runs| {
        let mut pool = Pool::new(1);
        pool.submit(0, Counted(runs.clone(), usize::MAX));
        pool.submit(1, Counted(runs.clone(), 1));
        assert!(panic::catch_unwind(AssertUnwindSafe(|| pool.take(0))).is_err());
        assert_eq!(pool.take(1), 1);
    });
}
