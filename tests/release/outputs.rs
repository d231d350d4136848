//! Every flag that names a file to write, against every way of losing data through it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use crate::desk::{Desk, OLD};

struct Command {
    line: &'static str,
    /// Each is followed by the file's name.
    flags: &'static [&'static str],
    inputs: &'static [&'static str],
}

const RECORDS: &[&str] = &["--trace ", "--stats ", "--report ", "--host-trace "];

const COMMANDS: &[Command] = &[
    Command {
        line: "run main.c --input in --machine machine.toml",
        flags: RECORDS,
        inputs: &["main.c", "status.h", "in", "machine.toml"],
    },
    Command { line: "run main.c --input in", flags: &["--output "], inputs: &["status.h"] },
    Command { line: "run main.elf", flags: &["--stats "], inputs: &["main.elf", "main.c"] },
    Command { line: "debug run main.c --script script", flags: &["--stats "], inputs: &["script"] },
    Command { line: "build --program main.c", flags: &["-o "], inputs: &["main.c", "status.h"] },
    Command { line: "build -S main.c", flags: &["-o "], inputs: &["status.h"] },
    Command { line: "build -E main.c", flags: &["-o "], inputs: &["status.h"] },
    Command { line: "build --entry go data.s", flags: &["-o "], inputs: &["return.s", "script"] },
    Command {
        line: "demo truck --variant naive --frames 1 --instances 8 --fragments truck",
        flags: &["--trace ", "--stats "],
        inputs: &["truck/naive.c"],
    },
    Command {
        line: "demo noise --frames 1 --instances 1 --machine machine.toml",
        flags: &["-o "],
        inputs: &["machine.toml"],
    },
    Command {
        line: "bic copy.bic --port 1=@in",
        flags: &["--save 0=", "--stats "],
        inputs: &["copy.bic", "in"],
    },
    Command { line: "bic copy.bic", flags: &["-o "], inputs: &["copy.bic"] },
];

fn desk() -> Desk {
    let desk = Desk::new();
    for (name, text) in [
        ("main.c", "#include \"status.h\"\nint main(void) { return STATUS; }"),
        ("status.h", "#define STATUS 0"),
        ("data.s", ".global go\ngo:\n.include \"return.s\"\n.data\n.incbin \"script\""),
        ("return.s", "bi $lr"),
        ("machine.toml", "[dma]\nget_latency = 500"),
        ("script", "run"),
        ("copy.bic", "sinr 0 1\nsrout 0 0"),
    ] {
        fs::write(desk.path(name), text).unwrap();
    }
    desk.start("build --program main.c -o main.elf").ends(0, "");
    desk.start("demo truck --variant naive --frames 0 --fragments truck").ends(0, "");
    desk
}

/// Each command with each of its flags, up to where the file's name goes.
fn writers() -> impl Iterator<Item = (String, &'static Command)> {
    COMMANDS.iter().flat_map(|command| {
        command.flags.iter().map(move |flag| (format!("{} {flag}", command.line), command))
    })
}

fn contents(desk: &Desk) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ["", "truck"].into_iter().flat_map(|it| fs::read_dir(desk.path(it)).unwrap());
    let files = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Checks that the command fails with this message, and that no file is changed or left behind.
#[track_caller]
fn assert_refused(desk: &Desk, setup: &str, line: &str, message: &str) {
    println!("spu {line}");
    let before = contents(desk);
    desk.start_after(setup, line).ends(1, message);
    assert!(contents(desk) == before, "files have changed");
}

#[track_caller]
fn assert_runs(desk: &Desk, line: &str) {
    println!("spu {line}");
    desk.start(line).ends(0, "");
}

#[test]
fn no_input_is_replaced_by_any_of_its_names() {
    let desk = desk();
    for (writer, command) in writers() {
        for input in command.inputs {
            symlink(input, desk.path("soft")).unwrap();
            fs::hard_link(desk.path(input), desk.path("hard")).unwrap();
            for name in [&format!("truck/../{input}"), "soft", "hard"] {
                assert_refused(&desk, "true", &format!("{writer}{name}"), "is an input");
            }
            ["soft", "hard"].iter().for_each(|link| fs::remove_file(desk.path(link)).unwrap());
        }
    }
}

#[test]
fn two_outputs_cannot_be_one_file() {
    let desk = desk();
    symlink("new", desk.path("link")).unwrap();
    for (writer, command) in writers() {
        if command.line.starts_with("build") || command.line == "bic copy.bic" {
            continue;
        }
        let other = if writer.ends_with("--stats ") { "--trace" } else { "--stats" };
        for (first, second) in [("new", "./new"), ("link", "new"), ("out", "truck/../out")] {
            let line = format!("{writer}{first} {other} {second}");
            assert_refused(&desk, "true", &line, "two outputs");
        }
    }
}

#[test]
fn a_file_that_cannot_be_written_is_an_error_and_loses_nothing() {
    let desk = desk();
    fs::set_permissions(desk.path("trace.json"), Permissions::from_mode(0o444)).unwrap();
    symlink("circle", desk.path("circle")).unwrap();
    for (writer, _) in writers() {
        for (setup, name, message) in [
            ("true", "trace.json", "trace.json: the file is read-only"),
            ("true", "truck", "truck: that is a folder"),
            ("true", "no/such", "cannot write no/such"),
            ("true", "circle", "go round in a circle"),
            ("ulimit -f 0", "out", "out: File too large"),
        ] {
            assert_refused(&desk, setup, &format!("{writer}{name}"), message);
        }
    }
}

#[test]
fn links_and_permissions_stay() {
    let desk = desk();
    symlink("truck/target.bin", desk.path("link")).unwrap();
    let target = desk.path("truck/target.bin");
    for (writer, _) in writers() {
        assert_runs(&desk, &format!("{writer}link"));
        assert!(desk.path("link").is_symlink() && !desk.read("link").is_empty());

        fs::write(&target, OLD).unwrap();
        fs::set_permissions(&target, Permissions::from_mode(0o600)).unwrap();
        assert_runs(&desk, &format!("{writer}link"));
        assert!(desk.path("link").is_symlink() && desk.read("link") != OLD.as_bytes());
        assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
        fs::remove_file(&target).unwrap();
    }
}

#[test]
fn a_log_that_the_shell_appends_to_only_grows() {
    let desk = desk();
    for (writer, _) in writers() {
        for (name, redirection) in [("/dev/stdout", ">>"), ("/dev/fd/3", "3>>")] {
            fs::write(desk.path("out"), OLD).unwrap();
            assert_runs(&desk, &format!("{writer}{name} {redirection} out"));
            let log = desk.read("out");
            assert!(log.starts_with(OLD.as_bytes()) && log.len() > OLD.len());
        }
        fs::write(desk.path("out"), OLD).unwrap();
        desk.start(&format!("{writer}out >> out")).ends(1, "is going to that file");
        desk.start(&format!("{writer}out < out")).ends(1, "is coming from that file");
        assert!(desk.read("out").starts_with(OLD.as_bytes()));
    }
}
