//! Chooses what to compile.
//!
//! What is compiled together is a connected part of the warm graph, once its debt has come to the
//! price of compiling it. So the time spent compiling stays in proportion to the time that the
//! interpreter has had, however a program behaves.

use std::cmp::Reverse;
use std::mem::take;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use spu_jit::{Charge, Node, Options};

use super::Jit;
use super::graph::{Edge, EntryPoint, Visit, VisitId};
use super::region::{Origin, Region, signature};
use crate::core::Core;

/// What a node's edges and stops add to its size, in instructions.
const NODE_SIZE: usize = 6;
/// Compile time grows faster than size beyond this.
const MAX_REGION_SIZE: usize = 8192;
/// With more than these a core forgets all, and starts again.
const MAX_VISITS: usize = 1 << 16;
const MAX_INSTALLED: usize = 1 << 12;
/// A survey looks at every visit, which takes as long as this much debt for each.
const SURVEY_DEBT_PER_VISIT: u64 = 200;

impl Jit {
    #[cold]
    pub(super) fn survey(&mut self, core: &mut Core) {
        // Whatever is stale must go now, so that what is found live stays so.
        core.blocks.at(core.pc, &mut core.state);
        if self.graph.visits.len() > MAX_VISITS || self.installed.len() > MAX_INSTALLED {
            self.forget(core);
        }
        let indebted = self.graph.visits.iter().filter(|visit| visit.debt > 0);
        let blocks: Vec<_> = indebted.map(|visit| self.describe(visit, core)).collect();
        for (region, shift) in self.library.candidates(&blocks) {
            self.install(&region, shift, core);
        }
        for part in self.warm_parts(core) {
            self.compile_if_affordable(part, core);
        }
        for installed in &mut self.installed {
            installed.in_use = false;
        }
        let overhead = if self.policy.eager { 1 } else { SURVEY_DEBT_PER_VISIT };
        self.until_survey = self.policy.survey_every.max(overhead * self.graph.visits.len() as u64);
    }

    #[inline(always)]
    pub(super) fn compile_if_eager(&mut self, id: VisitId, core: &mut Core) -> Option<EntryPoint> {
        if !self.policy.eager || core.state.store.code_stale || self.installed.len() > MAX_INSTALLED
        {
            return None;
        }
        self.graph[id].note_hazards(core);
        self.compile(&[id], false, core);
        self.usable_entry(id, core)
    }

    /// The fingerprint and the address of its block.
    fn describe(&self, visit: &Visit, core: &Core) -> (u64, u32) {
        (self.graph.facts(visit.key.block).fingerprint, core.blocks[visit.key.block].start)
    }

    /// Whether a visit may go into a new region. Code that is compiled already does only if it is in
    /// use and has room to grow.
    fn is_candidate(&self, visit: &Visit) -> bool {
        let installed = visit.region.map(|index| &self.installed[index as usize]);
        visit.heat >= self.policy.warm
            && installed
                .is_none_or(|it| if it.in_use { !it.region.is_full } else { visit.debt > 0 })
    }

