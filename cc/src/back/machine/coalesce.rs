//! Merges the virtual registers at the two ends of a move, where they are never live at once.

use super::liveness::live_ranges;
use super::{Code, Kind, Reg};

pub(super) fn coalesce(code: &mut Code) {
    let mut moves: Vec<(f32, Reg, Reg)> = Vec::new();
    for block in &code.blocks {
        let all = block.instrs.iter().filter(|instr| instr.kind == Kind::Move);
        let ends = all.map(|instr| (block.frequency, instr.defs[0], instr.uses[0]));
        moves.extend(ends.filter(|(_, to, from)| to.is_virtual() && from.is_virtual()));
    }
    if moves.is_empty() {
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
    code.rename(|reg| leader(&mut merged_into, reg));
}

fn leader(merged_into: &mut [Reg], mut reg: Reg) -> Reg {
    while merged_into[reg.index()] != reg {
        merged_into[reg.index()] = merged_into[merged_into[reg.index()].index()];
        reg = merged_into[reg.index()];
    }
    reg
}
