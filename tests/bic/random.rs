//! Seeded random programs must end alike on every runner.
//!
//! `BIC_SEEDS=100..2000 cargo test --test bic random` tries others.

use fastrand::Rng;
use spu_bic::{Task, Value};

use crate::runners::on_every_runner;

/// A command, with a letter for each register operand and then for its result: `i`nteger, `f`loat,
/// `b`uffer, or `o` for a small integer, which makes a likely offset.
const FUNCTIONS: &str = "radd ii i, radd ff f, rsub ii i, rsub ff f, rmul ii i, rmul ff f, rdiv ii i, rdiv ff f, \
    rmod ii i, rmod ff f, rmin ii i, rmin ff f, rmax ii i, rmax ff f, rcmp ii i, rcmp ff i, rneg i i, rneg f f, \
    rabs i i, rabs f f, rand ii i, ror ii i, rxor ii i, rnot i i, rshl ii i, rshr ii i, rushr ii i, rftoi f i, \
    ritof i f, rfrac f f, rfloor f f, rceil f f, rround f f, rsqrt f f, rsin f f, rcos f f, rtan f f, rasin f f, \
    racos f f, ratan2 ff f, rexp f f, rlog f f, rpow ff f, rpgb bo i, rpgi8 bo i, rpgu16 bo i, rpgi16 bo i, \
    rpgu32 bo i, rpgi32 bo i, rpgi64 bo i, rpgf32 bo f, rpgf bo f, rpsb boi -, rpsi16 boi -, rpsi32 boi -, \
    rpsi64 boi -, rpsf32 bof -, rpsf bof -, rplen b i, rpcopy boboo -, rpcat bb -, rpcmp bb i, rpgs bo s, \
    rpss bos i, ritos i s";
const BRANCHES: [&str; 6] = ["jumpp", "jumppn", "jumpnn", "jumpnz", "jumpge", "jumple"];
const INTS: [i64; 7] = [0, 1, -1, 63, 1 << 32, i64::MIN, i64::MAX];
const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, 3.0, 1e18, 1e300, 3e-308, -1e-310];

/// Three registers for each letter, from 1 on. `s` holds short buffers, and `m` anything.
const CLASSES: &str = "ifbosm";
const REGISTERS: u8 = 3 * CLASSES.len() as u8;
const RETURN_ADDRESS: u8 = 30;
const FIRST_COUNTER: u8 = 31;

struct Generator {
    rng: Rng,
    text: String,
    labels: u32,
}

fn value(rng: &mut Rng, class: char) -> Value {
    match class {
        'i' if rng.u8(..6) == 0 => INTS[rng.usize(..INTS.len())].into(),
        'i' => (rng.i64(..) >> rng.u8(..60)).into(),
        'f' if rng.u8(..6) == 0 => FLOATS[rng.usize(..FLOATS.len())].into(),
        'f' => ((rng.f64() - 0.4) * 2.0_f64.powi(rng.i32(-4..12))).into(),
        'o' => (rng.i64(0..1200) >> rng.u8(..4)).into(),
        'b' => (0..rng.usize(2400..9000)).map(|_| rng.u8(..)).collect::<Vec<_>>().into(),
        's' => (0..rng.usize(..9)).map(|_| rng.u8(..)).collect::<Vec<_>>().into(),
        _ => {
            let class = rng.choice(['i', 'f', 's']).unwrap();
            value(rng, class)
        }
    }
}

fn class_of(register: u8) -> char {
    CLASSES.chars().nth(usize::from(register - 1) / 3).unwrap()
}

