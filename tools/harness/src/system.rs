//! A game's job system, whatever its game state.

use std::path::Path;

use spu_jobsys::tuning::Results;
use spu_jobsys::{JobSystem, Reload, Result, UpdateHandle};
use spu_sim::Simulator;

/// The methods of a [`JobSystem`] that the harness needs. Every job system has them.
pub trait System {
    /// [`JobSystem::simulator_mut`].
    fn simulator(&mut self) -> &mut Simulator;

    /// [`JobSystem::update_types`].
    fn update_types(&self) -> Vec<UpdateHandle>;

    /// [`JobSystem::results`].
    fn results(&mut self) -> Results;

    /// [`JobSystem::wait_for_all`].
    fn wait_for_all(&self) -> Result<()>;

    /// [`JobSystem::reload`].
    fn reload(&mut self) -> Vec<Reload>;

    /// [`JobSystem::write_editor_files`].
    fn write_editor_files(&self, folder: &Path) -> Result<()>;
}

impl<G> System for JobSystem<G> {
    fn simulator(&mut self) -> &mut Simulator {
        self.simulator_mut()
    }

    fn update_types(&self) -> Vec<UpdateHandle> {
        JobSystem::update_types(self)
    }

    fn results(&mut self) -> Results {
        JobSystem::results(self)
    }

    fn wait_for_all(&self) -> Result<()> {
        JobSystem::wait_for_all(self)
    }

    fn reload(&mut self) -> Vec<Reload> {
        JobSystem::reload(self)
    }

    fn write_editor_files(&self, folder: &Path) -> Result<()> {
        JobSystem::write_editor_files(self, folder)
    }
}
