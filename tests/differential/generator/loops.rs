//! Programs of loops over arrays, most of which can be vectorised or pipelined, and many only nearly.
//!
//! Each function walks a few *streams*. Those that are not `restrict` may overlap at any distance. Those
//! that are, and some others, lie side by side, so that they share quadwords.

use super::{Program, Random};

/// The most iterations, and how many elements past its own one may reach.
const MOST_TRIPS: usize = 41;
const REACH: usize = 5;
const SCALARS: [&str; 9] = ["i8", "u8", "i16", "u16", "i32", "u32", "u32", "float", "float"];

#[derive(Clone)]
struct Element {
    ty: String,
    /// The text and the type of each scalar in it.
    fields: Vec<(String, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Named,
    Pointer,
    /// Through an array of pointers, as a job's instances are.
    Instances,
}

struct Stream {
    name: String,
    element: usize,
    way: Way,
    reach: usize,
}

struct Writer {
    random: Random,
    elements: Vec<Element>,
    streams: Vec<Stream>,
    /// Whether the present loop hands values from one iteration to the next.
    carries: bool,
    /// Whether it keeps totals, and whether it may stop halfway through an iteration.
    totals: bool,
    breaks: bool,
    /// Whether the program has only arrays of bytes and halfwords, and mostly arithmetic that fits them.
    is_narrow: bool,
    globals: String,
    calls: String,
    /// Every array, with its element.
    arrays: Vec<(String, usize)>,
}

impl Program {
    pub fn of_loops(seed: u64) -> Program {
        let mut writer = Writer {
            random: Random(seed),
            elements: Vec::new(),
            streams: Vec::new(),
            carries: false,
            totals: false,
            breaks: false,
            is_narrow: seed % 4 == 3,
            globals: String::new(),
            calls: String::new(),
            arrays: Vec::new(),
        };
        for index in 0..writer.random.between(1, 3) {
            writer.define_element(index);
        }
        for index in 0..2 {
            writer.define_function(index);
        }
        Program { text: writer.finish(), gaps: Vec::new() }
    }
}

impl Writer {
    fn define_element(&mut self, index: usize) {
        let mut element = Element { ty: format!("@e{index}"), fields: Vec::new() };
        let definition = if self.is_narrow || self.random.one_in(2) {
            let types = if self.is_narrow { &SCALARS[..4] } else { &SCALARS[..] };
            element.fields.push((String::new(), self.random.pick(types)));
            element.fields[0].1.to_owned()
        } else {
            let types = if self.random.one_in(2) { &SCALARS[4..] } else { &SCALARS[..] };
            let mut members = String::new();
            for field in 0..self.random.pick(&[2, 3, 4, 4, 5, 8]) {
                let ty = self.random.pick(types);
                members += &format!("{ty} m{field}; ");
                element.fields.push((format!(".m{field}"), ty));
            }
            let aligned = self.random.pick(&["", "__attribute__((aligned(16))) "]);
            format!("struct {aligned}{{ {members}}}")
        };
        self.globals += &format!("typedef {definition} {};\n", element.ty);
        self.elements.push(element);
        self.define_array(format!("@pool{index}"), index, 4 * (MOST_TRIPS + REACH));
    }

    fn define_array(&mut self, name: String, element: usize, length: usize) {
        let storage = self.random.pick(&["static ", "static ", ""]);
        self.globals += &format!("{storage}{} {name}[{length}];\n", self.elements[element].ty);
        self.arrays.push((name, element));
    }

