//! What each name means at the present point of the source.

use rustc_hash::FxHashMap;
use spu_source::Span;

use crate::name::Name;
use crate::tree::{Label, Object};
use crate::types::{Int, Type};

/// C's separate sets of names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Ordinary,
    Tag,
    /// GNU C's `__label__`. Other labels have the whole function as their scope.
    Label,
}

#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Object(&'a Object<'a>),
    /// A typedef, or a tag.
    Type(Type<'a>),
    Enumerator(u64, Int),
    Label(&'a Label<'a>),
    /// Its declaration had an error, so its uses are not worth another.
    Failed,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub meaning: Meaning<'a>,
    pub at: Span,
    depth: usize,
}

pub type Key<'a> = (Space, Name<'a>);

#[derive(Default)]
pub struct Scopes<'a> {
    visible: FxHashMap<Key<'a>, Binding<'a>>,
    /// Each name bound in a block, with the binding that it hid.
    hidden: Vec<(Key<'a>, Option<Binding<'a>>)>,
    /// Where each open block's part of `hidden` starts.
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn close(&mut self) {
        for (key, outer) in self.hidden.drain(self.starts.pop().unwrap_or(0)..).rev() {
            match outer {
                Some(outer) => self.visible.insert(key, outer),
                None => self.visible.remove(&key),
            };
        }
    }

    pub fn is_file_scope(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn bind(&mut self, key: Key<'a>, meaning: Meaning<'a>, at: Span) {
        let outer = self.visible.insert(key, Binding { meaning, at, depth: self.starts.len() });
        if !self.is_file_scope() {
            self.hidden.push((key, outer));
        }
    }

    pub fn find(&self, key: Key<'a>) -> Option<Meaning<'a>> {
        self.visible.get(&key).map(|binding| binding.meaning)
    }

    /// The binding that the innermost scope itself has.
    pub fn find_innermost(&self, key: Key<'a>) -> Option<Binding<'a>> {
        let is_innermost =
            |b: &Binding<'a>| b.depth == self.starts.len() && !matches!(b.meaning, Meaning::Failed);
        self.visible.get(&key).copied().filter(is_innermost)
    }

    /// All that the innermost block has declared.
    pub fn innermost(&self) -> Vec<(Key<'a>, Binding<'a>)> {
        let keys =
            self.hidden[self.starts.last().copied().unwrap_or(0)..].iter().map(|entry| entry.0);
        keys.map(|key| (key, self.visible[&key])).collect()
    }

    pub fn typedef(&self, name: Name<'a>) -> Option<Type<'a>> {
        match self.find((Space::Ordinary, name))? {
            Meaning::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// The visible names of types, or else of values, in no particular order.
    pub fn ordinary_names(&self, types: bool) -> impl Iterator<Item = &'a str> {
        let wanted = move |meaning| {
            !matches!(meaning, Meaning::Failed) && matches!(meaning, Meaning::Type(_)) == types
        };
        let bindings = self
            .visible
            .iter()
            .filter(move |(key, b)| key.0 == Space::Ordinary && wanted(b.meaning));
        bindings.map(|(key, _)| key.1.text())
    }
}
