//! Variable-length data for each instance.

use std::fmt::Debug;

use spu_jobs::{
    Access, Config, Ea, FragmentTest, Group, JobSystem, List, Lists, SpuData, Stage, Stream,
    UpdateType,
};

use crate::{assert_faulted, assert_refused, on_both_engines, updating};

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Order {
    x: f32,
    kind: u8,
    target: u32,
}

/// Zeros are no value of it.
#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
enum Stance {
    Hold = 1,
    Charge = 2,
}

/// What an instance does to its list: it takes out one item, and then adds those of another list.
const EDIT: &str = "
    if (own->count) list_remove(own, *pick % own->count);
    for (u32 i = 0; i < more->count; i++)
        if (!list_push(own, more->items[i])) list_push(refused, more->items[i]);";

fn edits_as_vectors_do<T: SpuData + Copy + Debug + PartialEq>(make: fn(u32) -> T, longest: usize) {
    on_both_engines(|system| {
        let edit = UpdateType::new("edit")
            .stream::<u32>("pick", Access::Read)
            .list::<T>("own", Access::ReadWrite)
            .list::<T>("more", Access::Read)
            .list::<T>("refused", Access::Write);
        let parameters =
            "const u32 *pick, own_list_t *own, const more_list_t *more, refused_list_t *refused";
        let edit = system.register(updating(edit, parameters, EDIT))?;
        let mut random = fastrand::Rng::with_seed(longest as u64);
        for count in [0, 1, 9, 700] {
            let mut vector = |length: usize| (0..length).map(|_| make(random.u32(..))).collect();
            let length = |list: usize| if list.is_multiple_of(233) { longest } else { list % 19 };
            let mut owns: Vec<Vec<T>> = (0..count).map(|it| vector(length(it))).collect();
            let mores: Vec<Vec<T>> = (0..count).map(|it| vector(it % 7)).collect();
            let picks: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
            let mut chosen: Vec<u32> = (0..count as u32).filter(|it| it % 11 != 10).collect();

            let memory = system.memory().clone();
            let mut own = Lists::from_slices(&memory, "own", &owns)?;
            let more = Lists::from_slices(&memory, "more", &mores)?;
            let mut refused = Lists::<T>::new(&memory, "refused", count, 6)?;
            let pick = memory.alloc_from("picks", &picks)?;
            for list in (0..count).step_by(3) {
                own.reserve(list, owns[list].len() + 4)?;
            }
            for _ in 0..3 {
                let mut stage = Stage::update();
                let group = Group::new(&edit)
                    .stream("pick", stage.add(&pick).indexed(&chosen))
                    .stream("own", stage.add(&mut own).indexed(&chosen))
                    .stream("more", stage.add(&more).indexed(&chosen))
                    .stream("refused", stage.add(&mut refused).indexed(&chosen));
                stage.add(group)?;
                system.run(stage)?;
                for list in chosen.iter().map(|&it| it as usize) {
                    let items = &mut owns[list];
                    if !items.is_empty() {
                        items.remove(picks[list] as usize % items.len());
                    }
                    items.extend(&mores[list]);
                    let left_out = items.split_off(own.capacity(list).min(items.len()));
                    assert_eq!(refused.get(list), left_out, "list {list} of {count}");
                }
                assert!((0..count).all(|list| own.get(list) == owns[list]), "of {count}");
                random.shuffle(&mut chosen);
            }
        }
        Ok(())
    });
}

#[test]
fn items_of_any_size_are_edited_as_in_vectors() {
    edits_as_vectors_do(|it| it as u8, 20_001);
    edits_as_vectors_do(|it| if it % 2 == 0 { Stance::Hold } else { Stance::Charge }, 33);
    edits_as_vectors_do(|it| Order { x: it as f32, kind: it as u8, target: !it }, 4000);
}

#[test]
fn a_new_item_starts_as_zeros_and_what_is_not_kept_is_not_checked() {
    let body = "
        const u32 instance = self->info->m_first + self->index;
        a->items[0] = (Order){1, 1, 1}, a->items[1] = (Order){3e38f * self->buf_size};
        a->count = 1;
        if (instance >= 20) a->items[1].x = 2, a->items[2].target = 7, a->count = 3;
        else a->items[2] = a->items[1];";
    let update = UpdateType::new("t").list::<Order>("a", Access::Write).one_job();
    let mut lists = vec![Vec::<Order>::new(); 40];
    FragmentTest::new(updating(update, "a_list_t *a", body))
        .lists("a", &mut lists, 3)
        .run()
        .unwrap();
    let order = |x, kind, target| Order { x, kind, target };
    assert_eq!(lists[19], [order(1.0, 1, 1)]);
    assert_eq!(lists[20], [order(1.0, 1, 1), order(2.0, 0, 0), order(0.0, 0, 7)]);
}

