//! The rows of a table in a text.

use super::cells::{Cells, Separator};
use super::comments::{self, Role};
use super::heading::Heading;
use super::lines::Lines;
use super::numbers::{Numbers, is_number};
use super::preamble::Preamble;
use super::row_names::RowNames;
use crate::{DecimalMark, Error, Message, Result, limits};

/// This many rows that end alike show a fixed format. Where zeros are dropped, that is a chance of 1 in 30,000.
const CONVINCING_ROWS: usize = 100;

/// A cursor on the current row.
pub(super) struct Text {
    pub lines: Lines,
    pub cells: Cells,
    pub numbers: Numbers,
    pub preamble: Preamble,
    /// The first row, which shows what the others are like.
    pub first: Cells,
    /// The number of cells that a row is expected to have.
    columns: usize,
    row_names: Option<RowNames>,
    pub row_name_fault: Option<&'static str>,
    rows: usize,
    /// The decimals of the last cell, as long as all rows have had equally many.
    last_decimals: Option<usize>,
    /// The first line and the number of the rows that begin with a comment's sign: disabled, and read.
    signed: [Option<(usize, usize)>; 2],
}

impl Text {
    /// Takes over from the preamble at the first row. It also returns the headings, with the header first.
    pub fn new(
        mut lines: Lines,
        preamble: Preamble,
        first: Cells,
        wanted: &[&str],
        mark: Option<DecimalMark>,
    ) -> Result<(Self, Vec<Heading>)> {
        let nearest =
            preamble.texts.last().map(|line| (line, Heading::new(line.number, &line.text, &first)));
        let row_names =
            nearest.map(|(line, header)| RowNames::find(&header, line, &first, &mut lines, wanted));
        let row_names = row_names.transpose()?.flatten();
        let headings = preamble.headings(&first, wanted, row_names.is_some());
        let named = headings.first().map_or(0, |header| header.names.len());
        let text = Self {
            numbers: Numbers::new(mark, first.separator != Separator::Byte(b',')),
            columns: if named > 0 && named + 1 == first.count() { named } else { first.count() },
            row_names,
            row_name_fault: None,
            rows: 0,
            last_decimals: Some(decimals(first.last())),
            signed: [preamble.disabled, None],
            cells: first.clone(),
            first,
            lines,
            preamble,
        };
        Ok((text, headings))
    }

    /// Moves to the next row. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        if self.rows > 0 && !self.skip_to_a_row()? {
            return Ok(false);
        }
        self.join_quoted_lines()?;
        let (line, cells) = (&self.lines.line, &self.cells);
        let marks = self.numbers.observe(line.number, &line.text, cells.iter());
        marks.map_err(|cause| self.lines.error(cause))?;
        if comments::after_sign(&line.text).is_some() {
            self.signed[1].get_or_insert((line.number, 0)).1 += 1;
        }
        self.row_name_fault = self.row_names.as_mut().and_then(|names| names.fault(cells.get(0)?));
        self.last_decimals.take_if(|usual| line.terminated && *usual != decimals(cells.last()));
        self.rows += 1;
        Ok(true)
    }

    /// Whether the file ends before `width` cells of this row, or within the last of them.
    pub fn is_cut_short(&self, width: usize) -> bool {
        let (last, reads) = (self.cells.last(), |cell: &str| self.numbers.read(cell).is_some());
        let ends_early = || match reads(last) {
            true => self.rows > CONVINCING_ROWS && Some(decimals(last)) < self.last_decimals,
            // What stands of a number such as `-` or `1e` is none, but would be with one more digit.
            false => is_number(self.first.last()) && !last.is_empty() && reads(&format!("{last}0")),
        };
        !self.lines.line.terminated
            && (self.cells.count() < width || self.cells.is_open || ends_early())
    }

    pub fn warnings(&self) -> Vec<Message> {
        let fates =
            self.signed.iter().zip(["passed over as comments", "read as rows and not as comments"]);
        let signed = fates.filter_map(|(rows, fate)| {
            rows.map(|(line, count)| {
                (line, format!("rows that begin like a comment were {fate}: {count}").into())
            })
        });
        let doubts =
            signed.chain(self.numbers.doubt(self.cells.separator == Separator::Byte(b';')));
        let placed =
            doubts.map(|(line, cause)| Error::new(&self.lines.path, cause).at_line(line).message());
        self.preamble.doubt.iter().map(Error::message).chain(placed).collect()
    }

    /// Moves to the next line, and cuts it. Returns false at the end.
    fn split_next_line(&mut self) -> Result<bool> {
        let Self { lines, cells, .. } = self;
        if lines.advance_by(|bytes| cells.split_start(bytes)).is_some() {
            return Ok(true);
        }
        if !lines.advance()? {
            return Ok(false);
        }
        let before = comments::before_comment(&lines.line.text);
        cells.split(before.unwrap_or(&lines.line.text));
        if before.is_some() && !cells.fit(self.columns) {
            cells.split(&lines.line.text);
        }
        Ok(true)
    }

    fn skip_to_a_row(&mut self) -> Result<bool> {
        while self.split_next_line()? {
            let (line, cells) = (&self.lines.line, &self.cells);
            limits::check_columns(cells.count()).map_err(|cause| self.lines.error(cause))?;
            let begins_with_numbers = || self.first.get(0).is_some_and(is_number);
            let role = comments::role(&line.text, cells, self.columns, begins_with_numbers);
            if role == Role::DisabledRow {
                self.signed[0].get_or_insert((line.number, 0)).1 += 1;
            }
            let is_empty = cells.width() == 0 && (line.terminated || !cells.is_open);
            // ROOT prints prompts and a count between and below its boxes.
            let is_outside_box = cells.separator == Separator::STARS && cells.count() < 3;
            let is_repeated = self.preamble.texts.iter().any(|above| above.text == line.text);
            if role == Role::Row && !is_empty && !is_outside_box && !is_repeated {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A quoted cell may hold line breaks, but a stray quote must not swallow rows.
    fn join_quoted_lines(&mut self) -> Result<()> {
        let (start, mut joined) = (self.lines.line.number, None);
        while self.cells.is_open && self.lines.line.terminated {
            let text = joined.get_or_insert_with(|| self.lines.line.text.clone());
            let goes_on = self.lines.advance()? && text.len() < limits::LINE_BYTES;
            self.cells.split(&self.lines.line.text);
            let is_row = self.cells.fit(self.columns)
                && self.cells.get(0).is_some_and(|first| !first.contains('"'))
                && self.cells.iter().any(is_number);
            if !goes_on || is_row {
                return Err(self.lines.error("a quote is never closed").at_line(start));
            }
            text.extend([" ", &self.lines.line.text]);
            self.cells.split(text);
        }
        Ok(())
    }
}

fn decimals(cell: &str) -> usize {
    cell.bytes().rev().position(|byte| b".,".contains(&byte)).unwrap_or(0)
}
