//! Arbitrary SPU code. Bare random words fault within a few instructions, so most of a program is
//! random instructions and nearly right channel sequences.

use std::fmt::Write;

use fastrand::Rng;
use spu_isa::channel::{self, Direction};
use spu_isa::image::{Image, Segment};
use spu_isa::{Instruction, Opcode};
use spu_jobs::Config;

/// Bytes of main memory that a program is given.
pub const MEMORY: usize = 8192;
/// The register that holds their address.
const BASE: u8 = 100;
const SCRATCH: u8 = 101;
const COMMANDS: [u32; 22] = [
    0x20, 0x21, 0x22, 0x24, 0x25, 0x26, 0x30, 0x34, 0x40, 0x41, 0x42, 0x44, 0x45, 0x46, 0xA0, 0xA2,
    0xC0, 0xC8, 0xCC, 0xB0, 0xB8, 0x89,
];

struct Writer<'a> {
    random: &'a mut Rng,
    words: Vec<u32>,
    /// One value in so many is arbitrary, where it would otherwise be a likely one.
    care: u32,
}

impl Writer<'_> {
    fn emit(&mut self, opcode: Opcode, rt: u8, ra: u8, imm: i32) {
        self.words.push(Instruction { rt, ra, imm, ..Instruction::new(opcode) }.encode());
    }

    fn slips(&mut self) -> bool {
        self.random.u32(..self.care) == 0
    }

    fn one_of(&mut self, values: &[u32]) -> u32 {
        values[self.random.usize(..values.len())]
    }

    fn load(&mut self, likely: u32) {
        let value =
            if self.slips() { self.random.u32(..) >> self.random.u32(..32) } else { likely };
        self.emit(Opcode::Ilhu, SCRATCH, 0, (value >> 16) as i32);
        self.emit(Opcode::Iohl, SCRATCH, 0, (value & 0xFFFF) as i32);
    }

    fn write(&mut self, channel: u8, likely: &[u32]) {
        let value = self.one_of(likely);
        self.load(value);
        self.emit(Opcode::Wrch, SCRATCH, 0, channel.into());
    }

    fn read(&mut self, channel: u8) {
        let register = self.random.u8(3..20);
        self.emit(Opcode::Rdch, register, 0, channel.into());
    }

    fn command(&mut self, command: u32) {
        let local = 0x20000 + self.random.u32(..64) * 128;
        let is_list = command & 0xF4 == 0x24 || command & 0xF4 == 0x34 || command & 0xF4 == 0x44;
        self.write(channel::MFC_LSA, &[local]);
        if is_list {
            // Two elements of one size and address, which may stall.
            let size = self.one_of(&[0, 16, 128, 0x8000_0010]);
            self.load(size);
            self.emit(Opcode::Fsmbi, SCRATCH + 1, 0, 0x0F0F);
            self.emit(Opcode::Shlqbyi, SCRATCH + 2, BASE, 0);
            let select = Instruction::new(Opcode::Selb);
            let (rt, ra, rb, rc) = (SCRATCH, SCRATCH, SCRATCH + 2, SCRATCH + 1);
            self.words.push(Instruction { rt, ra, rb, rc, ..select }.encode());
            self.emit(Opcode::Stqa, SCRATCH, 0, 0x1F000);
            self.write(channel::MFC_EAL, &[0x1F000]);
        } else if self.random.u8(..8) == 0 {
            self.write(channel::MFC_EAL, &[0xF002_0000, 0xF010_0000, 0xF015_400C, 0xF005_C00C]);
        } else {
            let offset = self.random.i32(0..4) * 128;
            self.emit(Opcode::Ai, SCRATCH, BASE, offset);
            self.emit(Opcode::Wrch, SCRATCH, 0, channel::MFC_EAL.into());
        }
        self.write(channel::MFC_SIZE, if is_list { &[0, 8, 16] } else { &[0, 4, 16, 128, 2048] });
        self.write(channel::MFC_TAG_ID, &[0, 1, 31]);
        self.write(channel::MFC_CMD, &[command]);
    }

    fn wait(&mut self) {
        self.write(channel::WR_TAG_MASK, &[!0, !0, 1, 2]);
        self.write(channel::WR_TAG_UPDATE, &[2, 2, 1, 0]);
        self.read(channel::RD_TAG_STAT);
    }

    fn instruction(&mut self) {
        let word = self.random.u32(..);
        let is_tame = |instruction: Instruction| {
            let (opcode, name) = (instruction.opcode, instruction.opcode.mnemonic());
            !(opcode.is_branch()
                || ["h", "stop", "rdch", "wrch"].iter().any(|it| name.starts_with(it)))
                && instruction.writes().is_none_or(|register| (3..BASE).contains(&register))
        };
        if self.slips() || Instruction::decode(word).is_some_and(is_tame) {
            self.words.push(word);
        }
    }

    fn step(&mut self) {
        match self.random.u8(..20) {
            0..=3 => {
                let command = self.one_of(&COMMANDS[..COMMANDS.len() - 3]);
                let command = if self.slips() { self.one_of(&COMMANDS) } else { command };
                self.command(command);
            }
            4..=7 => self.wait(),
            8 => {
                let command = self.one_of(&[0xD0, 0xD0, 0xB4, 0xB0]);
                self.command(command);
                self.read(channel::RD_ATOMIC_STAT);
            }
            9 => {
                let (number, _, direction) = channel::ALL[self.random.usize(..channel::ALL.len())];
                match direction {
                    Direction::Write => self.write(number, &[0, 1, 2, 0x20, 0xFFFF]),
                    Direction::Read if self.random.bool() => self.read(number),
                    Direction::Read => self.emit(Opcode::Rchcnt, 3, 0, number.into()),
                }
            }
            10 => {
                // A loop, or a skip.
                let reach = self.words.len().min(30) as i32;
                let (register, distance) = (self.random.u8(3..20), self.random.i32(-reach..4));
                self.emit(Opcode::Brnz, register, 0, distance * 4);
            }
            11 if self.random.u8(..4) == 0 => {
                let code = self.one_of(&[0x2104, 0x2100, 0x2101, 0x102, 0x110, 0x3FFF]);
                let code = if self.random.bool() { code } else { 0x3000 + self.random.u32(..0x10) };
                self.words.push(code);
            }
            _ => (0..8).for_each(|_| self.instruction()),
        }
    }
}

