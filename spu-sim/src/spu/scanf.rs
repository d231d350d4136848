//! C's `scanf` formats, for a 32-bit big-endian guest.

use spu_isa::LOCAL_STORE_SIZE;

use super::printf::{eat, integer_bits};

/// What is read, with one byte of look-ahead.
pub(super) trait Input {
    fn peek(&mut self) -> Option<u8>;
    fn advance(&mut self);
}

impl Input for &[u8] {
    fn peek(&mut self) -> Option<u8> {
        self.first().copied()
    }

    fn advance(&mut self) {
        self.split_off_first();
    }
}

pub(super) struct Scanned {
    /// The bytes to store through each pointer argument in turn.
    pub values: Vec<Vec<u8>>,
    /// How many items were assigned, unless the input ended before the first.
    pub count: Option<u32>,
}

/// Why the scan went no further.
#[derive(PartialEq)]
enum Failure {
    End,
    Mismatch,
}

struct Scanner<'a> {
    input: &'a mut dyn Input,
    /// How many bytes have been read in all, and how many more the present field may have.
    taken: u32,
    width: usize,
    values: Vec<Vec<u8>>,
    count: u32,
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0B
}

pub(super) fn scan(mut format: &[u8], input: &mut dyn Input) -> Scanned {
    let mut scanner = Scanner { input, taken: 0, width: 0, values: Vec::new(), count: 0 };
    let mut result = Ok(());
    while result.is_ok()
        && let Some(&byte) = format.split_off_first()
    {
        result = match byte {
            b'%' => scanner.directive(&mut format),
            _ if is_space(byte) => {
                scanner.skip_space();
                Ok(())
            }
            _ => scanner.literal(byte),
        };
    }
    let Scanner { values, count, .. } = scanner;
    Scanned { values, count: (count > 0 || result != Err(Failure::End)).then_some(count) }
}

