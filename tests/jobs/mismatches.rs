//! Fragments that do not fit their declaration: stale ones, and parameters in the wrong order.

use spu_jobs::glam::{IVec4, Vec4};
use spu_jobs::{Access, Build, Config, Fragment, JobSystem, SpuApi, SpuData, UpdateType};

use crate::{common, each_instance, register};

/// Declares one version of a game's types in a module.
macro_rules! version {
    ($module:ident { $($variant:ident),* } { $($field:ident: $ty:ty),* }) => {
        mod $module {
            use super::*;
            #[derive(SpuData)]
            pub enum Gear { $($variant),* }
            #[derive(SpuData)]
            pub struct Cart { $($field: $ty),* }

            pub fn declaration() -> UpdateType {
                UpdateType::new("cart").stream::<Cart>("cart", Access::ReadWrite)
            }
        }
    };
}

version!(first { Low, High } { fuel: u32, load: u32, gear: Gear, axles: [[i8; 3]; 2], cell: IVec4 });
version!(moved { Low, High } { load: u32, fuel: u32, gear: Gear, axles: [[i8; 3]; 2], cell: IVec4 });
version!(retyped { Low, High } { fuel: f32, load: u32, gear: Gear, axles: [[i8; 3]; 2], cell: IVec4 });
version!(grown { Low, High } { fuel: u32, load: u32, gear: Gear, axles: [[i8; 3]; 2], cell: IVec4, paint: Vec4 });
version!(regeared { High, Low } { fuel: u32, load: u32, gear: Gear, axles: [[i8; 3]; 2], cell: IVec4 });

fn refusal(declaration: UpdateType, fragment: &Fragment) -> String {
    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let outcome = system.register(declaration.fragment(fragment.clone()));
    outcome.err().map(|error| error.to_string()).unwrap_or_default()
}

#[track_caller]
fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}

fn assert_structs_are_compared(fragment: &Fragment) {
    assert_eq!(refusal(first::declaration(), fragment), "");
    let message = refusal(moved::declaration(), fragment);
    assert_says(
        &message,
        "`Cart`: field `fuel` was `unsigned int` at byte 0, and is now `unsigned int` at byte 4",
    );
    assert_says(&refusal(retyped::declaration(), fragment), "is now `float` at byte 0");
    assert_says(
        &refusal(grown::declaration(), fragment),
        "`paint`, `vector float` at byte 48, is new",
    );
}

#[test]
fn a_stored_fragment_is_held_to_what_it_was_built_for() {
    let in_c = each_instance(first::declaration(), "Cart *cart", "cart->fuel--;");
    let text = ".include \"update_type.inc\"\n.global fragment_main\nfragment_main: bi $lr";
    for update_type in [in_c, first::declaration().source("cart.s", text)] {
        let fragment = Fragment::from_elf(&update_type.compile().unwrap().to_elf()).unwrap();
        assert_structs_are_compared(&fragment);
        let message = refusal(regeared::declaration(), &fragment);
        assert_says(&message, "`Gear`: variant `Low` was 0, and is now 1");
        let declaration = UpdateType::new("cart").stream::<u32>("id", Access::Read);
        let message = refusal(declaration.stream::<first::Cart>("cart", Access::Read), &fragment);
        assert_says(&message, "stream 0 was `cart` of `Cart`, and is now `id`");
    }
}

/// The first fragment files have no `.ident` texts.
#[test]
fn a_file_with_only_dwarf_is_held_to_its_structs() {
    let build = |text: &str| {
        let [(name, header), _] = first::declaration().headers().unwrap();
        let header: Vec<&str> = header.lines().filter(|line| !line.contains(".ident")).collect();
        let build = Build::new().system_header(name, header.join("\n")).source("cart.c", text);
        spu_jobs::with_fragment_library(build).fragment().unwrap()
    };
    let update = "static void update(const instance_t *self, Cart *cart) { cart->fuel--; }";
    assert_structs_are_compared(&build(&format!(
        "#include \"update_type.h\"\n{update}\nFOR_EACH_INSTANCE(update)"
    )));

    let by_hand = build(
        "#include <spu_fragment.h>
         struct Cart { u32 fuel, rest[3]; } cart;
         void fragment_main(FRAGMENT_PARAMETERS) { cart.fuel++; }",
    );
    assert_eq!(refusal(grown::declaration(), &by_hand), "");
    assert_says(&refusal(moved::declaration(), &by_hand), "field `fuel`");
}

