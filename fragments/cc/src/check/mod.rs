//! Gives expressions their types, or says why they have none.
//!
//! The parser calls a method here for each operator that it reads. Operators on constants are
//! folded at once, so a constant expression is simply one that has become a `Constant`.

mod access;
mod builtin;
mod call;
mod clang;
mod complex;
mod conversion;
mod data;
mod format;
mod generic;
mod marks;
mod operator;
mod packed;
mod parameters;
mod results;
mod specific;
mod wide;

use std::cell::Cell;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Span};

pub use builtin::{Builtin, knows_builtin};
pub use clang::intrinsics_for_clang;
pub use operator::truth;
pub use results::check_results;

use crate::name::{Name, Names};
use crate::report::{Reporter, Result, fail};
use crate::tree::{Data, Definition, Expr, ExprKind, ExprRef, Object, Storage};
use crate::types::{Int, Length, Qualifiers, Type};
use crate::{Dialect, limits};

pub struct Checker<'a, 'r> {
    pub arena: &'a Bump,
    pub reporter: &'r mut Reporter,
    pub dialect: Dialect,
    /// The height of the tallest expression made since this was last reset.
    pub tallest: u32,
    /// Whether the function being read may be inlined, which can make its variables constants.
    pub in_inline_function: bool,
    pub saw_alloca: bool,
    next_id: u32,
    initialised: usize,
    strings: FxHashMap<(&'a [u8], Int), &'a Object<'a>>,
    /// The results of `__builtin_named_argument`, by their address.
    argument_names: FxHashMap<*const Expr<'a>, &'a str>,
    /// The functions behind the operators of `__int128` and of complex numbers.
    routines: FxHashMap<&'a str, &'a Object<'a>>,
    /// In the order of [`Float`](crate::types::Float).
    complex_types: [Type<'a>; 3],
}

impl<'a, 'r> Checker<'a, 'r> {
    /// `start` is where the unit's built-in declarations are.
    pub fn new(
        arena: &'a Bump,
        dialect: Dialect,
        names: &mut Names<'a>,
        reporter: &'r mut Reporter,
        start: Span,
    ) -> Self {
        Checker {
            arena,
            reporter,
            dialect,
            tallest: 0,
            in_inline_function: false,
            saw_alloca: false,
            next_id: 0,
            initialised: 0,
            strings: FxHashMap::default(),
            argument_names: FxHashMap::default(),
            routines: FxHashMap::default(),
            complex_types: complex::types(arena, names, start),
        }
    }

    /// The type that the keyword `char` stands for.
    pub fn plain_char(&self) -> Int {
        if self.dialect.has_signed_char { Int::SignedChar } else { Int::Char }
    }

    /// Whether a `float` constant here is truncated. The functions of our headers mean the nearest.
    pub fn truncates_floats(&self, at: Span) -> bool {
        self.dialect.follows_gcc && self.is_users(at)
    }

    /// Whether a place is outside our own headers, whose types must stay those of the library.
    pub fn is_users(&self, at: Span) -> bool {
        self.reporter.map.user_line(at).is_some()
    }

    pub fn fresh_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }

    pub fn new_object(
        &mut self,
        name: Option<Name<'a>>,
        ty: Type<'a>,
        storage: Storage,
        at: Span,
    ) -> &'a Object<'a> {
        self.arena.alloc(Object {
            id: self.fresh_id(),
            name,
            storage: Cell::new(storage),
            at: Cell::new(at),
            ty: Cell::new(ty),
            attributes: Cell::default(),
            definition: Cell::new(Definition::None),
            value: Cell::new(None),
        })
    }

    /// Counts values or bytes that a few tokens have multiplied.
    pub fn count_data(&mut self, amount: usize, at: Span) -> Result<()> {
        self.initialised = self.initialised.saturating_add(amount);
        if self.initialised <= limits::INITIALISED {
            return Ok(());
        }
        let message = "the initialised data is far more than a local store holds";
        Err(self.reporter.fatal(Diagnostic::error(at, message)))
    }

    pub fn node(&mut self, kind: ExprKind<'a>, ty: Type<'a>, at: Span) -> ExprRef<'a> {
        let depth = kind.operand_depth() + 1;
        if depth > limits::EXPRESSION_DEPTH {
            let message =
                format!("this expression is more than {} operators deep", limits::EXPRESSION_DEPTH);
            drop(self.reporter.fatal(Diagnostic::error(at, message)));
            return self.node(ExprKind::Undefined, ty, at);
        }
        self.tallest = self.tallest.max(depth);
        self.arena.alloc(Expr { kind, ty, at, depth })
    }

