//! The libraries that code from IBM's, Sony's and newlib's kits expects.

use spu_fragments::{Build, OptLevel};
use spu_sim::{Config, ProgramRun};

fn run(source: &str, spus: usize, level: OptLevel) -> ProgramRun {
    let program = Build::new().source("a.c", source).optimize(level).program();
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    assert!(program.warnings().is_empty(), "{}", program.warnings());
    let config = Config::default().spus(spus).max_cycles(1 << 40);
    spu_sim::run_program(program.image(), config, &[0; 4096])
}

/// Runs a program that checks itself with `assert`, and gives what it prints.
fn check(source: &str, spus: usize) -> String {
    let [plain, optimised] = [OptLevel::O0, OptLevel::O2].map(|level| {
        let run = run(source, spus, level);
        assert_eq!(run.result.unwrap_or_else(|fault| panic!("at {level:?}: {fault}")), 0);
        run.text
    });
    assert_eq!(plain, optimised);
    plain
}

#[test]
fn the_floating_point_environment_is_the_fpscr() {
    check(include_str!("library/fenv.c"), 1);
}

#[test]
fn timers_interrupt_on_time_and_disturb_nothing() {
    check(include_str!("library/timer.c"), 1);
}

#[test]
fn software_caches_behave_as_memory() {
    let text = check(include_str!("library/cache.c"), 1);
    assert!(
        text.starts_with("cache rows: ") && text.ends_with(" 0 lines written back\n"),
        "{text}"
    );
}

#[test]
fn atomics_and_locks_order_four_spus() {
    check(include_str!("library/locks.c"), 4);
}

#[test]
fn ibms_geometry_and_helpers_compute() {
    check(include_str!("library/ibm.c"), 1);
}

const CACHE: &str = "#define CACHE_NAME words\n#define CACHED_TYPE int\n#define CACHE_LOG2NSETS 0
    #define CACHE_STATS\n#include <cache-api.h>";

fn program(start: &str, body: &str) -> String {
    format!("{start}\nint main(unsigned long long spu, unsigned long long ea) {{ {body} }}")
}

#[test]
fn a_cache_counts_its_traffic() {
    let body = "for (int i = 0; i < 64; i++) cache_wr(words, ea + 4 * i, i);
        cache_flush(words); cache_flush(words); cache_pr_stats(words);";
    assert_eq!(
        check(&program(CACHE, body), 1),
        "cache words: 62 hits, 2 misses, 2 lines written back\n"
    );
}

#[test]
fn misuse_is_a_fault_that_names_the_cause() {
    let timer = "#include <spu_timer.h>\nvoid tick(int id) {}";
    let own_handler = format!("{timer}\nasm(\".section .interrupt, \\\"ax\\\"\\niret\\n.text\");");
    let cases = [
        (CACHE, "cache_rd(words, ea + 126);", "within one 128-byte line of the cache words"),
        (CACHE, "cache_lock(words, &ea);", "does not point into the cache words"),
        (CACHE, "for (;; ea += 128) cache_lock(words, cache_rw(words, ea));", "are locked"),
        (
            timer,
            "spu_clock_start(); spu_timer_start(spu_timer_alloc(100, tick)); for (;;) tick(spu_clock_read());",
            "event 0x20 interrupted the SPU, and spu_slih_register",
        ),
        (&own_handler, "spu_clock_start();", "needs its interrupt handler at address 0"),
        (
            "#include <cell/atomic.h>\n_Alignas(128) uint64_t line[16];",
            "cellAtomicIncr64(line, ea + 4);",
            "is not aligned to 8 bytes",
        ),
        ("#include <dma/spu_dma.h>", "spu_dma_normal_assert(0, ea, 24, 0);", "DMA assertion"),
        ("#include <signal.h>", "raise(SIGFPE);", "signal 8 was raised"),
    ];
    for (start, body, message) in cases {
        let fault = run(&program(start, body), 1, OptLevel::O2).result.unwrap_err().to_string();
        assert!(fault.contains(message) && fault.contains("a.c:"), "{fault}");
    }
}

#[test]
fn a_cache_that_cannot_work_is_refused() {
    let cases = [
        ("#include <cache-api.h>".to_owned(), "define CACHE_NAME and CACHED_TYPE"),
        (format!("#define CACHELINE_LOG2SIZE 3\n{CACHE}"), "must be from 4 to 12"),
        (format!("#define CACHE_TYPE CACHE_TYPE_RO\n{CACHE}"), "cache_wr needs"),
    ];
    for (start, message) in cases {
        let source = program(&start, "cache_wr(words, ea, 1);");
        let error = Build::new().source("a.c", source).program().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