#[test]
fn a_stale_replacement_leaves_the_old_fragment() {
    let mut system = JobSystem::<()>::new(Config::default()).unwrap();
    let handle = register(&mut system, each_instance(moved::declaration(), "Cart *cart", ""));
    let before = handle.fragment().to_elf();
    let stale = each_instance(first::declaration(), "Cart *cart", "").compile().unwrap();
    assert_says(&system.replace_fragment(&handle, stale).unwrap_err().to_string(), "`Cart`");
    assert_eq!(handle.fragment().to_elf(), before);
}

#[test]
fn an_apis_table_may_only_grow() {
    let register_with = |names: &[&str], update_type: UpdateType| {
        let mut system = JobSystem::<()>::new(Config::default())?;
        let entry = |api: SpuApi, name: &&str| api.function(name, 1, |(): ()| 0_u32);
        system.publish(names.iter().fold(SpuApi::new("roads"), entry))?;
        system.register(update_type)
    };
    let text = "#include \"roads_api.h\"\nvoid fragment_main(FRAGMENT_PARAMETERS) {}";
    let built = register_with(&["toll", "width"], first::declaration().source("cart.c", text));
    let stored = first::declaration().fragment(built.unwrap().fragment());
    register_with(&["toll", "width", "slope"], stored.clone()).unwrap();
    let message = register_with(&["width", "toll"], stored).unwrap_err().to_string();
    assert_says(&message, "`roads`: entry 0 was `unsigned int toll(void)`");
}

#[test]
fn parameters_in_the_wrong_order_are_an_error_at_their_own_line() {
    let declaration = UpdateType::new("race")
        .common::<f32>("wind")
        .common::<f32>("rain")
        .stream::<first::Cart>("cart", Access::ReadWrite)
        .stream::<u32>("laps", Access::ReadWrite)
        .stream::<i32>("score", Access::ReadWrite)
        .stream::<[f32; 4]>("times", Access::ReadWrite)
        .pool::<Vec4>("dust")
        .pool::<Vec4>("smoke");
    let right = [
        "const float *wind",
        "const float *rain",
        "Cart *@cart",
        "u32 *@l",
        "i32 *@s",
        "float *@times",
        "pool_writer_t *dust",
        "pool_writer_t *smoke",
    ];
    for (each, count, more) in [("INSTANCE", "", ""), ("BATCH", "u32 count,", "const *")] {
        let compile = |parameters: &[&str]| {
            let parameters = parameters.join(", ").replace('@', more);
            let text = format!(
                "#include \"update_type.h\"\nstatic void update(const instance_t *self, {count}\n\
                 {parameters}) {{}}\nFOR_EACH_{each}(update)"
            );
            declaration.clone().source("race.c", &text).compile()
        };
        let fragment = compile(&right).unwrap();
        assert!(fragment.warnings().is_empty(), "{}", fragment.warnings());
        for (a, b, words) in [
            (0, 1, "parameter `rain` is given `wind`"),
            (1, 2, "is given `rain`, a `const float *`"),
            (2, 3, "but it is given `cart`"),
            (3, 4, "but it is given `laps`"),
            (5, 6, "but it is given `times`"),
            (6, 7, "parameter `smoke` is given `dust`"),
        ] {
            let mut swapped = right;
            swapped.swap(a, b);
            let message = compile(&swapped).unwrap_err().to_string();
            assert_says(&message, words);
            assert_says(message.lines().nth(1).unwrap(), "race.c:3:");
        }
    }
}

#[test]
fn registering_shows_a_warning_once() {
    let folder = tempfile::tempdir().unwrap();
    let demo = ["demo", "jets", "--fragments", ".", "--frames", "1", "--instances", "4"];
    assert!(!common::spu(folder.path(), &demo).stderr.contains("warning"));
    let header = folder.path().join("jet.h");
    let text = std::fs::read_to_string(&header).unwrap();
    std::fs::write(&header, format!("// in C:\\\nint lost;\n{text}")).unwrap();
    let output = common::spu(folder.path(), &demo);
    assert_eq!((output.status, output.stderr.matches("swallows").count()), (0, 1), "{output:?}");
    assert_says(&output.stderr, "jet.h:1:1");
}
