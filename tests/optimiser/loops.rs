//! Vectorised and pipelined loops: what they gain, what they keep, and why others are neither.

use spu_fragments::OptLevel;
use spu_sim::CycleClass;

use super::{assert_exits, build, run};

/// All that the compiler says of the loops in `function`, which `main` must keep alive.
fn remarks(function: &str) -> Vec<String> {
    let source = format!("{function}\nvoid *volatile kept; int main(void) {{ kept = f; }}");
    let program = build(&source, OptLevel::O2).program().unwrap_or_else(|error| panic!("{error}"));
    program.image().debug.checks.loops.iter().flat_map(|it| it.remarks.clone()).collect()
}

#[test]
fn each_loop_says_what_was_done_or_why_not() {
    let cases = [
        ("float *restrict a, float *restrict b", "a[i] = b[i] * b[i] + 1;", "vectorised: each"),
        ("float *restrict a, float *restrict b", "a[i] = b[i] * b[i] + 1;", "pipelined in"),
        ("float *a, float *b", "a[i] = b[i] * b[i] + 1;", "vectorised: each"),
        ("float *a, float *b", "a[i] = b[i] * b[i] + 1;", "it runs in place of a faster loop"),
        ("struct { int n; short *p; } *s", "s->p[i] += s->n;", "vectorised: each"),
        ("int *a, int *b", "a[i] = b[a[i]] * 9;", "not vectorised: test.c:3: a store may touch"),
        ("int *a, int *b", "a[i] = b[a[i]] * 9;", "not pipelined: test.c:3: a store may touch"),
        ("int x", "if (list[i] == x) { list[0] = i; break; }", "vectorised: each"),
        ("int *a", "if (a[i]) list[i] = 4;", "vectorised: each"),
        ("float *a", "a[i + 1] = a[i] * 3;", "not vectorised: test.c:3: a store may touch"),
        (
            "float *a, float x",
            "a[i] = x = x * a[i];",
            "not vectorised: test.c:3: each iteration waits",
        ),
        ("void (*g)(void)", "g();", "not pipelined: test.c:3: it makes a call"),
        ("volatile int *a", "a[i]++;", "not pipelined: test.c:3: it has a volatile"),
        (
            "int *a",
            "if (a[i] == 3) return; else a[i] = 4;",
            "not vectorised: test.c:3: it has a second way out",
        ),
        (
            "char *a",
            "a[3 * i] = a[3 * i] * a[3 * i] * a[3 * i] / 3;",
            "not pipelined: test.c:3: a store may share a",
        ),
        ("double *a", "a[i] *= 3;", "not pipelined: test.c:3: double precision"),
        ("__vector float *a", "a[i] *= a[i];", "not vectorised: test.c:2: it has no arithmetic"),
    ];
    for (parameters, body, wanted) in cases {
        let head = format!(
            "static int list[99]; void f({parameters}, int n) {{\nfor (int i = 0; i < n; i++)"
        );
        let remarks = remarks(&format!("{head}\n{body}\n}}"));
        assert!(remarks.iter().any(|it| it.starts_with(wanted)), "{body}: {remarks:#?}");
    }
}

