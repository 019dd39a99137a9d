//! The names that R and pandas write before each row, and above which the header has none.

use std::collections::HashSet;

use super::cells::{Cells, Separator};
use super::heading::Heading;
use super::lines::{Line, Lines};
use super::numbers::is_number;
use crate::Result;

/// A name is compared with those of this many rows at the top, so that memory does not grow with the table.
const REMEMBERED_ROWS: usize = 1 << 16;
/// A header that begins with such a word may well have a name for the rows' numbers, and lack another.
const COUNTERS: [&str; 9] = ["id", "index", "idx", "row", "entry", "event", "evt", "track", "run"];

/// What a first column must go on doing, if it is to be the rows' names.
pub(super) enum RowNames {
    /// The column may hold anything, since its text or its place shows what it is.
    Evident,
    /// The column counts the rows, and this is the next number.
    Counting(u64),
    /// As in a subset of one of R's tables, no two rows have the same number. The set holds those seen so far.
    Distinct(HashSet<u64>),
}

impl RowNames {
    /// Tells whether the first cell of the first `row` is its name. `above` is the last line of text before it.
    pub fn find(
        header: &Heading,
        above: &Line,
        row: &Cells,
        lines: &mut Lines,
        wanted: &[&str],
    ) -> Result<Option<Self>> {
        let is_asked = wanted.iter().any(|name| !is_number(name) && header.has(name));
        if header.names.len() + 1 != row.width() || (header.names.len() == 1 && !is_asked) {
            return Ok(None);
        }
        let (first, Line { text, indent, .. }) = (row.get(0).unwrap_or_default(), &lines.line);
        let by_tabs = row.separator == Separator::Byte(b'\t');
        let by_blanks = by_tabs || row.separator == Separator::Whitespace;
        let is_label = !is_number(first) || (text.starts_with('"') && !text.ends_with('"'));
        if is_label || (by_blanks && above.indent > indent + first.len()) {
            return Ok(Some(Self::Evident));
        }
        let Ok(number) = first.parse::<u64>() else { return Ok(None) };
        // A point shows that commas separate cells, and that not every column could number the rows.
        let is_plain = (is_asked || above.text.contains('\t')) && (by_tabs || text.contains('.'));
        // One row that is too long is a bad row, and says nothing of the table.
        let below = Cells::new(row.separator, lines.peek()?);
        let goes_on = below.count() == row.count() && below.get(0) != Some(first);
        if is_plain && goes_on && !is_counter(&header.names[0]) {
            return Ok(Some(Self::Distinct(HashSet::new())));
        }
        Ok((by_blanks && number <= 1).then_some(Self::Counting(number)))
    }

    /// Takes the first cell of the next row. If that is no name, it tells what the column fails to do.
    pub fn fault(&mut self, cell: &str) -> Option<&'static str> {
        match self {
            Self::Evident => None,
            Self::Counting(next) => {
                *next += 1;
                (cell.parse() != Ok(*next - 1)).then_some("count the rows")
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
                (!is_name).then_some("give each row a number of its own")
            }
        }
    }
}

fn is_counter(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| COUNTERS.iter().any(|counter| word.eq_ignore_ascii_case(counter)))
}
