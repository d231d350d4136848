//! A processor that no code is made for.

use super::FlagReader;

pub const FLAG_READER: Option<FlagReader> = None;

pub fn is_suitable() -> bool {
    false
}

/// # Safety
/// None is needed: there is no code to call.
pub unsafe fn call(_: *const u8, _: [usize; 6], _: bool) {
    unreachable!("no compiler can be made on this host")
}
