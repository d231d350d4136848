//! Numbers and strings.

use std::num::IntErrorKind;

/// Why a word is not the literal wanted.
#[derive(Debug, PartialEq, Eq)]
pub enum Problem {
    Malformed,
    OutOfRange,
}

// integer = [ "+" | "-" ] ( decimal | "0x" hexadecimal | "0b" binary )
// The last two may set bit 63.
pub fn integer(text: &str) -> Result<i64, Problem> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    if !digits.chars().all(|c| c.is_digit(radix)) {
        return Err(Problem::Malformed);
    }
    let magnitude = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => Problem::OutOfRange,
        _ => Problem::Malformed,
    })?;
    match (text.starts_with('-'), radix) {
        (true, _) => 0_i64.checked_sub_unsigned(magnitude).ok_or(Problem::OutOfRange),
        (false, 10) => i64::try_from(magnitude).map_err(|_| Problem::OutOfRange),
        (false, _) => Ok(magnitude.cast_signed()),
    }
}

pub fn float(text: &str) -> Result<f64, Problem> {
    // Rust would also take the words "inf" and "nan".
    match text.parse::<f64>().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit())) {
        Some(float) if float.is_finite() => Ok(float),
        Some(_) => Err(Problem::OutOfRange),
        None => integer(text).map(|int| int as f64),
    }
}

// string = '"' { character | "\" ( "n" | "r" | "t" | "0" | "\" | '"' | "'" | "x" hex hex ) } '"'
pub fn string(text: &str) -> Option<Vec<u8>> {
    let mut source = text.strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = source.next() {
        bytes.push(if byte == b'\\' { escape(&mut source)? } else { byte });
    }
    Some(bytes)
}

fn escape(source: &mut impl Iterator<Item = u8>) -> Option<u8> {
    match source.next()? {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'0' => Some(0),
        byte @ (b'\\' | b'"' | b'\'') => Some(byte),
        b'x' => {
            let mut digit = || char::from(source.next()?).to_digit(16);
            Some((digit()? * 16 + digit()?) as u8)
        }
        _ => None,
    }
}
