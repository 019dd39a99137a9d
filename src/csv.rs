//! CSV on standard output, a chunk of rows at a time.

use std::fmt::Write;

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};

use crate::terminal;

/// Prints the header and then each chunk, for as long as anyone reads them. The header waits for the
/// first rows, so that a file that is refused at once prints nothing.
pub fn print(
    names: &[String],
    chunks: impl Iterator<Item = gainsmith_pipeline::Result<Vec<String>>>,
) -> Result<()> {
    let mut header = Some(header(names)?);
    for rows in chunks {
        // As one text, a chunk takes one write.
        let rows = Some(rows?).filter(|rows| !rows.is_empty()).map(|rows| rows.join("\n"));
        terminal::print_lines(header.take().into_iter().chain(rows))?;
        if terminal::is_stdout_closed() {
            break;
        }
    }
    terminal::print_lines(header)
}

/// Each name is one cell of text, which no spreadsheet takes for a formula or cuts at a semicolon.
fn header(names: &[String]) -> Result<String> {
    let style = if names.iter().any(|name| name.contains(';')) {
        QuoteStyle::Always
    } else {
        QuoteStyle::Necessary
    };
    let mut writer = WriterBuilder::new().quote_style(style).from_writer(Vec::new());
    writer.write_record(names.iter().map(|name| {
        let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{guard}{}", name.replace(char::is_control, " "))
    }))?;
    Ok(String::from_utf8(writer.into_inner()?)?.trim_end_matches('\n').to_owned())
}

/// Appends a comma and the shortest text that reads back as this number, in its precision.
pub fn push_number(row: &mut String, value: f64, single: bool) {
    let _ = if single { write!(row, ",{:e}", value as f32) } else { write!(row, ",{value:e}") };
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_one_cell_of_text() {
        let header = |names: &[&str]| {
            super::header(&Vec::from_iter(names.iter().map(|&name| name.into()))).unwrap()
        };
        assert_eq!(header(&["y", "=1+1", "-\"x\",\n2"]), "y,'=1+1,\"'-\"\"x\"\", 2\"");
        assert_eq!(header(&["a;=b"]), "\"a;=b\"");
    }
}
