//! Chooses what to compile.
//!
//! What is compiled together is a connected part of the warm graph, once its debt has come to the
//! price of compiling it. So the time spent compiling stays in proportion to the time that the
//! interpreter has had, however a program behaves.

use std::cmp::Reverse;
use std::mem::take;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spu_jit::{Node, Options};

use super::graph::{Edge, EntryPoint, Facts};
use super::installed::Installed;
use super::region::{Origin, Region, signature};
use super::{Jit, MAX_WAYS};
use crate::core::Core;
use crate::core::block::BlockId;

/// What a node's edges and stops add to its size, in instructions.
const NODE_SIZE: usize = 6;
/// Compile time grows faster than size beyond this.
const MAX_REGION_SIZE: usize = 8192;
/// With more than these a core forgets all, and starts again.
const MAX_INSTALLED: usize = 1 << 12;
/// A survey looks at every block, which takes as long as this much debt for each.
const SURVEY_DEBT_PER_BLOCK: u64 = 200;

impl Jit {
    #[cold]
    pub(super) fn survey(&mut self, core: &mut Core) {
        // Whatever is stale must go now, so that what is found live stays so.
        core.blocks.at(core.pc, &mut core.state);
        if self.graph.ways > MAX_WAYS || self.installed.len() > MAX_INSTALLED {
            self.forget(core);
        }
        let indebted = self.graph.blocks().filter(|&id| self.graph[id].debt > 0);
        let blocks: Vec<_> = indebted.map(|id| self.describe(id, core)).collect();
        for (region, shift) in self.library.candidates(&blocks) {
            self.install(&region, shift, core);
        }
        for part in self.warm_parts(core) {
            self.compile_if_affordable(part, core);
        }
        for installed in &mut self.installed {
            installed.in_use = false;
        }
        let overhead = if self.policy.eager { 1 } else { SURVEY_DEBT_PER_BLOCK };
        self.until_survey = self.policy.survey_every.max(overhead * self.graph.facts.len() as u64);
    }

    #[inline(always)]
    pub(super) fn compile_if_eager(&mut self, id: BlockId, core: &mut Core) -> Option<EntryPoint> {
        if !self.policy.eager || core.state.store.code_stale || self.installed.len() > MAX_INSTALLED
        {
            return None;
        }
        self.graph[id].note_hazards(core);
        self.compile(&[id], false, core);
        self.usable_entry(id, core)
    }

    /// The fingerprint and the address of a block.
    fn describe(&self, id: BlockId, core: &Core) -> (u64, u32) {
        (self.graph[id].fingerprint, core.blocks[id].start)
    }

    /// Whether a block may go into a new region. Code that is compiled already does only if it is in
    /// use, and its region `may_improve`.
    fn is_candidate(&self, facts: &Facts, may_improve: &[bool]) -> bool {
        let is_open = |index: u32| match self.installed[index as usize].in_use {
            true => may_improve[index as usize],
            false => facts.debt > 0,
        };
        facts.heat >= self.policy.warm && facts.region.is_none_or(is_open)
    }

    /// Whether a region has room to grow, or gives up at operands that it was not made for.
    fn may_improve(&self, Installed { region, blocks, .. }: &Installed) -> bool {
        let mut nodes = region.nodes.iter().zip(blocks);
        !region.is_full
            || nodes
                .any(|(node, &(id, _))| self.graph[id].operands.would_stop(node, region.options))
    }

    fn warm_edges(&self, id: BlockId) -> impl Iterator<Item = (Edge, u32)> {
        self.graph[id].edges.iter().copied().filter(|&(_, times)| times >= self.policy.warm)
    }

