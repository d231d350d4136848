//! Zones and counters.

use spu_codegen::ir::{Emit, Mark, MarkKind, Number, Scalar, Value};
use spu_source::Span;

use super::function::Function;
use super::scalar;
use crate::tree::ExprRef;

impl<'a> Function<'a, '_, '_> {
    /// Adds a mark to the module, and gives its index.
    fn add_mark(&mut self, name: &str, kind: MarkKind, at: Span) -> u32 {
        let map = &self.unit.reporter.map;
        let place = map.user_line(map.outermost_call(at));
        let (file, line) = place.map(|(file, line)| (file.to_string(), line)).unwrap_or_default();
        let marks = &mut self.unit.output.module.marks;
        marks.push(Mark { name: name.into(), file, line, kind });
        marks.len() as u32 - 1
    }

    /// Puts the statements that follow in a zone. The end of their block closes it.
    pub fn open_zone(&mut self, name: &str, at: Span) {
        let mark = self.add_mark(name, MarkKind::Zone(None), at);
        self.scope = self.builder.open_zone(self.scope, mark);
    }

    pub fn count(&mut self, name: &str, is_plot: bool, value: ExprRef<'a>, at: Span) -> Value {
        let number = match scalar(value.ty) {
            Scalar::F32 => Number::F32,
            Scalar::F64 => Number::F64,
            Scalar::I64 => Number::I64,
            Scalar::U64 => Number::U64,
            Scalar::U32 => Number::U32,
            _ => Number::I32,
        };
        let kind = if is_plot { MarkKind::Plot(number) } else { MarkKind::Count(number) };
        let mark = self.add_mark(name, kind, at);
        let value = self.value(value);
        self.locate(at);
        self.builder.count(mark, value);
        self.builder.undefined()
    }
}
