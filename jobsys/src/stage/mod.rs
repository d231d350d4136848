//! Stages: the groups that run together, and the memory that they borrow.

mod bind;
mod extras;
mod join;
mod members;
mod node;
mod overlap;
mod uses;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spu_data::SpuData;
use spu_sim::{Buffer, Loan, Permission, nested};

pub(crate) use bind::{BoundGroup, BoundStream, Finder, lent_buffer};
pub(crate) use extras::BoundTable;
pub use join::Join;
pub(crate) use node::{Check, Node, NodeTask};
pub(crate) use overlap::check as check_overlap;
pub use uses::Portion;
pub(crate) use uses::Use;

use crate::atomic_pool::PoolState;
use crate::error::Error;
use crate::frame_check::Renewal;
use crate::stream::{Lent, Target};

/// The stages that every game has, in the order of their numbers.
pub(crate) const STANDARD: [&str; 3] = ["preupdate", "update", "postupdate"];

/// Loans by address. It is for their holder to borrow the buffers.
pub(crate) type Loans = BTreeMap<u32, Loan<'static>>;

/// Groups whose jobs run at the same time, in any order. It runs as a [`Graph`](crate::Graph) of one node.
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
    pub(crate) loans: Loans,
    buffers: PhantomData<Loan<'a>>,
    /// A graph keeps its loans and nodes in a stage too, so that whatever joins the one joins the other.
    pub(crate) is_graph: bool,
    pub(crate) nodes: Vec<Node>,
    /// A group joins the last node, and does not start one.
    pub(crate) has_open_node: bool,
    /// The buffers that a graph's nodes so far may write.
    pub(crate) written: HashSet<u32>,
    /// While one item joins a graph, the buffers that it has lent for writing.
    pub(crate) open_loans: Option<Vec<u32>>,
    writable_by_type: HashMap<Target, Vec<u32>>,
    /// By the buffer of some writable lists' headers, that of their items.
    pub(crate) list_items: HashMap<u32, u32>,
    /// Loans that share an address with another, and so come from another system's memory.
    pub(crate) displaced: Vec<Loan<'static>>,
    /// The atomic pools that it has borrowed.
    pub(crate) pools: HashSet<PoolState>,
    /// Set when it has ended well.
    pub(crate) ran: Vec<Arc<AtomicBool>>,
    /// By buffer, what is set when a group that writes it has ended well.
    pub(crate) on_write: HashMap<u32, Arc<AtomicBool>>,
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
            buffers: PhantomData,
            is_graph: false,
            nodes: vec![Node { is_stage: true, ..Node::new(name.into()) }],
            has_open_node: true,
            written: HashSet::new(),
            open_loans: None,
            writable_by_type: HashMap::new(),
            list_items: HashMap::new(),
            displaced: Vec::new(),
            pools: HashSet::new(),
            ran: Vec::new(),
            on_write: HashMap::new(),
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

    pub(crate) fn groups(&self) -> impl Iterator<Item = &BoundGroup> {
        self.nodes.iter().flat_map(|node| &node.groups)
    }

    fn take<T>(&mut self, len: usize, loan: Loan<'a>) -> Lent<T> {
        let region = loan.region();
        let lent = Lent::new(region, len);
        if region.permission > Permission::Read {
            self.writable_by_type
                .entry(Target::of_elements(region))
                .or_default()
                .push(region.address);
            if let Some(open_loans) = &mut self.open_loans {
                open_loans.push(region.address);
            }
        }
        self.displaced.extend(self.loans.insert(lent.address(), nested::detach(loan)));
        lent
    }
}

impl fmt::Debug for Stage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("name", &self.name)
            .field("groups", &self.groups().count())
            .finish_non_exhaustive()
    }
}
