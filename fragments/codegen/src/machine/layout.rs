//! Block layout: the likeliest edges become fall-throughs, since any other costs a hint or a miss.

use spu_isa::Opcode;

use super::{Block, Code, Immediate, Instr, Kind};

/// A block this short is copied to those that would jump to it, which saves them a branch.
const LONGEST_COPY: usize = 8;
/// A block that runs this much less often than the entry goes to the end.
const COLD: f32 = 0.03;

/// Orders the blocks, and gives each the branches that the order calls for.
pub(super) fn lay_out(code: &mut Code, may_grow: bool) -> Vec<usize> {
    skip_jumps(code);
    let mut chained = chain(code, &reverse_postorder(code));
    if may_grow && copy_tails(code, &chained) {
        chained = chain(code, &reverse_postorder(code));
    }
    let mut order = Vec::with_capacity(chained.len());
    for (position, &block) in chained.iter().enumerate() {
        order.push(block);
        order.extend(finish_branch(code, block, chained.get(position + 1).copied()));
    }
    order
}

fn ends_with(block: &Block, opcode: Opcode) -> bool {
    block.instrs.last().is_some_and(|last| last.opcode() == Some(opcode))
}

/// Leads edges past blocks whose moves have all vanished.
fn skip_jumps(code: &mut Code) {
    const LONGEST_SKIP: usize = 8;
    for block in 0..code.blocks.len() {
        for edge in 0..code.blocks[block].successors.len() {
            for _ in 0..LONGEST_SKIP {
                let next = &code.blocks[code.blocks[block].successors[edge].0];
                let (&[(onward, _)], 1, true) =
                    (&next.successors[..], next.instrs.len(), ends_with(next, Opcode::Br))
                else {
                    break;
                };
                code.blocks[block].successors[edge].0 = onward;
            }
        }
    }
}

/// Replaces jumps to short blocks that return or go round a loop with copies of them.
fn copy_tails(code: &mut Code, order: &[usize]) -> bool {
    let mut position = vec![0; code.blocks.len()];
    order.iter().enumerate().for_each(|(at, &block)| position[block] = at);
    let mut changed = false;
    for &block in order {
        let [(to, _)] = code.blocks[block].successors[..] else { continue };
        let (source, target) = (&code.blocks[block], &code.blocks[to]);
        let goes_back =
            target.successors.iter().any(|&(next, _)| position[next] <= position[block]);
        if position[to] != position[block] + 1
            && to != block
            && ends_with(source, Opcode::Br)
            && source.frequency >= COLD
            && (goes_back || target.successors.is_empty())
            && target.table.is_empty()
            && target.instrs.iter().filter(|it| !it.is_check()).count() <= LONGEST_COPY
            && !target.instrs.iter().any(Instr::is_asm)
        {
            let (copy, frequency) = (target.clone(), source.frequency);
            let source = &mut code.blocks[block];
            source.instrs.pop();
            source.instrs.extend(copy.instrs);
            source.successors = copy.successors;
            source.remarks = copy.remarks;
            code.blocks[to].frequency = (copy.frequency - frequency).max(copy.frequency / 8.0);
            changed = true;
        }
    }
    changed
}

fn reverse_postorder(code: &Code) -> Vec<usize> {
    let mut order = Vec::new();
    let mut seen = vec![false; code.blocks.len()];
    let mut stack = vec![(0, code.blocks[0].successors.iter())];
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(&(to, _)) if std::mem::replace(&mut seen[to], true) => {}
            Some(&(to, _)) => stack.push((to, code.blocks[to].successors.iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Joins blocks along forward edges, heaviest first, and lists the chains in the order of their heads.
fn chain(code: &Code, order: &[usize]) -> Vec<usize> {
    let mut number = vec![0; code.blocks.len()];
    let mut entries = vec![0; code.blocks.len()];
    for (position, &block) in order.iter().enumerate() {
        number[block] = position;
        code.blocks[block].successors.iter().for_each(|&(to, _)| entries[to] += 1);
    }
    let mut edges: Vec<(f32, usize, usize)> = Vec::new();
    for &from in order.iter().filter(|&&from| code.blocks[from].table.is_empty()) {
        let block = &code.blocks[from];
        for &(to, odds) in block.successors.iter().filter(|&&(to, _)| number[to] > number[from]) {
            // Skipping a side takes one branch; moving it away takes two, there and back.
            let skips_a_side = block.successors.len() > 1 && entries[to] > 1;
            edges.push((block.frequency * odds * if skips_a_side { 0.6 } else { 1.0 }, from, to));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = vec![None; code.blocks.len()];
    let mut is_head = vec![true; code.blocks.len()];
    for (_, from, to) in edges {
        if next[from].is_none() && std::mem::replace(&mut is_head[to], false) {
            next[from] = Some(to);
        }
    }
    let mut heads: Vec<usize> = order.iter().copied().filter(|&block| is_head[block]).collect();
    heads.sort_by_key(|&head| code.blocks[head].frequency < COLD);
    heads
        .into_iter()
        .flat_map(|head| std::iter::successors(Some(head), |&block| next[block]))
        .collect()
}

/// Gives a block's last instruction its target. If that leaves an edge out, it gives a new block, to go
/// next, that jumps along it.
fn finish_branch(code: &mut Code, index: usize, next: Option<usize>) -> Option<usize> {
    let block = &mut code.blocks[index];
    let last = block.instrs.len() - 1;
    match block.successors[..] {
        _ if !block.table.is_empty() => {}
        [(to, _)] if Some(to) == next => drop(block.instrs.pop()),
        [(to, _)] => block.instrs[last].immediate = Immediate::Block(to),
        [(yes, yes_odds), (no, no_odds)] => {
            if Some(yes) == next || Some(no) != next && no_odds > yes_odds {
                let opposite =
                    if ends_with(block, Opcode::Brnz) { Opcode::Brz } else { Opcode::Brhz };
                block.instrs[last].kind = Kind::Spu(opposite);
                block.successors.swap(0, 1);
            }
            block.instrs[last].immediate = Immediate::Block(block.successors[0].0);
            let (other, odds) = block.successors[1];
            if Some(other) != next {
                let jump = Block {
                    instrs: vec![Instr::spu(
                        Opcode::Br,
                        None,
                        &[],
                        Immediate::Block(other),
                        block.instrs[last].line,
                    )],
                    successors: vec![(other, 1.0)],
                    frequency: block.frequency * odds,
                    ..Block::default()
                };
                let added = code.blocks.len();
                code.blocks[index].successors[1].0 = added;
                code.blocks.push(jump);
                return Some(added);
            }
        }
        _ => {}
    }
    None
}
