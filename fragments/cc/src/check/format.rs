//! Finds the arguments that `printf` and its kin would misread.

use spu_source::Diagnostic;

use super::Checker;
use crate::tree::{ExprKind, ExprRef};
use crate::types::{Signature, Type};

/// What a conversion reads. Types that travel alike are not told apart.
#[derive(Clone, Copy)]
enum Wanted {
    Word,
    LongLong,
    Double,
    String,
}

impl Wanted {
    fn accepts(self, ty: Type<'_>) -> bool {
        let size = ty.as_int_or_address().map(|int| int.size());
        match self {
            Wanted::Word => size == Some(4),
            Wanted::LongLong => size == Some(8),
            Wanted::Double => ty.is_float(),
            Wanted::String => ty.is_pointer(),
        }
    }

    /// Whether the text is sure to be wrong. Others may be meant, such as a vector's first word, or a
    /// `double`'s bits in hexadecimal.
    fn cannot_print(self, ty: Type<'_>) -> bool {
        match self {
            Wanted::Word | Wanted::String => ty.is_arithmetic() && ty.size() == Some(8),
            Wanted::LongLong | Wanted::Double => ty.is_scalar() && ty.size() == Some(4),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Wanted::Word => "a 32-bit value",
            Wanted::LongLong => "a 64-bit integer",
            Wanted::Double => "a floating-point number",
            Wanted::String => "a string",
        }
    }
}

/// Each argument that a format reads, with the text that reads it. `None` if it is not standard.
fn conversions(mut format: &str) -> Option<Vec<(&str, Wanted)>> {
    let mut found = Vec::new();
    while let Some(start) = format.find('%') {
        let length = format[start + 1..].find(|c| !"-+ #0123456789.*hljztL".contains(c))? + 2;
        let text = format.get(start..start + length)?;
        format = &format[start + length..];
        found.extend(text.matches('*').map(|_| (text, Wanted::Word)));
        let wanted = match text.chars().last()? {
            '%' => continue,
            'd' | 'i' | 'o' | 'u' | 'x' | 'X'
                if text.contains("ll") || text.contains(['j', 'L']) =>
            {
                Wanted::LongLong
            }
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'c' | 'p' | 'n' => Wanted::Word,
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => Wanted::Double,
            's' => Wanted::String,
            _ => return None,
        };
        found.push((text, wanted));
    }
    Some(found)
}

pub(super) fn literal_text<'a>(e: ExprRef<'a>) -> Option<&'a str> {
    let ExprKind::Address(place) = e.kind else { return None };
    std::str::from_utf8(place.string_literal()?).ok()
}

impl<'a> Checker<'a, '_> {
    pub(super) fn check_format(
        &mut self,
        format: Option<ExprRef<'a>>,
        signature: &Signature<'a>,
        arguments: &[ExprRef<'a>],
    ) {
        let Some(format) = format.filter(|_| signature.variadic) else { return };
        let Some(conversions) = literal_text(format).and_then(conversions) else { return };
        let mut values = arguments.iter().skip(signature.parameters.len());
        for (text, wanted) in conversions {
            let Some(value) = values.next() else {
                let message = format!("`{text}` has no argument");
                return self.reporter.mistake(Diagnostic::error(format.at, message));
            };
            if !wanted.accepts(value.ty) {
                let message =
                    format!("`{text}` prints {}, but this is `{}`", wanted.description(), value.ty);
                if wanted.cannot_print(value.ty) {
                    self.reporter.mistake(Diagnostic::error(value.at, message));
                } else {
                    self.reporter.warn(value.at, message);
                }
            }
        }
    }
}
