//! Cuts an expression into tokens.

use crate::Result;
use crate::symbols::types::Number;

use super::value::Scalar;

/// This bounds the recursion of the parser and the evaluator.
const MOST_TOKENS: usize = 250;
/// Longest first.
const PUNCTUATION: [&str; 44] = [
    "<<=", ">>=", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=", "?",
    ":", ".", "(", ")", "[", "]", "{", "}", ",", "@", ";",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// With the kind and size of its type.
    Number(Scalar, Number, u32),
    String(String),
    Name(String),
    /// `$name`, without the sign.
    Dollar(String),
    Mark(&'static str),
}

/// Each token, with the text from its start on.
pub fn tokenize(text: &str) -> Result<Vec<(Token, &str)>> {
    let mut rest = text.trim();
    let mut tokens = Vec::new();
    while !rest.is_empty() {
        let (token, length) = next(rest)?;
        tokens.push((token, rest));
        rest = rest[length..].trim_start();
        if tokens.len() > MOST_TOKENS {
            return Err(format!("an expression may have at most {MOST_TOKENS} tokens"));
        }
    }
    Ok(tokens)
}

fn word_length(text: &str) -> usize {
    let length = text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(text.len());
    match text[length..].strip_prefix("::") {
        Some(inner) if length > 0 => length + 2 + word_length(inner),
        _ => length,
    }
}

fn next(text: &str) -> Result<(Token, usize)> {
    let length = word_length(text);
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text),
        [b'$', ..] => {
            let name = &text[1..][..word_length(&text[1..])];
            Ok((Token::Dollar(name.into()), 1 + name.len()))
        }
        [quote @ (b'"' | b'\''), ..] => {
            let (contents, length) = quotation(text, char::from(*quote))?;
            Ok(match (quote, contents.as_bytes()) {
                (b'"', _) => (Token::String(contents), length),
                (_, &[byte]) => {
                    (Token::Number(Scalar::Integer(byte.into()), Number::Unsigned, 1), length)
                }
                // As in GDB, quotes make a name of a symbol such as `count.1`.
                _ => (Token::Name(contents), length),
            })
        }
        _ if length > 0 => Ok((Token::Name(text[..length].into()), length)),
        _ => match PUNCTUATION.iter().find(|mark| text.starts_with(**mark)) {
            Some(mark) => Ok((Token::Mark(mark), mark.len())),
            None => Err(format!("an expression cannot go on with `{text}`")),
        },
    }
}

fn quotation(text: &str, quote: char) -> Result<(String, usize)> {
    let mut letters = text.char_indices().skip(1);
    let mut contents = String::new();
    while let Some((at, letter)) = letters.next() {
        contents.push(match letter {
            _ if letter == quote => return Ok((contents, at + 1)),
            '\\' => match letters.next().map_or('\\', |(_, escaped)| escaped) {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                '0' => '\0',
                other => other,
            },
            _ => letter,
        });
    }
    Err(format!("`{text}` has no closing quote"))
}

fn number(text: &str) -> Result<(Token, usize)> {
    let bytes = text.as_bytes();
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let belongs = |at: usize| match bytes[at] {
        b'+' | b'-' => !is_hexadecimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    let length = (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len());
    let word = text[..length].to_ascii_lowercase();
    let invalid = || format!("`{}` is not a number", &text[..length]);
    if !is_hexadecimal && word.contains(['.', 'e']) {
        let (digits, size) = word.strip_suffix('f').map_or((&*word, 8), |digits| (digits, 4));
        let value = digits.parse().map_err(|_| invalid())?;
        return Ok((Token::Number(Scalar::Float(value), Number::Float, size), length));
    }
    let body = word.trim_end_matches(['u', 'l']);
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'x', ..] => (&body[2..], 16),
        [b'0', b'b', ..] => (&body[2..], 2),
        [b'0', _, ..] => (&body[1..], 8),
        _ => (body, 10),
    };
    let value = u128::from_str_radix(digits, radix).map_err(|_| invalid())?;
    let suffix = &word[body.len()..];
    let candidates =
        [4, 8, 16].into_iter().flat_map(|size| [(Number::Signed, size), (Number::Unsigned, size)]);
    let mut candidates = candidates.filter(|&(number, size)| {
        let is_signed = number == Number::Signed;
        128 - value.leading_zeros() + u32::from(is_signed) <= 8 * size
            && (size > 4 || !suffix.contains("ll"))
            && if suffix.contains('u') { !is_signed } else { is_signed || radix != 10 }
    });
    let (number, size) = candidates.next().ok_or_else(invalid)?;
    Ok((Token::Number(Scalar::Integer(value as i128), number, size), length))
}
