//! A project in two folders, whose Makefiles know only of GCC.
#![cfg(unix)]

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::common::{Desk, Output, skip};

const RULES: &str = "\
CC = spu-gcc
AR = spu-ar
RANLIB = spu-ranlib
CFLAGS = -O3 -W -Wall -funroll-loops -mdual-nops -ffunction-sections -I$(TOP)/include -MMD -MP
ASFLAGS = -I$(TOP)/include -MMD -MP
-include $(wildcard *.d)
";

const FILES: &[(&str, &str)] = &[
    ("rules.mk", RULES),
    (
        "Makefile",
        "TOP = .\n\
         game.elf: main.o lib/libsums.a\n\t$(CC) -Wl,-N,--gc-sections -o $@ main.o -Llib -lsums -lm\n\
         lib/libsums.a: FORCE\n\t$(MAKE) -C lib\n\
         FORCE:\n\
         include rules.mk\n",
    ),
    (
        "lib/Makefile",
        "TOP = ..\n\
         libsums.a: sum.o scale.o\n\t$(AR) -rc $@ $^\n\t$(RANLIB) $@\n\
         include ../rules.mk\n",
    ),
    ("include/shift.h", "#define SHIFT 1\n"),
    ("include/sums.h", "int calls;\nint sum(const int *values, int count), scale(int value);\n"),
    ("lib/scale.S", "#include \"shift.h\"\n.global scale\nscale: shli $3, $3, SHIFT\nbi $lr\n"),
    (
        "lib/sum.c",
        "#include \"sums.h\"\nint sum(const int *values, int count) {\n    calls++;\n\
         \x20   return count ? values[count - 1] + sum(values, count - 1) : 0;\n}\n",
    ),
    (
        "main.c",
        "#include <stdio.h>\n#include <sums.h>\nint values[] = {1, 2, 3};\n\
         int main(long long spu, long long input, long long size) {\n\
         \x20   int total = scale(sum(values, 3 + size));\n    printf(\"%d %d\", total, calls);\n}\n",
    ),
];

/// The commands that `make` runs, with `spu` on the path under its own name and those of GNU's tools.
fn make(desk: &Desk, variables: &[&str]) -> String {
    let path = format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("make");
    let output = Output::of(command.args(variables).env("PATH", path).current_dir(desk.path("")));
    assert!(output.status == 0 && output.stderr.is_empty(), "{output:?}");
    output.stdout
}

fn project() -> Option<Desk> {
    if Command::new("make").arg("--version").output().is_err() {
        skip("make");
        return None;
    }
    let desk = Desk::new(FILES);
    std::fs::create_dir(desk.path("bin")).unwrap();
    for name in ["spu", "spu-gcc", "spu-ar", "spu-ranlib"] {
        symlink(env!("CARGO_BIN_EXE_spu"), desk.path("bin").join(name)).unwrap();
    }
    let long_ago = SystemTime::now() - Duration::from_secs(100);
    for (name, _) in FILES {
        File::open(desk.path(name)).unwrap().set_modified(long_ago).unwrap();
    }
    Some(desk)
}

#[test]
fn make_builds_a_library_and_a_program_and_again_after_a_header_changes() {
    let Some(desk) = project() else { return };
    let tools = ["CC=spu cc", "AR=spu ar", "RANLIB=spu ar s"];
    make(&desk, &tools);
    assert_eq!(desk.spu(0, "run game.elf").stdout, "12 4");
    assert!(!make(&desk, &tools).contains("spu "));

    desk.write("include/shift.h", "#define SHIFT 2\n");
    let commands = make(&desk, &tools);
    assert!(commands.contains("scale.S") && !commands.contains(".c"), "{commands}");
    assert_eq!(desk.spu(0, "run game.elf").stdout, "24 4");
}

#[test]
fn a_fault_in_a_library_quotes_its_line_from_its_own_folder() {
    let Some(desk) = project() else { return };
    make(&desk, &[]);
    desk.write("input", "1");
    let fault = desk.spu(125, "run game.elf --input input").stderr;
    for part in ["bad-pointer", "sum.c:4", "values[count - 1] + sum"] {
        assert!(fault.contains(part), "{fault}");
    }
}
