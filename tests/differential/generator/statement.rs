//! Statements.

use super::Generator;
use super::expression::is_integer;
use super::mistake::Gap;
use super::place::{Access, Variable};
use super::types::{Int, Type, U32, U64};

/// The most times that one statement runs in a call.
const MOST_REPEATS: usize = 100;

impl Generator {
    /// From `least` to `most` statements, with a label after them that they may go to.
    pub fn statements(&mut self, least: usize, most: usize, depth: usize) {
        let label = self.random.one_in(4).then(|| self.name("skip"));
        self.labels.extend(label.clone());
        for _ in 0..self.random.between(least, most) {
            self.gaps.push(Gap { offset: self.text.len(), variables: self.variables.clone() });
            self.statement(depth);
        }
        if let Some(label) = label {
            self.labels.pop();
            self.line(format!("{label}:;"));
        }
    }

    /// The inside of a pair of braces.
    fn block(&mut self, depth: usize) {
        let outer = self.variables.len();
        if self.random.one_in(3) {
            self.declare_locals(2);
        }
        self.statements(1, 3, depth - 1);
        self.mix_locals(outer);
        self.variables.truncate(outer);
    }

    fn statement(&mut self, depth: usize) {
        if let Some(function) = &mut self.function {
            function.cost += self.repeats;
        }
        match self.random.below(if depth == 0 { 15 } else { 23 }) {
            0..=5 => self.assignment(),
            6..=8 => self.update(),
            9 => self.sequenced_effects(),
            10 | 11 => self.call_statement(),
            12 => self.jump(),
            13 => self.array_statement(),
            14 if self.is_pure() => self.update(),
            14 => {
                let value = self.number(3).text;
                self.line(format!("mix({value});"));
            }
            15..=17 => self.if_statement(depth),
            18 => self.switch_statement(depth),
            _ => self.loop_statement(depth),
        }
    }

    pub fn return_statement(&mut self) {
        let result = self.function.as_ref().expect("inside a function").result.clone();
        let value = self.value(&result, 3);
        self.line(format!("return {value};"));
    }

    fn assignment(&mut self) {
        let Some(place) = self.place(Access::Write, |ty| !matches!(ty, Type::Array(..))) else {
            return;
        };
        let depth = self.random.between(1, 4);
        let value = match &place.ty {
            Type::Pointer(target) => self.address(target, Access::LastingAddress),
            ty => self.value(ty, depth),
        };
        self.line(format!("{} = {value};", place.text));
    }

    /// An integer that can be written, and the width of the arithmetic on it.
    fn integer_place(&mut self) -> Option<(String, Int)> {
        let place = self.place(Access::Write, is_integer)?;
        match place.ty {
            Type::Int(int) => Some((place.text, int)),
            Type::BitField(int, bits) if bits <= 32 && int.bits <= 32 => {
                Some((place.text, Int { bits, ..int }))
            }
            _ => None,
        }
    }

    /// A compound assignment or an increment.
    fn update(&mut self) {
        let Some((place, int)) = self.integer_place() else { return };
        let wraps = !int.signed || int.bits < 31;
        let change = match self.random.below(10) {
            0 if wraps => self.random.pick(&["++", "--"]).to_owned(),
            1 => format!(" >>= {}", self.shift_count(int.promoted().bits, 1)),
            2 => format!(" {}= {}", self.random.pick(&['/', '%']), self.random.between(1, 300)),
            3..=5 => {
                format!(" {}= {}", self.random.pick(&['&', '|', '^', '^']), self.number(2).text)
            }
            _ => {
                let operand = self.number(2).cast(if int.bits == 64 { U64 } else { U32 });
                format!(" {}= {}", self.random.pick(&['+', '+', '-', '*']), operand.text)
            }
        };
        self.line(format!("{place}{change};"));
    }

    /// Uses the value of an assignment or increment, behind a sequence point.
    fn sequenced_effects(&mut self) {
        let (Some((first, int)), Some((second, _))) = (self.integer_place(), self.integer_place())
        else {
            return;
        };
        let effect = match self.random.below(4) {
            0 if !int.signed || int.bits < 31 => format!("{first}++"),
            1 if !int.signed || int.bits < 31 => format!("--{first}"),
            _ => format!("({first} = {})", self.number(2).text),
        };
        let (name, test) = (self.name("t"), self.condition(1));
        let value = match self.random.below(3) {
            0 => effect,
            1 => format!("{test} {} {effect}", self.random.pick(&["&&", "||"])),
            _ => format!("{test} ? {effect} : 7"),
        };
        self.line(format!("{{ u64 {name} = {value}; {second} ^= {name}; }}"));
    }

