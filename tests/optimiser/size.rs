//! Large and odd shapes of function, which must neither overflow the host's stack nor blow up.

use super::assert_exits;

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_long_chain_of_branches() {
    let tests = repeated(1500, |i| format!("if (seen == {i}) goto out; x += {};\n", i % 3));
    assert_exits(
        &format!(
            "volatile int seen = 1200; int main(void) {{ int x = 0;\n{tests} out: return x / 10; }}"
        ),
        120,
    );
}

#[test]
fn a_long_chain_of_calls() {
    let functions = repeated(1000, |i| {
        format!("static int f{}(int x) {{ return f{i}(x ^ one) + 1; }}\n", i + 1)
    });
    let source = format!(
        "volatile int one = 1; static int f0(int x) {{ return x; }}\n{functions} int main(void) {{ return f1000(0) / 10; }}"
    );
    assert_exits(&source, 100);
}

#[test]
fn inlining_that_doubles_at_each_step_stops() {
    let functions = repeated(40, |i| {
        format!(
            "static inline int f{}(int x) {{ return x ? f{i}(x - one) + f{i}(0) : one; }}\n",
            i + 1
        )
    });
    let source = format!(
        "volatile int one = 1; static int f0(int x) {{ return x; }}\n{functions} int main(void) {{ return f40(30); }}"
    );
    assert_exits(&source, 31);
}

#[test]
fn a_large_sparse_switch() {
    let key = |i: usize| (i as i64 - 500).pow(3) / 200 * 1000 + i as i64;
    let cases = repeated(1000, |i| format!("case {}: return {};\n", key(i), i % 200));
    for i in [3, 502, 999] {
        let source = format!(
            "volatile int key = {}; int main(void) {{ switch (key) {{\n{cases} }} return 255; }}",
            key(i)
        );
        assert_exits(&source, i as u32 % 200);
    }
}

#[test]
fn a_cycle_with_two_ways_in() {
    let source = "volatile int n = 9; int total; int main(void) {
        int left = n, x = 0;
        if (left & 1) goto odd;
        do { x += 10; total++; left--; odd: x += 1; total++; } while (--left > 0);
        return x + total;
    }";
    assert_exits(source, 54);
}

#[test]
fn a_loop_that_runs_once() {
    let source = "volatile int x; __attribute__((noinline)) void f(int i) { x += i + 4; }
        int main(void) { for (int i = 0; i < 1; i++) f(i); return x; }";
    assert_exits(source, 4);
}

#[test]
fn a_quarter_of_the_local_store_passed_by_value() {
    let source = "typedef struct { int v[16384]; } Huge; Huge huge;
        __attribute__((noinline)) int pick(Huge copy, int i) { return ++copy.v[i]; }
        int main(void) { huge.v[16000] = 20; return pick(huge, 16000) + huge.v[16000]; }";
    assert_exits(source, 41);
}
