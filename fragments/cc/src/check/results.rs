//! Refuses the use of a function's result where it has no `return` that gives one.
//!
//! C lets a function end without a value if nobody uses that, and a function that returns one on some
//! paths may never take the others. So only what must go wrong is refused here.

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Span};

use crate::report::Reporter;
use crate::tree::{
    Body, Definition, Expr, ExprKind, ExprRef, Initialiser, Object, Stmt, StmtKind, Unit,
};

/// What a function's body has.
#[derive(Default)]
struct Survey<'a> {
    returns_value: bool,
    /// It may not come back in the usual way: it may loop for ever, or set `$3` itself.
    may_escape: bool,
    callees: Vec<&'a Object<'a>>,
    /// The calls whose result it uses.
    uses: Vec<(&'a Object<'a>, Span)>,
}

pub fn check_results(unit: &Unit<'_>, reporter: &mut Reporter) {
    let mut surveys = FxHashMap::default();
    for object in &unit.objects {
        if let Some(body) = body_of(object) {
            let mut survey = Survey::default();
            survey.statements(body.statements);
            surveys.insert(object.id, survey);
        }
    }
    // A callee counts as coming back if it is our library's, or calls nothing itself.
    let comes_back = |callee: &&Object<'_>| {
        !callee.attributes.get().noreturn
            && match surveys.get(&callee.id) {
                Some(survey) => !survey.may_escape && survey.callees.is_empty(),
                None => reporter.map.user_line(callee.at.get()).is_none(),
            }
    };
    let gives_nothing = |(id, survey): (&u32, &Survey<'_>)| {
        let ends = !survey.returns_value && !survey.may_escape;
        (*id, ends && survey.callees.iter().all(comes_back))
    };
    let gives_nothing: FxHashMap<u32, bool> = surveys.iter().map(gives_nothing).collect();
    let callers = unit.objects.iter().filter_map(|object| surveys.get(&object.id));
    for &(callee, at) in callers.flat_map(|survey| &survey.uses) {
        if let (Some(name), Some(body)) = (callee.name, body_of(callee))
            && gives_nothing.get(&callee.id) == Some(&true)
            && name.text() != "main"
            && !callee.attributes.get().weak
        {
            let message = format!("the result of `{name}` is used, but it never returns one");
            let error = Diagnostic::error(at, message).note_at(body.end, "it ends here");
            reporter.mistake(error.help("give it a `return` with a value"));
        }
    }
}

fn body_of<'a>(object: &Object<'a>) -> Option<&'a Body<'a>> {
    if let Definition::Function(body) = object.definition.get() { Some(body) } else { None }
}

impl<'a> Survey<'a> {
    fn statements(&mut self, statements: &[Stmt<'a>]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
        match statement.kind {
            StmtKind::Expression(e) => self.expression(e, false),
            StmtKind::Block(statements) => self.statements(statements),
            StmtKind::Initialise(_, initialiser) => self.initialiser(initialiser),
            StmtKind::Allocate { size, .. } => self.expression(size, true),
            StmtKind::If(arms, otherwise) => {
                for (condition, arm) in arms {
                    self.expression(condition, true);
                    self.statement(arm);
                }
                if let Some(otherwise) = otherwise {
                    self.statement(otherwise);
                }
            }
            StmtKind::Loop(repeated) => {
                let always =
                    |condition: ExprRef<'a>| condition.constant().is_some_and(|it| it != 0);
                self.may_escape |= repeated.condition.is_none_or(always);
                self.operands(repeated.condition.as_slice());
                if let Some(step) = repeated.step {
                    self.expression(step, false);
                }
                self.statement(&repeated.body);
            }
            StmtKind::Switch(switch) => {
                self.expression(switch.value, true);
                self.statement(&switch.body);
            }
            // Whether a result that is passed on is used is up to the caller.
            StmtKind::Return(Some(value), _) => {
                self.returns_value = true;
                self.expression(value, false);
            }
            StmtKind::Goto(label, _) => {
                let is_earlier =
                    |at: Span| at.source != statement.at.source || at.start < statement.at.start;
                self.may_escape |= label.defined_at.get().is_some_and(is_earlier);
            }
            StmtKind::ComputedGoto(_) | StmtKind::Asm(_) => self.may_escape = true,
            _ => {}
        }
    }

    fn initialiser(&mut self, initialiser: &Initialiser<'a>) {
        self.operands(initialiser.prelude);
        for item in initialiser.items {
            self.expression(item.value, true);
        }
    }

    fn operands(&mut self, operands: &[ExprRef<'a>]) {
        for operand in operands {
            self.expression(operand, true);
        }
    }

    fn expression(&mut self, e: &Expr<'a>, is_used: bool) {
        use ExprKind::*;
        match e.kind {
            Call(callee, arguments) => {
                self.expression(callee, true);
                self.operands(arguments);
                let Some(function) = callee.function() else { return self.may_escape = true };
                self.callees.push(function);
                if is_used && !e.ty.is_void() {
                    self.uses.push((function, e.at));
                }
            }
            Convert(a) => self.expression(a, is_used && !e.ty.is_void()),
            // The last statement of a statement expression is bound, whether or not that is used.
            Bind(_, a) => self.expression(a, is_used),
            Comma(a, b) => {
                self.expression(a, false);
                self.expression(b, is_used);
            }
            And(a, b) | Or(a, b) => {
                self.expression(a, true);
                self.expression(b, is_used);
            }
            Conditional(condition, a, b) => {
                self.expression(condition, true);
                self.expression(a, is_used);
                self.expression(b, is_used);
            }
            Statements { body, .. } => self.statements(body),
            Literal(_, initialiser) => self.initialiser(initialiser),
            Deref(a)
            | Member(a, _)
            | Load(a)
            | Address(a)
            | Reinterpret(a)
            | Negate(a)
            | Splat(a)
            | Expect(a, _)
            | AssumeAligned(a, _)
            | Alloca(a)
            | Instance(a)
            | VaStart(a)
            | VaArg(a) => {
                self.expression(a, true);
            }
            Lane(a, b)
            | Within(_, a, b)
            | Binary(_, a, b)
            | Compare(_, a, b)
            | Assign(a, b)
            | Update { place: a, value: b, .. } => self.operands(&[a, b]),
            Insert { vector, index, element } => self.operands(&[vector, index, element]),
            Vector(operands) => self.operands(operands),
            Instruction(opcode, _, operands) => {
                self.may_escape |= opcode == spu_isa::Opcode::Stop;
                self.operands(operands);
            }
            Unreachable => self.may_escape = true,
            Effect(_, operands) => self.operands(operands),
            Counter { value, .. } => self.operands(&[value]),
            Object(_) | Constant(_) | Bound(_) | Undefined | Zone(_) => {}
        }
    }
}
