//! Columns of a text or Parquet table, by name or by position.

use gainsmith_files::{Message, Result, Row, Source, Table};

use super::cells::{Cells, Next, Role, Wanted};

pub(super) struct TextRows {
    table: Table,
    /// The number of cells in the first row, which a table without a header must keep to.
    width: usize,
    /// Whether rows are held against a header.
    by_name: bool,
}

impl TextRows {
    pub fn new(source: Source, expected: &[&str]) -> Result<Self> {
        let mut table = Table::perhaps_empty(source, expected, &[])?;
        table.read_up_to_a_cut();
        Ok(Self { width: table.width(), table, by_name: false })
    }

    /// Whether the header names every column. A mere title is narrower than the numbers below it.
    fn is_named(&self) -> bool {
        self.table.names().len() >= self.width
    }
}

impl Cells for TextRows {
    fn names(&self) -> Vec<String> {
        if self.is_named() {
            return self.table.names().to_vec();
        }
        (0..self.width).map(|index| index.to_string()).collect()
    }

    fn find(&self, name: &str) -> Result<Vec<(usize, String)>> {
        let index = if self.table.has_column(name) {
            Some(self.table.column(name)?)
        } else {
            name.parse().ok().filter(|&index| index < self.width)
        };
        Ok(index.map(|index| (index, name.to_owned())).into_iter().collect())
    }

    fn select(&mut self, columns: &[Wanted]) -> Result<()> {
        let has_fitting_header = self.table.headings().next().is_some();
        self.table.select(columns.iter().map(|column| column.index));
        self.by_name =
            has_fitting_header || columns.iter().any(|column| self.table.has_column(&column.name));
        Ok(())
    }

    fn append_row(&mut self, columns: &[Wanted], values: &mut Vec<f64>) -> Result<Next> {
        let (named, width) = (self.by_name, self.width);
        let Some(row) = self.table.next_row()? else {
            return Ok(self.table.take_cut().map_or(Next::End, Next::Bad));
        };
        let checked = match row.width() {
            _ if named => row.check_against_header(),
            found if found == width => row.check_whole(width),
            found => (row.check_whole(width))
                .and(Err(row.error(format!("{found} cells, where the first row has {width}")))),
        };
        let appended = checked.and_then(|()| append(&row, columns, values));
        Ok(appended.map_or_else(Next::Bad, |()| Next::Good))
    }

    fn append_floats(&mut self, values: &mut Vec<f64>) {
        self.table.take_floats(values);
    }

    fn warnings(&self) -> Vec<Message> {
        self.table.warnings()
    }
}

fn append(row: &Row, columns: &[Wanted], values: &mut Vec<f64>) -> Result<()> {
    for column in columns {
        let value = match row.number(column.index) {
            Err(_) if column.role == Role::NumberOrMissing && row.is_missing(column.index) => {
                f64::NAN
            }
            number => number.map_err(|e| e.about(format!("`{}`", column.name)))?,
        };
        if let Some(cause) = column.fault(value) {
            return Err(row.error_in(column.index, cause));
        }
        values.push(value);
    }
    Ok(())
}
