//! Tells the scheduler's code from a program's own.

use rustc_hash::FxHashSet;
use spu_isa::Instruction;
use spu_isa::image::{DebugInfo, Image, SourceLine};

use super::image_at;
use super::verdict::Bound;
use super::workload::Helpers;
use crate::fault::Site;
use crate::stats::{CycleClass, Cycles};

/// No result that an instruction stalls for comes from further back than so many instructions.
const LONGEST_STALL: u32 = 16;

/// Where one program's cycles are the scheduler's.
pub(super) struct Overhead<'a> {
    image: &'a Image,
    resident: Option<&'a Image>,
    helpers: Helpers,
    /// The instructions that call a helper, or else lie in one.
    calls: FxHashSet<u32>,
    /// The lines that are one of the helpers' macros.
    macros: FxHashSet<&'a SourceLine>,
}

impl<'a> Overhead<'a> {
    /// `sites` are all that ran.
    pub fn new(
        image: &'a Image,
        resident: Option<&'a Image>,
        helpers: Helpers,
        sites: impl Iterator<Item = Site>,
    ) -> Self {
        let debug = &image.debug;
        let is_helper = |site: &Site| {
            lies_in(debug, site.pc, helpers.each_job) || lies_in(debug, site.pc, helpers.each_batch)
        };
        let calls: FxHashSet<u32> = sites.filter(is_helper).map(|site| site.user_pc).collect();
        let mut macros: FxHashSet<_> = calls.iter().filter_map(|&pc| debug.line(pc)).collect();
        macros.retain(|line| {
            // Without its text, a line that calls a helper is taken to do nothing else.
            let text = debug.source_text(line).map(str::trim_start);
            text.is_none_or(|text| helpers.macros.iter().any(|name| text.starts_with(name)))
        });
        Overhead { image, resident, helpers, calls, macros }
    }

    /// The scheduler's part of the `cycles` at `site`, as [`Bound::Dispatch`] or [`Bound::Streaming`].
    pub fn part_of(&self, site: Site, cycles: Cycles) -> Option<(Bound, Cycles)> {
        let debug = &self.image.debug;
        if lies_in(debug, site.pc, self.helpers.each_job) {
            return Some((Bound::Dispatch, cycles));
        }
        if self.is_in_macro(site.user_pc) || self.calls.contains(&site.user_pc) {
            return Some((Bound::Streaming, cycles));
        }
        // Resident code that no line has called starts and ends the job.
        let caller = image_at(self.image, self.resident, site.user_pc);
        if !std::ptr::eq(caller, self.image) && !debug.lines.is_empty() {
            return Some((Bound::Dispatch, cycles));
        }
        // An update that stalls for its element's address waits for the macro's loop.
        let mut stalls = Cycles::default();
        stalls[CycleClass::Dependency] = cycles[CycleClass::Dependency];
        let waits_for_macro =
            stalls.total() > 0 && self.last_operand(site.pc).is_some_and(|pc| self.is_in_macro(pc));
        waits_for_macro.then_some((Bound::Streaming, stalls))
    }

    fn is_in_macro(&self, pc: u32) -> bool {
        self.image.debug.line(pc).is_some_and(|line| self.macros.contains(line))
    }

    /// The nearest instruction before the one at `pc`, in straight code, whose result that reads.
    fn last_operand(&self, pc: u32) -> Option<u32> {
        let decode = |pc| Instruction::decode(self.image.word_at(pc)?);
        let reader = decode(pc)?;
        for earlier in (1..=LONGEST_STALL).map_while(|back| pc.checked_sub(4 * back)) {
            let writer = decode(earlier).filter(|it| !it.opcode.is_branch())?;
            if reader.reads().any(|register| writer.writes() == Some(register)) {
                return Some(earlier);
            }
        }
        None
    }
}

/// Whether `pc` is in library code, which has no lines, of one of these names.
fn lies_in(debug: &DebugInfo, pc: u32, functions: &[&str]) -> bool {
    debug.line(pc).is_none() && debug.symbol_at(pc).is_some_and(|it| functions.contains(&&*it.name))
}
