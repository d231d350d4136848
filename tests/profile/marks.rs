//! Zones and counters.

use serde_json::Value;
use spu_jobs::fragments::OptLevel;
use spu_jobs::sim::profile::{ProgramProfile, ZoneProfile};
use spu_jobs::{Build, Config, CycleClass, Engine};

use crate::common::Desk;
use crate::{Game, PRELUDE, profiled};

const LEVELS: [OptLevel; 3] = [OptLevel::O0, OptLevel::Os, OptLevel::O2];

fn build(text: &str, level: OptLevel) -> spu_jobs::Program {
    let text = format!("#define LS_WORDS 8192\n#include <spu_profile.h>\n{PRELUDE}#line 1\n{text}");
    Build::new().source("test.c", text).optimize(level).program().unwrap_or_else(|e| panic!("{e}"))
}

fn run_with(config: Config, text: &str, level: OptLevel) -> spu_jobs::sim::ProgramRun {
    let run = spu_jobs::sim::run_program(build(text, level).image(), config, &[0; 1 << 16]);
    assert!(run.result.is_ok(), "{:?}", run.result);
    run
}

fn profile(text: &str, level: OptLevel) -> ProgramProfile {
    run_with(profiled(1), text, level).profile.unwrap().programs.remove(0)
}

/// Each zone's name, after a dot for each zone around it.
fn outline(program: &ProgramProfile) -> Vec<String> {
    program.zones.iter().map(|zone| ".".repeat(zone.depth) + &zone.name).collect()
}

fn zone<'a>(program: &'a ProgramProfile, name: &str) -> &'a ZoneProfile {
    program.zones.iter().find(|zone| zone.name == name).unwrap()
}

fn cycles_of_lines(program: &ProgramProfile, lines: impl IntoIterator<Item = u32>) -> u64 {
    let rows = lines.into_iter().filter_map(|line| program.line("test.c", line));
    rows.map(|row| row.cycles.total()).sum()
}

const ZONED: &str = r#"__attribute__((noinline)) void work(int n) { SPU_ZONE("work");
    compute(n) }
static inline void fetch(unsigned long long ea) {
    { SPU_ZONE("fetch");
      mfc_get(ls, ea, 16384, 1, 0, 0); wait(1); } }
int main(unsigned long long spu, unsigned long long ea) {
    for (int round = 0; round < 3; round++) {
        { SPU_ZONE("load");
          fetch(ea); memset((void *)ls, 1, 4096 + round); }
        SPU_ZONE("think");
        work(900);
    }
    work(100);
    return 0;
}"#;

#[test]
fn a_zone_has_the_cycles_of_its_lines_and_of_what_they_call() {
    for level in LEVELS {
        let program = profile(ZONED, level);
        assert_eq!(outline(&program), ["think", ".work", "load", ".fetch", "work"], "{level:?}");
        let fetch = zone(&program, "fetch");
        assert_eq!((&*fetch.line.file, fetch.line.line), ("test.c", 4));
        assert_eq!(fetch.cycles[CycleClass::DmaWait], program.cycles[CycleClass::DmaWait]);
        assert!(fetch.cycles[CycleClass::DmaWait] > 3000);

        let load = zone(&program, "load");
        assert_eq!(load.cycles - load.own, fetch.cycles);
        let both = load.cycles.total() + zone(&program, "think").cycles.total();
        let outside = program.zones.last().unwrap().cycles.total();
        // The last call's prologue and return are in no zone.
        let lines = cycles_of_lines(&program, (1..=5).chain(8..=11));
        assert!((lines - 60..=lines + 60).contains(&(both + outside)), "{level:?}");
        let ratio = program.zones[1].cycles.total() as f64 / outside as f64;
        assert!((24.0..28.0).contains(&ratio), "{level:?}: {ratio}");
    }
}

#[test]
fn zones_leave_the_code_as_it_is() {
    for level in LEVELS {
        let plain = ZONED.replace("SPU_ZONE", "(void)sizeof");
        assert_eq!(build(ZONED, level).image().segments, build(&plain, level).image().segments);
    }
}

