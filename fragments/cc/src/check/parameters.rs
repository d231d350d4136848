//! `__builtin_named_argument("moby", pointer)`, with which a generated header calls a user's function.
//!
//! The user never sees such a call, so a parameter that does not suit its argument is an error at the
//! parameter. So are two parameters of one type that have each other's arguments' names.

use spu_source::{Diagnostic, Span};

use super::Checker;
use super::conversion::may_point_alike;
use super::format::literal_text;
use crate::report::{Result, fail};
use crate::tree::{Definition, Expr, ExprRef, Object};
use crate::types::{Signature, Type};

/// A named argument, and the parameter that it meets.
struct Passing<'a> {
    index: usize,
    name: &'a str,
    given: Type<'a>,
    wanted: Type<'a>,
    parameter: Option<&'a str>,
    at: Span,
}

impl Passing<'_> {
    fn title(&self) -> String {
        match self.parameter {
            Some(name) => format!("parameter `{name}`"),
            None => format!("parameter {}", self.index + 1),
        }
    }
}

/// The types behind as many pointers as both have.
fn targets<'a>(mut a: Type<'a>, mut b: Type<'a>) -> (Type<'a>, Type<'a>) {
    while let Some(inner) = a.pointee().zip(b.pointee()) {
        (a, b) = inner;
    }
    (a, b)
}

fn is_same<'a>(given: Type<'a>, wanted: Type<'a>) -> bool {
    let (given, wanted) = targets(given, wanted);
    given.matches(wanted)
}

/// Whether a parameter sees what it is given rightly. It may point to an array's first element.
fn suits<'a>(given: Type<'a>, wanted: Type<'a>) -> bool {
    let (given, target) = targets(given, wanted);
    let mut elements = std::iter::successors(Some(given), |ty| Some(ty.as_array()?.element));
    wanted.is_pointer() && elements.any(|ty| may_point_alike(ty, target))
}

impl<'a> Checker<'a, '_> {
    pub(super) fn named_argument(
        &mut self,
        name: ExprRef<'a>,
        pointer: ExprRef<'a>,
    ) -> Result<ExprRef<'a>> {
        let Some(name) = literal_text(name).filter(|_| pointer.ty.is_pointer()) else {
            return fail(name.at, "a named argument is a string literal and a pointer");
        };
        let argument: ExprRef<'a> = self.arena.alloc(Expr { ..*pointer });
        self.argument_names.insert(argument, name);
        Ok(argument)
    }

    /// Checks the named arguments of a call, and gives them the types of their parameters.
    pub(super) fn pass_named_arguments(
        &mut self,
        function: Option<&'a Object<'a>>,
        signature: &Signature<'a>,
        arguments: &mut [ExprRef<'a>],
    ) -> Result<()> {
        if self.argument_names.is_empty() || !signature.prototyped {
            return Ok(());
        }
        let parameters = match function.map(|function| function.definition.get()) {
            Some(Definition::Function(body)) => body.parameters,
            _ => &[],
        };
        let pairs = arguments.iter().zip(signature.parameters).enumerate();
        let passings = pairs.filter_map(|(index, (&argument, &wanted))| {
            let parameter = parameters.get(index).copied();
            Some(Passing {
                index,
                name: self.argument_names.get(&std::ptr::from_ref(argument))?,
                given: argument.ty,
                wanted,
                parameter: parameter.and_then(|it| it.name).map(|name| name.text()),
                at: parameter.or(function).map_or(argument.at, |it| it.at.get()),
            })
        });
        let passings: Vec<Passing<'a>> = passings.collect();
        for passing in &passings {
            self.check_passing(passing, &passings)?;
            arguments[passing.index] = self.convert(arguments[passing.index], passing.wanted);
        }
        Ok(())
    }

    fn check_passing(&mut self, passing: &Passing<'a>, all: &[Passing<'a>]) -> Result<()> {
        let &Passing { name, given, wanted, at, .. } = passing;
        let refuse = |message: String| {
            let order = all.iter().map(|it| format!("`{}` as `{}`", it.name, it.given));
            let order = order.collect::<Vec<_>>().join(", ");
            Err(Diagnostic::error(at, message).help(format!("the parameters are given {order}")))
        };
        // Signedness is let pass, unless two parameters have each other's.
        let is_swapped = |other: &Passing<'a>| {
            !is_same(given, wanted) && is_same(other.given, wanted) && is_same(given, other.wanted)
        };
        if !suits(given, wanted) || all.iter().any(is_swapped) {
            let title = passing.title();
            return refuse(format!("{title} is `{wanted}`, but it is given `{name}`, a `{given}`"));
        }
        let is_namesake = |other: &&Passing<'a>| {
            other.name != name
                && passing.parameter == Some(other.name)
                && is_same(other.given, given)
        };
        if let Some(other) = all.iter().find(is_namesake) {
            let message = format!(
                "{} is given `{name}`, and `{}` goes to {}",
                passing.title(),
                other.name,
                other.title()
            );
            if all.iter().any(|it| other.parameter == Some(it.name)) {
                return refuse(message);
            }
            self.reporter.warn(at, message);
        }
        let (source, target) = targets(given, wanted);
        if source.qualifiers.constant && !target.qualifiers.constant && !target.is_void() {
            let message =
                format!("`{name}` is read-only, so {} should be `{given}`", passing.title());
            self.reporter.warn(at, message);
        }
        Ok(())
    }
}
