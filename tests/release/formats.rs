//! Stored samples of the first machine file and the first statistics. Never rewrite them: a new
//! format gets a new sample beside them.

use std::fs;

use serde_json::Value;
use spu_jobs::Machine;

use crate::common::spu;

#[test]
fn the_stored_machine_file_opens() {
    let sample = include_str!("samples/machine-v1.toml");
    let machine = Machine::from_toml(sample).unwrap();
    assert_eq!((machine.clock.ghz, machine.dma.get_latency), (4.0, 900.5));
    let written = machine.to_toml();
    assert!(sample.lines().all(|setting| written.lines().any(|line| line == setting)));

    let later = Machine::from_toml(&sample.replace("format = 1", "format = 2\nnew = 1"));
    assert!(later.unwrap_err().to_string().contains("reads up to format 1"));
}

/// Checks that a reader of `old` finds each of its keys in `new`, with a value of the same type.
fn assert_covers(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old.iter().for_each(|(key, old)| {
            let new = new.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
            assert_covers(new, old, &format!("{path}.{key}"));
        }),
        (Value::Array(new), Value::Array(old)) => {
            assert_eq!(new.len(), old.len(), "{path}");
            new.iter().zip(old).for_each(|(new, old)| assert_covers(new, old, path));
        }
        (Value::Number(new), Value::Number(old)) => {
            assert_eq!(new.is_u64(), old.is_u64(), "{path}")
        }
        _ => assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{path}"),
    }
}

#[test]
fn statistics_keep_every_key_of_the_stored_samples() {
    let race = "#include <spu_mfcio.h>\nvolatile int line[4] __attribute__((aligned(16)));\n\
                int main(long long spu, long long ea) { mfc_get(line, ea, 16, 0, 0, 0); return *line; }";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("race.c"), race).unwrap();
    for (sample, arguments) in [
        (include_str!("samples/stats-v1.json"), "demo truck --frames 2 --instances 9 --spus 1"),
        (include_str!("samples/stats-fault-v1.json"), "run race.c --input race.c"),
    ] {
        let arguments: Vec<_> = arguments.split(' ').chain(["--stats", "stats.json"]).collect();
        spu(folder.path(), &arguments);
        let new: Value =
            serde_json::from_slice(&fs::read(folder.path().join("stats.json")).unwrap()).unwrap();
        let old: Value = serde_json::from_str(sample).unwrap();
        assert_eq!(
            (&new["format"], &new["fault"]["kind"]),
            (&old["format"], &old["fault"]["kind"])
        );
        assert_covers(&new, &old, "");
    }
}
