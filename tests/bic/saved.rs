//! The saved form and the disassembler.

use spu_bic::{FormatError, InternalRunner, Program, Task, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::random;

/// Version 1 of the format, holding [`SAMPLE_SOURCE`].
const SAMPLE: &[u8] = include_bytes!("sample-v1.bicb");
const SAMPLE_SOURCE: &str = "regioalloc 3 2\nsinr 1 1\nrcpf 2 0.5\nrmul 1 2\njumppn .out\nrcps 0 \"no\"\n\n.out srout 0 0\n";

/// Gives changed contents a matching checksum.
fn resealed(change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut bytes = SAMPLE[..SAMPLE.len() - 8].to_vec();
    change(&mut bytes);
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

#[test]
fn the_stored_sample_still_loads_and_runs() {
    let program = Program::from_bytes(SAMPLE).unwrap();
    assert_eq!(Program::compile("sample.bic", SAMPLE_SOURCE).unwrap().to_bytes(), SAMPLE);
    let outcome = InternalRunner::new(&program, Task::new().port(1, 3.0)).finish().unwrap();
    assert_eq!(outcome.port(0), Some(&Value::Float(1.5)));
    assert!(
        program
            .disassemble()
            .ends_with(".at30\n    srout 0 0                    ; byte 30, line 8\n")
    );
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    for at in 0..SAMPLE.len() {
        assert!(Program::from_bytes(&SAMPLE[..at]).is_err());
        let mut bytes = SAMPLE.to_vec();
        bytes[at] ^= 0x10;
        assert!(Program::from_bytes(&bytes).is_err());
    }
}

#[test]
fn the_code_is_checked_behind_the_checksum() {
    let code = 6 + 2 + "sample.bic".len() + 2;
    let load = |at: usize, byte| Program::from_bytes(&resealed(|bytes| bytes[at] = byte));
    assert_eq!(load(4, 2), Err(FormatError::Version(2)));
    assert_eq!(load(code + 5, 0xEE), Err(FormatError::BadCommand { location: 5 }));
    assert_eq!(load(code + 22, 31), Err(FormatError::BadLabel { location: 21, target: 31 }));
    assert_eq!(load(SAMPLE.len() - 9, 255), Err(FormatError::BadLines));

    let every_change = (0..SAMPLE.len() - 8).flat_map(|at| (0..=255).map(move |byte| (at, byte)));
    for program in every_change.filter_map(|(at, byte)| load(at, byte).ok()) {
        assert!(Program::compile("again.bic", &program.disassemble()).is_ok());
        // It may well fail, but must not panic or hang.
        let _ = InternalRunner::new(&program, Task::new().port(1, 3.0).max_commands(100)).finish();
    }
}

#[test]
fn programs_survive_saving_and_disassembly() {
    let without_comments = |program: &Program| {
        let listing = program.disassemble();
        listing.lines().map(|line| line.split(';').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for seed in 0..50 {
        let source = "\n".repeat(seed as usize * 51) + &random::program(seed);
        let program = Program::compile("random.bic", &source).unwrap();
        assert_eq!(Program::from_bytes(&program.to_bytes()).unwrap(), program);
        let again = Program::compile("random.bic", &program.disassemble()).unwrap();
        assert_eq!(without_comments(&again), without_comments(&program));
        let run = |program| {
            InternalRunner::new(program, random::task(seed))
                .finish()
                .map(|outcome| format!("{outcome:?}"))
        };
        assert_eq!(
            run(&again).map_err(|error| error.kind),
            run(&program).map_err(|error| error.kind)
        );
    }
}
