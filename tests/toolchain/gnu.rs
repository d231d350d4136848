//! Our assembler, objects and archives against GNU's tools for the SPU, which `.ci/binutils` builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use spu_fragments::{Object, read_object};

use crate::common::{Desk, Output, shared, skip};

fn has_binutils() -> bool {
    let found = Command::new("spu-elf-ld").arg("--version").output().is_ok();
    if !found {
        skip("spu-elf-ld");
    }
    found
}

/// Runs a line such as `as a.s -o a.o`.
#[track_caller]
fn gnu(desk: &Desk, line: &str) -> Output {
    let (tool, arguments) = line.split_once(' ').unwrap();
    let mut command = Command::new(format!("spu-elf-{tool}"));
    let output = Output::of(command.args(arguments.split(' ')).current_dir(desk.path("")));
    assert_eq!(output.status, 0, "{line}: {}", output.stderr);
    output
}

fn files(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect()
}

/// The bytes that GNU ld makes of an object. Sections are padded alike, since only GNU as rounds up
/// their sizes, and a symbol from elsewhere is 0.
fn linked_bytes(desk: &Desk, name: &str) -> Vec<u8> {
    let object: Object = read_object(name, &desk.read(name)).unwrap();
    let mut names: Vec<_> =
        object.sections.iter().filter(|it| it.size > 0).map(|it| &it.name).collect();
    names.sort();
    names.retain(|name| !name.starts_with(".bss") && !name.starts_with(".eh_frame"));
    let place = |name| format!("{name} ALIGN(128) : {{ *({name}) }}\n");
    let places: String = names.iter().map(place).collect();
    let rest = ".bss 0x20000 : { *(.bss .bss.*) *(SORT(COMMON)) } /DISCARD/ : { *(*) }";
    desk.write("script", &format!("SECTIONS {{ {places} {rest} }}"));
    let flags = "-T script -e 0 --unresolved-symbols=ignore-all --no-overlays";
    gnu(desk, &format!("ld {flags} {name} -o linked"));
    gnu(desk, "objcopy -O binary linked linked.bin");
    desk.read("linked.bin")
}

#[test]
fn the_assembler_makes_the_bytes_that_gnu_as_does() {
    let Some(shared) = shared("").filter(|_| has_binutils()) else { return };
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/toolchain/gnu");
    let mut paths = files(&own, ".s");
    for folder in ["kernels", "kernels/project", "cxx"] {
        paths.extend(files(&shared.join(folder), ".gcc.s"));
    }
    assert!(paths.len() > 10);
    for path in paths {
        // GNU as 2.40 mistakes GCC's `nop 127` for its own `.nop`, whose operand is a size.
        let text = fs::read_to_string(&path).unwrap();
        let text = text.replace("nop\t127", "nop").replace("nop\t$127", "nop");
        let desk = Desk::new(&[("a.s", &text)]);
        gnu(&desk, "as a.s -o theirs.o");
        desk.spu(0, "cc -c a.s -o ours.o");
        let [theirs, ours] = ["theirs.o", "ours.o"].map(|name| linked_bytes(&desk, name));
        // What GNU as adds to the end of a section is zeros or no-ops.
        let is_padding = |(a, b): (&[u8], &[u8])| {
            b.iter().all(|&byte| byte == 0) && matches!(a, [0 | 0x40, 0 | 0x20, 0, 0])
        };
        let mut words = theirs.chunks(4).zip(ours.chunks(4));
        let differs = words.position(|(a, b)| !a.starts_with(b) && !is_padding((a, b)));
        assert_eq!(differs.map(|word| 4 * word), None, "{}", path.display());
        assert!(!ours.is_empty() && ours.len().abs_diff(theirs.len()) < 128, "{}", path.display());
    }
}

const MAIN: &str =
    "int total, hits[3]; int add(int), (*by_pointer)(int) = add; const char *name(int);
    __attribute__((weak)) int absent(void);
    int main(void) { add(20); by_pointer(name(2)[1] - 'a'); return absent ? 0 : total + hits[1]; }";
