//! Labels and jumps, and the scopes that a jump may not enter.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Span};

use super::Parser;
use super::declaration::defined_twice;
use super::scope::{Meaning, Space};
use crate::name::{Keyword, Name};
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{Case, Guard, Label, Object, Release, Stmt, StmtKind, Storage};
use crate::types::{Int, Type};

const GUARDED: &str = "the scope of a variable-length array, or of a variable with a `cleanup`";

/// What the jumps of one function need to know.
#[derive(Default)]
pub struct Jumps<'a> {
    named: FxHashMap<Name<'a>, &'a Label<'a>>,
    uses: Vec<Use<'a>>,
    /// The labels that `&&` has named, and by id the number that stands for each one's address.
    addressed: Vec<&'a Label<'a>>,
    addresses: FxHashMap<u32, u32>,
    /// The token positions of the first and last `goto *`.
    computed: Option<(usize, usize)>,
    /// The tokens of each statement expression, which no jump may enter.
    regions: Vec<Range<usize>>,
    region: Option<usize>,
    region_of_label: FxHashMap<u32, usize>,
    pub guard: Option<&'a Guard<'a>>,
    pub targets: Targets<'a>,
    pub switches: Vec<OpenSwitch<'a>>,
}

/// Where `break` and `continue` lead.
#[derive(Clone, Copy, Default)]
pub struct Targets<'a> {
    pub exit: Option<&'a Label<'a>>,
    pub next: Option<&'a Label<'a>>,
}

pub struct OpenSwitch<'a> {
    int: Int,
    /// By their lowest values.
    pub cases: BTreeMap<i128, Case<'a>>,
    pub default: Option<&'a Label<'a>>,
    guard: Option<&'a Guard<'a>>,
    region: Option<usize>,
}

struct Use<'a> {
    label: &'a Label<'a>,
    name: Name<'a>,
    at: Span,
    /// The token position of a `goto`, and the guard in scope there. `None` for `&&`.
    from: Option<(usize, Option<&'a Guard<'a>>)>,
}

impl<'a> Jumps<'a> {
    pub fn open_switch(&mut self, int: Int) {
        let (guard, region) = (self.guard, self.region);
        self.switches.push(OpenSwitch {
            int,
            cases: BTreeMap::new(),
            default: None,
            guard,
            region,
        });
    }

    fn check(&self, used: &Use<'a>) -> Result<()> {
        let Use { label, name, at, from } = *used;
        let region = self.region_of_label.get(&label.id).map(|&region| &self.regions[region]);
        let sources = from.map(|(position, _)| (position, position)).or(self.computed);
        if label.defined_at.get().is_none() {
            let known = self.named.iter().filter(|entry| entry.1.defined_at.get().is_some());
            let error = Diagnostic::error(at, format!("this function has no label `{name}`"));
            Err(error.suggest(name.text(), known.map(|entry| entry.0.text())))
        } else if region
            .zip(sources)
            .is_some_and(|(region, (first, last))| first < region.start || last > region.end)
        {
            fail(at, "a jump cannot enter a statement expression")
        } else if from.is_some_and(|(_, guard)| Guard::is_entered(guard, label.guard.get())) {
            fail(at, format!("a jump cannot enter {GUARDED}"))
        } else {
            Ok(())
        }
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn jumps(&mut self) -> Result<&mut Jumps<'a>> {
        Ok(&mut self.function(self.previous().at)?.jumps)
    }

    /// A label that is to be placed within the present guards' scopes.
    pub(super) fn new_label(&mut self) -> Result<&'a Label<'a>> {
        let guard = Cell::new(self.jumps()?.guard);
        Ok(self.arena.alloc(Label {
            id: self.check.fresh_id(),
            defined_at: Cell::new(None),
            guard,
        }))
    }

    fn named_label(&mut self, name: Name<'a>) -> Result<&'a Label<'a>> {
        if let Some(Meaning::Label(local)) = self.scopes.find((Space::Label, name)) {
            return Ok(local);
        }
        let fresh = self.new_label()?;
        Ok(self.jumps()?.named.entry(name).or_insert(fresh))
    }

    /// local-labels = "__label__" name ("," name)* ";"
    pub(super) fn local_labels(&mut self) -> Result<()> {
        for (name, at) in self.separated(Self::identifier)? {
            let label = self.new_label()?;
            self.scopes.bind((Space::Label, name), Meaning::Label(label), at);
        }
        self.expect_semicolon()
    }

