//! Rows as a command prints them.

use std::fmt::Write;

use rayon::prelude::*;

use super::cell::Cell;

/// Lines of CSV without a last line break. A number has the shortest text that reads back as it, with an exponent
/// unless its column is among the `plain`.
pub fn printed_rows(cells: &[Cell], width: usize, plain: &[usize]) -> String {
    let rows: Vec<_> = cells.par_chunks(width).map(|row| line(row, plain)).collect();
    rows.join("\n")
}

fn line(row: &[Cell], plain: &[usize]) -> String {
    let mut line = String::new();
    for (at, cell) in row.iter().enumerate() {
        let _ = match cell {
            Cell::Null | Cell::Other(_) => write!(line, ","),
            Cell::Whole(number) => write!(line, ",{number}"),
            Cell::Single(x) if plain.contains(&at) => write!(line, ",{x}"),
            Cell::Double(x) if plain.contains(&at) => write!(line, ",{x}"),
            Cell::Single(x) => write!(line, ",{x:e}"),
            Cell::Double(x) => write!(line, ",{x:e}"),
            Cell::Text(text) => write!(line, ",{text}"),
        };
    }
    line.split_off(1)
}
