//! Interned spellings, and the keywords among them.

use std::fmt;
use std::hash::{Hash, Hasher};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

macro_rules! keywords {
    ($($keyword:ident $($spelling:literal)+,)*) => {
        /// A word that the parser reserves. The preprocessor sees it as any other name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($keyword,)* }

        const KEYWORDS: &[(&str, Keyword)] = &[$($(($spelling, Keyword::$keyword),)+)*];
    };
}

keywords! {
    Alignas "_Alignas",
    Alignof "_Alignof" "__alignof" "__alignof__",
    Asm "asm" "__asm" "__asm__",
    Attribute "__attribute" "__attribute__",
    Auto "auto",
    AutoType "__auto_type",
    Bool "_Bool",
    Break "break",
    Case "case",
    Char "char",
    Complex "_Complex" "__complex" "__complex__",
    Const "const" "__const" "__const__",
    Continue "continue",
    Default "default",
    Do "do",
    Double "double",
    Ea "__ea",
    Else "else",
    Enum "enum",
    Extension "__extension__",
    Extern "extern",
    Float "float",
    For "for",
    Generic "_Generic",
    Goto "goto",
    If "if",
    Imag "__imag" "__imag__",
    Inline "inline" "__inline" "__inline__",
    Int "int",
    Int128 "__int128",
    Label "__label__",
    Long "long",
    Noreturn "_Noreturn",
    Real "__real" "__real__",
    Register "register",
    Restrict "restrict" "__restrict" "__restrict__",
    Return "return",
    Short "short",
    Signed "signed" "__signed" "__signed__",
    Sizeof "sizeof",
    Static "static",
    StaticAssert "_Static_assert",
    Struct "struct",
    Switch "switch",
    ThreadLocal "_Thread_local" "__thread",
    Typedef "typedef",
    Typeof "typeof" "__typeof" "__typeof__",
    Union "union",
    Unsigned "unsigned",
    Unsupported "_Atomic" "_Imaginary" "_BitInt" "_Decimal32" "_Decimal64" "_Decimal128"
        "_Float16" "_Float128" "__float128",
    Vector "__vector",
    Void "void",
    Volatile "volatile" "__volatile" "__volatile__",
    While "while",
}

struct Entry<'a> {
    text: &'a str,
    index: usize,
    keyword: Option<Keyword>,
}

/// An identifier. Two names are equal exactly when their spellings are.
#[derive(Clone, Copy)]
pub struct Name<'a>(&'a Entry<'a>);

impl<'a> Name<'a> {
    pub fn text(self) -> &'a str {
        self.0.text
    }

    pub fn keyword(self) -> Option<Keyword> {
        self.0.keyword
    }
}

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.index == other.0.index
    }
}

impl Eq for Name<'_> {}

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.0.index);
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// The names of one translation unit.
pub struct Names<'a> {
    arena: &'a Bump,
    by_text: FxHashMap<&'a str, Name<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(arena: &'a Bump, lacks_restrict: bool) -> Self {
        let mut names = Names { arena, by_text: FxHashMap::default() };
        for &(text, keyword) in KEYWORDS {
            names.add(text, Some(keyword).filter(|_| !(lacks_restrict && text == "restrict")));
        }
        names
    }

    pub fn intern(&mut self, text: &str) -> Name<'a> {
        match self.by_text.get(text) {
            Some(&name) => name,
            None => self.add(self.arena.alloc_str(text), None),
        }
    }

    fn add(&mut self, text: &'a str, keyword: Option<Keyword>) -> Name<'a> {
        let name = Name(self.arena.alloc(Entry { text, index: self.by_text.len(), keyword }));
        self.by_text.insert(text, name);
        name
    }
}
