//! C's types, from every program's DWARF and from expressions, in one table.

use rustc_hash::FxHashMap;

/// Damaged DWARF can make a type contain itself, so nothing follows more links than this.
pub const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(usize);

/// Which memory an address is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Local,
    Main,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Boolean,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Base {
        name: String,
        size: u32,
        number: Number,
    },
    Pointer(TypeId, Space),
    Qualified(&'static str, TypeId),
    Typedef(String, TypeId),
    Array {
        element: TypeId,
        length: Option<u32>,
        is_vector: bool,
    },
    Record {
        keyword: &'static str,
        name: Option<String>,
        size: u32,
        members: Vec<Member>,
    },
    Enum {
        name: Option<String>,
        size: u32,
        is_signed: bool,
        values: Vec<(String, i64)>,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
    },
    /// A register: its preferred slot in arithmetic, and any lanes as a member.
    Quadword,
    /// This many bytes at a symbol that DWARF says nothing of.
    Opaque(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Option<String>,
    pub ty: TypeId,
    /// From the most significant bit of the record's first byte.
    pub bit_offset: u32,
    pub bit_width: Option<u32>,
}

/// A way to read a register as lanes.
#[derive(Clone, Copy)]
pub struct View {
    pub name: &'static str,
    pub gdb_name: &'static str,
    lane: Number,
    lane_size: u32,
}

impl View {
    const fn new(name: &'static str, gdb_name: &'static str, lane: Number, lane_size: u32) -> View {
        View { name, gdb_name, lane, lane_size }
    }
}

/// A register's lane views: our name, GDB's, and the lane.
pub const VIEWS: [View; 11] = [
    View::new("i8", "v16_int8", Number::Signed, 1),
    View::new("u8", "v16_uint8", Number::Unsigned, 1),
    View::new("i16", "v8_int16", Number::Signed, 2),
    View::new("u16", "v8_uint16", Number::Unsigned, 2),
    View::new("i32", "v4_int32", Number::Signed, 4),
    View::new("u32", "v4_uint32", Number::Unsigned, 4),
    View::new("i64", "v2_int64", Number::Signed, 8),
    View::new("u64", "v2_uint64", Number::Unsigned, 8),
    View::new("f32", "v4_float", Number::Float, 4),
    View::new("f64", "v2_double", Number::Float, 8),
    View::new("u128", "uint128", Number::Unsigned, 16),
];

pub struct Types {
    all: Vec<Type>,
    interned: FxHashMap<Type, TypeId>,
}

impl Types {
    pub const VOID: TypeId = TypeId(0);

    pub fn new() -> Types {
        Types { all: vec![Type::Void], interned: FxHashMap::default() }
    }

    /// A place for a type that may be referred to before it is known.
    pub fn reserve(&mut self) -> TypeId {
        self.all.push(Type::Void);
        TypeId(self.all.len() - 1)
    }

    pub fn define(&mut self, id: TypeId, ty: Type) {
        self.all[id.0] = ty;
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.interned.entry(ty).or_insert_with_key(|ty| {
            self.all.push(ty.clone());
            TypeId(self.all.len() - 1)
        })
    }

    pub fn number(&mut self, number: Number, size: u32) -> TypeId {
        let integer = ["char", "short", "int", "long long", "__int128"][size.ilog2() as usize];
        let name = match (number, size) {
            (Number::Boolean, _) => "_Bool".into(),
            (Number::Float, 4) => "float".into(),
            (Number::Float, _) => "double".into(),
            (Number::Signed, 1) => "signed char".into(),
            (Number::Signed, _) => integer.into(),
            (Number::Unsigned, _) => format!("unsigned {integer}"),
        };
        self.intern(Type::Base { name, size, number })
    }

    pub fn pointer(&mut self, target: TypeId, space: Space) -> TypeId {
        self.intern(Type::Pointer(target, space))
    }

    /// The quadword of such elements.
    pub fn vector(&mut self, element: TypeId) -> TypeId {
        let length = Some(16 / self.size(element).max(1));
        self.intern(Type::Array { element, length, is_vector: true })
    }

    /// The type of a register in one of the [`VIEWS`].
    pub fn view(&mut self, name: &str) -> Option<TypeId> {
        let &View { lane: number, lane_size: size, .. } =
            VIEWS.iter().find(|view| name == view.name || name == view.gdb_name)?;
        let lane = self.number(number, size);
        Some(if size == 16 { lane } else { self.vector(lane) })
    }

    pub fn get(&self, id: TypeId) -> &Type {
        &self.all[id.0]
    }

    /// The type beneath typedefs and qualifiers.
    pub fn plain(&self, mut id: TypeId) -> &Type {
        for _ in 0..DEEPEST {
            match self.get(id) {
                Type::Qualified(_, inner) | Type::Typedef(_, inner) => id = *inner,
                plain => return plain,
            }
        }
        &Type::Void
    }

    /// Its size in bytes. That of `void` or a function is 1, as in GNU C.
    pub fn size(&self, mut id: TypeId) -> u32 {
        let mut count = 1u32;
        for _ in 0..DEEPEST {
            return count.saturating_mul(match *self.plain(id) {
                Type::Array { element, length, .. } => {
                    id = element;
                    count = count.saturating_mul(length.unwrap_or(0));
                    continue;
                }
                Type::Base { size, .. }
                | Type::Record { size, .. }
                | Type::Enum { size, .. }
                | Type::Opaque(size) => size,
                Type::Pointer(..) => 4,
                Type::Quadword => 16,
                _ => 1,
            });
        }
        0
    }

    /// How a scalar's bits are read.
    pub fn scalar(&self, id: TypeId) -> Option<Number> {
        let number = match *self.plain(id) {
            Type::Base { number, .. } => number,
            Type::Enum { is_signed: true, .. } => Number::Signed,
            Type::Enum { .. } | Type::Pointer(..) => Number::Unsigned,
            _ => return None,
        };
        matches!(self.size(id), 1 | 2 | 4 | 8 | 16).then_some(number)
    }

    /// As a cast spells it.
    pub fn name(&self, id: TypeId) -> String {
        self.declare(id, "")
    }

    /// The declaration of `name`.
    pub fn declare(&self, id: TypeId, name: &str) -> String {
        self.spell(id, name.into(), &mut (4 * DEEPEST))
    }

    fn spell(&self, id: TypeId, inner: String, fuel: &mut usize) -> String {
        let Some(left) = fuel.checked_sub(1) else { return "...".into() };
        *fuel = left;
        let tagged = |keyword, name: &Option<String>| {
            format!("{keyword} {}", name.as_deref().unwrap_or("{...}"))
        };
        let bound = || if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let base = match self.get(id) {
            Type::Void => "void".into(),
            Type::Quadword => "qword".into(),
            Type::Opaque(_) => "<no type>".into(),
            Type::Base { name, .. } | Type::Typedef(name, _) => name.clone(),
            Type::Record { keyword, name, .. } => tagged(*keyword, name),
            Type::Enum { name, .. } => tagged("enum", name),
            Type::Array { element, is_vector: true, .. } => {
                format!("vector {}", self.spell(*element, String::new(), fuel))
            }
            Type::Qualified(word, target) if matches!(self.get(*target), Type::Pointer(..)) => {
                return self.spell(*target, format!("{word} {inner}").trim_end().into(), fuel);
            }
            Type::Qualified(word, target) => {
                return format!("{word} {}", self.spell(*target, inner, fuel));
            }
            Type::Pointer(target, space) => {
                let space = if *space == Space::Main { "__ea " } else { "" };
                return format!("{space}{}", self.spell(*target, format!("*{inner}"), fuel));
            }
            Type::Array { element, length, .. } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.spell(*element, format!("{}[{length}]", bound()), fuel);
            }
            Type::Function { result, parameters } => {
                let parameters: Vec<_> =
                    parameters.iter().map(|&it| self.spell(it, String::new(), fuel)).collect();
                return self.spell(
                    *result,
                    format!("{}({})", bound(), parameters.join(", ")),
                    fuel,
                );
            }
        };
        format!("{base} {inner}").trim_end().into()
    }
}
