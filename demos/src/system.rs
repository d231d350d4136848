//! A demo's job system, whatever its game state.

use std::path::Path;

use spu_jobsys::{JobSystem, Reload, Result};
use spu_sim::Simulator;

/// The methods of a [`JobSystem`] that whoever runs a demo needs.
pub trait System {
    /// [`JobSystem::simulator_mut`].
    fn simulator(&mut self) -> &mut Simulator;

    /// [`JobSystem::reload`].
    fn reload(&mut self) -> Vec<Reload>;

    /// [`JobSystem::write_editor_files`].
    fn write_editor_files(&self, folder: &Path) -> Result<()>;
}

impl<G> System for JobSystem<G> {
    fn simulator(&mut self) -> &mut Simulator {
        self.simulator_mut()
    }

    fn reload(&mut self) -> Vec<Reload> {
        JobSystem::reload(self)
    }

    fn write_editor_files(&self, folder: &Path) -> Result<()> {
        JobSystem::write_editor_files(self, folder)
    }
}
