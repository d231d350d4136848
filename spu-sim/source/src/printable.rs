//! Keeps other people's text from commanding a terminal.

use std::borrow::Cow;

/// `text` with an escape such as `\u{1b}` in place of each character that a terminal would obey
/// rather than show. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_command(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn is_command(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    reorders_text || character.is_control() && !matches!(character, '\n' | '\t')
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn commands_are_spelt_out_and_text_stays() {
        assert_eq!(printable("café\t\"x\"\\\n"), "café\t\"x\"\\\n");
        let commands = "\x1b[2J\r\x07\x7f\u{9b}\u{202e}";
        assert_eq!(printable(commands), r"\u{1b}[2J\r\u{7}\u{7f}\u{9b}\u{202e}");
    }
}