    /// The name after `goto` or `&&`.
    fn label_use(&mut self, is_goto: bool) -> Result<&'a Label<'a>> {
        let (name, at) = self.identifier()?;
        let (label, position) = (self.named_label(name)?, self.position);
        let jumps = self.jumps()?;
        jumps.uses.push(Use { label, name, at, from: is_goto.then_some((position, jumps.guard)) });
        Ok(label)
    }

    /// The name after `&&`. Addresses count from 1 in each function, so that a table can dispatch.
    pub(super) fn label_address(&mut self) -> Result<u32> {
        let label = self.label_use(false)?;
        let jumps = self.jumps()?;
        Ok(*jumps.addresses.entry(label.id).or_insert_with(|| {
            jumps.addressed.push(label);
            jumps.addressed.len() as u32
        }))
    }

    /// label = (name | "case" constant ("..." constant)? | "default") ":"
    pub(super) fn label(&mut self) -> Result<Option<Stmt<'a>>> {
        let token = self.peek();
        let label = match token.identifier() {
            Some(name) if self.peek_ahead(1).is(Punct::Colon) => self.define_label(name)?,
            _ if self.at(Keyword::Case) || self.at(Keyword::Default) => self.case_label()?,
            _ => return Ok(None),
        };
        self.expect(Punct::Colon)?;
        Ok(Some(Stmt { kind: StmtKind::Label(label), at: token.at }))
    }

    fn define_label(&mut self, name: Name<'a>) -> Result<&'a Label<'a>> {
        let (label, at) = (self.named_label(name)?, self.advance().at);
        if let Some(first) = label.defined_at.replace(Some(at)) {
            return Err(defined_twice(name, at, first));
        }
        let jumps = self.jumps()?;
        label.guard.set(jumps.guard);
        jumps.region_of_label.extend(jumps.region.map(|region| (label.id, region)));
        Ok(label)
    }

    fn case_label(&mut self) -> Result<&'a Label<'a>> {
        let keyword = self.advance();
        let mut values = None;
        if keyword.keyword() == Some(Keyword::Case) {
            let low = self.constant("a `case` value")?;
            values = Some((
                low,
                if self.eat(Punct::Ellipsis) { self.constant("a `case` value")? } else { low },
            ));
        }
        let (label, at) = (self.new_label()?, self.since(keyword.at));
        label.defined_at.set(Some(at));
        let jumps = self.jumps()?;
        let Some(switch) = jumps.switches.last_mut().filter(|switch| switch.region == jumps.region)
        else {
            return fail(at, format!("`{}` is not inside a `switch`", keyword.text()));
        };
        if Guard::is_entered(switch.guard, jumps.guard) {
            return fail(at, format!("a `switch` cannot enter {GUARDED}"));
        }
        match switch.add(values, label).and_then(|first| first.defined_at.get()) {
            Some(first) => Err(Diagnostic::error(at, "the `switch` already has this case")
                .note_at(first, "it is here")),
            None => Ok(label),
        }
    }

    /// jump = "goto" (name | "*" expression) | "break" | "continue"
    pub(super) fn jump(&mut self) -> Result<StmtKind<'a>> {
        let keyword = self.advance();
        let Targets { exit, next } = self.jumps()?.targets;
        let label = match keyword.keyword() {
            Some(Keyword::Goto) if self.eat(Punct::Star) => return self.computed_goto(),
            Some(Keyword::Goto) => self.label_use(true)?,
            Some(Keyword::Break) => exit.ok_or_else(|| {
                Diagnostic::error(keyword.at, "`break` is not inside a loop or `switch`")
            })?,
            _ => next
                .ok_or_else(|| Diagnostic::error(keyword.at, "`continue` is not inside a loop"))?,
        };
        Ok(StmtKind::Goto(label, self.jumps()?.guard))
    }

    fn computed_goto(&mut self) -> Result<StmtKind<'a>> {
        let (position, target) = (self.position, self.expression()?);
        let jumps = self.jumps()?;
        jumps.computed =
            Some((jumps.computed.map_or(position, |known| known.0.min(position)), position));
        Ok(StmtKind::ComputedGoto(self.check.cast(target, Type::UNSIGNED, target.at)?))
    }

    /// Runs `rule` on the inside of a statement expression.
    pub(super) fn in_region<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.position;
        let jumps = self.jumps()?;
        let (index, outer) = (jumps.regions.len(), jumps.region);
        jumps.regions.push(start..start);
        jumps.region = Some(index);
        let (result, end) = (rule(self), self.position);
        let jumps = self.jumps()?;
        (jumps.regions[index].end, jumps.region) = (end, outer);
        result
    }

    /// Starts the scope of a variable-length array.
    pub(super) fn allocate(
        &mut self,
        array: &'a Object<'a>,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let at = array.at.get();
        if array.storage() != Storage::Automatic || self.at(Punct::Equal) {
            return fail(
                at,
                "an array whose length is not constant cannot be static or have an initialiser",
            );
        }
        let size = self.check.size_of(array.ty(), at)?;
        let saved = self.check.new_object(None, Type::UNSIGNED, Storage::Automatic, at);
        block.push(Stmt { kind: StmtKind::Allocate { array, size, saved }, at });
        self.open_guard(Release::Stack(saved), at)
    }

    /// Starts the scope of a local's `cleanup`, if it has one.
    pub(super) fn guard_cleanup(&mut self, local: &'a Object<'a>) -> Result<()> {
        let (Some(name), at) = (local.attributes.get().cleanup, local.at.get()) else {
            return Ok(());
        };
        if local.storage() != Storage::Automatic {
            return fail(at, "only an automatic variable can have a `cleanup`");
        }
        let Some(Meaning::Object(function)) = self.scopes.find((Space::Ordinary, name)) else {
            return Err(self.undeclared(name, false, at));
        };
        let [function, local] = [function, local].map(|object| self.check.object(object, at));
        let address = self.check.address(local, at)?;
        let call = self.check.call(function, &[address], at)?;
        self.open_guard(Release::Call(call), at)
    }

    fn open_guard(&mut self, release: Release<'a>, at: Span) -> Result<()> {
        let outer = self.jumps()?.guard;
        let depth = outer.map_or(0, |outer| outer.depth + 1);
        if depth >= crate::limits::NESTING as usize {
            let message =
                format!("more than {depth} variable-length arrays or cleanups are in scope");
            return fail(at, message);
        }
        self.jumps()?.guard = Some(self.arena.alloc(Guard { release, outer, depth }));
        Ok(())
    }

    /// Runs `rule`, which fills a block, in a scope of its own.
    pub(super) fn guarded<T>(
        &mut self,
        block: &mut Vec<Stmt<'a>>,
        rule: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>) -> Result<T>,
    ) -> Result<T> {
        let outer = self.jumps()?.guard;
        let result = self.scoped(|p| rule(p, block));
        self.close_guards(outer, block)?;
        result
    }

    /// Ends the scopes that have started since `outer` was the innermost.
    pub(super) fn close_guards(
        &mut self,
        outer: Option<&'a Guard<'a>>,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let inner = std::mem::replace(&mut self.jumps()?.guard, outer);
        if let Some(inner) = Guard::left(inner, outer).next() {
            block.push(Stmt { kind: StmtKind::Leave(inner, outer), at: self.previous().at });
        }
        Ok(())
    }

    /// At the end of a function, checks its jumps and gives the labels that `goto *` may reach.
    pub(super) fn resolve_jumps(&mut self, at: Span) -> Result<&'a [&'a Label<'a>]> {
        let jumps = std::mem::take(&mut self.function(at)?.jumps);
        for used in &jumps.uses {
            // A statement that was skipped after an error may have held the label.
            if !self.check.reporter.has_errors() {
                jumps.check(used)?;
            }
        }
        Ok(self.arena.alloc_slice_copy(&jumps.addressed))
    }
}

impl<'a> OpenSwitch<'a> {
    /// Adds a case, or with no values the default. Gives an earlier label that it collides with.
    fn add(&mut self, values: Option<(i128, i128)>, label: &'a Label<'a>) -> Option<&'a Label<'a>> {
        let Some((low, high)) = values else { return self.default.replace(label) };
        let [low, high] = [low, high].map(|value| self.int.value(self.int.wrap(value as u64)));
        let before = self.cases.range(..=high).next_back().map(|entry| *entry.1);
        let collision = before.filter(|before| low <= high && before.high >= low);
        if collision.is_none() && low <= high {
            self.cases.insert(low, Case { low, high, label });
        }
        collision.map(|case| case.label)
    }
}
