//! `spu cc` and `spu ar`: what each kind of flag does, or that it is refused.

use std::fs;

use spu_fragments::Program;

use crate::common::{Desk, shared};

const EMPTY_MAIN: &str = "int main(void) { return 0; }";

/// Links with these arguments, and gives what the program prints.
#[track_caller]
fn printed(desk: &Desk, arguments: &str) -> String {
    desk.spu(0, &format!("cc {arguments}"));
    desk.spu(0, "run a.out").stdout
}

/// What `printf` prints of its arguments in a program that is built with `flags`.
#[track_caller]
fn printf(flags: &str, declarations: &str, arguments: &str) -> String {
    let source = format!(
        "#include <float.h>\n#include <limits.h>\n#include <stdint.h>\n#include <stdio.h>\n\
         #define BITS(x) ((union {{ float f; unsigned u; }}){{ x }}.u)\n\
         {declarations}\nint main(void) {{ printf({arguments}); }}"
    );
    printed(&Desk::new(&[("a.c", &source)]), format!("a.c {flags}").trim_end())
}

fn text(desk: &Desk, name: &str) -> String {
    String::from_utf8(desk.read(name)).unwrap()
}

fn linked(desk: &Desk) -> Program {
    Program::from_elf(&desk.read("a.out")).unwrap()
}

#[test]
fn the_defaults_are_those_of_gcc() {
    let floats = "BITS(0.1f), BITS(1.0f / 3), BITS(0.1), BITS(0.99999999999999999999f), BITS(0.5f)";
    let expected = "3dcccccc 3eaaaaaa 3dcccccc 3f7fffff 3f000000";
    assert_eq!(printf("", "", &format!("\"%x %x %x %x %x\", {floats}")), expected);
    let limits = "\"%x %x %d %.3g\", BITS(FLT_MAX), BITS(__builtin_inff()), FLT_MAX_EXP, 6e38f";
    assert_eq!(printf("-O2", "", limits), "7fffffff 7fffffff 129 6e+38");
    assert_eq!(printf("", "#include <math.h>\ndouble none = NAN;", "\"%g\", none"), "nan");
    let macros = "__GNUC__, __STDC_VERSION__, __STDC_HOSTED__, _Generic((intptr_t)0, long: 1)";
    assert_eq!(printf("", "", &format!("\"%d %ld %d %d\", {macros}")), "9 201710 1 1");
    let old = "int n = 3; int none(void) {} int f(void) { return 1 + none(); }\n\
               vector int mixed(vector unsigned char v) { return v; }\n\
               __attribute__((noinline)) int called(void) { return !!__builtin_return_address(0); }";
    let uses = "\"%g %g %d %d\", tan(0), fmaxf(1, 2), __sync_add_and_fetch(&n, 2), called()";
    assert_eq!(printf("-O2", old, uses), "0 2 5 1");
}

#[test]
fn flags_change_the_language() {
    let chars = "\"%d %d %d %d\", (char)200, '\\xff', \"\\xff\"[0], CHAR_MIN";
    for (flags, declarations, arguments, expected) in [
        ("", "", chars, "200 255 255 0"),
        ("-fsigned-char", "", chars, "-56 -1 -1 -128"),
        ("-fshort-enums", "enum E { A = 200 };", "\"%d\", (int)sizeof(enum E)", "1"),
        ("-fpack-struct=2", "struct S { char c; int i; };", "\"%d\", (int)sizeof(struct S)", "6"),
        ("-fpack-struct", "", "\"%d\", (int)sizeof(__builtin_va_list)", "32"),
        ("-fsingle-precision-constant", "", "\"%d\", (int)sizeof 0.1", "4"),
        ("-std=gnu99", "", "\"%ld\", __STDC_VERSION__", "199901"),
        ("-ansi", "int restrict = __STRICT_ANSI__;", "\"%d\", restrict", "1"),
        ("-DA=1 -UA -U__ELF__ -D F(x)=x+1", "int A, __ELF__;", "\"%d\", F(A + __ELF__)", "1"),
        (
            "-ffp-contract=off -O2",
            "volatile float x = 1 + 0x1p-23f;",
            "\"%a\", x * x - 1",
            "0x1p-22",
        ),
    ] {
        assert_eq!(printf(flags, declarations, arguments), expected, "{flags}");
    }
}

