//! The symbol table, and the evaluation of expressions against it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, Diagnostics, Span};

use super::Result;
use super::expression::{Expression, Term};
use super::value::{Bank, Base, Operator, Value};
use crate::object::{self, Binding, Definition, Target};

/// How long a chain of symbols may be in which each is set from one defined later.
const MAX_CHAIN: usize = 100;

pub(super) enum Meaning {
    Undefined,
    Known(Value),
    /// Set from something that was not defined yet.
    Pending(Rc<Expression>),
}

pub(super) struct Entry {
    name: String,
    meaning: Meaning,
    /// Its definition, or else its first use.
    span: Span,
    line: Option<SourceLine>,
    /// Whether `.set` may give it another value.
    variable: bool,
    /// Whether some [`Term::Symbol`] points here.
    referred_to: bool,
    pub binding: Option<Binding>,
    /// Whether `.weakref` names it.
    pub is_weak_if_undefined: bool,
    pub size: u32,
}

/// Why an expression has no value.
enum Stuck {
    /// It depends on this symbol, which may yet be defined.
    Waiting(usize),
    Error(Diagnostic),
}

#[derive(Default)]
pub(super) struct SymbolTable {
    entries: Vec<Entry>,
    by_name: FxHashMap<String, usize>,
    /// How often each numeric label has been defined.
    numeric_labels: FxHashMap<u32, u32>,
    /// Whether the input has ended, so that an undefined symbol is another unit's.
    settled: bool,
}

impl SymbolTable {
    fn index(&mut self, name: &str, span: Span) -> usize {
        self.by_name.get(name).copied().unwrap_or_else(|| self.add(name, span))
    }

    fn add(&mut self, name: &str, span: Span) -> usize {
        self.by_name.insert(name.to_owned(), self.entries.len());
        self.entries.push(Entry {
            name: name.to_owned(),
            meaning: Meaning::Undefined,
            span,
            line: None,
            variable: false,
            referred_to: false,
            binding: None,
            is_weak_if_undefined: false,
            size: 0,
        });
        self.entries.len() - 1
    }

    pub fn entry(&mut self, name: &str, span: Span) -> &mut Entry {
        let index = self.index(name, span);
        &mut self.entries[index]
    }

