//! Programs that check themselves. A new file in `cases/` needs no Rust.

use spu_fragments::Build;

use crate::{LEVELS, assert_none, c_files, failures, own_folder, run};

#[test]
fn every_case_passes_at_every_level() {
    let files = c_files(&own_folder("cases"));
    assert_none(
        files.iter().flat_map(|path| failures(&path.to_string_lossy(), || Build::new().file(path))),
    );
}

#[test]
fn a_failed_check_is_noticed() {
    let source = "#include \"check.h\"\nint main(void) { EQ(5, 2 + 2); }";
    let found = failures("wrong", || {
        Build::new().include_dir(own_folder("cases")).source("wrong.c", source)
    });
    assert!(found.len() == 4 && found[0].contains("line 2: 2 + 2 is 4"), "{found:?}");
}

#[test]
fn files_share_external_names_and_keep_their_own() {
    let header = "inline int twice(int x) { return 2 * x; }\nstatic int own;\nextern int shared;";
    let first = "#include \"shared.h\"
        int other(void), (*theirs(void))(int);
        __attribute__((weak)) int replaced(void) { return 1; }
        int main(void) { own = 1; return other() + own + replaced() + shared != 17 || theirs() != twice; }";
    let second = "#include \"shared.h\"
        int shared = 4;
        int replaced(void) { return 2; }
        int other(void) { return twice(own += 5); }
        int (*theirs(void))(int) { return twice; }";
    let build =
        || Build::new().header("shared.h", header).source("a.c", first).source("b.c", second);
    assert_none(failures("two files", build));
}

#[test]
fn preprocessed_text_compiles_to_the_same_program() {
    let defined = || Build::new().define("SCALE(x)", "x * 3").define("MINUS", "-");
    let source = "#pragma pack(1)\nstruct s { char c; int i; };\n\
        int main(void) { return -MINUS SCALE(sizeof(struct s)) - 15; }";
    let text = defined().source("a.c", source).preprocessed().unwrap();
    assert!(text.contains("- - sizeof(struct s) * 3"), "{text}");
    assert_none(failures("preprocessed", || Build::new().source("a.c", &text)));
}

#[test]
fn line_directives_move_faults() {
    let c = "int main(void) {\n#line 70 \"door.bic\"\n\n__builtin_trap();\n#line 1\n}";
    let assembly = "\n#line 70 \"door.bic\"\n_start: nop\nheq $0, $0\n";
    for (name, text) in [("a.c", c), ("a.S", assembly)] {
        for level in LEVELS {
            let run = run(Build::new().source(name, text).optimize(level)).unwrap();
            assert_eq!(run.result.unwrap_err().place.line.unwrap().to_string(), "door.bic:71");
        }
    }
}
