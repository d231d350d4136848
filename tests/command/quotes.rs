//! Only the text that was built is quoted, and nobody else's text commands the terminal.

use std::fs;

use crate::Desk;

const TRAP: &str = "int main(void) {\n    __builtin_trap(); /* as built */\n}\n";
const NAMESAKE: &str = "private 1\nprivate 2\nprivate 3\n";

/// All that the commands show of a program: on the terminal, in statistics and in a report.
fn everything_shown(desk: &Desk, program: &str) -> [String; 5] {
    let fault = desk.spu(125, &format!("run {program} --report report --stats stats")).stderr;
    let debugger = desk.spu(125, &format!("debug run {program} -e run -e backtrace")).stdout;
    let listings = ["disasm", "timing"].map(|it| desk.spu(0, &format!("{it} {program}")).stdout);
    let [report, stats] = ["report", "stats"].map(|it| String::from_utf8(desk.read(it)).unwrap());
    [fault, debugger, report, stats, listings.concat()]
}

#[track_caller]
fn assert_quotes(desk: &Desk, program: &str, is_quoted: bool) {
    let shown = everything_shown(desk, program);
    assert!(shown[0].contains("trap.c:2"), "{}", shown[0]);
    for text in &shown[..3] {
        assert_eq!(text.contains("as built"), is_quoted, "{text}");
    }
    assert!(!shown.concat().contains("private 2"));
}

#[test]
fn an_elf_file_is_quoted_for_as_long_as_its_source_is_unchanged() {
    let desk = Desk::new(&[("trap.c", TRAP)]);
    desk.spu(0, "build --program trap.c -o trap.elf");
    assert_quotes(&desk, "trap.elf", true);
    desk.write("trap.c", &TRAP.replace('\n', "\r\n"));
    assert_quotes(&desk, "trap.elf", true);
    desk.write("trap.c", &format!("// private 2\n{TRAP}"));
    assert_quotes(&desk, "trap.elf", false);
    fs::remove_file(desk.path("trap.c")).unwrap();
    assert_quotes(&desk, "trap.elf", false);
}

#[test]
fn a_namesake_in_the_working_folder_is_passed_over() {
    let (home, away) = (Desk::new(&[("trap.c", TRAP)]), Desk::new(&[("trap.c", NAMESAKE)]));
    home.spu(0, "build --program trap.c -o trap.elf");
    fs::copy(home.path("trap.elf"), away.path("trap.elf")).unwrap();
    assert_quotes(&away, "trap.elf", true);
    drop(home);
    assert_quotes(&away, "trap.elf", false);
}

#[test]
fn a_file_that_a_line_table_merely_names_is_not_read() {
    let assembly = ".file 1 \"notes.txt\"\n.global _start\n_start:\n.loc 1 2\nheq $0, $0";
    let desk = Desk::new(&[
        ("notes.txt", NAMESAKE),
        ("named.c", &format!("#line 1 \"notes.txt\"\n{TRAP}")),
        ("named.s", assembly),
    ]);
    for source in ["named.c", "named.s"] {
        desk.spu(0, &format!("build --program {source} -o named.elf"));
        for program in [source, "named.elf"] {
            let shown = everything_shown(&desk, program);
            assert!(shown[0].contains("notes.txt:2"), "{}", shown[0]);
            assert!(!shown.concat().contains("private 2"), "{program} from {source}");
        }
    }
}

#[test]
fn dwarf_names_the_folder_of_the_build() {
    let desk = Desk::new(&[("trap.c", TRAP)]);
    desk.spu(0, "build --program trap.c -o trap.elf");
    let mut readelf = std::process::Command::new("readelf");
    let Ok(dump) = readelf.arg("--debug-dump=info").arg(desk.path("trap.elf")).output() else {
        return crate::common::skip("readelf");
    };
    let dump = String::from_utf8(dump.stdout).unwrap();
    let folder = desk.path("").canonicalize().unwrap();
    let mut folders = dump.lines().filter(|line| line.contains("DW_AT_comp_dir"));
    assert!(folders.any(|line| line.ends_with(folder.to_str().unwrap())), "{dump}");
}

#[test]
fn escape_codes_in_a_guests_text_are_spelt_out() {
    let stats = include_str!("../release/samples/stats-fault-v1.json");
    let desk = Desk::new(&[
        ("line.c", "int main(void) { __builtin_trap(); /* \x1b[2J \u{9b}2J */ }"),
        ("name.c", "#line 1 \"\\033[2J.c\"\nint main(void) { __builtin_trap(); }"),
        ("assert.c", "#include <assert.h>\nint main(void) { assert(!\"\x1b[2J\"); }"),
        ("error.c", "#error \x1b[2J"),
        ("include.c", "#include \"\x1b[2J.h\""),
        ("error.s", ".error \"\\033[2J\""),
        ("wrong.bic", "rcpi 2 0\nrdiv 2 2 ; \x1b[2J"),
        ("machine.toml", "\"\\u001b[2J\" = 1"),
        ("stats", &stats.replace("dma-race", "\\u001b[2J")),
    ]);
    for (status, line) in [
        (125, "run line.c"),
        (125, "run name.c"),
        (125, "run assert.c"),
        (125, "debug run line.c -e run -e list"),
        (0, "disasm name.c"),
        (0, "timing name.c"),
        (1, "run error.c"),
        (1, "run include.c"),
        (1, "run error.s"),
        (125, "bic wrong.bic"),
        (1, "run line.c --machine machine.toml"),
        (3, "compare stats stats"),
    ] {
        let output = desk.spu(status, line);
        let shown = output.stdout + &output.stderr;
        assert!(shown.contains("[2J") && !shown.contains(['\x1b', '\u{9b}']), "{line}: {shown:?}");
    }
}
