//! Updates in C++.

use spu_jobs::{Access, FragmentTest, SpuData, UpdateType};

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
