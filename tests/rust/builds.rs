//! How rustc is run: what it refuses, the files that it reads, and what it needs.

use std::process::Command;

use spu_jobs::*;

use crate::common::{Desk, Output, assert_refused, has_rust_target};
use crate::{USES, update_of};

#[derive(SpuData, Clone, Copy)]
struct Unit {
    health: u32,
    speed: f32,
}

const UNIT: &str =
    "#[derive(spu_jobs::SpuData)] pub struct Unit { pub health: u32, pub speed: f32 }";

#[test]
fn what_is_wrong_is_refused_in_words() {
    let signature =
        "update type `test` calls `pub fn update(cx: &Context, scale: &f32, unit: &mut Unit)`";
    let body = |code: &str| {
        format!("{UNIT} pub fn update(cx: &Context, _: &f32, unit: &mut Unit) {{\n{code}\n}}")
    };
    for (source, words) in [
        (body("unit.health = unit.speed;"), "error[E0308]: mismatched types\n --> test.rs:2:15"),
        (
            body(
                "let mut a = 0; cx.dma(|dma| { let get = dma.get(&mut a, Ea::NULL); unit.health = a; get.wait(); });",
            ),
            "error[E0503]",
        ),
        (
            body(
                "let mut a = 0; cx.dma(|dma| { std::mem::forget(dma.put(Ea::NULL, &mut a)); a = 1_u32; });",
            ),
            "error[E0506]",
        ),
        (
            body(
                "cx.dma(|dma| { let mut a = 0_u32; std::mem::forget(dma.get(&mut a, Ea::NULL)); });",
            ),
            "error[E0597]",
        ),
        (body("unit.health = std::process::id();"), "`std::process::id` is not there on an SPU"),
        (body("unit.health = std::vec![1; unit.health as usize][0];"), "has no heap"),
        (
            body("[unit.health; 999].sort();"),
            "this allocates, and a fragment has no heap\n --> test.rs:2:",
        ),
        (body("let _: Vec<u8> = todo!();"), "has no heap"),
        (body("Vec3::X.zzy();"), "only their usual methods"),
        (
            body("fn trade(a: &mut List<u8>, b: &mut List<u8>) { std::mem::swap(a, b) }"),
            "error[E0277]",
        ),
        (body("let _: spu_jobs::Stage = todo!();"), "cfg(not(spu))"),
        (
            body("unit.health = cx.call(1_u8);"),
            "`call` needs a struct that exactly one entry takes",
        ),
        (body("si::ai::<600>(si::Quad(0));"), "the immediate of `ai` must be in -512..=511"),
        (body("").replace("_: &f32, ", ""), signature),
        (body("").replace("update", "tick"), signature),
        (body("").replace("&f32", "&u32"), "parameter 2 of the update must be `scale: &f32`"),
        (body("").replace("&f32", "&mut f32"), "parameter 2 of the update must be `scale: &f32`"),
        (body("").replace("&f32", "&'static f32"), signature),
        (
            body("").replace("speed: f32", "speed: i32"),
            "another `Unit`, of 8 bytes: { health: u32, speed: f32 }",
        ),
        (
            body("").replace("pub speed", "#[spu(align = 16)] pub speed"),
            "cannot align the one field `speed`",
        ),
    ] {
        let Some(update_type) = update_of(&source) else { return };
        let update_type =
            update_type.common::<f32>("scale").stream::<Unit>("unit", Access::ReadWrite);
        assert_refused(update_type.compile(), words);
    }
    let pool = update_of("").unwrap().stream::<u32>("n", Access::Read).pool::<glam::Vec4>("bodies");
    assert_refused(pool.compile(), "only a fragment in C can use");
}

