//! Code with no side table, and tables that come from files.

use spu_jobs::fragments::Program;
use spu_jobs::{Build, FaultKind};

use crate::{configs, crab_type, run_type};

#[test]
fn assembly_may_not_store_through_null() {
    let text = ".global fragment_main\nfragment_main: il $3, 0\nfsmbi $4, 0xFFFF\nstqd $4, 32($3)\nbi $lr\n";
    for config in configs() {
        let fault = run_type(crab_type().source("crab.s", text), config).unwrap_err();
        assert_eq!((fault.kind, fault.place.line.unwrap().line), (FaultKind::BadPointer, 4));
    }
}

#[test]
fn assembly_may_not_change_a_read_only_stream() {
    let c = "#include \"update_type.h\"\nvoid flatten(const Tide *);
        static void update(const instance_t *self, const Beach *beach, Crab *crab, const Tide *tide, Track *track) { flatten(tide); }
        FOR_EACH_INSTANCE(update)";
    let assembly = ".global flatten\nflatten: il $4, 0\nstqd $4, 0($3)\nbi $lr\n";
    for config in configs() {
        let update_type = crab_type().source("crab.c", c).source("flatten.s", assembly);
        let fault = run_type(update_type, config).unwrap_err();
        assert_eq!(fault.kind, FaultKind::ReadOnly, "{fault}");
        assert_eq!(fault.place.line.unwrap().to_string(), "flatten.s:3");
    }
}

#[test]
fn a_pointer_from_assembly_is_held_against_the_object_that_it_points_into() {
    let c =
        "int row[3];\nint fill(int *to, int count) { while (count--) to[count] = 1; return 0; }";
    let assembly = ".global main\nmain: ila $3, row\nil $4, 5\nbr fill\n";
    let program = Build::new().source("fill.c", c).source("main.s", assembly).program().unwrap();
    // The table is in the file.
    let program = Program::from_elf(&program.to_elf()).unwrap();
    for config in configs() {
        let fault = spu_sim::run_program(program.image(), config, &[]).result.unwrap_err();
        assert!(fault.cause.contains("offset 16 of the static `row`"), "{fault}");
    }
}

#[test]
fn a_damaged_table_is_refused_or_harmless() {
    let c = include_str!("idioms.c").split("\n//// ").take(2).collect::<Vec<_>>().join("\n//");
    let elf = Build::new().source("a.c", &c).program().unwrap().to_elf();
    let name = b"the local `three`";
    let middle = elf.windows(name.len()).position(|bytes| bytes == name).unwrap();
    let mut random = fastrand::Rng::with_seed(13);
    let mut loaded = 0;
    for _ in 0..300 {
        let mut damaged = elf.clone();
        damaged[middle - random.usize(..600)] = random.u8(..);
        let Ok(program) = Program::from_elf(&damaged) else { continue };
        loaded += 1;
        for config in configs() {
            let _ = spu_sim::run_program(program.image(), config.max_cycles(100_000), &[]);
        }
    }
    assert!((30..300).contains(&loaded), "{loaded}");
}
