//! Instruction selection: immediate forms, addressing modes, and the best way to do each permutation.

use smallvec::SmallVec;
use spu_isa::Opcode;
use spu_isa::checks::Check;

use super::constant::{fits, one_instruction, repeated_element};
use super::marks::Marks;
use super::translate::{Translator, home};
use super::{Immediate, Instr, Kind, Reg};
use crate::Error;
use crate::analysis::pointers::Descent;
use crate::ir::{Effect, Int, Op, Pattern, Pick, Value, Width};
use crate::opt::compose::repeating;

/// The forms of an instruction that take a constant operand as an immediate.
struct Forms {
    /// Which operands may be the constant.
    positions: &'static [usize],
    /// Each form, and the size of the element that its immediate fills.
    forms: &'static [(Opcode, u32)],
}

fn immediate_forms(opcode: Opcode) -> Forms {
    use Opcode::*;
    let (either, left, right) = (&[1, 0][..], &[0][..], &[1][..]);
    let (positions, forms): (_, &[_]) = match opcode {
        A => (either, &[(Ai, 4)]),
        Ah => (either, &[(Ahi, 2)]),
        And => (either, &[(Andi, 4), (Andhi, 2), (Andbi, 1)]),
        Or => (either, &[(Ori, 4), (Orhi, 2), (Orbi, 1)]),
        Xor => (either, &[(Xori, 4), (Xorhi, 2), (Xorbi, 1)]),
        Mpy => (either, &[(Mpyi, 4)]),
        Mpyu => (either, &[(Mpyui, 4)]),
        Ceq => (either, &[(Ceqi, 4)]),
        Ceqh => (either, &[(Ceqhi, 2)]),
        Ceqb => (either, &[(Ceqbi, 1)]),
        Sf => (right, &[(Sfi, 4)]),
        Sfh => (right, &[(Sfhi, 2)]),
        Cgt => (right, &[(Cgti, 4)]),
        Cgth => (right, &[(Cgthi, 2)]),
        Cgtb => (right, &[(Cgtbi, 1)]),
        Clgt => (right, &[(Clgti, 4)]),
        Clgth => (right, &[(Clgthi, 2)]),
        Clgtb => (right, &[(Clgtbi, 1)]),
        _ => (left, &[]),
    };
    Forms { positions, forms }
}

/// The immediate form of a shift or rotate, and the size of the element that holds its count: 16 where
/// only the preferred word does.
fn shift_form(opcode: Opcode) -> Option<(Opcode, u32)> {
    use Opcode::*;
    Some(match opcode {
        Shl => (Shli, 4),
        Rot => (Roti, 4),
        Rotm => (Rotmi, 4),
        Rotma => (Rotmai, 4),
        Shlh => (Shlhi, 2),
        Roth => (Rothi, 2),
        Rothm => (Rothmi, 2),
        Rotmah => (Rotmahi, 2),
        Shlqbi => (Shlqbii, 16),
        Rotqbi => (Rotqbii, 16),
        Rotqmbi => (Rotqmbii, 16),
        _ => return None,
    })
}

/// An operand that is yet to be given a register, in case it can be an immediate.
#[derive(Clone, Copy)]
enum Source {
    Value(Value),
    Constant(u128),
    Reg(Reg),
}

