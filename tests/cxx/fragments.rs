//! Updates in C++.

use spu_jobs::{Access, FragmentTest, SpuApi, SpuData, UpdateType};

use crate::{common, has_clang};

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
#[repr(C, align(16))]
struct Actor {
    kind: u32,
    health: i32,
    speed: f32,
    is_alive: bool,
}

fn update_type(source: &str) -> UpdateType {
    let source = format!("#include \"update_type.h\"\n{source}\nFOR_EACH_INSTANCE(update)");
    UpdateType::new("actor")
        .stream::<Actor>("actor", Access::ReadWrite)
        .source("actor.cpp", &source)
}

fn actors() -> Vec<Actor> {
    (0..300)
        .map(|index| Actor { kind: index % 2, health: index as i32, speed: 1.0, is_alive: true })
        .collect()
}

#[test]
fn virtual_calls_and_static_constructors_work_wherever_a_fragment_is_loaded() {
    if !has_clang() {
        return;
    }
    let source = "
        #include <algorithm>
        struct Behaviour { virtual ~Behaviour() {} virtual void act(Actor &) const = 0; };
        struct Bleed : Behaviour {
            int damage;
            explicit Bleed(int rounds) : damage(0) { for (volatile int i = 0; i < rounds; i = i + 1) damage += 5; }
            void act(Actor &it) const override { it.health = std::max(it.health - damage, 0); it.is_alive = it.health > 0; }
        };
        struct Hurry : Behaviour { void act(Actor &it) const override { it.speed *= 1.5f; } };
        static Bleed bleed(2);
        static Hurry hurry;
        static const Behaviour *const behaviours[] = {&bleed, &hurry};
        static void update(const instance_t *, Actor *actor) { behaviours[actor->kind]->act(*actor); }";
    let mut all = actors();
    FragmentTest::new(update_type(source)).stream("actor", &mut all).run().unwrap();
    for (now, before) in all.into_iter().zip(actors()) {
        let health = (before.health - 10).max(0);
        let expected =
            [Actor { health, is_alive: health > 0, ..before }, Actor { speed: 1.5, ..before }];
        assert_eq!(now, expected[before.kind as usize]);
    }
}

#[test]
fn an_overrun_of_an_instance_and_the_lack_of_a_heap_are_faults() {
    if !has_clang() {
        return;
    }
    for (body, words) in [
        ("actor[1].health = 0;", "actor.cpp:2"),
        ("static int *volatile kept; kept = new int;", "`new` finds no room for 4 bytes"),
    ] {
        let source = format!("static void update(const instance_t *, Actor *actor) {{ {body} }}");
        common::assert_faulted(
            FragmentTest::new(update_type(&source)).stream("actor", &mut actors()).run(),
            words,
        );
    }
}

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Hurt {
    by: u32,
    is_fatal: bool,
}

#[derive(SpuData)]
struct Pair {
    a: u32,
    b: u32,
}

/// It is both C and C++.
const EVERYTHING: &str = r#"#include "update_type.h"
#include "sums_api.h"
static void update(const instance_t *self, const u32 *limit, const u32 *small, const large_table_t *large,
                   const totals_atomics_t *totals, Actor *actor, path_list_t *path) {
    const sums_interface *sums = (const sums_interface *)self->gt->get_spu_api("sums");
    Hurt hurt;
    hurt.by = sums->sum(small[actor->kind], table_at(large, actor->health));
    hurt.is_fatal = hurt.by > *limit;
    send_Hurt(self, hurt);
    atomics_add(totals, actor->kind, table_count(self, small));
    list_remove(path, 0);
    actor->is_alive = list_push(path, hurt.by) && !hurt.is_fatal;
}
FOR_EACH_INSTANCE(update)"#;

#[test]
fn the_generated_headers_serve_both_languages_alike() {
    if !has_clang() {
        return;
    }
    let run = |extension: &str| {
        let library = "#include \"sums_library.h\"\nu32 sum(u32 a, u32 b) { return a + b; }";
        let api = SpuApi::new("sums")
            .code::<Pair, u32>("sum")
            .source(&format!("sums.{extension}"), library);
        let update = UpdateType::new("all")
            .common::<u32>("limit")
            .table::<u32>("small")
            .large_table::<u32>("large");
        let update = update
            .atomics::<u32>("totals")
            .command::<Hurt>()
            .stream::<Actor>("actor", Access::ReadWrite);
        let update = update
            .list::<u32>("path", Access::ReadWrite)
            .source(&format!("all.{extension}"), EVERYTHING);
        let (mut all, mut totals, mut paths) = (actors(), [0u32; 2], vec![vec![1u32, 2]; 300]);
        let large: Vec<u32> = (0..300).map(|it| 3 * it).collect();
        let test = FragmentTest::new(update)
            .api(api)
            .common("limit", &500u32)
            .table("small", &[10u32, 20]);
        let test =
            test.table("large", &large).atomics("totals", &mut totals).stream("actor", &mut all);
        let run = test.lists("path", &mut paths, 4).run().unwrap();
        (run.commands::<Hurt>(), all, totals, paths)
    };
    let in_c = run("c");
    assert_eq!((in_c.0[299].1, in_c.2), (Hurt { by: 917, is_fatal: true }, [300, 300]));
    assert!(run("cpp") == in_c);

    let source = "#include \"update_type.h\"\n#include <spu_guppy.h>
        static void update(const instance_t *, u32 *n, pool_writer_t *made) { *(u32 *)pool_forward(made, n) = 1; }
        FOR_EACH_INSTANCE(update)";
    let pooled =
        UpdateType::new("pooled").pool::<Actor>("made").stream::<u32>("n", Access::ReadWrite);
    pooled.source("pooled.cpp", source).compile().unwrap();
}

#[test]
fn an_update_takes_the_cycles_of_its_twin_in_c() {
    if !has_clang() {
        return;
    }
    let source = "#include \"update_type.h\"
        static void update(const instance_t *self, Actor *it) {
            it->speed = it->speed * 0.5f + 2;
            it->health -= it->kind;
            it->is_alive = it->health > 0;
        }
        FOR_EACH_INSTANCE(update)";
    let [c, cxx] = ["actor.c", "actor.cpp"].map(|name| {
        let update = UpdateType::new("actor")
            .stream::<Actor>("actor", Access::ReadWrite)
            .source(name, source);
        FragmentTest::new(update).stream("actor", &mut actors().repeat(20)).run().unwrap().cycles
    });
    assert!(cxx * 100 <= c * 102, "{cxx} cycles in C++, and {c} in C");
}
