//! Structs declared once for Rust, C and SPU assembly.
