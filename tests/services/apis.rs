//! SPU APIs.

use spu_jobs::glam::Vec4;
use spu_jobs::{FragmentTest, Result, SpuApi, SpuData, TestRun, UpdateType};

use crate::{assert_fault, assert_refused, each, over, system, update};

#[derive(SpuData, Debug, PartialEq)]
struct AddBolts {
    update_class: u32,
    value: u32,
}

#[derive(SpuData)]
struct Classes {
    update_class: u32,
    base_class: u32,
}

/// Each class's base. Class 0 has none.
const BASES: [u32; 4] = [0, 0, 1, 0];

const LIBRARY: &str = r#"#include "rcf2_library.h"
u32 derived_from(u32 update_class, u32 base_class) {
    while (update_class && update_class != base_class)
        update_class = (*bases)[update_class];
    return update_class == base_class;
}"#;

fn derived_from(Classes { update_class, base_class }: Classes) -> u32 {
    let mut bases =
        std::iter::successors(Some(update_class), |&it| (it != 0).then(|| BASES[it as usize]));
    bases.any(|it| it == base_class).into()
}

fn in_code() -> SpuApi {
    SpuApi::new("rcf2")
        .common("bases", &BASES)
        .code::<Classes, u32>("derived_from")
        .source("rcf2.c", LIBRARY)
}

fn in_rust(cycles: u32) -> SpuApi {
    SpuApi::new("rcf2").function("derived_from", cycles, derived_from)
}

fn caller(body: &str) -> UpdateType {
    let api = "#include \"rcf2_api.h\"\n#define api ((rcf2_interface *)gt->get_spu_api(\"rcf2\"))";
    each(over::<u32>(), "u32 *it", &format!("{api}\n---\n{body}"))
}

fn call(api: SpuApi, body: &str, numbers: &mut [u32]) -> Result<TestRun> {
    FragmentTest::new(caller(body)).api(api).stream("it", numbers).run()
}

#[test]
fn one_built_fragment_cannot_tell_code_from_commands_from_rust() -> Result<()> {
    let sender = "#include \"rcf2_library.h\"\nvoid add_bolts(u32 class, u32 value) { send_AddBolts((AddBolts){class, value}); }";
    let apis = [
        in_code().command::<AddBolts>("add_bolts"),
        in_rust(10).sending_function("add_bolts", 10, |command: AddBolts| ((), Some(command))),
        in_rust(10).code::<AddBolts, ()>("add_bolts").sends::<AddBolts>().source("send.c", sender),
    ];
    let mut first = system::<()>(1);
    first.publish(apis[0].clone())?;
    let slide_65 = "if (api->derived_from(*it, 1)) api->add_bolts(*it, 25 + self->info->m_first + self->index);";
    let fragment = first.register(caller(slide_65))?.fragment();

    let classes = Vec::from_iter((0..1000).map(|n| n % 4));
    let heroes = classes.iter().zip(25..).filter(|(class, _)| [1, 2].contains(class));
    let expected =
        Vec::from_iter(heroes.map(|(&update_class, value)| AddBolts { update_class, value }));
    for api in apis {
        let mut system = system::<Vec<AddBolts>>(6);
        system.publish(api)?;
        system.on_api_command(|credits, command| credits.push(command));
        let update_type = system.register(over::<u32>().fragment(fragment.clone()))?;
        let (mut classes, mut credits) =
            (system.memory().alloc_from("classes", &classes)?, Vec::new());
        update(&mut system, &update_type, &mut classes)?;
        assert_eq!(system.deliver(&mut credits), 500);
        assert_eq!(credits, expected);
    }
    Ok(())
}

#[test]
fn a_rust_function_costs_what_it_states() -> Result<()> {
    let cycles = |cost| {
        call(in_rust(cost), "*it = api->derived_from(*it, 1);", &mut [2, 3]).map(|run| run.cycles)
    };
    let extra = cycles(101_000)? - cycles(1000)?;
    assert!(extra.abs_diff(200_000) < 100, "{extra}");
    Ok(())
}

#[test]
fn several_apis_keep_their_own_code_and_data() -> Result<()> {
    let constant = |name: &str, value: u32| {
        let text = format!(
            "#include \"{name}_library.h\"\nstatic u32 calls; u32 get(void) {{ return *value + calls++; }}"
        );
        SpuApi::new(name).common("value", &value).code::<(), u32>("get").source("get.c", &text)
    };
    let mut system = system::<()>(1);
    system.publish(constant("one", 100))?;
    system.publish(constant("one2", 2000))?;
    let body = "#include \"one_api.h\"\n#include \"one2_api.h\"\n---\n\
        one_interface *a = gt->get_spu_api(\"one\"); one2_interface *b = gt->get_spu_api(\"one2\");
        a->get(); *it = a->get() + b->get();";
    let update_type = system.register(each(over::<u32>(), "u32 *it", body).batch(1))?;
    let mut numbers = system.memory().alloc::<u32>("numbers", 2)?;
    update(&mut system, &update_type, &mut numbers)?;
    assert_eq!(numbers.to_vec(), [2101; 2], "a library's variables are fresh for each job");

    system.set_api_common("one2", "value", &5000_u32)?;
    update(&mut system, &update_type, &mut numbers)?;
    assert_eq!(numbers.to_vec(), [5101; 2]);
    assert_refused(
        system.set_api_common("one", "value", &1.0_f32),
        "no common data `value` that is a `float`",
    );
    assert_refused(system.set_api_common("three", "value", &1_u32), "not been published");
    assert_refused(system.publish(constant("one", 0)), "published already");
    Ok(())
}

