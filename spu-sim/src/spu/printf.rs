//! C's `printf` formats, for a 32-bit big-endian guest.

use spu_isa::Quad;

/// The most text that one format may make, and that one job may print.
pub(crate) const MOST_TEXT: usize = 16 << 20;
/// No double has a digit other than 0 beyond this many. Rust formats only up to 65,535.
const MOST_DIGITS: usize = 1100;

/// The guest's side of a call.
pub(super) trait Arguments {
    type Error;
    /// The next argument, in its preferred slot.
    fn next(&mut self) -> Result<Quad, Self::Error>;
    /// The string at `address`, up to `limit` bytes of it.
    fn string(&mut self, address: u32, limit: usize) -> Result<Vec<u8>, Self::Error>;
    /// The error for more than [`MOST_TEXT`].
    fn too_long(&self) -> Self::Error;
}

#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    /// The width of an integer argument.
    bits: u32,
}

/// A converted value before padding.
struct Field {
    /// Its sign and base marker, which zeros follow.
    prefix: String,
    body: Vec<u8>,
    zero_fill: bool,
}

impl Field {
    fn text(body: Vec<u8>) -> Field {
        Field { prefix: String::new(), body, zero_fill: false }
    }
}

pub(super) fn format<A: Arguments>(
    mut format: &[u8],
    arguments: &mut A,
) -> Result<Vec<u8>, A::Error> {
    let mut text = Vec::new();
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        text.extend(&format[..percent]);
        let directive = &format[percent..];
        format = &directive[1..];
        let spec = parse(&mut format, arguments)?;
        let conversion = format.split_off_first().copied().unwrap_or(0);
        let mut field = match conversion.to_ascii_lowercase() {
            b'd' | b'i' | b'u' | b'o' | b'x' => integer(arguments.next()?, conversion, &spec),
            b'p' => integer(arguments.next()?, b'p', &Spec { bits: 32, ..spec }),
            b'f' | b'e' | b'g' | b'a' => {
                float(f64::from_bits(doubleword(arguments.next()?)), conversion, &spec)
            }
            b'c' => Field::text(vec![arguments.next()?.preferred() as u8]),
            b's' => Field::text(match arguments.next()?.preferred() {
                0 => b"(null)".into(),
                address => arguments.string(address, spec.precision.unwrap_or(usize::MAX))?,
            }),
            b'%' => Field::text(vec![b'%']),
            // Anything else stands as it was written, where its author will see it.
            _ => Field::text(directive[..directive.len() - format.len()].into()),
        };
        if matches!(conversion, b'X' | b'F' | b'E' | b'G' | b'A') {
            field.prefix.make_ascii_uppercase();
            field.body.make_ascii_uppercase();
        }
        pad(field, &spec, &mut text);
        if text.len() > MOST_TEXT {
            return Err(arguments.too_long());
        }
    }
    text.extend(format);
    Ok(text)
}

fn parse<A: Arguments>(format: &mut &[u8], arguments: &mut A) -> Result<Spec, A::Error> {
    let mut spec = Spec { bits: 32, ..Spec::default() };
    while let Some(flag) = eat(format, b"-+ #0'") {
        spec.left |= flag == b'-';
        spec.plus |= flag == b'+';
        spec.space |= flag == b' ';
        spec.alternate |= flag == b'#';
        spec.zero |= flag == b'0';
    }
    let width = number(format, arguments)?;
    spec.left |= width < 0;
    // A field that is cut to this is still too long.
    const LONGEST: usize = MOST_TEXT + 1;
    spec.width = LONGEST.min(width.unsigned_abs() as usize);
    if eat(format, b".").is_some() {
        let precision = usize::try_from(number(format, arguments)?).ok();
        spec.precision = precision.map(|precision| precision.min(LONGEST));
    }
    spec.bits = integer_bits(format);
    Ok(spec)
}

/// Reads a length modifier, if there is one, and gives the width of the integer that it stands for.
pub(super) fn integer_bits(format: &mut &[u8]) -> u32 {
    match eat(format, b"hljztLq") {
        Some(b'h') => eat(format, b"h").map_or(16, |_| 8),
        Some(b'l') => eat(format, b"l").map_or(32, |_| 64),
        Some(b'j' | b'q' | b'L') => 64,
        _ => 32,
    }
}

