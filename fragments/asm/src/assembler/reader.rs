//! The stack of files, macro expansions and repetitions that statements are read from.

use std::path::{self, Path};

use spu_source::{Diagnostic, IncludeStyle, SourceFile, SourceId, Span};

use super::cursor::Cursor;
use super::statement::{Statement, split};
use super::{Assembler, Result};

/// How deeply includes, macro calls and repetitions may nest.
const MAX_DEPTH: usize = 1000;
/// How many statements includes, macro calls and repetitions may add to one file.
const MAX_STATEMENTS: usize = 1_000_000;
/// How much text those may hold.
pub(super) const MAX_BYTES: usize = 16 << 20;

struct Frame {
    statements: Vec<Statement>,
    next: usize,
    /// Further passes over the statements.
    repeats: usize,
    /// For a macro's expansion, how many conditionals were open at the call.
    conditionals_at_call: Option<usize>,
}

#[derive(Default)]
pub(super) struct Reader {
    frames: Vec<Frame>,
    statements: usize,
    bytes: usize,
    ended: bool,
    abandoned: bool,
}

impl Reader {
    /// Reads statements that are the file's own, and so count against no limit.
    pub fn start(&mut self, statements: Vec<Statement>) {
        self.frames.push(Frame { statements, next: 0, repeats: 0, conditionals_at_call: None });
    }

    pub fn next(&mut self) -> Option<Statement> {
        loop {
            if let Some(statement) = self.next_in_frame() {
                return Some(statement);
            }
            let frame = self.frames.last_mut()?;
            if frame.repeats == 0 {
                self.frames.pop();
            } else {
                (frame.next, frame.repeats) = (0, frame.repeats - 1);
            }
        }
    }

    fn next_in_frame(&mut self) -> Option<Statement> {
        let frame = self.frames.last_mut()?;
        let statement = frame.statements.get(frame.next)?.clone();
        frame.next += 1;
        Some(statement)
    }

    /// Takes the statements up to the `close` that matches the directive at `span`. Each of `opens`
    /// on the way takes a `close` of its own.
    pub fn block(&mut self, opens: &[&str], close: &str, span: Span) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        let mut depth = 0usize;
        while let Some(statement) = self.next_in_frame() {
            if statement.is_one_of(opens) {
                depth += 1;
            } else if statement.is_one_of(&[close]) {
                let Some(outer) = depth.checked_sub(1) else { return Ok(body) };
                depth = outer;
            }
            body.push(statement);
        }
        Err(Diagnostic::error(span, format!("this has no `{close}`")))
    }

    /// Reads `statements` next, `count` times over.
    pub fn push(&mut self, statements: Vec<Statement>, count: usize, span: Span) -> Result {
        if self.frames.len() > MAX_DEPTH {
            self.abandon();
            let message = format!("macros and includes nest more than {MAX_DEPTH} deep");
            return Err(Diagnostic::error(span, message).help("does one of them use itself?"));
        }
        let bytes: usize = statements.iter().map(|statement| statement.text().len()).sum();
        let added = statements.len().max(1).saturating_mul(count);
        self.charge(added, bytes.saturating_mul(count), span)?;
        if let Some(repeats) = count.checked_sub(1) {
            self.frames.push(Frame { statements, next: 0, repeats, conditionals_at_call: None });
        }
        Ok(())
    }

    /// Counts work that expansion causes against the limits.
    pub fn charge(&mut self, statements: usize, bytes: usize, span: Span) -> Result {
        self.statements = self.statements.saturating_add(statements);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.statements <= MAX_STATEMENTS && self.bytes <= MAX_BYTES {
            return Ok(());
        }
        self.abandon();
        let limit = format!("{MAX_STATEMENTS} statements or {} MiB", MAX_BYTES >> 20);
        Err(Diagnostic::error(span, format!("this expands past the limit of {limit}")))
    }

    /// Marks what was last pushed as a macro's expansion, which `.exitm` leaves.
    pub fn mark_macro(&mut self, open_conditionals: usize) {
        if let Some(frame) = self.frames.last_mut() {
            frame.conditionals_at_call = Some(open_conditionals);
        }
    }

    /// Leaves the innermost macro, and gives the number of conditionals open at its call.
    pub fn exit_macro(&mut self) -> Option<usize> {
        let index = self.frames.iter().rposition(|frame| frame.conditionals_at_call.is_some())?;
        self.frames.drain(index..).next()?.conditionals_at_call
    }

    /// Reads no further.
    pub fn end(&mut self) {
        self.frames.clear();
        self.ended = true;
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Reads no further, because of an error.
    pub fn abandon(&mut self) {
        self.end();
        self.abandoned = true;
    }

    pub fn was_abandoned(&self) -> bool {
        self.abandoned
    }
}

