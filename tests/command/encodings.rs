//! Each kind of text file, as editors save it.

use std::fs;

use crate::Desk;

struct Kind {
    file: &'static str,
    command: &'static str,
    /// Its second line has an `é` in a comment.
    text: &'static str,
    /// A third line that has one in the code.
    code: &'static str,
}

const ASSEMBLY: &str = ".global _start\n_start: stop 0x2000 # café\n";

const KINDS: &[Kind] = &[
    Kind {
        file: "a.c",
        command: "run a.c",
        text: "#include <stdio.h>\nint main(void) { puts(\"hi\"); } /* café */ // é\n",
        code: "char name[] = \"é\";\n",
    },
    Kind { file: "a.s", command: "run a.s", text: ASSEMBLY, code: ".ascii \"é\"\n" },
    Kind { file: "a.S", command: "run a.S", text: ASSEMBLY, code: ".ascii \"é\"\n" },
    Kind {
        file: "a.bic",
        command: "bic a.bic",
        text: "rcpi 0 7\nsrout 0 0 ; café\n",
        code: ".café\n",
    },
    Kind {
        file: "a.toml",
        command: "run main.c --machine a.toml",
        text: "[dma]\nget_latency = 500 # café\n",
        code: "é = 1\n",
    },
    Kind {
        file: "script",
        command: "debug run main.c --script script",
        text: "run\n# café\n",
        code: "print é\n",
    },
];

fn desk() -> Desk {
    Desk::new(&[("main.c", "int main(void) {}")])
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

fn utf_16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn marks_line_ends_and_stray_bytes_in_comments_change_nothing() {
    let desk = desk();
    for Kind { file, command, text, .. } in KINDS {
        desk.write(file, text);
        let clean = desk.spu(0, command).stdout;
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("{text}\x1a").into_bytes(),
            text.trim_end().into(),
            latin_1(text),
            utf_16(&marked, u16::to_le_bytes),
            utf_16(&marked, u16::to_be_bytes),
            marked.into_bytes(),
        ] {
            fs::write(desk.path(file), &bytes).unwrap();
            assert_eq!(desk.spu(0, command).stdout, clean, "{file}: {bytes:x?}");
        }
    }
}

#[test]
fn other_bytes_are_an_error_that_gives_the_line_and_the_fix() {
    let desk = desk();
    for Kind { file, command, text, code } in KINDS {
        for (bytes, line) in [
            (latin_1(&format!("{text}{code}")), 3),
            (utf_16(text, u16::to_le_bytes), 1),
            (utf_16(text, u16::to_be_bytes), 1),
        ] {
            fs::write(desk.path(file), &bytes).unwrap();
            let error = desk.spu(1, command).stderr;
            assert!(error.contains(&format!("{file}:{line}:")), "{file}: {error}");
            assert!(error.contains("save the file as UTF-8"), "{file}: {error}");
        }
    }
}

#[test]
fn a_replacement_character_that_was_typed_is_text() {
    let desk = Desk::new(&[("a.c", "#include <stdio.h>\nint main(void) { puts(\"\u{fffd}\"); }")]);
    assert_eq!(desk.spu(0, "run a.c").stdout, "\u{fffd}\n");
}
