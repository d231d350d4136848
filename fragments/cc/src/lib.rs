//! A C compiler for the Cell SPU: C11 with the GNU and SPU extensions in, machine code out.
//!
//! ```
//! use spu_source::{Loader, SourceFile};
//!
//! let file = SourceFile::new("twice.c", "vector float twice(vector float v) { return v + v; }");
//! let output = spu_cc::compile(&file, &mut Loader::new(), &spu_cc::Options::default())?;
//! assert!(output.code.assembly().contains("twice:"));
//! # Ok::<(), spu_source::Diagnostics>(())
//! ```
//!
//! The modules read in the order of the stages: `lexer`, `preprocess`, `parse` (which has `check`
//! give each expression its type, and builds a `tree`), and `lower`, which makes the SSA form
//! of [`spu_codegen`]. `describe` tells that what a debugger needs.

mod check;
mod describe;
mod fold;
mod lexer;
mod limits;
mod literal;
mod lower;
mod name;
mod options;
mod parse;
mod preprocess;
mod report;
mod runtime;
mod token;
mod tree;
mod types;

use bumpalo::Bump;
use spu_codegen::Generated;
use spu_source::{Diagnostic, Diagnostics, Loader, SourceFile};

use crate::name::Names;
pub use crate::options::{Dialect, Headers, OptLevel, Options};
use crate::preprocess::Purpose;
use crate::report::Reporter;
pub use crate::runtime::RUNTIME;

/// The headers that belong to the compiler, as `(name, text)`. It finds them by itself.
pub const HEADERS: &[(&str, &str)] = &[
    ("spu_cache.h", include_str!("../include/spu_cache.h")),
    ("spu_intrinsics.h", include_str!("../include/spu_intrinsics.h")),
    ("spu_mfcio.h", include_str!("../include/spu_mfcio.h")),
    ("vec_types.h", include_str!("../include/vec_types.h")),
];

/// The `.ident` of an object that was compiled to be position-independent.
pub const POSITION_INDEPENDENT: &str = "position-independent";

/// A header that has clang accept SPU C, for editors. It declares what this compiler knows by itself.
pub fn editor_prelude() -> String {
    include_str!("../include/editor.h").to_owned() + &builtins_for_clang()
}

/// What this compiler knows by itself, as a header for Clang, in C and in C++. Its functions have the names
/// that the front end for LLVM's IR knows them by.
pub fn builtins_for_clang() -> String {
    include_str!("../include/clang.h").to_owned() + &check::intrinsics_for_clang()
}

/// A compiled translation unit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its code and data, which can be had as an object or as assembly.
    pub code: Generated,
    /// What looked wrong, though it compiled.
    pub warnings: Diagnostics,
}

/// Compiles one translation unit. `loader` finds what it includes.
pub fn compile(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
) -> Result<Output, Diagnostics> {
    let output = compile_if(file, loader, options, |_| true)?;
    Ok(output.expect("it was wanted"))
}

/// The same, if `is_wanted` says so once the unit has been preprocessed. It is given a function that
/// prints the tokens, by which a cache can know the unit.
pub fn compile_if(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
    is_wanted: impl FnOnce(&dyn Fn() -> String) -> bool + Send,
) -> Result<Option<Output>, Diagnostics> {
    loader.add_embedded(HEADERS);
    on_large_stack(|| {
        let arena = Bump::new();
        let mut reporter = Reporter::new(options.dialect.follows_gcc);
        let mut names = Names::new(&arena, options.dialect.lacks_restrict);
        let purpose = Purpose::Compile;
        let tokens =
            preprocess::preprocess(file, loader, options, purpose, &mut names, &mut reporter);
        let print = || preprocess::print(&tokens, &reporter.map, purpose.language());
        if !reporter.has_errors() && !is_wanted(&print) {
            return Ok(None);
        }
        let unit = parse::parse(&tokens, options.dialect, &arena, &mut names, &mut reporter);
        match translate(&unit, options, &mut reporter) {
            Some(code) => Ok(Some(Output { code, warnings: reporter.diagnostics })),
            None => Err(reporter.diagnostics),
        }
    })
}

fn translate(
    unit: &tree::Unit<'_>,
    options: &Options,
    reporter: &mut Reporter,
) -> Option<Generated> {
    if !reporter.has_errors() {
        check::check_results(unit, reporter);
    }
    if reporter.has_errors() {
        return None;
    }
    let lowered = lower::lower(unit, options, reporter);
    if reporter.has_errors() {
        return None;
    }
    match spu_codegen::generate(lowered.module, options.codegen()) {
        Ok(code) => Some(code),
        Err(error) => {
            reporter.error(Diagnostic::error(
                lowered.lines.span(error.line, &reporter.map),
                error.message,
            ));
            None
        }
    }
}

/// Preprocesses C. The text has GCC's `# LINE "file"` markers.
pub fn preprocess(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
) -> Result<String, Diagnostics> {
    print_preprocessed(file, loader, options, Purpose::PrintC)
}

/// Preprocesses assembly, as for a `.S` file. `__ASSEMBLER__` is defined, and a `#` that starts no
/// directive starts a comment.
pub fn preprocess_assembly(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
) -> Result<String, Diagnostics> {
    print_preprocessed(file, loader, options, Purpose::PrintAssembly)
}

/// The macros that are defined at the end of a C file, as `#define` lines in the order of their names.
pub fn macros(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
) -> Result<String, Diagnostics> {
    print_preprocessed(file, loader, options, Purpose::PrintMacros)
}

fn print_preprocessed(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
    purpose: Purpose,
) -> Result<String, Diagnostics> {
    loader.add_embedded(HEADERS);
    on_large_stack(|| {
        let (arena, mut reporter) = (Bump::new(), Reporter::default());
        let mut names = Names::new(&arena, false);
        let tokens =
            preprocess::preprocess(file, loader, options, purpose, &mut names, &mut reporter);
        if reporter.has_errors() {
            return Err(reporter.diagnostics);
        }
        if purpose == Purpose::PrintMacros {
            return Ok(tokens.macros.concat());
        }
        Ok(preprocess::print(&tokens, &reporter.map, purpose.language()))
    })
}

/// Runs `work` on a thread of its own, so that deep nesting is safe whatever the caller's stack.
fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("spu-cc".into()).stack_size(limits::STACK);
        match builder.spawn_scoped(scope, work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => {
                let error = Diagnostic::error(None, format!("cannot start the compiler: {error}"));
                Err(Diagnostics::single(&Default::default(), error))
            }
        }
    })
}
