//! The back end: from the IR to assembly text.

mod analysis;
mod lower;
mod machine;
mod opt;
mod program;

use crate::ir::{Definition, Line, Linkage, Module};
pub use machine::Outline;
use opt::fpscr;
use program::Program;

/// The routines that generated code may call, as members of a library: each file's name, the symbols
/// that it defines, and its text.
pub const RUNTIME: &[(&str, &[&str], &str)] = &[
    (
        "divide32.c",
        &["__divsi3", "__modsi3", "__udivsi3", "__umodsi3"],
        include_str!("../../runtime/divide32.c"),
    ),
    (
        "divide64.c",
        &["__divdi3", "__moddi3", "__udivdi3", "__umoddi3"],
        include_str!("../../runtime/divide64.c"),
    ),
    ("divide_double.c", &["__divdf3"], include_str!("../../runtime/divide_double.c")),
    (
        "convert.c",
        &["__fixdfdi", "__fixdfsi", "__fixunsdfdi", "__fixunsdfsi", "__floatdisf", "__floatundisf"],
        include_str!("../../runtime/convert.c"),
    ),
];

/// How hard to optimise, and for what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// `-O0`: every load, store and call happens in the source's order.
    None,
    /// `-Os`: small code.
    Size,
    /// `-O2`: fast code.
    #[default]
    Speed,
}

/// Something wrong with the program that shows only once it is optimised.
#[derive(Clone, Debug)]
pub struct Error {
    /// Where it is.
    pub line: Line,
    /// What it is.
    pub message: String,
}

/// Optimises a module and writes it as assembly, with the outline of each function.
/// `fpscr_is_used` says that another module reads or writes the FPSCR.
pub fn generate(
    module: Module,
    level: OptLevel,
    fpscr_is_used: bool,
) -> Result<(String, Vec<Outline>), Error> {
    let (mut program, mut functions) = Program::new(module.symbols);
    if fpscr_is_used
        || functions.iter().flatten().any(fpscr::is_used_by)
        || module.assembly.iter().any(|text| fpscr::is_named_in(text))
    {
        functions.iter_mut().flatten().for_each(fpscr::fence_floats);
    }
    opt::optimise(&mut program, &mut functions, level);
    let mut used = program.used_symbols(&functions);
    used.sort_unstable();
    let mut printer = machine::Printer::new(&program, &module.files, &module.assembly);
    let mut outlines = Vec::new();
    for symbol in used.into_iter().filter(|&symbol| program[symbol].linkage != Linkage::InlineOnly)
    {
        match (functions[symbol.index()].take(), &program[symbol].definition) {
            (Some(function), _) => {
                let files = &module.files;
                outlines.push(machine::compile(
                    &mut printer,
                    &program,
                    files,
                    symbol,
                    function,
                    level,
                )?)
            }
            (_, Definition::Data(data)) => printer.object(symbol, data),
            (_, Definition::Alias(target)) => printer.declaration(symbol, Some(*target)),
            _ => printer.declaration(symbol, None),
        }
    }
    Ok((printer.finish(), outlines))
}
