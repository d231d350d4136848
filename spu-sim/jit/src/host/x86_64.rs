//! x86-64, with AVX2 and FMA.

use super::FlagReader;

/// Truncates, reads denormals as zero, flushes them to zero, masks every exception, and has no flag up.
const SPU_MXCSR: u32 = 0xFFC0;

pub const FLAG_READER: Option<FlagReader> =
    Some(FlagReader { function: read_flags, out_of_range: 0b1_1000 });

// SAFETY: it is a whole function. Only generated code calls it, with the address of a word in `rdi`.
#[unsafe(naked)]
unsafe extern "C" fn read_flags() {
    std::arch::naked_asm!("stmxcsr [rdi]", "ret");
}

pub fn is_suitable() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Calls a System V function, under the SPU's float rules if it `has_floats`. Rust code may never
/// run under those, so one block of assembly sets them, calls, and restores the host's.
///
/// # Safety
/// `function` must be safe to call with `arguments`.
#[inline]
pub unsafe fn call(function: *const u8, arguments: [usize; 6], has_floats: bool) {
    // SAFETY: the caller vouches for the function. The stack is aligned for a call on entry, and
    // the block leaves it and MXCSR as it found them.
    unsafe {
        std::arch::asm!(
            "test r10d, r10d",
            "jnz 2f",
            "call rax",
            "jmp 3f",
            "2:",
            "sub rsp, 16",
            "stmxcsr [rsp]",
            "mov dword ptr [rsp + 4], {mxcsr}",
            "ldmxcsr [rsp + 4]",
            "call rax",
            "ldmxcsr [rsp]",
            "add rsp, 16",
            "3:",
            mxcsr = const SPU_MXCSR,
            in("rax") function,
            in("r10") u32::from(has_floats),
            in("rdi") arguments[0],
            in("rsi") arguments[1],
            in("rdx") arguments[2],
            in("rcx") arguments[3],
            in("r8") arguments[4],
            in("r9") arguments[5],
            clobber_abi("sysv64"),
        );
    }
}
