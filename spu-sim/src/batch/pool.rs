//! The host threads. This is all of the simulator's own cross-thread protocol.
//!
//! One owner submits work under a key and later takes that key's result. A piece of work is
//! *waiting*, then *running* on a worker or on the owner, then *done*, and only changes state under
//! the one mutex. The lowest key runs first, since the owner needs results in about that order.
//!
//! No wake-up is lost, because each sleeper tests its condition under the mutex that the change is
//! made under. The owner sleeps only when nothing is waiting and its key is not done, so that key is
//! running on a worker, which will signal `finished`.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;

#[cfg(all(test, loom))]
use loom::{sync, thread};
#[cfg(not(all(test, loom)))]
use std::{sync, thread};

use sync::{Arc, Condvar, Mutex, MutexGuard};

pub(super) trait Work: Send + 'static {
    type Output: Send;
    fn run(self) -> Self::Output;
}

struct State<W: Work> {
    waiting: BTreeMap<usize, W>,
    running: usize,
    /// A panic is kept for whoever takes the result.
    done: BTreeMap<usize, std::thread::Result<W::Output>>,
    closed: bool,
}

struct Shared<W: Work> {
    state: Mutex<State<W>>,
    /// Workers sleep here.
    submitted: Condvar,
    /// The owner sleeps here.
    finished: Condvar,
}

type Guard<'a, W> = MutexGuard<'a, State<W>>;

impl<W: Work> Shared<W> {
    fn lock(&self) -> Guard<'_, W> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` with the mutex released.
    fn run<'a>(&'a self, mut state: Guard<'a, W>, (key, work): (usize, W)) -> Guard<'a, W> {
        state.running += 1;
        drop(state);
        let output = panic::catch_unwind(AssertUnwindSafe(|| work.run()));
        let mut state = self.lock();
        state.running -= 1;
        state.done.insert(key, output);
        state
    }

    fn serve(&self) {
        let mut state = self.lock();
        while !state.closed {
            state = match state.waiting.pop_first() {
                Some(work) => {
                    let state = self.run(state, work);
                    self.finished.notify_one();
                    state
                }
                None => sleep(&self.submitted, state),
            };
        }
    }
}

fn sleep<'a, W: Work>(condition: &Condvar, state: Guard<'a, W>) -> Guard<'a, W> {
    condition.wait(state).unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Pool<W: Work> {
    shared: Arc<Shared<W>>,
    workers: Vec<thread::JoinHandle<()>>,
}

impl<W: Work> Pool<W> {
    /// Starts up to `workers` threads. If the host refuses some, the owner does more itself.
    pub fn new(workers: usize) -> Pool<W> {
        let state =
            State { waiting: BTreeMap::new(), running: 0, done: BTreeMap::new(), closed: false };
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            submitted: Condvar::new(),
            finished: Condvar::new(),
        });
        let spawn = |index: usize| {
            let shared = shared.clone();
            thread::Builder::new()
                .name(format!("spu worker {index}"))
                .spawn(move || shared.serve())
                .ok()
        };
        Pool { workers: (0..workers).map_while(spawn).collect(), shared }
    }

    /// The key's last result, if any, must have been taken.
    pub fn submit(&mut self, key: usize, work: W) {
        self.shared.lock().waiting.insert(key, work);
        self.shared.submitted.notify_one();
    }

    /// The result of the work submitted under `key`. Until it is there, the caller works too.
    pub fn take(&mut self, key: usize) -> W::Output {
        let mut state = self.shared.lock();
        let output = loop {
            if let Some(output) = state.done.remove(&key) {
                break output;
            }
            state = match state.waiting.remove_entry(&key).or_else(|| state.waiting.pop_first()) {
                Some(work) => self.shared.run(state, work),
                None => sleep(&self.shared.finished, state),
            };
        };
        drop(state);
        output.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Drops all work and all results, once what is running has stopped.
    pub fn cancel(&mut self) {
        let mut state = self.shared.lock();
        state.waiting.clear();
        while state.running > 0 {
            state = sleep(&self.shared.finished, state);
        }
        state.done.clear();
    }
}

impl<W: Work> Drop for Pool<W> {
    fn drop(&mut self) {
        self.shared.lock().closed = true;
        self.shared.submitted.notify_all();
        for worker in self.workers.drain(..) {
            let _ = worker.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    /// Counts its runs, and gives its value.
    struct Counted(Arc<AtomicUsize>, usize);

    impl Work for Counted {
        type Output = usize;
        fn run(self) -> usize {
            self.0.fetch_add(1, Relaxed);
            assert_ne!(self.1, usize::MAX, "this work fails");
            self.1
        }
    }

    /// Under `--cfg loom` this tries every interleaving with up to three preemptions.
    fn model(test: fn(&Arc<AtomicUsize>)) {
        let run = move || test(&Arc::new(AtomicUsize::new(0)));
        #[cfg(loom)]
        {
            let mut builder = loom::model::Builder::new();
            builder.preemption_bound = Some(3);
            builder.check(run);
        }
        #[cfg(not(loom))]
        (0..200).for_each(|_| run());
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

    #[cfg(not(loom))]
    #[test]
    fn a_panic_reaches_the_owner_and_spares_the_pool() {
        let (runs, mut pool) = (Arc::new(AtomicUsize::new(0)), Pool::new(1));
        pool.submit(0, Counted(runs.clone(), usize::MAX));
        pool.submit(1, Counted(runs, 1));
        assert!(panic::catch_unwind(AssertUnwindSafe(|| pool.take(0))).is_err());
        assert_eq!(pool.take(1), 1);
    }
}
