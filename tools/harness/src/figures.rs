//! Numbers and text as a terminal shows them.

use std::fmt::Write;

pub use spu_report::figures::{count, grouped, mean, percent};

/// A user's text on one line of at most `width` characters, with nothing that a terminal would obey.
pub fn excerpt(text: &str, width: usize) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let line = words.join(" ").replace(char::is_control, "?");
    if line.chars().count() <= width {
        return line;
    }
    line.chars().take(width - 3).chain("...".chars()).collect()
}

/// The widths of a table's columns. The first `left` are flush left, and the others flush right.
pub struct Columns {
    widths: Vec<usize>,
    left: usize,
}

impl Columns {
    /// Columns that are wide enough for all of `rows`.
    pub fn fitting(rows: &[Vec<String>], left: usize) -> Columns {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let cells = |column| rows.iter().filter_map(move |row: &Vec<String>| row.get(column));
        let widest = |column| cells(column).map(|cell: &String| cell.chars().count()).max();
        Columns { widths: (0..columns).filter_map(widest).collect(), left }
    }

    /// One row, with its newline.
    pub fn line(&self, cells: &[String]) -> String {
        let mut line = String::new();
        for (column, (cell, width)) in cells.iter().zip(&self.widths).enumerate() {
            let _ = if column < self.left {
                write!(line, "{cell:<width$}  ")
            } else {
                write!(line, "{cell:>width$}  ")
            };
        }
        format!("{}\n", line.trim_end())
    }
}
