//! Expressions without side effects.

use super::place::{Access, Place};
use super::types::{I32, Int, Type, U32, U64};
use super::{Function, Generator};

/// About how many statements one function may run, with those of the functions that it calls.
const BUDGET: usize = 1500;
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// An integer expression.
pub struct Number {
    pub text: String,
    /// Its type after promotion.
    pub ty: Int,
    /// The value is at least `-2^size` and under `2^size`.
    size: u32,
}

impl Number {
    fn new(text: String, ty: Int) -> Number {
        Number { text, ty: ty.promoted(), size: ty.bits - u32::from(ty.signed) }
    }

    fn truth(text: String) -> Number {
        Number { text, ty: I32, size: 1 }
    }

    pub fn cast(&self, ty: Int) -> Number {
        Number::new(format!("(({ty}){})", self.text), ty)
    }

    /// The result of an operator, whose value has the given size unless it wraps.
    fn result(text: String, ty: Int, size: u32) -> Number {
        Number { text, ty, size: if ty.signed { size } else { ty.bits } }
    }

    fn read(place: Place) -> Number {
        match place.ty {
            Type::Int(int) => Number::new(place.text, int),
            // Compilers differ on the arithmetic of wide bit-fields.
            Type::BitField(int, _) if int.bits == 64 => Number::new(place.text, int).cast(int),
            Type::BitField(int, bits) => Number::new(place.text, Int { bits, ..int }),
            _ => unreachable!("only integers are numbers"),
        }
    }
}

pub fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::BitField(..))
}

impl Generator {
    /// An expression that can be stored in an object of type `ty`.
    pub fn value(&mut self, ty: &Type, depth: usize) -> String {
        match ty {
            Type::Int(_) | Type::BitField(..) => self.number(depth).text,
            Type::Double if depth == 0 => self.double(0),
            Type::Double => format!("tame({})", self.double(depth.min(3))),
            Type::Float if depth == 0 => self.float_leaf(),
            Type::Float => format!("quarters({})", self.float(depth)),
            Type::Vector(int) => self.vector(*int, depth.min(2)),
            Type::Pointer(target) => self.address(target, Access::Address),
            Type::Record(_) => self.record(ty, depth),
            Type::Array(..) => unreachable!("arrays are not values"),
        }
    }

    fn read(&mut self, ty: &Type) -> Option<String> {
        self.place(Access::Read, |found| found == ty).map(|place| place.text)
    }

    fn record(&mut self, ty: &Type, depth: usize) -> String {
        let found = match self.random.below(6) {
            0 if depth > 0 => self.pure_call(|result| result == ty).map(|(text, _)| text),
            1 if depth > 0 => {
                let test = self.condition(depth - 1);
                Some(format!("({test} ? {} : {})", self.record(ty, 0), self.record(ty, depth - 1)))
            }
            2 => None,
            _ => self.read(ty),
        };
        found.unwrap_or_else(|| {
            format!("(({}){})", self.declaration(ty, ""), self.initializer(ty, depth))
        })
    }

    /// A function that the present one can afford to call, which is charged for it.
    pub fn callee(&mut self, wanted: impl Fn(&Function) -> bool) -> Option<Function> {
        let caller = self.function.as_mut()?;
        let affordable = |it: &&Function| caller.cost + it.cost * self.repeats < BUDGET;
        let choices: Vec<_> =
            self.functions.iter().filter(affordable).filter(|it| wanted(it)).collect();
        let callee = (!choices.is_empty()).then(|| self.random.pick(&choices))?;
        caller.cost += callee.cost * self.repeats;
        Some(callee.clone())
    }

    pub fn call(&mut self, function: &Function) -> String {
        let depth = usize::from(function.parameters.len() < 8 && self.random.one_in(2));
        let arguments: Vec<_> =
            function.parameters.iter().map(|ty| self.value(ty, depth)).collect();
        let alike = |it: &&Function| {
            (&it.result, &it.parameters, it.pure)
                == (&function.result, &function.parameters, function.pure)
        };
        let callee = match self.functions.iter().find(alike).map(|it| it.name.clone()) {
            Some(other) if self.random.one_in(3) => {
                format!("({} ? {other} : &{})", self.condition(1), function.name)
            }
            _ => function.name.clone(),
        };
        format!("{callee}({})", arguments.join(", "))
    }

