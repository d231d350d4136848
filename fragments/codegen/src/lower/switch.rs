//! Switches become jump tables where their cases are dense, and comparisons elsewhere.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::OptLevel;
use crate::ir::{Block, Edge, Emit, Exit, ExitKind, Function, Int, Line, Op, Value, Width};
use crate::opt::duplicate::Appender;

/// Up to this many tests are made one after another.
const LONGEST_CHAIN: usize = 3;
/// The same, if the cases are so small that the tests will become selects.
const LONGEST_CHAIN_OF_SELECTS: usize = 8;
/// A table may have this many entries for each run of cases.
const SPARSENESS: u64 = 8;

/// Consecutive values that take one edge.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    last: u32,
    edge: u32,
}

pub fn lower_switches(function: &mut Function, level: OptLevel) {
    for block in function.block_ids() {
        let ExitKind::Switch(cases) = &function[block].exit.kind else { continue };
        let mut runs = runs_of(cases);
        runs.sort_by_key(|run| run.first as i32);
        let Exit { args, edges, line, .. } = std::mem::take(&mut function[block].exit);
        let size: usize = edges.iter().map(|edge| size_before_join(function, edge)).sum();
        let is_small = level.is_for_speed() && size <= 2 * LONGEST_CHAIN_OF_SELECTS;
        let chain = if is_small { LONGEST_CHAIN_OF_SELECTS } else { LONGEST_CHAIN };
        Switch { function, value: args[0], edges: edges.into_vec(), line }
            .decide(block, &runs, chain);
    }
}

/// A guess at the size of a case: nothing if the edge goes straight to where the cases meet.
fn size_before_join(function: &Function, edge: &Edge) -> usize {
    if edge.args.is_empty() { function.size_of(edge.to) } else { 0 }
}

fn runs_of(cases: &[(u32, u32)]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &(value, edge) in cases.iter().filter(|case| case.1 != 0) {
        match runs.last_mut() {
            Some(run) if run.edge == edge && run.last + 1 == value && value != 1 << 31 => {
                run.last = value
            }
            _ => runs.push(Run { first: value, last: value, edge }),
        }
    }
    runs
}

struct Switch<'f> {
    function: &'f mut Function,
    value: Value,
    edges: Vec<Edge>,
    line: Line,
}

impl Switch<'_> {
    /// Ends `block` with a choice among runs, which are in signed order.
    fn decide(&mut self, block: Block, runs: &[Run], longest_chain: usize) {
        self.function[block].exit.line = self.line;
        if runs.len() <= longest_chain {
            return self.chain(block, runs);
        }
        let span = u64::from(runs[runs.len() - 1].last.wrapping_sub(runs[0].first)) + 1;
        if span <= SPARSENESS * runs.len() as u64 {
            return self.table(block, runs, span as u32);
        }
        let (low, high) = runs.split_at(runs.len() / 2);
        let is_high = Appender(self.function, block).int_with(
            Int::GreaterSigned,
            self.value,
            low[low.len() - 1].last,
        );
        let sides = [high, low].map(|half| {
            let side = self.function.add_block();
            self.decide(side, half, LONGEST_CHAIN);
            side.into()
        });
        self.function[block].exit = Exit::branch(is_high, sides, self.line);
    }

    fn chain(&mut self, mut block: Block, runs: &[Run]) {
        for run in runs {
            let next = self.function.add_block();
            self.function[next].exit.line = self.line;
            let mut out = Appender(self.function, block);
            let matches = if run.first == run.last {
                out.int_with(Int::Equal, self.value, run.first)
            } else {
                let index = out.int_with(Int::Sub, self.value, run.first);
                let is_outside = out.int_with(Int::GreaterUnsigned, index, run.last - run.first);
                out.not(is_outside)
            };
            let edges = [self.edges[run.edge as usize].clone(), next.into()];
            self.function[block].exit = Exit::branch(matches, edges, self.line);
            block = next;
        }
        self.function[block].exit = Exit::jump(self.edges[0].clone(), self.line);
    }

    /// The table's last entry is the default, which every value out of range selects.
    fn table(&mut self, block: Block, runs: &[Run], span: u32) {
        let mut out = Appender(self.function, block);
        let index = out.int_with(Int::Sub, self.value, runs[0].first);
        let is_outside = out.int_with(Int::GreaterUnsigned, index, span - 1);
        let last = out.word(span);
        let index = out.emit(Op::Select, Width::Word, &[is_outside, last, index]);
        let mut edges = vec![self.edges[0].clone()];
        let mut renumbered = FxHashMap::default();
        let mut entries = vec![0; span as usize + 1];
        for run in runs {
            let edge = *renumbered.entry(run.edge).or_insert_with(|| {
                edges.push(self.edges[run.edge as usize].clone());
                edges.len() as u32 - 1
            });
            let [first, last] =
                [run.first, run.last].map(|it| it.wrapping_sub(runs[0].first) as usize);
            entries[first..=last].fill(edge);
        }
        self.function[block].exit = Exit {
            kind: ExitKind::Table(entries),
            args: smallvec![index],
            edges: edges.into(),
            line: self.line,
            remarks: Vec::new(),
        };
    }
}
