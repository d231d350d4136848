//! Source text: the forms that are accepted, and what is said of the rest.

use spu_bic::{InternalRunner, Program, Task, Value};

fn result(source: &str) -> Value {
    let program = Program::compile("test.bic", &format!("{source}\nsrout 0 0")).unwrap();
    InternalRunner::new(&program, Task::new()).finish().unwrap().ports[&0].clone()
}

fn errors(source: &str) -> String {
    Program::compile("test.bic", source).unwrap_err().to_string()
}

#[test]
fn literals_and_macros() {
    let cases: [(&str, Value); 10] = [
        ("rcpi 0 -0x10", (-16).into()),
        ("rcpi 0, 0b101;five", 5.into()),
        ("rcpi 0 0xFFFFFFFFFFFFFFFF", (-1).into()),
        ("rcpi 0 -9223372036854775808", i64::MIN.into()),
        ("rcpf 0 3", 3.0.into()),
        ("rcpf 0 -.5e1", (-5.0).into()),
        ("!define a b\n!define b 7\n!define set rcpi 0\nset a", 7.into()),
        ("rcpi 1 n\n!define n 1\n!define n 10\nrcpi 2 n\nradd 1 2", 11.into()),
        ("!define rabs 4\nrcpi rabs -2\nrabs rabs", 2.into()),
        ("!define out .last\njump out\nrcpi 0 1\n.last:", 0.into()),
    ];
    for (source, expected) in cases {
        assert_eq!(result(source), expected, "{source}");
    }
}

#[test]
fn errors_give_the_place_and_the_fix() {
    let cases: [(&str, &[&str]); 16] = [
        (
            "end\n  rmull 1 2",
            &["unknown command `rmull`", "test.bic:2:3", "^^^^^", "did you mean `rmul`?"],
        ),
        ("radd 1", &["`radd` takes 2 operands (a register number, a register number), but has 1"]),
        ("!define speed 4\nrneg sped", &["found `sped`", "did you mean `speed`?"]),
        ("!define big 256\nrneg big", &["goes from 0 to 255", "rneg big", "`big`"]),
        ("rcpi 0 0.5", &["expected an integer", "`rcpf`"]),
        ("rcpi 0 9223372036854775808", &["out of range"]),
        ("rcpf 0 1e999", &["out of range"]),
        ("rcpf 0 nan", &["expected a float"]),
        (".loop\njump .lop", &["label `.lop` is not defined", "did you mean `.loop`?"]),
        (".loop\njump loop", &["a label starts with `.`"]),
        (".a\n.a", &["defined twice", "first defined here"]),
        ("!define a b\n!define b a\nrneg a", &["refers to itself"]),
        ("!define a", &["needs a name and a value"]),
        ("rcps 0 \"open", &["no closing"]),
        ("rcps 0 \"\\q\"", &["the escapes are"]),
        ("// note\nrneg", &["a comment starts with `;`", "`rneg` takes 1 operand"]),
    ];
    for (source, parts) in cases {
        let text = errors(source);
        assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in\n{text}");
    }
}

#[test]
fn limits_are_refusals() {
    assert!(Program::compile("test.bic", &"end\n".repeat(65_535)).is_ok());
    assert!(errors(&"end\n".repeat(65_536)).contains("longer than 65535 bytes"));
    assert!(
        errors(&format!("rcps 0 \"{}\"", "x".repeat(70_000))).contains("longer than 65535 bytes")
    );
    let doubling: String = (0..30).map(|n| format!("!define m{n} m{0} m{0}\n", n + 1)).collect();
    assert!(errors(&(doubling + "m0")).contains("at most 16 words"));
    assert!(
        errors(&(0..70_000).map(|n| format!(".l{n}\n")).collect::<String>())
            .contains("at most 65536 labels")
    );
}

#[test]
fn files_as_people_save_them_give_the_same_program() {
    let clean = "; caf\u{E9}\n!define n 3\n.top\nrcpi 0 n\njumpnn .top\n";
    let utf16: Vec<_> =
        "\u{FEFF}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace(' ', "\t").into_bytes(),
        clean.replace(' ', "\u{A0}").into_bytes(),
        clean.trim_end().into(),
        clean.to_uppercase().into_bytes(),
        format!("\u{FEFF}{clean}").into_bytes(),
        clean.chars().map(|c| c as u8).collect(),
        utf16,
    ];
    let folder = tempfile::tempdir().unwrap();
    let open = |bytes: &[u8]| {
        let path = folder.path().join("mon \u{E9}t\u{E9}.bic");
        std::fs::write(&path, bytes).unwrap();
        Program::open(&path).unwrap()
    };
    for variant in variants {
        assert_eq!(open(&variant), open(clean.as_bytes()));
    }
}