    fn pure_call(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let function =
            self.callee(|it| it.pure && it.parameters.len() < 8 && wanted(&it.result))?;
        Some((self.call(&function), function.result))
    }

    pub fn literal(&mut self) -> Number {
        let ty = self.int_type();
        let power = 1u64 << self.random.below(ty.bits as usize);
        let value = match self.random.below(8) {
            0 => power,
            1 => power - 1,
            2 => power.wrapping_neg(),
            3 | 4 => self.random.bits(),
            5 => (self.random.below(600) as u64).wrapping_neg(),
            _ => self.random.below(20) as u64,
        };
        if value < 600 && ty.signed {
            return Number { text: value.to_string(), ty: I32, size: 10 };
        }
        let suffix = if ty.bits == 64 { "ull" } else { "u" };
        Number::new(format!("(({ty}){:#x}{suffix})", value & u64::MAX >> (64 - ty.bits)), ty)
    }

    pub fn number(&mut self, depth: usize) -> Number {
        if depth == 0 || self.random.one_in(6) {
            let place = self.place(Access::Read, is_integer).filter(|_| !self.random.one_in(4));
            return place.map_or_else(|| self.literal(), Number::read);
        }
        let depth = depth - 1;
        match self.random.below(24) {
            0..=6 => self.arithmetic(depth),
            7..=9 => {
                let (a, b) = (self.number(depth), self.number(depth));
                let text =
                    format!("({} {} {})", a.text, self.random.pick(&["&", "|", "^"]), b.text);
                Number::result(text, a.ty.common(b.ty), a.size.max(b.size))
            }
            10..=12 => self.shift(depth),
            13 | 14 => self.division(depth),
            15 | 16 => self.number(depth).cast(self.int_type()),
            17 | 18 => Number::truth(self.condition(depth)),
            19 => {
                let (test, a, b) = (self.condition(depth), self.number(depth), self.number(depth));
                let text = format!("({test} ? {} : {})", a.text, b.text);
                Number::result(text, a.ty.common(b.ty), a.size.max(b.size))
            }
            20 => {
                let a = self.number(depth);
                let negates = a.size + 1 < a.ty.bits || !a.ty.signed;
                let text = format!(
                    "({}{})",
                    if negates && self.random.one_in(2) { '-' } else { '~' },
                    a.text
                );
                Number::result(text, a.ty, a.size + u32::from(negates))
            }
            21 => self.conversion(depth),
            22 => match self.pure_call(is_integer) {
                Some((text, Type::Int(int))) => Number::new(text, int),
                _ => self.number(depth),
            },
            _ => self.rarity(depth),
        }
    }

    fn arithmetic(&mut self, depth: usize) -> Number {
        let (mut a, mut b) = (self.number(depth), self.number(depth));
        let operator = self.random.pick(&['+', '+', '-', '-', '*']);
        loop {
            let ty = a.ty.common(b.ty);
            let size = 1 + if operator == '*' { a.size + b.size } else { a.size.max(b.size) };
            if !ty.signed || size < ty.bits {
                return Number::result(format!("({} {operator} {})", a.text, b.text), ty, size);
            }
            let larger = if a.size > b.size { &mut a } else { &mut b };
            *larger = larger.cast(match self.random.below(4) {
                0 => Int { bits: ty.bits / 2, signed: true },
                1 => Int { bits: 64, signed: true },
                _ => ty.unsigned(),
            });
        }
    }

    pub fn shift_count(&mut self, bits: u32, depth: usize) -> String {
        if self.random.one_in(2) {
            return self.random.below(bits as usize).to_string();
        }
        format!("({} & {})", self.number(depth).text, bits - 1)
    }

