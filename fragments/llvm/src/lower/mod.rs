//! From LLVM's IR to ours: the module's symbols. Only what it exports, and what that uses, is lowered.

mod aligned;
mod assembly;
mod bits;
mod call;
mod cast;
mod cleanups;
mod data;
mod describe;
mod float;
mod flow;
mod function;
mod integer;
mod intrinsic;
mod lines;
mod locals;
mod memory;
mod records;
mod spu;
mod value;
mod vector;
mod virtuals;
mod wide;

use rustc_hash::FxHashMap;
use spu_codegen::ir::{self, Data, Definition, Line, Linkage, Relocation, Symbol};

use self::describe::Descriptions;
use self::records::Records;
use self::virtuals::Tables;
use crate::syntax::{self, Attributes, Global, GlobalKind, Operand, Typed, text_of};
use crate::{Error, Options, Result};

/// The priority of a constructor that names none.
const LAST_PRIORITY: u128 = 65535;

struct Unit<'a, 'm> {
    source: &'m syntax::Module<'a>,
    options: &'m Options<'m>,
    module: ir::Module,
    symbols: FxHashMap<&'a str, Symbol>,
    /// Symbols whose definitions are still to be lowered.
    waiting: Vec<(Symbol, &'a str, Global<'a>)>,
    /// The number that stands for the address of each block, by its function and its label.
    labels: FxHashMap<(&'a str, &'a str), u32>,
    descriptions: Descriptions<'a>,
    records: Records,
    tables: Tables<'a>,
    /// What is being lowered, for an error.
    line: Line,
}

pub fn lower(source: &syntax::Module, options: &Options) -> std::result::Result<ir::Module, Error> {
    let module = ir::Module {
        assembly: [source.assembly.join("\n")].into_iter().filter(|it| !it.is_empty()).collect(),
        reserved_registers: options.reserved_registers,
        is_position_independent: options.is_position_independent,
        ..ir::Module::default()
    };
    let mut unit = Unit {
        source,
        options,
        module,
        symbols: FxHashMap::default(),
        waiting: Vec::new(),
        labels: FxHashMap::default(),
        descriptions: Descriptions::default(),
        records: Records::new(source),
        tables: Tables::new(source),
        line: Line::NONE,
    };
    match unit.lower() {
        Ok(()) => Ok(unit.module),
        Err(message) => Err(Error::at(unit.line, &unit.module.files, message)),
    }
}

/// What the assembler calls a global.
fn symbol_name(name: &str) -> String {
    // Clang mangles a `main` that has the SPU's parameters.
    let name = if name.starts_with("_Z4main") { "main" } else { name };
    let name = text_of(name.trim_start_matches("\\01"));
    let plain = |c: char| match c {
        '_' | '.' | '$' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => format!(".{:x}.", u32::from(c)),
    };
    name.chars().map(plain).collect()
}

fn linkage(attributes: &Attributes) -> Linkage {
    let has_any = |words: &[&str]| words.iter().any(|word| attributes.has(word));
    match () {
        _ if has_any(&["private", "internal"]) => Linkage::Internal,
        _ if has_any(&["weak", "linkonce", "extern_weak"]) => Linkage::Weak,
        _ if attributes.has("linkonce_odr") => Linkage::Shared { is_needed: false },
        _ if attributes.has("weak_odr") => Linkage::Shared { is_needed: true },
        _ if attributes.has("available_externally") => Linkage::InlineOnly,
        _ => Linkage::External,
    }
}

