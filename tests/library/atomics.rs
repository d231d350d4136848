//! Atomic add and its kin.

use std::fmt::Debug;

use spu_jobs::{Access, AtomicInteger, Build, FragmentTest, Group, JobSystem, Stage, UpdateType};

use crate::{assert_refused, configs, on_both_engines, updating};

const OPERATIONS: usize = 11;

/// What operation `number` leaves. The caller cuts the result down to its type.
fn reference(number: usize, old: i128, value: i128, expected: i128) -> i128 {
    let swapped = if old == expected { value } else { old };
    let (least, most) = (old.min(value), old.max(value));
    [
        old,
        value,
        value,
        old + value,
        old - value,
        old & value,
        old | value,
        old ^ value,
        least,
        most,
        swapped,
    ][number]
}

/// Instance `i` does one operation on element `i`, so neighbours in a line belong to other jobs.
fn agrees_with_rust<T>(c_type: &str, narrow: fn(i128) -> T)
where
    T: AtomicInteger + Copy + Debug + PartialEq + Into<i128>,
{
    let top = 1 << (8 * T::SIZE - 1);
    let edges = [0, 1, -1, top, top - 1, 0xFFFF_FFFF, 0x1234_5678_9ABC_DEF0].map(narrow);
    let pairs = edges.iter().flat_map(|&old| edges.map(|value| (old, value)));
    let cases: Vec<(T, T)> = pairs.flat_map(|pair| [pair; OPERATIONS]).collect();
    let body = format!(
        "const u32 i = self->info->m_first + self->index;
        assert(n->count == self->info->m_group_count);
        switch (i % {OPERATIONS}) {{
        case 0: *value = atomics_load(n, i); break;
        case 1: {{ {c_type} old = atomics_load(n, i); atomics_store(n, i, *value); *value = old; break; }}
        case 2: *value = atomics_exchange(n, i, *value); break;
        case 3: *value = atomics_add(n, i, *value); break;
        case 4: *value = atomics_sub(n, i, *value); break;
        case 5: *value = atomics_and(n, i, *value); break;
        case 6: *value = atomics_or(n, i, *value); break;
        case 7: *value = atomics_xor(n, i, *value); break;
        case 8: *value = atomics_min(n, i, *value); break;
        case 9: *value = atomics_max(n, i, *value); break;
        default: *value = atomics_compare_exchange(n, i, -1, *value);
        }}"
    );
    let olds: Vec<T> = cases.iter().map(|&(old, _)| old).collect();
    let results = cases.iter().enumerate().map(|(index, &(old, value))| {
        narrow(reference(index % OPERATIONS, old.into(), value.into(), narrow(-1).into()))
    });
    let results: Vec<T> = results.collect();
    for config in configs() {
        let update =
            UpdateType::new("op").atomics::<T>("n").stream::<T>("value", Access::ReadWrite);
        let update = updating(update, &format!("const n_atomics_t *n, {c_type} *value"), &body);
        let mut integers = olds.clone();
        let mut values: Vec<T> = cases.iter().map(|&(_, value)| value).collect();
        let test = FragmentTest::new(update).config(config).atomics("n", &mut integers);
        test.stream("value", &mut values).run().unwrap();
        assert_eq!(values, olds);
        assert_eq!(integers, results);
    }
}

#[test]
fn each_operation_agrees_with_rust_at_the_edges_of_each_type() {
    agrees_with_rust("u32", |it| it as u32);
    agrees_with_rust("i32", |it| it as i32);
    agrees_with_rust("u64", |it| it as u64);
    agrees_with_rust("i64", |it| it as i64);
}

#[test]
fn jobs_that_fight_over_a_counter_each_get_another_ticket() {
    on_both_engines(|system| {
        let take =
            UpdateType::new("take").atomics::<u32>("next").stream::<u32>("ticket", Access::Write);
        let body = "*ticket = atomics_add(next, 2, 1);";
        let take =
            system.register(updating(take, "const next_atomics_t *next, u32 *ticket", body))?;
        let mut next = system.memory().alloc_from("next", &[7_u32, 8, 0])?;
        let mut tickets = system.memory().alloc::<u32>("tickets", 1500)?;
        let mut stage = Stage::update();
        let group = Group::new(&take).atomics("next", stage.lend_atomic(&mut next));
        let stream = stage.add(&mut tickets);
        stage.add(group.stream("ticket", stream))?;
        system.run(stage)?;
        let mut tickets = tickets.to_vec();
        tickets.sort_unstable();
        assert!(tickets.into_iter().eq(0..1500));
        assert_eq!(next.to_vec(), [7, 8, 1500]);
        Ok(())
    });
}

#[test]
fn stand_alone_spus_change_a_struct_as_one() {
    let text = "#include <spu_atomic.h>
        typedef struct { int32_t from, to; } Accounts;
        int main(uint64_t spu, uint64_t ea) {
            for (int i = 0; i < 50; i++) {
                Accounts *accounts;
                do {
                    accounts = atomic_reserve(Accounts, ea + 120);
                    accounts->from--, accounts->to++;
                } while (!atomic_commit(ea + 120));
            }
            atomic_add_u64(ea + 8, 1);
            while (atomic_load_u64(ea + 8) < 4) {}
            return atomic_load_i32(ea + 120) != -200 || atomic_load_i32(ea + 124) != 200;
        }";
    let program = Build::new().source("a.c", text).program().unwrap();
    for config in configs() {
        let run = spu_sim::run_program(program.image(), config.spus(4), &[0; 128]);
        assert_eq!(run.result.unwrap(), 0);
    }
}

#[test]
fn a_misplaced_atomic_stops_at_its_line() {
    for (statement, words) in [
        ("atomic_add_u32(ea + 2, 1);", "is not aligned to 4 bytes"),
        ("struct Two { int a, b; }; atomic_reserve(struct Two, ea + 124);", "one 128-byte line"),
        ("atomic_reserve(int, ea); atomic_add_u32(ea + 4, 1); atomic_commit(ea);", "came between"),
    ] {
        let text = format!(
            "#include <spu_atomic.h>\nint main(uint64_t spu, uint64_t ea) {{\n{statement}\n}}"
        );
        let program = Build::new().source("a.c", &text).program().unwrap();
        let [config, _] = configs();
        let run = spu_sim::run_program(program.image(), config.spus(1), &[0; 256]);
        let fault = run.result.unwrap_err().to_string();
        assert!(fault.contains(words) && fault.contains("a.c:3"), "{fault}");
    }
}

#[test]
fn a_buffer_must_be_lent_for_atomics() {
    let mut system = JobSystem::<()>::new(Default::default()).unwrap();
    let update = UpdateType::new("t").one_job().atomics::<u32>("n");
    let update = system.register(updating(update, "const n_atomics_t *n", "")).unwrap();
    let mut counts = system.memory().alloc::<u32>("counts", 1).unwrap();
    let mut stage = Stage::update();
    let group = Group::new(&update).atomics("n", stage.lend_mut(&mut counts));
    assert_refused(stage.add(group), "atomics `n`: `counts` was not lent for atomics");
}
