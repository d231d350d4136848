//! One line for each instruction that computes a register from registers and an immediate.

use super::{Operands, Operation, Simd, Specializer, double, single};
use crate::{Opcode, Quad};

macro_rules! operations {
    (|$x:ident| $($($opcode:ident)|+ => $value:expr,)*) => {
        /// What `M` makes of the meaning of `opcode`, or `None` where [`evaluate`](super::evaluate)
        /// gives none.
        pub fn specialize<M: Specializer>(opcode: Opcode) -> Option<M::Output> {
            match opcode {
                $($(Opcode::$opcode)|+ => {
                    struct Meaning;
                    impl Operation for Meaning {
                        #[inline(always)]
                        fn apply<S: Simd>($x: Operands<'_, S>) -> Quad {
                            $value
                        }
                    }
                    Some(M::make::<Meaning>())
                })*
                _ => None,
            }
        }
    };
}

operations! { |x|
    // Insertion controls
    Cbd => insertion_control::<1>(x.a.preferred().wrapping_add_signed(x.imm)),
    Chd => insertion_control::<2>(x.a.preferred().wrapping_add_signed(x.imm)),
    Cwd => insertion_control::<4>(x.a.preferred().wrapping_add_signed(x.imm)),
    Cdd => insertion_control::<8>(x.a.preferred().wrapping_add_signed(x.imm)),
    Cbx => insertion_control::<1>(x.a.preferred().wrapping_add(x.b.preferred())),
    Chx => insertion_control::<2>(x.a.preferred().wrapping_add(x.b.preferred())),
    Cwx => insertion_control::<4>(x.a.preferred().wrapping_add(x.b.preferred())),
    Cdx => insertion_control::<8>(x.a.preferred().wrapping_add(x.b.preferred())),

    // Constants
    Il | Ila => x.word(),
    Ilh => x.half(),
    Ilhu => Quad::splat((x.imm as u32) << 16),
    Iohl => words([x.t], |[t]| t | x.imm as u32 & 0xFFFF),
    Fsmbi => byte_mask(x.imm as u32, x.simd),

    // Integer arithmetic
    A => words([x.a, x.b], |[a, b]| a.wrapping_add(b)),
    Ai => words([x.a, x.word()], |[a, b]| a.wrapping_add(b)),
    Ah => halves([x.a, x.b], |[a, b]| a.wrapping_add(b)),
    Ahi => halves([x.a, x.half()], |[a, b]| a.wrapping_add(b)),
    Sf => words([x.a, x.b], |[a, b]| b.wrapping_sub(a)),
    Sfi => words([x.a, x.word()], |[a, b]| b.wrapping_sub(a)),
    Sfh => halves([x.a, x.b], |[a, b]| b.wrapping_sub(a)),
    Sfhi => halves([x.a, x.half()], |[a, b]| b.wrapping_sub(a)),
    Addx => words([x.a, x.b, x.t], |[a, b, t]| a.wrapping_add(b).wrapping_add(t & 1)),
    Sfx => words([x.a, x.b, x.t], |[a, b, t]| b.wrapping_add(!a).wrapping_add(t & 1)),
    Cg => words([x.a, x.b], |[a, b]| u32::from(a > !b)),
    Cgx => words([x.a, x.b, x.t], |[a, b, t]| u32::from(a > !b) | u32::from(a == !b) & t),
    Bg => words([x.a, x.b], |[a, b]| u32::from(b >= a)),
    Bgx => words([x.a, x.b, x.t], |[a, b, t]| u32::from(b > a) | u32::from(b == a) & t),
    Mpy => words([x.a, x.b], |[a, b]| signed_product(a, b)),
    Mpyi => words([x.a, x.word()], |[a, b]| signed_product(a, b)),
    Mpyu => words([x.a, x.b], |[a, b]| unsigned_product(a, b)),
    Mpyui => words([x.a, x.word()], |[a, b]| unsigned_product(a, b)),
    Mpya => words([x.a, x.b, x.c], |[a, b, c]| signed_product(a, b).wrapping_add(c)),
    Mpyh => words([x.a, x.b], |[a, b]| unsigned_product(a >> 16, b) << 16),
    Mpys => words([x.a, x.b], |[a, b]| (signed_product(a, b) as i32 >> 16) as u32),
    Mpyhh => words([x.a, x.b], |[a, b]| signed_product(a >> 16, b >> 16)),
    Mpyhhu => words([x.a, x.b], |[a, b]| unsigned_product(a >> 16, b >> 16)),
    Mpyhha => words([x.a, x.b, x.t], |[a, b, t]| signed_product(a >> 16, b >> 16).wrapping_add(t)),
    Mpyhhau => words([x.a, x.b, x.t], |[a, b, t]| ((a >> 16) * (b >> 16)).wrapping_add(t)),

    // Bits and bytes
    Clz => words([x.a], |[a]| a.leading_zeros()),
    Cntb => bytes([x.a], |[a]| a.count_ones() as u8),
    Fsmb => byte_mask(x.a.preferred(), x.simd),
    Fsmh => Quad::from_lanes::<u16, 8>(|i| mask(x.a.preferred() as u16 & 1 << i != 0) as u16),
    Fsm => Quad::from_lanes::<u32, 4>(|i| mask(x.a.preferred() & 1 << i != 0)),
    Gbb => gather(x.a.lanes::<u8, 16>()),
    Gbh => gather(x.a.lanes::<u16, 8>()),
    Gb => gather(x.a.lanes::<u32, 4>()),
    Avgb => bytes([x.a, x.b], |[a, b]| (u16::from(a) + u16::from(b)).div_ceil(2) as u8),
    Absdb => bytes([x.a, x.b], |[a, b]| a.abs_diff(b)),
    Sumb => words([x.a, x.b], |[a, b]| byte_sum(b) << 16 | byte_sum(a)),
    Xsbh => halves([x.a], |[a]| a as i8 as u16),
    Xshw => words([x.a], |[a]| a as i16 as u32),
    Xswd => doublewords([x.a], |[a]| a as i32 as u64),

    // Logic
    And => words([x.a, x.b], |[a, b]| a & b),
    Andc => words([x.a, x.b], |[a, b]| a & !b),
    Andbi => words([x.a, x.byte()], |[a, b]| a & b),
    Andhi => words([x.a, x.half()], |[a, b]| a & b),
    Andi => words([x.a, x.word()], |[a, b]| a & b),
    Or => words([x.a, x.b], |[a, b]| a | b),
    Orc => words([x.a, x.b], |[a, b]| a | !b),
    Orbi => words([x.a, x.byte()], |[a, b]| a | b),
    Orhi => words([x.a, x.half()], |[a, b]| a | b),
    Ori => words([x.a, x.word()], |[a, b]| a | b),
    Orx => Quad::from_preferred(x.a.words().iter().fold(0, |all, word| all | word)),
    Xor => words([x.a, x.b], |[a, b]| a ^ b),
    Xorbi => words([x.a, x.byte()], |[a, b]| a ^ b),
    Xorhi => words([x.a, x.half()], |[a, b]| a ^ b),
    Xori => words([x.a, x.word()], |[a, b]| a ^ b),
    Nand => words([x.a, x.b], |[a, b]| !(a & b)),
    Nor => words([x.a, x.b], |[a, b]| !(a | b)),
    Eqv => words([x.a, x.b], |[a, b]| !(a ^ b)),
    Selb => words([x.a, x.b, x.c], |[a, b, c]| a & !c | b & c),
    Shufb => x.simd.shuffle(x.a, x.b, x.c),

    // Shifts and rotates of halfwords and words
    Shlh => halves([x.a, x.b], |[a, b]| (u32::from(a) << (b & 31)) as u16),
    Shlhi => halves([x.a], |[a]| a.unbounded_shl(x.imm as u32 & 31)),
    Shl => words([x.a, x.b], |[a, b]| a.unbounded_shl(b & 63)),
    Shli => words([x.a], |[a]| a.unbounded_shl(x.imm as u32 & 63)),
    Roth => halves([x.a, x.b], |[a, b]| a.rotate_left(b.into())),
    Rothi => halves([x.a], |[a]| a.rotate_left(x.imm as u32)),
    Rot => words([x.a, x.b], |[a, b]| a.rotate_left(b)),
    Roti => words([x.a], |[a]| a.rotate_left(x.imm as u32)),
    Rothm => halves([x.a, x.b], |[a, b]| (u32::from(a) >> (b.wrapping_neg() & 31)) as u16),
    Rothmi => halves([x.a], |[a]| a.unbounded_shr(x.negated() & 31)),
    Rotm => words([x.a, x.b], |[a, b]| a.unbounded_shr(b.wrapping_neg() & 63)),
    Rotmi => words([x.a], |[a]| a.unbounded_shr(x.negated() & 63)),
    Rotmah => halves([x.a, x.b], |[a, b]| (a as i16 >> (b.wrapping_neg() & 31).min(15)) as u16),
    Rotmahi => halves([x.a], |[a]| (a as i16 >> (x.negated() & 31).min(15)) as u16),
    Rotma => words([x.a, x.b], |[a, b]| (a as i32 >> (b.wrapping_neg() & 63).min(31)) as u32),
    Rotmai => words([x.a], |[a]| (a as i32 >> (x.negated() & 63).min(31)) as u32),

    // Shifts and rotates of the quadword
    Shlqbi => Quad::from_u128(x.a.to_u128() << (x.b.preferred() & 7)),
    Shlqbii => Quad::from_u128(x.a.to_u128() << (x.imm & 7)),
    Shlqby => x.simd.shift_bytes_left(x.a, x.b.preferred()),
    Shlqbyi => x.simd.shift_bytes_left(x.a, x.imm as u32),
    Shlqbybi => x.simd.shift_bytes_left(x.a, x.b.preferred() >> 3),
    Rotqbi => Quad::from_u128(x.a.to_u128().rotate_left(x.b.preferred() & 7)),
    Rotqbii => Quad::from_u128(x.a.to_u128().rotate_left(x.imm as u32 & 7)),
    Rotqby => x.simd.rotate_bytes(x.a, x.b.preferred()),
    Rotqbyi => x.simd.rotate_bytes(x.a, x.imm as u32),
    Rotqbybi => x.simd.rotate_bytes(x.a, x.b.preferred() >> 3),
    Rotqmbi => Quad::from_u128(x.a.to_u128() >> (x.b.preferred().wrapping_neg() & 7)),
    Rotqmbii => Quad::from_u128(x.a.to_u128() >> (x.negated() & 7)),
    Rotqmby => x.simd.shift_bytes_right(x.a, x.b.preferred().wrapping_neg()),
    Rotqmbyi => x.simd.shift_bytes_right(x.a, x.negated()),
    Rotqmbybi => x.simd.shift_bytes_right(x.a, (x.b.preferred() >> 3).wrapping_neg()),

    // Compares
    Ceqb => bytes([x.a, x.b], |[a, b]| mask(a == b) as u8),
    Ceqbi => bytes([x.a, x.byte()], |[a, b]| mask(a == b) as u8),
    Ceqh => halves([x.a, x.b], |[a, b]| mask(a == b) as u16),
    Ceqhi => halves([x.a, x.half()], |[a, b]| mask(a == b) as u16),
    Ceq => words([x.a, x.b], |[a, b]| mask(a == b)),
    Ceqi => words([x.a, x.word()], |[a, b]| mask(a == b)),
    Cgtb => bytes([x.a, x.b], |[a, b]| mask(a as i8 > b as i8) as u8),
    Cgtbi => bytes([x.a, x.byte()], |[a, b]| mask(a as i8 > b as i8) as u8),
    Cgth => halves([x.a, x.b], |[a, b]| mask(a as i16 > b as i16) as u16),
    Cgthi => halves([x.a, x.half()], |[a, b]| mask(a as i16 > b as i16) as u16),
    Cgt => words([x.a, x.b], |[a, b]| mask(a as i32 > b as i32)),
    Cgti => words([x.a, x.word()], |[a, b]| mask(a as i32 > b as i32)),
    Clgtb => bytes([x.a, x.b], |[a, b]| mask(a > b) as u8),
    Clgtbi => bytes([x.a, x.byte()], |[a, b]| mask(a > b) as u8),
    Clgth => halves([x.a, x.b], |[a, b]| mask(a > b) as u16),
    Clgthi => halves([x.a, x.half()], |[a, b]| mask(a > b) as u16),
    Clgt => words([x.a, x.b], |[a, b]| mask(a > b)),
    Clgti => words([x.a, x.word()], |[a, b]| mask(a > b)),

    // Single precision
    Fa => x.fused(|x| (x.a, None, Some(x.b))),
    Fs => x.fused(|x| (x.a, None, Some(negate(x.b)))),
    Fm => x.fused(|x| (x.a, Some(x.b), None)),
    Fma => x.fused(|x| (x.a, Some(x.b), Some(x.c))),
    Fms => x.fused(|x| (x.a, Some(x.b), Some(negate(x.c)))),
    Fnms => x.fused(|x| (negate(x.a), Some(x.b), Some(x.c))),
    Frest => x.estimate(single::reciprocal_estimate),
    Frsqest => x.estimate(single::reciprocal_root_estimate),
    Fi => x.raising(|x| singles([x.a, x.b], |[a, b]| single::interpolate(a, b))),
    Csflt => x.raising(|x| singles([x.a], |[a]| single::from_integer((a as i32).into(), x.imm))),
    Cuflt => x.raising(|x| singles([x.a], |[a]| single::from_integer(a.into(), x.imm))),
    Cflts => words([x.a], |[a]| single::scaled(a, x.imm) as i32 as u32),
    Cfltu => words([x.a], |[a]| single::scaled(a, x.imm) as u32),
    Fceq => words([x.a, x.b], |[a, b]| mask(single::rank(a) == single::rank(b))),
    Fcgt => words([x.a, x.b], |[a, b]| mask(single::rank(a) > single::rank(b))),
    Fcmeq => words([x.a, x.b], |[a, b]| mask(single::magnitude(a) == single::magnitude(b))),
    Fcmgt => words([x.a, x.b], |[a, b]| mask(single::magnitude(a) > single::magnitude(b))),

    // Double precision
    Dfa => double::multiply_add(x.fpscr, x.a, None, Some(x.b)),
    Dfs => double::multiply_add(x.fpscr, x.a, None, Some(double::negate(x.b))),
    Dfm => double::multiply_add(x.fpscr, x.a, Some(x.b), None),
    Dfma => double::multiply_add(x.fpscr, x.a, Some(x.b), Some(x.t)),
    Dfms => double::multiply_add(x.fpscr, x.a, Some(x.b), Some(double::negate(x.t))),
    Dfnma => double::negate(double::multiply_add(x.fpscr, x.a, Some(x.b), Some(x.t))),
    Dfnms => double::negate(double::multiply_add(x.fpscr, x.a, Some(x.b), Some(double::negate(x.t)))),
    Frds => double::round_to_single(x.fpscr, x.a),
    Fesd => double::extend_single(x.fpscr, x.a),
}