    fn shift(&mut self, depth: usize) -> Number {
        let a = self.number(depth);
        let count = self.shift_count(a.ty.bits, depth);
        if self.random.one_in(2) {
            return Number { text: format!("({} >> {count})", a.text), ..a };
        }
        let a = a.cast(a.ty.unsigned());
        Number { text: format!("({} << {count})", a.text), ..a }
    }

    fn division(&mut self, depth: usize) -> Number {
        let a = self.number(depth);
        let (operator, guarded) = self.random.pick(&[('/', "div"), ('%', "rem")]);
        let divisor = match self.random.below(5) {
            0 => (1u32 << self.random.below(31)).to_string(),
            1 => self
                .random
                .pick(&[3, 5, 7, 10, 100, 641, 1000, 65521, -2, -8, -13, 1_000_000_007])
                .to_string(),
            2 => format!("((u16){} + 1)", self.number(depth).text),
            _ => {
                let b = self.number(depth);
                let ty = a.ty.common(b.ty);
                return Number::new(format!("{guarded}_{ty}({}, {})", a.text, b.text), ty);
            }
        };
        Number::result(format!("({} {operator} {divisor})", a.text), a.ty, a.size)
    }

    /// An integer from a floating-point number.
    fn conversion(&mut self, depth: usize) -> Number {
        if self.random.one_in(2) {
            return Number::new(format!("((i32){})", self.float(depth)), I32);
        }
        let ty = self.int_type();
        let high = 0.99 * 2f64.powi(ty.bits as i32 - i32::from(ty.signed));
        let low = if ty.signed { -high } else { 0.0 };
        Number::new(format!("(({ty})clamp({}, {low:e}, {high:e}))", self.double(depth.min(2))), ty)
    }

    fn rarity(&mut self, depth: usize) -> Number {
        let a = self.number(depth);
        match self.random.below(7) {
            0 => {
                let builtin = self.random.pick(&["clz", "ctz", "popcount", "bswap32"]);
                Number::new(format!("((u32)__builtin_{builtin}((u32){} | 0x100))", a.text), U32)
            }
            1 => {
                let ty = self.value_type();
                let measure = self.random.pick(&["sizeof", "_Alignof"]);
                Number::new(format!("((u32){measure}({}))", self.declaration(&ty, "")), U32)
            }
            2 => {
                let name = self.name("t");
                Number {
                    text: format!("({{ {} {name} = {}; {name} ^ {name} >> 3; }})", a.ty, a.text),
                    ..a
                }
            }
            3 => Number { text: format!("((void){}, {})", self.number(0).text, a.text), ..a },
            4 => {
                let (word, turn) = (a.cast(U32).text, self.random.between(1, 31));
                Number::new(format!("({word} << {turn} | {word} >> {})", 32 - turn), U32)
            }
            _ => self.variadic_call(),
        }
    }

    fn variadic_call(&mut self) -> Number {
        let count = if self.random.one_in(12) { 76 } else { self.random.below(6) };
        let kinds: String =
            (0..count).map(|_| self.random.pick(&['i', 'i', 'l', 'd', 'v', 's'])).collect();
        let mut text = format!("sum_arguments(\"{kinds}\"");
        for kind in kinds.chars() {
            text += ", ";
            text += &match kind {
                'i' => self.number(0).cast(U32).text,
                'l' => self.number(0).cast(U64).text,
                'd' if self.random.one_in(2) => self.float_leaf(),
                'd' => self.double(0),
                'v' => self.vector(U32, 0),
                _ => format!("(wide){{{{[4] = {}}}}}", self.number(0).text),
            };
        }
        Number::new(text + ")", U64)
    }

    /// An expression that is 0 or 1.
    pub fn condition(&mut self, depth: usize) -> String {
        let (inner, compare) = (depth.saturating_sub(1), self.random.pick(&COMPARISONS));
        match self.random.below(12) {
            0..=2 if depth > 0 => {
                let operator = self.random.pick(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(inner), self.condition(inner))
            }
            3 => format!("(!{})", self.number(depth).text),
            4 => format!("({} {compare} {})", self.double(inner.min(2)), self.double(0)),
            5 => format!("({} {compare} {})", self.float(inner), self.float_leaf()),
            6 => format!("(({} & {}) == 0)", self.number(inner).text, 1 << self.random.below(8)),
            _ => format!("({} {compare} {})", self.number(depth).text, self.number(inner).text),
        }
    }

