//! The PPU's side of programs that were written for libspe2 or lv2: from the command line, from Rust, and
//! in host calls.

mod calls;
#[path = "../common/mod.rs"]
mod common;
mod flags;
mod groups;
mod process;
mod races;

use common::Desk;

const UPPER: &str = include_str!("programs/upper.c");
const PARTS: &str = include_str!("programs/parts.c");
const CHAIN: &str = include_str!("programs/chain.c");

/// A program whose `main` has this body, which starts on line 1.
fn source(body: &str) -> String {
    let headers = "assert errno fcntl spu_mfcio stdio string sys/spu_event sys/spu_printf sys/spu_thread \
                   sys/stat sys/syscall sys/time unistd";
    let includes: String =
        headers.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    format!(
        "{includes}int main(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {{\n#line 1\n{body}\nreturn 0; }}"
    )
}

/// A folder with that program as `a.c`.
fn desk_with(body: &str) -> Desk {
    Desk::new(&[("a.c", &source(body))])
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