/// The floats here are not exact, so a lane that rounded or fused in another way would show.
#[test]
fn lanes_have_the_bits_of_scalars_and_each_level_is_faster() {
    let source = "#include <math.h>\n#include <stdio.h>
        static struct { float x, v, heat; short hits, spare; } sparks[203];
        static volatile int count = 203;
        int main(void) {
            int n = count;
            float total = 0;
            for (int i = 0; i < n; i++) sparks[i].x = i * 0.37f, sparks[i].v = 1 / (i + 0.3f);
            for (int frame = 0; frame < 20; frame++)
                for (int i = 0; i < n; i++) {
                    sparks[i].v -= 0.11f / sqrtf(1 + sparks[i].x * sparks[i].x);
                    sparks[i].x += sparks[i].v * 0.7f;
                    if (sparks[i].x < 0) sparks[i].x = -sparks[i].x, sparks[i].hits++;
                    total += sparks[i].heat = fabsf(sparks[i].v) * 1.3f;
                }
            for (int i = 0; i < n; i++) printf(\"%a %a %d\\n\", sparks[i].x, sparks[i].heat, sparks[i].hits);
            printf(\"%a\", total);
        }";
    let runs =
        [OptLevel::O0, OptLevel::Os, OptLevel::O1, OptLevel::O2].map(|it| run(source, it, &[]));
    assert!(runs.iter().all(|run| run.result == Ok(0) && run.text == runs[0].text));
    let [o0, os, o1, o2] =
        runs.map(|run| run.stats.cycles - run.stats.total().cycles[CycleClass::HostCall]);
    assert!(o0 > os && os > o1 && o1 > 3 * o2, "{o0} {os} {o1} {o2}");
}

#[test]
fn restrict_arrays_that_share_a_quadword_keep_each_others_elements() {
    let source = "int all[64]; volatile int one = 1;
        __attribute__((noinline)) void f(int *restrict a, int *restrict b, int n) {
            for (int i = 0; i < n; i++) a[n - 1 - i] += 1, b[i] += 2;
        }
        int main(void) {
            int sum = 0;
            for (int n = one; n < 12; n++) f(all + one, all + one + n, n);
            for (int i = 0; i < 64; i++) sum += all[i];
            return sum;
        }";
    assert_exits(source, 198);
}

#[test]
fn restrict_says_nothing_of_another_call() {
    let source = "int front[9], back[9]; int *volatile both[2] = { front, back };
        static void step(int *restrict to, const int *restrict from) {
            for (int i = 0; i < 3; i++) to[i] = from[i] + 1;
        }
        int main(void) {
            int *a = both[0], *b = both[1];
            for (int i = 0; i < 20 + front[8]; i++) step(a, b), step(b, a);
            return b[2];
        }";
    assert_exits(source, 40);
}

#[test]
fn a_restrict_pointer_is_an_ordinary_one_once_its_call_has_returned() {
    let source = "__vector int all[8]; __vector int *volatile both[2] = { all, all + 4 }; volatile int count = 4;
        static __vector int *copy(__vector int *restrict to, __vector int *restrict from, int n) {
            *from = (__vector int){ 1 };
            for (int i = 0; i < 4; i++) to[i] = from[i];
            for (int i = n; i < 4; i++) count = i;
            return to + 4;
        }
        static int both_ends(__vector int *restrict a, __vector int *restrict b, __vector int **ends) {
            for (int i = count; i < 4; i++) count = i;
            ends[0] = a + 4, ends[1] = b;
            return 0;
        }
        int main(void) {
            __vector int *ends[2];
            (*copy(both[0], both[1], count))[0] = 7;
            both_ends(both[0], both[1], ends);
            *ends[1] = (__vector int){ 20 };
            *ends[0] += (__vector int){ 3 };
            return all[0][0] + (*ends[1])[0];
        }";
    assert_exits(source, 24);
}

#[test]
fn a_restrict_local_is_not_apart_from_the_parameter_that_it_is_made_from() {
    let source = "int all[8]; int *volatile at = all;
        __attribute__((noinline)) int f(int *restrict out, int *in) {
            int *restrict mine = in;
            *in = 1, *mine = 2, *out = 3;
            return *in;
        }
        int main(void) { return f(at, at + 4); }";
    assert_exits(source, 2);
}

#[test]
fn a_loop_may_store_its_own_limit_or_pointer() {
    let source =
        "struct List { int *items, count, room[40]; } list; struct List *volatile at = &list;
        __attribute__((noinline)) int fill(struct List *list, int with) {
            int i = 0;
            for (; i < list->count; i++) list->items[i] = with;
            return i;
        }
        int main(void) {
            list.items = &list.count, list.count = 30;
            int stopped = fill(at, 7);
            list.items = list.room, list.count = 40;
            return stopped + fill(at, 2) + list.room[39];
        }";
    assert_exits(source, 49);
}

#[test]
fn a_counter_may_leave_its_range_when_a_pipelined_loop_ends() {
    let source = "static struct { unsigned a, b, c; float d; unsigned e; } all[12];
        int main(void) {
            for (volatile int i = 0; i < 12; i++) all[i].a = 255, all[i].c = 3, all[i].d = i;
            for (int i = 1; i <= 7; i++) {
                float x = (float)(signed char)all[i].c * (float)(signed char)all[i].a + all[i].d;
                all[i].d = (int)(x * 4) % 1024 * 0.25f;
                all[i].b = all[i].a & i;
            }
            volatile int last = 7;
            return all[last].b + all[last + 1].b;
        }";
    assert_exits(source, 7);
}
