//! Mistakes stop at their lines, and right programs do not.

use spu_fragments::{Build, BuildExt, OptLevel};

use crate::common::clang::{clangs, through};
use crate::printed;

/// With every Clang, the program fails with these words at the line that says `// here`.
#[track_caller]
fn assert_stops(source: &str, words: &[&str]) {
    let line = source.lines().position(|line| line.ends_with("// here")).unwrap() + 1;
    let optimised = clangs().iter().map(|clang| (clang, OptLevel::O2));
    for (clang, level) in optimised.chain(clangs().last().map(|clang| (clang, OptLevel::O0))) {
        let build =
            Build::new().settings(through(clang)).optimize(level).source("game.cpp", source);
        let error = printed(build).expect_err(source);
        let place = error.find("game.cpp:").map(|at| &error[at + "game.cpp:".len()..]);
        let first =
            place.and_then(|it| it.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
        assert!(
            first == Some(line) && words.iter().all(|it| error.contains(it)),
            "{clang} at {level:?}: {error}"
        );
    }
}

const FETCHER: &str = "#include <spu_mfcio.h>
template <class T, int N> struct Fetcher {
    alignas(128) T items[N];
    bool is_ready;
    void start(unsigned ea) { is_ready = false; mfc_get(items, ea, sizeof items, 1, 0, 0); }
    void wait() { mfc_write_tag_mask(2); mfc_read_tag_status_all(); is_ready = true; }
    T last() const { return items[N - 1]; } // here
    T last_or(T other) const { return is_ready ? items[N - 1] : other; }
};
static Fetcher<int, 32> fetcher;
";

#[test]
fn a_race_in_a_template() {
    let main = "int main(unsigned long long, unsigned long long input) { fetcher.start(input); return fetcher.last(); }";
    assert_stops(&format!("{FETCHER}{main}"), &["dma-race"]);
}

/// LLVM's optimisers would load the item on both paths.
#[test]
fn a_load_that_is_not_made_causes_no_race() {
    let main = "__attribute__((noinline)) int peek(const Fetcher<int, 32> &it) { return it.last_or(7); }
        int main(unsigned long long, unsigned long long input) {
            fetcher.start(input); int early = peek(fetcher); fetcher.wait(); return early + peek(fetcher) - 7; }";
    for clang in clangs() {
        let build =
            Build::new().settings(through(clang)).source("game.cpp", format!("{FETCHER}{main}"));
        assert_eq!(printed(build), Ok(String::new()), "{clang}");
    }
}

#[test]
fn an_overrun_in_a_method() {
    let source = "struct Stack {
        int size = 0, items[7];
        void push(int item) { items[size++] = item; } // here
    };
    volatile int count = 8;
    int main() { Stack stack; for (int i = 0; i < count; i++) stack.push(i); return stack.items[count - 8]; }";
    assert_stops(source, &["bad-pointer", "the local `stack`"]);
}

#[test]
fn a_use_after_delete() {
    let source = "struct Node { int value = 1; };
    int main() { Node *volatile node = new Node; delete node;
        return node->value; // here
    }";
    assert_stops(source, &["bad-pointer"]);
}

#[test]
fn a_member_that_no_constructor_wrote() {
    let source = "#include <cstdio>
    struct Ship { int fuel, crew; Ship() : fuel(3) {} };
    __attribute__((noinline)) void report(const Ship &ship) { std::printf(\"%d\", ship.crew); } // here
    int main() { Ship ship; report(ship); }";
    assert_stops(source, &["uninitialised", "the local `ship`"]);
}

#[test]
fn what_cannot_be_compiled_is_named_at_its_line() {
    for (statement, words) in [
        ("throw 1;", "exceptions"),
        ("int n = undeclared;", "undeclared"),
        (
            "vector int v = {}; v = __builtin_altivec_vaddsws(v, v);",
            "`llvm.ppc.altivec.vaddsws` is not supported",
        ),
        ("vector float v = {}; return v > v;", "use `spu_cmpeq` or `spu_cmpgt`"),
        (
            "qword q = si_il(70000);",
            "the constant of `si_il` must be from -32768 to 32767, not 70000",
        ),
        ("void missing(int, char *); missing(1, 0);", "undefined symbol `missing(int, char*)`"),
    ] {
        assert_stops(
            &format!("#include <spu_intrinsics.h>\nint main() {{\n{statement} // here\n}}"),
            &[words],
        );
    }
    assert_stops(
        "\n#include <stdoi.h> // here",
        &["cannot find `stdoi.h`", "did you mean `stdio.h`?"],
    );
}

#[test]
fn a_missing_clang_is_named_with_the_command_that_installs_it() {
    let error =
        printed(Build::new().settings(through("no-such-clang")).source("a.cpp", "")).unwrap_err();
    assert!(
        error.contains("`a.cpp` needs Clang") && error.contains("apt install clang"),
        "{error}"
    );
}