#[test]
fn zones_follow_recursion_tail_calls_callbacks_and_longjmp() {
    let text = r#"#include <setjmp.h>
        #include <stdlib.h>
        #define FUNCTION __attribute__((noinline))
        jmp_buf back;
        FUNCTION int tree(int n) { SPU_ZONE("tree"); return n < 2 ? ls[0] : tree(n - 1) ^ tree(n - 2); }
        FUNCTION void last(void) { SPU_ZONE("last"); compute(2000) }
        FUNCTION void tail(void) { SPU_ZONE("tail"); last(); }
        FUNCTION void leave(void) { SPU_ZONE("leave"); compute(300) longjmp(back, 1); }
        int order(const void *a, const void *b) { SPU_ZONE("order"); return *(int *)a - *(int *)b; }
        int main(void) {
            { SPU_ZONE("a"); tail(); }
            { SPU_ZONE("b"); ls[1] = tree(12); }
            if (!setjmp(back)) { SPU_ZONE("c"); leave(); }
            { SPU_ZONE("d"); int few[] = {3, 1, 2}; qsort(few, 3, 4, order); }
            return 0;
        }"#;
    for level in LEVELS {
        let program = profile(text, level);
        let mut paths: Vec<String> = Vec::new();
        let mut open: Vec<&str> = Vec::new();
        for zone in &program.zones {
            open.truncate(zone.depth);
            open.push(&zone.name);
            paths.push(open.join("/"));
        }
        paths.sort();
        let wanted = ["a", "a/tail", "a/tail/last", "b", "b/tree", "c", "c/leave", "d", "d/order"];
        assert_eq!(paths, wanted, "{level:?}");
    }
}

#[test]
fn a_zone_ends_with_its_case() {
    let text = r#"int main(void) {
        repeat(4 + ls[0]) switch (i) {
            case 0: SPU_ZONE("first"); compute(200) break;
            case 1: SPU_ZONE("second"); compute(100) break;
            default: compute(1000)
        }
    }"#;
    for level in LEVELS {
        let program = profile(text, level);
        assert_eq!(outline(&program), ["first", "second"]);
        assert!(program.zones[0].cycles.total() < program.cycles.total() / 8);
    }
}

const COUNTED: &str = r#"int data[1000];
__attribute__((noinline)) int scan(int n, int limit) {
    int kept = 0, odd = 0;
    SPU_COUNT("scans", 1);
    for (int i = 0; i < n; i++) {
        if (data[i] == 7) { SPU_COUNT("sevens", 1); continue; }
        if (data[i] > limit) { kept += data[i]; SPU_COUNT("kept", data[i]); }
        odd += data[i] & 1;
    }
    SPU_PLOT("odd", odd);
    return kept;
}
int main(void) {
    for (int i = 0; i < 1000; i++) data[i] = i % 10;
    return scan(ls[0] + 1000, 5) + scan(ls[0] + 15, 8) != 2309;
}"#;

#[test]
fn counters_count_exactly_on_both_engines_with_and_without_checks() {
    for level in LEVELS {
        for (engine, check) in [(Engine::Interpreter, true), (Engine::default(), false)] {
            let run = run_with(profiled(1).engine(engine).check(check), COUNTED, level);
            let program = run.profile.unwrap().programs.remove(0);
            let rows = program.counters.iter().map(|it| {
                let samples = it.samples;
                (
                    &it.name[..],
                    it.line.line,
                    samples.times,
                    samples.sum,
                    samples.least,
                    samples.most,
                )
            });
            let wanted = [
                ("kept", 7, 301, 2309.0, 6.0, 9.0),
                ("odd", 10, 2, 406.0, 6.0, 400.0),
                ("scans", 4, 2, 2.0, 1.0, 1.0),
                ("sevens", 6, 101, 101.0, 1.0, 1.0),
            ];
            assert_eq!(rows.collect::<Vec<_>>(), wanted, "{level:?}");
        }
    }
}

#[test]
fn counters_and_the_arithmetic_that_only_they_need_take_no_cycles() {
    let cycles = |text: &str| run_with(profiled(1), text, OptLevel::O2).stats.cycles;
    let plain = COUNTED.replace("SPU_COUNT", "(void)sizeof").replace("SPU_PLOT", "(void)sizeof");
    assert_eq!(cycles(COUNTED), cycles(&plain));
}

#[test]
fn a_counter_takes_any_number() {
    let text = r#"volatile long long big = -5000000000; volatile double zero;
        int main(void) {
            SPU_PLOT("a", (signed char)(ls[0] - 3));
            SPU_PLOT("b", ls[0] - 1);
            SPU_PLOT("c", big);
            SPU_PLOT("d", (unsigned long long)-big);
            SPU_PLOT("e", ls[0] + 0.25f);
            SPU_PLOT("f", zero - 1e100);
            SPU_PLOT("f", 1 / zero);
            return 0;
        }"#;
    for level in LEVELS {
        let counters = profile(text, level).counters;
        let sums: Vec<f64> = counters.iter().map(|it| it.samples.sum).collect();
        assert_eq!(sums, [-3.0, u32::MAX.into(), -5e9, 5e9, 0.25, -1e100]);
    }
}