impl Assembler<'_> {
    pub(super) fn read_plain(&mut self, definitions: &[(String, String)]) {
        let file = self.source;
        let id = self.map.add(file.clone());
        self.predefine(definitions);
        self.warn_of_preprocessor_lines(file, id);
        self.read_pieces(&[(file.clone(), id)]);
    }

    pub(super) fn read_preprocessed(&mut self, text: &str, definitions: &[(String, String)]) {
        let pieces = self.cut_at_line_markers(text).into_iter();
        let pieces: Vec<_> = pieces.map(|piece| (piece.clone(), self.map.add(piece))).collect();
        self.predefine(definitions);
        self.read_pieces(&pieces);
    }

    fn read_pieces(&mut self, pieces: &[(SourceFile, SourceId)]) {
        let mut statements = Vec::new();
        for (piece, id) in pieces {
            match statements_of(piece, *id) {
                Ok(found) => statements.extend(found),
                Err(error) => self.report(error, None),
            }
        }
        self.reader.start(statements);
        self.run();
    }

    /// Each piece gets the name and line numbers of its `# LINE "FILE"` marker.
    fn cut_at_line_markers(&mut self, text: &str) -> Vec<SourceFile> {
        let mut pieces = vec![(self.source.name().to_string(), 1, String::new())];
        for line in text.split_inclusive('\n') {
            if let Some((number, name)) = line_marker(line) {
                pieces.push((name, number, String::new()));
            } else if let Some((_, _, text)) = pieces.last_mut() {
                text.push_str(line);
            }
        }
        let piece = |(name, line, text): (String, u32, String)| {
            let file = SourceFile::new(&name, &text).into_lossy().starting_at_line(line);
            let system = self.loader.file_named(&name).is_some_and(SourceFile::is_system);
            if system || self.source.is_system() { file.into_system() } else { file }
        };
        pieces.into_iter().map(piece).collect()
    }

    fn warn_of_preprocessor_lines(&mut self, file: &SourceFile, id: SourceId) {
        let text = file.text();
        let at_line_start = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with('\n');
        let directives = ["#include \"", "#include <", "#define ", "#ifdef ", "#ifndef "];
        let first = directives.iter().filter_map(|it| text.match_indices(it).find(at_line_start));
        if let Some((at, directive)) = first.min() {
            let span = Span::new(id, at..at + directive.len());
            let warning = Diagnostic::warning(span, "in a `.s` file this line is a comment");
            self.warn(warning.help("name the file `.S` to use the C preprocessor"));
        }
    }

    /// `.include "file"`
    pub(super) fn include(&mut self, cursor: &mut Cursor) -> Result {
        let (name, span, from) = self.file_operand(cursor)?;
        let file = self.loader.include(&name, IncludeStyle::Quoted, &from);
        let file = file.map_err(|error| error.at(span))?;
        self.reader.charge(0, file.text().len(), span)?;
        let statements = statements_of(&file, self.map.include(file.clone(), span))?;
        self.reader.push(statements, 1, span)
    }

    /// A file's name, with its span and the file that it is to be looked for from.
    pub(super) fn file_operand(&self, cursor: &mut Cursor) -> Result<(String, Span, SourceFile)> {
        let start = cursor.position();
        let name = cursor.text_string()?;
        let span = cursor.span_from(start);
        // A piece of generated text has no path of its own.
        let named = self.loader.file_named(self.map.file(span.source).name());
        let from = named.unwrap_or(self.source).clone();
        // GNU as looks in the working folder too.
        let is_not_beside = from.path().is_some_and(|own| !own.with_file_name(&name).is_file());
        if is_not_beside
            && Path::new(&name).is_file()
            && let Ok(path) = path::absolute(&name)
        {
            return Ok((path.display().to_string(), span, from));
        }
        Ok((name, span, from))
    }
}

fn statements_of(file: &SourceFile, source: SourceId) -> Result<Vec<Statement>> {
    let statements = split(file.text(), source)?;
    for statement in &statements {
        file.check_decoded(statement.text(), statement.span)?;
    }
    Ok(statements)
}

fn line_marker(line: &str) -> Option<(u32, String)> {
    let mut cursor = Cursor::new(line.strip_prefix("# ")?, Span::default(), false);
    let number = cursor.take_while(|c| c.is_ascii_digit()).parse().ok()?;
    Some((number, cursor.text_string().ok()?))
}
