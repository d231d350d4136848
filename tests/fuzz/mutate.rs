//! Small random changes to valid files.

use fastrand::Rng;

const NUMBERS: &str = "0 1 -1 2 3 7 15 16 31 32 33 63 64 127 128 255 256 32767 65535 65536 262144 \
    0x7FFFFFFF 0x80000000 0xFFFFFFFF 4294967296 0x7FFFFFFFFFFFFFFF 0x8000000000000000 \
    18446744073709551615 99999999999999999999 0.0 0.001 1e38 1e308 1e-320 1e999";
const MARKS: &str = "( ) [ ] { } , ; : . \" ' \\ # ## @ $ % * & ? = /* é \u{1F600} \0 \n";
const WORDS: [u32; 10] =
    [0, 1, 4, 0x80, 0x7FFF, 0xFFFF, 0x3FFFC, 0x40000, 0x8000_0000, 0xFFFF_FFFF];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Name,
    Number,
    Space,
    Mark,
}

fn kind(token: &[u8]) -> Kind {
    match token.first() {
        Some(b'0'..=b'9') => Kind::Number,
        Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => Kind::Name,
        Some(b' ' | b'\n') => Kind::Space,
        _ => Kind::Mark,
    }
}

fn tokens(text: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.chunk_by(|a, b| is_word(a) && is_word(b) || (*a, *b) == (b' ', b' ')).collect()
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

/// Most changes put a token in place of one of its own kind, so that later stages are reached.
pub fn text(random: &mut Rng, corpus: &[Vec<u8>]) -> Vec<u8> {
    let mut result = tokens(pick(random, corpus).as_slice());
    let (own, other) = (result.clone(), tokens(pick(random, corpus).as_slice()));
    let listed = |random: &mut Rng, list: &'static str| {
        pick(random, &list.split(' ').collect::<Vec<_>>()).as_bytes()
    };
    for _ in 0..*pick(random, &[1, 1, 1, 2, 2, 4, 12]) {
        let donor = if random.u8(..4) == 0 { &other } else { &own };
        let wanted = *pick(random, &[Kind::Name, Kind::Number, Kind::Mark]);
        let mut place = |tokens: &[&[u8]]| {
            let start = random.usize(..tokens.len().max(1));
            (start..tokens.len()).find(|&at| kind(tokens[at]) == wanted)
        };
        let (Some(at), Some(from)) = (place(&result), place(donor)) else { continue };
        let length = random.usize(1..20);
        match random.u8(..16) {
            0 => drop(result.drain(at..result.len().min(at + length))),
            1 => drop(result.splice(at..at, donor[from..].iter().copied().take(length))),
            2 => result.insert(at, listed(random, MARKS)),
            3 if length < 4 => result.truncate(at),
            4..=6 => {
                let is_line_end = |token: &&[u8]| *token == b"\n";
                let line = donor[from..].split_inclusive(is_line_end).nth(1).unwrap_or_default();
                let at = result[at..].iter().position(is_line_end).map_or(at, |end| at + end + 1);
                result.splice(at..at, line.iter().copied());
            }
            _ if wanted == Kind::Number => result[at] = listed(random, NUMBERS),
            _ => result[at] = donor[from],
        }
    }
    result.concat()
}

/// Changes lean towards both ends, where an ELF file has its headers.
pub fn bytes(random: &mut Rng, corpus: &[Vec<u8>]) -> Vec<u8> {
    let mut result = pick(random, corpus).clone();
    for _ in 0..*pick(random, &[1, 1, 2, 3, 8]) {
        let Some(last) = result.len().checked_sub(8) else { break };
        let near = random.usize(..=last.min(600));
        let anywhere = random.usize(..=last);
        let at = *pick(random, &[near / 4, last - near, anywhere, anywhere]);
        match random.u8(..20) {
            0 => result.truncate(at),
            1 => drop(result.remove(at)),
            2..=7 => result[at & !3..][..4].copy_from_slice(&pick(random, &WORDS).to_be_bytes()),
            8..=12 => result[at] ^= 1 << random.u8(..8),
            _ => result[at] = random.u8(..),
        }
    }
    result
}
