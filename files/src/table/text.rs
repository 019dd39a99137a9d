//! A table in a text: where its numbers begin, what names their columns, and which lines are rows.

use std::path::Path;

use super::cells::{Cells, Separator};
use super::endings::Endings;
use super::header::{counts_from_zero, settle_first_row};
use super::heading::Heading;
use super::lines::Lines;
use super::numbers::{Numbers, is_number};
use super::preamble::Preamble;
use super::remarks::{self, Marked};
use super::row_names::RowNames;
use super::{no_rows, too_wide};
use crate::{Error, Result, Source, limits};

/// A cursor on the current row.
pub(super) struct Text {
    pub lines: Lines,
    pub cells: Cells,
    pub numbers: Numbers,
    pub preamble: Preamble,
    /// The one that rows are held against comes first, and the others the nearest first.
    pub headings: Vec<Heading>,
    /// The cells of the first row, and whether it begins with a number.
    pub first_count: usize,
    /// The same without the empty cells at its end.
    pub first_width: usize,
    begins_with_number: bool,
    pub ends_in_number: bool,
    /// The first row was read to find the separator, and has not been handed out yet.
    first_row_waits: bool,
    /// Where only their numbers show the first cells to be the rows' names.
    pub row_names: Option<RowNames>,
    pub row_fault: Option<&'static str>,
    pub endings: Endings,
    /// The first line and the number of the rows that begin with `#`: skipped, and read.
    marked: [Option<(usize, usize)>; 2],
    warnings: Vec<String>,
}

pub(super) enum Opened {
    Rows(Box<Text>),
    /// It has all the names that are wanted, and no row is below it.
    Header(Heading),
}

impl Text {
    pub fn open(source: Source, wanted: &[&str]) -> Result<Opened> {
        let (dialect, mut lines) = (source.dialect, Lines::new(source));
        let (mut preamble, mut disabled, mut warnings) =
            (Preamble::default(), Vec::new(), Vec::new());
        let Some(mut cells) = preamble.read(&mut lines, wanted, &mut disabled)? else {
            return match preamble.last_header(wanted) {
                Some(header) if !lines.advance()? => Ok(Opened::Header(header)),
                _ => Err(no_rows(lines.path())),
            };
        };
        if counts_from_zero(&cells)
            && preamble.headings(&cells).iter().all(|above| !cells.fit(above.names.len()))
        {
            warnings.extend(settle_first_row(
                dialect.first_row,
                &mut lines,
                &mut preamble,
                &mut cells,
            )?);
        }
        let mut table = Self {
            numbers: Numbers::new(dialect.decimal_mark, cells.separator != Separator::Byte(b',')),
            headings: preamble.headings(&cells),
            first_count: cells.count(),
            first_width: cells.width(),
            begins_with_number: cells.get(0).is_some_and(is_number),
            ends_in_number: is_number(cells.last()),
            first_row_waits: true,
            row_names: None,
            endings: Endings::default(),
            row_fault: None,
            marked: [disabled.first().map(|&line| (line, disabled.len())), None],
            lines,
            cells,
            preamble,
            warnings,
        };
        table.name_the_row_names(wanted)?;
        table.choose_header(wanted);
        Ok(Opened::Rows(Box::new(table)))
    }

    pub fn path(&self) -> &Path {
        self.lines.path()
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.heading_with(name).is_some()
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        let header = self.heading_with(name).or(self.headings.first());
        let cause = match header.map(|header| header.matches(name)).unwrap_or_default()[..] {
            [index] if self.has_column(name) => return Ok(index),
            [_, _, ..] => format!("the header has two columns `{name}`"),
            _ => format!("the header has no column `{name}`"),
        };
        Err(Error::new(self.path(), cause)
            .at_line(header.map_or(self.lines.number, |header| header.line)))
    }

    pub fn names(&self) -> &[String] {
        self.headings.first().map_or(&[], |header| &header.names)
    }

    pub fn headings(&self) -> impl Iterator<Item = &[String]> {
        self.headings
            .iter()
            .filter(|heading| heading.names.len() <= self.first_count)
            .filter_map(|heading| heading.names.get(..self.first_width))
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.preamble.texts.iter().chain(&self.preamble.comments).map(|(_, text)| &text[..])
    }

