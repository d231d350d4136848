//! Statements.

use std::cell::Cell;

use spu_codegen::ir::AsmPiece;
use spu_source::Span;

use super::{ExprRef, Initialiser, Object};

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub at: Span,
}

impl<'a> Stmt<'a> {
    pub fn expression(e: ExprRef<'a>) -> Self {
        Stmt { kind: StmtKind::Expression(e), at: e.at }
    }
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Expression(ExprRef<'a>),
    Block(&'a [Stmt<'a>]),
    /// Brings a local variable into its block's scope. It makes no code.
    Declare(&'a Object<'a>),
    Initialise(&'a Object<'a>, &'a Initialiser<'a>),
    /// Makes room for a variable-length array of this many bytes.
    Allocate(&'a VlaScope<'a>, ExprRef<'a>),
    /// Frees an array, and all made after it.
    Free(&'a VlaScope<'a>),
    /// Each condition of an `else if` chain with its statement, and the last `else`.
    If(&'a [(ExprRef<'a>, Stmt<'a>)], Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(&'a Label<'a>),
    /// `goto`, `break` or `continue`, from within the scope of these arrays.
    Goto(&'a Label<'a>, Option<&'a VlaScope<'a>>),
    ComputedGoto(ExprRef<'a>),
    Return(Option<ExprRef<'a>>),
    Asm(&'a Asm<'a>),
}

/// The scope of a variable-length array.
pub struct VlaScope<'a> {
    pub array: &'a Object<'a>,
    /// Holds the stack pointer from before the array.
    pub saved: &'a Object<'a>,
    pub outer: Option<&'a VlaScope<'a>>,
    /// How many scopes lie outside it.
    pub depth: usize,
}

impl<'a> VlaScope<'a> {
    /// The outermost scope that a jump leaves. The outer `None` means that it would enter one.
    pub fn left_by_jump(from: Option<&'a Self>, to: Option<&'a Self>) -> Option<Option<&'a Self>> {
        let scopes = std::iter::successors(from, |scope| scope.outer);
        let left = scopes.take_while(|scope| to.is_none_or(|to| scope.depth > to.depth)).last();
        let reached = left.map_or(from, |left| left.outer);
        (reached.map(|scope| scope.array.id) == to.map(|scope| scope.array.id)).then_some(left)
    }
}

/// A place to jump to: a named label, a `case`, or where `break` or `continue` leads.
pub struct Label<'a> {
    /// Unique in the unit, and never 0. It is also the label's address.
    pub id: u32,
    pub defined_at: Cell<Option<Span>>,
    pub vla: Cell<Option<&'a VlaScope<'a>>>,
}

pub struct Loop<'a> {
    pub condition: Option<ExprRef<'a>>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: Stmt<'a>,
    pub step: Option<ExprRef<'a>>,
    pub next: &'a Label<'a>,
    pub exit: &'a Label<'a>,
}

pub struct Switch<'a> {
    pub value: ExprRef<'a>,
    pub cases: &'a [Case<'a>],
    /// The exit, if there is no `default`.
    pub default: &'a Label<'a>,
    pub body: Stmt<'a>,
    pub exit: &'a Label<'a>,
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub low: i128,
    pub high: i128,
    pub label: &'a Label<'a>,
}

pub struct Asm<'a> {
    pub template: &'a [AsmPart<'a>],
    /// Places.
    pub outputs: &'a [ExprRef<'a>],
    pub inputs: &'a [AsmOperand<'a>],
    pub clobbers: &'a [u8],
}

/// An [`AsmPiece`] that owns nothing.
#[derive(Clone, Copy)]
pub enum AsmPart<'a> {
    Text(&'a str),
    Output(usize),
    Input(usize),
    Unique,
}

impl From<&AsmPart<'_>> for AsmPiece {
    fn from(part: &AsmPart<'_>) -> AsmPiece {
        match *part {
            AsmPart::Text(text) => AsmPiece::Text(text.to_owned()),
            AsmPart::Output(index) => AsmPiece::Output(index),
            AsmPart::Input(index) => AsmPiece::Input(index),
            AsmPart::Unique => AsmPiece::Unique,
        }
    }
}

pub type AsmOperand<'a> = (spu_codegen::ir::AsmInput, ExprRef<'a>);