#[test]
fn rust_calls_c_and_warnings_are_kept() {
    let source = "unsafe extern \"C\" { safe fn triple(n: u32) -> u32; }
        pub fn update(_: &Context, n: &mut u32) { let idle = 1; *n = triple(*n) }";
    let Some(update_type) = update_of(source) else { return };
    let update_type =
        update_type.source("triple.c", "unsigned triple(unsigned n) { return 3 * n; }");
    let update_type = update_type.stream::<u32>("n", Access::ReadWrite);
    assert!(
        update_type.compile().unwrap().warnings().to_string().contains("unused variable: `idle`")
    );
    let mut numbers = [5_u32];
    FragmentTest::new(update_type).stream("n", &mut numbers).run().unwrap();
    assert_eq!(numbers, [15]);
}

#[test]
fn the_update_is_found_among_modules_whose_names_are_also_ours() {
    let data = "// The fn update() is elsewhere.
        pub struct List(pub u32);
        pub struct Word;
        impl List { pub fn update(&mut self) { self.0 += 1 } }";
    let source = "use {crate::data::*, spu_jobs::*};
        mod shapes { use {crate::data::*, glam::*}; pub fn width(_: Word) -> u32 { UVec2::X.x } }
        pub fn update<'a>(_: &update::Context, n: &'a mut u32) {
            let mut list = List(*n + shapes::width(crate::data::Word));
            list.update();
            *n = dbg!(list.0)
        }";
    if !has_rust_target() {
        return;
    }
    let update_type = UpdateType::new("test").source("data.rs", data).source("unit.rs", source);
    let mut numbers = [5_u32];
    let test = FragmentTest::new(update_type.stream::<u32>("n", Access::ReadWrite));
    let printed = test.stream("n", &mut numbers).run().unwrap().printed;
    assert_eq!((numbers, &*printed), ([7], "[unit.rs:6:18] list.0 = 7\n"));
}

#[test]
fn a_fragment_that_was_built_ahead_is_held_to_the_games_structs() {
    #[derive(SpuData)]
    #[spu(name = "Unit")]
    struct Newer {
        speed: f32,
        health: u32,
    }
    let Some(update_type) = update_of(&format!("{UNIT} pub fn update(_: &Context, _: &Unit) {{}}"))
    else {
        return;
    };
    let fragment = update_type.stream::<Unit>("unit", Access::Read).compile().unwrap();
    let newer = UpdateType::new("test").stream::<Newer>("unit", Access::Read).fragment(fragment);
    assert_refused(FragmentTest::new(newer).run(), "built for another type `Unit`");
}

#[test]
fn modules_are_found_as_in_the_game_and_reloaded() -> Result<()> {
    if !has_rust_target() {
        return Ok(());
    }
    let update = format!(
        "\u{feff}{USES}\r\nmod rules;\r\npub fn update(_: &Context, unit: &mut super::data::Unit) {{ unit.health = rules::BASE + crate::bonus::BONUS }}"
    );
    let desk = Desk::new(&[
        ("my game=1/Cargo.toml", ""),
        ("my game=1/src/main.rs", "mod units; mod bonus; fn main() { host_only() }"),
        ("my game=1/src/bonus.rs", "pub const BONUS: u32 = 1;"),
        ("my game=1/src/units/mod.rs", "mod data; mod grunt; use spu_jobs::JobSystem;"),
        ("my game=1/src/units/data.rs", UNIT),
        ("my game=1/src/units/grunt.rs", &update),
        ("my game=1/src/units/grunt/rules.rs", "pub const BASE: u32 = 10;"),
    ]);
    let mut system = JobSystem::new(Config::default())?;
    let grunt = UpdateType::new("grunt").stream::<Unit>("unit", Access::ReadWrite);
    let grunt = system.register(grunt.file(desk.path("my game=1/src/units/grunt.rs")))?;
    assert_eq!(grunt.fragment().files_read().len(), 4, "{:?}", grunt.fragment().files_read());
    let mut units = system.memory().alloc::<Unit>("units", 1)?;
    for (file, text, outcome, health) in [
        ("main.rs", "fn main() {}", "", 11),
        ("bonus.rs", "pub const BONUS: u32 = 2;", "has been reloaded", 12),
        ("units/grunt/rules.rs", "pub const BASE: u32 = ", "rules.rs:1:", 12),
        (
            "units/grunt/rules.rs",
            "mod more; pub use more::BASE;",
            "file not found for module `more`",
            12,
        ),
        ("units/grunt/rules/more.rs", "pub use crate::later::BASE;", "unresolved import", 12),
        ("later/mod.rs", "pub const BASE: u32 = 20;", "has been reloaded", 22),
        ("later/part.rs", "pub const PART: u32 = 3;", "", 22),
        ("later/mod.rs", "pub mod part; pub const BASE: u32 = 30;", "has been reloaded", 32),
        ("bonus.rs", "pub const BONUS: u32 = crate::later::part::PART;", "has been reloaded", 33),
        ("units/data.rs", &UNIT.replace("f32 }", "f32, more: u8 }"), "build the game again", 33),
    ] {
        desk.write(&format!("my game=1/src/{file}"), text);
        let said: String = system.reload().iter().map(ToString::to_string).collect();
        assert!(said.contains(outcome) && said.is_empty() == outcome.is_empty(), "{file}: {said}");
        let mut stage = Stage::update();
        let stream = stage.add(&mut units);
        stage.add(Group::new(&grunt).stream("unit", stream))?;
        system.run(stage)?;
        system.end_frame(&mut ());
        assert_eq!(units.get(0).health, health, "{file}");
    }
    Ok(())
}

