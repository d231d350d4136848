//! Finds the instances of a stream that are no longer members of their pool.

use spu_sim::{Permission, occupancy};

use super::Loans;
use super::bind::{BoundStream, Finder};
use crate::stream::{Selection, Shape, Source};

/// Says which instance is dead, if one is, and the fix.
pub(super) fn check(stream: &BoundStream, shape: &Shape<'_>, loans: &Loans) -> Option<String> {
    let is_by_index = match &shape.source {
        // A pool's buffer by itself is every slot, dead ones too, and can only be read.
        Source::Direct { buffer, .. } => {
            loans.get(buffer).filter(|loan| loan.region().permission > Permission::Read)?;
            true
        }
        _ => false,
    };
    let mut finder = Finder::new(loans);
    let lowest = finder.find(stream.extent.lowest)?;
    let is_in_one = stream.extent.highest - lowest.region().address < lowest.region().size;
    if is_in_one && !occupancy::is_kept(lowest)
        || is_by_index && occupancy::are_occupied(lowest, &stream.objects)
    {
        return None;
    }
    let (instance, slot, name) =
        stream.objects.iter().enumerate().find_map(|(instance, &object)| {
            let loan = finder.find(object)?;
            let (slot, occupant) = occupancy::at(loan, object)?;
            let is_alive = if is_by_index {
                occupant.generation != 0
            } else {
                occupant.answers_to(generation(shape, instance))
            };
            (!is_alive).then(|| (instance, slot, &loan.region().name))
        })?;
    let help = if is_by_index {
        "make the indices, or `regroup`, after the despawns"
    } else {
        "set a member's addresses to `Ea::NULL` when it is despawned, or keep its `Handle` and ask \
         `Pool::address` in each frame"
    };
    Some(format!(
        "instance {instance} is a member of pool `{name}` (slot {slot}) that has been despawned; {help}"
    ))
}

/// The generation that came with an instance's address, or 0.
fn generation(shape: &Shape<'_>, instance: usize) -> u32 {
    let Source::Indirect { generations, .. } = &shape.source else { return 0 };
    generations[match &shape.selection {
        Selection::All | Selection::Listed(_) => instance,
        Selection::Range(range) => range.start + instance,
        Selection::Indices(indices) => indices[instance] as usize,
    }]
}
