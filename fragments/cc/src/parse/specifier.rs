//! Declaration specifiers: the storage class, the qualifiers and the base type.

use spu_source::Span;

use super::attribute::vector_of;
use super::scope::Space;
use super::{Parser, Terminal};
use crate::name::Keyword;
use crate::report::{Result, fail, unsupported};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::Attributes;
use crate::types::{Float, Int, Kind, Qualifiers, Type};

#[derive(Clone, Copy)]
pub struct Specifiers<'a> {
    pub ty: Type<'a>,
    /// `Typedef`, `Extern`, `Static`, `Auto` or `Register`.
    pub class: Option<Keyword>,
    pub attributes: Attributes<'a>,
    /// Whether `__auto_type` leaves the type to the initialiser.
    pub is_inferred: bool,
    pub at: Span,
}

/// The type specifiers seen so far, which may come in any order.
#[derive(Default)]
struct Base<'a> {
    /// `void`, `char`, `int` and so on, or a type that needs no other word.
    core: Option<Type<'a>>,
    /// Whether `core` came from a keyword, so that other keywords can change it.
    is_basic: bool,
    signed: Option<bool>,
    shorts: usize,
    longs: usize,
    is_complex: bool,
    conflicts: bool,
}

impl<'a> Base<'a> {
    fn is_empty(&self) -> bool {
        self.core.is_none() && self.is_unmodified() && !self.is_complex
    }

    fn is_unmodified(&self) -> bool {
        self.signed.is_none() && self.shorts == 0 && self.longs == 0
    }

    fn set_core(&mut self, ty: Type<'a>, is_basic: bool) {
        self.conflicts |= self.core.replace(ty).is_some();
        self.is_basic = is_basic;
    }

    /// Takes in a keyword, if it is a type specifier by itself.
    fn add(&mut self, keyword: Keyword) -> bool {
        match keyword {
            Keyword::Void => self.set_core(Type::VOID, true),
            Keyword::Bool => self.set_core(Type::BOOL, true),
            Keyword::Char => self.set_core(Type::CHAR, true),
            Keyword::Int => self.set_core(Type::INT, true),
            Keyword::Int128 => self.set_core(Kind::Wide { is_signed: true }.into(), true),
            Keyword::Float => self.set_core(Type::FLOAT, true),
            Keyword::Double => self.set_core(Type::DOUBLE, true),
            Keyword::Complex => self.conflicts |= std::mem::replace(&mut self.is_complex, true),
            Keyword::Short => self.shorts += 1,
            Keyword::Long => self.longs += 1,
            Keyword::Signed | Keyword::Unsigned => {
                self.conflicts |= self.signed.replace(keyword == Keyword::Signed).is_some();
            }
            _ => return false,
        }
        true
    }

    fn resolve(&self, plain_char: Int) -> Option<Type<'a>> {
        let is_bare_complex = self.is_complex && self.is_unmodified();
        let core = self.core.unwrap_or(if is_bare_complex { Type::DOUBLE } else { Type::INT });
        let int = match (core.kind, self.shorts, self.longs) {
            _ if self.conflicts => return None,
            (Kind::Int(Int::Char), ..) if self.is_basic && self.is_unmodified() => plain_char,
            _ if self.is_unmodified() => return Some(core),
            _ if self.core.is_some() && !self.is_basic => return None,
            (Kind::Float(Float::Double), 0, 1) if self.signed.is_none() => {
                return Some(Kind::Float(Float::LongDouble).into());
            }
            (Kind::Wide { .. }, 0, 0) => {
                return Some(Kind::Wide { is_signed: self.signed != Some(false) }.into());
            }
            (Kind::Int(Int::Char), 0, 0) => Int::SignedChar,
            (Kind::Int(Int::Signed), 1, 0) => Int::Short,
            (Kind::Int(Int::Signed), 0, 0) => Int::Signed,
            (Kind::Int(Int::Signed), 0, 1) => Int::Long,
            (Kind::Int(Int::Signed), 0, 2) => Int::LongLong,
            _ => return None,
        };
        Some(if self.signed == Some(false) { int.unsigned() } else { int }.into())
    }
}

fn is_class(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(keyword, Typedef | Extern | Static | Auto | Register)
}