#[test]
fn an_immediate_that_is_not_constant_gives_what_a_constant_does() {
    let names = "ai ahi sfi sfhi andi andhi andbi ori orhi orbi xori xorhi xorbi ceqi ceqhi ceqbi cgti \
        cgthi cgtbi clgti clgthi clgtbi mpyi mpyui shli shlhi roti rothi rotmi rothmi rotmai rotmahi \
        shlqbii rotqbii rotqmbii shlqbyi rotqbyi rotqmbyi";
    let checks = names.split_whitespace().map(|name| format!("BOTH({name}, 3) BOTH({name}, -5)"));
    let source = format!(
        "#include <spu_intrinsics.h>\n#include <string.h>\n\
         #define BOTH(name, k) n = k, a = si_##name(v, k), b = si_##name(v, n); \
             if (memcmp(&a, &b, 16)) return #name;\n\
         qword v = (qword)(vec_int4){{3, -5, 0x03FB0003, 0x8421FFFB}}, a, b; volatile int n;\n\
         const char *first_wrong(void) {{ {} return \"none\"; }}",
        checks.collect::<Vec<_>>().join(" ")
    );
    assert_eq!(printf("", &source, "\"%s\", first_wrong()"), "none");
}

#[test]
fn fixed_registers_are_left_alone() {
    let desk = Desk::new(&[("a.c", "int g(int); int f(int a, int b) { return g(a) + g(b) + a; }")]);
    let uses_saved = |flags: &str| {
        let assembly = desk.spu(0, &format!("cc -O2 -S -o - a.c{flags}")).stdout;
        (80..128).any(|register| assembly.contains(&format!("${register}")))
    };
    assert!(uses_saved("") && !uses_saved(" -mfixed-range=80-127"));
    let sum = "int sum(int n) { return n ? sum(n - 1) * 2 + n : 0; }";
    assert_eq!(printf("-O2 -mfixed-range=80-127", sum, "\"%d\", sum(3)"), "11");
}

#[test]
fn position_independent_code_runs_where_it_is_copied_to() {
    let desk = Desk::new(&[("a.c", include_str!("moved.c")), ("b.c", "int n, *p = &n;")]);
    for level in ["-O0", "-O2"] {
        assert_eq!(printed(&desk, &format!("{level} -fpic -DMOVES=0 a.c")), "here\n! 80 1\n");
        desk.spu(0, &format!("cc {level} -fpic -DMOVES -c a.c"));
        desk.spu(0, "cc a.o");
        assert_eq!(desk.spu(0, "run a.out --no-check").stdout, "here\n! 80 1\n");
    }
    assert!(desk.spu(0, "cc -fPIC -c b.c").stderr.contains("will not move"));
}

#[test]
fn ea_pointers_reach_main_memory() {
    let desk = Desk::new(&[("a.c", include_str!("ea.c")), ("in", &"\0".repeat(1 << 16))]);
    for level in ["-O0", "-O2"] {
        assert_eq!(desk.spu(0, &format!("cc {level} a.c")).stderr, "");
        assert_eq!(desk.spu(0, "run a.out --input in --output out").stdout, "");
        let words = desk.read("out");
        let word = |index: usize| i32::from_be_bytes(words.as_chunks().0[index]);
        assert_eq!([0, 3, 4095, 8191].map(word), [77, -3, 4096, 4095]);
    }
    for (source, flag, message) in [
        ("extern __ea int x;", "-O0", "itself `__ea`"),
        ("int *f(__ea int *p) { return p; }", "-O0", "`int *` is needed"),
        ("__ea int *p;", "-mea64", "use -mea32"),
    ] {
        desk.write("b.c", source);
        assert!(desk.spu(1, &format!("cc -c {flag} b.c")).stderr.contains(message), "{source}");
    }
}

