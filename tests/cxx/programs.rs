//! Programs that hold their own expected values, and the benchmarks against GCC.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use spu_fragments::{Build, BuildExt, OptLevel};

use crate::common::clang::{clangs, through};
use crate::{common, has_clang, printed, run};

/// Those of the C compiler's tests that use nothing of GCC's that Clang lacks.
const C_CASES: &str = "contraction dma fpscr integers no_assumptions pointers varargs";

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// Each must print nothing: with every Clang, and with the newest unoptimised too.
fn assert_silent(files: &[PathBuf], add: impl Fn(Build, &Path) -> Build + Sync) {
    let optimised = clangs().iter().map(|clang| (clang, OptLevel::O2));
    let ways: Vec<_> =
        optimised.chain(clangs().last().map(|clang| (clang, OptLevel::O0))).collect();
    let runs = files.par_iter().flat_map(|file| ways.par_iter().map(move |way| (file, way)));
    let failure = |(file, &(clang, level)): (&PathBuf, &(&String, OptLevel))| {
        let mut settings = through(clang);
        settings.clang.compiles_c = file.extension().is_some_and(|it| it == "c");
        let build = Build::new().settings(settings).optimize(level).include_dir(folder("c/cases"));
        let (Ok(text) | Err(text)) = printed(add(build.file(file), file));
        (!text.is_empty()).then(|| format!("{} by {clang} at {level:?}:\n{text}", file.display()))
    };
    let failures: Vec<_> = runs.filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

/// A case may have a second file in C++, and one in C for our own compiler.
#[test]
fn cxx_programs_compute_what_they_expect() {
    let all = fs::read_dir(folder("cxx/cases")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = all.filter(|path| path.extension().is_some_and(|it| it == "cpp")).collect();
    assert!(!files.is_empty());
    assert_silent(&files, |build, file| {
        let others = ["cc", "c"].map(|extension| file.with_extension(extension));
        others.into_iter().filter(|path| path.exists()).fold(build, Build::file)
    });
}

#[test]
fn the_c_compilers_own_cases_pass_through_clang() {
    let path = |name| folder("c/cases").join(name).with_extension("c");
    assert_silent(&C_CASES.split_whitespace().map(path).collect::<Vec<_>>(), |build, _| build);
}

#[test]
fn every_header_compiles_in_the_first_and_the_last_standard() {
    let names = |folder: &str| {
        let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let files = all.map(Result::unwrap).filter(|entry| entry.path().is_file());
        let mut names: Vec<_> =
            files.map(|entry| entry.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    };
    let mut all = [names("fragments/library/include"), names("fragments/cxx/include")].concat();
    // These are for C alone, or need macros first.
    let others = ["cache-api.h", "complex.h", "stdalign.h", "stdnoreturn.h", "tgmath.h"];
    all.retain(|name| !others.contains(&&**name));
    all.extend(
        ["spu_mfcio.h", "cell/dma.h", "cell/atomic.h", "dma/spu_dma.h", "sys/spu_thread.h"]
            .map(Into::into),
    );
    let source: String = all.iter().map(|name| format!("#include <{name}>\n")).collect();
    for (clang, standard) in clangs()
        .first()
        .map(|it| (it, "c++98"))
        .into_iter()
        .chain(clangs().last().map(|it| (it, "c++20")))
    {
        let mut settings = through(clang);
        settings.clang.flags.push(format!("-std={standard}"));
        let program = Build::new()
            .settings(settings)
            .source("all.cpp", source.clone() + "int main() {}")
            .program();
        assert_eq!(program.unwrap().warnings().to_string(), "", "{clang} in {standard}");
    }
}

/// A call of each generic intrinsic in each of its forms, which prints the result.
fn calls_of_every_form() -> String {
    let argument = |(index, parameter): (usize, &str)| match parameter.rsplit_once(" __").unwrap().0
    {
        ty if ty.starts_with("__vector") => format!("({ty})operands[{index}]"),
        _ => format!("count + {index}"),
    };
    let call = |line: &str| {
        let (name, rest) = line.split_once(" spu_")?.1.split_once('(')?;
        let parameters = rest.split_once(") {").or(rest.split_once(") __asm__"))?.0;
        // C takes a signed mask only straight from a comparison.
        let is_for_cxx = name == "sel" && !parameters.rsplit(", ").next()?.contains("unsigned");
        let is_form = line.starts_with("__SPU_") && parameters.contains(" __0") && !is_for_cxx;
        let arguments: Vec<_> =
            parameters.split(", ").filter(|_| is_form).enumerate().map(argument).collect();
        is_form.then(|| {
            format!(
                "show(\"{name}({parameters})\", (vec_uint4)spu_{name}({}));\n",
                arguments.join(", ")
            )
        })
    };
    spu_cc::builtins_for_clang().lines().filter_map(call).collect()
}

#[test]
fn every_generic_intrinsic_gives_what_it_gives_in_c() {
    let source = format!(
        "#include <spu_intrinsics.h>\n#include <stdio.h>
        volatile vec_uint4 operands[3] = {{ {{0x3FC00003, 0xC1234567, 5, 0x80000001}},
            {{0x40100007, 0xC1234567, 0xFFFFFFFD, 0x00020009}}, {{0x1F021181, 1, 0x41F0F00F, 0}} }};
        volatile int count = 2;
        __attribute__((noinline)) void show(const char *form, vec_uint4 v) {{
            printf(\"%s: %x %x %x %x\\n\", form, v[0], v[1], v[2], v[3]);
        }}
        int main(void) {{ {} }}",
        calls_of_every_form()
    );
    let Some(clang) = clangs().last() else { return };
    let expected = printed(Build::new().source("forms.c", &source).optimize(OptLevel::O0)).unwrap();
    let build = Build::new().settings(through(clang)).source("forms.cpp", &source);
    let text = printed(build.optimize(OptLevel::O0)).unwrap();
    assert!(expected.lines().count() > 400 && text.lines().count() == expected.lines().count());
    text.lines().zip(expected.lines()).for_each(|(line, expected)| assert_eq!(line, expected));
}

/// `cargo test --test cxx gccs -- --nocapture` shows the cycles.
#[test]
fn our_code_takes_no_more_cycles_than_gccs() {
    let (Some(folder), true) = (common::shared("cxx"), has_clang()) else { return };
    for name in ["actors", "chain"] {
        let path = |extension: &str| folder.join(name).with_extension(extension);
        let cycles = |build: Build| {
            let run = run(build).unwrap();
            assert_eq!(
                (run.result, run.text),
                (Ok(0), fs::read_to_string(path("expected")).unwrap())
            );
            run.stats.cycles
        };
        let theirs = cycles(Build::new().file(path("gcc.s")));
        for clang in clangs() {
            let ours = cycles(Build::new().settings(through(clang)).file(path("cpp")));
            println!("{name} by {clang}: {ours} cycles, and by GCC {theirs}");
            assert!(ours <= theirs, "{name} by {clang} takes {ours} cycles, and by GCC {theirs}");
        }
    }
}
