//! Statements, as blocks and the jumps between them.

use spu_codegen::ir::{self, Binary, Compare, Memory, Scalar, Value};

use super::function::Function;
use super::scalar;
use crate::tree::{ExprRef, Guard, Label, Loop, Object, Release, Stmt, StmtKind, Switch};
use crate::types::QUADWORD;

/// A `case` range with more values than this is tested by a comparison.
const MOST_LISTED_CASES: i128 = 64;

impl<'a> Function<'a, '_, '_> {
    pub fn statement(&mut self, statement: &Stmt<'a>) {
        self.locate(statement.at);
        match statement.kind {
            StmtKind::Expression(e) => _ = self.value(e),
            StmtKind::Block(statements) => self.block(statements, true, |_| ()),
            StmtKind::Declare(object) => {
                self.declare(object);
                self.begin(object);
            }
            StmtKind::Initialise(object, initialiser) => _ = self.initialise(object, initialiser),
            StmtKind::Allocate { array, size, saved } => self.allocate(array, size, saved),
            StmtKind::Leave(from, to) => self.leave(Some(from), to),
            StmtKind::If(arms, otherwise) => self.if_chain(arms, otherwise),
            StmtKind::Loop(repeated) => self.repeat(repeated),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(label) => {
                self.open_labels.push(label.id);
                self.enter_label(label);
            }
            StmtKind::Goto(label, from) => {
                self.leave(from, label.guard.get());
                let target = self.block_of(label);
                self.builder.jump(target);
            }
            StmtKind::ComputedGoto(target) => self.computed_goto(target),
            StmtKind::Return(result, guard) => {
                let value = self.result_after_cleanups(result, guard);
                self.locate(statement.at);
                let value = value.or_else(|| self.missing_result());
                self.builder.ret(value);
            }
            StmtKind::Asm(asm) => self.asm(asm, statement.at),
        }
    }

    fn enter_label(&mut self, label: &Label<'a>) {
        let block = self.block_of(label);
        self.enter(block);
    }

    fn allocate(&mut self, array: &'a Object<'a>, size: ExprRef<'a>, saved: &'a Object<'a>) {
        let (size, stack, saved) = (self.value(size), self.builder.save_stack(), self.local(saved));
        self.builder.store(Scalar::U32, saved, stack);
        let (address, holder) = (self.builder.alloca(size, array.align()), self.local(array));
        self.builder.store(Scalar::U32, holder, address);
    }

    fn leave(&mut self, from: Option<&'a Guard<'a>>, to: Option<&'a Guard<'a>>) {
        let mut outermost_array = None;
        for guard in Guard::left(from, to) {
            match guard.release {
                Release::Stack(saved) => outermost_array = Some(saved),
                Release::Call(call) => _ = self.value(call),
            }
        }
        // What `alloca` gives lasts until the function returns, and may lie below the array.
        if let Some(saved) = outermost_array.filter(|_| !self.body.calls_alloca) {
            let saved = self.local(saved);
            let stack = self.builder.load(Scalar::U32, saved);
            self.builder.restore_stack(stack);
        }
    }

    /// The value of a `return`, as it is before the cleanups that then run.
    fn result_after_cleanups(
        &mut self,
        result: Option<ExprRef<'a>>,
        guard: Option<&'a Guard<'a>>,
    ) -> Option<Value> {
        let mut value = result.map(|result| self.value(result));
        let mut in_place = result.filter(|result| result.ty.is_aggregate()).zip(value);
        for guard in Guard::left(guard, None) {
            let Release::Call(call) = guard.release else { continue };
            if let Some((result, address)) = in_place.take() {
                let copy = self.temporary(result.ty);
                self.store(result.ty, copy, address);
                value = Some(copy.address);
            }
            self.value(call);
        }
        value
    }

    fn if_chain(&mut self, arms: &[(ExprRef<'a>, Stmt<'a>)], otherwise: Option<&Stmt<'a>>) {
        let after = self.builder.new_block();
        for (condition, body) in arms {
            let (yes, no) = (self.builder.new_block(), self.builder.new_block());
            self.branch(condition, yes, no, None);
            self.builder.switch_to(yes);
            self.statement(body);
            self.builder.jump(after);
            self.builder.switch_to(no);
        }
        otherwise.into_iter().for_each(|body| self.statement(body));
        self.enter(after);
    }

    fn repeat(&mut self, repeated: &Loop<'a>) {
        let (test, body, exit) =
            (self.builder.new_block(), self.builder.new_block(), self.block_of(repeated.exit));
        self.builder.jump(if repeated.tests_first { test } else { body });
        self.builder.switch_to(body);
        self.statement(&repeated.body);
        self.enter_label(repeated.next);
        if let Some(step) = repeated.step {
            self.value(step);
        }
        self.enter(test);
        match repeated.condition {
            Some(condition) => self.branch(condition, body, exit, None),
            None => self.builder.jump(body),
        }
        self.builder.switch_to(exit);
    }

    fn switch(&mut self, switch: &Switch<'a>) {
        let (ty, value) = (scalar(switch.value.ty), self.value(switch.value));
        let unsigned = if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let mut listed = Vec::with_capacity(switch.cases.len());
        for case in switch.cases {
            let target = self.block_of(case.label);
            if case.high - case.low < MOST_LISTED_CASES {
                listed.extend((case.low..=case.high).map(|value| (value as u64, target)));
                continue;
            }
            let [low, width] =
                [case.low, case.high - case.low].map(|bits| self.constant(ty, bits as u64));
            let distance = self.builder.binary(Binary::Sub, unsigned, value, low);
            let (is_within, next) = (
                self.builder.compare(Compare::Le, unsigned, distance, width),
                self.builder.new_block(),
            );
            self.builder.branch(is_within, target, next, None);
            self.builder.switch_to(next);
        }
        let default = self.block_of(switch.default);
        self.builder.switch(ty.ty(), value, &listed, default);
        let outer_labels = self.open_labels.len();
        self.cases.extend(switch.cases.iter().map(|case| case.label.id).chain([switch.default.id]));
        self.statement(&switch.body);
        let inner = self.open_labels.split_off(outer_labels);
        // Its own cases are reached from nowhere else.
        self.open_labels.extend(inner.into_iter().filter(|label| !self.cases.contains(label)));
        self.enter_label(switch.exit);
    }

    /// A label's address is its number, so this is a `switch`. The first `goto *` of a function makes
    /// it and the others jump there, or every one would have an edge to every label.
    fn computed_goto(&mut self, target: ExprRef<'a>) {
        let target = self.value(target);
        let is_first = self.dispatch.is_none();
        let (dispatch, slot) = *(self.dispatch)
            .get_or_insert_with(|| (self.builder.new_block(), self.builder.new_slot(4, QUADWORD)));
        let holder = Memory::new(self.builder.slot_address(slot), QUADWORD);
        self.builder.store(Scalar::U32, holder, target);
        self.builder.jump(dispatch);
        if !is_first {
            return;
        }
        self.builder.switch_to(dispatch);
        let holder = Memory::new(self.builder.slot_address(slot), QUADWORD);
        let target = self.builder.load(Scalar::U32, holder);
        let nowhere = self.builder.new_block();
        let labels = (1..).zip(self.body.goto_targets);
        let cases: Vec<_> = labels.map(|(number, label)| (number, self.block_of(label))).collect();
        self.builder.switch(ir::Type::I32, target, &cases, nowhere);
    }
}
