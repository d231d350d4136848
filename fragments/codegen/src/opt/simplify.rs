//! Rules that replace an instruction with a simpler one as it is written.

use spu_isa::{Instruction, Opcode, Operand, Quad};

use super::rewrite::Rewriter;
use crate::ir::{Emit, Int, Op, Pattern, Pick, Region, Routine, Value, Width};

impl Rewriter<'_> {
    pub(super) fn simplify(&mut self, op: Op, width: Width, args: &[Value]) -> Option<Value> {
        match op {
            Op::Copy => Some(args[0]),
            Op::Aligned => match self.known(args[0]).residue() {
                (residue, 16) => Some(self.offset(args[0], residue.wrapping_neg())),
                _ => None,
            },
            Op::Within(Region::Tested { .. }) => None,
            // An object that is known says more than the promise.
            Op::Within(_) => {
                self.function[self.function.split_offset(args[0]).0].op.is_leaf().then_some(args[0])
            }
            Op::HaltIfZero => (self.truth(args[0]) == Some(true)).then_some(args[0]),
            Op::Int(op) => self.simplify_int(op, args[0], args[1]),
            Op::SignExtend(bytes) => self.simplify_sign_extend(bytes, args[0]),
            Op::Select => self.simplify_select(width, args[0], args[1], args[2]),
            Op::Permute(pattern) => self.simplify_permute(&pattern, [args[0], args[1]]),
            Op::Spu(opcode, immediate) if op.is_pure() => self
                .fold(opcode, immediate, width, args)
                .or_else(|| self.as_permute(opcode, immediate, args))
                .or_else(|| self.simplify_instruction(opcode, args)),
            Op::Load(access) if !access.volatile => {
                let Op::Address(symbol, offset) = self.function[args[0]].op else { return None };
                Some(match self.program.read_constant(symbol, offset, access.size.into())? {
                    Op::Constant(bits) => self.constant(bits, width),
                    address => self.emit(address, Width::Word, &[]),
                })
            }
            Op::Call(None) => {
                let Op::Address(symbol, 0) = self.function[args[0]].op else { return None };
                Some(self.emit(Op::Call(Some(symbol)), width, &args[1..]))
            }
            Op::Runtime(routine) => self.simplify_routine(routine, args),
            _ => None,
        }
    }

    /// A constant of which only the first `width` matters, repeated so that it is cheap to make.
    fn constant(&mut self, bits: u128, width: Width) -> Value {
        match width {
            Width::Word => self.word((bits >> 96) as u32),
            Width::Doubleword => self.doubleword((bits >> 64) as u64),
            Width::Quad => self.quad(bits),
        }
    }

    fn simplify_sign_extend(&mut self, bytes: u8, value: Value) -> Option<Value> {
        let bits = 8 * u32::from(bytes);
        if self.known(value).signs > 32 - bits {
            return Some(value);
        }
        let (inner, mask) = self.function.with_constant(value, Int::And)?;
        (mask.trailing_ones() >= bits)
            .then(|| self.emit(Op::SignExtend(bytes), Width::Word, &[inner]))
    }

    fn simplify_select(
        &mut self,
        width: Width,
        mask: Value,
        yes: Value,
        no: Value,
    ) -> Option<Value> {
        let function = &self.function;
        if let Some(truth) = self.truth(mask) {
            return Some(if truth { yes } else { no });
        }
        if yes == no || function[no].op == Op::Undefined {
            return Some(yes);
        }
        if function[yes].op == Op::Undefined {
            return Some(no);
        }
        if let Some(opposite) = function.complemented(mask) {
            return Some(self.emit(Op::Select, width, &[opposite, no, yes]));
        }
        if width != Width::Word {
            return None;
        }
        // `c ? x + k : x` is shorter as arithmetic on the mask.
        match (function.split_offset(yes), function.constant_word(yes), function.constant_word(no))
        {
            (_, _, Some(0)) => Some(self.int(Int::And, mask, yes)),
            (_, Some(u32::MAX), _) => Some(self.int(Int::Or, mask, no)),
            (_, Some(0), _) => {
                let opposite = self.not(mask);
                Some(self.int(Int::And, opposite, no))
            }
            ((base, 1), ..) if base == no => Some(self.int(Int::Sub, no, mask)),
            ((base, u32::MAX), ..) if base == no => Some(self.int(Int::Add, no, mask)),
            _ => None,
        }
    }

    /// Runs an instruction on constants, by the same code as the simulator.
    fn fold(&mut self, opcode: Opcode, imm: i32, width: Width, args: &[Value]) -> Option<Value> {
        let mut sources = [Quad::ZERO; 4];
        for (index, &arg) in args.iter().enumerate() {
            let is_rt = opcode.reads_rt() && index + 1 == args.len();
            sources[if is_rt { 3 } else { index }] = Quad::from_u128(self.function.constant(arg)?);
        }
        let [ra, rb, rc, rt] = sources;
        let result =
            spu_isa::evaluate(&Instruction { imm, ..Instruction::new(opcode) }, ra, rb, rc, rt)?;
        Some(self.constant(result.to_u128(), width))
    }

    /// Shuffles and byte shifts by constants become permutations, which compose.
    fn as_permute(&mut self, opcode: Opcode, immediate: i32, args: &[Value]) -> Option<Value> {
        let count = || match opcode.operands().last()? {
            Operand::Rb => self.function.constant_word(args[1]),
            _ => Some(immediate as u32),
        };
        let rotate = |by: u32| Pattern::new(|byte| Pick::Byte(byte.wrapping_add(by) % 16));
        let shift = |by: i32| {
            Pattern::new(|byte| match byte as i32 + by {
                from @ 0..16 => Pick::Byte(from as u32),
                _ => Pick::Zero,
            })
        };
        let pattern = match opcode {
            Opcode::Rotqby | Opcode::Rotqbyi => rotate(count()?),
            Opcode::Rotqbybi => rotate(count()? >> 3),
            Opcode::Shlqby | Opcode::Shlqbyi => shift(count()? as i32 & 31),
            Opcode::Shlqbybi => shift(count()? as i32 >> 3 & 31),
            Opcode::Rotqmby | Opcode::Rotqmbyi => shift(-(count()?.wrapping_neg() as i32 & 31)),
            Opcode::Rotqbi | Opcode::Shlqbi if count()? & 7 == 0 => return Some(args[0]),
            Opcode::Shufb => {
                let control = self.function.constant(args[2])?.to_be_bytes();
                let pattern = Pattern::new(|byte| match control[byte as usize] {
                    0x80.. => Pick::Zero,
                    from => Pick::Byte(u32::from(from) % 32),
                });
                let is_plain = control.iter().all(|&byte| byte < 0xC0);
                return is_plain.then(|| self.permute(pattern, args[0], args[1]));
            }
            _ => return None,
        };
        Some(self.permute(pattern, args[0], args[0]))
    }

    /// Identities that hold of whole registers. No `float` one does: even `x * 1` flushes a denormal.
    fn simplify_instruction(&mut self, opcode: Opcode, args: &[Value]) -> Option<Value> {
        let is = |index: usize, bits: u128| self.function.constant(args[index]) == Some(bits);
        match opcode {
            Opcode::A | Opcode::Or | Opcode::Xor | Opcode::Sf if is(0, 0) => Some(args[1]),
            Opcode::A | Opcode::Or | Opcode::Xor | Opcode::Andc if is(1, 0) => Some(args[0]),
            Opcode::And if is(1, u128::MAX) => Some(args[0]),
            Opcode::Mpyu | Opcode::Mpyhhu | Opcode::Cg if is(0, 0) || is(1, 0) => {
                Some(self.quad(0))
            }
            Opcode::Selb if is(2, 0) || args[0] == args[1] => Some(args[0]),
            Opcode::Selb if is(2, u128::MAX) => Some(args[1]),
            _ => None,
        }
    }

    /// Spares the calls of the runtime that a constant operand makes needless.
    fn simplify_routine(&mut self, routine: Routine, args: &[Value]) -> Option<Value> {
        let constant =
            |index: usize| Some((self.function.constant(*args.get(index)?)? >> 64) as u64);
        let is_normal = |bits: &u64| f64::from_bits(*bits).is_normal();
        match (routine.0, constant(0), constant(1)) {
            ("__divdf3", Some(a), Some(b)) => {
                let quotient = (f64::from_bits(a) / f64::from_bits(b)).to_bits();
                [a, b, quotient].iter().all(is_normal).then(|| self.doubleword(quotient))
            }
            ("__udivdi3", Some(a), Some(b)) => a.checked_div(b).map(|it| self.doubleword(it)),
            ("__umoddi3", Some(a), Some(b)) => a.checked_rem(b).map(|it| self.doubleword(it)),
            ("__umoddi3", _, Some(b)) if b.is_power_of_two() => {
                let mask = self.doubleword(b - 1);
                Some(self.op(Opcode::And, Width::Doubleword, &[args[0], mask]))
            }
            ("__fixdfsi", Some(a), _) if f64::from_bits(a).abs() < f64::from(i32::MAX) => {
                Some(self.word(f64::from_bits(a) as i32 as u32))
            }
            _ => None,
        }
    }
}
