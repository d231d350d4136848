//! Which values are pointers, and which other value each takes its object from.

use super::cfg::reverse_postorder;
use crate::ir::{Function, Int, Op, Origin, Value};

/// Parameters that are not known to be pointers after so many rounds go unchecked.
const ROUNDS: usize = 8;

/// Where a value's object comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descent {
    /// It is no pointer.
    Number,
    /// It is the address of a symbol or a slot.
    Fixed,
    /// The argument at this position.
    Argument(usize),
    /// The second or third argument, as a select chooses.
    Chosen,
    /// The edge, call or caller that supplies it.
    Received,
    /// Memory.
    Loaded,
    /// The address that it holds.
    Value,
    /// It is one instance of this size.
    Instance(u32),
}

pub struct Pointers(Vec<Descent>);

impl Pointers {
    pub fn new(function: &Function) -> Pointers {
        let mut pointers = Pointers(vec![Descent::Number; function.insts.len()]);
        for &param in function.blocks.iter().flat_map(|block| &block.params) {
            pointers.0[param.index()] = pointers.descent(function, param);
        }
        let order = reverse_postorder(function);
        for _ in 0..ROUNDS {
            let mut changed = false;
            for &block in &order {
                for &value in &function[block].insts {
                    pointers.0[value.index()] = pointers.descent(function, value);
                }
                for edge in &function[block].exit.edges {
                    for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                        if pointers.is_pointer(arg) && !pointers.is_pointer(param) {
                            pointers.0[param.index()] = Descent::Received;
                            changed |= edge.to <= block;
                        }
                    }
                }
            }
            if !changed {
                break;
            }
        }
        pointers
    }

    pub fn of(&self, value: Value) -> Descent {
        self.0[value.index()]
    }

    pub fn is_pointer(&self, value: Value) -> bool {
        self.of(value) != Descent::Number
    }

    fn descent(&self, function: &Function, value: Value) -> Descent {
        let inst = &function[value];
        let is_near = |position: usize| {
            inst.op.is_promise()
                || inst.op == Op::Copy
                || function.constant(inst.args[1 - position]).is_some()
        };
        match (self.derive(function, value), inst.origin) {
            (_, Origin::Instance(size)) => Descent::Instance(size),
            // Adding a constant, or rounding down, leads to no other object whatever the types are.
            (Some(Descent::Argument(position)), _) if is_near(position) => {
                Descent::Argument(position)
            }
            (Some(Descent::Fixed), _) => Descent::Fixed,
            (_, Origin::Cast) => Descent::Value,
            (_, Origin::Sum) => Descent::Number,
            (Some(derived), _) => derived,
            (None, Origin::Unclaimed) => Descent::Number,
            (None, Origin::Pointer) => match inst.op {
                Op::Parameter | Op::Result(_) => Descent::Received,
                Op::LoadQuad { .. } => Descent::Loaded,
                _ => Descent::Value,
            },
        }
    }

    /// What follows from the operation alone.
    fn derive(&self, function: &Function, value: Value) -> Option<Descent> {
        let args = &function[value].args;
        let is_pointer = |position: usize| self.is_pointer(args[position]);
        // A select between a pointer and null becomes an `and` with a mask.
        let keeps_address = |position: usize| {
            let known = function[args[position]].known;
            known.is_mask() || known.ones >= !0xFFF
        };
        match function[value].op {
            Op::Address(..) | Op::SlotAddress(_) => Some(Descent::Fixed),
            Op::Aligned | Op::Within(_) | Op::Copy => is_pointer(0).then_some(Descent::Argument(0)),
            Op::Int(Int::Add) => match (is_pointer(0), is_pointer(1)) {
                (true, false) => Some(Descent::Argument(0)),
                (false, true) => Some(Descent::Argument(1)),
                (true, true) => Some(Descent::Value),
                (false, false) => None,
            },
            Op::Int(Int::Sub) => (is_pointer(0) && !is_pointer(1)).then_some(Descent::Argument(0)),
            Op::Int(Int::And) => {
                (0..2).find(|&it| is_pointer(it) && keeps_address(1 - it)).map(Descent::Argument)
            }
            Op::Select => (is_pointer(1) || is_pointer(2)).then_some(Descent::Chosen),
            _ => None,
        }
    }
}