    /// At a depth of at most 3 it can neither overflow nor be denormal.
    fn double(&mut self, depth: usize) -> String {
        if depth == 0 {
            let value =
                (self.random.below(2_000_001) as f64 - 1e6) / self.random.pick(&[1.0, 7.0, 1e5]);
            let read = self.read(&Type::Double).filter(|_| !self.random.one_in(4));
            return read.unwrap_or_else(|| format!("({value:e})"));
        }
        let (a, b) = (self.double(depth - 1), self.double(depth - 1));
        match self.random.below(10) {
            0 => format!("((double){})", self.number(depth - 1).text),
            1 => format!("({a} + {})", self.number(depth - 1).text),
            2 => format!("({a} * {})", self.float_leaf()),
            3 => format!("({a} / tame({b}))"),
            4 => format!("({} ? -{a} : {b})", self.condition(depth - 1)),
            _ => format!("({a} {} {b})", self.random.pick(&['+', '-', '*'])),
        }
    }

    fn float_leaf(&mut self) -> String {
        let value = (self.random.below(2047) as f32 - 1023.0) / 4.0;
        let read = self.read(&Type::Float).filter(|_| !self.random.one_in(4));
        read.unwrap_or_else(|| format!("({value:?}f)"))
    }

    /// An exact result, since the SPU truncates where the host rounds.
    fn float(&mut self, depth: usize) -> String {
        let [a, b, c] = [(); 3].map(|()| self.float_leaf());
        let inner = depth.saturating_sub(1);
        match self.random.below(9) {
            0 => format!("({a} * {b} {} {c})", self.random.pick(&['+', '-'])),
            1 => format!("({c} - {a} * {b})"),
            2 => format!("({a} + {b} - {c})"),
            3 => format!("({a} * {b} / ({b} == 0 ? 1 : {b}))"),
            4 => format!("((float)({} % 1000000))", self.number(inner).text),
            5 => format!("((float)((double){a} * {b}))"),
            6 => format!("({a} < {b} ? {a} : -{b})"),
            7 => format!("({a} * (i8){})", self.number(inner).text),
            _ => format!("({a} / 8)"),
        }
    }

    pub fn lanes(&mut self, int: Int) -> String {
        let count = self.random.pick(&[int.lanes(), int.lanes(), 1]);
        let constant = self.random.one_in(2);
        let lane = |_| if constant { self.literal() } else { self.number(0) }.cast(int).text;
        format!("{{{}}}", (0..count).map(lane).collect::<Vec<_>>().join(", "))
    }

    /// Only unsigned lanes do arithmetic that can wrap.
    fn vector(&mut self, int: Int, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let other = Int { signed: self.random.one_in(2), ..int };
            return match self.read(&Type::Vector(other)) {
                Some(place) => format!("((v{int}){place})"),
                None => format!("((v{int}){})", self.lanes(int)),
            };
        };
        let (operator, ty) = match self.random.below(4) {
            0 => (self.random.pick(&COMPARISONS), int),
            1 => (self.random.pick(&[">>", "/", "%", "& ~"]), int),
            _ => (self.random.pick(&["+", "-", "*", "&", "|", "^", "<<", "+ -"]), int.unsigned()),
        };
        let (a, b) = (self.vector(ty, depth), self.vector(ty, depth));
        let b = match operator {
            "<<" | ">>" if self.random.one_in(2) => {
                self.random.below(int.bits as usize).to_string()
            }
            "<<" | ">>" => format!("({b} & {})", int.bits - 1),
            "/" | "%" => format!("(({b} & 63) + 1)"),
            "+" | "*" | "^" if self.random.one_in(4) => self.number(0).cast(ty).text,
            _ => b,
        };
        format!("((v{int})({a} {operator} {b}))")
    }
}
