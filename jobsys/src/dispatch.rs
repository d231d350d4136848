//! Which job goes next: each SPU that falls free takes the oldest that is waiting.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use spu_sim::{Event, GrantId, Simulator, Ticket, Until};

/// A stage's text is kept until the stage ends, unless there is more than this.
const MOST_TEXT_KEPT: usize = 16 << 20;

/// The jobs of all stages that have been kicked and not waited for.
#[derive(Default)]
pub(crate) struct Dispatcher {
    waiting: VecDeque<Ticket>,
    printouts: BTreeMap<GrantId, Printout>,
}

/// What a stage's jobs have printed.
#[derive(Default)]
struct Printout {
    by_job: BTreeMap<usize, Vec<u8>>,
    bytes: usize,
    /// The first job that has not ended, and the later ones that have.
    first_unfinished: usize,
    ended: BTreeSet<usize>,
}

impl Printout {
    /// Notes a job's end. If there is much text, what no job can come before any more is printed now.
    fn end_job(&mut self, job: usize, print: &mut dyn FnMut(&[u8])) {
        self.ended.insert(job);
        while self.ended.remove(&self.first_unfinished) {
            self.first_unfinished += 1;
        }
        while self.bytes > MOST_TEXT_KEPT
            && let Some(oldest) = self.by_job.first_entry()
            && *oldest.key() < self.first_unfinished
        {
            let text = oldest.remove();
            self.bytes -= text.len();
            print(&text);
        }
    }
}

impl Dispatcher {
    pub fn add_stage(&mut self, stage: GrantId, jobs: Vec<Ticket>) {
        self.printouts.insert(stage, Printout::default());
        self.waiting.extend(jobs);
    }

    /// Forgets a stage, and gives what each of its jobs has printed, in job order.
    pub fn remove_stage(&mut self, stage: GrantId) -> impl Iterator<Item = Vec<u8>> + use<> {
        self.waiting.retain(|ticket| ticket.grant() != stage);
        self.printouts.remove(&stage).unwrap_or_default().by_job.into_values()
    }

    pub fn has_stages(&self) -> bool {
        !self.printouts.is_empty()
    }

    /// Keeps the SPUs at work until `is_done`, or as far as `until` lets them run.
    pub fn run(
        &mut self,
        simulator: &Simulator,
        until: Until,
        is_done: impl Fn() -> bool,
        print: &mut dyn FnMut(&[u8]),
    ) {
        // The game may have work of its own on the machine.
        let mut not_ours = Vec::new();
        loop {
            while let Some(spu) = simulator.free_spu()
                && let Some(ticket) = self.waiting.pop_front()
            {
                // The one refusal is of a job whose stage has faulted, which is not to run anyway.
                let _ = simulator.start(ticket, spu);
            }
            if is_done() {
                break;
            }
            let event = simulator.run_until(until);
            let printout = event.ticket().map(|ticket| self.printouts.get_mut(&ticket.grant()));
            match (event, printout) {
                (event, Some(None)) => not_ours.push(event),
                (Event::Printed { ticket, text, .. }, Some(Some(printout))) => {
                    printout.bytes += text.len();
                    printout.by_job.entry(ticket.index()).or_default().extend(text);
                }
                (Event::Ended { ticket, .. }, Some(Some(printout))) => {
                    printout.end_job(ticket.index(), print);
                }
                (Event::Reached | Event::Idle, _) => break,
                _ => {}
            }
        }
        simulator.put_back(not_ours);
    }
}
