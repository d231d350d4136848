//! `.macro`, `.rept`, `.irp` and `.irpc`: substitution in text.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Span};

use super::alternate;
use super::cursor::{Cursor, is_name_char};
use super::reader::MAX_BYTES;
use super::statement::{Statement, quoted_length};
use super::{Assembler, Result};

pub(super) const REPETITIONS: &[&str] = &[".rept", ".rep", ".irp", ".irep", ".irpc", ".irepc"];
const MAX_PARAMETERS: usize = 256;

pub(super) struct Macro {
    name: Arc<str>,
    span: Span,
    parameters: Vec<Parameter>,
    body: Vec<Statement>,
}

struct Parameter {
    name: String,
    default: String,
    required: bool,
    takes_the_rest: bool,
}

impl Assembler<'_> {
    /// `.macro name [parameter[:req|:vararg][=default]]...`
    pub(super) fn define_macro(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        let body = self.reader.block(&[".macro"], ".endm", span)?;
        self.reader.charge(body.len(), 0, span)?;
        let (name, span) = cursor.name()?;
        let mut parameters = Vec::new();
        while !cursor.at_end() {
            cursor.eat(",");
            parameters.push(parameter(cursor)?);
            if parameters.len() > MAX_PARAMETERS {
                let message = format!("a macro has at most {MAX_PARAMETERS} parameters");
                return Err(Diagnostic::error(span, message));
            }
        }
        let definition = Rc::new(Macro { name: name.into(), span, parameters, body });
        match self.macros.insert(name.to_lowercase(), definition) {
            None => Ok(()),
            Some(earlier) => {
                Err(Diagnostic::error(span, format!("macro `{name}` is defined twice"))
                    .note_at(earlier.span, "it was first defined here"))
            }
        }
    }

    /// `.purgem name`
    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor) -> Result {
        let (name, span) = cursor.name()?;
        let purged = self.macros.remove(&name.to_lowercase()).map(drop);
        purged.ok_or_else(|| Diagnostic::error(span, format!("there is no macro `{name}`")))
    }

    /// `.exitm`
    pub(super) fn exit_macro(&mut self, span: Span) -> Result {
        let open = self.reader.exit_macro();
        let open = open.ok_or_else(|| Diagnostic::error(span, "`.exitm` outside a macro"))?;
        self.conditionals.truncate(open);
        Ok(())
    }

    pub(super) fn call_macro(&mut self, called: &Macro, call: Span, cursor: &mut Cursor) -> Result {
        self.reader.charge(0, called.parameters.len(), call)?;
        let text = self.arguments_text(cursor)?;
        let mut arguments = called
            .bind(&mut Cursor::new(&text, call, false), call)
            .map_err(|error| error.note_at(called.span, "the macro is defined here"))?;
        let (locals, body) = self.local_labels(&called.body);
        arguments.extend(locals.iter().map(|(name, label)| (*name, &**label)));
        let mut statements = self.substitute(body, &arguments, call)?;
        self.macro_calls += 1;
        let mut expansions = FxHashMap::default();
        for Statement { span, .. } in &mut statements {
            let expand = || self.map.expand(span.source, called.name.clone(), call);
            *span = span.within(*expansions.entry(span.source).or_insert_with(expand));
        }
        self.reader.push(statements, 1, call)?;
        self.reader.mark_macro(self.conditionals.len());
        Ok(())
    }

    /// `.rept count`
    pub(super) fn repeat(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        let body = self.reader.block(REPETITIONS, ".endr", span)?;
        let count = self.constant_in(cursor, "the count", 0, i32::MAX.into())?;
        self.reader.push(body, count as usize, span)
    }

    /// `.irp name, value...`, or `.irpc name, characters` if `by_character`.
    pub(super) fn iterate(
        &mut self,
        span: Span,
        cursor: &mut Cursor,
        by_character: bool,
    ) -> Result {
        let body = self.reader.block(REPETITIONS, ".endr", span)?;
        let (name, _) = cursor.name()?;
        cursor.eat(",");
        let text = self.arguments_text(cursor)?;
        let cursor = &mut Cursor::new(&text, span, false);
        let mut values = Vec::new();
        while !cursor.at_end() {
            let value = argument(cursor);
            cursor.eat(",");
            if by_character {
                values.extend(value.split_inclusive(|_| true));
            } else {
                values.push(value);
            }
        }
        if values.is_empty() {
            values.push("");
        }
        self.reader.charge(values.len().saturating_mul(body.len()), 0, span)?;
        let mut statements = Vec::new();
        for value in values {
            statements.extend(self.substitute(&body, &[(name, value)], span)?);
        }
        self.reader.push(statements, 1, span)
    }

    fn substitute(
        &mut self,
        body: &[Statement],
        arguments: &[(&str, &str)],
        call: Span,
    ) -> Result<Vec<Statement>> {
        let mut statements = Vec::with_capacity(body.len());
        for statement in body {
            let marked =
                self.alternate_macros.then(|| alternate::mark(statement.text(), arguments));
            let text = marked.as_deref().unwrap_or(statement.text());
            if text.contains('\\') {
                let text = replace_parameters(text, arguments, self.macro_calls);
                self.reader.charge(0, text.len().max(statement.text().len()), call)?;
                statements.extend(Statement::substituted(&text, statement.span)?);
            } else {
                statements.push(statement.clone());
            }
        }
        Ok(statements)
    }
}

