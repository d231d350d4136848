//! Function definitions.

use spu_source::Span;

use super::Parser;
use super::declaration::{check_size, defined_twice};
use super::declarator::{Declared, Naming, Parameters};
use super::jump::Jumps;
use super::scope::{Meaning, Space};
use super::specifier::Specifiers;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::Punct;
use crate::tree::{Attributes, Body, Definition, Object, Stmt, Storage};
use crate::types::{Signature, Type};

/// The function whose body is being read.
pub struct Function<'a> {
    pub name: Name<'a>,
    pub signature: &'a Signature<'a>,
    pub jumps: Jumps<'a>,
}

impl<'a> Parser<'a, '_> {
    /// function-body = old-style-declaration* compound-statement
    pub(super) fn function_definition(
        &mut self,
        name: Name<'a>,
        specifiers: &Specifiers<'a>,
        mut declared: Declared<'a>,
    ) -> Result<()> {
        let at = declared.at;
        if !self.scopes.is_file_scope() {
            return Err(
                unsupported(at, "a function within a function").help("is a `}` missing before it?")
            );
        }
        let mut parameters = declared.parameters.take().unwrap_or_default();
        let mut signature = declared.ty.as_function().ok_or_else(|| self.expected("`;`"))?;
        if !parameters.old_names.is_empty() {
            self.prototypes += 1;
            let read = self.scoped(|p| p.old_style_declarations(&mut parameters));
            self.prototypes -= 1;
            read?;
            declared.ty = self.function_type(signature.result, &parameters.objects, false, false);
        }
        let extern_inline = declared.attributes.inline && specifiers.class == Some(Keyword::Extern);
        if let Some(&(first, _)) = self.linked.get(&name).filter(|entry| entry.0.is_defined())
            && (extern_inline || !first.attributes.get().extern_inline)
        {
            return Err(defined_twice(name, at, first.at.get()));
        }
        let object = self.declare_linked(name, specifiers.class, &declared)?;
        object.at.set(at);
        signature = object.ty().as_function().unwrap_or(signature);
        if !signature.result.is_void() && !signature.result.is_complete() {
            return fail(
                at,
                format!("`{name}` returns `{}`, which is an incomplete type", signature.result),
            );
        }
        parameters
            .objects
            .iter()
            .try_for_each(|parameter| check_size(parameter, parameter.at.get()))?;
        let attributes = Attributes { extern_inline, ..object.attributes.get() };
        object.attributes.set(attributes);
        self.check.in_inline_function = attributes.inline || attributes.always_inline;
        self.check.saw_alloca = false;
        self.function = Some(Function { name, signature, jumps: Jumps::default() });
        let body = self.scoped(|p| p.body(parameters, signature, at));
        (self.function, self.check.in_inline_function) = (None, false);
        object.definition.set(Definition::Function(self.arena.alloc(body?)));
        Ok(())
    }

    /// old-style-declaration = specifiers declarator ("," declarator)* ";"
    fn old_style_declarations(&mut self, list: &mut Parameters<'a>) -> Result<()> {
        let (first_length, mut declared) = (self.pending_lengths.len(), Vec::new());
        while !self.at(Punct::OpenBrace) {
            let specifiers = self.specifiers()?;
            declared.extend(self.separated(|p| {
                let declared = p.declarator(&specifiers, Naming::Required)?;
                p.declare_parameter(&declared)
            })?);
            self.expect_semicolon()?;
        }
        for &(name, at) in &list.old_names {
            list.objects.push(
                match self.scopes.find_innermost((Space::Ordinary, name)).map(|b| b.meaning) {
                    Some(Meaning::Object(object)) => object,
                    _ => {
                        self.warn(at, format!("`{name}` has no type, so it is taken to be `int`"));
                        let object =
                            self.check.new_object(Some(name), Type::INT, Storage::Automatic, at);
                        self.bind_new(name, Meaning::Object(object), at).map(|()| object)?
                    }
                },
            );
        }
        let mut listed: Vec<_> = list.objects.iter().map(|object| object.id).collect();
        listed.sort_unstable();
        if let Some(stray) =
            declared.iter().find(|object| listed.binary_search(&object.id).is_err())
        {
            return fail(stray.at.get(), "this is not one of the function's parameters");
        }
        (list.bindings, list.lengths) =
            (self.scopes.innermost(), self.pending_lengths.split_off(first_length));
        Ok(())
    }

    fn body(
        &mut self,
        list: Parameters<'a>,
        signature: &Signature<'a>,
        at: Span,
    ) -> Result<Body<'a>> {
        for (key, binding) in list.bindings {
            self.scopes.bind(key, binding.meaning, binding.at);
        }
        let mut block = Vec::new();
        let receive =
            |(index, object): (usize, &'a Object<'a>)| match signature.parameters.get(index) {
                Some(&passed) if signature.prototyped => self.receive(object, passed, &mut block),
                _ => self.receive(object, object.ty().promoted_argument(), &mut block),
            };
        let parameters: Vec<_> = list.objects.into_iter().enumerate().map(receive).collect();
        block.extend(list.lengths.into_iter().map(Stmt::expression));
        let start = self.position;
        self.block_items(&mut block)?;
        self.close_guards(None, &mut block)?;
        let end = self.previous().at;
        let goto_targets = self.resolve_jumps(at)?;
        Ok(Body {
            parameters: self.arena.alloc_slice_copy(&parameters),
            statements: self.arena.alloc_slice_copy(&block),
            goto_targets,
            calls_alloca: self.check.saw_alloca,
            contracts: self.contracts_since(start),
            end,
        })
    }

    /// Whether `FP_CONTRACT` is on all through the body that started at a token and has just ended.
    /// A pragma inside a body does not outlast it.
    fn contracts_since(&mut self, start: usize) -> bool {
        let unseen = &self.input.contraction[self.contraction_pragmas..];
        let (before, rest) = unseen.split_at(unseen.partition_point(|change| change.0 <= start));
        let inside = &rest[..rest.partition_point(|change| change.0 < self.position)];
        self.contraction_pragmas += before.len() + inside.len();
        if let Some(&(_, is_on)) = before.last() {
            self.contracts = is_on;
        }
        self.contracts && inside.iter().all(|&(_, is_on)| is_on)
    }

    /// The object in which a parameter arrives. An old-style `float` arrives in a `double` one.
    fn receive(
        &mut self,
        parameter: &'a Object<'a>,
        passed: Type<'a>,
        block: &mut Vec<Stmt<'a>>,
    ) -> &'a Object<'a> {
        let (ty, at) = (parameter.ty(), parameter.at.get());
        if !ty.is_arithmetic() || ty.matches(passed) {
            return parameter;
        }
        let arrival = self.check.new_object(None, passed, Storage::Automatic, at);
        self.copy_object(parameter, arrival, at, block);
        arrival
    }
}
