//! Declarators, parameter lists and type names.

use spu_source::Span;

use super::Parser;
use super::attribute::apply_to_base;
use super::scope::{Binding, Key, Meaning};
use super::specifier::Specifiers;
use crate::limits;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::Punct;
use crate::tree::{Attributes, ExprRef, Object, Storage};
use crate::types::{Kind, Length, MAX_SIZE, Qualifiers, Signature, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    /// In a parameter.
    Optional,
    /// In a type name.
    Absent,
}

/// A declarator, applied to its specifiers.
pub struct Declared<'a> {
    pub name: Option<Name<'a>>,
    pub ty: Type<'a>,
    /// The specifiers' and its own.
    pub attributes: Attributes<'a>,
    /// The parameter list next to the name.
    pub parameters: Option<Parameters<'a>>,
    /// What is in the brackets next to the name, as in `int a[const]`.
    pointer_qualifiers: Qualifiers,
    /// The name, or where it would be.
    pub at: Span,
}

/// A parameter list, with what a function's body needs of it.
#[derive(Default)]
pub struct Parameters<'a> {
    pub objects: Vec<&'a Object<'a>>,
    /// The names of an old-style list, which has no objects.
    pub old_names: Vec<(Name<'a>, Span)>,
    pub bindings: Vec<(Key<'a>, Binding<'a>)>,
    pub lengths: Vec<ExprRef<'a>>,
    variadic: bool,
    prototyped: bool,
}

