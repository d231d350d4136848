//! 32-bit multiplication from the SPU's 16-bit multiplies.

use spu_isa::Opcode;

use crate::ir::{Emit, Int, Value, Width};
use crate::opt::rewrite::Rewriter;

pub fn multiply(out: &mut Rewriter, a: Value, b: Value) -> Value {
    let (a, b) = if out.function.constant(a).is_some() { (b, a) } else { (a, b) };
    let constant = out.function.constant_word(b);
    if let Some(factor) = constant.filter(|factor| factor.is_power_of_two()) {
        return out.int_with(Int::Shl, a, factor.ilog2());
    }
    let (left, right) = (out.known(a), out.known(b));
    if left.signs > 16 && right.signs > 16 {
        return out.op(Opcode::Mpy, Width::Word, &[a, b]);
    }
    if left.max().max(right.max()) > 0xFFFF
        && let Some(product) = constant.and_then(|factor| by_shifts(out, a, factor))
    {
        return product;
    }
    let low = out.op(Opcode::Mpyu, Width::Word, &[a, b]);
    [(a, b, left), (b, a, right)].into_iter().filter(|it| it.2.max() > 0xFFFF).fold(
        low,
        |sum, (x, y, _)| {
            let high = out.op(Opcode::Mpyh, Width::Word, &[x, y]);
            out.int(Int::Add, sum, high)
        },
    )
}

/// Multiplies by a sum or difference of two powers of two.
fn by_shifts(out: &mut Rewriter, value: Value, factor: u32) -> Option<Value> {
    let lowest = factor & factor.wrapping_neg();
    let (op, rest) = [(Int::Add, factor - lowest), (Int::Sub, factor.wrapping_add(lowest))]
        .into_iter()
        .find(|&(_, rest)| rest.is_power_of_two() || rest == 0)?;
    let [high, low] =
        [rest, lowest].map(|power| out.int_with(Int::Shl, value, power.trailing_zeros()));
    Some(out.int(op, high, low))
}