impl Generator {
    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".l{}", self.labels)
    }

    /// Now and then it is of the wrong class.
    fn register(&mut self, class: char) -> u8 {
        match self.rng.u16(..600) {
            0 => self.rng.u8(..=REGISTERS),
            _ => 1 + 3 * CLASSES.find(class).unwrap() as u8 + self.rng.u8(..3),
        }
    }

    fn function(&mut self) {
        let functions: Vec<_> = FUNCTIONS.split(", ").collect();
        let parts: Vec<_> = functions[self.rng.usize(..functions.len())].split(' ').collect();
        let operands: String =
            parts[1].chars().map(|class| format!(" {}", self.register(class))).collect();
        self.line(format!("{}{operands}", parts[0]));
        let class =
            parts[2].chars().find(|&class| class != '-' && self.rng.u8(..5) > 0).unwrap_or('m');
        let register = self.register(class);
        // Every result also gets a port, so that no later one hides it.
        let port = self.rng.u8(100..);
        self.line(format!("rcpr {register} 0\nsrout {port} 0"));
    }

    fn set(&mut self) {
        let register = self.rng.u8(1..=REGISTERS);
        let class = class_of(register);
        let line = match value(&mut self.rng, class) {
            _ if self.rng.bool() => format!(
                "{} {register} {register}",
                self.rng.choice(["sinr", "srout", "rcpr"]).unwrap()
            ),
            Value::Int(int) => format!("rcpi {register} {int}"),
            Value::Float(float) => format!("rcpf {register} {float:?}"),
            Value::Buffer(bytes) if class == 'b' => {
                format!("rcpi 0 {}\nrpalloc {register} 0", bytes.len())
            }
            Value::Buffer(_) if class == 'm' => format!("rcps {register} \"\"\nrpfree {register}"),
            Value::Buffer(bytes) => format!("rcps {register} \"{}\"", bytes.escape_ascii()),
        };
        self.line(line);
    }

    fn block(&mut self, statements: u32, depth: u8) {
        for _ in 0..statements {
            match self.rng.u8(..if depth < 2 { 20 } else { 14 }) {
                0..11 => self.function(),
                11..14 => self.set(),
                14..17 => self.condition(depth),
                17 => self.repetition(depth),
                _ => self.call(),
            }
        }
    }

    fn branch(&mut self, label: &str) {
        let class = self.rng.choice(['i', 'f']).unwrap();
        let (register, branch) = (self.register(class), self.rng.choice(BRANCHES).unwrap());
        self.line(format!("rcpr 0 {register}\n{branch} {label}"));
    }

    fn condition(&mut self, depth: u8) {
        let skip = self.label();
        self.branch(&skip);
        self.block(2, depth + 1);
        self.line(skip);
    }

    /// The loop may be entered in its middle.
    fn repetition(&mut self, depth: u8) {
        let (top, middle, counter, count) =
            (self.label(), self.label(), FIRST_COUNTER + depth, self.rng.u8(1..12));
        self.line(format!("rcpi {counter} {count}"));
        self.branch(&middle);
        self.line(top.clone());
        self.block(2, depth + 1);
        self.line(middle);
        self.block(2, depth + 1);
        self.line(format!("rcpi 0 1\nrsub {counter} 0\nrcpr {counter} 0\njumppn {top}"));
    }

    fn call(&mut self) {
        let offset = if self.rng.u8(..40) == 0 { self.rng.u8(4..8) } else { 6 };
        self.line(format!(
            "rcpi {RETURN_ADDRESS} {offset}\nrstorloc\nradd 0 {RETURN_ADDRESS}\njump .subroutine"
        ));
    }
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), text: String::new(), labels: 0 };
    (1..=REGISTERS).for_each(|register| generator.line(format!("sinr {register} {register}")));
    generator.block(16, 0);
    (1..=REGISTERS).for_each(|register| generator.line(format!("srout {register} {register}")));
    generator.line(format!("end\n.subroutine rcpr {RETURN_ADDRESS} 0"));
    generator.block(2, 2);
    generator.line(format!("rcpr 0 {RETURN_ADDRESS}\njumpr"));
    generator.text
}

pub fn task(seed: u64) -> Task {
    let mut rng = Rng::with_seed(seed);
    let limits = match rng.u8(..8) {
        0 => Task::new().max_commands(rng.u64(5000..20_000)),
        1 => Task::new().max_memory(rng.usize(20_000..80_000)),
        _ => Task::new(),
    };
    (1..=REGISTERS).fold(limits, |task, port| task.port(port, value(&mut rng, class_of(port))))
}

#[test]
fn random_programs_agree_between_the_runners() {
    let seeds = std::env::var("BIC_SEEDS").unwrap_or_else(|_| "0..24".to_owned());
    let (first, last) = seeds.split_once("..").unwrap();
    let (mut ended, mut failed) = (0, 0);
    for seed in first.parse::<u64>().unwrap()..last.parse().unwrap() {
        println!("seed {seed}");
        let source = program(seed);
        let tasks: Vec<_> = (0..8).map(|n| task(8 * seed + n)).collect();
        for result in on_every_runner(&source, &tasks) {
            *if result.is_ok() { &mut ended } else { &mut failed } += 1;
        }
    }
    assert!(ended > failed && failed > 0, "a poor sample: {ended} tasks ended and {failed} failed");
}
