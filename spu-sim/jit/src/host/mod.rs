//! What differs between the processors that code can be made for: how it is called, and the three
//! vector operations for which Cranelift's portable ones would cost x86-64 more.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "other.rs")]
mod processor;

pub use processor::{FLAG_READER, call, is_suitable};

/// Whether the translation may use x86-64's own instructions.
pub const IS_X86: bool = cfg!(target_arch = "x86_64");

/// A function that stores the host's float flags at the address that it is given. It changes no register.
#[derive(Clone, Copy)]
pub struct FlagReader {
    pub function: unsafe extern "C" fn(),
    /// The bits for overflow and underflow.
    pub out_of_range: u32,
}
