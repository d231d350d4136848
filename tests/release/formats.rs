//! Stored samples of the first machine file and the first statistics. Never rewrite them: a new
//! format gets a new sample beside them.

use std::collections::BTreeSet;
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

/// The path of each key, and again with the type of its value unless that is null.
fn keys(value: &Value, path: &str) -> BTreeSet<String> {
    let (kind, inner): (_, Vec<_>) = match value {
        Value::Null => return [path.into()].into(),
        Value::Object(map) => (
            "object",
            map.iter().flat_map(|(key, it)| keys(it, &format!("{path}.{key}"))).collect(),
        ),
        Value::Array(all) => ("array", all.iter().flat_map(|it| keys(it, path)).collect()),
        Value::Number(number) => (if number.is_u64() { "count" } else { "number" }, Vec::new()),
        Value::String(_) => ("string", Vec::new()),
        Value::Bool(_) => ("bool", Vec::new()),
    };
    inner.into_iter().chain([path.into(), format!("{path}: {kind}")]).collect()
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
        let gone = &keys(&old, "") - &keys(&new, "");
        assert!(gone.is_empty(), "{gone:#?}");
    }
}
