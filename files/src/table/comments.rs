//! Tells a comment from a row that happens to hold a `#`.

use super::cells::Cells;
use super::numbers::{is_number, is_value};

/// The signs that begin a comment. COMSOL and MATLAB write `%`.
const SIGNS: [char; 2] = ['#', '%'];

/// What a line is, to a table of a known width.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Comment,
    /// A row of numbers with the sign put before it.
    DisabledRow,
    /// Any other row. Its first cell may be a label such as `#12`, or a spreadsheet's error.
    Row,
}

/// What follows the sign, if the line begins with one.
#[inline]
pub(super) fn after_sign(line: &str) -> Option<&str> {
    // Nearly every line begins with a digit, and needs no trimming.
    line.bytes().next().filter(|byte| !byte.is_ascii_digit())?;
    line.trim_start().strip_prefix(SIGNS)
}

/// A line that begins with the sign is a row only if it has a row's cells, and no blank follows the sign.
#[inline]
pub(super) fn role(
    line: &str,
    cells: &Cells,
    columns: usize,
    begins_with_numbers: impl Fn() -> bool,
) -> Role {
    let Some(rest) = after_sign(line) else { return Role::Row };
    let first = cells.get(0).unwrap_or_default();
    let has_values = cells.iter().any(is_value) || (columns == 1 && !first.contains(' '));
    if !cells.fit(columns) || !has_values || rest.starts_with(' ') {
        Role::Comment
    } else if begins_with_numbers() && after_sign(first).is_some_and(is_number) {
        Role::DisabledRow
    } else {
        Role::Row
    }
}

/// The line before a comment at its end, which follows a blank and stands outside quotes.
pub(super) fn before_comment(line: &str) -> Option<&str> {
    let before = memchr::memchr_iter(b'#', line.as_bytes()).map(|at| &line[..at]);
    let mut before =
        before.filter(|text| text.ends_with([' ', '\t']) && text.matches('"').count() % 2 == 0);
    before.next().map(str::trim_end).filter(|text| !text.is_empty())
}
