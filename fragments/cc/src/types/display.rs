//! Types as C spells them.

use std::fmt;

use super::{Kind, Length, Qualifiers, Signature, Type};
use crate::name::Name;

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(spell(*self, String::new()).trim_end())
    }
}

/// `ty` wrapped around a declarator.
fn spell(ty: Type<'_>, declarator: String) -> String {
    let qualifiers = spell_qualifiers(ty.qualifiers);
    let tagged = |keyword: &str, tag: Option<Name<'_>>| {
        format!("{keyword} {}", tag.map_or("<anonymous>", Name::text))
    };
    let base = match (ty.typedef, ty.kind) {
        (Some(typedef), _) => typedef.name.to_string(),
        (_, Kind::Void) => "void".to_owned(),
        (_, Kind::Int(int)) => int.spelling().to_owned(),
        (_, Kind::Wide { is_signed: true }) => "__int128".to_owned(),
        (_, Kind::Wide { is_signed: false }) => "unsigned __int128".to_owned(),
        (_, Kind::Float(float)) => float.spelling().to_owned(),
        (_, Kind::Vector(lane)) => format!("vector {}", Type::of_lane(lane)),
        (_, Kind::Enum(enumeration)) => tagged("enum", enumeration.tag),
        _ if let Some(float) = ty.as_complex() => format!("_Complex {}", float.spelling()),
        (_, Kind::Record(record)) => tagged(record.keyword(), record.tag),
        (_, Kind::Pointer(target)) => {
            let inner = format!("*{qualifiers}{declarator}");
            let binds_tighter =
                target.typedef.is_none() && (target.is_array() || target.is_function());
            return spell(
                *target,
                if binds_tighter { format!("({})", inner.trim_end()) } else { inner },
            );
        }
        (_, Kind::Array(array)) => {
            let length = match array.length {
                Length::Fixed(length) => length.to_string(),
                Length::Unknown => String::new(),
                Length::Variable(_) => "*".to_owned(),
            };
            return spell(array.element, format!("{declarator}[{length}]"));
        }
        (_, Kind::Function(signature)) => {
            return spell(
                signature.result,
                format!("{declarator}({})", spell_parameters(signature)),
            );
        }
    };
    format!("{qualifiers}{base} {declarator}")
}

fn spell_qualifiers(qualifiers: Qualifiers) -> String {
    let Qualifiers { constant, volatile, restrict, far } = qualifiers;
    let words =
        [(far, "__ea "), (constant, "const "), (volatile, "volatile "), (restrict, "restrict ")];
    words.iter().filter(|word| word.0).map(|word| word.1).collect()
}

fn spell_parameters(signature: &Signature<'_>) -> String {
    let mut parts: Vec<_> = signature.parameters.iter().map(Type::to_string).collect();
    if signature.variadic {
        parts.push("...".to_owned());
    }
    if parts.is_empty() && signature.prototyped { "void".to_owned() } else { parts.join(", ") }
}