#[test]
fn a_flag_that_is_not_honoured_is_harmless_or_refused() {
    let desk = Desk::new(&[("a.c", EMPTY_MAIN)]);
    desk.spu(0, "cc -O3 a.c -o plain");
    let harmless = "-g -W -Wall -Winline -Wno-main -funroll-loops -fschedule-insns -fmodulo-sched \
        -ftree-vectorize -finline-limit=5000 -mdual-nops -ffast-math -fno-builtin -ffreestanding \
        -ffunction-sections -fdata-sections -fno-exceptions -fno-rtti -msafe-dma -march=cell -mea32 \
        --param max-unrolled-insns=9 -I absent -lm -lmisc -lsputhread -Wl,-N,--cref,--sort-common \
        -Wl,--sort-section=alignment -Wl,--local-store=0:0x3ffff -Wl,-(,-) -save-temps \
        -fdump-tree-all";
    assert_eq!(desk.spu(0, &format!("cc -O3 a.c -o flagged {harmless}")).stderr, "");
    assert!(desk.read("plain") == desk.read("flagged"));
    for flag in [
        "-ftrapv",
        "-fshort-wchar",
        "-fno-such-thing",
        "-march=celledp",
        "-mfixed-range=70-80",
        "-shared",
        "-pg",
        "-std=c2y",
        "-xfortran",
        "-Tscript.ld",
        "-Wl,--auto-overlay",
        "-Wl,-Tdata=100",
        "-Wl,--emit-fixups",
        "-Wl,-export-dynamic",
        "-Wa,--apuasm",
        "-undef",
        "-lang-asm",
    ] {
        let output = crate::common::spu(&desk.path(""), &["cc", "a.c", flag]);
        assert!(output.status != 0 && !desk.path("a.out").exists(), "{flag}: {output:?}");
    }
    assert!(desk.spu(2, "cc a.c -o").stderr.contains("-o needs a value"));
    assert!(desk.spu(1, "cc a.c -lgame").stderr.contains("libgame.a"));
    assert!(desk.spu(1, "cc -c a.c -o a.c").stderr.contains("is an input"));
    assert!(desk.spu(1, "cc a.c -Wl,--local-store=0:0xf").stderr.contains("outside"));
}

#[test]
fn warnings_are_shown_dropped_or_fatal() {
    let desk = Desk::new(&[("a.c", "int main(void) { return other(); }")]);
    assert!(desk.spu(1, "cc -c -Werror a.c").stderr.contains("`other` is called but not declared"));
    assert_eq!(desk.spu(0, "cc -fsyntax-only -w -Werror a.c").stderr, "");
    assert!(!desk.path("a.o").exists());
    assert!(desk.spu(0, "cc -c a.c").stderr.contains("warning") && desk.path("a.o").exists());
}

#[test]
fn headers_are_looked_for_in_gccs_order() {
    let desk = Desk::new(&[
        ("src/a.c", "#include \"q.h\"\n#include <n.h>\n#include <late.h>\nFIRST"),
        ("first.h", "#define FIRST first"),
        ("quoted/q.h", "quoted"),
        ("one/q.h", "wrong"),
        ("one/n.h", "one\n#include_next <n.h>"),
        ("two/n.h", "two"),
        ("after/late.h", "late"),
        ("flags", "-isystem two '-Ione'"),
        ("b.c", "#include <stddef.h>\n#include <stdio.h>"),
    ]);
    let flags = "@flags -iquote quoted -idirafter after -include first.h";
    let output = desk.spu(0, &format!("cc -E -P src/a.c {flags}")).stdout;
    assert_eq!(
        output.split_whitespace().collect::<Vec<_>>(),
        ["quoted", "one", "two", "late", "first"]
    );
    assert!(desk.spu(0, "cc -E -dM first.h").stdout.contains("#define FIRST first\n"));
    assert!(desk.spu(1, "cc -c -nostdinc b.c").stderr.contains("cannot find `stdio.h`"));
}

