//! Typed expressions and initialisers.

use spu_codegen::ir::Region;
use spu_isa::Opcode;
use spu_isa::checks::Effect;
use spu_source::Span;

use super::{Definition, Object, Register, Stmt};
use crate::token::Punct;
use crate::types::{BitField, Member, Type};

pub use spu_codegen::ir::{Binary as BinaryOp, Compare as Comparison};

pub type ExprRef<'a> = &'a Expr<'a>;

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Type<'a>,
    pub at: Span,
    /// The height of its tree.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    // Places. Only `Load`, `Address`, `Assign`, `Update` and other places have them as operands.
    Object(&'a Object<'a>),
    Deref(ExprRef<'a>),
    /// A member of a place, or of a value.
    Member(ExprRef<'a>, &'a Member<'a>),
    /// An element of a vector, which is a place or a value.
    Lane(ExprRef<'a>, ExprRef<'a>),
    /// An automatic compound literal.
    Literal(&'a Object<'a>, &'a Initialiser<'a>),

    /// A scalar: an integer as `Int::wrap` leaves it, or the bits of a floating number.
    Constant(u64),
    Load(ExprRef<'a>),
    Address(ExprRef<'a>),
    /// Between scalar types, or to `void`.
    Convert(ExprRef<'a>),
    /// The same register as another type.
    Reinterpret(ExprRef<'a>),
    Negate(ExprRef<'a>),
    /// Both operands have the result's type, except that a scalar shift count is an `int`, and so is
    /// the number of bytes that is added to a pointer.
    Binary(BinaryOp, ExprRef<'a>, ExprRef<'a>),
    Compare(Comparison, ExprRef<'a>, ExprRef<'a>),
    And(ExprRef<'a>, ExprRef<'a>),
    Or(ExprRef<'a>, ExprRef<'a>),
    Conditional(ExprRef<'a>, ExprRef<'a>, ExprRef<'a>),
    Comma(ExprRef<'a>, ExprRef<'a>),
    Assign(ExprRef<'a>, ExprRef<'a>),
    /// `++`, `+=` and the like. Within `value`, `Bound(previous)` is what the place held.
    Update {
        place: ExprRef<'a>,
        previous: u32,
        value: ExprRef<'a>,
        postfix: bool,
    },
    /// Gives a value, and keeps it under a number for the rest of the expression.
    Bind(u32, ExprRef<'a>),
    Bound(u32),
    /// The callee is a pointer.
    Call(ExprRef<'a>, &'a [ExprRef<'a>]),
    /// A statement expression. `depth` is the height of the tallest expression in it.
    Statements {
        body: &'a [Stmt<'a>],
        value: Option<ExprRef<'a>>,
        depth: u32,
    },

    /// A vector's first elements. The others are zero.
    Vector(&'a [ExprRef<'a>]),
    Splat(ExprRef<'a>),
    Insert {
        vector: ExprRef<'a>,
        index: ExprRef<'a>,
        element: ExprRef<'a>,
    },
    Undefined,
    /// An instruction, its immediate, and those that it reads of `ra`, `rb`, `rc` and `rt`.
    Instruction(Opcode, i32, &'a [ExprRef<'a>]),

    /// `__builtin_expect`: a value, and the constant that it is likely to be.
    Expect(ExprRef<'a>, u64),
    AssumeAligned(ExprRef<'a>, u32),
    Alloca(ExprRef<'a>),
    /// `__builtin_check`: what library code does to memory, and its operands.
    Effect(Effect, &'a [ExprRef<'a>]),
    /// `SPU_ZONE`, and its name.
    Zone(&'a str),
    /// `SPU_COUNT` or `SPU_PLOT`.
    Counter {
        name: &'a str,
        is_plot: bool,
        value: ExprRef<'a>,
    },
    /// `__builtin_instance`: a pointer that may reach only the one object that it points at.
    Instance(ExprRef<'a>),
    /// `__builtin_element` and `__builtin_common`: a pointer into a region, and that one's key.
    Within(Region, ExprRef<'a>, ExprRef<'a>),
    /// The operand of these two is the address of a `va_list`.
    VaStart(ExprRef<'a>),
    VaArg(ExprRef<'a>),
    Unreachable,
}

/// What an object starts with. Whatever no item covers is zero.
pub struct Initialiser<'a> {
    /// Evaluated first.
    pub prelude: &'a [ExprRef<'a>],
    /// In order of offset. One that lies within an earlier one overrides that part of it.
    pub items: &'a [Item<'a>],
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub offset: u32,
    pub bit_field: Option<BitField>,
    /// It has the type of the part that it initialises.
    pub value: ExprRef<'a>,
}

impl Item<'_> {
    /// The offset after its last byte.
    pub fn end(&self) -> u32 {
        self.offset + self.bit_field.map_or(self.value.ty.size().unwrap_or(0), |field| field.unit)
    }
}

impl<'a> Expr<'a> {
    pub fn constant(&self) -> Option<u64> {
        if let ExprKind::Constant(bits) = self.kind { Some(bits) } else { None }
    }

    /// The value of an integer constant.
    pub fn integer(&self) -> Option<i128> {
        Some(self.ty.as_int()?.value(self.constant()?))
    }

    pub fn is_null_pointer(&self) -> bool {
        let to_void = |target: Type<'a>| target.is_compatible(Type::VOID);
        self.constant() == Some(0)
            && (self.ty.is_integer() || self.ty.pointee().is_some_and(to_void))
    }

    /// The bytes of a string literal, without the terminator.
    pub fn string_literal(&self) -> Option<&'a [u8]> {
        let ExprKind::Object(object) = self.kind else { return None };
        // Only a string's object is `const` where its expression is not.
        let is_string = object.name.is_none() && object.ty().qualifiers != self.ty.qualifiers;
        match object.definition.get() {
            Definition::Data(data) if is_string => Some(data.bytes),
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(self.kind, Object(_) | Deref(_) | Member(..) | Lane(..) | Literal(..))
    }

    /// Whether it is a place that is not part of a mere value.
    pub fn is_lvalue(&self) -> bool {
        match self.kind {
            ExprKind::Member(whole, _) | ExprKind::Lane(whole, _) => {
                whole.is_lvalue() && !whole.register().is_some_and(|it| it.holds_value)
            }
            _ => self.is_place(),
        }
    }

    /// The register of a variable whose declaration names one.
    pub fn register(&self) -> Option<Register> {
        let ExprKind::Object(object) = self.kind else { return None };
        object.attributes.get().register
    }

    /// The bit-field that it is, or whose value it gives.
    pub fn bit_field(&self) -> Option<BitField> {
        match self.kind {
            ExprKind::Member(_, member) => member.bit_field,
            ExprKind::Load(inner)
            | ExprKind::Assign(inner, _)
            | ExprKind::Update { place: inner, .. }
            | ExprKind::Comma(_, inner) => inner.bit_field(),
            _ => None,
        }
    }

    /// The function that it is the address of.
    pub fn function(&self) -> Option<&'a Object<'a>> {
        match self.kind {
            ExprKind::Address(&Expr { kind: ExprKind::Object(object), .. }) => {
                Some(object).filter(|object| object.ty().is_function())
            }
            _ => None,
        }
    }
}

impl<'a> ExprKind<'a> {
    /// The height of its tallest operand.
    pub fn operand_depth(&self) -> u32 {
        use ExprKind::*;
        let tallest =
            |operands: &[ExprRef<'a>]| operands.iter().map(|e| e.depth).max().unwrap_or(0);
        match *self {
            Object(_) | Constant(_) | Bound(_) | Undefined | Unreachable | Zone(_) => 0,
            Deref(a)
            | Member(a, _)
            | Load(a)
            | Address(a)
            | Convert(a)
            | Reinterpret(a)
            | Negate(a)
            | Splat(a)
            | Bind(_, a)
            | Expect(a, _)
            | AssumeAligned(a, _)
            | Alloca(a)
            | Instance(a)
            | Counter { value: a, .. }
            | VaStart(a)
            | VaArg(a) => a.depth,
            Lane(a, b)
            | Within(_, a, b)
            | Binary(_, a, b)
            | Compare(_, a, b)
            | And(a, b)
            | Or(a, b)
            | Comma(a, b)
            | Assign(a, b)
            | Update { place: a, value: b, .. } => a.depth.max(b.depth),
            Conditional(a, b, c) | Insert { vector: a, index: b, element: c } => {
                tallest(&[a, b, c])
            }
            Call(callee, arguments) => callee.depth.max(tallest(arguments)),
            Vector(operands) | Instruction(_, _, operands) | Effect(_, operands) => {
                tallest(operands)
            }
            Literal(_, initialiser) => {
                let items = initialiser.items.iter().map(|item| item.value.depth);
                items.fold(tallest(initialiser.prelude), u32::max)
            }
            Statements { depth, .. } => depth,
        }
    }
}

impl Punct {
    /// The operator that it stands for, or that of the compound assignment.
    pub(crate) fn binary_op(self) -> Option<BinaryOp> {
        use Punct::*;
        Some(match self {
            Plus | PlusEqual | PlusPlus => BinaryOp::Add,
            Minus | MinusEqual | MinusMinus => BinaryOp::Sub,
            Star | StarEqual => BinaryOp::Mul,
            Slash | SlashEqual => BinaryOp::Div,
            Percent | PercentEqual => BinaryOp::Rem,
            Amp | AmpEqual => BinaryOp::And,
            Bar | BarEqual => BinaryOp::Or,
            Caret | CaretEqual => BinaryOp::Xor,
            ShiftLeft | ShiftLeftEqual => BinaryOp::Shl,
            ShiftRight | ShiftRightEqual => BinaryOp::Shr,
            _ => return None,
        })
    }

    /// The comparison that it stands for.
    pub(crate) fn comparison(self) -> Option<Comparison> {
        Some(match self {
            Punct::EqualEqual => Comparison::Eq,
            Punct::BangEqual => Comparison::Ne,
            Punct::Less => Comparison::Lt,
            Punct::LessEqual => Comparison::Le,
            Punct::Greater => Comparison::Gt,
            Punct::GreaterEqual => Comparison::Ge,
            _ => return None,
        })
    }
}
