//! Expressions, directives, macros, source lines and errors.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spu_fragments::Build;

use crate::{assert_has, bytes, program};

#[test]
fn expressions_follow_gnu_precedence() {
    let cases: &[(&str, i64)] = &[
        ("1 + 2 * 3", 7),
        ("1 << 2 + 1", 5),
        ("1 + 2 | 4", 7),
        ("2 + 3 & 1", 3),
        ("1 | 2 & 0", 0),
        ("10 - 3 - 2", 5),
        ("-7 / 2", -3),
        ("-7 % 4", -3),
        ("-1 >> 60", 15),
        ("1 << 64", 0),
        ("2 > 1", -1),
        ("1 + 1 == 2", -1),
        ("3 <> 3", 0),
        ("2 && 3", 1),
        ("0 || 0", 0),
        ("!0 + !5", 1),
        ("~5 ^ 1", -5),
        ("0 ! 1", -2),
        ("0x1F + 0b11 + 017 + 10u", 59),
        ("'a + ',' + '\\n' + '#' + '\\x41'", 97 + 44 + 10 + 35 + 65),
        ("later * 2", 42),
    ];
    for (expression, value) in cases {
        let text = format!(".quad {expression}\nlater = 21");
        assert_eq!(bytes(&text), value.to_be_bytes(), "{expression}");
    }
}

