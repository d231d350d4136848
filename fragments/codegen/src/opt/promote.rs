//! Brings stack slots into registers: scalar replacement and SSA construction.
//!
//! A slot qualifies if it is only loaded and stored at constant offsets. It is cut wherever a store
//! starts or ends, and each piece becomes a variable. Loads put together the bytes that they want.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::frontier::Frontiers;
use crate::analysis::lifetimes::pin_outlived_slots;
use crate::ir::{
    Access, Block, Function, Int, Line, Module, Op, Pattern, Pick, Slot, Value, Width,
};

/// A slot in more pieces than this would only be spilled.
const MOST_PIECES: usize = 96;
/// Past about this many edges, the search for where a variable is live takes it to be live everywhere.
const LIVENESS_STEPS: usize = 400;
/// The edge arguments that a variable may take for each block that accesses it, and how many more a
/// function's variables may take together. A thousand cases that each set a variable of their own
/// would otherwise pass a million.
const ARGUMENTS_FOR_EACH_ACCESS: usize = 16;
const SPARE_ARGUMENTS: usize = 50_000;

/// Says whether any slot was promoted. Every block must be reachable.
pub fn promote(function: &mut Function) -> bool {
    if function.slots.is_empty() || function.calls_setjmp {
        return false;
    }
    let cfg = Cfg::new(function);
    pin_outlived_slots(function, &cfg);
    let pieces = Pieces::new(function, &cfg);
    let found = function.placed().any(|inst| pieces.touched(inst.op, &inst.args).is_some());
    if !found {
        return false;
    }
    let Placement { joins, too_costly } = place_params(function, &cfg, &pieces);
    if too_costly.contains(&true) {
        for (slot, variables) in function.slots.iter_mut().zip(pieces.of_slot) {
            slot.pinned |= variables.is_some_and(|range| too_costly[range].contains(&true));
        }
        return promote(function);
    }
    let mut params: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
    for (variable, join) in joins {
        let width = Width::holding(pieces.variables[variable].len() as u32);
        params[join.index()].push((variable, function.add_param(join, width)));
    }
    rename(function, &cfg, &pieces, &params);
    true
}

/// How the slots are cut.
struct Pieces {
    /// The slot and offset that each value is the address of.
    addresses: Vec<Option<(Slot, u32)>>,
    /// The bytes of each variable, in its slot.
    variables: Vec<Range<u32>>,
    /// The variables of each slot that qualifies.
    of_slot: Vec<Option<Range<usize>>>,
}

impl Pieces {
    fn new(function: &Function, cfg: &Cfg) -> Pieces {
        let mut addresses: Vec<Option<(Slot, u32)>> = vec![None; function.insts.len()];
        let mut stores: Vec<Option<Vec<Range<u32>>>> =
            function.slots.iter().map(|slot| (!slot.pinned).then(Vec::new)).collect();
        for &block in &cfg.order {
            for &value in &function[block].insts {
                let inst = &function[value];
                let first = inst.args.first().and_then(|arg| addresses[arg.index()]);
                let mut understood = 1;
                match (inst.op, first) {
                    (Op::SlotAddress(slot), _) => addresses[value.index()] = Some((slot, 0)),
                    (Op::Copy, _) => addresses[value.index()] = first,
                    (Op::Aligned, _) => {
                        addresses[value.index()] = first.map(|(slot, at)| (slot, at & !15))
                    }
                    (Op::Int(Int::Add), Some((slot, offset)))
                        if let Some(more) = function.constant_word(inst.args[1]) =>
                    {
                        addresses[value.index()] = Some((slot, offset.wrapping_add(more)));
                    }
                    (Op::Load(access) | Op::Store(access), Some((slot, offset)))
                        if !access.volatile
                            && offset.saturating_add(access.size.into()) <= function[slot].size =>
                    {
                        if let Some(list) =
                            stores[slot.index()].as_mut().filter(|_| inst.op.is_store())
                        {
                            list.push(offset..offset + u32::from(access.size));
                        }
                    }
                    _ => understood = 0,
                }
                for (slot, _) in
                    inst.args.iter().skip(understood).filter_map(|arg| addresses[arg.index()])
                {
                    stores[slot.index()] = None;
                }
            }
            for (slot, _) in function[block].exit.uses().filter_map(|arg| addresses[arg.index()]) {
                stores[slot.index()] = None;
            }
        }
        let mut variables = Vec::new();
        let of_slot = stores.into_iter().map(|stores| {
            let pieces = Some(cut(stores?)).filter(|pieces| pieces.len() <= MOST_PIECES)?;
            let first = variables.len();
            variables.extend(pieces);
            Some(first..variables.len())
        });
        let of_slot = of_slot.collect();
        Pieces { addresses, variables, of_slot }
    }

