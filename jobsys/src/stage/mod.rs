//! Stages: the groups that run together, and the memory that they borrow.

mod bind;
mod extras;
mod join;
mod members;
mod overlap;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spu_data::SpuData;
use spu_sim::{Buffer, Loan};

pub(crate) use bind::{BoundGroup, BoundStream, Finder};
pub(crate) use extras::BoundTable;
pub use join::Join;

use crate::atomic_pool::PoolState;
use crate::error::{Error, Result};
use crate::frame_check::Renewal;
use crate::group::Group;
use crate::stream::Lent;

/// The stages that every game has, in the order of their numbers.
pub(crate) const STANDARD: [&str; 3] = ["preupdate", "update", "postupdate"];

/// Loans by address.
pub(crate) type Loans<'a> = BTreeMap<u32, Loan<'a>>;

/// Groups whose jobs run at the same time, in any order.
///
/// A stage borrows the buffers that its jobs may reach until it has been waited for, so the PPU
/// cannot touch them meanwhile:
///
/// ```compile_fail,E0499
/// # use spu_jobsys::*;
/// # fn frame(system: &mut JobSystem, trucks: &mut Buffer<u32>) -> Result<()> {
/// let mut stage = Stage::update();
/// stage.lend_mut(trucks);
/// let running = system.kick(stage)?;
/// trucks.set(0, &1);
/// running.wait()?;
/// # Ok(()) }
/// ```
#[must_use = "a stage does nothing until it is run or kicked"]
pub struct Stage<'a> {
    pub(crate) name: String,
    pub(crate) loans: Loans<'a>,
    pub(crate) groups: Vec<BoundGroup>,
    /// Loans that share an address with another, and so come from another system's memory.
    pub(crate) displaced: Vec<Loan<'a>>,
    /// The atomic pools that it has borrowed.
    pub(crate) pools: Vec<PoolState>,
    /// Set when it has ended well.
    pub(crate) ran: Vec<Arc<AtomicBool>>,
    /// The same, if one of its streams writes among those addresses.
    pub(crate) on_write: Vec<(Range<u32>, Arc<AtomicBool>)>,
    /// What it has borrowed that must be this frame's.
    pub(crate) renewals: Vec<Arc<Renewal>>,
    /// The first error that it has if its system has checks.
    pub(crate) mistake: Option<Error>,
    pub(crate) is_repeated: bool,
}

impl<'a> Stage<'a> {
    /// An empty stage of the game's own.
    pub fn named(name: &str) -> Self {
        Stage {
            name: name.into(),
            loans: Loans::new(),
            groups: Vec::new(),
            displaced: Vec::new(),
            pools: Vec::new(),
            ran: Vec::new(),
            on_write: Vec::new(),
            renewals: Vec::new(),
            mistake: None,
            is_repeated: false,
        }
    }

    /// An empty preupdate stage.
    pub fn preupdate() -> Self {
        Stage::named(STANDARD[0])
    }

    /// An empty update stage.
    pub fn update() -> Self {
        Stage::named(STANDARD[1])
    }

    /// An empty postupdate stage.
    pub fn postupdate() -> Self {
        Stage::named(STANDARD[2])
    }

    /// Says that such a stage may run any number of times in one frame, as a solver's step does.
    ///
    /// Otherwise a frame is taken to lack its [end](crate::JobSystem::end_frame), which is an error, once
    /// a standard stage has updated the same instances 32 times in it, or any has been kicked 512 times.
    pub fn repeated(self) -> Self {
        Stage { is_repeated: true, ..self }
    }

    /// Adds data, which it borrows, or work, which it will run. [`Join`] lists both, with what they give.
    ///
    /// A group's buffers must have been added or lent before it. If a group is not well formed, the
    /// stage stays as it was.
    pub fn add<J: Join<'a>>(&mut self, item: J) -> J::Output {
        item.join(self)
    }

    /// Lets its jobs read a buffer that they reach by address.
    pub fn lend<T: SpuData>(&mut self, buffer: &'a Buffer<T>) -> Lent<T> {
        self.take(buffer.len(), buffer.lend())
    }

    /// Lets its jobs read and write a buffer that they reach by address.
    pub fn lend_mut<T: SpuData>(&mut self, buffer: &'a mut Buffer<T>) -> Lent<T> {
        self.take(buffer.len(), buffer.lend_mut())
    }

    /// Lets its jobs read and write a buffer, with atomic commands too.
    pub fn lend_atomic<T: SpuData>(&mut self, buffer: &'a mut Buffer<T>) -> Lent<T> {
        self.take(buffer.len(), buffer.lend_atomic())
    }

    fn add_group(&mut self, group: Group<'_>) -> Result<()> {
        let _span = tracing::info_span!("bind group").entered();
        if let Some((name, _)) = group.pools.iter().find(|(_, pool)| !self.pools.contains(pool)) {
            let problem = format!("pool `{name}` was lent to another stage, and not to this one");
            return Err(group.update_type.declaration().error(problem));
        }
        let (group, mistake) = bind::bind(group, &self.loans)?;
        self.groups.push(group);
        self.mistake = self.mistake.take().or(mistake);
        Ok(())
    }

    /// Refuses elements that two instances share, if one of them may write.
    pub(crate) fn check_overlap(&self) -> Result<()> {
        overlap::check(&self.groups)
    }

    fn take<T>(&mut self, len: usize, loan: Loan<'a>) -> Lent<T> {
        let lent = Lent::new(loan.region(), len);
        self.displaced.extend(self.loans.insert(lent.address(), loan));
        lent
    }
}

impl fmt::Debug for Stage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("name", &self.name)
            .field("groups", &self.groups.len())
            .finish_non_exhaustive()
    }
}