#[test]
fn directives_give_the_right_bytes() {
    let cases: &[(&str, &[u8])] = &[
        (".byte 1, -1; .short 0x203; .word 4", &[1, 255, 2, 3, 0, 0, 0, 4]),
        (
            ".octa 0x0102030405060708090a0b0c0d0e0f10",
            &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
        ),
        (
            ".float -1.5, 0f2e0; .double 1",
            &[0xBF, 0xC0, 0, 0, 0x40, 0, 0, 0, 0x3F, 0xF0, 0, 0, 0, 0, 0, 0],
        ),
        (r#".ascii " a;#", "\t\101\"" "/*"; .asciz "é""#, b" a;#\tA\"/*\xC3\xA9\0"),
        (".space 2, 7; .zero 1; .fill 2, 2, 0x102", &[7, 7, 0, 1, 2, 1, 2]),
        (".byte 1; .balign 4, 9; .byte 2; .p2align 3,,2; .org 6", &[1, 9, 9, 9, 2, 0]),
        ("a: .byte b - a, . - a; b:", &[2, 1]),
        ("1: .byte 1f - 1b; 1: .byte 1f - 1b, 0; 1:", &[1, 2, 0]),
        (".byte n; .set n, 1; .byte n; .set n, n + 1; .byte n", &[1, 1, 2]),
        (".set a, b + 1; .set b, c + 1; .byte a; c = 1", &[3]),
        (".byte 1 /* ; \n */, 2 // 3\n.byte 4 # 5", &[1, 2, 4]),
        (".byte 1; .pushsection .data; .byte 2; .popsection; .data; .previous; .byte 3", &[1, 3]),
        (".section .debug_info; .uleb128 x - y; .long z; .text; .cfi_startproc; .byte 1", &[1]),
        (".if 0; .byte 1; .if junk(; .endif; .elseif 1; .byte 2; .else; .byte 3; .endif", &[2]),
        (".ifdef x; .byte 1; .endif; x = 0; .ifdef x; .byte 2; .endif", &[2]),
        (
            ".ifc a b, a b; .byte 1; .endif; .ifnb; .byte 2; .endif; .iflt -1; .byte 3; .endif",
            &[1, 3],
        ),
        (
            "i = 0; .rept 2; .rept 2; .byte i; i = i + 1; .endr; .endr; .rept 0; x; .endr",
            &[0, 1, 2, 3],
        ),
        (r".irp v, 5, 6 7; .byte \v; .endr; .irpc d, 12; .byte \d\()0; .endr", &[5, 6, 7, 10, 20]),
        (
            r".macro m a, b=2, c=3; .byte \a, \b, \c; .endm; m 1; M 4,,5; m c=9, a=1 + 1",
            &[1, 2, 3, 4, 2, 5, 2, 2, 9],
        ),
        (r#".macro m a:req, rest:vararg; .byte \rest, \a; .endm; m "1, 2", 3, 4"#, &[3, 4, 1, 2]),
        (
            r".macro down n; .if \n == 0; .exitm; .endif; .byte \n; down (\n-1); .endm; down 3",
            &[3, 2, 1],
        ),
        (
            r".macro m; .Lx\@: .byte .Lx\@ - _start; .endm; m; m; .purgem m; .macro m; .endm",
            &[0, 1],
        ),
        (r".macro outer n; .macro \n v; .byte \v; .endm; .endm; outer inner; inner 7", &[7]),
        (".BYTE 1", &[1]),
    ];
    for (text, expected) in cases {
        assert_eq!(bytes(text), *expected, "{text}");
    }
}

#[test]
fn other_spellings_give_the_same_instructions() {
    let cases = [
        ("LQD $3, 16($SP)", "lqd $3, 16($1)"),
        ("lqd $3, ($4); lqd $3, (8+8)($4)", "lqd $3, 0($4); lqd $3, 16($4)"),
        (".set v, $5; .equ n, 6; a v, $v, n; a $n, v + 2, $(n * 2)", "a $5, $5, $6; a $6, $7, $12"),
        (
            "c = 21; wrch c, $3; wrch $c, lr; wrch MFC_Cmd, $3",
            "wrch 21, $3; wrch 21, 0; wrch 21, 3",
        ),
        ("ilhu $3, %hi(0x12345); andi $3, $3, 0xFFFFFFF0", "ilhu $3, 1; andi $3, $3, -16"),
        (
            "il $3, ','; top : br top; hbrr 1f, top; 1: nop 127",
            "il $3, 44; br .; hbrr .+4, .-4; nop $127",
        ),
        ("stop; .align 4; stop", "stop; lnop; nop; lnop; stop"),
        (r".macro copy to from; lr \to, \from; .endm; copy $3 $4", "ori $3, $4, 0"),
    ];
    for (text, plain) in cases {
        assert_eq!(bytes(text), bytes(plain), "{text}");
    }
}

#[test]
fn mistakes_are_named_and_placed() {
    let cases: &[(&str, &[&str])] = &[
        ("nop\nai $3, $3, 512", &["a.s:2:12", "512 is not in -512 to 511"]),
        ("il $3, 32768", &["out of range"]),
        ("ila $3, -1", &["out of range"]),
        ("andbi $3, $3, 512", &["out of range"]),
        ("shli $3, $3, 128", &["out of range"]),
        ("csflt $3, $3, 128", &["out of range"]),
        ("stop 0x4000", &["out of range"]),
        ("ai $3, $3, big\nbig = 600", &["a.s:1:", "out of range"]),
        ("a $128, $3, $3", &["128 is not in 0 to 127"]),
        ("lqd $3, 8192($4)", &["out of range"]),
        ("br .+2", &["not a multiple of 4"]),
        ("br .+131072", &["out of range"]),
        ("hbrr 1f, _start; .space 1024; 1: br _start", &["hinted branch", "out of range"]),
        ("ai $3, $4, $5", &["found a register"]),
        ("a $3, $4, $ch5", &["expected a register, found a channel"]),
        ("wrch $MFC_Cnd, $3", &["did you mean `MFC_Cmd`"]),
        ("a $3, $4", &["takes 3 operands, not 2", "a rt, ra, rb"]),
        ("shufv $3, $4, $5, $6", &["did you mean `shufb`"]),
        (".alingn 4", &["unknown directive"]),
        (".byte 1; nop", &["4-byte boundary"]),
        (".long x@ppu", &["`@ppu`", "not supported"]),
        (".float 1e39", &["out of range"]),
        (".long 1 / 0", &["division by 0"]),
        (".long 09", &["`09` is not"]),
        (".bss; .long 1", &["only zeros"]),
        (".balign 3", &["power of two"]),
        ("nop; .org 0", &["cannot move back"]),
        ("x: nop\nx: nop", &["defined twice", "a.s:2:1", "a.s:1:9"]),
        ("br 1f", &["no label `1:` after"]),
        ("br .Lnowhere", &["`.Lnowhere` is not defined"]),
        (".rept later; .endr; later = 4", &["not defined before this line"]),
        (".space never", &["`never` is not defined"]),
        ("a: .space b - a + 1; b:", &["depends on itself"]),
        ("a = b; b = a", &["depends on itself"]),
        (".long _start - x; .data; x:", &["not in the same section"]),
        (".if 1", &["no `.endif`"]),
        (".else", &["without `.if`"]),
        (".macro m", &["no `.endm`"]),
        ("/* nop", &["no `*/`"]),
        (".ascii \"x", &["no end"]),
        (".include \"absent.inc\"", &["cannot find `absent.inc`"]),
        (".error \"too wide\"", &["too wide"]),
        (".macro m x\nil $3, \\x\n.endm\nm 99999", &["a.s:2:1", "expansion of `m`", "a.s:4:1"]),
        ("bad1\nbad2", &["`bad1`", "`bad2`"]),
    ];
    for (text, parts) in cases {
        assert_has(program(text).expect_err(text), parts);
    }
}

#[test]
fn runaway_sources_are_refused() {
    let cases = [
        (".macro m; m; m; .endm; m".to_owned(), "nest more than"),
        (r".macro m x; m \x\x; .endm; m a".to_owned(), "past the limit"),
        (".rept 2000000000; .endr".to_owned(), "past the limit"),
        (".rept 1000; .rept 1000; .rept 1000; .endr; .endr; .endr".to_owned(), "past the limit"),
        (".space 2000000000".to_owned(), "far larger"),
        (format!(".long {}1", "(".repeat(100_000)), "nests more than"),
        (format!(".long {}1", "-".repeat(100_000)), "nests more than"),
    ];
    for (text, part) in cases {
        assert_has(program(&text).unwrap_err(), &[part]);
    }
    let endless = Build::new().source("a.s", ".include \"a.s\"").program();
    assert_has(endless.unwrap_err(), &["nest more than"]);
    assert_eq!(bytes(&format!(".byte 0{}; x = 0", "+x".repeat(100_000))), [0]);
}

#[test]
fn doubtful_lines_draw_warnings() {
    assert_has(program("rotmi $3, $3, 4").unwrap().warnings(), &["negative count: -4"]);
    assert_has(program("lqd $3, 20($4)").unwrap().warnings(), &["20, does not fit and becomes 16"]);
    assert_has(program("andbi $3, $3, 257").unwrap().warnings(), &["257, does not fit"]);
    assert_has(program(".short 65537, 0").unwrap().warnings(), &["becomes 1"]);
    assert!(program(".short ~0x8000, 0").unwrap().warnings().is_empty());
    assert_has(program("\n#define N 4").unwrap().warnings(), &["a.s:2:1", "`.S`"]);
    assert!(program("rotmi $3, $3, -4 # define nothing").unwrap().warnings().is_empty());
}

#[test]
fn code_is_credited_to_the_users_line() {
    let source = ".include \"ours.inc\"\n_start: nop\ntwice\n.rept 2\nlnop\n.endr\n\
                  .file 1 \"x.c\"\n.loc 1 70 3 view .LVU1\nnop\nnop\n.loc 1 0\nnop";
    let program = Build::new()
        .system_header("ours.inc", ".macro once\nnop\n.endm\n.macro twice\nonce\nonce\n.endm")
        .source("a.s", source)
        .program()
        .unwrap();
    let line = |index: u32| program.image().debug.line(index * 4).map(ToString::to_string);
    let lines: Vec<_> = (0..8).map(|index| line(index).unwrap_or_default()).collect();
    assert_eq!(lines, ["a.s:2", "a.s:3", "a.s:3", "a.s:5", "a.s:5", "x.c:70", "x.c:70", ""]);
}

#[test]
fn integer_definitions_reach_assembly() {
    let build = Build::new().define("N", "1 << 4").define("TYPE", "unsigned int");
    let program = build.source("a.s", "_start: .long N").program().unwrap();
    assert_eq!(crate::word_at(program.image(), 0), 16);
}

const TOKENS: &[&str] = &[
    "\n",
    "\n",
    "\n",
    ";",
    " ",
    " ",
    ",",
    ",",
    ":",
    "(",
    ")",
    "\"",
    "'",
    "\\",
    "\\x",
    "\\@",
    "#",
    "/*",
    "*/",
    "=",
    "-",
    "+",
    "*",
    "/",
    "<<",
    "@h",
    "$",
    "$3",
    "$x",
    ".",
    "x",
    "y",
    "é",
    "1",
    "1f",
    "1b",
    "0",
    "4",
    "-1",
    "0x7fffffffffffffff",
    "a ",
    "lqd ",
    "br ",
    "hbrr ",
    "ila ",
    "wrch ",
    ".long ",
    ".byte ",
    ".octa ",
    ".float ",
    ".ascii ",
    ".set ",
    ".org ",
    ".align ",
    ".space ",
    ".fill ",
    ".comm ",
    ".weak ",
    ".global ",
    ".size ",
    ".section ",
    ".bss",
    ".data",
    ".section .comment",
    ".macro ",
    ".endm",
    ".exitm",
    ".rept ",
    ".irp ",
    ".irpc ",
    ".endr",
    ".if ",
    ".ifc ",
    ".else",
    ".endif",
    ".loc ",
    ".file ",
    ".altmacro",
    ".struct ",
    ".subsection ",
    ".weakref ",
    ".sleb128 ",
    "LOCAL ",
    "%",
    "<",
    ">",
    "&",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_builds_or_gets_an_error(tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..16)) {
        match program(&tokens.concat()) {
            Ok(program) => prop_assert!(program.image().debug.symbol("_start").is_some()),
            Err(error) => prop_assert!(!error.to_string().contains("ELF file"), "{error}"),
        }
    }
}

#[test]
fn eqv_is_evaluated_at_each_use() {
    let text = "n = 1; .eqv next, n + 1; .equiv fixed, n + 1; .eqv here, . - _start
        .byte next; n = 4; .byte 2 * next, fixed; .byte here";
    assert_eq!(bytes(text), [2, 10, 2, 3]);
    assert_has(program(".eqv x, 1; .eqv x, 2").unwrap_err(), &["defined twice"]);
    assert_has(program(".eqv x, x + 1; .long x").unwrap_err(), &["nests more than"]);
    let doubling: String = (0..40).map(|n| format!(".eqv x{}, x{n} + x{n}\n", n + 1)).collect();
    assert_has(program(&format!("x0 = 1\n{doubling}")).unwrap_err(), &["1000 terms"]);
}
