//! `spu new`, and the files for editors.

/// The game's own unit test runs here too.
#[path = "../../src/cli/new/game/main.rs"]
#[allow(dead_code, reason = "its `main` runs in `tests/manual`")]
mod game;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use spu_jobs::{Access, Build, Result, SpuData, UpdateType};

use crate::common::{self, Desk};
use crate::{fragment, system};

/// What clang has against `file`, with the flags that clangd would find for it in `folder`. `None`
/// means that there is no clang.
fn clang(folder: &Path, file: &str) -> Option<String> {
    let database = fs::read(folder.join("compile_commands.json")).unwrap();
    let database: Vec<Value> = serde_json::from_slice(&database).unwrap();
    let entry = database.iter().find(|it| Path::new(it["file"].as_str().unwrap()).ends_with(file));
    let mut clang = Command::new("clang");
    match entry.and_then(|entry| entry["arguments"].as_array()) {
        Some(arguments) => clang.args(arguments[1..].iter().filter_map(Value::as_str)),
        None => clang.args(["@compile_flags.txt", file]),
    };
    let output = clang.args(["-fsyntax-only", "-Wall"]).current_dir(folder).output();
    let output = output.inspect_err(|_| common::skip("clang")).ok()?;
    Some(String::from_utf8_lossy(&output.stderr).into())
}

#[track_caller]
fn assert_understood(folder: &Path, file: &str) {
    let complaints = clang(folder, file).unwrap_or_default();
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn the_game_is_short_and_depends_on_this_source() {
    let desk = Desk::new(&[]);
    desk.spu(0, "new games/Über_Game.2");
    let read = |name: &str| fs::read_to_string(desk.path("games/Über_Game.2").join(name)).unwrap();
    let files = "Cargo.toml compile_flags.txt .gitignore src/main.rs src/enemy.rs src/enemy.c";
    assert!(files.split(' ').map(|name| read(name).lines().count()).sum::<usize>() < 250);
    let manifest: toml::Table = read("Cargo.toml").parse().unwrap();
    assert_eq!(manifest["package"]["name"].as_str(), Some("ber-game-2"));
    let source = manifest["dependencies"]["spu-jobs"]["path"].as_str();
    assert_eq!(source, Some(env!("CARGO_MANIFEST_DIR")));
}

#[test]
fn nothing_is_overwritten() {
    let desk = Desk::new(&[("notes.txt", "mine")]);
    assert!(desk.spu(1, "new .").stderr.contains("it is not empty (it has notes.txt)"));
    assert!(desk.spu(1, "new notes.txt").stderr.contains("cannot make a game in notes.txt"));
    assert!(desk.spu(1, "new game --source .").stderr.contains("is not in"));
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 1);
    assert_eq!(desk.read("notes.txt"), b"mine");
}

/// A workspace with these keys, and a package `tools` in `games/old`.
fn workspace(keys: &str) -> Desk {
    let desk = Desk::new(&[("Cargo.toml", &format!("[workspace]\nresolver = \"3\"\n{keys}"))]);
    fs::create_dir_all(desk.path("games/old/src")).unwrap();
    desk.write("games/old/Cargo.toml", "[package]\nname = \"tools\"\nedition = \"2024\"");
    desk.write("games/old/src/lib.rs", "");
    desk
}

/// How many members cargo finds from `folder`, where it must have no complaint.
#[track_caller]
fn members(folder: &Path) -> usize {
    let flags = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(flags).current_dir(folder).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    metadata["workspace_members"].as_array().unwrap().len()
}

#[test]
fn a_workspace_above_the_game_still_loads() {
    for (keys, count) in [
        ("members = ['games/*']", 2),
        ("members = ['games/old', './games/tools/']", 2),
        ("members = ['games/old']", 1),
        ("members = ['games/*']\nexclude = ['games/tools']", 1),
    ] {
        let desk = workspace(keys);
        let message = desk.spu(0, "new games/tools").stdout;
        assert_eq!(message.contains("spu-sim.opt-level"), count == 2, "{keys}");
        assert_eq!(["", "games/tools"].map(|it| members(&desk.path(it))), [count; 2], "{keys}");
    }
}

