//! Says which zone each stretch of a finished function lies in.

use spu_asm::checks::{Unit, ZoneStart};
use spu_asm::debug::Stretch;
use spu_isa::marks::{Mark, MarkKind};

use crate::ir::Scope;

/// Adds the zones of the function that was written last. The unit's first marks are the module's.
pub(super) fn add_zones(unit: &mut Unit, scopes: &[Scope], stretches: &[Stretch]) {
    if scopes.iter().all(|scope| scope.zone.is_none()) {
        return;
    }
    let mut zone_of_scope: Vec<Option<u32>> = Vec::new();
    for scope in scopes {
        let outer = zone_of_scope.get(scope.parent as usize).copied().flatten();
        let own = scope.zone.map(|mark| {
            let copy = Mark { kind: MarkKind::Zone(outer), ..unit.marks[mark as usize].clone() };
            unit.marks.push(copy);
            unit.marks.len() as u32 - 1
        });
        zone_of_scope.push(own.or(outer));
    }
    let last = unit.pieces.last().expect("a function starts a piece");
    let starts = stretches.iter().map(|it| (&it.label, it.offset, zone_of_scope[it.scope]));
    let mut present = None;
    for (label, offset, zone) in starts.chain([(&last.label, last.size, None)]) {
        if std::mem::replace(&mut present, zone) != zone {
            unit.zones.push(ZoneStart { label: label.clone(), offset, zone });
        }
    }
}
