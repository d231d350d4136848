//! C's types, with the sizes and alignments of the SPU ABI.

mod compatible;
mod display;
mod record;
mod scalar;

use std::cell::Cell;

use bumpalo::Bump;

pub use record::{BitField, Field, Layout, Member, Record};
pub use scalar::{Float, Int, Lane};

use crate::name::Name;

use crate::tree::Object;

/// The size and alignment of a vector, and of all that the SPU loads and stores.
pub const QUADWORD: u32 = 16;
/// The size of the largest type: pointer differences must fit a `ptrdiff_t`.
pub const MAX_SIZE: u32 = i32::MAX as u32;

/// The alignment of what lies `offset` bytes after a multiple of `align`.
pub fn alignment_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    /// `__ea`: it is in main memory.
    pub far: bool,
}

impl Qualifiers {
    pub const NONE: Self =
        Qualifiers { constant: false, volatile: false, restrict: false, far: false };
    pub const CONST: Self = Qualifiers { constant: true, ..Self::NONE };

    pub fn union(self, other: Self) -> Self {
        Qualifiers {
            constant: self.constant || other.constant,
            volatile: self.volatile || other.volatile,
            restrict: self.restrict || other.restrict,
            far: self.far || other.far,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    /// An array has those of its elements.
    pub qualifiers: Qualifiers,
    /// Set by an `aligned` attribute, in place of the natural alignment.
    pub aligned: Option<u16>,
    /// The name that the source gave it, for messages and the debugger.
    pub typedef: Option<&'a Typedef<'a>>,
    /// The width of an unsigned bit-field of 33 to 63 bits, on its value. GCC computes in it.
    pub precision: Option<u8>,
    /// How many declarators deep it is, which bounds all recursion over types.
    pub depth: u16,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Void,
    Int(Int),
    /// `__int128`. It is not counted among the integers or the scalars, which fit 64 bits.
    Wide {
        is_signed: bool,
    },
    Enum(&'a Enum<'a>),
    Float(Float),
    Vector(Lane),
    Pointer(&'a Type<'a>),
    Array(&'a Array<'a>),
    Function(&'a Signature<'a>),
    Record(&'a Record<'a>),
}

pub struct Typedef<'a> {
    pub name: Name<'a>,
    pub ty: Type<'a>,
}

pub struct Enum<'a> {
    pub tag: Option<Name<'a>>,
    /// `None` until the closing brace.
    pub underlying: Cell<Option<Int>>,
    pub values: Cell<&'a [(Name<'a>, i64)]>,
}

pub struct Array<'a> {
    pub element: Type<'a>,
    pub length: Length<'a>,
    /// `None` if the length is unknown, or it or the element's size is variable.
    size: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Length<'a> {
    Fixed(u32),
    Unknown,
    /// Held by a hidden variable, which is set where the declarator is evaluated.
    Variable(&'a Object<'a>),
}

#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub result: Type<'a>,
    pub parameters: &'a [Type<'a>],
    pub variadic: bool,
    /// False for `f()` and old-style definitions, whose arguments are only promoted.
    pub prototyped: bool,
}

impl<'a> From<Kind<'a>> for Type<'a> {
    fn from(kind: Kind<'a>) -> Self {
        Type::new(kind)
    }
}

impl From<Int> for Type<'_> {
    fn from(int: Int) -> Self {
        Type::new(Kind::Int(int))
    }
}

impl From<Lane> for Type<'_> {
    fn from(lane: Lane) -> Self {
        Type::new(Kind::Vector(lane))
    }
}

