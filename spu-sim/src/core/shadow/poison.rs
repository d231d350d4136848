//! Follows the bits that nothing wrote, or that were loaded from outside an object, to their use.
//!
//! No instruction needs a rule of its own. Poison carries several guesses at what its bits might have
//! been, each instruction is run on all of them, and the bits of its result that differ are poisoned. So
//! `x & 0` is clean, and so are the other lanes, and a branch is a fault only if a guess turns it.

use rustc_hash::FxHashMap;
use spu_isa::{Class, Instruction, Opcode, Quad, Tag, evaluate};

use super::wording;
use crate::core::state::State;
use crate::fault::{Fault, Site};

/// The preferred word, in [`Quad::to_u128`].
pub(super) const PREFERRED: u128 = 0xFFFF_FFFF << 96;

/// What an unwritten word might hold. Between them they reach both ends of each type's range.
const GUESSES: [u32; 8] =
    [0, !0, 0x5555_5555, 0xAAAA_AAAA, 0x0101_0101, 0x7F7F_7F7F, 0x8080_8080, 0x3F80_0001];

#[derive(Clone, Copy)]
pub(in crate::core) struct Poison {
    pub(super) bits: u128,
    /// What those bits are under each guess. The other bits mean nothing.
    guesses: [u128; GUESSES.len()],
    pub(super) origin: Origin,
}

impl Poison {
    /// Bits that could be anything. Words whose `seed` differs get different guesses.
    pub(super) fn new(bits: u128, seed: u32, origin: Origin) -> Poison {
        let guess = |index: usize| {
            let word = |lane: usize| GUESSES[(index + lane + seed as usize) % GUESSES.len()];
            Quad::from_words([0, 1, 2, 3].map(word)).to_u128()
        };
        Poison { bits, guesses: std::array::from_fn(guess), origin }
    }

    /// Only these of its bits.
    pub(super) fn within(self, bits: u128) -> Poison {
        Poison { bits: self.bits & bits, ..self }
    }

    /// With the bits of `other` too, whose origin is dropped.
    pub(super) fn and(mut self, other: Option<Poison>) -> Poison {
        if let Some(other) = other {
            for (own, theirs) in self.guesses.iter_mut().zip(other.guesses) {
                *own = *own & self.bits | theirs & !self.bits;
            }
            self.bits |= other.bits;
        }
        self
    }

    /// As it is after its bits have been moved about.
    pub(super) fn moved(self, to: impl Fn(u128) -> u128) -> Poison {
        Poison { bits: to(self.bits), guesses: self.guesses.map(&to), ..self }
    }

    /// The bytes that could be anything. A word with only two values is the result of a test, and is not.
    fn free_bits(&self) -> u128 {
        let is_varied = |word: &u128| {
            let mut values = self.guesses.iter().map(|guess| guess & self.bits & word);
            let first = values.next();
            let second = values.find(|&value| Some(value) != first);
            values.any(|value| Some(value) != first && Some(value) != second)
        };
        let words = (0..4).map(|lane| PREFERRED >> (32 * lane)).filter(is_varied);
        words.fold(0, |all, word| all | word) & bits_of(!bytes_of(!self.bits))
    }

    /// The register under each guess, where its value is `actual`.
    fn values(&self, actual: u128) -> [u128; GUESSES.len()] {
        self.guesses.map(|guess| actual & !self.bits | guess & self.bits)
    }
}

/// Where poison came from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub source: Source,
    /// The first instruction to read it, and the line of the read if the table gives one.
    pub read_at: Option<Site>,
    pub line: Option<(u32, u32)>,
    /// It was read as a number or a pointer.
    pub is_scalar: bool,
    /// It cannot be padding that is being copied, so it may not leave the SPU.
    pub is_value: bool,
    /// Something has done more than move its bits.
    pub is_computed: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A local that lives in a register, by its index among the table's objects.
    Variable(u32),
    /// The byte at this address of its owner.
    Unwritten(Tag, u32),
    /// A load outside its pointer's object.
    Outside(wording::Stray),
}

/// What a value is used for.
#[derive(Clone, Debug)]
pub(super) enum Sink {
    Branch,
    Address,
    Channel,
    Exit,
    Put,
    Host,
    /// What follows "it ends up in".
    Place(String),
}

#[derive(Clone, Default)]
pub(in crate::core) struct Poisons {
    /// A bit for each register that has some.
    pub registers: u128,
    in_registers: FxHashMap<u8, Poison>,
    /// By address, for the quadwords that have [`Tag::HAS_POISON`].
    pub(super) in_store: FxHashMap<u32, Noted>,
}

/// What is known of a quadword's unwritten bytes.
#[derive(Clone, Copy)]
pub(super) struct Noted {
    /// The origin is that of the last poison to be stored.
    pub poison: Poison,
    /// The bytes that came with that.
    pub stored: u16,
}

impl Poisons {
    #[inline(always)]
    pub fn has(&self, register: u8) -> bool {
        self.registers >> (register & 127) & 1 != 0
    }

