//! CSV on standard output, a chunk of rows at a time.

use std::fmt::Write;

use anyhow::Result;
use gainsmith_pipeline::columnar::{Cell, TableDraft, Type};
use rayon::prelude::*;

use crate::terminal;

/// Prints the header and then each chunk, for as long as anyone reads them. The header waits for the
/// first rows, so that a file that is refused at once prints nothing. A number has the shortest text that reads back
/// as it, with an exponent unless its column is among the `plain`.
pub fn print(
    columns: &[(String, Type)],
    plain: &[usize],
    chunks: impl Iterator<Item = gainsmith_pipeline::Result<Vec<Cell>>>,
) -> Result<()> {
    let names = Vec::from_iter(columns.iter().map(|(name, _)| name.clone()));
    let mut header = Some(TableDraft::csv_header(&names));
    for cells in chunks {
        let rows: Vec<_> = cells?.par_chunks(names.len()).map(|row| line(row, plain)).collect();
        // As one text, a chunk takes one write.
        let rows = (!rows.is_empty()).then(|| rows.join("\n"));
        terminal::print_lines(header.take().into_iter().chain(rows))?;
        if terminal::is_stdout_closed() {
            break;
        }
    }
    terminal::print_lines(header)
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
