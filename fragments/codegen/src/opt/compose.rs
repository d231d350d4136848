//! Composes byte permutations: follows each byte back to where it was made.

use smallvec::SmallVec;

use super::rewrite::Rewriter;
use crate::ir::{Emit, Function, Op, Pattern, Pick, Value};

/// How many permutations back to look.
const DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Byte(Value, u32),
    Constant(u8),
    Any,
}

type Origins = [Origin; 16];

impl Rewriter<'_> {
    pub(super) fn simplify_permute(
        &mut self,
        pattern: &Pattern,
        args: [Value; 2],
    ) -> Option<Value> {
        let function = &self.function;
        let mut origins: Origins =
            std::array::from_fn(|byte| origin(function, pattern, &args, byte as u32));
        for _ in 0..DEPTH {
            let values = sources(&origins);
            let both = (values.len() == 2).then_some(&values[..]);
            let choices = both.into_iter().chain(values.chunks(1));
            let mut deeper =
                choices.filter_map(|through| look_through(function, &origins, through));
            match deeper
                .find(|deeper| sources(deeper).len() + usize::from(needs_constant(deeper)) <= 2)
            {
                Some(deeper) => origins = deeper,
                None => break,
            }
        }
        let mut values = sources(&origins);
        let is_in_place = |(byte, origin): (u32, &Origin)| match *origin {
            Origin::Byte(_, from) => from == byte,
            other => other == Origin::Any,
        };
        match values[..] {
            [] if origins == [Origin::Any; 16] => return Some(self.undefined()),
            [] => return Some(self.quad(constant_bytes(&origins))),
            [only] if (0..).zip(&origins).all(is_in_place) => return Some(only),
            _ => {}
        }
        let has_constant = needs_constant(&origins);
        if has_constant {
            values.push(self.quad(constant_bytes(&origins)));
        }
        let composed = Pattern::new(|byte| match origins[byte as usize] {
            Origin::Byte(value, from) => {
                Pick::Byte(if value == values[0] { from } else { 16 + from })
            }
            Origin::Constant(_) if has_constant => Pick::Byte(16 + byte),
            Origin::Constant(_) => Pick::Zero,
            Origin::Any => Pick::Any,
        });
        let new_args = [values[0], values[values.len() - 1]];
        (composed != *pattern || new_args != args)
            .then(|| self.permute(composed, new_args[0], new_args[1]))
    }
}

fn origin(function: &Function, pattern: &Pattern, args: &[Value], byte: u32) -> Origin {
    match pattern.pick(byte) {
        Pick::Zero => Origin::Constant(0),
        Pick::Any => Origin::Any,
        Pick::Byte(from) => {
            let (value, from) = (args[from as usize / 16], from % 16);
            match function[value].op {
                Op::Constant(bits) => Origin::Constant(bits.to_be_bytes()[from as usize]),
                Op::Undefined => Origin::Any,
                _ => Origin::Byte(value, from),
            }
        }
    }
}

/// The origins one step further back for the bytes of `values`, if those are all permutations.
fn look_through(function: &Function, origins: &Origins, values: &[Value]) -> Option<Origins> {
    let step = |old: Origin| match old {
        Origin::Byte(value, from) if values.contains(&value) => match &function[value].op {
            Op::Permute(pattern) => origin(function, pattern, &function[value].args, from),
            _ => old,
        },
        _ => old,
    };
    values
        .iter()
        .all(|&value| matches!(function[value].op, Op::Permute(_)))
        .then(|| origins.map(step))
}

fn sources(origins: &Origins) -> SmallVec<[Value; 4]> {
    let mut values = SmallVec::new();
    for origin in origins {
        if let Origin::Byte(value, _) = origin
            && !values.contains(value)
        {
            values.push(*value);
        }
    }
    values
}

fn needs_constant(origins: &Origins) -> bool {
    origins.iter().any(|origin| matches!(origin, Origin::Constant(1..)))
}

/// A constant with the constant bytes in their places.
fn constant_bytes(origins: &Origins) -> u128 {
    let bytes = origins.map(|origin| match origin {
        Origin::Constant(byte) => Some(byte),
        _ => None,
    });
    repeating(bytes, 4)
        .or_else(|| repeating(bytes, 8))
        .unwrap_or_else(|| u128::from_be_bytes(bytes.map(Option::unwrap_or_default)))
}

/// A constant that has these bytes and repeats with this period, if there is one.
pub fn repeating(bytes: [Option<u8>; 16], period: usize) -> Option<u128> {
    let mut unit = [None; 16];
    for (index, byte) in bytes.into_iter().enumerate() {
        if let Some(byte) = byte
            && *unit[index % period].get_or_insert(byte) != byte
        {
            return None;
        }
    }
    Some(u128::from_be_bytes(std::array::from_fn(|index| unit[index % period].unwrap_or(0))))
}