pub(super) fn eat(format: &mut &[u8], any_of: &[u8]) -> Option<u8> {
    format.first().filter(|byte| any_of.contains(byte))?;
    format.split_off_first().copied()
}

fn number<A: Arguments>(format: &mut &[u8], arguments: &mut A) -> Result<i32, A::Error> {
    if eat(format, b"*").is_some() {
        return Ok(arguments.next()?.preferred() as i32);
    }
    let digits = std::iter::from_fn(|| eat(format, b"0123456789"));
    Ok(digits.fold(0, |value: i32, digit| {
        value.saturating_mul(10).saturating_add((digit - b'0').into())
    }))
}

fn doubleword(argument: Quad) -> u64 {
    (argument.to_u128() >> 64) as u64
}

fn sign(negative: bool, spec: &Spec) -> &'static str {
    if negative {
        "-"
    } else if spec.plus {
        "+"
    } else if spec.space {
        " "
    } else {
        ""
    }
}

fn integer(argument: Quad, conversion: u8, spec: &Spec) -> Field {
    let raw = if spec.bits == 64 { doubleword(argument) } else { argument.preferred().into() };
    let unused = 64 - spec.bits;
    let (signed, unsigned) = ((raw << unused) as i64 >> unused, raw << unused >> unused);
    let (prefix, digits) = match conversion.to_ascii_lowercase() {
        b'd' | b'i' => (sign(signed < 0, spec), signed.unsigned_abs().to_string()),
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        hex => (
            if hex == b'p' || spec.alternate && unsigned != 0 { "0x" } else { "" },
            format!("{unsigned:x}"),
        ),
    };
    let digits = digits.trim_start_matches('0');
    let mut body = zeros(spec.precision.unwrap_or(1).saturating_sub(digits.len())) + digits;
    if conversion == b'o' && spec.alternate && !body.starts_with('0') {
        body.insert(0, '0');
    }
    Field { prefix: prefix.into(), body: body.into(), zero_fill: spec.precision.is_none() }
}

fn float(value: f64, conversion: u8, spec: &Spec) -> Field {
    let mut prefix = sign(value.is_sign_negative(), spec).to_owned();
    if !value.is_finite() {
        return Field {
            prefix,
            ..Field::text(if value.is_nan() { b"nan" } else { b"inf" }.into())
        };
    }
    let value = value.abs();
    let wanted = spec.precision.unwrap_or(6);
    let precision = wanted.min(MOST_DIGITS);
    let (mut digits, suffix) = match conversion.to_ascii_lowercase() {
        b'f' => (format!("{value:.precision$}"), String::new()),
        b'e' => with_exponent(scientific(value, precision)),
        b'g' => general(value, precision.max(1), spec.alternate),
        _ => {
            prefix += "0x";
            hexadecimal(value, spec.precision.map(|_| precision))
        }
    };
    if spec.alternate || !conversion.eq_ignore_ascii_case(&b'g') {
        digits += &zeros(wanted - precision);
    }
    if spec.alternate && !digits.contains('.') {
        digits.push('.');
    }
    Field { prefix, body: (digits + &suffix).into(), zero_fill: true }
}

fn zeros(count: usize) -> String {
    "0".repeat(count)
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is a number"))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (mut digits, suffix) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => with_exponent((digits, exponent)),
    };
    if !keep_zeros && digits.contains('.') {
        digits = digits.trim_end_matches('0').trim_end_matches('.').into();
    }
    (digits, suffix)
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mut significand = fraction | u64::from(biased != 0) << 52;
    if let Some(dropped) = precision.filter(|&p| p < DIGITS).map(|p| 4 * (DIGITS - p)) {
        let to_even = (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
        significand = (significand + to_even) >> dropped << dropped;
    }
    let fraction = format!("{:013x}", significand & ((1 << 52) - 1));
    let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), precision.unwrap_or(0));
    let point = if fraction.is_empty() { "" } else { "." };
    (format!("{}{point}{fraction}", significand >> 52), format!("p{exponent:+}"))
}