impl<'a> Type<'a> {
    pub const VOID: Self = Type::new(Kind::Void);
    pub const BOOL: Self = Type::new(Kind::Int(Int::Bool));
    pub const CHAR: Self = Type::new(Kind::Int(Int::Char));
    pub const INT: Self = Type::new(Kind::Int(Int::Signed));
    pub const UNSIGNED: Self = Type::new(Kind::Int(Int::Unsigned));
    pub const SIZE: Self = Type::new(Kind::Int(Int::UnsignedLong));
    pub const PTRDIFF: Self = Type::new(Kind::Int(Int::Long));
    pub const LONG_LONG: Self = Type::new(Kind::Int(Int::LongLong));
    pub const UNSIGNED_LONG_LONG: Self = Type::new(Kind::Int(Int::UnsignedLongLong));
    pub const FLOAT: Self = Type::new(Kind::Float(Float::Single));
    pub const DOUBLE: Self = Type::new(Kind::Float(Float::Double));
    pub const QWORD: Self = Type::new(Kind::Vector(Lane::I8));

    pub const fn new(kind: Kind<'a>) -> Self {
        Type {
            kind,
            qualifiers: Qualifiers::NONE,
            aligned: None,
            typedef: None,
            precision: None,
            depth: 0,
        }
    }

    pub fn pointer(self, arena: &'a Bump) -> Self {
        Type { depth: self.depth.saturating_add(1), ..Kind::Pointer(arena.alloc(self)).into() }
    }

    /// An array of this type. The caller has checked that it is no larger than [`MAX_SIZE`].
    pub fn array(self, length: Length<'a>, arena: &'a Bump) -> Self {
        let size = match length {
            Length::Fixed(length) => self.size().map(|size| size.saturating_mul(length)),
            Length::Unknown | Length::Variable(_) => None,
        };
        let kind = Kind::Array(arena.alloc(Array { element: self, length, size }));
        Type { qualifiers: self.qualifiers, depth: self.depth.saturating_add(1), ..kind.into() }
    }

    pub fn function(signature: Signature<'a>, arena: &'a Bump) -> Self {
        // A sum, not a maximum: typedefs can share a parameter type exponentially often.
        let parts = signature.parameters.iter().map(|parameter| parameter.depth);
        let depth = parts.fold(signature.result.depth, u16::saturating_add).saturating_add(1);
        Type { depth, ..Kind::Function(arena.alloc(signature)).into() }
    }

    pub fn qualified(self, more: Qualifiers, arena: &'a Bump) -> Self {
        let qualifiers = self.qualifiers.union(more);
        match self.kind {
            _ if qualifiers == self.qualifiers => self,
            Kind::Function(_) => self,
            Kind::Array(array) => {
                let ty = array.element.qualified(more, arena).array(array.length, arena);
                Type { aligned: self.aligned, ..ty }
            }
            _ => Type { qualifiers, ..self },
        }
    }

    pub fn unqualified(self) -> Self {
        let typedef = self.typedef.filter(|typedef| typedef.ty.qualifiers == Qualifiers::NONE);
        Type { qualifiers: Qualifiers::NONE, typedef, precision: None, ..self }
    }

    /// What `sizeof` gives, if that is a constant.
    pub fn size(self) -> Option<u32> {
        match self.kind {
            Kind::Void | Kind::Function(_) => None,
            Kind::Int(int) => Some(int.size()),
            Kind::Enum(enumeration) => enumeration.underlying.get().map(Int::size),
            Kind::Float(float) => Some(float.size()),
            Kind::Vector(_) | Kind::Wide { .. } => Some(QUADWORD),
            Kind::Pointer(_) => Some(4),
            Kind::Array(array) => array.size,
            Kind::Record(record) => record.layout.get().map(|layout| layout.size),
        }
    }

    pub fn align(self) -> u32 {
        match (self.aligned, self.kind) {
            (Some(aligned), _) => aligned.into(),
            (None, Kind::Array(array)) => array.element.align(),
            (None, Kind::Record(record)) => record.layout.get().map_or(1, |layout| layout.align),
            (None, _) => self.size().unwrap_or(1),
        }
    }

    pub fn is_complete(self) -> bool {
        self.size().is_some() || self.has_variable_size()
    }

    pub fn has_variable_size(self) -> bool {
        self.as_array().is_some_and(|array| match array.length {
            Length::Variable(_) => true,
            Length::Fixed(_) => array.size.is_none(),
            Length::Unknown => false,
        })
    }

