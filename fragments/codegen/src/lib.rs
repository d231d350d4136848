//! An optimiser and code generator for the Cell SPU. It knows no source language: a front end builds
//! an [`ir::Module`], and gets a relocatable [`Object`] for the linker.
//!
//! ```
//! use spu_codegen::ir::{Binary, Builder, Definition, Inlining, Line, Linkage, Module};
//! use spu_codegen::ir::{Parameter, Scalar, Signature};
//! use spu_source::{Loader, SourceFile};
//!
//! let word = Parameter::Scalar(Scalar::I32);
//! let signature = Signature { parameters: vec![word], returns: Some(word) };
//! let (mut builder, arguments) = Builder::new(&signature, Line::NONE);
//! let sum = builder.binary(Binary::Add, Scalar::I32, arguments[0], arguments[0]);
//! builder.ret(Some(sum));
//!
//! let mut module = Module::default();
//! let twice = module.declare("twice", Linkage::External);
//! module[twice].definition = Definition::Function(Box::new(builder.finish(Inlining::Unspecified)));
//!
//! let code = spu_codegen::generate(module, spu_codegen::Options::default())?;
//! assert!(code.assembly().contains("twice:"));
//! let object = code.into_object(&SourceFile::new("twice.ll", ""), &mut Loader::new())?;
//! assert!(object.symbols.iter().any(|symbol| symbol.name == "twice"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The stages are `opt`, whose passes ask `analysis`; `lower`, for what the SPU has no instruction
//! for; and `machine`, which selects, allocates and schedules. A module that breaks the rules in
//! [`ir`]'s documentation is the front end's bug, and may panic.

mod analysis;
pub mod ir;
mod lower;
mod machine;
mod opt;
mod program;

use std::fmt;

use rustc_hash::FxHashMap;
use spu_asm::{Input, Item, assemble};
pub use spu_asm::{Object, debug};
use spu_source::{Diagnostics, Loader, SourceFile};

pub use crate::analysis::dominators::find_dominators;
use crate::ir::{Definition, Line, Linkage, Module};
use crate::opt::fpscr;
use crate::program::Program;

/// How hard to optimise, and for what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// `-O0`: every load, store and call happens in the source's order.
    None,
    /// `-Os`: small code.
    Size,
    /// `-O1`: fast code that has each loop's body once.
    Moderate,
    /// `-O2`: fast code.
    #[default]
    Speed,
}

impl OptLevel {
    fn is_for_speed(self) -> bool {
        matches!(self, OptLevel::Moderate | OptLevel::Speed)
    }
}

/// How to generate code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How hard to optimise.
    pub level: OptLevel,
    /// Whether another module reads or writes the FPSCR, so that float arithmetic must stay as built.
    pub fpscr_is_used: bool,
}

/// Something wrong with the program that shows only once it is optimised.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Where it is.
    pub line: Line,
    /// What it is.
    pub message: String,
}

/// A module's finished code and data, with a section for each symbol.
#[derive(Clone, Debug)]
pub struct Generated {
    items: Vec<Item>,
    declarations: debug::Unit,
    checks: spu_asm::checks::Unit,
    /// The alignment that the code relies on, of each symbol that another module may define.
    assumed_alignments: FxHashMap<String, u32>,
}

impl Generated {
    /// Assembly in GNU syntax, which assembles to the code and data of the object.
    pub fn assembly(&self) -> String {
        let lines =
            fmt::from_fn(|out| self.items.iter().try_for_each(|item| writeln!(out, "{item}")));
        lines.to_string()
    }

    /// The relocatable object. Messages name `source` as its file, and `loader` finds the files that
    /// its lines name and that inline assembly includes.
    pub fn into_object(
        self,
        source: &SourceFile,
        loader: &mut Loader,
    ) -> Result<Object, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let object = assemble(source, Input::Compiled(&self.items), loader, &mut diagnostics);
        let mut object = object.ok_or(diagnostics)?;
        for symbol in &mut object.symbols {
            if let Some(&alignment) = self.assumed_alignments.get(&symbol.name) {
                symbol.assumed_alignment = alignment;
            }
        }
        object.declarations = Some(self.declarations);
        object.checks = self.checks;
        Ok(object)
    }
}

/// Optimises a module and generates its code. Internal symbols that nothing uses are left out.
pub fn generate(module: Module, options: Options) -> Result<Generated, Error> {
    let Module { symbols, files, assembly, mut declarations, variables, objects, marks, .. } =
        module;
    let (mut program, mut functions) = Program::new(symbols);
    program.reserved_registers = module.reserved_registers;
    program.is_position_independent = module.is_position_independent;
    if options.fpscr_is_used
        || functions.iter().flatten().any(fpscr::is_used_by)
        || assembly.iter().any(|text| fpscr::is_named_in(text))
    {
        functions.iter_mut().flatten().for_each(fpscr::fence_floats);
    }
    opt::optimise(&mut program, &mut functions, options.level);

    let mut used = program.used_symbols(&functions);
    used.retain(|&symbol| program[symbol].linkage != Linkage::InlineOnly);
    used.sort_unstable();
    let mut output = machine::Output::new(&program, &files, assembly, objects, marks);
    let names = machine::Names { program: &program, files: &files, variables: &variables };
    for symbol in used {
        match (functions[symbol.index()].take(), &program[symbol].definition) {
            (Some(function), _) => {
                let body = machine::compile(&mut output, names, symbol, function, options.level)?;
                declarations.bodies.push(body);
            }
            (None, Definition::Data(data)) => output.data(symbol, data),
            (None, Definition::Alias(target)) => output.alias(symbol, *target),
            (None, _) => output.declaration(symbol),
        }
    }
    let assumed_alignments = program.assumed_alignments();
    let (items, checks) = output.finish();
    Ok(Generated { items, declarations, checks, assumed_alignments })
}
