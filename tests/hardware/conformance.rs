//! Every row of single-instruction results, through the assembler and the simulator.

use std::fmt::Write;

use spu_fragments::Build;
use spu_sim::{Config, run_program};

use crate::common::shared_table;
use crate::rows::{instruction, quad};

/// Each row has two quadwords of results, and they leave in one transfer.
const ROWS_PER_PROGRAM: usize = 512;

fn program(rows: &[Vec<String>]) -> String {
    let (mut code, mut data) = (String::new(), String::new());
    for (index, row) in rows.iter().enumerate() {
        for (register, column) in (10..).zip([2, 3, 4, 5, 7]) {
            writeln!(code, "lqa ${register}, inputs + {}", 80 * index + 16 * (register - 10))
                .unwrap();
            writeln!(data, ".octa {:#x}", quad(&row[column])).unwrap();
        }
        let (instruction, at) = (instruction(&row[0], &row[1]), 32 * index);
        writeln!(code, "fscrwr $14; {instruction}; fscrrd $14; stqa $13, results + {at}; stqa $14, results + {at} + 16").unwrap();
    }
    format!(
        ".global _start; _start: {code}
         rotqbyi $4,$4,4; ila $6,results; il $7,16384; il $8,0x20
         wrch $MFC_LSA,$6; wrch $MFC_EAL,$4; wrch $MFC_Size,$7; wrch $MFC_Cmd,$8; stop 0x2000
         .data; .align 4; inputs: {data} results: .space 16384"
    )
}

#[test]
fn every_instruction_row_gives_its_result_and_flags() {
    let Some(rows) = shared_table("conformance/instructions.tsv") else { return };
    let (mut checked, mut wrong) = (0, Vec::new());
    for rows in rows.chunks(ROWS_PER_PROGRAM) {
        let program = Build::new().source("rows.s", program(rows)).program().unwrap();
        let run = run_program(program.image(), Config::default().spus(1).threads(1), &[0; 16384]);
        assert_eq!(run.result, Ok(0));
        for (row, output) in rows.iter().zip(run.output.chunks(32)) {
            let [result, fpscr] =
                [0, 16].map(|at| u128::from_be_bytes(output[at..][..16].try_into().unwrap()));
            if result != quad(&row[6]) || row[8] != "-" && fpscr != quad(&row[8]) {
                wrong.push(format!("{}: got {result:032x}, FPSCR {fpscr:032x}", row.join(" ")));
            }
            checked += 1;
        }
    }
    assert!(
        wrong.is_empty(),
        "{} rows differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
    assert!(checked > 20_000 && checked == rows.len());
}