#[test]
fn a_game_that_would_break_a_workspace_is_refused_without_a_trace() {
    let desk = workspace("members = ['games/*']");
    assert!(desk.spu(1, "new games/arcade/pong").stderr.contains("for a package"));
    fs::create_dir_all(desk.path("vendor/jobsys")).unwrap();
    desk.write("vendor/Cargo.toml", "package.name = 'spu-jobs'");
    desk.write("vendor/jobsys/Cargo.toml", "");
    assert!(desk.spu(1, "new games/pong --source vendor").stderr.contains("`exclude`"));
    assert_eq!(fs::read_dir(desk.path("games")).unwrap().count(), 1);
}

#[test]
fn a_target_folder_is_tagged_as_a_cache_only_if_we_made_it() {
    let desk = Desk::new(&[]);
    fs::create_dir(desk.path("target")).unwrap();
    desk.spu(0, "new game");
    for folder in ["copy", "."] {
        desk.spu(0, &format!("demo truck --fragments {folder} --frames 0"));
    }
    for folder in ["game", "copy"] {
        let tag = desk.read(&format!("{folder}/target/CACHEDIR.TAG"));
        assert!(tag.starts_with(b"Signature: 8a477f597d28d172789f06886806bc55"));
    }
    assert!(!desk.path("target/CACHEDIR.TAG").exists());
}

#[test]
fn clang_understands_the_game_and_the_demos() {
    let desk = Desk::new(&[]);
    desk.spu(0, "new game");
    assert_understood(&desk.path("game"), "src/enemy.c");
    let headers =
        "assert math simdmath spu_mfcio stdarg stddef stdint stdio stdlib string spu_guppy";
    let includes: String =
        headers.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    desk.write("game/all.c", &includes);
    assert_understood(&desk.path("game"), "all.c");
    desk.write("game/typo.c", &fragment("Enemy *enemy, Moby *moby", "enemy->helth = 0;"));
    assert!(
        clang(&desk.path("game"), "typo.c").is_none_or(|it| it.contains("did you mean 'health'"))
    );

    for (demo, files) in [
        ("pickup", ["pickupbolt_preupdate.c", "rcf2.c"]),
        ("jets", ["jet_crash.c", "jet_circle.c"]),
    ] {
        desk.spu(0, &format!("demo {demo} --fragments {demo} --frames 0"));
        files.iter().for_each(|file| assert_understood(&desk.path(demo), file));
    }
}

#[test]
fn each_fragment_has_its_own_header_and_macros() -> Result<()> {
    #[derive(SpuData)]
    #[spu(name = "State")]
    struct Door {
        angle: f32,
    }
    #[derive(SpuData)]
    #[spu(name = "State")]
    struct Lamp {
        is_on: bool,
    }
    let door_c = fragment("State *door", "door->angle += SPEED;");
    let lamp_c = fragment("State *lamp", "lamp->is_on = STREAM_lamp;");
    let desk = Desk::new(&[("door.c", &door_c), ("lamp.c", &lamp_c)]);
    let folder = &desk.path("");
    let mut system = system::<()>();
    // Their names make the same name for a folder, and the lamp's source is embedded.
    let door = UpdateType::new("../thing").stream::<Door>("door", Access::ReadWrite);
    let lamp = UpdateType::new("..:Thing").stream::<Lamp>("lamp", Access::ReadWrite);
    let _types = [
        system.register(door.build(Build::new().file(desk.path("door.c")).define("SPEED", 2)))?,
        system.register(lamp.source("lamp.c", &lamp_c))?,
    ];
    system.write_editor_files(folder)?;
    ["door.c", "lamp.c"].iter().for_each(|file| assert_understood(folder, file));
    desk.write("door.c", &lamp_c);
    desk.write("stray.c", &lamp_c);
    assert!(clang(folder, "door.c").is_none_or(|it| it.contains("no member named 'is_on'")));
    assert!(clang(folder, "stray.c").is_none_or(|it| it.contains("its own update_type.h")));

    desk.write("compile_flags.txt", "-DMINE");
    system.write_editor_files(folder)?;
    assert_eq!(desk.read("compile_flags.txt"), b"-DMINE");
    let arguments = desk.json("compile_commands.json")[0]["arguments"].clone();
    assert!(arguments.as_array().unwrap().contains(&"-DMINE".into()));
    desk.write("compile_commands.json", "[]");
    system.write_editor_files(folder)?;
    assert_eq!(desk.read("compile_commands.json"), b"[]");
    Ok(())
}
