//! The inside of a compiled function: its scopes, their variables, and the code of each.

use serde::{Deserialize, Serialize};

use super::TypeId;

/// The scopes of one function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    /// The function's name in the assembly.
    pub symbol: String,
    /// The first holds the parameters, and its own code is the prologue.
    pub scopes: Vec<Scope>,
    /// In address order. Each ends where the next starts, and the last with the function.
    pub stretches: Vec<Stretch>,
}

impl Body {
    pub(super) fn is_consistent(&self) -> bool {
        self.scopes.iter().enumerate().all(|(index, scope)| scope.parent < index.max(1))
            && self.stretches.iter().all(|stretch| stretch.scope < self.scopes.len())
    }
}

/// The parameters of a function, inlined or not, or a block that declares something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// An earlier index in [`Body::scopes`]. The first scope is its own parent.
    pub parent: usize,
    /// The call that was inlined here, if one was.
    pub call: Option<Call>,
    /// In order of declaration.
    pub variables: Vec<Variable>,
}

/// A call that was inlined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The [`Definition::symbol`](super::Definition::symbol) of what it called.
    pub symbol: String,
    /// Its file and line, unless it is in the toolchain's own code.
    pub place: Option<(String, u32)>,
}

/// A parameter or a local variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// The line that declares it.
    pub line: u32,
    /// Where it is, if it is in memory.
    pub home: Option<Home>,
}

/// Where a variable is in the local store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    /// On the stack.
    Frame {
        /// From the caller's stack pointer.
        offset: i32,
        /// What that sum is rounded up to.
        align: u32,
        /// Whether only the variable's address is there, as for a variable-length array.
        indirect: bool,
    },
    /// At this symbol of the assembly, unless the optimiser has removed it.
    Static(String),
}

/// A run of instructions that belong to one scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    /// A label of the assembly.
    pub label: String,
    /// How many bytes past the label it starts.
    pub offset: u32,
    /// An index in [`Body::scopes`].
    pub scope: usize,
}