impl<S: Simd> Operands<'_, S> {
    /// The immediate in every word.
    #[inline(always)]
    fn word(&self) -> Quad {
        Quad::splat(self.imm as u32)
    }

    /// The immediate in every halfword.
    #[inline(always)]
    fn half(&self) -> Quad {
        Quad::from_lanes::<u16, 8>(|_| self.imm as u16)
    }

    /// The immediate in every byte.
    #[inline(always)]
    fn byte(&self) -> Quad {
        Quad::from_lanes::<u8, 16>(|_| self.imm as u8)
    }

    /// The count of a rotate-and-mask, which shifts right by the immediate's negative.
    #[inline(always)]
    fn negated(&self) -> u32 {
        self.imm.wrapping_neg() as u32
    }

    #[inline(always)]
    fn fused(self, operands: impl Fn(&Self) -> (Quad, Option<Quad>, Option<Quad>)) -> Quad {
        let (a, b, c) = operands(&self);
        if let Some(result) = self.simd.ordinary_multiply_add(a, b, c) {
            return result;
        }
        std::hint::cold_path();
        let (result, flags) = self.simd.multiply_add(a, b, c);
        self.fpscr.raise(flags);
        result
    }

    #[inline(always)]
    fn raising(self, compute: impl Fn(&Self) -> (Quad, Quad)) -> Quad {
        let (result, flags) = compute(&self);
        self.fpscr.raise(flags);
        result
    }

    #[inline(always)]
    fn estimate(self, lane: impl Fn(u32) -> u32) -> Quad {
        self.fpscr.raise(single::divide_by_zero_flags(self.a));
        words([self.a], |[a]| lane(a))
    }
}

