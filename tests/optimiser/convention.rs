//! The ABI and the frame, where the optimiser's tests would not reach.

use spu_sim::FaultKind;

use super::{LEVELS, assert_exits, build, run, run_build};

/// `a0, a1, ...`, each through `form`.
fn list(count: usize, separator: &str, form: impl Fn(usize) -> String) -> String {
    (0..count).map(form).collect::<Vec<_>>().join(separator)
}

#[test]
fn assembly_finds_arguments_where_the_abi_puts_them() {
    let c = "typedef struct { int a; short b; char c; int d[3]; } S;
        S swap(char small, S s, long long wide);
        int main(void) { S s = swap(9, (S){ 1, 2, 3, { 4, 5, 6 } }, 7ll << 32); return s.a * 10 + s.d[2] + (s.b == 0) * 100; }";
    // The struct comes in $4 and $5. Its second quadword goes back as the first, and the long long as the second.
    let assembly = ".global swap\nswap: fsmbi $7,0xf000\n and $3,$5,$7\n lr $4,$6\n bi $0\n";
    for level in LEVELS {
        assert_eq!(run_build(&build(c, level).source("swap.s", assembly), &[]).result, Ok(167));
    }
}

#[test]
fn arguments_beyond_the_registers_go_on_the_stack() {
    let source = format!(
        "#include <stdarg.h>
        typedef struct {{ int v[400]; }} Big;
        __attribute__((noinline)) int named({}) {{ return {}; }}
        __attribute__((noinline)) int unnamed(int n, ...) {{
            va_list list; va_start(list, n); int sum = 0;
            for (int i = 0; i < n; i++) sum += va_arg(list, int) == i;
            return sum + va_arg(list, Big).v[399];
        }}
        __attribute__((noinline)) Big bump(Big big, int by) {{ big.v[399] += by; return big; }}
        int main(void) {{ Big big = {{ .v[399] = 1 }}; return named({numbers}) + unnamed(80, {numbers}, bump(big, 2)); }}",
        list(80, ",", |i| format!("int a{i}")),
        list(80, "+", |i| format!("(a{i} == {i})")),
        numbers = list(80, ",", |i| i.to_string()),
    );
    assert_exits(&source, 163);
}

#[test]
fn values_beyond_the_registers_are_spilled() {
    let source = format!(
        "volatile int one = 1;
        __attribute__((noinline)) int id(int x) {{ return x; }}
        int main(void) {{
            volatile char far[20000]; far[one] = 1;
            {}
            for (int i = 0; i < one + 2; i++) {{ {} v0 += id(far[one]); }}
            return {};
        }}",
        list(200, "", |i| format!("long long v{i} = one + {i};")),
        list(200, "", |i| format!("v{i} += one;")),
        list(200, "+", |i| format!("(v{i} == {})", if i == 0 { 7 } else { i + 4 })),
    );
    assert_exits(&source, 200);
}

#[test]
fn parameters_that_trade_places_keep_their_values() {
    let source = "volatile int n = 7; int main(void) {
        int a = 1, b = 2, c = 3;
        for (int i = 0; i < n; i++) { int t = a; a = b; b = c; c = t; }
        return a * 100 + b * 10 + c;
    }";
    assert_exits(source, 231);
}

#[test]
fn the_stack_keeps_its_chain_and_alignment_around_variable_arrays() {
    let source = "volatile int n = 50;
        __attribute__((noinline)) int depth(void) {
            unsigned *frame; int count = 0;
            __asm__(\"lr %0,$1\" : \"=r\"(frame));
            for (; *frame; frame = (unsigned *)*frame) count++;
            return count;
        }
        int main(void) {
            char wide[8] __attribute__((aligned(128)));
            char *volatile seen = wide;
            int before = depth(), same = 0;
            for (int i = 1; i < n; i++) { volatile int room[i * 1000]; room[0] = room[i * 1000 - 1] = -1; same += depth() == before; }
            return same + (unsigned)seen % 128;
        }";
    assert_exits(source, 49);
}

#[test]
fn runaway_recursion_overflows_the_stack() {
    let source = "int f(int n) { volatile int room[100]; room[0] = n; return f(n + 1) + room[0]; } int main(void) { return f(0); }";
    for level in LEVELS {
        assert_eq!(run(source, level, &[]).result.unwrap_err().kind, FaultKind::StackOverflow);
    }
}

#[test]
fn what_cannot_be_generated_is_refused_at_its_line() {
    let cases = [
        (
            "void use(char *);\nvoid f(void) { char a[200000], b[200000]; use(a); use(b); }",
            "local store",
        ),
        ("void f(int x) {\n__asm__(\"il $3,%0\" : : \"i\"(x)); }", "constant"),
    ];
    for (source, cause) in cases {
        let error = build(source, LEVELS[2]).assembly().unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("test.c:2"), "{error}");
    }
}
