//! Types, and their declarations, values and hashes.

use std::fmt;

use super::Generator;

/// An integer type; one of a single bit is `_Bool`.
#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
}

pub const I32: Int = Int { bits: 32, signed: true };
pub const U32: Int = Int { bits: 32, signed: false };
pub const U64: Int = Int { bits: 64, signed: false };

impl Int {
    pub fn promoted(self) -> Int {
        if self.bits < 32 { I32 } else { self }
    }

    pub fn unsigned(self) -> Int {
        Int { signed: false, ..self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Int) -> Int {
        let (a, b) = (self.promoted(), other.promoted());
        let wider = if a.bits > b.bits { a } else { b };
        if a.bits == b.bits { Int { signed: a.signed && b.signed, ..a } } else { wider }
    }

    pub fn lanes(self) -> usize {
        128 / self.bits as usize
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Int(Int),
    /// The declared type, and the width.
    BitField(Int, u32),
    Double,
    Float,
    Vector(Int),
    Array(Box<Type>, usize),
    Record(usize),
    Pointer(Box<Type>),
}

#[derive(Clone)]
pub struct Record {
    name: String,
    /// The members of a union differ only in sign, so byte order does not show.
    is_union: bool,
    pub packed: bool,
    pub members: Vec<Type>,
}

impl Generator {
    pub fn int_type(&mut self) -> Int {
        Int { bits: self.random.pick(&[8, 16, 32, 32, 32, 64]), signed: self.random.one_in(2) }
    }

    fn scalar_type(&mut self) -> Type {
        match self.random.below(20) {
            0 => Type::Int(Int { bits: 1, signed: false }),
            1 | 2 => Type::Double,
            3 | 4 => Type::Float,
            _ => Type::Int(self.int_type()),
        }
    }

    /// A type that can be assigned, passed and returned.
    pub fn value_type(&mut self) -> Type {
        match self.random.below(10) {
            0 => Type::Vector(self.int_type()),
            1 | 2 if !self.records.is_empty() => {
                Type::Record(self.random.below(self.records.len()))
            }
            _ => self.scalar_type(),
        }
    }

    pub fn object_type(&mut self) -> Type {
        match self.random.below(10) {
            0 | 1 => Type::Array(Box::new(self.scalar_type()), self.random.between(1, 20)),
            2 => {
                let element = Some(self.object_type()).filter(|it| self.scalars_in(it) < 16);
                Type::Array(Box::new(element.unwrap_or(Type::Int(U32))), self.random.between(2, 4))
            }
            _ => self.value_type(),
        }
    }

    pub fn parameter_type(&mut self) -> Type {
        if self.random.one_in(4) { self.pointer_type() } else { self.value_type() }
    }

    fn scalars_in(&self, ty: &Type) -> usize {
        match ty {
            Type::Array(element, length) => length * self.scalars_in(element),
            Type::Record(index) => {
                self.records[*index].members.iter().map(|it| self.scalars_in(it)).sum()
            }
            Type::Vector(_) => 4,
            _ => 1,
        }
    }

    pub fn define_record(&mut self) {
        let is_union = self.random.one_in(6);
        let packed = !is_union && self.random.one_in(6);
        let members: Vec<_> = if is_union {
            let (bits, length) = (self.int_type().bits, self.random.between(1, 5));
            let view = |signed| Type::Array(Box::new(Type::Int(Int { bits, signed })), length);
            vec![view(true), view(false)]
        } else {
            (0..self.random.between(1, 6)).map(|_| self.member_type(packed)).collect()
        };
        let name = self.name(if is_union { "union @U" } else { "struct @S" });
        self.line(format!("{name} {{"));
        for (index, member) in members.iter().enumerate() {
            self.line(format!("{};", self.declaration(member, &format!("m{index}"))));
        }
        let end = match self.random.below(6) {
            _ if packed => "} __attribute__((packed));",
            0 => "} __attribute__((aligned(16)));",
            _ => "};",
        };
        self.line(end);
        self.records.push(Record { name, is_union, packed, members });
    }

    fn member_type(&mut self, packed: bool) -> Type {
        if self.random.one_in(4) {
            let int = self.int_type();
            return Type::BitField(int, self.random.between(1, int.bits as usize) as u32);
        }
        let ty = if packed { self.scalar_type() } else { self.object_type() };
        if self.scalars_in(&ty) < 12 { ty } else { self.scalar_type() }
    }

    pub fn declaration(&self, ty: &Type, name: &str) -> String {
        let text = match ty {
            Type::Int(int) => format!("{int} {name}"),
            Type::BitField(int, width) => format!("{int} {name} : {width}"),
            Type::Double => format!("double {name}"),
            Type::Float => format!("float {name}"),
            Type::Vector(int) => format!("v{int} {name}"),
            Type::Record(index) => format!("{} {name}", self.records[*index].name),
            Type::Array(element, length) => self.declaration(element, &format!("{name}[{length}]")),
            Type::Pointer(target) => self.declaration(target, &format!("(*{name})")),
        };
        text.trim_end().to_owned()
    }

    /// An initialiser. It may name some elements and leave others to be zero.
    pub fn initializer(&mut self, ty: &Type, depth: usize) -> String {
        let parts: Vec<(String, Type)> = match ty {
            Type::Array(element, length) => {
                (0..*length).map(|index| (format!("[{index}]"), (**element).clone())).collect()
            }
            Type::Record(index) => {
                let Record { members, is_union, .. } = &self.records[*index];
                let members = members.iter().take(if *is_union { 1 } else { usize::MAX });
                members.enumerate().map(|(index, it)| (format!(".m{index}"), it.clone())).collect()
            }
            Type::Vector(int) if self.function.is_none() => return self.lanes(*int),
            _ => return self.value(ty, depth),
        };
        let depth = depth.saturating_sub(1);
        let designated = self.random.one_in(4);
        let mut items = Vec::new();
        for (designator, ty) in &parts {
            if !designated {
                items.push(self.initializer(ty, depth));
            } else if items.is_empty() || self.random.one_in(2) {
                items.insert(0, format!("{designator} = {}", self.initializer(ty, depth)));
            }
        }
        format!("{{{}}}", items.join(", "))
    }

    /// Writes statements that add every part of an object to the hash.
    pub fn mix(&mut self, ty: &Type, object: &str) {
        let (element, length) = match ty {
            Type::Int(_) | Type::BitField(..) => return self.line(format!("mix({object});")),
            Type::Double | Type::Float => return self.line(format!("mix(bits_of({object}));")),
            Type::Pointer(target) => return self.mix(target, &format!("(*{object})")),
            Type::Record(index) => {
                for (index, member) in self.records[*index].members.clone().iter().enumerate() {
                    self.mix(member, &format!("{object}.m{index}"));
                }
                return;
            }
            Type::Vector(int) => (Type::Int(*int), int.lanes()),
            Type::Array(element, length) => ((**element).clone(), *length),
        };
        let index = self.name("k");
        self.line(format!("for (int {index} = 0; {index} < {length}; {index}++) {{"));
        self.mix(&element, &format!("{object}[{index}]"));
        self.line("}");
    }
}