    pub fn width(&self) -> usize {
        self.cells.width()
    }

    /// False at the end.
    pub fn next_row(&mut self) -> Result<bool> {
        if !std::mem::take(&mut self.first_row_waits) && !self.advance()? {
            return Ok(false);
        }
        self.join_quoted_lines()?;
        let Self { lines, cells, .. } = self;
        self.numbers
            .observe(lines.number, &lines.text, cells.iter())
            .map_err(|cause| lines.error(cause))?;
        if remarks::comment(&lines.text).is_some() {
            self.marked[1].get_or_insert((lines.number, 0)).1 += 1;
        }
        if let Some(names) = &mut self.row_names {
            self.row_fault = names.fault(cells.get(0).unwrap_or_default());
        }
        if lines.terminated {
            self.endings.observe(cells.last());
        }
        Ok(true)
    }

    pub fn warnings(&self) -> Vec<String> {
        let marked =
            self.marked.iter().zip(["passed over as comments", "read as rows and not as comments"]);
        let marked = marked.filter_map(|(rows, fate)| {
            rows.map(|(line, count)| {
                (line, format!("rows that begin like a comment were {fate}: {count}"))
            })
        });
        let doubts =
            marked.chain(self.numbers.doubt(self.cells.separator == Separator::Byte(b';')));
        let placed =
            doubts.map(|(line, cause)| Error::new(self.path(), cause).at_line(line).to_string());
        self.warnings.iter().cloned().chain(placed).collect()
    }

    /// Moves to the next line that is a row. False at the end.
    fn advance(&mut self) -> Result<bool> {
        let columns = self.columns_expected();
        while self.lines.advance()? {
            let (text, cells) = (&self.lines.text, &mut self.cells);
            cells.split(text);
            if cells.count() > limits::COLUMNS {
                return Err(self.error(too_wide()));
            }
            if let Some(before) = remarks::before_comment(text) {
                cells.split(before);
                if !cells.fit(columns) {
                    cells.split(text);
                }
            }
            let marked = remarks::comment(text)
                .map(|_| remarks::classify(text, cells, columns, self.begins_with_number));
            if marked == Some(Marked::DisabledRow) {
                self.marked[0].get_or_insert((self.lines.number, 0)).1 += 1;
            }
            // ROOT prints prompts and a count between and below its boxes.
            let is_outside_box = cells.separator == Separator::STARS && cells.count() < 3;
            let is_repeated = || self.preamble.texts.iter().any(|(_, above)| above == text);
            if (cells.width() > 0 || cells.is_open && !self.lines.terminated)
                && marked.is_none_or(|marked| marked == Marked::Row)
                && !is_outside_box
                && !is_repeated()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A quoted cell may hold line breaks, but a stray quote must not swallow rows.
    fn join_quoted_lines(&mut self) -> Result<()> {
        let (first, mut text) = (self.lines.number, String::new());
        while self.cells.is_open && self.lines.terminated {
            text = if text.is_empty() { self.lines.text.clone() } else { text };
            let goes_on = self.lines.advance()? && text.len() < limits::LINE_BYTES;
            self.cells.split(&self.lines.text);
            let is_row = self.cells.fit(self.columns_expected())
                && self.cells.get(0).is_some_and(|first| !first.contains('"'))
                && self.cells.iter().any(is_number);
            if !goes_on || is_row {
                return Err(Error::new(self.path(), "a quote is never closed").at_line(first));
            }
            text = format!("{text} {}", self.lines.text);
            self.cells.split(&text);
        }
        Ok(())
    }

    fn columns_expected(&self) -> usize {
        Some(self.names().len())
            .filter(|&names| names > 0 && names + 1 >= self.first_count)
            .map_or(self.first_count, |names| names.min(self.first_count))
    }

    /// Another line than the header counts only if it is as wide, and a title's numbers never do.
    fn heading_with(&self, name: &str) -> Option<&Heading> {
        let width = self.names().len();
        let usable = self.headings.iter().filter(|heading| heading.names.len() == width);
        let mut usable = usable.filter(|_| !is_number(name) || width == self.first_count);
        usable.find(|heading| !heading.matches(name).is_empty())
    }
}
