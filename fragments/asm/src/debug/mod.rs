//! The types, globals and functions of a translation unit as plain data, for writing as DWARF.

mod body;

use serde::{Deserialize, Serialize};

pub use body::{Body, Call, Home, Scope, Stretch, Variable};

/// What one translation unit defines. The toolchain's own definitions are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Every type that the definitions need. They may refer to one another in cycles.
    pub types: Vec<Type>,
    /// The objects with static storage.
    pub globals: Vec<Definition>,
    /// The functions.
    pub functions: Vec<Definition>,
    /// The insides of the functions that have code of their own.
    pub bodies: Vec<Body>,
}

impl Unit {
    /// Whether every index in it leads where its documentation says.
    pub fn is_consistent(&self) -> bool {
        let is_type = |id: TypeId| id.0 < self.types.len();
        let mut scopes = self.bodies.iter().flat_map(|body| &body.scopes);
        self.types.iter().flat_map(Type::parts).all(is_type)
            && self.globals.iter().chain(&self.functions).all(|it| is_type(it.ty))
            && scopes.all(|scope| scope.variables.iter().all(|it| is_type(it.ty)))
            && self.bodies.iter().all(Body::is_consistent)
    }
}

/// A type, by its index in [`Unit::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub usize);

/// A function, or an object with static storage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// Its name in the source.
    pub name: String,
    /// Its name in the assembly, which lacks it if the optimiser has removed it.
    pub symbol: String,
    /// Its type; for a function, a [`Type::Function`].
    pub ty: TypeId,
    /// Whether other units can see it.
    pub external: bool,
    /// The file that defines it.
    pub file: String,
    /// The line that defines it.
    pub line: u32,
}

/// A type. Where one refers to another, `None` is `void`. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// An arithmetic type.
    Base {
        /// As the source spells it.
        name: String,
        /// Its size.
        size: u32,
        /// How to read its bits.
        encoding: Encoding,
    },
    /// A pointer, of four bytes.
    Pointer(Option<TypeId>),
    /// A `const` type.
    Const(Option<TypeId>),
    /// A `volatile` type.
    Volatile(Option<TypeId>),
    /// Another name for a type.
    Typedef(String, Option<TypeId>),
    /// An array, and its length if that is known.
    Array(TypeId, Option<u32>),
    /// A vector, and how many elements it has.
    Vector(TypeId, u32),
    /// A struct or union.
    Record {
        /// Its tag.
        name: Option<String>,
        /// Whether it is a union.
        is_union: bool,
        /// Its size, unless it is only declared.
        size: Option<u32>,
        /// Its members in order.
        members: Vec<Member>,
    },
    /// An enumeration.
    Enum {
        /// Its tag.
        name: Option<String>,
        /// The integer type that holds it.
        underlying: TypeId,
        /// Its size.
        size: u32,
        /// Its constants in order.
        values: Vec<(String, i64)>,
    },
    /// A function.
    Function {
        /// What it returns.
        result: Option<TypeId>,
        /// Its named parameters.
        parameters: Vec<TypeId>,
        /// Whether it takes more.
        variadic: bool,
    },
}

impl Type {
    /// The types that it refers to.
    fn parts(&self) -> Vec<TypeId> {
        match self {
            Type::Base { .. } => Vec::new(),
            Type::Pointer(target)
            | Type::Const(target)
            | Type::Volatile(target)
            | Type::Typedef(_, target) => Vec::from_iter(*target),
            Type::Array(element, _) | Type::Vector(element, _) => vec![*element],
            Type::Record { members, .. } => members.iter().map(|member| member.ty).collect(),
            Type::Enum { underlying, .. } => vec![*underlying],
            Type::Function { result, parameters, .. } => {
                parameters.iter().copied().chain(*result).collect()
            }
        }
    }
}

/// How the bits of a [`Type::Base`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Encoding {
    /// False or true.
    Boolean,
    /// A signed integer; of size 1, a character.
    Signed,
    /// An unsigned integer; of size 1, a character.
    Unsigned,
    /// A floating-point number.
    Float,
}

/// A member of a struct or union.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// `None` for an anonymous struct or union.
    pub name: Option<String>,
    /// Its type.
    pub ty: TypeId,
    /// How many bits of the record come before it, from the most significant of byte 0.
    pub bit_offset: u64,
    /// The width of a bit-field.
    pub bit_width: Option<u32>,
}
