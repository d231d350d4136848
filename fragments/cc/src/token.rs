//! Tokens, as the preprocessor and the parser both see them.

use spu_source::Span;

use crate::name::{Keyword, Name};

macro_rules! punctuators {
    ($($punct:ident $spelling:literal $($digraph:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($punct,)* }

        impl Punct {
            pub fn from_spelling(spelling: &str) -> Option<Punct> {
                match spelling {
                    $($spelling $(| $digraph)? => Some(Punct::$punct),)*
                    _ => None,
                }
            }

            pub fn spelling(self) -> &'static str {
                match self { $(Punct::$punct => $spelling,)* }
            }
        }
    };
}

punctuators! {
    OpenParen "(", CloseParen ")", OpenBracket "[" "<:", CloseBracket "]" ":>",
    OpenBrace "{" "<%", CloseBrace "}" "%>", Comma ",", Semicolon ";", Colon ":", Question "?",
    Dot ".", Arrow "->", Ellipsis "...", Hash "#" "%:", HashHash "##" "%:%:",
    Plus "+", Minus "-", Star "*", Slash "/", Percent "%", PlusPlus "++", MinusMinus "--",
    Amp "&", Bar "|", Caret "^", Tilde "~", Bang "!", AmpAmp "&&", BarBar "||",
    ShiftLeft "<<", ShiftRight ">>", Less "<", Greater ">", LessEqual "<=", GreaterEqual ">=",
    EqualEqual "==", BangEqual "!=", Equal "=", PlusEqual "+=", MinusEqual "-=", StarEqual "*=",
    SlashEqual "/=", PercentEqual "%=", AmpEqual "&=", BarEqual "|=", CaretEqual "^=",
    ShiftLeftEqual "<<=", ShiftRightEqual ">>=",
}

impl Punct {
    /// How tightly this binds as a binary operator, from 1 for `||`.
    pub fn precedence(self) -> Option<u8> {
        use Punct::*;
        Some(match self {
            BarBar => 1,
            AmpAmp => 2,
            Bar => 3,
            Caret => 4,
            Amp => 5,
            EqualEqual | BangEqual => 6,
            Less | Greater | LessEqual | GreaterEqual => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    Character,
    String,
    Punct(Punct),
    /// A stray character, or an open quote and the rest of its line.
    Other,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub spelling: Name<'a>,
    pub at: Span,
    pub starts_line: bool,
    pub follows_space: bool,
    /// A macro's name that was met within that macro, and so never expands.
    pub painted: bool,
}

impl<'a> Token<'a> {
    pub fn new(kind: TokenKind, spelling: Name<'a>, at: Span) -> Self {
        Token { kind, spelling, at, starts_line: false, follows_space: false, painted: false }
    }

    pub fn text(self) -> &'a str {
        self.spelling.text()
    }

    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn is_end(self) -> bool {
        self.kind == TokenKind::End
    }

    pub fn punct(self) -> Option<Punct> {
        if let TokenKind::Punct(punct) = self.kind { Some(punct) } else { None }
    }

    pub fn keyword(self) -> Option<Keyword> {
        self.spelling.keyword()
    }

    /// The name, keywords included.
    pub fn name(self) -> Option<Name<'a>> {
        (self.kind == TokenKind::Name).then_some(self.spelling)
    }

    /// The name, unless it is a keyword.
    pub fn identifier(self) -> Option<Name<'a>> {
        self.name().filter(|name| name.keyword().is_none())
    }
}

/// The tokens' text, with one space wherever the source had any.
pub fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text());
    }
    text
}
