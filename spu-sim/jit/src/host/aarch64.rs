//! 64-bit Arm.

use super::FlagReader;

/// Truncates, reads denormals as zero and flushes them to zero, and traps nothing.
const SPU_FPCR: u64 = 0b111 << 22;

/// Reading FPSR drains the pipeline of many Arm cores, so all arithmetic is guarded.
pub const FLAG_READER: Option<FlagReader> = None;

pub fn is_suitable() -> bool {
    true
}

/// Calls a function, under the SPU's float rules if it `has_floats`. Rust code may never run under
/// those, so one block of assembly sets them, calls, and restores the host's.
///
/// # Safety
/// `function` must be safe to call with `arguments`.
#[inline]
pub unsafe fn call(function: *const u8, arguments: [usize; 6], has_floats: bool) {
    // SAFETY: the caller vouches for the function, which preserves x20. The block leaves FPCR as it
    // found it. `isb` is what the architecture asks before code that another core has written.
    unsafe {
        std::arch::asm!(
            "isb",
            "cbnz w10, 2f",
            "blr x9",
            "b 3f",
            "2:",
            "mrs x20, fpcr",
            "msr fpcr, x11",
            "blr x9",
            "msr fpcr, x20",
            "3:",
            in("x9") function,
            in("x10") u64::from(has_floats),
            in("x11") SPU_FPCR,
            out("x20") _,
            in("x0") arguments[0],
            in("x1") arguments[1],
            in("x2") arguments[2],
            in("x3") arguments[3],
            in("x4") arguments[4],
            in("x5") arguments[5],
            clobber_abi("C"),
        );
    }
}
