//! `terrain.bic` in plain Rust.

use super::SIDE;

/// The pixels of the chunk whose first is at `(left, top)`.
pub(super) fn chunk((left, top): (i64, i64), palette: &[u8]) -> Vec<u8> {
    let pixels =
        (top..).take(SIDE).flat_map(|row| (left..).take(SIDE).map(move |column| (column, row)));
    let shades =
        pixels.map(|(column, row)| height(column as f64, row as f64).clamp(0.0, 255.0) as usize);
    shades.flat_map(|shade| &palette[3 * shade..][..3]).copied().collect()
}

fn height(x: f64, y: f64) -> f64 {
    let mut height = 128.0;
    let mut frequency = 0.0117;
    let mut amplitude = 1.6;
    for octave in (1..=5).rev() {
        height += noise(x * frequency, y * frequency, octave) * amplitude;
        frequency *= 2.0;
        amplitude *= 0.5;
    }
    height
}

fn noise(x: f64, y: f64, octave: i64) -> f64 {
    let (cell_x, cell_y) = (x.floor() as i64, y.floor() as i64);
    let (dx, dy) = (x - x.floor(), y - y.floor());
    let rise = |right, down, dx, dy| {
        let [across, along] = gradient(cell_x + right, cell_y + down, octave);
        across * dx + along * dy
    };
    let blend = |from: f64, to: f64, d: f64| from + (to - from) * ((3.0 - d - d) * d * d);
    let upper = blend(rise(0, 0, dx, dy), rise(1, 0, dx - 1.0, dy), dx);
    // The program walks back to the left, and that step rounds.
    let lower = blend(rise(0, 1, dx - 1.0 + 1.0, dy - 1.0), rise(1, 1, dx - 1.0, dy - 1.0), dx);
    blend(upper, lower, dy)
}

fn gradient(cell_x: i64, cell_y: i64, octave: i64) -> [f64; 2] {
    let key = ((((cell_y << 16) + cell_x) << 1) + octave).cast_unsigned();
    let mixed = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let [first, second, ..] =
        (mixed ^ mixed >> 29).wrapping_mul(0x2545_F491_4F6C_DD1D).to_be_bytes();
    [first, second].map(|byte| byte.cast_signed().into())
}
