//! What clang makes of the flags and headers for editors.

use std::fs;
use std::process::Command;

use spu_fragments::{Build, editor_flags, editor_headers};

use crate::{common, run};

const NAMED: &str = "_Bool, char, short, int, long, long long, float, double, long double, void *, \
    size_t, ptrdiff_t, wchar_t, wint_t, char16_t, char32_t, intmax_t, intptr_t, int_fast16_t, \
    max_align_t, va_list, jmp_buf, lldiv_t, float_t, double_t, qword, vec_double2, vector float, \
    mfc_list_element_t";

const BUILT: [&str; 10] = [
    "enum { SMALL }",
    "enum { LARGE = 1ll << 40 }",
    "struct { char c; long double d; }",
    "struct { char c; long long i; }",
    "struct { char c; qword q; }",
    "struct { char c; int : 0; char d; }",
    "struct { char c; int : 3; }",
    "struct { char c; long long bits : 60; }",
    "struct __attribute__((packed)) { char c; int bits : 30; }",
    "struct __attribute__((aligned)) { char c; }",
];

#[test]
fn clang_gives_types_our_sizes_and_alignments() {
    let headers = "math setjmp spu_mfcio stdarg stddef stdint stdio stdlib uchar wchar";
    let mut start: String = headers.split(' ').map(|it| format!("#include <{it}.h>\n")).collect();
    let mut facts = vec!["(char)-1 < 0".to_owned(), "(wchar_t)-1 < 0".to_owned()];
    for (index, ty) in NAMED.split(", ").chain(BUILT).enumerate() {
        start += &format!("typedef {ty} T{index};\n");
        facts.extend([format!("sizeof(T{index})"), format!("_Alignof(T{index})")]);
    }
    let prints: String = facts.iter().map(|it| format!("printf(\"%d \", (int)({it}));")).collect();
    let ours =
        run(Build::new().source("a.c", format!("{start} int main(void) {{ {prints} }}"))).text;
    assert_eq!(ours.split_whitespace().count(), facts.len());

    let mut source = start
        + "int first(int n, ...) { va_list a, b; va_start(a, n); va_copy(b, a); \
        va_end(a); return va_arg(b, int); }\n";
    for (fact, value) in facts.iter().zip(ours.split_whitespace()) {
        source += &format!("_Static_assert(({fact}) == {value}, \"\");\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let files = [("compile_flags.txt", editor_flags(".")), ("a.c", source)];
    for (name, text) in editor_headers().into_iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let flags = ["@compile_flags.txt", "-fsyntax-only", "-Wall", "a.c"];
    let Ok(output) = Command::new("clang").args(flags).current_dir(&folder).output() else {
        return common::skip("clang");
    };
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.is_empty(), "{complaints}");
}
