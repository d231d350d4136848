//! GNU attributes. One that changes a program's meaning is obeyed or refused, never ignored.

use spu_source::Span;

use super::Parser;
use crate::limits;
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::Punct;
use crate::tree::{Attributes, ExprKind, ExprRef, LAST_PRIORITY};
use crate::types::{Int, Kind, Member, QUADWORD, Type};

const OBEYED: &str = "alias aligned always_inline cleanup common constructor copy deprecated destructor \
    format gnu_inline mode naked noclone nocommon noinline noipa noreturn no_sanitize no_sanitize_address \
    packed returns_twice section spu_vector transparent_union used vector_size weak weakref";

/// Hints and promises, which a compiler is free to make nothing of.
const IGNORED: &str = "access alloc_align alloc_size artificial assume_aligned cold const \
    designated_init error externally_visible fallthrough flatten format_arg gcc_struct hot leaf \
    malloc may_alias no_icf no_instrument_function no_reorder \
    no_stack_protector nonnull nonstring nothrow optimize pure returns_nonnull sentinel \
    target tls_model unused visibility warn_unused_result warning";

const REFUSED: &str = "ifunc interrupt ms_struct scalar_storage_order";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

/// `__name__` is the same as `name`.
fn plain(name: &str) -> &str {
    name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(name)
}

pub fn knows_attribute(name: &str) -> bool {
    is_in(OBEYED, plain(name)) || is_in(IGNORED, plain(name))
}

impl<'a> Parser<'a, '_> {
    /// attributes = ("__attribute__" "(" "(" attribute? ("," attribute?)* ")" ")")*
    pub(super) fn attributes(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        while self.eat(Keyword::Attribute) {
            self.parenthesised(|p| p.parenthesised(|p| p.separated(|p| p.attribute(into))))?;
        }
        Ok(())
    }

    /// Reads attributes where none has any effect.
    pub(super) fn skip_attributes(&mut self) -> Result<()> {
        self.attributes(&mut Attributes::default())
    }

    /// attribute = name ("(" arguments ")")?
    fn attribute(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        let Some(name) = self.peek().name() else { return Ok(()) };
        let at = self.advance().at;
        match plain(name.text()) {
            "aligned" if self.at(Punct::OpenParen) && !self.peek_ahead(1).is(Punct::CloseParen) => {
                let value = self.parenthesised(Self::conditional)?;
                into.aligned = into.aligned.max(self.alignment(value)?);
            }
            "aligned" => into.aligned = into.aligned.max(Some(QUADWORD)),
            "alias" => into.alias = Some(self.parenthesised(Self::symbol_name)?),
            "always_inline" => into.always_inline = true,
            "cleanup" => into.cleanup = Some(self.parenthesised(Self::identifier)?.0),
            "common" => into.common = Some(true),
            "nocommon" => into.common = Some(false),
            "constructor" => into.constructor = Some(self.priority()?),
            "copy" => self.parenthesised(|p| p.copy_attributes(into))?,
            "destructor" => into.destructor = Some(self.priority()?),
            "naked" => into.naked = true,
            "deprecated" => into.deprecated = true,
            "format" if plain(self.peek_ahead(1).text()) == "printf" => {
                into.format =
                    self.peek_ahead(3).text().parse::<u8>().ok().and_then(|n| n.checked_sub(1));
            }
            "gnu_inline" => into.gnu_inline = true,
            "mode" => self.parenthesised(|p| p.mode(into))?,
            "noinline" | "noipa" => into.noinline = true,
            "noreturn" => into.noreturn = true,
            "no_sanitize" | "no_sanitize_address" => into.unchecked = true,
            "packed" => into.packed = true,
            "returns_twice" => into.returns_twice = true,
            "section" => into.section = Some(self.parenthesised(Self::section_name)?),
            "spu_vector" => into.vector = Some(at),
            "transparent_union" => into.transparent = true,
            "used" => into.used = true,
            "vector_size" => match self.parenthesised(|p| p.constant("a vector's size"))? {
                16 => into.vector = Some(at),
                size => {
                    return Err(unsupported(at, format!("a vector of {size} bytes"))
                        .note("the SPU's have 16"));
                }
            },
            "weak" => into.weak = true,
            "weakref" if self.at(Punct::OpenParen) => {
                (into.weak, into.symbol) = (true, Some(self.parenthesised(Self::symbol_name)?));
            }
            "weakref" => return Err(unsupported(at, "`weakref` without its target in brackets")),
            refused if is_in(REFUSED, refused) => {
                return Err(unsupported(at, format!("the attribute `{refused}`")));
            }
            known if knows_attribute(known) => {}
            unknown => self.warn(at, format!("the unknown attribute `{unknown}` is ignored")),
        }
        self.skip_group(Punct::OpenParen, Punct::CloseParen);
        Ok(())
    }

    /// How many tokens ahead the attributes that start `ahead` tokens ahead end.
    pub(super) fn after_attributes(&mut self, ahead: usize) -> usize {
        let start = self.position;
        self.position += ahead;
        while self.eat(Keyword::Attribute) {
            self.skip_group(Punct::OpenParen, Punct::CloseParen);
        }
        std::mem::replace(&mut self.position, start) - start
    }

    /// `copy(name)` takes what is said of a function's behaviour or a variable's place, but not of linkage.
    fn copy_attributes(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        let named = self.expression()?;
        let ExprKind::Object(object) = named.kind else {
            return Err(unsupported(named.at, "`copy` of anything but a name"));
        };
        let Attributes { aligned, format, noreturn, returns_twice, section, .. } =
            object.attributes.get();
        let none = Attributes::default();
        *into =
            into.merge(Attributes { aligned, format, noreturn, returns_twice, section, ..none });
        Ok(())
    }

    /// priority = ("(" constant ")")?
    fn priority(&mut self) -> Result<u16> {
        let at = self.peek().at;
        if !self.at(Punct::OpenParen) || self.peek_ahead(1).is(Punct::CloseParen) {
            return Ok(LAST_PRIORITY);
        }
        let priority = self.parenthesised(|p| p.constant("a priority"))?;
        u16::try_from(priority).or_else(|_| fail(self.since(at), "a priority is from 0 to 65535"))
    }

    /// A string that names a section. Some code slips flags for the assembler in after a comma.
    fn section_name(&mut self) -> Result<Name<'a>> {
        let (at, text) = (self.peek().at, self.text()?);
        let name = text.split(',').next().unwrap_or_default().trim();
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_.$-".contains(c)) {
            return fail(at, "this name can have only letters, digits, `_`, `.`, `-` and `$`");
        }
        Ok(self.names.intern(name))
    }

    /// A string that names a symbol in the assembly.
    pub(super) fn symbol_name(&mut self) -> Result<Name<'a>> {
        let (at, text) = (self.peek().at, self.text()?);
        if text.is_empty() || !text.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c)) {
            return fail(at, "this name can have only letters, digits, `_`, `.` and `$`");
        }
        Ok(self.names.intern(&text))
    }

    /// A machine mode: the size of a number, or a vector of the declared type.
    fn mode(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        let (name, at) = self.identifier()?;
        let (size, is_vector) = match plain(name.text()) {
            "QI" | "byte" => (Some(1), false),
            "HI" => (Some(2), false),
            "SI" | "SF" | "word" | "pointer" => (Some(4), false),
            "DI" | "DF" => (Some(8), false),
            "TI" => (Some(16), false),
            "V16QI" => (Some(1), true),
            "V8HI" => (Some(2), true),
            "V4SI" => (Some(4), true),
            "V2DI" => (Some(8), true),
            "V4SF" | "V2DF" => (None, true),
            mode => return Err(unsupported(at, format!("the mode `{mode}`"))),
        };
        into.mode = size;
        into.vector = into.vector.or(is_vector.then_some(at));
        Ok(())
    }

    /// The value of `aligned` or `_Alignas`. Zero asks for nothing.
    pub(super) fn alignment(&mut self, e: ExprRef<'a>) -> Result<Option<u32>> {
        match u32::try_from(self.check.integer_value(e, "an alignment")?) {
            Ok(0) => Ok(None),
            Ok(align) if align.is_power_of_two() && align <= limits::ALIGNMENT => Ok(Some(align)),
            _ => fail(
                e.at,
                format!("an alignment must be a power of two, at most {}", limits::ALIGNMENT),
            ),
        }
    }
}