    /// The bytes that an access to a promoted slot touches, and the variables that have any of them.
    fn touched(&self, op: Op, args: &[Value]) -> Option<(Range<u32>, Range<usize>)> {
        if let Op::Begin(slot) = op {
            return Some((0..0, self.of_slot[slot.index()].clone()?));
        }
        let (Op::Load(access) | Op::Store(access)) = op else { return None };
        let (slot, start) = (*self.addresses.get(args[0].index())?)?;
        let all = self.of_slot[slot.index()].clone()?;
        let (end, pieces) = (start + u32::from(access.size), &self.variables[all.clone()]);
        let first = pieces.partition_point(|piece| piece.end <= start);
        let last = pieces.partition_point(|piece| piece.start < end);
        Some((start..end, all.start + first..all.start + last))
    }
}

/// The stored bytes, in runs that no store starts or ends inside.
fn cut(mut stores: Vec<Range<u32>>) -> Vec<Range<u32>> {
    stores.dedup();
    if stores.len() <= 1 {
        return stores;
    }
    let mut events: Vec<(u32, i32)> =
        stores.iter().flat_map(|it| [(it.start, 1), (it.end, -1)]).collect();
    events.sort_unstable();
    let mut open = 0;
    let runs = events.windows(2).filter(|pair| {
        open += pair[0].1;
        open > 0 && pair[0].0 < pair[1].0
    });
    runs.map(|pair| pair[0].0..pair[1].0).collect()
}

/// The blocks that store a variable, and those that load it before any store of their own.
#[derive(Clone, Default)]
struct Accesses {
    writers: Vec<Block>,
    readers: Vec<Block>,
}

impl Accesses {
    fn count(&self) -> usize {
        self.writers.len() + self.readers.len()
    }

    /// The blocks at whose start the variable is live, unless there are too many to be worth listing.
    fn live_blocks(&self, cfg: &Cfg) -> Option<FxHashSet<Block>> {
        let mut live: FxHashSet<Block> = self.readers.iter().copied().collect();
        let mut pending = self.readers.clone();
        let mut steps = LIVENESS_STEPS + 4 * self.count();
        while let Some(block) = pending.pop() {
            steps = steps.checked_sub(cfg.incoming(block).len())?;
            for &(from, _) in cfg.incoming(block) {
                let writes =
                    self.writers.binary_search_by_key(&cfg.number(from), |&it| cfg.number(it));
                if writes.is_err() && live.insert(from) {
                    pending.push(from);
                }
            }
        }
        Some(live)
    }
}

struct Placement {
    /// The parameters that are needed, each as its variable and its block.
    joins: Vec<(usize, Block)>,
    /// For each variable, whether it had better stay in memory.
    too_costly: Vec<bool>,
}

/// Finds the blocks that need a parameter for a variable, because its stores meet there.
///
/// A dead variable gets none. Otherwise, where a thousand cases meet, each would pass on the locals of
/// all the others.
fn place_params(function: &Function, cfg: &Cfg, pieces: &Pieces) -> Placement {
    let mut accesses = vec![Accesses::default(); pieces.variables.len()];
    for &block in &cfg.order {
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            for variable in pieces.touched(inst.op, &inst.args).map_or(0..0, |it| it.1) {
                let Accesses { writers, readers } = &mut accesses[variable];
                if writers.last() == Some(&block) {
                } else if !inst.op.is_load() {
                    writers.push(block);
                } else if readers.last() != Some(&block) {
                    readers.push(block);
                }
            }
        }
    }
    let mut frontiers = Frontiers::new(function, cfg);
    let mut placement = Placement { joins: Vec::new(), too_costly: vec![false; accesses.len()] };
    let mut last_placed = vec![None; function.blocks.len()];
    let mut spare = SPARE_ARGUMENTS;
    let mut pending = Vec::new();
    for (variable, accesses) in accesses.iter().enumerate().filter(|it| !it.1.readers.is_empty()) {
        accesses.writers.iter().for_each(|&block| frontiers.take(block, &mut pending));
        let live = if pending.is_empty() { None } else { accesses.live_blocks(cfg) };
        let mut left = spare + ARGUMENTS_FOR_EACH_ACCESS * accesses.count();
        while let Some(join) = pending.pop() {
            if live.as_ref().is_some_and(|live| !live.contains(&join))
                || last_placed[join.index()].replace(variable) == Some(variable)
            {
                continue;
            }
            if super::afford(&mut left, cfg.incoming(join).len()) {
                placement.joins.push((variable, join));
                frontiers.take(join, &mut pending);
            } else {
                placement.too_costly[variable] = true;
                pending.clear();
            }
        }
        spare = spare.min(left);
        frontiers.restore();
    }
    placement
}

