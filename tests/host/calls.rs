//! newlib's host calls.

use std::fs;
use std::process::Command;

use spu_jobs::sim::{Event, Files, Launch, Until, Work, run_program};
use spu_jobs::{Build, Config, Simulator};

use crate::common::Output;
use crate::{Desk, assert_has, desk_with, source};

fn names_in(desk: &Desk, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(desk.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn files_are_read_and_written_in_the_folder() {
    let desk = Desk::new(&[("files.c", include_str!("programs/files.c"))]);
    fs::create_dir(desk.path("data")).unwrap();
    desk.write("data/given.txt", "one\ntwo\nthree");
    assert_eq!(desk.spu(0, "run files.c --files data").stdout, "");
    assert_eq!(desk.read("data/made.txt"), b"-12 appleS\nabcdefg");
    assert_eq!(desk.read("data/log.txt"), b"redirected");
    assert_eq!(names_in(&desk, "data"), ["given.txt", "log.txt", "made.txt"]);
}

#[test]
fn scanf_converts_as_c_says() {
    let program =
        Build::new().source("a.c", include_str!("programs/scanning.c")).program().unwrap();
    let run = run_program(program.image(), Config::default().spus(1), &[]);
    assert_eq!(run.result.unwrap_or_else(|fault| panic!("{fault}")), 0);
}

#[test]
fn without_a_folder_no_file_opens() {
    let desk = desk_with(
        r#"assert(!fopen("a.c", "r") && errno == EACCES && !fopen("new", "w") && !tmpfile());"#,
    );
    assert_has(desk.spu(0, "run a.c").stderr, "refused \"a.c\": `--files DIR` gives it a folder");
    assert_eq!(names_in(&desk, ""), ["a.c"]);
}

#[cfg(unix)]
#[test]
fn no_name_leads_out_of_the_folder() {
    use std::os::unix::fs::symlink;

    let desk = Desk::new(&[("outside", "kept")]);
    fs::create_dir_all(desk.path("data/inner")).unwrap();
    desk.write("data/own", "own");
    symlink("../outside", desk.path("data/link")).unwrap();
    symlink(desk.path("outside"), desk.path("data/absolute")).unwrap();
    symlink("../new", desk.path("data/dangling")).unwrap();
    symlink("..", desk.path("data/up")).unwrap();
    symlink("../own", desk.path("data/inner/back")).unwrap();
    let body = format!(
        r#"struct stat status;
        const char *names[] = {{"../outside", "inner/../../outside", "up/outside", "../new", {:?},
                                "link", "absolute", "dangling"}};
        for (int i = 0; i < 8; i++) {{
            assert(!fopen(names[i], "r") && errno == EACCES && !fopen(names[i], "w"));
            assert(stat(names[i], &status) && truncate(names[i], 0) && mkdir(names[i], 0777));
            assert(i >= 5 || (remove(names[i]) && rename(names[i], "got") && rename("own", names[i])));
        }}
        assert(chdir("..") && chdir("up") && chdir("inner") == 0 && !fopen("../../outside", "r"));
        assert(fgetc(fopen("back", "r")) == 'o' && fgetc(fopen("../own", "r")) == 'o');"#,
        desk.path("outside")
    );
    desk.write("a.c", &source(&body));
    assert_has(
        desk.spu(0, "run a.c --files data").stderr,
        "refused \"../outside\": only plain files within data",
    );
    assert_eq!(desk.read("outside"), b"kept");
    assert_eq!(names_in(&desk, ""), ["a.c", "data", "outside"]);
}

#[test]
fn standard_input_is_the_commands_own() {
    let desk = desk_with(
        r#"int sum = 0; for (int n; scanf("%d", &n) == 1;) sum += n; printf("%d %c", sum, getchar());"#,
    );
    desk.write("numbers", "1 2\r\n39 end");
    let mut command = Command::new(env!("CARGO_BIN_EXE_spu"));
    command.current_dir(desk.path("")).args(["run", "a.c"]);
    let output = Output::of(command.stdin(fs::File::open(desk.path("numbers")).unwrap()));
    assert_eq!(output.stdout, "42 e", "{}", output.stderr);
}

/// As newlib does it: the code is on the stack, and the streams are 1, 2 and 3.
#[test]
fn a_binary_with_newlibs_calls_prints() {
    let text = r#"#include <assert.h>
        #include <spu_intrinsics.h>
        #include <stdarg.h>
        static vec_uint4 block[4];
        static int call(unsigned code, unsigned function, unsigned a, unsigned b, unsigned c, unsigned d) {
            block[0][0] = a, block[1][0] = b, block[2][0] = c, block[3][0] = d;
            volatile vec_uint4 stub = {code, function << 24 | (unsigned)block, 0x40200000, 0x35000000};
            spu_sync();
            ((void (*)(void))&stub)();
            return block[0][0];
        }
        #define CALL(code, function, a, b, c) call(code, function, (unsigned)(a), (unsigned)(b), (unsigned)(c), 0)
        static char text[8];
        static int print(int function, unsigned first, const char *format, ...) {
            va_list list;
            va_start(list, format);
            unsigned next = (unsigned)list.__args, skip = (unsigned)list.__skip;
            return first ? call(0x2100, function, first, (unsigned)format, next, skip)
                         : CALL(0x2100, function, format, next, skip);
        }
        int main(void) {
            assert(print(37, 0, "%d %.1f %lld|", 7, 2.5, 1ll << 40) == 20);
            print(35, 3, "%s|", "error");
            print(40, (unsigned)text, "%x", 255);
            CALL(0x2100, 25, text, 0, 0);
            CALL(0x2100, 24, 'a', 0, 0);
            CALL(0x2100, 11, 'b', 2, 0);
            CALL(0x2100, 12, "c", 2, 0);
            assert(call(0x2100, 18, (unsigned)"dexx", 1, 2, 2) == 2 && CALL(0x2101, 27, 1, "f", 1) == 1);
            assert(CALL(0x2101, 2, 9, 0, 0) == -1 && block[0][3] == 9);
            assert(CALL(0x2100, 31, "true", 0, 0) == -1 && block[0][3] == 38);
            CALL(0x2100, 22, "open", 2, 0);
        }"#;
    let desk = Desk::new(&[("a.c", text)]);
    for command in ["run a.c", "run a.c --engine interp", "debug run a.c -e run"] {
        let output = desk.spu(0, command);
        assert_has(&output.stdout, "7 2.5 1099511627776|ff\nabcdef");
        assert_has(&output.stderr, "error|open: No such file or directory\n");
    }
}

#[test]
fn spus_use_the_files_in_simulated_order() {
    let body = r#"usleep(50 - 10 * a); printf("%d%c", (int)a, getchar());"#;
    let program = Build::new().source("a.c", source(body)).program().unwrap();
    let launch = Launch::new(program.image()).files(Files::default().stdin(&b"abcd"[..]));
    let mut text = Vec::new();
    Simulator::new(Config::default().spus(4)).unwrap().run(launch, &mut text).unwrap();
    assert_eq!(text, b"3a2b1c0d");
}

#[test]
fn the_time_is_simulated() {
    let body = r#"struct timeval now; sleep(3); usleep(250); gettimeofday(&now, 0);
                  printf("%ld %ld %ld", time(0), now.tv_sec, now.tv_usec);"#;
    assert_eq!(desk_with(body).spu(0, "run a.c").stdout, "3 3 250");
}

#[test]
fn isolated_work_prints_and_scans_but_has_no_files_or_time() {
    let body = r#"int n; sscanf("12", "%d", &n); assert(n == 12 && getchar() == EOF && !fopen("a", "w"));
        write(1, "ok", 2);
        time(0);"#;
    let simulator = Simulator::new(Config::default()).unwrap();
    let grant = simulator.grant("job", []);
    let work = Work::isolated("job", crate::process::image(&source(body)));
    assert_has(
        grant.prepare(work.clone().files(Files::default())).unwrap_err(),
        "cannot have files",
    );
    simulator.start(grant.prepare(work).unwrap(), 0).unwrap();
    assert!(
        matches!(simulator.run_until(Until::Event), Event::Printed { text, .. } if text == b"ok")
    );
    assert!(matches!(simulator.run_until(Until::Event), Event::Faulted { .. }));
    assert_has(grant.close().unwrap_err(), "bad-call at a.c:3");
}

#[test]
fn a_program_may_have_its_own_function_of_a_name_that_it_does_not_include() {
    let text = "#include <stdio.h>\nint time = 3; int read(void) { return 4; } long write(int, const void *, unsigned long);
        int main(void) { write(1, \"a\", 1); return time + read(); }";
    assert_eq!(Desk::new(&[("a.c", text)]).spu(7, "run a.c").stdout, "a");
}

#[test]
fn mistakes_in_host_calls_are_faults_at_their_line() {
    for (body, kind, words) in [
        (r#"fgetc(fopen("missing", "r"));"#, "bad-call", "null stream"),
        (r#"fprintf(fopen("no/such", "w"), "x");"#, "bad-call", "null stream"),
        (r#"FILE *f = fopen("a.c", "r"); fclose(f); fclose(f);"#, "bad-call", "not open"),
        (r#"char small[8]; fread(small, 1, 64, fopen("a.c", "r"));"#, "bad-pointer", "small"),
        (
            r#"char small[4]; sscanf("abcdefghijklmnopqrstuvwxyz", "%s", small);"#,
            "bad-pointer",
            "small",
        ),
        (r#"sscanf("1", "%d", 0);"#, "bad-pointer", "null"),
        (
            r#"static qword q; mfc_get(&q, b, 16, 0, 0, 0); fwrite(&q, 16, 1, tmpfile());"#,
            "dma-race",
            "get",
        ),
        ("qword block = {0}; __send_to_ppe(0x2101, 99, &block);", "bad-call", "function 99"),
        ("qword block = {0}; __send_to_ppe(0x2110, 0, &block);", "halt", "callback of libspe2"),
    ] {
        let output = desk_with(body).spu(125, "run a.c --files . --input a.c");
        assert_has(&output.stderr, &format!("{kind} at a.c:1"));
        assert_has(&output.stderr, words);
    }
}
