//! What stands above a table's numbers: where they begin, and which line names their columns.

use super::cells::Cells;
use super::comments::{self, Role};
use super::heading::Heading;
use super::lines::{Line, Lines};
use super::numbers::{is_number, is_value};
use crate::{Error, FirstRow, Hint, Result, limits};

#[derive(Default)]
pub(super) struct Preamble {
    pub texts: Vec<Line>,
    /// The comments, without their signs.
    pub comments: Vec<Line>,
    /// The first line and the number of the rows that a sign has disabled.
    pub disabled: Option<(usize, usize)>,
    /// What the file left in doubt about a first row that counts from zero.
    pub doubt: Option<Error>,
}

impl Preamble {
    /// Reads up to the first row of numbers, and gives its cells. `None` if there is no such row.
    ///
    /// That row is the first in which most cells are values, so that one bad cell makes a bad row and not a title. Below
    /// a header with one of the `wanted` names, a number in that column is enough.
    pub fn read(
        &mut self,
        lines: &mut Lines,
        wanted: &[&str],
        stated: Option<FirstRow>,
    ) -> Result<Option<Cells>> {
        while self.texts.len() <= limits::PREAMBLE_LINES && lines.advance()? {
            let (line, cells) = (lines.line.clone(), self.cut(&lines.line.text));
            limits::check_columns(cells.count()).map_err(|cause| lines.error(cause))?;
            if let Some(comment) = comments::after_sign(&line.text) {
                match self.role(&line.text, &cells, wanted) {
                    Role::Row => return Ok(Some(cells)),
                    Role::DisabledRow => self.disabled.get_or_insert((line.number, 0)).1 += 1,
                    Role::Comment if self.comments.len() == limits::COLUMNS => {}
                    Role::Comment => {
                        self.comments.push(Line { text: comment.trim().into(), ..line })
                    }
                }
            } else if self.is_row(&cells, wanted)
                && !self.counts_the_columns(lines, &cells, stated)?
            {
                return Ok(Some(cells));
            } else if cells.width() > 0 {
                self.texts.push(line);
            }
        }
        Ok(None)
    }

    /// Every line that may name the columns of this row. The header comes first: it is the nearest line with the most
    /// `wanted` names, or else the topmost that fits, or else the widest. Above the rows' names the nearest line gets
    /// an empty one.
    pub fn headings(&self, row: &Cells, wanted: &[&str], has_row_names: bool) -> Vec<Heading> {
        let mut all = Vec::from_iter(self.of_texts(row).chain(self.of_comments(row)));
        if has_row_names {
            all[0].names.insert(0, String::new());
        }
        let header = all.iter().enumerate().max_by_key(|&(index, heading)| {
            let is_asked =
                |name: &&&str| heading.has(name) && (heading.fits(row) || !is_number(name));
            let asked = wanted.iter().filter(is_asked).count();
            let order = if asked > 0 { usize::MAX - index } else { index };
            (asked, heading.fits(row), index < self.texts.len(), heading.names.len(), order)
        });
        if let Some((index, _)) = header {
            all[..=index].rotate_right(1);
        }
        all
    }

    /// The lines of text as headings, the nearest first.
    fn of_texts(&self, row: &Cells) -> impl Iterator<Item = Heading> {
        self.texts.iter().rev().map(|line| Heading::new(line.number, &line.text, row))
    }

    /// The comments that are as wide as the row, as NumPy writes one, the nearest first.
    fn of_comments(&self, row: &Cells) -> Vec<Heading> {
        // Geant4 gives each column of an ntuple a line: `#column double energy`.
        let column =
            |line: &Line| Some(line.text.strip_prefix("column ")?.split_once(' ')?.1.to_owned());
        let ntuple =
            Heading { line: Some(1), names: self.comments.iter().filter_map(column).collect() };
        if ntuple.fits(row) {
            return vec![ntuple];
        }
        let others = self.comments.iter().rev().filter(|line| column(line).is_none());
        let heading = |line: &Line| Heading::new(line.number, &line.text, row);
        others.take(limits::PREAMBLE_LINES).map(heading).filter(|found| found.fits(row)).collect()
    }

    fn header_of(&self, row: &Cells) -> Option<Heading> {
        self.of_texts(row).find(|heading| heading.fits(row))
    }

    /// Leaves out a comment at the end of the line, unless a header has names for its words.
    fn cut(&self, line: &str) -> Cells {
        let (whole, is_named) =
            (Cells::guess(line), |cells: &Cells| self.header_of(cells).is_some());
        let before = comments::before_comment(line).map(Cells::guess);
        before
            .filter(|cut| cut.iter().any(is_number) && (is_named(cut) || !is_named(&whole)))
            .unwrap_or(whole)
    }

    fn is_row(&self, cells: &Cells, wanted: &[&str]) -> bool {
        let has_wanted_number = |heading: Heading| {
            let columns = wanted.iter().flat_map(|name| heading.matches(name));
            columns.filter_map(|column| cells.get(column)).any(is_number)
        };
        2 * cells.iter().filter(|cell| is_value(cell)).count() > cells.width()
            || self.of_texts(cells).any(has_wanted_number)
    }

    /// Above the first row, only a header or a row of a spreadsheet's errors makes a row of a line with the sign.
    fn role(&self, line: &str, cells: &Cells, wanted: &[&str]) -> Role {
        let Some(header) = self.header_of(cells) else {
            let is_row = cells.width() > 1 && cells.iter().all(is_value);
            return if is_row { Role::Row } else { Role::Comment };
        };
        let reads_first = wanted.is_empty()
            || wanted.iter().any(|name| *name == "0" || header.matches(name) == [0]);
        comments::role(line, cells, header.names.len(), || reads_first)
    }

    /// Whether a first row is the names 0, 1, … that pandas gives to unnamed columns, perhaps after its index.
    fn counts_the_columns(
        &mut self,
        lines: &mut Lines,
        row: &Cells,
        stated: Option<FirstRow>,
    ) -> Result<bool> {
        let has_index = row.get(0) == Some("");
        let names = row.iter().skip(has_index.into());
        let counts = names.zip(0_u32..).all(|(name, count)| name == count.to_string());
        let is_named = || self.header_of(row).is_some() || !self.of_comments(row).is_empty();
        if !counts || row.width() < 2 || is_named() {
            return Ok(false);
        }
        if stated.is_some() || has_index || lines.line.indent > 2 {
            return Ok(stated != Some(FirstRow::Numbers));
        }
        let is_data =
            Cells::new(row.separator, lines.peek()?).iter().all(|cell| cell.parse::<i64>().is_ok());
        let doubt = |fate: &str| {
            let cause = format!("this row counts 0, 1, … as pandas names columns, {fate}");
            lines.error(Hint::StateFirstRow.after(cause))
        };
        if !is_data && row.width() == 2 {
            return Err(doubt("and could as well be data"));
        }
        self.doubt =
            Some(doubt(if is_data { "but was read as numbers" } else { "and was read as names" }));
        Ok(!is_data)
    }
}
