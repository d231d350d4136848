//! Layout, symbols, the library, entries and relocation.

use spu_fragments::{Build, BuildError, Fragment};
use spu_isa::Instruction;

use crate::{address_of, assert_has, bytes_at, program, word_at};

fn two(first: &str, second: &str) -> Build {
    Build::new().source("a.s", first).source("b.s", second)
}

fn fragment(text: &str) -> Result<Fragment, BuildError> {
    Build::new().source("a.s", text).fragment()
}

#[test]
fn hand_written_code_lies_in_source_order_from_zero() {
    let build = two("unused: nop\n.global _start\n_start: stop", ".align 10\nplaced: nop");
    let program = build.program().unwrap();
    let image = program.image();
    assert_eq!((address_of(image, "unused"), image.entry), (0, 4));
    assert_eq!(address_of(image, "placed"), 1024);
}

#[test]
fn only_the_library_functions_in_use_are_linked() {
    let program = Build::new().source("a.s", "main: br puts").program().unwrap();
    let debug = &program.image().debug;
    assert!(debug.symbol("puts").is_some() && debug.symbol("printf").is_none());
    assert_eq!(debug.line(address_of(program.image(), "puts")), None);
}

#[test]
fn a_builds_own_library_comes_before_ours_and_after_the_user() {
    let member = ".global puts, f\n.section .text.a\nputs: stop 1\n.section .text.b\nf: stop 2";
    let build = two("main: br puts; br f", ".global f\nf: stop 3")
        .library_source("used.s", member)
        .library_source("unused.s", "this would not assemble");
    let program = build.program().unwrap();
    let image = program.image();
    assert_eq!(word_at(image, address_of(image, "puts")), 1);
    assert_eq!(word_at(image, address_of(image, "f")), 3);
}

#[test]
fn weak_and_common_symbols_give_way() {
    let first = "_start: .long w, absent, N, c, _end\n.weak w, absent\nw: .comm c, 16";
    let second = ".global w, N\nN = 5\n.comm c, 64, 128\n.data\nstrong: w: .long 0";
    let program = two(first, second).program().unwrap();
    let image = program.image();
    let common = image.debug.symbol("c").unwrap();
    assert_eq!((common.size, common.address % 128), (64, 0));
    let words: Vec<_> = (0..5).map(|index| word_at(image, index * 4)).collect();
    assert_eq!(words, [address_of(image, "strong"), 0, 5, common.address, image.end()]);
}

#[test]
fn link_errors_show_their_places() {
    let error = |first, second| two(first, second).program().unwrap_err();
    assert_has(error("main: nop\nbrsl $lr, pritnf", ""), &["a.s:2:11", "did you mean `printf`"]);
    assert_has(error("main: br f", "f: nop"), &["undefined symbol `f`", "`.global f`"]);
    assert_has(error(".global f\nf:", "\n.global f\nf:"), &["twice", "a.s:2:1", "b.s:3:1"]);
    assert_has(error("main: ai $3, $3, N", ".global N; N = 512"), &["a.s:1:18", "-512 to 511"]);
    assert_has(error("main: br f", ".global f; .byte 0; f:"), &["not a multiple of 4"]);
    assert_has(error("mian: nop", ""), &["needs `main` or `_start`", "`mian`"]);
    assert_has(program(".bss; big: .space 300000").unwrap_err(), &["262144", "300000  big"]);
    assert_has(Build::new().source("a.hpp", "").program().unwrap_err(), &["a.hpp is a header"]);
    assert_has(Build::new().file("absent.s").program().unwrap_err(), &["cannot read absent.s"]);
}

#[test]
fn a_fragments_entry_is_found_by_name() {
    let entry = |text: &str| fragment(text).map(|fragment| fragment.load(0).unwrap().entry);
    assert_eq!(entry(".global f, d; helper: nop; f: nop; .data; d:").unwrap(), 4);
    assert_eq!(entry(".global f, fragment_main; f: nop; fragment_main: nop").unwrap(), 4);
    assert_eq!(entry(".global f, async_x_update; f: nop; async_x_update: nop").unwrap(), 4);
    assert_has(entry(".global f, g; f: nop; g: nop").unwrap_err(), &["`f`, `g`", "fragment_main"]);
    let named = Build::new().source("a.s", "f: nop; g: nop").entry("g").fragment().unwrap();
    assert_eq!(named.load(128).unwrap().entry, 132);
}

#[test]
fn a_fragment_over_32_kib_is_refused_with_its_largest_symbols() {
    let sized =
        |size| fragment(&format!("fragment_main: nop; .bss; small: .zero 16; big: .zero {size}"));
    assert_eq!(sized(32768 - 32).unwrap().size(), Fragment::MAX_SIZE);
    let Err(BuildError::TooLarge { size, largest, .. }) = sized(32768 - 31) else { panic!() };
    assert_eq!(size, 32768 + 16);
    assert_eq!(largest[..2], [("big".to_owned(), 32737), ("small".to_owned(), 16)]);
    assert_has(fragment(".align 8; fragment_main: nop").unwrap_err(), &["alignment of 256"]);
}

#[test]
fn a_fragment_runs_at_any_aligned_address() {
    let source = "fragment_main: ila $3, x + 4; lqa $3, x; ilhu $3, x@h; iohl $3, x@l; lqr $3, x
                  brsl $lr, absent; .weak absent; .rodata; .string \"abc\"; .data; x: .long x, 7";
    let fragment = Fragment::from_elf(&fragment(source).unwrap().to_elf()).unwrap();
    for base in [0, 128, 0x1_2380, 0x3_FF80] {
        let image = fragment.load(base).unwrap();
        let x = address_of(&image, "x");
        let operand =
            |index: u32| Instruction::decode(word_at(&image, base + 4 * index)).unwrap().imm;
        let target = |index: u32| (base + 4 * index).wrapping_add_signed(operand(index)) % 0x4_0000;
        assert_eq!(
            [0, 1, 2, 3].map(|index| operand(index) as u32),
            [x + 4, x, x >> 16, x & 0xFFFF]
        );
        assert_eq!((target(4), target(5)), (x, 0));
        assert_eq!(bytes_at(&image, x, 8), [x.to_be_bytes(), 7u32.to_be_bytes()].concat());
        let segments: Vec<_> = image.segments.iter().map(|it| (it.range(), it.writable)).collect();
        assert_eq!(segments, [(base..base + 48, false), (base + 48..base + 64, true)]);
        assert_eq!(image.debug.line(base + 20).unwrap().line, 2);
    }
    assert_has(fragment.load(64).unwrap_err(), &["multiple of 128"]);
    assert_has(fragment.load(0x4_0000).unwrap_err(), &["local store's end"]);
}
