//! The compiler adds no access that races with DMA, and hides none that the source has.

use spu_sim::FaultKind;

use super::{LEVELS, assert_exits, run};

/// `never` is 0 and `always` 1, which the compiler cannot know.
const PRELUDE: &str = "
#include <spu_mfcio.h>
#define WAIT() (mfc_write_tag_mask(1), mfc_read_tag_status_all())
#define APART __attribute__((noinline))
volatile int zero;
#define never zero
#define always (zero + 1)
int buffer[32];
";

fn program(functions: &str, body: &str) -> String {
    format!(
        "{PRELUDE}{functions}\nint main(unsigned long long spu, unsigned long long ea) {{\n{body}\n}}\n"
    )
}

/// Runs `call` while a get into `buffer` is in flight. It must come to `status`.
fn assert_clean_during_get(functions: &str, call: &str, status: u32) {
    let body =
        format!("mfc_get(buffer, ea, 128, 0, 0, 0); int result = {call}; WAIT(); return result;");
    assert_exits(&program(functions, &body), status);
}

#[test]
fn a_load_under_a_condition_is_not_speculated() {
    assert_clean_during_get(
        "APART int f(int *p, int c) { return c ? *p : 7; }",
        "f(buffer, never)",
        7,
    );
    assert_clean_during_get("APART int f(int c) { return c && buffer[3] == 0; }", "f(never)", 0);
}

#[test]
fn a_store_under_a_condition_is_not_written_back() {
    let functions = "APART int f(int c) { int x = buffer[1] + 4; if (c) buffer[1] = x; return x; }";
    let body = "mfc_put(buffer, ea, 128, 0, 0, 0); int x = f(never); WAIT(); return x;";
    assert_exits(&program(functions, body), 4);
}

#[test]
fn an_index_is_not_used_before_its_check() {
    let functions = "static int small[4] = { 1, 2, 3, 4 };
        APART int f(unsigned i) { return i < 4 ? small[i] : 9; }
        APART unsigned reach(void) { return (unsigned)buffer / 4 - (unsigned)small / 4; }";
    assert_clean_during_get(functions, "f(reach())", 9);
}

#[test]
fn a_loop_that_never_runs_touches_nothing() {
    let functions = "APART int f(int n) { int s = 3; for (int i = 0; i < n; i++) s += buffer[0], buffer[8] = s; return s; }";
    assert_clean_during_get(functions, "f(never)", 3);
}

#[test]
fn an_access_that_a_loop_skips_is_not_hoisted_or_sunk() {
    let functions = "APART int f(int n, int c) {
        int s = 0;
        for (int i = 0; i < n; i++) { if (c) s += buffer[0]++; s++; }
        return s;
    }";
    assert_clean_during_get(functions, "f(always * 20, never)", 20);
}

#[test]
fn an_unrolled_loop_reads_no_further_than_the_source() {
    let functions = "APART int f(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i] + 1; return s; }";
    let body = "mfc_get(buffer + 12, ea, 64, 0, 0, 0); int s = 0;
        for (int start = never; start < 12; start++) s += f(buffer + start, 12 - start);
        WAIT(); return s;";
    assert_exits(&program(functions, body), 78);
}

#[test]
fn a_vectorised_or_pipelined_loop_reads_no_further_than_the_source() {
    let functions = "APART int lanes(const float *p, int n) {
            int s = 0;
            for (int i = 0; i < n; i++) s += (int)(((p[i] * p[i] + 2) * p[i] + 3) * p[i] + 1);
            return s;
        }
        APART int stages(const int *p) {
            int s = 0;
            do s += (int)(((*p * 0.5f + 2) * *p + 3) * 0.0f + 1); while (!*p++);
            return s;
        }";
    let body = "buffer[19] = always; mfc_get(buffer + 20, ea, 48, 0, 0, 0); int s = 0;
        for (int start = never; start < 20; start++)
            s += lanes((float *)buffer + start, 20 - start) - stages(buffer + start) + 1;
        WAIT(); return s;";
    assert_exits(&program(functions, body), 20);
}