impl Macro {
    /// Pairs each parameter's name with its value in a call.
    fn bind<'a, 'call: 'a>(
        &'a self,
        cursor: &mut Cursor<'call>,
        call: Span,
    ) -> Result<Vec<(&'a str, &'a str)>> {
        let mut values = vec![""; self.parameters.len()];
        let mut position = 0;
        while !cursor.at_end() {
            let index = self.keyword(cursor).unwrap_or(position);
            let Some(parameter) = self.parameters.get(index) else {
                let message = format!("too many arguments: `{}` takes {index}", self.name);
                return Err(Diagnostic::error(call, message));
            };
            values[index] =
                if parameter.takes_the_rest { cursor.take_rest() } else { argument(cursor) };
            position = index + 1;
            cursor.eat(",");
        }
        let pair = |(parameter, value): (&'a Parameter, &'a str)| match value {
            "" if parameter.required => {
                Err(Diagnostic::error(call, format!("`{}` needs a value", parameter.name)))
            }
            "" => Ok((&*parameter.name, &*parameter.default)),
            _ => Ok((&*parameter.name, value)),
        };
        self.parameters.iter().zip(values).map(pair).collect()
    }

    /// Reads `name=` if that is a parameter's name, and gives the parameter's index.
    fn keyword(&self, cursor: &mut Cursor) -> Option<usize> {
        let mut ahead = cursor.clone();
        let name = ahead.take_while(is_name_char);
        if ahead.eat("==") || !ahead.eat("=") {
            return None;
        }
        let index = self.parameters.iter().position(|parameter| parameter.name == name)?;
        *cursor = ahead;
        Some(index)
    }
}

fn parameter(cursor: &mut Cursor) -> Result<Parameter> {
    let name = cursor.name()?.0.to_owned();
    let qualified = cursor.eat(":");
    let required = qualified && cursor.eat("req");
    let takes_the_rest = qualified && cursor.eat("vararg");
    if qualified && !required && !takes_the_rest {
        return Err(cursor.expected("`req` or `vararg`"));
    }
    let default = if cursor.eat("=") { argument(cursor) } else { "" }.to_owned();
    Ok(Parameter { name, default, required, takes_the_rest })
}

/// One argument, less any double quotes around it. Outside brackets it ends at a comma, or at a
/// space between two words: `1 + 2` is one argument and `$3 $4` two.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let text = cursor.rest();
    let (mut end, mut depth) = (0, 0usize);
    while let Some(c) = text[end..].chars().next() {
        let mut length = quoted_length(&text[end..]).unwrap_or(c.len_utf8());
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => break,
            _ if c.is_whitespace() => {
                let after = text[end..].trim_start();
                let is_word = |c| is_name_char(c) || matches!(c, '"' | '\'');
                let ends_word = text[..end].ends_with(|c| is_word(c) || c == ')');
                if depth == 0 && ends_word && after.starts_with(|c| is_word(c) || c == '(') {
                    break;
                }
                length = text.len() - end - after.len();
            }
            _ => {}
        }
        end += length;
    }
    let text = cursor.take(end).trim_end();
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// Replaces `\name` by its argument, `\@` by the number of macro calls so far and `\()` by nothing.
/// It gives up once the text is over [`MAX_BYTES`].
fn replace_parameters(mut text: &str, arguments: &[(&str, &str)], calls: usize) -> String {
    let mut result = String::new();
    while result.len() <= MAX_BYTES
        && let Some((before, after)) = text.split_once('\\')
    {
        result.push_str(before);
        let name = &after[..after.find(|c| !is_name_char(c)).unwrap_or(after.len())];
        let used = if let Some((_, value)) = arguments.iter().find(|(it, _)| *it == name) {
            result.push_str(value);
            name.len()
        } else if after.starts_with('@') {
            result.push_str(&calls.to_string());
            1
        } else if after.starts_with("()") {
            2
        } else {
            result.push('\\');
            0
        };
        text = &after[used..];
    }
    result + text
}
