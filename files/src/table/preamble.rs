//! What stands above a table's numbers, and where they begin.

use super::cells::{Cells, Separator};
use super::heading::Heading;
use super::lines::Lines;
use super::numbers::{is_number, is_value};
use super::remarks::{self, Marked};
use crate::{Result, limits};

/// The lines so far, each with its number.
#[derive(Default)]
pub(super) struct Preamble {
    pub texts: Vec<(usize, String)>,
    pub comments: Vec<(usize, String)>,
    /// Of the latest of `texts`.
    pub indent: usize,
}

impl Preamble {
    /// Reads up to the first row of numbers, and gives its cells. Below a header with one of the
    /// `wanted` names, a number in that column is enough. `disabled` hears of rows that are skipped.
    /// `None` if there is no such row.
    pub fn read(
        &mut self,
        lines: &mut Lines,
        wanted: &[&str],
        disabled: &mut Vec<usize>,
    ) -> Result<Option<Cells>> {
        while self.texts.len() <= limits::PREAMBLE_LINES && lines.advance()? {
            if lines.text.is_empty() {
                continue;
            }
            let cells = self.cells(&lines.text);
            if cells.count() > limits::COLUMNS {
                return Err(lines.error(super::too_wide()));
            }
            if cells.width() == 0 {
                continue;
            }
            if let Some(comment) = remarks::comment(&lines.text) {
                match self.classify(&lines.text, &cells, wanted) {
                    Marked::Row => return Ok(Some(cells)),
                    Marked::DisabledRow => disabled.push(lines.number),
                    Marked::Comment if self.comments.len() < limits::COLUMNS => {
                        self.comments.push((lines.number, comment.to_owned()))
                    }
                    Marked::Comment => {}
                }
                continue;
            }
            // By majority, so that one bad cell makes a bad row and not a title.
            let mostly_values =
                2 * cells.iter().filter(|cell| is_value(cell)).count() > cells.width();
            let has_wanted_number = || {
                let headings = self.of_texts(&cells);
                let columns = headings
                    .flat_map(|heading| wanted.iter().flat_map(move |name| heading.matches(name)));
                columns.filter_map(|column| cells.get(column)).any(is_number)
            };
            if mostly_values || has_wanted_number() {
                return Ok(Some(cells));
            }
            self.texts.push((lines.number, lines.text.clone()));
            self.indent = lines.indent;
        }
        Ok(None)
    }

    /// Its last line, if that is a header with all of these names.
    pub fn last_header(&self, wanted: &[&str]) -> Option<Heading> {
        let (line, text) = self.texts.last()?;
        let header = Heading::new(*line, text, &Cells::of(Separator::of(text), text));
        wanted.iter().all(|name| !header.matches(name).is_empty()).then_some(header)
    }

    /// Every line that may name the columns of this row: the texts and then the comments that are as
    /// wide as it, each the nearest first.
    pub fn headings(&self, row: &Cells) -> Vec<Heading> {
        // Geant4 gives each column of an ntuple a line: `#column double energy`.
        let column = |(_, text): &(usize, String)| {
            Some(text.strip_prefix("column ")?.split_once(' ')?.1.to_owned())
        };
        let ntuple = Heading { line: 1, names: self.comments.iter().filter_map(column).collect() };
        let remarks = self
            .comments
            .iter()
            .rev()
            .filter(|comment| column(comment).is_none())
            .take(limits::PREAMBLE_LINES);
        let remarks = remarks.map(|(line, text)| Heading::new(*line, text, row));
        let remarks: Vec<_> =
            if row.fit(ntuple.names.len()) { vec![ntuple] } else { remarks.collect() };
        self.of_texts(row)
            .chain(remarks.into_iter().filter(|heading| row.fit(heading.names.len())))
            .collect()
    }

    fn of_texts(&self, row: &Cells) -> impl Iterator<Item = Heading> {
        self.texts.iter().rev().map(|(line, text)| Heading::new(*line, text, row))
    }

    /// Without a comment at the end of the line, unless a header has names for its words.
    fn cells(&self, line: &str) -> Cells {
        let whole = Cells::of(Separator::of(line), line);
        let is_named =
            |cells: &Cells| self.of_texts(cells).any(|heading| cells.fit(heading.names.len()));
        let cut = remarks::before_comment(line).map(|text| Cells::of(Separator::of(text), text));
        cut.filter(|cut| cut.iter().any(is_number) && (is_named(cut) || !is_named(&whole)))
            .unwrap_or(whole)
    }

    /// Before the first row, only a header can make a row of a line that begins with `#`.
    fn classify(&self, line: &str, cells: &Cells, wanted: &[&str]) -> Marked {
        let Some(header) = self.of_texts(cells).find(|heading| cells.fit(heading.names.len()))
        else {
            let is_error = cells.get(0).is_some_and(is_value) && cells.iter().all(is_value);
            return if is_error && cells.width() > 1 { Marked::Row } else { Marked::Comment };
        };
        let reads_first = wanted.is_empty()
            || wanted.iter().any(|name| *name == "0" || header.matches(name) == [0]);
        remarks::classify(line, cells, header.names.len(), reads_first)
    }
}
