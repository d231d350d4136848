//! From the checked tree to the IR. Only what the unit exports, and what that uses, is lowered.

mod call;
mod checks;
mod expression;
mod far;
mod function;
mod lines;
mod marks;
mod place;
mod scopes;
mod statement;

use rustc_hash::FxHashMap;
use spu_codegen::ir::{self, Linkage, Module, Scalar, Symbol};
use spu_source::Diagnostic;

pub use lines::Lines;

use crate::describe::describe;
use crate::report::Reporter;
use crate::tree::{Attributes, Data, Definition, LAST_PRIORITY, Object, Storage, Unit};
use crate::types::Type;
use crate::{OptLevel, Options, POSITION_INDEPENDENT};

pub struct Lowered {
    pub module: Module,
    pub lines: Lines,
}

struct Lowering<'a, 'r> {
    level: OptLevel,
    has_common_symbols: bool,
    reporter: &'r mut Reporter,
    output: Lowered,
    /// The definitions by symbol, since `asm` labels can give several objects one symbol.
    defined: FxHashMap<&'a str, &'a Object<'a>>,
    symbols: FxHashMap<SymbolKey<'a>, Symbol>,
    /// Symbols whose definitions are still to be lowered.
    waiting: Vec<(Symbol, &'a Object<'a>)>,
    /// Each object and function that the module defines, with its symbol.
    definitions: Vec<(&'a Object<'a>, String)>,
    /// The parameters and local variables, by the numbers that scopes know them by.
    variables: Vec<&'a Object<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SymbolKey<'a> {
    Named(&'a str),
    /// An object with no linkage, or the private copy of an inline definition.
    Private(u32),
}

pub fn lower(unit: &Unit<'_>, options: &Options, reporter: &mut Reporter) -> Lowered {
    let reserved_registers = unit.reserved_registers | options.dialect.fixed_registers;
    let is_position_independent = options.dialect.is_position_independent;
    let mut assembly = unit.assembly.clone();
    assembly.extend(is_position_independent.then(|| format!(".ident\t\"{POSITION_INDEPENDENT}\"")));
    let module =
        Module { assembly, reserved_registers, is_position_independent, ..Module::default() };
    let mut lowering = Lowering {
        level: options.level,
        has_common_symbols: options.dialect.has_common_symbols,
        reporter,
        output: Lowered { module, lines: Lines::default() },
        defined: FxHashMap::default(),
        symbols: FxHashMap::default(),
        waiting: Vec::new(),
        definitions: Vec::new(),
        variables: Vec::new(),
    };
    let emitted = || unit.objects.iter().copied().filter(|object| object.is_emitted());
    for object in emitted() {
        if let Some(name) = object.symbol()
            && lowering.defined.insert(name, object).is_some()
        {
            lowering.reporter.error(Diagnostic::error(
                object.at.get(),
                format!("the symbol `{name}` is defined twice"),
            ));
        }
    }
    for object in emitted() {
        let Attributes { used, constructor, destructor, .. } = object.attributes.get();
        if object.storage() == Storage::External || used {
            lowering.symbol(object);
        }
        for (table, priority) in [(".ctors", constructor), (".dtors", destructor)] {
            if let Some(priority) = priority.filter(|_| object.ty().is_function()) {
                lowering.list_in(table, priority, object);
            }
        }
    }
    while let Some((symbol, object)) = lowering.waiting.pop() {
        lowering.define(symbol, object);
    }
    let Lowering { reporter, mut output, definitions, variables, .. } = lowering;
    output.module.files = output.lines.file_names();
    describe(&mut output.module, &definitions, &variables, &reporter.map);
    output
}

impl<'a> Lowering<'a, '_> {
    /// The symbol at an object's address.
    fn symbol(&mut self, object: &'a Object<'a>) -> Symbol {
        let Some(name) = object.symbol() else { return self.private_symbol(object) };
        if let Some(&symbol) = self.symbols.get(&SymbolKey::Named(name)) {
            return symbol;
        }
        let definition = self.defined.get(name).copied();
        let object = definition.unwrap_or(object);
        // C99 and older C disagree on which unit emits an `inline` function. Weak suits both.
        let linkage = match object.storage() {
            Storage::Internal if definition.is_some() => Linkage::Internal,
            _ if object.attributes.get().weak
                || definition.is_some_and(Object::is_shared_inline) =>
            {
                Linkage::Weak
            }
            _ => Linkage::External,
        };
        let symbol = self.declare(SymbolKey::Named(name), name.to_owned(), linkage, object);
        self.waiting.extend(definition.map(|object| (symbol, object)));
        symbol
    }

    /// A function of the runtime, which the unit need not declare.
    fn routine(&mut self, name: &'static str) -> Symbol {
        if let Some(&own) = self.defined.get(name) {
            return self.symbol(own);
        }
        let declare = || self.output.module.declare(name.to_owned(), Linkage::External);
        *self.symbols.entry(SymbolKey::Named(name)).or_insert_with(declare)
    }

    /// Adds a function to the table of constructors or of destructors.
    fn list_in(&mut self, table: &str, priority: u16, function: &'a Object<'a>) {
        let section = match LAST_PRIORITY - priority {
            0 => table.to_owned(),
            rank => format!("{table}.{rank:05}"),
        };
        let symbol = self.symbol(function);
        let module = &mut self.output.module;
        module[symbol].keep = true;
        let name = &module[symbol].name;
        let entry = format!(".section\t{section},\"aw\"\n\t.align\t2\n\t.long\t{name}");
        module.assembly.push(entry);
    }

    /// Whether other units may define the same variable.
    fn is_common(&self, object: &Object<'a>) -> bool {
        let Attributes { common, weak, section, .. } = object.attributes.get();
        matches!(object.definition.get(), Definition::Tentative)
            && object.storage() == Storage::External
            && common.unwrap_or(self.has_common_symbols)
            && !weak
            && section.is_none()
    }

    /// The symbol to call a function by.
    fn callee(&mut self, function: &'a Object<'a>) -> Symbol {
        if function.is_shared_inline() {
            self.private_symbol(function)
        } else {
            self.symbol(function)
        }
    }

    fn private_symbol(&mut self, object: &'a Object<'a>) -> Symbol {
        let key = SymbolKey::Private(object.id);
        self.symbols.get(&key).copied().unwrap_or_else(|| {
            let number = self.symbols.len();
            let name = object
                .name
                .map_or_else(|| format!(".LC{number}"), |name| format!("{name}.{number}"));
            let symbol = self.declare(key, name, Linkage::Internal, object);
            self.waiting.push((symbol, object));
            symbol
        })
    }

    fn declare(
        &mut self,
        key: SymbolKey<'a>,
        name: String,
        linkage: Linkage,
        object: &'a Object<'a>,
    ) -> Symbol {
        let symbol = self.output.module.declare(name, linkage);
        self.symbols.insert(key, symbol);
        let (data, attributes) = (&mut self.output.module[symbol], object.attributes.get());
        data.align = object.align();
        data.section = attributes.section.map(|section| section.to_string());
        data.keep = attributes.used;
        symbol
    }

    fn define(&mut self, symbol: Symbol, object: &'a Object<'a>) {
        let zeros = Data { size: object.ty().size().unwrap_or(0), bytes: &[], relocations: &[] };
        self.output.module[symbol].is_common = self.is_common(object);
        self.output.module[symbol].definition = match object.definition.get() {
            Definition::None | Definition::Tentative => self.data(object, &zeros),
            Definition::Data(data) => self.data(object, data),
            Definition::Function(body) => {
                ir::Definition::Function(Box::new(function::lower(self, object, body)))
            }
            Definition::Alias(target) => ir::Definition::Alias(self.symbol(target)),
        };
        self.definitions.push((object, self.output.module[symbol].name.clone()));
    }

    fn data(&mut self, object: &Object<'a>, data: &Data<'a>) -> ir::Definition {
        let ty = object.ty();
        if self.output.module.is_position_independent && !data.relocations.is_empty() {
            let message = "this holds an address, which will not move with code that -fpic makes";
            self.reporter.warn(object.at.get(), message);
        }
        let relocations = data.relocations.iter().map(|relocation| ir::Relocation {
            offset: relocation.offset,
            symbol: self.symbol(relocation.target),
            addend: relocation.addend,
        });
        ir::Definition::Data(ir::Data {
            size: data.size,
            bytes: data.bytes.to_vec(),
            relocations: relocations.collect(),
            // Another unit may give a common constant its value.
            read_only: ty.qualifiers.constant && !ty.is_volatile() && !self.is_common(object),
            description: checks::description(object),
        })
    }
}

/// How the IR knows a scalar type, or a vector's elements.
fn scalar(ty: Type<'_>) -> Scalar {
    match ty.as_quadword() {
        Some(lane) => lane,
        _ if ty.is_bool() => Scalar::U8,
        _ => ty.as_lane().unwrap_or(Scalar::U32),
    }
}

/// The size of a type that the checker has found to have one.
fn size(ty: Type<'_>) -> u32 {
    ty.size().unwrap_or(0)
}