    /// Whether a variable-length array is any part of this type.
    pub fn is_variably_modified(self) -> bool {
        match self.kind {
            Kind::Pointer(target) => target.is_variably_modified(),
            Kind::Array(array) => {
                matches!(array.length, Length::Variable(_)) || array.element.is_variably_modified()
            }
            _ => false,
        }
    }

    /// The integer type, or the one that underlies an enumeration.
    pub fn as_int(self) -> Option<Int> {
        match self.kind {
            Kind::Int(int) => Some(int),
            Kind::Enum(enumeration) => Some(enumeration.underlying.get().unwrap_or(Int::Unsigned)),
            _ => None,
        }
    }

    /// As [`Self::as_int`], with pointers taken as the addresses that they are.
    pub fn as_int_or_address(self) -> Option<Int> {
        if self.is_pointer() { Some(Int::Unsigned) } else { self.as_int() }
    }

    pub fn as_float(self) -> Option<Float> {
        if let Kind::Float(float) = self.kind { Some(float) } else { None }
    }

    pub fn as_vector(self) -> Option<Lane> {
        if let Kind::Vector(lane) = self.kind { Some(lane) } else { None }
    }

    /// The lanes of a value that fills a register: a vector's, or the halves of an `__int128`.
    pub fn as_quadword(self) -> Option<Lane> {
        if self.is_wide() { Some(Lane::U64) } else { self.as_vector() }
    }

    pub fn pointee(self) -> Option<Type<'a>> {
        if let Kind::Pointer(target) = self.kind { Some(*target) } else { None }
    }

    pub fn as_array(self) -> Option<&'a Array<'a>> {
        if let Kind::Array(array) = self.kind { Some(array) } else { None }
    }

    pub fn as_function(self) -> Option<&'a Signature<'a>> {
        if let Kind::Function(signature) = self.kind { Some(signature) } else { None }
    }

    pub fn as_record(self) -> Option<&'a Record<'a>> {
        if let Kind::Record(record) = self.kind { Some(record) } else { None }
    }

    /// The type of a complex number's parts.
    pub fn as_complex(self) -> Option<Float> {
        self.as_record()?.complex
    }

    pub fn is_complex(self) -> bool {
        self.as_complex().is_some()
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_bool(self) -> bool {
        matches!(self.kind, Kind::Int(Int::Bool))
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Int(_) | Kind::Enum(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float(_))
    }

    pub fn is_arithmetic(self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    /// Whether it is an `__ea` pointer.
    pub fn points_far(self) -> bool {
        self.pointee().is_some_and(|target| target.qualifiers.far)
    }

    pub fn is_scalar(self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind, Kind::Vector(_))
    }

    pub fn is_wide(self) -> bool {
        matches!(self.kind, Kind::Wide { .. })
    }

    pub fn is_quadword(self) -> bool {
        self.as_quadword().is_some()
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind, Kind::Function(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, Kind::Array(_))
    }

    /// Whether values of this type live in memory rather than in one register.
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_))
    }

    /// Whether any part of an object of this type is `const`.
    pub fn is_read_only(self) -> bool {
        self.qualifiers.constant || self.inner_layout().is_some_and(|layout| layout.has_const)
    }

    /// Whether any part of an object of this type is `volatile`.
    pub fn is_volatile(self) -> bool {
        self.qualifiers.volatile || self.inner_layout().is_some_and(|layout| layout.has_volatile)
    }

    /// A bound on how deep its declarators and the contents of its objects go.
    pub fn height(self) -> u16 {
        self.depth.saturating_add(self.inner_layout().map_or(0, |layout| layout.height))
    }

    fn inner_layout(self) -> Option<&'a Layout<'a>> {
        match self.kind {
            Kind::Array(array) => array.element.inner_layout(),
            Kind::Record(record) => record.layout.get(),
            _ => None,
        }
    }

    /// The type after the default argument promotions.
    pub fn promoted_argument(self) -> Self {
        match (self.as_int(), self.kind) {
            (Some(int), _) => int.promoted().into(),
            (_, Kind::Float(Float::Single)) => Type::DOUBLE,
            _ => self.unqualified(),
        }
    }
}
