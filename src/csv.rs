//! CSV on standard output, a chunk of rows at a time.

use anyhow::Result;
use gainsmith_pipeline::columnar::{Cell, TableDraft, Type, printed_rows};

use crate::terminal;

/// Prints the header and then each chunk, for as long as anyone reads them. The header waits for the
/// first rows, so that a file that is refused at once prints nothing. The `plain` columns have no exponent.
pub fn print(
    columns: &[(String, Type)],
    plain: &[usize],
    chunks: impl Iterator<Item = gainsmith_pipeline::Result<Vec<Cell>>>,
) -> Result<()> {
    let names = Vec::from_iter(columns.iter().map(|(name, _)| name.clone()));
    let mut header = Some(TableDraft::csv_header(&names));
    for cells in chunks {
        // As one text, a chunk takes one write.
        let rows = Some(printed_rows(&cells?, names.len(), plain)).filter(|rows| !rows.is_empty());
        terminal::print_lines(header.take().into_iter().chain(rows))?;
        if terminal::is_stdout_closed() {
            break;
        }
    }
    terminal::print_lines(header)
}
