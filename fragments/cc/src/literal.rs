//! The values of numbers, characters and strings.

use crate::fold;
use crate::report::{Result, fail};
use crate::token::Token;
use crate::types::{Float, Int};

pub enum Number {
    Int(u64, Int),
    /// The bits of the value.
    Float(u64, Float),
}

pub fn number(token: Token<'_>) -> Result<Number> {
    let text = token.text().to_ascii_lowercase();
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ => (10, &text[..]),
    };
    let value = match radix {
        16 if digits.contains(['.', 'p']) => floating(digits, hexadecimal),
        10 if digits.contains(['.', 'e']) => floating(digits, decimal),
        10 if digits.starts_with('0') => return integer(token, digits, 8),
        _ => return integer(token, digits, radix),
    };
    value.map_or_else(|| invalid_number(token), Ok)
}

/// The text of an imaginary constant, without its `i` or `j`.
pub fn without_imaginary_suffix(token: Token<'_>) -> Option<String> {
    let text = token.text();
    let start = text.trim_end_matches(['f', 'l', 'u', 'F', 'L', 'U']);
    Some(start.strip_suffix(['i', 'j', 'I', 'J'])?.to_owned() + &text[start.len()..])
}

/// The bits of a valid floating constant as a `float`, rounded towards zero.
pub fn truncated_single(token: Token<'_>) -> u64 {
    let text = token.text().to_ascii_lowercase();
    let text = text.strip_suffix('f').unwrap_or(&text);
    let bits = match text.strip_prefix("0x") {
        Some(digits) => hexadecimal(digits, Float::Double).unwrap_or(0.0).to_bits(),
        None => {
            // The nearest double may be a `float` that lies just above the number.
            let nearest = text.parse::<f64>().unwrap_or(0.0);
            let exact = format!("{nearest:.200e}");
            let (given, exact) = (significant_digits(text), significant_digits(&exact));
            let is_above = if exact == "1" { given.starts_with('9') } else { given < exact };
            nearest.to_bits() - u64::from(is_above && nearest.is_normal())
        }
    };
    fold::truncate_double(bits).into()
}

/// A decimal number's digits, without the zeros at either end.
fn significant_digits(text: &str) -> String {
    text.split('e').next().unwrap_or("").replace('.', "").trim_matches('0').to_owned()
}

fn invalid_number<T>(token: Token<'_>) -> Result<T> {
    fail(token.at, format!("`{}` is not a valid number", token.text()))
}

fn integer(token: Token<'_>, text: &str, radix: u32) -> Result<Number> {
    let (digits, suffix) =
        text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let least = match suffix {
        _ if digits.is_empty() => return invalid_number(token),
        "" | "u" => Int::Signed,
        "l" | "ul" | "lu" => Int::Long,
        "ll" | "ull" | "llu" => Int::LongLong,
        _ => return invalid_number(token),
    };
    let Ok(value) = u64::from_str_radix(digits, radix) else {
        return fail(token.at, "this integer does not fit in 64 bits");
    };
    let unsigned = suffix.contains('u');
    let int = [least, least.unsigned(), Int::LongLong]
        .into_iter()
        .filter(|int| if int.is_signed() { !unsigned } else { unsigned || radix != 10 })
        .find(|int| int.holds(value.into()));
    Ok(Number::Int(value, int.unwrap_or(Int::UnsignedLongLong)))
}

/// A floating constant, rounded to nearest by `parse`, which gives an IEEE single or double.
fn floating(text: &str, parse: fn(&str, Float) -> Option<f64>) -> Option<Number> {
    let (text, float) = match (text.strip_suffix('f'), text.strip_suffix('l')) {
        (Some(text), _) => (text, Float::Single),
        (_, Some(text)) => (text, Float::LongDouble),
        _ => (text, Float::Double),
    };
    let value = parse(text, float)?;
    let bits = match float {
        // The SPU has one more binade where IEEE has infinity, and saturates above it.
        Float::Single if (value as f32).is_infinite() => {
            let half = (parse(text, Float::Double)? / 2.0) as f32;
            u64::from(half.to_bits() + (1 << 23)).min(0x7FFF_FFFF)
        }
        Float::Single => (value as f32).to_bits().into(),
        Float::Double | Float::LongDouble => value.to_bits(),
    };
    Some(Number::Float(bits, float))
}

fn decimal(text: &str, float: Float) -> Option<f64> {
    if float == Float::Single { text.parse::<f32>().ok().map(f64::from) } else { text.parse().ok() }
}