    fn define_function(&mut self, index: usize) {
        let is_restricted = self.random.one_in(3);
        let are_apart = is_restricted || self.random.one_in(2);
        let usual = self.random.pick(&[Way::Named, Way::Pointer, Way::Pointer, Way::Instances]);
        let [mut parameters, mut arguments, mut locals, mut start] = [const { String::new() }; 4];
        let mut taken = format!("{}", self.random.pick(&[0, 0, 1, 2, 3]));
        self.streams.clear();
        for number in 0..self.random.between(1, 3) {
            let way = if self.random.one_in(5) { Way::Pointer } else { usual };
            let element = self.random.below(self.elements.len());
            let reach = if way != Way::Instances && self.random.one_in(4) { REACH } else { 0 };
            let (ty, own) = (self.elements[element].ty.clone(), format!("@a{index}_{number}"));
            let mut name = if way == Way::Named { own.clone() } else { format!("s{number}") };
            if way != Way::Pointer {
                self.define_array(own.clone(), element, MOST_TRIPS + REACH);
            }
            match way {
                Way::Named => {}
                Way::Pointer => {
                    let offset = if are_apart {
                        let next = match self.random.one_in(2) {
                            true => format!("{taken} + n + {reach}"),
                            false => format!("{taken} + 48"),
                        };
                        std::mem::replace(&mut taken, next)
                    } else {
                        self.random.pick(&["0", "1", "2", "4", "5", "16", "n", "n / 2"]).into()
                    };
                    let qualifier = if is_restricted { "restrict" } else { "" };
                    let pointer = format!("@pool{element} + {offset}");
                    if self.random.one_in(3) {
                        parameters += &format!(", {ty} **{name}_at");
                        arguments += &format!(", &({ty} *){{ {pointer} }}");
                        if is_restricted {
                            locals += &format!("{ty} *restrict {name} = *{name}_at;\n");
                        } else {
                            name = format!("(*{name}_at)");
                        }
                    } else {
                        parameters += &format!(", {ty} *{qualifier} {name}");
                        arguments += &format!(", {pointer}");
                    }
                }
                Way::Instances => {
                    self.globals += &format!("{ty} *{own}_at[{MOST_TRIPS}];\n");
                    let step = self.random.pick(&[1, 7]);
                    self.calls += &format!(
                        "for (int i = 0; i < {MOST_TRIPS}; i++) {own}_at[i] = &{own}[i * {step} % {MOST_TRIPS}];\n"
                    );
                    parameters += &format!(", {ty} **{name}_at");
                    arguments += &format!(", {own}_at");
                    start += &format!("{ty} *{name} = ELEMENT({name}_at, i);\n");
                }
            }
            self.streams.push(Stream { name, element, way, reach });
        }
        self.carries = !self.is_narrow && self.random.one_in(3);
        self.totals = self.random.one_in(3);
        self.breaks = self.random.one_in(6);
        let body = start + &self.statements(if self.is_narrow { 2 } else { 4 }, 2);
        let (head, tail) = self.loop_ends();
        let kind = self.random.pick(&["static", "static __attribute__((noinline))", ""]);
        self.globals += &format!(
            "{kind} void @f{index}(int n, int *count, u32 k{parameters}) {{\n{locals}\
             u32 x = k, y = 1, z = 2, t = k, u = 9; float w = 1; int i;\n{head}\n{body}{tail}\n\
             mix(x ^ y << 1 ^ z << 2); mix(t); mix(u); mix((i32)(w * 4) + i);\n}}\n"
        );
        let call = format!("@f{index}(n, &(int){{ n }}, hash{arguments});");
        self.calls += &if self.random.one_in(3) {
            format!(
                "{{ int n = {}; {call} }}\n",
                self.random.pick(&[8, 13, 16, 32, 35, MOST_TRIPS])
            )
        } else {
            format!("for (int n = 0; n <= {MOST_TRIPS}; n += 1 + n / 16 * 4) {call}\n")
        };
    }

    fn loop_ends(&mut self) -> (String, String) {
        let head = match self.random.below(12) {
            0 => "for (i = n; i-- > 0;) {",
            1 => "for (i = 0; i < n; i += 2) {",
            2 => "for (i = 0; i != n; i++) {",
            3 => "for (i = 1; i <= n - 1; i++) {",
            4 => "for (i = 0; i < n; i += 1 + (k >> i % 8 & 1)) {",
            5 => {
                let test = self.integer(1);
                return (
                    "i = 0; if (n > 0) for (;;) {".into(),
                    format!("if ((i + 1 >= n) | ({test} % 16 == 3)) break; i++; }}"),
                );
            }
            6 | 7 => "for (i = 0; i < *count; i++) {",
            _ => "for (i = 0; i < n; i++) {",
        };
        (head.into(), "}".into())
    }

    fn place(&mut self) -> (String, &'static str) {
        let stream = &self.streams[self.random.below(self.streams.len())];
        let (field, ty) = self.random.pick(&self.elements[stream.element].fields);
        let index = match stream.way {
            Way::Instances => "0".into(),
            Way::Named if self.random.one_in(24) => format!("(x + i * i) % {MOST_TRIPS}"),
            _ if stream.reach > 0 && self.random.one_in(8) => "1".into(),
            _ => format!("i + {}", self.random.between(0, stream.reach)),
        };
        (format!("{}[{index}]{field}", stream.name), ty)
    }

