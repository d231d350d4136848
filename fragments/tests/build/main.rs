//! The assembler, linker and loader, through the public API. Tests that run the result are in the
//! root package's `tests/toolchain`.

mod assembler;
mod files;
mod instructions;
mod linker;

use spu_fragments::{Build, BuildError, Program};
use spu_isa::image::Image;

/// Builds `text` as a program that starts at its first line, which stays line 1.
fn program(text: &str) -> Result<Program, BuildError> {
    Build::new().source("a.s", format!("_start: {text}\n.text\nstop")).program()
}

fn bytes_at(image: &Image, address: u32, length: usize) -> &[u8] {
    let segment = image.segments.iter().find(|it| it.range().contains(&address)).unwrap();
    &segment.bytes[(address - segment.address) as usize..][..length]
}

fn word_at(image: &Image, address: u32) -> u32 {
    u32::from_be_bytes(bytes_at(image, address, 4).try_into().unwrap())
}

fn address_of(image: &Image, name: &str) -> u32 {
    image.debug.symbol(name).unwrap_or_else(|| panic!("no symbol {name}")).address
}

/// The bytes that `text` puts at the start of `.text`.
fn bytes(text: &str) -> Vec<u8> {
    let program = program(&format!("{text}\n.text\nthe_end: .balign 4")).unwrap();
    bytes_at(program.image(), 0, address_of(program.image(), "the_end") as usize).to_vec()
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
