//! The preprocessor (C11 6.10): files and directives in, one list of tokens out.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod print;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Loader, SourceFile, Span};

pub use print::print;

use self::define::Macro;
use self::expand::Context;
use self::include::{LexedFile, OpenFile};
use crate::lexer::Language;
use crate::name::{Name, Names};
use crate::report::{Reporter, Result, cplusplus};
use crate::token::{Token, TokenKind};
use crate::{Headers, OptLevel, Options, limits};

/// The name of the source that holds the command line's macros and includes.
const COMMAND_LINE: &str = "<command line>";

/// A translation unit after phase 4.
#[derive(Default)]
pub struct Preprocessed<'a> {
    /// The last is of kind `End`.
    pub tokens: Vec<Token<'a>>,
    /// Each change of `#pragma pack`, with the index of the first token under it.
    pub packing: Vec<(usize, Option<u32>)>,
    /// Likewise each `#pragma STDC FP_CONTRACT`, and whether it lets a product fuse with a sum.
    pub contraction: Vec<(usize, bool)>,
    /// Each `#pragma weak`: the name, and the one that it is to be an alias of.
    pub weak: Vec<(Token<'a>, Option<Name<'a>>)>,
    /// For [`Purpose::PrintMacros`], a `#define` line for each macro.
    pub macros: Vec<String>,
}

/// What the tokens are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They start with the definitions of the built-in functions.
    Compile,
    PrintC,
    PrintAssembly,
    PrintMacros,
}

impl Purpose {
    pub fn language(self) -> Language {
        if self == Purpose::PrintAssembly { Language::Assembly } else { Language::C }
    }
}

struct Preprocessor<'a, 'r> {
    names: &'r mut Names<'a>,
    reporter: &'r mut Reporter,
    loader: &'r mut Loader,
    headers: &'r Headers,
    language: Language,
    macros: FxHashMap<Name<'a>, Rc<Macro<'a>>>,
    /// What `#pragma push_macro` has saved.
    saved_macros: FxHashMap<Name<'a>, Vec<Option<Rc<Macro<'a>>>>>,
    lexed: FxHashMap<Name<'a>, Rc<LexedFile<'a>>>,
    /// The file being read, after those that include it.
    files: Vec<OpenFile<'a>>,
    /// The expansions being read, innermost last. They come before the file.
    contexts: Vec<Context<'a>>,
    /// Whether `defined` and `__has_include` are operators just now.
    in_condition: bool,
    /// How many more tokens may be read or made.
    budget: usize,
    counter: u32,
    saved_packing: Vec<Option<u32>>,
    end: Token<'a>,
    output: Preprocessed<'a>,
}

pub fn preprocess<'a>(
    file: &SourceFile,
    loader: &mut Loader,
    options: &Options,
    purpose: Purpose,
    names: &mut Names<'a>,
    reporter: &mut Reporter,
) -> Preprocessed<'a> {
    let main = reporter.map.add(file.clone());
    let length = file.text().trim_end().len();
    let end = Token::new(TokenKind::End, names.intern(""), Span::new(main, length..length));
    let mut preprocessor = Preprocessor {
        names,
        reporter,
        loader,
        headers: &options.headers,
        language: purpose.language(),
        macros: FxHashMap::default(),
        saved_macros: FxHashMap::default(),
        lexed: FxHashMap::default(),
        files: Vec::new(),
        contexts: Vec::new(),
        in_condition: false,
        budget: limits::TOKENS,
        counter: 0,
        saved_packing: Vec::new(),
        end,
        output: Preprocessed::default(),
    };
    preprocessor.define_dynamic_macros();
    // Files are a stack, so what is to be read first is opened last.
    let preludes = [command_line(options), predefined(options, purpose)];
    let preludes = preludes.map(|prelude| preprocessor.reporter.map.add(prelude));
    if [".cc", ".cpp", ".cxx", ".c++", ".hpp"].iter().any(|suffix| file.name().ends_with(suffix)) {
        _ = preprocessor
            .reporter
            .fatal(cplusplus(Span::new(main, 0..0), format!("`{}`", file.name())));
    }
    for source in [main].into_iter().chain(preludes) {
        if let Err(error) = preprocessor.open(source) {
            _ = preprocessor.reporter.fatal(error);
        }
    }
    preprocessor.run();
    if purpose == Purpose::PrintMacros {
        let lines = preprocessor.macros.values().filter_map(|it| it.as_directive());
        preprocessor.output.macros = lines.collect();
        preprocessor.output.macros.sort();
    }
    preprocessor.output
}

fn predefined(options: &Options, purpose: Purpose) -> SourceFile {
    let Options { level, dialect, .. } = *options;
    let mut text = include_str!("../../include/predefined.h").to_owned();
    let conditional = [
        ("__ASSEMBLER__", purpose == Purpose::PrintAssembly),
        ("__CHAR_UNSIGNED__", !dialect.has_signed_char),
        ("__OPTIMIZE__", level != OptLevel::O0),
        ("__OPTIMIZE_SIZE__", level == OptLevel::Os),
    ];
    for (name, _) in conditional.iter().filter(|entry| entry.1) {
        text += &format!("#define {name} 1\n");
    }
    if purpose == Purpose::Compile {
        text += include_str!("../../include/builtins.h");
    }
    if dialect.follows_gcc {
        text += include_str!("../../include/gcc_macros.h");
    }
    if dialect.follows_gcc && purpose == Purpose::Compile {
        text += include_str!("../../include/gcc_builtins.h");
    }
    SourceFile::new("<built-in>", &text).into_system()
}

fn command_line(options: &Options) -> SourceFile {
    let undefines = options.undefines.iter().map(|name| format!("#undef {name}"));
    let defines = options.defines.iter().map(|(name, value)| format!("#define {name} {value}"));
    let includes = options.headers.first.iter().map(|name| format!("#include \"{name}\""));
    // The blank line keeps a final backslash from joining two directives.
    let line = |directive: String| directive.replace(['\n', '\r'], " ") + "\n\n";
    let text: String = undefines.chain(defines).chain(includes).map(line).collect();
    SourceFile::new(COMMAND_LINE, &text)
}

impl<'a> Preprocessor<'a, '_> {
    fn run(&mut self) {
        while !self.reporter.is_stopped() {
            match self.next_expanded() {
                Ok(token) if token.is_end() => break,
                Ok(token) => self.output.tokens.push(token),
                Err(error) => self.reporter.error(error),
            }
        }
        self.output.tokens.push(self.end);
    }

    /// Counts work against the limit that stops runaway macros and includes.
    fn spend(&mut self, tokens: usize, at: Span) -> Result<()> {
        let Some(left) = self.budget.checked_sub(tokens) else {
            let message = format!("files and macros expand to more than {} tokens", limits::TOKENS);
            return Err(self.reporter.fatal(Diagnostic::error(at, message)));
        };
        self.budget = left;
        Ok(())
    }

    /// A token that no file spells, standing where `place` does.
    fn make_token(&mut self, kind: TokenKind, text: &str, place: Token<'a>) -> Result<Token<'a>> {
        self.spend(text.len() / 4, place.at)?;
        Ok(Token { kind, spelling: self.names.intern(text), painted: false, ..place })
    }
}
