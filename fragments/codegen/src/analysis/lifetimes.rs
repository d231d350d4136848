//! Finds the locals that are used after their scope has ended, as when an inlined function returns the
//! address of one. They stay in memory, where the checker can see the mistake.

use super::cfg::Cfg;
use crate::ir::{Block, Function, Int, Op, Slot};

pub fn pin_outlived_slots(function: &mut Function, cfg: &Cfg) {
    // The slot that each value points into, and for each slot the block of an end that no beginning
    // has followed.
    let mut slots: Vec<Option<Slot>> = vec![None; function.insts.len()];
    let mut ended: Vec<Option<Block>> = vec![None; function.slots.len()];
    let mut outlived = Vec::new();
    for &block in &cfg.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let pointee = || inst.args.iter().find_map(|arg| slots[arg.index()]);
            match inst.op {
                Op::SlotAddress(slot) => slots[value.index()] = Some(slot),
                Op::Copy | Op::Aligned | Op::Within(_) | Op::Int(Int::Add) => {
                    slots[value.index()] = pointee()
                }
                Op::Begin(slot) => ended[slot.index()] = None,
                Op::End(slot) => ended[slot.index()] = Some(block),
                Op::Load(_) | Op::Store(_) => {
                    let has_ended = |slot: &Slot| {
                        ended[slot.index()].is_some_and(|end| cfg.dominates(end, block))
                    };
                    outlived.extend(slots[inst.args[0].index()].filter(has_ended));
                }
                _ => {}
            }
        }
    }
    for slot in outlived {
        function[slot].pinned = true;
        function[slot].is_outlived = true;
    }
}
