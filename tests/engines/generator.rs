//! Random programs that loop, so that their branches, hints and calls are compiled too.
//!
//! `$3` to `$22` hold data. From `$100` on are the program's own: a checksum, the address of its
//! memory, the count of rounds and scratch. At its end it puts every register and all its data in memory.

use std::fmt::Write;

use fastrand::Rng;
use spu_isa::{Class, Instruction, Opcode, Quad, evaluate};

/// The bytes of main memory that a program needs.
pub const MEMORY: usize = 4096;
const DATA: std::ops::Range<u8> = 3..23;
const FUNCTIONS: usize = 3;

/// Singles at the edges of the SPU's range and of IEEE's, and integers at the edges of theirs.
const EDGES: [u32; 26] = [
    0,
    1,
    7,
    8,
    15,
    16,
    31,
    32,
    63,
    0x80,
    0x8000,
    0xFFFF,
    0x007F_FFFF,
    0x0080_0000,
    0x0080_0001,
    0x1F80_0000,
    0x2180_0000,
    0x3F7F_FFFF,
    0x3F80_0000,
    0x4F00_0000,
    0x4F80_0000,
    0x5F80_0000,
    0x7F7F_FFFE,
    0x7F7F_FFFF,
    0x7F80_0000,
    0x7FFF_FFFF,
];

/// If it is `tame`, its singles stay below the largest.
pub fn edge_quad(random: &mut Rng, tame: bool) -> Quad {
    Quad::from_words([(); 4].map(|()| {
        let word = match random.u8(..4) {
            0 => random.u32(..),
            1 => (random.f32() * 8.0).to_bits(),
            _ => EDGES[random.usize(..EDGES.len())],
        };
        let word = [word, word, word ^ 1 << 31, word.wrapping_neg()][random.usize(..4)];
        if tame && word << 1 > 0xC0 << 24 { word & !(1 << 30) } else { word }
    }))
}

/// The instructions that make a register of registers.
pub fn computing_opcodes() -> Vec<Opcode> {
    let zero = Quad::ZERO;
    let computes = |&it: &Opcode| evaluate(&Instruction::new(it), zero, zero, zero, zero).is_some();
    Opcode::ALL.iter().copied().filter(computes).collect()
}

/// With any immediate, and these for `ra`, `rb`, `rc` and `rt`.
pub fn random_instruction(
    random: &mut Rng,
    opcode: Opcode,
    [ra, rb, rc, rt]: [u8; 4],
) -> Instruction {
    let bits = Instruction::new(opcode).encode() >> (32 - opcode.format().opcode_bits());
    let operands = random.u32(..) >> opcode.format().opcode_bits();
    let any = Instruction::decode(bits << (32 - opcode.format().opcode_bits()) | operands).unwrap();
    Instruction::decode(Instruction { ra, rb, rc, rt, ..any }.encode()).unwrap()
}

struct Writer<'a> {
    random: &'a mut Rng,
    opcodes: Vec<Opcode>,
    text: String,
    data: String,
    labels: usize,
    /// It may race, halt, overflow its stack or write the FPSCR.
    reckless: bool,
}

macro_rules! emit {
    ($writer:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($writer.text, "{line}").unwrap()
    }};
}