    fn statements(&mut self, most: usize, depth: usize) -> String {
        (0..self.random.between(1, most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.random.below(10) {
            0 | 1 if depth > 0 => {
                let (test, yes) = (self.test(), self.statements(2, depth - 1));
                let no = if self.random.one_in(2) {
                    self.statements(1, depth - 1)
                } else {
                    String::new()
                };
                format!("if {test} {{\n{yes}}} else {{\n{no}}}")
            }
            2..=4 if self.carries => match self.random.below(5) {
                0 => format!("z = y; y = x; x = {};", self.integer(2)),
                1 => format!("w = EXACT(w + {});", self.real()),
                2 => format!("if {} y = i;", self.test()),
                3 => "x = x * 1664525 + 1013904223;".into(),
                _ => format!("z += {};", self.integer(2)),
            },
            5..=7 if self.totals => self.total(),
            8 if self.breaks => format!("if (({} & 31) == 1) break;", self.integer(1)),
            _ => match self.place() {
                (place, _) if self.is_narrow => format!("{place} = {};", self.small(2)),
                (place, "float") => {
                    format!("{place} = EXACT({} * {} + {});", self.real(), self.real(), self.real())
                }
                (place, _) => format!("{place} = {};", self.integer(2)),
            },
        }
    }

    /// A step of a reduction, unless another statement spoils it.
    fn total(&mut self) -> String {
        let (total, term) = (self.random.pick(&["t", "u"]), self.integer(1));
        let (relation, ty) =
            (self.random.pick(&["<", ">", ">="]), self.random.pick(&["i32", "u32"]));
        match self.random.below(12) {
            0..4 => format!("if (({ty}){term} {relation} ({ty}){total}) {total} = {term};"),
            4 => format!("{total} += {};", self.random.pick(&["t", "u", "1"])),
            _ => format!("{total} {}= {term};", self.random.pick(&["+", "+", "-", "^", "|", "&"])),
        }
    }

    /// An `int` that is computed from narrow elements as C promotes them.
    fn small(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(4) {
            let others = ["i", "(u8)k", "(i16)k", "3", "200", "-7", "40000"];
            return if self.random.one_in(4) {
                self.random.pick(&others).into()
            } else {
                self.place().0
            };
        }
        let (a, b) = (self.small(depth - 1), self.small(depth - 1));
        match self.random.below(10) {
            0 => format!("({a} >> {})", self.random.pick(&[1, 7, 9])),
            1 => format!("(i16)((u32){a} << {})", self.random.pick(&[1, 7, 9])),
            2 | 3 => {
                let relation = self.random.pick(&["<", ">", "==", ">="]);
                format!("({a} {relation} {b} ? {} : {a})", self.small(0))
            }
            4 => format!("({}){a}", self.random.pick(&SCALARS[..4])),
            5 => format!("(u16)((u32){a} * {b})"),
            _ => format!("({a} {} {b})", self.random.pick(&["+", "+", "-", "&", "|", "^"])),
        }
    }

    fn test(&mut self) -> String {
        let relation = self.random.pick(&["<", ">", "<=", ">="]);
        match self.random.below(5) {
            0 => format!("({} {relation} {})", self.real(), self.real()),
            1 => format!("((i32){} {relation} (i32){})", self.integer(1), self.integer(0)),
            2 => format!("({} {relation} {})", self.integer(1), self.integer(0)),
            3 => format!(
                "({} & 2 {} {} & 1)",
                self.integer(0),
                self.random.pick(&["&&", "||"]),
                self.integer(0)
            ),
            _ => format!("(({} & 3) == 1)", self.integer(1)),
        }
    }

    /// A quarter under 256.
    fn real(&mut self) -> String {
        match self.place() {
            _ if self.random.one_in(5) => {
                self.random.pick(&["0.75f", "-3.0f", "w", "(float)i"]).into()
            }
            (place, "float") => place,
            (place, _) => format!("(float)(i8){place}"),
        }
    }

    /// A `u32`.
    fn integer(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(4) {
            return match self.place() {
                _ if self.random.one_in(4) => {
                    self.random.pick(&["(u32)i", "k", "3u", "70001u", "x", "y", "z"]).into()
                }
                (place, "float") => format!("(u32)(i32){place}"),
                (place, _) => format!("(u32){place}"),
            };
        }
        let (a, b) = (self.integer(depth - 1), self.integer(depth - 1));
        match self.random.below(12) {
            5 => format!("({a} {} ({b} | 1))", self.random.pick(&["/", "%"])),
            0 => format!("({a} {} ({b} & 31))", self.random.pick(&["<<", ">>"])),
            1 => format!("(u32)((i32){a} >> {})", self.random.pick(&["3", "(k & 7)"])),
            2 => format!("({} ? {a} : {b})", self.test()),
            3 => format!("(u32)({}){a}", self.random.pick(&SCALARS[..4])),
            4 => format!("({a} {} 7)", self.random.pick(&["/", "%"])),
            _ => format!("({a} {} {b})", self.random.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        }
    }

    /// Adds `main`, which fills the arrays, makes the calls and prints what the arrays come to.
    fn finish(self) -> String {
        let (mut fill, mut sum) = (String::new(), String::new());
        for (name, element) in &self.arrays {
            let head =
                format!("for (volatile int i = 0; i < sizeof {name} / sizeof *{name}; i++) {{ ");
            fill += &head;
            sum += &head;
            for (field, ty) in &self.elements[*element].fields {
                let place = format!("{name}[i]{field}");
                let (value, whole) = match *ty {
                    "float" => ("(i8)hash * 0.25f", format!("(i32)({place} * 4)")),
                    _ => ("hash", place.clone()),
                };
                fill += &format!("mix(0x9E3779B9); {place} = {value}; ");
                sum += &format!("mix({whole}); ");
            }
            fill += "}\n";
            sum += &format!("}}\nprintf(\"{} %08x\\n\", hash);\n", &name[1..]);
        }
        format!(
            "{}int @main(void) {{\nhash = 0;\n{fill}{}{sum}return 0;\n}}\n",
            self.globals, self.calls
        )
    }
}
