//! A front end that reads the text of LLVM IR, as Clang 14 to 22 and rustc write it for 32-bit PowerPC.
//! That target has the SPU's sizes and byte order.
//!
//! ```
//! let ir = r#"
//! target datalayout = "E-m:e-p:32:32-i64:64-n32"
//! declare <4 x float> @spu.fa(<4 x float>, <4 x float>)
//! define <4 x float> @twice(<4 x float> %v) {
//!   %sum = call <4 x float> @spu.fa(<4 x float> %v, <4 x float> %v)
//!   ret <4 x float> %sum
//! }"#;
//! let code = spu_llvm::compile(ir, &spu_llvm::Options::default())?;
//! assert!(code.assembly().contains("twice:"));
//! # Ok::<(), spu_llvm::Error>(())
//! ```
//!
//! `syntax` reads the text, and `lower` makes the SSA form of [`spu_codegen`] from it. Only the exported
//! definitions, and what those use, are read at all.
//!
//! IR that LLVM has optimised is taken too, but its passes fold floats by IEEE's rules and move loads out
//! of their branches. Give the IR from before they run to get the SPU's results and no false faults.
//!
//! # Calls
//!
//! Calls follow the SPU's ABI. A `byval` argument is a struct in registers, and so is an `sret` result,
//! unless it is of a C++ class that C could not declare.
//!
//! # Intrinsics
//!
//! A call of an external function with one of these names makes no call. A suffix such as `.f32` is ignored,
//! so one name may have many signatures. A register is a vector, an `i128`, or a scalar in its preferred slot.
//!
//! | function | is C's |
//! | --- | --- |
//! | `spu.MNEMONIC` | `si_MNEMONIC` |
//! | `spu.move(value)` | `si_from_` or `si_to_` |
//! | `spu.splat(scalar)`, `spu.extract(vector, index)`, `spu.insert(scalar, vector, index)` | `spu_splats`, `spu_extract`, `spu_insert` |
//! | `spu.promote(scalar, index)` | `spu_promote` |
//! | `spu.divide(a, b)` | `a / b` for `vector float` |
//! | `spu.aligned(pointer)` | `__builtin_assume_aligned(pointer, 16)` |
//! | `spu.check(effect, ...)` | `__builtin_check` |
//! | `spu.instance(pointer, size)`, `spu.common(pointer)` | `__builtin_instance`, `__builtin_common` |
//! | `spu.element(pointer, index, size, align, is_fetched)` | `__builtin_element` |
//! | `spu.zone(name, length)` | `SPU_ZONE` |
//! | `spu.count(name, length, value)`, `spu.plot` likewise | `SPU_COUNT`, `SPU_PLOT`; with the suffix `.unsigned` for such a value |
//! | `spu.va_start(list)`, `spu.va_arg(list, size)` | `va_start`, and the address of what `va_arg` gives |

mod lower;
mod syntax;

use spu_codegen::Generated;
use spu_codegen::ir::Line;

/// How to compile.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// For the code generator.
    pub codegen: spu_codegen::Options,
    /// Whether a `float` product fuses with a sum of it even without the flag `contract`.
    pub always_fuses: bool,
    /// See [`Module::is_position_independent`](spu_codegen::ir::Module::is_position_independent).
    pub is_position_independent: bool,
    /// See [`Module::reserved_registers`](spu_codegen::ir::Module::reserved_registers).
    pub reserved_registers: u128,
    /// What messages call the source file at a path. `None` is for the toolchain's own files, whose code is
    /// credited to the line that uses it.
    pub file_name: &'a dyn Fn(&str) -> Option<String>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            codegen: spu_codegen::Options::default(),
            always_fuses: false,
            is_position_independent: false,
            reserved_registers: 0,
            file_name: &|path| Some(path.to_owned()),
        }
    }
}

/// What cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The source file and its line, if the IR says which.
    pub place: Option<(String, u32)>,
    /// What it is.
    pub message: String,
}

impl Error {
    fn at(line: Line, files: &[String], message: String) -> Error {
        let place = (line != Line::NONE).then(|| (files[line.file as usize].clone(), line.number));
        Error { place, message }
    }
}

/// A result whose error is a message that has no place yet.
type Result<T> = std::result::Result<T, String>;

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(format!("{what} is not supported on the SPU"))
}

/// Compiles one module.
pub fn compile(ir: &str, options: &Options) -> std::result::Result<Generated, Error> {
    let source = syntax::Module::index(ir).map_err(|message| Error { place: None, message })?;
    let module = lower::lower(&source, options)?;
    let files = module.files.clone();
    spu_codegen::generate(module, options.codegen)
        .map_err(|error| Error::at(error.line, &files, error.message))
}
