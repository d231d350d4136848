//! Describes the inside of a function: its parameters, blocks, variables and inlined calls.

use std::ops::Range;

use gimli::write::{Address, AttributeValue, Expression, RangeList, UnitEntryId};
use spu_asm::debug::{Body, Call, Home, Variable};

use super::declarations::Describer;

impl Describer<'_> {
    /// Fills in the entry of a function whose code ends at `end`.
    pub(super) fn body(&mut self, function: UnitEntryId, body: &Body, end: u32) {
        let mut frame_base = Expression::new();
        frame_base.op(gimli::DW_OP_call_frame_cfa);
        self.set(function, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        let mut entries = vec![function; body.scopes.len()];
        for (index, (scope, code)) in body.scopes.iter().zip(self.code(body, end)).enumerate() {
            if index > 0 {
                if code.is_empty() {
                    continue;
                }
                let parent = entries[scope.parent];
                entries[index] = match &scope.call {
                    Some(call) => self.inlined_call(parent, call),
                    None => self.unit.add(parent, gimli::DW_TAG_lexical_block),
                };
                self.ranges(entries[index], &code);
            }
            let holds_parameters = index == 0 || scope.call.is_some();
            for variable in &scope.variables {
                self.variable(entries[index], variable, holds_parameters);
            }
        }
    }

    /// The addresses of each scope, with those of the scopes inside it.
    fn code(&self, body: &Body, end: u32) -> Vec<Vec<Range<u32>>> {
        let starts = body.stretches.iter().filter_map(|stretch| {
            let start = self.linked.address_of(&stretch.label)?.checked_add(stretch.offset)?;
            Some((start, stretch.scope))
        });
        let starts: Vec<_> = starts.collect();
        let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([end]);
        let mut code = vec![Vec::<Range<u32>>::new(); body.scopes.len()];
        for (&(start, mut scope), end) in starts.iter().zip(ends) {
            while scope > 0 && start < end {
                match code[scope].last_mut().filter(|last| last.end == start) {
                    Some(last) => last.end = end,
                    None => code[scope].push(start..end),
                }
                scope = body.scopes[scope].parent;
            }
        }
        code
    }

    fn ranges(&mut self, entry: UnitEntryId, code: &[Range<u32>]) {
        let range = |range: &Range<u32>| gimli::write::Range::StartLength {
            begin: Address::Constant(range.start.into()),
            length: range.len() as u64,
        };
        let list = self.unit.ranges.add(RangeList(code.iter().map(range).collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn inlined_call(&mut self, parent: UnitEntryId, call: &Call) -> UnitEntryId {
        let entry = self.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
        if let Some(origin) = self.inlined_function(&call.symbol) {
            self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        }
        if let Some((file, line)) = &call.place {
            self.file(entry, gimli::DW_AT_call_file, file);
            self.number(entry, gimli::DW_AT_call_line, *line);
        }
        entry
    }

    fn variable(&mut self, scope: UnitEntryId, variable: &Variable, is_parameter: bool) {
        let tag =
            if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.unit.add(scope, tag);
        self.name(entry, &variable.name);
        self.type_of(entry, variable.ty);
        self.number(entry, gimli::DW_AT_decl_line, variable.line);
        if let Some(location) = variable.home.as_ref().and_then(|home| self.location(home)) {
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }

    fn location(&self, home: &Home) -> Option<Expression> {
        let mut location = Expression::new();
        match *home {
            Home::Static(ref symbol) => {
                location.op_addr(Address::Constant(self.linked.address_of(symbol)?.into()));
            }
            Home::Frame { offset, align, indirect } => {
                location.op_fbreg(i64::from(offset) + i64::from(align) - 16);
                if align > 16 {
                    location.op_constu(align.wrapping_neg().into());
                    location.op(gimli::DW_OP_and);
                }
                if indirect {
                    location.op_deref();
                }
            }
        }
        Some(location)
    }
}
