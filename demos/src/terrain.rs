//! What the demos' height fields share.

/// Two triangles for each square between vertices that are given row after row.
pub(crate) fn triangles(columns: usize, rows: usize) -> impl Iterator<Item = [u32; 3]> {
    let (columns, rows) = (columns as u32, rows as u32);
    let squares = (0..columns * (rows - 1)).filter(move |n| n % columns < columns - 1);
    squares.flat_map(move |n| [[n, n + columns + 1, n + 1], [n, n + columns, n + columns + 1]])
}
