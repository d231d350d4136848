//! Bulk data as variable-length numbers, which `page/packed.js` reads.

use std::hash::Hash;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;

/// The most characters that are kept of a name or of a line of source.
const MAX_TEXT: usize = 240;
/// The low bits of a float that are dropped, which leaves five decimal digits.
const DROPPED_BITS: u32 = 6;

#[derive(Clone, Debug, Default)]
pub struct Packed(Vec<u8>);

impl Packed {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn number(&mut self, mut value: u64) {
        while value >= 128 {
            self.0.push(value as u8 | 128);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend(text.as_bytes());
    }

    /// The number that `key` has among the `known`, followed by its text if it is new there.
    pub fn shared_text<K: Clone + Eq + Hash>(
        &mut self,
        known: &mut FxHashMap<K, u64>,
        key: &K,
        text: impl FnOnce() -> String,
    ) {
        if self.introduce(known, key) {
            self.text(&text());
        }
    }

    /// Writes the number that `key` has among the `known`, and says whether it has just got that.
    pub fn introduce<K: Clone + Eq + Hash>(
        &mut self,
        known: &mut FxHashMap<K, u64>,
        key: &K,
    ) -> bool {
        let new = known.len() as u64;
        let number = *known.entry(key.clone()).or_insert(new);
        self.number(number);
        number == new
    }

    pub fn bytes(&mut self, bytes: impl IntoIterator<Item = u8>) {
        self.0.extend(bytes);
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.0)
    }
}

/// A finite float as an integer, such that near floats give near integers.
pub fn ordinal(value: f32) -> i32 {
    let magnitude = (value.abs().to_bits() >> DROPPED_BITS) as i32;
    if value < 0.0 { -magnitude } else { magnitude }
}

/// The start of a text that may be of any length.
pub fn clip(text: &str) -> String {
    match text.char_indices().nth(MAX_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
