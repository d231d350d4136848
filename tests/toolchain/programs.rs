//! Start-up code, and C and assembly linked together.

use std::fs;

use spu_fragments::Build;

use crate::common::shared;
use crate::references::readelf;
use crate::{run, run_source};

#[test]
fn gccs_assembly_runs_with_our_start_up_code_and_printf() {
    let Some(folder) = shared("kernels") else { return };
    for name in ["grid", "joints", "particles", "states", "steer"] {
        let run = run(Build::new().file(folder.join(format!("{name}.gcc.s"))));
        assert_eq!(run.text, fs::read_to_string(folder.join(format!("{name}.expected"))).unwrap());
        assert_eq!(run.result.unwrap(), 0);
    }
}

#[test]
fn assembly_prints_and_exits_through_the_library() {
    let source = "main: ila $3, text; brsl $lr, puts; il $3, '!'; brsl $lr, putchar
                  il $3, 0x107; brsl $lr, exit; .rodata; text: .string \"100%\"";
    let run = run_source("a.s", source);
    assert_eq!((&*run.text, run.result.unwrap()), ("100%\n!", 7));
}

#[test]
fn main_gets_the_three_arguments() {
    let source = "int main(long long spu, long long input, long long size) {
                      return spu == 0 && input > 0 && input % 128 == 0 ? size / 64 : 1;
                  }";
    assert_eq!(run_source("a.c", source).result.unwrap(), 64);
}

#[test]
fn c_and_preprocessed_assembly_share_a_header_and_unused_c_is_dropped() {
    let build = Build::new()
        .header("scale.h", "#define SHIFT 3\n#ifndef __ASSEMBLER__\nint scale(int);\n#endif")
        .source("a.S", "#include \"scale.h\"\n# a comment\n.global scale\nscale: shli $3, $3, SHIFT\nbi $lr")
        .source("b.c", "#include \"scale.h\"\nint absent(void), spare[9];\nint unused(void) { return absent(); }")
        .source("c.c", "#include \"scale.h\"\nint main(void) { return scale(N); }")
        .define("N", 5);
    let program = build.program().unwrap();
    let debug = &program.image().debug;
    assert_eq!((debug.symbol("unused"), debug.symbol("spare")), (None, None));
    assert_eq!(debug.line(debug.symbol("scale").unwrap().address).unwrap().to_string(), "a.S:4");
    assert_eq!(run(build).result.unwrap(), 40);
}

#[test]
fn errors_after_compiling_point_into_the_c() {
    let cases = [
        ("int helper(void);\nint main(void) {\n  return helper() + 1;\n}", "a.c:3:10"),
        ("extern int x;\nint *p = &x;\nint main(void) { return *p; }", "undefined symbol `x`"),
        ("int main(void) {\n  asm volatile(\"ai $3, $3, 9999\");\n}", "a.c:2:3"),
    ];
    for (source, part) in cases {
        let error = Build::new().source("a.c", source).program().unwrap_err().to_string();
        assert!(error.contains(part) && error.contains("--> a.c:"), "{error}");
    }
    let error = Build::new().source("a.S", "#define BIG 9999\n\n_start: ai $3, $3, BIG").program();
    assert!(error.unwrap_err().to_string().contains("a.S:3:"));
}

#[test]
fn dwarf_describes_types_and_globals() {
    let source =
        "typedef struct truck { vector float at; unsigned gear : 3; struct truck *next; } Truck;
                  enum mode { IDLE = -1 } mode; Truck fleet[4];
                  void update(const char *name, ...) { fleet[*name].gear = mode; }";
    let fragment = Build::new().source("a.c", source).fragment().unwrap();
    let Some(text) = readelf(&fragment.to_elf(), &["--debug-dump=info"]) else { return };
    let fleet = fragment.load(0).unwrap().debug.symbol("fleet").unwrap().address;
    let location = format!("(DW_OP_addr: {fleet:x})");
    for part in [
        "Truck",
        "GNU_vector",
        "bit_size : (udata) 3",
        "bit_offset: (udata) 128",
        "IDLE",
        "update",
        &location,
    ] {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
}

#[test]
fn the_manuals_example_counts_down() {
    let manual = include_str!("../../docs/assembly.md");
    let example =
        manual.split("```").find_map(|block| block.strip_prefix("asm file:count.s")).unwrap();
    let run = run_source("count.s", example);
    assert_eq!((&*run.text, run.result.unwrap()), ("3\n2\n1\n", 0));
}