impl<'a> Unit<'a, '_> {
    fn lower(&mut self) -> Result<()> {
        for &name in &self.source.exports {
            match name {
                "llvm.global_ctors" => self.list_functions(name, ".init_array")?,
                "llvm.global_dtors" => self.list_functions(name, ".fini_array")?,
                "llvm.used" | "llvm.compiler.used" => {
                    for used in self.elements(name)?.iter().filter_map(|it| it.operand.global()) {
                        let symbol = self.symbol(used)?;
                        self.module[symbol].keep = true;
                    }
                }
                _ if name.starts_with("llvm.") => {}
                _ => _ = self.symbol(name)?,
            }
        }
        while let Some((symbol, name, global)) = self.waiting.pop() {
            self.line = Line::NONE;
            self.module[symbol].definition = match &global.kind {
                GlobalKind::Function(header, true) => {
                    let function = function::lower(self, symbol, name, header, &global.attributes)?;
                    Definition::Function(Box::new(function))
                }
                GlobalKind::Variable(_, Some(value)) => {
                    Definition::Data(self.data(symbol, value, &global.attributes)?)
                }
                GlobalKind::Alias(target) => {
                    let target =
                        target.operand.global().ok_or("an alias must name a whole global")?;
                    Definition::Alias(self.symbol(target)?)
                }
                _ => Definition::Elsewhere,
            };
        }
        Ok(())
    }

    /// The symbol at a global's address.
    fn symbol(&mut self, name: &'a str) -> Result<Symbol> {
        if let Some(&symbol) = self.symbols.get(name) {
            return Ok(symbol);
        }
        let global = self.source.global(name)?;
        let attributes = &global.attributes;
        let prefix = if attributes.has("private") { ".L." } else { "" };
        let symbol =
            self.module.declare(prefix.to_owned() + &symbol_name(name), linkage(attributes));
        self.symbols.insert(name, symbol);
        let data = &mut self.module[symbol];
        // Clang puts the code that constructs statics in a section of its own, which would be kept whole.
        data.section = attributes.section.filter(|&it| it != ".text.startup").map(text_of);
        data.is_common = attributes.has("common");
        if let GlobalKind::Variable(ty, _) = &global.kind {
            data.align = attributes.align.unwrap_or(ty.align());
        }
        self.waiting.push((symbol, name, global));
        Ok(symbol)
    }

    /// The symbol to call a function by: past an alias, so that it can be inlined.
    fn callee(&mut self, name: &'a str) -> Result<Symbol> {
        let symbol = self.symbol(name)?;
        match self.source.alias_target(name) {
            Some(target) if self.module[symbol].linkage != Linkage::Weak => self.symbol(target),
            _ => Ok(symbol),
        }
    }

    /// A function of the C library, which the module need not declare.
    fn routine(&mut self, name: &'a str) -> Result<Symbol> {
        if self.source.has_global(name) {
            return self.symbol(name);
        }
        Ok(*self
            .symbols
            .entry(name)
            .or_insert_with(|| self.module.declare(name, Linkage::External)))
    }

    /// The address of a block: a small number, as the code generator wants.
    fn label(&mut self, function: &'a str, block: &'a str) -> u32 {
        let next = self.labels.len() as u32 + 1;
        *self.labels.entry((function, block)).or_insert(next)
    }

    fn elements(&self, array: &str) -> Result<Vec<Typed<'a>>> {
        Ok(match self.source.global(array)?.kind {
            GlobalKind::Variable(_, Some(Typed { operand: Operand::Parts(parts), .. })) => parts,
            _ => Vec::new(),
        })
    }

    /// Adds the constructors or the destructors to their table.
    fn list_functions(&mut self, array: &str, table: &str) -> Result<()> {
        for (index, entry) in self.elements(array)?.into_iter().enumerate() {
            let Operand::Parts(fields) = entry.operand else { continue };
            let [priority, function, ..] = &fields[..] else { continue };
            let Some(function) = function.operand.global() else { continue };
            let relocations =
                vec![Relocation { offset: 0, symbol: self.symbol(function)?, addend: 0 }];
            let entry = self.module.declare(format!(".L{table}.{index}"), Linkage::Internal);
            let entry = &mut self.module[entry];
            entry.definition = Definition::Data(Data { size: 4, relocations, ..Data::default() });
            entry.keep = true;
            entry.section = Some(match priority.bits() {
                Some(priority @ ..LAST_PRIORITY) => format!("{table}.{priority:05}"),
                _ => table.to_owned(),
            });
        }
        Ok(())
    }
}
