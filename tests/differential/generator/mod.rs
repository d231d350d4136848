//! Makes random C programs whose output C defines, and which is the same on the SPU and on a
//! 64-bit little-endian host.
//!
//! Expressions have no side effects and cannot overflow; what writes is a statement of its own.
//! Loops are counted, calls go only to earlier functions, and a pointer never outlives its target.
//! Names at file scope start with `@`, which [`Program::text`] replaces.

mod expression;
mod loops;
mod mistake;
mod place;
mod statement;
mod types;

use self::mistake::Gap;
use self::place::Variable;
use self::types::{Record, Type};

pub const PRELUDE: &str = include_str!("prelude.h");

/// A program, less the prelude.
pub struct Program {
    text: String,
    gaps: Vec<Gap>,
}

impl Program {
    pub fn generate(seed: u64) -> Program {
        let mut generator = Generator { random: Random(seed), ..Generator::default() };
        generator.program();
        Program { text: generator.text, gaps: generator.gaps }
    }

    /// The source, with `prefix` before `main` and every other name at file scope.
    pub fn text(&self, prefix: &str) -> String {
        self.text.replace('@', prefix)
    }
}

/// SplitMix64, so that a seed gives the same program for ever.
#[derive(Default)]
struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    parameters: Vec<Type>,
    /// Whether it writes only its own locals, and so may be called in an expression.
    pure: bool,
    /// About how many statements a call runs.
    cost: usize,
}

#[derive(Default)]
struct Generator {
    random: Random,
    text: String,
    indent: usize,
    names: usize,
    records: Vec<Record>,
    /// Those in scope, innermost last.
    variables: Vec<Variable>,
    functions: Vec<Function>,
    /// The function being written. Outside one, expressions are constants.
    function: Option<Function>,
    /// How often the present statement runs in one call.
    repeats: usize,
    /// The labels ahead that a `goto` may reach.
    labels: Vec<String>,
    in_loop: bool,
    gaps: Vec<Gap>,
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.indent -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.indent));
        self.indent += usize::from(line.ends_with('{'));
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn program(&mut self) {
        for _ in 0..self.random.between(1, 4) {
            self.define_record();
        }
        for _ in 0..self.random.between(6, 12) {
            self.define_global();
        }
        for _ in 0..self.random.between(2, 4) {
            self.define_function();
        }
        self.define_main();
    }

    fn define_function(&mut self) {
        let function = match self.functions.last().cloned().filter(|_| self.random.one_in(4)) {
            // One with the same signature, for a pointer to choose between.
            Some(last) => Function { name: self.name("@f"), cost: 0, ..last },
            None => {
                let count = if self.random.one_in(60) { 80 } else { self.random.below(6) };
                Function {
                    name: self.name("@f"),
                    result: self.value_type(),
                    parameters: (0..count).map(|_| self.parameter_type()).collect(),
                    pure: self.random.one_in(3),
                    cost: 0,
                }
            }
        };
        let globals = self.variables.len();
        let mut parameters = Vec::new();
        for ty in &function.parameters {
            let name = self.name("a");
            parameters.push(self.declaration(ty, &name));
            self.variables.push(Variable::local(name, ty.clone()));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let kinds = ["static ", "static inline ", "static __attribute__((noinline)) ", ""];
        let kind = self.random.pick(&kinds);
        let head = self.declaration(&function.result, &format!("{}({parameters})", function.name));
        self.line(format!("{kind}{head} {{"));
        (self.function, self.repeats) = (Some(function), 1);
        self.declare_locals(5);
        self.statements(3, 7, 3);
        self.mix_locals(globals);
        self.return_statement();
        self.line("}");
        self.variables.truncate(globals);
        self.functions.extend(self.function.take());
    }

    fn define_main(&mut self) {
        self.line("int @main(void) {");
        self.line("hash = 0;");
        let result = Type::Int(types::I32);
        let main =
            Function { name: "@main".into(), result, parameters: vec![], pure: false, cost: 0 };
        self.function = Some(main);
        for function in self.functions.clone() {
            for _ in 0..2 {
                self.line("{");
                let call = self.call(&function);
                self.line(format!("{} = {call};", self.declaration(&function.result, "result")));
                self.mix(&function.result, "result");
                self.line(format!(r#"printf("{} %08x\n", hash);"#, &function.name[1..]));
                self.line("}");
            }
        }
        for global in self.variables.clone() {
            self.mix(&global.ty, &global.name);
            self.line(format!(r#"printf("{} %08x\n", hash);"#, &global.name[1..]));
        }
        self.line("return 0;");
        self.line("}");
    }
}
