//! The names that R and pandas write before each row, and above which the header has none.

use std::collections::HashSet;

use super::cells::{Cells, Separator};
use super::numbers::is_number;
use super::text::Text;
use crate::Result;

/// A name is compared with those of so many rows at the top, so that memory does not grow with the table.
const REMEMBERED_ROWS: usize = 1 << 16;
/// A header that begins with such a word may well have a name for the rows' numbers, and lack another.
const COUNTERS: [&str; 9] = ["id", "index", "idx", "row", "entry", "event", "evt", "track", "run"];

/// What a first column of numbers must go on doing, if it is to be the rows' names.
pub(super) enum RowNames {
    /// It counts the rows, and this is the next number.
    Counting(u64),
    /// As in a subset of one of R's tables, no two rows have the same. These have been seen.
    Distinct(HashSet<u64>),
}

impl RowNames {
    /// Takes the first cell of the next row. Gives the cause if it is no name.
    pub fn fault(&mut self, cell: &str) -> Option<&'static str> {
        match self {
            Self::Counting(next) => {
                *next += 1;
                (cell.parse() != Ok(*next - 1)).then_some(
                    "the header has no name for this column, which does not count the rows",
                )
            }
            Self::Distinct(seen) => {
                // R calls the copies of row 7 `7.1`, `7.2` and so on.
                let (row, copy) = cell.split_once('.').unzip();
                let (is_full, row) = (seen.len() == REMEMBERED_ROWS, row.unwrap_or(cell).parse());
                let is_name = row.is_ok_and(|row| match copy {
                    Some(copy) => copy.parse::<u32>().is_ok() && (is_full || seen.contains(&row)),
                    None if is_full => !seen.contains(&row),
                    None => seen.insert(row),
                });
                (!is_name).then_some(
                    "the header has no name for this column, which does not give each row a number of its own",
                )
            }
        }
    }
}

impl Text {
    /// Gives the header an empty first name, if it lacks one and the first cells are the rows' names.
    pub(super) fn name_the_row_names(&mut self, wanted: &[&str]) -> Result<()> {
        let (Some(header), Some((_, header_text))) =
            (self.headings.first_mut(), self.preamble.texts.last())
        else {
            return Ok(());
        };
        let is_asked =
            wanted.iter().any(|name| !is_number(name) && !header.matches(name).is_empty());
        if header.names.len() + 1 != self.cells.width() || (header.names.len() == 1 && !is_asked) {
            return Ok(());
        }
        let (first, text) = (self.cells.get(0).unwrap_or_default(), &self.lines.text);
        let by_tabs = self.cells.separator == Separator::Byte(b'\t');
        let by_blanks = by_tabs || self.cells.separator == Separator::Whitespace;
        let is_label = !is_number(first) || (text.starts_with('"') && !text.ends_with('"'));
        let is_under_no_name = by_blanks && self.preamble.indent > self.lines.indent + first.len();
        if !is_label && !is_under_no_name {
            let Ok(number) = first.parse::<u64>() else { return Ok(()) };
            // A point shows that commas separate cells, and that not every column could number the rows.
            let is_plain =
                (is_asked || header_text.contains('\t')) && (by_tabs || text.contains('.'));
            // One row that is too long is a bad row, and says nothing of the table.
            let below = Cells::of(self.cells.separator, &self.lines.peek()?);
            let goes_on = below.count() == self.cells.count() && below.get(0) != Some(first);
            self.row_names = if is_plain && goes_on && !is_counter(&header.names[0]) {
                Some(RowNames::Distinct(HashSet::new()))
            } else if by_blanks && number <= 1 {
                Some(RowNames::Counting(number))
            } else {
                return Ok(());
            };
        }
        header.names.insert(0, String::new());
        Ok(())
    }
}

fn is_counter(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| COUNTERS.iter().any(|counter| word.eq_ignore_ascii_case(counter)))
}
