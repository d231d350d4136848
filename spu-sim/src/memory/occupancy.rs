//! Which elements of a buffer are in use, where its owner says. It goes with every loan of the buffer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Buffer, Loan};

/// What is in one element.
#[derive(Debug, Default)]
pub struct Occupant {
    /// A number above 0 that no other occupant of the element has had, or 0 while it is vacant.
    pub generation: u32,
    /// Every address of the element that is about is an earlier occupant's.
    pub has_stale_address: AtomicBool,
}

impl Clone for Occupant {
    fn clone(&self) -> Occupant {
        Occupant { has_stale_address: self.has_stale_address.load(Relaxed).into(), ..*self }
    }
}

impl Occupant {
    /// Whether an address means this occupant. `generation` is that of the address, or 0 if it has none.
    #[inline]
    pub fn answers_to(&self, generation: u32) -> bool {
        match generation {
            0 => self.generation != 0 && !self.has_stale_address.load(Relaxed),
            _ => generation == self.generation,
        }
    }
}

/// The occupants of a buffer's first elements. The rest are vacant.
#[derive(Clone, Debug)]
pub(super) struct Occupancy {
    element_size: u32,
    occupants: Vec<Occupant>,
}

/// A buffer's occupants. From the first call on it keeps them, and starts with none.
pub fn occupants_mut<T: spu_data::SpuData>(buffer: &mut Buffer<T>) -> &mut Vec<Occupant> {
    let new = || Arc::new(Occupancy { element_size: T::SIZE.max(1) as u32, occupants: Vec::new() });
    &mut Arc::make_mut(buffer.occupancy.get_or_insert_with(new)).occupants
}

/// A buffer's occupants.
pub fn occupants<T>(buffer: &Buffer<T>) -> &[Occupant] {
    buffer.occupancy.as_ref().map_or(&[], |occupancy| &occupancy.occupants)
}

/// Whether the buffer that was lent keeps its occupants.
pub fn is_kept(loan: &Loan<'_>) -> bool {
    loan.occupancy.is_some()
}

/// The index and occupant of the element at `address`, if the buffer keeps them.
#[inline]
pub fn at<'a>(loan: &'a Loan<'_>, address: u32) -> Option<(usize, &'a Occupant)> {
    static VACANT: Occupant = Occupant { generation: 0, has_stale_address: AtomicBool::new(false) };
    let Occupancy { element_size, occupants } = loan.occupancy.as_deref()?;
    let index = ((address - loan.region().address) / element_size) as usize;
    Some((index, occupants.get(index).unwrap_or(&VACANT)))
}

/// Whether the loan has an owner who says that each of these addresses in it is in an element that is in use.
pub fn are_occupied(loan: &Loan<'_>, addresses: &[u32]) -> bool {
    let Some(Occupancy { element_size, occupants }) = loan.occupancy.as_deref() else {
        return false;
    };
    let occupant = |it: &u32| occupants.get(((it - loan.region().address) / element_size) as usize);
    addresses.iter().all(|address| occupant(address).is_some_and(|it| it.generation != 0))
}
