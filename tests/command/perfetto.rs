//! Asks Perfetto's own trace processor about a trace.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

// Numbers from Perfetto's trace_processor.proto.
const APPEND: u64 = 1;
const FINALIZE: u64 = 2;
const QUERY: u64 = 3;

fn put_varint(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 128 {
        bytes.push(value as u8 | 128);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 128).unwrap()).unwrap();
    digits.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 127))
}

fn field(number: u64, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_varint(&mut bytes, number << 3 | 2);
    put_varint(&mut bytes, payload.len() as u64);
    bytes.extend(payload);
    bytes
}

/// The payloads at a path of field numbers.
fn find<'a>(mut message: &'a [u8], path: &[u64]) -> Vec<&'a [u8]> {
    let Some((&wanted, rest)) = path.split_first() else { return vec![message] };
    let mut found = Vec::new();
    while !message.is_empty() {
        let (key, value) = (
            take_varint(&mut message),
            if message.is_empty() { 0 } else { take_varint(&mut message) },
        );
        if key & 7 == 2 {
            let payload = message.split_off(..value as usize).unwrap();
            found.extend(if key >> 3 == wanted { find(payload, rest) } else { Vec::new() });
        }
    }
    found
}

/// Loads `trace`, and gives the one value of each query as text. `None` means that the test is
/// skipped: it needs Node, and `PERFETTO_ENGINE` naming the folder that `.ci/run` unpacks.
pub fn query<const N: usize>(trace: &Path, queries: [&str; N]) -> Option<[String; N]> {
    let Some(engine) = std::env::var_os("PERFETTO_ENGINE") else {
        crate::common::skip("Node and Perfetto's trace processor (PERFETTO_ENGINE)");
        return None;
    };
    let as_text =
        |query| field(103, &field(1, format!("select '=' || ifnull(({query}), '')").as_bytes()));
    let loading = [(APPEND, field(101, &std::fs::read(trace).unwrap())), (FINALIZE, Vec::new())];
    let requests = loading.into_iter().chain(queries.map(|query| (QUERY, as_text(query))));
    let stream: Vec<u8> = requests
        .flat_map(|(method, body)| field(1, &[&[2 << 3, method as u8], &body[..]].concat()))
        .collect();

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/perfetto/pipe.mjs");
    let mut node = Command::new("node")
        .arg(script)
        .arg(engine)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    node.stdin.take().unwrap().write_all(&stream).unwrap();
    let Output { status, stdout: replies, stderr } = node.wait_with_output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));

    let texts = |path: &[u64]| {
        find(&replies, path).into_iter().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    };
    let errors: Vec<String> =
        [&[1, 5][..], &[1, 201, 2], &[1, 203, 2]].into_iter().flat_map(texts).collect();
    assert!(errors.concat().is_empty(), "{errors:?}");
    let values: Vec<String> = texts(&[1, 203, 3, 5])
        .filter_map(|cell| Some(cell.strip_prefix('=')?.trim_end_matches('\0').into()))
        .collect();
    Some(values.try_into().unwrap())
}
