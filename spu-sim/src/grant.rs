//! The buffers that some work may reach, and the tickets of that work.

use std::fmt;
use std::marker::PhantomData;

use crate::event::RunError;
use crate::memory::Loan;
use crate::simulator::{SharedDriver, Simulator};
use crate::work::Work;

/// Tells a [`Grant`] from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GrantId {
    /// No two grants of a process have the same.
    pub(crate) serial: u64,
    /// Its place among its simulator's open grants.
    pub(crate) place: usize,
}

/// Stands for [`Work`] that has been prepared, until its grant ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ticket {
    pub(crate) grant: GrantId,
    pub(crate) index: usize,
}

impl Ticket {
    /// The grant that it was prepared under.
    pub fn grant(self) -> GrantId {
        self.grant
    }

    /// How much work was prepared under that grant before it.
    pub fn index(self) -> usize {
        self.index
    }
}

/// Lends buffers to some work, and keeps the PPU from them meanwhile.
///
/// Its work is all isolated or all shared, and is checked for races against the rest of its own. Any
/// number of grants can be open at once: borrowing keeps one from writing what another reaches.
///
/// Dropping it stops its work where that stands. Isolated work then has no effect on main memory.
#[must_use = "isolated work takes effect only when its grant is closed"]
pub struct Grant<'a> {
    pub(crate) driver: SharedDriver,
    id: GrantId,
    loans: PhantomData<Loan<'a>>,
}

/// How the work of a [`Grant`] went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closed {
    /// From the making of the grant until its last work ended.
    pub cycles: u64,
    /// The status with which one SPU ended them all, or else the first that is not 0, in the order of
    /// the tickets.
    pub status: u32,
}

impl Simulator {
    /// Lends buffers to the work that will be [prepared](Grant::prepare) under the result. The trace
    /// shows the PPU's waits for that work under `name`. A loan of another simulator's buffer grants
    /// nothing.
    pub fn grant<'a>(&'a self, name: &str, loans: impl IntoIterator<Item = Loan<'a>>) -> Grant<'a> {
        let loans: Vec<Loan<'a>> = loans.into_iter().collect();
        let id = self.driver().open(name, &loans);
        Grant::new(self.shared_driver(), id)
    }
}

impl Grant<'_> {
    pub(crate) fn new(driver: SharedDriver, id: GrantId) -> Self {
        Grant { driver, id, loans: PhantomData }
    }

    /// What its tickets know it by.
    pub fn id(&self) -> GrantId {
        self.id
    }

    /// Readies work for [`Simulator::start`]. Isolated work may begin to run ahead on a host thread,
    /// against what has been committed so far.
    pub fn prepare(&self, work: Work) -> Result<Ticket, RunError> {
        self.driver.lock().prepare(self.id, work)
    }

    /// Whether all its work has ended, or a fault has stopped it, and its events have been heard.
    pub fn is_finished(&self) -> bool {
        self.driver.lock().is_finished(self.id)
    }

    /// Ends the loans, once all its work has ended. The puts of isolated work reach main memory now:
    /// those that were committed, and then the rest in the order of the tickets.
    ///
    /// The error is its work's fault, or a race between two pieces of isolated work. None of their puts
    /// then takes effect.
    pub fn close(self) -> Result<Closed, RunError> {
        self.driver.lock().close(self.id, None)
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        self.driver.lock().release(self.id);
    }
}

impl fmt::Debug for Grant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grant").field("id", &self.id).finish_non_exhaustive()
    }
}
