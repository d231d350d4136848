//! Grants within a grant, for a scheduler whose work depends on other work.
//!
//! The *outer* grant has the loans, and is what the profile and the PPU's waits know. Each *inner* one
//! has some work, which is checked for races against its own, faults by itself, and reaches main memory
//! when it is closed, while other work runs. So the scheduler must keep inner grants from using the same
//! bytes at the same time, and [`Window`]s hold their work to what it has assumed.
//!
//! Nothing here borrows. The scheduler's own types must keep the PPU from the buffers.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use spu_data::SpuData;

use crate::event::RunError;
use crate::grant::{Closed, Grant, Ticket};
pub use crate::memory::Undo;
use crate::memory::{Buffer, Loan, Permission};
use crate::simulator::Simulator;
use crate::work::Work;

/// Some bytes of a writable loan that one piece of work may use.
#[derive(Clone, Debug)]
pub struct Window {
    /// The bytes.
    pub addresses: Range<u32>,
    /// What it may do with them.
    pub permission: Permission,
    /// No other work of its grant has any of them, so [`pass_on`] may write them.
    pub is_passed_on: bool,
}

/// The same loan, which no longer borrows its buffer.
pub fn detach(loan: Loan<'_>) -> Loan<'static> {
    loan.detach()
}

/// Opens an outer grant. It must outlive its inner ones.
pub fn outer<'a>(
    simulator: &Simulator,
    name: &str,
    loans: impl IntoIterator<Item = &'a Loan<'a>>,
) -> Grant<'static> {
    let id = simulator.driver().open(name, loans);
    Grant::new(simulator.shared_driver(), id)
}

/// Opens an inner grant. Its work can start from the SPUs' present on, even if the PPU is further.
///
/// `written` has the addresses of the buffers that its work may write, if that is not all that can be.
pub fn inner(outer: &Grant<'_>, written: Option<Vec<u32>>) -> Grant<'static> {
    let id = outer.driver.lock().open_within(outer.id(), written);
    Grant::new(outer.driver.clone(), id)
}

/// Gives work the number that a debugger knows it by. With `windows`, it can use no other part of a
/// writable loan.
pub fn place(work: Work, number: usize, windows: Option<Vec<Window>>) -> Work {
    Work { number: Some(number), windows, ..work }
}

/// Writes to main memory what work that has ended has put in its windows that are passed on.
pub fn pass_on(inner: &Grant<'_>, ticket: Ticket, undo: &mut Undo) {
    inner.driver.lock().pass_on(ticket, undo);
}

/// As [`Grant::close`].
pub fn close(inner: Grant<'_>, undo: Option<&mut Undo>) -> Result<Closed, RunError> {
    inner.driver.lock().close(inner.id(), undo)
}

/// The SPUs that have no work, with a bit for each.
pub fn free_spus(simulator: &Simulator) -> u64 {
    simulator.driver().free_spus()
}

/// The SPUs' present: the time of the last event.
pub fn present(simulator: &Simulator) -> u64 {
    simulator.driver().timeline.now()
}

/// The buffer behind a loan, if its elements are `T`s. It frees nothing when it is dropped, and notes in
/// `undo` what it changes.
pub fn lent_buffer<T: SpuData>(loan: &Loan<'_>, undo: &Arc<Mutex<Undo>>) -> Option<Buffer<T>> {
    Buffer::behind(loan, undo.clone())
}
