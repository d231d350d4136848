//! The generic intrinsics: `spu_` names that choose an instruction by their arguments' types.
//! Those with one signature and no immediate are plain C, in `spu_intrinsics.h`.

use spu_isa::Opcode::{self, *};
use spu_source::{Diagnostic, Span};

use self::How::*;
use self::Parameter::*;
use self::Shape::*;
use super::Checker;
use super::call::check_count;
use crate::report::{Result, fail};
use crate::tree::{BinaryOp, Comparison, ExprKind, ExprRef};
use crate::types::Lane::{self, *};
use crate::types::Type;

/// A vector type, in terms of that of the call's first vector argument.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Same,
    Signed,
    Unsigned,
    /// Twice as wide, with the same signedness.
    Wider,
    Always(Lane),
}

#[derive(Clone, Copy)]
pub(super) enum Parameter {
    Vector(Shape),
    /// A vector, or if its elements are integers a scalar for all of them.
    VectorOrScalar(Shape),
    /// An `int` in the preferred slot.
    Count,
}

#[derive(Clone, Copy)]
pub(super) enum How {
    Plain(Opcode),
    /// The first two arguments change places.
    Swapped(Opcode),
    /// The count is taken from this number first.
    CountFrom(i32, Opcode),
    /// `fi` refines what the instruction gives.
    Estimate(Opcode),
    /// The count is a power of two to scale by.
    Scaled(Opcode),
    Compare(Comparison),
    CompareMagnitudes(Comparison),
}

