//! An answer that could have been another shows only the tags that the program tells from it.

use spu_jobs::fragments::OptLevel;
use spu_jobs::sim::run_program;
use spu_jobs::{Build, Engine};

use crate::shortcuts::same_as_step_by_step;
use crate::{faulted, one_spu, passes, program_text, run_job};

/// Both gets are done by the time that the body asks.
const START: &str = "#define any() mfc_read_tag_status_any()
#define now() mfc_read_tag_status_immediate()
dma(get, a, ea, 16, 1);
dma(get, b, ea + 16, 16, 2); // OTHER
spin(200); mfc_write_tag_mask(6);
";

fn each_way(body: &str, check: bool) -> impl Iterator<Item = spu_jobs::sim::ProgramRun> {
    let input: Vec<u8> = (0..1024u32).flat_map(u32::to_be_bytes).collect();
    let text = program_text(body);
    [OptLevel::O0, OptLevel::O2].into_iter().flat_map(move |level| {
        let program = Build::new().source("test.c", &text).optimize(level).program().unwrap();
        [Engine::Interpreter, Engine::EagerJit].map(|engine| {
            run_program(program.image(), one_spu().engine(engine).check(check), &input)
        })
    })
}

#[test]
fn a_tag_that_the_program_does_not_ask_about_stays_in_flight() {
    for body in [
        "any();\n a[8] = b[0]; // FAULT",
        "now();\n b[0] = 1; // FAULT",
        "unsigned done = any(); (void)done;\n a[8] = b[0]; // FAULT",
        "if (any() & 2) { assert(a[1] == 1);\n a[8] = b[0]; } // FAULT",
        "while (!now()) {}\n a[8] = b[0]; // FAULT",
        "a[12] = any(); spin(100);\n a[8] = b[0]; // FAULT",
        "any(); any(); now();\n a[8] = b[0]; // FAULT",
        "any();\n dma(put, b, ea + 64, 16, 3); // FAULT",
        "any();\n dma(put, list, ea + 16, 16, 3); // FAULT",
        "mfc_write_tag_mask(4); now();\n a[8] = b[0]; // FAULT",
        // It is the only one that is done, and need not have been.
        "dma(get, a + 8, ea, 512, 1); any();\n list[0] = b[0]; // FAULT",
        "mfc_write_tag_update_all(); spin(9); mfc_stat_tag_status();\n a[8] = b[0]; // FAULT",
        "while (!mfc_stat_cmd_queue()) {}\n a[8] = b[0]; // FAULT",
    ] {
        let body = format!("{START}{body}");
        for run in each_way(&body, true) {
            let fault = faulted(run, &body, "dma-race");
            assert!(fault.help.contains("Tag 2 happened to be idle at test.c:6"), "{fault}");
        }
        assert!(same_as_step_by_step(&body, one_spu()).starts_with("dma-race"));
        let error = run_job(&body, one_spu()).unwrap_err();
        assert!(error.to_string().starts_with("dma-race"), "{error}");
    }
}

#[test]
fn a_job_may_not_end_on_a_wait_for_any() {
    let error = run_job(&format!("{START}any();"), one_spu()).unwrap_err().to_string();
    assert!(
        error.starts_with("dma-unfinished") && error.contains("happened to be idle"),
        "{error}"
    );
}

#[test]
fn a_program_that_heeds_the_answer_is_right_and_takes_the_same_cycles() {
    for body in [
        "unsigned done = any(); if (done & 2) assert(a[1] == 1); if (done & 4) assert(b[1] == 5);",
        "while (now() != 6) {} assert(a[1] + b[1] == 6);",
        "for (unsigned left = 6; left; left &= ~any()) mfc_write_tag_mask(left); assert(a[1] + b[1] == 6);",
        "unsigned seen = 0; do { seen |= now(); seen |= now(); } while (seen != 6); assert(a[1] + b[1] == 6);",
        "volatile unsigned *both[] = {0, a, b};
         for (unsigned left = 6; left;) {
             mfc_write_tag_mask(left);
             unsigned tag = 31 - __builtin_clz(any());
             assert(both[tag][0] == 4 * tag - 4); left ^= 1 << tag;
         }",
        "list[0] = any(); spin(20); if (__builtin_popcount(list[0]) == 2) assert(a[1] + b[1] == 6);",
        "list[0] = any(); spin(20000); if (list[0] == 6) assert(a[1] + b[1] == 6);",
        "mfc_write_tag_mask(6 & ~any()); mfc_read_tag_status_all(); assert(a[1] + b[1] == 6);",
        "any(); mfc_read_tag_status_all(); assert(a[1] + b[1] == 6);",
        "any(); dma(putf, b, ea + 64, 16, 2);",
        "mfc_write_tag_mask(4); any(); assert(b[1] == 5);",
        "while (mfc_stat_cmd_queue() < 16) {} assert(a[1] + b[1] == 6);",
        // Either tag comes after both gets.
        "mfc_barrier(9); dma(get, list, ea, 16, 1); dma(get, list + 4, ea, 16, 2); any(); assert(a[1] + b[1] == 6);",
    ] {
        let body = format!("{START}{body} mfc_write_tag_mask(-1); mfc_read_tag_status_all();");
        for (checked, unchecked) in each_way(&body, true).zip(each_way(&body, false)) {
            assert_eq!(passes(checked).stats, passes(unchecked).stats, "{body}");
        }
        assert_eq!(same_as_step_by_step(&body, one_spu()), "0");
        let [checked, unchecked] =
            [true, false].map(|check| run_job(&body, one_spu().check(check)).unwrap());
        assert_eq!(checked, unchecked, "{body}");
    }
}
