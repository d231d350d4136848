//! What the C library does that no host's can be compared with.

use std::fs;
use std::path::Path;

use spu_fragments::Build;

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
fn every_header_compiles_alone_and_twice_without_a_warning() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fragments/library/include");
    for prefix in ["", "sys/"] {
        for entry in
            fs::read_dir(folder.join(prefix)).unwrap().flatten().filter(|it| it.path().is_file())
        {
            let include = format!("#include <{prefix}{}>\n", entry.file_name().display());
            let source = format!("{include}{include}int main(void) {{ return 0; }}");
            let program = Build::new().source("a.c", source).program().unwrap();
            assert!(program.warnings().is_empty(), "{}", program.warnings());
        }
    }
}
