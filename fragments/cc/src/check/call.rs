//! Function calls.

use spu_source::{Diagnostic, Span};

use super::conversion::may_point_alike;
use super::{Checker, builtin};
use crate::report::{Result, fail};
use crate::tree::{ExprKind, ExprRef};
use crate::types::{Member, Signature, Type};

/// Refuses a call of `name` with too few or too many arguments.
pub fn check_count(
    name: &str,
    wanted: usize,
    variadic: bool,
    given: usize,
    at: Span,
) -> Result<()> {
    if given == wanted || variadic && given > wanted {
        return Ok(());
    }
    let least = if variadic { "at least " } else { "" };
    let plural = if wanted == 1 { "" } else { "s" };
    fail(at, format!("`{name}` takes {least}{wanted} argument{plural}, but has {given}"))
}

impl<'a> Checker<'a, '_> {
    pub fn call(
        &mut self,
        callee: ExprRef<'a>,
        arguments: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let callee = self.value(callee)?;
        let Some(signature) = callee.ty.pointee().and_then(Type::as_function) else {
            return fail(callee.at, format!("`{}` is not a function", callee.ty));
        };
        let function = callee.function();
        let name =
            function.and_then(|function| function.name).map_or("this function", |name| name.text());
        if signature.prototyped {
            let count = check_count(
                name,
                signature.parameters.len(),
                signature.variadic,
                arguments.len(),
                at,
            );
            count.map_err(|error| match function {
                Some(function) => error.note_at(function.at.get(), "it is declared here"),
                None => error,
            })?;
        }
        let result = signature.result.unqualified();
        if !result.is_void() && !result.is_complete() {
            return fail(at, format!("`{name}` returns `{result}`, which is an incomplete type"));
        }
        let mut arguments = arguments.to_vec();
        self.pass_named_arguments(function, signature, &mut arguments)?;
        let arguments = arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| self.argument(name, signature, index, argument));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        if let Some(index) = function.and_then(|function| function.attributes.get().format) {
            self.check_format(arguments.get(usize::from(index)).copied(), signature, &arguments);
        }
        if let Some(bits) = builtin::fold_call(name, &arguments) {
            return Ok(self.integer(bits, result, at));
        }
        Ok(self.node(ExprKind::Call(callee, self.arena.alloc_slice_copy(&arguments)), result, at))
    }

    /// An argument as a `transparent_union`, if the parameter is one and a member takes it.
    fn transparent_argument(
        &mut self,
        argument: ExprRef<'a>,
        parameter: Type<'a>,
    ) -> Result<Option<ExprRef<'a>>> {
        let Some(union) = parameter.as_record().filter(|it| it.is_transparent.get()) else {
            return Ok(None);
        };
        let value = self.value(argument)?;
        let takes = |member: &Member<'a>| match (value.ty.pointee(), member.ty.pointee()) {
            (Some(given), Some(wanted)) => may_point_alike(given, wanted),
            (None, Some(_)) => value.is_null_pointer(),
            _ => member.ty.matches(value.ty),
        };
        let Some(member) = union.members().iter().find(|member| takes(member)) else {
            return Ok(None);
        };
        let value = self.convert(value, member.ty);
        Ok(Some(self.record_of(&[], &[value], parameter.unqualified(), value.at)))
    }

    fn argument(
        &mut self,
        name: &str,
        signature: &Signature<'a>,
        index: usize,
        argument: ExprRef<'a>,
    ) -> Result<ExprRef<'a>> {
        if let Some(parameter) = signature.parameters.get(index).filter(|_| signature.prototyped) {
            if let Some(union) = self.transparent_argument(argument, *parameter)? {
                return Ok(union);
            }
            return self.coerce(
                argument,
                *parameter,
                format_args!("argument {} of `{name}`", index + 1),
            );
        }
        let value = self.value(argument)?;
        if value.ty.is_void() {
            return Err(Diagnostic::error(value.at, "an argument cannot be `void`"));
        }
        Ok(if value.ty.is_float() {
            self.convert(value, value.ty.promoted_argument())
        } else {
            self.promote(value)
        })
    }
}