impl Writer<'_> {
    fn label(&mut self) -> String {
        self.labels += 1;
        format!("label{}", self.labels)
    }

    fn register(&mut self) -> u8 {
        self.random.u8(DATA)
    }

    fn pick<'s>(&mut self, choices: &[&'s str]) -> &'s str {
        choices[self.random.usize(..choices.len())]
    }

    fn word(&mut self) -> (u32, u8) {
        let opcode = self.opcodes[self.random.usize(..self.opcodes.len())];
        let registers = [(); 4].map(|()| self.register());
        (random_instruction(self.random, opcode, registers).encode(), registers[3])
    }

    fn compute(&mut self) {
        let (word, result) = self.word();
        emit!(self, ".long {word:#x}");
        if self.random.bool() {
            emit!(self, "a $100, $100, ${result}; rotqbyi $100, $100, 3");
        }
    }

    /// Mostly instructions whose operands are known when they are compiled.
    fn constants(&mut self) {
        for _ in 0..3 {
            let (name, register) = (self.pick(&["il", "ilh", "ilhu", "fsmbi"]), self.register());
            let small = self.random.u16(..40);
            emit!(
                self,
                "{name} ${register}, {}",
                if self.random.bool() { small } else { self.random.u16(..0x8000) }
            );
        }
        (0..4).for_each(|_| self.compute());
    }

    fn memory(&mut self) {
        let (register, offset) = (self.register(), 16 * self.random.u32(..32));
        let (verb, area) = if self.random.u8(..3) == 0 {
            ("st", "scratch")
        } else {
            ("l", self.pick(&["table", "table", "scratch"]))
        };
        match self.random.u8(..4) {
            0 => emit!(self, "{verb}qa ${register}, {area} + {offset}"),
            1 => emit!(self, "{verb}qr ${register}, {area} + {offset}"),
            2 => emit!(
                self,
                "andi $104, $100, 511; ila $105, {area}; {verb}qx ${register}, $104, $105"
            ),
            _ => emit!(self, "ila $104, {area}; {verb}qd ${register}, {offset}($104)"),
        }
    }

    /// Sets `$104` to what is 0 in some rounds.
    fn condition(&mut self) {
        let (source, mask) = (self.pick(&["$100", "$102"]), 1 << self.random.u8(..4));
        emit!(self, "andi $104, {source}, {mask}");
    }

    /// Perhaps hints that `branch` goes to `target`, or elsewhere.
    fn hint(&mut self, branch: &str, target: &str) {
        for _ in 0..[0, 1, 1, 1, 2][self.random.usize(..5)] {
            let target = if self.random.u8(..6) == 0 { branch } else { target };
            match self.random.u8(..4) {
                0 => emit!(self, "hbra {branch}, {target}"),
                1 => emit!(
                    self,
                    "andi $104, $102, 4; ila $105, {target}; a $105, $105, $104; hbr {branch}, $105"
                ),
                _ => emit!(self, "hbrr {branch}, {target}"),
            }
        }
        (0..self.random.u8(..8)).for_each(|_| self.compute());
    }

    fn skip(&mut self, depth: u8) {
        let (branch, target) = (self.label(), self.label());
        self.hint(&branch, &target);
        self.condition();
        let test = self.pick(&["z", "nz", "hz", "hnz"]);
        match self.random.u8(..8) {
            0 => emit!(self, "{branch}: {} {target}", self.pick(&["br", "bra"])),
            1 | 2 => emit!(self, "ila $105, {target}\n{branch}: bi{test} $104, $105"),
            _ => emit!(self, "{branch}: br{test} $104, {target}"),
        }
        self.steps(3, depth);
        emit!(self, "{target}:");
    }

    fn repeat(&mut self, depth: u8) {
        let (top, branch, counter) = (self.label(), self.label(), 110 + depth);
        emit!(self, "andi ${counter}, $102, 3; ai ${counter}, ${counter}, 1\n{top}:");
        self.steps(3, depth);
        self.hint(&branch, &top);
        emit!(self, "ai ${counter}, ${counter}, -1\n{branch}: brnz ${counter}, {top}");
    }

    fn switch(&mut self) {
        let (cases, branch, end) = (self.label(), self.label(), self.label());
        emit!(self, "andi $104, $100, 7 << 3; ila $105, {cases}; a $105, $105, $104");
        if self.random.bool() {
            emit!(self, "hbr {branch}, $105");
        }
        emit!(self, "{branch}: bi $105\n{cases}:");
        for _ in 0..8 {
            emit!(self, ".long {:#x}; br {end}", self.word().0);
        }
        emit!(self, "{end}:");
    }

    fn call(&mut self) {
        let function = self.random.usize(..FUNCTIONS);
        match self.random.u8(..3) {
            0 => emit!(self, "ila $0, function{function}; bisl $0, $0"),
            _ => emit!(self, "{} $0, function{function}", self.pick(&["brsl", "brasl"])),
        }
    }

    fn transfer(&mut self, ls: &str, offset: u32, size: u32, command: u32) {
        emit!(self, "ila $104, {ls}; ila $105, {offset}; a $105, $105, $101; ila $106, {size}; il $107, {command}
            wrch $MFC_LSA, $104; wrch $MFC_EAL, $105; wrch $MFC_Size, $106; wrch $MFC_Cmd, $107");
    }

    fn wait(&mut self) {
        emit!(
            self,
            "il $104, 1; il $105, 2; wrch $MFC_WrTagMask, $104; wrch $MFC_WrTagUpdate, $105
            rdch $104, $MFC_RdTagStat"
        );
    }

    /// A transfer, and work while it is in flight. A reckless one races in its last rounds.
    fn dma(&mut self) {
        let (get, register, late) = (self.random.bool(), self.register(), self.label());
        emit!(self, "stqa ${register}, buffer + {}", 16 * self.random.u32(..8));
        let offset = 16 * self.random.u32(..64);
        self.transfer("buffer", offset, 128, if get { 0x40 } else { 0x20 });
        self.compute();
        self.memory();
        if self.reckless && self.random.u8(..3) == 0 {
            let verb = self.pick(&["l", "st"]);
            emit!(
                self,
                "clgti $104, $102, 3; andi $104, $104, 128; ila $105, buffer
                {verb}qx ${register}, $104, $105; br {late}\n{late}:"
            );
        }
        self.wait();
        emit!(self, "lqa ${register}, buffer + {}", 16 * self.random.u32(..8));
    }

    /// Swaps some instructions for others, by a store or through main memory. They lie just ahead, or
    /// behind.
    fn patch(&mut self) {
        let (site, versions) = (self.label(), self.label());
        let [first, second, third] =
            [(); 3].map(|()| [(); 4].map(|()| format!("{:#x}", self.word().0)).join(", "));
        writeln!(self.data, "{versions}: .long {second}, {third}").unwrap();
        let (site_code, ahead) = (format!(".align 4\n{site}: .long {first}"), self.random.bool());
        if !ahead {
            emit!(self, "{site_code}");
        }
        let period = self.random.u8(..5);
        emit!(
            self,
            "shli $104, $102, {period}; andi $104, $104, 16; ila $105, {versions}; lqx $106, $104, $105"
        );
        if self.random.bool() {
            emit!(self, "stqr $106, {site}");
        } else {
            emit!(self, "stqa $106, buffer");
            for (ls, command) in [("buffer", 0x20), (&*site, 0x40)] {
                self.transfer(ls, 2048, 16, command);
                self.wait();
            }
        }
        emit!(self, "{}", self.pick(&["sync", "dsync", ""]));
        if ahead {
            emit!(self, "{site_code}");
        }
    }

    fn mishap(&mut self) {
        let register = self.register();
        match self.random.u8(..4) {
            0 => emit!(self, "heqi $102, {}", self.random.u8(..8)),
            1 => emit!(self, "il $104, {}; hlgt $104, $102", self.random.u8(..8)),
            2 => emit!(self, "il $104, -9000; a $1, $1, $104"),
            _ => emit!(self, "fscrrd ${register}; fscrwr ${}", self.register()),
        }
    }

    /// Up to `most` steps, which nest at most `depth` deep.
    fn steps(&mut self, most: usize, depth: u8) {
        for _ in 0..self.random.usize(1..=most) {
            match (self.random.u8(..28), depth.checked_sub(1)) {
                (0..=3, Some(depth)) => self.skip(depth),
                (4, Some(depth)) => self.repeat(depth),
                (5, Some(_)) => self.switch(),
                (6 | 7, Some(_)) => self.call(),
                (8, Some(_)) => self.dma(),
                (9, Some(_)) => self.patch(),
                (10, _) if self.reckless => self.mishap(),
                (11, _) => self.constants(),
                (12..=18, _) => self.memory(),
                _ => (0..3).for_each(|_| self.compute()),
            }
        }
    }

    fn function(&mut self, index: usize) {
        let branch = self.label();
        emit!(self, "function{index}: stqd $1, -32($1); ai $1, $1, -32");
        if self.random.bool() {
            emit!(self, "hbr {branch}, $0");
        }
        self.steps(4, 0);
        emit!(self, "ai $1, $1, 32\n{branch}: bi $0");
    }
}