/// One step from a type to another.
enum Derivation<'a> {
    Pointer(Qualifiers),
    Array(Length<'a>, Qualifiers),
    Function(Parameters<'a>),
}

impl<'a> Parser<'a, '_> {
    /// type-name = specifiers declarator
    pub(super) fn type_name(&mut self) -> Result<Type<'a>> {
        let specifiers = self.specifiers()?;
        if specifiers.class.is_some() || specifiers.is_inferred {
            return fail(specifiers.at, "a type name cannot have a storage class");
        }
        let Declared { ty, attributes, .. } = self.declarator(&specifiers, Naming::Absent)?;
        Ok(Type { aligned: attributes.aligned.map(|align| align as u16).or(ty.aligned), ..ty })
    }

    /// declarator = derivations ("asm" "(" string ")")? attributes
    pub(super) fn declarator(
        &mut self,
        specifiers: &Specifiers<'a>,
        naming: Naming,
    ) -> Result<Declared<'a>> {
        let mut declared = Declared {
            name: None,
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            parameters: None,
            pointer_qualifiers: Qualifiers::NONE,
            at: specifiers.at,
        };
        let derivations = self.derivations(&mut declared, naming)?;
        if naming == Naming::Required && self.eat(Keyword::Asm) {
            declared.attributes.symbol = Some(self.parenthesised(Self::symbol_name)?);
        }
        self.attributes(&mut declared.attributes)?;
        if declared.attributes.mode.is_some()
            && !(derivations.is_empty() && declared.ty.is_arithmetic())
        {
            return Err(unsupported(declared.at, "`mode` on anything but a number"));
        }
        declared.ty = apply_to_base(declared.ty, &declared.attributes)?;
        for derivation in derivations {
            declared.ty = self.derive(declared.ty, &derivation, declared.at)?;
            (declared.parameters, declared.pointer_qualifiers) = match derivation {
                Derivation::Function(parameters) => (Some(parameters), Qualifiers::NONE),
                Derivation::Array(_, qualifiers) => (None, qualifiers),
                Derivation::Pointer(_) => (None, Qualifiers::NONE),
            };
        }
        let is_object = match naming {
            Naming::Required => specifiers.class != Some(Keyword::Typedef),
            Naming::Optional => !declared.ty.is_array(),
            Naming::Absent => false,
        };
        if is_object && declared.ty.qualifiers.far {
            let error = unsupported(declared.at, "a variable or member that is itself `__ea`");
            return Err(error.help("pass its address to the program, and use an `__ea` pointer"));
        }
        Ok(declared)
    }

    /// derivations = ("*" qualifiers)* (name | "(" derivations ")")? ("[" length "]" | "(" parameters ")")*
    ///
    /// They are given in the order in which they apply to the base type.
    fn derivations(
        &mut self,
        declared: &mut Declared<'a>,
        naming: Naming,
    ) -> Result<Vec<Derivation<'a>>> {
        let mut derivations = Vec::new();
        self.attributes(&mut declared.attributes)?;
        while self.eat(Punct::Star) {
            derivations.push(Derivation::Pointer(self.qualifiers(&mut declared.attributes)?));
        }
        let mut inner = Vec::new();
        if self.at(Punct::OpenParen) && (naming == Naming::Required || !self.starts_parameters()) {
            inner = self.parenthesised(|p| p.derivations(declared, naming))?;
        } else if naming == Naming::Required
            || naming == Naming::Optional && self.peek().identifier().is_some()
        {
            let (name, at) = self.identifier()?;
            (declared.name, declared.at) = (Some(name), at);
        }
        let first_suffix = derivations.len();
        loop {
            derivations.push(match self.peek().punct() {
                Some(Punct::OpenBracket) => self.nested(Self::array_suffix)?,
                Some(Punct::OpenParen) => {
                    Derivation::Function(self.parenthesised(Self::parameters)?)
                }
                _ => break,
            });
        }
        derivations[first_suffix..].reverse();
        derivations.append(&mut inner);
        Ok(derivations)
    }

    /// Whether the `(` here opens a parameter list, where it might also only group.
    fn starts_parameters(&mut self) -> bool {
        let ahead = self.after_attributes(1);
        let next = self.peek_ahead(ahead);
        let is_empty = matches!(next.punct(), Some(Punct::CloseParen | Punct::Ellipsis));
        is_empty || self.starts_type(ahead) || next.keyword() == Some(Keyword::Register)
    }

    fn derive(&mut self, ty: Type<'a>, derivation: &Derivation<'a>, at: Span) -> Result<Type<'a>> {
        if ty.depth >= limits::TYPE_DEPTH {
            return fail(at, format!("this type nests more than {} deep", limits::TYPE_DEPTH));
        }
        match *derivation {
            Derivation::Pointer(qualifiers) => Ok(Type { qualifiers, ..ty.pointer(self.arena) }),
            Derivation::Array(..) if !ty.is_complete() => {
                fail(at, format!("there is no array of `{ty}`, which has no size"))
            }
            Derivation::Array(length, _) => self.array_of(ty, length, at),
            Derivation::Function(_) if ty.is_array() || ty.is_function() => {
                fail(at, format!("a function cannot return `{ty}`"))
            }
            Derivation::Function(Parameters { ref objects, variadic, prototyped, .. }) => {
                Ok(self.function_type(ty, objects, variadic, prototyped))
            }
        }
    }

    pub(super) fn array_of(
        &self,
        element: Type<'a>,
        length: Length<'a>,
        at: Span,
    ) -> Result<Type<'a>> {
        let array = element.array(length, self.arena);
        if array.size() > Some(MAX_SIZE) { fail(at, "this array is too large") } else { Ok(array) }
    }

    pub(super) fn function_type(
        &self,
        result: Type<'a>,
        objects: &[&'a Object<'a>],
        variadic: bool,
        prototyped: bool,
    ) -> Type<'a> {
        let parameters = objects.iter().map(|object| object.ty());
        let parameters = self.arena.alloc_slice_fill_iter(parameters);
        Type::function(Signature { result, parameters, variadic, prototyped }, self.arena)
    }

    /// array-suffix = "[" "static"? qualifiers "static"? (assignment | "*")? "]"
    fn array_suffix(&mut self) -> Result<Derivation<'a>> {
        self.advance();
        self.eat(Keyword::Static);
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        self.eat(Keyword::Static);
        let length = if self.at(Punct::CloseBracket) {
            Length::Unknown
        } else if self.at(Punct::Star)
            && self.peek_ahead(1).is(Punct::CloseBracket)
            && self.prototypes > 0
        {
            let at = self.advance().at;
            Length::Variable(self.check.new_object(None, Type::SIZE, Storage::Automatic, at))
        } else {
            let length = self.assignment()?;
            self.array_length(length)?
        };
        self.expect(Punct::CloseBracket)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    fn array_length(&mut self, e: ExprRef<'a>) -> Result<Length<'a>> {
        let e = self.check.value(e)?;
        match self.check.integer_value(e, "an array's length") {
            Ok(..0) => fail(e.at, "an array's length cannot be negative"),
            Ok(length) => u32::try_from(length)
                .map(Length::Fixed)
                .or_else(|_| fail(e.at, "this array is too large")),
            Err(error) if !e.ty.is_integer() || self.function.is_none() && self.prototypes == 0 => {
                Err(error)
            }
            Err(_) => {
                let count = self.check.new_object(None, Type::SIZE, Storage::Automatic, e.at);
                let place = self.check.object(count, e.at);
                self.pending_lengths.push(self.check.assign(place, e, e.at)?);
                Ok(Length::Variable(count))
            }
        }
    }

    /// parameters = "void" | parameter ("," parameter)* ("," "...")? | (name ("," name)*)?
    fn parameters(&mut self) -> Result<Parameters<'a>> {
        let mut list = Parameters::default();
        if self.at(Punct::CloseParen) {
            return Ok(list);
        }
        let ends_name =
            matches!(self.peek_ahead(1).punct(), Some(Punct::Comma | Punct::CloseParen));
        if ends_name && self.peek().identifier().is_some() && !self.starts_type(0) {
            return Ok(Parameters { old_names: self.separated(Self::identifier)?, ..list });
        }
        let first_length = self.pending_lengths.len();
        self.prototypes += 1;
        let read = self.scoped(|p| {
            p.prototype(&mut list)?;
            Ok(p.scopes.innermost())
        });
        self.prototypes -= 1;
        let lengths = self.pending_lengths.split_off(first_length);
        read.map(|bindings| Parameters { bindings, lengths, prototyped: true, ..list })
    }

    fn prototype(&mut self, list: &mut Parameters<'a>) -> Result<()> {
        loop {
            if self.eat(Punct::Ellipsis) {
                list.variadic = true;
                return Ok(());
            }
            let specifiers = self.specifiers()?;
            if specifiers.class.is_some_and(|class| class != Keyword::Register)
                || specifiers.is_inferred
            {
                return fail(specifiers.at, "a parameter's only storage class is `register`");
            }
            let declared = self.declarator(&specifiers, Naming::Optional)?;
            if declared.ty.is_void()
                && declared.name.is_none()
                && list.objects.is_empty()
                && self.at(Punct::CloseParen)
            {
                return Ok(());
            }
            list.objects.push(self.declare_parameter(&declared)?);
            if !self.eat(Punct::Comma) {
                return Ok(());
            }
        }
    }

    /// Declares a parameter, of which an array or function is taken as a pointer.
    pub(super) fn declare_parameter(&mut self, declared: &Declared<'a>) -> Result<&'a Object<'a>> {
        let ty = match declared.ty.kind {
            Kind::Void => return fail(declared.at, "a parameter cannot be `void`"),
            Kind::Array(array) => Type {
                qualifiers: declared.pointer_qualifiers,
                ..array.element.pointer(self.arena)
            },
            Kind::Function(_) => declared.ty.pointer(self.arena),
            _ => declared.ty,
        };
        let object = self.check.new_object(declared.name, ty, Storage::Automatic, declared.at);
        if let Some(name) = declared.name {
            self.bind_new(name, Meaning::Object(object), declared.at)?;
        }
        Ok(object)
    }
}