    fn call_statement(&mut self) {
        let pure = self.is_pure();
        let Some(callee) = self.callee(|it| it.pure || !pure) else { return self.assignment() };
        let call = self.call(&callee);
        // The call may change what the place's text means, so the result waits in a variable.
        match self.place(Access::Write, |ty| *ty == callee.result) {
            Some(place) => {
                let result = self.declaration(&callee.result, "result");
                self.line(format!("{{ {result} = {call}; {} = result; }}", place.text));
            }
            None => self.line(format!("{call};")),
        }
    }

    fn jump(&mut self) {
        let test = self.condition(2);
        match self.random.below(5) {
            0..=2 if self.in_loop => {
                let jump = self.random.pick(&["break", "continue"]);
                self.line(format!("if {test} {jump};"));
            }
            0..=3 if !self.labels.is_empty() => {
                let label = self.random.pick(&self.labels);
                self.line(format!("if {test} goto {label};"));
            }
            _ => {
                let rarely = self.condition(1);
                self.line(format!("if ({test} && {rarely}) {{"));
                self.return_statement();
                self.line("}");
            }
        }
    }

    /// Walks an array of integers with a pointer, fills it, or reverses it through a copy.
    fn array_statement(&mut self) {
        let is_wanted = |ty: &Type| matches!(ty, Type::Array(element, _) if matches!(**element, Type::Int(Int { bits: 8.., .. })));
        let Some(place) = self.place(Access::Write, is_wanted) else { return };
        let Type::Array(element, length) = &place.ty else { return };
        let (int, value) = (self.declaration(element, ""), self.number(1).cast(U32).text);
        let body = match self.random.below(4) {
            0 => format!("for ({int} *p = a; p != a + {length}; p++) *p ^= n += (u32)(p - a);"),
            1 => format!("for ({int} *p = a + {length}; --p > a;) p[0] = p[-1] + (u64)n;"),
            2 => format!("memset(a, n, {} * sizeof *a);", self.random.between(0, *length)),
            _ => format!(
                "n = n % {length} + 1; {int} copy[n]; memcpy(copy, a, sizeof copy); \
                 while (n--) *a++ = copy[n];"
            ),
        };
        self.line(format!("{{ {int} *a = {}; u32 n = {value}; {body} }}", place.text));
    }

    fn if_statement(&mut self, depth: usize) {
        let test = self.condition(2);
        self.line(format!("if {test} {{"));
        self.block(depth);
        if self.random.one_in(2) {
            self.line("} else {");
            self.block(depth);
        }
        self.line("}");
    }

    fn switch_statement(&mut self, depth: usize) {
        let count = self.random.between(2, 8);
        let (step, first) =
            (self.random.pick(&[1, 1, 2, 1000]), self.random.pick(&[0, 0, -3, 100]));
        let (selector, ty) = (self.number(2).cast(U32).text, self.random.pick(&["i32", "i64"]));
        self.line(format!("switch (({ty})({selector} % {}) * {step} + {first}) {{", count + 1));
        let default = self.random.below(count + 2);
        for case in 0..count {
            let value = case as i64 * step + first;
            self.line(if case == default {
                "default: {".into()
            } else {
                format!("case {value}: {{")
            });
            self.statements(0, 1, depth - 1);
            let end = self.random.pick(&["} break;", "} break;", "}"]);
            self.line(end);
        }
        self.line("}");
    }

    fn loop_statement(&mut self, depth: usize) {
        let most = self.random.pick(&[2, 3, 4, 5, 8, 13, 20]).min(MOST_REPEATS / self.repeats);
        let (i, int, label) = (self.name("k"), self.int_type(), self.name("again"));
        let count = match self.random.below(3) {
            0 => format!("{} % {}", self.number(1).cast(U32).text, most + 1),
            _ => most.to_string(),
        };
        let n = format!("{i}_count");
        self.line("{");
        self.line(format!("{int} {i} = 0, {n} = {count};"));
        let for_loop = |head: String| (format!("for ({head}) {{"), "}".to_owned());
        let (head, tail) = match self.random.below(8) {
            0 => for_loop(format!("{i} = {n}; {i}-- > 0;")),
            1 => for_loop(format!("; {i} < {n}; {i} += {}", self.random.between(2, 3))),
            2 => for_loop(format!("; {i} != {n}; ++{i}")),
            3 => ("do {".into(), format!("}} while (++{i} < {n});")),
            // A loop of gotos with two ways in.
            4 => (
                format!("if {} goto {label}_test; {label}: {{", self.condition(1)),
                format!("}} {label}_test: if (++{i} < {n}) goto {label};"),
            ),
            _ => for_loop(format!("; {i} < {n}; {i}++")),
        };
        self.line(&head);
        let counter = Variable::local(i, Type::Int(int));
        self.variables.push(Variable { writable: false, below: Some(most), ..counter });
        let outer = (self.repeats, self.in_loop);
        self.repeats *= most;
        self.in_loop |= !head.contains(&label);
        self.block(depth);
        (self.repeats, self.in_loop) = outer;
        self.variables.pop();
        self.line(tail);
        self.line("}");
    }
}