#[test]
fn dependency_files_name_the_headers() {
    let desk = Desk::new(&[
        ("src/a.c", "#include \"a b$.h\"\n#include <stdio.h>"),
        ("src/a b$.h", ""),
        ("out/keep", ""),
    ]);
    let header = "src/a\\ b$$.h";
    let rule = |target: &str| format!("{target}: src/a.c \\\n {header}\n");
    assert_eq!(desk.spu(0, "cc -MM src/a.c").stdout, rule("a.o"));
    desk.spu(0, "cc -c -MMD -MP src/a.c -o out/b.o");
    assert_eq!(text(&desk, "out/b.d"), rule("out/b.o") + header + ":\n");
    desk.spu(0, "cc -c -Wp,-MD,deps -MT x -MQ $y src/a.c");
    assert_eq!(text(&desk, "deps"), rule("x $$y"));
}

#[test]
fn common_symbols_become_one_object() {
    let desk = Desk::new(&[
        (
            "a.c",
            "int count, table[2]; const int limit; void add(void);\n\
                 int main(void) { add(); add(); return printf(\"%d %d %d\", count, table[1], limit) < 0; }",
        ),
        ("b.c", "int count, table[2]; void add(void) { count++; table[1] += 5; }"),
        ("c.c", "const int limit = 9;"),
    ]);
    desk.spu(0, "cc -O2 -c a.c b.c c.c");
    desk.spu(0, "ar rcs libc9.a c.o");
    assert_eq!(printed(&desk, "a.o b.o -L. -lc9"), "2 10 9");
    assert_eq!(printed(&desk, "a.c b.c"), "2 10 0");
    assert!(desk.spu(1, "cc -fno-common a.c b.c").stderr.contains("`count` is defined twice"));

    desk.write(
        "d.c",
        "char first[16], line[256]; int main(void) { printf(\"%d\", (int)line % 1024); }",
    );
    desk.write("e.c", "char line[128] __attribute__((aligned(1024)));");
    desk.spu(0, "cc -r d.c e.c -o both.o");
    assert_eq!([printed(&desk, "d.c e.c"), printed(&desk, "both.o")], ["0", "0"]);
}

