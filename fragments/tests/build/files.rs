//! Files on disk, and ELF files sound and damaged.

use std::fs;

use spu_fragments::{Build, Fragment, Listing, Program};

use crate::{assert_has, bytes_at, program};

const FRAGMENT: &str = "fragment_main: ila $3, x\nbr puts\n.data\nx: .long x\n.bss\n.zero 20";

fn fragment_file() -> Vec<u8> {
    Build::new().source("a.s", FRAGMENT).fragment().unwrap().to_elf()
}

#[test]
fn includes_are_found_and_reported_to_build_scripts() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join("dé jà").join(name);
    fs::create_dir_all(path("inc")).unwrap();
    let main =
        "\u{FEFF}_start:\r\n.include \"near.inc\"\r.include \"far.inc\"\r\n.incbin \"raw\", 1";
    fs::write(path("a.s"), main.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    fs::write(path("near.inc"), b".byte 1 # caf\xE9").unwrap();
    fs::write(path("inc/far.inc"), ".byte 2").unwrap();
    fs::write(path("raw"), [0, 0xFF, b'\r']).unwrap();
    let program = Build::new().file(path("a.s")).include_dir(path("inc")).program().unwrap();
    assert_eq!(bytes_at(program.image(), 0, 4), [1, 2, 0xFF, b'\r']);
    assert_eq!(program.files_read(), ["a.s", "inc/far.inc", "near.inc", "raw"].map(path));
}

#[test]
fn the_stored_sample_of_format_1_opens() {
    let fragment = Fragment::from_elf(include_bytes!("fragment-v1.elf")).unwrap();
    let image = fragment.load(0x1000).unwrap();
    let x = crate::address_of(&image, "x");
    assert_eq!(crate::word_at(&image, x), x);
    assert_eq!(image.debug.line(0x1004).unwrap().to_string(), "a.s:2");
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let program = program("nop").unwrap().to_elf();
    assert_has(Program::from_elf(&fragment_file()).unwrap_err(), &["is a fragment"]);
    assert_has(Fragment::from_elf(&program).unwrap_err(), &["is a stand-alone program"]);
    assert_has(Program::from_elf(b"nop").unwrap_err(), &["not an ELF file"]);
    let changed = |at: usize, byte: u8| {
        let mut bytes = program.clone();
        bytes[at] = byte;
        Program::from_elf(&bytes).unwrap_err()
    };
    assert_has(changed(19, 21), &["another processor"]);
    assert_has(changed(17, 1), &["object file"]);
    let owner = program.windows(9).position(|window| window == b"spu-jobs\0").unwrap();
    assert_has(changed(owner + 15, 2), &["format version 2"]);
}

#[test]
fn a_program_without_sections_loads() {
    let program = program("nop; .data; .long 5").unwrap();
    let mut stripped = program.to_elf();
    stripped[32..36].fill(0);
    stripped[48..52].fill(0);
    let loaded = Program::from_elf(&stripped).unwrap();
    assert_eq!(loaded.image().segments, program.image().segments);
    assert_has(Listing::from_elf(&stripped).unwrap().render(|_| None), &["nop"]);
}

#[test]
fn every_cut_is_an_error() {
    let bytes = fragment_file();
    for length in 0..bytes.len() {
        assert!(Fragment::from_elf(&bytes[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn a_damaged_file_is_refused_or_stays_within_bounds() {
    let bytes = fragment_file();
    for (at, damage) in (0..bytes.len()).flat_map(|at| [1, 4, 0x80, 0xFF].map(|bits| (at, bits))) {
        let mut damaged = bytes.clone();
        damaged[at] ^= damage;
        if let Ok(image) = Fragment::from_elf(&damaged).and_then(|it| it.load(0x3_0000)) {
            assert!((0x3_0000..image.end()).contains(&image.entry) && image.end() <= 0x3_8000);
            assert!(Listing::from_elf(&damaged).unwrap().render(|_| None).ends_with('\n'));
        }
    }
}

#[test]
fn a_program_with_overlays_is_refused() {
    let mut bytes = program("nop").unwrap().to_elf();
    let headers = u32::from_be_bytes(bytes[28..32].try_into().unwrap()) as usize;
    // `PF_OVERLAY`, in the first segment's flags.
    bytes[headers + 24] |= 0x08;
    assert_has(Program::from_elf(&bytes).unwrap_err(), &["overlays are not supported"]);
}