/// A declaration's base type, after the attributes that replace it with another.
pub fn apply_to_base<'a>(mut ty: Type<'a>, attributes: &Attributes<'a>) -> Result<Type<'a>> {
    let qualifiers = ty.qualifiers;
    if let (Some(size), Some(int)) = (attributes.mode, ty.as_int()) {
        let is_signed = int.is_signed();
        let kind = match size {
            16 => Kind::Wide { is_signed },
            _ => Kind::Int(Int::of_size(size, is_signed)),
        };
        ty = Type { qualifiers, ..kind.into() };
    }
    if let Some(size) = attributes.mode.filter(|_| ty.is_float()) {
        ty = Type { qualifiers, ..if size == 4 { Type::FLOAT } else { Type::DOUBLE } };
    }
    attributes.vector.map_or(Ok(ty), |at| vector_of(ty, at))
}

/// Such a union is passed as its first member is, which for words is how any union is passed.
pub fn make_transparent(ty: Type<'_>, at: Span) -> Result<()> {
    let is_word = |member: &Member<'_>| member.ty.is_scalar() && member.ty.size() == Some(4);
    match ty.as_record().filter(|record| record.is_union && record.members().iter().all(is_word)) {
        Some(union) => union.is_transparent.set(true),
        None => {
            return Err(unsupported(at, "`transparent_union` on anything but a union of words"));
        }
    }
    Ok(())
}

pub fn vector_of(element: Type<'_>, at: Span) -> Result<Type<'_>> {
    match element.as_lane() {
        Some(lane) => Ok(Type { qualifiers: element.qualifiers, ..lane.into() }),
        None => fail(at, format!("there is no vector of `{element}`")),
    }
}
