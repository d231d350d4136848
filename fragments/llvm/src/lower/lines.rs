//! From debug locations to lines, and to the scopes of blocks, zones and inlined calls.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spu_codegen::ir::{Emit, Line, Linkage};

use super::function::Function;
use super::symbol_name;
use crate::syntax::{Meta, Node};

/// How far a chain of blocks and inlined calls is followed.
const DEEPEST: u32 = 300;

/// A line and a column.
type Position = (u32, u32);

/// What tells one node from another.
type Number = Option<u32>;

/// A block or a function of the source, and the call at which it was inlined.
#[derive(Clone)]
pub struct Context<'a> {
    pub scope: Rc<Node<'a>>,
    pub call: Option<Rc<Node<'a>>>,
}

#[derive(Default)]
pub struct Scopes {
    /// The blocks that declare something.
    pub declaring: FxHashSet<Number>,
    /// Where each zone of a block starts, in the source and in the flow, and its mark.
    zones: FxHashMap<Number, Vec<(Position, usize, u32)>>,
    /// The scope of each block and call, or of one of its zones.
    opened: FxHashMap<(Number, Number, Option<u32>), u32>,
    depth: u32,
}

fn position(node: &Node) -> Position {
    (node.number("line"), node.number("column"))
}

impl<'a> Function<'a, '_, '_> {
    /// Credits the instructions that follow to a location. One without a line of the user's changes
    /// nothing in the user's function.
    pub fn locate(&mut self, location: &Meta<'a>) {
        let Some(location) = self.unit.source.node(location) else { return };
        let line = self.line_at(&location);
        if line != Line::NONE
            || self.builder.function().line == Line::NONE && location.number("line") > 0
        {
            self.builder.set_line(line);
            self.unit.line = line;
        }
    }

    /// The context of a location.
    pub fn context(&self, location: &Node<'a>) -> Option<Context<'a>> {
        let source = self.unit.source;
        Some(Context {
            scope: source.child(location, "scope")?,
            call: source.child(location, "inlinedAt"),
        })
    }

    /// Notes a zone that lasts from a location to the end of its block.
    pub fn add_zone(&mut self, location: &Node<'a>, mark: u32) {
        let Some(Context { scope, .. }) = self.context(location) else { return };
        let zones = self.scopes.zones.entry(scope.number).or_default();
        zones.push((position(location), self.flow.current, mark));
        zones.sort_unstable();
    }

    /// The innermost line of the user's that a location is at, without a scope.
    pub fn place_of(&mut self, location: Rc<Node<'a>>) -> Line {
        let source = self.unit.source;
        let calls = std::iter::successors(Some(location), |it| source.child(it, "inlinedAt"));
        let line = calls.take(DEEPEST as usize).find_map(|location| {
            let file = self.unit.file_of(&*source.child(&location, "scope")?)?;
            Some(Line { file, number: location.number("line"), scope: 0 })
        });
        line.unwrap_or(Line::NONE)
    }

    /// The same with its scope.
    fn line_at(&mut self, location: &Node<'a>) -> Line {
        let Some(context) = self.context(location).filter(|_| self.scopes.depth < DEEPEST) else {
            return Line::NONE;
        };
        self.scopes.depth += 1;
        let line = match (self.unit.file_of(&context.scope), location.number("line")) {
            (Some(file), number @ 1..) => {
                Line { file, number, scope: self.scope_at(&context, position(location)) }
            }
            _ => context.call.map_or(Line::NONE, |call| self.line_at(&call)),
        };
        self.scopes.depth -= 1;
        line
    }

    fn scope_at(&mut self, context: &Context<'a>, at: Position) -> u32 {
        let mut scope = self.scope_of(context);
        let Scopes { zones, opened, .. } = &mut self.scopes;
        let zones = zones.get(&context.scope.number).into_iter().flatten();
        // A later `case` is not in it, since that can be reached without passing it.
        for &(.., mark) in zones.filter(|zone| zone.0 <= at && self.flow.has_passed(zone.1)) {
            let key =
                (context.scope.number, context.call.as_ref().and_then(|it| it.number), Some(mark));
            scope = *opened.entry(key).or_insert_with(|| self.builder.open_zone(scope, mark));
        }
        scope
    }

    pub fn scope_of(&mut self, context: &Context<'a>) -> u32 {
        let key = (context.scope.number, context.call.as_ref().and_then(|it| it.number), None);
        if let Some(&scope) = self.scopes.opened.get(&key) {
            return scope;
        } else if self.scopes.depth >= DEEPEST {
            return 0;
        }
        self.scopes.depth += 1;
        let scope = self.open(context);
        self.scopes.depth -= 1;
        self.scopes.opened.insert(key, scope);
        scope
    }

    fn open(&mut self, Context { scope, call }: &Context<'a>) -> u32 {
        if scope.kind != "DISubprogram" {
            let Some(outer) = self.unit.source.child(scope, "scope") else { return 0 };
            let outer =
                self.scope_at(&Context { scope: outer, call: call.clone() }, position(scope));
            let declares = self.scopes.declaring.contains(&scope.number);
            return if declares { self.builder.open_scope(outer) } else { outer };
        }
        let is_the_users = self.unit.line_of(scope) != Line::NONE;
        let Some(call) = call else {
            // The body has a scope, since the prologue is told from it by having none.
            return if is_the_users { self.builder.open_scope(0) } else { 0 };
        };
        let line = self.line_at(call);
        if !is_the_users {
            return line.scope;
        }
        let linkage_name = Some(scope.word("linkageName")).filter(|it| !it.is_empty());
        let name = symbol_name(linkage_name.unwrap_or(scope.word("name")));
        self.unit.describe_function(scope, &name);
        let symbol = self.unit.module.declare(name, Linkage::Internal);
        self.builder.open_call(symbol, line)
    }
}
