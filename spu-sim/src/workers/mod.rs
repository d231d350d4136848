//! The host threads that run isolated work ahead, and the two queues that feed them.
//!
//! The owner keeps a [`Pending`] for each task that it submits. When it needs a result that is not
//! there yet, it works too: on that task if nobody has claimed it, and otherwise on others.

mod handoff;

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam::channel::{Receiver, Sender, select_biased, unbounded};

use handoff::Handoff;
pub(crate) use handoff::Task;

/// How soon the owner will need a task's result.
#[derive(Clone, Copy)]
pub(crate) enum Priority {
    /// An SPU is on this work already.
    Urgent,
    /// No SPU has taken it yet.
    Speculative,
}

/// A task that has been submitted. Dropping it cancels the task.
pub(crate) struct Pending<T: Task>(Arc<Handoff<T>>);

impl<T: Task> Drop for Pending<T> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub(crate) struct Workers<T: Task> {
    /// By priority. Dropping them ends the threads.
    senders: Option<[Sender<Arc<Handoff<T>>>; 2]>,
    queues: [Receiver<Arc<Handoff<T>>>; 2],
    threads: Vec<JoinHandle<()>>,
}

impl<T: Task> Workers<T> {
    /// Starts up to `count` threads. If the host refuses some, the owner does more itself.
    pub fn new(count: usize) -> Workers<T> {
        let (urgent_sender, urgent) = unbounded();
        let (speculative_sender, speculative) = unbounded();
        let queues = [urgent, speculative];
        let spawn = |index: usize| {
            let queues = queues.clone();
            let thread = thread::Builder::new().name(format!("spu worker {index}"));
            thread.spawn(move || serve(&queues)).ok()
        };
        let threads: Vec<JoinHandle<()>> = (0..count).map_while(spawn).collect();
        // Without threads nothing would empty the queues.
        let senders = (!threads.is_empty()).then_some([urgent_sender, speculative_sender]);
        Workers { senders, queues, threads }
    }

    pub fn submit(&self, task: T, priority: Priority) -> Pending<T> {
        let handoff = Arc::new(Handoff::new(task));
        if let Some(senders) = &self.senders {
            senders[priority as usize].send(handoff.clone()).expect("we hold a receiver");
        }
        Pending(handoff)
    }

    /// The task's result. Until it is there, the caller works too.
    pub fn take(&self, pending: Pending<T>) -> T::Output {
        while pending.0.is_running()
            && let Some(other) = self.queues.iter().find_map(|queue| queue.try_recv().ok())
        {
            other.try_run();
        }
        pending.0.take()
    }
}

fn serve<T: Task>([urgent, speculative]: &[Receiver<Arc<Handoff<T>>>; 2]) {
    loop {
        let next = select_biased! {
            recv(urgent) -> handoff => handoff,
            recv(speculative) -> handoff => handoff,
        };
        match next {
            Ok(handoff) => handoff.try_run(),
            Err(_disconnected) => return,
        }
    }
}

impl<T: Task> Drop for Workers<T> {
    fn drop(&mut self) {
        self.senders = None;
        for thread in self.threads.drain(..) {
            // A task's panic is caught where it runs.
            let _ = thread.join();
        }
    }
}
