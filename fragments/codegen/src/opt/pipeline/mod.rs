//! Software pipelining, by modulo scheduling (Rau and Glaeser, 1981).
//!
//! An iteration is cut into *stages*. Each pass of the new loop does the first stage of one iteration, the
//! second of the one before, and so on, which gives both pipes work while results are awaited:
//!
//! ```text
//! prologue   load 0
//!            load 1   add 0
//! loop       load k   add k-1   store k-2
//! epilogue                      store n-2
//!                     add n-1   store n-1
//! ```
//!
//! The test of whether to go on is always in the first stage. So an iteration starts only if the source
//! has it, nothing is loaded past the last one, and the loop needs no counter.
//!
//! `graph` lists what must follow what, `modulo` gives everything a cycle, and `expand` writes the
//! blocks. The cycles only choose the stages and an order. The code generator schedules the result.

mod expand;
mod graph;
mod modulo;

use rustc_hash::FxHashSet;

use self::graph::Graph;
pub use self::graph::pipe_of;
use super::afford;
use super::counts::only_for_counts;
use super::obstacles::{Refusal, check_plain};
use crate::analysis::alias::Roots;
use crate::analysis::cfg::defining_blocks;
use crate::analysis::counter::Counter;
use crate::analysis::loops::Loops;
use crate::analysis::strides::FARTHEST;
use crate::ir::{Function, Obstacle, Remark, Value};
use crate::program::Program;

/// The most instructions of a loop that is pipelined. A longer one has work to fill its latencies with.
const LARGEST: usize = 300;
/// Each stage adds a copy of the loop to the code. One that may go round only a few times gets no more
/// than this many.
const STAGES_IF_UNCOUNTED: u32 = 3;

/// Pipelines the inner loops that gain by it, the deepest first. Says whether there were any.
pub fn pipeline(function: &mut Function, program: &Program, budget: &mut usize) -> bool {
    let (_, loops) = Loops::prepare(function);
    let roots = Roots::new(function, program);
    let is_free = only_for_counts(function);
    let home = defining_blocks(function);
    let mut plans = Vec::new();
    for index in loops.innermost_deepest_first() {
        let latch = loops.all[index].latch.0;
        if function[latch].exit.remarks.iter().any(|remark| remark.is_of_spare_loop()) {
            continue;
        }
        let trips = Counter::of(function, &loops, index, &home).and_then(|it| it.trips(function));
        let remark = match plan(function, &roots, &is_free, &loops, index, trips, budget) {
            Ok((graph, schedule)) => {
                let remark = Remark::Pipelined(schedule.stages);
                plans.push((index, graph, schedule));
                remark
            }
            Err((obstacle, line)) => Remark::NotPipelined(obstacle, line),
        };
        function[latch].exit.remarks.push(remark);
    }
    for (index, graph, schedule) in &plans {
        expand::expand(function, &loops.all[*index], graph, schedule);
    }
    !plans.is_empty()
}

fn plan(
    function: &Function,
    roots: &Roots,
    is_free: &FxHashSet<Value>,
    loops: &Loops,
    index: usize,
    trips: Option<u32>,
    budget: &mut usize,
) -> Result<(Graph, modulo::Schedule), Refusal> {
    check_plain(function, loops, index)?;
    let it = &loops.all[index];
    let line = function[it.header].exit.line;
    let size = function.size_of(it.header);
    if size > LARGEST.min(*budget) {
        return Err((Obstacle::TooLarge, line));
    }
    let most_stages = trips.map_or(STAGES_IF_UNCOUNTED, |trips| FARTHEST.min(trips / 2));
    let most_stages = most_stages.min(1 + (*budget / size) as u32);
    if most_stages < 2 {
        return Err((Obstacle::FewTrips, line));
    }
    let graph = Graph::new(function, roots, it, is_free)?;
    let schedule = modulo::schedule(&graph, most_stages, line)?;
    afford(budget, size * (schedule.stages as usize - 1));
    Ok((graph, schedule))
}
