//! Sorts, prefix sums and grids.

use spu_jobs::{
    Access, Config, FragmentTest, Grid, JobSystem, Pool, PrefixSum, Sorter, SpuData, UpdateType,
};

use crate::{assert_refused, configs, on_both_engines, updating};

/// Around a quadword, the insertion sort's limit, one block, twelve blocks and twelve of the longest.
const COUNTS: [usize; 15] = [0, 1, 2, 3, 5, 16, 17, 511, 512, 513, 1025, 1538, 6143, 6145, 49_153];

fn numbers(count: usize, mask: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count as u64 + u64::from(mask));
    (0..count).map(|_| random.u32(..) & mask).collect()
}

fn stable_order(keys: &[u32]) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    order.sort_by_key(|&index| keys[index as usize]);
    order
}

fn exclusive_sums(values: &[u32], start: u32) -> Vec<u32> {
    let mut sum = start;
    values.iter().map(|value| (sum, sum = sum.wrapping_add(*value)).0).collect()
}

#[test]
fn the_sort_is_rusts_stable_sort() {
    on_both_engines(|system| {
        let mut sorter = Sorter::new(system, "sort")?;
        let random =
            COUNTS.iter().flat_map(|&count| [!0, 0x8000_0301].map(|it| numbers(count, it)));
        let patterns = [(0..3001).collect(), (0..3001).rev().collect(), vec![u32::MAX; 3001]];
        for keys in random.chain(patterns) {
            sorter.sort(system, &system.memory().alloc_from("keys", &keys)?)?;
            let order = stable_order(&keys);
            assert!(sorter.order().to_vec() == order, "of {}", keys.len());
            assert!(sorter.keys().iter().eq(order.iter().map(|&it| keys[it as usize])));
        }
        Ok(())
    });
}

#[test]
fn the_prefix_sum_is_exact_or_refused() {
    on_both_engines(|system| {
        let mut prefix_sum = PrefixSum::new(system, "sum")?;
        for values in
            COUNTS.map(|count| numbers(count, 0x1_FFFF)).into_iter().chain([vec![u32::MAX, 0]])
        {
            let mut buffer = system.memory().alloc_from("values", &values)?;
            assert_eq!(prefix_sum.run(system, &mut buffer)?, values.iter().sum::<u32>());
            assert!(buffer.to_vec() == exclusive_sums(&values, 0), "of {}", values.len());
        }
        let mut large = system.memory().alloc_from("large", &[u32::MAX; 600])?;
        assert_refused(prefix_sum.run(system, &mut large), "add up to 2576980377000");
        assert_eq!(large.to_vec(), [u32::MAX; 600]);
        Ok(())
    });
}

#[track_caller]
fn assert_holds(grid: &Grid, cells: usize, objects: impl Iterator<Item = (usize, u32)>) {
    let mut expected = vec![Vec::new(); cells];
    for (index, cell) in objects.filter(|&(_, cell)| cell != Grid::NO_CELL) {
        expected[cell as usize].push(index);
    }
    let wrong = (0..cells).find(|&cell| !grid.members(cell).eq(expected[cell].iter().copied()));
    assert_eq!(wrong, None, "of {cells} cells");
    assert_eq!(grid.starts().get(0), 0);
}

#[test]
fn a_grid_has_each_object_in_its_cell() {
    on_both_engines(|system| {
        for cells in [1, 7, 4096, 20_001] {
            let mut grid = Grid::new(system, "grid", cells)?;
            for count in [1538, 0, 1, 513, 6145] {
                let cell = |it: &u32| {
                    if it.is_multiple_of(9) { Grid::NO_CELL } else { it / 9 % cells as u32 }
                };
                let spread = numbers(count, !0).iter().map(cell).collect();
                for keys in [spread, vec![cells as u32 - 1; count], vec![Grid::NO_CELL; count]] {
                    grid.build(system, &system.memory().alloc_from("cells", &keys)?)?;
                    assert_holds(&grid, cells, keys.into_iter().enumerate());
                }
            }
        }
        Ok(())
    });
}

#[test]
fn a_grid_of_a_pool_has_only_its_members() {
    #[derive(SpuData)]
    struct Unit {
        x: f32,
        cell: u32,
    }
    on_both_engines(|system| {
        let mut grid = Grid::new(system, "grid", 64)?;
        let mut units = Pool::new(system.memory(), "units", 2000)?;
        for cell in numbers(1900, 63) {
            units.spawn(&Unit { x: 0.0, cell })?;
        }
        for _ in 0..2 {
            grid.build_by(system, &mut units, Unit::CELL)?;
            let members = units.indices().iter().map(|&it| it as usize);
            assert_holds(&grid, 64, members.map(|it| (it, units.buffer().get(it).cell)));
            for handle in units.handles().step_by(3).collect::<Vec<_>>() {
                units.despawn(handle);
            }
        }
        Ok(())
    });
}

#[test]
fn a_cell_outside_the_grid_is_named() {
    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let mut grid = Grid::new(&mut system, "map", 10).unwrap();
    for cell in [10, Grid::NO_CELL - 1, Grid::NO_CELL + 1, u32::MAX] {
        let cells = system.memory().alloc_from("cells", &[3, cell, Grid::NO_CELL]).unwrap();
        let words = format!("grid `map` has 10 cells, and object 1 is in cell {cell};");
        assert_refused(grid.build(&system, &cells), &words);
        assert_eq!(grid.members(3).len(), 0);
    }
}

#[test]
fn a_sort_is_shared_among_the_spus() {
    let cycles = |spus| {
        let mut system = JobSystem::<()>::new(Config::default().spus(spus)).unwrap();
        let keys = system.memory().alloc_from("keys", &numbers(12_000, !0)).unwrap();
        Sorter::new(&mut system, "sort").unwrap().sort(&system, &keys).unwrap();
        system.simulator().cycles()
    };
    assert!(cycles(1) > 5 * cycles(6));
}

#[test]
fn a_fragment_sorts_and_sums_in_its_local_store_from_any_start() {
    let body = "
        const u32 count = keys->count, skipped = count % 4;
        sort_pair_t *pairs = (sort_pair_t *)self->work_buffer + count % 2;
        for (u32 i = 0; i < count; i++) pairs[i] = (sort_pair_t){keys->items[i], i};
        sort_pairs(pairs, count, pairs + count);
        for (u32 i = 0; i < count; i++) list_push(order, pairs[i].value);
        list_push(keys, prefix_sum(keys->items + skipped, count - skipped, 5));";
    let update = UpdateType::new("local").list::<u32>("keys", Access::ReadWrite);
    let update = updating(
        update.list::<u32>("order", Access::Write),
        "keys_list_t *keys, order_list_t *order",
        body,
    );
    let given: Vec<Vec<u32>> = (0..40)
        .chain([999])
        .flat_map(|count| [!0, 0xF00F, 0].map(|it| numbers(count, it)))
        .collect();
    for config in configs() {
        let mut keys = given.clone();
        let mut orders = vec![Vec::<u32>::new(); given.len()];
        let test = FragmentTest::new(update.clone()).config(config).lists("keys", &mut keys, 1000);
        test.lists("order", &mut orders, 1000).run().unwrap();
        for ((given, keys), order) in given.iter().zip(keys).zip(orders) {
            assert_eq!(order, stable_order(given));
            let (skipped, summed) = given.split_at(given.len() % 4);
            assert_eq!(keys, [skipped, &exclusive_sums(&[summed, &[0]].concat(), 5)].concat());
        }
    }
}
