//! The functions that the compiler knows without a declaration. Most of GCC's `__builtin_` ones
//! are plain C in `include/builtins.h`; here are those that C cannot express.

use spu_codegen::ir::Region;
use spu_isa::Opcode;
use spu_isa::checks::Effect;
use spu_source::Span;

use super::call::check_count;
use super::{Checker, generic, specific};
use crate::fold;
use crate::report::{Result, fail};
use crate::tree::{ExprKind, ExprRef};
use crate::types::{Lane, QUADWORD, Type};

#[derive(Clone, Copy)]
pub enum Builtin<'a> {
    Alloca,
    AssumeAligned,
    Check,
    Common,
    ConstantP,
    Count,
    Plot,
    Zone,
    Element,
    Expect,
    NamedArgument,
    Instance,
    Shuffle,
    Unreachable,
    VaStart,
    /// An `spu_` intrinsic, by the rest of its name.
    Generic(&'a str),
    /// An `si_` intrinsic that is an instruction.
    Specific(Opcode),
    /// `si_from_` a type.
    From(Type<'a>),
    /// `si_to_` a type.
    To(Type<'a>),
}

/// The built-ins that take types or choose among their operands, which is the parser's work.
const PARSED: [&str; 4] = ["choose_expr", "offsetof", "types_compatible_p", "va_arg"];

pub fn knows_builtin(name: &str) -> bool {
    let defined_in_c = || include_str!("../../include/builtins.h").contains(&format!("{name}("));
    let known = |rest| PARSED.contains(&rest) || Builtin::plain(rest).is_some() || defined_in_c();
    name.strip_prefix("__builtin_").is_some_and(known)
}

impl<'a> Builtin<'a> {
    fn plain(name: &str) -> Option<Self> {
        Some(match name {
            "alloca" => Builtin::Alloca,
            "assume_aligned" => Builtin::AssumeAligned,
            "check" => Builtin::Check,
            "common" => Builtin::Common,
            "constant_p" => Builtin::ConstantP,
            "count" => Builtin::Count,
            "plot" => Builtin::Plot,
            "zone" => Builtin::Zone,
            "element" => Builtin::Element,
            "expect" => Builtin::Expect,
            "named_argument" => Builtin::NamedArgument,
            "instance" => Builtin::Instance,
            "shuffle" => Builtin::Shuffle,
            "unreachable" => Builtin::Unreachable,
            "va_start" | "stdarg_start" => Builtin::VaStart,
            _ => return None,
        })
    }

    /// The names of the intrinsics, for suggestions.
    pub fn intrinsic_names() -> impl Iterator<Item = String> {
        let specific = Opcode::ALL.iter().map(|opcode| format!("si_{}", opcode.mnemonic()));
        generic::names().map(|name| format!("spu_{name}")).chain(specific)
    }
}

impl<'a> Checker<'a, '_> {
    pub fn find_builtin(&self, name: &'a str) -> Option<Builtin<'a>> {
        let bare = name.strip_prefix("__builtin_").unwrap_or(name);
        if let Some(rest) = bare.strip_prefix("spu_") {
            generic::names().any(|known| known == rest).then_some(Builtin::Generic(rest))
        } else if let Some(rest) = bare.strip_prefix("si_") {
            specific::find(rest, self.arena)
        } else {
            Builtin::plain(bare).filter(|_| bare != name || name == "alloca")
        }
    }

    pub fn builtin(
        &mut self,
        builtin: Builtin<'a>,
        name: &str,
        arguments: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let values =
            arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        let takes = |count| check_count(name, count, false, values.len(), at);
        let mut only = |ty| {
            takes(1)
                .and_then(|()| self.coerce(values[0], ty, format_args!("the argument of `{name}`")))
        };
        let (kind, ty) = match builtin {
            Builtin::Generic(rest) => return self.generic_intrinsic(rest, &values, at),
            Builtin::Specific(opcode) => return self.specific_intrinsic(opcode, name, &values, at),
            Builtin::From(ty) => (ExprKind::Reinterpret(only(ty)?), Type::QWORD),
            Builtin::To(ty) => (
                ExprKind::Reinterpret(only(Type::QWORD)?),
                ty.pointee().map_or(ty, |_| self.void_pointer()),
            ),
            Builtin::Alloca => {
                let size = only(Type::SIZE)?;
                self.saw_alloca = true;
                (ExprKind::Alloca(size), self.void_pointer())
            }
            Builtin::AssumeAligned => return self.assume_aligned(name, &values, at),
            Builtin::NamedArgument => {
                takes(2)?;
                return self.named_argument(values[0], values[1]);
            }
            Builtin::Check => {
                check_count(name, 2, true, values.len(), at)?;
                let number = values[0].constant().filter(|_| values.len() <= 4);
                let Some(&effect) = number.and_then(|it| Effect::ALL.get(it as usize)) else {
                    return fail(at, format!("`{name}` takes an effect's number and its operands"));
                };
                if effect == Effect::Send && !values[1].ty.is_pointer() {
                    return fail(values[1].at, format!("`{name}` sends what a pointer points to"));
                }
                (ExprKind::Effect(effect, self.arena.alloc_slice_copy(&values[1..])), Type::VOID)
            }
            Builtin::Zone => (self.zone(&values, at)?, Type::VOID),
            Builtin::Count => (self.counter(false, &values, at)?, Type::VOID),
            Builtin::Plot => (self.counter(true, &values, at)?, Type::VOID),
            Builtin::Instance => {
                takes(1)?;
                (ExprKind::Instance(values[0]), values[0].ty)
            }
            Builtin::Common => {
                takes(1)?;
                if !values[0].ty.is_pointer() {
                    return fail(at, format!("`{name}` takes a pointer"));
                }
                let key = self.node(ExprKind::Undefined, Type::INT, at);
                (ExprKind::Within(Region::Common, values[0], key), values[0].ty)
            }
            Builtin::Element => {
                takes(3)?;
                let ty = values[0].ty.pointee().filter(|_| values[1].ty.is_scalar());
                let (Some(ty), Some(is_fetched)) = (ty, values[2].constant()) else {
                    return fail(at, format!("`{name}` takes a pointer, an index and a constant"));
                };
                let (size, is_aligned) = (ty.size().unwrap_or(0), ty.align() >= QUADWORD);
                let region = Region::Instance { size, is_aligned, is_fetched: is_fetched != 0 };
                (ExprKind::Within(region, values[0], values[1]), values[0].ty)
            }
            Builtin::Shuffle => return self.shuffle(&values, at),
            Builtin::ConstantP => {
                takes(1)?;
                let is_string = matches!(values[0].kind, ExprKind::Address(place) if place.string_literal().is_some());
                (
                    ExprKind::Constant((values[0].constant().is_some() || is_string).into()),
                    Type::INT,
                )
            }
            Builtin::Expect => {
                takes(2)?;
                let [value, expected] =
                    [values[0], values[1]].map(|e| self.cast(e, Type::PTRDIFF, e.at));
                let (value, expected) = (value?, expected?);
                match expected.constant().filter(|_| value.constant().is_none()) {
                    Some(bits) => (ExprKind::Expect(value, bits), Type::PTRDIFF),
                    None => return Ok(self.after(&[expected], value)),
                }
            }
            Builtin::Unreachable => takes(0).map(|()| (ExprKind::Unreachable, Type::VOID))?,
            Builtin::VaStart => {
                check_count(name, 1, true, values.len(), at)?;
                (ExprKind::VaStart(self.va_list(arguments[0])?), Type::VOID)
            }
        };
        Ok(self.node(kind, ty, at))
    }

    /// `assume_aligned(pointer, align)`. With a third argument, the promise is of no use.
    fn assume_aligned(
        &mut self,
        name: &str,
        values: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        check_count(name, 2, true, values.len(), at)?;
        let pointer = self.cast(values[0], self.void_pointer(), at)?;
        Ok(
            match values[1].constant().filter(|align| align.is_power_of_two() && values.len() == 2)
            {
                Some(align) => self.node(
                    ExprKind::AssumeAligned(pointer, align.min(QUADWORD.into()) as u32),
                    pointer.ty,
                    at,
                ),
                None => self.after(&values[1..], pointer),
            },
        )
    }

    /// `shuffle(a, picks)` or `shuffle(a, b, picks)`, where each pick is the index of an element.
    fn shuffle(&mut self, values: &[ExprRef<'a>], at: Span) -> Result<ExprRef<'a>> {
        let (a, b, picks) = match *values {
            [a, picks] => {
                let (a, again) = self.share(a);
                (a, again, picks)
            }
            [a, b, picks] => (a, b, picks),
            _ => return fail(at, "`__builtin_shuffle` takes 2 or 3 arguments"),
        };
        let suits = |lane: &Lane| {
            picks.ty.as_vector().is_some_and(|own| !own.is_float() && own.size() == lane.size())
        };
        let Some(lane) = a.ty.as_vector().filter(|lane| a.ty.matches(b.ty) && suits(lane)) else {
            return fail(
                at,
                "`__builtin_shuffle` needs like vectors, and as many integers to pick with",
            );
        };
        let size = lane.size();
        let lowest = self.bytes(|byte| byte | (size - 1), at);
        let scale = self.bytes(|byte| if byte % 4 == 3 { size.ilog2() } else { 0 }, at);
        let (index_bits, within) =
            (self.bytes(|_| 2 * lane.per_vector() - 1, at), self.bytes(|byte| byte % size, at));
        let (picks, again) = self.share(picks);
        let spread = self.instruction(Opcode::Shufb, 0, &[picks, again, lowest], Type::QWORD, at);
        let steps = [(Opcode::And, index_bits), (Opcode::Shl, scale), (Opcode::Or, within)];
        let pattern = steps.into_iter().fold(spread, |pattern, (opcode, constant)| {
            self.instruction(opcode, 0, &[pattern, constant], Type::QWORD, at)
        });
        Ok(self.instruction(Opcode::Shufb, 0, &[a, b, pattern], a.ty, at))
    }

    /// The quadword that has `byte(i)` at each index `i`.
    fn bytes(&mut self, byte: impl Fn(u32) -> u32, at: Span) -> ExprRef<'a> {
        let bytes: Vec<_> = (0..QUADWORD)
            .map(|index| self.integer(byte(index), Type::of_lane(Lane::I8), at))
            .collect();
        self.node(ExprKind::Vector(self.arena.alloc_slice_copy(&bytes)), Type::QWORD, at)
    }

    pub fn void_pointer(&self) -> Type<'a> {
        Type::VOID.pointer(self.arena)
    }

    /// The address of an operand that must be a `va_list`.
    fn va_list(&mut self, list: ExprRef<'a>) -> Result<ExprRef<'a>> {
        let tag = list.ty.as_record().and_then(|record| record.tag);
        if tag.is_none_or(|tag| tag.text() != "__va_list_tag") {
            return fail(list.at, format!("this is `{}`, but a `va_list` is needed", list.ty));
        }
        self.address(list, list.at)
    }

    /// `va_arg(list, ty)`
    pub fn va_arg(&mut self, list: ExprRef<'a>, ty: Type<'a>, at: Span) -> Result<ExprRef<'a>> {
        let (list, passed) = (self.va_list(list)?, ty.promoted_argument());
        if ty.size().is_none() || ty.is_array() {
            return fail(at, format!("`{ty}` cannot be an argument"));
        }
        if passed.size() != ty.size() {
            self.reporter.warn(at, format!("`{ty}` is passed through `...` as `{passed}`"));
        }
        let value = self.node(ExprKind::VaArg(list), passed, at);
        Ok(if ty.is_scalar() { self.convert(value, ty) } else { value })
    }
}

/// The result of one of the pure built-ins of `builtins.h` on a constant, so that it is one too.
pub fn fold_call(name: &str, arguments: &[ExprRef<'_>]) -> Option<u64> {
    let (name, [argument]) = (name.strip_prefix("__builtin_")?, arguments) else { return None };
    let (ty, unused) = (argument.ty, 64 - 8 * argument.ty.size()?.min(8));
    let bits = argument.constant()? << unused >> unused;
    let trailing_zeros = bits.trailing_zeros().min(64 - unused);
    Some(match name {
        "clz" | "clzl" | "clzll" => (bits.leading_zeros() - unused).into(),
        "ctz" | "ctzl" | "ctzll" => trailing_zeros.into(),
        "ffs" | "ffsl" | "ffsll" => {
            if bits == 0 {
                0
            } else {
                u64::from(trailing_zeros) + 1
            }
        }
        "popcount" | "popcountl" | "popcountll" => bits.count_ones().into(),
        "parity" | "parityl" | "parityll" => (bits.count_ones() & 1).into(),
        "bswap16" | "bswap32" | "bswap64" => bits.swap_bytes() >> unused,
        "fabs" | "fabsf" | "fabsl" => bits & !ty.as_float()?.sign_bit(),
        "abs" | "labs" | "llabs" => {
            if argument.integer()? < 0 {
                fold::negate(ty, bits)?
            } else {
                bits
            }
        }
        _ => return None,
    })
}