/// A name, the lanes of its first vector argument, its parameters, its result, and its code.
pub(super) type Form = (&'static str, &'static [Lane], &'static [Parameter], Shape, How);

const B: &[Lane] = &[I8, U8];
const H: &[Lane] = &[I16, U16];
const W: &[Lane] = &[I32, U32];
const WF: &[Lane] = &[I32, U32, F32];
const NOT_D: &[Lane] = &[I8, U8, I16, U16, I32, U32, F32, F64];
pub(super) const ALL: &[Lane] = &[I8, U8, I16, U16, I32, U32, I64, U64, F32, F64];

const V: Parameter = Vector(Same);
const S: Parameter = VectorOrScalar(Same);
const SIGNED: Parameter = VectorOrScalar(Signed);
const UNSIGNED: Parameter = VectorOrScalar(Unsigned);

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    ("add",            H,      &[V, S],    Same, Plain(Ah)),
    ("add",            W,      &[V, S],    Same, Plain(A)),
    ("add",            &[F32], &[V, V],    Same, Plain(Fa)),
    ("add",            &[F64], &[V, V],    Same, Plain(Dfa)),
    ("sub",            H,      &[S, V],    Same, Swapped(Sfh)),
    ("sub",            W,      &[S, V],    Same, Swapped(Sf)),
    ("sub",            &[F32], &[V, V],    Same, Plain(Fs)),
    ("sub",            &[F64], &[V, V],    Same, Plain(Dfs)),
    ("addx",           W,      &[V, V, V], Same, Plain(Addx)),
    ("genc",           W,      &[V, V],    Same, Plain(Cg)),
    ("gencx",          W,      &[V, V, V], Same, Plain(Cgx)),
    ("subx",           W,      &[V, V, V], Same, Swapped(Sfx)),
    ("genb",           W,      &[V, V],    Same, Swapped(Bg)),
    ("genbx",          W,      &[V, V, V], Same, Swapped(Bgx)),
    ("mul",            &[F32], &[V, V],    Same, Plain(Fm)),
    ("mul",            &[F64], &[V, V],    Same, Plain(Dfm)),
    ("madd",           &[F32], &[V, V, V], Same, Plain(Fma)),
    ("madd",           &[F64], &[V, V, V], Same, Plain(Dfma)),
    ("madd",           &[I16], &[V, V, Vector(Wider)], Wider, Plain(Mpya)),
    ("msub",           &[F32], &[V, V, V], Same, Plain(Fms)),
    ("msub",           &[F64], &[V, V, V], Same, Plain(Dfms)),
    ("nmsub",          &[F32], &[V, V, V], Same, Plain(Fnms)),
    ("nmsub",          &[F64], &[V, V, V], Same, Plain(Dfnms)),
    ("nmadd",          &[F64], &[V, V, V], Same, Plain(Dfnma)),
    ("mulo",           &[I16], &[V, S],    Wider, Plain(Mpy)),
    ("mulo",           &[U16], &[V, S],    Wider, Plain(Mpyu)),
    ("mule",           &[I16], &[V, V],    Wider, Plain(Mpyhh)),
    ("mule",           &[U16], &[V, V],    Wider, Plain(Mpyhhu)),
    ("mhhadd",         &[I16], &[V, V, Vector(Wider)], Wider, Plain(Mpyhha)),
    ("mhhadd",         &[U16], &[V, V, Vector(Wider)], Wider, Plain(Mpyhhau)),
    ("mulh",           &[I16], &[V, V],    Wider, Plain(Mpyh)),
    ("mulsr",          &[I16], &[V, V],    Wider, Plain(Mpys)),
    ("re",             &[F32], &[V],       Same, Estimate(Frest)),
    ("rsqrte",         &[F32], &[V],       Same, Estimate(Frsqest)),
    ("absd",           &[U8],  &[V, V],    Same, Plain(Absdb)),
    ("avg",            &[U8],  &[V, V],    Same, Plain(Avgb)),
    ("sumb",           &[U8],  &[V, V],    Wider, Plain(Sumb)),
    ("convtf",         &[I32], &[V, Count], Always(F32), Scaled(Csflt)),
    ("convtf",         &[U32], &[V, Count], Always(F32), Scaled(Cuflt)),
    ("convts",         &[F32], &[V, Count], Signed,   Scaled(Cflts)),
    ("convtu",         &[F32], &[V, Count], Unsigned, Scaled(Cfltu)),
    ("extend",         &[I8],  &[V],       Wider, Plain(Xsbh)),
    ("extend",         &[I16], &[V],       Wider, Plain(Xshw)),
    ("extend",         &[I32], &[V],       Wider, Plain(Xswd)),
    ("extend",         &[F32], &[V],       Always(F64), Plain(Fesd)),
    ("roundtf",        &[F64], &[V],       Always(F32), Plain(Frds)),
    ("cmpeq",          NOT_D,  &[V, S],    Unsigned, Compare(Comparison::Eq)),
    ("cmpgt",          NOT_D,  &[V, S],    Unsigned, Compare(Comparison::Gt)),
    ("cmpabseq",       &[F32], &[V, V],    Unsigned, Plain(Fcmeq)),
    ("cmpabseq",       &[F64], &[V, V],    Unsigned, CompareMagnitudes(Comparison::Eq)),
    ("cmpabsgt",       &[F32], &[V, V],    Unsigned, Plain(Fcmgt)),
    ("cmpabsgt",       &[F64], &[V, V],    Unsigned, CompareMagnitudes(Comparison::Gt)),
    ("and",            ALL,    &[V, S],    Same, Plain(And)),
    ("or",             ALL,    &[V, S],    Same, Plain(Or)),
    ("xor",            ALL,    &[V, S],    Same, Plain(Xor)),
    ("andc",           ALL,    &[V, V],    Same, Plain(Andc)),
    ("orc",            ALL,    &[V, V],    Same, Plain(Orc)),
    ("nand",           ALL,    &[V, V],    Same, Plain(Nand)),
    ("nor",            ALL,    &[V, V],    Same, Plain(Nor)),
    ("eqv",            ALL,    &[V, V],    Same, Plain(Eqv)),
    ("orx",            W,      &[V],       Same, Plain(Orx)),
    ("sel",            ALL,    &[V, V, Vector(Unsigned)],   Same, Plain(Selb)),
    ("sel",            ALL,    &[V, V, Vector(Always(U8))], Same, Plain(Selb)),
    ("shuffle",        ALL,    &[V, V, Vector(Always(U8))], Same, Plain(Shufb)),
    ("cntb",           B,      &[V],       Unsigned, Plain(Cntb)),
    ("cntlz",          WF,     &[V],       Unsigned, Plain(Clz)),
    ("gather",         B,      &[V],       Always(U32), Plain(Gbb)),
    ("gather",         H,      &[V],       Always(U32), Plain(Gbh)),
    ("gather",         WF,     &[V],       Always(U32), Plain(Gb)),
    ("rl",             H,      &[V, SIGNED],   Same, Plain(Roth)),
    ("rl",             W,      &[V, SIGNED],   Same, Plain(Rot)),
    ("sl",             H,      &[V, UNSIGNED], Same, Plain(Shlh)),
    ("sl",             W,      &[V, UNSIGNED], Same, Plain(Shl)),
    ("rlmask",         H,      &[V, SIGNED],   Same, Plain(Rothm)),
    ("rlmask",         W,      &[V, SIGNED],   Same, Plain(Rotm)),
    ("rlmaska",        H,      &[V, SIGNED],   Same, Plain(Rotmah)),
    ("rlmaska",        W,      &[V, SIGNED],   Same, Plain(Rotma)),
    ("sr",             H,      &[V, UNSIGNED], Same, CountFrom(0, Rothm)),
    ("sr",             W,      &[V, UNSIGNED], Same, CountFrom(0, Rotm)),
    ("sra",            H,      &[V, UNSIGNED], Same, CountFrom(0, Rotmah)),
    ("sra",            W,      &[V, UNSIGNED], Same, CountFrom(0, Rotma)),
    ("rlqw",           ALL,    &[V, Count], Same, Plain(Rotqbi)),
    ("rlqwbyte",       ALL,    &[V, Count], Same, Plain(Rotqby)),
    ("rlqwbytebc",     ALL,    &[V, Count], Same, Plain(Rotqbybi)),
    ("slqw",           ALL,    &[V, Count], Same, Plain(Shlqbi)),
    ("slqwbyte",       ALL,    &[V, Count], Same, Plain(Shlqby)),
    ("slqwbytebc",     ALL,    &[V, Count], Same, Plain(Shlqbybi)),
    ("rlmaskqw",       ALL,    &[V, Count], Same, Plain(Rotqmbi)),
    ("rlmaskqwbyte",   ALL,    &[V, Count], Same, Plain(Rotqmby)),
    ("rlmaskqwbytebc", ALL,    &[V, Count], Same, Plain(Rotqmbybi)),
    ("srqw",           ALL,    &[V, Count], Same, CountFrom(0, Rotqmbi)),
    ("srqwbyte",       ALL,    &[V, Count], Same, CountFrom(0, Rotqmby)),
    ("srqwbytebc",     ALL,    &[V, Count], Same, CountFrom(7, Rotqmbybi)),
];

