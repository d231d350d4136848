//! Compiles SPU code to host code with Cranelift.
