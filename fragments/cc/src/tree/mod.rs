//! A translation unit once it is parsed and checked. Every conversion is explicit in it.

mod expression;
mod statement;

use std::cell::Cell;

use spu_source::Span;

pub use expression::{BinaryOp, Comparison, Expr, ExprKind, ExprRef, Initialiser, Item};
pub use statement::{
    Asm, AsmOperand, AsmPart, Case, Guard, Label, Loop, Release, Stmt, StmtKind, Switch,
};

use crate::name::Name;
use crate::types::Type;

#[derive(Default)]
pub struct Unit<'a> {
    /// Everything with linkage, in order of first declaration.
    pub objects: Vec<&'a Object<'a>>,
    /// The `asm` declarations at file scope.
    pub assembly: Vec<String>,
    /// A bit for each register that a variable's declaration has taken from the compiler.
    pub reserved_registers: u128,
}

/// A variable, a function, or the unnamed object of a literal or of the compiler's own.
pub struct Object<'a> {
    /// Unique in the unit.
    pub id: u32,
    pub name: Option<Name<'a>>,
    pub storage: Cell<Storage>,
    /// The definition, or else the first declaration.
    pub at: Cell<Span>,
    /// What all declarations so far say together.
    pub ty: Cell<Type<'a>>,
    pub attributes: Cell<Attributes<'a>>,
    pub definition: Cell<Definition<'a>>,
    /// The value of a `const` scalar with a constant initialiser.
    pub value: Cell<Option<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Automatic,
    /// Static, with no linkage: a local `static` or a literal.
    Static,
    Internal,
    External,
}

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    None,
    /// Declared without `extern` or an initialiser: zero, unless a definition follows.
    Tentative,
    Data(&'a Data<'a>),
    Function(&'a Body<'a>),
    Alias(&'a Object<'a>),
}

/// The initial value of an object with static storage.
pub struct Data<'a> {
    /// At least the size of its type, and more if a flexible array member has elements.
    pub size: u32,
    /// The first bytes. The rest are zero.
    pub bytes: &'a [u8],
    pub relocations: &'a [Relocation<'a>],
}

#[derive(Clone, Copy)]
pub struct Relocation<'a> {
    pub offset: u32,
    pub target: &'a Object<'a>,
    pub addend: i32,
}

pub struct Body<'a> {
    pub parameters: &'a [&'a Object<'a>],
    pub statements: &'a [Stmt<'a>],
    /// The labels whose address is taken. The first has the address 1, the next 2, and so on.
    pub goto_targets: &'a [&'a Label<'a>],
    pub calls_alloca: bool,
    /// Whether a `float` product may fuse with a sum.
    pub contracts: bool,
    /// The closing brace.
    pub end: Span,
}

/// The register that a variable's declaration names.
#[derive(Clone, Copy)]
pub struct Register {
    pub number: u8,
    /// Whether the variable is always there. If not, it is there only as an operand of an `asm`.
    pub holds_value: bool,
}

/// The priority of a constructor or destructor that states none.
pub const LAST_PRIORITY: u16 = u16::MAX;

/// What `__attribute__`, `_Alignas`, `_Noreturn`, `inline` and an `asm` label say.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub aligned: Option<u32>,
    pub packed: bool,
    /// Where `vector_size` asks for a vector of the declared type.
    pub vector: Option<Span>,
    /// The size in bytes that `mode` gives an integer.
    pub mode: Option<u32>,
    pub inline: bool,
    /// Whether its definition says `extern inline`, which in older C lets another replace it.
    pub extern_inline: bool,
    pub gnu_inline: bool,
    pub always_inline: bool,
    pub noinline: bool,
    /// Whether the memory checker is to leave a function alone.
    pub unchecked: bool,
    pub noreturn: bool,
    pub returns_twice: bool,
    pub weak: bool,
    pub used: bool,
    pub naked: bool,
    pub transparent: bool,
    /// The function that is given a local's address when its scope ends.
    pub cleanup: Option<Name<'a>>,
    /// What `common` or `nocommon` says.
    pub common: Option<bool>,
    /// The priority with which the function runs before `main`.
    pub constructor: Option<u16>,
    /// The priority with which it runs at exit.
    pub destructor: Option<u16>,
    pub register: Option<Register>,
    pub deprecated: bool,
    /// The index of a `printf` format among the parameters.
    pub format: Option<u8>,
    pub section: Option<Name<'a>>,
    pub alias: Option<Name<'a>>,
    pub symbol: Option<Name<'a>>,
}

impl<'a> Attributes<'a> {
    pub fn merge(self, later: Attributes<'a>) -> Self {
        Attributes {
            aligned: self.aligned.max(later.aligned),
            packed: self.packed || later.packed,
            vector: later.vector.or(self.vector),
            mode: later.mode.or(self.mode),
            inline: self.inline || later.inline,
            extern_inline: self.extern_inline,
            gnu_inline: self.gnu_inline || later.gnu_inline,
            always_inline: self.always_inline || later.always_inline,
            noinline: self.noinline || later.noinline,
            unchecked: self.unchecked || later.unchecked,
            noreturn: self.noreturn || later.noreturn,
            returns_twice: self.returns_twice || later.returns_twice,
            weak: self.weak || later.weak,
            used: self.used || later.used,
            naked: self.naked || later.naked,
            transparent: self.transparent || later.transparent,
            cleanup: later.cleanup.or(self.cleanup),
            common: later.common.or(self.common),
            constructor: later.constructor.or(self.constructor),
            destructor: later.destructor.or(self.destructor),
            register: later.register.or(self.register),
            deprecated: self.deprecated || later.deprecated,
            format: later.format.or(self.format),
            section: later.section.or(self.section),
            alias: later.alias.or(self.alias),
            symbol: later.symbol.or(self.symbol),
        }
    }
}

impl<'a> Object<'a> {
    pub fn ty(&self) -> Type<'a> {
        self.ty.get()
    }

    pub fn storage(&self) -> Storage {
        self.storage.get()
    }

    /// The alignment that the source asks for. The ABI gives at least a quadword's.
    pub fn align(&self) -> u32 {
        self.ty().align().max(self.attributes.get().aligned.unwrap_or(1))
    }

    /// The name that the linker knows it by, if it has linkage.
    pub fn symbol(&self) -> Option<&'a str> {
        let linked = matches!(self.storage(), Storage::Internal | Storage::External);
        self.attributes.get().symbol.or(self.name.filter(|_| linked)).map(Name::text)
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition.get(), Definition::None)
    }

    /// Whether it is an `inline` function with external linkage, which other units may define too.
    pub fn is_shared_inline(&self) -> bool {
        let has_body = matches!(self.definition.get(), Definition::Function(_));
        self.storage() == Storage::External && has_body && self.attributes.get().inline
    }

    /// Whether it has a definition that its symbol stands for.
    pub fn is_emitted(&self) -> bool {
        let Attributes { gnu_inline, extern_inline, .. } = self.attributes.get();
        self.is_defined() && !(gnu_inline && extern_inline)
    }
}