#[test]
fn a_standard_main_gets_its_command_line() {
    let echo = "#include <stdio.h>\n#include <stdlib.h>
        __attribute__((constructor)) static void early(void) { free(malloc(100000)); }
        int main(int argc, char **argv) { while (*argv) printf(\"[%s]\", *argv++); return argc; }";
    let desk = Desk::new(&[("a.c", echo), ("input", "text")]);
    desk.spu(0, "cc -O2 -mstdmain a.c -o echo");
    assert_eq!(desk.spu(1, "run echo").stdout, "[echo]");
    assert_eq!(desk.spu(4, "run echo --input input -- -v  née").stdout, "[echo][-v][][née]");
    assert!(desk.spu(2, "run echo --arg 1").stderr.contains("in place of --arg"));
    let long = format!("run echo -- {}", "x".repeat(20_000));
    assert!(desk.spu(1, &long).stderr.contains("the most is 16384"));
    assert!(desk.spu(2, "run a.c -- word").stderr.contains("-mstdmain"));
}

#[test]
fn constructors_and_destructors_run_in_order() {
    let announce = |name: &str, attribute: &str| {
        format!("__attribute__(({attribute})) void {name}(void) {{ printf(\"{name} \"); }}\n")
    };
    let a = announce("c", "constructor")
        + &announce("a", "constructor(101)")
        + &announce("z", "destructor(101)")
        + &announce("x", "destructor")
        + &announce("i", "used")
        + &announce("d", "used")
        + "int main(long long spu, long long input, long long size) { printf(\"%lld \", size); }";
    let b = announce("b", "constructor(102)") + &announce("y", "destructor(102)");
    let others = ".section .init, \"ax\"\nbrsl $lr, i\n.section .init_array, \"aw\"\n.long d";
    let desk = Desk::new(&[("a.c", &a), ("b.c", &b), ("c.s", others), ("input", "12345")]);
    desk.spu(0, "cc -O2 -c a.c b.c c.s");
    desk.spu(0, "cc a.o b.o c.o -Wl,--gc-sections");
    assert_eq!(desk.spu(0, "run a.out --input input").stdout, "i a b c d 5 x y z ");
    assert!(desk.spu(1, "build b.c --entry b -o b.elf").stderr.contains("never exits"));
}

#[test]
fn the_linkers_options_are_honoured() {
    let desk = Desk::new(&[
        (
            "a.c",
            "extern char N[]; int f(void), alias(void); int spare(void) { return 0; }\n\
                 int main(void) { printf(\"%d %d %d\", (int)N, f(), alias()); }",
        ),
        ("f.c", "int f(void) { return 1; } int g(void) { return 2; }"),
        ("wrap.c", "int __real_f(void); int __wrap_f(void) { return __real_f() + 10; }"),
        ("extra.c", "int extra(void) { return 3; }"),
        ("start.s", ".global go\ngo: stop 0x2007"),
    ]);
    desk.spu(0, "cc -c a.c f.c wrap.c extra.c start.s");
    desk.spu(0, "ar -rc libf.a f.o extra.o");
    let base = "a.o -L. -lf -Wl,--defsym,N=1K+0x10,--defsym=alias=g";
    let has = |name: &str| linked(&desk).image().debug.symbol(name).is_some();
    assert_eq!(printed(&desk, base), "1040 1 2");
    assert!(has("spare") && !has("extra"));
    assert_eq!(
        printed(&desk, &format!("{base} wrap.o -Wl,--wrap=f,--gc-sections -u extra")),
        "1040 11 2"
    );
    assert!(!has("spare") && has("extra"));
    desk.spu(0, &format!("cc -Wl,--whole-archive {base}"));
    assert!(has("extra"));

    let placed = "-Wl,-Ttext-segment=0x3000,--defsym=__stack=0x1fff0,-Map,map,-q";
    assert_eq!(printed(&desk, &format!("{base} {placed}")), "1040 1 2");
    assert_eq!(linked(&desk).image().entry, 0x3000);
    assert!(
        text(&desk, "map").lines().any(|it| it.starts_with("0x03000") && it.ends_with("_start"))
    );
    if let Some(relocations) = crate::references::readelf(&desk.read("a.out"), &["--relocs"]) {
        assert!(relocations.contains("R_SPU_ADDR18") && relocations.contains("R_SPU_REL16"));
    }

    assert_eq!(printed(&desk, &format!("{base} -Wl,--section-start,.init=0x4000")), "1040 1 2");
    assert_eq!(linked(&desk).image().entry, 0x4000);

    desk.spu(0, "cc -nostdlib start.o -Wl,--entry,go");
    desk.spu(7, "run a.out");
    assert!(desk.spu(1, &format!("cc -nostartfiles {base}")).stderr.contains("needs `_start`"));
    assert!(desk.spu(1, &format!("cc -nodefaultlibs {base}")).stderr.contains("add `-lc`"));
    desk.spu(0, &format!("cc -nodefaultlibs {base} -lc"));

    desk.spu(0, "cc -nostdlib -Wl,-r a.o libf.a -o both.o");
    assert_eq!(printed(&desk, "both.o -Wl,--defsym=N=4,--defsym=alias=g"), "4 1 2");
    let program = linked(&desk);
    let debug = &program.image().debug;
    assert_eq!(debug.line(debug.symbol("g").unwrap().address).unwrap().to_string(), "f.c:1");
    assert!(desk.spu(1, "cc -r f.o f.o -o twice.o").stderr.contains("defined twice"));
}

#[test]
fn assembly_takes_a_language_and_symbols_from_the_command_line() {
    let source = "#define TWICE(n) ((n) * 2)\n.include \"inc/more\"\n\
                  .global main\nmain: il $3, TWICE(A) + B + C\nbi $lr";
    let desk = Desk::new(&[("src/a.s", source), ("inc/more", "C = 1")]);
    desk.spu(0, "cc -x assembler-with-cpp -DA=10 -Wa,--defsym,B=2 src/a.s");
    desk.spu(23, "run a.out");
}

#[test]
fn archives_are_made_changed_and_read() {
    let long = "a_name_of_over_sixteen_letters.o";
    let desk = Desk::new(&[("one/x", "1"), ("two/x", "22"), ("y", "y"), (long, "long")]);
    assert!(desk.spu(0, &format!("ar r lib.a one/x two/x {long}")).stderr.contains("creating"));
    desk.write("one/x", "333");
    assert_eq!(desk.spu(0, "ar ruv lib.a one/x y").stdout, "r - one/x\na - y\n");
    desk.spu(0, "ar q lib.a y");
    desk.spu(0, "ar s lib.a");
    assert_eq!(desk.spu(0, "ar t lib.a").stdout, format!("x\nx\n{long}\ny\ny\n"));
    assert_eq!(desk.spu(0, "ar p lib.a").stdout, "33322longyy");
    desk.spu(0, "ar -d lib.a x y");
    desk.spu(0, "ar x lib.a x");
    assert_eq!(text(&desk, "x"), "22");

    let before = desk.read("lib.a");
    assert!(desk.spu(1, "ar r lib.a y absent.o").stderr.contains("cannot read absent.o"));
    assert!(desk.spu(1, "ar r y x").stderr.contains("not an archive"));
    assert!(desk.spu(2, "ar rT lib.a y").stderr.contains("`T`"));
    assert!(desk.read("lib.a") == before && text(&desk, "y") == "y");
    fs::write(desk.path("cut.a"), &before[..before.len() - 20]).unwrap();
    assert!(desk.spu(1, "cc cut.a").stderr.contains("cut or corrupt"));
}

#[test]
fn gccs_object_and_archive_link_with_ours() {
    let Some(folder) = shared("objects") else { return };
    let desk = Desk::new(&[]);
    for name in ["main.c", "main.expected", "scores.o", "libscores.a"] {
        fs::copy(folder.join(name), desk.path(name)).unwrap();
    }
    for inputs in ["main.c scores.o", "-O2 main.c -L. -lscores", "libscores.a main.c"] {
        assert_eq!(printed(&desk, inputs), text(&desk, "main.expected"), "{inputs}");
    }
    assert_eq!(desk.spu(0, "run main.c libscores.a").stdout, text(&desk, "main.expected"));
}

#[test]
fn libgccs_routines_give_the_right_values() {
    let declarations = "typedef unsigned long long u64; typedef struct { double re, im; } Pair;
        u64 __udivmoddi4(u64, u64, u64 *), __bswapdi2(u64), rest; double __powidf2(double, int);
        int __ffsdi2(u64), __clrsbdi2(u64), __unorddf2(double, double), __addvsi3(int, int);
        Pair __muldc3(double, double, double, double), __divdc3(double, double, double, double);";
    let arguments = "\"%llu %llx %g %d %d %d %d %g %g\", __udivmoddi4(1ULL << 40 | 5, 1 << 20, &rest), \
        __bswapdi2(0x102), __powidf2(2, -3), __ffsdi2(1ULL << 40), \
        __clrsbdi2(-2), __unorddf2(1, __builtin_nan(\"\")), __addvsi3(1, 2), __muldc3(1, 2, 3, 4).im, \
        __divdc3(-5, 10, 3, 4).im";
    assert_eq!(printf("", declarations, arguments), "1048576 201000000000000 0.125 41 62 1 3 10 2");
    let desk = Desk::new(&[("a.c", "int main(void) { return __addvsi3(0x7fffffff, 1); }")]);
    assert!(desk.spu(125, "run a.c").stderr.contains("abort"));
}