/// The source of a program.
pub fn generate(random: &mut Rng) -> String {
    let (tame, reckless, rounds) = (random.bool(), random.u8(..4) == 0, random.u32(20..60));
    let mut opcodes = computing_opcodes();
    let keeps_doubles = random.u8(..4) == 0;
    opcodes.retain(|it| it.class() != Class::Double || keeps_doubles);
    let floats = opcodes
        .iter()
        .copied()
        .filter(|it| it.class() == Class::Single || it.mnemonic().starts_with("fc"));
    opcodes.extend(floats.chain([Opcode::Shufb; 2]).collect::<Vec<_>>().repeat(random.usize(..10)));
    let table: String =
        (0..33).map(|_| format!(".octa {:#x}\n", edge_quad(random, tame).to_u128())).collect();
    let (text, data, labels) = Default::default();
    let mut writer = Writer { random, opcodes, text, data, labels, reckless };

    emit!(writer, ".global _start\n_start: rotqbyi $101, $4, 4; il $102, {rounds}; ai $1, $1, -32");
    DATA.for_each(|register| {
        emit!(writer, "lqa ${register}, table + {}", 16 * u32::from(register))
    });
    emit!(writer, "round:");
    (0..3).for_each(|_| writer.steps(8, 2));
    emit!(writer, "fscrrd $104; a $100, $100, $104; rotqbyi $100, $100, 3; il $104, 0");
    // Flags are sticky, so after a few rounds they would show nothing new.
    emit!(writer, "fscrwr $104; ai $102, $102, -1; brnz $102, round");
    (0..128).for_each(|register| emit!(writer, "stqa ${register}, registers + {}", 16 * register));
    writer.transfer("registers", 0, 2048 + 512 + 256, 0x20);
    writer.wait();
    emit!(writer, "stop 0x2000");
    (0..FUNCTIONS).for_each(|index| writer.function(index));
    let Writer { text, data, .. } = writer;
    format!(
        "{text}.data\n.align 4\n{data}table: {table}registers: .space 2048\nscratch: .space 512\nbuffer: .space 256"
    )
}
