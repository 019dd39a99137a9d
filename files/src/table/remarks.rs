//! Tells a comment from a row that happens to hold a `#`.

use super::cells::Cells;
use super::numbers::{is_number, is_value};

/// COMSOL and MATLAB write the second.
const SIGNS: [char; 2] = ['#', '%'];

/// What a line that begins with a comment's sign is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marked {
    Comment,
    /// A row of numbers with the sign put before it.
    DisabledRow,
    /// A row whose first cell is a label such as `#12`, or a spreadsheet's error.
    Row,
}

/// What follows the sign, if the line begins with one.
pub(super) fn comment(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(SIGNS).map(str::trim)
}

/// For such a line, in a table of so many columns whose first may be known to hold numbers.
pub(super) fn classify(
    line: &str,
    cells: &Cells,
    columns: usize,
    begins_with_numbers: bool,
) -> Marked {
    let first = cells.get(0).unwrap_or_default();
    let has_values = cells.iter().any(is_value) || (columns == 1 && !first.contains(' '));
    if !cells.fit(columns)
        || !has_values
        || comment(line).is_some_and(|_| line.trim_start()[1..].starts_with(' '))
    {
        Marked::Comment
    } else if begins_with_numbers && comment(first).is_some_and(is_number) {
        Marked::DisabledRow
    } else {
        Marked::Row
    }
}

/// The line before a comment at its end, which follows a blank and stands outside quotes.
pub(super) fn before_comment(line: &str) -> Option<&str> {
    let before = line.match_indices('#').map(|(at, _)| &line[..at]);
    let mut before =
        before.filter(|text| text.ends_with([' ', '\t']) && text.matches('"').count() % 2 == 0);
    before.next().map(str::trim_end).filter(|text| !text.is_empty())
}
