//! `#[spu(...)]` settings and doc comments.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, LitInt, LitStr, Meta, Path, Result};

/// Nothing in a local store can be aligned more strictly than a fragment is.
const MAX_ALIGN: usize = 128;

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue \
    default do double else enum extern false float for goto if inline int long nullptr register \
    restrict return short signed sizeof static static_assert struct switch thread_local true \
    typedef typeof union unsigned vector void volatile while _Alignas _Alignof _Atomic _Bool \
    _Complex _Generic _Noreturn _Static_assert _Thread_local";

/// What the attributes stand on.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Struct,
    Field,
    Enum,
    Variant,
}

pub struct Attributes {
    pub c_name: String,
    pub doc: String,
    /// The least alignment; 1 unless set.
    pub align: usize,
    /// A field that is never checked.
    pub any_bits: bool,
    pub data_crate: Option<Path>,
}

impl Attributes {
    pub fn parse(ident: &Ident, attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut name = (ident.unraw().to_string(), ident.span());
        let mut align = 1;
        let mut any_bits = false;
        let mut data_crate = None;
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("spu")) {
            attribute.parse_nested_meta(|meta| {
                if meta.path.is_ident("name") {
                    let text: LitStr = meta.value()?.parse()?;
                    name = (text.value(), text.span());
                } else if meta.path.is_ident("align") {
                    if !matches!(place, Place::Struct | Place::Field) {
                        return Err(meta.error("`align` is for structs and their fields"));
                    }
                    align = parse_align(&meta.value()?.parse()?)?;
                } else if meta.path.is_ident("any_bits") {
                    if place != Place::Field {
                        return Err(meta.error("`any_bits` is for the fields of a struct"));
                    }
                    any_bits = true;
                } else if meta.path.is_ident("crate")
                    && matches!(place, Place::Struct | Place::Enum)
                {
                    data_crate = Some(meta.value()?.parse::<LitStr>()?.parse()?);
                } else {
                    return Err(meta.error(
                        "unknown setting; expected `name = \"...\"`, `align = N` or `any_bits`",
                    ));
                }
                Ok(())
            })?;
        }
        let (c_name, span) = name;
        check_c_name(&c_name, span, place)?;
        Ok(Self { c_name, doc: doc_comment(attributes), align, any_bits, data_crate })
    }
}

fn parse_align(literal: &LitInt) -> Result<usize> {
    let align: usize = literal.base10_parse()?;
    if !align.is_power_of_two() || align > MAX_ALIGN {
        let message = format!("the alignment must be a power of two up to {MAX_ALIGN}");
        return Err(Error::new(literal.span(), message));
    }
    Ok(align)
}

fn check_c_name(name: &str, span: Span, place: Place) -> Result<()> {
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // A variant's name appears in C only after its enum's.
    let is_keyword = place != Place::Variant && C_KEYWORDS.split(' ').any(|word| word == name);
    let problem = match (is_identifier, is_keyword) {
        (false, _) => "is not a C identifier",
        (true, true) => "is a keyword in SPU C",
        (true, false) => return Ok(()),
    };
    let fix = "rename it, or give it another name in C with `#[spu(name = \"...\")]`";
    Err(Error::new(span, format!("`{name}` {problem}; {fix}")))
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let texts = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}
