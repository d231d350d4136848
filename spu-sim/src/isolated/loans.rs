//! What one piece of work may reach of its grant's loans.

use std::ops::Range;

use super::Scope;
use crate::memory::{Permission, Refusal, Region};
use crate::nested::Window;
use crate::work::Work;

/// Finds the loans of a list's elements, which mostly share one.
pub(super) struct Loans<'a> {
    scope: &'a Scope,
    last: Option<&'a Region>,
    /// These three are of `last`.
    start: u32,
    size: u32,
    is_changeable: bool,
}

impl<'a> Loans<'a> {
    pub fn new(scope: &'a Scope) -> Loans<'a> {
        Loans { scope, last: None, start: 0, size: 0, is_changeable: false }
    }

    #[inline(always)]
    pub fn containing(&mut self, address: u32) -> Option<&'a Region> {
        if address.wrapping_sub(self.start) >= self.size {
            self.last = self.scope.regions.containing(address);
            (self.start, self.size) =
                self.last.map_or((0, 0), |region| (region.address, region.end() - region.address));
            self.is_changeable = self.last.is_some_and(|region| self.scope.is_changeable(region));
        }
        self.last
    }

    /// Whether the byte at `address` may change while the grant is open.
    #[inline(always)]
    pub fn is_changeable(&mut self, address: u32) -> bool {
        self.containing(address);
        self.is_changeable
    }
}

/// Checks a transfer against its loan and the work's windows, as [`Port::admit`](crate::mfc::Port::admit) does.
#[inline(always)]
pub(super) fn admit(
    scope: &Scope,
    work: &Work,
    ea: u64,
    size: u32,
    needed: Permission,
) -> Result<Range<u32>, Refusal> {
    let loan = scope.regions.admit(ea, size, needed)?;
    let Some(windows) = &work.windows else { return Ok(loan) };
    let start = ea as u32;
    let mut admitted = start..start;
    while admitted.end < start + size {
        let next = admitted.end;
        let admits = |it: &&Window| it.addresses.contains(&next) && it.permission >= needed;
        let Some(Window { addresses, .. }) = windows.iter().find(admits) else {
            let region = scope.regions.containing(next).ok_or(None)?;
            if region.permission == Permission::Read {
                return Ok(loan);
            }
            return Err(Some(outside_windows(windows, region, next, needed)));
        };
        admitted = admitted.start.min(addresses.start)..addresses.end;
    }
    Ok(admitted.start.max(loan.start)..admitted.end.min(loan.end))
}

#[cold]
fn outside_windows(
    windows: &[Window],
    region: &Region,
    address: u32,
    needed: Permission,
) -> (String, &'static str) {
    let name = &region.name;
    let is_in_buffer = |it: &&Window| (region.address..region.end()).contains(&it.addresses.start);
    let given = match windows.iter().find(is_in_buffer) {
        None => "none of it".into(),
        Some(Window { addresses, permission, .. }) => format!(
            "bytes {}..{}{}",
            addresses.start - region.address,
            addresses.end - region.address,
            if *permission == Permission::Read { " to read" } else { "" }
        ),
    };
    let cause = format!(
        "that is byte {} of `{name}`, which is on loan for other groups to change, and this job has {given}",
        address - region.address
    );
    let help = match needed {
        Permission::Read => "declare what the fragment gets by address, with `Group::reads`",
        _ => "declare what the fragment changes by address, with `Group::writes`",
    };
    (cause, help)
}
