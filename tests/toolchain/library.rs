//! What the C library does that no host's can be compared with.

use std::path::Path;
use std::{fs, io};

use spu_fragments::Build;
use spu_sim::{Config, Host, Launch, Mailbox, Simulator, TextStream};

use crate::run_source;

/// Runs a program that checks itself with `assert`.
fn check(source: &str) {
    assert_eq!(run_source("check.c", source).result.unwrap_or_else(|fault| panic!("{fault}")), 0);
}

#[test]
fn string_functions_leave_neighbouring_transfers_alone() {
    check(include_str!("library/neighbours.c"));
}

#[test]
fn the_heap_and_the_tags_run_out_and_come_back() {
    check(include_str!("library/resources.c"));
}

#[test]
fn sbrk_and_malloc_share_the_heap() {
    check(include_str!("library/sbrk.c"));
}

#[test]
fn vector_mathematics_agrees_with_scalar() {
    check(include_str!("library/simdmath.c"));
}

#[test]
fn a_failure_in_the_library_names_the_users_line() {
    let cases = [
        ("assert(argc == 5);", "assertion failed: argc == 5"),
        ("abort();", "abort()"),
        ("void *p = malloc(1); free(p); free(p);", "freed already"),
    ];
    for (statement, message) in cases {
        let source = format!(
            "#include <assert.h>\n#include <stdlib.h>\nint main(int argc) {{\n{statement}\n}}"
        );
        let fault = run_source("a.c", &source).result.unwrap_err();
        assert!(fault.to_string().contains(message), "{fault}");
        assert_eq!(
            fault.place.line.as_ref().map(ToString::to_string).as_deref(),
            Some("a.c:4"),
            "{fault}"
        );
    }
}

#[test]
fn sonys_names_print_and_exit() {
    let source = "#include <sys/spu_printf.h>\n#include <sys/spu_thread.h>\n\
                  int main(void) { spu_printf(\"%d\", 12); sys_spu_thread_exit(9); }";
    let run = run_source("a.c", source);
    assert_eq!((&*run.text, run.result.unwrap()), ("12", 9));
}

#[test]
fn the_dma_wrappers_of_both_ps3_kits_move_data() {
    let program = Build::new().source("a.c", include_str!("library/wrappers.c")).program().unwrap();
    let run = spu_sim::run_program(program.image(), Config::default().spus(1), &[0; 0x9000]);
    assert_eq!(run.result.unwrap_or_else(|fault| panic!("{fault}")), 0);
}

#[test]
fn events_travel_through_the_mailboxes() {
    struct Ppu(Vec<u32>);
    impl Host for Ppu {
        fn print(&mut self, _: usize, _: TextStream, _: &[u8]) -> io::Result<()> {
            Ok(())
        }
        fn mail(&mut self, _: usize, _: Mailbox, word: u32) -> Option<Vec<u32>> {
            self.0.push(word);
            Some(if word >> 24 == 3 { vec![42] } else { vec![] })
        }
    }
    let source = "#include <sys/spu_event.h>\nint main(void) {
        spu_thread_throw_event(2, 5, 6); return spu_thread_send_event(3, 0xFF000007, 8); }";
    let program = Build::new().source("a.c", source).program().unwrap();
    let (mut simulator, mut ppu) =
        (Simulator::new(Config::default().spus(1)).unwrap(), Ppu(vec![]));
    assert_eq!(simulator.run(Launch::new(program.image()), &mut ppu).unwrap(), 42);
    assert_eq!(ppu.0, [6, 0x4200_0005, 8, 0x0300_0007]);
}

#[test]
fn errors_print_as_text() {
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
                  int main(void) { write(1, \"ab\", 1); write(7, \"c\", 1); perror(\"write\"); }";
    assert_eq!(run_source("a.c", source).text, "awrite: No such stream\n");
}

#[test]
fn every_header_compiles_alone_and_twice_without_a_warning() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fragments/library/include");
    for prefix in ["", "sys/", "cell/", "dma/", "machine/"] {
        for entry in
            fs::read_dir(folder.join(prefix)).unwrap().flatten().filter(|it| it.path().is_file())
        {
            // Each inclusion of this one makes a cache.
            if entry.file_name() == "cache-api.h" {
                continue;
            }
            let include = format!("#include <{prefix}{}>\n", entry.file_name().display());
            let source = format!("{include}{include}int main(void) {{ return 0; }}");
            let program = Build::new().source("a.c", source).program().unwrap();
            assert!(program.warnings().is_empty(), "{}", program.warnings());
        }
    }
}

#[test]
fn a_program_may_replace_a_function_that_is_inline_in_math_h() {
    let source = "#include <math.h>\nfloat sqrtf(float x) { return x + 1; }
        float (*volatile absolute)(float) = fabsf;
        int main(void) { return sqrtf(16) + absolute(-100) + floorf(2.5f); }";
    assert_eq!(run_source("a.c", source).result.unwrap(), 119);
}
