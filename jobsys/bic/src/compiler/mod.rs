//! Source text to code.

mod lexer;
pub mod literals;
mod macros;

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Diagnostics, SourceFile, SourceMap, Span};

use crate::command::{Opcode, Operand};
use crate::format::push_counted;
use crate::program::{MAX_CODE_SIZE, Program};
use lexer::{Word, quoted};
use literals::Problem;
use macros::{Macros, is_definition};

/// The most macros that a program can have, and the most labels.
const MAX_NAMES: usize = 1 << 16;

pub fn compile(file: &SourceFile) -> Result<Program, Diagnostics> {
    let mut compiler = Compiler::default();
    let source = compiler.map.add(file.clone());
    let lines = || lexer::lines(file.text(), source);

    for word in lines().flatten().flatten() {
        let checked = file.check_decoded(word.text, word.span);
        checked.map_err(|error| Diagnostics::single(&compiler.map, error))?;
    }

    // A macro that is used above its first definition has that definition.
    for words in lines().flatten().filter(|words| is_definition(words)) {
        if !words.get(1).is_some_and(|name| compiler.macros.contains(name.text)) {
            // The second pass reports what is wrong with it.
            let _ = compiler.macros.define(&words);
        }
    }

    let mut diagnostics = Diagnostics::new();
    for words in lines() {
        if let Err(error) = words.and_then(|words| compiler.line(&words)) {
            diagnostics.push(&compiler.map, error);
        }
        if diagnostics.is_full() || compiler.code.len() > MAX_CODE_SIZE {
            return Err(diagnostics);
        }
    }
    compiler.resolve_labels(&mut diagnostics);
    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    Ok(Program::new(file.name(), compiler.code, compiler.lines)
        .expect("the compiler writes valid code")
        .with_source(file))
}

#[derive(Default)]
struct Compiler<'a> {
    map: SourceMap,
    macros: Macros<'a>,
    labels: FxHashMap<&'a str, (u16, Span)>,
    /// Label operands, with where their two bytes go.
    references: Vec<(Word<'a>, usize)>,
    code: Vec<u8>,
    lines: Vec<u32>,
}

impl<'a> Compiler<'a> {
    // line = definition | { label } [ command ]
    fn line(&mut self, words: &[Word<'a>]) -> Result<(), Diagnostic> {
        if is_definition(words) {
            return self.macros.define(words);
        }
        let mut expanded = Vec::new();
        for &word in words {
            // A macro may share a command's name: `!define end 9` leaves the command `end` alone.
            if expanded.iter().all(is_label) && Opcode::from_name(word.text).is_some() {
                expanded.push(word);
            } else {
                self.macros.expand(word, &mut self.map, &mut expanded)?;
            }
        }
        let (labels, command) =
            expanded.split_at(expanded.iter().take_while(|word| is_label(word)).count());
        for label in labels {
            self.define_label(label)?;
        }
        match command.split_first() {
            Some((name, operands)) => self.command(name, operands),
            None => Ok(()),
        }
    }

    // label = "." name [ ":" ]
    fn define_label(&mut self, label: &Word<'a>) -> Result<(), Diagnostic> {
        let name = label.text.trim_end_matches(':');
        if name == "." {
            return Err(Diagnostic::error(label.span, "a label needs a name after its `.`"));
        }
        if let Some(&(_, first)) = self.labels.get(name) {
            let message = format!("label {} is defined twice", quoted(name));
            return Err(
                Diagnostic::error(label.span, message).note_at(first, "it is first defined here")
            );
        }
        if self.labels.len() == MAX_NAMES {
            return Err(Diagnostic::error(
                label.span,
                format!("a program can have at most {MAX_NAMES} labels"),
            ));
        }
        self.labels.insert(name, (self.code.len() as u16, label.span));
        Ok(())
    }

    // command = name { operand }
    fn command(&mut self, name: &Word<'a>, operands: &[Word<'a>]) -> Result<(), Diagnostic> {
        let opcode = Opcode::from_name(name.text).ok_or_else(|| unknown_command(name))?;
        let wanted = opcode.operands();
        if operands.len() != wanted.len() {
            let span = operands.get(wanted.len()).unwrap_or(name).span;
            return Err(wrong_count(opcode, operands.len(), span));
        }
        self.lines.push(self.map.line(self.map.outermost_call(name.span)));
        self.code.push(opcode as u8);
        let encoded =
            wanted.iter().zip(operands).try_for_each(|(&kind, word)| self.operand(kind, word));
        if self.code.len() > MAX_CODE_SIZE {
            let message = format!("the program is longer than {MAX_CODE_SIZE} bytes");
            return Err(
                Diagnostic::error(name.span, message).note("a jump holds its target in two bytes")
            );
        }
        encoded
    }