fn pad(field: Field, spec: &Spec, text: &mut Vec<u8>) {
    let room = spec.width.saturating_sub(field.prefix.len() + field.body.len());
    let (before, zeros, after) = match (spec.left, spec.zero && field.zero_fill) {
        (true, _) => (0, 0, room),
        (false, true) => (0, room, 0),
        (false, false) => (room, 0, 0),
    };
    text.extend(std::iter::repeat_n(b' ', before).chain(field.prefix.bytes()));
    text.extend(std::iter::repeat_n(b'0', zeros).chain(field.body));
    text.extend(std::iter::repeat_n(b' ', after));
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Given(std::vec::IntoIter<Quad>);

    impl Arguments for Given {
        type Error = ();
        fn next(&mut self) -> Result<Quad, ()> {
            self.0.next().ok_or(())
        }
        fn string(&mut self, _: u32, limit: usize) -> Result<Vec<u8>, ()> {
            Ok(b"truck".iter().take(limit).copied().collect())
        }
        fn too_long(&self) {}
    }

    fn printed(text: &str, arguments: impl IntoIterator<Item = Quad>) -> String {
        let mut given = Given(Vec::from_iter(arguments).into_iter());
        String::from_utf8(format(text.as_bytes(), &mut given).unwrap()).unwrap()
    }

    fn wide(bits: u64) -> Quad {
        Quad::from_u128(u128::from(bits) << 64)
    }

    #[test]
    fn words_and_strings() {
        for (text, value, expected) in [
            ("%d|", -5, "-5|"),
            ("%+05d", 42, "+0042"),
            ("%-4u|", 7, "7   |"),
            ("%.0d", 0, ""),
            ("%08.3d", 5, "     005"),
            ("%#06X", 255, "0X00FF"),
            ("%#o", 8, "010"),
            ("%hhd", 255, "-1"),
            ("%hu", -1, "65535"),
            ("%lx", -1, "ffffffff"),
            ("%3c", 65, "  A"),
            ("%p", 0x480, "0x480"),
            ("%7.3s", 1, "    tru"),
            ("%s", 0, "(null)"),
            ("100%% %y%", 0, "100% %y%"),
        ] {
            assert_eq!(printed(text, [Quad::splat(value as u32)]), expected, "{text}");
        }
        assert_eq!(printed("%*d|", [-3i32 as u32, 1].map(Quad::splat)), "1  |");
        assert_eq!(printed("%lld", [wide(1 << 63)]), "-9223372036854775808");
    }

    #[test]
    fn long_fields_are_whole_or_refused() {
        assert_eq!(printed("%70000d", [Quad::splat(7)]), " ".repeat(69_999) + "7");
        assert_eq!(printed("%.70000d", [Quad::splat(7)]), zeros(69_999) + "7");
        let half = [wide(0.5_f64.to_bits())];
        assert_eq!(printed("%.70000f", half), format!("0.5{}", zeros(69_999)));
        assert_eq!(printed("%.70000e", half), format!("5.{}e-01", zeros(70_000)));
        assert_eq!(printed("%.2000000000g", half), "0.5");
        for text in ["%2000000000d", "%.2000000000f", "%9000000d%9000000d"] {
            let mut given = Given(vec![Quad::ZERO; 2].into_iter());
            assert_eq!(format(text.as_bytes(), &mut given), Err(()), "{text}");
        }
    }

    #[test]
    fn doubles() {
        for (text, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 3.0, "3."),
            ("%08.2f", -1.005, "-0001.00"),
            ("%e", 12345.678, "1.234568e+04"),
            ("%G", 1e-5, "1E-05"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%#g", 1.0, "1.00000"),
            ("%g", -0.0, "-0"),
            ("%a", 0.75, "0x1.8p-1"),
            ("%.0a", 1.5, "0x2p+0"),
            ("%.2a", 0.0, "0x0.00p+0"),
            ("%05f", f64::INFINITY, "  inf"),
            ("%F", f64::NAN, "NAN"),
        ] {
            assert_eq!(printed(text, [wide(f64::to_bits(value))]), expected, "{text}");
        }
    }
}