/// The intrinsics that move scalars into and out of vectors, and how many arguments each takes.
const ELEMENT_ACCESS: [(&str, usize); 4] =
    [("splats", 1), ("promote", 2), ("extract", 2), ("insert", 3)];

/// What may follow `spu_`, some more than once.
pub fn names() -> impl Iterator<Item = &'static str> {
    ELEMENT_ACCESS.iter().map(|entry| entry.0).chain(FORMS.iter().map(|form| form.0))
}

impl Shape {
    pub(super) fn of(self, lane: Lane) -> Lane {
        match self {
            Same => lane,
            Signed => lane.signed(),
            Unsigned => lane.unsigned(),
            Wider => Lane::integer(2 * lane.size(), lane.is_signed()),
            Always(fixed) => fixed,
        }
    }
}

impl Parameter {
    fn accepts(self, lane: Lane, argument: ExprRef<'_>) -> bool {
        let is_mask = matches!(argument.kind, ExprKind::Compare(..));
        match (self, argument.ty.as_vector()) {
            (Vector(shape) | VectorOrScalar(shape), Some(given)) => {
                given == shape.of(lane) || is_mask && given.unsigned() == shape.of(lane)
            }
            (VectorOrScalar(_), None) => !lane.is_float() && argument.ty.is_scalar(),
            (Count, None) => argument.ty.is_scalar(),
            _ => false,
        }
    }

