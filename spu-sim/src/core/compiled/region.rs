//! Compiled code with all that it takes for granted, and how a core takes it up.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;
use spu_isa::checks::BlockCheck;
use spu_jit::{Code, Node, Options};

use super::Jit;
use super::graph::{Edge, EntryPoint};
use super::installed::Installed;
use crate::core::block::BlockId;
use crate::core::{Core, instruction_address};

/// How many regions may start at one block: one for each overlay that it is used with.
const MAX_ENTRIES: usize = 6;

/// The block behind a node, in terms that mean the same on every core.
pub struct Origin {
    pub bytes: Arc<[u8]>,
    pub checks: Arc<[BlockCheck]>,
}

pub struct Region {
    /// Larger for later regions.
    pub number: u64,
    pub nodes: Vec<Node>,
    pub origins: Vec<Origin>,
    pub options: Options,
    /// It could not take all that belonged with it.
    pub is_full: bool,
    pub code: Arc<Code>,
    /// Code that runs at any address, compiled when the region is first wanted at a second one.
    pub movable: OnceLock<Option<Arc<Code>>>,
}

/// Equal for two regions of one core's `blocks` if neither could do more than the other.
pub fn signature(blocks: &[BlockId], nodes: &[Node], options: Options) -> u64 {
    let traits = blocks.iter().zip(nodes);
    let traits = traits.map(|(id, it)| {
        (id, it.extreme, it.tiny_sums, it.controls.len(), it.entry, it.edges.len())
    });
    let mut traits: Vec<_> = traits.collect();
    traits.sort_unstable();
    FxBuildHasher.hash_one((
        traits,
        options.watches_loads,
        options.heeds_poison,
        options.reads_host_flags,
    ))
}

impl Core {
    /// The live block at `start`, if it has these bytes and checks.
    fn block_of(&mut self, start: u32, origin: &Origin) -> Option<BlockId> {
        let state = &mut self.state;
        let id =
            state.store.can_fetch(start, &origin.bytes).then(|| self.blocks.at(start, state))?;
        (self.blocks[id].bytes == origin.bytes && self.blocks[id].checks == origin.checks)
            .then_some(id)
    }

    /// Makes a block live if its bytes are in place, and says whether it is.
    pub(super) fn revive(&mut self, id: BlockId) -> bool {
        let block = &self.blocks[id];
        let state = &mut self.state;
        state.store.can_fetch(block.start, &block.bytes) && self.blocks.at(block.start, state) == id
    }
}

impl Jit {
    /// Lets the core run `region`, `shift` bytes above where it was compiled, if all its code is there.
    pub(super) fn install(
        &mut self,
        region: &Arc<Region>,
        shift: u32,
        core: &mut Core,
    ) -> Option<()> {
        let is_this = |old: &Installed| (old.region.number, old.shift) == (region.number, shift);
        if region.options.counts_edges != core.timer.tally.is_some()
            || self.installed.iter().any(is_this)
        {
            return None;
        }
        let moved = |address: u32| instruction_address(address.wrapping_add(shift));
        let nodes = || region.nodes.iter().zip(&region.origins);
        if !nodes().all(|(node, origin)| core.state.store.holds(moved(node.start), &origin.bytes)) {
            return None;
        }
        let blocks = nodes().map(|(node, origin)| core.block_of(moved(node.start), origin));
        let blocks: Vec<BlockId> = blocks.collect::<Option<_>>()?;
        self.graph.include(*blocks.iter().max()?, core);
        // Another core may have met less than this one, whose own code is then the better.
        let is_worse = |(node, &id): (&Node, &BlockId)| {
            self.graph[id].region.is_some()
                && self.graph[id].operands.would_stop(node, region.options)
        };
        if region.nodes.iter().zip(&blocks).any(is_worse) {
            return None;
        }
        let movable = || {
            let options = Options { movable: true, ..region.options };
            Some(Arc::new(self.library.compile(&region.nodes, options)?.0))
        };
        let code = match shift {
            0 => region.code.clone(),
            _ => region.movable.get_or_init(movable).clone()?,
        };
        self.graph.compiled.insert(signature(&blocks, &region.nodes, region.options));
        self.installed.push(Installed::new(region, code.clone(), shift, &blocks, core));

        // The blocks get their entries, and all that another core saw of them, so that a later region made
        // here is no worse.
        let index = self.installed.len() as u32 - 1;
        let warm = self.policy.warm;
        let number = |installed: u32| self.installed[installed as usize].region.number;
        for (place, node) in region.nodes.iter().enumerate() {
            let facts = &mut self.graph[blocks[place]];
            for &spu_jit::Edge { taken, hinted, to } in &node.edges {
                facts.link(Edge { taken, hinted: hinted.map(moved), to: blocks[to] }, warm);
            }
            facts.operands.learn_from(node);
            facts.operands.leaves_range |= !region.options.reads_host_flags;
            facts.heat = facts.heat.max(warm);
            facts.debt = 0;
            facts.is_entry |= node.entry;
            facts.met_gets |= region.options.watches_loads;
            facts.met_poison = facts.met_poison.max(warm * u32::from(region.options.heeds_poison));
            facts.region = facts.region.into_iter().chain([index]).max_by_key(|&it| number(it));
            if code.has_entry(place) {
                facts.entries.push(EntryPoint { region: index, node: place as u32 });
                facts.entries.sort_by_key(|entry| number(entry.region));
                facts.entries.drain(..facts.entries.len().saturating_sub(MAX_ENTRIES));
            }
        }
        Some(())
    }
}
