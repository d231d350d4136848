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

#[test]
fn data_from_assembly_may_share_quadwords_and_have_two_names() {
    let data =
        ".data; .global tag, level, hits, best, total, scores, pair, both, same, replaced, COUNT
        tag: .byte 1, 0; level: .short -2; hits: best: .long 3; total: .quad 4
        replaced: .long 5; scores: .long 6, 7, 8, 9; pair: .short 10, 11
        .balign 16; both: same: .long 0, 0, 0, 0; .set COUNT, 7";
    let source = "#include \"check.h\"
        extern char tag; extern short level; extern int hits, best, scores[4], COUNT;
        extern long long total; extern struct { short x, y; } pair; extern vector int both, same;
        __attribute__((weak)) int replaced = 99;
        int main(void) {
            TRUE(tag == 1 && level == -2 && hits == 3 && total == 4 && replaced == 5);
            TRUE(scores[0] == 6 && scores[3] == 9 && scores[HIDE(2)] == 8 && pair.y == 11);
            level = 20, hits = 30, replaced = 50, scores[3] = 90, pair.x = 100, best++;
            TRUE(tag == 1 && level == 20 && hits == 31 && total == 4 && replaced == 50);
            TRUE(scores[0] == 6 && scores[3] == 90 && pair.x == 100 && pair.y == 11);
            both[0] = 1, same[0] = 2;
            EQ(2, both[0]);
            EQ(3, (int)&COUNT % 4);
        }";
    let build = || Build::new().include_dir(own_folder("cases")).source("a.c", source);
    assert_none(failures("two files", || build().source("b.s", data)));
}

#[test]
fn data_that_is_less_aligned_than_declared_is_a_link_error() {
    let cases = [
        ("int", ".data; .global x; .byte 0; x: .long 1", 4),
        ("vector int", ".data; .global x; .long 0; x: .octa 1", 16),
    ];
    for (ty, text, align) in cases {
        let source = format!("extern {ty} x;\nint main(void) {{ x += 1; }}");
        let error = run(Build::new().source("a.c", source).source("b.s", text)).unwrap_err();
        let cause = format!("`x` is declared with an alignment of {align}");
        let fix = format!("`.balign {align}`");
        assert!([&cause, &fix, "a.c:2"].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn floats_stay_in_order_when_another_file_uses_the_fpscr() {
    let flags = ".global take_flags; take_flags: fscrrd $3; il $4, 0; fscrwr $4; bi $lr";
    let source = "int take_flags(void);
        volatile float large = 1e30f, sink;
        int main(void) {
            float x = large;
            sink = x * x;
            take_flags();
            sink = x * x;
            return !(take_flags() & 4);
        }";
    assert_none(failures("two files", || Build::new().source("a.c", source).source("b.s", flags)));
}

#[test]
fn a_loop_may_span_most_of_the_local_store() {
    let source = "int main(void) {
            int sum = 0;
            for (volatile int i = 0; i < 4; i++)
                if (i & 1)
                    asm volatile(\".rept 50000\\n ai %0, %0, 1\\n .endr\" : \"+r\"(sum));
            return sum != 100000;
        }";
    assert_none(failures("far branches", || Build::new().source("a.c", source)));
}

#[test]
fn a_threaded_interpreter_grows_in_step_with_its_handlers() {
    let labels: String = (0..600).map(|n| format!("&&op{n}, ")).collect();
    let handlers: String =
        (0..600).map(|n| format!("op{n}: sum = 2 * sum + {n}; goto *ops[*next++];\n")).collect();
    let source = format!(
        "unsigned short script[] = {{ 599, 0, 300, 600 }};
        int main(void) {{
            static void *ops[] = {{ {labels} &&end }};
            unsigned short *next = script;
            int sum = 0;
            goto *ops[*next++];
            {handlers}
            end: return sum != 4 * 599 + 300;
        }}"
    );
    assert_none(failures("threaded", || Build::new().source("a.c", &source)));
    let program = Build::new().source("a.c", &source).program().unwrap();
    assert!(program.image().debug.symbol("main").unwrap().size < 600 * 80);
}

/// Each is past a point where the compiler does less, to keep its time linear.
#[test]
fn deep_and_crowded_functions_compute_the_same() {
    let each = |count: u32, text: &dyn Fn(u32) -> String| (1..=count).map(text).collect::<String>();
    let nested = format!(
        "volatile int one = 1; int total;
        int main(void) {{ int sum = 0; {} sum++, total += 2; return sum != 16 || total != 32; }}",
        each(20, &|n| format!("for (int i{n} = 0; i{n} < one + ({n} % 5 == 0); i{n}++) "))
    );
    let chain = format!(
        "volatile int one = 1; static int f0(int x) {{ return x; }} {}
        int main(void) {{ return f150(0) != 150 * 151 / 2; }}",
        each(150, &|n| format!("static int f{n}(int x) {{ return f{}(x + one) + x; }}", n - 1))
    );
    let crowded = format!(
        "volatile int one = 1, total; int main(void) {{ {} {} return total != 800 * 801 / 2; }}",
        each(800, &|n| format!("int v{n} = one + {n} - 1;")),
        each(800, &|n| format!("if (one) total += v{n};"))
    );
    let arms = format!(
        "volatile int one = 1, last = 260;
        int main(void) {{ int x = last, y = one; {} {} ; return {} 0 != 260 + 4; }}",
        each(260, &|n| format!("int v{n} = y;")),
        each(260, &|n| format!("if (x == {n}) v{n} = one * 5; else ")),
        each(260, &|n| format!("v{n} + "))
    );
    let shapes = [("nested", nested), ("chain", chain), ("crowded", crowded), ("arms", arms)];
    for (name, source) in shapes {
        assert_none(failures(name, || Build::new().source("a.c", &source)));
    }
}