impl Scanner<'_> {
    fn take(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        self.width.checked_sub(1)?;
        let byte = self.input.peek().filter(|&byte| is_wanted(byte))?;
        self.input.advance();
        self.width -= 1;
        self.taken = self.taken.wrapping_add(1);
        Some(byte)
    }

    /// Takes one of these letters, which are in lower case, in either case.
    fn take_one_of(&mut self, letters: &[u8]) -> Option<u8> {
        self.take(|byte| letters.contains(&byte.to_ascii_lowercase()))
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> Vec<u8> {
        std::iter::from_fn(|| self.take(&is_wanted)).collect()
    }

    fn take_digits(&mut self, radix: u32) -> Vec<u32> {
        let digit = |byte| char::from(byte).to_digit(radix);
        self.take_while(|byte| digit(byte).is_some()).into_iter().filter_map(digit).collect()
    }

    fn skip_space(&mut self) {
        self.width = usize::MAX;
        while self.take(is_space).is_some() {}
    }

    fn literal(&mut self, byte: u8) -> Result<(), Failure> {
        self.width = 1;
        self.input.peek().ok_or(Failure::End)?;
        self.take(|next| next == byte).map(drop).ok_or(Failure::Mismatch)
    }

    /// directive = `%` [`*`] [width] [size] conversion
    fn directive(&mut self, format: &mut &[u8]) -> Result<(), Failure> {
        let is_assigned = eat(format, b"*").is_none();
        let digits = std::iter::from_fn(|| eat(format, b"0123456789"));
        let width = digits.fold(0usize, |width, digit| {
            width.saturating_mul(10).saturating_add((digit - b'0').into())
        });
        let is_double = matches!(format.first(), Some(b'l' | b'L'));
        let size = integer_bits(format) as usize / 8;
        let narrow = |value: u64| value.to_be_bytes()[8 - size..].to_vec();
        let conversion = *format.split_off_first().ok_or(Failure::Mismatch)?;
        if conversion == b'n' {
            self.values.extend(is_assigned.then(|| narrow(self.taken.into())));
            return Ok(());
        }
        if !matches!(conversion, b'c' | b'[') {
            self.skip_space();
        }
        if conversion == b'%' {
            return self.literal(b'%');
        }
        self.input.peek().ok_or(Failure::End)?;
        // A longer field could be stored nowhere.
        let longest = LOCAL_STORE_SIZE as usize + 1;
        self.width = match width {
            0 if conversion == b'c' => 1,
            0 => longest,
            _ => width.min(longest),
        };
        let value = match conversion.to_ascii_lowercase() {
            b'd' | b'u' => self.integer(Some(10)).map(narrow),
            b'i' => self.integer(None).map(narrow),
            b'o' => self.integer(Some(8)).map(narrow),
            b'x' | b'p' => self.integer(Some(16)).map(narrow),
            b'a' | b'e' | b'f' | b'g' => self.float(is_double),
            b'c' => Some(self.take_while(|_| true)),
            b's' => self.string(|byte| !is_space(byte)),
            b'[' => scan_set(format).and_then(|set| self.string(|byte| set[usize::from(byte)])),
            _ => None,
        };
        let value = value.ok_or(Failure::Mismatch)?;
        if is_assigned {
            self.values.push(value);
            self.count += 1;
        }
        Ok(())
    }

    fn string(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<Vec<u8>> {
        let text = self.take_while(is_wanted);
        (!text.is_empty()).then(|| [&text[..], &[0]].concat())
    }

    /// Without a `radix`, the prefix says which it is.
    fn integer(&mut self, radix: Option<u32>) -> Option<u64> {
        let is_negative = self.take_one_of(b"+-") == Some(b'-');
        let has_zero = self.take_one_of(b"0").is_some();
        let radix = match radix {
            None | Some(16) if has_zero && self.take_one_of(b"x").is_some() => 16,
            None if has_zero => 8,
            radix => radix.unwrap_or(10),
        };
        let digits = self.take_digits(radix);
        let append = |value: u64, &digit| {
            value.saturating_mul(radix.into()).saturating_add(u64::from(digit))
        };
        let value = digits.iter().fold(0, append);
        (has_zero || !digits.is_empty()).then_some(if is_negative {
            value.wrapping_neg()
        } else {
            value
        })
    }

    fn float(&mut self, is_double: bool) -> Option<Vec<u8>> {
        let is_negative = self.take_one_of(b"+-") == Some(b'-');
        let text = self.magnitude()?;
        // To go through a double would round a float twice.
        let mut bytes = if is_double {
            text.parse::<f64>().ok()?.to_be_bytes().to_vec()
        } else {
            text.parse::<f32>().ok()?.to_be_bytes().to_vec()
        };
        bytes[0] |= u8::from(is_negative) << 7;
        Some(bytes)
    }

    /// Reads a number without its sign, and gives it in a form that Rust parses.
    fn magnitude(&mut self) -> Option<String> {
        if let Some(first) = self.take_one_of(b"in") {
            let word = if first.eq_ignore_ascii_case(&b'i') { "infinity" } else { "nan" };
            let matched = word.bytes().skip(1).take_while(|&it| self.take_one_of(&[it]).is_some());
            return Some(word[..1 + matched.count()].into());
        }
        let has_zero = self.take_one_of(b"0").is_some();
        let is_hexadecimal = has_zero && self.take_one_of(b"x").is_some();
        let radix = if is_hexadecimal { 16 } else { 10 };
        let mut digits = self.take_digits(radix);
        let whole = digits.len();
        if self.take_one_of(b".").is_some() {
            digits.extend(self.take_digits(radix));
        }
        if digits.is_empty() && !has_zero {
            return None;
        }
        let exponent = match self.take_one_of(if is_hexadecimal { b"p" } else { b"e" }) {
            Some(_) => self.integer(Some(10)).unwrap_or(0).cast_signed().clamp(-1 << 24, 1 << 24),
            None => 0,
        };
        let fraction = (digits.len() - whole) as i64;
        if is_hexadecimal {
            return Some(format!("{:.800e}", hexadecimal(&digits, exponent - 4 * fraction)));
        }
        let digits: String = digits.into_iter().filter_map(|it| char::from_digit(it, 10)).collect();
        Some(format!("0{digits}e{}", exponent - fraction))
    }
}

/// The value of hexadecimal digits, times two to the power of `exponent`.
fn hexadecimal(digits: &[u32], mut exponent: i64) -> f64 {
    let mut significand = 0u64;
    for &digit in digits {
        if significand >> 60 == 0 {
            significand = significand << 4 | u64::from(digit);
        } else {
            // The digits that do not fit can only break a tie.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // The whole power may be beyond a double's range where the result is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// Reads the rest of a `%[`, and gives the bytes that it matches.
fn scan_set(format: &mut &[u8]) -> Option<[bool; 256]> {
    let is_inverted = eat(format, b"^").is_some();
    // A `]` in the first place is a member.
    let length = 1 + format.get(1..)?.iter().position(|&byte| byte == b']')?;
    let mut members = &format[..length];
    *format = &format[length + 1..];
    let mut set = [is_inverted; 256];
    loop {
        let (first, last, rest) = match *members {
            [first, b'-', last, ref rest @ ..] if first <= last => (first, last, rest),
            [only, ref rest @ ..] => (only, only, rest),
            [] => return Some(set),
        };
        set[first.into()..=last.into()].fill(!is_inverted);
        members = rest;
    }
}
