//! Compatible and composite types (C11 6.2.7).

use bumpalo::Bump;

use super::{Kind, Length, Signature, Type};

impl<'a> Type<'a> {
    pub fn is_compatible(self, other: Type<'a>) -> bool {
        self.qualifiers == other.qualifiers && self.matches(other)
    }

    /// Whether the types are compatible but for their own qualifiers.
    pub fn matches(self, other: Type<'a>) -> bool {
        match (self.kind, other.kind) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Enum(a), Kind::Enum(b)) => std::ptr::eq(a, b),
            (Kind::Int(_) | Kind::Enum(_), _) => self.as_int() == other.as_int(),
            (Kind::Wide { is_signed: a }, Kind::Wide { is_signed: b }) => a == b,
            (Kind::Float(a), Kind::Float(b)) => a == b,
            (Kind::Vector(a), Kind::Vector(b)) => a == b,
            (Kind::Pointer(a), Kind::Pointer(b)) => a.is_compatible(*b),
            (Kind::Array(a), Kind::Array(b)) => match (a.length, b.length) {
                (Length::Fixed(a), Length::Fixed(b)) if a != b => false,
                _ => a.element.matches(b.element),
            },
            (Kind::Function(a), Kind::Function(b)) => a.is_compatible(b),
            (Kind::Record(a), Kind::Record(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }

    /// The type with all that either of two compatible types says.
    pub fn composite(self, other: Type<'a>, arena: &'a Bump) -> Type<'a> {
        let combined = match (self.kind, other.kind) {
            (Kind::Pointer(a), Kind::Pointer(b)) if a.depth > 0 => {
                a.composite(*b, arena).pointer(arena)
            }
            (Kind::Array(a), Kind::Array(b)) => {
                let length = match (a.length, b.length) {
                    (Length::Unknown, length) | (_, length @ Length::Fixed(_)) => length,
                    (length, _) => length,
                };
                a.element.composite(b.element, arena).array(length, arena)
            }
            (Kind::Function(a), Kind::Function(b)) => Type::function(a.composite(b, arena), arena),
            _ => return self,
        };
        Type { qualifiers: self.qualifiers, aligned: self.aligned.or(other.aligned), ..combined }
    }
}

impl<'a> Signature<'a> {
    fn is_compatible(&self, other: &Signature<'a>) -> bool {
        let mut pairs = self.parameters.iter().zip(other.parameters);
        self.result.matches(other.result)
            && match (self.prototyped, other.prototyped) {
                (true, true) => {
                    self.variadic == other.variadic
                        && self.parameters.len() == other.parameters.len()
                        && pairs.all(|(a, b)| a.matches(*b))
                }
                (true, false) => self.suits_old_style(other),
                (false, true) => other.suits_old_style(self),
                (false, false) => true,
            }
    }

    /// Whether calls by this prototype reach `old`, which has parameters only if it is a definition.
    fn suits_old_style(&self, old: &Signature<'a>) -> bool {
        let mut pairs = self.parameters.iter().zip(old.parameters);
        if old.parameters.is_empty() {
            !self.variadic && self.parameters.iter().all(|p| p.matches(p.promoted_argument()))
        } else {
            self.parameters.len() == old.parameters.len()
                && pairs.all(|(new, old)| new.matches(*old) || new.matches(old.promoted_argument()))
        }
    }

    fn composite(&self, other: &Signature<'a>, arena: &'a Bump) -> Signature<'a> {
        let result = self.result.composite(other.result, arena);
        match (self.prototyped, other.prototyped) {
            (true, true) => {
                let pairs = self.parameters.iter().zip(other.parameters);
                let parameters = pairs.map(|(a, b)| a.composite(*b, arena));
                Signature { result, parameters: arena.alloc_slice_fill_iter(parameters), ..*self }
            }
            (false, _) if other.prototyped || self.parameters.is_empty() => {
                Signature { result, ..*other }
            }
            _ => Signature { result, ..*self },
        }
    }
}