#[test]
fn a_bad_mark_is_an_error() {
    let cases = [
        ("const char *name = \"a\"; SPU_ZONE(name);", "must be a string literal"),
        ("SPU_ZONE(\"\");", "must be a string literal of 1 to"),
        ("int a[2]; SPU_COUNT(\"a\", a);", "`SPU_COUNT` takes a number, not `int *`"),
    ];
    for (body, message) in cases {
        let text = format!("#include <spu_profile.h>\nint main(void) {{ {body} }}");
        let error = Build::new().source("test.c", text).program().unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("test.c:2"), "{error}");
    }
}

/// Other SPUs' transfers call this one back when it has run ahead, and it polls in an idle loop.
#[test]
fn what_is_run_again_or_skipped_counts_once() {
    let text = r#"
        int main(unsigned long long spu) {
            static volatile vec_uint4 word;
            if (spu == 0) {
                repeat(50000) { SPU_ZONE("busy"); SPU_COUNT("rounds", 1); compute(1) }
                SPU_ZONE("idle");
                while (!spu_stat_signal1()) {}
            } else {
                repeat(40) { compute(3000) mfc_put(&word, 0xF0000000 + (unsigned)&word, 16, 0, 0, 0); wait(0); }
                word = spu_splats(1u);
                mfc_sndsig((char *)&word + 12, 0xF005400C, 0, 0, 0);
                wait(0);
            }
            return 0;
        }"#;
    let run = run_with(profiled(2), text, OptLevel::O2);
    let program = run.profile.unwrap().programs.remove(0);
    assert_eq!(program.counters[0].samples.times, 50000);
    let idle = zone(&program, "idle").cycles.total();
    assert_eq!(idle, cycles_of_lines(&program, 6..=7));
    assert!(idle > 100_000);
}

#[test]
fn jobs_give_the_same_marks_on_any_number_of_threads() {
    let body = r#"
        #include <spu_profile.h>
        repeat(200 + job) { { SPU_ZONE("a"); compute(2) } SPU_ZONE("b"); SPU_COUNT("n", job); ls[i & 63] = i; }"#;
    let [one, four] = [1, 4].map(|threads| {
        let (system, _) = Game::new(20, body).play(profiled(3).threads(threads));
        system.simulator().profile().unwrap().programs.remove(0)
    });
    assert_eq!((&one.zones, &one.counters), (&four.zones, &four.counters));
    assert_eq!(outline(&one), ["a", "b"]);
    let sum: u64 = (0..20).map(|job| job * (200 + job)).sum();
    assert_eq!(one.counters[0].samples.sum, (sum * Game::FRAMES) as f64);
}

#[test]
fn the_trace_has_each_zone_for_as_long_as_the_profile_says() {
    let text = format!(
        "#define LS_WORDS 8192\n#include <spu_profile.h>\n{PRELUDE}{}",
        ZONED.replace(
            "work(100);",
            r#"repeat(5000) { { SPU_ZONE("x"); compute(1) } SPU_ZONE("<y>"); ls[1] = i; SPU_COUNT("n", 2); }"#
        )
    );
    let desk = Desk::new(&[("zones.c", &text), ("blank", &" ".repeat(16384))]);
    let output = desk.spu(0, "run zones.c --input blank --trace trace.json --stats stats.json");
    let events = desk.json("trace.json");
    let events = events.as_array().unwrap();
    let span = |event: &Value| {
        let start = event["args"]["start_cycle"].as_u64().unwrap();
        start..start + event["args"]["cycles"].as_u64().unwrap()
    };
    let on_spu: Vec<&Value> =
        events.iter().filter(|it| it["ph"] == "X" && it["tid"] == 100).collect();
    for (a, b) in on_spu.iter().flat_map(|a| on_spu.iter().map(move |b| (span(a), span(b)))) {
        assert!(!(a.start < b.start && b.start < a.end && a.end < b.end), "{a:?} crosses {b:?}");
    }
    assert!(on_spu.len() < 5000, "short stretches are summed");
    let stats = desk.json("stats.json");
    let zones = stats["profile"][0]["zones"].as_array().unwrap();
    assert_eq!(zones.len(), 6);
    for zone in zones {
        let slices = on_spu.iter().filter(|it| it["cat"] == "zone" && it["name"] == zone["name"]);
        assert_eq!(zone["cycles"], slices.map(|it| span(it).count()).sum::<usize>(), "{zone}");
    }
    let last = events.iter().rfind(|it| it["ph"] == "C" && it["name"] == "n").unwrap();
    assert_eq!(last["args"]["sum"], 10000.0);
    let summary = output.stderr;
    assert!(summary.contains("<y>") && summary.contains("10,000"), "{summary}");
}
