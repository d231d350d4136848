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
    /// Makes room for a variable-length `array` of `size` bytes.
    Allocate {
        array: &'a Object<'a>,
        size: ExprRef<'a>,
        /// Takes the stack pointer from before.
        saved: &'a Object<'a>,
    },
    /// Leaves the scopes of the first guard and those outside it, down to that of the second.
    Leave(&'a Guard<'a>, Option<&'a Guard<'a>>),
    /// Each condition of an `else if` chain with its statement, and the last `else`.
    If(&'a [(ExprRef<'a>, Stmt<'a>)], Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(&'a Label<'a>),
    /// `goto`, `break` or `continue`, from within the scope of this guard.
    Goto(&'a Label<'a>, Option<&'a Guard<'a>>),
    ComputedGoto(ExprRef<'a>),
    Return(Option<ExprRef<'a>>, Option<&'a Guard<'a>>),
    Asm(&'a Asm<'a>),
}

/// The scope of a local that needs code wherever that ends, and that no jump may enter.
pub struct Guard<'a> {
    pub release: Release<'a>,
    pub outer: Option<&'a Guard<'a>>,
    /// How many scopes lie outside it.
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Release<'a> {
    /// A variable-length array gives its room back: this object has the stack pointer from before it.
    Stack(&'a Object<'a>),
    /// The call of a `cleanup` attribute.
    Call(ExprRef<'a>),
}

impl<'a> Guard<'a> {
    /// The scopes that a jump leaves, from the innermost.
    pub fn left(from: Option<&'a Self>, to: Option<&'a Self>) -> impl Iterator<Item = &'a Self> {
        let scopes = std::iter::successors(from, |scope| scope.outer);
        scopes.take_while(move |scope| to.is_none_or(|to| scope.depth > to.depth))
    }

    /// Whether a jump would enter a scope.
    pub fn is_entered(from: Option<&'a Self>, to: Option<&'a Self>) -> bool {
        let reached = Guard::left(from, to).last().map_or(from, |left| left.outer);
        reached.map(std::ptr::from_ref) != to.map(std::ptr::from_ref)
    }
}

/// A place to jump to: a named label, a `case`, or where `break` or `continue` leads.
pub struct Label<'a> {
    /// Unique in the unit, and never 0. It is also the label's address.
    pub id: u32,
    pub defined_at: Cell<Option<Span>>,
    pub guard: Cell<Option<&'a Guard<'a>>>,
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