    /// The sets of live candidates that warm edges join.
    fn warm_parts(&self, core: &mut Core) -> Vec<Vec<BlockId>> {
        let may_improve: Vec<bool> = self.installed.iter().map(|it| self.may_improve(it)).collect();
        let is_open = |id| self.is_candidate(&self.graph[id], &may_improve) && core.revive(id);
        let mut open: Vec<bool> = self.graph.blocks().map(is_open).collect();
        let mut neighbours = vec![SmallVec::<[BlockId; 4]>::new(); open.len()];
        for from in self.graph.blocks().filter(|from| open[from.0 as usize]) {
            for (edge, _) in self.warm_edges(from) {
                neighbours[from.0 as usize].push(edge.to);
                neighbours[edge.to.0 as usize].push(from);
            }
        }
        let mut parts = Vec::new();
        let mut next = Vec::new();
        for first in self.graph.blocks().filter(|&first| self.graph[first].debt > 0) {
            let mut part = Vec::new();
            next.push(first);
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

    fn compile_if_affordable(&mut self, mut part: Vec<BlockId>, core: &mut Core) {
        part.sort_by_key(|&id| (Reverse(self.graph[id].heat), id));
        let mut size = 0;
        let fits = |id: &&BlockId| {
            size += self.graph[**id].length + NODE_SIZE;
            size <= MAX_REGION_SIZE
        };
        let count = part.iter().take_while(fits).count();
        let mut debts = FxHashMap::default();
        for &id in &part {
            let debt = take(&mut self.graph[id].debt);
            *debts.entry(self.graph[id].fingerprint).or_default() += debt;
        }
        let library = self.library.clone();
        library.if_affordable(&debts, size as u64 * self.policy.price, || {
            let is_full = count < part.len();
            part.truncate(count);
            part.sort_unstable();
            self.mark_entries(&part);
            self.compile(&part, is_full, core);
        });
    }

    /// Makes entries of the blocks that are often reached from outside `part`.
    fn mark_entries(&mut self, part: &[BlockId]) {
        let mut from_outside: Vec<u32> = part.iter().map(|&id| self.graph[id].heat).collect();
        for (edge, times) in part.iter().flat_map(|&id| self.warm_edges(id)) {
            if let Ok(to) = part.binary_search(&edge.to) {
                from_outside[to] = from_outside[to].saturating_sub(times);
            }
        }
        for (&id, arrivals) in part.iter().zip(from_outside) {
            let facts = &mut self.graph[id];
            facts.is_entry |= arrivals >= self.policy.warm.max(facts.heat / 32);
        }
    }

    /// Compiles, publishes and installs `part`, which is in order, unless that would add nothing.
    fn compile(&mut self, part: &[BlockId], is_full: bool, core: &mut Core) {
        let (nodes, origins): (Vec<Node>, Vec<Origin>) =
            part.iter().map(|&id| self.node(id, part, core)).unzip();
        let options = Options {
            checks_stack: core.state.stack.checked,
            watches_loads: part.iter().any(|&id| self.graph[id].met_gets),
            heeds_poison: part.iter().any(|&id| self.graph[id].met_poison >= self.policy.warm),
            reads_host_flags: !part.iter().any(|&id| self.graph[id].operands.leaves_range),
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
        self.library.publish(&region, part.iter().map(|&id| self.describe(id, core)));
        self.install(&region, 0, core);
    }

    fn node(&self, id: BlockId, part: &[BlockId], core: &Core) -> (Node, Origin) {
        let facts = &self.graph[id];
        let block = &core.blocks[id];
        let mut edges: Vec<(Edge, u32)> = self.warm_edges(id).collect();
        edges.sort_by_key(|&(_, times)| Reverse(times));
        let within_part = |(Edge { taken, hinted, to }, _)| {
            Some(spu_jit::Edge { taken, hinted, to: part.binary_search(&to).ok()? })
        };
        let checks = block.checks.iter().filter(|it| usize::from(it.index) < facts.length);
        let node = Node {
            start: block.start,
            instructions: block.instructions[..facts.length].into(),
            checks: checks.copied().collect(),
            interpreted: facts.interpreted,
            extreme: facts.operands.extreme,
            tiny_sums: facts.operands.tiny_sums,
            controls: facts.operands.steady_controls(),
            registers: block.registers,
            entry: facts.is_entry,
            edges: edges.into_iter().filter_map(within_part).collect(),
        };
        (node, Origin { bytes: block.bytes.clone(), checks: block.checks.clone() })
    }
}