    /// The same expression under a type with the same representation.
    fn retype(&self, e: ExprRef<'a>, ty: Type<'a>) -> ExprRef<'a> {
        self.arena.alloc(Expr { ty, ..*e })
    }

    /// A constant of an integer or pointer type, cut to fit.
    pub fn integer(&mut self, value: impl Into<i128>, ty: Type<'a>, at: Span) -> ExprRef<'a> {
        let bits = value.into() as u64;
        self.node(
            ExprKind::Constant(ty.as_int_or_address().map_or(bits, |int| int.wrap(bits))),
            ty,
            at,
        )
    }

    pub fn object(&mut self, object: &'a Object<'a>, at: Span) -> ExprRef<'a> {
        self.node(ExprKind::Object(object), object.ty(), at)
    }

    pub fn load_object(&mut self, object: &'a Object<'a>, at: Span) -> ExprRef<'a> {
        let place = self.object(object, at);
        self.node(ExprKind::Load(place), place.ty.unqualified(), at)
    }

    /// The first bytes of an array, as a value of a type that is no longer.
    pub fn load_as(&mut self, array: ExprRef<'a>, ty: Type<'a>) -> ExprRef<'a> {
        self.node(ExprKind::Load(self.retype(array, ty)), ty, array.at)
    }

    /// A string literal with these bytes and a terminator. Equal ones are one object.
    pub fn string(&mut self, bytes: &[u8], element: Int, at: Span) -> ExprRef<'a> {
        let element = if element == Int::Char { self.plain_char() } else { element };
        let bytes: &[u8] = self.arena.alloc_slice_copy(bytes);
        let size = bytes.len() as u32 + element.size();
        let ty = Type::from(element).array(Length::Fixed(size / element.size()), self.arena);
        let object = self.strings.get(&(bytes, element)).copied().unwrap_or_else(|| {
            let object = self.new_object(
                None,
                ty.qualified(Qualifiers::CONST, self.arena),
                Storage::Static,
                at,
            );
            object.definition.set(Definition::Data(self.arena.alloc(Data {
                size,
                bytes,
                relocations: &[],
            })));
            self.strings.insert((bytes, element), object);
            object
        });
        self.node(ExprKind::Object(object), ty, at)
    }

    /// Lets a value be used twice: gives its first use, which must be evaluated first, and the others.
    pub fn share(&mut self, value: ExprRef<'a>) -> (ExprRef<'a>, ExprRef<'a>) {
        if matches!(value.kind, ExprKind::Constant(_) | ExprKind::Bound(_)) {
            return (value, value);
        }
        let id = self.fresh_id();
        let first = self.node(ExprKind::Bind(id, value), value.ty, value.at);
        (first, self.node(ExprKind::Bound(id), value.ty, value.at))
    }

    /// The value `then`, after each of `effects`.
    pub fn after(&mut self, effects: &[ExprRef<'a>], then: ExprRef<'a>) -> ExprRef<'a> {
        let effects = effects.iter().rev().filter(|effect| effect.constant().is_none());
        effects
            .fold(then, |then, effect| self.node(ExprKind::Comma(effect, then), then.ty, then.at))
    }

    /// The value of an integer constant expression, which is `what` to the user.
    pub fn integer_value(&mut self, e: ExprRef<'a>, what: &str) -> Result<i128> {
        let e = self.value(e)?;
        let known = e.integer().or_else(|| Some(e.ty.as_int()?.value(data::number(e)?)));
        known.map_or_else(|| fail(e.at, format!("{what} must be an integer constant")), Ok)
    }
}
