//! Which job goes next: each SPU that falls free takes the oldest that is waiting.

use std::collections::{BTreeMap, VecDeque};

use spu_sim::{Event, GrantId, Simulator, Ticket, Until};

/// The jobs of all stages that have been kicked and not waited for.
#[derive(Default)]
pub(crate) struct Dispatcher {
    waiting: VecDeque<Ticket>,
    /// By stage, and then by the job's number.
    printed: BTreeMap<GrantId, BTreeMap<usize, Vec<u8>>>,
}

impl Dispatcher {
    pub fn add_stage(&mut self, stage: GrantId, jobs: Vec<Ticket>) {
        self.printed.insert(stage, BTreeMap::new());
        self.waiting.extend(jobs);
    }

    /// Forgets a stage, and gives what each of its jobs has printed, in job order.
    pub fn remove_stage(&mut self, stage: GrantId) -> impl Iterator<Item = Vec<u8>> + use<> {
        self.waiting.retain(|ticket| ticket.grant() != stage);
        self.printed.remove(&stage).unwrap_or_default().into_values()
    }

    pub fn has_stages(&self) -> bool {
        !self.printed.is_empty()
    }

    /// Keeps the SPUs at work until `is_done`, or as far as `until` lets them run.
    pub fn run(&mut self, simulator: &Simulator, until: Until, is_done: impl Fn() -> bool) {
        loop {
            while let Some(spu) = simulator.free_spu()
                && let Some(ticket) = self.waiting.pop_front()
            {
                // The one refusal is of a job whose stage has faulted, which is not to run anyway.
                let _ = simulator.start(ticket, spu);
            }
            if is_done() {
                return;
            }
            match simulator.run_until(until) {
                Event::Printed { ticket, text, .. } => {
                    if let Some(stage) = self.printed.get_mut(&ticket.grant()) {
                        stage.entry(ticket.index()).or_default().extend(text);
                    }
                }
                Event::Reached | Event::Idle => return,
                _ => {}
            }
        }
    }
}