/// Walks the dominator tree with the current value of each variable.
fn rename(function: &mut Function, cfg: &Cfg, pieces: &Pieces, params: &[Vec<(usize, Value)>]) {
    let undefined = function.add_inst(Op::Undefined, Width::Quad, &[], Line::NONE);
    function[Function::ENTRY].insts.insert(0, undefined);
    let mut current = vec![undefined; pieces.variables.len()];
    let mut undo: Vec<(Block, usize, Value)> = Vec::new();
    for &block in &cfg.tree_order {
        while let Some((_, variable, value)) = undo.pop_if(|last| !cfg.dominates(last.0, block)) {
            current[variable] = value;
        }
        for &(variable, param) in &params[block.index()] {
            undo.push((block, variable, std::mem::replace(&mut current[variable], param)));
        }
        for value in std::mem::take(&mut function[block].insts) {
            let op = function[value].op;
            match pieces.touched(op, &function[value].args) {
                Some((_, variables)) if let Op::Begin(slot) = op => {
                    function[value].op = Op::Unwritten(function[slot].object);
                    function[value].width = Width::Quad;
                    for variable in variables {
                        undo.push((
                            block,
                            variable,
                            std::mem::replace(&mut current[variable], value),
                        ));
                    }
                }
                Some((bytes, variables)) if op.is_store() => {
                    for variable in variables {
                        let stored = (function[value].args[1], &bytes);
                        let piece = overlay(
                            function,
                            block,
                            value,
                            stored,
                            (undefined, &pieces.variables[variable]),
                        );
                        undo.push((
                            block,
                            variable,
                            std::mem::replace(&mut current[variable], piece),
                        ));
                    }
                    continue;
                }
                Some((bytes, variables)) => {
                    let never_stored =
                        never_stored(function, block, value, pieces, &bytes, variables.clone());
                    let loaded =
                        variables.fold(never_stored.unwrap_or(undefined), |so_far, variable| {
                            let piece = (current[variable], &pieces.variables[variable]);
                            overlay(function, block, value, piece, (so_far, &bytes))
                        });
                    function.replace(value, loaded);
                }
                None => {}
            }
            function[block].insts.push(value);
        }
        for edge in &mut function[block].exit.edges {
            edge.args
                .extend(params[edge.to.index()].iter().map(|&(variable, _)| current[variable]));
        }
    }
}

/// What a load gets for the bytes that no store reaches, if they matter: it has no others, or they are
/// more than padding.
fn never_stored(
    function: &mut Function,
    block: Block,
    load: Value,
    pieces: &Pieces,
    bytes: &Range<u32>,
    variables: Range<usize>,
) -> Option<Value> {
    let (slot, _) = pieces.addresses[function[load].args[0].index()]?;
    let data = function[slot];
    let stored = &pieces.variables[variables];
    let is_missing = |byte: u32| {
        data.scalar_bytes >> byte.min(63) & 1 != 0 && !stored.iter().any(|it| it.contains(&byte))
    };
    if data.object == Module::TEMPORARY || !stored.is_empty() && !bytes.clone().any(is_missing) {
        return None;
    }
    let value =
        function.add_inst(Op::Unwritten(data.object), Width::Quad, &[], function[load].line);
    function[block].insts.push(value);
    Some(value)
}

/// `below`, with those of its bytes that `above` also holds taken from there. Each is a register and
/// the bytes of the slot that it holds.
fn overlay(
    function: &mut Function,
    block: Block,
    access: Value,
    (above, above_bytes): (Value, &Range<u32>),
    (below, below_bytes): (Value, &Range<u32>),
) -> Value {
    if above_bytes == below_bytes {
        return above;
    }
    let position = |bytes: &Range<u32>| Access::position(bytes.len() as u32);
    let pattern = Pattern::new(|byte| {
        match byte.checked_sub(position(below_bytes)).map(|index| below_bytes.start + index) {
            Some(at) if !below_bytes.contains(&at) => Pick::Any,
            Some(at) if above_bytes.contains(&at) => {
                Pick::Byte(at - above_bytes.start + position(above_bytes))
            }
            Some(_) => Pick::Byte(16 + byte),
            None => Pick::Any,
        }
    });
    let width = Width::holding(pattern.extent());
    let value =
        function.add_inst(Op::Permute(pattern), width, &[above, below], function[access].line);
    function[block].insts.push(value);
    value
}
