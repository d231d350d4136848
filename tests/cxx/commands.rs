//! `spu c++`, and C++ in the other commands.

use std::fs;
use std::process::Command;

use spu_fragments::{EDITOR_CXX_FLAGS, editor_flags, editor_headers};

use crate::common::clang::clangs;
use crate::common::{Desk, Output};
use crate::has_clang;

const SHIP: &str = "#pragma once
namespace game {
struct Ship {
    int fuel;
    __attribute__((noinline)) int burn(int rate);
};
}
";

const BURN: &str = "#include \"ship.h\"
#include <spu_profile.h>
int game::Ship::burn(int rate) {
    SPU_ZONE(\"burning\");
    for (volatile int i = 0; i < 50; i = i + 1)
        fuel -= rate;
    SPU_COUNT(\"burns\", 1);
    return fuel;
}
";

const MAIN: &str = "#include <cstdio>
#include <ship.h>
namespace game { volatile int crew = 4; } int main() {
    game::Ship ship = {FUEL + game::crew - 4};
    std::printf(\"%d %ld\\n\", ship.burn(2), __cplusplus);
}
";

fn desk() -> Option<Desk> {
    has_clang()
        .then(|| Desk::new(&[("lib/ship.h", SHIP), ("lib/burn.cc", BURN), ("main.cpp", MAIN)]))
}

#[test]
fn objects_archives_and_dependencies_are_made_as_by_gxx() {
    let Some(desk) = desk() else { return };
    desk.spu(0, "c++ -O2 -c -MMD -fno-exceptions -fno-rtti lib/burn.cc");
    assert_eq!(
        String::from_utf8(desk.read("burn.d")).unwrap().replace("\\\n ", ""),
        "burn.o: lib/burn.cc lib/ship.h\n"
    );
    desk.spu(0, "ar rc libship.a burn.o");
    desk.spu(0, "c++ -std=c++11 -Ilib -DFUEL=300 main.cpp -L. -lship -lstdc++ -o game");
    assert_eq!(desk.spu(0, "run game").stdout, "200 201103\n");

    // The text of each stage goes on to the same program.
    desk.spu(0, "c++ -Ilib -DFUEL=100 -E main.cpp -o main.ii");
    desk.spu(0, "cc -O2 -S lib/burn.cc");
    desk.spu(0, "c++ main.ii burn.s -o game");
    assert_eq!(desk.spu(0, "run game").stdout, "0 201703\n");
    let macros = desk.spu(0, "c++ -E -dM lib/burn.cc").stdout;
    assert!(
        macros.contains("#define __SPU__ 1")
            && !macros.contains("__powerpc__")
            && !macros.contains("__ALTIVEC__")
    );
}

#[test]
fn under_the_name_of_gxx_a_c_file_is_cxx() {
    let Some(desk) = desk() else { return };
    desk.write("plain.c", "int main() { return sizeof 'c'; }");
    let name = desk.path(&format!("spu-g++{}", std::env::consts::EXE_SUFFIX));
    let own = env!("CARGO_BIN_EXE_spu");
    #[cfg(unix)]
    std::os::unix::fs::symlink(own, &name).unwrap();
    #[cfg(not(unix))]
    fs::copy(own, &name).unwrap();
    assert_eq!(Output::of(Command::new(name).arg("plain.c").current_dir(desk.path(""))).status, 0);
    desk.spu(1, "run a.out");
    desk.spu(4, "run plain.c");
}

#[test]
fn the_profile_and_the_debugger_know_names_lines_and_members() {
    let Some(desk) = desk() else { return };
    let files = "-Ilib -DFUEL=300 main.cpp lib/burn.cc";
    let summary = desk.spu(0, &format!("run {files}")).stderr;
    for words in ["lib/burn.cc:5", "burning", "burns"] {
        assert!(summary.contains(words), "`{words}` is not in {summary}");
    }
    desk.write(
        "script",
        "break Ship::burn\nrun\nprint rate\nprint fuel + game::crew\nprint *this\nbacktrace\n",
    );
    let session = desk.spu(0, &format!("debug run -O0 {files} --script script")).stdout;
    for words in ["= 2", "= 304", "fuel = 300", "game::Ship::burn", "main.cpp:5"] {
        assert!(session.contains(words), "`{words}` is not in {session}");
    }
}

#[test]
fn a_main_with_a_threads_arguments_draws_no_warning() {
    let Some(desk) = desk() else { return };
    let source = "#include <stdint.h>
        int main(uint64_t, uint64_t, uint64_t, uint64_t) { static_assert(__STDC_HOSTED__, \"\"); }";
    desk.write("thread.cpp", source);
    assert_eq!(desk.spu(0, "c++ -Wall thread.cpp -o thread").stderr, "");
    desk.spu(0, "run thread");
}

#[test]
fn a_zone_ends_with_its_case() {
    let Some(desk) = desk() else { return };
    let source = "#include <spu_profile.h>
        volatile int kind = 1, total;
        int main() {
            switch (kind) {
            case 0: SPU_ZONE(\"unreached\"); total = 1; break;
            case 1: for (int i = 0; i < 100; i++) total = i;
            }
            SPU_ZONE(\"ending\");
            total = kind;
        }";
    desk.write("cases.cpp", source);
    let summary = desk.spu(0, "run -O0 cases.cpp").stderr;
    assert!(summary.contains("ending") && !summary.contains("unreached"), "{summary}");
}

#[test]
fn an_editors_clang_reads_cxx_with_our_headers() {
    let (Some(desk), Some(clang)) = (desk(), clangs().last()) else { return };
    editor_headers().iter().for_each(|(name, text)| desk.write(name, text));
    let source = "#include <array>\n#include <cassert>\n#include <cmath>\n#include <spu_mfcio.h>
        float f(vector float v) { std::array<float, 1> a = {spu_extract(spu_add(v, v), 0)}; return std::sqrt(a.at(0)); }";
    desk.write("a.cpp", source);
    let mut command = Command::new(clang);
    command.args(editor_flags(".").lines()).args(EDITOR_CXX_FLAGS).args(["-fsyntax-only", "a.cpp"]);
    let output = Output::of(command.current_dir(desk.path("")));
    assert_eq!((output.status, &*output.stderr), (0, ""));
}

#[test]
fn a_file_as_windows_saves_it_and_one_with_an_odd_name_give_the_same_program() {
    let Some(desk) = desk() else { return };
    let source = "// caf\u{e9}\nint main() {\n    return 7;\n}\n";
    desk.write("@a\"b.cpp", &format!("\u{feff}{}", source.replace('\n', "\r\n")));
    desk.spu(7, "run @a\"b.cpp");
    let wide: Vec<u8> =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(desk.path("wide.cpp"), wide).unwrap();
    assert!(desk.spu(1, "run wide.cpp").stderr.contains("UTF-16"));
}
