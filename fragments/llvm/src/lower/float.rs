//! Floating-point arithmetic, by the SPU's rules. A `float` is never a NaN.

use spu_codegen::ir::{Binary, Callee, Compare, Emit, Int, Parameter, Scalar, Value, Width};
use spu_isa::Opcode;

use super::function::Function;
use super::value::{Held, native_lane, scalar};
use crate::syntax::{Attributes, Type, Typed};
use crate::{Result, unsupported};

/// The C library's functions that LLVM has intrinsics for: its name, and those for `float` and `double`.
macro_rules! library {
    ($($name:literal $(= $own:literal)?),*) => { [$(library!(@ $name $($own)? $name)),*] };
    (@ $name:literal $own:literal $($again:literal)?) => { ($name, concat!($own, "f"), $own) };
}

#[rustfmt::skip]
const LIBRARY: [(&str, &str, &str); 37] = library![
    "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "pow", "exp",
    "exp2", "exp10", "log", "log2", "log10", "ldexp", "floor", "ceil", "trunc", "rint", "nearbyint", "round",
    "lround", "llround", "lrint", "llrint", "roundeven" = "rint", "minnum" = "fmin", "maxnum" = "fmax",
    "minimumnum" = "fmin", "maximumnum" = "fmax", "frem" = "fmod", "fma", "cbrt"
];

/// The type of a floating-point number, or of a vector's elements.
pub fn float(ty: &Type) -> Result<Scalar> {
    match scalar(ty.lane()) {
        Some(float) if float.is_float() => Ok(float),
        _ => unsupported(format_args!("floating-point arithmetic on a `{ty}`")),
    }
}

impl<'a> Function<'a, '_, '_> {
    /// Whether C would take a value for a constant expression.
    pub fn is_folded(&self, value: Value) -> bool {
        self.builder.function().constant(value).is_some() || self.folded.contains(&value)
    }

    pub fn float_binary(
        &mut self,
        name: &str,
        a: &Typed<'a>,
        b: &Typed<'a>,
        flags: &Attributes,
    ) -> Result<Held> {
        let op = match name {
            "fadd" => Binary::Add,
            "fsub" => Binary::Sub,
            "fmul" => Binary::Mul,
            "fdiv" => Binary::Div,
            _ => return self.library_function(name, &a.ty, &[a.clone(), b.clone()]),
        };
        let lane = float(&a.ty)?;
        let fuses = self.unit.options.always_fuses || flags.has("contract") || flags.has("fast");
        if native_lane(&a.ty).is_some() {
            let (a, b) = (self.one(a)?, self.one(b)?);
            self.builder.set_contraction(fuses);
            return Ok(vec![self.builder.vector_binary(op, lane, a, b)]);
        }
        self.by_lane(&a.ty, [a, b], |this, [a, b]| {
            // A product of constants is a constant before it meets a sum.
            let is_folded = this.is_folded(a) && this.is_folded(b);
            this.builder.set_contraction(fuses && !is_folded);
            let result = this.builder.binary(op, lane, a, b);
            this.folded.extend(is_folded.then_some(result));
            Ok(result)
        })
    }

    pub fn negate(&mut self, value: &Typed<'a>) -> Result<Held> {
        let lane = float(&value.ty)?;
        if native_lane(&value.ty).is_some() {
            let vector = self.one(value)?;
            return Ok(vec![self.builder.vector_negate(lane, vector)]);
        }
        self.by_lane(&value.ty, [value], |this, [value]| {
            let result = this.builder.negate(lane, value);
            this.folded.extend(this.is_folded(value).then_some(result));
            Ok(result)
        })
    }

    /// `fcmp`, as 1 or 0.
    pub fn compare_floats(
        &mut self,
        predicate: &str,
        ty: Scalar,
        a: Value,
        b: Value,
    ) -> Result<Value> {
        let mut holds = |op, a, b| self.builder.compare(op, ty, a, b);
        let (value, is_inverted) = match (predicate, relation(predicate)) {
            ("true" | "false", _) => return Ok(self.builder.word((predicate == "true").into())),
            ("ord" | "uno", _) if ty == Scalar::F32 => {
                return Ok(self.builder.word((predicate == "ord").into()));
            }
            ("ord" | "uno", _) => {
                let [a, b] = [a, b].map(|it| holds(Compare::Eq, it, it));
                (self.builder.int(Int::And, a, b), predicate == "uno")
            }
            (_, Some(op)) if ty == Scalar::F32 || predicate == "une" => (holds(op, a, b), false),
            ("one" | "ueq", _) => {
                let [less, greater] = [Compare::Lt, Compare::Gt].map(|op| holds(op, a, b));
                (self.builder.int(Int::Or, less, greater), predicate == "ueq")
            }
            (_, Some(op)) if predicate.starts_with('o') => (holds(op, a, b), false),
            (_, Some(Compare::Lt)) => (holds(Compare::Ge, a, b), true),
            (_, Some(Compare::Le)) => (holds(Compare::Gt, a, b), true),
            (_, Some(Compare::Gt)) => (holds(Compare::Le, a, b), true),
            (_, Some(Compare::Ge)) => (holds(Compare::Lt, a, b), true),
            _ => return unsupported(format_args!("the comparison `{predicate}`")),
        };
        Ok(if is_inverted { self.builder.int_with(Int::Xor, value, 1) } else { value })
    }