    /// `.global` does not undo `.weak` or `.comm`.
    pub fn bind(&mut self, name: &str, binding: Binding, span: Span) {
        let entry = self.entry(name, span);
        if binding != Binding::Global || matches!(entry.binding, None | Some(Binding::Local)) {
            entry.binding = Some(binding);
        }
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&index| self.entries[index].is_defined())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.is_defined()).map(|entry| &*entry.name)
    }

    /// A use of a symbol. A variable gives the value that it has now.
    pub fn refer(&mut self, name: &str, span: Span) -> Term {
        let index = self.index(name, span);
        match &mut self.entries[index] {
            Entry { meaning: Meaning::Known(value), .. }
                if !matches!(value.base, Base::Address(_)) =>
            {
                Term::Value(*value)
            }
            entry => {
                entry.referred_to = true;
                Term::Symbol(index)
            }
        }
    }

    /// A use of `1b` or `1f`.
    pub fn refer_to_numeric_label(&mut self, label: u32, ahead: bool, span: Span) -> Result<Term> {
        match self.numeric_labels.get(&label).copied().unwrap_or(0) + u32::from(ahead) {
            0 => Err(Diagnostic::error(span, format!("there is no label `{label}:` before this"))),
            instance => Ok(self.refer(&format!("{label}:{instance}"), span)),
        }
    }

    /// The name under which the next definition of a numeric label goes.
    pub fn next_numeric_label(&mut self, label: u32) -> String {
        let instance = self.numeric_labels.entry(label).or_default();
        *instance += 1;
        format!("{label}:{instance}")
    }

    pub fn define(
        &mut self,
        name: &str,
        meaning: Meaning,
        variable: bool,
        span: Span,
        line: Option<SourceLine>,
    ) -> Result {
        let mut index = self.index(name, span);
        let old = &mut self.entries[index];
        if old.is_defined() && !(old.variable && variable) {
            let error = Diagnostic::error(span, format!("`{name}` is defined twice"));
            return Err(error.note_at(old.span, "it was first defined here"));
        }
        if old.is_defined() && old.referred_to {
            // Earlier uses keep the earlier value.
            let binding = old.binding.take();
            index = self.add(name, span);
            self.entries[index].binding = binding;
        }
        let entry = &mut self.entries[index];
        (entry.meaning, entry.variable, entry.span, entry.line) = (meaning, variable, span, line);
        Ok(())
    }

    /// The value of an expression, or `None` if it depends on what may be defined later.
    pub fn evaluate(&mut self, expression: &Expression) -> Result<Option<Value>> {
        match self.compute(expression, 0) {
            Ok(value) => Ok(Some(value)),
            Err(Stuck::Waiting(_)) => Ok(None),
            Err(Stuck::Error(error)) => Err(error),
        }
    }

    /// The value of an expression that cannot wait.
    pub fn evaluate_now(&mut self, expression: &Expression) -> Result<Value> {
        self.compute(expression, 0).map_err(|stuck| match stuck {
            Stuck::Error(error) => error,
            Stuck::Waiting(index) => self.undefined(index, expression.span, "before this line"),
        })
    }

    fn undefined(&self, index: usize, span: Span, place: &str) -> Diagnostic {
        let name = &self.entries[index].name;
        match name.split_once(':') {
            Some((label, _)) if self.settled => {
                Diagnostic::error(span, format!("there is no label `{label}:` after this"))
            }
            Some(_) => Diagnostic::error(span, "this needs a label that comes later"),
            None => Diagnostic::error(span, format!("`{name}` is not defined {place}"))
                .suggest(name, self.names()),
        }
    }

    /// The error for a value that is no use because it names a symbol of another unit, if it does.
    pub fn complain_if_external(&self, value: Value, span: Span) -> Option<Diagnostic> {
        let Base::Address(Target::Symbol(index)) = value.base else { return None };
        (!self.entries[index].is_defined()).then(|| self.undefined(index, span, "in this file"))
    }

    fn compute(&mut self, expression: &Expression, depth: usize) -> Result<Value, Stuck> {
        let span = expression.span;
        if let [Term::Value(value)] = expression.terms[..] {
            return Ok(value);
        }
        let mut stack = Vec::new();
        for &term in &expression.terms {
            let mut pop = || stack.pop().expect("the parser pushes operands before operators");
            let value = match term {
                Term::Value(value) => value,
                Term::Symbol(index) => self.value_of(index, span, depth)?,
                Term::AsRegister => match pop() {
                    Value { base: Base::Constant, offset } => {
                        Value { base: Base::Register(Bank::General), offset }
                    }
                    register => register,
                },
                Term::Operator(operator) => {
                    let (right, left) = (pop(), pop());
                    self.operate(operator, left, right, span).map_err(Stuck::Error)?
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }

    fn operate(&self, operator: Operator, left: Value, right: Value, span: Span) -> Result<Value> {
        let both_addresses =
            matches!((left.base, right.base), (Base::Address(_), Base::Address(_)));
        if let (Operator::Subtract, Base::Address(target)) = (operator, left.base)
            && let from @ Value { base: Base::Address(Target::Section(section)), .. } =
                self.locate(right)
            && self.locate(left).base != from.base
        {
            let offset = left.offset.wrapping_sub(from.offset);
            return Ok(Value { base: Base::Distance(target, section), offset });
        }
        let result = if both_addresses {
            operator.apply(self.locate(left), self.locate(right), span)
        } else {
            operator.apply(left, right, span)
        };
        result.map_err(|error| {
            let external = |value| self.complain_if_external(value, span);
            external(left).or_else(|| external(right)).unwrap_or(error)
        })
    }

    fn value_of(&mut self, index: usize, span: Span, depth: usize) -> Result<Value, Stuck> {
        let itself = Value { base: Base::Address(Target::Symbol(index)), offset: 0 };
        let entry = &self.entries[index];
        match &entry.meaning {
            Meaning::Known(Value { base: Base::Address(Target::Section(_)), .. }) => Ok(itself),
            Meaning::Known(value) => Ok(*value),
            Meaning::Undefined if !self.settled => Err(Stuck::Waiting(index)),
            Meaning::Undefined if entry.name.starts_with(".L") || entry.name.contains(':') => {
                Err(Stuck::Error(self.undefined(index, span, "in this file")))
            }
            Meaning::Undefined => Ok(itself),
            Meaning::Pending(_) if depth > MAX_CHAIN => {
                let name = &entry.name;
                let message =
                    format!("`{name}` depends on itself, or on over {MAX_CHAIN} later symbols");
                Err(Stuck::Error(Diagnostic::error(entry.span, message)))
            }
            Meaning::Pending(expression) => {
                let value = self.compute(&expression.clone(), depth + 1)?;
                self.entries[index].meaning = Meaning::Known(self.locate(value));
                self.value_of(index, span, depth)
            }
        }
    }

    /// Restates an address that is counted from a label as one counted from the label's section.
    pub fn locate(&self, value: Value) -> Value {
        match value.base {
            Base::Address(Target::Symbol(index)) => match self.entries[index].meaning {
                Meaning::Known(at) => Value { offset: at.offset.wrapping_add(value.offset), ..at },
                _ => value,
            },
            _ => value,
        }
    }

    /// Whether another unit may replace the symbol that an address is counted from.
    pub fn is_replaceable(&self, value: Value) -> bool {
        matches!(value.base, Base::Address(Target::Symbol(index))
            if matches!(self.entries[index].binding, Some(Binding::Weak | Binding::Common)))
    }

    /// Gives each pending symbol its value, now that the input has ended.
    pub fn settle(&mut self) -> Vec<Diagnostic> {
        self.settled = true;
        let mut errors = Vec::new();
        for index in 0..self.entries.len() {
            if matches!(self.entries[index].meaning, Meaning::Pending(_))
                && let Err(Stuck::Error(error)) = self.value_of(index, self.entries[index].span, 0)
            {
                self.entries[index].meaning = Meaning::Known(Value::number(0));
                errors.push(error);
                if errors.len() == Diagnostics::LIMIT {
                    break;
                }
            }
        }
        errors
    }

    pub fn finish(self) -> Vec<object::Symbol> {
        self.entries.into_iter().map(Entry::finish).collect()
    }
}

impl Entry {
    fn is_defined(&self) -> bool {
        !matches!(self.meaning, Meaning::Undefined)
    }

    fn finish(self) -> object::Symbol {
        let definition = match self.meaning {
            Meaning::Known(Value { base: Base::Constant, offset }) => {
                Some(Definition::Constant(offset))
            }
            Meaning::Known(Value { base: Base::Address(Target::Section(section)), offset }) => {
                Some(Definition::Label { section, offset })
            }
            _ => None,
        };
        let binding = match (self.binding, definition) {
            (None, None) if self.is_weak_if_undefined => Binding::Weak,
            (None | Some(Binding::Local), None) => Binding::Global,
            (binding, _) => binding.unwrap_or(Binding::Local),
        };
        let Entry { name, size, line, .. } = self;
        object::Symbol { name, definition, binding, size, assumed_alignment: 1, line }
    }
}