impl Translator<'_> {
    pub(super) fn select(&mut self, value: Value) -> Result<(), Error> {
        let (inst, to) = (&self.function[value], home(value));
        let args = &inst.args[..];
        match inst.op {
            Op::Int(op) => self.select_int(op, to, args[0], args[1]),
            Op::SignExtend(size) => {
                let mut source = self.reg(args[0]);
                if size == 1 {
                    source = self.compute(Opcode::Xsbh, &[source], 0);
                }
                self.spu(Opcode::Xshw, Some(to), &[source], 0);
            }
            Op::Select => {
                let [mut mask, yes, no] = [0, 1, 2].map(|position| self.reg(args[position]));
                if inst.width != Width::Word {
                    mask = self.compute_once(Opcode::Fsm, mask, 0);
                }
                self.spu(Opcode::Selb, Some(to), &[no, yes, mask], 0);
            }
            Op::Permute(pattern) => self.select_permute(&pattern, to, [args[0], args[1]]),
            Op::Spu(opcode, immediate) => {
                let sources: SmallVec<[_; 4]> = args.iter().map(|&arg| self.source(arg)).collect();
                self.instruction(opcode, to, &sources, immediate);
            }
            Op::HaltIfZero => self.instruction(Opcode::Heqi, to, &[Source::Value(args[0])], 0),
            Op::LoadQuad { .. } | Op::StoreQuad { .. } => self.select_access(value),
            Op::Call(_) | Op::Runtime(_) => self.call(value, false),
            Op::Asm(_) => self.asm(value)?,
            Op::Result(index) => self.receive_result(to, args[0], index.into()),
            Op::Copy => self.assign(to, args[0]),
            Op::Fence => {
                let from = self.reg(args[0]);
                let copy = Instr::new(Kind::Move, Some(to), &[from], self.line);
                self.push(Instr { volatile: true, ..copy });
            }
            Op::Unwritten(object) => self.check(Check::Unwritten(0, object), Some(to), &[]),
            Op::Token => self.push(Instr::new(Kind::Undefined, Some(to), &[], self.line)),
            Op::Begin(slot) => self.mark_lifetime(slot, true),
            Op::End(slot) => self.mark_lifetime(slot, false),
            Op::Effect(Effect::Send) => self.mark_sent(args[0], args[1]),
            Op::Effect(effect) => {
                let operands: SmallVec<[_; 4]> = args.iter().map(|&arg| self.reg(arg)).collect();
                self.check(Check::Effect(effect, [0; 3]), None, &operands);
            }
            Op::Count(mark) => self.select_count(mark, args),
            Op::StackPointer => self.copy(to, Reg::STACK),
            Op::SetStackPointer => self.set_stack_pointer(args[0]),
            Op::AboveCallArea => {
                let area = Source::Constant(splat(self.code.frame.call_area()));
                self.instruction(Opcode::A, to, &[Source::Value(args[0]), area], 0);
            }
            op => debug_assert!(op.is_leaf() || op.is_promise(), "{op:?} should be gone by now"),
        }
        Ok(())
    }

    fn source(&self, value: Value) -> Source {
        self.function.constant(value).map_or(Source::Value(value), Source::Constant)
    }

    fn source_reg(&mut self, source: Source) -> Reg {
        match source {
            Source::Value(value) => self.reg(value),
            Source::Constant(bits) => self.leaf(Op::Constant(bits)),
            Source::Reg(reg) => reg,
        }
    }

    fn select_int(&mut self, op: Int, to: Reg, a: Value, b: Value) {
        let function = self.function;
        let source = |value| {
            function
                .constant_word(value)
                .map_or(Source::Value(value), |it| Source::Constant(splat(it)))
        };
        let (opcode, left, right) = match (op, function.complemented(a), function.complemented(b)) {
            (Int::And, _, Some(b)) => (Opcode::Andc, source(a), source(b)),
            (Int::And, Some(a), _) if function.constant(b).is_none() => {
                (Opcode::Andc, source(b), source(a))
            }
            (Int::Or, _, Some(b)) => (Opcode::Orc, source(a), source(b)),
            (Int::Or, Some(a), _) if function.constant(b).is_none() => {
                (Opcode::Orc, source(b), source(a))
            }
            (Int::And, ..) => (Opcode::And, source(a), source(b)),
            (Int::Or, ..) => (Opcode::Or, source(a), source(b)),
            (Int::Xor, ..) => (Opcode::Xor, source(a), source(b)),
            (Int::Add, ..) => (Opcode::A, source(a), source(b)),
            (Int::Sub, ..) => (Opcode::Sf, source(b), source(a)),
            (Int::Equal, ..) => (Opcode::Ceq, source(a), source(b)),
            (Int::GreaterSigned, ..) => (Opcode::Cgt, source(a), source(b)),
            (Int::GreaterUnsigned, ..) => (Opcode::Clgt, source(a), source(b)),
            (Int::Shl, ..) if function.constant_word(b) == Some(1) => {
                (Opcode::A, source(a), source(a))
            }
            (Int::Shl, ..) => (Opcode::Shl, source(a), source(b)),
            (Int::ShrSigned | Int::ShrUnsigned, ..) => {
                let count = match function.constant_word(b) {
                    Some(count) => Source::Constant(splat(count.wrapping_neg())),
                    None => {
                        let count = self.reg(b);
                        Source::Reg(self.compute_once(Opcode::Sfi, count, 0))
                    }
                };
                (if op == Int::ShrSigned { Opcode::Rotma } else { Opcode::Rotm }, source(a), count)
            }
            _ => unreachable!("{op:?} is expanded before code is generated"),
        };
        self.instruction(opcode, to, &[left, right], 0);
    }

    fn instruction(&mut self, opcode: Opcode, to: Reg, sources: &[Source], immediate: i32) {
        if let Some((opcode, source, immediate)) = with_immediate(opcode, sources) {
            let source = self.source_reg(source);
            return self.spu(opcode, Some(to), &[source], immediate);
        }
        let mut uses: SmallVec<[Reg; 4]> =
            sources.iter().map(|&source| self.source_reg(source)).collect();
        if opcode.writes_rt()
            && opcode.reads_rt()
            && let Some(old) = uses.pop()
        {
            self.copy(to, old);
            uses.push(to);
        }
        self.spu(opcode, opcode.writes_rt().then_some(to), &uses, immediate);
    }

    fn select_permute(&mut self, pattern: &Pattern, to: Reg, args: [Value; 2]) {
        let [a, b] = args.map(|arg| self.source(arg));
        let agrees = |other: &dyn Fn(u32) -> Pick| {
            pattern.picks().all(|(byte, pick)| pick == Pick::Any || pick == other(byte))
        };
        let within =
            |from: i32| if (0..16).contains(&from) { Pick::Byte(from as u32) } else { Pick::Zero };
        let distance = pattern.picks().find_map(|(byte, pick)| match pick {
            Pick::Byte(from) => Some(from as i32 - byte as i32),
            _ => None,
        });
        let by = distance.unwrap_or(0);
        let is_in_place = pattern
            .picks()
            .all(|(byte, pick)| !matches!(pick, Pick::Byte(from) if from % 16 != byte));
        let mask = |set: &dyn Fn(Pick) -> bool| {
            cheapest(pattern, |pick| if set(pick) { 0xFF } else { 0 }, |_| 0)
        };
        let has = |wanted: &dyn Fn(Pick) -> bool| pattern.picks().any(|(_, pick)| wanted(pick));
        let is_second = |pick: Pick| matches!(pick, Pick::Byte(16..));
        if agrees(&|byte| within((byte as i32 + by) & 15)) {
            self.instruction(Opcode::Rotqbyi, to, &[a], by & 15);
        } else if is_in_place && !has(&is_second) {
            self.instruction(
                Opcode::And,
                to,
                &[a, Source::Constant(mask(&|pick| pick != Pick::Zero))],
                0,
            );
        } else if is_in_place && !has(&|pick| pick == Pick::Zero) {
            self.instruction(Opcode::Selb, to, &[a, b, Source::Constant(mask(&is_second))], 0);
        } else if agrees(&|byte| within(byte as i32 + by)) {
            self.instruction(if by > 0 { Opcode::Shlqbyi } else { Opcode::Rotqmbyi }, to, &[a], by);
        } else {
            let [plain, swapped] = [0, 16].map(|swap| {
                let control =
                    |pick| if let Pick::Byte(from) = pick { from as u8 ^ swap } else { 0x80 };
                cheapest(pattern, control, |byte| 16 + byte)
            });
            let prefers_swap =
                one_instruction(plain).is_none() && one_instruction(swapped).is_some();
            let sources = if prefers_swap {
                [b, a, Source::Constant(swapped)]
            } else {
                [a, b, Source::Constant(plain)]
            };
            self.instruction(Opcode::Shufb, to, &sources, 0);
        }
    }

    fn select_access(&mut self, value: Value) {
        let inst = &self.function[value];
        let is_store = inst.op.is_store();
        let (mode, mut uses) = match inst.args.get(1 + usize::from(is_store)) {
            Some(&guard) => {
                let opposite = self.function.complemented(guard);
                let (address, guard) =
                    (self.reg(inst.args[0]), self.reg(opposite.unwrap_or(guard)));
                let scratch = self.scratch_address();
                let uses = if opposite.is_some() {
                    [address, scratch, guard]
                } else {
                    [scratch, address, guard]
                };
                let chosen = self.choose_address(uses);
                (AddressingMode::displaced(inst.args[0], 0), SmallVec::from_slice(&[chosen]))
            }
            None => self.addressing_mode(value),
        };
        if is_store {
            uses.push(self.reg(inst.args[1]));
        }
        let def = (!is_store).then_some(home(value));
        let opcode = mode.opcodes[usize::from(is_store)];
        let instr = Instr::spu(opcode, def, &uses, mode.immediate, self.line);
        let place = Some(self.roots.place(self.function, value));
        let marks = Marks { touch: self.touch(value, opcode, &mode.terms), ..Marks::default() };
        self.push(Instr { place, volatile: inst.op.is_volatile(), marks, ..instr });
    }

    /// How a load or store reaches its address, and the registers that it takes for that.
    fn addressing_mode(&mut self, access: Value) -> (AddressingMode, SmallVec<[Reg; 4]>) {
        let function = self.function;
        let address = function[access].args[0];
        let rounded = function.with_constant(address, Int::And).filter(|&(_, mask)| mask == !15);
        let address = rounded.map_or(address, |(inner, _)| inner);
        let (base, offset) = function.split_offset(address);
        let reaches = |offset: i32| offset % 16 == 0 && fits(offset, 14);
        // What may be outside its object goes through a register, which has a tag to hold it against.
        let needs_no_tag = || self.is_known_inside(access) || function[access].parts.is_empty();
        match function[base].op {
            Op::Address(symbol, start)
                if offset == 0
                    && self.is_inside(symbol, start)
                    && (self.program.data(symbol).is_none() || needs_no_tag()) =>
            {
                let immediate = Immediate::Symbol(symbol, start);
                let opcodes = [Opcode::Lqr, Opcode::Stqr];
                return (
                    AddressingMode { opcodes, terms: SmallVec::new(), immediate },
                    SmallVec::new(),
                );
            }
            Op::SlotAddress(slot) if function[slot].align == 16 && needs_no_tag() => {
                let offset = self.code.frame.slot_offset(slot).wrapping_add(offset as i32);
                if reaches(offset) {
                    let immediate = Immediate::Number(offset);
                    let mode =
                        AddressingMode { opcodes: DISPLACED, terms: SmallVec::new(), immediate };
                    return (mode, SmallVec::from_slice(&[self.code.frame.base()]));
                }
            }
            _ => {}
        }
        // A constant that waits in a register is cheaper than an addition.
        let is_added = fits(offset as i32, 10) && !self.hoists_constants();
        let mode = match function.operands(address, Int::Add) {
            Some((a, b)) if !reaches(offset as i32) && !is_added || offset == 0 => {
                // An integer sum belongs to neither of its terms.
                let is_derived = matches!(self.pointers.of(address), Descent::Argument(_));
                let terms =
                    if is_derived { SmallVec::from_slice(&[a, b]) } else { SmallVec::new() };
                let opcodes = [Opcode::Lqx, Opcode::Stqx];
                let mode = AddressingMode { opcodes, terms, immediate: Immediate::Number(0) };
                return (mode, [a, b].into_iter().map(|term| self.reg(term)).collect());
            }
            _ if reaches(offset as i32) => AddressingMode::displaced(base, offset as i32),
            _ => AddressingMode::displaced(address, 0),
        };
        let uses = SmallVec::from_slice(&[self.reg(mode.terms[0])]);
        (mode, uses)
    }
}