    /// The intrinsics of floating-point numbers, by their names without `llvm.` and types.
    pub fn float_intrinsic(
        &mut self,
        name: &str,
        result: &Type,
        operands: &[Typed<'a>],
    ) -> Result<Held> {
        let lane = float(&operands[0].ty)?;
        let is_whole = native_lane(result).is_some() || result.count() == 0;
        let width = Width::holding(result.size());
        let sign = |this: &mut Self| this.constant(8 * lane.size(), 1 << (8 * lane.size() - 1));
        let instruction = |this: &mut Self, opcode, width, registers: &[Value]| {
            let sign = matches!(opcode, Opcode::Andc | Opcode::Selb).then(|| sign(this));
            this.builder.op(opcode, width, &[registers, sign.as_slice()].concat())
        };
        let opcode = match (name, operands, lane) {
            ("canonicalize" | "arithmetic", [value], _) => return self.held(value),
            ("fabs", [_], _) => Opcode::Andc,
            ("copysign", [_, _], _) => Opcode::Selb,
            ("fma" | "fmuladd", [_, _, _], Scalar::F32) => Opcode::Fma,
            ("fmuladd", [a, b, c], _) => {
                return self.by_lane(result, [a, b, c], |this, [a, b, c]| {
                    let product = this.builder.binary(Binary::Mul, lane, a, b);
                    Ok(this.builder.binary(Binary::Add, lane, product, c))
                });
            }
            (
                "minnum" | "minimum" | "minimumnum" | "maxnum" | "maximum" | "maximumnum",
                [a, b],
                Scalar::F32,
            ) => {
                let op = if name.starts_with("min") { Compare::Lt } else { Compare::Gt };
                return self.by_lane(result, [a, b], |this, [a, b]| {
                    let takes_first = this.builder.compare(op, lane, a, b);
                    Ok(this.choose(32, takes_first, a, b))
                });
            }
            ("is", [value, classes], _) if let Some(classes) = classes.bits() => {
                return self.by_lane(result, [value], |this, [it]| {
                    Ok(this.is_of_class(lane, it, classes))
                });
            }
            _ => return self.library_function(name, result, operands),
        };
        if is_whole {
            let registers: Vec<_> =
                operands.iter().map(|it| self.one(it)).collect::<Result<_>>()?;
            return Ok(vec![instruction(self, opcode, width, &registers)]);
        }
        let three = [0, 1, 2].map(|index| operands.get(index).unwrap_or(&operands[0]));
        self.by_lane(result, three, |this, lanes| {
            Ok(instruction(this, opcode, Width::holding(lane.size()), &lanes[..operands.len()]))
        })
    }

    /// Calls the C library, for each element.
    fn library_function(
        &mut self,
        name: &str,
        result: &Type,
        operands: &[Typed<'a>],
    ) -> Result<Held> {
        let names =
            LIBRARY.iter().chain(&[("powi", "__powisf2", "__powidf2")]).find(|it| it.0 == name);
        let (Some(&(_, single, double)), 1..=3) = (names, operands.len()) else {
            return unsupported(format_args!("`llvm.{name}`"));
        };
        let symbol = self.unit.routine(if float(&operands[0].ty)? == Scalar::F32 {
            single
        } else {
            double
        })?;
        let parameter = |ty: &Type| Parameter::Scalar(scalar(ty.lane()).unwrap_or(Scalar::U32));
        let three = [0, 1, 2].map(|index| operands.get(index).unwrap_or(&operands[0]));
        self.by_lane(result, three, |this, lanes| {
            let arguments: Vec<_> =
                operands.iter().map(|it| parameter(&it.ty)).zip(lanes).collect();
            let value =
                this.builder.call(Callee::Direct(symbol), &arguments, Some(parameter(result)));
            Ok(value.unwrap_or(lanes[0]))
        })
    }

    /// `llvm.is.fpclass`. As in C, the class of a `float` is the one that it has once it is a `double`.
    fn is_of_class(&mut self, ty: Scalar, value: Value, classes: u128) -> Value {
        const INFINITY: u128 = 0x7FF << 52;
        const QUIET: u128 = INFINITY | 1 << 51;
        let double = self.builder.convert(ty, Scalar::F64, value);
        let magnitude = self.wrap(63, double);
        // Each class's bit if it is negative and if it is positive, and the range of its magnitudes.
        let ranges = [
            (0, 0, INFINITY + 1..QUIET),
            (1, 1, QUIET..1 << 63),
            (2, 9, INFINITY..INFINITY + 1),
            (3, 8, 1 << 52..INFINITY),
            (4, 7, 1..1 << 52),
            (5, 6, 0..1),
        ];
        let (is_negative, mut found) = (self.is_negative(64, double), self.builder.word(0));
        for (negative, positive, range) in ranges {
            let [if_negative, if_positive] =
                [negative, positive].map(|bit| self.constant(1, classes >> bit));
            let is_wanted = self.choose(1, is_negative, if_negative, if_positive);
            let place = self.binary_with(Binary::Sub, 64, magnitude, range.start);
            let length = self.constant(64, range.end - range.start);
            let is_inside = self.compare(Compare::Lt, false, 64, place, length);
            let counts = self.builder.int(Int::And, is_inside, is_wanted);
            found = self.builder.int(Int::Or, found, counts);
        }
        found
    }
}

/// The relation that a predicate's last two letters name.
pub fn relation(predicate: &str) -> Option<Compare> {
    Some(match predicate.get(predicate.len().checked_sub(2)?..)? {
        "eq" => Compare::Eq,
        "ne" => Compare::Ne,
        "lt" => Compare::Lt,
        "le" => Compare::Le,
        "gt" => Compare::Gt,
        "ge" => Compare::Ge,
        _ => return None,
    })
}
