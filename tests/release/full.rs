//! Full disks, closed pipes and full memory. The runs that never end must notice for themselves.

use std::io::Read;

use crate::desk::{Desk, SIGPIPE};

const ENDLESS: [&str; 2] =
    ["run spin.c --input in --output out", "demo truck --frames 4000000000 --instances 100"];
/// Files may have a few kilobytes, after which writing fails.
const SMALL_DISK: &str = "ulimit -f 8";

#[test]
fn a_full_disk_under_a_trace_ends_the_run_and_spares_the_old_files() {
    let desk = Desk::new();
    for run in ENDLESS {
        let traced = format!("{run} --trace trace.json --stats stats.json");
        desk.start_after(SMALL_DISK, &traced).ends(1, "trace.json: File too large");
        desk.start(&format!("{run} --trace /dev/full")).ends(1, "/dev/full: No space left");
    }
    desk.start(&format!("{} --host-trace /dev/full", ENDLESS[1])).ends(1, "/dev/full: No space");
    desk.assert_replaced(&[]);
}

#[test]
fn a_full_disk_under_standard_output_is_an_error() {
    let desk = Desk::new();
    for arguments in [
        "run hello.c",
        "run spin.c -DTALK --input in",
        "build -S empty.c",
        "disasm empty.c",
        "demo",
        "machine",
        "completions bash",
    ] {
        let process = desk.start(&format!("{arguments} > /dev/full"));
        process.ends(1, "cannot write standard output: No space left");
    }
}

#[test]
fn a_closed_pipe_under_the_trace_ends_the_run() {
    let desk = Desk::new();
    for run in ENDLESS {
        let mut process = desk.start(&format!("{run} --trace /dev/stdout --stats stats.json"));
        process.0.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        process.ends(1, "cannot write /dev/stdout: Broken pipe");
    }
    desk.assert_replaced(&[]);
}

#[test]
fn a_closed_pipe_under_standard_output_ends_an_endless_run() {
    let desk = Desk::new();
    let cut_short = |files: &str| {
        let mut process = desk.start(&format!("run spin.c -DTALK --input in {files}"));
        process.0.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        process
    };
    assert_eq!(cut_short("").dies_of(SIGPIPE, ""), "");
    for files in ["--output out", "--trace trace.json", "--stats stats.json"] {
        cut_short(files).ends(1, "standard output was closed");
    }
    desk.assert_replaced(&[]);
}

#[test]
fn a_closed_pipe_under_standard_output_hides_no_later_fault_or_status() {
    let desk = Desk::new();
    for (last_words, status, message) in
        [("__builtin_trap();", 125, "late.c:4"), ("return 7;", 7, ""), ("return 0;", 0, "")]
    {
        let talk = "for (int i = 0; i < 3000; i++) printf(\"%80d\\n\", i);";
        let text = format!("#include <stdio.h>\nint main(void) {{\n{talk}\n{last_words}\n}}");
        std::fs::write(desk.path("late.c"), text).unwrap();
        let mut process = desk.start("run late.c");
        process.0.stdout.take().unwrap().read_exact(&mut [0; 81]).unwrap();
        process.ends(status, message);
    }
}

#[test]
fn a_full_disk_under_standard_error_loses_only_the_summary() {
    let desk = Desk::new();
    desk.start("demo truck --frames 1 --instances 9 --stats stats.json 2> /dev/full").ends(0, "");
    desk.start("run missing.c 2> /dev/full").ends(1, "");
    desk.assert_replaced(&["stats.json"]);
}

#[test]
fn full_main_memory_is_an_error() {
    let desk = Desk::new();
    let sparse = "dd if=/dev/null of=huge bs=1048576 seek=4096 2> /dev/null";
    desk.start_after(sparse, "run empty.c --input huge --output out")
        .ends(1, "no room for `input`");
    desk.assert_replaced(&[]);
}

#[test]
#[cfg(target_os = "linux")]
fn address_space_is_taken_as_it_is_used() {
    const SMALL_HOST: &str = "ulimit -v 1000000";
    let desk = Desk::new();
    std::fs::write(desk.path("copy.bic"), "sinr 0 0\nsrout 1 0").unwrap();
    for arguments in [
        "run empty.c",
        "demo truck --frames 1 --threads 2",
        "bic copy.bic --runner spu --max-memory 1024 --threads 2",
    ] {
        desk.start_after(SMALL_HOST, arguments).ends(0, "");
    }
    let large = format!("dd if=/dev/null of=huge bs=1048576 seek=2048 2> /dev/null; {SMALL_HOST}");
    desk.start_after(&large, "run empty.c --input huge")
        .ends(1, "the host's memory has no room for `input`");
}

/// Left to pile up, each of these takes more than the host here has.
#[test]
#[cfg(target_os = "linux")]
fn a_runaway_job_does_not_fill_the_host() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("runaway")).unwrap();
    let wait = "gt->dma_wait(0);";
    for (body, cycles, fault) in [
        (format!("mfc_getl(room, 0, list, sizeof list, 0, 0, 0); {wait}"), 100_000, "cycle-limit"),
        (
            format!("mfc_put(room, ea + i % 2 * 128, 8192, 0, 0, 0); {wait}"),
            80_000_000,
            "cycle-limit",
        ),
        ("gt->print(\"%9999.9999d%9999d\", 1, 2);".into(), 100_000_000, "text-limit"),
    ] {
        let text = format!(
            "#include \"truck_update.h\"
            #include <spu_mfcio.h>
            static mfc_list_element_t list[1000];
            static char room[16000] __attribute__((aligned(128)));
            void fragment_main(FRAGMENT_PARAMETERS) {{
                u32 ea = stream_ea(instance_streams, 0);
                for (int i = 0; i < 1000; i++) list[i] = (mfc_list_element_t){{.size = 16, .eal = ea}};
                for (u32 i = 0;; i++) {{ {body} }}
            }}"
        );
        std::fs::write(desk.path("runaway/naive.c"), text).unwrap();
        let demo = "demo truck --variant naive --fragments runaway --instances 20000 --threads 2";
        let arguments = format!("{demo} --max-cycles {cycles} > /dev/null");
        desk.start_after("ulimit -v 1000000", &arguments).ends(125, fault);
    }
}