#[derive(SpuData, Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

#[derive(SpuData)]
struct Mixed {
    small: i8,
    lanes: Vec4,
    wide: u64,
    side: Side,
    classes: Classes,
}

#[test]
fn arguments_and_results_of_any_type_pass() -> Result<()> {
    let api = SpuApi::new("rcf2").function("turn", 1, |it: Mixed| Mixed {
        small: -it.small,
        lanes: it.lanes * 2.0,
        wide: it.wide << 8,
        side: if it.side == Side::Left { Side::Right } else { Side::Left },
        classes: Classes { update_class: it.classes.base_class, base_class: 0 },
    });
    let body =
        "const Mixed m = api->turn(3, (vec_float4){1, 2, 3, 4}, 1ull << 40, *it, (Classes){5, 6});
        assert(m.small == -3 && m.lanes[3] == 8 && m.wide == 1ull << 48 && m.side == Side_Right);
        *it = m.classes.update_class;";
    let mut numbers = [0];
    call(api.clone(), body, &mut numbers)?;
    assert_eq!(numbers, [6]);
    assert_fault(call(api, body, &mut [9]), "bad-call", Some(1), "in a call of `turn`");
    Ok(())
}

#[test]
fn an_unknown_name_is_a_fault_that_lists_the_known_ones() {
    let lookup =
        || FragmentTest::new(each(over::<u32>(), "u32 *it", "\n gt->get_spu_api(\"rcf\");"));
    let other = SpuApi::new("audio").command::<AddBolts>("play");
    let result = lookup().api(in_code()).api(other).stream("it", &mut [0_u32]).run();
    assert_fault(result, "bad-call", Some(2), "no SPU API `rcf`; the known ones: `rcf2`, `audio`");
    assert_fault(
        lookup().stream("it", &mut [0_u32]).run(),
        "bad-call",
        Some(2),
        "the known ones: none",
    );
}

#[test]
fn a_librarys_fault_names_its_own_line() {
    let text = "#include \"rcf2_library.h\"\nvoid spoil(void) {\n ++*(u32 *)count; }";
    let api =
        SpuApi::new("rcf2").common("count", &0_u32).code::<(), ()>("spoil").source("spoil.c", text);
    let error = call(api, "api->spoil();", &mut [0]).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.kind.name(), &*fault.place.to_string()),
        ("read-only", "spoil.c:3"),
        "{fault}"
    );
}

#[test]
fn bad_apis_are_refused() -> Result<()> {
    let refused = |api, words| assert_refused(system::<()>(1).publish(api), words);
    refused(SpuApi::new("empty"), "no entries");
    refused(SpuApi::new("a b").command::<AddBolts>("add"), "`a b` is not a C identifier");
    refused(in_rust(1).command::<AddBolts>("derived_from"), "`derived_from` is used twice");
    refused(SpuApi::new("a").function("f", 1, |n: u32| n), "the fields of a struct");
    refused(SpuApi::new("a").function("f", 1, |()| [1_u32; 2]), "C passes no arrays");
    refused(SpuApi::new("a").code::<Classes, u32>("absent"), "absent");
    refused(
        in_rust(1)
            .code::<(), u32>("get")
            .source("get.c", "#include \"rcf2_library.h\"\nfloat get(void) { return 0; }"),
        "get.c:2",
    );

    let mut system = system::<()>(1);
    system.publish(in_rust(1).command::<AddBolts>("add_bolts"))?;
    let update_type = system.register(caller(""))?;
    let mut numbers = system.memory().alloc::<u32>("numbers", 1)?;
    assert_refused(update(&mut system, &update_type, &mut numbers), "`AddBolts` has no handler");
    Ok(())
}

#[test]
fn a_replaced_fragment_keeps_its_instances_and_apis() -> Result<()> {
    let mut system = system::<()>(2);
    system.publish(in_code())?;
    let update_type = system.register(caller("*it += api->derived_from(2, 1);"))?;
    let mut numbers = system.memory().alloc::<u32>("numbers", 100)?;
    update(&mut system, &update_type, &mut numbers)?;
    let tenfold = system.register(caller("*it += 10 * api->derived_from(2, 1);"))?.fragment();
    system.replace_fragment(&update_type, tenfold)?;
    update(&mut system, &update_type, &mut numbers)?;
    assert_eq!(numbers.to_vec(), [11; 100]);
    Ok(())
}
