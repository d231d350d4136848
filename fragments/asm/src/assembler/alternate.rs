//! The macro syntax of `.altmacro`, which is rewritten into the usual one.

use super::cursor::{Cursor, is_name_char};
use super::statement::{Statement, quoted_length};
use super::{Assembler, Result};

impl Assembler<'_> {
    /// Takes the arguments of a call. In the alternate syntax, an argument `%expression` becomes its
    /// value, and `<text>` becomes `"text"`.
    pub(super) fn arguments_text(&mut self, cursor: &mut Cursor) -> Result<String> {
        let mut text = String::new();
        while self.alternate_macros && !cursor.at_end() {
            if cursor.eat("%") {
                text += &self.constant(cursor)?.to_string();
            } else if cursor.peek() == Some('<') {
                text += &format!("\"{}\"", bracketed(cursor)?);
            } else {
                let rest = cursor.rest();
                let word = || rest.find([',', ' ', '\t']).unwrap_or(rest.len()).max(1);
                text += cursor.take(quoted_length(rest).unwrap_or_else(word));
            }
            text.push(' ');
        }
        Ok(text + cursor.take_rest())
    }

    /// The names that `LOCAL` declares at the start of a macro's body, each with the label that it
    /// stands for in this call, and the rest of the body.
    pub(super) fn local_labels<'b>(
        &self,
        body: &'b [Statement],
    ) -> (Vec<(&'b str, String)>, &'b [Statement]) {
        let declares = |statement: &&Statement| {
            self.alternate_macros
                && statement.is_one_of(&[".local"])
                && !statement.text().starts_with('.')
        };
        let (declarations, rest) = body.split_at(body.iter().take_while(declares).count());
        let names = declarations.iter().flat_map(|statement| {
            statement.text().split(|c| !is_name_char(c)).filter(|name| !name.is_empty()).skip(1)
        });
        (names.map(|name| (name, format!(".LL{}.{name}", self.macro_calls))).collect(), rest)
    }
}

/// The text between `<` and its `>`, in which `!` makes the next character plain.
fn bracketed(cursor: &mut Cursor) -> Result<String> {
    let (mut text, mut depth) = (String::new(), 0usize);
    let mut characters = cursor.rest().char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '!' => text.extend(characters.next().map(|(_, plain)| plain)),
            '>' if depth == 0 => {
                cursor.take(at + 1);
                return Ok(text);
            }
            _ => {
                depth = depth + usize::from(character == '<') - usize::from(character == '>');
                text.push(character);
            }
        }
    }
    cursor.take_rest();
    Err(cursor.expected("`>`"))
}

/// Puts a backslash before each parameter that a statement names without one. An `&` beside a
/// parameter only sets it off from its neighbours.
pub(super) fn mark(mut text: &str, arguments: &[(&str, &str)]) -> String {
    let mut marked = String::new();
    while let Some(start) = text.find(is_name_char) {
        let (before, rest) = text.split_at(start);
        let (word, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
        if arguments.iter().any(|(name, _)| *name == word) {
            marked += before.strip_suffix(['\\', '&']).unwrap_or(before);
            marked += &format!("\\{word}\\()");
            text = after.strip_prefix('&').unwrap_or(after);
        } else {
            marked.extend([before, word]);
            text = after;
        }
    }
    marked + text
}
