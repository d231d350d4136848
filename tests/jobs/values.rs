//! `bad-value`: what comes back to Rust, and what Rust hands over.

use spu_jobs::fragments::OptLevel;
use spu_jobs::glam::{Vec3A, Vec4};
use spu_jobs::sim::{Launch, RunError};
use spu_jobs::{
    Access, AtomicPool, Build, Config, Ea, Engine, Error, Fault, FaultKind, Flags, FragmentTest,
    Group, JobSystem, Simulator, SpuApi, SpuData, Stage, Stream, UpdateType, Word,
};

use crate::{each_instance, register};

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
enum Tack {
    #[default]
    Port,
    Starboard,
    Astern = -4,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
enum Reef {
    #[default]
    First = 1,
    Second = 2,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
struct Sail {
    area: f32,
    reef: Reef,
    is_set: bool,
    wear: u32,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
struct Boat {
    position: Vec3A,
    colour: Vec4,
    log: f64,
    speed: f32,
    range: f32,
    tack: Tack,
    crew: u32,
    sails: [Sail; 2],
    #[spu(any_bits)]
    scratch: Sail,
    misc: Word,
    reefs: Flags<Reef>,
}

fn boats() -> Vec<Boat> {
    (0..300)
        .map(|crew| Boat { crew, speed: 2.0, range: f32::INFINITY, ..Boat::default() })
        .collect()
}

fn boat_type(level: OptLevel, body: &str) -> UpdateType {
    let declaration = UpdateType::new("boat").stream::<Boat>("boat", Access::ReadWrite);
    each_instance(declaration.build(Build::new().optimize(level)), "Boat *b", body)
}

/// Runs one stage of one stream, and checks that a fault leaves memory as it was.
fn sail(config: Config, update_type: UpdateType, boats: &[Boat]) -> Result<Vec<Boat>, Error> {
    let mut system = JobSystem::<()>::new(config)?;
    let handle = register(&mut system, update_type);
    let mut buffer = system.memory().alloc_from("fleet", boats)?;
    let digest = system.memory().digest();
    let mut stage = Stage::update();
    let stream = stage.add(&mut buffer);
    stage.add(Group::new(&handle).stream("boat", stream))?;
    system.run(stage).inspect_err(|_| assert_eq!(system.memory().digest(), digest))?;
    Ok(buffer.to_vec())
}

#[track_caller]
fn bad_value<T>(outcome: Result<T, Error>, line: Option<u32>, words: &[&str]) -> Fault {
    let Err(error) = outcome else { panic!("it ran, and should have said {words:?}") };
    let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
    assert_eq!(fault.kind, FaultKind::BadValue, "{fault}");
    assert!(words.iter().all(|word| fault.cause.contains(word)), "{words:?} in {fault}");
    if line.is_some() {
        assert_eq!(fault.place.line.as_ref().map(|it| it.line), line, "{fault}");
    }
    fault.clone()
}

#[test]
fn a_bad_field_is_named_with_its_instance_and_its_store() {
    let cases = [
        ("b->tack = 2;", "`Boat.tack`", "2, which is not a value of enum `Tack`"),
        ("b->tack = b->crew - 203;", "`Boat.tack`", "-3, which is not"),
        ("b->sails[1].reef = 0;", "`Boat.sails[1].reef`", "enum `Reef`"),
        ("*(u8 *)&b->sails[0].is_set = 2;", "`Boat.sails[0].is_set`", "not a `bool`"),
        ("b->speed = b->crew / (b->speed - 2);", "`Boat.speed`", "reads as NaN"),
        ("b->speed *= 0x1p127f;", "`Boat.speed`", "0x7f800000, which Rust reads as infinite"),
        ("b->range = -b->range;", "`Boat.range`", "infinite"),
        ("b->log = b->crew / b->log;", "`Boat.log`", "infinite"),
        ("b->position[2] = b->speed * 3e38f;", "`Boat.position[2]`", "NaN"),
        (
            "b->colour /= (vec_float4){1, 1, 1, 0} + b->colour; b->colour[3] = 8 / b->position[0];",
            "`Boat.colour[3]`",
            "NaN",
        ),
        ("memset(&b->sails[1].area, 255, b->crew / 50);", "`Boat.sails[1].area`", "NaN"),
    ];
    for (statement, field, value) in cases {
        let body = format!(
            "void *memset(void *, int, unsigned long); if (b->crew != 200) return;
             b->sails[0].wear++, b->misc.u++;
             {statement}
             b->crew++, b->sails[1].wear++;"
        );
        for level in [OptLevel::O0, OptLevel::O2] {
            let outcome = sail(Config::default(), boat_type(level, &body), &boats());
            bad_value(outcome, Some(3), &[field, "instance 200 of stream `boat`", value]);
        }
    }
}

#[test]
fn of_assignments_that_share_a_store_the_right_one_is_blamed() {
    let lines = [
        ["b->speed = 1;", "b->speed = b->range / 8;", "b->speed = 1 / b->colour[1];"],
        ["b->range = 2;", "b->range = b->log;", "b->range = 0x1p127f * 2;"],
        ["b->tack = 1;", "b->tack = b->crew & 1;", "b->tack = 7;"],
        ["b->crew = 4;", "b->crew++;", ""],
    ];
    for (wrong, right) in (0..3).flat_map(|wrong| [(wrong, 0), (wrong, 1)]) {
        let choice = |line: usize| lines[line][if line == wrong { 2 } else { right }];
        let body = (0..4).map(choice).collect::<Vec<_>>().join("\n");
        // Quoting a line needs its number to be its place in the file.
        let text = format!(
            "#include \"update_type.h\"\nstatic void update(const instance_t *self, Boat *b) {{\n\
             {body}\n}}\nFOR_EACH_INSTANCE(update)"
        );
        let declaration = UpdateType::new("boat").stream::<Boat>("boat", Access::ReadWrite);
        let outcome =
            sail(Config::default(), declaration.source("boat.c", &text), &[Boat::default()]);
        bad_value(outcome, Some(3 + wrong as u32), &[]);
    }
}

#[test]
fn the_fault_is_the_same_on_any_engine_and_threads() {
    let body = "if (self->gt->read_decrementer() != 1 && b->crew % 70 == 69)\n b->tack = 9;";
    let configs = [(Engine::Interpreter, 1), (Engine::EagerJit, 1), (Engine::Jit, 3)];
    let faults = configs.map(|(engine, threads)| {
        let config = Config::default().engine(engine).threads(threads);
        bad_value(sail(config, boat_type(OptLevel::O2, body), &boats()), Some(2), &["`Tack`"])
    });
    assert!(faults.iter().all(|fault| *fault == faults[0]));
}

#[test]
fn right_values_pass_in_the_same_cycles() {
    let body = "float lost = 1 / (b->speed - 2);
        b->speed = b->speed == 2 ? 3.4e38f : lost;
        b->position[3] = b->misc.f = b->scratch.area = lost;
        b->scratch.reef = 77, b->tack = Tack_Astern, b->sails[0].is_set = b->crew;
        b->reefs = Reef_First | Reef_Second;";
    let run = |check| {
        let mut fleet = boats();
        fleet[5].scratch.area = f32::NAN;
        let test = FragmentTest::new(boat_type(OptLevel::O2, body)).stream("boat", &mut fleet);
        let cycles = test.config(Config::default().check(check)).run().unwrap().cycles;
        assert_eq!((fleet[5].range, fleet[5].tack), (f32::INFINITY, Tack::Astern));
        cycles
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn without_checks_only_an_invalid_enum_is_refused() {
    let run = |body| sail(Config::default().check(false), boat_type(OptLevel::O2, body), &boats());
    let fleet = run("b->speed = 1 / (b->speed - 2); *(u8 *)&b->sails[0].is_set = 2;").unwrap();
    assert!(fleet[0].speed.is_nan() && fleet[0].sails[0].is_set);
    bad_value(run("\nb->tack = 5;"), Some(2), &["`Boat.tack`"]);
}

#[test]
fn a_nan_from_rust_is_refused_where_it_is_handed_over() {
    let mut fleet = boats();
    fleet[41].sails[1].area = f32::NAN;
    let outcome = sail(Config::default(), boat_type(OptLevel::O2, "b->crew++;"), &fleet);
    bad_value(outcome, None, &["Rust hands over a NaN", "`Boat.sails[1].area` of instance 41"]);

    let declaration = UpdateType::new("wind").common::<Boat>("flagship");
    let with = |access| {
        let declaration = declaration.clone().stream::<f64>("x", access);
        each_instance(declaration, "const Boat *flagship, double *x", "*x = 1;")
    };
    let run = |access, flagship, mut x: [f64; 2]| {
        FragmentTest::new(with(access)).common("flagship", flagship).stream("x", &mut x).run()
    };
    bad_value(run(Access::Write, &fleet[41], [0.0; 2]), None, &["common block `flagship`"]);
    let outcome = run(Access::ReadWrite, &fleet[0], [0.0, f64::NAN]);
    bad_value(outcome, None, &["the `double` of instance 1 of stream `x`"]);
    run(Access::Write, &fleet[0], [0.0, f64::NAN]).expect("the job is never given that NaN");
}

#[test]
fn an_element_that_moves_in_pieces_keeps_its_line() {
    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let declaration = UpdateType::new("trim").stream::<Sail>("sail", Access::ReadWrite);
    let body = "s->wear++;\nif (self->info->m_first + self->index == 1)\ns->reef = 3;";
    let handle = register(&mut system, each_instance(declaration, "Sail *s", body));
    let mut fleet = system.memory().alloc_from("fleet", &boats()).unwrap();
    let mut stage = Stage::update();
    let stream = stage.add(&mut fleet).indexed(&[7, 30, 2]).field(Boat::SAILS.at(1));
    stage.add(Group::new(&handle).stream("sail", stream)).unwrap();
    let words = ["`Boat.sails[1].reef` of instance 1", "element 30 of `fleet`"];
    bad_value(system.run(stage), Some(3), &words);
}

#[test]
fn a_jobs_own_transfers_are_held_to_the_buffers_type() {
    let run = |body: &str| {
        let mut system = JobSystem::<()>::new(Config::default())?;
        let declaration = UpdateType::new("own").stream::<Ea<Boat>>("at", Access::Read);
        let body = format!(
            "static Boat b; const global_funcs_t *gt = self->gt; const u32 tag = self->tag;
             gt->dma_get(&b, *at, sizeof b, tag), gt->dma_wait(tag);
             {body}
             gt->dma_put(&b, *at, sizeof b, tag), gt->dma_wait(tag);"
        );
        let handle = register(&mut system, each_instance(declaration, "const u32 *at", &body));
        let mut fleet = system.memory().alloc_from("fleet", &boats())?;
        let addresses = system.memory().alloc_from("addresses", &[fleet.address(9)])?;
        let mut stage = Stage::update();
        stage.lend_mut(&mut fleet);
        let stream = stage.add(&addresses);
        stage.add(Group::new(&handle).stream("at", stream))?;
        system.run(stage)
    };
    bad_value(run("b.tack = 6;"), Some(3), &["`Boat.tack` of element 9 of `fleet`"]);
    let mended = "b.tack = 6; gt->dma_put(&b, *at, sizeof b, tag), gt->dma_wait(tag); b.tack = 1;";
    run(mended).expect("only what comes back counts");
}

#[test]
fn a_pools_slot_is_checked_and_may_be_a_copy_with_an_infinity() {
    let run = |body: &str| {
        let mut system = JobSystem::<()>::new(Config::default())?;
        let declaration = UpdateType::new("launch").stream::<Boat>("boat", Access::Read);
        let parameters = "const Boat *b, pool_writer_t *afloat";
        let body = format!("Boat *slot = pool_add(afloat);\n*slot = *b;\n{body}");
        let update_type = each_instance(declaration.pool::<Boat>("afloat"), parameters, &body);
        let handle = register(&mut system, update_type);
        let fleet = system.memory().alloc_from("fleet", &boats())?;
        let mut pool = AtomicPool::<Boat>::new(system.memory(), "afloat", 300)?;
        let mut stage = Stage::update();
        let group = Group::new(&handle).stream("boat", stage.add(&fleet));
        let group = group.pool("afloat", stage.add(&mut pool));
        stage.add(group)?;
        system.run(stage).map(|_| pool.iter().filter(|boat| boat.range.is_infinite()).count())
    };
    assert_eq!(run("").unwrap(), 300);
    let outcome = run("if (b->crew == 250) slot->speed = b->range;");
    bad_value(outcome, Some(3), &["`Boat.speed`", "of `afloat`", "infinite"]);
}

#[test]
fn commands_and_calls_of_rust_are_checked() {
    let run = |body: &str| {
        let api = SpuApi::new("chart").function("root", 9, |sail: Sail| sail.area.sqrt());
        let declaration = UpdateType::new("hail").stream::<f32>("x", Access::Read);
        let text = format!(
            "#include \"update_type.h\"\n#include \"chart_api.h\"
             static void update(const instance_t *self, const float *x) {{
                 const chart_interface *chart = self->gt->get_spu_api(\"chart\");
                 {body}
             }}
             FOR_EACH_INSTANCE(update)"
        );
        let update_type = declaration.command::<Sail>().source("hail.c", &text);
        FragmentTest::new(update_type).api(api).stream("x", &mut [1.0_f32, 0.0]).run()
    };
    run("send_Sail(self, (Sail){chart->root(*x, 1, 0, 0), 1});").unwrap();
    bad_value(run("send_Sail(self, (Sail){1 / *x, 1});"), Some(5), &["instance 1", "`Sail.area`"]);
    bad_value(run("chart->root(1 / *x, 1, 0, 0);"), Some(5), &["call of `root`", "`Sail.area`"]);
    bad_value(run("chart->root(*x - 1, 1, 0, 0);"), Some(5), &["NaN", "that `root` returns"]);
}

#[test]
fn a_stream_in_a_buffer_of_bytes_is_checked_between_its_neighbours() {
    let run = |body| {
        let mut system = JobSystem::<()>::new(Config::default())?;
        let declaration = UpdateType::new("raw").stream::<f32>("x", Access::ReadWrite);
        let handle = register(&mut system, each_instance(declaration, "float *x", body));
        let object = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];
        let mut bytes = system.memory().alloc_from("bytes", &object.repeat(9))?;
        let mut stage = Stage::update();
        let stream = Stream::<f32>::strided(stage.lend_mut(&mut bytes), 9, 8, 4);
        stage.add(Group::new(&handle).stream("x", stream))?;
        system.run(stage)
    };
    run("*x += 1;").unwrap();
    bad_value(run("*x = 5 / *x;"), Some(1), &["the `float` of instance", "of `bytes`"]);
}

#[test]
fn a_stand_alone_program_may_not_leave_an_invalid_enum() {
    let run = |number: i32| {
        let text = "#include <spu_mfcio.h>
            int words[4] = {0, 1, NUMBER};
            int main(long long spu, long long ea) { mfc_put(words, ea, 16, 0, 0, 0); mfc_write_tag_mask(1); mfc_read_tag_status_all(); }";
        let program =
            Build::new().source("put.c", text).define("NUMBER", number).program().unwrap();
        let mut simulator = Simulator::new(Config::default().spus(1)).unwrap();
        let mut tacks = simulator.memory().alloc::<Tack>("tacks", 4).unwrap();
        simulator.run(Launch::new(program.image()).input(&mut tacks), &mut Vec::new())
    };
    assert_eq!(run(-4).unwrap(), 0);
    let Err(RunError::Fault(fault)) = run(8) else { panic!("8 is no tack") };
    assert!(fault.cause.contains("element 2 of `tacks` comes back as 8"), "{fault}");
}
