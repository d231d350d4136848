//! Plants one out-of-bounds or uninitialised access in a program.

use super::place::Variable;
use super::types::Type;
use super::{Program, Random};

/// What planted mistakes call.
const HELPERS: &str = "void *malloc(__SIZE_TYPE__); void free(void *);
static volatile int planted_zero;
static void planted_set(int *at, int index) { at[index] = 1; }
static __attribute__((noinline)) int *planted_pass(int *at) { return at + planted_zero; }
static int planted_maybe(int *to) { if (planted_zero) *to = 1; return planted_zero; }
";

/// A place between two statements.
#[derive(Clone)]
pub struct Gap {
    /// Where it is in the program's text.
    pub offset: usize,
    pub variables: Vec<Variable>,
}

pub struct Planted {
    /// With another statement, which stops the program, to see whether it gets there.
    pub probe: String,
    pub text: String,
    /// The name of the fault, and its line after the prelude.
    pub kind: &'static str,
    pub line: usize,
    pub statement: String,
}

impl Program {
    /// The program with one more statement, which is a mistake if it runs.
    pub fn plant(&self, seed: u64) -> Planted {
        let mut random = Random(seed);
        let gap = random.pick(&self.gaps);
        let (kind, statement) = if random.one_in(2) {
            ("bad-pointer", stray_access(&mut random, &gap.variables))
        } else {
            ("uninitialised", unwritten_use(&mut random))
        };
        let (before, after) = self.text.split_at(gap.offset);
        let with = |statement: &str| {
            format!("{HELPERS}{before}{{ {statement} }}\n{after}").replace('@', "")
        };
        let is_in_helper = statement.contains("planted_set");
        let line =
            if is_in_helper { 3 } else { HELPERS.lines().count() + before.lines().count() + 1 };
        Planted { probe: with("__builtin_trap();"), text: with(&statement), kind, line, statement }
    }
}

/// An index outside `length` elements: just outside or far, and constant or not.
fn stray_index(random: &mut Random, length: usize) -> String {
    let distance = if random.one_in(3) { random.between(1, 300) } else { 0 };
    let index = if random.one_in(4) { -1 - distance as i64 } else { (length + distance) as i64 };
    format!("{index}{}", if random.one_in(2) { " + planted_zero" } else { "" })
}

fn stray_access(random: &mut Random, variables: &[Variable]) -> String {
    let is_array = |it: &&Variable| matches!(&it.ty, Type::Array(element, _) if matches!(**element, Type::Int(_)));
    let arrays: Vec<&Variable> = variables.iter().filter(is_array).collect();
    if !arrays.is_empty() && random.one_in(2) {
        let Variable { name, ty: Type::Array(_, length), writable, .. } = random.pick(&arrays)
        else {
            unreachable!("it is an array")
        };
        let element = format!("{name}[{}]", stray_index(random, *length));
        return if *writable && random.one_in(2) {
            format!("{element} = 1;")
        } else {
            format!("mix({element});")
        };
    }
    let length = random.between(1, 24);
    let index = stray_index(random, length);
    let (object, release) = match random.below(3) {
        0 => (format!("static int row[{length}];"), ""),
        1 => (format!("int row[{length}] = {{1}};"), ""),
        _ => (format!("int *row = memset(malloc(4 * {length}), 0, 4 * {length});"), "free(row);"),
    };
    let access = match random.below(7) {
        0 => format!("mix(row[{index}]);"),
        1 => format!("row[{index}] = hash;"),
        2 => format!("planted_set(row, {index});"),
        3 => format!("mix(planted_pass(row)[{index}]);"),
        4 => format!("for (int *at = row; at <= row + {length}; at++) *at = hash;"),
        5 => format!("memset(row, 1, 4 * {length} + {});", random.between(1, 9)),
        _ => format!(
            "struct {{ int count, *at; }} view = {{1, row}}; mix(planted_pass(&view.count) != 0); view.at[{index}]++;"
        ),
    };
    format!("{object} {access} mix(row[planted_zero]); {release}")
}

fn unwritten_use(random: &mut Random) -> String {
    let ty = random.pick(&["i8", "u16", "int", "u32", "i64", "float", "double"]);
    let length = random.between(2, 24);
    let missing = random.below(length);
    let fill = format!("for (int k = 0; k < {length}; k++) if (k != {missing}) row[k] = k;");
    let index = format!("{missing}{}", if random.one_in(2) { " + planted_zero" } else { "" });
    let (object, value) = match random.below(7) {
        0 => (format!("{ty} never;"), "never".into()),
        1 => (format!("{ty} seldom; if (planted_zero) seldom = 1;"), "seldom".into()),
        2 => ("int out; mix(planted_maybe(&out));".into(), "out".into()),
        3 => (format!("{ty} row[{length}]; {fill}"), format!("row[{index}]")),
        4 => {
            (format!("{ty} *row = malloc({length} * sizeof *row); {fill}"), format!("row[{index}]"))
        }
        5 => (
            format!("struct {{ int set; {ty} unset; }} pair, copy; pair.set = hash; copy = pair;"),
            "copy.unset".into(),
        ),
        _ => (
            format!("{ty} row[{length}], copy[{length}]; {fill} memcpy(copy, row, sizeof row);"),
            format!("copy[{index}]"),
        ),
    };
    let used = match random.below(4) {
        0 => format!("mix((i64){value});"),
        1 => format!("if ({value} > 3) printf(\"large\\n\");"),
        2 => format!("hash += {value} == 5;"),
        _ => format!("printf(\"%d\\n\", (int)({value} * 3));"),
    };
    format!("{object} {used}")
}
