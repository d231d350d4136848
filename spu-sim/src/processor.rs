//! What makes the host's own loops faster: its caches' hints, and its wider instructions.

/// Has the host start to fetch the start of `value`, which will be wanted soon.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast()) }
    }
}

/// Copies whole quadwords, of which other threads may be using either side.
///
/// To them this is what a relaxed atomic load and store of each byte would be, but Rust would make those one
/// at a time. A long copy also spares the host reading the lines that it overwrites.
///
/// # Safety
/// Both sides must have `size` bytes, and lie apart. Other threads may reach them only through atomics.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) unsafe fn copy_quadwords(from: *const u8, to: *mut u8, size: usize) {
    /// Below this, `rep movsb` takes longer to start than a loop takes in all.
    const LONG: usize = 1024;
    // SAFETY: the caller vouches for the bytes. Rust keeps the direction flag clear.
    unsafe {
        if size >= LONG {
            return std::arch::asm!(
                "rep movsb",
                inout("rsi") from => _,
                inout("rdi") to => _,
                inout("rcx") size => _,
                options(nostack, preserves_flags),
            );
        }
        for offset in (0..size / 16).map(|quadword| 16 * quadword) {
            std::arch::asm!(
                "movups {value}, [{from} + {offset}]",
                "movups [{to} + {offset}], {value}",
                from = in(reg) from,
                to = in(reg) to,
                offset = in(reg) offset,
                value = out(xmm_reg) _,
                options(nostack, preserves_flags),
            );
        }
    }
}

/// Runs `work`, of which all that is inlined here may use AVX2 and BMI if the host has them.
#[inline(always)]
pub(crate) fn accelerated<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the host has just said that it has both.
        return unsafe { wide(work) };
    }
    work()
}

/// The same, if the work `is_long` enough to gain by that.
#[inline(always)]
pub(crate) fn accelerated_if<R>(is_long: bool, work: impl FnOnce() -> R) -> R {
    if is_long { accelerated(work) } else { work() }
}
