//! The debugger, from the command line and from a game.

#[path = "../common/mod.rs"]
mod common;
mod game;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use common::Desk;

const PROMPT: &str = "(spu) ";

/// Types a session's commands, and gives all that is shown, up to the run's summary.
fn replay(folder: &Path, session: &str) -> String {
    let (command, rest) = session.split_once('\n').unwrap();
    let typed: Vec<_> = rest.lines().filter_map(|line| line.strip_prefix(PROMPT)).collect();
    let desk = Desk::new(&[("typed", &typed.join("\n"))]);
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_spu"))
        .current_dir(folder)
        .args(command.split(' ').skip(2))
        .arg("--no-profile")
        .stdin(File::open(desk.path("typed")).unwrap())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let mut shown = String::new();
    reader.read_to_string(&mut shown).unwrap();
    let status = child.wait().unwrap().code().unwrap();
    let is_summary = |line: &str| line.contains(" cycles on 1 SPU: ") || line.ends_with(" in all");
    let shown: Vec<_> = shown.lines().take_while(|line| !is_summary(line)).collect();
    format!("{command}\n{}\nstatus {status}\n", shown.join("\n"))
}

/// `…` in a session stands for any text within a line, such as an address that the compiler chose.
fn fits(line: &str, pattern: &str) -> bool {
    match pattern.split_once('…') {
        None => line == pattern,
        Some((start, more)) => line.strip_prefix(start).is_some_and(|rest| {
            (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|it| fits(it, more))
        }),
    }
}

#[test]
fn sessions_go_as_written() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/debugger/sessions");
    let texts = fs::read_dir(&folder).unwrap().map(|it| fs::read_to_string(it.unwrap().path()));
    let sessions: Vec<_> = texts.flatten().filter(|text| text.starts_with("$ spu ")).collect();
    assert!(!sessions.is_empty());
    for session in sessions {
        let shown = replay(&folder, &session);
        for (line, pattern) in shown.lines().zip(session.lines()) {
            assert!(fits(line, pattern), "expected `{pattern}`, not `{line}`, in\n{shown}");
        }
        assert_eq!(shown.lines().count(), session.lines().count(), "{shown}");
    }
}

#[test]
fn stopping_changes_no_result_and_no_cycle() {
    let script = "tbreak fragment_main frame 1\nrun\nnext 5\nstepi 20\nbacktrace\ncontinue";
    let desk = Desk::new(&[("script", script)]);
    for demo in ["truck", "pickup", "zombies"] {
        let run = format!("demo {demo} --instances 200 --frames 6");
        desk.spu(0, &format!("{run} --stats plain.json --trace plain.trace"));
        let debugged = "--stats debugged.json --trace debugged.trace --script script";
        assert!(desk.spu(0, &format!("debug {run} {debugged}")).stdout.contains("#0 "));
        assert_eq!(desk.json("plain.json"), desk.json("debugged.json"), "{demo}");
        assert!(desk.read("plain.trace") == desk.read("debugged.trace"), "{demo}");
    }
}

#[test]
fn every_demo_runs_unoptimised() {
    for demo in spu_demos::DEMOS.iter().filter(|demo| demo.name != "noise") {
        Desk::new(&[])
            .spu(0, &format!("demo {} -O0 --instances 50 --frames 20 --verify", demo.name));
    }
}

#[test]
fn a_mistake_in_a_script_names_its_line_and_fails_the_command() {
    let desk =
        Desk::new(&[("a.c", "int main(void) { return 0; }"), ("script", "start\r\nprnt 1\r\n")]);
    assert!(desk.spu(1, "debug run a.c --script script").stderr.contains("script:2"));
    assert!(desk.spu(1, "debug run a.c --script gone").stderr.contains("cannot read gone"));
}

#[test]
fn an_elf_file_keeps_its_variables() {
    let desk = Desk::new(&[
        (
            "a.c",
            "long long big = -5;\nint main(void) {\n    double half = 0.5;\n    return big + half > 0;\n}",
        ),
        ("script", "break 4\nrun\nprint big\nprint half\nrun\nprint big * half\ncontinue"),
    ]);
    desk.spu(0, "build --program -O0 a.c -o a.elf");
    let shown = desk.spu(0, "debug run a.elf --script script").stdout;
    for wanted in ["big = -5", "half = 0.5", "[Starting over]", "big * half = -2.5"] {
        assert!(shown.contains(wanted), "{shown}");
    }
}
