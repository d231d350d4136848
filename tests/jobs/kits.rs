//! The Cell kits' software cache and timers, within jobs.

use spu_jobs::{Access, Group, Stage, Stream, UpdateType};

use crate::{each_instance, register, system};

/// Each of 40 instances holds the address of its own line of a table, and runs `body` with that as `*at`.
fn run(start: &str, body: &str) -> Result<Vec<u32>, String> {
    let mut system = system::<()>(2, 2);
    let declaration = UpdateType::new("kits").stream::<u32>("at", Access::Read).batch(8);
    let source = format!("{start}\nvoid use_kit(const unsigned *at) {{ {body} }}");
    let declaration =
        each_instance(declaration, "const u32 *at", "void use_kit(const u32 *); use_kit(at);");
    let update_type = register(&mut system, declaration.source("kit.c", &source));
    let mut table = system.memory().alloc_from("table", &Vec::from_iter(0..40 * 32u32)).unwrap();
    let lines: Vec<u32> = (0..40).map(|line| table.address(32 * line).address()).collect();
    let lines = system.memory().alloc_from("lines", &lines).unwrap();
    let mut stage = Stage::update();
    stage.lend_mut(&mut table);
    let lines = stage.lend(&lines);
    stage.add(Group::new(&update_type).stream("at", Stream::direct(lines))).unwrap();
    system.run(stage).map_err(|error| error.to_string())?;
    Ok(table.to_vec())
}

#[test]
fn a_software_cache_starts_empty_in_each_job() {
    let cache = "#define CACHE_NAME words\n#define CACHED_TYPE unsigned\n#define CACHE_LOG2NSETS 0
        #include <cache-api.h>";
    let add = "cache_wr(words, *at, cache_rd(words, *at + 4) + cache_rd(words, *at + 8));";
    let table = run(cache, &format!("{add} cache_flush(words);")).unwrap();
    let expected = (0..40 * 32).map(|word| if word % 32 == 0 { 2 * word + 3 } else { word });
    assert_eq!(table, Vec::from_iter(expected));
}

#[test]
fn timers_are_a_fault_that_says_why() {
    let error = run("#include <spu_timer.h>", "spu_clock_start();").unwrap_err();
    assert!(
        error.contains("needs its interrupt handler at address 0") && error.contains("kit.c:2"),
        "{error}"
    );
}