macro_rules! lanewise {
    ($($name:ident: $lane:ty, $count:literal;)*) => {$(
        #[inline(always)]
        fn $name<const N: usize>(inputs: [Quad; N], lane: impl Fn([$lane; N]) -> $lane) -> Quad {
            let inputs = inputs.map(Quad::lanes::<$lane, $count>);
            let mut result = [0; $count];
            for (i, value) in result.iter_mut().enumerate() {
                *value = lane(std::array::from_fn(|input| inputs[input][i]));
            }
            bytemuck::cast(result)
        }
    )*};
}

lanewise! {
    bytes: u8, 16;
    halves: u16, 8;
    words: u32, 4;
    doublewords: u64, 2;
}

#[inline(always)]
fn singles<const N: usize>(
    inputs: [Quad; N],
    lane: impl Fn([u32; N]) -> (u32, u32),
) -> (Quad, Quad) {
    single::with_flags(|i| lane(inputs.map(|input| input.lanes::<u32, 4>()[i])))
}

#[inline(always)]
fn negate(singles: Quad) -> Quad {
    words([singles], |[a]| a ^ single::SIGN)
}

#[inline(always)]
fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// The product of the low halfwords.
#[inline(always)]
fn signed_product(a: u32, b: u32) -> u32 {
    (i32::from(a as i16) * i32::from(b as i16)) as u32
}

