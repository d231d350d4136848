//! The `stop` codes that the simulator answers, in stand-alone programs and in jobs alike.
//!
//! A service takes its arguments in the preferred slots of `$3` onwards, leaves its result in `$3`,
//! changes no other register, and resumes at the next instruction. A stream is 1 for standard
//! output, 2 for standard error, 3 for standard input, or what newlib's `fopen` call gave. A write to
//! one that fails gives the error's number, negated. `next` and `skip` are the two pointers of a `va_list`.

/// `stop EXIT + n` ends a stand-alone program with status `n`, 0 to 255.
pub const EXIT: u16 = 0x2000;
/// `printf(format, ...)`, with the arguments where the ABI leaves them on entry to a function.
pub const PRINTF: u16 = 0x3000;
/// `(stream, format, next, skip)`: prints, and gives the length of the text.
pub const VFPRINTF: u16 = 0x3001;
/// `(buffer, size, format, next, skip)`: as C's `vsnprintf`.
pub const VSNPRINTF: u16 = 0x3002;
/// `(stream, address, length)`: prints bytes, and gives the length.
pub const WRITE: u16 = 0x3003;
/// `(format, ...)`, passed as for [`PRINTF`]: stops with a `halt` fault that has this message.
pub const FAIL: u16 = 0x3004;
/// `(bytes)`: grows the heap, which starts at the image's end, by `bytes` rounded up to 16. Gives
/// the address of the new memory, or 0 if it would come too near the stack (in a job, always).
pub const GROW_HEAP: u16 = 0x3005;
/// `(buffer, size, high, low, style)`: as [`VSNPRINTF`], for the float with these bits as Rust formats it.
/// The style's low byte is `?`, `e`, `E` or a space. Bit 8 says that the float is an `f32`, and bit 9 that
/// the high 16 bits are a precision.
pub const FORMAT_FLOAT: u16 = 0x3006;
/// Calls the host side of a job, which gives the arguments their meaning. A stand-alone program has
/// none.
pub const CALL: u16 = 0x3100;
