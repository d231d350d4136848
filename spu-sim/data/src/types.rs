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
    pub(crate) content: Content,
    /// It is never [checked](crate::ValueCheck), and nor are its parts.
    pub(crate) any_bits: bool,
}

/// What a scalar or a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Other,
    Bool,
    /// This many floating-point numbers of this size. The rest is padding.
    Floats {
        count: usize,
        size: usize,
    },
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
        let name = name.to_owned();
        Self { name, doc: "", size, align, kind, content: Content::Other, any_bits: false }
    }

    pub(crate) fn holding(self, content: Content) -> Self {
        Self { content, ..self }
    }

    /// The same type in C, for a value of which any bits will do.
    pub fn with_any_bits(self) -> Self {
        Self { any_bits: true, ..self }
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

    /// For each byte, whether it belongs to a field and is not padding. The fourth lane of a `Vec3A`
    /// is padding.
    pub fn field_bytes(&self) -> Vec<bool> {
        let mut bytes = vec![false; self.size];
        self.mark_fields(&mut bytes);
        bytes
    }

    fn mark_fields(&self, bytes: &mut [bool]) {
        match (&self.kind, self.content) {
            (Kind::Struct(members) | Kind::Union(members), _) => {
                for member in members {
                    member.ty.mark_fields(&mut bytes[member.offset..]);
                }
            }
            (Kind::Array { element, len }, _) => {
                for index in 0..*len {
                    element.mark_fields(&mut bytes[index * element.size..]);
                }
            }
            (_, Content::Floats { count, size }) => bytes[..count * size].fill(true),
            _ => bytes[..self.size].fill(true),
        }
    }

    /// Names the innermost field that has the byte at `offset`, in a value that is called `name`.
    ///
    /// ```
    /// use spu_data::{SpuData, glam::Vec2};
    /// assert_eq!(<[Vec2; 4]>::describe().path_at("corners", 20), "corners[2].y");
    /// ```
    pub fn path_at(&self, name: &str, offset: usize) -> String {
        match self.part_at(offset) {
            Some((part, start, Some(field))) => {
                part.path_at(&format!("{name}.{field}"), offset - start)
            }
            Some((part, start, None)) => {
                part.path_at(&format!("{name}[{}]", start / part.size), offset - start)
            }
            None => name.to_owned(),
        }
    }

    /// Whether it, or a field or element of it at any depth, is a `part` that starts at `offset`.
    pub fn has_part(&self, part: &Type, offset: usize) -> bool {
        offset == 0 && self.name == part.name
            || self.part_at(offset).is_some_and(|(ty, start, _)| ty.has_part(part, offset - start))
    }

    /// The field or element that has the byte at `offset`: its type, its offset, and a field's name.
    fn part_at(&self, offset: usize) -> Option<(&Type, usize, Option<&str>)> {
        match &self.kind {
            Kind::Array { element, .. } if offset < self.size => {
                Some((element, offset - offset % element.size, None))
            }
            Kind::Struct(members) => {
                let holds = |it: &&Member| offset.wrapping_sub(it.offset) < it.ty.size;
                members.iter().find(holds).map(|it| (&it.ty, it.offset, Some(it.name)))
            }
            _ => None,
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
