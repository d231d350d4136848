//! What goes wrong in an update is a fault at its line.

use spu_jobs::*;

use crate::common::assert_faulted;
use crate::update_of;

#[test]
fn a_panic_is_a_fault_with_its_message_and_line() {
    let cases = [
        ("*n = [1, 2, 3][*n as usize + 7]", "index out of bounds: the index is 7 but the len is 3"),
        ("*n = [1, 2, 3][2..*n as usize][0]", "the range 2..1 is not within a slice of length 3"),
        ("*n = 10 / (*n - 2)", "attempt to divide by zero"),
        ("*n = n.checked_sub(9).unwrap()", "called `Option::unwrap()` on a `None` value"),
        ("*n = n.checked_sub(9).expect(\"100% \\u{e9}\")", "100% é"),
        (
            "*n = u8::try_from(*n << 8).unwrap().into()",
            "called `Result::unwrap()` on an `Err` value: TryFromIntError(())",
        ),
        ("panic!(\"{n} is {:.1} too many\", *n as f32 / 2.0)", "5 is 2.5 too many"),
        ("assert_eq!(*n, 0)", "assertion `left == right` failed"),
        ("unreachable!()", "internal error: entered unreachable code"),
    ];
    let arms: String =
        cases.iter().zip(0..).map(|((code, _), n)| format!("{n} => {{ {code} }}\n")).collect();
    let source = format!(
        "pub fn update(_: &Context, case: &u32, n: &mut u32) {{ match case {{\n{arms}_ => {{}} }} }}"
    );
    let Some(update_type) = update_of(&source) else { return };
    let update_type =
        update_type.stream::<u32>("case", Access::Read).stream::<u32>("n", Access::ReadWrite);
    let update_type = update_type.clone().fragment(update_type.compile().unwrap());
    for ((code, message), case) in cases.into_iter().zip(0_u32..) {
        let n = if case == 6 { 5 } else { case };
        let error = FragmentTest::new(update_type.clone())
            .stream("case", &mut [case])
            .stream("n", &mut [n])
            .run()
            .unwrap_err();
        let fault = error.fault().unwrap();
        assert!(
            fault.kind == FaultKind::Halt
                && fault.cause.starts_with(&format!("panicked: {message}")),
            "{error}"
        );
        assert_eq!(
            fault.place.line.as_ref().unwrap().to_string(),
            format!("test.rs:{}", case + 2),
            "{error}"
        );
        assert!(fault.place.text.as_ref().unwrap().contains(code), "{error}");
    }
}

#[test]
fn overflow_and_debug_assertions_panic_only_if_nothing_is_optimised() {
    let source = "pub fn update(_: &spu_jobs::update::Context, n: &mut u32) {\ndebug_assert!(*n != 7);\n*n -= 1 }";
    let Some(update_type) = update_of("") else { return };
    let run = |level, numbers: &mut [u32]| {
        let update_type =
            update_type.clone().build(Build::new().source("a.rs", source).optimize(level));
        FragmentTest::new(update_type.stream::<u32>("n", Access::ReadWrite))
            .stream("n", numbers)
            .run()
    };
    let mut numbers = [0];
    assert_faulted(run(fragments::OptLevel::O0, &mut numbers), "attempt to subtract with overflow");
    assert!(run(fragments::OptLevel::O2, &mut numbers).is_ok() && numbers == [u32::MAX]);
    assert_faulted(
        run(fragments::OptLevel::O0, &mut [7]),
        "a.rs:2: panicked: assertion failed: *n != 7",
    );
    assert!(run(fragments::OptLevel::O2, &mut [7]).is_ok());
}

#[test]
fn the_checker_watches_what_the_types_cannot() {
    for (code, access, kind) in [
        ("*n = cx.read(Ea::new(64))", Access::ReadWrite, FaultKind::BadAddress),
        ("cx.answer(Query(77));", Access::ReadWrite, FaultKind::BadCall),
        (
            "#[derive(SpuData)] struct Hello { n: u32 } cx.send(Hello { n: *n })",
            Access::ReadWrite,
            FaultKind::BadCommand,
        ),
        (
            "*n = unsafe { *[*n, 2].get_unchecked(*n as usize) }",
            Access::ReadWrite,
            FaultKind::BadPointer,
        ),
        ("if *n > 1 { cx.write(Ea::NULL, 1) }", Access::Write, FaultKind::Uninitialised),
    ] {
        let source =
            format!("#[allow(unused)] pub fn update(cx: &Context, n: &mut u32) {{\n{code}\n}}");
        let Some(update_type) = update_of(&source) else { return };
        let error = FragmentTest::new(update_type.stream::<u32>("n", access))
            .stream("n", &mut [9_u32])
            .run()
            .unwrap_err();
        let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
        assert!(fault.kind == kind && error.to_string().contains("test.rs:2"), "{error}");
    }
}

#[derive(SpuData)]
struct Owner {
    pet: Ea<u32>,
}

/// Gives the pet after an update of two owners, of which the first has none.
fn follow(parameter: &str, body: &str) -> Option<Result<u32>> {
    let source = format!(
        "#[derive(SpuData)] pub struct Owner {{ pet: Ea<u32> }} pub fn update(_: &Context, _: &Owner, pet: {parameter}) {{ {body} }}"
    );
    let update_type = update_of(&source)?
        .stream::<Owner>("owner", Access::Read)
        .stream::<u32>("pet", Access::ReadWrite);
    let mut system = JobSystem::new(Config::default()).unwrap();
    let handle = system.register(update_type).unwrap();
    let mut pets = system.memory().alloc::<u32>("pets", 1).unwrap();
    let owners = system
        .memory()
        .alloc_from("owners", &[Ea::NULL, pets.address(0)].map(|pet| Owner { pet }))
        .unwrap();
    let mut stage = Stage::update();
    stage.lend_mut(&mut pets);
    let group = Group::new(&handle).stream("owner", stage.add(&owners));
    stage.add(group.stream("pet", Stream::follow("owner", Owner::PET))).unwrap();
    let outcome = system.run(stage).map(drop);
    system.end_frame(&mut ());
    Some(outcome.map(|()| pets.get(0)))
}

#[test]
fn a_null_element_is_none_or_a_fault() {
    let Some(fed) = follow("Option<&mut u32>", "if let Some(pet) = pet { *pet += 4 }") else {
        return;
    };
    assert_eq!(fed.unwrap(), 4);
    assert_faulted(follow("&mut u32", "*pet += 4").unwrap(), "null");
}

#[test]
fn two_references_never_share_an_element_that_is_written() -> Result<()> {
    let Some(update_type) =
        update_of("pub fn update(_: &Context, a: &u32, b: &mut u32) { *b += 1; *b += *a }")
    else {
        return Ok(());
    };
    let mut system = JobSystem::new(Config::default())?;
    let handle = system.register(
        update_type.stream::<u32>("a", Access::Read).stream::<u32>("b", Access::ReadWrite),
    )?;
    let mut numbers = system.memory().alloc::<u32>("numbers", 3)?;
    let mut stage = Stage::update();
    let stream = stage.add(&mut numbers);
    stage.add(Group::new(&handle).stream("a", stream.clone()).stream("b", stream))?;
    assert_faulted(system.run(stage), "streams `a` and `b` have the very same elements");
    system.end_frame(&mut ());
    Ok(())
}
