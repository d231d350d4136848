//! IR as optimisers and rustc write it, which needs no Clang.

use std::fmt::Write;

use rayon::prelude::*;
use spu_fragments::{Build, OptLevel};

use crate::common::Desk;
use crate::printed;

const START: &str = "target datalayout = \"E-m:e-p:32:32-Fn32-i64:64-n32\"
@format = private constant [16 x i8] c\"%016llx%016llx\\0A\\00\"
declare i32 @printf(ptr, ...)
define internal void @show(i128 %value) noinline {
  %low = trunc i128 %value to i64
  %shifted = lshr i128 %value, 64
  %high = trunc i128 %shifted to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
  ret void
}
";

fn shown(text: &str, level: OptLevel) -> Result<Vec<u128>, String> {
    let text = printed(Build::new().source("a.ll", format!("{START}{text}")).optimize(level))?;
    Ok(text.lines().map(|line| u128::from_str_radix(line, 16).unwrap()).collect())
}

/// Operands of so many bits.
#[derive(Clone, Copy)]
struct Pair {
    bits: u32,
    a: u128,
    b: u128,
}

impl Pair {
    fn wrap(self, value: u128) -> u128 {
        value & u128::MAX >> (128 - self.bits)
    }

    fn signed(self, value: u128) -> i128 {
        (value << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    /// The exact result of an operation, if it fits.
    fn unsigned_op(self, op: fn(u128, u128) -> Option<u128>) -> Option<u128> {
        op(self.a, self.b).filter(|&it| self.wrap(it) == it)
    }

    fn signed_op(self, op: fn(i128, i128) -> Option<i128>) -> Option<u128> {
        op(self.signed(self.a), self.signed(self.b))
            .filter(|&it| self.signed(it as u128) == it)
            .map(|it| it as u128)
    }

    /// The end of the signed range on the side of `a`.
    fn limit(self) -> u128 {
        (1 << (self.bits - 1)) - u128::from(self.signed(self.a) >= 0)
    }

    fn count(self) -> u32 {
        (self.b % u128::from(self.bits)) as u32
    }
}

/// Instructions that make `%r` of `%a` and `%b`, all of the type `T`, and what that must be. `%n` is a count
/// within the size. `None` is for operands that the instruction must not be given.
type Case = (&'static str, fn(Pair) -> Option<u128>);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("add T %a, %b", |p| Some(p.a.wrapping_add(p.b))),
    ("sub T %a, %b", |p| Some(p.a.wrapping_sub(p.b))),
    ("mul T %a, %b", |p| Some(p.a.wrapping_mul(p.b))),
    ("udiv T %a, %b", |p| p.a.checked_div(p.b)),
    ("urem T %a, %b", |p| p.a.checked_rem(p.b)),
    ("sdiv T %a, %b", |p| p.signed_op(i128::checked_div)),
    ("srem T %a, %b", |p| p.signed_op(i128::checked_div).and(p.signed_op(i128::checked_rem))),
    ("shl T %a, %n", |p| Some(p.a << p.count())),
    ("lshr T %a, %n", |p| Some(p.a >> p.count())),
    ("ashr T %a, %n", |p| Some((p.signed(p.a) >> p.count()) as u128)),
    ("icmp ule T %a, %b; zext i1 %t to T", |p| Some((p.a <= p.b).into())),
    ("icmp sgt T %a, %b; sext i1 %t to T", |p| Some(u128::from(p.signed(p.a) > p.signed(p.b)).wrapping_neg())),
    ("trunc T %a to i5; sext i5 %t to T", |p| Some(((p.a << 123) as i128 >> 123) as u128)),
    ("call T @llvm.smin.T(T %a, T %b)", |p| Some(p.signed(p.a).min(p.signed(p.b)) as u128)),
    ("call T @llvm.umax.T(T %a, T %b)", |p| Some(p.a.max(p.b))),
    ("call T @llvm.abs.T(T %a, i1 false)", |p| Some(p.signed(p.a).unsigned_abs())),
    ("call T @llvm.scmp.T.T(T %a, T %b)", |p| Some(p.signed(p.a).cmp(&p.signed(p.b)) as i128 as u128)),
    ("call T @llvm.ctlz.T(T %a, i1 false)", |p| Some((p.a.leading_zeros() + p.bits - 128).into())),
    ("call T @llvm.cttz.T(T %a, i1 false)", |p| Some(p.a.trailing_zeros().min(p.bits).into())),
    ("call T @llvm.ctpop.T(T %a)", |p| Some(p.a.count_ones().into())),
    ("call T @llvm.bswap.T(T %a)", |p| (p.bits % 16 == 0).then(|| p.a.swap_bytes() >> (128 - p.bits))),
    ("call T @llvm.bitreverse.T(T %a)", |p| Some(p.a.reverse_bits() >> (128 - p.bits))),
    ("call T @llvm.fshl.T(T %a, T %b, T %b)", |p| Some(p.a << p.count() | p.b.unbounded_shr(p.bits - p.count()))),
    ("call T @llvm.fshr.T(T %a, T %a, T %b)", |p| Some(p.a >> p.count() | p.a.unbounded_shl(p.bits - p.count()))),
    ("call T @llvm.uadd.sat.T(T %a, T %b)", |p| p.unsigned_op(u128::checked_add).or(Some(u128::MAX))),
    ("call T @llvm.usub.sat.T(T %a, T %b)", |p| Some(p.a.saturating_sub(p.b))),
    ("call T @llvm.sadd.sat.T(T %a, T %b)", |p| p.signed_op(i128::checked_add).or(Some(p.limit()))),
    ("call T @llvm.ssub.sat.T(T %a, T %b)", |p| p.signed_op(i128::checked_sub).or(Some(p.limit()))),
    ("call { T, i1 } @llvm.umul.with.overflow.T(T %a, T %b); OVERFLOW", |p| Some(p.unsigned_op(u128::checked_mul).is_none().into())),
    ("call { T, i1 } @llvm.smul.with.overflow.T(T %a, T %b); OVERFLOW", |p| Some(p.signed_op(i128::checked_mul).is_none().into())),
    ("uitofp T %n to double; fptosi double %t to T", |p| Some(p.count().into())),
    ("sitofp T %a to double; call T @llvm.fptoui.sat.T.f64(double %t)", |p| Some(p.signed(p.a) as f64 as u128)),
    ("uitofp T %a to double; call T @llvm.fptosi.sat.T.f64(double %t)", |p| Some((p.a as f64 as u128).min(p.wrap(u128::MAX) >> 1))),
];

fn operands(bits: u32) -> Vec<Pair> {
    let mut random = fastrand::Rng::with_seed(bits.into());
    let (top, zero) = (1 << (bits - 1), Pair { bits, a: 0, b: 0 });
    let edges = [0, 1, top - 1, top, u128::MAX, 1 << (bits / 2)];
    let mut any = || (random.u128(..) as i128 >> random.u32(128 - bits..128)) as u128;
    let pairs = edges
        .into_iter()
        .flat_map(|a| edges.map(|b| (a, b)))
        .chain((0..24).map(|_| (any(), any())));
    pairs.map(|(a, b)| Pair { bits, a: zero.wrap(a), b: zero.wrap(b) }).collect()
}

/// A function that shows what a case makes of each pair of a table.
fn looping(number: usize, steps: &str, pairs: &[Pair]) -> String {
    let (count, bits) = (pairs.len(), pairs[0].bits);
    let table: Vec<_> =
        pairs.iter().map(|it| format!("[2 x T] [T {}, T {}]", it.a, it.b)).collect();
    let steps = steps.replace("OVERFLOW", "extractvalue { T, i1 } %t, 1; zext i1 %t to T");
    let mut body = String::new();
    for (index, step) in steps.split("; ").enumerate() {
        let _ = writeln!(body, "%t{} = {}", index + 1, step.replace("%t", &format!("%t{index}")));
    }
    let (table, last) = (table.join(", "), steps.split("; ").count());
    let text = format!(
        "@table{number} = global [{count} x [2 x T]] [{table}]
        define internal void @case{number}() noinline {{
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %at = getelementptr [2 x T], ptr @table{number}, i32 %i
          %pair = load [2 x T], ptr %at
          %a = extractvalue [2 x T] %pair, 0
          %b = extractvalue [2 x T] %pair, 1
          %n = urem T %b, {bits}
          {body}
          %wide = zext T %t{last} to i128
          call void @show(i128 %wide)
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, {count}
          br i1 %more, label %loop, label %done
        done:
          ret void
        }}\n"
    );
    text.replace('T', &format!("i{bits}"))
}

#[test]
fn integers_of_every_size_compute_what_rust_does() {
    [8, 13, 16, 24, 32, 48, 64, 80, 128].into_par_iter().for_each(|bits| {
        let (mut text, mut calls, mut expected) = (String::new(), String::new(), Vec::new());
        for (number, (steps, result)) in CASES.iter().enumerate() {
            let pairs: Vec<_> =
                operands(bits).into_iter().filter(|&it| result(it).is_some()).collect();
            if !pairs.is_empty() {
                text += &looping(number, steps, &pairs);
                calls += &format!("call void @case{number}()\n");
                expected
                    .extend(pairs.into_iter().map(|it| (steps, it, it.wrap(result(it).unwrap()))));
            }
        }
        let results =
            shown(&format!("{text}define i32 @main() {{\n{calls}ret i32 0\n}}"), OptLevel::O2)
                .unwrap();
        assert_eq!(results.len(), expected.len());
        for (result, (steps, Pair { a, b, .. }, expected)) in results.into_iter().zip(expected) {
            assert!(
                result == expected,
                "i{bits}: {steps} of {a:#x} and {b:#x} gives {result:#x}, not {expected:#x}"
            );
        }
    });
}

const VALUES: &str = "
@words = global <4 x i32> <i32 5, i32 -1, i32 7, i32 2>
define internal { i8, { i64, float } } @made(i8 %tag, [2 x i32] %halves) noinline {
  %high = extractvalue [2 x i32] %halves, 1
  %long = zext i32 %high to i64
  %1 = insertvalue { i8, { i64, float } } poison, i8 %tag, 0
  %2 = insertvalue { i8, { i64, float } } %1, { i64, float } { i64 0, float 2.500000e+00 }, 1
  %3 = insertvalue { i8, { i64, float } } %2, i64 %long, 1, 0
  ret { i8, { i64, float } } %3
}
define i32 @main() {
start:
  %made = call { i8, { i64, float } } @made(i8 -2, [2 x i32] [i32 1, i32 9])
  %long = extractvalue { i8, { i64, float } } %made, 1, 0
  %wide = zext i64 %long to i128
  call void @show(i128 %wide)
  %words = load <4 x i32>, ptr @words
  %large = icmp sgt <4 x i32> %words, splat (i32 4)
  %bits = bitcast <4 x i1> %large to i4
  %bits128 = zext i4 %bits to i128
  call void @show(i128 %bits128)
  %kept = select <4 x i1> %large, <4 x i32> %words, <4 x i32> zeroinitializer
  %two = shufflevector <4 x i32> %kept, <4 x i32> poison, <2 x i32> <i32 2, i32 0>
  %sum = add <2 x i32> %two, <i32 1, i32 2>
  %shorts = bitcast <2 x i32> %sum to <4 x i16>
  %again = zext <4 x i16> %shorts to <4 x i32>
  %whole = bitcast <4 x i32> %again to i128
  call void @show(i128 %whole)
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %words)
  br label %swap
swap:
  %x = phi i128 [ 1, %start ], [ %y, %swap ]
  %y = phi i128 [ 2, %start ], [ %x, %swap ]
  %left = phi i32 [ %total, %start ], [ %less, %swap ]
  %less = add i32 %left, -1
  %frozen = freeze i32 %less
  switch i32 %frozen, label %swap [
    i32 1, label %end
  ]
end:
  call void @show(i128 %x)
  ret i32 0
}";

#[test]
fn aggregates_odd_vectors_and_phis_are_values() {
    for level in [OptLevel::O0, OptLevel::O2] {
        assert_eq!(shown(VALUES, level).unwrap(), [9, 0b1010, 8 << 64 | 7, 2], "at {level:?}");
    }
}

#[test]
fn code_that_was_inlined_keeps_its_line_and_its_caller() {
    let text = r#"
@table = global [4 x i32] zeroinitializer
@index = global i32 4
define i32 @main() !dbg !3 {
  %i = load volatile i32, ptr @index, !dbg !5
    #dbg_value(i32 %i, !7, !DIExpression(), !6)
  %at = getelementptr i32, ptr @table, i32 %i, !dbg !6
  store i32 1, ptr %at, !dbg !6
  ret i32 0, !dbg !5
}
!1 = !DIFile(filename: "game.rs", directory: "")
!2 = !DISubroutineType(types: !{null})
!3 = distinct !DISubprogram(name: "main", file: !1, line: 10, type: !2)
!4 = distinct !DISubprogram(name: "poke", linkageName: "_ZN4game4pokeE", file: !1, line: 20, type: !2)
!5 = !DILocation(line: 11, scope: !3)
!6 = !DILocation(line: 21, scope: !4, inlinedAt: !5)
!7 = !DILocalVariable(name: "i", arg: 1, scope: !4, file: !1, line: 20, type: !8)
!8 = !DIBasicType(name: "u32", size: 32, encoding: DW_ATE_unsigned)"#;
    let desk = Desk::new(&[("a.ll", &format!("{START}{text}"))]);
    let session = desk.spu(125, "debug run a.ll -e run -e backtrace");
    let session = session.stdout + &session.stderr;
    for words in ["bad-pointer at game.rs:21", "poke", "game.rs:11"] {
        assert!(session.contains(words), "`{words}` is not in {session}");
    }
}

#[test]
fn damaged_ir_is_an_error_and_never_a_panic() {
    let whole = format!("{START}{VALUES}");
    let words: Vec<&str> = whole.split_inclusive([' ', '\n', '(', ',']).collect();
    let refused = (0..1500u64).into_par_iter().filter(|&seed| {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), words.clone());
        let mut any = || random.usize(..words.len());
        damaged[any()] = if seed % 4 == 0 { "" } else { words[any()] };
        let text = damaged.concat();
        let built = std::panic::catch_unwind(|| Build::new().source("a.ll", &text).assembly());
        built.unwrap_or_else(|_| panic!("this makes a panic:\n{text}")).is_err()
    });
    assert!(refused.count() > 500);
}

#[test]
fn what_is_not_reached_may_be_anything_and_what_is_is_refused_by_name() {
    let odd = "define internal half @odd(half %x) {\n%y = fadd half %x, %x\nret half %y\n}\n";
    let main = |body: &str| format!("{odd}define i32 @main() {{\n{body}\nret i32 0\n}}");
    assert_eq!(shown(&main(""), OptLevel::O2), Ok(Vec::new()));
    for (body, words) in [
        ("call half @odd(half undef)", "the type `half` is not supported"),
        ("%x = va_arg ptr null, i32", "the LLVM instruction `va_arg`"),
        ("call i32 @llvm.readcyclecounter()", "`llvm.readcyclecounter` is not supported"),
        (
            "br i1 true, label %a, label %b\na:\n%x = add i32 1, 2\nbr label %b\nb:\n%y = add i32 %x, 1",
            "`%x` is used where it has no value",
        ),
    ] {
        let error = shown(&main(body), OptLevel::O2).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    let error =
        printed(Build::new().source("a.ll", "target datalayout = \"e-p:64:64\"")).unwrap_err();
    assert!(error.contains("32-bit big-endian PowerPC"), "{error}");
}