fn hexadecimal(text: &str, float: Float) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    // The value is mantissa * 2^exponent; digits that do not fit leave a sticky low bit.
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 64 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let (precision, least_exponent) = if float == Float::Single { (24, -149) } else { (53, -1074) };
    let excess =
        (i64::from(128 - mantissa.leading_zeros()) - precision).max(least_exponent - exponent);
    if excess > 0 {
        let shift = excess.min(100);
        mantissa = (mantissa + (1 << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift;
        exponent += excess;
    }
    // In two steps, since no one power of two spans the range.
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let exponent = exponent.min(2000);
    Some(mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}

/// The prefix of a character or string literal, and the text between its quotes.
fn split_prefix(token: Token<'_>) -> (&str, &str) {
    let text = token.text();
    let quote = text.find(['"', '\'']).unwrap_or(0);
    (&text[..quote], &text[quote + 1..text.len() - 1])
}

fn element_type(prefix: &str) -> Int {
    match prefix {
        "L" => Int::Signed,
        "u" => Int::UnsignedShort,
        "U" => Int::Unsigned,
        _ => Int::Char,
    }
}

/// The value and type of a character constant.
pub fn character(token: Token<'_>) -> Result<(u64, Int)> {
    let element = element_type(split_prefix(token).0);
    let mut units = Vec::new();
    decode(token, element, &mut units)?;
    let Some(&last) = units.last() else { return fail(token.at, "empty character constant") };
    Ok(match element {
        Int::Char => {
            let value = units.iter().fold(0, |value, &unit| value << 8 | u64::from(unit));
            (Int::Signed.wrap(value), Int::Signed)
        }
        _ => (element.wrap(last.into()), element),
    })
}

/// Adjacent string literals joined: the big-endian bytes, without a terminator, and the element type.
pub fn string(tokens: &[Token<'_>]) -> Result<(Vec<u8>, Int)> {
    let mut prefix = "";
    for &token in tokens {
        match split_prefix(token).0 {
            "" => {}
            own if prefix.is_empty() || own == prefix => prefix = own,
            _ => return fail(token.at, "strings with different prefixes cannot be joined"),
        }
    }
    let element = element_type(prefix);
    let mut units = Vec::new();
    tokens.iter().try_for_each(|&token| decode(token, element, &mut units))?;
    let unused = 4 - element.size() as usize;
    Ok((
        units.iter().flat_map(|unit| unit.to_be_bytes().into_iter().skip(unused)).collect(),
        element,
    ))
}

/// Appends the code units of a literal, in UTF-8, UTF-16 or UTF-32 as `element` suits.
fn decode(token: Token<'_>, element: Int, units: &mut Vec<u32>) -> Result<()> {
    let mut rest = split_prefix(token).1;
    while !rest.is_empty() {
        let Some((item, length)) = next_item(rest) else {
            return fail(token.at, "this literal has an invalid escape sequence");
        };
        rest = &rest[length..];
        match (item, element.size()) {
            (Item::Unit(unit), _) => units.push(element.unsigned().wrap(unit.into()) as u32),
            (Item::Letter(letter), 1) => {
                units.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(u32::from));
            }
            (Item::Letter(letter), 2) => {
                units.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)));
            }
            (Item::Letter(letter), _) => units.push(letter.into()),
        }
    }
    Ok(())
}

enum Item {
    Letter(char),
    /// An octal or hexadecimal escape, which is not encoded further.
    Unit(u32),
}

fn next_item(text: &str) -> Option<(Item, usize)> {
    let mut letters = text.chars();
    let first = letters.next()?;
    if first != '\\' {
        return Some((Item::Letter(first), first.len_utf8()));
    }
    let digits = |start: usize, most: usize, radix: u32| {
        let count = text[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        Some((u32::from_str_radix(&text[start..start + count], radix).ok()?, start + count))
    };
    let universal = |count: usize| {
        let (code, length) = digits(2, count, 16).filter(|found| found.1 == count + 2)?;
        Some((Item::Letter(char::from_u32(code)?), length))
    };
    let unit = |(unit, length)| (Item::Unit(unit), length);
    let letter = match letters.next()? {
        '0'..='7' => return digits(1, 3, 8).map(unit),
        'x' => return digits(2, usize::MAX, 16).map(unit),
        'u' => return universal(4),
        'U' => return universal(8),
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    };
    Some((Item::Letter(letter), 1 + letter.len_utf8()))
}