    fn describe(self, lane: Lane) -> String {
        match self {
            VectorOrScalar(shape) if !lane.is_float() => {
                format!("{} or a scalar", Type::from(shape.of(lane)))
            }
            Vector(shape) | VectorOrScalar(shape) => Type::from(shape.of(lane)).to_string(),
            Count => "int".to_owned(),
        }
    }
}

/// Says what a call should have been: the form for its first vector, or else the vectors possible.
fn no_such_form(name: &str, values: &[ExprRef<'_>], lane: Option<Lane>, at: Span) -> Diagnostic {
    let list = |parts: Vec<String>| parts.join(", ");
    let given = list(values.iter().map(|value| value.ty.to_string()).collect());
    let forms = || FORMS.iter().filter(|form| form.0 == name);
    let note =
        match lane.and_then(|lane| Some((lane, forms().find(|form| form.1.contains(&lane))?))) {
            Some((lane, form)) => {
                format!("it takes ({})", list(form.2.iter().map(|p| p.describe(lane)).collect()))
            }
            None => {
                let lanes = ALL.iter().filter(|lane| forms().any(|form| form.1.contains(lane)));
                format!(
                    "it works on vectors of {}",
                    list(lanes.map(|&lane| Type::of_lane(lane).to_string()).collect())
                )
            }
        };
    Diagnostic::error(at, format!("`spu_{name}` cannot take ({given})")).note(note)
}

impl<'a> Checker<'a, '_> {
    /// A call of `spu_` and then `name`.
    pub(super) fn generic_intrinsic(
        &mut self,
        name: &str,
        values: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        if let Some(&(_, count)) = ELEMENT_ACCESS.iter().find(|entry| entry.0 == name) {
            check_count(&format!("spu_{name}"), count, false, values.len(), at)?;
            return self.element_access(name, values, at);
        }
        let lane = values.iter().find_map(|value| value.ty.as_vector());
        let fits = |form: &&Form, lane: Lane| {
            let accepted = || {
                form.2.iter().zip(values).all(|(parameter, value)| parameter.accepts(lane, value))
            };
            form.0 == name && form.1.contains(&lane) && form.2.len() == values.len() && accepted()
        };
        let found = lane.and_then(|lane| Some((lane, FORMS.iter().find(|form| fits(form, lane))?)));
        let Some((lane, &(_, _, parameters, result, how))) = found else {
            return Err(no_such_form(name, values, lane, at));
        };
        let convert = |(parameter, &value): (&Parameter, &ExprRef<'a>)| match parameter {
            VectorOrScalar(shape) if !value.ty.is_vector() => self.splat(value, shape.of(lane)),
            Count => self.convert(value, Type::INT),
            _ => value,
        };
        let sources = parameters.iter().zip(values).map(convert).collect();
        self.apply(how, sources, result.of(lane).into(), name, at)
    }

    fn apply(
        &mut self,
        how: How,
        mut sources: Vec<ExprRef<'a>>,
        ty: Type<'a>,
        name: &str,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let opcode = match how {
            Plain(opcode) => opcode,
            Swapped(opcode) => {
                sources.swap(0, 1);
                opcode
            }
            CountFrom(0, opcode) => {
                sources[1] = self.negate(sources[1], at);
                opcode
            }
            CountFrom(minuend, opcode) => {
                let minuend = self.integer(minuend, Type::INT, at);
                sources[1] = self.arithmetic(BinaryOp::Sub, minuend, sources[1], at);
                opcode
            }
            Estimate(opcode) => {
                let (first, again) = self.share(sources[0]);
                sources = vec![first, self.instruction(opcode, 0, &[again], ty, at)];
                Fi
            }
            Scaled(opcode) => return self.scaled(opcode, sources[0], sources[1], ty, name, at),
            Compare(op) => {
                let mask = self.node(ExprKind::Compare(op, sources[0], sources[1]), ty, at);
                return Ok(self.reinterpret(mask, ty));
            }
            CompareMagnitudes(op) => {
                let no_sign = self.integer(i64::MAX, Type::LONG_LONG, at);
                let no_sign = self.splat(no_sign, I64);
                let magnitudes = sources
                    .iter()
                    .map(|&e| self.instruction(And, 0, &[e, no_sign], e.ty, at))
                    .collect();
                return self.apply(Compare(op), magnitudes, ty, name, at);
            }
        };
        Ok(self.instruction(opcode, 0, &sources, ty, at))
    }

    /// A conversion between words and floats. A variable scale costs a multiplication.
    fn scaled(
        &mut self,
        opcode: Opcode,
        vector: ExprRef<'a>,
        scale: ExprRef<'a>,
        ty: Type<'a>,
        name: &str,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        if scale.constant().is_some() {
            let scale = self.immediate(scale, 0..=127, &format!("spu_{name}"))?;
            return Ok(self.instruction(opcode, scale, &[vector], ty, at));
        }
        // 2^-127 is no float, so the instruction does one halving of the division itself.
        let to_float = ty.as_vector() == Some(F32);
        let (op, bias) = if to_float { (BinaryOp::Sub, 128) } else { (BinaryOp::Add, 127) };
        let [bias, position] = [bias, 23].map(|number| self.integer(number, Type::INT, at));
        let exponent = self.arithmetic(op, bias, scale, at);
        let power = self.arithmetic(BinaryOp::Shl, exponent, position, at);
        let power = self.splat(power, I32);
        Ok(if to_float {
            let halved = self.instruction(opcode, 1, &[vector], ty, at);
            self.instruction(Fm, 0, &[halved, power], ty, at)
        } else {
            let product = self.instruction(Fm, 0, &[vector, power], vector.ty, at);
            self.instruction(opcode, 0, &[product], ty, at)
        })
    }

    fn element_access(
        &mut self,
        name: &str,
        values: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let takes_vector = matches!(name, "extract" | "insert");
        let chooser = values[usize::from(name == "insert")];
        let lane = match chooser.ty.as_int_or_address() {
            _ if takes_vector => chooser.ty.as_vector(),
            Some(int) => Some(Lane::integer(int.size(), int.is_signed())),
            None => chooser.ty.as_lane(),
        };
        let Some(lane) = lane else {
            let wanted = if takes_vector { "a vector" } else { "a scalar" };
            return fail(
                chooser.at,
                format!("`spu_{name}` needs {wanted} here, not `{}`", chooser.ty),
            );
        };
        if name == "splats" {
            return Ok(self.splat(chooser, lane));
        }
        let index = self.coerce(
            values[values.len() - 1],
            Type::INT,
            format_args!("the index of `spu_{name}`"),
        )?;
        let (vector, element) = match name {
            "extract" => {
                let element = self.node(ExprKind::Lane(chooser, index), Type::of_lane(lane), at);
                return self.value(element);
            }
            "insert" => (
                chooser,
                self.coerce(
                    values[0],
                    Type::of_lane(lane),
                    format_args!("the element of `spu_insert`"),
                )?,
            ),
            _ => (
                self.node(ExprKind::Undefined, lane.into(), at),
                self.convert(chooser, Type::of_lane(lane)),
            ),
        };
        Ok(self.node(ExprKind::Insert { vector, index, element }, lane.into(), at))
    }
}
