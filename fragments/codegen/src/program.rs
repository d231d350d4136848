//! What is known of a unit's symbols while its functions are being changed.

use rustc_hash::FxHashMap;

use super::analysis::alias::{Root, Roots, Sharing};
use crate::ir::{Access, Data, Definition, Function, Linkage, Op, Symbol, SymbolData};

/// A fragment may be loaded at any multiple of this, whatever its objects ask for.
const LOAD_ALIGNMENT: u32 = 128;

/// The code of each symbol that has some.
pub type Functions = Vec<Option<Function>>;

/// The symbols of a unit. Those of functions have lost their code.
pub struct Program {
    pub symbols: Vec<SymbolData>,
    /// See [`Module::reserved_registers`](crate::ir::Module::reserved_registers).
    pub reserved_registers: u128,
    pub is_position_independent: bool,
    /// Roughly how large their code is, before it is optimised.
    pub code_bytes: u64,
    sharing: Vec<Sharing>,
}

impl Program {
    /// Takes the functions' code out of a module's symbols.
    pub fn new(mut symbols: Vec<SymbolData>) -> (Program, Functions) {
        let mut sharing = vec![Sharing::Shared; symbols.len()];
        let mut functions: Functions = vec![None; symbols.len()];
        for (index, symbol) in symbols.iter_mut().enumerate() {
            match &mut symbol.definition {
                Definition::Function(code) => {
                    let line = code.line;
                    let stub = Function { line, ..Function::default() };
                    functions[index] = Some(std::mem::replace(&mut **code, stub));
                }
                Definition::Data(data) => {
                    data.relocations.sort_by_key(|relocation| relocation.offset);
                    if data.read_only && symbol.linkage != Linkage::Weak {
                        sharing[index] = Sharing::Constant;
                    }
                }
                Definition::Elsewhere | Definition::Alias(_) => {}
            }
        }
        let code_bytes = functions.iter().flatten().map(|it| 4 * it.size() as u64).sum();
        let (reserved_registers, is_position_independent) = (0, false);
        (
            Program { symbols, reserved_registers, is_position_independent, code_bytes, sharing },
            functions,
        )
    }

