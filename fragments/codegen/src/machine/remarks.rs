//! Puts what the optimiser says of a loop into words, for the side table.

use spu_isa::checks::LoopNote;

use crate::ir::{Line, Obstacle, Remark};

/// The note of the loop that has an instruction at `address`.
pub(super) fn loop_note(remarks: &[Remark], files: &[String], address: u32) -> LoopNote {
    let refusal = |what: &str, obstacle: Obstacle, line: Line| match files.get(line.file as usize) {
        Some(file) if line.number > 0 => {
            format!("not {what}: {file}:{}: {}", line.number, obstacle.text())
        }
        _ => format!("not {what}: {}", obstacle.text()),
    };
    let mut note = LoopNote { address, iterations: 1, remarks: Vec::new() };
    for &remark in remarks {
        note.remarks.push(match remark {
            Remark::Unrolled(iterations) => {
                note.iterations = iterations;
                continue;
            }
            Remark::Vectorised => "vectorised: each lane does one iteration".into(),
            Remark::Leftover => "it does the few iterations that the unrolled loop leaves".into(),
            Remark::Fallback => {
                "it runs in place of a faster loop while its pointers overlap or are not aligned"
                    .into()
            }
            Remark::Pipelined(stages) => format!("pipelined in {stages} stages"),
            Remark::NotVectorised(obstacle, line) => refusal("vectorised", obstacle, line),
            Remark::NotPipelined(obstacle, line) => refusal("pipelined", obstacle, line),
        });
    }
    note
}