#[test]
fn a_loop_touches_nothing_beyond_a_static_that_the_source_stays_inside() {
    let functions = "int before[32]; static int found[8], bumped[8]; int after[32];
        APART int find(int n, int x) { for (int i = 0; i < n; i++) if (found[i + 1] == x) return i; return 99; }
        APART void bump(int n) { for (int i = -n; i < n; i++) if (i == 2) bumped[i]++; }";
    let body = "found[7 * always] = 5;
        mfc_get(before, ea, 128, 0, 0, 0); mfc_get(after, ea, 128, 0, 0, 0); mfc_get(buffer, ea, 128, 0, 0, 0);
        bump(30 * always); int x = find(30 * always, 5 * always) + bumped[2 * always];
        WAIT(); return x;";
    assert_exits(&program(functions, body), 7);
}

#[test]
fn the_rest_of_an_element_is_left_alone_if_a_transfer_can_reach_it() {
    let functions = "static struct { int is_ready, spare[3], words[4]; } slots[4];
        APART int take(int i) { return slots[i].is_ready ? slots[i].words[0]++ : 5; }";
    let body = "mfc_get(slots[1].words, ea, 16, 0, 0, 0); int x = take(always); WAIT(); return x;";
    assert_exits(&program(functions, body), 5);
}

#[test]
fn an_access_of_unknown_alignment_stays_in_its_quadwords() {
    let functions = "typedef struct { int a, b, c; } Three;
        typedef struct __attribute__((packed)) { int word; } Packed;
        APART void copy(Three *to, const Three *from) { *to = *from; }
        APART void fill(Three *to, int x) { to->a = x; to->b = x + 1; to->c = x + 2; }
        APART int bump(Packed *p) { return ++p->word; }";
    let body = "mfc_get(buffer, ea, 16, 0, 0, 0); mfc_get(buffer + 12, ea, 16, 0, 0, 0);
        Three *first = (Three *)(buffer + 4 + never), *last = (Three *)(buffer + 9 + never);
        fill(last, 5); copy(first, last); copy(last, first);
        int result = bump((Packed *)(buffer + 11 + never)) + first->a; WAIT(); return result;";
    assert_exits(&program(functions, body), 13);
}

#[test]
fn separate_objects_share_no_quadword() {
    let body =
        "static char before, fetched, after; int local_before = never, local, local_after = never;
        int *volatile pointers[] = { &local_before, &local_after };
        mfc_get(&fetched, ea, 1, 0, 0, 0); mfc_get(&local, ea, 4, 0, 0, 0);
        before = always; after = always; *pointers[0] = *pointers[1] + 1;
        WAIT(); return before + after + fetched + local + local_before;";
    assert_exits(&program("", body), 3);
}

#[test]
fn plain_accesses_stay_on_their_side_of_a_channel_operation() {
    let body = "int sum = 0;
        for (int i = 0; i < 4; i++) {
            buffer[0] = i + 1; mfc_put(buffer, ea, 16, 0, 0, 0); WAIT();
            buffer[0] = 99; mfc_get(buffer, ea, 16, 0, 0, 0); WAIT();
            sum += buffer[0];
        }
        return sum;";
    assert_exits(&program("", body), 10);
}

#[test]
fn a_real_race_is_reported_at_its_first_line() {
    let cases = [
        (
            "static int peek(int i) {\nreturn buffer[i]; /* here */\n}",
            "mfc_get(buffer, ea, 128, 0, 0, 0);\nint x = peek(always);\nWAIT(); return x;",
        ),
        (
            "",
            "mfc_put(buffer, ea, 128, 0, 0, 0);\nbuffer[0] = 1; /* here */\nbuffer[1] = 2;\nWAIT(); return 0;",
        ),
        (
            "",
            "int c = always; mfc_put(buffer, ea, 128, 0, 0, 0);\nif (c)\nbuffer[0] = 1; /* here */\nWAIT(); return 0;",
        ),
        (
            "#include <string.h>\nAPART void wipe(int n) {\nmemset(buffer, 1, n); /* here */\n}",
            "mfc_put(buffer, ea, 128, 0, 0, 0);\nwipe(always * 40);\nWAIT(); return 0;",
        ),
    ];
    for (functions, body) in cases {
        let source = program(functions, body);
        let line = source.lines().position(|line| line.contains("here")).unwrap() as u32 + 1;
        for level in LEVELS {
            let fault = run(&source, level, &[0; 128]).result.unwrap_err();
            let found = (fault.kind, fault.place.line.map(|it| it.line));
            assert_eq!(found, (FaultKind::DmaRace, Some(line)), "at {level:?}: {body}");
        }
    }
}
