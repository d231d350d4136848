//! Integers of more than 128 bits. Clang makes one of each long run of bit-fields, and only masks it and
//! shifts it by constants. Rust's `core` makes one for the whole product of two `u128`s.

use spu_codegen::ir::{Binary, Emit, Int, Value};

use super::function::Function;
use super::integer::room;
use super::value::Held;
use crate::syntax::{Operand, Type, Typed};
use crate::{Result, unsupported};

/// How many bits an integer of any size has.
fn bits(ty: &Type) -> u32 {
    ty.wide_bits().unwrap_or(ty.bits())
}

impl<'a> Function<'a, '_, '_> {
    /// The words of an integer, from the least significant, and then so many more of its sign or of zeros.
    fn words(&mut self, value: &Typed<'a>, signed: bool, more: u32) -> Result<Vec<Value>> {
        let (bits, mut words) = (bits(&value.ty), self.held(value)?);
        for size in [128, 64].into_iter().filter(|&size| bits <= 128 && size <= room(bits)) {
            words = words
                .into_iter()
                .flat_map(|it| <[Value; 2]>::from(self.halves(size, it)))
                .collect();
        }
        words.reverse();
        words.truncate(bits.div_ceil(32) as usize);
        let mut fill = self.builder.word(0);
        if let Some(top) = words.last_mut().filter(|_| signed) {
            *top = self.extend_sign((bits - 1) % 32 + 1, *top);
            fill = self.builder.int_with(Int::ShrSigned, *top, 31);
        }
        words.extend(std::iter::repeat_n(fill, more as usize));
        Ok(words)
    }

    /// The integer that has the first of these words.
    fn of_words(&mut self, ty: &Type, mut words: Vec<Value>) -> Result<Held> {
        let bits = bits(ty);
        words.truncate(if bits > 128 { bits.div_ceil(32) } else { room(bits) / 32 } as usize);
        words.reverse();
        for size in [64, 128].into_iter().filter(|&size| bits <= 128 && size <= room(bits)) {
            words = words.chunks(2).map(|pair| self.join(size, pair[0], pair[1])).collect();
        }
        self.narrowed(ty, words)
    }

    pub fn wide_cast(&mut self, name: &str, value: &Typed<'a>, to: &Type) -> Result<Held> {
        if !matches!(name, "trunc" | "zext" | "sext") || bits(to) == 0 {
            return unsupported(format_args!("`{name}` of a `{}` to a `{to}`", value.ty));
        }
        let words = self.words(value, name == "sext", bits(to) / 32 + 4)?;
        self.of_words(to, words)
    }

    /// `sum + words * factor`, in as many words as `sum` has.
    fn add_product(&mut self, sum: &[Value], words: &[Value], factor: Value) -> Vec<Value> {
        let mut carry = self.builder.word(0);
        let step = |(&old, &word): (&Value, &Value)| {
            let [old, word, factor, carried] =
                [old, word, factor, carry].map(|it| self.resize(32, 64, false, it));
            let product = self.binary(Binary::Mul, false, 64, word, factor);
            let total = [old, carried]
                .into_iter()
                .fold(product, |total, it| self.binary(Binary::Add, false, 64, total, it));
            let (high, low) = self.halves(64, total);
            carry = high;
            low
        };
        sum.iter().zip(words).map(step).collect()
    }

    pub fn wide_binary(&mut self, name: &str, a: &Typed<'a>, b: &Typed<'a>) -> Result<Held> {
        let count = match &b.operand {
            Operand::Parts(words) => words.last().and_then(Typed::bits),
            _ => b.bits(),
        };
        let bitwise = [("and", Int::And), ("or", Int::Or), ("xor", Int::Xor)]
            .into_iter()
            .find(|it| it.0 == name);
        let words = match (name, bitwise, count.filter(|&count| count < bits(&a.ty).into())) {
            (_, Some((_, op)), _) => {
                let pairs = self.words(a, false, 0)?.into_iter().zip(self.words(b, false, 0)?);
                pairs.map(|(a, b)| self.builder.int(op, a, b)).collect()
            }
            ("add", ..) => {
                let (a, b, one) =
                    (self.words(a, false, 0)?, self.words(b, false, 0)?, self.builder.word(1));
                self.add_product(&a, &b, one)
            }
            ("mul", ..) => {
                let (a, b) = (self.words(a, false, 0)?, self.words(b, false, 0)?);
                let mut sum = vec![self.builder.word(0); a.len()];
                for (place, &factor) in b.iter().enumerate() {
                    let upper = self.add_product(&sum[place..], &a, factor);
                    sum[place..].copy_from_slice(&upper);
                }
                sum
            }
            ("shl" | "lshr" | "ashr", _, Some(count)) => {
                // With as many zeros below it, a shift to the left is one to the right.
                let length = a.ty.count();
                let words = [
                    vec![self.builder.word(0); length as usize],
                    self.words(a, name == "ashr", length + 1)?,
                ]
                .concat();
                let start = if name == "shl" {
                    32 * length - count as u32
                } else {
                    32 * length + count as u32
                };
                let shift = |pair: &[Value]| {
                    let low = self.builder.int_with(Int::ShrUnsigned, pair[0], start % 32);
                    let high = self.builder.int_with(Int::Shl, pair[1], 32 - start % 32);
                    if start % 32 == 0 { pair[0] } else { self.builder.int(Int::Or, high, low) }
                };
                words[start as usize / 32..].windows(2).map(shift).collect()
            }
            _ => return unsupported(format_args!("`{name}` of a `{}`", a.ty)),
        };
        self.of_words(&a.ty, words)
    }
}
