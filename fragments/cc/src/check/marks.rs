//! `SPU_ZONE`, `SPU_COUNT` and `SPU_PLOT`.

use spu_source::Span;

use super::Checker;
use super::call::check_count;
use crate::report::{Result, fail};
use crate::tree::{ExprKind, ExprRef};

const LONGEST_NAME: usize = spu_isa::marks::Mark::LONGEST_NAME;

impl<'a> Checker<'a, '_> {
    pub(super) fn zone(&mut self, values: &[ExprRef<'a>], at: Span) -> Result<ExprKind<'a>> {
        check_count("SPU_ZONE", 1, false, values.len(), at)?;
        Ok(ExprKind::Zone(self.mark_name("SPU_ZONE", values[0])?))
    }

    pub(super) fn counter(
        &mut self,
        is_plot: bool,
        values: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprKind<'a>> {
        let mark = if is_plot { "SPU_PLOT" } else { "SPU_COUNT" };
        check_count(mark, 2, false, values.len(), at)?;
        let name = self.mark_name(mark, values[0])?;
        if !values[1].ty.is_arithmetic() {
            return fail(values[1].at, format!("`{mark}` takes a number, not `{}`", values[1].ty));
        }
        Ok(ExprKind::Counter { name, is_plot, value: self.promote(values[1]) })
    }

    fn mark_name(&self, mark: &str, value: ExprRef<'a>) -> Result<&'a str> {
        let bytes = match value.kind {
            ExprKind::Address(place) => place.string_literal(),
            _ => None,
        };
        let text = bytes.map(String::from_utf8_lossy);
        match text.as_deref().map(|text| text.trim_end_matches('\0')) {
            Some(name) if (1..=LONGEST_NAME).contains(&name.len()) && !name.contains('\0') => {
                Ok(self.arena.alloc_str(name))
            }
            _ => fail(
                value.at,
                format!(
                    "the name of `{mark}` must be a string literal of 1 to {LONGEST_NAME} bytes"
                ),
            ),
        }
    }
}