#[test]
fn lists_grow_in_rust_as_vectors_do() {
    let system = JobSystem::<()>::new(Config::default()).unwrap();
    let mut lists = Lists::<[u8; 3]>::new(system.memory(), "lists", 20, 0).unwrap();
    let mut vectors = vec![Vec::new(); 20];
    let mut random = fastrand::Rng::with_seed(2);
    for step in 0..3000_u32 {
        let list = random.usize(..20);
        let item = [step as u8, (step >> 8) as u8, 1];
        match random.u8(..20) {
            0 => {
                lists.clear(list);
                vectors[list].clear();
            }
            1 => {
                vectors[list] = vec![item; random.usize(..70)];
                lists.set(list, &vectors[list]).unwrap();
            }
            2 => lists.reserve(list, random.usize(..200)).unwrap(),
            _ => {
                lists.push(list, &item).unwrap();
                vectors[list].push(item);
            }
        }
        assert!((0..20).all(|list| lists.get(list) == vectors[list]));
    }
    assert!(lists.reserve(0, usize::MAX).is_err());
    assert_eq!(lists.get(0), vectors[0]);
}

#[test]
fn instances_follow_addresses_to_shared_lists_in_batches() {
    #[derive(SpuData)]
    struct Walker {
        route: Ea<List<u32>>,
        sum: i32,
    }
    let text = "#include \"update_type.h\"
        static void update(const instance_t *self, u32 count, Walker *const *walker, const route_list_t *const *route) {
            for (u32 i = 0; i < count; i++) {
                walker[i]->sum = route[i] ? 0 : -1;
                for (u32 k = 0; route[i] && k < route[i]->count; k++) walker[i]->sum += route[i]->items[k];
            }
        }
        FOR_EACH_BATCH(update)";
    on_both_engines(|system| {
        let walk = UpdateType::new("walk").stream::<Walker>("walker", Access::ReadWrite);
        let walk =
            system.register(walk.list::<u32>("route", Access::Read).source("walk.c", text))?;
        let routes =
            Lists::from_slices(system.memory(), "routes", &[&[1_u32, 2, 3][..], &[], &[9]])?;
        let route = |it: usize| if it % 4 == 3 { Ea::NULL } else { routes.address(it % 4) };
        let walkers: Vec<_> = (0..400).map(|it| Walker { route: route(it), sum: 5 }).collect();
        let mut walkers = system.memory().alloc_from("walkers", &walkers)?;
        let mut stage = Stage::update();
        routes.lend(&mut stage);
        let group = Group::new(&walk).stream("walker", stage.add(&mut walkers));
        stage.add(group.stream("route", Stream::follow("walker", Walker::ROUTE)))?;
        system.run(stage)?;
        assert!(walkers.iter().map(|it| it.sum).eq([6, 0, 9, -1].repeat(100)));
        Ok(())
    });
}

#[test]
fn lists_that_cannot_be_streamed_are_refused() {
    let one = UpdateType::new("one").list::<f32>("a", Access::ReadWrite);
    let run = |body: &str, mut lists: Vec<Vec<f32>>| {
        FragmentTest::new(updating(one.clone(), "a_list_t *a", body))
            .lists("a", &mut lists, 1)
            .run()
    };
    assert_refused(
        run("", vec![vec![], vec![0.0; 20_000]]),
        "the lists of instance 1 take 80016 bytes",
    );
    assert_faulted(run("", vec![vec![1.0, f32::NAN]]), "Rust hands over a NaN");
    assert_faulted(run("list_push(a, 3e38f * self->buf_size);", vec![vec![]]), "bad-value");

    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let two = updating(one.list::<f32>("b", Access::Write), "a_list_t *a, b_list_t *b", "");
    let two = system.register(two).unwrap();
    let [mut lists, mut others] =
        ["lists", "others"].map(|it| Lists::<f32>::new(system.memory(), it, 2, 1).unwrap());
    let mut stage = Stage::update();
    let lists = stage.add(&mut lists);
    let others = stage.add(&mut others);
    let group = || Group::new(&two).stream("a", lists.clone());
    assert_refused(stage.add(group().stream("b", lists.clone())), "the same lists as stream `a`");
    stage.add(group().stream("b", others.indexed(&[1, 1]))).unwrap();
    assert_refused(system.run(stage), "give each its own element");
}
