//! Removes dead instructions and parameters, and needless blocks and jumps.

use crate::analysis::cfg::{defining_blocks, reverse_postorder};
use crate::ir::{Block, BlockData, Edge, ExitKind, Function, Op, Value};

/// How many empty blocks an edge is led past at a time.
const LONGEST_BYPASS: usize = 8;

/// Afterwards every block is reachable, they are numbered in reverse postorder, and no copy is left.
pub fn tidy(function: &mut Function) {
    renumber(function);
    sweep(function);
    if function.blocks.len() == 1 {
        return;
    }
    if bypass_empty_blocks(function) {
        renumber(function);
    }
    if merge_chains(function) {
        renumber(function);
        remove_copies(function);
    }
}

fn renumber(function: &mut Function) {
    let order = reverse_postorder(function);
    if order.iter().copied().eq(function.block_ids()) {
        return;
    }
    let mut new_number = vec![Function::ENTRY; function.blocks.len()];
    for (number, block) in (0..).zip(&order) {
        new_number[block.index()] = Block(number);
    }
    function.blocks = order.iter().map(|&block| std::mem::take(&mut function[block])).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| &mut block.exit.edges) {
        edge.to = new_number[edge.to.index()];
    }
}

/// Replaces copies by what they copy. Blocks are in order, so a copy's own argument has been replaced already.
fn remove_copies(function: &mut Function) {
    let Function { insts, blocks, .. } = function;
    for block in blocks {
        for value in &block.insts {
            for position in 0..insts[value.index()].args.len() {
                let source = &insts[insts[value.index()].args[position].index()];
                if source.op == Op::Copy {
                    insts[value.index()].args[position] = source.args[0];
                }
            }
        }
        for value in block.exit.uses_mut() {
            if insts[value.index()].op == Op::Copy {
                *value = insts[value.index()].args[0];
            }
        }
        block.insts.retain(|value| insts[value.index()].op != Op::Copy);
    }
}

/// For each value, whether an exit depends on it, or an instruction of which `is_wanted` holds.
pub fn find_live(function: &Function, is_wanted: impl Fn(Op) -> bool) -> Vec<bool> {
    // The arguments that each parameter receives, as linked lists.
    let mut first_arg = vec![u32::MAX; function.insts.len()];
    let mut args: Vec<(Value, u32)> = Vec::with_capacity(4 * function.blocks.len());
    let mut pending: Vec<Value> = Vec::with_capacity(function.insts.len());
    pending.extend(&function[Function::ENTRY].params);
    for block in &function.blocks {
        pending.extend(block.insts.iter().filter(|&&value| is_wanted(function[value].op)));
        pending.extend(&block.exit.args);
        for edge in &block.exit.edges {
            for (param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                args.push((arg, first_arg[param.index()]));
                first_arg[param.index()] = args.len() as u32 - 1;
            }
        }
    }
    let mut live = vec![false; function.insts.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend_from_slice(&function[value].args);
            let mut link = first_arg[value.index()];
            while let Some(&(arg, next)) = args.get(link as usize) {
                pending.push(arg);
                link = next;
            }
        }
    }
    live
}

/// Removes what no effect and no exit depends on.
fn sweep(function: &mut Function) {
    remove_copies(function);
    let live = find_live(function, |op| op.has_effect());
    for block in function.block_ids() {
        let mut edges = std::mem::take(&mut function[block].exit.edges);
        for edge in &mut edges {
            let mut params = function[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
        }
        function[block].exit.edges = edges;
    }
    for block in &mut function.blocks {
        block.params.retain(|value| live[value.index()]);
        block.insts.retain(|value| live[value.index()]);
    }
    drop_idle_scopes(function);
}

/// Removes the beginnings and ends of the slots that nothing uses.
fn drop_idle_scopes(function: &mut Function) {
    if function.slots.is_empty() {
        return;
    }
    let mut is_used = vec![false; function.slots.len()];
    for slot in function.used_slots() {
        is_used[slot.index()] = true;
    }
    let Function { insts, blocks, .. } = function;
    for block in blocks {
        block.insts.retain(|value| {
            insts[value.index()].op.scoped_slot().is_none_or(|slot| is_used[slot.index()])
        });
    }
}

/// Leads edges past blocks that only jump on, or only branch on a constant that the edge passes.
fn bypass_empty_blocks(function: &mut Function) -> bool {
    let mut is_passable: Vec<bool> = function.blocks.iter().map(|it| it.insts.is_empty()).collect();
    if !is_passable.contains(&true) {
        return false;
    }
    let home = defining_blocks(function);
    for block in function.block_ids() {
        let data = &function[block];
        let mut keep =
            |used: Value| is_passable[home[used.index()].index()] &= home[used.index()] == block;
        data.insts
            .iter()
            .for_each(|&value| function[value].args.iter().copied().for_each(&mut keep));
        data.exit.uses().for_each(keep);
        // Going past the start of a loop would give the loop a second way in.
        for edge in data.exit.edges.iter().filter(|edge| edge.to <= block) {
            is_passable[edge.to.index()] = false;
        }
    }
    let mut changed = false;
    for block in function.block_ids().rev() {
        for index in 0..function[block].exit.edges.len() {
            for _ in 0..LONGEST_BYPASS {
                let edge = &function[block].exit.edges[index];
                let next = is_passable[edge.to.index()].then(|| onward_edge(function, edge));
                let Some(next) = next.flatten() else { break };
                function[block].exit.edges[index] = next;
                changed = true;
            }
        }
    }
    changed
}

/// The edge that follows this one out of an empty block, if that is certain.
fn onward_edge(function: &Function, edge: &Edge) -> Option<Edge> {
    let BlockData { params, exit, .. } = &function[edge.to];
    let passed = |value: Value| {
        params
            .iter()
            .position(|&param| param == value)
            .map_or(value, |position| edge.args[position])
    };
    let index = match exit.kind {
        ExitKind::Jump => 0,
        ExitKind::Branch { .. } => usize::from(function.constant_word(passed(exit.args[0]))? == 0),
        _ => return None,
    };
    let onward = &exit.edges[index];
    Some(Edge { to: onward.to, args: onward.args.iter().copied().map(passed).collect() })
}

/// How many edges lead to each block.
pub fn count_entries(function: &Function) -> Vec<u32> {
    let mut entries = vec![0; function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
        entries[edge.to.index()] += 1;
    }
    entries
}

fn merge_chains(function: &mut Function) -> bool {
    let entries = count_entries(function);
    let mut merged = false;
    for block in function.block_ids() {
        while function[block].exit.kind == ExitKind::Jump
            && entries[function[block].exit.edges[0].to.index()] == 1
        {
            absorb_successor(function, block);
            merged = true;
        }
    }
    merged
}

/// Appends to a block the block that it alone jumps to.
pub fn absorb_successor(function: &mut Function, block: Block) {
    let edge = function[block].exit.edges.swap_remove(0);
    let next = std::mem::take(&mut function[edge.to]);
    for (&param, &arg) in next.params.iter().zip(&edge.args) {
        function.replace(param, arg);
    }
    function[block].insts.extend(next.params.into_iter().chain(next.insts));
    function[block].exit = next.exit;
}
