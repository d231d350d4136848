//! The host threads that run isolated work ahead and write its puts, and the two queues that feed them.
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

/// A task of any kind, as the queues hold it.
trait Claim: Send + Sync {
    fn try_run(&self);
}

impl<T: Task> Claim for Handoff<T> {
    fn try_run(&self) {
        Handoff::try_run(self);
    }
}

struct Discard<T>(T);

impl<T: Send + 'static> Task for Discard<T> {
    type Output = ();

    fn run(self) {}
}

/// How often an idle thread looks for work before it sleeps. To wake takes as long as the stretch of a
/// job between two atomics.
const PATIENCE: usize = 300;

pub(crate) struct Workers {
    /// By priority. Dropping them ends the threads.
    senders: Option<[Sender<Arc<dyn Claim>>; 2]>,
    queues: [Receiver<Arc<dyn Claim>>; 2],
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    /// Starts up to `count` threads. If the host refuses some, the owner does more itself.
    pub fn new(count: usize) -> Workers {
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

    pub fn submit<T: Task>(&self, task: T, priority: Priority) -> Pending<T> {
        Pending(self.offer(task, priority))
    }

    /// Queues a task, if there are threads to take it.
    fn offer<T: Task>(&self, task: T, priority: Priority) -> Arc<Handoff<T>> {
        let handoff = Arc::new(Handoff::new(task));
        if let Some(senders) = &self.senders {
            senders[priority as usize].send(handoff.clone()).expect("we hold a receiver");
        }
        handoff
    }

    /// Has another thread drop `value`, if there is one. The owner goes on to work that only it can do.
    pub fn discard<T: Send + 'static>(&self, value: T) {
        self.offer(Discard(value), Priority::Speculative);
    }

    /// The task's result. Until it is there, the caller works too.
    pub fn take<T: Task>(&self, pending: Pending<T>) -> T::Output {
        while help(&self.queues, || pending.0.is_running()) {}
        pending.0.take()
    }
}

/// Runs one task, unless none comes soon or none is `wanted` any more, and says whether it has.
fn help(queues: &[Receiver<Arc<dyn Claim>>; 2], wanted: impl Fn() -> bool) -> bool {
    for _ in (0..PATIENCE).take_while(|_| wanted()) {
        match queues.iter().find_map(|queue| queue.try_recv().ok()) {
            Some(task) => {
                task.try_run();
                return true;
            }
            None => thread::yield_now(),
        }
    }
    false
}

fn serve(queues: &[Receiver<Arc<dyn Claim>>; 2]) {
    let [urgent, speculative] = queues;
    loop {
        while help(queues, || true) {}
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

impl Drop for Workers {
    fn drop(&mut self) {
        self.senders = None;
        for thread in self.threads.drain(..) {
            // A task's panic is caught where it runs.
            let _ = thread.join();
        }
    }
}
