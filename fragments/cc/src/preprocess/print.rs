//! Preprocessed tokens as text, with GCC's `# LINE "file"` markers.

use spu_source::{SourceId, SourceMap};

use super::Preprocessed;
use super::include::quote;
use crate::lexer::{Language, would_merge};
use crate::token::Token;

/// A longer gap takes a marker instead of blank lines.
const MOST_BLANK_LINES: u32 = 8;

pub fn print(unit: &Preprocessed<'_>, map: &SourceMap, language: Language) -> String {
    let mut text = String::new();
    let mut place: Option<(SourceId, u32)> = None;
    let mut previous: Option<Token<'_>> = None;
    let mut packing = unit.packing.iter().peekable();
    let mut contraction = unit.contraction.iter().peekable();
    for (index, &token) in unit.tokens.iter().enumerate().filter(|(_, token)| !token.is_end()) {
        while let Some((_, bytes)) = packing.next_if(|change| change.0 == index) {
            text += &format!("\n#pragma pack({})", bytes.unwrap_or(0));
            place = None;
        }
        while let Some(&(_, is_on)) = contraction.next_if(|change| change.0 == index) {
            text += &format!("\n#pragma STDC FP_CONTRACT {}", if is_on { "ON" } else { "OFF" });
            place = None;
        }
        if token.starts_line || place.is_none() {
            let call = map.outermost_call(token.at);
            let line = map.line(call);
            match place
                .filter(|place| place.0 == call.source)
                .and_then(|place| line.checked_sub(place.1))
            {
                Some(gap @ 1..=MOST_BLANK_LINES) => text.extend((0..gap).map(|_| '\n')),
                _ => {
                    let newline = if text.is_empty() { "" } else { "\n" };
                    text += &format!("{newline}# {line} {}\n", quote(map.file(call.source).name()));
                }
            }
            place = Some((call.source, line));
        } else if token.follows_space
            || previous.is_some_and(|left| needs_space(left, token, language))
        {
            text.push(' ');
        }
        text += token.text();
        previous = Some(token);
    }
    for (name, target) in &unit.weak {
        text += &format!("\n#pragma weak {}", name.text());
        text.extend(target.map(|target| format!(" = {target}")));
    }
    text + "\n"
}

/// Whether tokens that a macro has put side by side would read as one.
fn needs_space(left: Token<'_>, right: Token<'_>, language: Language) -> bool {
    let adjacent = left.at.source == right.at.source && left.at.end == right.at.start;
    !adjacent && language == Language::C && would_merge(left.text(), right.text(), language)
}
