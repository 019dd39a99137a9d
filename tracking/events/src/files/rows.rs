//! The rows of one file of an event, which must be whole.

use gainsmith_files::{Error, Hint, Result, Row, Source, Table};

/// The number of rows above it with which the last cell of a file is compared.
const FEWEST_TO_COMPARE: usize = 20;

/// Gives each row of a table to `take`, with the positions of the columns that it must have and of
/// those that it may have. A header alone is a table of no rows. Returns the table's warnings.
pub(super) fn read_rows<const N: usize, const M: usize>(
    source: Source,
    (required, optional): ([&str; N], [&str; M]),
    mut take: impl FnMut(&Row, &[usize; N], &[Option<usize>; M]) -> Result<()>,
) -> Result<Vec<String>> {
    let read = || {
        let mut table = Table::perhaps_empty(source, &required, &optional)?;
        let required = table.columns(required)?;
        let optional = optional.map(|name| table.column(name).ok());
        table.select(required.into_iter().chain(optional.into_iter().flatten()));
        let mut ending = Ending::new(&table);
        while let Some(row) = table.next_row()? {
            ending.check(&row)?;
            row.check_against_header()?;
            take(&row, &required, &optional)?;
        }
        Ok(table.warnings())
    };
    // Nobody can state the dialect of an event's files.
    let (offered, possible) = (Hint::StateDecimalMark, Hint::SaveWithPoints);
    let warnings = read().map_err(|error: Error| error.swap_hint(offered, possible))?;
    Ok(warnings.into_iter().map(|warning| warning.swap_hint(offered, possible).plain()).collect())
}

/// Tells a text that was cut in a row from one that only lacks its last line break.
struct Ending {
    /// The filled cells of the first row. `None` for a table that is no text.
    width: Option<usize>,
    /// The lengths of the last cell in the latest rows.
    lengths: [usize; FEWEST_TO_COMPARE],
    rows: usize,
}

impl Ending {
    fn new(table: &Table) -> Self {
        let is_text = table.titles().next().is_some();
        Self { width: is_text.then(|| table.width()), lengths: [0; _], rows: 0 }
    }

    /// A number that lost its last digits is still a number, but is shorter than those above it.
    fn check(&mut self, row: &Row) -> Result<()> {
        let Some(width @ 1..) = self.width else { return Ok(()) };
        let length = || row.text(width - 1).map_or(0, str::len);
        if !row.is_unterminated() {
            self.lengths[self.rows % FEWEST_TO_COMPARE] = length();
            self.rows += 1;
            Ok(())
        } else if row.is_cut_short(width) || self.lengths.iter().all(|&above| length() < above) {
            Err(row.error(
                "the file is cut short in this row. If it is whole, end it with a line break",
            ))
        } else {
            Ok(())
        }
    }
}
