//! Turns files as editors save them into UTF-8 with `\n` line ends.

/// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Bytes that are not UTF-8
/// are read as Windows-1252. Every line of the result ends in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    normalize(&match bytes {
        [0xFF, 0xFE, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] => utf32(bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, _, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8_or_windows_1252(bytes),
    })
}

/// Drops a byte-order mark and DOS's end-of-file byte, and ends every line with `\n`.
pub(crate) fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\x1A');
    // `\r\r\n` is what converting a file to CRLF twice leaves.
    let mut text = if text.contains('\r') {
        text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    char::decode_utf16(bytes.as_chunks().0.iter().map(|&pair| unit(pair)))
        .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let character = |&word| char::from_u32(unit(word)).unwrap_or(char::REPLACEMENT_CHARACTER);
    bytes.as_chunks().0.iter().map(character).collect()
}

fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| windows_1252(byte)));
    }
    text
}

fn windows_1252(byte: u8) -> char {
    const FROM_0X80: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";
    FROM_0X80.chars().nth(usize::from(byte.wrapping_sub(0x80))).unwrap_or(char::from(byte))
}

#[cfg(test)]
mod tests {
    use super::decode;

    const CLEAN: &str = "nop # café’s\nlnop\n";

    #[test]
    fn line_ends_and_marks_give_the_clean_text() {
        for text in [
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            format!("\u{FEFF}{CLEAN}"),
            format!("{CLEAN}\x1A"),
            CLEAN.trim_end().to_owned(),
        ] {
            assert_eq!(decode(text.as_bytes()), CLEAN, "{text:?}");
        }
    }

    #[test]
    fn other_encodings_give_the_clean_text() {
        for text in [CLEAN.to_owned(), format!("\u{FEFF}{CLEAN}")] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(decode(&text.encode_utf16().flat_map(order).collect::<Vec<_>>()), CLEAN);
            }
        }
        assert_eq!(decode(b"nop # caf\xE9\x92s\nlnop\n"), CLEAN);
    }
}