fn add_qualifier(qualifiers: &mut Qualifiers, keyword: Keyword) -> bool {
    *match keyword {
        Keyword::Const => &mut qualifiers.constant,
        Keyword::Volatile => &mut qualifiers.volatile,
        Keyword::Restrict => &mut qualifiers.restrict,
        Keyword::Ea => &mut qualifiers.far,
        _ => return false,
    } = true;
    true
}

impl<'a> Parser<'a, '_> {
    /// `vector` is a keyword only before a type, so that it stays usable as a name.
    fn is_vector_keyword(&self, ahead: usize) -> bool {
        let (token, next) = (self.peek_ahead(ahead), self.peek_ahead(ahead + 1));
        token.text() == "vector"
            && match next.keyword() {
                Some(keyword) if Base::default().add(keyword) => true,
                _ if self.scopes.find((Space::Ordinary, token.spelling)).is_some() => false,
                Some(keyword) => add_qualifier(&mut Qualifiers::default(), keyword),
                None => self.names_typedef(next) || next.text() == "bool",
            }
    }

    pub(super) fn names_typedef(&self, token: Token<'a>) -> bool {
        token.identifier().is_some_and(|name| self.scopes.typedef(name).is_some())
    }

    /// Whether a type name starts so many tokens ahead.
    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        use Keyword::*;
        match self.peek_ahead(ahead).keyword() {
            Some(Struct | Union | Enum | Typeof | Vector) => true,
            Some(Alignas | Attribute | Const | Volatile | Restrict | Ea) => true,
            Some(keyword) => Base::default().add(keyword),
            None => self.names_typedef(self.peek_ahead(ahead)) || self.is_vector_keyword(ahead),
        }
    }

    /// Whether a declaration starts here, rather than a statement.
    pub(super) fn starts_declaration(&self) -> bool {
        use Keyword::*;
        let (token, next) = (self.peek(), self.peek_ahead(1));
        match token.keyword() {
            Some(AutoType | Inline | Noreturn | StaticAssert | ThreadLocal) => true,
            Some(keyword) => is_class(keyword) || self.starts_type(0),
            // Two names in a row are a declaration with a mistaken type.
            None => {
                self.starts_type(0) && !next.is(Punct::Colon)
                    || token.name().is_some() && next.identifier().is_some()
            }
        }
    }

    /// qualifiers = ("const" | "volatile" | "restrict" | "__ea" | attributes)*
    pub(super) fn qualifiers(&mut self, attributes: &mut Attributes<'a>) -> Result<Qualifiers> {
        let mut qualifiers = Qualifiers::NONE;
        loop {
            self.attributes(attributes)?;
            if self.at(Keyword::Ea) {
                self.check_ea()?;
            }
            if !self.peek().keyword().is_some_and(|keyword| add_qualifier(&mut qualifiers, keyword))
            {
                return Ok(qualifiers);
            }
            self.advance();
        }
    }

    fn check_ea(&self) -> Result<()> {
        let (dialect, at) = (self.check.dialect, self.peek().at);
        if !dialect.follows_gcc {
            Err(unsupported(at, "`__ea`").help("`spu cc` takes it, for a stand-alone program"))
        } else if dialect.has_wide_ea {
            Err(unsupported(at, "`__ea` under -mea64")
                .help("use -mea32: main memory is below 4 GB"))
        } else {
            Ok(())
        }
    }

    /// specifiers = (storage-class | qualifier | type-specifier | "inline" | "_Noreturn" | alignas)*
    pub(super) fn specifiers(&mut self) -> Result<Specifiers<'a>> {
        let (at, start) = (self.peek().at, self.position);
        let mut found = Specifiers {
            ty: Type::INT,
            class: None,
            attributes: Attributes::default(),
            is_inferred: false,
            at,
        };
        let (mut base, mut qualifiers, mut vector) = (Base::default(), Qualifiers::NONE, None);
        loop {
            qualifiers = qualifiers.union(self.qualifiers(&mut found.attributes)?);
            if self.at(Keyword::Vector) || self.is_vector_keyword(0) {
                vector = Some(self.advance().at);
            } else if !self.type_specifier(&mut base)? && !self.other_specifier(&mut found)? {
                break;
            }
        }
        found.at = self.since(at);
        if self.at(Keyword::Unsupported) {
            return Err(self.expected("a type"));
        }
        if base.is_empty() && !found.is_inferred {
            self.assume_int(self.position > start)?;
        }
        let Some(mut ty) = base.resolve(self.check.plain_char()) else {
            return fail(found.at, "these words do not make a type");
        };
        if base.is_complex {
            let refusal = || unsupported(found.at, format!("`_Complex {ty}`"));
            ty = self.check.complex_type(ty.as_float().ok_or_else(refusal)?);
        }
        found.ty = vector.map_or(Ok(ty), |at| vector_of(ty, at))?.qualified(qualifiers, self.arena);
        Ok(found)
    }

    /// Old C leaves out `int`, but a missing type is more often a mistyped one.
    fn assume_int(&mut self, has_other_specifiers: bool) -> Result<()> {
        let (token, next) = (self.peek(), self.peek_ahead(1));
        let is_old_declaration = self.scopes.is_file_scope() && !next.is(Punct::Less);
        match token.identifier() {
            Some(name)
                if next.identifier().is_some()
                    || next.is(Punct::Star)
                    || self.starts_type(1) && !Keyword::Attribute.matches(next) =>
            {
                return Err(self.undeclared(name, true, token.at));
            }
            Some(name) if !has_other_specifiers && !is_old_declaration => {
                return Err(self.undeclared(name, true, token.at));
            }
            None if !has_other_specifiers || token.kind == TokenKind::String => {
                return Err(self.expected(if self.scopes.is_file_scope() {
                    "a declaration"
                } else {
                    "a type"
                }));
            }
            _ => self.warn(token.at, "no type is given, so it is taken to be `int`"),
        }
        Ok(())
    }

    fn type_specifier(&mut self, base: &mut Base<'a>) -> Result<bool> {
        let token = self.peek();
        let ty = match token.keyword() {
            Some(keyword) if base.add(keyword) => {
                self.advance();
                return Ok(true);
            }
            Some(Keyword::Struct | Keyword::Union) => self.nested(Self::record_specifier)?,
            Some(Keyword::Enum) => self.nested(Self::enum_specifier)?,
            Some(Keyword::Typeof) => self.typeof_specifier()?,
            None if base.is_empty()
                && let Some(ty) = self.scopes.typedef(token.spelling) =>
            {
                self.advance();
                ty
            }
            _ => return Ok(false),
        };
        base.set_core(ty, false);
        Ok(true)
    }

    fn other_specifier(&mut self, found: &mut Specifiers<'a>) -> Result<bool> {
        let token = self.peek();
        match token.keyword() {
            Some(class) if is_class(class) => {
                if found.class.replace(class).is_some() {
                    return fail(token.at, "a declaration can have only one storage class");
                }
            }
            Some(Keyword::Inline) => found.attributes.inline = true,
            Some(Keyword::Noreturn) => found.attributes.noreturn = true,
            Some(Keyword::AutoType) => found.is_inferred = true,
            // Each SPU has a local store of its own, so every static object is thread-local.
            Some(Keyword::ThreadLocal | Keyword::Extension) => {}
            Some(Keyword::Alignas) => {
                self.advance();
                found.attributes.aligned =
                    found.attributes.aligned.max(self.parenthesised(Self::alignas_operand)?);
                return Ok(true);
            }
            _ => return Ok(false),
        }
        self.advance();
        Ok(true)
    }

    fn alignas_operand(&mut self) -> Result<Option<u32>> {
        if self.starts_type(0) {
            return Ok(Some(self.type_name()?.align()));
        }
        let value = self.conditional()?;
        self.alignment(value)
    }

    /// typeof-specifier = "typeof" "(" (type-name | expression) ")"
    fn typeof_specifier(&mut self) -> Result<Type<'a>> {
        self.advance();
        self.parenthesised(|p| {
            if p.starts_type(0) {
                return p.type_name();
            }
            let e = p.expression()?;
            if e.ty.is_variably_modified() {
                let value = p.check.value(e)?;
                p.pending_lengths.push(value);
            }
            Ok(Type { precision: None, ..e.ty })
        })
    }
}
