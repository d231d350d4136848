//! Declarations, and the rules of scope, linkage and redeclaration (C11 6.2, 6.7, 6.9).

use spu_isa::LOCAL_STORE_SIZE;
use spu_source::{Diagnostic, Span};

use super::Parser;
use super::attribute::make_transparent;
use super::declarator::{Declared, Naming};
use super::scope::{Meaning, Space};
use super::specifier::Specifiers;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail};
use crate::token::{Punct, Token};
use crate::tree::{Attributes, Definition, Initialiser, Item, Object, Stmt, StmtKind, Storage};
use crate::types::{Length, Type, Typedef};

pub fn defined_twice(name: Name<'_>, at: Span, first: Span) -> Diagnostic {
    Diagnostic::error(at, format!("`{name}` is defined twice")).note_at(first, "the first is here")
}

impl<'a> Parser<'a, '_> {
    /// external-declaration = declaration | "asm" "(" string ")" ";" | ";"
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        while self.eat(Keyword::Extension) {}
        if self.eat(Keyword::Asm) {
            let text = self.parenthesised(Self::text)?;
            self.unit.assembly.push(text);
            return self.expect_semicolon();
        }
        if self.eat(Punct::Semicolon) { Ok(()) } else { self.declaration(&mut Vec::new()) }
    }

    /// declaration = specifiers (init-declarator ("," init-declarator)*)? ";"
    ///             | specifiers declarator function-body | static-assertion
    ///
    /// Appends to `block` what must run where it stands.
    pub(super) fn declaration(&mut self, block: &mut Vec<Stmt<'a>>) -> Result<()> {
        if self.at(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let first_length = self.pending_lengths.len();
        let specifiers = self.specifiers()?;
        let mut is_first = true;
        while if is_first { !self.at(Punct::Semicolon) } else { self.eat(Punct::Comma) } {
            let declared = self.declarator(&specifiers, Naming::Required)?;
            let Some(name) = declared.name else { continue };
            block.extend(self.pending_lengths.drain(first_length..).map(Stmt::expression));
            if let Some(parameters) = declared.parameters.as_ref().filter(|_| is_first)
                && (self.at(Punct::OpenBrace)
                    || !parameters.old_names.is_empty() && self.starts_declaration())
            {
                return self.function_definition(name, &specifiers, declared);
            }
            self.init_declarator(name, &specifiers, declared, block)?;
            is_first = false;
        }
        self.expect_semicolon()
    }

    /// static-assertion = "_Static_assert" "(" constant ("," string)? ")" ";"
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let at = self.advance().at;
        let (value, text) = self.parenthesised(|p| {
            Ok((
                p.constant("an asserted condition")?,
                if p.eat(Punct::Comma) { format!(": {}", p.text()?) } else { String::new() },
            ))
        })?;
        if value == 0 {
            self.check
                .reporter
                .error(Diagnostic::error(self.since(at), format!("static assertion failed{text}")));
        }
        self.expect_semicolon()
    }

    /// init-declarator = declarator ("=" initialiser)?
    fn init_declarator(
        &mut self,
        name: Name<'a>,
        specifiers: &Specifiers<'a>,
        declared: Declared<'a>,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (class, Declared { ty, at, .. }) = (specifiers.class, &declared);
        let is_local = !self.scopes.is_file_scope();
        if let Some(&(parameter, at)) =
            declared.parameters.as_ref().and_then(|list| list.old_names.first())
        {
            self.warn(at, format!("`{parameter}` is not a type, so this declares no parameters"));
        }
        if self.at(Punct::Equal)
            && (ty.is_function()
                || class == Some(Keyword::Typedef)
                || class == Some(Keyword::Extern) && is_local)
        {
            return fail(*at, format!("`{name}` cannot have an initialiser here"));
        }
        match class {
            Some(Keyword::Typedef) => self.declare_typedef(name, &declared),
            Some(Keyword::Register) if let Some(register) = declared.attributes.symbol => {
                self.declare_in_register(name, register, &declared, block)
            }
            // A weak reference is `static`, but stands for something in another unit.
            Some(Keyword::Static)
                if declared.attributes.weak && declared.attributes.symbol.is_some() =>
            {
                self.declare_linked(name, Some(Keyword::Extern), &declared).map(drop)
            }
            _ if ty.is_function() => self.declare_linked(name, class, &declared).map(drop),
            Some(Keyword::Auto | Keyword::Register) if !is_local => {
                fail(*at, "an automatic variable must be inside a function")
            }
            _ => self.declare_variable(name, specifiers, declared, block),
        }
    }

    /// Binds a name that the innermost scope must not have yet.
    pub(super) fn bind_new(
        &mut self,
        name: Name<'a>,
        meaning: Meaning<'a>,
        at: Span,
    ) -> Result<()> {
        if let Some(first) = self.scopes.find_innermost((Space::Ordinary, name)) {
            return Err(defined_twice(name, at, first.at));
        }
        self.scopes.bind((Space::Ordinary, name), meaning, at);
        Ok(())
    }

    fn declare_typedef(&mut self, name: Name<'a>, declared: &Declared<'a>) -> Result<()> {
        if declared.attributes.packed {
            self.warn(declared.at, "`packed` does nothing here; put it straight after the `}`");
        }
        if declared.attributes.transparent {
            make_transparent(declared.ty, declared.at)?;
        }
        let aligned = declared.attributes.aligned.map(|align| align as u16).or(declared.ty.aligned);
        let ty = Type { aligned, ..declared.ty };
        let named =
            Meaning::Type(Type { typedef: Some(self.arena.alloc(Typedef { name, ty })), ..ty });
        match self.scopes.find_innermost((Space::Ordinary, name)).map(|binding| binding.meaning) {
            Some(Meaning::Type(first)) if first.is_compatible(ty) => Ok(()),
            _ => self.bind_new(name, named, declared.at),
        }
    }

    /// Declares a function, or a variable that is `extern` or at file scope.
    pub(super) fn declare_linked(
        &mut self,
        name: Name<'a>,
        class: Option<Keyword>,
        declared: &Declared<'a>,
    ) -> Result<&'a Object<'a>> {
        let Declared { ty, at, attributes, .. } = *declared;
        let is_local = !self.scopes.is_file_scope();
        if class
            .is_some_and(|class| class != Keyword::Extern && (is_local || class != Keyword::Static))
        {
            return fail(at, format!("`{name}` cannot have that storage class here"));
        }
        if ty.is_variably_modified() {
            return fail(at, format!("`{name}` has linkage, so it cannot have a variable length"));
        }
        let storage =
            if class == Some(Keyword::Static) { Storage::Internal } else { Storage::External };
        let object = match self.linked.get(&name).copied() {
            Some((object, was_implicit)) => {
                self.redeclare(object, was_implicit, class, declared)?;
                object
            }
            None => {
                let object = self.check.new_object(Some(name), ty, storage, at);
                self.unit.objects.push(object);
                self.check.note_routine(object);
                object
            }
        };
        self.linked.insert(name, (object, false));
        object.attributes.set(object.attributes.get().merge(attributes));
        match self.scopes.find_innermost((Space::Ordinary, name)).map(|binding| binding.meaning) {
            Some(Meaning::Object(bound)) if bound.id == object.id => Ok(object),
            _ => self.bind_new(name, Meaning::Object(object), at).map(|()| object),
        }
    }

    fn redeclare(
        &mut self,
        object: &'a Object<'a>,
        was_implicit: bool,
        class: Option<Keyword>,
        declared: &Declared<'a>,
    ) -> Result<()> {
        let (old, new) = (object.ty(), declared.ty);
        let conflict = |message: String| {
            let note = if was_implicit { "this call declared it" } else { "it was declared here" };
            Err(Diagnostic::error(declared.at, message).note_at(object.at.get(), note))
        };
        let name = object.name.map_or("", Name::text);
        let is_static = object.storage() == Storage::Internal;
        match class {
            Some(Keyword::Static) if was_implicit || object.attributes.get().extern_inline => {
                object.storage.set(Storage::Internal)
            }
            Some(Keyword::Static) if !is_static => {
                return conflict(format!("`{name}` is `static` here, but was not before"));
            }
            None if is_static && !new.is_function() => {
                return conflict(format!("`{name}` was `static` before, but is not here"));
            }
            _ => {}
        }
        // A call that guessed `int` did no harm if the result travels as one, or does not exist.
        let is_harmless = |result: Type<'a>| {
            result.is_void() || result.as_int_or_address().is_some_and(|int| int.size() == 4)
        };
        if was_implicit
            && new.as_function().is_some_and(|f| {
                is_harmless(f.result)
                    || old.as_function().is_some_and(|g| g.result.matches(f.result))
            })
        {
            object.ty.set(new);
        } else if old.is_compatible(new) {
            object.ty.set(old.composite(new, self.arena));
        } else {
            return conflict(format!("`{name}` is `{new}` here, but was `{old}`"));
        }
        Ok(())
    }

    fn declare_variable(
        &mut self,
        name: Name<'a>,
        specifiers: &Specifiers<'a>,
        mut declared: Declared<'a>,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (class, at) = (specifiers.class, declared.at);
        let inferred = if specifiers.is_inferred {
            Some(self.inferred_initialiser(&mut declared)?)
        } else {
            None
        };
        let object = if self.scopes.is_file_scope() || class == Some(Keyword::Extern) {
            self.declare_linked(name, class, &declared)?
        } else {
            let storage =
                if class == Some(Keyword::Static) { Storage::Static } else { Storage::Automatic };
            let object = self.check.new_object(Some(name), declared.ty, storage, at);
            object.attributes.set(declared.attributes);
            self.bind_new(name, Meaning::Object(object), at)?;
            block.push(Stmt { kind: StmtKind::Declare(object), at });
            object
        };
        if declared.ty.has_variable_size() {
            self.allocate(object, block)?;
            return self.guard_cleanup(object);
        }
        let initialiser = match inferred {
            None if self.eat(Punct::Equal) => Some(self.initialiser(object)?),
            inferred => inferred,
        };
        if class == Some(Keyword::Extern) && initialiser.is_none() {
            return Ok(());
        }
        // At file scope, a later declaration may still complete the type.
        if !self.scopes.is_file_scope() || object.ty().is_complete() {
            check_size(object, at)?;
        }
        match initialiser {
            Some(initialiser) => self.define(object, initialiser, at, block)?,
            None if object.storage() == Storage::Automatic || object.is_defined() => {}
            None => {
                object.definition.set(Definition::Tentative);
                object.at.set(at);
            }
        }
        self.guard_cleanup(object)
    }

    /// The initialiser of an `__auto_type` variable, which gives it its type.
    fn inferred_initialiser(&mut self, declared: &mut Declared<'a>) -> Result<&'a Initialiser<'a>> {
        self.expect(Punct::Equal)?;
        let value = self.assignment()?;
        let value = self.check.value(value)?;
        declared.ty = value.ty.unqualified().qualified(declared.ty.qualifiers, self.arena);
        let items = self.arena.alloc([Item { offset: 0, bit_field: None, value }]);
        Ok(self.arena.alloc(Initialiser { prelude: &[], items }))
    }

    fn define(
        &mut self,
        object: &'a Object<'a>,
        initialiser: &'a Initialiser<'a>,
        at: Span,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let ty = object.ty();
        if let (Definition::Data(_), Some(name)) = (object.definition.get(), object.name) {
            return Err(defined_twice(name, at, object.at.get()));
        }
        if object.storage() == Storage::Automatic {
            block.push(Stmt { kind: StmtKind::Initialise(object, initialiser), at });
        } else {
            object.definition.set(Definition::Data(self.check.data(ty, initialiser, at)?));
        }
        object.at.set(at);
        if let [only] = initialiser.items
            && ty.is_scalar()
            && ty.qualifiers.constant
            && !ty.qualifiers.volatile
            && !object.attributes.get().weak
        {
            object.value.set(only.value.constant());
        }
        Ok(())
    }

    /// At the end of the unit, completes tentative definitions and finds what aliases name.
    pub(super) fn finish_objects(&mut self) {
        for &(name, alias) in &self.input.weak {
            self.make_weak(name, alias);
        }
        for index in 0..self.unit.objects.len() {
            if let Err(error) = self.finish_object(self.unit.objects[index]) {
                self.check.reporter.error(error);
            }
        }
    }

    /// `#pragma weak name`, or with an `alias`, which needs no declaration, `#pragma weak name = alias`.
    fn make_weak(&mut self, name: Token<'a>, alias: Option<Name<'a>>) {
        let declared = |name| self.linked.get(&name).map(|entry| entry.0);
        let object = match (declared(name.spelling), alias) {
            (Some(object), _) => object,
            (None, None) => return,
            (None, Some(alias)) => {
                let ty = declared(alias).map_or(Type::INT, Object::ty);
                let object = self.check.new_object(name.name(), ty, Storage::External, name.at);
                self.unit.objects.push(object);
                object
            }
        };
        let weak = Attributes { weak: true, alias, ..Attributes::default() };
        object.attributes.set(object.attributes.get().merge(weak));
    }

    fn finish_object(&mut self, object: &'a Object<'a>) -> Result<()> {
        let (at, Attributes { alias, .. }) = (object.at.get(), object.attributes.get());
        if let Some(alias) = alias {
            let has_label = |object: &&Object<'a>| object.attributes.get().symbol == Some(alias);
            let named = self.linked.get(&alias).map(|entry| entry.0);
            let target = named.or_else(|| self.unit.objects.iter().copied().find(has_label));
            let Some(target) = target
                .filter(|target| target.is_defined() && target.attributes.get().alias.is_none())
            else {
                return fail(
                    at,
                    format!("an alias needs a definition of `{alias}` in the same file"),
                );
            };
            object.definition.set(Definition::Alias(target));
        } else if let Definition::Tentative = object.definition.get() {
            if let Some(array) = object.ty().as_array().filter(|_| !object.ty().is_complete()) {
                self.warn(at, "this array has no length, so it is taken to have one element");
                object.ty.set(array.element.array(Length::Fixed(1), self.arena));
            }
            check_size(object, at)?;
        }
        Ok(())
    }
}

/// Refuses an object that has no size, or could never fit.
pub fn check_size(object: &Object<'_>, at: Span) -> Result<()> {
    let name = || object.name.map_or("this object".to_owned(), |name| format!("`{name}`"));
    match object.ty().size() {
        None => fail(at, format!("{} has the incomplete type `{}`", name(), object.ty())),
        Some(size) if size > LOCAL_STORE_SIZE => fail(
            at,
            format!("{} has {size} bytes, and a local store only {LOCAL_STORE_SIZE}", name()),
        ),
        Some(_) => Ok(()),
    }
}
