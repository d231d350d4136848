//! Types as assembly symbols.

use std::fmt;

use super::{symbol, variants};
use crate::Type;

pub struct Symbols<'a>(pub &'a [Type]);

impl fmt::Display for Symbols<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Generated from Rust types.")?;
        for ty in self.0 {
            writeln!(f)?;
            for (name, value) in symbols(ty) {
                writeln!(f, ".equ {name}, {value}")?;
            }
        }
        Ok(())
    }
}

pub fn symbols(ty: &Type) -> impl Iterator<Item = (String, i64)> {
    let layout = [("SIZE", ty.size() as i64), ("ALIGN", ty.align() as i64)];
    let offsets = ty.fields().iter().map(|member| (member.name, member.offset as i64));
    let values = variants(ty).iter().map(|variant| (variant.name, variant.value));
    layout.into_iter().chain(offsets).chain(values).map(|(part, value)| (symbol(ty, part), value))
}
