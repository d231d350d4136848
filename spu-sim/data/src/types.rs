//! Descriptions of types as C sees them.

use std::any::TypeId;
use std::fmt;

use crate::SpuData;

/// A type's name and layout, from [`SpuData::describe`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    name: String,
    doc: &'static str,
    size: usize,
    align: usize,
    kind: Kind,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A number or a `bool`.
    Scalar,
    /// One of C's 16-byte `vector` types.
    Vector,
    /// An [`Ea`](crate::Ea).
    Address(Target),
    /// An array.
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// The number of elements.
        len: usize,
    },
    /// A struct.
    Struct(Vec<Member>),
    /// A union.
    Union(Vec<Member>),
    /// An integer with named values.
    Enum {
        /// The integer that holds the value.
        integer: Box<Type>,
        /// The named values.
        variants: Vec<Variant>,
    },
}

/// A field of a struct or union.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name in C.
    pub name: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// Bytes from the start of the struct.
    pub offset: usize,
    /// Its alignment, which may be stricter than its type's.
    pub align: usize,
    /// Its type.
    pub ty: Type,
}

/// A named value of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// Its name, without the enum's.
    pub name: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// Its number.
    pub value: i64,
}

/// The type that an address points to. It is described on demand, since a struct may hold the
/// address of its own kind.
#[derive(Clone, Copy)]
pub struct Target {
    id: TypeId,
    describe: fn() -> Type,
}

impl Type {
    pub(crate) fn new(name: &str, size: usize, align: usize, kind: Kind) -> Self {
        Self { name: name.to_owned(), doc: "", size, align, kind }
    }

    pub(crate) fn with_doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    /// An array of `len` elements.
    pub fn array(element: Type, len: usize) -> Self {
        let name = element.c_declaration(&format!("[{len}]")).replacen(" [", "[", 1);
        let (size, align) = (element.size * len, element.align);
        Self::new(&name, size, align, Kind::Array { element: Box::new(element), len })
    }

    /// The type's name in C: `Truck`, `unsigned int`, `float[4]`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type's doc comment.
    pub fn doc(&self) -> &str {
        self.doc
    }

    /// C's `sizeof`.
    pub fn size(&self) -> usize {
        self.size
    }

    /// C's `_Alignof`.
    pub fn align(&self) -> usize {
        self.align
    }

    /// What the type is made of.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The members of a struct or union. Other types have none.
    pub fn fields(&self) -> &[Member] {
        match &self.kind {
            Kind::Struct(members) | Kind::Union(members) => members,
            _ => &[],
        }
    }

    /// Declares `declarator` to have this type, without the semicolon.
    ///
    /// ```
    /// use spu_data::SpuData;
    /// assert_eq!(<[f32; 3]>::describe().c_declaration("weights"), "float weights[3]");
    /// assert_eq!(<[f32; 3]>::describe().c_declaration("*weights"), "float (*weights)[3]");
    /// ```
    pub fn c_declaration(&self, declarator: &str) -> String {
        match &self.kind {
            Kind::Array { element, len } if declarator.starts_with('*') => {
                element.c_declaration(&format!("({declarator})[{len}]"))
            }
            Kind::Array { element, len } => element.c_declaration(&format!("{declarator}[{len}]")),
            _ => format!("{} {declarator}", self.name),
        }
    }
}

impl Member {
    pub(crate) fn at<T: SpuData>(name: &'static str, offset: usize) -> Self {
        Self { name, doc: "", offset, align: T::ALIGN, ty: T::describe() }
    }
}

impl Target {
    pub(crate) fn of<T: SpuData>() -> Self {
        Self { id: TypeId::of::<T>(), describe: T::describe }
    }

    /// The type pointed to.
    pub fn describe(&self) -> Type {
        (self.describe)()
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Target {}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Target").field(&self.describe().name).finish()
    }
}
