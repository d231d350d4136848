//! Statements and blocks (C11 6.8).

use spu_source::Span;

use super::Parser;
use super::jump::Targets;
use crate::name::Keyword;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{ExprKind, ExprRef, Loop, Stmt, StmtKind, Switch};
use crate::types::Type;

impl<'a> Parser<'a, '_> {
    /// compound-statement = "{" block-item* "}", in the present scope
    pub(super) fn block_items(&mut self, block: &mut Vec<Stmt<'a>>) -> Result<()> {
        let open = self.peek().at;
        self.expect(Punct::OpenBrace)?;
        while !self.at(Punct::CloseBrace) && !self.at_end() {
            self.recovering(|p| p.block_item(block));
        }
        self.expect(Punct::CloseBrace)
            .map_err(|error| error.note_at(open, "this `{` is still open"))
    }

    /// block-item = label | local-labels | declaration | statement
    fn block_item(&mut self, block: &mut Vec<Stmt<'a>>) -> Result<()> {
        while self.eat(Keyword::Extension) {}
        if let Some(label) = self.label()? {
            block.push(label);
        } else if self.eat(Keyword::Label) {
            self.local_labels()?;
        } else if self.starts_declaration() && !self.at_statement_attributes() {
            self.declaration(block)?;
        } else if !self.eat(Punct::Semicolon) {
            block.push(self.unlabelled_statement()?);
        }
        Ok(())
    }

    /// Whether attributes come next that belong to a label or an empty statement.
    fn at_statement_attributes(&mut self) -> bool {
        let ahead = self.after_attributes(0);
        ahead > 0
            && (self.peek_ahead(ahead).is(Punct::Semicolon) || self.previous().is(Punct::Colon))
    }

    fn block(&self, statements: &[Stmt<'a>], at: Span) -> Stmt<'a> {
        match *statements {
            [only] if !matches!(only.kind, StmtKind::Declare(_)) => only,
            _ => Stmt { kind: StmtKind::Block(self.arena.alloc_slice_copy(statements)), at },
        }
    }

    /// Runs `rule` in a scope of its own, and gives what it appends as one statement.
    fn enclosed(
        &mut self,
        rule: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<Stmt<'a>> {
        let (at, mut block) = (self.peek().at, Vec::new());
        self.nested(|p| p.guarded(&mut block, rule))?;
        Ok(self.block(&block, at))
    }

    /// statement = label* unlabelled-statement
    fn statement(&mut self) -> Result<Stmt<'a>> {
        if self.at(Punct::OpenBrace) {
            return self.enclosed(Self::block_items);
        }
        self.enclosed(|p, block| {
            while let Some(label) = p.label()? {
                block.push(label);
            }
            p.unlabelled_statement().map(|statement| block.push(statement))
        })
    }

    fn unlabelled_statement(&mut self) -> Result<Stmt<'a>> {
        self.skip_attributes()?;
        let at = self.peek().at;
        let kind = match self.peek().keyword() {
            Some(Keyword::If) => self.scoped(Self::if_statement)?,
            Some(Keyword::Switch) => self.scoped(Self::switch_statement)?,
            Some(Keyword::While) => self.scoped(Self::while_statement)?,
            Some(Keyword::Do) => self.scoped(Self::do_statement)?,
            Some(Keyword::For) => return self.enclosed(Self::for_statement),
            _ if self.at(Punct::OpenBrace) => return self.enclosed(Self::block_items),
            _ => {
                let kind = self.simple_statement()?;
                self.expect_semicolon().map(|()| kind)?
            }
        };
        Ok(Stmt { kind, at })
    }

    /// simple-statement = jump | return-statement | asm-statement | expression?, before its ";"
    fn simple_statement(&mut self) -> Result<StmtKind<'a>> {
        match self.peek().keyword() {
            Some(Keyword::Goto | Keyword::Break | Keyword::Continue) => self.jump(),
            Some(Keyword::Return) => self.return_statement(),
            Some(Keyword::Asm) => self.asm_statement(),
            _ => Ok(self
                .optional_value(Punct::Semicolon)?
                .map_or(StmtKind::Block(&[]), StmtKind::Expression)),
        }
    }

    /// An expression, unless `end` comes first.
    fn optional_value(&mut self, end: Punct) -> Result<Option<ExprRef<'a>>> {
        if self.at(end) {
            return Ok(None);
        }
        let e = self.expression()?;
        self.check.value(e).map(Some)
    }

    /// An expression that is tested.
    fn test(&mut self) -> Result<ExprRef<'a>> {
        let is_bracketed = self.at(Punct::OpenParen);
        let e = self.expression()?;
        if matches!(e.kind, ExprKind::Assign(_, value) if value.constant().is_some())
            && !is_bracketed
        {
            self.warn(e.at, "this assigns a constant; `==` compares");
        }
        self.check.condition(e)
    }

    /// if-statement = "if" "(" expression ")" statement ("else" statement)?
    ///
    /// A chain of `else if` is read in a loop, so that its length is not nesting.
    fn if_statement(&mut self) -> Result<StmtKind<'a>> {
        let mut arms = Vec::new();
        let otherwise = loop {
            self.advance();
            arms.push((self.parenthesised(Self::test)?, self.statement()?));
            if !self.eat(Keyword::Else) {
                break None;
            } else if !self.at(Keyword::If) {
                break Some(&*self.arena.alloc(self.statement()?));
            }
        };
        Ok(StmtKind::If(self.arena.alloc_slice_copy(&arms), otherwise))
    }

    /// A statement in which `break` and `continue` lead to `targets`.
    fn statement_with(&mut self, targets: Targets<'a>) -> Result<Stmt<'a>> {
        let outer = std::mem::replace(&mut self.jumps()?.targets, targets);
        let statement = self.statement();
        self.jumps()?.targets = outer;
        statement
    }

    /// switch-statement = "switch" "(" expression ")" statement
    fn switch_statement(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        let value = self.parenthesised(Self::expression)?;
        let value = self.check.value(value)?;
        let value = self.check.promote(value);
        let Some(int) = value.ty.as_int() else {
            return fail(value.at, format!("a `switch` needs an integer, not `{}`", value.ty));
        };
        let exit = self.new_label()?;
        let jumps = self.jumps()?;
        jumps.open_switch(int);
        let targets = Targets { exit: Some(exit), ..jumps.targets };
        let body = self.statement_with(targets);
        let (cases, default) =
            self.jumps()?.switches.pop().map(|open| (open.cases, open.default)).unwrap_or_default();
        let cases = self.arena.alloc_slice_fill_iter(cases.into_values());
        Ok(StmtKind::Switch(self.arena.alloc(Switch {
            value,
            cases,
            default: default.unwrap_or(exit),
            body: body?,
            exit,
        })))
    }

    fn loop_body(
        &mut self,
        condition: Option<ExprRef<'a>>,
        step: Option<ExprRef<'a>>,
    ) -> Result<Loop<'a>> {
        let (next, exit) = (self.new_label()?, self.new_label()?);
        let body = self.statement_with(Targets { exit: Some(exit), next: Some(next) })?;
        Ok(Loop { condition, tests_first: true, body, step, next, exit })
    }

    /// while-statement = "while" "(" expression ")" statement
    fn while_statement(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        let condition = self.parenthesised(Self::test)?;
        Ok(StmtKind::Loop(self.arena.alloc(self.loop_body(Some(condition), None)?)))
    }

    /// do-statement = "do" statement "while" "(" expression ")" ";"
    fn do_statement(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        let body = self.loop_body(None, None)?;
        if !self.eat(Keyword::While) {
            return Err(self.expected("`while`"));
        }
        let condition = Some(self.parenthesised(Self::test)?);
        self.expect_semicolon()?;
        Ok(StmtKind::Loop(self.arena.alloc(Loop { condition, tests_first: false, ..body })))
    }

    /// for-statement = "for" "(" (declaration | expression? ";") expression? ";" expression? ")" statement
    fn for_statement(&mut self, block: &mut Vec<Stmt<'a>>) -> Result<()> {
        let at = self.advance().at;
        self.expect(Punct::OpenParen)?;
        if self.starts_declaration() {
            self.declaration(block)?;
        } else {
            block.extend(self.optional_value(Punct::Semicolon)?.map(Stmt::expression));
            self.expect(Punct::Semicolon)?;
        }
        let condition = if self.at(Punct::Semicolon) { None } else { Some(self.test()?) };
        self.expect(Punct::Semicolon)?;
        let step = self.optional_value(Punct::CloseParen)?;
        self.expect(Punct::CloseParen)?;
        block.push(Stmt {
            kind: StmtKind::Loop(self.arena.alloc(self.loop_body(condition, step)?)),
            at,
        });
        Ok(())
    }

    /// return-statement = "return" expression?
    fn return_statement(&mut self) -> Result<StmtKind<'a>> {
        let at = self.advance().at;
        let function = self.function(at)?;
        let (name, result) = (function.name, function.signature.result);
        let value = match self.optional_value(Punct::Semicolon)? {
            Some(value) if result.is_void() => {
                if !value.ty.is_void() {
                    self.warn(
                        value.at,
                        format!("`{name}` returns `void`, so this value is dropped"),
                    );
                }
                Some(self.check.cast(value, Type::VOID, at)?)
            }
            Some(value) => {
                Some(self.check.coerce(value, result, format_args!("the result of `{name}`"))?)
            }
            None => {
                if !result.is_void() {
                    self.warn(at, format!("`{name}` should return `{result}`"));
                }
                None
            }
        };
        Ok(StmtKind::Return(value, self.jumps()?.guard))
    }

    /// statement-expression = compound-statement, within brackets. Its last statement gives its value.
    pub(super) fn statement_expression(&mut self) -> Result<ExprRef<'a>> {
        let (at, mut block) = (self.peek().at, Vec::new());
        let recoveries = self.recoveries;
        let outer_tallest = std::mem::take(&mut self.check.tallest);
        let value = self.in_region(|p| {
            p.guarded(&mut block, |p, block| {
                p.block_items(block)?;
                let Some(Stmt { kind: StmtKind::Expression(last), .. }) = block.last_mut() else {
                    return Ok(None);
                };
                let value;
                (*last, value) = p.check.share(last);
                Ok(Some(value))
            })
        })?;
        if let Some(cause) =
            self.check.reporter.last_error().filter(|_| self.recoveries > recoveries)
        {
            return Err(cause);
        }
        let depth = self.check.tallest;
        self.check.tallest = depth.max(outer_tallest);
        let body = self.arena.alloc_slice_copy(&block);
        let ty = value.map_or(Type::VOID, |value| value.ty);
        Ok(self.check.node(ExprKind::Statements { body, value, depth }, ty, self.since(at)))
    }
}
