//! Follows a program's zones and counters as it runs.
//!
//! An instruction lies in the zones whose blocks hold its source, and in those that were open where
//! its function was called. So zones need no instructions of their own, and the compiler may move code
//! as it likes. A program that has marks always runs in the interpreter.

mod calls;
mod log;
mod paths;

use std::sync::Arc;

use spu_isa::checks::{BlockCheck, Check};
use spu_isa::image::Image;
use spu_isa::marks::MarkKind;
use spu_isa::{Instruction, Quad, evaluate};

use calls::{Calls, Route};
use log::Log;
use paths::{PathId, Paths, regroup};

use super::shadow::can_have_after;
use super::state::State;
use super::tally::{Passage, PassageId};
use super::{ADDRESS_MASK, Core};
use crate::marks::{Label, MarkLog};
use crate::stats::Cost;

pub(super) struct Marker {
    image: Arc<Image>,
    paths: Paths,
    /// Each mark's label, for use as a counter.
    counters: Vec<Arc<Label>>,
    /// What is known of each passage, by its id.
    passages: Vec<Option<KnownPassage>>,
    pub progress: Progress,
}

/// All that running changes.
#[derive(Clone, Default)]
pub(super) struct Progress {
    calls: Calls,
    log: Log,
    /// The instruction whose wait was interrupted. It will run again, but its counters have counted.
    repeated: Option<u32>,
}

impl Progress {
    /// How many counts and changes of zone there have been. A loop that has any cannot be skipped.
    pub fn events(&self) -> u64 {
        self.log.events
    }
}

struct KnownPassage {
    route: Route,
    /// Its cost by zone, counting only its function's own zones.
    costs: Vec<(PathId, Cost)>,
}

impl Marker {
    /// There is none for an image without marks.
    pub fn new(image: &Arc<Image>) -> Option<Box<Marker>> {
        let marks = &image.debug.checks.marks.list;
        (!marks.is_empty()).then(|| {
            Box::new(Marker {
                image: image.clone(),
                paths: Paths::default(),
                counters: marks.iter().map(|mark| Label::new(mark, None)).collect(),
                passages: Vec::new(),
                progress: Progress::default(),
            })
        })
    }

    /// Makes every passage's id invalid.
    pub fn forget_passages(&mut self) {
        self.passages.clear();
    }

    /// Adds the counters' steps to the checks of the instructions from `start` on.
    pub fn add_checks(&self, start: u32, code: &[Instruction], checks: &mut Vec<BlockCheck>) {
        for note in self.image.debug.checks.notes_at(start..start + 4 * code.len() as u32) {
            let index = (note.address - start) as usize / 4;
            if matches!(note.check, Check::Count { .. } | Check::Free(_))
                && (!note.is_after || can_have_after(&code[index]))
            {
                let (is_after, check) = (note.is_after, note.check);
                checks.push(BlockCheck { index: index as u8, is_after, check });
            }
        }
        checks.sort_by_key(|check| (check.index, check.is_after));
    }

    fn learn(&mut self, passage: &Passage, last: Option<Instruction>) -> KnownPassage {
        let marks = &self.image.debug.checks.marks;
        let addresses = (passage.start..).step_by(4);
        let costs = addresses.zip(&passage.costs);
        let costs = costs.map(|(pc, &cost)| (self.paths.of_mark(marks, marks.zone_at(pc)), cost));
        let costs: Vec<_> = costs.collect();
        let last_zone = costs.last().map_or(PathId::NONE, |&(zone, _)| zone);
        let end = passage.start + 4 * costs.len() as u32;
        KnownPassage {
            route: Route::new(&self.image.debug, passage.start..end, last, last_zone),
            costs: regroup(&self.paths, costs, last_zone),
        }
    }

    fn pass(&mut self, id: PassageId) {
        let passage = self.passages[id.0 as usize].as_ref().expect("it has been learnt");
        let Progress { calls, log, repeated } = &mut self.progress;
        repeated.take_if(|pc| *pc + 4 == passage.route.code.end);
        let outer = calls.follow(&passage.route, &mut self.paths);
        for &(zone, cost) in &passage.costs {
            log.run(self.paths.join(outer, zone), &cost);
        }
    }
}

impl Core {
    /// Tells the marker, if there is one, that a passage has run.
    #[inline(always)]
    pub(super) fn mark(&mut self, passage: PassageId) {
        if self.state.marker.is_some() {
            self.mark_passage(passage);
        }
    }

    #[inline(never)]
    fn mark_passage(&mut self, id: PassageId) {
        let (Some(marker), Some(tally)) = (&mut self.state.marker, &self.timer.tally) else {
            return;
        };
        let index = id.0 as usize;
        if marker.passages.len() <= index {
            marker.passages.resize_with(index + 1, || None);
        }
        if marker.passages[index].is_none() {
            let passages = tally.table.passages();
            let Passage { start, costs } = &passages[index];
            let last = (start + 4 * costs.len() as u32).wrapping_sub(4) & ADDRESS_MASK;
            let last = Instruction::decode(self.state.store.word(last));
            marker.passages[index] = Some(marker.learn(&passages[index], last));
        }
        marker.pass(id);
    }

    /// The instruction at the pc has been interrupted in its wait, and will run again.
    pub fn mark_repeat(&mut self) {
        if let Some(marker) = &mut self.state.marker {
            marker.progress.repeated = Some(self.pc);
        }
    }

    /// What the marks have recorded since the last call. It goes with [`Core::cost`].
    #[inline(always)]
    pub fn take_marks(&mut self) -> Option<Box<MarkLog>> {
        let Marker { paths, counters, progress, .. } = &mut **self.state.marker.as_mut()?;
        Some(progress.log.take(paths, counters))
    }
}

/// Runs a counter's step, which goes with the instruction at `pc`.
pub(super) fn run_step(state: &mut State, check: Check, pc: u32) {
    if state.marker.as_ref().is_none_or(|marker| marker.progress.repeated == Some(pc)) {
        return;
    }
    match check {
        Check::Free(word) => _ = run_free(state, word, pc),
        Check::Count { mark, value, mask } if mask.is_none_or(|it| state.preferred(it) != 0) => {
            count(state, mark, state.register(value));
        }
        _ => {}
    }
}

fn count(state: &mut State, mark: u32, register: Quad) -> Option<()> {
    let marker = state.marker.as_mut()?;
    let kind = marker.image.debug.checks.marks.list.get(mark as usize)?.kind;
    let (MarkKind::Count(number) | MarkKind::Plot(number)) = kind else { return None };
    let value = Some(number.read(register)).filter(|value| value.is_finite())?;
    marker.progress.log.count(mark, value, matches!(kind, MarkKind::Plot(_)));
    Some(())
}

/// It sets no flag, and a load is not checked: the program makes neither.
fn run_free(state: &mut State, word: u32, pc: u32) -> Option<()> {
    let instruction = Instruction::decode(word)?;
    let Instruction { ra, rb, rc, rt, .. } = instruction;
    let [a, b, c, t] = [ra, rb, rc, rt].map(|number| state.register(number));
    let result = match instruction.quadword(pc, |number| state.preferred(number)) {
        Some(address) => {
            Quad::from_words([0, 4, 8, 12].map(|byte| state.store.word(address + byte)))
        }
        None => evaluate(&instruction, a, b, c, t)?,
    };
    state.set(rt, result);
    Some(())
}
