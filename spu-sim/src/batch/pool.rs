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

use crate::threads::{Arc, Condvar, Mutex, MutexGuard, thread};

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
