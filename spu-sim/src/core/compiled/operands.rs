//! The values that a block's instructions have been seen to meet, which its code is then made for.

use smallvec::SmallVec;
use spu_isa::{Class, Opcode, Quad};
use spu_jit::{Margins, Node, Options, is_guarded, is_ordinary, is_tiny, takes_doubles};

use crate::core::block::Block;
use crate::core::state::State;

#[derive(Default)]
pub struct Operands {
    /// A bit for each instruction that has met extreme floats.
    pub extreme: u128,
    /// The same for the sums that have met tiny ones, which cost less.
    pub tiny_sums: u128,
    /// The arithmetic has overflowed or underflowed in some lane, or is likely to.
    pub leaves_range: bool,
    /// For each `shufb` by its place, the one control that it has had, or `None` if it has had several.
    controls: Vec<(u8, Option<Quad>)>,
}

impl Operands {
    /// Runs one of a block's ops, notes what it meets, and says whether it stops the block.
    pub fn run(&mut self, block: &Block, op: usize, state: &mut State) -> bool {
        let index = block.origins[op];
        let instruction = &block.instructions[usize::from(index)];
        if !block.ops[op].is_instruction() {
            return block.stops_at(op, state);
        }
        if instruction.opcode == Opcode::Shufb {
            self.note_control(index, state.register(instruction.rc));
        }
        let is_double = instruction.opcode.class() == Class::Double;
        if !is_double && !is_guarded(instruction.opcode) {
            return block.stops_at(op, state);
        }
        let operands: SmallVec<[_; 3]> = instruction.reads().map(|it| state.register(it)).collect();
        let stops = block.stops_at(op, state);
        if is_double {
            let is_taken = takes_doubles(instruction.opcode, &operands, state.fpscr);
            self.extreme |= u128::from(!is_taken) << index;
            return stops;
        }
        let mut ordinary = operands.iter().all(|&operand| is_ordinary(operand));
        if instruction.opcode.class() == Class::Single {
            // An operand that has raised all that it can will not stop compiled code again.
            let margins = Margins::new(state.fpscr);
            ordinary &= is_ordinary(state.register(instruction.rt));
            if operands.iter().all(|&operand| margins.admit(operand)) {
                self.leaves_range |= ordinary && operands.iter().any(|&operand| is_tiny(operand));
            } else {
                ordinary &= matches!(instruction.opcode, Opcode::Fa | Opcode::Fs);
                self.tiny_sums |= u128::from(ordinary) << index;
            }
        }
        self.extreme |= u128::from(!ordinary) << index;
        stops
    }

    fn note_control(&mut self, index: u8, control: Quad) {
        // Those of `cwd` and its like go with an address, which is likely to change.
        let bytes = control.to_u128().to_be_bytes();
        let inserts = bytes.iter().zip(16..).all(|(&byte, kept)| byte == kept || byte < 8);
        match self.controls.iter_mut().find(|(place, _)| *place == index) {
            Some((_, known)) => *known = known.filter(|&known| known == control),
            None => self.controls.push((index, (!inserts).then_some(control))),
        }
    }

    /// What a node has as its [`Node::controls`].
    pub fn steady_controls(&self) -> Box<[(u8, Quad)]> {
        self.controls.iter().filter_map(|&(index, known)| Some((index, known?))).collect()
    }

    /// Whether the code of a node of the block is not made for some of them.
    pub fn would_stop(&self, node: &Node, options: Options) -> bool {
        let is_wrong = |&(index, control): &(u8, Quad)| {
            self.controls.iter().any(|&(place, known)| place == index && known != Some(control))
        };
        self.extreme & !node.extreme != 0
            || self.tiny_sums & !(node.tiny_sums | node.extreme) != 0
            || self.leaves_range && options.reads_host_flags
            || node.controls.iter().any(is_wrong)
    }

    /// Adds what another core had seen when it made a node of the block.
    pub fn learn_from(&mut self, node: &Node) {
        self.extreme |= node.extreme;
        self.tiny_sums |= node.tiny_sums;
        for &(index, control) in &node.controls {
            self.note_control(index, control);
        }
    }
}