    fn operand(&mut self, kind: Operand, word: &Word<'a>) -> Result<(), Diagnostic> {
        self.encode(kind, word).map_err(|problem| self.bad_operand(kind, word, &problem))
    }

    fn encode(&mut self, kind: Operand, word: &Word<'a>) -> Result<(), Problem> {
        let integer = || literals::integer(word.text);
        match kind {
            Operand::Register | Operand::Port => self.code.push(narrow(integer()?)?),
            Operand::Count => self.code.extend(narrow::<u16>(integer()?)?.to_le_bytes()),
            Operand::Integer => self.code.extend(integer()?.to_le_bytes()),
            Operand::Float => self.code.extend(literals::float(word.text)?.to_le_bytes()),
            Operand::Text => push_counted(
                &mut self.code,
                &literals::string(word.text).ok_or(Problem::Malformed)?,
            ),
            Operand::Label if is_label(word) => {
                self.references.push((*word, self.code.len()));
                self.code.extend([0; 2]);
            }
            Operand::Label => return Err(Problem::Malformed),
        }
        Ok(())
    }

    fn bad_operand(&self, kind: Operand, word: &Word, problem: &Problem) -> Diagnostic {
        let (wanted, found) = (describe(kind), quoted(word.text));
        if *problem == Problem::OutOfRange {
            let range = match kind {
                Operand::Register | Operand::Port => "goes from 0 to 255",
                Operand::Count => "goes from 0 to 65535",
                _ => "has 64 bits",
            };
            return Diagnostic::error(
                word.span,
                format!("{found} is out of range: {wanted} {range}"),
            );
        }
        let error = Diagnostic::error(word.span, format!("expected {wanted}, found {found}"));
        let is_name = word.text.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let is_float = literals::float(word.text).is_ok();
        match kind {
            Operand::Label if is_name => error.help("a label starts with `.`"),
            Operand::Text if word.text.starts_with('"') => error.help(
                r#"the escapes are \n, \r, \t, \0, \\, \" and \x with two hexadecimal digits"#,
            ),
            _ if is_name => {
                error.label("no `!define` has this name").suggest(word.text, self.macros.names())
            }
            Operand::Integer if is_float => error.help("`rcpf` sets a register to a float"),
            Operand::Register if is_float => error.help("put the number in a register with `rcpf`"),
            _ => error,
        }
    }

    fn resolve_labels(&mut self, diagnostics: &mut Diagnostics) {
        for (word, at) in &self.references {
            match self.labels.get(word.text) {
                Some((location, _)) => {
                    self.code[*at..][..2].copy_from_slice(&location.to_le_bytes())
                }
                None if diagnostics.is_full() => return,
                None => {
                    let error = Diagnostic::error(
                        word.span,
                        format!("label {} is not defined", quoted(word.text)),
                    );
                    diagnostics
                        .push(&self.map, error.suggest(word.text, self.labels.keys().copied()));
                }
            }
        }
    }
}

fn is_label(word: &Word) -> bool {
    word.text.starts_with('.')
}

fn narrow<T: TryFrom<i64>>(value: i64) -> Result<T, Problem> {
    T::try_from(value).map_err(|_| Problem::OutOfRange)
}

fn describe(kind: Operand) -> &'static str {
    match kind {
        Operand::Register => "a register number",
        Operand::Port => "a port number",
        Operand::Count => "a count",
        Operand::Integer => "an integer",
        Operand::Float => "a float",
        Operand::Label => "a label",
        Operand::Text => "a string",
    }
}

fn unknown_command(name: &Word) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("unknown command {}", quoted(name.text)));
    if name.text.ends_with(':') {
        error.help("a label starts with `.`")
    } else if name.text.eq_ignore_ascii_case("#define") {
        error.help("did you mean `!define`?")
    } else if name.text.starts_with(['/', '#']) {
        error.help("a comment starts with `;`")
    } else {
        error.suggest(name.text, Opcode::ALL.iter().map(|opcode| opcode.name()).chain(["!define"]))
    }
}

fn wrong_count(opcode: Opcode, found: usize, span: Span) -> Diagnostic {
    let wanted: Vec<_> = opcode.operands().iter().map(|&kind| describe(kind)).collect();
    let takes = match wanted.len() {
        0 => "no operands".to_owned(),
        1 => format!("1 operand ({})", wanted[0]),
        count => format!("{count} operands ({})", wanted.join(", ")),
    };
    Diagnostic::error(span, format!("`{}` takes {takes}, but has {found}", opcode.name()))
}