pub fn generate(random: &mut Rng) -> Vec<u8> {
    let care = [2, 30, 300, 3000][random.usize(..4)];
    let steps = random.usize(..40) >> random.u8(..3);
    let mut writer = Writer { random, words: Vec::new(), care };
    (0..steps).for_each(|_| writer.step());
    writer.wait();
    writer.words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// Follows from the code, so that a stored input repeats.
pub fn config(code: &[u8]) -> Config {
    let mut random = Rng::with_seed(xxhash_rust::xxh3::xxh3_64(code));
    Config::default().spus(random.usize(1..4)).threads(2).check(random.bool()).profile(true)
}

/// The code as a stand-alone program.
pub fn image(code: &[u8]) -> Image {
    let word =
        |opcode, rt, ra, imm| Instruction { rt, ra, imm, ..Instruction::new(opcode) }.encode();
    let splat =
        Instruction { rt: BASE, ra: 4, rb: 4, rc: SCRATCH, ..Instruction::new(Opcode::Shufb) };
    let start = [
        word(Opcode::Ilhu, SCRATCH, 0, 0x0405),
        word(Opcode::Iohl, SCRATCH, 0, 0x0607),
        splat.encode(),
    ];
    let exit = 0x2000u32.to_be_bytes().repeat(4);
    let bytes = [start.map(u32::to_be_bytes).as_flattened(), code, &exit].concat();
    Image { segments: vec![Segment { bytes, ..Segment::default() }], ..Image::default() }
}

/// The code as the source of a fragment. It works on its stream's `m_ea_base`.
pub fn fragment(code: &[u8]) -> String {
    let mut source = format!(
        ".global f\nf: lqd ${BASE}, 16($6)\n ilhu ${SCRATCH}, 0x0809\n iohl ${SCRATCH}, 0x0A0B
        shufb ${BASE}, ${BASE}, ${BASE}, ${SCRATCH}\n"
    );
    for word in code.as_chunks().0 {
        writeln!(source, ".long {}", u32::from_be_bytes(*word)).unwrap();
    }
    source + ".rept 4\nbi $lr\n.endr\n"
}
