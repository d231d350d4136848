//! Finds the loads and stores of a block that one test can serve, such as those of a struct's fields.

use std::ops::Range;

use spu_isa::checks::{Access, Check};
use spu_isa::{Instruction, Opcode};

use crate::checks::changes_owners;
use crate::graph::Node;

/// A checked load or store.
#[derive(Clone, Copy)]
pub struct Member {
    /// Its place in the block.
    pub index: usize,
    pub access: Access,
    /// How far its address lies above that of its bundle's first member: whole quadwords.
    pub offset: i32,
}

/// Accesses through one tag and one value of a base register, between which no quadword changes its owner.
pub type Bundle = Vec<Member>;

/// A bundle that later accesses may still join.
struct Open {
    place: usize,
    base: u8,
    pointer: u8,
    displacement: i32,
}

/// Every access through a pointer, among some of a node's instructions, is in one of these.
pub fn bundles(node: &Node, piece: Range<usize>) -> Vec<Bundle> {
    let mut bundles: Vec<Bundle> = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    // The instructions before this one have run.
    let mut next = piece.start;
    for check in node.checks.iter().filter(|check| piece.contains(&check.index.into())) {
        let index = usize::from(check.index);
        let reached = index + usize::from(check.is_after);
        for written in node.instructions[next..reached].iter().filter_map(Instruction::writes) {
            open.retain(|it| it.base != written);
        }
        next = reached;
        match check.check {
            Check::Access(access @ Access { pointer: Some(pointer), .. }) => {
                let Instruction { opcode, ra: base, imm, .. } = node.instructions[index];
                let is_displaced = matches!(opcode, Opcode::Lqd | Opcode::Stqd);
                let is_alike = |it: &&Open| (it.base, it.pointer) == (base, pointer);
                if let Some(it) = open.iter().find(is_alike).filter(|_| is_displaced) {
                    bundles[it.place].push(Member { index, access, offset: imm - it.displacement });
                    continue;
                }
                if is_displaced {
                    open.push(Open { place: bundles.len(), base, pointer, displacement: imm });
                }
                bundles.push(vec![Member { index, access, offset: 0 }]);
            }
            Check::Tag(register, _) => open.retain(|it| it.pointer != register),
            Check::Forget(_) => open.clear(),
            _ if changes_owners(check) => open.clear(),
            _ => {}
        }
    }
    bundles
}
