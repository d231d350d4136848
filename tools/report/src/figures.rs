//! Numbers as people read them.

/// "12,000".
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 SPU", "12,000 cycles".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `part` in hundredths of `whole`.
pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// A mean: "0.4", "12.5", "1,200".
pub fn mean(total: u64, number: u64) -> String {
    let mean = total as f64 / number.max(1) as f64;
    if mean >= 100.0 || mean.fract() == 0.0 {
        grouped(mean.round() as u64)
    } else {
        format!("{mean:.1}")
    }
}
