//! Ranges of whole numbers on the command line, written as in Rust.

use std::ops::Range;

/// Reads `A..B`, `A..=B`, `A..`, `..B` or `A`. It is never empty.
pub fn parse(text: &str) -> Result<Range<u64>, String> {
    let number = |digits: &str| {
        let help = "write A..B (up to B but without it), A..=B (with it) or one number";
        let number = digits.trim().parse::<u32>().map(u64::from);
        number.map_err(|_| format!("`{digits}` is not a whole number below 2^32; {help}"))
    };
    let Some((start, end)) = text.split_once("..") else {
        return number(text).map(|only| only..only + 1);
    };
    let start = if start.is_empty() { 0 } else { number(start)? };
    let end = match end.strip_prefix('=') {
        Some(last) => number(last)? + 1,
        None if end.is_empty() => u64::MAX,
        None => number(end)?,
    };
    if start >= end {
        return Err(format!("`{text}` is empty: A..B ends before B, and A..=B includes it"));
    }
    Ok(start..end)
}