#[inline(always)]
fn unsigned_product(a: u32, b: u32) -> u32 {
    (a & 0xFFFF) * (b & 0xFFFF)
}

#[inline(always)]
fn byte_sum(word: u32) -> u32 {
    word.to_le_bytes().into_iter().map(u32::from).sum()
}

/// Each of the low 16 bits as a byte of ones or zeros.
#[inline(always)]
fn byte_mask(bits: u32, simd: impl Simd) -> Quad {
    let spread = Quad::from_words([0x0202_0202, 0x0202_0202, 0x0303_0303, 0x0303_0303]);
    let selectors = Quad::from_lanes::<u8, 16>(|i| 1 << (i % 8));
    let spread = simd.shuffle(Quad::splat(bits), Quad::ZERO, spread);
    bytes([spread, selectors], |[bits, selector]| mask(bits & selector != 0) as u8)
}

#[inline(always)]
fn gather<T: Into<u32>, const N: usize>(lanes: [T; N]) -> Quad {
    Quad::from_preferred(lanes.into_iter().rev().fold(0, |bits, lane| bits << 1 | lane.into() & 1))
}

/// The `shufb` pattern that puts a preferred scalar of `SIZE` bytes at `address` in a quadword.
#[inline(always)]
fn insertion_control<const SIZE: usize>(address: u32) -> Quad {
    const fn patterns(size: usize) -> [[u8; 16]; 16] {
        let mut patterns = [[0; 16]; 16];
        let mut index = 0;
        while index < 256 {
            let (offset, byte) = (index / 16, index % 16);
            let inserted = byte / size == offset / size;
            let pick = if inserted { 4usize.saturating_sub(size) + byte % size } else { 16 + byte };
            patterns[offset][15 - byte] = pick as u8;
            index += 1;
        }
        patterns
    }
    let patterns = const { &patterns(SIZE) };
    bytemuck::cast(patterns[address as usize & 15])
}
