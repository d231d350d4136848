//! One task on its way from its owner to a host thread and back. The queues are crossbeam's; this is
//! the part of the workers' protocol that is ours, and `tests/loom.rs` checks this very file.
//!
//! A task is *waiting*, then *running* on whichever thread claimed it first, then *done*, and last
//! *gone*. It changes state only under the one mutex, so it runs at most once. Only the owner takes or
//! cancels it.
//!
//! No wake-up is lost, because the owner tests the state under the mutex that the change is made under.
//! It sleeps only while the task is running, and the thread that runs it then signals `finished`.

use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;

use crate::sync::{Condvar, Mutex, MutexGuard};

/// Something for a host thread to do.
pub(crate) trait Task: Send + 'static {
    type Output: Send;
    fn run(self) -> Self::Output;
}

enum State<T: Task> {
    Waiting(T),
    Running,
    /// A panic is kept for whoever takes the result.
    Done(std::thread::Result<T::Output>),
    Gone,
}

pub(super) struct Handoff<T: Task> {
    state: Mutex<State<T>>,
    finished: Condvar,
}

impl<T: Task> Handoff<T> {
    pub fn new(task: T) -> Handoff<T> {
        Handoff { state: Mutex::new(State::Waiting(task)), finished: Condvar::new() }
    }

    /// Runs the task on this thread, unless it has been claimed or cancelled.
    pub fn try_run(&self) {
        let mut state = self.lock();
        let task = match std::mem::replace(&mut *state, State::Running) {
            State::Waiting(task) => task,
            other => {
                *state = other;
                return;
            }
        };
        drop(state);
        let output = panic::catch_unwind(AssertUnwindSafe(|| task.run()));
        *self.lock() = State::Done(output);
        self.finished.notify_one();
    }

    pub fn is_running(&self) -> bool {
        matches!(*self.lock(), State::Running)
    }

    /// The task's result. It runs here if no thread has claimed it.
    pub fn take(&self) -> T::Output {
        match self.remove() {
            State::Waiting(task) => task.run(),
            State::Done(output) => output.unwrap_or_else(|payload| panic::resume_unwind(payload)),
            State::Running | State::Gone => unreachable!("a result is taken only once"),
        }
    }

    /// Drops the task or its result. Once this returns, the task is not running and never will.
    pub fn cancel(&self) {
        self.remove();
    }

    fn remove(&self) -> State<T> {
        let mut state = self.lock();
        while matches!(*state, State::Running) {
            state = self.finished.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::replace(&mut *state, State::Gone)
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