struct AddressingMode {
    /// The load, and the store.
    opcodes: [Opcode; 2],
    /// The values of its registers, if one of them may be the pointer to check.
    terms: SmallVec<[Value; 2]>,
    immediate: Immediate,
}

impl AddressingMode {
    fn displaced(base: Value, offset: i32) -> AddressingMode {
        let terms = SmallVec::from_slice(&[base]);
        AddressingMode { opcodes: DISPLACED, terms, immediate: Immediate::Number(offset) }
    }
}

const DISPLACED: [Opcode; 2] = [Opcode::Lqd, Opcode::Stqd];

fn splat(word: u32) -> u128 {
    spu_isa::Quad::splat(word).to_u128()
}

/// The form of an instruction that has one of these sources as an immediate, and the other source.
fn with_immediate(opcode: Opcode, sources: &[Source]) -> Option<(Opcode, Source, i32)> {
    let constant = |position: usize| match sources.get(position)? {
        Source::Constant(bits) => Some(*bits),
        _ => None,
    };
    if let Some((form, size)) = shift_form(opcode) {
        let bits = constant(1)?;
        let count = if size == 16 { (bits >> 96) as i32 } else { repeated_element(bits, size)? };
        return Some((form, sources[0], count << 25 >> 25));
    }
    let Forms { positions, forms } = immediate_forms(opcode);
    positions.iter().find_map(|&position| {
        forms.iter().find_map(|&(form, size)| {
            let element = repeated_element(constant(position)?, size).filter(|&it| fits(it, 10))?;
            Some((form, sources[1 - position], element))
        })
    })
}

/// A constant with a byte for each pick that matters. The others are whatever makes it repeat, or
/// failing that `filler`'s.
fn cheapest(pattern: &Pattern, byte_for: impl Fn(Pick) -> u8, filler: impl Fn(u8) -> u8) -> u128 {
    let bytes: [Option<u8>; 16] = std::array::from_fn(|byte| {
        Some(pattern.pick(byte as u32)).filter(|&pick| pick != Pick::Any).map(&byte_for)
    });
    let filled =
        u128::from_be_bytes(std::array::from_fn(|byte| bytes[byte].unwrap_or(filler(byte as u8))));
    let candidates = [repeating(bytes, 2), repeating(bytes, 4), Some(filled)].into_iter().flatten();
    candidates.min_by_key(|&bits| one_instruction(bits).is_none()).unwrap_or(filled)
}
