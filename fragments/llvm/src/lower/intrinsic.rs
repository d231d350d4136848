//! LLVM's own intrinsics.

use spu_codegen::ir::{self, Binary, Compare, Emit, Int, Value};
use spu_isa::Opcode;

use super::float::float;
use super::function::Function;
use super::memory::MOST_INLINE_BYTES;
use super::value::Held;
use crate::syntax::{Argument, Attributes, CASTS, Meta, Operand, Type, Typed};
use crate::{Result, unsupported};

/// How the names start of those that are only hints.
#[rustfmt::skip]
const HINTS: [&str; 9] = [
    "assume", "donothing", "experimental.noalias", "fake.use", "invariant.", "prefetch", "sideeffect",
    "var.annotation", "pseudoprobe",
];

/// How the names start of those that give their first operand.
#[rustfmt::skip]
const IDENTITIES: [&str; 7] = [
    "expect", "launder.", "strip.", "annotation", "ptr.annotation", "threadlocal.", "ssa.copy",
];

impl<'a> Function<'a, '_, '_> {
    /// A call of `llvm.` and then `name`, which ends with the types that it is for.
    pub fn intrinsic(
        &mut self,
        name: &'a str,
        result: &Type,
        arguments: &[Argument<'a>],
        attributes: &Attributes<'a>,
    ) -> Result<Held> {
        let operands: Vec<_> = arguments.iter().map(|it| it.value.clone()).collect();
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let words: Vec<_> = name.split('.').collect();
        match (&words[..], &operands[..]) {
            _ if is_among(&HINTS) => {
                return self.held(&Typed { ty: result.clone(), operand: Operand::Zero });
            }
            (_, [first, ..]) if is_among(&IDENTITIES) => return self.held(first),
            (["lifetime", end, ..], [.., pointer]) => self.mark_lifetime(*end == "start", pointer),
            ([name @ ("memcpy" | "memmove" | "memset"), ..], [_, _, _, _]) => {
                self.block(name, arguments)?
            }
            (["trap" | "debugtrap" | "ubsantrap"], _) => {
                let zero = self.builder.word(0);
                self.builder.spu(Opcode::Heqi, 0, &[zero]);
            }
            ([.., "type", "test"], _) => return self.type_test(arguments),
            (["stacksave", ..], []) => return Ok(vec![self.builder.save_stack()]),
            (["stackrestore", ..], [saved]) => {
                let saved = self.one(saved)?;
                self.builder.restore_stack(saved);
            }
            (["is", "constant", ..], [value]) => {
                return Ok(vec![self.constant(1, value.bits().is_some().into())]);
            }
            (["objectsize", ..], [_, is_least, ..]) => {
                return Ok(vec![
                    self.constant(result.bits(), is_least.bits().unwrap_or(0).wrapping_sub(1)),
                ]);
            }
            (["ptrmask", ..], [pointer, mask]) => {
                let (pointer, mask) = (self.one(pointer)?, self.index(mask)?);
                return Ok(vec![self.builder.int(Int::And, pointer, mask)]);
            }
            (["vector", "reduce", name, ..], [_, ..]) => return self.reduce(name, &operands),
            (["experimental", "constrained", name, ..], [_, ..]) => {
                return self.constrained(name, result, &operands, attributes);
            }
            ([name @ ("fptosi" | "fptoui"), "sat", ..], [value]) => {
                let (from, bits) = (float(&value.ty)?, result.lane().bits());
                return self.by_lane(result, [value], |this, [it]| {
                    Ok(this.saturate(from, bits, *name == "fptosi", it))
                });
            }
            (["ppc", _, compare, "p"], _) if compare.contains("cmp") => {
                return Err(
                    "Clang compares a `vector` as a whole; use `spu_cmpeq` or `spu_cmpgt`".into()
                );
            }
            (["ppc", ..], _) => return unsupported(format_args!("PowerPC's `llvm.{name}`")),
            ([name, ..], [first, ..]) if float(&first.ty).is_ok() => {
                return self.float_intrinsic(name, result, &operands);
            }
            (_, [first, ..]) if matches!(first.ty.lane(), Type::Int(_)) => {
                return self.integer_intrinsic(&words, result, &operands);
            }
            _ => return unsupported(format_args!("`llvm.{name}`")),
        }
        Ok(Vec::new())
    }

    /// A floating-point operation in the form that keeps LLVM from folding it.
    fn constrained(
        &mut self,
        name: &str,
        result: &Type,
        operands: &[Typed<'a>],
        flags: &Attributes<'a>,
    ) -> Result<Held> {
        let count =
            operands.iter().take_while(|it| !matches!(it.operand, Operand::Metadata(_))).count();
        match (name, operands.split_at(count)) {
            ("fcmp" | "fcmps", ([a, b], [predicate, ..]))
                if let Operand::Metadata(Meta::Word(predicate)) = predicate.operand =>
            {
                self.comparison(predicate, a, b)
            }
            ("fadd" | "fsub" | "fmul" | "fdiv" | "frem", (operands, _)) => {
                self.plain(name, operands, flags)
            }
            (_, ([value], _)) if CASTS.contains(&name) => self.cast(name, value, result),
            (_, (operands @ [_, ..], _)) => self.float_intrinsic(name, result, operands),
            _ => unsupported(format_args!("`llvm.experimental.constrained.{name}`")),
        }
    }

    fn integer_intrinsic(
        &mut self,
        words: &[&str],
        result: &Type,
        operands: &[Typed<'a>],
    ) -> Result<Held> {
        let (first, bits) = (&operands[0], operands[0].ty.lane().bits());
        let signed = words[0].starts_with('s');
        let op = match words[0].get(1..) {
            Some("add") => Some(Binary::Add),
            Some("sub") => Some(Binary::Sub),
            Some("mul") => Some(Binary::Mul),
            Some("shl") => Some(Binary::Shl),
            _ => None,
        };
        let unary = |this: &mut Self, apply: fn(&mut Self, u32, Value) -> Value, given: u32| {
            this.by_lane(result, [first], |this, [value]| {
                let value = apply(this, bits, value);
                Ok(this.resize(given, bits, false, value))
            })
        };
        match (words, operands, op) {
            (["ctlz", ..], ..) => unary(self, Self::leading_zeros, 32),
            (["cttz", ..], ..) => unary(self, Self::trailing_zeros, 32),
            (["ctpop", ..], ..) => unary(self, Self::count_ones, 32),
            (["bswap", ..], ..) => unary(self, Self::swap_bytes, bits),
            (["bitreverse", ..], ..) => unary(self, Self::reverse_bits, bits),
            (["abs", ..], ..) => unary(self, Self::magnitude, bits),
            ([name @ ("fshl" | "fshr"), ..], [a, b, count], _) => {
                self.by_lane(result, [a, b, count], |this, all| {
                    Ok(this.funnel_shift(*name == "fshl", bits, all))
                })
            }
            ([name @ ("smax" | "smin" | "umax" | "umin"), ..], [a, b], _) => {
                self.by_lane(result, [a, b], |this, [a, b]| {
                    Ok(this.extreme(name.ends_with("max"), signed, bits, a, b))
                })
            }
            (["scmp" | "ucmp", ..], [a, b], _) => self.by_lane(result, [a, b], |this, [a, b]| {
                let [greater, less] =
                    [Compare::Gt, Compare::Lt].map(|op| this.compare(op, signed, bits, a, b));
                let order = this.builder.int(Int::Sub, greater, less);
                Ok(this.resize(32, result.lane().bits(), true, order))
            }),
            ([_, "sat", ..], [a, b], Some(op)) => self.by_lane(result, [a, b], |this, [a, b]| {
                Ok(this.saturating(op, signed, bits, a, b))
            }),
            ([_, "with", "overflow", ..], [a, b], Some(op)) => {
                let mut overflows = Vec::new();
                let values = self.by_lane(&a.ty, [a, b], |this, [a, b]| {
                    let (value, has_overflowed) = this.checked(op, signed, bits, a, b);
                    overflows.push(has_overflowed);
                    Ok(value)
                })?;
                Ok([values, overflows].concat())
            }
            _ => unsupported(format_args!("`llvm.{}`", words.join("."))),
        }
    }

    /// `memcpy`, `memmove` or `memset`.
    fn block(&mut self, name: &'a str, arguments: &[Argument<'a>]) -> Result<()> {
        if self.inline_block(name, arguments)? {
            return Ok(());
        }
        let word = ir::Parameter::Scalar(ir::Scalar::U32);
        let (to, source) = (self.one(&arguments[0].value)?, self.one(&arguments[1].value)?);
        let passed = [to, source, self.index(&arguments[2].value)?].map(|it| (word, it));
        let symbol = self.unit.routine(name)?;
        self.builder.call(ir::Callee::Direct(symbol), &passed, Some(word));
        Ok(())
    }

    /// Copies or clears a constant number of bytes without a call, if that is better, and says whether it has.
    pub fn inline_block(&mut self, name: &str, arguments: &[Argument<'a>]) -> Result<bool> {
        let [to, source, size, rest @ ..] = arguments else { return Ok(false) };
        let align = |it: &Argument| it.attributes.align.unwrap_or(1);
        let is_struct = align(to) >= 4 && (name == "memset" || align(source) >= 4);
        let most = match name {
            "memmove" => 16,
            _ if is_struct => spu_isa::LOCAL_STORE_SIZE,
            _ => MOST_INLINE_BYTES,
        };
        let Some(size) = size.value.bits().filter(|&size| size <= most.into()) else {
            return Ok(false);
        };
        if name == "memset" && source.value.bits() != Some(0) {
            return Ok(false);
        }
        let volatile = rest.first().is_some_and(|it| it.value.bits() == Some(1));
        let to = self.place(&to.value, align(to), volatile)?;
        if name == "memset" {
            self.builder.clear(to, size as u32);
        } else {
            let from = self.place(&source.value, align(source), volatile)?;
            self.builder.copy(to, from, size as u32);
        }
        Ok(true)
    }
}
