//! Notes which variables each part of a function can see, for a debugger.

use spu_codegen::ir::{self, Emit, Home, Line, Op};

use super::SymbolKey;
use super::function::{Function, Local};
use crate::OptLevel;
use crate::tree::{Expr, ExprKind, Object, Stmt, StmtKind};

impl<'a> Function<'a, '_, '_> {
    /// Lowers the statements of a block, and then whatever `finish` adds while they are in scope.
    /// Unless it `ends_locals`, they live until the function returns.
    pub fn block<T>(
        &mut self,
        statements: &[Stmt<'a>],
        ends_locals: bool,
        finish: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope;
        // The body always has a scope, since the prologue is told from it by having none.
        let is_wanted =
            outer == 0 || statements.iter().any(|it| matches!(it.kind, StmtKind::Declare(_)));
        if is_wanted && self.builder.function().line != Line::NONE {
            self.scope = self.builder.open_scope(outer);
        }
        let outer_locals = self.living.len();
        let own = self.scope;
        for statement in statements {
            match statement.kind {
                // A zone ends with its `case`.
                StmtKind::Label(label) if self.cases.contains(&label.id) => {
                    self.scope = own;
                    self.statement(statement);
                }
                StmtKind::Expression(&Expr { kind: ExprKind::Zone(name), at, .. }) => {
                    self.open_zone(name, at)
                }
                _ => self.statement(statement),
            }
        }
        let result = finish(self);
        self.end_locals(outer_locals, ends_locals);
        self.scope = outer;
        result
    }

    /// Adds a variable to the present scope, unless it is the toolchain's own.
    pub fn declare(&mut self, object: &'a Object<'a>) {
        if object.name.is_some_and(|name| !name.text().starts_with("__") || self.scope == 0)
            && self.builder.function().line != Line::NONE
        {
            self.declared.push((self.scope, object));
        }
    }

    /// Ends the function, and tells its scopes where their variables are.
    pub fn finish(self, inlining: ir::Inlining) -> ir::Function {
        let mut function = self.builder.finish(inlining);
        for (scope, object) in self.declared {
            let home = match self.locals.get(&object.id) {
                Some(&Local::Slot(slot)) if object.ty().has_variable_size() => Home::Behind(slot),
                Some(&Local::Slot(slot)) => Home::Slot(slot),
                Some(&Local::Address(address)) => {
                    let (base, offset) = function.split_offset(address);
                    match function[base].op {
                        Op::SlotAddress(slot) => Home::Slot(slot),
                        _ => Home::Incoming(offset),
                    }
                }
                None => (self.unit.symbols.get(&SymbolKey::Private(object.id)))
                    .map_or(Home::Nowhere, |&symbol| Home::Static(symbol)),
            };
            // Even at -O0 an `always_inline` function's variables leave memory, as they may have to
            // become immediates. A struct or a pointer to one, such as an update's `self`, need not.
            let is_struct = object.ty().pointee().unwrap_or(object.ty()).as_record().is_some();
            if let (OptLevel::O0, true, Home::Slot(slot)) = (self.unit.level, is_struct, home) {
                function[slot].pinned = true;
            }
            let variables = &mut self.unit.variables;
            function.scopes[scope as usize].variables.push((variables.len() as u32, home));
            variables.push(object);
        }
        function
    }
}
