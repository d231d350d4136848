//! The game from `spu new`, built by cargo outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::TUTORIAL;
use crate::common::dap::Client;
use crate::common::{Desk, Output, has_rust_target, spu};
use crate::page::{Page, root};
use crate::shell::{Shell, cargo};

#[track_caller]
fn run(command: &mut Command, line: &str) -> Output {
    let output = Output::of(command.args(shlex::split(line).unwrap()));
    assert_eq!(output.status, 0, "{line}\n{}{}", output.stdout, output.stderr);
    output
}

#[test]
#[ignore = "builds the job system a second time; .ci/run runs it"]
fn the_tutorial_works() {
    let desk = Desk::new(&[]);
    let shell = Shell::follow(&Page::open(&root().join(TUTORIAL)), &desk.path(""));
    assert!(shell.commands_run > 0 && shell.failures.is_empty(), "{}", shell.failures.join("\n"));
}

#[test]
#[ignore = "builds the job system a second time; .ci/run runs it"]
fn the_unedited_game_has_every_tool() {
    let desk = Desk::new(&[]);
    let package = &desk.path("new game");
    assert_eq!(spu(&desk.path(""), &["new", "new game"]).status, 0);
    let played = run(&mut cargo(package), "run --quiet -- --verify");
    assert!(played.stderr.starts_with("bound by "), "{}", played.stderr);
    assert!(played.stdout.starts_with("new-game: ") && !played.stdout.contains("score 0;"));
    assert!(run(&mut cargo(package), "test").stdout.contains("1 passed; 0 failed"));
    debug_with_its_launch_settings(&desk);
    run(
        cargo(package).env("CARGO_INSTALL_ROOT", desk.path("")),
        "install --debug --locked --path .",
    );

    desk.write("new game/src/enemy.c", "oops");
    assert!(Output::of(cargo(package).arg("run")).stderr.contains("enemy.c:1:"));
    fs::remove_dir_all(package).unwrap();
    use_installed(&desk);
}

#[test]
#[ignore = "builds the job system a second time; .ci/run runs it"]
fn the_game_in_rust_verifies_and_passes_its_tests() {
    let desk = Desk::new(&[]);
    desk.spu(0, "new rusty --rust");
    if has_rust_target() {
        let played = run(&mut cargo(&desk.path("rusty")), "run --quiet -- --verify");
        assert!(played.stderr.starts_with("bound by "), "{}", played.stderr);
        assert!(played.stdout.starts_with("rusty: ") && !played.stdout.contains("score 0;"));
        assert!(run(&mut cargo(&desk.path("rusty")), "test").stdout.contains("2 passed; 0 failed"));
    }
}

/// Starts the adapter as VS Code does, from what the workspace's extension declares.
fn debug_with_its_launch_settings(desk: &Desk) {
    let extension = "new game/.vscode/extensions/spu-debug";
    let declared = &desk.json(&format!("{extension}/package.json"))["contributes"]["debuggers"][0];
    let mut settings = desk.json("new game/.vscode/launch.json")["configurations"][0].clone();
    assert!(declared["type"] == settings["type"] && declared["runtime"] == "cargo");
    assert_eq!(settings["cwd"], "${workspaceFolder}");
    settings["cwd"] = json!(desk.path("new game"));
    let words = |key: &str| declared[key].as_array().unwrap().iter().filter_map(Value::as_str);
    let program = desk.path(extension).join(declared["program"].as_str().unwrap());
    let mut adapter = cargo(&desk.path(""));
    adapter.args(words("runtimeArgs")).arg(program).args(words("args"));

    let mut client = Client::launch(&mut adapter, settings);
    let source = desk.path("new game/src/enemy.c");
    client.set_breakpoints(&source, json!([{ "line": 11 }]));
    client.ask("configurationDone", json!({}));
    let stop = client.stop("breakpoint");
    assert_eq!(Path::new(stop.frame["source"]["path"].as_str().unwrap()), source);
    assert_eq!(client.variable(&stop, "Locals/enemy/health")["value"], "3");
    client.ask("next", stop.thread);
    let stop = client.stop("step");
    assert_eq!(client.variable(&stop, "Locals/enemy/health")["value"], "2");
    client.ask("terminate", json!({}));
    assert_eq!(client.end(), 0);
}

fn use_installed(desk: &Desk) {
    let game =
        |line: &str| run(Command::new(desk.path("bin/new-game")).current_dir(desk.path("")), line);
    let played = game("--frames 20 --stats six.json --trace trace.json --report report.html");
    assert!(played.stderr.starts_with("bound by "), "{}", played.stderr);
    assert!(desk.json("trace.json").as_array().unwrap().iter().any(|it| it["name"] == "enemy"));
    assert!(String::from_utf8(desk.read("report.html")).unwrap().contains("enemy.c"));
    game("--frames 20 --spus 1 --stats one.json");
    desk.spu(0, "compare one.json six.json --same-memory --threshold 0");
    desk.spu(3, "compare six.json one.json --threshold 100");

    let sweep = game("sweep --csv --frames 2").stdout;
    assert!(sweep.starts_with("spus,frame_ms,") && sweep.lines().count() == 7, "{sweep}");
    assert!(game("timing enemy").stdout.contains("enemy.c:"));
    let tuned = game("tune --frames 20");
    assert!(tuned.stdout.lines().any(|line| line.starts_with(".batch(")), "{}", tuned.stdout);
    assert!(!tuned.stderr.contains("passed over"), "{}", tuned.stderr);
    let session = game("debug -O0 -e 'break enemy.c:11' -e run -e 'p enemy->health' -e 'p *self'");
    for text in ["enemy->health = 3\n", "*self = {gt = 0x"] {
        assert!(session.stdout.contains(text), "{}", session.stdout);
    }
}
