//! CSV on standard output, a chunk of rows at a time.

use anyhow::Result;

use crate::terminal;

/// The header waits for the first rows, so that a file that is refused at once prints nothing.
pub struct Csv {
    header: Option<String>,
}

impl Csv {
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        Self { header: Some(Vec::from_iter(names.into_iter().map(|name| cell(&name))).join(",")) }
    }

    pub fn print(&mut self, rows: Vec<String>) -> Result<()> {
        terminal::print_lines(self.header.take().into_iter().chain(rows))
    }
}

/// Text as one cell, which no spreadsheet takes for a formula.
fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let text = text.replace(char::is_control, " ");
    if text.contains([',', ';', '"']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_one_cell_of_text() {
        let cells = ["y", "=1+1", "a;=b", "-\"x\",\n2"].map(super::cell);
        assert_eq!(cells, ["y", "'=1+1", "\"a;=b\"", "\"'-\"\"x\"\", 2\""]);
    }
}