const ADD: &str = "int total, hits[3]; int add(int n) { hits[1]++; return total += n; }
    const char *name(int n) { switch (n) { case 0: return \"zero\"; case 1: return \"one\"; \
    case 2: return \"two\"; case 3: return \"three\"; case 4: return \"four\"; } return 0; }";
/// Exits with what `main` gives, by writing that into a `stop`.
const START: &str = ".global _start\n.type _start, @function\n_start: ila $sp, 0x3ffd0\n\
    il $2, 0\nstqd $2, 0($sp)\nbrsl $lr, main\niohl $3, 0x2000\nstqr $3, 1f\nsync\nbr 1f\n\
    .data\n.align 4\n1: .zero 16\n";
const STATUS: i32 = 20 + 22 + 2;

fn sources() -> Desk {
    let spare = "int missing(void); int spare(void) { return missing(); }";
    Desk::new(&[
        ("main.c", MAIN),
        ("add_and_name_things.c", ADD),
        ("spare.c", spare),
        ("start.s", START),
    ])
}

#[test]
fn gnu_ld_links_our_objects_and_archives() {
    if !has_binutils() {
        return;
    }
    let desk = sources();
    for level in ["-O0", "-O2"] {
        desk.spu(0, &format!("cc {level} -c main.c add_and_name_things.c spare.c start.s"));
        desk.spu(0, "ar rcs libadd.a spare.o add_and_name_things.o");
        assert_eq!(gnu(&desk, "ld start.o main.o -L. -ladd -o a.elf").stderr, "");
        desk.spu(STATUS, "run a.elf");
    }
    assert_eq!(gnu(&desk, "ar t libadd.a").stdout, "spare.o\nadd_and_name_things.o\n");
    assert!(
        gnu(&desk, "nm --print-armap libadd.a").stdout.contains("add in add_and_name_things.o")
    );

    desk.spu(0, "cc -r main.o libadd.a -o ours.o");
    gnu(&desk, "ld start.o ours.o -o a.elf");
    desk.spu(STATUS, "run a.elf");
}

#[test]
fn a_partial_link_takes_our_library_to_gnu_ld() {
    let Some(folder) = shared("objects").filter(|_| has_binutils()) else { return };
    let desk = sources();
    for name in ["main.c", "main.expected", "scores.c"] {
        desk.write(name, &fs::read_to_string(folder.join(name)).unwrap());
    }
    desk.spu(0, "cc -c start.s");
    desk.spu(0, "cc -r main.c -lc -o main.o");
    desk.spu(0, "cc -r scores.c -lgcc -o scores.o");
    gnu(&desk, "ld start.o main.o scores.o -o a.elf");
    assert_eq!(desk.spu(0, "run a.elf").stdout.as_bytes(), desk.read("main.expected"));
    desk.spu(0, "cc -r main.c -lgcc -o bare.o");
    assert!(gnu(&desk, "nm -u bare.o").stdout.contains("printf"));
}

#[test]
fn we_link_what_gnu_as_ar_ld_and_strip_make_of_our_code() {
    if !has_binutils() {
        return;
    }
    let desk = sources();
    desk.spu(0, "cc -O2 -S main.c add_and_name_things.c spare.c");
    for name in ["main", "add_and_name_things", "spare"] {
        assert_eq!(gnu(&desk, &format!("as {name}.s -o {name}.o")).stderr, "");
    }
    gnu(&desk, "ar rcs libadd.a spare.o add_and_name_things.o");
    desk.spu(0, "cc main.o -L. -ladd");
    desk.spu(STATUS, "run a.out");

    desk.spu(0, "cc -O2 -c main.c add_and_name_things.c");
    gnu(&desk, "ld -r main.o add_and_name_things.o -o both.o");
    gnu(&desk, "strip --strip-unneeded main.o");
    for inputs in ["both.o", "main.o add_and_name_things.o"] {
        desk.spu(0, &format!("cc {inputs}"));
        desk.spu(STATUS, "run a.out");
    }
}