    pub(super) fn of(&self, register: u8) -> Option<Poison> {
        self.has(register).then(|| self.in_registers[&register])
    }

    pub fn clean(&mut self, register: u8) {
        self.registers &= !(1 << register);
    }

    fn set(&mut self, register: u8, poison: Option<Poison>) {
        self.clean(register);
        if let Some(poison) = poison.filter(|poison| poison.bits != 0) {
            self.registers |= 1 << register;
            self.in_registers.insert(register, poison);
        }
    }
}

/// All the bits of the bytes that have their bit in `bytes`.
pub(super) fn bits_of(bytes: u16) -> u128 {
    u128::from_be_bytes(std::array::from_fn(|byte| if bytes >> byte & 1 != 0 { 0xFF } else { 0 }))
}

/// A bit for each byte that has any of `bits`.
pub(super) fn bytes_of(bits: u128) -> u16 {
    bits.to_be_bytes().iter().rev().fold(0, |bytes, &byte| bytes << 1 | u16::from(byte != 0))
}

/// Makes a register stand for a local that has not been written.
#[cold]
pub(super) fn stand_for(state: &mut State, register: u8, object: u32) -> bool {
    let objects = &state.shadow.table().objects;
    let is_dense = objects.get(object as usize).is_some_and(|it| it.is_dense);
    let source = Source::Variable(object);
    let origin = Origin {
        source,
        read_at: None,
        line: None,
        is_scalar: is_dense,
        is_value: is_dense,
        is_computed: false,
    };
    state.shadow.poisons.set(register, Some(Poison::new(!0, object, origin)));
    false
}

impl Poison {
    /// The same, once the instruction at `pc` has read it.
    pub(super) fn read_by(mut self, state: &State, pc: u32) -> Poison {
        self.origin.read_at.get_or_insert_with(|| state.site(pc));
        self
    }
}

impl State {
    /// The fault of using these bits of a register, if any are poisoned.
    pub(super) fn misuse(
        &self,
        register: u8,
        bits: u128,
        sink: Sink,
        pc: u32,
    ) -> Option<Box<Fault>> {
        let poison = self.shadow.poisons.of(register).filter(|it| it.bits & bits != 0)?;
        Some(wording::used(self, poison.origin, &sink, self.site(pc)))
    }

    /// Refuses to hand the host a register whose preferred word is poisoned.
    pub(crate) fn check_argument(&self, register: u8, site: Site) -> Result<(), Box<Fault>> {
        match self.misuse(register, PREFERRED, Sink::Host, site.pc) {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }

    /// Sets a register to a result of the host's.
    pub(crate) fn set_result(&mut self, register: u8, value: Quad) {
        self.set(register, value);
        self.shadow.poisons.clean(register);
    }
}

/// Follows poison through an instruction that is about to run, and says whether it may.
#[cold]
pub(in crate::core) fn follow(state: &mut State, instruction: &Instruction, pc: u32) -> bool {
    let is_poisoned = instruction.reads().any(|register| state.shadow.poisons.has(register));
    if is_poisoned && let Some(fault) = misuse_by(state, instruction, pc) {
        return state.fail(fault);
    }
    let Some(to) = instruction.writes() else { return true };
    let poison = match instruction.opcode.class() {
        Class::LoadStore => state.shadow.incoming.take(),
        _ if is_poisoned => computed(state, instruction, pc),
        _ => None,
    };
    state.shadow.poisons.set(to, poison);
    true
}

/// The same for the instruction that ends a block. To pass a variable is to read it.
#[cold]
pub(in crate::core) fn follow_ending(
    state: &mut State,
    instruction: &Instruction,
    pc: u32,
) -> bool {
    for register in (3..).take_while(|&it| it <= 10 && instruction.passes_arguments()) {
        if let Some(poison) = state.shadow.poisons.of(register) {
            let poison = poison.read_by(state, pc);
            state.shadow.poisons.set(register, Some(poison));
        }
    }
    follow(state, instruction, pc)
}

/// The fault of an instruction that acts on poison, and does not merely compute with it.
fn misuse_by(state: &State, instruction: &Instruction, pc: u32) -> Option<Box<Fault>> {
    use Opcode::*;
    let &Instruction { opcode, rt, ra, rb, .. } = instruction;
    let used = |register, bits, sink| state.misuse(register, bits, sink, pc);
    let tested = |register, bits: u128| {
        let poison = state.shadow.poisons.of(register)?;
        let actual = state.register(register).to_u128();
        let is_decided =
            poison.values(actual).iter().all(|it| (it & bits == 0) == (actual & bits == 0));
        used(register, if is_decided { 0 } else { bits }, Sink::Branch)
    };
    let quadword = 0x3_FFF0 << 96;
    match opcode {
        Lqd | Stqd => used(ra, quadword, Sink::Address),
        Lqx | Stqx => {
            used(ra, quadword, Sink::Address).or_else(|| used(rb, quadword, Sink::Address))
        }
        Brz | Brnz | Biz | Binz => tested(rt, PREFERRED),
        Brhz | Brhnz | Bihz | Bihnz => tested(rt, 0xFFFF << 96),
        Bi | Bisl | Bisled => used(ra, PREFERRED, Sink::Address),
        Heqi if instruction.imm == 0 => tested(ra, PREFERRED),
        Wrch => used(rt, PREFERRED, Sink::Channel),
        _ => None,
    }
}

/// The poison of an instruction's result.
fn computed(state: &State, instruction: &Instruction, pc: u32) -> Option<Poison> {
    let &Instruction { opcode, rt, ra, rb, rc, .. } = instruction;
    let poisons = [ra, rb, rc, rt].map(|register| {
        state.shadow.poisons.of(register).filter(|_| instruction.reads().any(|it| it == register))
    });
    let values = [ra, rb, rc, rt].map(|register| state.register(register).to_u128());
    let masks = poisons.map(|poison| poison.map_or(0, |it| it.bits));
    // A stray load is the graver mistake. Otherwise the first operand's is as good as any.
    let all = || poisons.iter().flatten();
    let stray = all().find(|it| matches!(it.origin.source, Source::Outside(_)));
    let origin = stray.or(all().next())?.origin;
    let mut poison = if opcode.class() == Class::Single {
        // This is the common case of a spare lane, and is quicker so.
        Poison::new(whole_words(masks[0] | masks[1] | masks[2]), 0, origin)
    } else {
        under_each_guess(instruction, values, &poisons, origin)?
    };
    let is_move =
        opcode == Opcode::Ori && instruction.imm == 0 || opcode == Opcode::Selb && masks[2] == 0;
    if !is_move {
        poison = poison.read_by(state, pc);
    }
    let is_chosen = opcode == Opcode::Selb && masks[2] != 0;
    let computes = is_chosen || !only_moves_bits(opcode);
    poison.origin.is_computed |= computes;
    poison.origin.is_value |= poison.origin.is_scalar && computes;
    Some(poison)
}

fn whole_words(bits: u128) -> u128 {
    let words = Quad::from_u128(bits).words();
    Quad::from_words(words.map(|word| if word == 0 { 0 } else { !0 })).to_u128()
}

/// Whether copies, bit-fields and extensions are made of it.
fn only_moves_bits(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode.class(), Class::Shuffle | Class::WordShift)
        && !matches!(opcode, Frest | Frsqest)
        || matches!(opcode, And | Andc | Andbi | Andhi | Andi | Or | Orc | Orbi | Orhi | Ori | Selb)
        || matches!(opcode, Xsbh | Xshw | Xswd)
}

