//! Data that a game keeps while a graph has it on loan, from one frame to the next.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spu_sim::GrantId;

use super::Graph;
use crate::error::{Error, Result};
use crate::report::StageReport;
use crate::system::JobSystem;

/// Where [`JobSystem::wait_for_all`] leaves what it has waited for.
#[derive(Default)]
pub(crate) enum Outcome {
    #[default]
    InFlight,
    /// With the report, unless it failed.
    Ended(Option<StageReport>),
}

/// Owns some buffers, or whatever else joins a graph, and keeps them while a graph has them on loan. So
/// that graph can stay in flight when the game's function for a frame returns, which a
/// [`Running`](crate::Running) cannot.
///
/// Dropping it stops the graph.
pub struct Background<T> {
    /// It is dropped first, so that the job system writes to no buffer that has been freed.
    kicked: Option<Kicked>,
    data: T,
}

struct Kicked {
    flight: GrantId,
    /// The job system holds this weakly.
    outcome: Arc<Mutex<Outcome>>,
    /// What is on loan, and to whom.
    loans: String,
}

impl Kicked {
    fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn error(&self, help: &str) -> Error {
        Error::OnLoan(format!("{}; {help}", self.loans))
    }
}

impl<T: 'static> Background<T> {
    /// With no graph in flight.
    pub fn new(data: T) -> Self {
        Background { kicked: None, data }
    }

    /// Kicks the graph that `build` makes of the data. That may have no tasks. It is an error if the last
    /// one has not been waited for.
    pub fn kick<G>(
        &mut self,
        system: &JobSystem<G>,
        build: impl for<'a> FnOnce(&'a mut T) -> Result<Graph<'a>>,
    ) -> Result<()> {
        let graph = build(self.get_mut()?)?;
        if !graph.closures.is_empty() {
            let problem = "it has a task, which nothing would run in the background; give it to `JobSystem::kick`";
            return Err(Error::Graph { graph: graph.name.clone(), problem: problem.into() });
        }
        let outcome = Arc::default();
        let (flight, loans) = system.kick_in_background(graph, Arc::downgrade(&outcome))?;
        self.kicked = Some(Kicked { flight, outcome, loans });
        Ok(())
    }

    /// As [`Running::wait`](crate::Running::wait), for the last graph that was kicked. If that has been
    /// waited for already, it gives `None`.
    pub fn wait<G>(&mut self, system: &JobSystem<G>) -> Result<Option<StageReport>> {
        let Some(kicked) = self.kicked.take() else { return Ok(None) };
        if let Outcome::Ended(report) = &mut *kicked.outcome() {
            return Ok(report.take());
        }
        system.wait_for_background(kicked.flight).map(|result| result.map(Some)).unwrap_or_else(
            || {
                Err(self
                    .kicked
                    .insert(kicked)
                    .error("wait for it with the job system that kicked it"))
            },
        )
    }

    /// The data, unless a graph has it on loan.
    pub fn get(&self) -> Result<&T> {
        match &self.kicked {
            Some(kicked) if matches!(*kicked.outcome(), Outcome::InFlight) => {
                Err(kicked.error("call `Background::wait` first"))
            }
            _ => Ok(&self.data),
        }
    }

    /// The same, to change.
    pub fn get_mut(&mut self) -> Result<&mut T> {
        self.get()?;
        Ok(&mut self.data)
    }
}

impl<T> fmt::Debug for Background<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loans = self.kicked.as_ref().map(|kicked| &kicked.loans);
        f.debug_struct("Background").field("loans", &loans).finish_non_exhaustive()
    }
}
