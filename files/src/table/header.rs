//! Which line names a table's columns.

use super::cells::Cells;
use super::heading::Heading;
use super::lines::Lines;
use super::numbers::is_number;
use super::preamble::Preamble;
use super::text::Text;
use crate::{Error, FirstRow, Result, advice};

impl Text {
    /// Brings to the front the nearest heading with a wanted name, or else the topmost that fits, or
    /// else the widest.
    pub(super) fn choose_header(&mut self, wanted: &[&str]) {
        let fits = |heading: &Heading| self.cells.fit(heading.names.len());
        let texts = self.preamble.texts.len();
        let chosen = (0..self.headings.len()).max_by_key(|&index| {
            let heading = &self.headings[index];
            let is_asked = |name: &&&str| {
                !heading.matches(name).is_empty() && (fits(heading) || !is_number(name))
            };
            let asked = wanted.iter().filter(is_asked).count();
            let order = if asked > 0 { usize::MAX - index } else { index };
            (asked, fits(heading), index < texts, heading.names.len(), order)
        });
        if let Some(index) = chosen {
            self.headings[..=index].rotate_right(1);
        }
    }
}

/// Whether these are the names that pandas gives to unnamed columns, perhaps after its index.
pub(super) fn counts_from_zero(cells: &Cells) -> bool {
    let names = cells.iter().skip(usize::from(cells.get(0) == Some("")));
    cells.width() > 1 && names.zip(0..).all(|(name, count): (_, u32)| name == count.to_string())
}

/// For a first row that counts from zero: makes it the header unless it is data. Returns a warning
/// if the file left a doubt.
pub(super) fn settle_first_row(
    stated: Option<FirstRow>,
    lines: &mut Lines,
    preamble: &mut Preamble,
    cells: &mut Cells,
) -> Result<Option<String>> {
    let (line, is_indexed) = (lines.number, cells.get(0) == Some("") || lines.indent > 2);
    let doubt = |lines: &Lines, cause: &str| {
        let cause = format!(
            "this row counts 0, 1, … as pandas names columns{cause}: {}",
            advice::STATE_FIRST_ROW
        );
        Error::new(lines.path(), cause).at_line(line)
    };
    let mut warning = None;
    if stated.is_none() && !is_indexed {
        let below = Cells::of(cells.separator, &lines.peek()?);
        if below.iter().all(|cell| cell.parse::<i64>().is_ok()) {
            return Ok(Some(doubt(lines, ", but was read as numbers").to_string()));
        }
        if cells.width() == 2 {
            return Err(doubt(lines, ", and could as well be data"));
        }
        warning = Some(doubt(lines, ", and was read as names").to_string());
    }
    if stated != Some(FirstRow::Numbers) {
        preamble.texts.push((line, lines.text.clone()));
        preamble.indent = lines.indent;
        *cells = preamble
            .read(lines, &[], &mut Vec::new())?
            .ok_or_else(|| super::no_rows(lines.path()))?;
    }
    Ok(warning)
}