/// Runs an instruction on each guess at its operands: `ra`, `rb`, `rc` and `rt`.
fn under_each_guess(
    instruction: &Instruction,
    actual: [u128; 4],
    poisons: &[Option<Poison>; 4],
    origin: Origin,
) -> Option<Poison> {
    let run = |operands: [u128; 4]| {
        let [a, b, c, t] = operands.map(Quad::from_u128);
        evaluate(instruction, a, b, c, t).map(Quad::to_u128)
    };
    let result = run(actual)?;
    let operands =
        [0, 1, 2, 3].map(|it| poisons[it].as_ref().map(|poison| poison.values(actual[it])));
    const LAST: usize = GUESSES.len() - 1;
    let last_guess = |it: usize| operands[it].map_or(actual[it], |all| all[LAST]);
    let mut guesses = [result; GUESSES.len()];
    for (index, guess) in guesses.iter_mut().enumerate() {
        *guess = run([0, 1, 2, 3].map(|it| operands[it].map_or(actual[it], |all| all[index])))?;
    }
    // No guess is likely to make a test for equality hold, so the last is bent to, where it is free
    // enough. It then holds in all those lanes at once, as a comparison of doublewords needs.
    if let Some(other) = compared_with(instruction, last_guess(1)) {
        let free = |it: usize| poisons[it].as_ref().map_or(0, Poison::free_bits);
        let a = last_guess(0) & !free(0) | other & free(0);
        let b = last_guess(1) & !free(1) | a & free(1);
        guesses[LAST] = run([a, b, last_guess(2), last_guess(3)])?;
    }
    let bits = guesses.iter().fold(0, |bits, guess| bits | guess ^ result);
    Some(Poison { bits, guesses, origin })
}

/// What a test for equality holds `ra` against, where `rb` has this value.
fn compared_with(instruction: &Instruction, rb: u128) -> Option<u128> {
    let imm = instruction.imm as u32;
    let word = match instruction.opcode {
        Opcode::Ceq | Opcode::Ceqh | Opcode::Ceqb | Opcode::Fceq | Opcode::Fcmeq => {
            return Some(rb);
        }
        Opcode::Ceqi => imm,
        Opcode::Ceqhi => (imm & 0xFFFF) * 0x1_0001,
        Opcode::Ceqbi => (imm & 0xFF) * 0x101_0101,
        _ => return None,
    };
    Some(Quad::splat(word).to_u128())
}