#[test]
fn a_source_may_have_any_name_and_place() {
    let source = format!("{USES} pub fn update(_: &Context, n: &mut u32) {{ *n = 4 }}");
    for name in ["main.rs", "match.rs", "a b/my-update.RS", "../up.rs", "pack/mod.rs"] {
        let desk = Desk::new(&[(&format!("in/{name}"), &source)]);
        let declared = UpdateType::new("any").stream::<u32>("n", Access::Write);
        for update_type in [
            declared.clone().source(name, &source),
            declared.file(desk.path(&format!("in/{name}"))),
        ] {
            let mut numbers = [0_u32];
            let run = has_rust_target()
                .then(|| FragmentTest::new(update_type).stream("n", &mut numbers).run().unwrap());
            assert!(run.is_none() || numbers == [4], "{name}");
        }
    }
}

fn demo_with(rustc: impl AsRef<std::ffi::OsStr>, variant: &str) -> Output {
    let mut spu = Command::new(env!("CARGO_BIN_EXE_spu"));
    Output::of(
        spu.args(["demo", "jets", "--frames", "1", "--variant", variant])
            .env("RUSTC", rustc)
            .env("PATH", ""),
    )
}

#[test]
fn c_needs_no_other_tool_and_rust_says_what_it_lacks() {
    assert_eq!(demo_with("no-such-rustc", "tuned").status, 0);
    let said = demo_with("no-such-rustc", "rust").stderr;
    assert!(said.contains("`no-such-rustc` does not run") && said.contains("rustup"), "{said}");
}

#[cfg(unix)]
#[test]
fn a_missing_target_comes_with_its_command() {
    // `echo` names no folder that has the target's libraries.
    let said = demo_with("/bin/echo", "rust").stderr;
    assert!(
        said.contains("install it with `rustup target add powerpc-unknown-linux-gnu`"),
        "{said}"
    );
}

#[test]
#[ignore = "fills the cache twice; .ci/release runs it"]
fn a_damaged_cache_is_built_again() {
    if !has_rust_target() {
        return;
    }
    let desk = Desk::new(&[]);
    let play = || {
        let mut spu = Command::new(env!("CARGO_BIN_EXE_spu"));
        let words = "demo jets --frames 1 --variant rust".split(' ');
        let output = Output::of(spu.args(words).env("XDG_CACHE_HOME", desk.path("my cache")));
        assert_eq!(output.status, 0, "{output:?}");
    };
    play();
    let entry = std::fs::read_dir(desk.path("my cache/spu-jobs")).unwrap().next().unwrap();
    let library = entry.unwrap().path().join("libspu_update.rlib");
    std::fs::write(&library, "").unwrap();
    play();
    assert!(library.metadata().unwrap().len() > 0);
}
