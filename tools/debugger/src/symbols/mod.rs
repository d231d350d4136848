//! What is known of a program: its functions, scopes, variables, types and source text.

mod dwarf;
pub mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use spu_isa::image::{Image, SourceLine, Symbol};
use spu_isa::{Instruction, LOCAL_STORE_SIZE};
use spu_source::SourceFile;

use crate::calls::is_call;
use types::{TypeId, Types};

/// A fragment or a stand-alone program.
pub struct Program {
    pub image: Arc<Image>,
    /// The job manager, which calls a fragment.
    resident: Option<Arc<Image>>,
    pub may_be_followed: bool,
    /// Each comes after its parent.
    pub scopes: Vec<Scope>,
    /// By unit, which is a source file.
    pub units: Vec<Unit>,
    /// For each word of code, the innermost scope that holds it.
    innermost: Vec<Option<u32>>,
    files: BTreeMap<Arc<str>, OnceLock<Option<SourceFile>>>,
}

/// What one source file declares outside its functions.
#[derive(Default)]
pub struct Unit {
    pub globals: Vec<Variable>,
    /// Typedefs by their names, and tagged types as in `struct name`.
    pub types: BTreeMap<String, TypeId>,
    pub enumerators: BTreeMap<String, (TypeId, i64)>,
    /// Our compiler made it, so a function's prologue is the code outside its blocks.
    is_ours: bool,
}

/// A function, an inlined call or a block.
pub struct Scope {
    pub parent: Option<usize>,
    pub unit: usize,
    pub ranges: Vec<Range<u32>>,
    pub variables: Vec<Variable>,
    /// `None` for a block.
    pub function: Option<Function>,
}

pub struct Function {
    pub name: String,
    pub result: TypeId,
    /// Where it was called, if it is inlined.
    pub call: Option<SourceLine>,
    /// Whether its variables are placed from the caller's stack pointer, and not from its own.
    pub counts_from_caller: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: TypeId,
    pub is_parameter: bool,
    /// A DWARF expression, and what is added to the addresses in it. It is empty if the variable
    /// has been optimised out.
    pub location: (Vec<u8>, u32),
}

impl Program {
    pub fn new(image: &Arc<Image>, resident: Option<&Arc<Image>>, types: &mut Types) -> Program {
        let mut scopes = Vec::new();
        let mut units = Vec::new();
        for sections in &image.debug.dwarf {
            dwarf::read(sections, &mut scopes, &mut units, types);
        }
        let mut innermost = vec![None; image.end().min(LOCAL_STORE_SIZE).div_ceil(4) as usize];
        for (index, scope) in (0..).zip(&scopes) {
            for range in &scope.ranges {
                let words = range.start as usize / 4..range.end as usize / 4;
                innermost.get_mut(words).unwrap_or_default().fill(Some(index));
            }
        }
        let calls = scopes.iter().filter_map(|scope| scope.function.as_ref()?.call.as_ref());
        let lines = image.debug.lines.iter().map(|(_, line)| line).chain(calls);
        let files = lines.map(|line| (line.file.clone(), OnceLock::new())).collect();
        let image = image.clone();
        let resident = resident.cloned();
        Program { image, resident, may_be_followed: false, scopes, units, innermost, files }
    }

    fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        [&self.image].into_iter().chain(&self.resident)
    }

    #[inline]
    pub fn line(&self, pc: u32) -> Option<&SourceLine> {
        self.image.debug.line(pc)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.images().flat_map(|image| &image.debug.symbols)
    }

    pub fn symbol_at(&self, address: u32) -> Option<&Symbol> {
        let holds = |image: &&Arc<Image>| {
            image.segments.iter().any(|segment| segment.range().contains(&address))
        };
        self.images().find(holds)?.debug.symbol_at(address)
    }

    /// ` <name+offset>`, if a symbol covers the address.
    pub fn label(&self, address: u32) -> String {
        match self.symbol_at(address) {
            Some(symbol) if symbol.address == address => format!(" <{}>", symbol.name),
            Some(symbol) => format!(" <{}+{}>", symbol.name, address - symbol.address),
            None => String::new(),
        }
    }

    /// The addresses from a symbol to its end or, for a bare label, to the next symbol.
    pub fn extent(&self, symbol: &Symbol) -> Range<u32> {
        let start = symbol.address;
        let segments = self.images().flat_map(|image| &image.segments);
        let ends = self.symbols().map(|it| it.address).chain(segments.map(|it| it.range().end));
        match symbol.size {
            0 => start..ends.filter(|&end| end > start).min().unwrap_or(start),
            size => start..start.saturating_add(size),
        }
    }

    pub fn is_writable(&self, address: u32) -> bool {
        let mut segments = self.images().flat_map(|image| &image.segments);
        segments.any(|segment| segment.writable && segment.range().contains(&address))
    }

    /// A byte of the local store as it is before the first instruction.
    pub fn initial_byte(&self, address: u32) -> Option<u8> {
        let mut segments = self.images().flat_map(|image| &image.segments);
        let segment = segments.find(|segment| segment.range().contains(&address))?;
        Some(segment.bytes.get((address - segment.address) as usize).copied().unwrap_or(0))
    }

    /// A scope and those around it, from the inside out.
    pub fn enclosing(&self, scope: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&scope| self.scopes[scope].parent)
    }

    pub fn scope_at(&self, pc: u32) -> Option<usize> {
        Some((*self.innermost.get(pc as usize / 4)?)? as usize)
    }

    /// The inlined calls that `pc` is in from the inside out, and then the function.
    pub fn functions_at(&self, pc: u32) -> impl Iterator<Item = usize> {
        self.enclosing(self.scope_at(pc)).filter(|&scope| self.scopes[scope].function.is_some())
    }

    pub fn function(&self, scope: usize) -> &Function {
        self.scopes[scope].function.as_ref().expect("the scope is a function's")
    }

    /// The code of a function that runs before its parameters are in place.
    pub fn prologue(&self, function: usize) -> Range<u32> {
        let scope = &self.scopes[function];
        let Some(code) = scope.ranges.first() else { return 0..0 };
        let is_body = |pc: u32| match self.units[scope.unit].is_ours {
            true => self.scope_at(pc) != Some(function),
            false => self.line(pc) != self.line(code.start),
        };
        let branches = |pc: u32| {
            let word = [0, 1, 2, 3].map(|byte| self.initial_byte(pc + byte).unwrap_or(0));
            Instruction::decode(u32::from_be_bytes(word))
                .is_none_or(|it| it.opcode.is_branch() && !is_call(it.opcode))
        };
        let end = code.clone().step_by(4).find(|&pc| is_body(pc) || branches(pc));
        code.start..end.unwrap_or(code.start)
    }

    pub fn is_prologue(&self, pc: u32) -> bool {
        self.functions_at(pc).last().is_some_and(|function| self.prologue(function).contains(&pc))
    }

    /// The names that a breakpoint can be set on.
    pub fn function_names(&self) -> BTreeSet<&str> {
        let described =
            self.scopes.iter().filter_map(|scope| Some(&*scope.function.as_ref()?.name));
        let labels = self.symbols().filter(|symbol| !self.is_writable(symbol.address));
        described.chain(labels.map(|symbol| &*symbol.name)).collect()
    }

    pub fn file_names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.files.keys()
    }

    /// A file's text, if it is known to be what was built.
    pub fn source(&self, name: &str) -> Option<&SourceFile> {
        let open = || Some(SourceFile::new(name, self.image.debug.sources.get(name)?));
        self.files.get(name)?.get_or_init(open).as_ref()
    }

    pub fn text(&self, line: &SourceLine) -> Option<&str> {
        let file = self.source(&line.file)?;
        Some(&file.text()[file.line_range(line.line)?])
    }
}

/// Whether a name of C++'s or Rust's may be written so: without the names around it, or its template's arguments.
pub fn is_called(name: &str, written: &str) -> bool {
    let ends_so = |name: &str| {
        name.strip_suffix(written).is_some_and(|it| it.is_empty() || it.ends_with("::"))
    };
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0 && letter != '>'
    };
    ends_so(name)
        || name.contains('<') && ends_so(&name.chars().filter(is_outside).collect::<String>())
}