    pub fn ids(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.symbols.len() as u32).map(Symbol)
    }

    /// What the symbol's address is known to be a multiple of.
    pub fn alignment(&self, symbol: Symbol) -> u32 {
        match self[symbol].align {
            align if self.data(symbol).is_some() => align.clamp(16, LOAD_ALIGNMENT),
            // Assembly may put it anywhere in a quadword, or make the "address" a plain number.
            ..16 => 1,
            align => align.min(LOAD_ALIGNMENT),
        }
    }

    /// The declared alignment of each symbol that another unit may define, by its name.
    pub fn assumed_alignments(&self) -> FxHashMap<String, u32> {
        let open = self.symbols.iter().filter(|symbol| match symbol.definition {
            Definition::Elsewhere => true,
            Definition::Function(_) => false,
            Definition::Data(_) | Definition::Alias(_) => {
                symbol.linkage == Linkage::Weak || symbol.is_common
            }
        });
        let aligned = open.filter(|symbol| symbol.align > 1);
        aligned.map(|symbol| (symbol.name.clone(), symbol.align)).collect()
    }

    /// The symbol's contents, if it is an object defined here for good.
    pub fn data(&self, symbol: Symbol) -> Option<&Data> {
        match &self[symbol].definition {
            Definition::Data(data) if self[symbol].linkage != Linkage::Weak => Some(data),
            _ => None,
        }
    }

    /// Whether the symbol is a function that is defined here for good.
    pub fn is_function(&self, symbol: Symbol) -> bool {
        matches!(self[symbol].definition, Definition::Function(_))
            && self[symbol].linkage != Linkage::Weak
    }

    /// Whether the symbol names an object that shares no quadword with another symbol's. One that is
    /// defined elsewhere may have neighbours there, or a second name.
    pub fn is_distinct_object(&self, symbol: Symbol) -> bool {
        self.data(symbol).is_some()
    }

    pub fn sharing(&self, symbol: Symbol) -> Sharing {
        self.sharing[symbol.index()]
    }

    /// Whether the symbol is wanted whether or not this unit uses it.
    pub fn is_exported(&self, symbol: Symbol) -> bool {
        use Linkage::{External, Shared, Weak};
        self[symbol].keep
            || matches!(self[symbol].linkage, External | Weak | Shared { is_needed: true })
    }

    /// Whether code that this unit does not have may use the symbol.
    pub fn is_visible(&self, symbol: Symbol) -> bool {
        self[symbol].keep || self[symbol].linkage != Linkage::Internal
    }

    /// What a load from a constant object gives.
    pub fn read_constant(&self, symbol: Symbol, offset: i32, size: u32) -> Option<Op> {
        let data = self.data(symbol).filter(|_| self.sharing(symbol) == Sharing::Constant)?;
        let offset = u32::try_from(offset).ok().filter(|offset| offset + size <= data.size)?;
        let first = data.relocations.partition_point(|relocation| relocation.offset + 4 <= offset);
        if let Some(relocation) = data.relocations.get(first).filter(|it| it.offset < offset + size)
        {
            let is_exact = relocation.offset == offset && size == 4;
            return is_exact.then_some(Op::Address(relocation.symbol, relocation.addend));
        }
        let byte = |at: u32| u128::from(data.bytes.get(at as usize).copied().unwrap_or(0));
        let bits = (offset..offset + size).fold(0, |bits, at| bits << 8 | byte(at));
        Some(Op::Constant(bits << (8 * (16 - size - Access::position(size)))))
    }

    /// The symbols that a symbol's definition mentions, once for each mention.
    pub fn references(&self, functions: &Functions, symbol: Symbol) -> Vec<Symbol> {
        let mention = |op: Op| match op {
            Op::Address(symbol, _) => Some(symbol),
            Op::Call(symbol) => symbol,
            _ => None,
        };
        match (&functions[symbol.index()], &self[symbol].definition) {
            (Some(function), _) => function.placed().filter_map(|inst| mention(inst.op)).collect(),
            (_, Definition::Data(data)) => data.relocations.iter().map(|it| it.symbol).collect(),
            (_, Definition::Alias(target)) => vec![*target],
            _ => Vec::new(),
        }
    }

    /// The symbols in use, each after those that it mentions, except around cycles.
    pub fn used_symbols(&self, functions: &Functions) -> Vec<Symbol> {
        let mut order = Vec::new();
        let mut seen = vec![false; self.symbols.len()];
        let exported: Vec<_> = self.ids().filter(|&symbol| self.is_exported(symbol)).collect();
        let mut stack = vec![(None, exported.into_iter())];
        while let Some((symbol, references)) = stack.last_mut() {
            match references.next() {
                Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
                Some(next) => {
                    stack.push((Some(next), self.references(functions, next).into_iter()))
                }
                None => {
                    order.extend(*symbol);
                    stack.pop();
                }
            }
        }
        order
    }

    /// How often each symbol is mentioned by those in use. Being visible counts as once.
    pub fn count_mentions(&self, functions: &Functions, used: &[Symbol]) -> Vec<u32> {
        let mut mentions: Vec<u32> = self.ids().map(|it| self.is_visible(it).into()).collect();
        for mentioned in used.iter().flat_map(|&symbol| self.references(functions, symbol)) {
            mentions[mentioned.index()] += 1;
        }
        mentions
    }

    /// Finds the statics whose addresses never get out, and those of them that are never written.
    pub fn find_private_objects(&mut self, functions: &Functions, used: &[Symbol]) {
        let mut escaped: Vec<_> = self.ids().map(|symbol| self.is_visible(symbol)).collect();
        let mut written = vec![false; self.symbols.len()];
        for &symbol in used {
            let Some(function) = &functions[symbol.index()] else {
                self.references(functions, symbol).iter().for_each(|it| escaped[it.index()] = true);
                continue;
            };
            let roots = Roots::new(function, self);
            roots.escaped_symbols.iter().for_each(|it| escaped[it.index()] = true);
            for store in function.placed().filter(|inst| inst.op.is_store()) {
                if let Root::Symbol(target) = roots.of(store.args[0]) {
                    written[target.index()] = true;
                }
            }
        }
        for symbol in self.ids() {
            let index = symbol.index();
            if !escaped[index] && self.data(symbol).is_some() && self[symbol].section.is_none() {
                self.sharing[index] =
                    if written[index] { Sharing::Named } else { Sharing::Constant };
            }
        }
    }
}

impl std::ops::Index<Symbol> for Program {
    type Output = SymbolData;

    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol.index()]
    }
}
