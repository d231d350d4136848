//! The one published BIC program, unchanged.

use spu_bic::Program;

use crate::common::shared;
use crate::plain_noise::{Chunk, Noise};
use crate::runners::{on_every_runner, on_ppu, on_spus};

const EXPECTED: Chunk = Chunk { x: -3.25, y: -1.5, width: 64, height: 48 };

#[test]
fn gives_the_expected_bytes_on_every_runner() {
    let Some(folder) = shared("bic") else { return };
    let source = std::fs::read_to_string(folder.join("simplex.bic")).unwrap();
    let expected = std::fs::read(folder.join("expected.bin")).unwrap();
    let noise = Noise::open(&folder);
    let outcome = on_every_runner(&source, &[noise.task(EXPECTED)]).remove(0).unwrap();
    assert!(outcome.port(0).unwrap().as_buffer() == Some(&expected));
    assert_eq!(outcome.commands, 730_085);
    assert!(noise.bytes(EXPECTED) == expected);
}

#[test]
fn fills_a_chunk_eight_times_the_size_of_a_local_store() {
    let Some(folder) = shared("bic") else { return };
    let program = Program::open(folder.join("simplex.bic")).unwrap();
    let noise = Noise::open(&folder);
    let chunk = Chunk { width: 512, height: 512, ..EXPECTED };
    let tasks = [noise.task(chunk)];
    let expected = noise.bytes(chunk);
    let (translated, on_spus) = on_spus(&program, &tasks);
    assert!(translated);
    for mut results in [on_ppu(&program, &tasks), on_spus] {
        assert!(results.remove(0).unwrap().port(0).unwrap().as_buffer() == Some(&expected));
    }
}
