//! Tells a static function what all of its callers' arguments have in common: an alignment, a range, or
//! a whole constant.

use crate::ir::{Bits, Function, Op, Symbol, Width};
use crate::program::{Functions, Program};

/// What every call seen so far passes for a parameter.
#[derive(Clone, Copy)]
struct Common {
    known: Bits,
    leaf: Option<Op>,
}

pub struct Arguments {
    /// For each function, the calls of it not yet seen; or more, if it can be called in other ways.
    unseen: Vec<u32>,
    common: Vec<Option<Vec<Common>>>,
}

impl Arguments {
    pub fn new(program: &Program, functions: &Functions, used: &[Symbol]) -> Arguments {
        let unseen = program.count_mentions(functions, used);
        Arguments { common: vec![None; unseen.len()], unseen }
    }

    /// Notes the calls that a function makes. It must not have gained or lost any since [`Self::new`].
    pub fn observe(&mut self, caller: &Function) {
        for inst in caller.placed() {
            let Op::Call(Some(callee)) = inst.op else { continue };
            self.unseen[callee.index()] -= 1;
            let passed = inst.args.iter().map(|&arg| Common {
                known: caller[arg].known,
                leaf: Some(caller[arg].op).filter(|op| matches!(op, Op::Constant(_))),
            });
            let common =
                self.common[callee.index()].get_or_insert_with(|| passed.clone().collect());
            common.truncate(inst.args.len());
            for (common, passed) in common.iter_mut().zip(passed) {
                common.known = common.known.either(passed.known);
                common.leaf = common.leaf.filter(|_| common.leaf == passed.leaf);
            }
        }
    }

    /// Applies what is known, if every call of the function has been seen.
    pub fn specialise(&self, symbol: Symbol, function: &mut Function) {
        let Some(common) =
            self.common[symbol.index()].as_ref().filter(|_| self.unseen[symbol.index()] == 0)
        else {
            return;
        };
        for (position, common) in
            common.iter().enumerate().take(function[Function::ENTRY].params.len())
        {
            let param = function[Function::ENTRY].params[position];
            function[param].known = common.known;
            if let Some(leaf) = common.leaf {
                let width = function[param].width;
                let unused = function.add_inst(Op::Parameter, width, &[], function.line);
                function[Function::ENTRY].params[position] = unused;
                (function[param].op, function[param].width) = (leaf, Width::Quad);
                function[Function::ENTRY].insts.insert(0, param);
            }
        }
    }
}