    fn warm_edges<'a>(&self, visit: &'a Visit) -> impl Iterator<Item = &'a Edge> + use<'a> {
        let warm = self.policy.warm;
        visit.edges.iter().filter(move |edge| edge.count >= warm)
    }

    /// The sets of live candidates that warm edges join.
    fn warm_parts(&self, core: &mut Core) -> Vec<Vec<VisitId>> {
        let visits = &self.graph.visits;
        let mut open: Vec<bool> =
            visits.iter().map(|it| self.is_candidate(it) && core.revive(it.key.block)).collect();
        let mut neighbours = vec![Vec::new(); visits.len()];
        for (from, visit) in visits.iter().enumerate().filter(|(from, _)| open[*from]) {
            for edge in self.warm_edges(visit) {
                neighbours[from].push(edge.to);
                neighbours[edge.to.0 as usize].push(VisitId(from as u32));
            }
        }
        let mut parts = Vec::new();
        for first in (0..visits.len()).filter(|&first| visits[first].debt > 0) {
            let mut part = Vec::new();
            let mut next = vec![VisitId(first as u32)];
            while let Some(id) = next.pop() {
                if take(&mut open[id.0 as usize]) {
                    part.push(id);
                    next.extend(&neighbours[id.0 as usize]);
                }
            }
            parts.extend((!part.is_empty()).then_some(part));
        }
        parts
    }

    fn compile_if_affordable(&mut self, mut part: Vec<VisitId>, core: &mut Core) {
        part.sort_by_key(|&id| (Reverse(self.graph[id].heat), id));
        let mut size = 0;
        let fits = |id: &&VisitId| {
            size += self.graph[**id].length + NODE_SIZE;
            size <= MAX_REGION_SIZE
        };
        let count = part.iter().take_while(fits).count();
        let mut debts = FxHashMap::default();
        for &id in &part {
            let debt = take(&mut self.graph[id].debt);
            *debts.entry(self.describe(&self.graph[id], core).0).or_default() += debt;
        }
        if self.library.can_afford(&debts, size as u64 * self.policy.price) {
            let is_full = count < part.len();
            part.truncate(count);
            part.sort_unstable();
            self.mark_entries(&part);
            self.compile(&part, is_full, core);
        }
    }

    /// Makes entries of the visits that are often reached from outside `part`.
    fn mark_entries(&mut self, part: &[VisitId]) {
        let mut from_outside: Vec<u32> = part.iter().map(|&id| self.graph[id].heat).collect();
        for edge in part.iter().flat_map(|&id| self.warm_edges(&self.graph[id])) {
            if let Ok(to) = part.binary_search(&edge.to) {
                from_outside[to] = from_outside[to].saturating_sub(edge.count);
            }
        }
        for (&id, arrivals) in part.iter().zip(from_outside) {
            let visit = &mut self.graph[id];
            visit.is_entry |= arrivals >= self.policy.warm.max(visit.heat / 32);
        }
    }

    /// Compiles, publishes and installs `part`, which is in order, unless that would add nothing.
    fn compile(&mut self, part: &[VisitId], is_full: bool, core: &mut Core) {
        let (nodes, origins): (Vec<Node>, Vec<Origin>) =
            part.iter().map(|&id| self.node(id, part, core)).unzip();
        let options = Options {
            checks_stack: core.state.stack.checked,
            watches_loads: part.iter().any(|&id| self.graph[id].met_gets),
            heeds_poison: part.iter().any(|&id| self.graph[id].met_poison >= self.policy.warm),
            reads_host_flags: !part
                .iter()
                .any(|&id| self.graph.facts(self.graph[id].key.block).leaves_range),
            counts_edges: core.timer.tally.is_some(),
            movable: false,
        };
        if !self.graph.compiled.insert(signature(part, &nodes, options)) {
            return;
        }
        let Some((code, number)) = self.library.compile(&nodes, options) else { return };
        let region = Arc::new(Region {
            number,
            nodes,
            origins,
            options,
            is_full,
            code: Arc::new(code),
            movable: OnceLock::new(),
        });
        let mut blocks: Vec<_> =
            part.iter().map(|&id| self.describe(&self.graph[id], core)).collect();
        blocks.sort_unstable();
        blocks.dedup();
        self.library.publish(&region, blocks.into_iter());
        self.install(&region, 0, core);
    }

    fn node(&self, id: VisitId, part: &[VisitId], core: &mut Core) -> (Node, Origin) {
        let visit @ Visit { key, .. } = &self.graph[id];
        let block = &mut core.blocks[key.block];
        let mut ways: Vec<&Edge> = self.warm_edges(visit).collect();
        ways.sort_by_key(|way| Reverse(way.count));
        let edge = |way: &Edge| {
            let to = part.binary_search(&way.to).ok()?;
            let charge = core.timer.timing(block, key.state, way.outcome).cost.to_charge();
            let hinted = self.graph[way.to].key.hint.addresses.map_or(0, |(_, target)| target);
            let edge = spu_jit::Edge { taken: way.outcome.is_taken(), hinted, to, charge };
            (charge.cycles < Charge::MOST_CYCLES).then_some((edge, way.outcome))
        };
        let (edges, outcomes) = ways.into_iter().filter_map(edge).unzip();
        let node = Node {
            start: block.start,
            instructions: block.instructions[..visit.length].into(),
            checks: block
                .checks
                .iter()
                .copied()
                .filter(|it| usize::from(it.index) < visit.length)
                .collect(),
            extreme: self.graph.facts(key.block).extreme,
            registers: block.registers,
            entry: visit.is_entry,
            edges,
        };
        let bytes = block.bytes.clone();
        let pipeline = core.timer.state(key.state).clone();
        let checks = block.checks.clone();
        (node, Origin { bytes, checks, pipeline, hint: key.hint, caller: key.caller, outcomes })
    }
}
