//! Merges the virtual registers at the two ends of a move, where they are never live at once.

use super::liveness::{Ranges, live_ranges};
use super::{Code, Instr, Kind, Reg};

/// So many moves are cheaper than a jump, even where they are not needed.
const MOST_LIFTED: usize = 6;

pub(super) fn coalesce(code: &mut Code) {
    let mut moves: Vec<(f32, Reg, Reg)> = Vec::new();
    for block in &code.blocks {
        let all = block.instrs.iter().filter(|instr| instr.kind == Kind::Move);
        let ends = all.map(|instr| (block.frequency, instr.defs[0], instr.uses[0]));
        moves.extend(ends.filter(|(_, to, from)| to.is_virtual() && from.is_virtual()));
    }
    if moves.is_empty() && code.blocks.len() == 1 {
        return;
    }
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut ranges = live_ranges(code);
    let mut merged_into: Vec<Reg> = (0..code.registers as u32).map(Reg).collect();
    for (_, to, from) in moves {
        let mut ends = [to, from].map(|reg| leader(&mut merged_into, reg));
        ends.sort_by_key(|reg| ranges[reg.index()].len());
        let [small, large] = ends;
        if small != large && !ranges[small.index()].overlaps(&ranges[large.index()]) {
            let added = std::mem::take(&mut ranges[small.index()]);
            ranges[large.index()].add(&added);
            merged_into[small.index()] = large;
        }
    }
    let starts = code.block_starts();
    code.rename(|reg| leader(&mut merged_into, reg));
    lift_moves(code, &ranges, &starts);
}

/// Does the moves that are left on an edge before the branch, if the other edge does not mind. Then
/// the edge needs no block, and no jump from that.
fn lift_moves(code: &mut Code, ranges: &[Ranges], starts: &[u32]) {
    for index in 0..code.blocks.len() {
        let block = &code.blocks[index];
        let (&[mut first, mut second], Some(branch)) = (&block.successors[..], block.instrs.last())
        else {
            continue;
        };
        if first.1 < second.1 {
            std::mem::swap(&mut first, &mut second);
        }
        let liftable =
            [(first.0, second.0), (second.0, first.0)].into_iter().find(|&(landing, other)| {
                let is_free = |reg: &Reg| {
                    !branch.uses.contains(reg) && !ranges[reg.index()].contains(starts[other])
                };
                let landing = &code.blocks[landing];
                landing.is_landing
                    && (2..=MOST_LIFTED + 1).contains(&landing.instrs.len())
                    && landing.instrs.iter().flat_map(|instr| &instr.defs).all(is_free)
            });
        if let Some((landing, _)) = liftable {
            let instrs = &mut code.blocks[landing].instrs;
            let moves: Vec<Instr> = instrs.drain(..instrs.len() - 1).collect();
            let end = code.blocks[index].instrs.len() - 1;
            code.blocks[index].instrs.splice(end..end, moves);
        }
    }
}

fn leader(merged_into: &mut [Reg], mut reg: Reg) -> Reg {
    while merged_into[reg.index()] != reg {
        merged_into[reg.index()] = merged_into[merged_into[reg.index()].index()];
        reg = merged_into[reg.index()];
    }
    reg
}
